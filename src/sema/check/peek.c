// The value of a constant whose literals' types are still open, for a condition or a length that cannot wait.
//
// The types stay open for a later use to decide. Integer arithmetic is computed exactly; anything else is guessed, on a
// copy whose literals take their default types. At the end of the body, each value that was used is compared with what
// the decided types give.
#include "sema/check/checker.h"

enum { MAX_EXACT_SHIFT = 64 };

static Pending *pending_of(Checker *c, Expr *expr) {
    if (!expr->pending)
        expr->pending = NEW(c->sema->arena, Pending);
    return expr->pending;
}

static Env defaulted_env(Checker *c, Env env) {
    Env copy = env_new(c, env.item, NULL);
    copy.self = env.self ? defaulted(c, env.self) : NULL;
    for (uint32_t i = 0; i < generic_count(env.item); i++)
        copy.args[i] = defaulted(c, env.args[i]);
    return copy;
}

// A settled stand-in for `expr`, or else `expr` itself. An error replaces `expr`, so that it is reported once.
static Expr *guess(Checker *c, Expr *expr) {
    const Type *type = defaulted(c, expr->type);
    if (expr->is_settled || !expr->is_comptime || type->has_variable)
        return expr;
    Pending *pending = pending_of(c, expr);
    if (pending->guess && pending->guess->type == type)
        return pending->guess;
    Expr *copy = arena_copy(c->sema->arena, expr, sizeof *expr);
    copy->type = type;
    copy->operands = (Exprs){0};
    copy->pending = arena_copy(c->sema->arena, pending, sizeof *pending);
    if (pending->callee.item)
        copy->pending->callee = defaulted_env(c, pending->callee);
    FOR_EACH (operand, expr->operands)
        add_operand(c, copy, guess(c, *operand));
    if (!settle(c, copy))
        *expr = *copy;
    return pending->guess = copy;
}

static bool exact_binary(Operator op, __int128 a, __int128 b, __int128 *result) {
    if (operator_compares(op)) {
        *result = operator_holds(op, a < b, a == b, b < a);
        return true;
    }
    if ((operator_shifts(op) && (b < 0 || b >= MAX_EXACT_SHIFT)) || ((op == OP_DIV || op == OP_REM) && b == 0))
        return false;
    if (op == OP_MUL || op == OP_SHL)
        return !__builtin_mul_overflow(a, op == OP_MUL ? b : (__int128)1 << b, result);
    *result = op == OP_ADD       ? a + b
              : op == OP_SUB     ? a - b
              : op == OP_DIV     ? a / b
              : op == OP_REM     ? a % b
              : op == OP_BIT_AND ? a & b
              : op == OP_BIT_OR  ? a | b
              : op == OP_BIT_XOR ? a ^ b
                                 : a >> b;
    return true;
}

static bool peek_operator(Checker *c, Expr *expr, __int128 *result) {
    __int128 a, b;
    Expr **operands = expr->operands.items;
    if (expr->operands.count == 0 || !peek(c, operands[0], &a))
        return false;
    if (expr->kind == EXPR_BLOCK || (expr->kind == EXPR_UNARY && expr->op == OP_NEG)) {
        *result = expr->kind == EXPR_BLOCK ? a : -a;
        return true;
    }
    if (expr->kind == EXPR_UNARY && expr->type->kind == TYPE_BOOL) {
        *result = !a;
        return true;
    }
    if (expr->kind != EXPR_BINARY || !peek(c, operands[1], &b))
        return false;
    if (expr->op == OP_DIV || expr->op == OP_REM)
        narrow_to_integer(c, expr->type);
    return exact_binary(expr->op, a, b, result) && *result >= INT64_MIN && *result <= UINT64_MAX;
}

bool peek(Checker *c, Expr *expr, __int128 *result) {
    const Type *type = type_of(c, expr);
    if (!expr->is_comptime || (type->kind != TYPE_BOOL && !admits(MAY_BE_INTEGER, type)))
        return false;
    if (type->kind == TYPE_INT || expr->is_settled) {
        const Value *value = comptime_value(c, guess(c, expr));
        return value && (*result = value_integer(value), true);
    }
    Pending *pending = pending_of(c, expr);
    pending->is_exact = pending->is_exact || peek_operator(c, expr, &pending->exact);
    *result = pending->exact;
    return pending->is_exact;
}

bool comptime_integer(Checker *c, Expr *expr, __int128 *result) {
    if (!peek(c, expr, result)) {
        const Value *value = comptime_value(c, guess(c, expr));
        if (!value)
            return false;
        *result = value_integer(value);
    }
    if (!expr->is_settled) {
        Expr *claim = new_unary(c, EXPR_BLOCK, expr->span, expr->type, expr);
        pending_of(c, claim)->exact = *result;
        list_push(c->sema->arena, &c->instance->peeked, claim);
    }
    return true;
}

void verify_peeked(Checker *c) {
    for (uint32_t i = 0; i < c->instance->peeked.count; i++) {
        const Expr *claim = c->instance->peeked.items[i];
        const Value *value = comptime_value(c, claim->operands.items[0]);
        if (value && value->type->kind != TYPE_FLOAT && value_integer(value) != claim->pending->exact)
            report(c, claim->span,
                   "this constant overflows or rounds in the type that its literals take; give them a suffix");
    }
    c->instance->peeked.count = 0;
}
