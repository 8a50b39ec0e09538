// Statements that make references and use them: to variables, to temporaries, in options, and into enums' payloads.
#include "generator.h"

#include <string.h>

// `&mut` of a place, which is evaluated only if `is_taken`.
static Cell *reference_if(Generator *g, bool is_taken, const Type *type) {
    say(g, "&mut ");
    g->untaken += !is_taken;
    Cell *cells = place(g, type, true, false);
    g->untaken -= !is_taken;
    return cells;
}

static void declare_reference(Generator *g, const Type *type, Cell *cells, bool is_mutable) {
    Variable *variable = &g->variables[g->variable_count++];
    *variable = (Variable){.type = type, .is_mutable = is_mutable, .is_reference = true};
    variable->cells = cells;
}

static void borrow_either(Generator *g, const Type *type) {
    say(g, "let _v%d = if ", g->variable_count);
    bool holds = condition(g);
    say(g, " { ");
    Cell *first = reference_if(g, holds, type);
    say(g, " } else { ");
    Cell *second = reference_if(g, !holds, type);
    say(g, " };\n");
    declare_reference(g, type, holds ? first : second, true);
}

// Prints an `Option<&mut T>`, and gives what it refers to, or NULL.
static Cell *optional_reference(Generator *g, const Type *type) {
    say(g, "(if ");
    bool holds = condition(g);
    say(g, " { Some(");
    Cell *cells = reference_if(g, holds, type);
    say(g, ") } else { None })");
    return holds ? cells : NULL;
}

static void borrow_optionally(Generator *g, const Type *type) {
    say(g, "let _v%d = ", g->variable_count);
    Cell *cells = optional_reference(g, type);
    say(g, ".unwrap_or(");
    Cell *fallback = reference_if(g, true, type);
    say(g, ");\n");
    declare_reference(g, type, cells ? cells : fallback, true);
}

static void match_optional(Generator *g, const Type *type) {
    Value unused = {0}, result;
    int scope = g->variable_count;
    say(g, "if let Some(_v%d) = ", scope);
    Cell *cells = optional_reference(g, type);
    declare_reference(g, type, cells ? cells : unused.cells, true);
    say(g, " ");
    g->depth--;
    arm(g, cells != NULL, scope, NULL, false, &result);
    g->depth++;
    say(g, ";\n");
}

void borrow_temporary(Generator *g, const Type *type, Value *storage) {
    bool is_mutable = one_in(g, 2);
    say(g, "let _v%d = &%ssame::<%s>(", g->variable_count, is_mutable ? "mut " : "", type->name);
    *storage = expression(g, type, true);
    say(g, ");\n");
    declare_reference(g, type, storage->cells, is_mutable);
}

// The value has no effects, which could change the variant under the reference. The enum may be assigned once the
// reference has had its last use.
static void borrow_payload(Generator *g, const Type *type) {
    int index = 1 + below(g, type->count - 1), depth = g->depth;
    const Type *member = type->members[index];
    say(g, "{ let whole = ");
    Cell *cells = reference_if(g, true, type);
    say(g, "; if let %s::V%d(payload) = whole { mix::<%s>(h, *payload); ", type->name, index, member->name);
    bool matches = is_live(g) && cells->bits == (uint64_t)index, is_replaced = one_in(g, 2);
    if (matches)
        *g->hash = mixed_value(*g->hash, member, cells + 1);
    say(g, "*same(payload) = ");
    g->depth = 0;
    Value value = expression(g, member, true);
    if (matches)
        memcpy(cells + 1, value.cells, member->cells * sizeof(Cell));
    if (is_replaced) {
        say(g, "; mix::<%s>(h, *payload); *whole = ", member->name);
        if (matches)
            *g->hash = mixed_value(*g->hash, member, cells + 1);
        value = expression(g, type, true);
    }
    if (matches && is_replaced)
        memcpy(cells, value.cells, type->cells * sizeof(Cell));
    g->depth = depth;
    say(g, "; } };\n");
}

void borrow_place(Generator *g, const Type *type) {
    static void (*const forms[])(Generator *, const Type *) = {borrow_either, borrow_optionally, match_optional};
    if (type->kind == ENUM && !one_in(g, 4))
        borrow_payload(g, type);
    else
        forms[below(g, g->depth > 1 ? 3 : 2)](g, type);
}
