// The conversions that need no `as`.
#include "sema/check/checker.h"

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

Expr *array_as_slice(Checker *c, Expr *reference) {
    const Type *type = type_of(c, reference);
    const Type *slice = type_ref(c->sema, type_around(c->sema, TYPE_SLICE, type->element->element), type->is_mutable);
    return new_builtin(c, (BuiltinUse){.id = BUILTIN_ARRAY_AS_SLICE}, reference->span, slice, reference);
}

// A tensor's shape or strides: `first`, then zeros.
static Expr *one_axis(Checker *c, Expr *first) {
    const Type *type = type_sequence(c->sema, TYPE_ARRAY, first->type, type_of_integer(c->sema, TENSOR_MAX_RANK));
    Expr *axes = new_unary(c, EXPR_AGGREGATE, first->span, type, first);
    while (axes->operands.count < TENSOR_MAX_RANK)
        add_operand(c, axes, integer_constant(c, first->span, first->type, 0));
    return fold(c, axes);
}

static Expr *slice_as_tensor(Checker *c, Expr *reference) {
    Span span = reference->span;
    const Type *usize = PRIMITIVE(c, USIZE), *from = type_of(c, reference);
    const Type *type = type_ref(c->sema, type_around(c->sema, TYPE_TENSOR, from->element->element), from->is_mutable);
    Expr *block = new_block(c, span), *slice = spill(c, block, reference);
    Expr *tensor = new_builtin(c, (BuiltinUse){.id = BUILTIN_TENSOR_NEW}, span, type, slice);
    add_operand(c, tensor, integer_constant(c, span, usize, 0));
    add_operand(c, tensor, integer_constant(c, span, usize, 1));
    add_operand(c, tensor, one_axis(c, new_builtin(c, (BuiltinUse){.id = BUILTIN_SLICE_LEN}, span, usize, slice)));
    add_operand(c, tensor, one_axis(c, integer_constant(c, span, PRIMITIVE(c, ISIZE), 1)));
    return close_block(c, block, tensor);
}

static Expr *coerce_reference(Checker *c, Expr *expr, const Type *to) {
    bool wants_less = to->element->kind != TYPE_REF && to->element->kind != TYPE_VARIABLE;
    while (wants_less && type_of(c, expr)->element->kind == TYPE_REF)
        expr = dereference(c, expr);
    if (!is_plain_reference(to) && expr->type->element->kind == TYPE_ARRAY)
        expr = array_as_slice(c, expr);
    if (type_is_tensor(to) && type_is_slice(expr->type))
        expr = slice_as_tensor(c, expr);
    if (expr->type->is_mutable && !to->is_mutable)
        expr = new_cast(c, expr->span, type_ref(c->sema, expr->type->element, false), expr);
    return expr;
}

static bool widens_to(const Type *from, const Type *to) {
    return to->kind == TYPE_INT && to->primitive == PRIMITIVE_USIZE && from->kind == TYPE_INT && !from->is_signed &&
           from->size < to->size;
}

Expr *widen_like(Checker *c, Expr *expr, Expr *other) {
    return widens_to(type_of(c, expr), type_of(c, other)) ? new_cast(c, expr->span, other->type, expr) : expr;
}

static Expr *convert(Checker *c, Expr *expr, const Type *to) {
    if (expr->type->kind == TYPE_REF && to->kind == TYPE_REF)
        return coerce_reference(c, expr, to);
    if (is_plain_reference(expr->type) && (to->kind != TYPE_VARIABLE || type_is_literal(to)))
        expr = look_through(c, expr);
    if (widens_to(expr->type, to))
        return new_cast(c, expr->span, to, expr);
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
