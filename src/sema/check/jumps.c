// `return`, `break` and `continue`. Each becomes an EXIT from a block.
#include "sema/check/checker.h"

static Expr *check_return(Checker *c, const AstExpr *ast) {
    if (!c->body)
        return poison(c, ast->span); // name resolution has said why
    const Type *type = c->body->type;
    Expr *value = ast->jump.value ? check_as(c, ast->jump.value, type) : coerce(c, new_unit(c, ast->span), type);
    return new_exit(c, ast->span, c->body, value);
}

Expr *check_jump(Checker *c, const AstExpr *ast) {
    if (ast->kind == AST_RETURN)
        return check_return(c, ast);
    Loop *loop = c->loop;
    while (loop && loop->ast != ast->jump.loop)
        loop = loop->outer;
    if (!loop)
        return poison(c, ast->span);
    if (ast->kind == AST_CONTINUE)
        return new_exit(c, ast->span, loop->next, NULL);
    if (ast->jump.value && loop->ast->kind != AST_LOOP)
        return report(c, ast->span, "only a `loop` can `break` with a value");
    Expr *value = ast->jump.value ? check_expr(c, ast->jump.value, loop->type) : new_unit(c, ast->span);
    return new_exit(c, ast->span, loop->exit, join(c, &loop->type, value));
}
