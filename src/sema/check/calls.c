// Calls, method calls and launches.
//
// Arguments are checked against the declaration that the name found, which infers its generics. The instance, and for
// a trait's function the impl, are chosen once those are known: at once, or when the call is settled.
#include "sema/check/checker.h"

enum { LAUNCH_AXES = 3, MAX_RECEIVER_TYPES = 4 };

typedef struct {
    Checker callee;
    Expr *expr;
    uint32_t given, deferred;
    bool first_is_mutable;
} Call;

static Call begin_call(Checker *c, Env function, Expr *expr) {
    return (Call){.callee = checker_in(c, function, expr->span), .expr = expr, .deferred = c->instance->deferred.count};
}

static const Type *next_param(Checker *c, Call *call) {
    retry_deferred(c, call->deferred);
    return resolved(c, check_type(&call->callee, call->callee.env.item->params.items[call->given].type));
}

static void pass(Checker *c, Call *call, Expr *arg, const Type *param) {
    if (call->given++ == 0)
        call->first_is_mutable = type_of(c, arg)->kind == TYPE_REF && arg->type->is_mutable;
    add_operand(c, call->expr, coerce(c, arg, param));
}

bool check_argument_count(Checker *c, const AstItem *callee, uint32_t wanted, uint32_t given, Span span) {
    if (given == wanted)
        return true;
    report(c, span, "`%s` takes %u argument%s, not %u", callee->name, wanted, plural(wanted), given);
    diag_note(c->sema->diags, callee->span, "it is declared here");
    return false;
}

static bool pass_arguments(Checker *c, Call *call, AstExprs args) {
    const AstItem *item = call->callee.env.item;
    if (!check_argument_count(c, item, item->params.count - call->given, args.count, call->expr->span))
        return false;
    FOR_EACH (arg, args) {
        const Type *param = next_param(c, call);
        Expr *value = check_expr(c, *arg, param);
        pass(c, call, value, param);
        if (holds_open_callable(value->type))
            infer_from_callables(&call->callee, call->callee.env);
    }
    return true;
}

bool require_host(Checker *c, Span span, const char *what) {
    if (c->is_comptime)
        return refuse(c, span, "%s is not available at compile time", what);
    if (c->closure && c->closure->may_use_host && !c->closure->host_use.begin) {
        c->closure->host_use = span;
        current_function(c)->kind = FUNCTION_HOST;
    }
    return current_function(c)->kind == FUNCTION_HOST || refuse(c, span, "%s can stand only in a `host fn`", what);
}

bool check_where_used(Checker *c, const AstItem *item, Span span) {
    Builtin id;
    if (builtin_of(item, &id) && builtin_table[id].flags & BUILTIN_IS_HOST_ONLY)
        return require_host(c, span, arena_format(c->sema->arena, "`%s`", item->name));
    if (item->kind == ITEM_FUNCTION && item->function_kind == FUNCTION_HOST)
        return require_host(c, span, arena_format(c->sema->arena, "a call of host fn `%s`", item->name));
    return true;
}

bool prepare_callee(Checker *c, Env *env, Span span) {
    if (!make_concrete(c, env, span) || !check_bounds(c, *env, span))
        return false;
    const AstItem *declared = env->item;
    if (!dispatch(c, env, span) || (env->item != declared && !make_concrete(c, env, span)))
        return false;
    const char *capability = missing_capability(c->sema, env->item);
    return !capability || refuse(c, span, "`%s` needs `%s`, which target %s lacks", env->item->name, capability,
                                 c->sema->program->target->name);
}

bool finish_call(Checker *c, Expr *call) {
    Env env = call->pending->callee;
    Builtin id;
    if (!prepare_callee(c, &env, call->span))
        return false;
    if (builtin_of(env.item, &id))
        return finish_builtin(c, id, env, call);
    call->callee = function_instance(c, env, call->span);
    return call->callee;
}

static bool has_erroneous_operand(const Expr *call) {
    FOR_EACH (operand, call->operands)
        if (is_error(*operand))
            return true;
    return false;
}

static Expr *end_call(Checker *c, Call *call) {
    Env env = call->callee.env;
    Expr *expr = call->expr;
    if (env_key(c, env)->has_variable && !has_erroneous_operand(expr) && !check_signatures(c, env, expr->span))
        return poison(c, expr->span);
    check_ready_closures(c);
    for (uint32_t i = 0; i < generic_count(env.item); i++)
        apply_fallback(c, env.args[i]);
    retry_deferred(c, call->deferred);
    if (env_key(c, env)->has_variable)
        narrow_by_bounds(c, env);
    expr->type = resolved(c, check_type(&call->callee, env.item->type));
    if (has_erroneous_operand(expr) || is_error(expr) ||
        (expr->kind == EXPR_CALL && !check_where_used(c, env.item, expr->span)))
        return poison(c, expr->span);
    Builtin id;
    bool is_builtin = builtin_of(env.item, &id);
    Expr *answer = is_builtin ? answer_builtin(c, id, env, expr) : NULL;
    if (answer)
        return answer;
    expr->pending = NEW(c->sema->arena, Pending);
    expr->pending->callee = env;
    if (!env_key(c, env)->has_variable && !finish_call(c, expr))
        return poison(c, expr->span);
    if (is_builtin && builtin_table[id].flags & BUILTIN_IS_LANEWISE)
        return fold(c, expr);
    if (!call->first_is_mutable || !ast_attribute(env.item->attributes, ATTRIBUTE_KEEPS_MUT))
        return expr;
    expr->type = known(c, expr->type, expr->span);
    if (expr->type->kind == TYPE_REF)
        return new_cast(c, expr->span, type_ref(c->sema, expr->type->element, true), expr);
    return expr;
}

