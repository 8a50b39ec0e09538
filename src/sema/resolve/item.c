// Items: their generics, signatures and members, and the rules about what may stand where.
#include "sema/resolve/resolver.h"

static void resolve_item(Resolver *resolver, AstItem *item);

static void check_unique(Resolver *resolver, Map *seen, const char *what, Name name, const Span *span) {
    void **earlier = map_slot_at(resolver->arena, seen, name);
    if (*earlier)
        report_duplicate(resolver, what, name, *span, *(const Span *)*earlier);
    else
        *earlier = (void *)span;
}

static void resolve_bounds(Resolver *resolver, AstPaths bounds) {
    FOR_EACH (bound, bounds) {
        if ((*bound)->signature)
            resolve_type(resolver, (*bound)->signature);
        else
            resolve_trait_path(resolver, *bound);
    }
}

// All are declared first, since a bound may name a later one.
static void resolve_generics(Resolver *resolver, const AstItem *item) {
    uint32_t index = item->parent ? item->parent->generics.count : 0;
    FOR_EACH (generic, item->generics) {
        Local *local =
            local_declare(resolver, (Symbol){SYMBOL_GENERIC, generic->name, generic->span, .index = index++});
        local->is_constant = generic->value_type != NULL;
        if (local->shadowed)
            report_duplicate(resolver, "generic parameter", generic->name, generic->span, local->shadowed->symbol.span);
    }
    FOR_EACH (generic, item->generics) {
        resolve_type(resolver, generic->value_type);
        resolve_bounds(resolver, generic->bounds);
        resolve_type(resolver, generic->fallback);
    }
}

static void resolve_variants(Resolver *resolver, const AstItem *item) {
    Map variants = {0};
    FOR_EACH (variant, item->variants) {
        if (item->kind == ITEM_ENUM)
            check_unique(resolver, &variants, "variant", variant->name, &variant->span);
        Map fields = {0};
        FOR_EACH (field, variant->fields) {
            check_unique(resolver, &fields, "field", field->name, &field->span);
            resolve_type(resolver, field->type);
        }
    }
}

static bool is_in_trait(const AstItem *item) {
    return item->parent && item->parent->kind == ITEM_TRAIT;
}

static unsigned places_of(const AstItem *item) {
    if (item->kind == ITEM_CONST)
        return item->value ? ON_OTHER : ON_VALUELESS_CONST;
    if (item->kind != ITEM_FUNCTION)
        return ON_OTHER;
    return ON_FUNCTION | (item->function_kind == FUNCTION_KERNEL ? ON_KERNEL : 0) |
           (is_in_trait(item) ? ON_TRAIT_FUNCTION : 0) | (item->value ? 0 : ON_BODYLESS_FUNCTION);
}

// An attribute that was dropped may have been meant to stand in for the definition.
static void check_attributes_and_definition(Resolver *resolver, AstItem *item) {
    uint32_t written = item->attributes.count;
    resolve_attributes(resolver, &item->attributes, places_of(item));
    int supplied = !!ast_attribute(item->attributes, ATTRIBUTE_BUILTIN) +
                   !!ast_attribute(item->attributes, ATTRIBUTE_ASM) +
                   !!ast_attribute(item->attributes, ATTRIBUTE_INTRINSIC);
    if (supplied > 1)
        diag_error(resolver->diags, item->span, "`%s` has more than one attribute in place of its body", item->name);
    if (supplied || is_in_trait(item) || item->attributes.count != written)
        return;
    if (item->kind == ITEM_FUNCTION && !item->value)
        diag_error(resolver->diags, item->span, "the %s `%s` has no body", item_noun(item), item->name);
    else if (item->kind == ITEM_CONST && !item->value)
        diag_error(resolver->diags, item->span, "the constant `%s` has no value", item->name);
    else if (item->kind == ITEM_ALIAS && !item->type)
        diag_error(resolver->diags, item->span, "the type `%s` has no definition", item->name);
}

