// The answers that need only syntax: a document's symbols, and its formatting.
#include "format/format.h"
#include "lsp/server.h"
#include "syntax/parse.h"

// The protocol's SymbolKind.
enum {
    KIND_CLASS = 5,
    KIND_METHOD = 6,
    KIND_FIELD = 8,
    KIND_ENUM = 10,
    KIND_INTERFACE = 11,
    KIND_FUNCTION = 12,
    KIND_CONSTANT = 14,
    KIND_ENUM_MEMBER = 22,
    KIND_STRUCT = 23,
    KIND_TYPE_PARAMETER = 26,
};

static const int item_kinds[ITEM_CALLABLE + 1] = {
    [ITEM_FUNCTION] = KIND_FUNCTION,    [ITEM_STRUCT] = KIND_STRUCT,   [ITEM_ENUM] = KIND_ENUM,
    [ITEM_TRAIT] = KIND_INTERFACE,      [ITEM_IMPL] = KIND_CLASS,      [ITEM_CONST] = KIND_CONSTANT,
    [ITEM_ALIAS] = KIND_TYPE_PARAMETER, [ITEM_EXPORT] = KIND_FUNCTION,
};

static json_t *add_symbol(const Query *query, json_t *list, const char *name, int kind, Span span, Span extent) {
    const SourceFile *file = query->document->file;
    json_t *children = json_array();
    json_array_append_new(list, json_pack("{so,si,so,so,so}", "name", json_text(query->arena, name), "kind", kind,
                                          "range", range_of(file, extent), "selectionRange", range_of(file, span),
                                          "children", children));
    return children;
}

static void add_items(const Query *query, json_t *list, AstItems items) {
    SourceMap sources = {.files = {(SourceFile **)&query->document->file, 1, 1}};
    FOR_EACH (slot, items) {
        const AstItem *item = *slot;
        int kind = item->has_self ? KIND_METHOD : item_kinds[item->kind];
        if (!kind)
            continue;
        const char *name = item->name ? item->name : text_at(query->arena, &sources, item->span);
        json_t *children = add_symbol(query, list, name, kind, item->span, item->extent);
        add_items(query, children, item->members);
        FOR_EACH (variant, item->variants) {
            if (item->kind == ITEM_ENUM)
                add_symbol(query, children, variant->name, KIND_ENUM_MEMBER, variant->span, variant->span);
            FOR_EACH (field, variant->fields)
                if (item->kind == ITEM_STRUCT)
                    add_symbol(query, children, field->name, KIND_FIELD, field->span, field->span);
        }
    }
}

json_t *answer_symbols(const Query *query) {
    ParseContext context = {.arena = query->arena, .diags = &(Diags){.arena = query->arena}};
    const AstFile *parsed = parse_file(&context, query->document->file);
    if (!parsed)
        return NULL;
    json_t *list = json_array();
    add_items(query, list, parsed->items);
    return list;
}

// Lines stay where they are, so each that changes is one edit, and the cursor keeps its place.
json_t *answer_formatting(const Query *query) {
    const SourceFile *file = query->document->file;
    const char *new = strlen(file->text) == file->size ? format_file(file, &(Diags){.arena = query->arena}).data : NULL;
    json_t *edits = new ? json_array() : NULL;
    for (const char *old = file->text; new && *old;) {
        size_t old_size = strcspn(old, "\n"), new_size = strcspn(new, "\n");
        old_size += old[old_size] == '\n';
        new_size += new[new_size] == '\n';
        uint32_t begin = file->base + (uint32_t)(old - file->text);
        if (old_size != new_size || memcmp(old, new, new_size) != 0)
            json_array_append_new(edits, json_pack("{so,ss%}", "range",
                                                   range_of(file, (Span){begin, begin + (uint32_t)old_size}), "newText",
                                                   new, new_size));
        old += old_size;
        new += new_size;
    }
    return edits;
}
