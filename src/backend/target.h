// The table of targets.
#pragma once

#include "lower/target.h"

extern const TargetOps nvptx_ops, amdgpu_ops, cpu_ops;

// In the order that they are shown to users. `cpu` is there twice: at plane width 32, then at 64.
extern const Target target_table[];
extern const uint32_t target_count;

// The first row of that name, or NULL.
const Target *target_find(const char *name);

// Readies LLVM for a target. Call it for each one in use, before any thread starts.
void target_initialize(const Target *target);
