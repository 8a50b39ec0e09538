// Blocks, and the declarations in them. What follows a comptime choice whose kept arm leaves is not checked.
#include "sema/check/checker.h"

enum { MAX_SHARED_ALIGN = 1024 };

// ---- Declarations

// A variable with no value starts as zeros, and may be assigned later.
static void declare_unset(Checker *c, Expr *block, const AstPattern *pattern, const Type *type) {
    if (pattern->kind != AST_PATTERN_BINDING) {
        bind_pattern(c, block, pattern, report(c, pattern->span, "a `let` with a pattern needs a value"));
        return;
    }
    Expr *let = new_expr(c, EXPR_LET, pattern->span, c->sema->unit);
    let->local = new_local(c, pattern->name, pattern->span, type ? type : new_variable(c, MAY_BE_ANY));
    let->local->is_mutable = true;
    *binding_of(c, pattern->symbol) = (Binding){.local = let->local};
    add_operand(c, block, let);
}

// Gives the value, if it never arrives.
static Expr *check_let(Checker *c, Expr *block, const AstExpr *ast) {
    const Type *type = ast->let.type ? check_type(c, ast->let.type) : NULL;
    if (!ast->let.value) {
        declare_unset(c, block, ast->let.pattern, type);
        return NULL;
    }
    Expr *value = type ? check_as(c, ast->let.value, type) : check_expr(c, ast->let.value, NULL);
    if (diverges(c, value))
        return value;
    if (type && is_error(value))
        value = new_expr(c, EXPR_ERROR, value->span, type); // later uses can still be checked
    bind_pattern(c, block, ast->let.pattern, value);
    return NULL;
}

static Expr *evaluate_now(Checker *c, const AstExpr *ast, const Type *type, Span span) {
    bool was_comptime = c->is_comptime;
    c->is_comptime = true;
    Expr *value = type ? check_as(c, ast, type) : check_expr(c, ast, NULL);
    c->is_comptime = was_comptime;
    return constant(c, span, comptime_value(c, value));
}

static void check_local_const(Checker *c, const AstExpr *ast) {
    const Type *type = ast->let.type ? check_type(c, ast->let.type) : NULL;
    Expr *value = evaluate_now(c, ast->let.value, type, ast->span);
    *binding_of(c, ast->let.pattern->symbol) = (Binding){.constant = value};
}

Expr *check_comptime(Checker *c, const AstExpr *ast, const Type *expected) {
    bool has_hint = expected && (type_is_scalar(expected) || expected->kind == TYPE_ARRAY);
    return evaluate_now(c, ast->left, has_hint ? expected : NULL, ast->span);
}

static uint32_t shared_alignment(Checker *c, const AstExpr *ast, const Type *type) {
    const AstAttribute *attribute = ast_attribute(ast->let.attributes, ATTRIBUTE_ALIGN);
    __int128 align = 1;
    if (attribute && comptime_integer(c, check_integer(c, attribute->args.items[0], "an alignment"), &align) &&
        (align < 1 || align > MAX_SHARED_ALIGN || (align & (align - 1))))
        report(c, attribute->args.items[0]->span, "an alignment must be a power of two up to %d", MAX_SHARED_ALIGN);
    return (uint32_t)(align > type->align ? align : type->align);
}

static void check_shared(Checker *c, Expr *block, const AstExpr *ast) {
    const AstPattern *pattern = ast->let.pattern;
    const Type *type = concrete(c, check_type(c, ast->let.type), ast->let.type->span);
    Local *local =
        new_local(c, pattern->name, pattern->span, complete_type(c, type, ast->let.type->span) ? type : c->sema->error);
    local->is_shared = local->is_mutable = true;
    local->align = shared_alignment(c, ast, local->type);
    *binding_of(c, pattern->symbol) = (Binding){.local = local};
    Expr *let = new_expr(c, EXPR_LET, pattern->span, c->sema->unit);
    let->local = local;
    add_operand(c, block, let);
}

// ---- Blocks

// Gives the statement if it never finishes; otherwise adds it to `block`.
static Expr *check_statement(Checker *c, Expr *block, const AstExpr *ast) {
    if (ast->kind == AST_LET)
        return check_let(c, block, ast);
    if (ast->kind == AST_CONST) {
        check_local_const(c, ast);
    } else if (ast->kind == AST_SHARED) {
        check_shared(c, block, ast);
    } else {
        bool has_arms = ast->kind == AST_IF || ast->kind == AST_MATCH;
        Expr *step = check_expr(c, ast, has_arms ? c->sema->unit : NULL);
        if (diverges(c, step))
            return step;
        if (!(step->is_settled && step->kind == EXPR_CONST))
            add_operand(c, block, step);
    }
    return NULL;
}

static Expr *check_result(Checker *c, const AstExpr *ast, const Type *expected) {
    if (ast->block.result)
        return check_expr(c, ast->block.result, expected);
    return new_unit(c, (Span){ast->span.end - 1, ast->span.end});
}

// Code after a plain jump is checked for its errors alone.
static void check_unreachable(Checker *c, const AstExpr *ast, uint32_t first) {
    Expr *dropped = new_block(c, ast->span);
    for (uint32_t i = first; i < ast->block.statements.count; i++)
        if (check_statement(c, dropped, ast->block.statements.items[i]))
            return;
    check_result(c, ast, NULL);
}

Expr *check_block(Checker *c, const AstExpr *ast, const Type *expected) {
    Expr *block = new_block(c, ast->span);
    block->declared_at = ast->span.begin;
    for (uint32_t i = 0; i < ast->block.statements.count; i++) {
        const AstExpr *statement = ast->block.statements.items[i];
        uint32_t first_division = c->instance->divided.count;
        Expr *end = check_statement(c, block, statement);
        settle_divisions(c, first_division);
        if (!end)
            continue;
        if (statement->kind == AST_RETURN || statement->kind == AST_BREAK || statement->kind == AST_CONTINUE)
            check_unreachable(c, ast, i + 1);
        return close_block(c, block, end);
    }
    Expr *result = check_result(c, ast, expected);
    // A step that failed may have been the one that leaves, so a missing value is then no second mistake.
    if (!ast->block.result && block->operands.count && is_error(block->operands.items[block->operands.count - 1]))
        result = poison(c, ast->span);
    Span span = result->span;
    result = close_block(c, block, result);
    result->span = result == block ? span : result->span;
    return result;
}
