// Constants: folding operators over them, and settling what was pending once types are known.
#include "sema/check/checker.h"

enum { SMALL_VALUE_BYTES = 256 };

// Makes `expr` that constant, or for NULL an error.
static bool become(Checker *c, Expr *expr, const Value *value) {
    if (!value) {
        *expr = *poison(c, expr->span);
        return false;
    }
    *expr = (Expr){EXPR_CONST, .span = expr->span, .type = value->type, .value = value};
    expr->is_comptime = expr->is_settled = true;
    return true;
}

Expr *constant(Checker *c, Span span, const Value *value) {
    Expr *expr = new_expr(c, EXPR_CONST, span, NULL);
    become(c, expr, value);
    return expr;
}

Expr *integer_constant(Checker *c, Span span, const Type *type, __int128 integer) {
    return constant(c, span, value_of_integer(c->sema, type, integer));
}

// `expr` is settled.
static const Value *interpret(Checker *c, const Expr *expr) {
    uint8_t small[SMALL_VALUE_BYTES];
    uint8_t *bytes = expr->type->size <= sizeof small ? small : arena_alloc(c->sema->arena, expr->type->size);
    flush_trail(c->sema);
    if (comptime_evaluate(c->sema->comptime, expr, bytes))
        return value_intern(c->sema, expr->type, bytes);
    c->instance->function.has_errors = true;
    return NULL;
}

static bool settle_operands(Checker *c, Expr *expr) {
    bool is_sound = true;
    FOR_EACH (operand, expr->operands)
        is_sound &= settle(c, *operand);
    if (expr->kind == EXPR_LOCAL || expr->kind == EXPR_LET) {
        expr->local->type = concrete(c, expr->local->type, expr->local->span);
        is_sound &= complete_type(c, expr->local->type, expr->local->span);
        is_sound &= !expr->local->known_as || settle(c, expr->local->known_as);
    }
    return is_sound;
}

static bool settle_node(Checker *c, Expr *expr) {
    if (!settle_operands(c, expr))
        return false;
    expr->type = concrete(c, expr->type, expr->span);
    if (!complete_type(c, expr->type, expr->span))
        return false;
    if (expr->kind == EXPR_CONST)
        return expr->value || become(c, expr, literal_value(c, expr));
    if ((expr->kind == EXPR_CALL || expr->kind == EXPR_LAUNCH) && !expr->callee && !finish_call(c, expr))
        return false;
    return !expr->is_comptime || expr->type->has_reference || become(c, expr, interpret(c, expr));
}

bool settle(Checker *c, Expr *expr) {
    if (!expr->is_settled && !settle_node(c, expr))
        *expr = *poison(c, expr->span);
    expr->is_settled = true;
    return expr->kind != EXPR_ERROR;
}

Expr *fold(Checker *c, Expr *expr) {
    bool is_ready = !type_of(c, expr)->has_variable;
    FOR_EACH (operand, expr->operands) {
        if (!(*operand)->is_comptime)
            return expr;
        is_ready &= !type_of(c, *operand)->has_variable;
    }
    expr->is_comptime = true;
    // A known type is no proof that the operands are ready: `1 < n` is a bool, whatever `n` becomes.
    FOR_EACH (operand, expr->operands)
        is_ready &= (*operand)->is_settled || (*operand)->kind == EXPR_CONST;
    if (is_ready)
        settle(c, expr);
    return expr;
}

const Value *comptime_value(Checker *c, Expr *expr) {
    if (!settle(c, expr))
        return NULL;
    if (expr->kind == EXPR_CONST)
        return expr->value;
    if (!expr->type->has_reference)
        return interpret(c, expr);
    report(c, expr->span, "a constant cannot hold a reference, but this is a `%s`", TEXT(c, expr->type));
    return NULL;
}
