// Warns of a ruda's barrier under a condition that differs between its units.
//
// One pass over a body, in order, follows values from the units' positions to the conditions around each barrier. It
// would rather miss a fault than raise a false alarm: what it cannot follow (through aggregates, memory, plane
// operations, or a function with a barrier, which may well broadcast) counts as the same for every unit.
#include "sema/analysis/facts.h"
#include "sema/wording.h"

// What a value depends on: the two kinds of position, and in the low bits, the function's parameters.
typedef uint64_t Sources;
enum { MAX_PARAMS = 62 };
static const Sources UNIT = UINT64_C(1) << 63;
static const Sources ABSOLUTE = UINT64_C(1) << 62; // a quotient of it may be the same for a whole ruda
static const Sources PARAMS = (UINT64_C(1) << MAX_PARAMS) - 1;

// The conditions that decide whether a point is reached, and the outermost one that differs between units.
typedef struct {
    Sources sources;
    Span span;
} Control;

// A BLOCK that EXITs leave.
typedef struct Region {
    const Expr *block;
    Control exits; // under which some units have left it so far
    Sources value;
    struct Region *outer;
} Region;

typedef struct {
    Analysis *analysis;
    const Function *function;
    Sources *locals;
    Control control; // of the enclosing IFs
    Region *region;
    const Expr *last_barrier, *last_warned;
    bool is_quiet;
} Walk;

static Sources follow(Walk *walk, const Expr *expr);

static bool varies(Sources sources) {
    return (sources & ~PARAMS) != 0;
}

static Control both(Control outer, Control inner) {
    return (Control){outer.sources | inner.sources, varies(outer.sources) ? outer.span : inner.span};
}

// A unit that has returned no longer counts, so leaving the function's body is no condition.
static Control current_control(const Walk *walk) {
    Control control = walk->control;
    for (const Region *region = walk->region; region; region = region->outer)
        if (region->block != walk->function->body)
            control = both(control, region->exits);
    return control;
}

static void check_barrier(Walk *walk, const Expr *barrier, Control control, const char *note) {
    if (walk->is_quiet)
        return;
    facts_of(walk->analysis, walk->function)->barrier_depends |= control.sources & PARAMS;
    if (!varies(control.sources) || walk->last_warned == barrier)
        return;
    walk->last_warned = barrier;
    facts_of(walk->analysis, walk->function)->has_divergent_barrier = true;
    Diags *diags = walk->analysis->diags;
    const char *what = barrier->kind == EXPR_CALL
                           ? arena_format(&walk->analysis->scratch, "the barrier in `%s`", barrier->callee->name)
                           : "this barrier";
    diag_warning(diags, barrier->span, "%s is under a condition that differs between units, so only some may reach it",
                 what);
    diag_note(diags, control.span, "%s differs between units", note);
    diag_trail(diags, walk->function);
}

static void pass_barrier(Walk *walk, const Expr *barrier) {
    walk->last_barrier = barrier;
    check_barrier(walk, barrier, current_control(walk), "this condition");
}

static Sources follow_operands(Walk *walk, const Expr *expr) {
    Sources sources = 0;
    FOR_EACH (operand, expr->operands) {
        sources |= follow(walk, *operand);
    }
    return sources;
}

static Sources follow_builtin(Walk *walk, const Expr *expr) {
    Builtin id = expr->builtin->id;
    Sources operands = follow_operands(walk, expr);
    if (builtin_table[id].flags & BUILTIN_IS_BARRIER)
        pass_barrier(walk, expr);
    switch (id) {
    case BUILTIN_ABSOLUTE_POS:
        return ABSOLUTE;
    case BUILTIN_UNIT_POS:
    case BUILTIN_UNIT_POS_PLANE:
    case BUILTIN_PLANE_POS:
    case BUILTIN_ATOMIC_ADD:
    case BUILTIN_ATOMIC_SUB:
        return UNIT;
    case BUILTIN_SELECT:
    case BUILTIN_REINTERPRET:
        return operands;
    default:
        return builtin_table[id].flags & BUILTIN_IS_LANEWISE ? operands : 0;
    }
}

static Sources follow_call(Walk *walk, const Expr *call) {
    const Facts *callee = facts_of(walk->analysis, call->callee);
    Sources result = callee->result_varies & ~PARAMS;
    Control deciding = {0};
    for (uint32_t i = 0; i < call->operands.count; i++) {
        Sources arg = follow(walk, call->operands.items[i]);
        Sources param = i < MAX_PARAMS ? UINT64_C(1) << i : 0;
        if (callee->result_varies & param)
            result |= arg;
        if (callee->barrier_depends & param)
            deciding = both(deciding, (Control){arg, call->operands.items[i]->span});
    }
    if (!(call->callee->effects & EFFECT_BARRIER))
        return result;
    pass_barrier(walk, call);
    check_barrier(walk, call, deciding, "this argument");
    return 0;
}

