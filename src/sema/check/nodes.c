// Constructors of the typed tree. They check nothing, and fold what is constant.
#include "sema/check/checker.h"

bool is_error(const Expr *expr) {
    const Type *type = expr->type;
    while (type->binding)
        type = type->binding;
    return type->kind == TYPE_ERROR;
}

bool diverges(Checker *c, Expr *expr) {
    return type_of(c, expr)->kind == TYPE_NEVER;
}

Expr *new_expr(Checker *c, ExprKind kind, Span span, const Type *type) {
    Expr *expr = NEW(c->sema->arena, Expr);
    *expr = (Expr){.kind = kind, .span = span, .type = type, .is_checked = c->is_checked};
    return expr;
}

void add_operand(Checker *c, Expr *expr, Expr *operand) {
    list_push(c->sema->arena, &expr->operands, operand);
}

Expr *new_unary(Checker *c, ExprKind kind, Span span, const Type *type, Expr *operand) {
    Expr *expr = new_expr(c, kind, span, type);
    add_operand(c, expr, operand);
    return expr;
}

static Expr *new_pair(Checker *c, ExprKind kind, Span span, const Type *type, Expr *first, Expr *second) {
    Expr *expr = new_unary(c, kind, span, type, first);
    add_operand(c, expr, second);
    return expr;
}

Expr *new_binary(Checker *c, Operator op, Span span, const Type *type, Expr *left, Expr *right) {
    Expr *expr = new_pair(c, EXPR_BINARY, span, type, left, right);
    expr->op = op;
    return fold(c, expr);
}

Expr *new_cast(Checker *c, Span span, const Type *type, Expr *operand) {
    if (type_of(c, operand) == type)
        return as_value(c, operand, span);
    return fold(c, new_unary(c, EXPR_CAST, span, type, operand));
}

Expr *new_field(Checker *c, Span span, Expr *base, uint32_t variant, uint32_t field) {
    if (base->is_comptime && base->kind == EXPR_AGGREGATE && base->variant == variant)
        return as_value(c, base->operands.items[field], span); // its literals keep their open types
    Expr *expr = new_unary(c, EXPR_FIELD, span, field_type(c, type_of(c, base), variant, field, span), base);
    expr->variant = variant;
    expr->field = field;
    return fold(c, expr);
}

Expr *new_index(Checker *c, Span span, const Type *type, Expr *base, Expr *index) {
    return new_pair(c, EXPR_INDEX, span, type, base, index);
}

Expr *new_borrow(Checker *c, Expr *place, bool is_mutable) {
    Expr *borrow = new_unary(c, EXPR_BORROW, place->span, type_ref(c->sema, place->type, is_mutable), place);
    borrow->declared_at = place->declared_at;
    return borrow;
}

Expr *new_builtin(Checker *c, BuiltinUse use, Span span, const Type *type, Expr *operand) {
    Expr *expr = new_expr(c, EXPR_BUILTIN, span, type);
    expr->builtin = arena_copy(c->sema->arena, &use, sizeof use);
    if (use.text)
        value_of_text(c->sema, use.text);
    if (operand)
        add_operand(c, expr, operand);
    return expr;
}

Expr *implied_unit(Checker *c) {
    if (!c->sema->implied_unit)
        c->sema->implied_unit = new_unit(c, (Span){0});
    return c->sema->implied_unit;
}

// `otherwise` may be NULL.
Expr *new_if(Checker *c, Span span, const Type *type, Expr *condition, Expr *then, Expr *otherwise) {
    Expr *expr = new_pair(c, EXPR_IF, span, type, condition, then);
    add_operand(c, expr, otherwise ? otherwise : implied_unit(c));
    return expr;
}

// `value` may be NULL.
Expr *new_exit(Checker *c, Span span, Expr *target, Expr *value) {
    Expr *expr = new_unary(c, EXPR_EXIT, span, c->sema->never, value ? value : implied_unit(c));
    expr->target = target;
    target->is_exited = true;
    return expr;
}

Expr *new_assign(Checker *c, Operator op, Span span, Expr *place, Expr *value) {
    Expr *expr = new_pair(c, EXPR_ASSIGN, span, c->sema->unit, place, value);
    expr->op = op;
    return expr;
}

Expr *new_unit(Checker *c, Span span) {
    return constant(c, span, c->sema->unit_value);
}

Expr *new_bool(Checker *c, Span span, bool value) {
    return integer_constant(c, span, PRIMITIVE(c, BOOL), value);
}

Expr *new_block(Checker *c, Span span) {
    return new_expr(c, EXPR_BLOCK, span, c->sema->unit);
}

Expr *as_value(Checker *c, Expr *expr, Span span) {
    if (expr->kind == EXPR_CONST && expr->value)
        return constant(c, span, expr->value);
    Expr *block = new_unary(c, EXPR_BLOCK, span, expr->type, expr);
    return expr->is_comptime ? fold(c, block) : block;
}

Expr *close_block(Checker *c, Expr *block, Expr *result) {
    if (block->operands.count == 0 && !block->is_exited && !expr_is_place(result))
        return result;
    add_operand(c, block, result);
    block->type = result->type;
    return block;
}

Local *new_local(Checker *c, Name name, Span span, const Type *type) {
    Function *function = current_function(c);
    Local *local = NEW(c->sema->arena, Local);
    *local = (Local){.name = name, .span = span, .type = type, .index = function->locals.count};
    list_push(c->sema->arena, &function->locals, local);
    return local;
}

Expr *read_local(Checker *c, Local *local, Span span) {
    Expr *expr = new_expr(c, EXPR_LOCAL, span, local->type);
    expr->local = local;
    return expr;
}

Local *declare(Checker *c, Expr *block, Name name, Expr *value, bool is_mutable) {
    Expr *let = new_unary(c, EXPR_LET, value->span, c->sema->unit, value);
    let->local = new_local(c, name, value->span, value->type);
    let->local->is_mutable = is_mutable;
    let->local->known_as = is_mutable ? NULL : value;
    add_operand(c, block, let);
    return let->local;
}

Expr *spill(Checker *c, Expr *block, Expr *value) {
    bool is_fixed = value->kind == EXPR_LOCAL && !value->local->is_mutable;
    if (value->is_comptime || is_fixed || is_error(value))
        return value;
    return read_local(c, declare(c, block, NULL, value, false), value->span);
}
