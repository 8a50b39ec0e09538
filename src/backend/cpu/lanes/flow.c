// The order in which a gang runs the blocks: a topological one, in which each loop, and the blocks that any one block
// dominates, stand together. Skipping a block can then skip all that depend on it, and values still dominate their
// uses.
#include "backend/cpu/lanes/internal.h"

enum { UNSEEN = UINT32_MAX };

Node *node_of(const Gang *g, LLVMBasicBlockRef block) {
    return map_get_at(&g->nodes, block);
}

bool is_back_edge(const Node *from, const Node *to) {
    return to->rank <= from->rank;
}

bool loop_contains(const Node *header, const Node *node) {
    const Node *loop = node->loop;
    while (loop && loop != header)
        loop = loop->outer;
    return loop == header;
}

static bool is_barrier(LLVMValueRef instruction) {
    return ir_calls(instruction, CALL_BARRIER) || ir_calls(instruction, CALL_SYNC_PLANE);
}

static bool has_effect(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMStore || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
           (opcode == LLVMCall && !can_widen(instruction));
}

static Nodes make_nodes(Gang *g) {
    Arena *arena = g->l->arena;
    Nodes nodes = {0};
    FOR_EACH_BLOCK (block, g->source) {
        Node *node = NEW(arena, Node);
        *node = (Node){.block = block, .rank = UNSEEN};
        FOR_EACH_INSTRUCTION (each, block) {
            node->leads_to_barrier |= is_barrier(each);
            node->leads_to_effect |= has_effect(each);
        }
        *map_slot_at(arena, &g->nodes, block) = node;
        list_push(arena, &nodes, node);
    }
    FOR_EACH (node, nodes) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator((*node)->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            list_push(arena, &(*node)->successors, node_of(g, LLVMGetSuccessor(end, i)));
    }
    return nodes;
}

static void look_ahead(Nodes nodes) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = nodes.count; i-- > 0;) {
            Node *node = nodes.items[i];
            FOR_EACH (next, node->successors) {
                has_changed |= (*next)->leads_to_barrier > node->leads_to_barrier ||
                               (*next)->leads_to_effect > node->leads_to_effect;
                node->leads_to_barrier |= (*next)->leads_to_barrier;
                node->leads_to_effect |= (*next)->leads_to_effect;
            }
        }
    }
}

// The successor that is visited first ends up last. Lanes that are on their way out should be gone before a barrier.
static void visit(Arena *arena, Node *node, Nodes *postorder) {
    Nodes next = node->successors;
    bool first_is_last = next.count == 2 && next.items[0]->leads_to_barrier > next.items[1]->leads_to_barrier;
    node->rank = 0;
    for (uint32_t i = 0; i < next.count; i++) {
        Node *successor = next.items[first_is_last ? i : next.count - 1 - i];
        list_push(arena, &successor->predecessors, node);
        if (successor->rank == UNSEEN)
            visit(arena, successor, postorder);
    }
    list_push(arena, postorder, node);
}

static Nodes reverse_postorder(Arena *arena, Node *entry) {
    Nodes postorder = {0}, order = {0};
    visit(arena, entry, &postorder);
    while (postorder.count > 0) {
        Node *node = postorder.items[--postorder.count];
        node->rank = order.count;
        list_push(arena, &order, node);
    }
    return order;
}

static Node *common_dominator(Node *a, Node *b) {
    while (a != b) {
        if (a->rank > b->rank)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

// One pass does, if every loop has one way in. False if one has more.
static bool find_dominators(Nodes order) {
    FOR_EACH (node, order)
        FOR_EACH (from, (*node)->predecessors)
            if (!is_back_edge(*from, *node))
                (*node)->dominator = (*node)->dominator ? common_dominator((*node)->dominator, *from) : *from;
    FOR_EACH (node, order)
        FOR_EACH (from, (*node)->predecessors)
            if (is_back_edge(*from, *node) && common_dominator(*from, *node) != *node)
                return false;
    return true;
}

static void add_to_loop(Node *header, Node *node) {
    if (node->loop == header)
        return;
    node->loop = header;
    FOR_EACH (from, node->predecessors)
        add_to_loop(header, *from);
}

// Outer loops come first, so inner ones take their blocks from them.
static void find_loops(Nodes order) {
    FOR_EACH (node, order) {
        FOR_EACH (from, (*node)->predecessors) {
            if (!is_back_edge(*from, *node))
                continue;
            (*node)->outer = (*node)->loop;
            (*node)->loop = *node;
            add_to_loop(*node, *from);
        }
    }
}

static void find_children(Arena *arena, Nodes order) {
    for (uint32_t i = 1; i < order.count; i++) {
        Node *node = order.items[i];
        while (!loop_contains(node->dominator->loop, node))
            node->dominator = node->dominator->loop->dominator;
        list_push(arena, &node->dominator->children, node);
    }
}

static void place(Gang *g, Node *node) {
    node->rank = g->order.count;
    list_push(g->l->arena, &g->order, node);
    FOR_EACH (child, node->children)
        place(g, *child);
}

// Gives the last block that the node's part of the tree leads to.
static uint32_t find_reunions(Node *node) {
    uint32_t farthest = 0;
    FOR_EACH (next, node->successors)
        farthest = (*next)->rank > farthest ? (*next)->rank : farthest;
    FOR_EACH (child, node->children) {
        (*child)->is_reunion = farthest == (*child)->rank && (*child)->loop == node->loop;
        uint32_t reach = find_reunions(*child);
        farthest = reach > farthest ? reach : farthest;
    }
    return farthest;
}

void flow_order(Gang *g) {
    Arena *arena = g->l->arena;
    look_ahead(make_nodes(g));
    Node *entry = node_of(g, LLVMGetEntryBasicBlock(g->source));
    Nodes order = reverse_postorder(arena, entry);
    if (!find_dominators(order)) {
        g->refusal = "one of its loops has several ways in";
        return;
    }
    find_loops(order);
    find_children(arena, order);
    place(g, entry);
    find_reunions(entry);
    FOR_EACH (node, g->order) {
        (*node)->waiting = NEW_ARRAY(arena, uint64_t, (g->order.count + 63) / 64);
        bool returns = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator((*node)->block));
        if ((returns || (*node)->successors.count == 0) && !(returns && (*node)->rank == g->order.count - 1))
            g->refusal = "a unit may never end";
    }
}
