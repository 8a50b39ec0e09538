// From a type as written to a Type, under the generics of the item that it stands in.
#include "sema/check/checker.h"

// ---- Values as generic arguments

static bool needs_open_generic(Checker *c, const AstExpr *ast) {
    switch (ast->kind) {
    case AST_INT:
    case AST_FLOAT:
    case AST_BOOL:
    case AST_STRING:
        return false;
    case AST_BINARY:
        return needs_open_generic(c, ast->left) || needs_open_generic(c, ast->right);
    case AST_BLOCK:
        return ast->block.statements.count || !ast->block.result || needs_open_generic(c, ast->block.result);
    case AST_PATH:
        break;
    default:
        return true;
    }
    const Symbol *symbol = ast->path->symbol;
    if (!symbol || symbol->kind == SYMBOL_SELF_TYPE)
        return true;
    FOR_EACH (segment, ast->path->segments)
        if (segment->args.count)
            return true;
    return symbol->kind == SYMBOL_GENERIC && resolved(c, c->env.args[symbol->index])->has_variable;
}

// The generic that `path` alone names, or NULL.
static const AstGeneric *named_generic(Checker *c, const AstPath *path) {
    bool is_generic = path->symbol && path->symbol->kind == SYMBOL_GENERIC && path->segments.count == 1;
    return is_generic ? generic_at(c->env.item, path->symbol->index) : NULL;
}

static const Type *integer_argument(Checker *c, const AstExpr *ast, const Type *wanted) {
    Expr *expr = check_expr(c, ast, wanted);
    if (ast->kind == AST_BLOCK && type_is_literal(type_of(c, expr)))
        unify(c, expr->type, wanted);
    __int128 integer;
    if (!narrow_to_integer(c, expr->type))
        return report_mismatch(c, ast->span, wanted, expr->type)->type;
    if (!comptime_integer(c, expr, &integer))
        return c->sema->error;
    if (integer_fits(wanted, integer))
        return type_of_integer(c->sema, integer);
    return report(c, ast->span, "%s is out of range for `%s`", integer_text(c->sema->arena, integer), TEXT(c, wanted))
        ->type;
}

const Type *resolve_value(Checker *c, const AstExpr *ast, const Type *wanted) {
    const AstGeneric *generic = ast->kind == AST_PATH ? named_generic(c, ast->path) : NULL;
    if (generic && generic->value_type && resolved(c, c->env.args[ast->path->symbol->index])->has_variable)
        return c->env.args[ast->path->symbol->index];
    if (env_key(c, c->env)->has_variable && needs_open_generic(c, ast))
        return defer(c, NULL, ast, wanted);
    if (resolved(c, wanted)->kind == TYPE_INT)
        return integer_argument(c, ast, resolved(c, wanted));
    const Value *value = comptime_value(c, check_as(c, ast, wanted));
    if (value && value->type->kind == TYPE_INT)
        return type_of_integer(c->sema, value_integer(value));
    return value ? type_of_value(c->sema, value) : c->sema->error;
}

const Type *resolve_argument(Checker *c, const AstType *ast, const Type *value_type) {
    if (!value_type || ast->kind == AST_TYPE_INFER)
        return check_type(c, ast);
    if (ast->kind == AST_TYPE_VALUE)
        return resolve_value(c, ast->value, value_type);
    if (ast->kind != AST_TYPE_PATH)
        return report(c, ast->span, "expected a value of type `%s`, found a type", TEXT(c, value_type))->type;
    AstExpr *path = NEW(c->sema->arena, AstExpr);
    *path = (AstExpr){.kind = AST_PATH, .span = ast->span, .path = ast->path};
    return resolve_value(c, path, value_type);
}

// ---- Paths

static const Type *primitive_type(Checker *c, Primitive primitive, const AstSegment *segment) {
    uint32_t count = primitive <= PRIMITIVE_STR ? 0 : primitive == PRIMITIVE_VECTOR ? 2 : 1;
    if (segment->args.count > count)
        return report_extra_generics(c, segment->name, segment->args, count)->type;
    if (count == 0)
        return c->sema->scalars[primitive];
    const Type *args[2];
    for (uint32_t i = 0; i < count; i++)
        args[i] = i < segment->args.count ? resolve_argument(c, segment->args.items[i], i ? PRIMITIVE(c, USIZE) : NULL)
                                          : new_variable(c, MAY_BE_ANY);
    TypeKind kind = count == 2 ? TYPE_VECTOR : primitive == PRIMITIVE_TENSOR ? TYPE_TENSOR : TYPE_ATOMIC;
    return type_with_args(c->sema, &(Type){.kind = kind}, args, count);
}

