// Finds where scratch memory can be given back: when a host fn returns, and when a loop turns, if no reference to
// what was taken meanwhile can be left anywhere. Types decide that. In a function that asks for an address, as a tensor
// map does, any value wide enough for one counts as a reference.
#include "sema/analysis/facts.h"

enum { ADDRESS_BYTES = 8 };

// A variable's *birth* is 0 for a parameter, else how many loops had begun by its LET.
enum { BEHIND_REFERENCE = -1, NOWHERE = INT32_MAX };

typedef struct {
    Analysis *analysis;
    bool has_address;
    int32_t *births; // by local
    int32_t loop_count;
} Walk;

// What a part of a function's body does.
typedef struct {
    bool takes_scratch;
    int32_t oldest_holder; // the least birth of a variable that it may store a reference in
} Traffic;

static bool may_hold_scratch(const Type *type, bool has_address) {
    return type->has_reference || (has_address && type->size >= ADDRESS_BYTES);
}

// Whether a callee that is given this can leave scratch in it.
static bool may_receive_scratch(const Type *type, bool has_address) {
    if (!type->has_reference)
        return false;
    if (type->kind == TYPE_ARRAY)
        return may_receive_scratch(type->element, has_address);
    if (type->kind == TYPE_REF) {
        const Type *referent = type_referent(type);
        bool is_plain = referent == type->element;
        return referent->has_reference || (type->is_mutable && is_plain && may_hold_scratch(referent, has_address));
    }
    FOR_EACH (fields, type->variants)
        FOR_EACH (field, *fields)
            if (may_receive_scratch(field->type, has_address))
                return true;
    return false;
}

static bool takes_scratch(const Analysis *analysis, const Expr *expr) {
    if (expr->kind == EXPR_CALL)
        return facts_of(analysis, expr->callee)->keeps_scratch;
    return expr->kind == EXPR_BUILTIN &&
           (expr->builtin->id == BUILTIN_SCRATCH || expr->builtin->id == BUILTIN_SCRATCH_ZEROED);
}

static bool gives_address(const Analysis *analysis, const Expr *expr) {
    if (expr->kind == EXPR_CALL)
        return facts_of(analysis, expr->callee)->gives_address;
    return expr->kind == EXPR_BUILTIN && expr->builtin->id == BUILTIN_SLICE_ADDRESS;
}

// ---- Loops

static int32_t holder_of(const Walk *walk, const Expr *place) {
    while ((place->kind == EXPR_FIELD || place->kind == EXPR_INDEX) && place->operands.items[0]->type->kind != TYPE_REF)
        place = place->operands.items[0];
    return place->kind == EXPR_LOCAL ? walk->births[place->local->index] : BEHIND_REFERENCE;
}

static int32_t holder_behind(const Walk *walk, const Expr *argument) {
    if (!may_receive_scratch(argument->type, walk->has_address))
        return NOWHERE;
    if (argument->kind != EXPR_BORROW || may_receive_scratch(argument->type->element, walk->has_address))
        return BEHIND_REFERENCE;
    return argument->type->is_mutable ? holder_of(walk, argument->operands.items[0]) : NOWHERE;
}

static void note_holder(Traffic *traffic, int32_t birth) {
    if (birth < traffic->oldest_holder)
        traffic->oldest_holder = birth;
}

static bool may_store_in_arguments(const Walk *walk, const Expr *expr) {
    if (expr->kind != EXPR_CALL)
        return expr->kind == EXPR_LAUNCH;
    return walk->has_address || facts_of(walk->analysis, expr->callee)->stores_references;
}

static Traffic mark_loops(Walk *walk, Expr *expr) {
    int32_t birth = walk->loop_count += expr->kind == EXPR_LOOP;
    Traffic traffic = {takes_scratch(walk->analysis, expr), NOWHERE};
    FOR_EACH (operand, expr->operands) {
        Traffic part = mark_loops(walk, *operand);
        traffic.takes_scratch |= part.takes_scratch;
        note_holder(&traffic, part.oldest_holder);
        if (may_store_in_arguments(walk, expr))
            note_holder(&traffic, holder_behind(walk, *operand));
    }
    if (expr->kind == EXPR_LET)
        walk->births[expr->local->index] = birth;
    if (expr->kind == EXPR_ASSIGN && may_hold_scratch(expr->operands.items[0]->type, walk->has_address))
        note_holder(&traffic, holder_of(walk, expr->operands.items[0]));
    if (expr->kind == EXPR_LOOP)
        expr->frees_scratch = traffic.takes_scratch && traffic.oldest_holder >= birth;
    return traffic;
}

// ---- Functions

// True if its callers have something new to learn.
static bool study(Analysis *analysis, Function *function) {
    if (!has_sound_body(function) || function->kind == FUNCTION_KERNEL || function->effects & EFFECT_DEVICE)
        return false;
    Walk walk = {.analysis = analysis, .births = NEW_ARRAY(&analysis->scratch, int32_t, function->locals.count)};
    FOR_EACH (operation, function->operations)
        walk.has_address |= gives_address(analysis, *operation);
    Traffic traffic = mark_loops(&walk, function->body);
    Facts *facts = facts_of(analysis, function), before = *facts;
    facts->stores_references = traffic.oldest_holder == BEHIND_REFERENCE;
    bool passes_out = may_hold_scratch(function->result, walk.has_address);
    for (uint32_t i = 0; facts->stores_references && i < function->param_count; i++)
        passes_out |= may_receive_scratch(function->locals.items[i]->type, walk.has_address);
    facts->gives_address = walk.has_address && passes_out;
    facts->keeps_scratch = traffic.takes_scratch && passes_out;
    function->frees_scratch = traffic.takes_scratch && !passes_out;
    return facts->gives_address != before.gives_address || facts->keeps_scratch != before.keeps_scratch ||
           facts->stores_references != before.stores_references;
}

void find_scratch_lifetimes(Analysis *analysis) {
    FOR_EACH (component, analysis->components) {
        bool changed = false;
        do {
            changed = false;
            FOR_EACH (member, component->members)
                changed |= study(analysis, *member);
        } while (changed && component->is_recursive);
    }
}
