// Literals. One keeps its digits until its type is known.
#include "sema/check/checker.h"

const Value *literal_value(Checker *c, const Expr *literal) {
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
