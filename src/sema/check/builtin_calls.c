// Calls of built-ins: the answers that sema gives itself, and the rules that a signature cannot state.
#include "sema/check/checker.h"

static const char *attribute_text(const AstItem *item, AttributeKind kind, uint32_t index) {
    const AstAttribute *attribute = ast_attribute(item->attributes, kind);
    return attribute && index < attribute->args.count ? attribute->args.items[index]->literal.text : NULL;
}

bool builtin_of(const AstItem *item, Builtin *id) {
    if (item->value || item->attributes.count == 0)
        return false;
    FOR_EACH (attribute, item->attributes) {
        AttributeKind kind = attribute->kind;
        *id = kind == ATTRIBUTE_ASM         ? BUILTIN_ASM
              : kind == ATTRIBUTE_INTRINSIC ? BUILTIN_INTRINSIC
                                            : attribute->builtin;
        if (kind == ATTRIBUTE_ASM || kind == ATTRIBUTE_INTRINSIC || kind == ATTRIBUTE_BUILTIN)
            return true;
    }
    return false;
}

// The number in `#[builtin("name", number)]`, or -1.
static int fixed_option(const AstItem *item) {
    const AstAttribute *attribute = ast_attribute(item->attributes, ATTRIBUTE_BUILTIN);
    return attribute && attribute->args.count > 1 ? (int)attribute->args.items[1]->literal.integer : -1;
}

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
    return new_bool(c, call->span, target_has(program->target, value_text(c->sema->arena, program, name)));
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
        return integer_constant(c, call->span, call->type, facts[(unsigned)fixed_option(env.item) % COUNT_OF(facts)]);
    case BUILTIN_TARGET_NAME:
        return constant(c, call->span, value_of_text(c->sema, target->name));
    case BUILTIN_TARGET_HAS:
        return answer_target_has(c, call);
    default:
        return NULL;
    }
}

static bool is_plain_data(const Type *type) {
    return !type->has_reference && !type->has_atomic;
}

static bool check_operand_class(Checker *c, OperandClass wanted, const char *name, const Expr *call) {
    if (wanted == OPERAND_ANY)
        return true;
    const Type *type = call->operands.items[0]->type;
    if (wanted == OPERAND_PLAIN)
        return (is_plain_data(type) && is_plain_data(call->type)) ||
               refuse(c, call->span, "`%s` moves plain data, and `%s` holds a reference or an atomic", name,
                      TEXT(c, is_plain_data(type) ? call->type : type));
    bool is_atomic = type->kind == TYPE_REF && type->element->kind == TYPE_ATOMIC;
    TypeKind lane = type_lane(is_atomic ? type->element->element : type)->kind;
    if (lane == TYPE_INT ? wanted != OPERAND_FLOAT : lane == TYPE_FLOAT && wanted != OPERAND_INT)
        return true;
    return refuse(c, call->span, "`%s` does not apply to `%s`", name, TEXT(c, type));
}

static bool check_select(Checker *c, const Expr *call) {
    const Type *condition = call->operands.items[0]->type;
    bool lanes_agree =
        condition->kind != TYPE_VECTOR || (call->type->kind == TYPE_VECTOR && call->type->length == condition->length);
    return (type_lane(condition)->kind == TYPE_BOOL && lanes_agree) ||
           refuse(c, call->span, "a `%s` cannot choose between two of `%s`", TEXT(c, condition), TEXT(c, call->type));
}

// The result is a slice over memory that was something else.
static bool check_view(Checker *c, const Expr *call, const char *name) {
    const Type *from = call->operands.count ? call->operands.items[0]->type->element->element : NULL;
    const Type *to = call->type->element->element;
    if (to->size == 0 || (from && from->size == 0))
        return refuse(c, call->span, "`%s` needs elements that have a size", name);
    return !(to->has_reference || (from && from->has_reference)) ||
           refuse(c, call->span, "`%s` needs elements that hold no reference", name);
}

static bool check_ordering(Checker *c, const BuiltinUse *use, const Expr *call) {
    MemoryOrder order = (MemoryOrder)use->options[0];
    MemoryOrder wrong = use->id == BUILTIN_ATOMIC_LOAD ? ORDER_RELEASE : ORDER_ACQUIRE;
    if (use->id == BUILTIN_FENCE)
        return order != ORDER_RELAXED || refuse(c, call->span, "a fence cannot be `Relaxed`");
    return (order != wrong && order != ORDER_ACQ_REL) ||
           refuse(c, call->span, "%s", wrong == ORDER_RELEASE ? "a load cannot release" : "a store cannot acquire");
}

static bool check_use(Checker *c, const BuiltinUse *use, const char *name, const Expr *call) {
    switch (use->id) {
    case BUILTIN_SELECT:
        return check_select(c, call);
    case BUILTIN_SLICE_CAST:
    case BUILTIN_DYNAMIC_SHARED:
        return check_view(c, call, name);
    case BUILTIN_ATOMIC_LOAD:
    case BUILTIN_ATOMIC_STORE:
    case BUILTIN_FENCE:
        return check_ordering(c, use, call) && check_operand_class(c, builtin_table[use->id].operand, name, call);
    default:
        return check_operand_class(c, builtin_table[use->id].operand, name, call);
    }
}

static BuiltinUse describe_use(Builtin id, Env env) {
    BuiltinUse use = {.id = id, .constraint = attribute_text(env.item, ATTRIBUTE_ASM, 1)};
    use.text = attribute_text(env.item, id == BUILTIN_ASM ? ATTRIBUTE_ASM : ATTRIBUTE_INTRINSIC, 0);
    uint32_t count = 0;
    if (fixed_option(env.item) >= 0)
        use.options[count++] = (uint32_t)fixed_option(env.item);
    Types args = env_args(env);
    FOR_EACH (arg, args)
        if ((*arg)->kind == TYPE_VALUE && !use.text && count < COUNT_OF(use.options))
            use.options[count++] = (uint32_t)value_integer((*arg)->value);
    return use;
}

bool finish_builtin(Checker *c, Builtin id, Env env, Expr *call) {
    call->type = concrete(c, call->type, call->span);
    bool is_sound = complete_type(c, call->type, call->span);
    FOR_EACH (operand, call->operands) {
        (*operand)->type = concrete(c, (*operand)->type, (*operand)->span);
        is_sound = is_sound && complete_type(c, (*operand)->type, (*operand)->span);
    }
    BuiltinUse use = describe_use(id, env);
    if (!is_sound || !check_use(c, &use, env.item->name, call))
        return false;
    call->kind = EXPR_BUILTIN;
    call->builtin = arena_copy(c->sema->arena, &use, sizeof use);
    return true;
}
