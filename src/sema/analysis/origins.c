// Solves each function's flow of references, and reports those that end up where they must not: past their local's
// end, in a host fn's access to device memory, or in a kernel's arguments though they refer to host memory.
#include "sema/analysis/flow.h"
#include "sema/wording.h"

enum { TOP_DEPTH = 2 }; // a body holds the block that the user wrote, whose locals last as long as the parameters

// ---- Solving

static bool absorb(Node *node, const Node *from) {
    bool is_shorter = from->borrow && (!node->borrow || from->borrow->depth > node->borrow->depth);
    bool changed = is_shorter || (from->origins & ~node->origins) || (from->locals & ~node->locals);
    node->origins |= from->origins;
    node->locals |= from->locals;
    if (is_shorter)
        node->borrow = from->borrow;
    return changed;
}

static void seed_borrows(Flow *flow) {
    FOR_EACH (borrow, flow->borrows) {
        uint32_t declared = borrow->local ? flow->variables.items[borrow->local->index].depth : UINT32_MAX;
        if ((borrow->local && borrow->local->name) || declared < borrow->depth)
            borrow->depth = declared;
        absorb(&flow->nodes.items[borrow->node], &(Node){.origins = FROM_LOCAL, .borrow = borrow});
    }
}

static void solve(Flow *flow) {
    Arena *arena = &flow->analysis->scratch;
    Node *nodes = flow->nodes.items;
    seed_borrows(flow);
    for (NodeId node = 1; node < flow->nodes.count; node++)
        if (nodes[node].origins || nodes[node].locals)
            list_push(arena, &flow->worklist, node);
    while (flow->worklist.count > 0) {
        const Node *from = &nodes[flow->worklist.items[--flow->worklist.count]];
        for (uint32_t edge = from->first_edge; edge; edge = flow->edges.items[edge].next)
            if (absorb(&nodes[flow->edges.items[edge].to], from))
                list_push(arena, &flow->worklist, flow->edges.items[edge].to);
    }
}

// ---- Summaries

static OriginSummary *new_summary(Flow *flow, const Function *function) {
    Arena *arena = &flow->analysis->scratch;
    OriginSummary *summary = NEW(arena, OriginSummary);
    for (uint32_t i = 0; i < function->param_count; i++)
        summary->input_count += slots_of(flow, function->locals.items[i]->type)->count;
    if (summary->input_count > MAX_SLOTS)
        summary->input_count = MAX_SLOTS;
    summary->inputs = NEW_ARRAY(arena, Origins, summary->input_count);
    summary->results = NEW_ARRAY(arena, Origins, slots_of(flow, function->result)->count);
    for (unsigned kind = 0; kind < USE_KINDS; kind++)
        summary->uses[kind] = NEW_ARRAY(arena, const Cause *, summary->input_count);
    return summary;
}

// Each of these gives true if the summary grew.
static bool summarize_slot(Origins *known, const Node *node) {
    Origins news = node->origins & (FROM_SCRATCH | FROM_PAYLOAD | FROM_INPUTS) & ~*known;
    *known |= news;
    return news != 0;
}

static bool summarize_use(Flow *flow, OriginSummary *summary, const Use *use) {
    bool grew = false;
    for (Origins inputs = flow->nodes.items[use->node].origins & FROM_INPUTS; inputs; inputs &= inputs - 1) {
        const Cause **cause = &summary->uses[use->kind][__builtin_ctzll(inputs)];
        grew |= !*cause;
        if (!*cause)
            *cause = cause_new(flow->analysis, flow->function, use->span, use->within);
    }
    return grew;
}

static bool summarize(Flow *flow, OriginSummary *summary) {
    const Function *function = flow->function;
    bool grew = summarize_payloads(flow, summary);
    for (uint32_t param = 0; param < function->param_count; param++) {
        const Slots *slots = slots_of(flow, function->locals.items[param]->type);
        NodeId first = flow->variables.items[param].node;
        for (uint32_t i = 0; i < slots->count && first + i <= MAX_SLOTS; i++)
            if (slots->writable >> i & 1)
                grew |= summarize_slot(&summary->inputs[first + i - 1], &flow->nodes.items[first + i]);
    }
    for (uint32_t i = 0; flow->result && i < slots_of(flow, function->result)->count; i++)
        grew |= summarize_slot(&summary->results[i], &flow->nodes.items[flow->result + i]);
    FOR_EACH (use, flow->uses) {
        grew |= summarize_use(flow, summary, use);
    }
    return grew;
}

// ---- References that outlive their locals

// An immutable `let` of a constant is no local in the tree, but the source still names it.
static const char *borrowed_name(Flow *flow, const Borrow *borrow) {
    Analysis *analysis = flow->analysis;
    const char *name = borrow->local ? borrow->local->name : NULL;
    if (!name)
        name = span_name(&analysis->scratch, analysis->program->sources, borrow->expr->operands.items[0]->span);
    return name ? arena_format(&analysis->scratch, "`%s`", name) : "a temporary";
}

