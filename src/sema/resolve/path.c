// Paths: the order in which scopes are searched for each segment.
#include "sema/resolve/resolver.h"

// The result of a later search, keeping what an earlier one that failed had noticed.
static Found then(Found earlier, Found later) {
    if (later.symbol)
        return later;
    earlier.is_poisoned |= later.is_poisoned;
    earlier.is_cyclic |= later.is_cyclic;
    return earlier;
}

// No import asks for WANT_MEMBER, so none is half followed then, and the answer is final.
static Found find_predefined(Resolver *resolver, Name name, Want want) {
    Found found = {.symbol = want == WANT_MEMBER ? map_get_at(&resolver->predefined, name) : NULL};
    if (found.symbol)
        return found;
    found = scope_find(resolver, resolver->prelude->scope, NULL, name, want);
    if (!found.symbol)
        found = then(found, scope_find_own(resolver, resolver->primitives, NULL, name, want));
    if (want == WANT_MEMBER && found.symbol && !found.rival)
        *map_slot_at(resolver->arena, &resolver->predefined, name) = (void *)found.symbol;
    return found;
}

// `file` is what a search of the disk gave, or NULL. An internal module can still be reached through a `pub use`.
static Found or_file(Found found, const Module *viewer, const Symbol *file) {
    if (file && file->module->is_internal && !module_can_use(viewer, file->module, VISIBLE_IN_PACKAGE))
        found.internal = file->module;
    else
        found.symbol = file;
    return found;
}

static Found find_current_module(Resolver *resolver, Module *module) {
    return (Found){.symbol = symbol_new(resolver, (Symbol){SYMBOL_MODULE, resolver->self_name, .module = module})};
}

Found find_in_module(Resolver *resolver, Module *module, Name name, Want want) {
    Found found = scope_find(resolver, module->scope, module, name, want);
    if (!found.symbol && want == WANT_MEMBER)
        found.symbol = definition_find(resolver, name);
    return found.symbol ? found : then(found, find_predefined(resolver, name, want));
}

// Files come before globs and the prelude here, so that following an import seldom has to follow others.
Found find_first_of_import(Resolver *resolver, Module *module, const AstSegment *segment, Want want) {
    if (segment->name == resolver->self_name)
        return find_current_module(resolver, module);
    Found found = scope_find_own(resolver, module->scope, module, segment->name, want);
    if (!found.symbol)
        found = or_file(found, module, load_sibling(resolver, module->scope, segment));
    return found.symbol || found.internal ? found : find_in_module(resolver, module, segment->name, want);
}

Found find_inside(Resolver *resolver, Scope *scope, const Module *viewer, const AstSegment *segment, Want want) {
    Found found = scope_find(resolver, scope, viewer, segment->name, want);
    if (!found.symbol && want != WANT_MEMBER)
        found = or_file(found, viewer, load_submodule(resolver, scope, segment));
    return found;
}

static Found find_first(Resolver *resolver, const AstSegment *segment, Want want) {
    if (want == WANT_QUALIFIER && segment->name == resolver->self_name)
        return find_current_module(resolver, resolver->module);
    for (Local *local = local_find(resolver, segment->name); local; local = local->shadowed) {
        if (local->is_poisoned)
            return (Found){.is_poisoned = true};
        if (want != WANT_QUALIFIER || (symbol_suits(&local->symbol, want) && !local->is_constant)) {
            local_use(resolver, local);
            return (Found){.symbol = &local->symbol};
        }
    }
    Found found = find_in_module(resolver, resolver->module, segment->name, want);
    if (!found.symbol && want != WANT_MEMBER)
        found = or_file(found, resolver->module, load_sibling(resolver, resolver->module->scope, segment));
    return found;
}

// ---- Paths in types, patterns and expressions

static Found find_segment(Resolver *resolver, const Lookup *lookup, Want want) {
    if (lookup->inside)
        return find_inside(resolver, lookup->inside, lookup->viewer, lookup->segment, want);
    return find_first(resolver, lookup->segment, want);
}

static bool report_wrong_kind(Resolver *resolver, const Lookup *lookup) {
    const AstSegment *segment = lookup->segment;
    bool is_self = segment->name == resolver->self_name;
    const Symbol *symbol = is_self ? NULL : find_segment(resolver, lookup, WANT_ANY).symbol;
    if (!symbol || (symbol->kind == SYMBOL_MODULE && !symbol->module->file && symbol != resolver->std))
        return false;
    if (symbol->kind == SYMBOL_MODULE)
        diag_error(resolver->diags, segment->span, "`%s` is a module; name one of its items, as in `%s::item`",
                   segment->name, segment->name);
    else
        diag_error(resolver->diags, segment->span, "`::` must follow a type or a module, not the %s `%s`",
                   symbol_noun(symbol), segment->name);
    return true;
}

static const Symbol *resolve_segment(Resolver *resolver, const Lookup *lookup) {
    Found found = find_segment(resolver, lookup, lookup->want);
    if (!found.symbol && !found.hidden && !found.internal && !found.is_poisoned && report_wrong_kind(resolver, lookup))
        return NULL;
    return expect_found(resolver, found, lookup);
}

static void resolve_head(Resolver *resolver, AstPath *path) {
    Lookup lookup = {.viewer = resolver->module};
    for (uint32_t i = 0; i < path->segments.count; i++) {
        lookup.segment = &path->segments.items[i];
        lookup.want = i + 1 == path->segments.count ? WANT_MEMBER : WANT_QUALIFIER;
        const Symbol *symbol = resolve_segment(resolver, &lookup);
        if (!symbol || symbol->kind != SYMBOL_MODULE) {
            path->symbol = symbol;
            path->head = i;
            return;
        }
        if (lookup.segment->args.count)
            diag_error(resolver->diags, lookup.segment->span, "the module `%s` takes no generic arguments",
                       symbol->name);
        lookup.inside = symbol->module->scope;
    }
}

void resolve_path(Resolver *resolver, AstPath *path) {
    if (!path)
        return;
    resolve_type(resolver, path->self_type);
    resolve_trait_path(resolver, path->trait);
    if (!path->self_type)
        resolve_head(resolver, path);
    FOR_EACH (segment, path->segments)
        resolve_types(resolver, segment->args);
}

void resolve_trait_path(Resolver *resolver, AstPath *path) {
    resolve_path(resolver, path);
    if (!path || !path->symbol)
        return;
    Name name = path->segments.items[path->head].name;
    if (path->head + 1 < path->segments.count)
        diag_error(resolver->diags, path->span, "expected a trait, found a member of `%s`", name);
    else if (!symbol_is_item(path->symbol, ITEM_TRAIT))
        diag_error(resolver->diags, path->span, "expected a trait, found the %s `%s`", symbol_noun(path->symbol), name);
    else
        return;
    path->symbol = NULL;
}
