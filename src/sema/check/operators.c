// Unary and binary operators, assignment and `as`.
//
// Numbers, bools and vectors have their operators built in. Any other type gets them from a trait whose function is
// marked `#[operator]`.
#include "sema/check/checker.h"

static bool is_number(const Type *type) {
    return type->kind == TYPE_INT || type->kind == TYPE_FLOAT || type_is_literal(type);
}

static bool is_lanewise(const Type *type) {
    return type_is_scalar(type) || type_is_literal(type) || type->kind == TYPE_VECTOR;
}

static bool is_plain_enum(const Type *type) {
    for (uint32_t i = 0; type->kind == TYPE_ENUM && i < type->item->variants.count; i++)
        if (type->item->variants.items[i].fields.count)
            return false;
    return type->kind == TYPE_ENUM;
}

static const Type *lane_of(Checker *c, const Expr *expr) {
    const Type *lane = resolved(c, type_lane(expr->type));
    return type_is_literal(lane) ? lane : known(c, lane, expr->span);
}

// `like` with lanes of another type.
static const Type *with_lanes(Checker *c, const Type *like, const Type *lane) {
    return like->kind == TYPE_VECTOR ? type_sequence(c->sema, TYPE_VECTOR, lane, like->args.items[1]) : lane;
}

static Expr *splat_like(Checker *c, Expr *expr, const Type *like) {
    if (like->kind != TYPE_VECTOR || expr->type->kind == TYPE_VECTOR)
        return expr;
    return fold(c, new_unary(c, EXPR_REPEAT, expr->span, with_lanes(c, like, expr->type), expr));
}

static Expr *tag_of(Checker *c, Expr *expr) {
    return fold(c, new_unary(c, EXPR_TAG, expr->span, PRIMITIVE(c, U32), expr));
}

static bool lane_takes(Checker *c, const Type *lane, Operator op) {
    if (operator_compares(op))
        return lane->kind != TYPE_MINIFLOAT;
    if (op == OP_BIT_AND || op == OP_BIT_OR || op == OP_BIT_XOR || op == OP_NOT)
        return lane->kind == TYPE_BOOL || narrow_to_integer(c, lane);
    return operator_shifts(op) ? narrow_to_integer(c, lane) : is_number(lane);
}

Expr *check_unary(Checker *c, const AstExpr *ast, const Type *expected) {
    if (ast->op == OP_NEG && ast->left->kind == AST_INT)
        return check_literal(c, ast, expected);
    Expr *operand = look_through(c, check_expr(c, ast->left, NULL));
    if (is_error(operand) || operand->type->kind == TYPE_NEVER)
        return operand;
    Env function;
    if (is_lanewise(operand->type) && lane_takes(c, lane_of(c, operand), ast->op)) {
        Expr *expr = new_unary(c, EXPR_UNARY, ast->span, operand->type, operand);
        expr->op = ast->op;
        return fold(c, expr);
    }
    const char *name = ast->op == OP_NEG ? "neg" : "!";
    if (!is_lanewise(operand->type) && find_operator(c, name, operand->type, NULL, ast->span, &function))
        return call_operator(c, function, ast->span, operand, NULL);
    return report(c, ast->span, "`%s` does not apply to `%s`", operator_text(ast->op), TEXT(c, operand->type));
}

static Expr *refuse_operands(Checker *c, Operator op, Span span, const Type *left, const Type *right) {
    left = resolved(c, left);
    right = resolved(c, right);
    if (type_lane(left)->kind == TYPE_MINIFLOAT)
        return report(c, span, "`%s` does not apply to `%s`, which is for storage; convert it with `as`",
                      operator_text(op), TEXT(c, left));
    if (left == right)
        return report(c, span, "`%s` does not apply to `%s`", operator_text(op), TEXT(c, left));
    bool is_convertible = is_number(type_lane(left)) && is_lanewise(right) && type_lane(left) != type_lane(right);
    const char *advice = is_convertible              ? "; convert one with `as`"
                         : left->kind == TYPE_ATOMIC ? "; use `load()`, or a method such as `fetch_add()`"
                                                     : "";
    return report(c, span, "`%s` does not apply to `%s` and `%s`%s", operator_text(op), TEXT(c, left), TEXT(c, right),
                  advice);
}

