// Depfiles, in the subset of make's syntax that Ninja and CMake read too.
#pragma once

#include "driver/outputs.h"

// A rule that makes `products` depend on every source. NULL, having said why, if a path cannot be written in one.
const char *depfile_text(Arena *arena, Outputs products, const SourceMap *sources);
