// The names that could stand where one is being completed, nearest first.
#include "sema/resolve/resolver.h"

static void offer(Resolver *resolver, const Symbol *symbol, Name name) {
    Entity entity = {.symbol = *symbol};
    entity.symbol.name = name;
    list_push(resolver->arena, &resolver->package->index->candidates, entity);
}

typedef struct {
    Arena *arena;
    LIST(Binding *) found;
} Gatherer;

static void gather(const Binding *binding, void *context) {
    Gatherer *gatherer = context;
    list_push(gatherer->arena, &gatherer->found, (Binding *)binding);
}

// Following an import is a search of its own, so it waits for the visit to end.
static void offer_scope(Resolver *resolver, Scope *scope, const Module *viewer) {
    Gatherer gatherer = {.arena = resolver->arena};
    import_try_globs(resolver, scope);
    scope_visit(resolver, scope, viewer, gather, &gatherer);
    FOR_EACH (binding, gatherer.found) {
        import_follow(resolver, *binding);
        if ((*binding)->symbol)
            offer(resolver, (*binding)->symbol, (*binding)->name);
    }
}

// Only a submodule is read, to see whether it is internal. The root's neighbours may be any files at all.
static void offer_modules(Resolver *resolver, const char *folder, const Lookup *lookup) {
    Strings names = folder ? modules_in(resolver, folder) : (Strings){0};
    FOR_EACH (text, names) {
        AstSegment segment = {.name = parse_name(&resolver->syntax, *text)};
        const Symbol *symbol = &(Symbol){.kind = SYMBOL_MODULE};
        if (lookup->inside)
            symbol = find_inside(resolver, lookup->inside, lookup->viewer, &segment, WANT_QUALIFIER).symbol;
        if (symbol && (lookup->inside || strcmp(*text, lookup->viewer->stem) != 0))
            offer(resolver, symbol, segment.name);
    }
}

void offer_candidates(Resolver *resolver, const Lookup *lookup) {
    if (lookup->inside) {
        offer_scope(resolver, lookup->inside, lookup->viewer);
        offer_modules(resolver, lookup->inside->subfolder, lookup);
        return;
    }
    for (uint32_t i = resolver->import_depth ? 0 : resolver->local_stack.count; i-- > 0;) {
        const Symbol *local = &resolver->local_stack.items[i]->symbol;
        offer(resolver, local, local->name);
    }
    offer_scope(resolver, lookup->viewer->scope, lookup->viewer);
    offer_scope(resolver, resolver->prelude->scope, NULL);
    offer_scope(resolver, resolver->primitives, NULL);
    offer(resolver, resolver->std, resolver->std_name);
    offer_modules(resolver, lookup->viewer->scope->folder, lookup);
}
