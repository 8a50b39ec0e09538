// Whether an impl gives what its trait declares.
//
// Names and shapes are checked once for each impl. Types can depend on generics, so a function's signature is compared
// for each instance.
#include "sema/check/checker.h"

bool member_has_default(const AstItem *member) {
    Builtin unused;
    return member->kind == ITEM_ALIAS ? member->type != NULL : member->value || builtin_of(member, &unused);
}

bool members_agree(const AstItem *given, const AstItem *declared) {
    if (given->kind != declared->kind || given->function_kind != declared->function_kind ||
        given->has_self != declared->has_self || given->params.count != declared->params.count ||
        given->generics.count != declared->generics.count)
        return false;
    for (uint32_t i = 0; i < given->generics.count; i++)
        if (!given->generics.items[i].value_type != !declared->generics.items[i].value_type)
            return false;
    return true;
}

static void check_member(Checker *c, const AstItem *trait, const AstItem *given) {
    const AstItem *declared = member_named(trait, given->name);
    if (!declared) {
        Suggestion suggestion = {.wanted = given->name};
        FOR_EACH (member, trait->members)
            suggestion_offer(&suggestion, (*member)->name);
        report(c, given->span, "trait `%s` has no member `%s`%s", trait->name, given->name,
               suggestion_text(c->sema->arena, &suggestion));
    } else if (!members_agree(given, declared)) {
        report(c, given->span, "`%s` differs from its declaration in trait `%s`, in its kind, generics or parameters",
               given->name, trait->name);
        diag_note(c->sema->diags, declared->span, "it is declared here");
    }
}

static void check_supertraits(Checker *c, const AstItem *impl, const AstItem *trait) {
    const Type *header = impl_header(c, env_new(c, impl, NULL));
    if (header->kind == TYPE_ERROR)
        return;
    Checker inner = checker_in(c, (Env){trait, header->args.items[0], header->args.items + 1}, impl->span);
    FOR_EACH (bound, trait->bounds)
        if (!require_bound(c, &inner, *bound, inner.env.self, impl->span))
            diag_note(c->sema->diags, (*bound)->span, "`%s` requires it", trait->name);
}

void check_impl(Checker *c, const AstItem *impl) {
    if (!impl->trait || !impl->trait->symbol)
        return;
    const AstItem *trait = impl->trait->symbol->item;
    FOR_EACH (member, impl->members)
        check_member(c, trait, *member);
    FOR_EACH (member, trait->members) {
        if (!member_has_default(*member) && !member_named(impl, (*member)->name)) {
            report(c, impl->span, "this impl of `%s` lacks `%s`", trait->name, (*member)->name);
            diag_note(c->sema->diags, (*member)->span, "it is declared here");
        }
    }
    if (impl->generics.count == 0)
        check_supertraits(c, impl, trait);
}

// The trait's declaration of the member that `c` is in, under the same generics.
static bool find_declaration(Checker *c, Env *declared) {
    const AstItem *given = c->env.item, *impl = given->parent;
    Env trait;
    if (!impl || !impl->trait || !resolve_trait(c, impl->trait, c->env.self, &trait))
        return false;
    const AstItem *item = member_named(trait.item, given->name);
    if (!item || !members_agree(given, item))
        return false;
    *declared = env_new(c, item, &trait);
    for (uint32_t i = 0; i < item->generics.count; i++)
        env_args(*declared).items[i] = env_args(c->env).items[i];
    return true;
}

static void compare(Checker *c, Checker *trait, const AstType *declared, const Type *given, Span span) {
    const Type *wanted = check_type(trait, declared);
    if (!unify(c, wanted, given))
        report(c, span, "trait `%s` declares `%s` here, not `%s`", trait->env.item->parent->name, TEXT(c, wanted),
               TEXT(c, given));
}

void check_signature_conforms(Checker *c) {
    Env declared;
    if (!find_declaration(c, &declared))
        return;
    const AstItem *given = c->env.item;
    const Function *function = &c->instance->function;
    Checker trait = checker_in(c, declared, given->span);
    for (uint32_t i = 0; i < function->param_count; i++)
        compare(c, &trait, declared.item->params.items[i].type, function->locals.items[i]->type,
                given->params.items[i].span);
    compare(c, &trait, declared.item->type, function->result, given->type ? given->type->span : given->span);
}
