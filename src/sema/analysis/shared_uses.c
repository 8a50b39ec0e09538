// Walks a kernel with its calls expanded, to find when each `shared` variable is used.
//
// Values have slots as flow.h describes, but only those that may lead to a `shared` variable get nodes. A call is
// entered only if it can matter; otherwise it just uses its arguments.
#include "sema/analysis/shared.h"

enum { MAX_DEPTH = 4000 };

typedef LIST(NodeId) Nodes;

// A BLOCK that EXITs leave.
typedef struct Landing {
    const Expr *block;
    uint32_t event;
    Nodes values;
    struct Landing *outer;
} Landing;

typedef struct {
    SharedUses *uses;
    Flow *flow;
    const Function *function;
    const Expansion *expansion;
    NodeId *locals;
    Landing *landing;
    NodeId loop;         // the first node of the innermost loop
    uint32_t outer_loop; // the first event of the outermost
    uint32_t depth;
} Walk;

// What a place holds, and the reference or the `shared` variable that it is reached through.
typedef struct {
    NodeId slots, reference;
} Place;

static NodeId follow(Walk *walk, const Expr *expr);

// ---- Values

static NodeId new_nodes(const Walk *walk, uint32_t count) {
    Flow *flow = walk->flow;
    for (uint32_t i = 0; i < count; i++)
        list_push(&flow->analysis->scratch, &flow->nodes, (Node){0});
    return count ? flow->nodes.count - count : 0;
}

static void copy_slots(const Walk *walk, NodeId from, NodeId to, uint32_t count, uint64_t writable) {
    for (uint32_t i = 0; i < count; i++) {
        if (from)
            flow_link(walk->flow, from + i, to ? to + i : NODE_LOST);
        if (to && writable >> i & 1)
            flow_link(walk->flow, to + i, from ? from + i : NODE_LOST);
    }
}

static void copy(const Walk *walk, const Type *type, NodeId from, NodeId to) {
    const Slots *slots = slots_of(walk->flow, type);
    copy_slots(walk, from, to, slots->count, slots->writable);
}

static NodeId new_copy(const Walk *walk, const Type *type, NodeId from) {
    NodeId value = new_nodes(walk, slots_of(walk->flow, type)->count);
    copy(walk, type, from, value);
    return value;
}

static bool is_any_followed(Nodes values) {
    FOR_EACH (value, values)
        if (*value)
            return true;
    return false;
}

static NodeId merge(const Walk *walk, const Type *type, Nodes values) {
    if (!type->has_reference || !is_any_followed(values))
        return 0;
    NodeId merged = new_nodes(walk, slots_of(walk->flow, type)->count);
    FOR_EACH (value, values)
        copy(walk, type, *value, merged);
    return merged;
}

static void add_choice(Walk *walk, Nodes *values, const Expr *expr) {
    NodeId value = follow(walk, expr);
    if (expr->type->has_reference)
        list_push(&walk->uses->arena, values, value);
}

static Nodes follow_operands(Walk *walk, const Expr *expr) {
    Nodes values = {0};
    FOR_EACH (operand, expr->operands)
        list_push(&walk->uses->arena, &values, follow(walk, *operand));
    return values;
}

static void use_operands(const Walk *walk, const Expr *expr, Nodes values) {
    for (uint32_t i = 0; i < values.count; i++)
        timeline_use(walk->flow, values.items[i], slots_of(walk->flow, expr->operands.items[i]->type)->count,
                     expr->span);
}

static NodeId follow_aggregate(Walk *walk, const Expr *expr) {
    Nodes members = follow_operands(walk, expr);
    if (!is_any_followed(members))
        return 0;
    NodeId value = new_nodes(walk, slots_of(walk->flow, expr->type)->count);
    for (uint32_t i = 0; i < members.count; i++) {
        NodeId member =
            expr->type->kind == TYPE_ARRAY ? value : field_slots(walk->flow, value, expr->type, expr->variant, i);
        copy(walk, expr->operands.items[i]->type, members.items[i], member);
    }
    return value;
}

// ---- Places

static Place locate(Walk *walk, const Expr *expr) {
    if (expr->kind == EXPR_LOCAL) {
        NodeId node = walk->locals[expr->local->index];
        if (!expr->local->is_shared)
            return (Place){.slots = node};
        timeline_use(walk->flow, node, 1, expr->span);
        return (Place){.reference = node};
    }
    if (expr->kind != EXPR_DEREF && expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX)
        return (Place){.slots = follow(walk, expr)};
    const Expr *base = expr->operands.items[0];
    bool is_behind = base->type->kind == TYPE_REF;
    Place place = is_behind ? (Place){.reference = follow(walk, base)} : locate(walk, base);
    if (is_behind)
        place.slots = referent_slots(walk->flow, place.reference, base->type);
    if (expr->kind == EXPR_FIELD)
        place.slots = field_slots(walk->flow, place.slots, base->type, expr->variant, expr->field);
    if (expr->kind == EXPR_INDEX)
        follow(walk, expr->operands.items[1]);
    return place;
}

