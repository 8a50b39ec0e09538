// Shared memory, barriers and plane operations, under control flow. All units are run in step, under a mask.
#include "generator.h"

#include <string.h>

enum { MAX_DEPTH = 3 };

typedef struct {
    Generator *g;
    uint64_t *hashes;
    int plane_dim, depth;
    bool is_uniform; // whatever the values, every unit is here
    bool is_active[UNITS];
} Ruda;

static void steps(Ruda ruda);

static bool share_plane(const Ruda *ruda, int a, int b) {
    return b >= 0 && b < UNITS && a / ruda->plane_dim == b / ruda->plane_dim && ruda->is_active[b];
}

static void receive(Ruda *ruda, const uint64_t received[UNITS]) {
    for (int unit = 0; unit < UNITS; unit++)
        if (ruda->is_active[unit])
            ruda->hashes[unit] = mixed(ruda->hashes[unit], received[unit]);
}

static void fold(Ruda *ruda) {
    static const char *const names[] = {"sum", "inclusive_sum", "exclusive_sum", "max"};
    enum { SUM, INCLUSIVE, EXCLUSIVE, MAX };
    int which = below(ruda->g, LENGTH(names));
    const Type *type = any_integer(ruda->g);
    say(ruda->g, "mix(h, plane_%s(*h as %s));\n", names[which], type->name);
    uint64_t received[UNITS];
    for (int unit = 0; unit < UNITS; unit++) {
        Cell total = integer_cell(type, which == MAX ? ruda->hashes[unit] : 0);
        for (int other = 0; other < (which == INCLUSIVE ? unit + 1 : which == EXCLUSIVE ? unit : UNITS); other++) {
            Cell value = integer_cell(type, ruda->hashes[other]);
            if (share_plane(ruda, unit, other))
                total = which != MAX ? apply(ADD, type, total, value) : compare(GT, type, value, total) ? value : total;
        }
        received[unit] = total.bits;
    }
    receive(ruda, received);
}

static void ballot(Ruda *ruda) {
    int shift = below(ruda->g, 64);
    say(ruda->g, "mix(h, plane_ballot(*h >> %d & 1 == 1));\n", shift);
    uint64_t received[UNITS] = {0};
    for (int unit = 0; unit < UNITS; unit++)
        for (int other = 0; other < UNITS; other++)
            if (share_plane(ruda, unit, other))
                received[unit] |= (ruda->hashes[other] >> shift & 1) << other % ruda->plane_dim;
    receive(ruda, received);
}

static void shuffle(Ruda *ruda) {
    static const char *const names[] = {"up", "down", "xor"};
    int which = below(ruda->g, LENGTH(names)), distance = below(ruda->g, 32);
    const Type *type = any_integer(ruda->g);
    say(ruda->g, "mix(h, plane_shuffle_%s(*h as %s, %d));\n", names[which], type->name, distance);
    uint64_t received[UNITS];
    for (int unit = 0; unit < UNITS; unit++) {
        const int sources[] = {unit - distance, unit + distance, unit ^ distance};
        int source = share_plane(ruda, unit, sources[which]) ? sources[which] : unit;
        received[unit] = integer_cell(type, ruda->hashes[source]).bits;
    }
    receive(ruda, received);
}

static void exchange(Ruda *ruda) {
    const Type *type = any_integer(ruda->g);
    say(ruda->g, "{ shared s: [%s; %d]; s[UNIT_POS] = *h as %s; sync_ruda(); mix(h, s[*h %% %d]); sync_ruda(); }\n",
        type->name, UNITS, type->name, UNITS);
    uint64_t received[UNITS];
    for (int unit = 0; unit < UNITS; unit++)
        received[unit] = integer_cell(type, ruda->hashes[ruda->hashes[unit] % UNITS]).bits;
    receive(ruda, received);
}

static void diverge(Ruda *ruda) {
    int shift = below(ruda->g, 64);
    Ruda then = *ruda, otherwise = *ruda;
    then.is_uniform = otherwise.is_uniform = false;
    for (int unit = 0; unit < UNITS; unit++)
        (ruda->hashes[unit] >> shift & 1 ? &otherwise : &then)->is_active[unit] = false;
    say(ruda->g, "if *h >> %d & 1 == 1 ", shift);
    steps(then);
    say(ruda->g, "else ");
    steps(otherwise);
}