static Expr *call_function(Checker *c, Env function, const AstExpr *ast) {
    const AstItem *item = function.item;
    Builtin id;
    if (item->function_kind == FUNCTION_KERNEL)
        return report(c, ast->span, "kernel `%s` cannot be called; start it with `launch(count, dim) %s(...)`",
                      item->name, item->name);
    if (builtin_of(item, &id) && builtin_table[id].flags & BUILTIN_TAKES_FORMAT)
        return check_where_used(c, item, ast->span) ? check_formatted(c, id, ast) : poison(c, ast->span);
    Call call = begin_call(c, function, new_expr(c, EXPR_CALL, ast->span, NULL));
    return pass_arguments(c, &call, ast->call.args) ? end_call(c, &call) : poison(c, ast->span);
}

static Expr *call_value(Checker *c, Expr *value, const AstExpr *ast) {
    Expr *callee = look_through(c, value);
    if (is_error(callee) || diverges(c, callee))
        return callee;
    if (!type_is_callable(callee->type))
        return report(c, ast->call.callee->span, "expected a function, found a `%s`", TEXT(c, value->type));
    if (callable_of(callee->type)->closure)
        return call_closure(c, callee, ast);
    Expr *block = new_block(c, ast->span);
    if (!callee->is_comptime)
        add_operand(c, block, callee);
    return close_block(c, block, call_function(c, function_of_value(c, callee->type), ast));
}

Expr *check_call(Checker *c, const AstExpr *ast, const Type *expected) {
    const AstExpr *callee = ast->call.callee;
    if (callee->kind != AST_PATH)
        return call_value(c, check_expr(c, callee, NULL), ast);
    Named named = resolve_named(c, callee->path);
    if (named.kind == NAMES_VARIANT)
        return require_shape(c, named, SHAPE_TUPLE, callee->span)
                   ? check_constructor(c, named, ast->call.args, ast->span, expected)
                   : poison(c, ast->span);
    return named.kind == NAMES_VALUE ? call_value(c, named.value, ast) : call_function(c, named.function, ast);
}

// Passes `operand` as the function wants it: by value, or borrowed. `ast` is NULL where no `&mut` can be asked for.
static void pass_operand(Checker *c, Call *call, Expr *operand, const AstExpr *ast) {
    const Type *param = next_param(c, call);
    bool is_reference = type_of(c, operand)->kind == TYPE_REF;
    if (param->kind == TYPE_REF && (!is_reference || (param->element->kind == TYPE_REF && param != operand->type))) {
        bool keeps_mut = ast_attribute(call->callee.env.item->attributes, ATTRIBUTE_KEEPS_MUT);
        operand = param->is_mutable && ast ? borrow_mutably(c, ast, operand)
                                           : new_borrow(c, operand, keeps_mut && is_writable(c, operand));
    }
    pass(c, call, operand, param);
}

Expr *call_operator(Checker *c, Env function, Span span, Expr *left, Expr *right) {
    if (function.item->params.count != (right ? 2 : 1))
        return report(c, span, "`%s` cannot be this operator, which has %s", function.item->name,
                      right ? "two operands" : "one operand");
    Call call = begin_call(c, function, new_expr(c, EXPR_CALL, span, NULL));
    pass_operand(c, &call, left, NULL);
    if (right)
        pass_operand(c, &call, right, NULL);
    return end_call(c, &call);
}

// The types whose methods a value has, nearest first: a slice or tensor before the reference to it, and an array
// or a slice before the slice or tensor that it can become.
static uint32_t receiver_types(Checker *c, const Type *type, const Type *types[MAX_RECEIVER_TYPES]) {
    uint32_t count = 0;
    if (type->kind == TYPE_REF && !is_plain_reference(type))
        types[count++] = type->element;
    types[count++] = type;
    if (type->kind == TYPE_REF && type->is_mutable)
        types[count++] = type_ref(c->sema, type->element, false);
    if (type->kind == TYPE_ARRAY)
        types[count++] = type_around(c->sema, TYPE_SLICE, type->element);
    if (type_is_slice(type))
        types[count++] = type_around(c->sema, TYPE_TENSOR, type->element->element);
    return count;
}

void offer_after_dot(Checker *c, const Type *receiver) {
    const Type *types[MAX_RECEIVER_TYPES];
    uint32_t count = receiver_types(c, receiver, types);
    for (uint32_t i = 0; i < count; i++)
        offer_members(c, types[i], true);
}

