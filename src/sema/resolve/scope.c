// Scopes: declaring names, and searching for them through imports and globs.
#include "sema/resolve/resolver.h"

Symbol *symbol_new(Resolver *resolver, Symbol symbol) {
    return arena_copy(resolver->arena, &symbol, sizeof symbol);
}

bool symbol_is_item(const Symbol *symbol, AstItemKind kind) {
    return symbol->kind == SYMBOL_ITEM && symbol->item->kind == kind;
}

bool symbols_agree(const Symbol *a, const Symbol *b) {
    return a->kind == b->kind && a->item == b->item && a->module == b->module && a->index == b->index;
}

bool symbol_suits(const Symbol *symbol, Want want) {
    if (want == WANT_QUALIFIER)
        return symbol->kind != SYMBOL_LOCAL && !symbol_is_item(symbol, ITEM_FUNCTION) &&
               !symbol_is_item(symbol, ITEM_CONST);
    return want == WANT_ANY || symbol->kind != SYMBOL_MODULE;
}

const char *item_noun(const AstItem *item) {
    static const char *const functions[] = {"function", "kernel", "host fn"};
    static const char *const others[] = {
        [ITEM_STRUCT] = "struct", [ITEM_ENUM] = "enum",      [ITEM_TRAIT] = "trait",
        [ITEM_IMPL] = "impl",     [ITEM_CONST] = "constant", [ITEM_ALIAS] = "type",
        [ITEM_USE] = "import",    [ITEM_EXPORT] = "export",  [ITEM_COMPTIME] = "comptime block",
    };
    return item->kind == ITEM_FUNCTION ? functions[item->function_kind] : others[item->kind];
}

const char *symbol_noun(const Symbol *symbol) {
    static const char *const nouns[] = {
        [SYMBOL_MODULE] = "module",  [SYMBOL_VARIANT] = "variant",
        [SYMBOL_PRIMITIVE] = "type", [SYMBOL_GENERIC] = "generic parameter",
        [SYMBOL_SELF_TYPE] = "type", [SYMBOL_LOCAL] = "variable",
    };
    return symbol->kind == SYMBOL_ITEM ? item_noun(symbol->item) : nouns[symbol->kind];
}

void report_duplicate(Resolver *resolver, const char *what, Name name, Span span, Span earlier) {
    diag_error(resolver->diags, span, "the %s `%s` is defined twice", what, name);
    diag_note(resolver->diags, earlier, "the first `%s` is here", name);
}

// ---- Declaring

void scope_bind(Resolver *resolver, Scope *scope, Binding binding) {
    Binding *kept = arena_copy(resolver->arena, &binding, sizeof binding);
    kept->owner = scope;
    list_push(resolver->arena, binding.name ? &scope->bindings : &scope->globs, kept);
    if (binding.name) {
        void **slot = map_slot_at(resolver->arena, &scope->names, binding.name);
        kept->next = *slot;
        *slot = kept;
    }
}

static void declare(Resolver *resolver, Scope *scope, Symbol symbol, Visibility visibility) {
    Binding binding = {symbol.name, symbol.span, .visibility = visibility, .state = BINDING_DONE};
    binding.symbol = symbol_new(resolver, symbol);
    scope_bind(resolver, scope, binding);
}

static Symbol symbol_of_item(const AstItem *item) {
    return (Symbol){SYMBOL_ITEM, item->name, item->span, .item = item};
}

void scope_declare_items(Resolver *resolver, Module *module) {
    FOR_EACH (slot, module->items) {
        AstItem *item = *slot;
        item->module = module;
        if (item->kind == ITEM_USE)
            import_declare(resolver, module, item);
        else if (item->name && item->kind != ITEM_EXPORT)
            declare(resolver, module->scope, symbol_of_item(item), item->visibility);
    }
}

Scope *scope_of_primitives(Resolver *resolver) {
    Scope *scope = NEW(resolver->arena, Scope);
    for (uint32_t i = 0; i < PRIMITIVE_COUNT; i++) {
        Name name = parse_name(&resolver->syntax, primitive_names[i]);
        declare(resolver, scope, (Symbol){SYMBOL_PRIMITIVE, name, .index = i}, VISIBLE_ANYWHERE);
    }
    return scope;
}

