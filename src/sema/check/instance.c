// Instances of functions and constants.
//
// An instance is keyed by its declaration and its generic arguments, which are interned. It enters the table before its
// body is checked, which lets a recursive call find it. A function's body waits its turn, unless comptime calls it.
// Instances are listed in order of first use, never in hash order, so that output is reproducible.
#include "sema/check/checker.h"

enum { MAX_UNITS = 1024, MAX_CLUSTER_RUDAS = 8 };

static const char *instance_name(Sema *sema, Env env) {
    const AstItem *item = env.item;
    if (!item->name)
        return "";
    const char *name = generic_text(sema->arena, item->name, env_args(env));
    if (env.self)
        return arena_format(sema->arena, "%s::%s", type_text(sema->arena, env.self), name);
    return item->module->file->is_stdlib ? arena_format(sema->arena, "%s::%s", item->module->stem, name) : name;
}

void init_instance(Sema *sema, Instance *instance, Env env) {
    *instance = (Instance){.function = {.item = env.item, .name = instance_name(sema, env)}, .env = env};
}

Checker enter_instance(Sema *sema, Instance *instance) {
    flush_trail(sema);
    sema->current = instance;
    sema->nesting++;
    bool is_unchecked = sema->options->unchecked || ast_attribute(instance->env.item->attributes, ATTRIBUTE_UNCHECKED);
    bool is_comptime = instance->env.item->kind != ITEM_FUNCTION;
    return (Checker){.sema = sema,
                     .instance = instance,
                     .env = instance->env,
                     .is_checked = is_comptime || !is_unchecked,
                     .is_comptime = is_comptime};
}

void leave_instance(Checker *c, Instance *outer) {
    finish_deferred(c);
    for (uint32_t i = 0; i < c->instance->unsettled.count; i++)
        settle(c, c->instance->unsettled.items[i]);
    for (uint32_t i = 0; i < c->instance->closures.count; i++)
        finish_closure(c->instance->closures.items[i]);
    verify_peeked(c);
    check_coverage(c);
    flush_trail(c->sema);
    c->sema->nesting--;
    c->sema->current = outer;
}

static bool is_within_limits(Checker *c, Env env, uint32_t depth, Span use) {
    if (depth > MAX_INSTANCE_DEPTH) {
        report(c, use, "instances of `%s` nest more than %d deep, which is the limit", env.item->name,
               MAX_INSTANCE_DEPTH);
        c->sema->has_given_up |= c->sema->runaway == env.item; // it branches, so there is no end of others
        c->sema->runaway = env.item;
        return false;
    }
    if (depth > DEEP_INSTANCE && ++c->sema->deep_count > MAX_DEEP_INSTANCES) {
        report(c, use, "more than %d instances nest over %d deep, which is the limit", MAX_DEEP_INSTANCES,
               DEEP_INSTANCE);
        c->sema->has_given_up = true;
        return false;
    }
    if (env_key(c, env)->weight > MAX_TYPE_WEIGHT)
        return refuse(c, use, "the generic arguments of `%s` are built from more than %d types, which is the limit",
                      env.item->name, MAX_TYPE_WEIGHT);
    size_t limit = MAX_INSTANCES * c->sema->allowance;
    if (c->sema->instance_count++ == limit) {
        report(c, use, "the program needs more than %zu instances, which is the limit", limit);
        c->sema->has_given_up = true;
    }
    return c->sema->instance_count <= limit;
}

// Finds the instance, or adds one that is still to be filled in. NULL past a limit.
static Instance *find_instance(Checker *c, Env env, Span use, bool *is_new) {
    Sema *sema = c->sema;
    const void *key[] = {env.item, env_key(c, env)};
    Instance *instance = map_get(&sema->instances, (const void *)key, sizeof key);
    *is_new = !instance;
    if (instance)
        return instance;
    bool is_generic = generic_count(env.item) || (env.item->parent && env.item->parent->kind == ITEM_TRAIT);
    if (!is_within_limits(c, env, is_generic ? c->instance->depth + 1 : 0, use))
        return NULL;
    instance = NEW(sema->arena, Instance);
    init_instance(sema, instance, env);
    instance->depth = is_generic ? c->instance->depth + 1 : 0;
    instance->function.is_generic = is_generic;
    instance->function.first_use = c->origin.begin ? c->origin : use;
    instance->function.first_user = c->instance == sema->top ? NULL : &c->instance->function;
    *map_slot(sema->arena, &sema->instances, (const void *)key, sizeof key) = instance;
    return instance;
}