static bool has_callable_field(Checker *c, const Type *type, const AstSegment *name) {
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->item->variants.items[0].fields.count; i++)
        if (type->item->variants.items[0].fields.items[i].name == name->name)
            return find_callable(c, field_type(c, type, 0, i, name->span));
    return false;
}

static bool find_method(Checker *c, const Type *receiver, const AstSegment *name, Env *method) {
    const Type *types[MAX_RECEIVER_TYPES];
    uint32_t count = receiver_types(c, receiver, types);
    if (index_is_probe(INDEX(c), name->span))
        offer_after_dot(c, receiver);
    // What a bound promises for `&[T]` comes before the slice's own methods.
    bool is_promised = types[0] != receiver && bounds_give_member(c, receiver, name->name);
    for (uint32_t i = is_promised; i < count; i++) {
        if (!find_member(c, types[i], name, method))
            continue;
        if (!method->item || method->item->has_self)
            return method->item;
        return refuse(c, name->span, "`%s` takes no `self`; write `%s::%s`", name->name, TEXT(c, types[i]), name->name);
    }
    if (has_callable_field(c, receiver, name))
        return refuse(c, name->span, "`%s` is a field, not a method; call it as `(value.%s)(...)`", name->name,
                      name->name);
    Suggestion suggestion = {.wanted = name->name};
    for (uint32_t i = 0; i < count; i++)
        suggest_member(c, types[i], &suggestion);
    return refuse(c, name->span, "`%s` has no method `%s`%s", TEXT(c, receiver), name->name,
                  suggestion_text(c->sema->arena, &suggestion));
}

// References are looked through, but for one that a generic with such a method stands for: `T: Shape` with `T = &Box`.
static Expr *check_receiver(Checker *c, const AstExpr *ast) {
    Expr *receiver = check_expr(c, ast->call.callee, NULL);
    for (; is_plain_reference(type_of(c, receiver)); receiver = dereference(c, receiver))
        if (bounds_give_member(c, receiver->type, ast->call.member->name))
            return receiver;
    return look_through(c, receiver);
}

Expr *check_method(Checker *c, const AstExpr *ast) {
    Expr *receiver = check_receiver(c, ast);
    Env method;
    if (is_error(receiver) || !find_method(c, receiver->type, ast->call.member, &method))
        return poison(c, ast->span);
    bind_generics(c, &method, ast->call.member, true, ast->span);
    Call call = begin_call(c, method, new_expr(c, EXPR_CALL, ast->span, NULL));
    if (method.self->kind == TYPE_REF)
        receiver = coerce(c, receiver, method.self);
    pass_operand(c, &call, receiver, ast->call.callee);
    return pass_arguments(c, &call, ast->call.args) ? end_call(c, &call) : poison(c, ast->span);
}

static Expr *launch_size(Checker *c, Expr *size) {
    if (is_error(size) || !narrow_to_integer(c, size->type))
        return is_error(size)
                   ? size
                   : report(c, size->span, "a launch's size must be an integer, or a tuple of up to three, not `%s`",
                            TEXT(c, size->type));
    return new_cast(c, size->span, PRIMITIVE(c, I64), size);
}

static void add_launch_shape(Checker *c, Expr *block, Expr *launch, const AstExpr *ast) {
    Expr *shape = spill(c, block, look_through(c, check_expr(c, ast, NULL)));
    bool is_tuple = shape->type->kind == TYPE_TUPLE && shape->type->args.count - 1 < LAUNCH_AXES;
    for (uint32_t axis = 0; axis < LAUNCH_AXES; axis++) {
        Expr *size = axis >= (is_tuple ? shape->type->args.count : 1)
                         ? integer_constant(c, ast->span, PRIMITIVE(c, I64), 1)
                     : is_tuple ? new_field(c, ast->span, shape, 0, axis)
                                : shape;
        add_operand(c, launch, launch_size(c, size));
    }
}

Expr *check_launch(Checker *c, const AstExpr *ast) {
    if (!require_host(c, ast->span, "`launch`"))
        return poison(c, ast->span);
    Expr *block = new_block(c, ast->span), *launch = new_expr(c, EXPR_LAUNCH, ast->span, NULL);
    AstExprs shape = ast->call.shape;
    add_launch_shape(c, block, launch, shape.items[0]);
    add_launch_shape(c, block, launch, shape.items[1]);
    add_operand(c, launch,
                shape.count > 2 ? launch_size(c, check_integer(c, shape.items[2], "the size of shared memory"))
                                : integer_constant(c, ast->span, PRIMITIVE(c, I64), 0));
    const AstExpr *callee = ast->call.callee;
    Named named = resolve_named(c, callee->path);
    if (named.kind == NAMES_VALUE && is_error(named.value))
        return named.value;
    if (named.kind != NAMES_FUNCTION || named.function.item->function_kind != FUNCTION_KERNEL)
        return report(c, callee->span, "only a `kernel` can be launched");
    Call call = begin_call(c, named.function, launch);
    return pass_arguments(c, &call, ast->call.args) ? close_block(c, block, end_call(c, &call)) : poison(c, ast->span);
}
