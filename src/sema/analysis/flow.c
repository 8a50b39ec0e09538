// Builds the graph that flow.h describes, in one walk of a function's body.
#include "sema/analysis/flow.h"

// A BLOCK or a LOOP that is being walked.
typedef struct Scope {
    const Expr *block;
    NodeId value;
    uint32_t depth, birth;
    uint32_t loop_depth; // of the innermost loop, or 0
    uint32_t end;        // the event that an EXIT goes to
    const struct Scope *outer;
} Scope;

typedef struct {
    Flow *flow;
    Arena *arena;
    const Scope *scope;
    uint32_t block_count, bit_count;
} Builder;

// A place is behind a reference, or else it is part of a local or of a temporary.
typedef struct {
    NodeId slots;
    bool is_behind;
    NodeId reference;
    const Local *local;
    bool is_item; // its slots are those of an array's other items too
} Place;

static NodeId build(Builder *builder, const Expr *expr);

// ---- The graph

static NodeId new_value(Builder *builder, const Type *type) {
    Flow *flow = builder->flow;
    uint32_t count = slots_of(flow, type)->count;
    for (uint32_t i = 0; i < count; i++)
        list_push(builder->arena, &flow->nodes, (Node){0});
    NodeId first = count ? flow->nodes.count - count : 0;
    timeline_set(flow, first, count);
    return first;
}

void flow_link(Flow *flow, NodeId from, NodeId to) {
    if (!from || !to || from == to)
        return;
    list_push(&flow->analysis->scratch, &flow->edges, (Edge){to, flow->nodes.items[from].first_edge});
    flow->nodes.items[from].first_edge = flow->edges.count - 1;
}

// Two copies of a `&mut` see the same slots behind it, so those flow both ways.
static void copy_slots(Builder *builder, NodeId from, NodeId to, uint32_t count, uint64_t writable) {
    for (uint32_t i = 0; from && to && i < count; i++) {
        flow_link(builder->flow, from + i, to + i);
        if (writable >> i & 1)
            flow_link(builder->flow, to + i, from + i);
    }
}

static void move_value(Builder *builder, const Expr *value, NodeId from, NodeId to) {
    const Slots *slots = slots_of(builder->flow, value->type);
    copy_slots(builder, from, to, slots->count, slots->writable);
    if (to)
        timeline_use(builder->flow, from, slots->count, value->span);
}

static void build_into(Builder *builder, const Expr *value, NodeId to) {
    move_value(builder, value, build(builder, value), to);
    timeline_set(builder->flow, to, slots_of(builder->flow, value->type)->count);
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
    place.is_item |= expr->kind == EXPR_INDEX;
    return place;
}

static void access(Builder *builder, const Expr *expr, Place place) {
    if (expr->type->size > 0)
        add_use(builder, USE_ACCESS, place.reference, expr->span, NULL);
    timeline_use(builder->flow, place.reference, 1, expr->span);
}

static NodeId build_access(Builder *builder, const Expr *expr) {
    Place place = locate(builder, expr);
    access(builder, expr, place);
    return place.slots;
}

static uint64_t new_bit(Builder *builder) {
    return UINT64_C(1) << (builder->bit_count++ % 64);
}

// The bit of the local or temporary that a place is part of, if it holds an enum.
static uint64_t bit_of(Builder *builder, const Expr *expr, Place place) {
    if (place.is_behind || !expr->type->has_payload)
        return 0;
    if (!place.local)
        return new_bit(builder);
    Variable *variable = &builder->flow->variables.items[place.local->index];
    if (!variable->bit)
        variable->bit = new_bit(builder);
    return variable->bit;
}

static Region region_of(Builder *builder, const Expr *expr, Place place, Span span) {
    Region region = {.expr = expr, .reference = place.reference, .locals = bit_of(builder, expr, place), .span = span};
    list_push(builder->arena, &region.types, expr->type);
    return region;
}

// `node` refers to `place`, and so borrows from each enum on the way there.
static void lend_payloads(Builder *builder, const Expr *borrow, Place place, NodeId node) {
    const Expr *part = borrow->operands.items[0];
    while ((part->kind == EXPR_FIELD || part->kind == EXPR_INDEX) && part->operands.items[0]->type->kind != TYPE_REF) {
        part = part->operands.items[0];
        if (part->type->kind != TYPE_ENUM)
            continue;
        list_push(builder->arena, &builder->flow->loans, (Loan){region_of(builder, part, place, borrow->span), node});
        builder->flow->nodes.items[node].origins |= FROM_PAYLOAD;
    }
}