// Makes the operands of a built-in operator agree, spreading a scalar over the other side's lanes.
static bool match_operands(Checker *c, Operator op, Expr **left, Expr **right) {
    if (!operator_shifts(op)) {
        *left = widen_like(c, *left, *right);
        *right = widen_like(c, *right, *left);
    }
    const Type *left_lane = lane_of(c, *left), *right_lane = lane_of(c, *right);
    if (!lane_takes(c, left_lane, op) || !lane_takes(c, right_lane, op) ||
        (!operator_shifts(op) && !unify(c, left_lane, right_lane)))
        return false;
    if (op == OP_DIV)
        note_division(c, left_lane);
    *left = splat_like(c, *left, (*right)->type);
    *right = splat_like(c, *right, (*left)->type);
    if (is_error(*left) || is_error(*right)) // a literal is checked against its type as it is spread
        return true;
    return (*left)->type->kind != TYPE_VECTOR || unify(c, (*left)->type->args.items[1], (*right)->type->args.items[1]);
}

static Expr *apply_to_others(Checker *c, Operator op, Span span, Expr *left, Expr *right) {
    Env function;
    bool tests_equality = op == OP_EQ || op == OP_NE;
    if (find_operator(c, operator_text(op), left->type, right->type, span, &function))
        return call_operator(c, function, span, left, right);
    if (tests_equality && left->type->kind == TYPE_STR && right->type->kind == TYPE_STR)
        return new_binary(c, op, span, PRIMITIVE(c, BOOL), left, right);
    if (tests_equality && is_plain_enum(left->type) && unify(c, left->type, right->type))
        return new_binary(c, op, span, PRIMITIVE(c, BOOL), tag_of(c, left), tag_of(c, right));
    return refuse_operands(c, op, span, left->type, right->type);
}

// Evaluates `first`, then `second`, which does not finish.
static Expr *diverge(Checker *c, Expr *first, Expr *second) {
    return close_block(c, new_unary(c, EXPR_BLOCK, second->span, c->sema->never, first), second);
}

// An operand of which nothing else is known, such as `zero()`, has the other's type.
static void infer_from(Checker *c, Expr *operand, Expr *other) {
    const Type *type = type_of(c, operand);
    if (type->kind == TYPE_VARIABLE && !type_is_literal(type) && is_lanewise(type_of(c, other)) && !can_infer(c, type))
        unify(c, type, other->type);
}

Expr *apply_binary(Checker *c, Operator op, Span span, Expr *left, Expr *right) {
    if (!operator_shifts(op)) {
        infer_from(c, left, right);
        infer_from(c, right, left);
    }
    left = look_through(c, left);
    right = look_through(c, right);
    if (is_error(left) || is_error(right))
        return poison(c, span);
    if (left->type->kind == TYPE_NEVER || right->type->kind == TYPE_NEVER)
        return left->type->kind == TYPE_NEVER ? left : diverge(c, left, right);
    if (!is_lanewise(left->type) || !is_lanewise(right->type))
        return apply_to_others(c, op, span, left, right);
    const Type *left_type = left->type, *right_type = right->type;
    if (!match_operands(c, op, &left, &right))
        return refuse_operands(c, op, span, left_type, right_type);
    if (is_error(left) || is_error(right))
        return poison(c, span);
    const Type *type = operator_compares(op) ? with_lanes(c, left->type, PRIMITIVE(c, BOOL)) : left->type;
    return new_binary(c, op, span, type, left, right);
}

// Only a literal takes a hint from the other operand: anything else may be of another type, such as a vector.
static Expr *check_right(Checker *c, const AstExpr *ast, Expr *left) {
    bool is_literal = ast->right->kind == AST_INT || ast->right->kind == AST_FLOAT;
    return check_expr(c, ast->right, is_literal && !operator_shifts(ast->op) ? type_of(c, left) : NULL);
}

