// What a path in an expression or a pattern names: a value, a function or a variant.
#include "sema/check/checker.h"

static Named named_value(Expr *value) {
    return (Named){.kind = NAMES_VALUE, .value = value};
}

Expr *read_binding(Checker *c, const Binding *binding, Span span) {
    Expr *value = read_local(c, binding->local, span);
    return binding->is_captured && !is_error(value) ? dereference(c, value) : value;
}

static Expr *local_value(Checker *c, const Symbol *symbol, Span span, const Type *expected) {
    const Binding *binding = binding_of(c, symbol);
    if (binding->is_untyped)
        return untyped_integer(c, span, binding->integer, expected);
    if (binding->constant) {
        Expr *value = as_value(c, binding->constant, span);
        value->declared_at = binding->declared_at;
        return value;
    }
    if (binding->local)
        return read_binding(c, binding, span);
    if (c->instance->function.has_errors)
        return poison(c, span);
    return report(c, span, "`%s` is not known at compile time", symbol->name);
}

static Expr *const_value(Checker *c, Env env, Span span, const Type *expected) {
    Checker inner = checker_in(c, env, span);
    if (!env.item->type)
        return as_value(c, check_expr(&inner, env.item->value, NULL), span);
    if (expected && env_key(c, env)->has_variable) // `Wrapper::EMPTY`, with no generic arguments
        unify(c, check_type(&inner, env.item->type), expected);
    if (!prepare_callee(c, &env, span))
        return poison(c, span);
    Builtin id;
    if (!builtin_of(env.item, &id))
        return const_instance(c, env, span);
    Expr *use = new_expr(c, EXPR_CALL, span, check_type(&inner, env.item->type));
    Expr *answer = answer_builtin(c, id, env, use);
    if (answer)
        return answer;
    return check_where_used(c, env.item, span) && finish_builtin(c, id, env, use) ? use : poison(c, span);
}

static Named named_type(Checker *c, const Type *type, const AstPath *path) {
    type = known(c, type, path->span);
    if (type->kind == TYPE_STRUCT && !type_is_callable(type))
        return (Named){.kind = NAMES_VARIANT, .type = type};
    if (type->kind == TYPE_ERROR)
        return named_value(poison(c, path->span));
    return named_value(report(c, path->span, "expected a value, but `%s` is a type", TEXT(c, type)));
}

static Named named_item(Checker *c, Env env, const AstPath *path, const Type *expected) {
    if (env.item->kind == ITEM_FUNCTION)
        return (Named){.kind = NAMES_FUNCTION, .function = env};
    if (env.item->kind == ITEM_CONST)
        return named_value(const_value(c, env, path->span, expected));
    return named_type(c, associated_type(c, env, path->span), path);
}

// A member imported from a trait is for whichever type its use turns out to need.
static Named named_global(Checker *c, const AstItem *item, const AstPath *path) {
    Env outer = {0};
    if (item->parent) {
        outer = env_new(c, item->parent, NULL);
        outer.self = new_variable(c, MAY_BE_ANY);
        bind_generics(c, &outer, NULL, false, path->span);
    }
    Env env = env_new(c, item, &outer);
    bind_generics(c, &env, &path->segments.items[path->head], true, path->span);
    return named_item(c, env, path, NULL);
}

static Named named_head(Checker *c, const AstPath *path, const Type *expected) {
    const Symbol *symbol = path->symbol;
    const AstSegment *segment = &path->segments.items[path->head];
    bool is_value = symbol->kind == SYMBOL_GENERIC && generic_at(c->env.item, symbol->index)->value_type;
    if ((is_value || symbol->kind == SYMBOL_LOCAL) && segment->args.count)
        return named_value(report(c, segment->span, "`%s` takes no generic arguments", segment->name));
    if (symbol->kind == SYMBOL_LOCAL)
        return named_value(local_value(c, symbol, path->span, expected));
    if (is_value)
        return named_value(generic_value(c, symbol->index, path->span));
    if (symbol->kind == SYMBOL_VARIANT) {
        Env env = env_new(c, symbol->item, NULL);
        bind_generics(c, &env, segment, true, path->span);
        const Type *type = type_of_item(c->sema, env);
        return type->kind == TYPE_ERROR ? named_value(poison(c, path->span))
                                        : (Named){.kind = NAMES_VARIANT, .type = type, .variant = symbol->index};
    }
    if (symbol->kind == SYMBOL_ITEM && (symbol->item->kind == ITEM_FUNCTION || symbol->item->kind == ITEM_CONST))
        return named_global(c, symbol->item, path);
    return named_type(c, resolve_path_type(c, path, path->segments.count), path);
}

static Named named_member(Checker *c, const AstPath *path, const Type *expected) {
    uint32_t last = path->segments.count - 1;
    const Type *owner = path_has_trait(path, last) ? NULL : known(c, resolve_path_type(c, path, last), path->span);
    const AstSegment *segment = &path->segments.items[last];
    if (owner && owner->kind != TYPE_ERROR && index_is_probe(INDEX(c), segment->span))
        offer_members(c, owner, false);
    for (uint32_t i = 0; owner && owner->kind == TYPE_ENUM && i < owner->item->variants.count; i++) {
        if (owner->item->variants.items[i].name == segment->name) {
            index_mention(INDEX(c), segment->span, entity_of_variant(owner->item, i));
            return (Named){.kind = NAMES_VARIANT, .type = owner, .variant = i};
        }
    }
    Env member;
    if (c->is_blocked || !resolve_member(c, path, last, owner, &member))
        return named_value(poison(c, path->span));
    index_mention(INDEX(c), segment->span, entity_of_item(member.item));
    return named_item(c, member, path, expected);
}

static Named resolve_expecting(Checker *c, const AstPath *path, const Type *expected) {
    if (!path->symbol && !path->self_type)
        return named_value(poison(c, path->span));
    bool is_head = path->symbol && path->head + 1 == path->segments.count;
    bool was_naming_value = c->is_naming_value;
    c->is_naming_value = true;
    Named named = is_head ? named_head(c, path, expected) : named_member(c, path, expected);
    c->is_naming_value = was_naming_value;
    if (!c->is_blocked)
        return named;
    c->is_blocked = false;
    return named_value(report(c, path->span, "cannot infer the type here; write it out"));
}

Named resolve_named(Checker *c, const AstPath *path) {
    return resolve_expecting(c, path, NULL);
}

Expr *check_path(Checker *c, const AstExpr *ast, const Type *expected) {
    Named named = resolve_expecting(c, ast->path, expected);
    if (named.kind == NAMES_VALUE)
        return named.value;
    if (named.kind == NAMES_FUNCTION)
        return function_value(c, named.function, ast->span);
    if (!require_shape(c, named, SHAPE_UNIT, ast->span))
        return poison(c, ast->span);
    return check_constructor(c, named, (AstExprs){0}, ast->span, expected);
}