// A `let` of a constant leaves no LET in the tree, so its scope is found in the source.
static uint32_t depth_at(const Builder *builder, uint32_t offset) {
    const Scope *scope = builder->scope;
    while (scope->block && (scope->block->declared_at == 0 || scope->block->declared_at >= offset))
        scope = scope->outer;
    return scope->depth;
}

// A loop computes its temporaries anew in the same memory. A constant that is only read stays the same.
static uint32_t borrowed_depth(const Builder *builder, const Expr *borrow) {
    bool is_constant = borrow->operands.items[0]->is_comptime && !borrow->type->is_mutable;
    if (borrow->declared_at)
        return depth_at(builder, borrow->declared_at);
    return is_constant ? 0 : builder->scope->loop_depth;
}

static NodeId build_borrow(Builder *builder, const Expr *expr) {
    Flow *flow = builder->flow;
    const Expr *target = expr->operands.items[0];
    Place place = locate(builder, target);
    timeline_use(flow, place.reference, 1, expr->span);
    timeline_use(flow, place.slots, slots_of(flow, target->type)->count, expr->span);
    NodeId value = new_value(builder, expr->type);
    const Slots *slots = slots_of(flow, expr->type);
    copy_slots(builder, place.slots, value + 1, slots->count - 1, slots->writable >> 1);
    flow->nodes.items[value].locals = bit_of(builder, target, place);
    lend_payloads(builder, expr, place, value);
    if (place.is_behind)
        flow_link(builder->flow, place.reference, value);
    else if (!place.local || !place.local->is_shared)
        list_push(builder->arena, &flow->borrows, (Borrow){expr, place.local, value, borrowed_depth(builder, expr)});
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
    Flow *flow = builder->flow;
    uint32_t fork = flow->now, join = timeline_label(flow);
    build_into(builder, expr->operands.items[1], value);
    if (expr->kind == EXPR_IF) {
        timeline_branch(flow, join);
        flow->now = fork;
    }
    build_into(builder, expr->operands.items[2], value);
    timeline_enter(flow, join);
    return value;
}

// Any other operation that gives a reference gives a view of its first operand.
static NodeId build_operation(Builder *builder, const Expr *expr) {
    NodeId first = 0;
    for (uint32_t i = 0; i < expr->operands.count; i++) {
        NodeId operand = build(builder, expr->operands.items[i]);
        first = i == 0 ? operand : first;
    }
    if (first && expr->operands.items[0]->type->kind == TYPE_REF)
        timeline_use(builder->flow, first, 1, expr->operands.items[0]->span);
    if (!first || expr->type->kind != TYPE_REF)
        return 0;
    if (slots_of(builder->flow, expr->type)->count == slots_of(builder->flow, expr->operands.items[0]->type)->count)
        return first;
    NodeId value = new_value(builder, expr->type);
    flow_link(builder->flow, first, value);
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
    const Expr *call;
    const OriginSummary *summary;
    NodeId nodes[MAX_SLOTS];
    const Expr *args[MAX_SLOTS]; // the argument that each is part of
    uint32_t count;
} Inputs;

static void build_inputs(Builder *builder, Inputs *inputs) {
    FOR_EACH (arg, inputs->call->operands) {
        NodeId value = build(builder, *arg);
        for (uint32_t i = 0; i < slots_of(builder->flow, (*arg)->type)->count && inputs->count < MAX_SLOTS; i++) {
            inputs->args[inputs->count] = *arg;
            inputs->nodes[inputs->count++] = value ? value + i : 0;
        }
    }
}

static Region region_behind(const Inputs *inputs, uint32_t input, Types types) {
    const Expr *arg = inputs->args[input];
    bool is_whole = arg->type->kind == TYPE_REF && (input == 0 || inputs->args[input - 1] != arg);
    return (Region){is_whole ? arg : NULL, true, inputs->nodes[input], 0, types, inputs->call->span};
}

static void lend_from_input(Builder *builder, const Inputs *inputs, uint32_t input, NodeId to) {
    if (inputs->summary->lent >> input & 1)
        list_push(builder->arena, &builder->flow->loans,
                  (Loan){region_behind(inputs, input, inputs->summary->lent_types), to});
}

static void apply_origins(Builder *builder, const Inputs *inputs, Origins origins, NodeId to, bool is_writable) {
    if (to)
        builder->flow->nodes.items[to].origins |= origins & (FROM_SCRATCH | FROM_PAYLOAD);
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (!(origins >> i & 1) || inputs->nodes[i] == to)
            continue;
        copy_slots(builder, inputs->nodes[i], to, 1, is_writable);
        if (origins & FROM_PAYLOAD)
            lend_from_input(builder, inputs, i, to);
    }
}

