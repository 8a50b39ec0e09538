// Completion and signature help. Both check the text with a name at the cursor that means nothing.
#include "lsp/server.h"

#include <ctype.h>

static const char PROBE[] = "__completed";

// The protocol's CompletionItemKind.
enum {
    KIND_METHOD = 2,
    KIND_FUNCTION = 3,
    KIND_FIELD = 5,
    KIND_VARIABLE = 6,
    KIND_INTERFACE = 8,
    KIND_MODULE = 9,
    KIND_ENUM = 13,
    KIND_ENUM_MEMBER = 20,
    KIND_CONSTANT = 21,
    KIND_STRUCT = 22,
    KIND_TYPE_PARAMETER = 25,
};

static int kind_of(const Entity *entity) {
    static const int symbols[] = {
        [SYMBOL_MODULE] = KIND_MODULE,          [SYMBOL_VARIANT] = KIND_ENUM_MEMBER, [SYMBOL_PRIMITIVE] = KIND_STRUCT,
        [SYMBOL_GENERIC] = KIND_TYPE_PARAMETER, [SYMBOL_SELF_TYPE] = KIND_STRUCT,    [SYMBOL_LOCAL] = KIND_VARIABLE,
    };
    static const int items[ITEM_CALLABLE + 1] = {
        [ITEM_FUNCTION] = KIND_FUNCTION, [ITEM_STRUCT] = KIND_STRUCT,  [ITEM_ENUM] = KIND_ENUM,
        [ITEM_TRAIT] = KIND_INTERFACE,   [ITEM_CONST] = KIND_CONSTANT, [ITEM_ALIAS] = KIND_STRUCT,
    };
    const Symbol *symbol = &entity->symbol;
    if (symbol->kind != SYMBOL_ITEM)
        return symbols[symbol->kind];
    if (entity->field)
        return KIND_FIELD;
    return symbol->item->has_self ? KIND_METHOD : items[symbol->item->kind];
}

static json_t *documentation(Arena *arena, const Entity *entity) {
    const char *doc = entity_doc(entity);
    return doc ? json_pack("{ss,so}", "kind", "markdown", "value", json_text(arena, doc)) : NULL;
}

static json_t *candidates(Arena *arena, const Analysis *analysis) {
    json_t *list = json_array();
    Map seen = {0};
    FOR_EACH (index, analysis->indexes) {
        FOR_EACH (entity, (*index)->candidates) {
            const char *key = arena_format(arena, "%s%s", entity->field ? "." : "", entity->symbol.name);
            void **slot = map_slot(arena, &seen, key, strlen(key));
            if (*slot || strcmp(entity->symbol.name, PROBE) == 0)
                continue;
            *slot = entity;
            const char *detail = entity_signature(arena, &analysis->compilation.sources, entity);
            json_array_append_new(list, json_pack("{so,si,so,so*}", "label", json_text(arena, entity->symbol.name),
                                                  "kind", kind_of(entity), "detail", json_text(arena, detail),
                                                  "documentation", documentation(arena, entity)));
        }
    }
    return list;
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

json_t *answer_completion(const Query *query) {
    const char *text = query->document->file->text;
    uint32_t begin = query->offset, end = query->offset;
    while (begin && is_in_name(text[begin - 1]))
        begin--;
    while (is_in_name(text[end]))
        end++;
    Analysis analysis;
    analyse(query->server, query->document->path, repaired(query, begin, end, PROBE), begin + 1, &analysis);
    json_t *list = candidates(query->arena, &analysis);
    analysis_release(&analysis);
    return list;
}

// A parameter's label is its place in the signature, since its text may also be a part of another's.
static json_t *parameters(Arena *arena, const SourceMap *sources, const AstItem *function, const char *label) {
    json_t *list = json_array();
    const char *at = label;
    FOR_EACH (param, function->params) {
        const char *text = text_at(arena, sources, param->span), *found = strstr(at, text);
        at = found ? found + strlen(text) : at;
        json_array_append_new(list,
                              json_pack("{s[ii]}", "label", (int)((found ? found : at) - label), (int)(at - label)));
    }
    return list;
}

static json_t *signature(const Query *query, const Analysis *analysis, uint32_t callee, uint32_t argument) {
    const Mention *mention = mention_at(analysis, callee);
    if (!mention || !mention->entity.symbol.item || mention->entity.field)
        return NULL;
    const SourceMap *sources = &analysis->compilation.sources;
    const AstItem *item = mention->entity.symbol.item;
    const char *label = entity_signature(query->arena, sources, &mention->entity);
    bool has_receiver = item->has_self && callee && query->document->file->text[callee - 1] == '.';
    return json_pack("{s[{so,so,so*}],si,si}", "signatures", "label", json_text(query->arena, label), "parameters",
                     parameters(query->arena, sources, item, label), "documentation",
                     documentation(query->arena, &mention->entity), "activeSignature", 0, "activeParameter",
                     (int)argument + has_receiver);
}

json_t *answer_signature(const Query *query) {
    uint32_t callee, argument;
    if (!find_call(query, &callee, &argument))
        return NULL;
    Analysis analysis;
    analyse(query->server, query->document->path, repaired(query, query->offset, query->offset, ""), 0, &analysis);
    json_t *result = signature(query, &analysis, callee, argument);
    analysis_release(&analysis);
    return result;
}
