// Calls of built-ins, and the rules for them that a signature cannot state.
#include "sema/check/checker.h"

#include <string.h>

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

int builtin_fixed_option(const AstItem *item) {
    const AstAttribute *attribute = ast_attribute(item->attributes, ATTRIBUTE_BUILTIN);
    return attribute && attribute->args.count > 1 ? (int)attribute->args.items[1]->literal.integer : -1;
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

// NULL after an error.
static const char *comptime_text(Checker *c, Expr *expr) {
    const Value *value = comptime_value(c, expr);
    if (!value)
        return NULL;
    if (value->type->kind == TYPE_STR || value->type->kind == TYPE_INT)
        return value_text(c->sema->arena, c->sema->program, value);
    report(c, expr->span, "asm text can hold a `str` or an integer, but not a `%s`", TEXT(c, value->type));
    return NULL;
}

// Each `{}` takes one of the arguments after the constraints. Other braces are the assembler's own.
static const char *fill_holes(Checker *c, const char *text, AstExprs args) {
    const char *filled = "";
    uint32_t next = 2;
    for (const char *hole; (hole = strstr(text, "{}")); text = hole + 2, next++) {
        const char *part = next < args.count ? comptime_text(c, check_expr(c, args.items[next], NULL)) : "";
        if (!part)
            return NULL;
        filled = arena_format(c->sema->arena, "%s%.*s%s", filled, (int)(hole - text), text, part);
    }
    if (next == args.count)
        return arena_format(c->sema->arena, "%s%s", filled, text);
    report(c, args.items[0]->span, "this asm has %u `{}`, but %u value%s to put there", next - 2, args.count - 2,
           plural(args.count - 2));
    return NULL;
}

// The attribute's arguments are constants, which may depend on the function's generics.
static bool spell_asm(Checker *caller, Env env, Span span, BuiltinUse *use) {
    Checker c = checker_in(caller, env, span);
    AstExprs args = ast_attribute(env.item->attributes, ATTRIBUTE_ASM)->args;
    use->text = comptime_text(&c, check_as(&c, args.items[0], PRIMITIVE(&c, STR)));
    use->constraint = comptime_text(&c, check_as(&c, args.items[1], PRIMITIVE(&c, STR)));
    if (use->text && args.count > 2)
        use->text = fill_holes(&c, use->text, args);
    return use->text && use->constraint;
}

static BuiltinUse describe_use(Builtin id, Env env) {
    BuiltinUse use = {.id = id};
    if (id == BUILTIN_INTRINSIC)
        use.text = ast_attribute(env.item->attributes, ATTRIBUTE_INTRINSIC)->args.items[0]->literal.text;
    if (id == BUILTIN_ASM || id == BUILTIN_INTRINSIC)
        return use;
    uint32_t count = 0;
    if (builtin_fixed_option(env.item) >= 0)
        use.options[count++] = (uint32_t)builtin_fixed_option(env.item);
    Types args = env_args(env);
    FOR_EACH (arg, args)
        if ((*arg)->kind == TYPE_VALUE && count < COUNT_OF(use.options))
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
    if (id == BUILTIN_ASM && !spell_asm(c, env, call->span, &use))
        return false;
    call->kind = EXPR_BUILTIN;
    call->builtin = arena_copy(c->sema->arena, &use, sizeof use);
    return true;
}
