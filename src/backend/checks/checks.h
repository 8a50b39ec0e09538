// Passes that take checks out of the way. They work on the calls of lower/guarded.h, between LLVM's own passes.
//
// None changes what a program computes or reports. Code is kept twice: a fast copy with no checks, behind one test that
// implies them all, and the exact copy, which runs when that test fails. Each gives whether it changed anything.
#pragma once

#include "lower/lower.h"

// Drops the checks that LLVM has proved.
bool checks_prune(Lowering *l);

// Whether the next three passes have anything to look at. It changes nothing.
bool checks_are_present(Lowering *l);

// Asks LLVM to unroll the loops of a few turns over local arrays, which their checks make look too large.
bool checks_flatten(Lowering *l);

// Tests the whole range of a loop's indices before it starts. Loops must be in LLVM's simplified and closed forms.
bool checks_hoist(Lowering *l);

// Asks LLVM to unroll the short loops that are left.
bool checks_unroll(Lowering *l);

// Tests each run of the remaining checks at its start. It must run only once.
bool checks_group(Lowering *l);

// Ends every pipeline: expands the guarded accesses, leaves one call for each run of checks, and sets `l->checks`.
// Gives whether it marked any of those calls to be inlined.
bool checks_finish(Lowering *l);
