// Output files, which appear together and whole, or not at all.
#pragma once

#include "support/source.h"

typedef struct {
    const char *path;
    const void *data;
    size_t size;
    bool is_array;  // a .npy file, which replaces only another
    bool is_source; // the formatted text of the file that it replaces, whose mode it keeps
} Output;

typedef LIST(Output) Outputs;

bool output_is_stdout(const char *path);

// Whether `path` is stdout, a pipe or a device: something to write to, and not to replace.
bool output_is_stream(const char *path);

// Returns false, having said why, if an output cannot be written, or would replace one of `sources` or any file that is
// not of rudac's own making.
bool outputs_write(Arena *arena, Outputs outputs, const SourceMap *sources);
