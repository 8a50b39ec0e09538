// Reading source files, and turning offsets into lines and columns.
#include "support/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// A pipe has no size to ask for, so the buffer grows if it fills.
static char *read_stream(Arena *arena, FILE *stream, size_t *size) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return NULL;
    char *bytes = NULL;
    *size = 0;
    for (size_t capacity = (size_t)status.st_size + 1;; capacity *= 4) {
        capacity = capacity < SOURCE_MAX_BYTES ? capacity : SOURCE_MAX_BYTES + 1;
        char *larger = arena_alloc(arena, capacity);
        bytes = bytes ? memcpy(larger, bytes, *size) : larger;
        *size += fread(bytes + *size, 1, capacity - *size, stream);
        if (ferror(stream))
            return NULL;
        if (feof(stream) && *size < capacity)
            return bytes;
        if (*size > SOURCE_MAX_BYTES) {
            errno = EFBIG;
            return NULL;
        }
    }
}

char *source_read(Arena *arena, const char *path, size_t *size) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return NULL;
    char *bytes = read_stream(arena, stream, size);
    int cause = errno;
    fclose(stream);
    errno = cause;
    return bytes;
}

static bool is_utf16(const char *bytes, size_t size) {
    if (size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0))
        return true;
    // Without a mark, two ASCII characters show as zeros in every other byte.
    return size >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3];
}

const char *source_encoding_fault(const char *bytes, size_t size) {
    if (is_utf16(bytes, size))
        return "UTF-16; save it as UTF-8";
    return memchr(bytes, 0, size) ? "binary, not source text" : NULL;
}

static uint32_t normalize(char *text, size_t size) {
    size_t from = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    if (from == 0 && !memchr(text, '\r', size))
        return (uint32_t)size;
    uint32_t to = 0;
    for (; from < size; from++) {
        if (text[from] != '\r')
            text[to++] = text[from];
        else if (text[from + 1] != '\n')
            text[to++] = '\n';
    }
    text[to] = '\0';
    return to;
}

SourceFile *source_add(SourceMap *map, const char *path, char *text, size_t size) {
    const SourceFile *last = map->files.count ? map->files.items[map->files.count - 1] : NULL;
    uint32_t base = last ? last->base + last->size + 1 : 1; // the end of a file is a position too
    if (size >= UINT32_MAX - base)
        return NULL;
    SourceFile *file = NEW(map->arena, SourceFile);
    *file = (SourceFile){.path = path, .stable_path = path, .text = text, .base = base, .size = normalize(text, size)};
    list_push(map->arena, &file->line_starts, 0);
    for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'))
        list_push(map->arena, &file->line_starts, (uint32_t)(end + 1 - text));
    list_push(map->arena, &map->files, file);
    return file;
}

const SourceFile *source_file_at(const SourceMap *map, uint32_t offset) {
    for (uint32_t i = map->files.count; i-- > 0;)
        if (map->files.items[i]->base <= offset)
            return map->files.items[i];
    return NULL;
}

static uint32_t line_index_at(const SourceFile *file, uint32_t offset) {
    uint32_t low = 0;
    uint32_t high = file->line_starts.count;
    while (high - low > 1) {
        uint32_t middle = low + ((high - low) / 2);
        if (file->line_starts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

SourcePosition source_position(const SourceMap *map, Span span) {
    const SourceFile *file = source_file_at(map, span.begin);
    if (!file)
        return (SourcePosition){0};
    uint32_t offset = span.begin - file->base;
    uint32_t line = line_index_at(file, offset);
    uint32_t column = 1;
    for (uint32_t i = file->line_starts.items[line]; i < offset; i++)
        column += !utf8_continues(file->text[i]);
    return (SourcePosition){file, line + 1, column};
}
