// `if`, `match`, `&&` and `||`.
//
// A comptime condition keeps one arm, and the others are not checked.
#include "sema/check/checker.h"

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
