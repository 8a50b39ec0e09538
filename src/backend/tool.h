// Runs another program as a filter, with no shell.
#pragma once

#include "backend/machine.h"

// A path within the prefix that rudac runs from, as PREFIX/bin/rudac. NULL, with errno set, if that cannot be known.
const char *tool_prefix_path(Arena *arena, const char *path);

// Links one object into a shared library, with the prefix's linker. `option` may be NULL. Returns as tool_run does.
const char *tool_link(Arena *arena, const char *option, Bytes object, Bytes *library);

// `argv` ends with NULL, and its first entry is looked up in PATH unless it holds a slash. The program can seek in its
// standard input and output, and open them as /dev/stdin and /dev/stdout. Returns NULL if it succeeded, and otherwise
// a message that includes what it wrote to standard error.
const char *tool_run(Arena *arena, const char *const *argv, Bytes input, Bytes *output);

// The same, but gives what it wrote to standard error.
const char *tool_run_for_log(Arena *arena, const char *const *argv, Bytes input, Bytes *log);
