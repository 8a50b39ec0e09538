// Where a kernel's `shared` variables lie.
//
// shared_uses.c walks the kernel with its calls expanded, and builds one flow: the references that lead to each
// variable, and the timeline of their uses and of the barriers. shared_layout.c then lets two variables have the same
// bytes if they never hold data in the same *phase*, which is what can run between one barrier and the next.
#pragma once

#include "sema/analysis/flow.h"

// What flows to these is used in ways that cannot be followed: as an integer address, or stored out of sight.
enum { NODE_EXPOSED = 1, NODE_LOST };

// The nodes made in one expanded call, and since the start of one loop.
typedef struct {
    SharedFrame *frame;
    NodeId first, end;
    NodeId loop;             // the first of the innermost loop around the call, or 0
    const Function *looping; // whose loop that is
    Span call;               // in that loop, which leads here
} Expansion;

typedef struct {
    const Local *local;
    const Function *owner;
    const Expansion *expansion;
    NodeId node;    // stands for every reference to it
    NodeId loop;    // the first of the innermost loop around it, or 0
    uint32_t event; // an EVENT_SET
} Declaration;

typedef struct {
    Flow *flow;
    Arena arena;
    LIST(Declaration) declarations;
    LIST(uint32_t) earliest; // by phase: the first event that can come after its barrier, round any loop too
    bool phases_overlap;     // units may wait at different barriers
    uint32_t steps;
} SharedUses;

enum { MAX_SHARED_STEPS = 1 << 22 };

// Fills `kernel->shared.frame` with its calls. False if there are more steps than the limit.
bool find_shared_uses(SharedUses *uses, Function *kernel);
