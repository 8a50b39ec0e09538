// Generic arguments: binding them for an item, and reading them inside it.
#include "sema/check/checker.h"

enum { SMALL_ENV = 16 };

static uint32_t outer_count(const AstItem *item) {
    return item->parent ? item->parent->generics.count : 0;
}

uint32_t generic_count(const AstItem *item) {
    return outer_count(item) + item->generics.count;
}

const AstGeneric *generic_at(const AstItem *item, uint32_t index) {
    uint32_t outer = outer_count(item);
    return index < outer ? &item->parent->generics.items[index] : &item->generics.items[index - outer];
}

Types env_args(Env env) {
    uint32_t count = env.item->generics.count;
    return (Types){env.args + outer_count(env.item), count, count};
}

const Type *env_key(Checker *c, Env env) {
    uint32_t count = generic_count(env.item);
    const Type *small[SMALL_ENV],
        **parts = count < SMALL_ENV ? small : NEW_ARRAY(c->sema->arena, const Type *, count + 1);
    parts[0] = env.self ? resolved(c, env.self) : c->sema->unit;
    for (uint32_t i = 0; i < count; i++)
        parts[i + 1] = resolved(c, env.args[i]);
    return type_tuple(c->sema, parts, count + 1);
}

Env env_new(Checker *c, const AstItem *item, const Env *outer) {
    Env env = {item, outer ? outer->self : NULL, NEW_ARRAY(c->sema->arena, const Type *, generic_count(item))};
    for (uint32_t i = 0; i < generic_count(item); i++)
        env.args[i] = outer && i < outer_count(item) ? outer->args[i] : c->sema->unit;
    return env;
}

Env env_of_type(const Type *type) {
    return (Env){type->item, type, type->args.items};
}

Checker checker_in(const Checker *c, Env env, Span use) {
    return (Checker){.sema = c->sema,
                     .instance = c->instance,
                     .env = env,
                     .origin = c->origin.begin ? c->origin : use,
                     .is_checked = true,
                     .is_comptime = true};
}

void prepare_bindings(Checker *c) {
    const AstItem *item = c->env.item;
    if (!c->bindings)
        c->bindings =
            NEW_ARRAY(c->sema->arena, Binding, item->slot_count + (item->parent ? item->parent->slot_count : 0));
}

Binding *binding_of(Checker *c, const Symbol *symbol) {
    prepare_bindings(c);
    return &c->bindings[symbol->index];
}

static const Type *bind_generic(Checker *c, Env env, const AstGeneric *generic, const AstType *given, bool use_defaults,
                                Span span) {
    if (!given && !(generic->fallback && use_defaults))
        return new_variable(c, MAY_BE_ANY);
    Checker inner = checker_in(c, env, span);
    const Type *value_type = generic->value_type ? check_type(&inner, generic->value_type) : NULL;
    if (given)
        return resolve_argument(c, given, value_type);
    const Type *fallback = resolve_argument(&inner, generic->fallback, value_type);
    bool is_record = env.item->kind == ITEM_STRUCT || env.item->kind == ITEM_ENUM;
    if (env.item->kind != ITEM_FUNCTION && !(is_record && c->is_naming_value))
        return fallback;
    Type *variable = (Type *)new_variable(c, MAY_BE_ANY); // the arguments or fields may yet say otherwise
    variable->fallback = fallback;
    return variable;
}

// A function's list that starts with a value passes over the types before it, as `plane_sum::<8>` does.
static uint32_t first_given(const AstItem *item, AstTypes given) {
    if (item->kind != ITEM_FUNCTION || given.count == 0 || given.items[0]->kind != AST_TYPE_VALUE)
        return 0;
    for (uint32_t i = 0; i + given.count <= item->generics.count; i++)
        if (item->generics.items[i].value_type)
            return i;
    return 0;
}

void bind_generics(Checker *c, Env *env, const AstSegment *segment, bool use_defaults, Span span) {
    const AstItem *item = env->item;
    AstTypes given = segment ? segment->args : (AstTypes){0};
    if (given.count > item->generics.count)
        report_extra_generics(c, item->name, given, item->generics.count);
    uint32_t first = first_given(item, given);
    for (uint32_t i = 0; i < item->generics.count; i++) {
        const AstType *own = i >= first && i - first < given.count ? given.items[i - first] : NULL;
        env->args[outer_count(item) + i] = bind_generic(c, *env, &item->generics.items[i], own, use_defaults, span);
    }
}

Expr *generic_value(Checker *c, uint32_t index, Span span) {
    const AstGeneric *generic = generic_at(c->env.item, index);
    const Type *arg = known(c, c->env.args[index], span);
    const Type *type = concrete(c, check_type(c, generic->value_type), span);
    if (arg->kind == TYPE_ERROR || !complete_type(c, type, span))
        return poison(c, span);
    if (arg->kind == TYPE_VALUE && arg->value->type == type)
        return constant(c, span, arg->value);
    bool is_integer = arg->kind == TYPE_VALUE && arg->value->type->kind == TYPE_INT && type->kind == TYPE_INT;
    if (is_integer && integer_fits(type, value_integer(arg->value)))
        return integer_constant(c, span, type, value_integer(arg->value));
    return report(c, span, "`%s` is a `%s`, so it cannot be `%s`", generic->name, TEXT(c, type), TEXT(c, arg));
}

static const Type *concrete_argument(Checker *c, const Env *env, const char *name, const Type *arg, Span span) {
    if (!can_infer(c, arg) && !c->instance->function.has_errors)
        report(c, span, "cannot infer `%s` of `%s`; give it with `::<...>`", name, env->item->name);
    return concrete(c, arg, span);
}

bool make_concrete(Checker *c, Env *env, Span span) {
    if (env->self)
        env->self = concrete_argument(c, env, "Self", env->self, span);
    for (uint32_t i = 0; i < generic_count(env->item); i++)
        env->args[i] = concrete_argument(c, env, generic_at(env->item, i)->name, env->args[i], span);
    if (env_key(c, *env)->kind != TYPE_ERROR)
        return true;
    poison(c, span);
    return false;
}
