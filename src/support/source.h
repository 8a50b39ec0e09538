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

// Lines and columns count from 1. A column is one character, be it a tab or several bytes.
typedef struct {
    const SourceFile *file;
    uint32_t line, column;
} SourcePosition;

// At offset 0, these give no file.
const SourceFile *source_file_at(const SourceMap *map, uint32_t offset);
SourcePosition source_position(const SourceMap *map, Span span);

enum { SOURCE_MAX_BYTES = 64 << 20 };

// Reads a whole file, ending it with a NUL. On failure gives NULL and sets errno: EFBIG past SOURCE_MAX_BYTES.
char *source_read(Arena *arena, const char *path, size_t *size);

// NULL for bytes that can be source text. Otherwise what they are instead, to follow "this file is".
const char *source_encoding_fault(const char *bytes, size_t size);

// Takes over `text`, which ends with a NUL. A byte order mark is dropped and every line ending becomes `\n`, so no
// later stage can tell how the file was saved. Gives NULL when the offset space is full.
SourceFile *source_add(SourceMap *map, const char *path, char *text, size_t size);

static inline bool utf8_continues(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}