Expr *check_binary(Checker *c, const AstExpr *ast) {
    Expr *left = check_expr(c, ast->left, NULL);
    return apply_binary(c, ast->op, ast->span, left, check_right(c, ast, left));
}

// `a += b` through a trait is `{ let p = &mut a; let v = b; *p = *p + v; }`.
static Expr *assign_through_trait(Checker *c, const AstExpr *ast, Expr *place, Expr *value) {
    Expr *block = new_block(c, ast->span);
    Expr *target = look_through(c, spill(c, block, new_borrow(c, place, true)));
    Expr *result = apply_binary(c, ast->op, ast->span, target, spill(c, block, value));
    return close_block(c, block, new_assign(c, OP_NONE, ast->span, target, coerce(c, result, target->type)));
}

static Expr *check_compound(Checker *c, const AstExpr *ast, Expr *place) {
    Expr *value = check_right(c, ast, place);
    infer_from(c, value, place);
    value = look_through(c, value);
    if (is_error(place) || is_error(value))
        return poison(c, ast->span);
    if (value->type->kind == TYPE_NEVER)
        return diverge(c, place, value);
    if (place->type->kind == TYPE_ATOMIC)
        return refuse_operands(c, ast->op, ast->span, place->type, value->type);
    if (!is_lanewise(place->type) || !is_lanewise(value->type))
        return assign_through_trait(c, ast, place, value);
    Expr *left = place;
    const Type *value_type = value->type;
    if (!match_operands(c, ast->op, &left, &value) || left != place)
        return refuse_operands(c, ast->op, ast->span, place->type, value_type);
    return new_assign(c, ast->op, ast->span, place, value);
}

// A place, or for a tuple an AGGREGATE of them.
static Expr *check_target(Checker *c, const AstExpr *ast) {
    if (ast->kind != AST_TUPLE) {
        Expr *place = check_expr(c, ast, NULL);
        if (!require_writable(c, ast, place, "assign to"))
            return poison(c, place->span);
        return place->type->kind == TYPE_ATOMIC ? report(c, ast->span, "cannot assign to an atomic; use `store()`")
                                                : place;
    }
    Expr *tuple = new_expr(c, EXPR_AGGREGATE, ast->span, NULL);
    const Type **types = NEW_ARRAY(c->sema->arena, const Type *, ast->items.count);
    for (uint32_t i = 0; i < ast->items.count; i++) {
        add_operand(c, tuple, check_target(c, ast->items.items[i]));
        types[i] = tuple->operands.items[i]->type;
    }
    tuple->type = type_tuple(c->sema, types, ast->items.count);
    return tuple;
}

// As in Rust, the whole value comes first, and then each place is found and stored to, left to right.
static Expr *assign_members(Checker *c, Expr *target, Expr *value) {
    if (target->kind != EXPR_AGGREGATE)
        return new_assign(c, OP_NONE, target->span, target, value);
    if (is_error(target) || is_error(value) || diverges(c, value))
        return is_error(target) ? poison(c, target->span) : value;
    Expr *block = new_block(c, target->span);
    value = spill(c, block, value);
    for (uint32_t i = 0; i < target->operands.count; i++)
        add_operand(c, block, assign_members(c, target->operands.items[i], new_field(c, value->span, value, 0, i)));
    return block;
}

Expr *check_assign(Checker *c, const AstExpr *ast) {
    if (ast->op != OP_NONE) {
        Expr *place = look_through(c, check_expr(c, ast->left, NULL));
        return check_compound(c, ast,
                              require_writable(c, ast->left, place, "assign to") ? place : poison(c, place->span));
    }
    Expr *target = check_target(c, ast->left), *value = check_as(c, ast->right, target->type);
    return ast->left->kind == AST_TUPLE ? assign_members(c, target, value)
                                        : new_assign(c, OP_NONE, ast->span, target, value);
}

