// The comptime interpreter: runs the typed tree, and gives the bits that every target would.
#pragma once

#include "sema/tree.h"

typedef struct Comptime Comptime;

typedef struct {
    Diags *diags;
    const Program *program;
    uint64_t max_steps; // 0 for the default
    // Checks `function`'s body if need be, which may start another evaluation. False after a reported error.
    bool (*complete)(void *context, Function *function, Span call);
    void *context;
} ComptimeHost;

Comptime *comptime_new(const ComptimeHost *host);
void comptime_free(Comptime *comptime);

// Writes the value of `expr` to `result`, with padding zeroed. Its type holds no reference. It may declare locals of
// its own; any other local is worth its `known_as`, and it is an error if there is none. Returns false after
// reporting why it has no value, or silently at an EXPR_ERROR. Sema folds every constant operator through this.
bool comptime_evaluate(Comptime *comptime, const Expr *expr, uint8_t *result);

// Writes the float nearest to a decimal literal. False if it is too large for the type.
bool comptime_float_literal(const char *digits, const Type *type, uint8_t *result);

// The exact value of a float of any type.
double comptime_float_value(const Type *type, const uint8_t *bytes);
