// Statements, blocks, `if`, `match` and functions.
#include "generator.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_STATEMENTS = 3, ENTRY_STATEMENTS = 8, BODY_DEPTH = 3 };

bool is_live(const Generator *g) {
    return g->untaken == 0 && g->jump == JUMP_NONE;
}

void declare(Generator *g, Variable variable) {
    say(g, "%s_v%d", variable.is_mutable && !variable.is_reference ? "mut " : "", g->variable_count);
    g->variables[g->variable_count++] = variable;
}

// ---- Statements

static void mix(Generator *g, const Type *type, const Cell *cells) {
    if (is_live(g))
        *g->hash = mixed_value(*g->hash, type, cells);
}

static void let(Generator *g, const Type *type, Value *storage) {
    Variable variable = {.type = type, .cells = storage->cells, .is_mutable = one_in(g, 2)};
    bool is_annotated = one_in(g, 3);
    variable.is_open = !is_annotated && one_in(g, 2);
    say(g, "let %s_v%d%s%s = ", variable.is_mutable ? "mut " : "", g->variable_count, is_annotated ? ": " : "",
        is_annotated ? type->name : "");
    *storage = expression(g, type, is_annotated || variable.is_open);
    say(g, ";\n");
    g->variables[g->variable_count++] = variable;
}

static void assign(Generator *g, const Type *type) {
    Cell *cells = place(g, type, true, true);
    bool is_compound = type->kind <= VECTOR && !one_in(g, 3);
    Operator op = any_operator(g, type);
    say(g, " %s= ", is_compound ? operator_texts[op] : "");
    Value value = is_compound ? right_operand(g, op, type) : expression(g, type, true);
    say(g, ";\n");
    for (int i = 0; i < type->cells && is_live(g); i++)
        cells[i] = is_compound ? apply(op, lane_of(type), cells[i], value.cells[i]) : value.cells[i];
}

static void observe(Generator *g, const Type *type) {
    say(g, "mix::<%s>(h, ", type->name);
    Value value = expression(g, type, true);
    say(g, ");\n");
    mix(g, type, value.cells);
}

// Its condition is never comptime: what followed a sure jump would go unchecked, and leave literals without a type.
static void jump(Generator *g) {
    int shift = below(g, 60), target = g->loops ? below(g, g->loops) : 0;
    Jump kind = g->loops && !one_in(g, 4) ? (Jump)(JUMP_BREAK + below(g, 2)) : JUMP_RETURN;
    uint64_t mask = kind == JUMP_RETURN ? 7 : 3;
    bool is_taken = (*g->hash >> shift & mask) == 0;
    Value value = {0};
    say(g, "if *h >> %d & %" PRIu64 " == 0 { ", shift, mask);
    g->untaken += !is_taken;
    say(g, kind == JUMP_RETURN ? "return " : kind == JUMP_BREAK ? "break 'l%d" : "continue 'l%d", target);
    if (kind == JUMP_RETURN)
        value = expression(g, g->result, true);
    if (is_live(g)) {
        g->jump = kind;
        g->target = target;
        g->returned = value;
    }
    g->untaken -= !is_taken;
    say(g, "; }\n");
}

// A type that is likely to be in use already.
static const Type *familiar_type(Generator *g) {
    if (g->function_count && one_in(g, 5))
        return g->functions[below(g, g->function_count)].result;
    const Type *type = g->variable_count ? g->variables[below(g, g->variable_count)].type : any_type(g);
    while (type->count && one_in(g, 2))
        type = type->members[below(g, type->count)];
    return type;
}

static void statement(Generator *g, Value *storage) {
    const Type *type = familiar_type(g);
    int which = below(g, g->depth > 1 ? 12 : 8);
    if (which < 2 && one_in(g, 4)) {
        borrow_temporary(g, type, storage);
    } else if (which < 2) {
        let(g, which ? type : any_type(g), storage);
    } else if (which == 2 && has_place(g, type, true, false)) {
        borrow_place(g, type);
    } else if (which < 6 && has_place(g, type, true, true)) {
        assign(g, type);
    } else if (which < 7) {
        observe(g, type);
    } else if (which == 7) {
        jump(g);
    } else {
        g->depth--;
        if (which < 10)
            choice(g, NULL, false);
        else
            loop(g);
        g->depth++;
        say(g, ";\n");
    }
}

// Every variable of the block is mixed in at its end, which also gives the open ones their types.
static Value finish_block(Generator *g, int scope, int count, const Type *type, bool is_hinted) {
    Value storage[ENTRY_STATEMENTS], result = {0};
    for (int i = 0; i < count; i++)
        statement(g, &storage[i]);
    for (int i = scope; i < g->variable_count; i++) {
        say(g, "mix::<%s>(h, _v%d); ", g->variables[i].type->name, i);
        mix(g, g->variables[i].type, g->variables[i].cells);
        g->variables[i].is_open = false;
    }
    if (type)
        result = expression(g, type, is_hinted);
    say(g, " }");
    g->variable_count = scope;
    return result;
}

void arm(Generator *g, bool is_taken, int scope, const Type *type, bool is_hinted, Value *result) {
    g->untaken += !is_taken;
    say(g, "{ ");
    Value value = finish_block(g, scope, type ? one_in(g, 3) : 1 + below(g, MAX_STATEMENTS), type, is_hinted);
    g->untaken -= !is_taken;
    if (is_taken)
        *result = value;
}

