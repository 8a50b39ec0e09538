// One compilation, from the options to outputs in memory. Those that return an int give the exit status.
#pragma once

#include "driver/options.h"
#include "driver/outputs.h"

typedef struct Check Check;

// Start with it zeroed, and fill in `options` from `arena`.
typedef struct {
    Arena arena;
    Options options;
    SourceMap sources;
    Package package;
    Diags front_diags, back_diags; // from before and after the checks
    Check *checks;                 // these two have one item for each target
    const Program **programs;
    BackendOutput code;
    Outputs outputs;
} Compilation;

typedef LIST(const Diags *) DiagLists;

// The front end alone. It prints nothing, and leaves a program NULL if it could not be checked.
int compilation_check(Compilation *c);
// That, and whatever else the options ask for.
int compile(Compilation *c);
// Targets may repeat each other's.
DiagLists compilation_diagnostics(Compilation *c);
bool wants_colour(void); // on stderr
void compilation_print_diagnostics(Compilation *c);
// Writes the outputs, and their depfile if one is wanted.
int compilation_write(Compilation *c);
void compilation_release(Compilation *c);
