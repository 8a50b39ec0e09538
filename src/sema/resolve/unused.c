// Warnings for names that nothing uses. A name that starts with `_` is meant to be so.
#include "sema/resolve/resolver.h"

#include <stdlib.h>

typedef struct {
    Span span;
    const char *message;
} Warning;

typedef LIST(Warning) Warnings;

// A file of the stdlib gets them only when it is the one being compiled.
bool gets_warnings(const Resolver *resolver, const Module *module) {
    return !module->file->is_stdlib || module == resolver->package->root;
}

// A trait serves by being in scope, through method calls that only the checker can resolve.
static void note_trait(const Binding *binding, void *has_trait) {
    *(bool *)has_trait |= binding->symbol && symbol_is_item(binding->symbol, ITEM_TRAIT);
}

static const char *fault_of_binding(Resolver *resolver, const Binding *binding) {
    if (binding->is_used || binding->visibility != VISIBLE_IN_FILE || (binding->name && binding->name[0] == '_'))
        return NULL;
    bool has_trait = false;
    if (!binding->name) {
        scope_visit(resolver, binding->source, NULL, note_trait, &has_trait);
        return has_trait ? NULL : "nothing that this imports is used";
    }
    if (binding->path.count) {
        note_trait(binding, &has_trait);
        return has_trait ? NULL : arena_format(resolver->arena, "unused import `%s`", binding->name);
    }
    const AstItem *item = binding->symbol->item;
    if (item->is_exported)
        return NULL;
    return arena_format(resolver->arena, "the %s `%s` is never used%s", item_noun(item), item->name,
                        item->function_kind == FUNCTION_PLAIN ? "" : "; `export` would let C call it");
}

static void collect_bindings(Resolver *resolver, Bindings bindings, Warnings *warnings) {
    FOR_EACH (binding, bindings) {
        const char *fault = fault_of_binding(resolver, *binding);
        if (fault)
            list_push(resolver->arena, warnings, (Warning){(*binding)->span, fault});
    }
}

static void collect_locals(Resolver *resolver, Warnings *warnings) {
    FOR_EACH (local, resolver->watched) {
        Name name = (*local)->symbol.name;
        if ((*local)->is_used || name[0] == '_' || name == resolver->self_name)
            continue;
        const char *message = arena_format(resolver->arena, "unused %s `%s`; name it `_%s` if that is meant",
                                           (*local)->is_constant ? "constant" : "variable", name, name);
        list_push(resolver->arena, warnings, (Warning){(*local)->symbol.span, message});
    }
}

static int by_position(const void *a, const void *b) {
    uint32_t first = ((const Warning *)a)->span.begin;
    uint32_t second = ((const Warning *)b)->span.begin;
    return (first > second) - (first < second);
}

static void warn_of_definitions(Resolver *resolver) {
    FOR_EACH (definition, resolver->definitions)
        if (!definition->is_used && definition->name[0] != '_')
            diag_warning(resolver->diags, (Span){0}, "`-D %s` has no effect: no module declares or reads `%s`",
                         definition->name, definition->name);
}

void warn_of_unused(Resolver *resolver) {
    warn_of_definitions(resolver);
    Warnings warnings = {0};
    FOR_EACH (module, resolver->package->modules) {
        if (!gets_warnings(resolver, *module))
            continue;
        collect_bindings(resolver, (*module)->scope->bindings, &warnings);
        collect_bindings(resolver, (*module)->scope->globs, &warnings);
    }
    collect_locals(resolver, &warnings);
    if (warnings.count)
        qsort(warnings.items, warnings.count, sizeof(Warning), by_position);
    FOR_EACH (warning, warnings)
        diag_warning(resolver->diags, warning->span, "%s", warning->message);
}
