// Places: fields, elements, sub-slices, references, and who may write to them.
#include <inttypes.h>
#include <stdlib.h>

#include "sema/check/checker.h"

static bool is_fat(const Type *type) {
    return type_is_slice(type) || type_is_tensor(type);
}

bool is_writable(Checker *c, Expr *place) {
    if (place->kind == EXPR_LOCAL)
        return place->local->is_mutable;
    if (place->kind != EXPR_DEREF && place->kind != EXPR_FIELD && place->kind != EXPR_INDEX)
        return false;
    Expr *base = place->operands.items[0];
    return type_of(c, base)->kind == TYPE_REF ? base->type->is_mutable : is_writable(c, base);
}

// The variable that a place is written as a part of, or NULL.
static const AstExpr *root_of(const AstExpr *ast) {
    while (ast->kind == AST_FIELD || ast->kind == AST_INDEX || ast->kind == AST_DEREF)
        ast = ast->left;
    return ast->kind == AST_PATH ? ast : NULL;
}

// The reference that `place` is reached through last, or NULL.
static Expr *reference_of(Checker *c, Expr *place) {
    while (place->kind == EXPR_DEREF || place->kind == EXPR_FIELD || place->kind == EXPR_INDEX) {
        place = place->operands.items[0];
        if (type_of(c, place)->kind == TYPE_REF)
            return place;
    }
    return NULL;
}

// The local through which a closure reaches its copy of the variable that `root` names, or NULL.
static const Local *capture_of(Checker *c, const AstExpr *root) {
    const Symbol *symbol = root ? root->path->symbol : NULL;
    const Binding *binding = symbol && symbol->kind == SYMBOL_LOCAL ? binding_of(c, symbol) : NULL;
    return binding && binding->is_captured ? binding->local : NULL;
}

static bool reads(const Expr *expr, const Local *local) {
    return expr && expr->kind == EXPR_LOCAL && expr->local == local;
}

static bool refuse_captured_write(Checker *c, const AstExpr *ast, const Expr *place, const char *what) {
    Name name = root_of(ast)->path->symbol->name;
    report(c, ast->span, "cannot %s`%s`, of which the closure has only a copy", what, name);
    if (ast->kind == AST_PATH && is_plain_reference(place->type) && place->type->is_mutable)
        diag_note(c->sema->diags, ast->span, "write `*%s` for the value that it refers to", name);
    else
        diag_note(c->sema->diags, c->closure->ast->span, "to write to it, capture a reference: `let %s = &mut %s;`",
                  name, name);
    return false;
}

static bool refuse_write(Checker *c, const AstExpr *ast, Expr *place, const char *verb) {
    const AstExpr *root = root_of(ast);
    const Expr *reference = reference_of(c, place);
    const Local *capture = capture_of(c, root);
    bool is_captured = reference && reference->kind == EXPR_DEREF && reads(reference->operands.items[0], capture);
    if (!root || !root->path->symbol || (reference && reference->kind != EXPR_LOCAL && !is_captured))
        return reference ? refuse(c, ast->span, "cannot %s this: it is behind a read-only `%s`", verb,
                                  TEXT(c, reference->type))
                         : refuse(c, ast->span, "cannot %s a temporary value", verb);
    const Symbol *symbol = root->path->symbol;
    const char *part = ast->kind == AST_INDEX ? "an element of " : ast->kind == AST_FIELD ? "a field of " : "";
    if (symbol->kind != SYMBOL_LOCAL)
        return refuse(c, ast->span, "cannot %s %s`%s`, which is a constant", verb, part, symbol->name);
    if (reads(reference, capture))
        return refuse_captured_write(c, ast, place, arena_format(c->sema->arena, "%s %s", verb, part));
    report(c, ast->span, "cannot %s %s`%s`, which is %s", verb, part, symbol->name,
           reference ? "read-only" : "immutable");
    if (root == ast && place->type->kind == TYPE_REF && place->type->is_mutable && !is_fat(place->type))
        diag_note(c->sema->diags, ast->span, "write `*%s` for the value that it refers to", symbol->name);
    else
        diag_note(c->sema->diags, symbol->span, "declare `%s` with `%s` to write to it", symbol->name,
                  reference ? "&mut" : "mut");
    return false;
}

bool require_writable(Checker *c, const AstExpr *ast, Expr *place, const char *verb) {
    return !is_error(place) && (is_writable(c, place) || refuse_write(c, ast, place, verb));
}

Expr *borrow_mutably(Checker *c, const AstExpr *ast, Expr *place) {
    bool is_temporary = !expr_is_place(place) && !root_of(ast);
    if (!is_temporary && !require_writable(c, ast, place, "change"))
        return poison(c, ast->span);
    // A constant's own storage is read-only, so a temporary gets a copy.
    return new_borrow(c, is_temporary ? new_unary(c, EXPR_BLOCK, ast->span, place->type, place) : place, true);
}

