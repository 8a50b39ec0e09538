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

int compile(Compilation *c);
void compilation_print_diagnostics(Compilation *c);
// Writes the outputs, and their depfile if one is wanted.
int compilation_write(Compilation *c);
void compilation_release(Compilation *c);
