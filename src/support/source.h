// Source files and positions in them.
//
// Every file takes a range of one shared offset space, so a position is one integer. Offset 0 belongs to no file.
// Files are added while modules load; after that the map is only read, from any thread.
#pragma once

#include "support/arena.h"

typedef struct {
    uint32_t begin, end;
} Span;

typedef struct {
    const char *path;        // as diagnostics and depfiles show it
    const char *stable_path; // as generated code records it: `std/...` for the stdlib, wherever that is installed
    const char *text;
    uint32_t base, size;
    bool is_stdlib;
    bool is_virtual; // text from the command line: no file on disk
    LIST(uint32_t) line_starts;
} SourceFile;

typedef struct {
    Arena *arena;
    LIST(SourceFile *) files;
} SourceMap;

// Lines and columns count from 1.
typedef struct {
    const SourceFile *file;
    uint32_t line, column;
} SourcePosition;

// `file` is NULL for an empty span at offset 0.
SourcePosition source_position(const SourceMap *map, Span span);