static Sources follow_borrow(Walk *walk, const Expr *expr) {
    const Expr *place = expr->operands.items[0];
    Sources sources = follow(walk, place);
    if (expr->type->is_mutable && place->kind == EXPR_LOCAL)
        walk->locals[place->local->index] = 0;
    return sources;
}

static void follow_assign(Walk *walk, const Expr *expr) {
    const Expr *place = expr->operands.items[0];
    Sources old = follow(walk, place);
    Sources value = follow(walk, expr->operands.items[1]);
    if (place->kind == EXPR_LOCAL && !place->local->is_shared)
        walk->locals[place->local->index] = value | (expr->op == OP_NONE ? 0 : old) | walk->control.sources;
}

static Sources follow_arm(Walk *walk, const Expr *arm, Control condition) {
    Control outer = walk->control;
    walk->control = both(outer, condition);
    Sources value = follow(walk, arm);
    walk->control = outer;
    return value;
}

// An arm that never ends is an exit, and the other arm is no different from the code that follows one.
static Sources follow_if(Walk *walk, const Expr *expr) {
    Control condition = {follow(walk, expr->operands.items[0]), expr->operands.items[0]->span};
    bool else_exits = expr->operands.items[2]->type->kind == TYPE_NEVER;
    const Expr *first = expr->operands.items[else_exits ? 2 : 1];
    const Expr *second = expr->operands.items[else_exits ? 1 : 2];
    Sources value = follow_arm(walk, first, condition);
    if (first->type->kind == TYPE_NEVER && second->type->kind != TYPE_NEVER)
        return follow(walk, second);
    return value | follow_arm(walk, second, condition) | condition.sources;
}

static Sources follow_block(Walk *walk, const Expr *block) {
    Region region = {.block = block, .outer = walk->region};
    if (block->is_exited)
        walk->region = &region;
    Sources value = 0;
    FOR_EACH (step, block->operands) {
        value = follow(walk, *step);
    }
    walk->region = region.outer;
    return value | region.value;
}

// An exit late in the body decides who reaches a barrier in the next round.
static void follow_loop(Walk *walk, const Expr *loop) {
    const Expr *before = walk->last_barrier;
    follow(walk, loop->operands.items[0]);
    if (walk->last_barrier != before)
        pass_barrier(walk, walk->last_barrier);
}

static void follow_exit(Walk *walk, const Expr *exit) {
    Sources value = follow_operands(walk, exit);
    for (Region *region = walk->region; region; region = region->outer) {
        if (region->block == exit->target) {
            region->exits = both(region->exits, walk->control);
            region->value |= value | walk->control.sources;
        }
    }
}

static Sources follow(Walk *walk, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LOCAL:
        return walk->locals[expr->local->index];
    case EXPR_BINARY:
        return follow_operands(walk, expr) & ~(expr->op == OP_DIV || expr->op == OP_SHR ? ABSOLUTE : 0);
    case EXPR_BORROW:
        return follow_borrow(walk, expr);
    case EXPR_CALL:
        return follow_call(walk, expr);
    case EXPR_BUILTIN:
        return follow_builtin(walk, expr);
    case EXPR_BLOCK:
        return follow_block(walk, expr);
    case EXPR_IF:
        return follow_if(walk, expr);
    case EXPR_LET:
        walk->locals[expr->local->index] = follow_operands(walk, expr);
        return 0;
    case EXPR_ASSIGN:
        follow_assign(walk, expr);
        return 0;
    case EXPR_LOOP:
        follow_loop(walk, expr);
        return 0;
    case EXPR_EXIT:
        follow_exit(walk, expr);
        return 0;
    case EXPR_AGGREGATE:
        follow_operands(walk, expr);
        return 0;
    default:
        return follow_operands(walk, expr);
    }
}

static void follow_function(Analysis *analysis, const Function *function) {
    Walk walk = {.analysis = analysis,
                 .function = function,
                 .locals = NEW_ARRAY(&analysis->scratch, Sources, function->locals.count),
                 .is_quiet = span_is_in_stdlib(analysis->program->sources, function->item->span)};
    for (uint32_t i = 0; i < function->param_count && i < MAX_PARAMS; i++)
        walk.locals[i] = UINT64_C(1) << i;
    facts_of(analysis, function)->result_varies = follow(&walk, function->body);
}

static bool needs_following(const Function *function) {
    if (!has_sound_body(function) || function->kind == FUNCTION_HOST)
        return false;
    return function->effects & EFFECT_BARRIER || function->result->size > 0;
}

static bool reaches_barrier(const Analysis *analysis, const Function *function) {
    (void)analysis;
    return function->effects & EFFECT_BARRIER;
}

void check_barriers(Analysis *analysis) {
    const bool *matters = wanted_with_callees(analysis, reaches_barrier);
    FOR_EACH (component, analysis->components) {
        FOR_EACH (member, component->members) {
            if (matters[(*member)->id] && needs_following(*member))
                follow_function(analysis, *member);
        }
    }
}
