// Gives each file its range of offsets, and turns offsets into lines and columns.
#include "support/source.h"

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
