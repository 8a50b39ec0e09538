// Kernels on the CPU.
#pragma once

#include "lower/lower.h"

// The one function of a kernel's module that is not internal: a `ruda_cpu_entry`.
#define CPU_ENTRY_NAME "entry"
// Those that it picks from, if it has a choice.
#define CPU_BASELINE_NAME "baseline"
#define CPU_AVX2_NAME "avx2"
#define CPU_RAGGED_NAME "ragged"

// Fills an empty module with `kernel`, and sets `l->shared`. Names in the module do not depend on the kernel, so
// kernels that do the same give the same module.
void cpu_lower_kernel(Lowering *l, const Function *kernel);

// How a kernel runs where there is AVX2.
typedef struct {
    unsigned lanes;        // units at a time; 0 for one
    const char *reason;    // for that
    bool needs_whole_rows; // for lanes, a ruda's width must be a multiple of them
    bool is_coroutine;     // a unit is, wherever it runs alone
} CpuForm;

// Optimises such a module, adds the kernel's code for AVX2, and sets `l->stack_bytes` to cover that.
CpuForm cpu_optimize_kernel(Lowering *l, const Function *kernel);
