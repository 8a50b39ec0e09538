// Builds the graph that flow.h describes, in one walk of a function's body.
#include "sema/analysis/flow.h"

// A BLOCK that is being walked.
typedef struct Scope {
    const Expr *block;
    NodeId value;
    uint32_t depth, birth;
    const struct Scope *outer;
} Scope;

typedef struct {
    Flow *flow;
    Arena *arena;
    const Scope *scope;
    uint32_t block_count;
} Builder;

// A place is behind a reference, or else it is part of a local or of a temporary.
typedef struct {
    NodeId slots;
    bool is_behind;
    NodeId reference;
    const Local *local;
} Place;

static NodeId build(Builder *builder, const Expr *expr);

// ---- The graph

static NodeId new_value(Builder *builder, const Type *type) {
    Flow *flow = builder->flow;
    uint32_t count = slots_of(flow, type)->count;
    for (uint32_t i = 0; i < count; i++)
        list_push(builder->arena, &flow->nodes, (Node){0});
    return count ? flow->nodes.count - count : 0;
}

static void add_edge(Builder *builder, NodeId from, NodeId to) {
    Flow *flow = builder->flow;
    if (!from || !to || from == to)
        return;
    list_push(builder->arena, &flow->edges, (Edge){to, flow->nodes.items[from].first_edge});
    flow->nodes.items[from].first_edge = flow->edges.count - 1;
}

// Two copies of a `&mut` see the same slots behind it, so those flow both ways.
static void copy_slots(Builder *builder, NodeId from, NodeId to, uint32_t count, uint64_t writable) {
    for (uint32_t i = 0; from && to && i < count; i++) {
        add_edge(builder, from + i, to + i);
        if (writable >> i & 1)
            add_edge(builder, to + i, from + i);
    }
}

static void build_into(Builder *builder, const Expr *value, NodeId to) {
    NodeId from = build(builder, value);
    const Slots *slots = slots_of(builder->flow, value->type);
    copy_slots(builder, from, to, slots->count, slots->writable);
}

static void add_origins(Builder *builder, NodeId value, const Type *type, Origins origins) {
    for (uint32_t i = 0; i < slots_of(builder->flow, type)->count; i++)
        builder->flow->nodes.items[value + i].origins |= origins;
}

static void add_use(Builder *builder, UseKind kind, NodeId node, Span span, const Cause *within) {
    const Function *function = builder->flow->function;
    bool is_device_code = function->kind == FUNCTION_KERNEL || function->effects & EFFECT_DEVICE;
    if (node && (function->kind == FUNCTION_HOST || !is_device_code))
        list_push(builder->arena, &builder->flow->uses, (Use){kind, node, span, within});
}

// ---- Places

// A pattern's LET may sit in a block that has ended by the time that its local is used.
static Place locate_local(Builder *builder, const Local *local) {
    Variable *variable = &builder->flow->variables.items[local->index];
    const Scope *scope = builder->scope;
    while (scope->birth > variable->birth)
        scope = scope->outer;
    if (scope->depth < variable->depth)
        variable->depth = scope->depth;
    return (Place){.slots = variable->node, .local = local};
}

static Place locate_behind(Builder *builder, const Expr *reference) {
    NodeId node = build(builder, reference);
    return (Place){.slots = referent_slots(builder->flow, node, reference->type), .is_behind = true, .reference = node};
}

static Place locate(Builder *builder, const Expr *expr) {
    if (expr->kind == EXPR_LOCAL)
        return locate_local(builder, expr->local);
    if (expr->kind != EXPR_DEREF && expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX)
        return (Place){.slots = build(builder, expr)};
    const Expr *base = expr->operands.items[0];
    Place place = base->type->kind == TYPE_REF ? locate_behind(builder, base) : locate(builder, base);
    if (expr->kind == EXPR_FIELD)
        place.slots = field_slots(builder->flow, place.slots, base->type, expr->variant, expr->field);
    if (expr->kind == EXPR_INDEX)
        build(builder, expr->operands.items[1]);
    return place;
}

static NodeId build_access(Builder *builder, const Expr *expr) {
    Place place = locate(builder, expr);
    if (expr->type->size > 0)
        add_use(builder, USE_ACCESS, place.reference, expr->span, NULL);
    return place.slots;
}

