// Positions, URIs and text, between the protocol's terms and the compiler's.
#include "lsp/server.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

static const char SCHEME[] = "file://";

static int utf16_units(char byte) {
    return utf8_continues(byte) ? 0 : 1 + ((unsigned char)byte >= 0xF0);
}

uint32_t offset_of(const SourceFile *file, json_t *position) {
    json_int_t line = json_integer_value(json_object_get(position, "line"));
    json_int_t column = json_integer_value(json_object_get(position, "character"));
    if (line < 0 || line >= file->line_starts.count)
        return line < 0 ? 0 : file->size;
    uint32_t at = file->line_starts.items[line];
    while (at < file->size && file->text[at] != '\n' && (column > 0 || utf8_continues(file->text[at])))
        column -= utf16_units(file->text[at++]);
    return at;
}

static json_t *position_of(const SourceFile *file, uint32_t offset) {
    SourceMap map = {.files = {(SourceFile **)&file, 1, 1}};
    uint32_t line = source_position(&map, (Span){offset, offset}).line - 1;
    int column = 0;
    for (uint32_t at = file->line_starts.items[line]; at < offset - file->base; at++)
        column += utf16_units(file->text[at]);
    return json_pack("{si,si}", "line", (int)line, "character", column);
}

json_t *range_of(const SourceFile *file, Span span) {
    uint32_t end = span.end < span.begin || span.end > file->base + file->size ? span.begin : span.end;
    return json_pack("{so,so}", "start", position_of(file, span.begin), "end", position_of(file, end));
}

static const char *real_path(Arena *arena, const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_format(arena, "%s", real);
    const char *name = strrchr(path, '/');
    if (!name || !realpath(arena_format(arena, "%.*s/", (int)(name - path), path), real))
        return path;
    return arena_format(arena, "%s%s", strcmp(real, "/") == 0 ? "" : real, name);
}

const char *path_of_uri(Arena *arena, const char *uri) {
    const char *from = strncmp(uri, SCHEME, strlen(SCHEME)) == 0 ? strchr(uri + strlen(SCHEME), '/') : NULL;
    if (!from)
        return arena_format(arena, "/dev/null/%s", uri);
    char *path = arena_alloc(arena, strlen(from) + 1);
    for (char *to = path; *from; to++) {
        bool is_escape = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 3 : 1;
    }
    return real_path(arena, path);
}

// An open document keeps the name that the client gave it.
static const char *uri_of_path(Server *server, const char *path) {
    path = real_path(&server->arena, path);
    for (const Document *document = server->documents; document; document = document->next)
        if (strcmp(document->path, path) == 0)
            return document->uri;
    char *uri = arena_alloc(&server->arena, sizeof SCHEME + (3 * strlen(path)));
    for (char *to = stpcpy(uri, SCHEME); *path; path++)
        to += sprintf(to, isalnum((unsigned char)*path) || strchr("/-._~", *path) ? "%c" : "%%%02X", (uint8_t)*path);
    return uri;
}

json_t *location_of(Server *server, const SourceMap *sources, Span span) {
    const SourceFile *file = source_file_at(sources, span.begin);
    if (!file || file->is_virtual)
        return NULL;
    return json_pack("{ss,so}", "uri", uri_of_path(server, file->path), "range", range_of(file, span));
}

json_t *json_text(Arena *arena, const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *plain = arena_format(arena, "%s", text);
    for (char *at = plain; *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    return json_string(plain);
}
