// What each function calls and launches, and what it does, itself or through its callees.
#include "sema/analysis/facts.h"
#include "sema/wording.h"

static unsigned builtin_effects(Builtin id) {
    unsigned flags = builtin_table[id].flags;
    return (flags & BUILTIN_IS_DEVICE_ONLY ? EFFECT_DEVICE : 0) | (flags & BUILTIN_IS_BARRIER ? EFFECT_BARRIER : 0) |
           (flags & BUILTIN_IS_PLANE ? EFFECT_PLANE : 0) | (flags & BUILTIN_ORDERS_MEMORY ? EFFECT_ORDERS : 0) |
           (flags & BUILTIN_EXPOSES ? EFFECT_EXPOSES : 0) | (id == BUILTIN_TERMINATE ? EFFECT_EXITS : 0);
}

static void note_builtin(Analysis *analysis, Function *function, Expr *use) {
    Facts *facts = facts_of(analysis, function);
    unsigned effects = builtin_effects(use->builtin->id);
    function->effects |= effects;
    if (effects & EFFECT_DEVICE && (facts->device_uses.count == 0 || function->kind == FUNCTION_HOST))
        list_push(&analysis->scratch, &facts->device_uses, use);
}

static void note_call(Analysis *analysis, Function *function, Expr *call) {
    bool is_first = analysis_visit(analysis, call->callee);
    if (is_first)
        list_push(analysis->arena, &function->callees, call->callee);
    if (is_first || function->kind == FUNCTION_HOST)
        list_push(&analysis->scratch, &facts_of(analysis, function)->calls, call);
}

static void note_operation(Analysis *analysis, Function *function, Expr *expr) {
    if (expr->kind == EXPR_BUILTIN)
        note_builtin(analysis, function, expr);
    else if (expr->kind == EXPR_BORROW)
        facts_of(analysis, function)->borrows = true;
    else if (expr->kind == EXPR_CALL)
        note_call(analysis, function, expr);
    else if (expr->kind == EXPR_LAUNCH && analysis_visit(analysis, expr->callee))
        list_push(analysis->arena, &function->launched, expr->callee);
}

static void scan_function(Analysis *analysis, Function *function) {
    Facts *facts = facts_of(analysis, function);
    analysis->walk++;
    FOR_EACH (operation, function->operations) {
        note_operation(analysis, function, *operation);
    }
    FOR_EACH (local, function->locals) {
        if ((*local)->is_shared)
            list_push(&analysis->scratch, &facts->shared, *local);
        if ((*local)->is_shared && (*local)->type->has_reference)
            function->effects |= EFFECT_SHARES_REFERENCES;
    }
    if (facts->shared.count > 0) {
        function->effects |= EFFECT_DEVICE;
        facts->reaches_shared = true;
        facts->device_cause = cause_new(analysis, function, facts->shared.items[0]->span, NULL);
        facts->device_thing = "shared memory";
    } else if (facts->device_uses.count > 0) {
        const Expr *use = facts->device_uses.items[0];
        const char *name = builtin_use_name(&analysis->scratch, analysis->program->sources, use);
        facts->device_cause = cause_new(analysis, function, use->span, NULL);
        facts->device_thing = arena_format(&analysis->scratch, "`%s`", name);
    }
}

void find_calls(Analysis *analysis) {
    FOR_EACH (function, analysis->program->functions) {
        if (has_sound_body(*function))
            scan_function(analysis, *function);
    }
}

// True if `function` learnt something.
static bool inherit_effects(Analysis *analysis, Function *function) {
    Facts *facts = facts_of(analysis, function);
    unsigned effects = function->effects;
    bool reached_shared = facts->reaches_shared;
    FOR_EACH (call, facts->calls) {
        const Facts *callee = facts_of(analysis, (*call)->callee);
        function->effects |= (*call)->callee->effects;
        facts->reaches_shared |= callee->reaches_shared;
        if (!facts->device_cause && callee->device_cause) {
            facts->device_cause = cause_new(analysis, function, (*call)->span, callee->device_cause);
            facts->device_thing = callee->device_thing;
        }
    }
    if (function->kind == FUNCTION_KERNEL && function->effects & EFFECT_SHARES_REFERENCES)
        function->effects |= EFFECT_BARRIER | EFFECT_ORDERS;
    return function->effects != effects || facts->reaches_shared != reached_shared;
}

void find_effects(Analysis *analysis) {
    FOR_EACH (component, analysis->components) {
        bool changed = false;
        do {
            changed = false;
            FOR_EACH (member, component->members) {
                changed |= inherit_effects(analysis, *member);
            }
        } while (changed && component->is_recursive);
    }
}