static const Type *signature_type(Checker *c, const AstType *ast) {
    if (!ast)
        return c->sema->unit;
    const Type *type = concrete(c, check_type(c, ast), ast->span);
    return complete_type(c, type, ast->span) ? type : c->sema->error;
}

static uint32_t count_attribute(Checker *c, AttributeKind kind, uint32_t index) {
    const AstAttribute *attribute = ast_attribute(c->env.item->attributes, kind);
    __int128 count;
    if (!attribute || !comptime_integer(c, check_integer(c, attribute->args.items[index], "this count"), &count))
        return 0;
    if (count < 1 || count > MAX_UNITS)
        report(c, attribute->args.items[index]->span, "`%s` must be 1 to %d, not %s", attribute->name, MAX_UNITS,
               integer_text(c->sema->arena, count));
    return (uint32_t)count;
}

static void declare_cluster(Checker *c, uint32_t cluster[3]) {
    const AstAttribute *attribute = ast_attribute(c->env.item->attributes, ATTRIBUTE_CLUSTER);
    if (!attribute)
        return;
    for (uint32_t axis = 0; axis < 3; axis++)
        cluster[axis] = count_attribute(c, ATTRIBUTE_CLUSTER, axis);
    if (cluster[0] * cluster[1] * cluster[2] > MAX_CLUSTER_RUDAS)
        report(c, attribute->span, "a cluster may have at most %d rudas", MAX_CLUSTER_RUDAS);
}

static uint32_t param_index(Checker *c, const AstExpr *ast) {
    const AstItem *item = c->env.item;
    for (uint32_t i = 0; i < item->params.count; i++)
        if (item->params.items[i].pattern->symbol == ast->path->symbol)
            return i;
    report(c, ast->span, "`in_place` takes the names of two parameters");
    return 0;
}

void declare_param(Checker *c, const AstPattern *pattern, const Type *type) {
    bool is_name = pattern->kind == AST_PATTERN_BINDING;
    new_local(c, is_name ? pattern->name : NULL, pattern->span, type)->is_mutable = is_name && pattern->is_mutable;
}

static void declare_function(Checker *c) {
    const AstItem *item = c->env.item;
    Function *function = &c->instance->function;
    function->kind = item->function_kind;
    function->is_fast_math = c->sema->options->fast_math || ast_attribute(item->attributes, ATTRIBUTE_FAST_MATH);
    function->inherits_fast_math = ast_attribute(item->attributes, ATTRIBUTE_INHERIT_FAST_MATH);
    function->result = c->sema->error;
    FOR_EACH (param, item->params)
        declare_param(c, param->pattern, c->sema->error);
    function->param_count = item->params.count;
    for (uint32_t i = 0; i < item->params.count; i++) {
        const Type *type = signature_type(c, item->params.items[i].type);
        function->locals.items[i]->type = type;
    }
    function->result = signature_type(c, item->type);
    check_signature_conforms(c);
    if (function->kind == FUNCTION_KERNEL && item->type && !type_is_unit(function->result))
        report(c, item->type->span, "a kernel cannot return a value; write it to a `&mut` parameter");
    function->units = count_attribute(c, ATTRIBUTE_UNITS, 0);
    function->min_rudas = count_attribute(c, ATTRIBUTE_MIN_RUDAS, 0);
    function->has_no_lanes = ast_attribute(item->attributes, ATTRIBUTE_NO_LANES);
    declare_cluster(c, function->cluster);
    FOR_EACH (attribute, item->attributes)
        if (attribute->kind == ATTRIBUTE_IN_PLACE)
            list_push(c->sema->arena, &function->in_place,
                      (InPlace){param_index(c, attribute->args.items[0]), param_index(c, attribute->args.items[1])});
}

Function *function_instance(Checker *c, Env env, Span use) {
    bool is_new;
    Instance *instance = find_instance(c, env, use, &is_new), *outer = c->sema->current;
    if (!instance) {
        poison(c, use);
        return NULL;
    }
    if (is_new) {
        instance->function.id = c->sema->program->functions.count;
        list_push(c->sema->arena, &c->sema->program->functions, &instance->function);
        instance->state = INSTANCE_CHECKING;
        Checker inner = enter_instance(c->sema, instance);
        declare_function(&inner);
        leave_instance(&inner, outer);
        instance->state = INSTANCE_WAITING;
    }
    return &instance->function;
}

