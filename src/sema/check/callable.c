// The types of closures and of functions used as values, and the `Fn` bounds that they meet.
//
// Each is a struct of its own, so a call through one is direct. Its signature is among the type's arguments, where
// unification infers it like any other.
#include "sema/check/checker.h"

Callable *new_callable(Checker *c, const char *name, Span span) {
    Callable *callable = NEW(c->sema->arena, Callable);
    callable->item = (AstItem){.kind = ITEM_CALLABLE, .name = name, .span = span, .module = c->env.item->module};
    list_push(c->sema->arena, &callable->item.variants, (AstVariant){.name = name, .span = span});
    return callable;
}

const Type *type_of_callable(Checker *c, const Callable *callable, Types args) {
    return type_with_args(c->sema, &(Type){.kind = TYPE_STRUCT, .item = &callable->item}, args.items, args.count);
}

// ---- Functions as values

static const Callable *callable_function(Checker *c, const AstItem *function) {
    void **slot = map_slot_at(c->sema->arena, &c->sema->function_values, function);
    if (!*slot) {
        Callable *callable = new_callable(c, arena_format(c->sema->arena, "fn %s", function->name), function->span);
        callable->function = function;
        *slot = callable;
    }
    return *slot;
}

Expr *function_value(Checker *c, Env function, Span span) {
    const AstItem *item = function.item;
    Builtin id;
    if (item->function_kind == FUNCTION_KERNEL)
        return report(c, span, "kernel `%s` is not a value; pass a closure that launches it", item->name);
    if (builtin_of(item, &id) && builtin_table[id].flags & BUILTIN_TAKES_FORMAT)
        return report(c, span, "`%s` is not a value, as it takes a format; pass a closure that calls it", item->name);
    Checker inner = checker_in(c, function, span);
    Types params = {0};
    FOR_EACH (param, item->params)
        list_push(c->sema->arena, &params, check_type(&inner, param->type));
    const Type *args[] = {type_tuple(c->sema, params.items, params.count), check_type(&inner, item->type),
                          env_key(c, function)};
    const Type *type = type_of_callable(c, callable_function(c, item), (Types){args, COUNT_OF(args), COUNT_OF(args)});
    return type->kind == TYPE_ERROR ? poison(c, span) : fold(c, new_expr(c, EXPR_AGGREGATE, span, type));
}

Env function_of_value(Checker *c, const Type *type) {
    const AstItem *item = callable_of(type)->function;
    const Type **key = type->args.items[CALLABLE_REST]->args.items;
    Env env = env_new(c, item, NULL);
    env.self = item->parent ? key[0] : NULL;
    for (uint32_t i = 0; i < generic_count(item); i++)
        env.args[i] = key[i + 1];
    return env;
}

// ---- Signatures

const Type *find_callable(Checker *c, const Type *type) {
    type = resolved(c, type);
    while (type->kind == TYPE_REF)
        type = type->element;
    return type_is_callable(type) ? type : NULL;
}

bool holds_open_callable(const Type *type) {
    if (!type->has_variable || type_is_callable(type))
        return type->has_variable;
    FOR_EACH (arg, type->args)
        if (holds_open_callable(*arg))
            return true;
    return false;
}

const Type *signature_of(Checker *c, const Type *callable) {
    return type_tuple(c->sema, callable->args.items, CALLABLE_REST);
}

const Type *signature_of_bound(Checker *owner, const AstPath *bound) {
    const Type *parts[] = {check_type(owner, bound->signature), check_type(owner, bound->signature->element)};
    return type_tuple(owner->sema, parts, COUNT_OF(parts));
}

bool unify_signatures(Checker *c, const Type *wanted, const Type *given) {
    if (wanted->kind == TYPE_ERROR || given->kind == TYPE_ERROR)
        return true;
    return unify(c, wanted->args.items[CALLABLE_PARAMS], given->args.items[CALLABLE_PARAMS]) &&
           unify(c, given->args.items[CALLABLE_RESULT], wanted->args.items[CALLABLE_RESULT]);
}

static const char *signature_text(Checker *c, const Type *signature) {
    Arena *arena = c->sema->arena;
    const Type *result = resolved(c, signature->args.items[CALLABLE_RESULT]);
    const char *params = "";
    FOR_EACH (param, signature->args.items[CALLABLE_PARAMS]->args)
        params = arena_format(arena, "%s%s%s", params, *params ? ", " : "", TEXT(c, *param));
    return type_is_unit(result) ? arena_format(arena, "Fn(%s)", params)
                                : arena_format(arena, "Fn(%s) -> %s", params, TEXT(c, result));
}

bool require_signature(Checker *c, const Type *wanted, const Type *self, Span span) {
    const Type *callable = find_callable(c, self);
    if (wanted->kind == TYPE_ERROR || resolved(c, self)->kind == TYPE_ERROR)
        return true;
    if (!callable)
        return refuse(c, span, "expected a closure or a function that is `%s`, found `%s`", signature_text(c, wanted),
                      TEXT(c, self));
    const Type *given = signature_of(c, callable);
    return unify_signatures(c, wanted, given) || refuse(c, span, "`%s` is `%s`, not `%s`", TEXT(c, callable),
                                                        signature_text(c, given), signature_text(c, wanted));
}
