// Literals, folding and settling.
//
// A literal keeps its digits until its type is known.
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

static const Value *literal_value(Checker *c, const Expr *literal) {
    const Pending *pending = literal->pending;
    const Type *type = literal->type;
    if (type->kind == TYPE_INT && integer_fits(type, pending->exact))
        return value_of_integer(c->sema, type, pending->exact);
    const char *digits = pending->digits ? pending->digits : integer_text(c->sema->arena, pending->exact);
    uint8_t bytes[sizeof(double)];
    if (type->kind == TYPE_FLOAT && comptime_float_literal(digits, type, bytes))
        return value_intern(c->sema, type, bytes);
    report(c, literal->span, "%s is out of range for `%s`", digits, TEXT(c, type));
    return NULL;
}

static Expr *new_literal(Checker *c, Span span, Pending pending, VariableKind may_be, const Type *expected) {
    expected = expected ? resolved(c, expected) : NULL;
    if (expected && type_is_scalar(expected) && admits(may_be, expected))
        return constant(c, span, literal_value(c, &(Expr){.span = span, .type = expected, .pending = &pending}));
    Expr *expr = new_expr(c, EXPR_CONST, span, new_variable(c, may_be));
    expr->pending = arena_copy(c->sema->arena, &pending, sizeof pending);
    expr->is_comptime = true;
    return expr;
}

Expr *untyped_integer(Checker *c, Span span, __int128 integer, const Type *expected) {
    return new_literal(c, span, (Pending){.is_exact = true, .exact = integer}, MAY_BE_NUMBER, expected);
}

// `ast` may be a negated integer literal, so that the least integer can be written.
Expr *check_literal(Checker *c, const AstExpr *ast, const Type *expected) {
    const AstExpr *literal = ast->kind == AST_UNARY ? ast->left : ast;
    if (literal->kind == AST_BOOL)
        return new_bool(c, ast->span, literal->literal.integer);
    if (literal->kind == AST_STRING)
        return constant(c, ast->span, value_of_text(c->sema, literal->literal.text));
    if (literal->literal.has_suffix)
        expected = c->sema->scalars[literal->literal.suffix];
    if (literal->kind == AST_FLOAT)
        return new_literal(c, ast->span, (Pending){.digits = literal->literal.text}, MAY_BE_FLOAT, expected);
    __int128 integer = literal->literal.integer;
    return untyped_integer(c, ast->span, literal == ast ? integer : -integer, expected);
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
