// Closures. Each is a struct of the variables that it names, and a function whose first parameter refers to that.
//
// Constants are not captured: the body sees them as the code around it does. A body waits until its parameters have
// types, from a bound or from the first call, and is then inferred together with the instance that it is written in.
#include "sema/check/checker.h"

// ---- The body

static Types params_of(Checker *c, const Closure *closure) {
    const Type *params = resolved(c, closure->type->args.items[CALLABLE_PARAMS]);
    return params->args;
}

static bool is_unknown(Checker *c, const Type *type) {
    type = resolved(c, type);
    return type->kind == TYPE_VARIABLE && !type_is_literal(type);
}

static bool names_shared(const Binding *binding) {
    return binding->is_captured ? binding->local->type->is_mutable : binding->local->is_shared;
}

// A constant in the body can still name a variable whose value the interpreter could compute at the site.
static Binding bind_field(Checker *c, Local *self, uint32_t field, bool is_shared) {
    Expr *value = c->closure->values.items[field];
    Expr *copy = new_expr(c, EXPR_FIELD, value->span, value->type);
    copy->field = field;
    add_operand(c, copy, dereference(c, read_local(c, self, value->span)));
    Local *reference = declare(c, c->body, NULL, is_shared ? copy : new_borrow(c, copy, false), false);
    reference->known_as = is_shared ? value : new_borrow(c, value, false);
    return (Binding){.local = reference, .is_captured = true};
}

static void declare_inputs(Checker *c) {
    const Closure *closure = c->closure;
    const AstClosure *ast = closure->ast->closure;
    Local *self = new_local(c, "captured", closure->ast->span, type_ref(c->sema, closure->type, false));
    for (uint32_t i = 0; i < ast->params.count; i++)
        declare_param(c, ast->params.items[i].pattern, closure->type->args.items[CALLABLE_PARAMS]->args.items[i]);
    current_function(c)->param_count = 1 + ast->params.count;
    for (uint32_t i = 0, field = 0; i < ast->captures.count; i++) {
        const Binding *seen = &closure->seen[i];
        *binding_of(c, ast->captures.items[i]) = seen->local ? bind_field(c, self, field++, names_shared(seen)) : *seen;
    }
    bind_params(c, ast->params, 1);
}

static void read_body(Checker *c) {
    const AstClosure *ast = c->closure->ast->closure;
    const Type *result = c->closure->type->args.items[CALLABLE_RESULT];
    uint32_t first_division = c->instance->divided.count;
    c->body = current_function(c)->body = new_expr(c, EXPR_BLOCK, ast->body->span, result);
    declare_inputs(c);
    Expr *value = check_as(c, ast->body, result);
    add_operand(c, c->body, value);
    settle_divisions(c, first_division);
    if (is_unknown(c, result) && (is_error(value) || diverges(c, value)))
        unify(c, result, is_error(value) ? c->sema->error : c->sema->unit);
}

// The body uses the bindings of the code around it, which may have moved on, and so finds them as they were.
static void read_body_at_site(Checker *c) {
    const AstClosure *ast = c->closure->ast->closure;
    Binding *own = c->bindings + ast->first_slot;
    Binding *saved_own = arena_copy(c->sema->arena, own, ast->slot_count * sizeof *own);
    Binding *saved = NEW_ARRAY(c->sema->arena, Binding, ast->captures.count);
    for (uint32_t i = 0; i < ast->captures.count; i++)
        saved[i] = *binding_of(c, ast->captures.items[i]);
    read_body(c);
    for (uint32_t i = 0; i < ast->captures.count; i++)
        *binding_of(c, ast->captures.items[i]) = saved[i];
    memcpy(own, saved_own, ast->slot_count * sizeof *own);
}

static Checker checker_of(Closure *closure) {
    Checker c = closure->site;
    c.closure = closure;
    c.body = closure->instance.function.body;
    c.loop = NULL;
    c.is_comptime = c.is_naming_value = c.is_blocked = false;
    return c;
}

