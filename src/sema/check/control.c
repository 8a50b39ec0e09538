// Blocks, declarations, `if`, `match` and jumps.
//
// A comptime condition keeps one arm, and the others are not checked. Nor is what follows a kept arm that leaves.
#include "sema/check/checker.h"

enum { MAX_SHARED_ALIGN = 1024 };

static bool diverges(Checker *c, Expr *expr) {
    return type_of(c, expr)->kind == TYPE_NEVER;
}

Expr *join(Checker *c, const Type **type, Expr *arm) {
    if (diverges(c, arm))
        return arm;
    if (!*type)
        *type = arm->type;
    // Where no value is wanted, an arm's own is dropped.
    if (type_is_unit(resolved(c, *type)) && !type_is_unit(arm->type))
        return new_unary(c, EXPR_BLOCK, arm->span, c->sema->unit, arm);
    return coerce(c, arm, *type);
}

int decide(Checker *c, Expr *condition) {
    __int128 holds;
    return condition->is_comptime && comptime_integer(c, condition, &holds) ? (int)holds : -1;
}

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

static void check_shared(Checker *c, const AstExpr *ast) {
    const AstPattern *pattern = ast->let.pattern;
    const Type *type = concrete(c, check_type(c, ast->let.type), ast->let.type->span);
    Local *local =
        new_local(c, pattern->name, pattern->span, complete_type(c, type, ast->let.type->span) ? type : c->sema->error);
    local->is_shared = local->is_mutable = true;
    local->align = shared_alignment(c, ast, local->type);
    *binding_of(c, pattern->symbol) = (Binding){.local = local};
}

// ---- Blocks

// Gives the statement if it never finishes; otherwise adds it to `block`.
static Expr *check_statement(Checker *c, Expr *block, const AstExpr *ast) {
    if (ast->kind == AST_LET)
        return check_let(c, block, ast);
    if (ast->kind == AST_CONST) {
        check_local_const(c, ast);
    } else if (ast->kind == AST_SHARED) {
        check_shared(c, ast);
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
        Expr *end = check_statement(c, block, statement);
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

// ---- Choices

static Expr *check_condition(Checker *c, const AstExpr *ast) {
    return check_as(c, ast, PRIMITIVE(c, BOOL));
}

static Expr *check_arm(Checker *c, const AstExpr *ast, const Type **type) {
    return join(c, type, check_expr(c, ast, *type));
}

// An open type is no hint for arms: the first of them says more.
static const Type *arms_type(const Type *expected) {
    return expected && expected->kind != TYPE_VARIABLE ? expected : NULL;
}

Expr *check_if(Checker *c, const AstExpr *ast, const Type *expected) {
    const AstExpr *otherwise = ast->branch.otherwise;
    const Type *type = otherwise ? arms_type(expected) : c->sema->unit;
    Expr *condition = check_condition(c, ast->branch.condition);
    int holds = decide(c, condition);
    if (holds < 0 && is_error(condition) && c->instance->function.is_generic)
        return condition; // it may have been comptime, so the arms need not be right for this instance
    if (holds >= 0)
        return holds || otherwise ? check_arm(c, holds ? ast->branch.then : otherwise, &type) : new_unit(c, ast->span);
    Expr *then = check_arm(c, ast->branch.then, &type), *other = otherwise ? check_arm(c, otherwise, &type) : NULL;
    if (!otherwise && arms_type(expected) && !type_is_unit(expected) && expected->kind != TYPE_ERROR)
        return report(c, ast->span, "expected `%s`, but an `if` with no `else` has no value", TEXT(c, expected));
    bool finishes = !other || !diverges(c, then) || !diverges(c, other);
    return new_if(c, ast->span, finishes ? type : c->sema->never, condition, then, other);
}

Expr *check_logic(Checker *c, const AstExpr *ast) {
    bool is_or = ast->op == OP_OR;
    Expr *left = check_condition(c, ast->left), *early = new_bool(c, ast->span, is_or);
    int holds = decide(c, left);
    if (holds == is_or)
        return early;
    Expr *right = check_condition(c, ast->right);
    if (holds >= 0)
        return as_value(c, right, ast->span);
    if (is_error(left) || is_error(right))
        return poison(c, ast->span);
    return new_if(c, ast->span, early->type, left, is_or ? early : right, is_or ? right : early);
}

typedef struct {
    Expr *block, *subject; // each arm is a step of `block`, and leaves it with its value
    const Type *type;
    Covers covers;
    bool finishes;
} Choice;

// A variant or a constant that is misspelt, or not imported, is a name that matches everything.
static void warn_of_later_arms(Checker *c, const AstArm *arm) {
    const AstPattern *pattern = arm->pattern;
    diag_warning(c->sema->diags, arm[1].pattern->span, "this arm is never reached");
    if (pattern->kind == AST_PATTERN_BINDING)
        diag_note(c->sema->diags, pattern->span, "`%s` is a new variable, so it matches every value", pattern->name);
    else
        diag_note(c->sema->diags, pattern->span, "this matches every value");
}

// Gives the arm's value if it is sure to be taken, and no later arm matters.
static Expr *add_arm(Checker *c, Choice *choice, const AstArm *arm, bool is_last) {
    Pattern pattern = check_pattern(c, arm->pattern, choice->subject);
    int matches = decide(c, pattern.test);
    if (matches == 0)
        return NULL;
    Expr *taken = new_block(c, arm->body->span);
    bind_captures(c, taken, pattern.captures);
    Expr *guard = arm->guard ? check_condition(c, arm->guard) : NULL;
    int passes = guard ? decide(c, guard) : 1;
    if (passes == 0)
        return NULL;
    if (passes == 1)
        list_push(c->sema->arena, &choice->covers, pattern.cover);
    Expr *body = check_arm(c, arm->body, &choice->type);
    choice->finishes |= !diverges(c, body);
    if (!is_last && !arm->guard && pattern.cover->kind == COVER_ALL && matches == 1)
        warn_of_later_arms(c, arm);
    if (passes == 1 && (matches == 1 || is_last))
        return close_block(c, taken, body);
    Expr *leave = new_exit(c, body->span, choice->block, body);
    add_operand(c, taken, passes == 1 ? leave : new_if(c, guard->span, c->sema->unit, guard, leave, NULL));
    add_operand(c, choice->block, new_if(c, arm->pattern->span, c->sema->unit, pattern.test, taken, NULL));
    return NULL;
}

Expr *check_match(Checker *c, const AstExpr *ast, const Type *expected) {
    Choice choice = {.block = new_block(c, ast->span), .type = arms_type(expected)};
    Expr *subject = choice.subject = spill(c, choice.block, check_expr(c, ast->match.subject, NULL)), *last = NULL;
    for (uint32_t i = 0; i < ast->match.arms.count && !last; i++)
        last = add_arm(c, &choice, &ast->match.arms.items[i], i + 1 == ast->match.arms.count);
    if (is_error(subject))
        return subject;
    if (!subject->is_comptime)
        require_coverage(c, ast->match.subject->span, subject->type, choice.covers, true);
    else if (!last && !c->instance->function.has_errors)
        return report(c, ast->match.subject->span, "no arm is sure to match this constant");
    // With no arm left to take, the coverage check fails, or the end is never reached.
    if (!last)
        last = new_unary(c, EXPR_LOOP, ast->span, c->sema->never, new_unit(c, ast->span));
    Expr *result = close_block(c, choice.block, last);
    if (result == choice.block)
        result->type = choice.finishes ? choice.type : c->sema->never;
    return result;
}

// ---- Jumps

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
