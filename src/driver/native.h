// `--target native`.
#pragma once

#include "sema/resolve/resolve.h"

// Adds the target of each card of this machine, and `cpu`. Returns false, having said why, if a driver is broken.
bool add_native_targets(Arena *arena, Strings *names);
