// Runs another program as a filter, with no shell.
#pragma once

#include "backend/machine.h"

// `argv` ends with NULL, and its first entry is looked up in PATH unless it holds a slash. The program can seek in its
// standard input and output, and open them as /dev/stdin and /dev/stdout. Returns NULL if it succeeded, and otherwise
// a message that includes what it wrote to standard error.
const char *tool_run(Arena *arena, const char *const *argv, Bytes input, Bytes *output);

// The same, but gives what it wrote to standard error.
const char *tool_run_for_log(Arena *arena, const char *const *argv, Bytes input, Bytes *log);