static NodeId follow_read(Walk *walk, const Expr *expr) {
    Place place = locate(walk, expr);
    timeline_use(walk->flow, place.reference, 1, expr->span);
    return place.slots;
}

static NodeId follow_borrow(Walk *walk, const Expr *expr) {
    const Expr *target = expr->operands.items[0];
    Place place = locate(walk, target);
    if (!place.slots && !place.reference)
        return 0;
    const Slots *slots = slots_of(walk->flow, expr->type);
    NodeId value = new_nodes(walk, slots->count);
    flow_link(walk->flow, place.reference, value);
    if (slots->count > 1)
        copy_slots(walk, place.slots, value + 1, slots->count - 1, slots->writable >> 1);
    else
        copy(walk, target->type, place.slots, 0);
    return value;
}

static void follow_assign(Walk *walk, const Expr *expr) {
    const Expr *target = expr->operands.items[0];
    Place place = locate(walk, target);
    copy(walk, target->type, follow(walk, expr->operands.items[1]), place.slots);
    timeline_use(walk->flow, place.reference, 1, expr->span);
}

static void bind(const Walk *walk, const Local *local, NodeId value) {
    walk->locals[local->index] = local->is_mutable ? new_copy(walk, local->type, value) : value;
}

static void follow_let(Walk *walk, const Expr *let) {
    if (!let->local->is_shared) {
        bind(walk, let->local, let->operands.count ? follow(walk, let->operands.items[0]) : 0);
        return;
    }
    NodeId node = walk->locals[let->local->index] = new_nodes(walk, 1);
    timeline_set(walk->flow, node, 1);
    list_push(&walk->uses->arena, &walk->uses->declarations,
              (Declaration){let->local, walk->function, walk->expansion, node, walk->loop, walk->flow->now});
}

// ---- Built-ins

static void start_phase(const Walk *walk) {
    SharedUses *uses = walk->uses;
    timeline_barrier(walk->flow, uses->earliest.count);
    list_push(&uses->arena, &uses->earliest, walk->outer_loop ? walk->outer_loop : walk->flow->now);
}

// A result that is a reference is a view of the first operand.
static NodeId follow_builtin(Walk *walk, const Expr *expr) {
    Builtin id = expr->builtin->id;
    Nodes values = follow_operands(walk, expr);
    use_operands(walk, expr, values);
    if (builtin_table[id].flags & BUILTIN_IS_BARRIER)
        start_phase(walk);
    if (id == BUILTIN_SELECT)
        return merge(walk, expr->type, (Nodes){values.items + 1, 2, 2});
    for (uint32_t i = 1; i < values.count; i++)
        copy(walk, expr->operands.items[i]->type, values.items[i], 0);
    if (!values.count || !values.items[0])
        return 0;
    const Type *first = expr->operands.items[0]->type;
    if (builtin_table[id].flags & BUILTIN_EXPOSES)
        flow_link(walk->flow, values.items[0], NODE_EXPOSED);
    if (id == BUILTIN_LOAD_CACHED)
        return referent_slots(walk->flow, values.items[0], first);
    if (slots_of(walk->flow, expr->type)->count == slots_of(walk->flow, first)->count)
        return values.items[0];
    if (expr->type->has_reference)
        copy(walk, first, values.items[0], 0);
    return 0;
}

// ---- Calls

static bool can_pass_on_references(const Walk *walk, const Function *function) {
    for (uint32_t i = 0; i < function->param_count; i++) {
        const Slots *slots = slots_of(walk->flow, function->locals.items[i]->type);
        if (slots->writable || slots->is_partial)
            return true;
    }
    return function->result->has_reference || function->effects & EFFECT_EXPOSES;
}

static bool must_enter(const Walk *walk, const Function *callee, Nodes args) {
    const Analysis *analysis = walk->flow->analysis;
    const Facts *facts = facts_of(analysis, callee);
    if (!has_sound_body(callee) || analysis->components.items[facts->component].is_recursive)
        return false; // either is an error
    return facts->reaches_shared || callee->effects & EFFECT_BARRIER ||
           (is_any_followed(args) && can_pass_on_references(walk, callee));
}

static SharedFrame *frame_for(const Walk *walk, const Expr *call) {
    const Analysis *analysis = walk->flow->analysis;
    if (!facts_of(analysis, call->callee)->reaches_shared)
        return NULL;
    void **frame = map_slot_at(analysis->arena, &walk->expansion->frame->parts, call);
    if (!*frame)
        *frame = NEW(analysis->arena, SharedFrame);
    return *frame;
}