// Kept for each alias and its arguments: a chain of aliases that each name the last one twice is then no slower.
typedef struct {
    const Type *type; // NULL while it is under way
} Expansion;

static const Type *expand_alias(Checker *c, Env alias, Span span) {
    if (!alias.item->type)
        return poison(c, span)->type; // an impl lacks it
    Sema *sema = c->sema;
    Checker inner = checker_in(c, alias, span);
    const Type *args = env_key(c, alias);
    if (args->has_variable)
        return check_type(&inner, alias.item->type);
    const void *key[] = {alias.item, args};
    const Expansion *earlier = map_get(&sema->aliases, (const void *)key, sizeof key);
    if (earlier && !earlier->type)
        return report(c, span, "type `%s` is defined in terms of itself", alias.item->name)->type;
    if (earlier && !earlier->type->has_variable)
        return earlier->type->kind == TYPE_ERROR ? poison(c, span)->type : earlier->type;
    Expansion *expansion = NEW(sema->arena, Expansion);
    *map_slot(sema->arena, &sema->aliases, (const void *)key, sizeof key) = expansion;
    return expansion->type = check_type(&inner, alias.item->type);
}

static const Type *item_type(Checker *c, const AstItem *item, const AstSegment *segment) {
    if (item->kind != ITEM_STRUCT && item->kind != ITEM_ENUM && item->kind != ITEM_ALIAS)
        return report(c, segment->span, "expected a type, but `%s` is a %s", item->name,
                      item->kind == ITEM_TRAIT   ? "trait"
                      : item->kind == ITEM_CONST ? "constant"
                                                 : "function")
            ->type;
    Env env = env_new(c, item, NULL);
    bind_generics(c, &env, segment, true, segment->span);
    return item->kind == ITEM_ALIAS ? expand_alias(c, env, segment->span) : type_of_item(c->sema, env);
}

static const Type *head_type(Checker *c, const AstPath *path) {
    const Symbol *symbol = path->symbol;
    const AstSegment *segment = &path->segments.items[path->head];
    if (symbol->kind == SYMBOL_PRIMITIVE)
        return primitive_type(c, (Primitive)symbol->index, segment);
    if (symbol->kind == SYMBOL_ITEM)
        return item_type(c, symbol->item, segment);
    if (segment->args.count)
        return report(c, segment->span, "`%s` takes no generic arguments", segment->name)->type;
    if (symbol->kind == SYMBOL_SELF_TYPE && c->env.self)
        return resolved(c, c->env.self);
    if (symbol->kind == SYMBOL_GENERIC && !generic_at(c->env.item, symbol->index)->value_type)
        return resolved(c, c->env.args[symbol->index]);
    if (symbol->kind == SYMBOL_SELF_TYPE)
        return report(c, segment->span, "`Self` is not known yet here")->type;
    return report(c, segment->span, "expected a type, but `%s` is a value", segment->name)->type;
}

bool path_has_trait(const AstPath *path, uint32_t index) {
    if (path->self_type)
        return path->trait && index == 0;
    return index == path->head + 1 && path->symbol->kind == SYMBOL_ITEM && path->symbol->item->kind == ITEM_TRAIT;
}

bool resolve_trait(Checker *c, const AstPath *path, const Type *self, Env *trait) {
    if (!path->symbol || path->symbol->kind != SYMBOL_ITEM || path->symbol->item->kind != ITEM_TRAIT) {
        poison(c, path->span);
        return false;
    }
    *trait = env_new(c, path->symbol->item, NULL);
    trait->self = self ? self : new_variable(c, MAY_BE_ANY);
    bind_generics(c, trait, &path->segments.items[path->head], self, path->span);
    return true;
}

static bool trait_member(Checker *c, const AstPath *path, const AstSegment *segment, Env *member) {
    Env trait;
    const Type *self = path->self_type ? check_type(c, path->self_type) : NULL;
    if (!resolve_trait(c, self ? path->trait : path, self, &trait))
        return false;
    const AstItem *item = member_named(trait.item, segment->name);
    if (item) {
        *member = env_new(c, item, &trait);
        return true;
    }
    Suggestion suggestion = {.wanted = segment->name};
    FOR_EACH (other, trait.item->members)
        suggestion_offer(&suggestion, (*other)->name);
    return refuse(c, segment->span, "trait `%s` has no member `%s`%s", trait.item->name, segment->name,
                  suggestion_text(c->sema->arena, &suggestion));
}

