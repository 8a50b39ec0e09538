// Telling a loop that only uses atomics from one that waits on them.
//
// Lanes go round a loop together, so one that waits for another lane would wait for ever. A loop is safe if its number
// of turns is settled before it starts: every way out is tested in each turn, by arithmetic on its own counters.
#include "backend/cpu/lanes/internal.h"

static bool is_counted(Gang *g, const Node *header, LLVMValueRef value, Map *seen) {
    const Node *node = LLVMIsAInstruction(value) ? node_of(g, LLVMGetInstructionParent(value)) : NULL;
    void **slot = map_slot_at(g->l->arena, seen, value);
    if (*slot || !node || !loop_contains(header, node))
        return true;
    *slot = value;
    if (LLVMIsAPHINode(value) ? node != header : !can_widen(value))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (!is_counted(g, header, LLVMGetOperand(value, i), seen))
            return false;
    return true;
}

static bool runs_in_every_turn(const Node *header, const Node *node) {
    const Node *latch = header->predecessors.items[is_back_edge(header->predecessors.items[1], header)];
    while (latch->rank > node->rank)
        latch = latch->dominator;
    return latch == node;
}

static bool leaves(const Node *header, const Node *node) {
    FOR_EACH (next, node->successors)
        if (!loop_contains(header, *next))
            return true;
    return false;
}

static bool ends_by_itself(Gang *g, const Node *header) {
    Map seen = {0};
    bool has_exit = false;
    for (uint32_t rank = header->rank; rank < g->order.count && loop_contains(header, g->order.items[rank]); rank++) {
        const Node *node = g->order.items[rank];
        if (!leaves(header, node))
            continue;
        if (!runs_in_every_turn(header, node) || !is_counted(g, header, branch_condition(node), &seen))
            return false;
        has_exit = true;
    }
    return has_exit;
}

bool may_wait_for_others(Gang *g, const Node *node) {
    for (const Node *header = node->loop; header; header = header->outer)
        if (!ends_by_itself(g, header))
            return true;
    return false;
}
