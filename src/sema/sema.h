// The checker's entry point: from resolved modules to one target's typed program.
#pragma once

#include "sema/module.h"
#include "sema/tree.h"

typedef struct {
    bool unchecked, fast_math; // as if every function had the attribute
    uint64_t comptime_steps;   // the budget of one evaluation; 0 for the default
    bool is_trial;             // stop early, and set `outgrew_trial`, if the program needs much memory
} SemaOptions;

// Checks the root module's exports and every item outside the stdlib that has no generics. Everything returned lives
// in `diags->arena`. The program may be lowered only if no error was reported. Targets may be checked in parallel.
Program *sema_check(const Package *package, const TargetFacts *target, const SemaOptions *options, Diags *diags);