// A `let` of a constant leaves no LET in the tree, so its scope is found in the source.
static uint32_t depth_at(const Builder *builder, uint32_t offset) {
    const Scope *scope = builder->scope;
    while (scope->block && (scope->block->declared_at == 0 || scope->block->declared_at >= offset))
        scope = scope->outer;
    return scope->depth;
}

static NodeId build_borrow(Builder *builder, const Expr *expr) {
    Flow *flow = builder->flow;
    Place place = locate(builder, expr->operands.items[0]);
    NodeId value = new_value(builder, expr->type);
    const Slots *slots = slots_of(flow, expr->type);
    copy_slots(builder, place.slots, value + 1, slots->count - 1, slots->writable >> 1);
    if (place.is_behind)
        add_edge(builder, place.reference, value);
    else if (!place.local || !place.local->is_shared)
        list_push(builder->arena, &flow->borrows,
                  (Borrow){expr, place.local, value, depth_at(builder, expr->declared_at)});
    return value;
}

// ---- Values

static NodeId build_aggregate(Builder *builder, const Expr *expr) {
    NodeId value = new_value(builder, expr->type);
    for (uint32_t i = 0; i < expr->operands.count; i++) {
        bool is_array = expr->type->kind == TYPE_ARRAY;
        NodeId member = is_array || !value ? value : field_slots(builder->flow, value, expr->type, expr->variant, i);
        build_into(builder, expr->operands.items[i], member);
    }
    return value;
}

// For an IF or a select: one of the operands after the condition.
static NodeId build_choice(Builder *builder, const Expr *expr) {
    NodeId value = new_value(builder, expr->type);
    build(builder, expr->operands.items[0]);
    build_into(builder, expr->operands.items[1], value);
    build_into(builder, expr->operands.items[2], value);
    return value;
}

// Any other operation that gives a reference gives a view of its first operand.
static NodeId build_operation(Builder *builder, const Expr *expr) {
    NodeId first = 0;
    for (uint32_t i = 0; i < expr->operands.count; i++) {
        NodeId operand = build(builder, expr->operands.items[i]);
        first = i == 0 ? operand : first;
    }
    if (!first || expr->type->kind != TYPE_REF)
        return 0;
    if (slots_of(builder->flow, expr->type)->count == slots_of(builder->flow, expr->operands.items[0]->type)->count)
        return first;
    NodeId value = new_value(builder, expr->type);
    add_edge(builder, first, value);
    return value;
}

static NodeId build_builtin(Builder *builder, const Expr *expr) {
    Builtin id = expr->builtin->id;
    if (id == BUILTIN_SELECT)
        return build_choice(builder, expr);
    NodeId value = build_operation(builder, expr);
    if (id == BUILTIN_SCRATCH || id == BUILTIN_SCRATCH_ZEROED || id == BUILTIN_SCRATCH_KEPT) {
        value = new_value(builder, expr->type);
        add_origins(builder, value, expr->type, FROM_SCRATCH);
    }
    return id == BUILTIN_LOAD_CACHED ? 0 : value;
}

// ---- Calls

typedef struct {
    NodeId nodes[MAX_SLOTS];
    uint32_t count;
} Inputs;

static void build_inputs(Builder *builder, const Expr *call, Inputs *inputs) {
    inputs->count = 0;
    FOR_EACH (arg, call->operands) {
        NodeId value = build(builder, *arg);
        for (uint32_t i = 0; i < slots_of(builder->flow, (*arg)->type)->count && inputs->count < MAX_SLOTS; i++)
            inputs->nodes[inputs->count++] = value ? value + i : 0;
    }
}

static void apply_origins(Builder *builder, const Inputs *inputs, Origins origins, NodeId to, bool is_writable) {
    if (to)
        builder->flow->nodes.items[to].origins |= origins & FROM_SCRATCH;
    for (uint32_t i = 0; i < inputs->count; i++)
        if (origins >> i & 1)
            copy_slots(builder, inputs->nodes[i], to, 1, is_writable);
}

