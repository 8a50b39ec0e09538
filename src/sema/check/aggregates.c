// Building tuples, arrays, structs and enum variants.
#include "sema/check/checker.h"

// A longer constant array is cheaper to fill at run time than to store.
enum { MAX_FOLDED_REPEAT = 1024 };

Expr *check_tuple(Checker *c, const AstExpr *ast, const Type *expected) {
    bool has_hint = expected && expected->kind == TYPE_TUPLE && expected->args.count == ast->items.count;
    Expr *tuple = new_expr(c, EXPR_AGGREGATE, ast->span, NULL);
    const Type **types = NEW_ARRAY(c->sema->arena, const Type *, ast->items.count);
    for (uint32_t i = 0; i < ast->items.count; i++) {
        const AstExpr *item = ast->items.items[i];
        add_operand(c, tuple, has_hint ? check_as(c, item, expected->args.items[i]) : check_expr(c, item, NULL));
        types[i] = has_hint ? expected->args.items[i] : tuple->operands.items[i]->type;
    }
    tuple->type = type_tuple(c->sema, types, ast->items.count);
    return fold(c, tuple);
}

static const Type *element_hint(Checker *c, const Type *expected) {
    return expected && expected->kind == TYPE_ARRAY ? expected->element : new_variable(c, MAY_BE_ANY);
}

Expr *check_array(Checker *c, const AstExpr *ast, const Type *expected) {
    const Type *element = element_hint(c, expected), *length = type_of_integer(c->sema, ast->items.count);
    Expr *array = new_expr(c, EXPR_AGGREGATE, ast->span, type_sequence(c->sema, TYPE_ARRAY, element, length));
    FOR_EACH (item, ast->items)
        add_operand(c, array, check_as(c, *item, element));
    return fold(c, array);
}

Expr *check_repeat(Checker *c, const AstExpr *ast, const Type *expected) {
    const Type *element = element_hint(c, expected);
    Expr *item = check_as(c, ast->left, element);
    const Type *type = type_sequence(c->sema, TYPE_ARRAY, element, resolve_value(c, ast->right, PRIMITIVE(c, USIZE)));
    Expr *array = new_unary(c, EXPR_REPEAT, ast->span, type, item);
    return type->length <= MAX_FOLDED_REPEAT && resolved(c, element)->kind != TYPE_ARRAY ? fold(c, array) : array;
}

static const AstVariant *variant_of(Named named) {
    return &named.type->item->variants.items[named.variant];
}

bool require_shape(Checker *c, Named named, VariantShape shape, Span span) {
    static const char *const forms[] = {[SHAPE_UNIT] = "", [SHAPE_TUPLE] = "(...)", [SHAPE_NAMED] = " { ... }"};
    const AstVariant *variant = variant_of(named);
    if (variant->shape == shape || (shape == SHAPE_NAMED && variant->fields.count == 0))
        return true;
    return refuse(c, span, "`%s` is written `%s%s`", variant->name, variant->name, forms[variant->shape]);
}

static Expr *new_variant(Checker *c, Named named, Span span, const Type *expected) {
    if (expected && named.type->has_variable && expected->item == named.type->item)
        unify(c, named.type, expected);
    Expr *expr = new_expr(c, EXPR_AGGREGATE, span, named.type);
    expr->variant = named.variant;
    return expr;
}

// False if a field is not the closure or function that the type's bounds ask for.
static bool end_variant(Checker *c, Expr *variant, uint32_t first_deferred) {
    const Type *type = type_of(c, variant);
    if (type->has_variable && !check_signatures(c, env_of_type(type), variant->span))
        return false;
    check_ready_closures(c);
    retry_deferred(c, first_deferred);
    return true;
}

// The value of a field of `variant`, or an error if it has none of that name.
static Expr *check_field_value(Checker *c, Expr *variant, const AstFieldValue *given, int *field) {
    *field = find_field(c, type_of(c, variant), variant->variant, given->name, given->span);
    if (*field < 0)
        return check_as(c, given->value, c->sema->error);
    return check_as(c, given->value, field_type(c, variant->type, variant->variant, (uint32_t)*field, given->span));
}

