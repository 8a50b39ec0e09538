// The built-ins that the checker answers itself, so that no later stage meets them.
#include "sema/check/checker.h"

static Expr *answer_layout(Checker *c, Builtin id, Env env, const Expr *call) {
    if (!make_concrete(c, &env, call->span))
        return poison(c, call->span);
    const Type *type = env.args[0];
    if (id == BUILTIN_SAME_TYPE)
        return new_bool(c, call->span, type == env.args[1]);
    if (!complete_type(c, type, call->span))
        return poison(c, call->span);
    return integer_constant(c, call->span, call->type, id == BUILTIN_SIZE_OF ? type->size : type->align);
}

static bool has_no_effect(const Expr *expr) {
    bool only_selects =
        expr->kind == EXPR_BORROW || expr->kind == EXPR_DEREF || expr->kind == EXPR_FIELD || expr->kind == EXPR_CAST;
    return expr->is_comptime || expr->kind == EXPR_LOCAL || (only_selects && has_no_effect(expr->operands.items[0]));
}

static Expr *answer_length(Checker *c, Expr *call) {
    Expr *sequence = call->operands.items[0], *block = new_block(c, call->span);
    const Type *length = known(c, type_of(c, sequence)->element->args.items[1], call->span);
    if (length->kind == TYPE_ERROR)
        return poison(c, call->span);
    if (!has_no_effect(sequence))
        add_operand(c, block, sequence);
    return close_block(c, block, integer_constant(c, call->span, call->type, value_integer(length->value)));
}

static Expr *answer_target_has(Checker *c, const Expr *call) {
    const Value *name = comptime_value(c, call->operands.items[call->operands.count - 1]);
    if (!name)
        return poison(c, call->span);
    const Program *program = c->sema->program;
    const char *capability = value_text(c->sema->arena, program, name);
    if (!check_capability(c->sema->diags, call->span, capability))
        return poison(c, call->span);
    return new_bool(c, call->span, target_has(program->target, capability));
}

Expr *answer_builtin(Checker *c, Builtin id, Env env, Expr *call) {
    const TargetFacts *target = c->sema->program->target;
    const uint32_t facts[] = {target->vendor, target->arch, target->max_shared_bytes, target->plane_dim};
    switch (id) {
    case BUILTIN_SIZE_OF:
    case BUILTIN_ALIGN_OF:
    case BUILTIN_SAME_TYPE:
        return answer_layout(c, id, env, call);
    case BUILTIN_ARRAY_LEN:
        return answer_length(c, call);
    case BUILTIN_SPLAT:
        return fold(c, new_unary(c, EXPR_REPEAT, call->span, call->type, call->operands.items[0]));
    case BUILTIN_TARGET_FACT:
        return integer_constant(c, call->span, call->type,
                                facts[(unsigned)builtin_fixed_option(env.item) % COUNT_OF(facts)]);
    case BUILTIN_TARGET_NAME:
        return constant(c, call->span, value_of_text(c->sema, target->name));
    case BUILTIN_TARGET_HAS:
        return answer_target_has(c, call);
    default:
        return NULL;
    }
}
