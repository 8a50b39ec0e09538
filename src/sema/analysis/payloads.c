// Reports an enum that is overwritten while a reference into its payload is still to be used: the reference would then
// read another variant's bytes as its own type.
//
// From each use of such a reference, the timeline is walked back to where the reference was set.
#include "sema/analysis/flow.h"

enum { MAX_STEPS = 16, ANY_ITEM = -1 };

// The fields and items on the way to a place, from a local or from what a local refers to.
typedef struct {
    const Local *root; // NULL if the way is not known
    bool is_behind;
    uint32_t count;
    int64_t steps[MAX_STEPS];
} Path;

// ---- Whether two regions may meet

static Path path_of(const Flow *flow, const Expr *place);

static Path path_behind(const Flow *flow, const Expr *reference) {
    if (reference->kind == EXPR_BORROW)
        return path_of(flow, reference->operands.items[0]);
    if (reference->kind == EXPR_CAST)
        return path_behind(flow, reference->operands.items[0]);
    if (reference->kind != EXPR_LOCAL)
        return (Path){0};
    const Expr *value = flow->variables.items[reference->local->index].value;
    Path path = value ? path_behind(flow, value) : (Path){0};
    return path.root ? path : (Path){.root = reference->local, .is_behind = true};
}

// An enum's variants share their bytes, so its fields are not told apart.
static int64_t step_of(const Expr *place) {
    if (place->kind == EXPR_FIELD)
        return place->operands.items[0]->type->kind == TYPE_ENUM ? ANY_ITEM : (int64_t)place->field;
    const Expr *index = place->operands.items[1];
    return index->kind == EXPR_CONST ? (int64_t)value_integer(index->value) : ANY_ITEM;
}

static Path path_of(const Flow *flow, const Expr *place) {
    if (place->kind == EXPR_LOCAL)
        return (Path){.root = place->local};
    if (place->kind != EXPR_DEREF && place->kind != EXPR_FIELD && place->kind != EXPR_INDEX)
        return (Path){0};
    const Expr *base = place->operands.items[0];
    Path path = base->type->kind == TYPE_REF ? path_behind(flow, base) : path_of(flow, base);
    if (place->kind != EXPR_DEREF && path.count < MAX_STEPS)
        path.steps[path.count++] = step_of(place);
    return path;
}

static Path path_to(const Flow *flow, const Region *region) {
    if (!region->expr)
        return (Path){0};
    return region->is_referent ? path_behind(flow, region->expr) : path_of(flow, region->expr);
}

static bool paths_part(const Path *a, const Path *b) {
    for (uint32_t i = 0; i < a->count && i < b->count; i++)
        if (a->steps[i] != b->steps[i] && a->steps[i] != ANY_ITEM && b->steps[i] != ANY_ITEM)
            return true;
    return false;
}

static bool type_holds(const Type *outer, const Type *inner) {
    if (outer == inner || !outer->has_payload)
        return outer == inner;
    if (outer->kind == TYPE_ARRAY)
        return type_holds(outer->element, inner);
    FOR_EACH (fields, outer->variants)
        FOR_EACH (field, *fields)
            if (type_holds(field->type, inner))
                return true;
    return false;
}

static bool some_holds(Types outers, Types inners) {
    FOR_EACH (outer, outers)
        FOR_EACH (inner, inners)
            if (type_holds(*outer, *inner))
                return true;
    return false;
}

static Origins inputs_of(const Flow *flow, const Region *region) {
    return flow->nodes.items[region->reference].origins & FROM_INPUTS;
}

static uint64_t locals_of(const Flow *flow, const Region *region) {
    return flow->nodes.items[region->reference].locals | region->locals;
}

static bool may_overwrite(const Flow *flow, const Region *overwritten, const Region *lent) {
    if (!some_holds(overwritten->types, lent->types))
        return false;
    Path a = path_to(flow, overwritten), b = path_to(flow, lent);
    if (a.root && a.root == b.root && a.is_behind == b.is_behind)
        return !paths_part(&a, &b);
    return (inputs_of(flow, overwritten) & inputs_of(flow, lent)) ||
           (locals_of(flow, overwritten) & locals_of(flow, lent));
}

// ---- Summaries

static bool add_type(Flow *flow, Types *types, const Type *type) {
    FOR_EACH (known, *types)
        if (*known == type)
            return false;
    list_push(&flow->analysis->scratch, types, type);
    return true;
}

static bool summarize_region(Flow *flow, const Region *region, Origins *inputs, Types *types) {
    Origins behind = inputs_of(flow, region);
    bool grew = (behind & ~*inputs) != 0;
    *inputs |= behind;
    for (uint32_t i = 0; behind && i < region->types.count; i++)
        grew |= add_type(flow, types, region->types.items[i]);
    return grew;
}

