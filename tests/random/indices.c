// Kernels whose indices may leave their slices: by one, by far, or by wrapping round. One unit runs each, so the first
// fault is known, as are the results once loads past the end have given 0 and stores there have been dropped.
//
// The loops' bounds and the indices' offsets are the kernel's arguments, which the optimiser cannot see.
#include "generator.h"
#include "stray.h"

#include <inttypes.h>
#include <string.h>

enum { LOOPS = 3, MAX_ACCESSES = 3, MAX_NUMBERS = LOOPS * (2 + MAX_ACCESSES) };

typedef enum { PLAIN, SCALED, HALVED, MIRRORED, NARROWED, INDIRECT, FORM_COUNT } Form;
typedef enum { LOAD, LOAD_PART, STORE, UPDATE, ACTION_COUNT } Action;

// To `width` neighbouring elements.
typedef struct {
    Action action;
    Form form;
    int width;
    Cell offset;
} Access;

typedef struct {
    Generator *g;
    const Type *type; // of the loop at hand
    uint64_t numbers[MAX_NUMBERS], hash, fault[2];
    int number_count;
    uint32_t y[STRAY_LENGTH];
    bool strays; // or else its indices are likely to be in range
} Stray;

static Cell cell(const Stray *s, uint64_t bits) {
    return integer_cell(s->type, bits);
}

static Cell number(Stray *s, uint64_t bits) {
    say(s->g, "(n[%d] as %s)", s->number_count, s->type->name);
    s->numbers[s->number_count++] = bits;
    return cell(s, bits);
}

static bool holds(Stray *s, bool is_in_range, StrayFault kind, uint64_t index) {
    if (!is_in_range && s->fault[0] == STRAY_NONE) {
        s->fault[0] = kind;
        s->fault[1] = index;
    }
    return is_in_range;
}

static bool has_index(Stray *s, uint64_t index, bool is_signed) {
    return holds(s, index < STRAY_LENGTH, is_signed ? STRAY_SIGNED_INDEX : STRAY_INDEX, index);
}

static uint64_t index_of(Stray *s, const Access *access, Cell counter, int j) {
    Cell moved = apply(ADD, s->type, counter, access->offset);
    if (access->form == SCALED)
        moved = apply(MUL, s->type, moved, cell(s, 3));
    else if (access->form == HALVED)
        moved = apply(SHR, s->type, moved, cell(s, 1));
    else if (access->form == MIRRORED)
        moved = apply(SUB, s->type, cell(s, STRAY_LENGTH - 5), moved);
    else if (access->form == NARROWED)
        moved = cell(s, (uint32_t)moved.bits);
    else if (access->form == INDIRECT)
        moved = cell(s, has_index(s, moved.bits, s->type->kind == SIGNED) ? stray_input(moved.bits) : 0);
    return apply(ADD, s->type, moved, cell(s, j)).bits;
}

static void perform(Stray *s, const Access *access, Cell counter, int j) {
    uint64_t index = index_of(s, access, counter, access->action == LOAD_PART ? 0 : j);
    if (access->action == LOAD_PART) {
        bool has_part = holds(s, index <= STRAY_LENGTH && STRAY_LENGTH - index >= 4, STRAY_SLICE, index);
        s->hash = mixed(s->hash, has_part ? stray_input(index + j) : 0);
    } else if (!has_index(s, index, s->type->kind == SIGNED)) {
        s->hash = access->action == LOAD ? mixed(s->hash, 0) : s->hash;
    } else if (access->action == LOAD) {
        s->hash = mixed(s->hash, stray_input(index));
    } else {
        s->y[index] = (access->action == UPDATE ? s->y[index] : 0) + (uint32_t)s->hash;
    }
}

