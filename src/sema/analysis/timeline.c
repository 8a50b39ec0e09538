// The order of a function's events, as a graph that is walked backwards. Its edges share the flow's list.
#include "sema/analysis/flow.h"

static uint32_t add_event(Flow *flow, Event event) {
    list_push(&flow->analysis->scratch, &flow->events, event);
    return flow->events.count - 1;
}

void timeline_start(Flow *flow) {
    flow->events.count = flow->loans.count = flow->overwrites.count = flow->clashes.count = 0;
    timeline_label(flow);
    flow->now = timeline_label(flow);
}

uint32_t timeline_label(Flow *flow) {
    return add_event(flow, (Event){.kind = EVENT_JOIN});
}

void timeline_branch(Flow *flow, uint32_t label) {
    if (!flow->now)
        return;
    list_push(&flow->analysis->scratch, &flow->edges, (Edge){flow->now, flow->events.items[label].first_edge});
    flow->events.items[label].first_edge = flow->edges.count - 1;
}

void timeline_enter(Flow *flow, uint32_t label) {
    timeline_branch(flow, label);
    flow->now = label;
}

void timeline_set(Flow *flow, NodeId first, uint32_t count) {
    if (first && count)
        timeline_enter(flow, add_event(flow, (Event){.kind = EVENT_SET, .node = first, .count = count}));
}

void timeline_use(Flow *flow, NodeId first, uint32_t count, Span span) {
    for (NodeId node = first; first && node < first + count; node++) {
        uint32_t *last = &flow->nodes.items[node].last_use;
        *last = add_event(flow, (Event){.kind = EVENT_USE, .node = node, .previous_use = *last, .span = span});
        timeline_enter(flow, *last);
    }
}

void timeline_barrier(Flow *flow, uint32_t phase) {
    timeline_enter(flow, add_event(flow, (Event){.kind = EVENT_BARRIER, .phase = phase}));
}

void timeline_overwrite(Flow *flow, Region region) {
    timeline_enter(flow, add_event(flow, (Event){.kind = EVENT_OVERWRITE, .overwrite = flow->overwrites.count}));
    list_push(&flow->analysis->scratch, &flow->overwrites, region);
}
