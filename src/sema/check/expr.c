// Expressions: the switch over their kinds, and the conversions that need no `as`.
#include "sema/check/checker.h"

static Expr *check_kind(Checker *c, const AstExpr *ast, const Type *expected) {
    switch (ast->kind) {
    case AST_INT:
    case AST_FLOAT:
    case AST_BOOL:
    case AST_STRING:
        return check_literal(c, ast, expected);
    case AST_PATH:
        return check_path(c, ast, expected);
    case AST_UNARY:
        return check_unary(c, ast, expected);
    case AST_DEREF:
        return check_deref(c, ast);
    case AST_BORROW:
        return check_borrow(c, ast);
    case AST_BINARY:
        return ast->op == OP_AND || ast->op == OP_OR ? check_logic(c, ast) : check_binary(c, ast);
    case AST_ASSIGN:
        return check_assign(c, ast);
    case AST_CAST:
        return check_cast(c, ast);
    case AST_INDEX:
        return check_index(c, ast);
    case AST_FIELD:
        return check_field(c, ast);
    case AST_CALL:
        return check_call(c, ast, expected);
    case AST_METHOD:
        return check_method(c, ast);
    case AST_LAUNCH:
        return check_launch(c, ast);
    case AST_TUPLE:
        return check_tuple(c, ast, expected);
    case AST_ARRAY:
        return check_array(c, ast, expected);
    case AST_REPEAT:
        return check_repeat(c, ast, expected);
    case AST_STRUCT:
        return check_record(c, ast, expected);
    case AST_BLOCK:
        return check_block(c, ast, expected);
    case AST_COMPTIME:
        return check_comptime(c, ast, expected);
    case AST_IF:
        return check_if(c, ast, expected);
    case AST_MATCH:
        return check_match(c, ast, expected);
    case AST_WHILE:
    case AST_LOOP:
        return check_loop(c, ast, expected);
    case AST_FOR:
        return check_for(c, ast);
    case AST_BREAK:
    case AST_CONTINUE:
    case AST_RETURN:
        return check_jump(c, ast);
    default: // declarations are their block's business
        return report(c, ast->span,
                      "a range can stand only after `for ... in`, or between the brackets of a sub-slice");
    }
}

Expr *check_expr(Checker *c, const AstExpr *ast, const Type *expected) {
    if (!may_go_on(c, ast->span))
        return poison(c, ast->span);
    Expr *expr = check_kind(c, ast, expected ? resolved(c, expected) : NULL);
    if (type_of(c, expr)->weight > MAX_TYPE_WEIGHT)
        return report(c, ast->span, "this type is built from more than %d others, which is the limit", MAX_TYPE_WEIGHT);
    return expr;
}

Expr *check_as(Checker *c, const AstExpr *ast, const Type *type) {
    return coerce(c, check_expr(c, ast, type), type);
}

bool is_plain_reference(const Type *type) {
    return type->kind == TYPE_REF && !type_is_slice(type) && !type_is_tensor(type);
}

Expr *dereference(Checker *c, Expr *reference) {
    return new_unary(c, EXPR_DEREF, reference->span, reference->type->element, reference);
}

Expr *look_through(Checker *c, Expr *expr) {
    for (;;) {
        if (!type_is_literal(type_of(c, expr)))
            expr->type = known(c, expr->type, expr->span);
        if (!is_plain_reference(expr->type))
            return expr;
        expr = dereference(c, expr);
    }
}

Expr *check_integer(Checker *c, const AstExpr *ast, const char *what) {
    Expr *expr = look_through(c, check_expr(c, ast, NULL));
    if (narrow_to_integer(c, expr->type))
        return expr;
    return report(c, ast->span, "%s must be an integer, not `%s`", what, TEXT(c, expr->type));
}

Expr *array_as_slice(Checker *c, Expr *reference) {
    const Type *type = type_of(c, reference);
    const Type *slice = type_ref(c->sema, type_around(c->sema, TYPE_SLICE, type->element->element), type->is_mutable);
    return new_builtin(c, (BuiltinUse){.id = BUILTIN_ARRAY_AS_SLICE}, reference->span, slice, reference);
}

static Expr *coerce_reference(Checker *c, Expr *expr, const Type *to) {
    bool wants_less = to->element->kind != TYPE_REF && to->element->kind != TYPE_VARIABLE;
    while (wants_less && type_of(c, expr)->element->kind == TYPE_REF)
        expr = dereference(c, expr);
    if (type_is_slice(to) && expr->type->element->kind == TYPE_ARRAY)
        expr = array_as_slice(c, expr);
    if (expr->type->is_mutable && !to->is_mutable)
        expr = new_cast(c, expr->span, type_ref(c->sema, expr->type->element, false), expr);
    return expr;
}

static Expr *convert(Checker *c, Expr *expr, const Type *to) {
    if (expr->type->kind == TYPE_REF && to->kind == TYPE_REF)
        return coerce_reference(c, expr, to);
    if (is_plain_reference(expr->type) && (to->kind != TYPE_VARIABLE || type_is_literal(to)))
        return look_through(c, expr);
    if (to->kind == TYPE_VECTOR && type_is_literal(expr->type) && unify(c, expr->type, to->element))
        return fold(c, new_unary(c, EXPR_REPEAT, expr->span, to, expr));
    return expr;
}

Expr *coerce(Checker *c, Expr *expr, const Type *type) {
    const Type *from = type_of(c, expr), *to = resolved(c, type);
    if (from == to || from->kind == TYPE_NEVER)
        return expr;
    Expr *converted = convert(c, expr, to);
    if (!unify(c, converted->type, to))
        return report_mismatch(c, expr->span, to, from);
    return to->kind == TYPE_ERROR ? poison(c, expr->span) : converted;
}
