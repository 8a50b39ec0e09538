// Finding a type's method, constant or associated type by name, and a trait's member in the impl that gives it.
#include <string.h>

#include "sema/check/checker.h"

// Of several members with one name, the highest wins.
typedef enum { RANK_NONE, RANK_OTHER_TRAIT, RANK_IMPORTED_TRAIT, RANK_OWN_TRAIT, RANK_INHERENT, RANK_BOUND } Rank;

enum { MAX_SUPERTRAIT_DEPTH = 16 };

static bool extends(const AstItem *trait, const AstItem *wanted, unsigned depth) {
    FOR_EACH (bound, trait->bounds)
        if ((*bound)->symbol && depth < MAX_SUPERTRAIT_DEPTH && extends((*bound)->symbol->item, wanted, depth + 1))
            return true;
    return trait == wanted;
}

// The bound by which the item being checked promises `trait` for `type`, or NULL.
static const AstPath *find_bound(Checker *c, const Type *type, const AstItem *trait) {
    for (uint32_t i = 0; i < generic_count(c->env.item); i++)
        FOR_EACH (bound, generic_at(c->env.item, i)->bounds)
            if ((*bound)->symbol && resolved(c, c->env.args[i]) == type && extends((*bound)->symbol->item, trait, 0))
                return *bound;
    return NULL;
}

// The trait or impl whose `Self` is `type` here, or NULL.
static const AstItem *container_of(Checker *c, const Type *type) {
    return c->env.self && resolved(c, c->env.self) == type ? c->env.item->parent : NULL;
}

static Rank rank_of(Checker *c, const Impl *impl, const Type *type) {
    if (!impl->trait)
        return RANK_INHERENT;
    const AstItem *container = container_of(c, type);
    if (find_bound(c, type, impl->trait) ||
        (container && container->kind == ITEM_TRAIT && extends(container, impl->trait, 0)))
        return RANK_BOUND;
    if (container == impl->item)
        return RANK_OWN_TRAIT;
    return module_sees_trait(c->env.item->module, impl->trait) ? RANK_IMPORTED_TRAIT : RANK_OTHER_TRAIT;
}

// The arguments of a generic trait. For a function they are inferred from the call; for anything else, the code
// around must say which of a type's several impls is meant.
static Env trait_in_context(Checker *c, const AstItem *trait, const Type *type, bool is_function, Span span) {
    const AstItem *container = container_of(c, type);
    const AstPath *named = find_bound(c, type, trait);
    if (!named && container)
        named = container->trait;
    Env env;
    if (!is_function && container == trait)
        return c->env;
    if (!is_function && trait->generics.count && named && named->symbol && named->symbol->item == trait &&
        resolve_trait(c, named, type, &env))
        return env;
    env = env_new(c, trait, NULL);
    env.self = type;
    bind_generics(c, &env, NULL, false, span);
    return env;
}

typedef struct {
    Rank rank;
    const AstItem *member, *rival;
    const Impl *impl;
    Env env;
} Choice;

static Choice choose_member(Checker *c, const Type *type, Name name) {
    Choice choice = {0};
    for (unsigned bucket = 0; bucket < 2; bucket++) {
        Impls impls = impls_for(c->sema, name, type, bucket);
        FOR_EACH (impl, impls) {
            Env env;
            if (!match_impl(c, *impl, type, NULL, &env))
                continue;
            const AstItem *member = member_named((*impl)->trait ? (*impl)->trait : (*impl)->item, name);
            Rank rank = rank_of(c, *impl, type);
            if (rank > choice.rank)
                choice = (Choice){rank, member, NULL, *impl, env};
            else if (rank == choice.rank && member != choice.member)
                choice.rival = member;
        }
    }
    return choice;
}

static bool check_choice(Checker *c, const Choice *choice, const Type *type, const AstSegment *name) {
    if (choice->rival) {
        report(c, name->span, "`%s` has more than one member `%s`; name the trait, as in `<T as Trait>::%s`",
               TEXT(c, type), name->name, name->name);
        diag_note(c->sema->diags, choice->member->span, "one is here");
        diag_note(c->sema->diags, choice->rival->span, "another is here");
        return false;
    }
    if (choice->impl->trait || module_can_use(c->env.item->module, choice->member->module, choice->member->visibility))
        return true;
    report(c, name->span, "`%s` is private to module `%s`", name->name, choice->member->module->name);
    diag_note(c->sema->diags, choice->member->span, "declare it with `pub` to use it elsewhere");
    return false;
}

// After an error, `member->item` is NULL.
bool find_member(Checker *c, const Type *type, const AstSegment *name, Env *member) {
    Choice choice = choose_member(c, type, name->name);
    if (choice.rival && type->has_variable) {
        type = concrete(c, type, name->span);
        choice = choose_member(c, type, name->name);
    }
    *member = (Env){0};
    if (choice.member)
        index_mention(INDEX(c), name->span, entity_of_item(choice.member));
    if (!choice.member || !check_choice(c, &choice, type, name))
        return choice.member;
    if (choice.impl->trait)
        choice.env = trait_in_context(c, choice.impl->trait, type, choice.member->kind == ITEM_FUNCTION, name->span);
    else
        adopt_impl(c, choice.impl, &choice.env, NULL);
    *member = env_new(c, choice.member, &choice.env);
    return true;
}