Expr *check_constructor(Checker *c, Named named, AstExprs args, Span span, const Type *expected) {
    const AstVariant *variant = variant_of(named);
    if (args.count != variant->fields.count)
        return report(c, span, "`%s` has %u field%s, not %u", variant->name, variant->fields.count,
                      plural(variant->fields.count), args.count);
    uint32_t deferred = c->instance->deferred.count;
    Expr *expr = new_variant(c, named, span, expected);
    for (uint32_t i = 0; i < args.count; i++) {
        int field;
        AstFieldValue given = {variant->fields.items[i].name, args.items[i]->span, args.items[i]};
        add_operand(c, expr, check_field_value(c, expr, &given, &field));
    }
    return end_variant(c, expr, deferred) ? fold(c, expr) : poison(c, span);
}

static bool is_in_order(const AstExpr *ast, const AstVariant *variant) {
    for (uint32_t i = 0; i < ast->record.fields.count; i++)
        if (i >= variant->fields.count || ast->record.fields.items[i].name != variant->fields.items[i].name)
            return false;
    return !ast->record.base;
}

// Fields are evaluated in the order written, so out of order they pass through `block`.
static bool check_given_fields(Checker *c, const AstExpr *ast, Expr *record, Expr *block, Expr **values) {
    bool is_sound = true, needs_spill = !is_in_order(ast, &record->type->item->variants.items[record->variant]);
    FOR_EACH (given, ast->record.fields) {
        int field;
        Expr *value = check_field_value(c, record, given, &field);
        if (field >= 0 && values[field])
            report(c, given->span, "field `%s` is given twice", given->name);
        if (field >= 0)
            values[field] = needs_spill ? spill(c, block, value) : value;
        is_sound &= field >= 0 && !is_error(record);
        if (is_error(record))
            break;
    }
    return is_sound;
}

// The one value of a field whose type is a struct with no fields, which need not be written; otherwise NULL.
static Expr *implied_field(Checker *c, Expr *record, uint32_t field) {
    const AstItem *item = record->type->item;
    if (!module_can_use(c->env.item->module, item->module,
                        item->variants.items[record->variant].fields.items[field].visibility))
        return NULL;
    const Type *type = resolved(c, field_type(c, type_of(c, record), record->variant, field, record->span));
    bool is_marker =
        type->kind == TYPE_STRUCT && !type_is_callable(type) && !type->item->variants.items[0].fields.count;
    return is_marker ? fold(c, new_expr(c, EXPR_AGGREGATE, record->span, type)) : NULL;
}

Expr *check_record(Checker *c, const AstExpr *ast, const Type *expected) {
    Named named = resolve_named(c, ast->record.path);
    if (named.kind != NAMES_VARIANT)
        return named.kind == NAMES_VALUE && is_error(named.value)
                   ? named.value
                   : report(c, ast->record.path->span, "expected a struct or a variant before `{`");
    if (!require_shape(c, named, SHAPE_NAMED, ast->record.path->span))
        return poison(c, ast->span);
    const AstVariant *variant = variant_of(named);
    uint32_t deferred = c->instance->deferred.count;
    Expr *record = new_variant(c, named, ast->span, expected), *block = new_block(c, ast->span);
    Expr **values = NEW_ARRAY(c->sema->arena, Expr *, variant->fields.count);
    if (!check_given_fields(c, ast, record, block, values))
        return poison(c, ast->span);
    if (ast->record.base && named.type->kind == TYPE_ENUM)
        return report(c, ast->record.base->span, "only a struct can take its other fields from `..`");
    Expr *base = ast->record.base ? spill(c, block, check_as(c, ast->record.base, named.type)) : NULL;
    if (base && (is_error(base) || base->type->kind == TYPE_NEVER))
        return close_block(c, block, base);
    for (uint32_t i = 0; i < variant->fields.count; i++) {
        values[i] = values[i] || base ? values[i] : implied_field(c, record, i);
        if (!values[i] && !base)
            return report(c, ast->record.path->span, "`%s` lacks its field `%s`", variant->name,
                          variant->fields.items[i].name);
        add_operand(c, record, values[i] ? values[i] : new_field(c, ast->span, base, 0, i));
    }
    return end_variant(c, record, deferred) ? close_block(c, block, fold(c, record)) : poison(c, ast->span);
}
