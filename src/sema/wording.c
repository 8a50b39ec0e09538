// Looks up, in the source, what a node of the typed tree came from.
#include "sema/wording.h"

#include <ctype.h>

bool span_is_in_stdlib(const SourceMap *sources, Span span) {
    const SourceFile *file = source_position(sources, span).file;
    return file && file->is_stdlib;
}

const char *builtin_use_name(Arena *arena, const SourceMap *sources, const Expr *use) {
    const SourceFile *file = source_position(sources, use->span).file;
    const char *text = file ? file->text + (use->span.begin - file->base) : "";
    uint32_t size = file ? use->span.end - use->span.begin : 0;
    uint32_t length = 0;
    while (length < size && (isupper((unsigned char)text[length]) || text[length] == '_'))
        length++;
    return length > 0 && length == size ? arena_format(arena, "%.*s", (int)length, text)
                                        : builtin_table[use->builtin->id].name;
}
