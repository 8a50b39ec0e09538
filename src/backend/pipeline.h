// The passes that the optimiser runs.
//
// A pipeline has a stage on each line, in LLVM's syntax. One that starts with `@name` runs that pass of backend/checks
// first, and LLVM's only if it changed something.
#pragma once

#include "lower/lower.h"

// The least that a pipeline must do about checks, above -O0.
#define GROUP_CHECKS "@group function(adce)\n"

// What `checks_finish` may ask for.
#define INLINE_REPORTS "always-inline,globaldce,function(instsimplify,simplifycfg<no-keep-loops>)"

const char *pipeline_for_level(unsigned opt_level);

// Gives what is left of the stage for LLVM to run, or NULL.
const char *pipeline_own_pass(Lowering *l, const char *stage);