// A slice or a tensor has no place of its own: it stands for the reference to it.
Expr *check_deref(Checker *c, const AstExpr *ast) {
    Expr *operand = check_expr(c, ast->left, NULL);
    const Type *type = known(c, operand->type, ast->span);
    if (type->kind == TYPE_ERROR || is_fat(type))
        return as_value(c, operand, ast->span);
    if (type->kind == TYPE_REF)
        return new_unary(c, EXPR_DEREF, ast->span, type->element, operand);
    return report(c, ast->span, "`*` needs a reference, but this is already a `%s`", TEXT(c, type));
}

static bool names_unsized(const AstExpr *ast, const Expr *expr) {
    bool is_range = ast->kind == AST_INDEX && ast->right->kind == AST_RANGE;
    return is_fat(expr->type) && (is_range || (ast->kind == AST_DEREF && expr->kind != EXPR_DEREF));
}

Expr *check_borrow(Checker *c, const AstExpr *ast) {
    Expr *place = check_expr(c, ast->left, NULL), *borrow;
    if (is_error(place))
        return place;
    if (!names_unsized(ast->left, place))
        borrow = ast->is_mutable ? borrow_mutably(c, ast->left, place) : new_borrow(c, place, false);
    else if (ast->is_mutable && !place->type->is_mutable)
        borrow = report(c, ast->span, "cannot borrow a read-only `%s` with `&mut`", TEXT(c, place->type));
    else
        borrow = new_cast(c, ast->span, type_ref(c->sema, place->type->element, ast->is_mutable), place);
    borrow->span = ast->span;
    return borrow;
}

static int refuse_field(Checker *c, const Type *type, uint32_t variant, Name name, Span span) {
    Suggestion suggestion = {.wanted = name};
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_ENUM)
        FOR_EACH (field, type->item->variants.items[variant].fields)
            suggestion_offer(&suggestion, field->name);
    Env method;
    bool is_method = find_member(c, is_fat(type) ? type->element : type, &(AstSegment){name, span, {0}}, &method);
    report(c, span, "`%s` has no field `%s`%s", TEXT(c, type), name,
           is_method ? "; call the method with `()`" : suggestion_text(c->sema->arena, &suggestion));
    return -1;
}

int find_field(Checker *c, const Type *type, uint32_t variant, Name name, Span span) {
    if (type->item && type->item->variants.count && index_is_probe(INDEX(c), span))
        index_offer_fields(INDEX(c), c->env.item->module, type->item, variant);
    if (type->kind == TYPE_TUPLE) {
        char *end;
        unsigned long index = strtoul(name, &end, 10);
        if (!*end && index < type->args.count)
            return (int)index;
    }
    for (uint32_t i = 0; type->item && i < type->item->variants.items[variant].fields.count; i++) {
        const AstField *field = &type->item->variants.items[variant].fields.items[i];
        if (field->name != name)
            continue;
        if (type->kind == TYPE_STRUCT && !module_can_use(c->env.item->module, type->item->module, field->visibility)) {
            report(c, span, "field `%s` of `%s` is private", name, type->item->name);
            diag_note(c->sema->diags, field->span, "declare it with `pub` to use it elsewhere");
        }
        index_mention(INDEX(c), span, entity_of_field(type->item, field));
        return (int)i;
    }
    return refuse_field(c, type, variant, name, span);
}

// `v.x` to `v.w`. NULL if the vector has no such lane.
static Expr *named_lane(Checker *c, const AstExpr *ast, Expr *vector) {
    static const char names[] = "xyzw";
    Name name = ast->member->name;
    const char *found = name[1] ? NULL : strchr(names, *name);
    const Type *length = known(c, vector->type->args.items[1], ast->span);
    if (!found || length->kind == TYPE_ERROR || found - names >= value_integer(length->value))
        return NULL;
    Expr *index = integer_constant(c, ast->member->span, PRIMITIVE(c, USIZE), found - names);
    return fold(c, new_index(c, ast->span, vector->type->element, vector, index));
}

Expr *check_field(Checker *c, const AstExpr *ast) {
    Expr *base = look_through(c, check_expr(c, ast->left, NULL));
    if (is_error(base))
        return base;
    if (index_is_probe(INDEX(c), ast->member->span))
        offer_after_dot(c, base->type);
    if (base->type->kind == TYPE_ENUM)
        return report(c, ast->member->span, "`%s` is an enum; reach its fields with `match`", TEXT(c, base->type));
    Expr *lane = base->type->kind == TYPE_VECTOR ? named_lane(c, ast, base) : NULL;
    if (lane)
        return lane;
    int field = find_field(c, base->type, 0, ast->member->name, ast->member->span);
    return field < 0 ? poison(c, ast->span) : new_field(c, ast->span, base, 0, (uint32_t)field);
}

