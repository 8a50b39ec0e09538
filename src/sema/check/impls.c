// Which impl applies to a type.
//
// Impls are filed under their trait and under each member's name, together with the struct or enum that they are for,
// so that a look-up reads only a few. A header is resolved once, with placeholders for its generics, and matched one
// way. Against a type that still has variables the answer can be "maybe".
#include "sema/check/checker.h"

enum { MAX_BOUND_DEPTH = 32 };

static const AstItem *named_item(const AstPath *path) {
    bool is_item = path && path->symbol && path->symbol->kind == SYMBOL_ITEM && path->head + 1 == path->segments.count;
    return is_item ? path->symbol->item : NULL;
}

static void file_impl(Sema *sema, const void *trait_or_name, const AstItem *head, Impl *impl) {
    const void *key[] = {trait_or_name, head};
    void **slot = map_slot(sema->arena, &sema->impls, (const void *)key, sizeof key);
    if (!*slot)
        *slot = NEW(sema->arena, Impls);
    list_push(sema->arena, (Impls *)*slot, impl);
}

void index_impl(Sema *sema, const AstItem *item) {
    Impl *impl = NEW(sema->arena, Impl);
    *impl = (Impl){.item = item, .trait = named_item(item->trait)};
    if (item->trait && !impl->trait)
        return;
    const AstItem *head = item->type->kind == AST_TYPE_PATH ? named_item(item->type->path) : NULL;
    if (head && head->kind == ITEM_ALIAS)
        head = NULL;
    file_impl(sema, NULL, head, impl);
    if (impl->trait)
        file_impl(sema, impl->trait, head, impl);
    FOR_EACH (member, (impl->trait ? impl->trait : item)->members)
        file_impl(sema, (*member)->name, head, impl);
}

Impls impls_for(Sema *sema, const void *trait_or_name, const Type *type, unsigned bucket) {
    const void *key[] = {trait_or_name, bucket ? NULL : type->item};
    const Impls *impls = bucket || type->item ? map_get(&sema->impls, (const void *)key, sizeof key) : NULL;
    return impls ? *impls : (Impls){0};
}

const AstItem *member_named(const AstItem *container, Name name) {
    FOR_EACH (member, container->members)
        if ((*member)->name == name)
            return *member;
    return NULL;
}

const Type *impl_header(Checker *c, Env env) {
    env.self = NULL;
    Checker inner = checker_in(c, env, (Span){0});
    inner.origin = (Span){0};
    Env trait = {env.item, check_type(&inner, env.item->type), NULL};
    inner.env.self = trait.self;
    if (!env.item->trait)
        return type_tuple(c->sema, &trait.self, 1);
    return resolve_trait(&inner, env.item->trait, trait.self, &trait) ? env_key(c, trait) : c->sema->error;
}

static const Type *header_pattern(Checker *c, Impl *impl) {
    if (impl->header)
        return impl->header;
    impl->header = c->sema->error; // while it is resolved, it matches nothing
    Env env = env_new(c, impl->item, NULL);
    for (uint32_t i = 0; i < impl->item->generics.count; i++) {
        Type *placeholder = (Type *)new_variable(c, MAY_BE_PLACEHOLDER);
        placeholder->length = i;
        env.args[i] = placeholder;
    }
    uint32_t deferred = c->instance->deferred.count;
    const Type *header = impl_header(c, env);
    if (c->instance->deferred.count > deferred)
        header = report(c, impl->item->span, "an impl's header can name its generics, but not compute with them")->type;
    c->instance->deferred.count = deferred;
    return impl->header = header;
}

static Match weaker(Match a, Match b) {
    return a < b ? a : b;
}

static Match match_type(const Type *pattern, const Type *type, const Type **args) {
    if (pattern == type)
        return MATCH_YES;
    if (pattern->kind == TYPE_VARIABLE && pattern->may_be == MAY_BE_PLACEHOLDER && args) {
        const Type **arg = &args[pattern->length];
        if (!*arg)
            *arg = type;
        return match_type(*arg, type, NULL);
    }
    if (type->kind == TYPE_VARIABLE)
        return admits(type->may_be, pattern) ? MATCH_MAYBE : MATCH_NO;
    if (pattern->kind == TYPE_VARIABLE)
        return admits(pattern->may_be, type) ? MATCH_MAYBE : MATCH_NO;
    if (!type_same_shape(pattern, type))
        return MATCH_NO;
    Match match = MATCH_YES;
    for (uint32_t i = 0; match && i < type->args.count; i++)
        match = weaker(match, match_type(pattern->args.items[i], type->args.items[i], args));
    return match;
}

// What the impls of a trait say about Self and the arguments in `env`.
typedef struct {
    unsigned count;
    Match best;
    bool takes_integer;
    Impl *impl;
    Env env;
} Candidates;

