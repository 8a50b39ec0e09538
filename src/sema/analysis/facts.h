// What the analyses learn about each function, and share.
//
// Each analysis visits callees before their callers, and leaves a summary that spares the callers from looking inside.
#pragma once

#include "sema/tree.h"

// Why a function does something: at `span` it does so itself, or it calls `next->function`.
typedef struct Cause {
    const Function *function;
    Span span;
    const struct Cause *next;
} Cause;

typedef struct OriginSummary OriginSummary;

typedef struct {
    Exprs calls;               // the first call of each callee; in a host fn, every call
    Exprs device_uses;         // the first device-only built-in; in a host fn, every one
    LIST(Local *) shared;      // its own
    bool reaches_shared;       // itself or through a callee
    const Cause *device_cause; // if it has EFFECT_DEVICE
    const char *device_thing;  // what that cause ends in, as a message names it
    uint32_t component;
    bool is_exported, borrows;
    bool keeps_scratch, gives_address; // its caller may be left holding scratch that it took; or an address
    bool stores_references;            // behind other references
    uint32_t mark;                     // for walks of the call graph: see analysis_visit

    uint64_t result_varies, barrier_depends; // divergence.c's summary
    bool has_divergent_barrier;
    OriginSummary *origins;
} Facts;

// Functions that all reach each other.
typedef struct {
    Functions members;
    bool is_recursive;
} Component;

typedef struct {
    Program *program;
    Diags *diags;
    Arena *arena; // the program's
    Arena scratch;
    Facts *facts;               // by function id
    LIST(Component) components; // callees first
    uint32_t walk;
} Analysis;

static inline Facts *facts_of(const Analysis *analysis, const Function *function) {
    return &analysis->facts[function->id];
}

static inline bool has_sound_body(const Function *function) {
    return function->body && !function->has_errors;
}

// True the first time that the current walk meets `function`. Add 1 to `walk` to start another.
static inline bool analysis_visit(Analysis *analysis, const Function *function) {
    Facts *facts = facts_of(analysis, function);
    bool is_new = facts->mark != analysis->walk;
    facts->mark = analysis->walk;
    return is_new;
}

// By function id: whether it is one that `is_wanted` picks, or is called from one at any depth.
const bool *wanted_with_callees(Analysis *analysis, bool (*is_wanted)(const Analysis *, const Function *));

// ---- The passes, in order

void find_calls(Analysis *analysis);
void find_components(Analysis *analysis);
void find_effects(Analysis *analysis);
void find_scratch_lifetimes(Analysis *analysis);
void check_device_code(Analysis *analysis);
void check_barriers(Analysis *analysis);
void lay_out_shared(Analysis *analysis);
void check_origins(Analysis *analysis);

// ---- report.c

const Cause *cause_new(Analysis *analysis, const Function *function, Span span, const Cause *next);

// Reports `message` at the chain's first link in the user's own code, then the calls that follow, ending in `last`.
void report_cause(Analysis *analysis, const Cause *cause, const char *message, const char *last);

// Reports an error at `span`, or if that is in the stdlib, at the user's line that led there. Notes may follow, and
// then the function's trail should.
void report_error(Analysis *analysis, const Function *function, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