void bind_params(Checker *c, AstParams params, uint32_t first) {
    for (uint32_t i = 0; i < params.count; i++) {
        const AstPattern *pattern = params.items[i].pattern;
        Local *local = current_function(c)->locals.items[first + i];
        index_type(INDEX(c), pattern->span, local->type);
        if (pattern->kind == AST_PATTERN_BINDING)
            *binding_of(c, pattern->symbol) = (Binding){.local = local};
        else
            bind_pattern(c, c->body, pattern, read_local(c, local, pattern->span));
    }
}

// The analyses read this list, as walking every body again once it has left the cache is slow.
static void list_operations(Arena *arena, Exprs *operations, Expr *expr) {
    FOR_EACH (operand, expr->operands)
        list_operations(arena, operations, *operand);
    if (expr->kind == EXPR_CALL || expr->kind == EXPR_LAUNCH || expr->kind == EXPR_BUILTIN || expr->kind == EXPR_BORROW)
        list_push(arena, operations, expr);
}

void finish_function(Checker *c, Function *function) {
    for (uint32_t i = 0; i < function->locals.count; i++) {
        Local *local = function->locals.items[i];
        local->type = concrete(c, local->type, local->span);
        if (complete_type(c, local->type, local->span) && local->type->has_atomic && !local->is_shared)
            report(c, local->span, "`%s` cannot be copied; refer to it with `&`, or `load()` its value",
                   TEXT(c, local->type));
    }
    if (!c->instance->function.has_errors)
        list_operations(c->sema->arena, &function->operations, c->body);
}

static void check_body(Checker *c) {
    const AstItem *item = c->env.item;
    Function *function = &c->instance->function;
    c->body = new_expr(c, EXPR_BLOCK, item->value->span, function->result);
    bind_params(c, item->params, 0);
    add_operand(c, c->body, check_as(c, item->value, function->result));
    finish_deferred(c);
    settle(c, c->body);
    finish_function(c, function);
}

bool check_function(void *context, Function *function, Span use) {
    Sema *sema = context;
    Instance *instance = (Instance *)function, *outer = sema->current;
    if (instance->state == INSTANCE_DONE)
        return !function->has_errors;
    if (function->item->kind == ITEM_CALLABLE)
        return finish_closure((Closure *)instance);
    if (instance->state == INSTANCE_CHECKING) {
        diag_error(sema->diags, use, "`%s` is called at compile time to compute a part of itself", function->name);
        return false;
    }
    if (sema->nesting >= MAX_INSTANCE_DEPTH) {
        diag_error(sema->diags, use, "compile-time calls depend on each other more than %d deep", MAX_INSTANCE_DEPTH);
        return false;
    }
    instance->state = INSTANCE_CHECKING;
    Checker c = enter_instance(sema, instance);
    if (function->item->value)
        check_body(&c);
    else
        poison(&c, use);
    leave_instance(&c, outer);
    function->body = c.body;
    instance->state = INSTANCE_DONE;
    return !function->has_errors;
}

static void evaluate_const(Sema *sema, Instance *instance) {
    Instance *outer = sema->current;
    const AstItem *item = instance->env.item;
    instance->state = INSTANCE_CHECKING;
    Checker c = enter_instance(sema, instance);
    instance->function.result = signature_type(&c, item->type);
    check_signature_conforms(&c);
    Expr *value = item->value ? check_as(&c, item->value, instance->function.result) : poison(&c, item->span);
    finish_deferred(&c);
    const Value *result = comptime_value(&c, value);
    leave_instance(&c, outer);
    instance->constant = instance->function.has_errors ? NULL : result;
    instance->state = INSTANCE_DONE;
}

Expr *const_instance(Checker *c, Env env, Span use) {
    bool is_new;
    Instance *instance = find_instance(c, env, use, &is_new);
    if (!instance)
        return poison(c, use);
    if (instance->state == INSTANCE_CHECKING)
        return report(c, use, "constant `%s` is defined in terms of itself", env.item->name);
    if (instance->state == INSTANCE_WAITING && c->sema->nesting >= MAX_INSTANCE_DEPTH)
        return report(c, use, "constants depend on each other more than %d deep", MAX_INSTANCE_DEPTH);
    if (instance->state == INSTANCE_WAITING)
        evaluate_const(c->sema, instance);
    return constant(c, use, instance->constant);
}

const char *missing_capability(const Sema *sema, const AstItem *item) {
    if (ast_attribute(item->attributes, ATTRIBUTE_CLUSTER) && !target_has(sema->program->target, "cluster"))
        return "cluster";
    FOR_EACH (attribute, item->attributes)
        if (attribute->kind == ATTRIBUTE_NEEDS &&
            !target_has(sema->program->target, attribute->args.items[0]->literal.text))
            return attribute->args.items[0]->literal.text;
    return NULL;
}
