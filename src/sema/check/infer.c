// Type variables: unification, defaults, and types whose resolution has to wait.
//
// A callee's signature is resolved before its generics are inferred. A part that needs one of them, such as `M::In` or
// `N * 2`, becomes a variable and is deferred until that generic is known.
#include "sema/check/checker.h"

struct Deferred {
    Checker checker;
    const AstType *type;
    const AstExpr *value;
    const Type *wanted, *result;
    const Type *tried_with; // the key of the checker's generics at the last attempt
    bool is_done;
};

const Type *new_variable(Checker *c, VariableKind may_be) {
    Type *type = NEW(c->sema->arena, Type);
    *type = (Type){.kind = TYPE_VARIABLE, .may_be = may_be, .has_variable = true, .weight = 1};
    return type;
}

static const Type *follow(const Type *type) {
    const Type *end = type;
    while (end->binding)
        end = end->binding;
    while (type->binding) {
        Type *step = (Type *)type;
        type = step->binding;
        step->binding = end;
    }
    return end;
}

// The result is kept, and limited: variables that are each bound to a pair of the next would double it at every step.
static const Type *resolve_binding(Checker *c, Type *variable) {
    const Type *type = resolved(c, follow(variable));
    if (type->weight > MAX_TYPE_WEIGHT && type != variable->binding)
        type = report(c, c->instance->env.item->span,
                      "a type here is built from more than %d others, which is the limit", MAX_TYPE_WEIGHT)
                   ->type;
    return variable->binding = type;
}

const Type *replace_bound_variables(Checker *c, const Type *type) {
    if (type->binding)
        return resolve_binding(c, (Type *)type);
    if (type->kind == TYPE_VARIABLE)
        return type;
    const Type **args = NULL;
    for (uint32_t i = 0; i < type->args.count; i++) {
        const Type *arg = resolved(c, type->args.items[i]);
        if (arg != type->args.items[i] && !args)
            args = (const Type **)arena_copy(c->sema->arena, (void *)type->args.items, type->args.count * sizeof *args);
        if (args)
            args[i] = arg;
    }
    return args ? type_with_args(c->sema, type, args, type->args.count) : type;
}

// The first variable in a resolved type that is `wanted`, or any if that is NULL.
static const Type *find_variable(const Type *type, const Type *wanted) {
    if (type->kind == TYPE_VARIABLE)
        return !wanted || type == wanted ? type : NULL;
    const Type *found = NULL;
    for (uint32_t i = 0; type->has_variable && !found && i < type->args.count; i++)
        found = find_variable(type->args.items[i], wanted);
    return found;
}

bool admits(VariableKind may_be, const Type *type) {
    if (may_be == MAY_BE_ANY || type->kind == TYPE_ERROR)
        return true;
    if (type->kind == TYPE_VARIABLE)
        return type->may_be == may_be || type->may_be == MAY_BE_ANY || type->may_be == MAY_BE_NUMBER ||
               may_be == MAY_BE_NUMBER || type->may_be == MAY_BE_PLACEHOLDER;
    return type->kind == TYPE_INT ? may_be != MAY_BE_FLOAT : type->kind == TYPE_FLOAT && may_be != MAY_BE_INTEGER;
}

static bool bind_variable(const Type *variable, const Type *type) {
    if (!admits(variable->may_be, type) || find_variable(type, variable))
        return false;
    if (type->kind == TYPE_VARIABLE && variable->may_be > type->may_be)
        ((Type *)type)->may_be = variable->may_be;
    if (type->kind == TYPE_VARIABLE && !type->fallback)
        ((Type *)type)->fallback = variable->fallback;
    if (type->kind == TYPE_VARIABLE)
        ((Type *)type)->is_widened |= variable->is_widened;
    ((Type *)variable)->binding = type;
    return true;
}

bool type_same_shape(const Type *a, const Type *b) {
    return a->kind == b->kind && a->item == b->item && a->is_mutable == b->is_mutable && a->args.count > 0 &&
           a->args.count == b->args.count;
}

bool unify(Checker *c, const Type *a, const Type *b) {
    a = resolved(c, a);
    b = resolved(c, b);
    if (a == b)
        return true;
    if (a->kind == TYPE_VARIABLE || b->kind == TYPE_VARIABLE)
        return a->kind == TYPE_VARIABLE ? bind_variable(a, b) : bind_variable(b, a);
    if (a->kind == TYPE_ERROR || b->kind == TYPE_ERROR)
        return true;
    if (!type_same_shape(a, b))
        return false;
    for (uint32_t i = 0; i < a->args.count; i++)
        if (!unify(c, a->args.items[i], b->args.items[i]))
            return false;
    return true;
}

bool narrow_to_integer(Checker *c, const Type *type) {
    type = resolved(c, type);
    if (type->kind == TYPE_VARIABLE && type->may_be == MAY_BE_NUMBER)
        ((Type *)type)->may_be = MAY_BE_INTEGER;
    return admits(MAY_BE_INTEGER, type);
}

void widen_default(Checker *c, const Type *type) {
    type = resolved(c, type);
    if (type->kind == TYPE_VARIABLE)
        ((Type *)type)->is_widened = true;
}

void note_division(Checker *c, const Type *type) {
    if (resolved(c, type)->may_be == MAY_BE_NUMBER)
        list_push(c->sema->arena, &c->instance->divided, type);
}