static Expr *range_bound(Checker *c, const AstExpr *ast) {
    Expr *bound = check_integer(c, ast, "the bound of a sub-slice");
    return is_error(bound) ? bound : new_cast(c, ast->span, PRIMITIVE(c, USIZE), bound);
}

static Expr *check_subslice(Checker *c, const AstExpr *ast, Expr *base) {
    const AstExpr *range = ast->right;
    const Type *usize = PRIMITIVE(c, USIZE);
    if (base->type->kind == TYPE_ARRAY)
        base = array_as_slice(c, new_borrow(c, base, is_writable(c, base)));
    if (!type_is_slice(base->type))
        return report(c, ast->span, "only a slice or an array has sub-slices, not `%s`", TEXT(c, base->type));
    Expr *block = new_block(c, ast->span);
    if (!range->right)
        base = spill(c, block, base);
    Expr *slice = new_builtin(c, (BuiltinUse){.id = BUILTIN_SLICE_RANGE}, ast->span, base->type, base);
    add_operand(c, slice, range->left ? range_bound(c, range->left) : integer_constant(c, range->span, usize, 0));
    Expr *end = range->right ? range_bound(c, range->right)
                             : new_builtin(c, (BuiltinUse){.id = BUILTIN_SLICE_LEN}, range->span, usize, base);
    if (range->is_inclusive)
        end = new_binary(c, OP_ADD, range->span, usize, end, integer_constant(c, range->span, usize, 1));
    add_operand(c, slice, end);
    return close_block(c, block, slice);
}

static Expr *index_through_trait(Checker *c, const AstExpr *ast, Expr *base) {
    Env function;
    if (!find_operator(c, "[]", base->type, NULL, ast->span, &function))
        return report(c, ast->left->span, "`%s` cannot be indexed", TEXT(c, base->type));
    Expr *element = call_operator(c, function, ast->span, base, check_expr(c, ast->right, NULL));
    const Type *type = known(c, element->type, ast->span);
    if (type->kind != TYPE_REF || is_fat(type))
        return element;
    return new_unary(c, EXPR_DEREF, ast->span, type->element, element);
}

// A computed constant that is out of range may stand under a run-time `if`, so it is left for the run-time check.
static Expr *index_sequence(Checker *c, const AstExpr *ast, Expr *base, Expr *index) {
    const Type *type = base->type;
    Expr *element = new_index(c, ast->span, type->element, base, index);
    __int128 position;
    if (!index->is_comptime || type->args.items[1]->has_variable || (!base->is_comptime && ast->right->kind != AST_INT))
        return element;
    if (!comptime_integer(c, index, &position))
        return poison(c, ast->span);
    if (position >= 0 && position < type->length)
        return fold(c, element);
    if (ast->right->kind != AST_INT)
        return element;
    return report(c, ast->right->span, "index %s is out of range for a length of %" PRIu64,
                  integer_text(c->sema->arena, position), type->length);
}

// `t[[i, j]]` is `t[t.offset([i, j])]`, with coordinates of any integer types.
static Expr *index_by_coordinates(Checker *c, const AstExpr *ast, Expr *tensor) {
    const Type *usize = PRIMITIVE(c, USIZE), *rank = type_of_integer(c->sema, ast->right->items.count);
    Expr *coordinates = new_expr(c, EXPR_AGGREGATE, ast->right->span, type_sequence(c->sema, TYPE_ARRAY, usize, rank));
    FOR_EACH (item, ast->right->items) {
        Expr *coordinate = check_integer(c, *item, "a coordinate");
        if (is_error(coordinate))
            return coordinate;
        add_operand(c, coordinates, new_cast(c, coordinate->span, usize, coordinate));
    }
    Expr *block = new_block(c, ast->span);
    tensor = spill(c, block, tensor);
    Expr *offset = new_builtin(c, (BuiltinUse){.id = BUILTIN_TENSOR_OFFSET}, ast->span, PRIMITIVE(c, ISIZE), tensor);
    add_operand(c, offset, fold(c, coordinates));
    Expr *base = block->operands.count ? close_block(c, block, tensor) : tensor;
    return new_index(c, ast->span, tensor->type->element->element, base, offset);
}

Expr *check_index(Checker *c, const AstExpr *ast) {
    Expr *base = look_through(c, check_expr(c, ast->left, NULL));
    if (is_error(base))
        return base;
    if (ast->right->kind == AST_RANGE)
        return check_subslice(c, ast, base);
    if (ast->right->kind == AST_ARRAY && type_is_tensor(base->type))
        return index_by_coordinates(c, ast, base);
    if (!is_fat(base->type) && base->type->kind != TYPE_ARRAY && base->type->kind != TYPE_VECTOR)
        return index_through_trait(c, ast, base);
    Expr *index = check_integer(c, ast->right, "an index");
    if (is_error(index))
        return index;
    if (is_fat(base->type))
        return new_index(c, ast->span, base->type->element->element, base, index);
    return index_sequence(c, ast, base, index);
}