bool bounds_give_member(Checker *c, const Type *type, Name name) {
    return choose_member(c, type, name).rank == RANK_BOUND;
}

void suggest_member(Checker *c, const Type *type, Suggestion *suggestion) {
    for (unsigned bucket = 0; bucket < 2; bucket++) {
        Impls impls = impls_for(c->sema, NULL, type, bucket);
        FOR_EACH (impl, impls) {
            Env env;
            if (match_impl(c, *impl, type, NULL, &env))
                FOR_EACH (member, ((*impl)->trait ? (*impl)->trait : (*impl)->item)->members)
                    suggestion_offer(suggestion, (*member)->name);
        }
    }
}

void offer_members(Checker *c, const Type *type, bool is_after_dot) {
    const Module *viewer = c->env.item->module;
    if (is_after_dot && type->kind == TYPE_STRUCT && !type_is_callable(type))
        index_offer_fields(INDEX(c), viewer, type->item, 0);
    for (uint32_t i = 0; !is_after_dot && type->kind == TYPE_ENUM && i < type->item->variants.count; i++)
        list_push(c->sema->arena, &INDEX(c)->candidates, entity_of_variant(type->item, i));
    for (unsigned bucket = 0; bucket < 2; bucket++) {
        Impls impls = impls_for(c->sema, NULL, type, bucket);
        Env env;
        FOR_EACH (impl, impls)
            if (match_impl(c, *impl, type, NULL, &env))
                index_offer_members(INDEX(c), viewer, (*impl)->trait ? (*impl)->trait : (*impl)->item, is_after_dot);
    }
}

static bool report_overlap(Checker *c, const AstItem *trait, Env env, Span span) {
    report(c, span, "`%s` implements `%s` more than once", TEXT(c, env.self), trait->name);
    for (unsigned bucket = 0; bucket < 2; bucket++) {
        Impls impls = impls_for(c->sema, trait, resolved(c, env.self), bucket);
        Env unused;
        FOR_EACH (impl, impls)
            if (match_impl(c, *impl, resolved(c, env.self), env.args, &unused))
                diag_note(c->sema->diags, (*impl)->item->span, "this impl applies");
    }
    return false;
}

bool dispatch(Checker *c, Env *member, Span span) {
    const AstItem *declared = member->item, *trait = declared->parent;
    if (!trait || trait->kind != ITEM_TRAIT)
        return true;
    Env impl;
    const Type *key = env_key(c, (Env){trait, member->self, member->args});
    Match match = key->kind == TYPE_ERROR ? MATCH_NO : select_impl(c, trait, *member, &impl);
    if (match == MATCH_NO) {
        if (require_trait(c, trait, *member, span))
            poison(c, span);
        return false;
    }
    if (match == MATCH_MAYBE) {
        c->is_blocked = key->has_variable;
        return !key->has_variable && report_overlap(c, trait, *member, span);
    }
    const AstItem *given = member_named(impl.item, declared->name);
    if (given ? !members_agree(given, declared) : !member_has_default(declared)) {
        check_impl(c, impl.item); // says what is wrong, again if the impl is the user's; repeats are not printed
        return false;
    }
    if (given) {
        Types own = env_args(*member);
        *member = env_new(c, given, &impl);
        for (uint32_t i = 0; i < own.count; i++)
            env_args(*member).items[i] = own.items[i];
    }
    return true;
}

void index_operators(Sema *sema, const AstItem *trait) {
    FOR_EACH (member, trait->members) {
        const AstAttribute *attribute = ast_attribute((*member)->attributes, ATTRIBUTE_OPERATOR);
        if (!attribute)
            continue;
        const char *text = attribute->args.items[0]->literal.text;
        void **slot = map_slot(sema->arena, &sema->operators, text, strlen(text));
        if (!*slot)
            *slot = NEW(sema->arena, AstItems);
        list_push(sema->arena, (AstItems *)*slot, *member);
    }
}

bool find_operator(Checker *c, const char *text, const Type *self, const Type *right, Span span, Env *function) {
    const AstItems *functions = map_get(&c->sema->operators, text, strlen(text));
    for (uint32_t i = 0; functions && i < functions->count; i++) {
        const AstItem *item = functions->items[i];
        Env trait = trait_in_context(c, item->parent, self, true, span), impl;
        // Only an impl for this right operand can serve a number, which the built-in operator refused.
        if (right && item->parent->generics.count == 1)
            unify(c, trait.args[0], right);
        else if (right && (type_is_literal(self) || type_is_scalar(type_lane(self))))
            continue;
        if (!select_impl(c, item->parent, trait, &impl))
            continue;
        *function = env_new(c, item, &trait);
        bind_generics(c, function, NULL, true, span);
        return true;
    }
    return false;
}
