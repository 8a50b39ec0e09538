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

void cooperate(Generator *g, int plane_dim, uint64_t hashes[UNITS]) {
    Ruda ruda = {.g = g, .plane_dim = plane_dim, .is_uniform = true};
    ruda.hashes = hashes;
    memset(ruda.is_active, true, sizeof ruda.is_active);
    steps(ruda);
}
