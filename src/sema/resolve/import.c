// `use` declarations: flattening their trees into bindings, and following each to what it names.
#include "sema/resolve/resolver.h"

#include <string.h>

// ---- Declaring

static AstSegments extend(Resolver *resolver, AstSegments prefix, AstSegments rest) {
    AstSegments path = {0};
    FOR_EACH (segment, prefix)
        list_push(resolver->arena, &path, *segment);
    FOR_EACH (segment, rest)
        if (!prefix.count || segment->name != resolver->self_name) // `a::{self}` is `a`
            list_push(resolver->arena, &path, *segment);
    return path;
}

static void declare_tree(Resolver *resolver, Scope *scope, const AstUse *use, AstSegments prefix,
                         Visibility visibility) {
    AstSegments path = extend(resolver, prefix, use->segments);
    FOR_EACH (child, use->children)
        declare_tree(resolver, scope, *child, path, visibility);
    if (use->is_group)
        return;
    Name last = path.count ? path.items[path.count - 1].name : resolver->self_name;
    if (last == resolver->self_name && !use->alias) {
        diag_error(resolver->diags, use->span, "this import needs the path of a module, an enum or a trait before it");
        return;
    }
    Name name = use->alias ? use->alias : last;
    scope_bind(resolver, scope,
               (Binding){use->is_glob ? NULL : name, use->span, .visibility = visibility, .path = path});
}

void import_declare(Resolver *resolver, Module *module, const AstItem *item) {
    declare_tree(resolver, module->scope, item->use, (AstSegments){0}, item->visibility);
}

// ---- Following

static Scope *expect_scope(Resolver *resolver, const Symbol *symbol, const AstSegment *segment, bool is_quiet) {
    Scope *scope = scope_inside(resolver, symbol);
    if (!scope && !is_quiet)
        diag_error(resolver->diags, segment->span,
                   "cannot import from the %s `%s`; only modules, enums and traits hold names to import",
                   symbol_noun(symbol), segment->name);
    return scope;
}

static void walk(Resolver *resolver, Binding *import, bool is_quiet) {
    Module *module = import->owner->module;
    Scope *inside = NULL;
    FOR_EACH (segment, import->path) {
        bool is_final = import->name && segment == import->path.items + import->path.count - 1;
        Want want = is_final ? WANT_ANY : WANT_QUALIFIER;
        Found found = inside ? find_inside(resolver, inside, module, segment, want)
                             : find_first_of_import(resolver, module, segment, want);
        Lookup lookup = {module, inside, segment, want};
        const Symbol *symbol = is_quiet ? found.symbol : expect_found(resolver, found, &lookup);
        if (!symbol || is_final) {
            import->symbol = symbol;
            return;
        }
        inside = expect_scope(resolver, symbol, segment, is_quiet);
        if (!inside)
            return;
    }
    import->source = inside;
}

void import_follow(Resolver *resolver, Binding *import) {
    if (import->state != BINDING_PENDING)
        return;
    import->state = BINDING_IN_PROGRESS;
    if (++resolver->import_depth <= AST_MAX_DEPTH)
        walk(resolver, import, false);
    else
        diag_error(resolver->diags, import->span, "imports lead to imports more than the limit of %d times",
                   AST_MAX_DEPTH);
    resolver->import_depth--;
    import->state = BINDING_DONE;
}

// One glob may need a name that another brings, so failure is final only once none makes progress.
static void follow_globs_quietly(Resolver *resolver, Scope *scope) {
    for (bool progressed = true; progressed;) {
        progressed = false;
        FOR_EACH (glob, scope->globs) {
            if ((*glob)->source)
                continue;
            walk(resolver, *glob, true);
            progressed |= (*glob)->source != NULL;
        }
    }
}

void import_try_globs(Resolver *resolver, Scope *scope) {
    if (scope->has_tried_globs)
        return;
    scope->has_tried_globs = true;
    follow_globs_quietly(resolver, scope);
}

// ---- Finishing

static bool may_share_name(const Symbol *a, const Symbol *b) {
    return (a->kind == SYMBOL_MODULE && !symbol_suits(b, WANT_QUALIFIER)) ||
           (b->kind == SYMBOL_MODULE && !symbol_suits(a, WANT_QUALIFIER));
}

static void check_unique(Resolver *resolver, const Binding *binding) {
    if (!binding->symbol || strcmp(binding->name, "_") == 0)
        return;
    for (const Binding *earlier = binding->next; earlier; earlier = earlier->next) {
        if (earlier->symbol && !may_share_name(binding->symbol, earlier->symbol)) {
            report_duplicate(resolver, "name", binding->name, binding->span, earlier->span);
            return;
        }
    }
}

void imports_finish(Resolver *resolver, Scope *scope) {
    resolver->item = NULL;
    scope->has_tried_globs = true;
    follow_globs_quietly(resolver, scope);
    bool has_failed_glob = false;
    FOR_EACH (glob, scope->globs) {
        if (!(*glob)->source)
            walk(resolver, *glob, false);
        has_failed_glob |= !(*glob)->source;
    }
    FOR_EACH (binding, scope->bindings) {
        import_follow(resolver, *binding);
        check_unique(resolver, *binding);
    }
    scope->is_incomplete |= has_failed_glob;
}

typedef struct {
    Arena *arena;
    Map *imported;
} Recorder;

static void record(const Binding *binding, void *context) {
    const Recorder *recorder = context;
    if (binding->symbol && symbol_is_item(binding->symbol, ITEM_TRAIT))
        *map_slot_at(recorder->arena, recorder->imported, binding->symbol->item) = (void *)binding;
}

void imports_record(Resolver *resolver, Scope *scope) {
    scope_visit(resolver, scope, scope->module, record, &(Recorder){resolver->arena, &scope->imported});
}

bool module_sees_trait(const Module *module, const AstItem *trait) {
    return map_get_at(&module->scope->imported, trait);
}