static Candidates find_candidates(Checker *c, const AstItem *trait, Env env) {
    Candidates found = {0};
    const Type *self = resolved(c, env.self);
    for (unsigned bucket = 0; bucket < 2; bucket++) {
        Impls impls = impls_for(c->sema, trait, self, bucket);
        FOR_EACH (impl, impls) {
            Env candidate;
            Match match = match_impl(c, *impl, self, env.args, &candidate);
            if (!match)
                continue;
            bool takes_integer = found.takes_integer || (*impl)->header->args.items[0]->kind != TYPE_FLOAT;
            found =
                (Candidates){found.count + 1, match > found.best ? match : found.best, takes_integer, *impl, candidate};
        }
    }
    return found;
}

static Match implements(Checker *c, const AstItem *trait, Env env) {
    Sema *sema = c->sema;
    env.item = trait;
    const void *key[] = {trait, env_key(c, env)};
    const Type *self = resolved(c, env.self);
    if (key[1] == sema->error || map_get(&sema->conformances, (const void *)key, sizeof key))
        return MATCH_YES;
    if (self->kind == TYPE_VARIABLE && !type_is_literal(self))
        return MATCH_MAYBE;
    if (sema->bound_depth == MAX_BOUND_DEPTH)
        return MATCH_NO;
    sema->bound_depth++;
    Match match = find_candidates(c, trait, env).best;
    sema->bound_depth--;
    if (match == MATCH_YES)
        *map_slot(sema->arena, &sema->conformances, (const void *)key, sizeof key) = sema;
    return match;
}

// Binds the variables in `wanted` that are among `own` to the parts of `given` that stand where they do.
static void bind_own(Checker *c, const Type *wanted, const Type *given, Types own) {
    FOR_EACH (variable, own)
        if (wanted == *variable && !wanted->binding)
            unify(c, wanted, given);
    for (uint32_t i = 0; wanted->has_variable && type_same_shape(wanted, given) && i < wanted->args.count; i++)
        bind_own(c, wanted->args.items[i], given->args.items[i], own);
}

static Match match_signature(Checker *owner, const AstPath *bound, const Type *self, Types own) {
    const Type *callable = find_callable(owner, self);
    self = resolved(owner, self);
    if (!callable)
        return self->kind == TYPE_VARIABLE && !type_is_literal(self) ? MATCH_MAYBE : MATCH_NO;
    uint32_t deferred = owner->instance->deferred.count;
    const Type *given = signature_of(owner, callable);
    bind_own(owner, signature_of_bound(owner, bound), given, own);
    Match match = match_type(signature_of_bound(owner, bound), given, NULL);
    owner->instance->deferred.count = deferred; // the impl may not be the one that applies
    return match;
}

// `own` are the generics that the header left open, which only a signature can decide. So signatures come first.
static Match match_bounds(Checker *c, Env env, Types own) {
    Match match = MATCH_YES;
    Checker inner = checker_in(c, env, (Span){0});
    for (uint32_t i = 0; i < env.item->generics.count; i++)
        FOR_EACH (bound, env.item->generics.items[i].bounds)
            if (match && (*bound)->signature)
                match = weaker(match, match_signature(&inner, *bound, env.args[i], own));
    for (uint32_t i = 0; i < env.item->generics.count; i++) {
        FOR_EACH (bound, env.item->generics.items[i].bounds) {
            Env trait;
            if (match && !(*bound)->signature && resolve_trait(&inner, *bound, env.args[i], &trait))
                match = weaker(match, implements(c, trait.item, trait));
        }
    }
    return match;
}

Match match_impl(Checker *c, Impl *impl, const Type *self, const Type *const *trait_args, Env *env) {
    const Type *header = header_pattern(c, impl);
    if (header->kind == TYPE_ERROR)
        return MATCH_NO;
    uint32_t count = impl->item->generics.count;
    *env = (Env){impl->item, self, NEW_ARRAY(c->sema->arena, const Type *, count)};
    Match match = match_type(header->args.items[0], self, env->args);
    for (uint32_t i = 1; trait_args && match && i < header->args.count; i++)
        match = weaker(match, match_type(header->args.items[i], resolved(c, trait_args[i - 1]), env->args));
    Types own = {0};
    for (uint32_t i = 0; match && i < count; i++) {
        if (!env->args[i]) {
            env->args[i] = new_variable(c, MAY_BE_ANY);
            list_push(c->sema->arena, &own, env->args[i]);
        }
    }
    return match ? weaker(match, match_bounds(c, *env, own)) : MATCH_NO;
}

static const Type *substitute(Checker *c, const Type *pattern, const Type *const *args) {
    if (pattern->kind == TYPE_VARIABLE)
        return pattern->may_be == MAY_BE_PLACEHOLDER ? args[pattern->length] : new_variable(c, MAY_BE_ANY);
    if (!pattern->has_variable)
        return pattern;
    const Type **parts = NEW_ARRAY(c->sema->arena, const Type *, pattern->args.count);
    for (uint32_t i = 0; i < pattern->args.count; i++)
        parts[i] = substitute(c, pattern->args.items[i], args);
    return type_with_args(c->sema, pattern, parts, pattern->args.count);
}

