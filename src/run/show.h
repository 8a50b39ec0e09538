// Outputs as text, in the form in which arguments are written.
#pragma once

#include "run/array.h"

// `name = [...]` and a newline. A large array shows only the ends of each axis.
const char *show_array(Arena *arena, const char *name, const Array *array);
