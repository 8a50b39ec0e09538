// Where references come from: a graph of how they flow through one function, whatever the order of its statements.
//
// A value has one *slot* for each reference that it holds or leads to: a reference's own slot is followed by those of
// what it refers to, fields follow one another, and an array's elements share theirs. Each slot is a node of the graph.
// A function's *inputs* are its parameters' slots, numbered in order.
#pragma once

#include "sema/analysis/facts.h"

enum { MAX_SLOTS = 60 }; // a type with more is not followed, and nor are later inputs

typedef struct {
    uint32_t count;
    uint64_t direct;   // bit i: slot i is held by the value itself
    uint64_t writable; // bit i: slot i lies behind a `&mut`, so a store to it is seen by whoever gave the reference
    bool is_started, is_done;
} Slots;

// A set of origins: these three, and in the low bits, inputs.
typedef uint64_t Origins;
#define FROM_SCRATCH (UINT64_C(1) << 63)
#define FROM_LOCAL (UINT64_C(1) << 62)
#define FROM_PARAM (UINT64_C(1) << 61)
#define FROM_INPUTS ((UINT64_C(1) << MAX_SLOTS) - 1)

// What a host fn may do with only one kind of memory.
typedef enum { USE_ACCESS, USE_LAUNCH, USE_KINDS } UseKind;

struct OriginSummary {
    uint32_t input_count;
    Origins *inputs;               // what each input may hold once the call is over
    Origins *results;              // by the result's slot
    const Cause **uses[USE_KINDS]; // by input, or NULL if it is not used so
};

// A value's first slot, the others following; 0 for a value that has none or is not followed.
typedef uint32_t NodeId;

typedef struct {
    const Expr *expr;
    const Local *local; // NULL for a temporary
    NodeId node;
    uint32_t depth; // of its local's scope
} Borrow;

typedef struct {
    Origins origins;
    const Borrow *borrow; // of the shortest-lived local among them
    uint32_t first_edge;
} Node;

typedef struct {
    NodeId to;
    uint32_t next; // 0 ends the list
} Edge;

typedef struct {
    UseKind kind;
    NodeId node;
    Span span;
    const Cause *within; // how a callee goes on to use it
} Use;

typedef struct {
    NodeId node;
    uint32_t depth; // how many blocks enclose both its LET and its uses
    uint32_t birth; // how many blocks had begun by its LET
} Variable;

// Its lists are used again for each function.
typedef struct {
    Analysis *analysis;
    Slots *slots; // by type id
    const Function *function;
    LIST(Node) nodes;
    LIST(Edge) edges;
    LIST(Borrow) borrows;
    LIST(Use) uses;
    LIST(Variable) variables; // by local index
    NodeId result;
    LIST(NodeId) worklist;
} Flow;

// ---- slots.c

// What a reference leads to: for a slice or a tensor, an element.
const Type *referent(const Type *reference);
const Slots *slots_of(Flow *flow, const Type *type);
NodeId field_slots(Flow *flow, NodeId whole, const Type *type, uint32_t variant, uint32_t field);
NodeId referent_slots(Flow *flow, NodeId reference, const Type *type);

// ---- flow.c

// Builds the graph of `function`, using its callees' summaries so far.
void flow_build(Flow *flow, const Function *function);