static void check_closure_body(Closure *closure) {
    if (!closure->is_waiting)
        return;
    closure->is_waiting = false;
    Checker c = checker_of(closure);
    if (c.sema->nesting >= MAX_INSTANCE_DEPTH) {
        report(&c, closure->ast->span, "closures nest, or wait for the types of their parameters, more than %d deep",
               MAX_INSTANCE_DEPTH);
        c.sema->has_given_up = true;
        return;
    }
    c.sema->nesting++;
    Types params = params_of(&c, closure);
    FOR_EACH (param, params)
        if (is_unknown(&c, *param))
            can_infer(&c, *param);
    read_body_at_site(&c);
    c.sema->nesting--;
}

bool finish_closure(Closure *closure) {
    Function *function = &closure->instance.function;
    if (closure->instance.state == INSTANCE_DONE)
        return !function->has_errors;
    check_closure_body(closure);
    Checker c = checker_of(closure);
    if (c.body && settle(&c, c.body)) {
        function->result = c.body->type;
        finish_function(&c, function);
    }
    function->has_errors = c.instance->function.has_errors;
    closure->instance.state = INSTANCE_DONE;
    return !function->has_errors;
}

// ---- Waiting

static bool is_ready(Checker *c, const Closure *closure) {
    Types params = params_of(c, closure);
    FOR_EACH (param, params)
        if (is_unknown(c, *param))
            return false;
    return true;
}

static Closures take_ready(Checker *c) {
    Closures ready = {0}, *waiting = &c->instance->waiting;
    uint32_t kept = 0;
    FOR_EACH (closure, *waiting) {
        if ((*closure)->is_waiting && is_ready(c, *closure))
            list_push(c->sema->arena, &ready, *closure);
        else if ((*closure)->is_waiting)
            waiting->items[kept++] = *closure;
    }
    waiting->count = kept;
    return ready;
}

// One's result may be another's parameter, or decide it.
void check_ready_closures(Checker *c) {
    for (Closures ready = take_ready(c); ready.count; ready = take_ready(c)) {
        FOR_EACH (closure, ready)
            check_closure_body(*closure);
        retry_deferred(c, 0);
    }
}

static void require_params(Checker *c, const Closure *closure) {
    Types params = params_of(c, closure);
    for (uint32_t i = 0; i < params.count && !c->instance->function.has_errors; i++)
        if (is_unknown(c, params.items[i]) && !can_infer(c, params.items[i]))
            report(c, closure->ast->closure->params.items[i].span,
                   "cannot infer the type of this parameter; write it out, as in `|x: f32|`");
}

// The latest comes first, since it may call an earlier one.
void check_waiting_closures(Checker *c) {
    Closures *waiting = &c->instance->waiting;
    if (waiting->count)
        retry_deferred(c, 0);
    for (check_ready_closures(c); waiting->count; check_ready_closures(c)) {
        Closure *closure = waiting->items[--waiting->count];
        check_closure_body(closure);
        require_params(c, closure);
    }
}

// ---- The value

static const Type *written_or_open(Checker *c, const AstType *written) {
    return written ? check_type(c, written) : new_variable(c, MAY_BE_ANY);
}

static Types written_signature(Checker *c, const AstClosure *ast) {
    Types params = {0}, signature = {0};
    FOR_EACH (param, ast->params)
        list_push(c->sema->arena, &params, written_or_open(c, param->type));
    list_push(c->sema->arena, &signature, type_tuple(c->sema, params.items, params.count));
    list_push(c->sema->arena, &signature, written_or_open(c, ast->result));
    return signature;
}