// Twice, or for each unit a number of times of its own.
static void repeat(Ruda *ruda) {
    Generator *g = ruda->g;
    Ruda body = *ruda;
    body.is_uniform &= !one_in(g, 3);
    say(g, body.is_uniform ? "for _ in 0..RUDA_COUNT + 1 " : "for _ in 0..*h %% 3 ");
    uint64_t before[UNITS];
    memcpy(before, ruda->hashes, sizeof before);
    Random start = g->random;
    FILE *out = g->out;
    for (uint64_t round = 0; round < 2; round++) {
        for (int unit = 0; unit < UNITS; unit++)
            body.is_active[unit] &= body.is_uniform || round < before[unit] % 3;
        g->random = start;
        g->out = round ? NULL : out;
        steps(body);
    }
    g->out = out;
}

static void steps(Ruda ruda) {
    static void (*const forms[])(Ruda *) = {shuffle, exchange, fold, ballot, diverge, repeat};
    int first = ruda.is_uniform ? 0 : 2, end = ++ruda.depth < MAX_DEPTH ? LENGTH(forms) : 4;
    say(ruda.g, "{\n");
    for (int count = ruda.depth == 1 ? 4 : 1 + below(ruda.g, 2); count > 0; count--)
        forms[first + below(ruda.g, end - first)](&ruda);
    say(ruda.g, "}\n");
}

// A reduction or a scan of the units that are still there, by an operator that notices their order.
static void collect(Ruda *ruda) {
    static const char *const calls[] = {
        "reduce::in_plane", "scan::plane::inclusive",         "scan::plane::exclusive",
        "reduce::in_ruda",  "scan::ruda::inclusive::<_, 75>", "scan::ruda::exclusive::<_, 75>"};
    enum { ALL, INCLUSIVE, EXCLUSIVE, REACHES };
    int which = below(ruda->g, LENGTH(calls)), reach = which % REACHES;
    say(ruda->g, "mix(h, std::%s(&Composition, *h));\n", calls[which]);
    uint64_t received[UNITS];
    for (int unit = 0; unit < UNITS; unit++) {
        uint32_t factor = 1, addend = 0;
        for (int other = 0; other < (reach == ALL ? UNITS : unit + (reach == INCLUSIVE)); other++) {
            if (which < REACHES ? !share_plane(ruda, unit, other) : !ruda->is_active[other])
                continue;
            uint32_t its_factor = (uint32_t)(ruda->hashes[other] >> 32);
            factor *= its_factor;
            addend = addend * its_factor + (uint32_t)ruda->hashes[other];
        }
        received[unit] = (uint64_t)factor << 32 | addend;
    }
    receive(ruda, received);
}

// Units return at random, past a bound, or before one.
static void leave(Ruda *ruda) {
    int form = below(ruda->g, 3), shift = below(ruda->g, 60), bound = 1 + below(ruda->g, UNITS - 1);
    uint64_t mask = (UINT64_C(2) << below(ruda->g, 4)) - 1;
    if (form == 0)
        say(ruda->g, "if *h >> %d & %d != 0", shift, (int)mask);
    else
        say(ruda->g, form == 1 ? "if UNIT_POS >= %d" : "if UNIT_POS < %d", bound);
    say(ruda->g, " { report(out, *h); return; }\n");
    for (int unit = 0; unit < UNITS; unit++)
        ruda->is_active[unit] &= form == 0 ? (ruda->hashes[unit] >> shift & mask) == 0 : (unit < bound) == (form == 1);
}

// Even factors would soon make every product 0.
static void make_factors_odd(Ruda *ruda) {
    say(ruda->g, "*h |= 1 << 32;\n");
    for (int unit = 0; unit < UNITS; unit++)
        ruda->hashes[unit] |= (uint64_t)ruda->is_active[unit] << 32;
}

void cooperate(Generator *g, int plane_dim, uint64_t hashes[UNITS]) {
    Ruda ruda = {.g = g, .plane_dim = plane_dim, .is_uniform = true};
    ruda.hashes = hashes;
    memset(ruda.is_active, true, sizeof ruda.is_active);
    steps(ruda);
    for (int count = below(g, 3); count > 0; count--) {
        leave(&ruda);
        make_factors_odd(&ruda);
        collect(&ruda);
    }
}
