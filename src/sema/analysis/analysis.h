// Checks that need the whole call graph, run on the typed tree once every body is checked.
#pragma once

#include "sema/tree.h"

// Fills in the fields that tree.h marks "set by analysis", and reports what a single body cannot show. Functions with
// errors, or with no body, are passed over.
void analyze_program(Program *program, Diags *diags);