static void adopt_part(Checker *c, const Type *pattern, const Type *type, const Env *env) {
    if (resolved(c, type)->has_variable)
        unify(c, substitute(c, pattern, env->args), type);
}

void adopt_impl(Checker *c, const Impl *impl, const Env *env, const Type *const *trait_args) {
    adopt_part(c, impl->header->args.items[0], env->self, env);
    for (uint32_t i = 1; trait_args && i < impl->header->args.count; i++)
        adopt_part(c, impl->header->args.items[i], trait_args[i - 1], env);
    if (env_key(c, *env)->has_variable)
        infer_from_callables(c, *env);
}

Match select_impl(Checker *c, const AstItem *trait, Env env, Env *impl) {
    const Type *self = resolved(c, env.self);
    if (self->kind == TYPE_VARIABLE && !type_is_literal(self))
        return MATCH_MAYBE;
    Candidates found = find_candidates(c, trait, env);
    if (found.count > 1 && self->kind == TYPE_VARIABLE && !found.takes_integer)
        unify(c, self, new_variable(c, MAY_BE_FLOAT)); // `sqrt(2)`
    if (found.count != 1)
        return found.count ? MATCH_MAYBE : MATCH_NO;
    adopt_impl(c, found.impl, &found.env, env.args);
    *impl = found.env;
    return MATCH_YES;
}

bool require_trait(Checker *c, const AstItem *trait, Env env, Span span) {
    if (implements(c, trait, env))
        return true;
    env.item = trait;
    return refuse(c, span, "`%s` does not implement `%s`", TEXT(c, env.self),
                  generic_text(c->sema->arena, trait->name, env_args(env)));
}

bool require_bound(Checker *c, Checker *owner, const AstPath *bound, const Type *self, Span span) {
    Env trait;
    if (bound->signature)
        return require_signature(c, signature_of_bound(owner, bound), self, span);
    return !resolve_trait(owner, bound, self, &trait) || require_trait(c, trait.item, trait, span);
}

static bool check_bound(Checker *c, Checker *owner, const AstPath *bound, uint32_t generic, Span span) {
    const AstItem *item = owner->env.item;
    if (require_bound(c, owner, bound, owner->env.args[generic], span))
        return true;
    diag_note(c->sema->diags, bound->span, "`%s` requires it of `%s`", item->name, generic_at(item, generic)->name);
    return false;
}

bool check_bounds(Checker *c, Env env, Span span) {
    Checker inner = checker_in(c, env, span);
    for (uint32_t i = 0; i < generic_count(env.item); i++) {
        const AstGeneric *generic = generic_at(env.item, i);
        if (generic->value_type && is_error(generic_value(&inner, i, generic->span)))
            return false;
        FOR_EACH (bound, generic->bounds)
            if (!check_bound(c, &inner, *bound, i, span))
                return false;
    }
    return true;
}

bool check_signatures(Checker *c, Env env, Span span) {
    Checker inner = checker_in(c, env, span);
    for (uint32_t i = 0; i < generic_count(env.item); i++) {
        const Type *arg = resolved(c, env.args[i]);
        FOR_EACH (bound, generic_at(env.item, i)->bounds)
            if ((*bound)->signature && (arg->kind != TYPE_VARIABLE || type_is_literal(arg)) &&
                !check_bound(c, &inner, *bound, i, span))
                return false;
    }
    return true;
}

// A closure may meet a trait's bound through the one impl that can apply, whose own bounds then give its signature.
static void infer_from_bound(Checker *owner, const AstPath *bound, const Type *arg) {
    const Type *callable = find_callable(owner, arg);
    Env trait, impl;
    if (bound->signature && callable)
        unify_signatures(owner, signature_of_bound(owner, bound), signature_of(owner, callable));
    else if (!bound->signature && holds_open_callable(arg) && resolve_trait(owner, bound, arg, &trait))
        select_impl(owner, trait.item, trait, &impl);
}

void infer_from_callables(Checker *c, Env env) {
    Checker inner = checker_in(c, env, (Span){0});
    if (c->sema->bound_depth == MAX_BOUND_DEPTH)
        return;
    c->sema->bound_depth++;
    for (uint32_t i = 0; i < generic_count(env.item); i++)
        FOR_EACH (bound, generic_at(env.item, i)->bounds)
            infer_from_bound(&inner, *bound, resolved(c, env.args[i]));
    c->sema->bound_depth--;
}

void narrow_by_bounds(Checker *c, Env env) {
    Env trait, impl;
    if (env.item->parent && env.item->parent->kind == ITEM_TRAIT)
        select_impl(c, env.item->parent, env, &impl);
    Checker inner = checker_in(c, env, (Span){0});
    for (uint32_t i = 0; i < generic_count(env.item); i++) {
        FOR_EACH (bound, generic_at(env.item, i)->bounds)
            if (type_is_literal(resolved(c, env.args[i])) && !(*bound)->signature &&
                resolve_trait(&inner, *bound, env.args[i], &trait))
                select_impl(c, trait.item, trait, &impl);
    }
}