bool summarize_payloads(Flow *flow, OriginSummary *summary) {
    bool grew = false;
    FOR_EACH (loan, flow->loans)
        grew |= summarize_region(flow, &loan->region, &summary->lent, &summary->lent_types);
    FOR_EACH (region, flow->overwrites)
        grew |= summarize_region(flow, region, &summary->overwritten, &summary->overwritten_types);
    return grew;
}

// ---- The check

// Marks are compared with a stamp, so that no walk has to clear them.
typedef struct {
    Flow *flow;
    const Loan *loan;
    LIST(NodeId) holders; // the nodes that the loan flows to
    uint32_t *node_marks, node_stamp;
    uint32_t *event_marks, event_stamp;
    LIST(uint32_t) pending;
} Search;

static void find_holders(Search *search) {
    Flow *flow = search->flow;
    search->holders.count = 0;
    search->node_marks[search->loan->node] = ++search->node_stamp;
    list_push(&flow->analysis->scratch, &search->holders, search->loan->node);
    for (uint32_t i = 0; i < search->holders.count; i++) {
        uint32_t edge = flow->nodes.items[search->holders.items[i]].first_edge;
        for (; edge; edge = flow->edges.items[edge].next) {
            NodeId to = flow->edges.items[edge].to;
            if (search->node_marks[to] != search->node_stamp)
                list_push(&flow->analysis->scratch, &search->holders, to);
            search->node_marks[to] = search->node_stamp;
        }
    }
}

static void step_back(Search *search, const Event *event) {
    Flow *flow = search->flow;
    for (uint32_t edge = event->first_edge; edge; edge = flow->edges.items[edge].next) {
        uint32_t earlier = flow->edges.items[edge].to;
        if (search->event_marks[earlier] != search->event_stamp)
            list_push(&flow->analysis->scratch, &search->pending, earlier);
        search->event_marks[earlier] = search->event_stamp;
    }
}

// What is written through the loan itself lies inside the payload.
static bool ends_loan(const Search *search, const Region *overwritten) {
    return search->node_marks[overwritten->reference] != search->node_stamp &&
           may_overwrite(search->flow, overwritten, &search->loan->region);
}

// An overwrite that can come between the setting of a reference and this use of it, or NULL.
static const Region *overwrite_before(Search *search, const Event *use) {
    const Flow *flow = search->flow;
    search->pending.count = 0;
    step_back(search, use);
    while (search->pending.count > 0) {
        const Event *event = &flow->events.items[search->pending.items[--search->pending.count]];
        if (event->kind == EVENT_OVERWRITE && ends_loan(search, &flow->overwrites.items[event->overwrite]))
            return &flow->overwrites.items[event->overwrite];
        if (event->kind != EVENT_SET || use->node - event->node >= event->count)
            step_back(search, event);
    }
    return NULL;
}

static void report_overwrite(Flow *flow, const Region *overwritten, const Region *lent, const Event *use) {
    Analysis *analysis = flow->analysis;
    report_error(analysis, flow->function, overwritten->span,
                 "this may overwrite an enum while its payload is borrowed; copy the payload out first");
    diag_note(analysis->diags, lent->span, "the payload is borrowed here");
    if (use)
        diag_note(analysis->diags, use->span, "and the reference is used afterwards here");
    diag_trail(analysis->diags, flow->function);
}

static bool check_loan(Search *search) {
    Flow *flow = search->flow;
    find_holders(search);
    FOR_EACH (holder, search->holders) {
        search->event_stamp++;
        for (uint32_t use = flow->nodes.items[*holder].last_use; use; use = flow->events.items[use].previous_use) {
            const Region *overwritten = overwrite_before(search, &flow->events.items[use]);
            if (overwritten) {
                report_overwrite(flow, overwritten, &search->loan->region, &flow->events.items[use]);
                return false;
            }
        }
    }
    return true;
}

// One mistake often ends several loans, so a function reports only its first.
void check_payloads(Flow *flow) {
    FOR_EACH (clash, flow->clashes) {
        if (may_overwrite(flow, &clash->overwritten, &clash->lent)) {
            report_overwrite(flow, &clash->overwritten, &clash->lent, NULL);
            return;
        }
    }
    if (flow->loans.count == 0 || flow->overwrites.count == 0)
        return;
    Arena *arena = &flow->analysis->scratch;
    Search search = {.flow = flow,
                     .node_marks = NEW_ARRAY(arena, uint32_t, flow->nodes.count),
                     .event_marks = NEW_ARRAY(arena, uint32_t, flow->events.count)};
    FOR_EACH (loan, flow->loans) {
        search.loan = loan;
        if (loan->node && !check_loan(&search))
            return;
    }
}
