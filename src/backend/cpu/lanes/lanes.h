// Kernels whose units are the lanes of AVX2's vectors. `internal.h` says how.
#pragma once

#include "lower/lower.h"

typedef enum {
    LANES_IF_QUICKER, // the kernel runs well enough as a loop over its units
    LANES_IF_POSSIBLE,
    LANES_RAGGED, // a second version, for rudas whose planes lie across rows
} LanesWish;

typedef struct {
    unsigned width;      // lanes in a gang; 0 if the kernel is refused
    const char *refusal; // why, for --report
    bool needs_whole_rows, wants_ragged;
} LanesVerdict;

// The hooks for a module that `lanes_compile` is to fill.
const TargetOps *lanes_target_ops(Arena *arena);

// Fills an empty module with the kernel, optimised, and sets `l->stack_bytes`. A refusal leaves nothing of use in it.
// The entry is CPU_AVX2_NAME, or for the second version CPU_RAGGED_NAME. A launch that it cannot serve goes on to
// the second version if the verdict wants one, and else to CPU_BASELINE_NAME.
LanesVerdict lanes_compile(Lowering *l, const Function *kernel, LanesWish wish);
