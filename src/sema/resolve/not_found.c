// What is said when a lookup has no clear answer.
#include "sema/resolve/resolver.h"

#include <string.h>

// Each suggestion reads every name in scope, so a file full of errors stops getting them.
enum { MAX_ERRORS_WITH_SUGGESTIONS = 100 };

static void offer_binding(const Binding *binding, void *suggestion) {
    suggestion_offer(suggestion, binding->name);
}

static void suggest_in_scope(Resolver *resolver, Module *viewer, Suggestion *suggestion) {
    for (uint32_t i = resolver->import_depth ? 0 : resolver->local_stack.count; i-- > 0;)
        suggestion_offer(suggestion, resolver->local_stack.items[i]->symbol.name);
    scope_visit(resolver, viewer->scope, viewer, offer_binding, suggestion);
    scope_visit(resolver, resolver->primitives, NULL, offer_binding, suggestion);
    scope_visit(resolver, resolver->prelude->scope, NULL, offer_binding, suggestion);
    FOR_EACH (definition, resolver->definitions)
        suggestion_offer(suggestion, definition->name);
}

static const char *suggest(Resolver *resolver, Module *viewer, Scope *inside, Name name, Want want) {
    Suggestion suggestion = {.wanted = name};
    if (resolver->diags->error_count >= MAX_ERRORS_WITH_SUGGESTIONS)
        return "";
    if (inside)
        scope_visit(resolver, inside, viewer, offer_binding, &suggestion);
    else
        suggest_in_scope(resolver, viewer, &suggestion);
    const char *folder = inside ? inside->subfolder : viewer->scope->folder;
    Strings modules = folder && want != WANT_MEMBER ? modules_in(resolver, folder) : (Strings){0};
    FOR_EACH (module, modules)
        suggestion_offer(&suggestion, *module);
    return suggestion_text(resolver->arena, &suggestion);
}

static const char *describe_scope(Resolver *resolver, const Scope *scope) {
    if (scope->module)
        return arena_format(resolver->arena, "module `%s`", scope->module->name);
    return arena_format(resolver->arena, "%s `%s`", item_noun(scope->item), scope->item->name);
}

static void report_private(Resolver *resolver, const Binding *hidden, const AstSegment *segment) {
    if (hidden->visibility == VISIBLE_IN_PACKAGE) {
        diag_error(resolver->diags, segment->span, "`%s` is private to the package of %s", segment->name,
                   describe_scope(resolver, hidden->owner));
        diag_note(resolver->diags, hidden->span, "it is `pub(crate)` here");
        return;
    }
    diag_error(resolver->diags, segment->span, "`%s` is private to %s", segment->name,
               describe_scope(resolver, hidden->owner));
    diag_note(resolver->diags, hidden->span, "it is %s here, without `pub`",
              hidden->path.count ? "imported" : "declared");
}

static void report_unknown_first(Resolver *resolver, Module *viewer, const AstSegment *segment, Want want) {
    Diags *diags = resolver->diags;
    Name name = segment->name;
    const char *suggestion = suggest(resolver, viewer, NULL, name, want);
    if (name == resolver->self_name)
        diag_error(diags, segment->span, "`self` exists only in a method that takes it as its first parameter");
    else if (name == resolver->self_type_name)
        diag_error(diags, segment->span, "`Self` exists only inside an impl or a trait");
    else if (strcmp(name, "move") == 0)
        diag_error(diags, segment->span, "there is no `move`; a closure always captures by copy");
    else if (strcmp(name, "Fn") == 0)
        diag_error(diags, segment->span, "`Fn` needs a signature, as in `F: Fn(f32) -> f32`");
    else if (want == WANT_MEMBER)
        diag_error(diags, segment->span, "cannot find `%s` in this scope%s", name, suggestion);
    else if (strcmp(name, "crate") == 0 || strcmp(name, "super") == 0)
        diag_error(diags, segment->span, "there is no `%s`; start with a file's name, and give its folder with -I",
                   name);
    else if (*suggestion)
        diag_error(diags, segment->span, "cannot find a type or module `%s`%s", name, suggestion);
    else
        diag_error(diags, segment->span,
                   "cannot find a type or module `%s`: it is not in scope, and no `%s.rk` is beside this file or in an "
                   "-I folder",
                   name, name);
}

static void report_missing(Resolver *resolver, Found found, const Lookup *lookup) {
    const AstSegment *segment = lookup->segment;
    if (found.is_cyclic)
        diag_error(resolver->diags, segment->span, "the import of `%s` depends on itself", segment->name);
    else if (found.internal)
        diag_error(resolver->diags, segment->span, "module `%s` is internal to its package", found.internal->name);
    else if (found.hidden)
        report_private(resolver, found.hidden, segment);
    else if (lookup->inside)
        diag_error(resolver->diags, segment->span, "cannot find `%s` in %s%s", segment->name,
                   describe_scope(resolver, lookup->inside),
                   suggest(resolver, lookup->viewer, lookup->inside, segment->name, lookup->want));
    else
        report_unknown_first(resolver, lookup->viewer, segment, lookup->want);
}

const Symbol *expect_found(Resolver *resolver, Found found, const Lookup *lookup) {
    if (found.symbol)
        index_mention(resolver->package->index, lookup->segment->span, (Entity){.symbol = *found.symbol});
    if (index_is_probe(resolver->package->index, lookup->segment->span))
        offer_candidates(resolver, lookup);
    if (found.symbol && found.rival) {
        Name name = lookup->segment->name;
        diag_error(resolver->diags, lookup->segment->span,
                   "`%s` is ambiguous, as two glob imports bring it; import the one you mean by name", name);
        diag_note(resolver->diags, found.symbol->span, "it could be this %s", symbol_noun(found.symbol));
        diag_note(resolver->diags, found.rival->span, "or this %s", symbol_noun(found.rival));
        return NULL;
    }
    if (!found.symbol && !found.is_poisoned)
        report_missing(resolver, found, lookup);
    return found.symbol;
}