// A literal is read at the precision of the type that it is cast to, where `i32` or `f32` would lose some.
static const Type *cast_hint(const AstExpr *operand, const Type *lane) {
    if (operand->kind == AST_UNARY && operand->op == OP_NEG)
        operand = operand->left;
    if (operand->kind == AST_FLOAT || (operand->kind == AST_INT && operand->literal.integer > INT32_MAX))
        return lane->kind == TYPE_FLOAT || operand->kind == AST_INT ? lane : NULL;
    return NULL;
}

static bool is_bare_arithmetic(Checker *c, const AstExpr *ast) {
    if (ast->kind == AST_UNARY || ast->kind == AST_BINARY)
        return is_bare_arithmetic(c, ast->left) && (ast->kind == AST_UNARY || is_bare_arithmetic(c, ast->right));
    const Symbol *symbol = ast->kind == AST_PATH ? ast->path->symbol : NULL;
    if (symbol && symbol->kind == SYMBOL_LOCAL)
        return binding_of(c, symbol)->is_untyped;
    return ast->kind == AST_INT || ast->kind == AST_FLOAT;
}

// So is arithmetic on literals alone, such as `(1 << 40) as u64` or `(1.0 / 3.0) as f64`.
static bool needs_width_of(Checker *c, Expr *operand, const Type *lane) {
    __int128 exact;
    if (operand->type->may_be == MAY_BE_FLOAT)
        return lane == PRIMITIVE(c, F64);
    return lane->kind == TYPE_INT && peek(c, operand, &exact) && !integer_fits(PRIMITIVE(c, I32), exact) &&
           integer_fits(lane, exact);
}

// Going through `f32` would cost an `f64` its digits, and round a lone literal twice on its way to any other type.
static bool loses_by_default(Checker *c, const Expr *operand, const Type *lane) {
    return lane == PRIMITIVE(c, F64) || (operand->kind == EXPR_CONST && lane != PRIMITIVE(c, F32));
}

Expr *check_cast(Checker *c, const AstExpr *ast) {
    const Type *to = concrete(c, check_type(c, ast->type), ast->type->span), *lane = type_lane(to);
    const Type *precision = lane->kind == TYPE_MINIFLOAT ? PRIMITIVE(c, F64) : lane;
    const Type *hint = cast_hint(ast->left, precision);
    Expr *operand = look_through(c, check_expr(c, ast->left, hint));
    if (type_is_literal(operand->type) &&
        (hint || (is_bare_arithmetic(c, ast->left) && needs_width_of(c, operand, precision))))
        unify(c, operand->type, precision);
    const Type *from = type_of(c, operand);
    if (loses_by_default(c, operand, lane))
        widen_default(c, type_lane(from));
    if (is_error(operand) || to->kind == TYPE_ERROR || from->kind == TYPE_NEVER)
        return from->kind == TYPE_NEVER ? operand : poison(c, ast->span);
    if (is_plain_enum(from) && to->kind == TYPE_INT)
        return new_cast(c, ast->span, to, tag_of(c, operand));
    if (from == to)
        return as_value(c, operand, ast->span);
    if (is_lanewise(from) && lane->kind == TYPE_BOOL && lane_of(c, operand)->kind != TYPE_BOOL)
        return report(c, ast->span, "cannot cast `%s` to `%s`; compare it with `!= 0`", TEXT(c, from), TEXT(c, to));
    if (lane == PRIMITIVE(c, E2M1X2) || resolved(c, type_lane(from)) == PRIMITIVE(c, E2M1X2))
        return report(c, ast->span, "an `e2m1x2` holds two numbers; use `e2m1x2::pack` or `unpack`");
    bool lanes_agree =
        from->kind != TYPE_VECTOR || (to->kind == TYPE_VECTOR && unify(c, from->args.items[1], to->args.items[1]));
    if (!is_lanewise(from) || !is_lanewise(to) || !lanes_agree)
        return report(c, ast->span, "cannot cast `%s` to `%s`%s", TEXT(c, from), TEXT(c, to),
                      from->kind == TYPE_ATOMIC ? "; read it with `load()`" : "");
    return from->kind == TYPE_VECTOR ? new_cast(c, ast->span, to, operand)
                                     : splat_like(c, new_cast(c, ast->span, lane, operand), to);
}