static NodeId build_call(Builder *builder, const Expr *call) {
    Inputs inputs;
    build_inputs(builder, call, &inputs);
    const OriginSummary *summary = facts_of(builder->flow->analysis, call->callee)->origins;
    if (!summary)
        return 0;
    for (uint32_t i = 0; i < inputs.count && i < summary->input_count; i++) {
        apply_origins(builder, &inputs, summary->inputs[i], inputs.nodes[i], false);
        for (unsigned kind = 0; kind < USE_KINDS; kind++)
            if (summary->uses[kind][i])
                add_use(builder, (UseKind)kind, inputs.nodes[i], call->span, summary->uses[kind][i]);
    }
    NodeId value = new_value(builder, call->type);
    const Slots *slots = slots_of(builder->flow, call->type);
    for (uint32_t i = 0; i < slots->count; i++)
        apply_origins(builder, &inputs, summary->results[i], value + i, slots->writable >> i & 1);
    return value;
}

static void build_launch(Builder *builder, const Expr *launch) {
    FOR_EACH (arg, launch->operands) {
        NodeId value = build(builder, *arg);
        for (uint32_t i = 0; value && i < slots_of(builder->flow, (*arg)->type)->count; i++)
            add_use(builder, USE_LAUNCH, value + i, (*arg)->span, NULL);
    }
}

// ---- Statements

static void build_let(Builder *builder, const Expr *let) {
    Variable *variable = &builder->flow->variables.items[let->local->index];
    if (variable->birth == 0) {
        variable->depth = builder->scope->depth;
        variable->birth = builder->block_count;
    }
    FOR_EACH (value, let->operands) {
        build_into(builder, *value, variable->node);
    }
}

static NodeId build_block(Builder *builder, const Expr *block) {
    Scope scope = {.block = block,
                   .value = new_value(builder, block->type),
                   .depth = builder->scope->depth + 1,
                   .birth = ++builder->block_count,
                   .outer = builder->scope};
    builder->scope = &scope;
    for (uint32_t i = 0; i < block->operands.count; i++)
        build_into(builder, block->operands.items[i], i + 1 == block->operands.count ? scope.value : 0);
    builder->scope = scope.outer;
    return scope.value;
}

static void build_exit(Builder *builder, const Expr *exit) {
    const Scope *scope = builder->scope;
    while (scope->outer && scope->block != exit->target)
        scope = scope->outer;
    build_into(builder, exit->operands.items[0], scope->value);
}

static NodeId build(Builder *builder, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LOCAL:
    case EXPR_DEREF:
    case EXPR_FIELD:
    case EXPR_INDEX:
        return build_access(builder, expr);
    case EXPR_BORROW:
        return build_borrow(builder, expr);
    case EXPR_AGGREGATE:
    case EXPR_REPEAT:
        return build_aggregate(builder, expr);
    case EXPR_IF:
        return build_choice(builder, expr);
    case EXPR_BUILTIN:
        return build_builtin(builder, expr);
    case EXPR_CALL:
        return build_call(builder, expr);
    case EXPR_BLOCK:
        return build_block(builder, expr);
    case EXPR_LAUNCH:
        build_launch(builder, expr);
        return 0;
    case EXPR_LET:
        build_let(builder, expr);
        return 0;
    case EXPR_ASSIGN:
        build_into(builder, expr->operands.items[1], build_access(builder, expr->operands.items[0]));
        return 0;
    case EXPR_EXIT:
        build_exit(builder, expr);
        return 0;
    default:
        return build_operation(builder, expr);
    }
}

// Parameters come first, so input i is node i + 1. They belong to the body's own block.
static void declare_locals(Builder *builder, const Function *function) {
    Flow *flow = builder->flow;
    for (uint32_t i = 0; i < function->locals.count; i++) {
        const Type *type = function->locals.items[i]->type;
        bool is_param = i < function->param_count;
        Variable variable = {.node = new_value(builder, type), .depth = is_param, .birth = is_param};
        list_push(builder->arena, &flow->variables, variable);
        for (NodeId node = variable.node; is_param && node && node < flow->nodes.count; node++)
            flow->nodes.items[node].origins = FROM_PARAM | (node <= MAX_SLOTS ? UINT64_C(1) << (node - 1) : 0);
    }
}

void flow_build(Flow *flow, const Function *function) {
    Scope outermost = {0};
    Builder builder = {.flow = flow, .arena = &flow->analysis->scratch, .scope = &outermost};
    flow->function = function;
    flow->nodes.count = flow->edges.count = flow->borrows.count = flow->uses.count = flow->variables.count = 0;
    list_push(builder.arena, &flow->nodes, (Node){0});
    list_push(builder.arena, &flow->edges, (Edge){0});
    declare_locals(&builder, function);
    flow->result = build(&builder, function->body);
}