// `start` is the counter's first value.
static Access print_access(Stray *s, uint64_t start) {
    static const char *const before[] = {"(", "(", "(", "(59 - (", "((", "(x["};
    static const char *const after[] = {")", ") * 3", " >> 1)", "))", ") as u32 as T)", "] as T)"};
    static const char *const heads[] = {"mix(h, x[", "mix(h, x[(", "y[", "y["};
    static const char *const tails[] = {" + j]);", ") as usize..][..4][j]);", " + j] = *h as u32;",
                                        " + j] += *h as u32;"};
    static const uint64_t far[] = {-1, -2, 20, 40, 56, 60, 63, 0x7ffffffe, 0xfffffffe, 0x55555555, 0x5555555555555555};
    Generator *g = s->g;
    Access access = {below(g, ACTION_COUNT), below(g, FORM_COUNT), 1 + below(g, 4), {0}};
    say(g, "%sfor j in 0%s..%d { %s%si + ", one_in(g, 2) ? "#[unroll] " : "", s->type->name, access.width,
        heads[access.action], before[access.form]);
    access.offset = number(s, (s->strays && one_in(g, 4) ? far[below(g, LENGTH(far))] : (uint64_t)below(g, 3)) - start);
    const char *rest = after[access.form], *hole = strchr(rest, 'T');
    if (hole)
        say(g, "%.*s%s%s", (int)(hole - rest), rest, s->type->name, hole + 1);
    else
        say(g, "%s", rest);
    say(g, "%s }\n", tails[access.action]);
    return access;
}

static const Type *counter_type(Generator *g) {
    const Type *type = any_integer(g);
    return type->width >= 32 ? type : counter_type(g);
}

// It may start below 0, or end at the greatest value of its type.
static void stray_loop(Stray *s) {
    Generator *g = s->g;
    s->type = counter_type(g);
    int count = below(g, 18), step = one_in(g, 2) ? 1 : 2 + below(g, 3), access_count = 1 + below(g, MAX_ACCESSES);
    uint64_t starts[] = {0, 0, 0, 3, s->type->kind == SIGNED ? -2 : 1, greatest(s->type).bits - count};
    uint64_t start = starts[below(g, LENGTH(starts))];
    bool is_inclusive = one_in(g, 4), is_reversed = one_in(g, 8);
    say(g, "for i in (");
    number(s, start);
    say(g, is_inclusive ? "..=" : "..");
    number(s, start + count);
    say(g, step > 1 ? ")%s.step_by(%d) {\n" : ")%s {\n", is_reversed ? ".rev()" : "", step);
    Access accesses[MAX_ACCESSES];
    for (int i = 0; i < access_count; i++)
        accesses[i] = print_access(s, start);
    say(g, "}\n");
    int turns = count + is_inclusive;
    for (int turn = 0; turn < turns; turn += step)
        for (int i = 0; i < access_count; i++)
            for (int j = 0; j < accesses[i].width; j++)
                perform(s, &accesses[i], cell(s, start + (is_reversed ? turns - 1 - turn : turn)), j);
}

void print_stray(Generator *g) {
    Stray s = {.g = g, .strays = !one_in(g, 3)};
    say(g, "#[units(1)] pub kernel stray%" PRIu64 "(n: [u64; %d], x: &[u32], y: &mut [u32], out: &mut Stray) {\n",
        g->program, MAX_NUMBERS);
    say(g, "let (h, _) = (&mut 0u64, (x, y));\n");
    for (int loops = 1 + below(g, LOOPS); loops > 0; loops--)
        stray_loop(&s);
    uint64_t stored = 0;
    for (int i = 0; i < STRAY_LENGTH; i++)
        stored = (stored * 31) + s.y[i];
    say(g,
        "*out = Stray { hash: *h, wanted: %" PRIu64 ", stored: %" PRIu64 ", fault: %" PRIu64 ", index: %" PRIu64
        " };\n}\n",
        s.hash, stored, s.fault[0], s.fault[1]);
    say(g, "host fn launch_stray%" PRIu64 "(x: &[u32], y: &mut [u32], out: &mut Stray) {\n", g->program);
    say(g, "if IS_CHECKED || %s { launch(1, 1) stray%" PRIu64 "([", s.fault[0] ? "false" : "true", g->program);
    for (int i = 0; i < MAX_NUMBERS; i++)
        say(g, "%" PRIu64 ", ", s.numbers[i]);
    say(g, "], x, y, out); } }\n\n");
}