static void check_function(Resolver *resolver, AstItem *function) {
    Diags *diags = resolver->diags;
    if (function->has_self && !function->parent) {
        diag_error(diags, function->params.items[0].span, "only a function in an impl or a trait can take `self`");
        local_declare(resolver, (Symbol){SYMBOL_LOCAL, .name = resolver->self_type_name})->is_poisoned = true;
    }
    if (function->parent && function->function_kind == FUNCTION_KERNEL)
        diag_error(diags, function->span, "a kernel must stand at the top level; it can call methods from there");
    if (!function->is_exported)
        return;
    if (function->parent)
        diag_error(diags, function->span, "only a top-level kernel or host fn can be exported");
    else if (function->function_kind == FUNCTION_PLAIN)
        diag_error(diags, function->span, "a plain `fn` cannot be exported; make `%s` a `kernel` or a `host fn`",
                   function->name);
    else if (function->generics.count)
        diag_error(
            diags, function->span,
            "`%s` is generic, so it cannot be exported itself; export an instance, as in `export name = %s::<...>;`",
            function->name, function->name);
    else
        return;
    function->is_exported = false;
}

// A function whose signature a trait dictates may have no use for a parameter.
static void resolve_signature(Resolver *resolver, AstItem *function) {
    check_function(resolver, function);
    FOR_EACH (param, function->params)
        resolve_type(resolver, param->type);
    bool is_dictated = is_in_trait(function) || (function->parent && function->parent->trait);
    resolve_params(resolver, function->params, is_dictated || !function->value ? BIND_UNWATCHED : BIND_VARIABLE);
}

static void drop_misplaced_members(Resolver *resolver, AstItem *parent) {
    AstItems written = parent->members;
    parent->members.count = 0;
    FOR_EACH (slot, written) {
        AstItem *member = *slot;
        if (member->kind != ITEM_FUNCTION && member->kind != ITEM_CONST && member->kind != ITEM_ALIAS) {
            diag_error(resolver->diags, member->span,
                       "this %s must stand at the top level; an impl or a trait holds functions, constants and types",
                       item_noun(member));
            continue;
        }
        parent->members.items[parent->members.count++] = member;
    }
}

// The list must be whole by then, since a member's body may follow an import of a later member.
static void resolve_members(Resolver *resolver, AstItem *parent) {
    drop_misplaced_members(resolver, parent);
    Map names = {0};
    FOR_EACH (slot, parent->members) {
        AstItem *member = *slot;
        member->module = parent->module;
        member->parent = parent;
        check_unique(resolver, &names, "member", member->name, &member->span);
        resolve_item(resolver, member);
    }
}

// Each kind of item has some of these parts, and leaves the others empty.
static void resolve_item(Resolver *resolver, AstItem *item) {
    uint32_t outer = resolver->local_stack.count;
    resolver->item = item;
    if (item->kind == ITEM_IMPL || item->kind == ITEM_TRAIT)
        local_declare(resolver, (Symbol){SYMBOL_SELF_TYPE, resolver->self_type_name, .span = item->span});
    resolve_generics(resolver, item);
    resolve_bounds(resolver, item->bounds);
    resolve_trait_path(resolver, item->trait);
    resolve_variants(resolver, item);
    resolve_type(resolver, item->type);
    if (item->kind == ITEM_FUNCTION)
        resolve_signature(resolver, item);
    check_attributes_and_definition(resolver, item);
    if (item->kind == ITEM_FUNCTION)
        resolve_expr(resolver, item->value);
    else
        resolve_constant(resolver, item->value, "a constant");
    resolve_members(resolver, item);
    locals_close(resolver, outer);
}

void resolve_module_items(Resolver *resolver, Module *module) {
    Map exports = {0};
    FOR_EACH (slot, module->items) {
        AstItem *item = *slot;
        resolve_item(resolver, item);
        if (item->is_exported || item->kind == ITEM_EXPORT)
            check_unique(resolver, &exports, "export", item->name, &item->span);
        if (item->kind == ITEM_CONST)
            definition_override(resolver, item);
    }
}