void settle_divisions(Checker *c, uint32_t first) {
    while (c->instance->divided.count > first)
        narrow_to_integer(c, c->instance->divided.items[--c->instance->divided.count]);
}

const Type *defer(Checker *c, const AstType *type, const AstExpr *value, const Type *wanted) {
    Deferred *deferred = NEW(c->sema->arena, Deferred);
    *deferred = (Deferred){*c, type, value, wanted, new_variable(c, MAY_BE_ANY), env_key(c, c->env), false};
    deferred->checker.is_blocked = false;
    list_push(c->sema->arena, &c->instance->deferred, deferred);
    return deferred->result;
}

static void retry(Deferred *deferred) {
    Checker *c = &deferred->checker;
    if (deferred->is_done || env_key(c, c->env) == deferred->tried_with)
        return;
    deferred->is_done = true;                                         // if it is still blocked, it is deferred anew
    const Type *type = deferred->type ? check_type(c, deferred->type) //
                                      : resolve_value(c, deferred->value, deferred->wanted);
    if (unify(c, type, deferred->result))
        return;
    Span use = c->origin.begin ? c->origin : deferred->type ? deferred->type->span : deferred->value->span;
    c->origin = (Span){0};
    report_mismatch(c, use, type, deferred->result);
}

void retry_deferred(Checker *c, uint32_t first) {
    Instance *instance = c->instance;
    for (uint32_t i = first; i < instance->deferred.count; i++)
        retry(instance->deferred.items[i]);
    while (instance->deferred.count > first && instance->deferred.items[instance->deferred.count - 1]->is_done)
        instance->deferred.count--;
}

void apply_fallback(Checker *c, const Type *type) {
    type = resolved(c, type);
    if (type->fallback)
        unify(c, type, type->fallback);
}

const Type *defaulted(Checker *c, const Type *type) {
    type = resolved(c, type);
    if (type_is_literal(type) && type->may_be == MAY_BE_FLOAT)
        return type->is_widened ? PRIMITIVE(c, F64) : PRIMITIVE(c, F32);
    if (type_is_literal(type))
        return PRIMITIVE(c, I32);
    if (!type->has_variable || type->kind == TYPE_VARIABLE)
        return type->fallback ? defaulted(c, type->fallback) : type;
    const Type **args = NEW_ARRAY(c->sema->arena, const Type *, type->args.count);
    for (uint32_t i = 0; i < type->args.count; i++)
        args[i] = defaulted(c, type->args.items[i]);
    return type_with_args(c->sema, type, args, type->args.count);
}

static void default_literals(Checker *c, const Type *type) {
    apply_fallback(c, type);
    type = resolved(c, type);
    if (type_is_literal(type))
        bind_variable(type, defaulted(c, type));
    for (uint32_t i = 0; type->has_variable && i < type->args.count; i++)
        default_literals(c, type->args.items[i]);
}

// Forces the deferred types that would tell what `variable` is; with NULL, all of them.
static void force_deferred(Checker *c, const Type *variable) {
    for (uint32_t i = 0; i < c->instance->deferred.count; i++) {
        Deferred *deferred = c->instance->deferred.items[i];
        if (deferred->is_done || (variable && !find_variable(resolved(c, deferred->result), variable)))
            continue;
        default_literals(c, env_key(c, deferred->checker.env));
        retry(deferred);
        variable = variable ? follow(variable) : NULL;
        if (variable && variable->kind != TYPE_VARIABLE)
            return;
    }
}

void finish_deferred(Checker *c) {
    check_waiting_closures(c);
    retry_deferred(c, 0);
    force_deferred(c, NULL);
    c->instance->deferred.count = 0;
}

static bool is_open(Checker *c, const Type *type) {
    return resolved(c, type)->kind == TYPE_VARIABLE;
}

// Tries ever more forceful ways, so that as few literals as possible lose their choice.
bool can_infer(Checker *c, const Type *variable) {
    if (is_open(c, variable))
        retry_deferred(c, 0);
    if (is_open(c, variable))
        check_ready_closures(c);
    if (is_open(c, variable))
        force_deferred(c, follow(variable));
    if (is_open(c, variable) && !type_is_literal(follow(variable)))
        force_deferred(c, NULL);
    if (is_open(c, variable))
        default_literals(c, variable);
    return !is_open(c, variable);
}

static void force(Checker *c, const Type *variable, const Type *whole, Span span) {
    if (can_infer(c, variable))
        return;
    if (whole->kind == TYPE_VARIABLE && !c->instance->function.has_errors)
        report(c, span, "cannot infer the type here; write it out");
    else if (!c->instance->function.has_errors)
        report(c, span, "cannot infer all of `%s`; write the type out", TEXT(c, whole));
    bind_variable(follow(variable), c->sema->error);
}

const Type *known(Checker *c, const Type *type, Span span) {
    type = resolved(c, type);
    if (type->kind == TYPE_VARIABLE)
        force(c, type, type, span);
    return resolved(c, type);
}

const Type *concrete(Checker *c, const Type *type, Span span) {
    for (type = resolved(c, type); type->has_variable; type = resolved(c, type))
        force(c, find_variable(type, NULL), type, span);
    return type;
}