Value block(Generator *g, const Type *type, bool is_hinted) {
    say(g, "{ ");
    return finish_block(g, g->variable_count, 1 + below(g, 2), type, is_hinted);
}

// ---- Choices

// The arms of one `match`.
typedef struct {
    const Type *type;
    bool is_hinted, is_decided;
    int scope;
    Value result;
} Match;

static void match_arm(Generator *g, Match *match, bool matches, bool is_guarded) {
    bool is_taken = matches && !match->is_decided;
    if (is_guarded) {
        say(g, " if ");
        g->untaken += !is_taken;
        bool passes = condition(g);
        g->untaken -= !is_taken;
        is_taken &= passes;
    }
    say(g, " => ");
    arm(g, is_taken, match->scope, match->type, match->is_hinted, &match->result);
    say(g, ",\n");
    match->is_decided |= is_taken;
}

static void match_integer(Generator *g, Match *match) {
    say(g, "match ");
    int subject = (int)(scalar(g, any_integer(g), false).bits & 7);
    say(g, " & 7 {\n");
    for (int arms = 1 + below(g, 2); arms > 0; arms--) {
        int low = below(g, 6), high = low + 1 + below(g, 3), form = below(g, 3);
        say(g, form == 0 ? "%d | %d" : form == 1 ? "%d..%d" : "%d..=%d", low, high);
        bool is_within = subject >= low && subject < high + (form == 2);
        match_arm(g, match, form == 0 ? subject == low || subject == high : is_within, one_in(g, 3));
    }
    say(g, "_");
    match_arm(g, match, true, false);
    say(g, "}");
}

static void match_variant(Generator *g, Match *match, const Type *type, Value *subject, int index, bool is_guarded) {
    Value payload = {0};
    bool matches = subject->cells[0].bits == (uint64_t)index;
    say(g, "%s::V%d", type->name, index);
    if (index) {
        if (matches)
            memcpy(payload.cells, subject->cells + 1, type->members[index]->cells * sizeof(Cell));
        say(g, "(");
        declare(g, (Variable){.type = type->members[index], .cells = payload.cells, .is_mutable = one_in(g, 3)});
        say(g, ")");
    }
    match_arm(g, match, matches, is_guarded);
}

static void match_enum(Generator *g, Match *match) {
    const Type *type = familiar_type(g);
    type = type->kind == ENUM ? type : type_of_kind(g, ENUM);
    say(g, "match ");
    Value subject = expression(g, type, false);
    say(g, " {\n");
    if (one_in(g, 3))
        match_variant(g, match, type, &subject, below(g, type->count), true);
    for (int i = 0, first = below(g, type->count); i < type->count; i++)
        match_variant(g, match, type, &subject, (first + i) % type->count, false);
    say(g, "}");
}

static void branch(Generator *g, Match *match) {
    say(g, "if ");
    bool holds = condition(g);
    say(g, " ");
    arm(g, holds, match->scope, match->type, match->is_hinted, &match->result);
    if (match->type || one_in(g, 2)) {
        say(g, " else ");
        arm(g, !holds, match->scope, match->type, match->is_hinted, &match->result);
    }
}

Value choice(Generator *g, const Type *type, bool is_hinted) {
    static void (*const forms[])(Generator *, Match *) = {branch, branch, branch, match_integer, match_enum};
    Match match = {.type = type, .is_hinted = is_hinted, .scope = g->variable_count};
    forms[below(g, LENGTH(forms))](g, &match);
    return match.result;
}

// ---- Functions

Value run_function(const Generator *caller, int index, FILE *out, const Variable *arguments) {
    const Function *function = &caller->functions[index];
    Generator g = {.random = function->random,
                   .out = out,
                   .types = caller->types,
                   .program = caller->program,
                   .functions = caller->functions,
                   .function_count = index,
                   .hash = caller->hash,
                   .depth = BODY_DEPTH - (arguments != NULL),
                   .result = function->result};
    Value locals[MAX_FUNCTIONS];
    for (; arguments && g.variable_count < 3; g.variable_count++)
        g.variables[g.variable_count] = arguments[g.variable_count];
    for (int i = 0; !arguments && i < index; i++) { // something for each function to change
        say(&g, "let mut _v%d = ", i);
        g.depth = 0;
        locals[i] = expression(&g, g.functions[i].by_reference, false);
        g.depth = BODY_DEPTH;
        say(&g, ";\n");
        g.variables[g.variable_count++] = (Variable){g.functions[i].by_reference, locals[i].cells, .is_mutable = true};
    }
    Value result = finish_block(&g, 0, arguments ? MAX_STATEMENTS : ENTRY_STATEMENTS, function->result, true);
    return g.jump == JUMP_RETURN ? g.returned : result;
}

Value call(Generator *g, int index) {
    const Function *function = &g->functions[index];
    Cell constant = {.bits = below(g, 2)};
    bool is_inferred = one_in(g, 2);
    say(g, "p%" PRIu64 "_%d::<%s, %" PRIu64 ">(h, ", g->program, index, is_inferred ? "_" : function->by_value->name,
        constant.bits);
    Value value = expression(g, function->by_value, !is_inferred);
    say(g, ", &mut ");
    Cell *cells = place(g, function->by_reference, true, false);
    say(g, ")");
    const Variable arguments[] = {{function->by_value, value.cells, .is_mutable = true},
                                  {function->by_reference, cells, .is_mutable = true, .is_reference = true},
                                  {.type = &g->types->items[TYPE_U32], .cells = &constant}};
    return is_live(g) ? run_function(g, index, NULL, arguments) : (Value){0};
}
