// Where references come from: a graph of how they flow through one function, whatever the order of its statements.
//
// A value has one *slot* for each reference that it holds or leads to: a reference's own slot is followed by those of
// what it refers to, fields follow one another, and an array's elements share theirs. Each slot is a node of the graph.
// A function's *inputs* are its parameters' slots, numbered in order.
//
// Beside the graph is the function's *timeline*: the order in which slots are set and used, and enums overwritten.
#pragma once

#include "sema/analysis/facts.h"

enum { MAX_SLOTS = 60 }; // a type with more is not followed, and nor are later inputs

typedef struct {
    uint32_t count;
    uint64_t direct;   // bit i: slot i is held by the value itself
    uint64_t writable; // bit i: slot i lies behind a `&mut`, so a store to it is seen by whoever gave the reference
    bool is_partial;   // it leads to references that have no slot
    bool is_started, is_done;
} Slots;

// A set of origins: these four, and in the low bits, inputs.
typedef uint64_t Origins;
#define FROM_SCRATCH (UINT64_C(1) << 63)
#define FROM_LOCAL (UINT64_C(1) << 62)
#define FROM_PARAM (UINT64_C(1) << 61)
#define FROM_PAYLOAD (UINT64_C(1) << 60)
#define FROM_INPUTS ((UINT64_C(1) << MAX_SLOTS) - 1)

// What a host fn may do with only one kind of memory.
typedef enum { USE_ACCESS, USE_LAUNCH, USE_KINDS } UseKind;

struct OriginSummary {
    uint32_t input_count;
    Origins *inputs;               // what each input may hold once the call is over
    Origins *results;              // by the result's slot
    const Cause **uses[USE_KINDS]; // by input, or NULL if it is not used so

    // The inputs behind which it borrows an enum's payload, and behind which it overwrites an enum; and what types.
    Origins lent, overwritten;
    Types lent_types, overwritten_types;
};

// A value's first slot, the others following; 0 for a value that has none or is not followed.
typedef uint32_t NodeId;

typedef struct {
    const Expr *expr;
    const Local *local; // NULL for a temporary
    NodeId node;
    uint32_t depth; // of its local's scope; for a temporary, of the loop that uses its memory again
} Borrow;

typedef struct {
    Origins origins;
    const Borrow *borrow; // of the shortest-lived local among them
    uint64_t locals;      // a bit for each local holding an enum that it may point into; past 64 they share
    uint32_t first_edge;
    uint32_t last_use; // an event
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
    uint32_t depth;    // how many blocks enclose both its LET and its uses
    uint32_t birth;    // how many blocks had begun by its LET
    uint64_t bit;      // in a node's `locals`, once it is needed
    const Expr *value; // its LET's, if it is immutable
} Variable;

// Memory that holds enums: a part of a local, or of what a node refers to.
typedef struct {
    const Expr *expr; // the place; or with `is_referent`, a reference to it or to more; or NULL if it has no name here
    bool is_referent;
    NodeId reference;
    uint64_t locals;
    Types types; // it is, or holds, one of these
    Span span;
} Region;

// A reference into an enum's payload.
typedef struct {
    Region region; // the enum
    NodeId node;   // 0 if only a callee holds it
} Loan;

// Two arguments of one call, which borrows a payload behind the first and overwrites an enum behind the second.
typedef struct {
    Region lent, overwritten;
} Clash;

typedef enum { EVENT_JOIN, EVENT_SET, EVENT_USE, EVENT_OVERWRITE, EVENT_BARRIER } EventKind;

typedef struct {
    EventKind kind;
    NodeId node;
    union {
        uint32_t count;        // SET: of nodes
        uint32_t previous_use; // USE: of the same node
        uint32_t overwrite;    // an index into `overwrites`
        uint32_t phase;        // BARRIER: the one that it starts; see shared.h
    };
    uint32_t first_edge; // to the events that can come just before it
    Span span;
} Event;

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

    LIST(Event) events;
    uint32_t now; // the latest event; 0 where control cannot reach
    LIST(Loan) loans;
    LIST(Region) overwrites;
    LIST(Clash) clashes;
} Flow;

// ---- slots.c

const Slots *slots_of(Flow *flow, const Type *type);
NodeId field_slots(Flow *flow, NodeId whole, const Type *type, uint32_t variant, uint32_t field);
NodeId referent_slots(Flow *flow, NodeId reference, const Type *type);

// ---- flow.c

// Empties the graph and the timeline.
void flow_start(Flow *flow, const Function *function);
void flow_link(Flow *flow, NodeId from, NodeId to);
// Builds the graph of `function`, using its callees' summaries so far.
void flow_build(Flow *flow, const Function *function);

// ---- timeline.c

void timeline_start(Flow *flow);
// An event that control does not reach yet.
uint32_t timeline_label(Flow *flow);
// Control can go from the latest event to `label`.
void timeline_branch(Flow *flow, uint32_t label);
// It does, and goes on from there.
void timeline_enter(Flow *flow, uint32_t label);
void timeline_set(Flow *flow, NodeId first, uint32_t count);
void timeline_use(Flow *flow, NodeId first, uint32_t count, Span span);
void timeline_barrier(Flow *flow, uint32_t phase);
void timeline_overwrite(Flow *flow, Region region);

// ---- payloads.c

// These need the graph solved. The first gives true if the summary grew.
bool summarize_payloads(Flow *flow, OriginSummary *summary);
void check_payloads(Flow *flow);