static bool type_member(Checker *c, const Type *owner, const AstSegment *segment, Env *member) {
    if (owner->kind == TYPE_ERROR) {
        poison(c, segment->span);
        return false;
    }
    if (find_member(c, owner, segment, member))
        return member->item;
    Suggestion suggestion = {.wanted = segment->name};
    suggest_member(c, owner, &suggestion);
    for (uint32_t i = 0; owner->kind == TYPE_ENUM && i < owner->item->variants.count; i++)
        suggestion_offer(&suggestion, owner->item->variants.items[i].name);
    return refuse(c, segment->span, "`%s` has no %s `%s`%s", TEXT(c, owner),
                  owner->kind == TYPE_ENUM ? "variant or member" : "member", segment->name,
                  suggestion_text(c->sema->arena, &suggestion));
}

bool resolve_member(Checker *c, const AstPath *path, uint32_t index, const Type *owner, Env *member) {
    const AstSegment *segment = &path->segments.items[index];
    if (!(owner ? type_member(c, owner, segment, member) : trait_member(c, path, segment, member)))
        return false;
    bind_generics(c, member, segment, true, segment->span);
    return true;
}

const Type *associated_type(Checker *c, Env member, Span span) {
    Env declared = member;
    if (!dispatch(c, &member, span))
        return c->sema->error;
    const Type *type = resolved(c, expand_alias(c, member, span));
    Checker inner = checker_in(c, declared, span);
    FOR_EACH (bound, declared.item->bounds)
        if (!type->has_variable && !require_bound(c, &inner, *bound, type, span))
            return c->sema->error;
    return type;
}

const Type *resolve_path_type(Checker *c, const AstPath *path, uint32_t end) {
    if (!path->symbol && !path->self_type)
        return poison(c, path->span)->type;
    if (path->self_type ? end == 0 : end == path->head + 1)
        return path->self_type ? check_type(c, path->self_type) : head_type(c, path);
    const AstSegment *segment = &path->segments.items[end - 1];
    const Type *owner = path_has_trait(path, end - 1) ? NULL : resolved(c, resolve_path_type(c, path, end - 1));
    c->is_blocked |= owner && owner->kind == TYPE_VARIABLE;
    Env member;
    if (c->is_blocked || !resolve_member(c, path, end - 1, owner, &member))
        return c->sema->error;
    if (member.item->kind != ITEM_ALIAS)
        return report(c, segment->span, "expected a type, but `%s` is not one", segment->name)->type;
    return associated_type(c, member, segment->span);
}

// ---- Types

static const Type *path_type(Checker *c, const AstType *ast) {
    bool was_blocked = c->is_blocked, was_naming_value = c->is_naming_value;
    c->is_blocked = c->is_naming_value = false;
    const Type *type = resolve_path_type(c, ast->path, ast->path->segments.count);
    bool is_blocked = c->is_blocked;
    c->is_blocked = was_blocked;
    c->is_naming_value = was_naming_value;
    return is_blocked ? defer(c, ast, NULL, NULL) : type;
}

static const Type *tuple_type(Checker *c, const AstType *ast) {
    const Type **members = NEW_ARRAY(c->sema->arena, const Type *, ast->members.count);
    for (uint32_t i = 0; i < ast->members.count; i++)
        members[i] = check_type(c, ast->members.items[i]);
    return type_tuple(c->sema, members, ast->members.count);
}

static const Type *array_type(Checker *c, const AstType *ast) {
    const Type *element = check_type(c, ast->element);
    return type_sequence(c->sema, TYPE_ARRAY, element, resolve_value(c, ast->value, PRIMITIVE(c, USIZE)));
}

static const Type *check_type_kind(Checker *c, const AstType *ast) {
    switch (ast->kind) {
    case AST_TYPE_PATH:
        return path_type(c, ast);
    case AST_TYPE_REF:
        return type_ref(c->sema, check_type(c, ast->element), ast->is_mutable);
    case AST_TYPE_SLICE:
        return type_around(c->sema, TYPE_SLICE, check_type(c, ast->element));
    case AST_TYPE_ARRAY:
        return array_type(c, ast);
    case AST_TYPE_TUPLE:
        return tuple_type(c, ast);
    case AST_TYPE_NEVER:
        return c->sema->never;
    case AST_TYPE_INFER:
        return new_variable(c, MAY_BE_ANY);
    default:
        return report(c, ast->span, "expected a type, found a value")->type;
    }
}

const Type *check_type(Checker *c, const AstType *ast) {
    Sema *sema = c->sema;
    if (!ast)
        return sema->unit;
    if (sema->type_depth >= MAX_TYPE_NESTING) {
        report(c, ast->span, "aliases and default arguments nest more than %d deep here, which is the limit",
               MAX_TYPE_NESTING);
        sema->has_given_up = true;
    }
    if (!may_go_on(c, ast->span))
        return sema->error;
    sema->type_depth++;
    const Type *type = check_type_kind(c, ast);
    sema->type_depth--;
    return type;
}