static void overwrite_input(Builder *builder, const Inputs *inputs, uint32_t input) {
    const OriginSummary *summary = inputs->summary;
    Region overwritten = region_behind(inputs, input, summary->overwritten_types);
    timeline_overwrite(builder->flow, overwritten);
    for (uint32_t other = 0; other < inputs->count; other++)
        if (other != input && summary->lent >> other & 1)
            list_push(builder->arena, &builder->flow->clashes,
                      (Clash){region_behind(inputs, other, summary->lent_types), overwritten});
}

// The callee may use any input after it has overwritten another.
static void pass_inputs(Builder *builder, const Inputs *inputs) {
    for (uint32_t i = 0; i < inputs->count; i++) {
        lend_from_input(builder, inputs, i, 0);
        if (inputs->summary->overwritten >> i & 1)
            overwrite_input(builder, inputs, i);
    }
    for (uint32_t i = 0; i < inputs->count; i++)
        timeline_use(builder->flow, inputs->nodes[i], 1, inputs->args[i]->span);
}

static NodeId build_call(Builder *builder, const Expr *call) {
    const OriginSummary *summary = facts_of(builder->flow->analysis, call->callee)->origins;
    Inputs inputs = {.call = call, .summary = summary};
    build_inputs(builder, &inputs);
    if (!summary)
        return 0;
    pass_inputs(builder, &inputs);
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
        move_value(builder, *value, build(builder, *value), variable->node);
        variable->value = let->local->is_mutable ? NULL : *value;
    }
    timeline_set(builder->flow, variable->node, slots_of(builder->flow, let->local->type)->count);
}

static void build_assign(Builder *builder, const Expr *assign) {
    const Expr *target = assign->operands.items[0], *value = assign->operands.items[1];
    Place place = locate(builder, target);
    move_value(builder, value, build(builder, value), place.slots);
    access(builder, target, place);
    if (!place.is_behind && !place.is_item)
        timeline_set(builder->flow, place.slots, slots_of(builder->flow, target->type)->count);
    if (target->type->has_payload)
        timeline_overwrite(builder->flow, region_of(builder, target, place, assign->span));
}

static Scope inner_scope(Builder *builder, const Expr *block) {
    return (Scope){.block = block,
                   .depth = builder->scope->depth + 1,
                   .birth = ++builder->block_count,
                   .loop_depth = builder->scope->loop_depth,
                   .outer = builder->scope};
}

static NodeId build_block(Builder *builder, const Expr *block) {
    Scope scope = inner_scope(builder, block);
    scope.value = new_value(builder, block->type);
    scope.end = block->is_exited ? timeline_label(builder->flow) : 0;
    builder->scope = &scope;
    for (uint32_t i = 0; i < block->operands.count; i++)
        build_into(builder, block->operands.items[i], i + 1 == block->operands.count ? scope.value : 0);
    builder->scope = scope.outer;
    if (scope.end)
        timeline_enter(builder->flow, scope.end);
    return scope.value;
}

static void build_loop(Builder *builder, const Expr *loop) {
    Scope scope = inner_scope(builder, loop);
    scope.loop_depth = scope.depth;
    uint32_t head = timeline_label(builder->flow);
    timeline_enter(builder->flow, head);
    builder->scope = &scope;
    build(builder, loop->operands.items[0]);
    builder->scope = scope.outer;
    timeline_branch(builder->flow, head);
    builder->flow->now = 0;
}

static void build_exit(Builder *builder, const Expr *exit) {
    const Scope *scope = builder->scope;
    while (scope->outer && scope->block != exit->target)
        scope = scope->outer;
    build_into(builder, exit->operands.items[0], scope->value);
    timeline_branch(builder->flow, scope->end);
    builder->flow->now = 0;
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
        build_assign(builder, expr);
        return 0;
    case EXPR_LOOP:
        build_loop(builder, expr);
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

void flow_start(Flow *flow, const Function *function) {
    flow->function = function;
    flow->nodes.count = flow->edges.count = flow->borrows.count = flow->uses.count = flow->variables.count = 0;
    list_push(&flow->analysis->scratch, &flow->nodes, (Node){0});
    list_push(&flow->analysis->scratch, &flow->edges, (Edge){0});
    timeline_start(flow);
}

void flow_build(Flow *flow, const Function *function) {
    Scope outermost = {0};
    Builder builder = {.flow = flow, .arena = &flow->analysis->scratch, .scope = &outermost};
    flow_start(flow, function);
    declare_locals(&builder, function);
    flow->result = build(&builder, function->body);
}
