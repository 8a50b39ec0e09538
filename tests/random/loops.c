// Loops. The body is printed on its first round, and replayed for the others.
#include "generator.h"

#include <string.h>

enum { MAX_ROUNDS = 4 };

// What the loop's variable is in each round.
typedef struct {
    Variable variable;
    Value values[MAX_ROUNDS];
    Cell *elements; // instead of `values`, in a loop through `&mut`
    int count;
} Rounds;

static void run_rounds(Generator *g, Rounds *rounds) {
    Random start = g->random;
    FILE *out = g->out;
    int label = g->loops++, scope = g->variable_count;
    say(g, " ");
    for (int i = 0; i == 0 || (i < rounds->count && is_live(g)); i++) {
        Value unused;
        g->random = start;
        g->out = i ? NULL : out;
        rounds->variable.cells =
            rounds->elements ? rounds->elements + (ptrdiff_t)i * rounds->variable.type->cells : rounds->values[i].cells;
        g->variables[g->variable_count++] = rounds->variable;
        bool was_live = is_live(g);
        arm(g, i < rounds->count, scope, NULL, false, &unused);
        if (!was_live || g->jump == JUMP_NONE || g->jump == JUMP_RETURN || g->target != label)
            continue;
        rounds->count = g->jump == JUMP_BREAK ? 0 : rounds->count;
        g->jump = JUMP_NONE;
    }
    g->out = out;
    g->loops--;
}

// Ends the head of a loop over `start..end`, whose bounds are printed up to the dots.
static void count_through(Generator *g, Rounds *rounds, __int128 start, __int128 end, bool is_inclusive) {
    static const char *const steps[] = {"", ".step_by(2)", ".step_by(3u8)", ".step_by(65537u64)"};
    static const int sizes[] = {1, 2, 3, 65537};
    bool is_reversed = one_in(g, 3);
    int step = one_in(g, 2) ? 0 : below(g, LENGTH(steps));
    say(g, ")%s%s", is_reversed ? ".rev()" : "", steps[step]);
    __int128 last = end - !is_inclusive;
    for (__int128 i = is_reversed ? last : start; i >= start && i <= last;
         i += is_reversed ? -sizes[step] : sizes[step])
        rounds->values[rounds->count++].cells[0].bits = (uint64_t)i;
    run_rounds(g, rounds);
}

// It may end at the greatest value of its type.
static void over_range(Generator *g) {
    const Type *type = any_integer(g);
    int length = below(g, MAX_ROUNDS);
    bool is_inclusive = one_in(g, 2);
    say(g, "let start = ");
    __int128 start = integer_of(type, scalar(g, type, false)), end = start + length, high = greatest(type).bits;
    say(g, "; 'l%d: for _v%d in (start..%sstart.saturating_add(%d)", g->loops, g->variable_count,
        is_inclusive ? "=" : "", length);
    count_through(g, &(Rounds){.variable.type = type}, start, end < high ? end : high, is_inclusive);
}

static void unrolled(Generator *g) {
    const Type *type = any_integer(g);
    int start = below(g, 3), end = start + below(g, MAX_ROUNDS - 1);
    say(g, "#[unroll] 'l%d: for _v%d in (%d%s..%d", g->loops, g->variable_count, start, type->name, end);
    count_through(g, &(Rounds){.variable.type = type}, start, end, false);
}

static void over_array(Generator *g) {
    const Type *type = type_of_kind(g, one_in(g, 4) ? VECTOR : ARRAY), *element = type->members[0];
    for (int i = 0; i < g->variable_count; i++)
        if (g->variables[i].type->kind == ARRAY && one_in(g, 2))
            element = (type = g->variables[i].type)->members[0];
    Rounds rounds = {.variable.type = element, .count = type->count};
    say(g, "'l%d: for _v%d in ", g->loops, g->variable_count);
    if (type->kind == ARRAY && has_place(g, type, true, false)) {
        say(g, "&mut ");
        rounds.elements = place(g, type, true, false);
        rounds.variable.is_mutable = rounds.variable.is_reference = true;
    } else {
        Value items = expression(g, type, false);
        for (int i = 0; i < type->count; i++)
            memcpy(rounds.values[i].cells, items.cells + offset_of(type, i), element->cells * sizeof(Cell));
    }
    run_rounds(g, &rounds);
}

static void while_some(Generator *g) {
    Rounds rounds = {.variable.type = &g->types->items[TYPE_U32]};
    say(g, "let mut left = ");
    rounds.count = (int)(scalar(g, rounds.variable.type, false).bits % MAX_ROUNDS);
    say(g, " %% %d; 'l%d: while let Some(_v%d) = count_down(&mut left)", MAX_ROUNDS, g->loops, g->variable_count);
    for (int i = 0; i < rounds.count; i++)
        rounds.values[i].cells[0].bits = rounds.count - 1 - i;
    run_rounds(g, &rounds);
}

void loop(Generator *g) {
    static void (*const forms[])(Generator *) = {over_range, over_range, unrolled, over_array, while_some};
    forms[below(g, LENGTH(forms))](g);
}
