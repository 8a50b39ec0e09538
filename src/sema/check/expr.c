// Expressions: the switch over their kinds.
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
    case AST_CLOSURE:
        return check_closure(c, ast, expected);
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
    case AST_ERROR:
        return poison(c, ast->span);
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
    if (ast->kind == AST_PATH || ast->kind == AST_FIELD)
        index_type(INDEX(c), ast->kind == AST_FIELD ? ast->member->span : ast->span, expr->type);
    return expr;
}

Expr *check_as(Checker *c, const AstExpr *ast, const Type *type) {
    return coerce(c, check_expr(c, ast, type), type);
}

Expr *check_integer(Checker *c, const AstExpr *ast, const char *what) {
    Expr *expr = look_through(c, check_expr(c, ast, NULL));
    if (narrow_to_integer(c, expr->type))
        return expr;
    return report(c, ast->span, "%s must be an integer, not `%s`", what, TEXT(c, expr->type));
}
