// Where control goes after each block, when lanes may part.
//
// It goes to the earliest block that has lanes waiting for it, and the others wait on. So a branch on a uniform value
// stays a branch, and after a varying one both sides run in turn.
#include "backend/cpu/lanes/internal.h"

enum { WORD_BITS = 64 };

static uint32_t word_count(const Gang *g) {
    return (g->order.count + WORD_BITS - 1) / WORD_BITS;
}

bool is_waiting(const Node *node, const Node *at) {
    return node->waiting[at->rank / WORD_BITS] >> at->rank % WORD_BITS & 1;
}

static Node *earliest_waiting(const Gang *g, const Node *node) {
    for (uint32_t word = 0; word < word_count(g); word++)
        if (node->waiting[word])
            return g->order.items[(word * WORD_BITS) + (uint32_t)__builtin_ctzll(node->waiting[word])];
    return NULL;
}

bool has_all_lanes(const Gang *g, const Node *node) {
    return !earliest_waiting(g, node);
}

static Node *earlier(Node *a, Node *b) {
    return !a || (b && b->rank < a->rank) ? b : a;
}

Node *route_next(const Gang *g, const Node *from, Node *to, Node *other) {
    return earlier(earliest_waiting(g, from), earlier(to, other));
}

LLVMValueRef branch_condition(const Node *node) {
    return node->successors.count == 2 ? LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block)) : NULL;
}

static bool set_flag(bool *flag, bool value) {
    bool is_news = value && !*flag;
    *flag |= value;
    return is_news;
}

static uint64_t bit_in_word(const Node *node, uint32_t word) {
    return node && node->rank / WORD_BITS == word ? UINT64_C(1) << node->rank % WORD_BITS : 0;
}

static bool route(Gang *g, const Node *from, Node *to, Node *other) {
    Node *next = route_next(g, from, to, other);
    bool is_news = set_flag(&next->may_be_empty, (next != to || other) && !is_back_edge(from, next));
    for (uint32_t word = 0; word < word_count(g); word++) {
        uint64_t all = from->waiting[word] | bit_in_word(to, word) | bit_in_word(other, word);
        all &= ~bit_in_word(next, word);
        is_news |= (all & ~next->waiting[word]) != 0;
        next->waiting[word] |= all;
    }
    return is_news;
}

bool route_from(Gang *g, Node *node) {
    bool is_news = false;
    if (node->may_be_empty && !node->is_reunion && !has_all_lanes(g, node))
        is_news |= route(g, node, NULL, NULL);
    Node **next = node->successors.items;
    LLVMValueRef condition = branch_condition(node);
    bool parts = condition && shape_of(g, condition).form > FORM_UNIFORM;
    FOR_EACH (to, node->successors) {
        is_news |= set_flag(&(*to)->is_divergent, is_waiting(node, *to) || (parts && next[0] == next[1]));
        // The lanes of a latch that leave its loop go on when no others go round again.
        if (!parts || (!is_back_edge(node, *to) && is_back_edge(node, earlier(next[0], next[1]))))
            is_news |= route(g, node, *to, parts ? *to : NULL);
    }
    return (parts && route(g, node, next[0], next[1])) || is_news;
}