// Each borrow is reported once.
static void report_escape(Flow *flow, const Borrow *borrow, const Local *holder, const char *how) {
    Borrow *reported = &flow->borrows.items[borrow - flow->borrows.items];
    if (!reported->node)
        return;
    reported->node = 0;
    Analysis *analysis = flow->analysis;
    const char *name = borrowed_name(flow, borrow);
    if (holder && holder->name)
        how = arena_format(&analysis->scratch, "%s `%s`", how, holder->name);
    else if (holder)
        how = arena_format(&analysis->scratch, "%s a parameter", how);
    report_error(analysis, flow->function, borrow->expr->span, "this reference to %s outlives it: it is %s", name, how);
    if (holder)
        diag_note(analysis->diags, holder->span, "this lasts longer than %s", name);
    diag_trail(analysis->diags, flow->function);
}

static void check_local(Flow *flow, const Local *local) {
    const Variable *variable = &flow->variables.items[local->index];
    const Slots *slots = slots_of(flow, local->type);
    for (uint32_t i = 0; i < slots->count; i++) {
        const Borrow *borrow = flow->nodes.items[variable->node + i].borrow;
        if (!borrow)
            continue;
        if (local->index < flow->function->param_count && slots->writable >> i & 1)
            report_escape(flow, borrow, local, "stored through");
        else if (local->is_shared || (local->name && borrow->depth > variable->depth && borrow->depth > TOP_DEPTH))
            report_escape(flow, borrow, local, "stored in");
    }
}

static void check_escapes(Flow *flow) {
    const Function *function = flow->function;
    for (uint32_t i = 0; flow->result && i < slots_of(flow, function->result)->count; i++)
        if (flow->nodes.items[flow->result + i].borrow)
            report_escape(flow, flow->nodes.items[flow->result + i].borrow, NULL, "returned");
    FOR_EACH (local, function->locals) {
        check_local(flow, *local);
    }
}

// ---- Host and device memory

static const char *misuse_message(Flow *flow, const Use *use) {
    const Node *node = &flow->nodes.items[use->node];
    Arena *arena = &flow->analysis->scratch;
    if (use->kind == USE_LAUNCH) {
        if (!node->borrow || node->borrow->expr->type->element->size == 0)
            return NULL;
        return arena_format(arena,
                            "a kernel cannot be given a reference to %s, which is in host memory; pass it by "
                            "value, or use `scratch`",
                            borrowed_name(flow, node->borrow));
    }
    bool is_exported = facts_of(flow->analysis, flow->function)->is_exported;
    if (!(node->origins & (FROM_SCRATCH | (is_exported ? FROM_PARAM : 0))))
        return NULL;
    return arena_format(arena, "host fn `%s` cannot read or write device memory; launch a kernel to do that",
                        flow->function->name);
}

static void check_uses(Flow *flow) {
    Span reported = {0};
    FOR_EACH (use, flow->uses) {
        const char *message = use->span.begin == reported.begin ? NULL : misuse_message(flow, use);
        if (!message)
            continue;
        reported = use->span;
        report_cause(flow->analysis, &(Cause){flow->function, use->span, use->within}, message,
                     use->kind == USE_LAUNCH ? "passes it to a kernel" : "touches that memory");
    }
}

// ---- The pass

static bool study(Flow *flow, const Function *function) {
    Facts *facts = facts_of(flow->analysis, function);
    if (!facts->origins)
        facts->origins = new_summary(flow, function);
    flow_build(flow, function);
    solve(flow);
    return summarize(flow, facts->origins);
}

// Summaries only grow, and are small, so a few rounds settle them.
static void settle_recursion(Flow *flow, const Component *component) {
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH (member, component->members) {
            grew |= study(flow, *member);
        }
    }
}

static void check_function(Flow *flow, const Function *function) {
    study(flow, function);
    check_escapes(flow);
    check_payloads(flow);
    if (function->kind == FUNCTION_HOST)
        check_uses(flow);
}

// An immutable parameter keeps the reference that it was given, though what that refers to may hold another.
static bool can_be_given_reference(const Function *function, const Local *local) {
    const Type *type = local->type;
    bool is_fixed = local->index < function->param_count && !local->is_mutable;
    return is_fixed && type->kind == TYPE_REF ? type_referent(type)->has_reference : type->has_reference;
}

static bool can_keep_reference(const Function *function) {
    FOR_EACH (local, function->locals) {
        if (can_be_given_reference(function, *local))
            return true;
    }
    return function->result->has_reference;
}

static bool can_change_enum(const Function *function) {
    FOR_EACH (local, function->locals) {
        const Type *type = (*local)->type;
        if (type->kind == TYPE_REF ? type->is_mutable && type_referent(type)->has_payload
                                   : (*local)->is_mutable && type->has_payload)
            return true;
    }
    return false;
}

// Only a borrow that is kept can outlive its local, and only a host fn can misuse the device's memory.
static bool may_err(const Analysis *analysis, const Function *function) {
    return function->kind == FUNCTION_HOST || can_change_enum(function) ||
           (facts_of(analysis, function)->borrows && can_keep_reference(function));
}

void check_origins(Analysis *analysis) {
    const bool *matters = wanted_with_callees(analysis, may_err);
    Flow flow = {.analysis = analysis, .slots = NEW_ARRAY(&analysis->scratch, Slots, analysis->program->type_count)};
    FOR_EACH (component, analysis->components) {
        if (!matters[component->members.items[0]->id])
            continue;
        if (component->is_recursive)
            settle_recursion(&flow, component);
        FOR_EACH (member, component->members) {
            if (has_sound_body(*member))
                check_function(&flow, *member);
        }
    }
}
