// An entity as its declaration shows it.
#include "lsp/server.h"

#include <ctype.h>

enum { MAX_SHOWN_VALUE = 80 };

// A line break becomes a space, or nothing just inside a bracket. Comments to the end of a line are left out.
const char *text_at(Arena *arena, const SourceMap *sources, Span span) {
    const SourceFile *file = source_file_at(sources, span.begin);
    if (!file || span.end < span.begin)
        return "";
    const char *at = file->text + (span.begin - file->base), *end = at + (span.end - span.begin);
    char *text = arena_alloc(arena, (size_t)(end - at) + 1), *to = text;
    while (at < end) {
        const char *start = at;
        while (at < end && (isspace((unsigned char)*at) || (at[0] == '/' && at[1] == '/' && at > start)))
            at += *at == '/' ? strcspn(at, "\n") : 1;
        if (at == start)
            *to++ = *at++;
        else if (at < end && to > text && *at == ')')
            to -= to[-1] == ',';
        else if (at < end && to > text && to[-1] != '(')
            *to++ = ' ';
    }
    *to = '\0';
    return text;
}

static const char *item_signature(Arena *arena, const SourceMap *sources, const AstItem *item) {
    Span span = item->extent;
    if (!span.begin)
        return item->name;
    if (item->kind == ITEM_FUNCTION && item->value)
        span.end = item->value->span.begin;
    else if (item->kind == ITEM_CONST && item->type && span.end - item->type->span.end > MAX_SHOWN_VALUE)
        span.end = item->type->span.end;
    char *text = (char *)text_at(arena, sources, span);
    size_t length = item->kind == ITEM_FUNCTION || item->kind == ITEM_CONST ? strlen(text) : strcspn(text, "{");
    while (length && strchr("; ", text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

static const char *variant_signature(Arena *arena, const SourceMap *sources, const AstItem *item, uint32_t index) {
    const AstVariant *variant = &item->variants.items[index];
    bool is_named = variant->shape == SHAPE_NAMED;
    const char *fields = NULL;
    FOR_EACH (field, variant->fields) {
        const char *type = text_at(arena, sources, field->type->span);
        fields = comma_join(arena, fields, is_named ? arena_format(arena, "%s: %s", field->name, type) : type);
    }
    const char *name = arena_format(arena, "%s::%s", item->name, variant->name);
    return fields ? arena_format(arena, is_named ? "%s { %s }" : "%s(%s)", name, fields) : name;
}

const char *entity_signature(Arena *arena, const SourceMap *sources, const Entity *entity) {
    const Symbol *symbol = &entity->symbol;
    if (entity->field)
        return arena_format(arena, "%s: %s", symbol->name, text_at(arena, sources, entity->field->type->span));
    if (symbol->kind == SYMBOL_ITEM)
        return item_signature(arena, sources, symbol->item);
    if (symbol->kind == SYMBOL_VARIANT)
        return variant_signature(arena, sources, symbol->item, symbol->index);
    return symbol->module ? symbol->module->name : symbol->name;
}

const char *entity_doc(const Entity *entity) {
    const Symbol *symbol = &entity->symbol;
    if (entity->field)
        return entity->field->doc;
    if (symbol->kind == SYMBOL_VARIANT)
        return symbol->item->variants.items[symbol->index].doc;
    if (symbol->kind == SYMBOL_ITEM)
        return symbol->item->doc;
    return symbol->module ? symbol->module->doc : NULL;
}

Span entity_span(const Entity *entity) {
    const Module *module = entity->symbol.module;
    return module && module->file ? (Span){module->file->base, module->file->base} : entity->symbol.span;
}
