// Errors that have no place in a source file: a wrong command line, a file that cannot be written.
#pragma once

#include "support/arena.h"

#include <stdbool.h>

// Prints `rudac: error: ...`, and returns false.
bool misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Adds an item to a list for a message, which starts as NULL.
const char *comma_join(Arena *arena, const char *list, const char *item);
