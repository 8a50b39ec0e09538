// Kernels on the CPU.
#pragma once

#include "lower/lower.h"

// The one function of a kernel's module that is not internal: a `ruda_cpu_entry`.
#define CPU_ENTRY_NAME "entry"

// Fills an empty module with `kernel`, and sets `l->shared`. Names in the module do not depend on the kernel, so
// kernels that do the same give the same module.
void cpu_lower_kernel(Lowering *l, const Function *kernel);

// Optimises such a module, with an effort that suits the kernel.
void cpu_optimize_kernel(Lowering *l, const Function *kernel);
