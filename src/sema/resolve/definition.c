// Constants from the command line: `-D NAME=value`.
//
// A value is resolved in each module that uses it, so it may name that module's items. Each gets its own tree.
#include "sema/resolve/resolver.h"

#include <string.h>

static const SourceFile *add_text(Resolver *resolver, const char *label, const char *text, size_t size) {
    char *copy = arena_format(resolver->arena, "%.*s", (int)size, text);
    SourceFile *file = source_add(resolver->sources, label, copy, size); // the command line always fits
    file->is_virtual = true;
    return file;
}

static bool is_name(const char *text, size_t size) {
    static const char digits[] = "0123456789";
    static const char word[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return size > 0 && strspn(text, digits) == 0 && strspn(text, word) == size;
}

static bool parse_definition(Resolver *resolver, const char *text) {
    size_t name_size = strcspn(text, "=");
    if (!is_name(text, name_size)) {
        diag_error(resolver->diags, (Span){0}, "`-D %s` must have the form `-D NAME` or `-D NAME=value`", text);
        return false;
    }
    Name name = intern(resolver->arena, &resolver->syntax.names, text, name_size);
    const char *value = text[name_size] ? text + name_size + 1 : "true";
    const SourceFile *file = add_text(resolver, arena_format(resolver->arena, "<-D %s>", name), value, strlen(value));
    list_push(resolver->arena, &resolver->definitions, (Definition){name, .file = file});
    return parse_expression(&resolver->syntax, file);
}

bool definitions_parse(Resolver *resolver) {
    bool are_sound = true;
    FOR_EACH (text, resolver->options->definitions)
        are_sound &= parse_definition(resolver, *text);
    resolver->visible_definitions = resolver->definitions.count;
    return are_sound;
}

// The last one of that name wins.
static const Definition *visible_definition(const Resolver *resolver, Name name) {
    if (resolver->module->file->is_stdlib)
        return NULL;
    for (uint32_t i = resolver->visible_definitions; i-- > 0;)
        if (resolver->definitions.items[i].name == name)
            return &resolver->definitions.items[i];
    return NULL;
}

static void give_value(Resolver *resolver, AstItem *constant, const Definition *definition) {
    FOR_EACH (each, resolver->definitions) // one that a later one replaces is no misspelling
        each->is_used |= each->name == definition->name;
    constant->value = parse_expression(&resolver->syntax, definition->file);
    uint32_t index = (uint32_t)(definition - resolver->definitions.items);
    list_push(resolver->arena, &resolver->defined_constants, (DefinedConstant){constant, index});
}

const Symbol *definition_find(Resolver *resolver, Name name) {
    const Definition *definition = visible_definition(resolver, name);
    if (!definition)
        return NULL;
    void **slot = map_slot_at(resolver->arena, &resolver->module->scope->defined, definition);
    if (!*slot) {
        AstItem *item = NEW(resolver->arena, AstItem);
        *item = (AstItem){ITEM_CONST, .name = name, .module = resolver->module};
        give_value(resolver, item, definition);
        item->span = item->value->span;
        *slot = symbol_new(resolver, (Symbol){SYMBOL_ITEM, name, item->span, .item = item});
    }
    return *slot;
}

void definition_override(Resolver *resolver, AstItem *constant) {
    const Definition *definition = visible_definition(resolver, constant->name);
    if (definition)
        give_value(resolver, constant, definition);
}

void definitions_resolve(Resolver *resolver) {
    while (resolver->defined_constants.count) {
        DefinedConstant constant = resolver->defined_constants.items[--resolver->defined_constants.count];
        resolver->item = constant.item;
        resolver->visible_definitions = constant.definition;
        resolve_constant(resolver, constant.item->value, "a constant");
    }
    resolver->visible_definitions = resolver->definitions.count;
}