// A `shared` variable is the ruda's, not the unit's, so the closure refers to it.
static void capture(Checker *c, Closure *closure, Callable *callable) {
    const AstClosure *ast = closure->ast->closure;
    closure->seen = NEW_ARRAY(c->sema->arena, Binding, ast->captures.count);
    for (uint32_t i = 0; i < ast->captures.count; i++) {
        const Binding *seen = binding_of(c, ast->captures.items[i]);
        closure->seen[i] = *seen;
        if (!seen->local)
            continue;
        Expr *value = read_binding(c, seen, closure->ast->span);
        list_push(c->sema->arena, &closure->values, names_shared(seen) ? new_borrow(c, value, true) : value);
        list_push(c->sema->arena, &callable->fields, ast->captures.items[i]->name);
    }
}

static void add_function(Checker *c, Closure *closure, const Callable *callable) {
    Sema *sema = c->sema;
    const Function *outer = &c->instance->function;
    closure->may_use_host = !c->is_comptime && (c->closure ? c->closure->may_use_host : outer->kind == FUNCTION_HOST);
    closure->instance.function = (Function){.item = &callable->item,
                                            .name = callable->item.name,
                                            .id = sema->program->functions.count,
                                            .result = sema->error,
                                            .is_fast_math = outer->is_fast_math,
                                            .first_use = closure->ast->span,
                                            .first_user = c->instance == sema->top ? NULL : outer,
                                            .is_generic = outer->is_generic};
    list_push(sema->arena, &sema->program->functions, &closure->instance.function);
    list_push(sema->arena, &c->instance->closures, closure);
    list_push(sema->arena, &c->instance->waiting, closure);
}

// Those of one line are told apart by the bars before them. Unlike a column, that does not change with formatting.
static const char *closure_name(Checker *c, Span span) {
    SourcePosition at = source_position(c->sema->program->sources, span);
    uint32_t bars = 0;
    for (uint32_t i = at.file->line_starts.items[at.line - 1]; i < span.begin - at.file->base; i++)
        bars += at.file->text[i] == '|';
    const char *number = bars > 1 ? arena_format(c->sema->arena, "#%u", (bars / 2) + 1) : "";
    return arena_format(c->sema->arena, "{closure in %s:%u%s}", c->env.item->module->stem, at.line, number);
}

Expr *check_closure(Checker *c, const AstExpr *ast, const Type *expected) {
    Callable *callable = new_callable(c, closure_name(c, ast->span), ast->span);
    Closure *closure = callable->closure = NEW(c->sema->arena, Closure);
    prepare_bindings(c);
    *closure = (Closure){.site = *c, .ast = ast, .is_waiting = true};
    Types args = written_signature(c, ast->closure);
    capture(c, closure, callable);
    FOR_EACH (value, closure->values)
        list_push(c->sema->arena, &args, (*value)->type);
    closure->type = type_of_callable(c, callable, args);
    if (closure->type->kind == TYPE_ERROR)
        return poison(c, ast->span);
    add_function(c, closure, callable);
    if (!expected && is_ready(c, closure)) // else a bound may yet say what its result is
        check_closure_body(closure);
    Expr *value = new_expr(c, EXPR_AGGREGATE, ast->span, closure->type);
    FOR_EACH (field, closure->values)
        add_operand(c, value, *field);
    return fold(c, value);
}

// ---- Calls

Expr *call_closure(Checker *c, Expr *callee, const AstExpr *ast) {
    const Type *type = callee->type;
    Closure *closure = callable_of(type)->closure;
    Types params = type->args.items[CALLABLE_PARAMS]->args;
    if (!check_argument_count(c, type->item, params.count, ast->call.args.count, ast->span))
        return poison(c, ast->span);
    Expr *call = new_unary(c, EXPR_CALL, ast->span, type->args.items[CALLABLE_RESULT], new_borrow(c, callee, false));
    call->callee = &closure->instance.function;
    for (uint32_t i = 0; i < params.count; i++)
        add_operand(c, call, check_as(c, ast->call.args.items[i], params.items[i]));
    check_closure_body(closure);
    if (!closure->host_use.begin || require_host(c, ast->span, "a call of a closure that needs the host"))
        return call;
    diag_note(c->sema->diags, closure->host_use, "it needs the host here");
    return poison(c, ast->span);
}
