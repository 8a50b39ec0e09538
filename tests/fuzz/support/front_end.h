// What the fuzzers of source text share. Run them from the top of the tree, where `stdlib` is.
#pragma once

#include "sema/resolve/resolve.h"

// Aborts if the front end's result and its diagnostics disagree.
void run_front_end(const ResolveOptions *options);