static Scope *scope_of_members(Resolver *resolver, const AstItem *item) {
    Scope *scope = NEW(resolver->arena, Scope);
    scope->item = item;
    for (uint32_t i = 0; i < item->variants.count; i++) {
        const AstVariant *variant = &item->variants.items[i];
        declare(resolver, scope, (Symbol){SYMBOL_VARIANT, variant->name, variant->span, i, .item = item},
                VISIBLE_ANYWHERE);
    }
    FOR_EACH (member, item->members)
        if ((*member)->kind == ITEM_FUNCTION)
            declare(resolver, scope, symbol_of_item(*member), VISIBLE_ANYWHERE);
    return scope;
}

Scope *scope_inside(Resolver *resolver, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_MODULE)
        return symbol->module->scope;
    if (!symbol_is_item(symbol, ITEM_ENUM) && !symbol_is_item(symbol, ITEM_TRAIT))
        return NULL;
    void **slot = map_slot_at(resolver->arena, &resolver->member_scopes, symbol->item);
    if (!*slot)
        *slot = scope_of_members(resolver, symbol->item);
    return *slot;
}

// ---- Searching

typedef struct {
    const Module *module;
    bool is_through_glob; // which brings no private name, even the viewer's own
} Viewer;

static bool is_visible(const Binding *binding, Viewer viewer) {
    return !(viewer.is_through_glob && binding->visibility == VISIBLE_IN_FILE) &&
           module_can_use(viewer.module, binding->owner->module, binding->visibility);
}

// A function that only calls itself is not thereby used.
static void mark_used(const Resolver *resolver, Binding *binding) {
    if (binding->path.count || binding->symbol->item != resolver->item)
        binding->is_used = true;
}

static Found find_own(Resolver *resolver, Scope *scope, Viewer viewer, Name name, Want want) {
    Found found = {.is_poisoned = scope->is_incomplete};
    for (Binding *binding = map_get_at(&scope->names, name); binding; binding = binding->next) {
        if (!is_visible(binding, viewer)) {
            found.hidden = binding;
            continue;
        }
        import_follow(resolver, binding);
        if (binding->state == BINDING_IN_PROGRESS) {
            found.is_cyclic = true;
        } else if (!binding->symbol) {
            found.is_poisoned = true;
        } else if (symbol_suits(binding->symbol, want)) {
            mark_used(resolver, binding);
            return (Found){.symbol = binding->symbol};
        }
    }
    return found;
}

Found scope_find_own(Resolver *resolver, Scope *scope, const Module *viewer, Name name, Want want) {
    return find_own(resolver, scope, (Viewer){viewer, false}, name, want);
}

typedef struct {
    Name name;
    Want want;
    uint32_t id; // marks the scopes that were visited, since globs may form a cycle
} Search;

static Found search_scope(Resolver *resolver, Scope *scope, Viewer viewer, const Search *search) {
    scope->last_search = search->id;
    Found found = find_own(resolver, scope, viewer, search->name, search->want);
    if (found.symbol)
        return found;
    import_try_globs(resolver, scope);
    found.is_poisoned |= scope->is_incomplete;
    FOR_EACH (slot, scope->globs) {
        Binding *glob = *slot;
        if (!glob->source || !is_visible(glob, viewer) || glob->source->last_search == search->id)
            continue;
        Found through = search_scope(resolver, glob->source, (Viewer){viewer.module, true}, search);
        glob->is_used |= through.symbol != NULL;
        found.is_poisoned |= through.is_poisoned;
        found.hidden = found.hidden ? found.hidden : through.hidden;
        if (!found.symbol) {
            found.symbol = through.symbol;
            found.rival = through.rival;
        } else if (through.symbol && !symbols_agree(through.symbol, found.symbol)) {
            found.rival = through.symbol;
        }
    }
    return found;
}

Found scope_find(Resolver *resolver, Scope *scope, const Module *viewer, Name name, Want want) {
    return search_scope(resolver, scope, (Viewer){viewer, false}, &(Search){name, want, ++resolver->search_count});
}

static void visit_scope(Scope *scope, Viewer viewer, uint32_t id, BindingVisitor *visit, void *context) {
    scope->last_search = id;
    FOR_EACH (binding, scope->bindings)
        if (is_visible(*binding, viewer))
            visit(*binding, context);
    FOR_EACH (glob, scope->globs)
        if ((*glob)->source && is_visible(*glob, viewer) && (*glob)->source->last_search != id)
            visit_scope((*glob)->source, (Viewer){viewer.module, true}, id, visit, context);
}

void scope_visit(Resolver *resolver, Scope *scope, const Module *viewer, BindingVisitor *visit, void *context) {
    visit_scope(scope, (Viewer){viewer, false}, ++resolver->search_count, visit, context);
}
