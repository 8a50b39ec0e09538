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
