// Looks up, in the source, what a node of the typed tree came from.
#include "sema/wording.h"

#include <ctype.h>

bool span_is_in_stdlib(const SourceMap *sources, Span span) {
    const SourceFile *file = source_file_at(sources, span.begin);
    return file && file->is_stdlib;
}

const char *span_name(Arena *arena, const SourceMap *sources, Span span) {
    const SourceFile *file = source_file_at(sources, span.begin);
    if (!file || span.end <= span.begin)
        return NULL;
    const char *text = file->text + (span.begin - file->base);
    int size = (int)(span.end - span.begin);
    for (int i = 0; i < size; i++)
        if (text[i] != '_' && !(i == 0 ? isalpha : isalnum)((unsigned char)text[i]))
            return NULL;
    return arena_format(arena, "%.*s", size, text);
}

const char *builtin_use_name(Arena *arena, const SourceMap *sources, const Expr *use) {
    const char *name = span_name(arena, sources, use->span);
    return name ? name : builtin_table[use->builtin->id].name;
}