static NodeId expand(Walk *walk, const Function *function, Expansion *expansion, Nodes args) {
    Walk inner = *walk;
    inner.function = function;
    inner.expansion = expansion;
    inner.locals = NEW_ARRAY(&walk->uses->arena, NodeId, function->locals.count);
    walk->uses->phases_overlap |= facts_of(walk->flow->analysis, function)->has_divergent_barrier;
    walk->uses->steps += function->locals.count;
    expansion->first = walk->flow->nodes.count;
    for (uint32_t i = 0; i < function->param_count; i++)
        bind(&inner, function->locals.items[i], i < args.count ? args.items[i] : 0);
    NodeId result = follow(&inner, function->body);
    expansion->end = walk->flow->nodes.count;
    return result ? new_copy(walk, function->result, result) : 0;
}

static NodeId follow_call(Walk *walk, const Expr *call) {
    Nodes args = follow_operands(walk, call);
    if (!must_enter(walk, call->callee, args)) {
        use_operands(walk, call, args);
        return 0;
    }
    Expansion *expansion = arena_copy(&walk->uses->arena, walk->expansion, sizeof *expansion);
    if (walk->loop != expansion->loop)
        *expansion = (Expansion){.loop = walk->loop, .looping = walk->function, .call = call->span};
    expansion->frame = frame_for(walk, call);
    return expand(walk, call->callee, expansion, args);
}

// ---- Control

static NodeId follow_if(Walk *walk, const Expr *expr) {
    Flow *flow = walk->flow;
    Nodes values = {0};
    follow(walk, expr->operands.items[0]);
    uint32_t fork = flow->now, join = timeline_label(flow);
    add_choice(walk, &values, expr->operands.items[1]);
    timeline_branch(flow, join);
    flow->now = fork;
    add_choice(walk, &values, expr->operands.items[2]);
    timeline_enter(flow, join);
    return merge(walk, expr->type, values);
}

static NodeId follow_block(Walk *walk, const Expr *block) {
    Landing landing = {block, block->is_exited ? timeline_label(walk->flow) : 0, .outer = walk->landing};
    walk->landing = &landing;
    for (uint32_t i = 0; i + 1 < block->operands.count; i++)
        follow(walk, block->operands.items[i]);
    if (block->operands.count)
        add_choice(walk, &landing.values, block->operands.items[block->operands.count - 1]);
    walk->landing = landing.outer;
    if (landing.event)
        timeline_enter(walk->flow, landing.event);
    return merge(walk, block->type, landing.values);
}

static void follow_exit(Walk *walk, const Expr *exit) {
    Landing *landing = walk->landing;
    while (landing->block != exit->target)
        landing = landing->outer;
    add_choice(walk, &landing->values, exit->operands.items[0]);
    timeline_branch(walk->flow, landing->event);
}

static void follow_loop(const Walk *walk, const Expr *loop) {
    Walk inner = *walk;
    uint32_t head = timeline_label(walk->flow);
    timeline_enter(walk->flow, head);
    inner.loop = new_nodes(walk, 1);
    inner.outer_loop = walk->outer_loop ? walk->outer_loop : head;
    follow(&inner, loop->operands.items[0]);
    timeline_branch(walk->flow, head);
}

static NodeId follow_kind(Walk *walk, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LOCAL:
    case EXPR_DEREF:
    case EXPR_FIELD:
    case EXPR_INDEX:
        return follow_read(walk, expr);
    case EXPR_BORROW:
        return follow_borrow(walk, expr);
    case EXPR_AGGREGATE:
    case EXPR_REPEAT:
        return follow_aggregate(walk, expr);
    case EXPR_CAST:
        return follow(walk, expr->operands.items[0]);
    case EXPR_BUILTIN:
        return follow_builtin(walk, expr);
    case EXPR_CALL:
        return follow_call(walk, expr);
    case EXPR_IF:
        return follow_if(walk, expr);
    case EXPR_BLOCK:
        return follow_block(walk, expr);
    case EXPR_LET:
        follow_let(walk, expr);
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
    default:
        FOR_EACH (operand, expr->operands)
            follow(walk, *operand);
        return 0;
    }
}

static NodeId follow(Walk *walk, const Expr *expr) {
    if (walk->depth > MAX_DEPTH)
        walk->uses->steps = MAX_SHARED_STEPS;
    if (walk->uses->steps++ >= MAX_SHARED_STEPS)
        return 0;
    walk->depth++;
    NodeId value = follow_kind(walk, expr);
    walk->depth--;
    if (expr->type->kind == TYPE_NEVER)
        walk->flow->now = 0;
    return value;
}

bool find_shared_uses(SharedUses *uses, Function *kernel) {
    Walk walk = {.uses = uses, .flow = uses->flow};
    Expansion *expansion = NEW(&uses->arena, Expansion);
    expansion->frame = kernel->shared.frame = NEW(uses->flow->analysis->arena, SharedFrame);
    flow_start(uses->flow, kernel);
    new_nodes(&walk, NODE_LOST);
    start_phase(&walk);
    expand(&walk, kernel, expansion, (Nodes){0});
    return uses->steps <= MAX_SHARED_STEPS;
}
