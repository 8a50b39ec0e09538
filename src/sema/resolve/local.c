// Locals, and the patterns that declare them.
//
// Each name has one slot, which holds its innermost local. That remembers the one it shadows.
#include "sema/resolve/resolver.h"

Local *local_find(const Resolver *resolver, Name name) {
    return map_get_at(&resolver->locals, name);
}

Local *local_declare(Resolver *resolver, Symbol symbol) {
    Local *local = NEW(resolver->arena, Local);
    local->symbol = symbol;
    local->slot = map_slot_at(resolver->arena, &resolver->locals, symbol.name);
    local->shadowed = *local->slot;
    *local->slot = local;
    list_push(resolver->arena, &resolver->local_stack, local);
    return local;
}

void locals_close(Resolver *resolver, uint32_t count) {
    while (resolver->local_stack.count > count) {
        const Local *local = resolver->local_stack.items[--resolver->local_stack.count];
        *local->slot = local->shadowed;
    }
}

void local_use(Resolver *resolver, Local *local) {
    const Symbol *symbol = &local->symbol;
    local->is_used = true;
    for (OpenClosure *open = resolver->closure; open && symbol->kind == SYMBOL_LOCAL; open = open->outer) {
        if (symbol->index >= open->ast->first_slot || map_get_at(&open->captured, symbol))
            return;
        *map_slot_at(resolver->arena, &open->captured, symbol) = local;
        list_push(resolver->arena, &open->ast->captures, symbol);
    }
}

// ---- Patterns

typedef struct {
    Resolver *resolver;
    BindMode mode;
    uint32_t id;
} Binder;

static void bind_pattern(const Binder *binder, AstPattern *pattern);

static Local *declare_variable(const Binder *binder, const AstPattern *pattern) {
    Resolver *resolver = binder->resolver;
    Symbol symbol = {SYMBOL_LOCAL, pattern->name, pattern->span, .index = resolver->item->slot_count++};
    Local *local = local_declare(resolver, symbol);
    local->pattern = binder->id;
    local->is_constant = binder->mode == BIND_CONSTANT;
    if (binder->mode != BIND_UNWATCHED && gets_warnings(resolver, resolver->module))
        list_push(resolver->arena, &resolver->watched, local);
    return local;
}

static void mark_bound(Resolver *resolver, Local *local) {
    local->is_bound = true;
    list_push(resolver->arena, &resolver->bound, local);
}

static void bind_name(const Binder *binder, AstPattern *pattern) {
    Resolver *resolver = binder->resolver;
    Local *local = local_find(resolver, pattern->name);
    if (!local || local->pattern != binder->id)
        local = declare_variable(binder, pattern);
    pattern->symbol = &local->symbol;
    index_mention(resolver->package->index, pattern->span, (Entity){.symbol = local->symbol});
    if (local->is_bound)
        report_duplicate(resolver, "variable", pattern->name, pattern->span, local->symbol.span);
    else
        mark_bound(resolver, local);
}

static bool names_value(Resolver *resolver, Name name) {
    const Local *local = local_find(resolver, name);
    if (local)
        return local->is_constant;
    const Symbol *symbol = find_in_module(resolver, resolver->module, name, WANT_MEMBER).symbol;
    return symbol && (symbol->kind == SYMBOL_VARIANT || symbol_is_item(symbol, ITEM_CONST));
}

static void turn_into_value(Resolver *resolver, AstPattern *pattern) {
    AstPath *path = NEW(resolver->arena, AstPath);
    path->span = pattern->span;
    list_push(resolver->arena, &path->segments, (AstSegment){pattern->name, .span = pattern->span});
    pattern->kind = AST_PATTERN_VALUE;
    pattern->value = NEW(resolver->arena, AstExpr);
    *pattern->value = (AstExpr){AST_PATH, pattern->span, 1, .path = path};
    resolve_path(resolver, path);
}

static void bind_binding(const Binder *binder, AstPattern *pattern) {
    Resolver *resolver = binder->resolver;
    const AstItem *item = resolver->item;
    bool is_receiver = item->has_self && item->params.items[0].pattern == pattern;
    if (pattern->name == resolver->self_name && !is_receiver)
        diag_error(resolver->diags, pattern->span, "only a method's first parameter can be named `self`");
    if (binder->mode == BIND_ARM && !pattern->is_mutable && names_value(resolver, pattern->name))
        turn_into_value(resolver, pattern);
    else
        bind_name(binder, pattern);
}

// Takes back the names bound since `start`, so that the next alternative may bind them again.
static Locals unbind_since(Resolver *resolver, uint32_t start) {
    Locals names = {0};
    for (uint32_t i = start; i < resolver->bound.count; i++) {
        resolver->bound.items[i]->is_bound = false;
        list_push(resolver->arena, &names, resolver->bound.items[i]);
    }
    resolver->bound.count = start;
    return names;
}

static void report_unbound(Resolver *resolver, Locals names, const AstPattern *alternative) {
    FOR_EACH (local, names)
        if (!(*local)->is_bound)
            diag_error(resolver->diags, alternative->span, "this alternative does not bind `%s`, but another does",
                       (*local)->symbol.name);
}

static void bind_alternatives(const Binder *binder, const AstPattern *pattern) {
    Resolver *resolver = binder->resolver;
    uint32_t start = resolver->bound.count;
    bind_pattern(binder, pattern->members.items[0]);
    Locals first = unbind_since(resolver, start);
    for (uint32_t i = 1; i < pattern->members.count; i++) {
        bind_pattern(binder, pattern->members.items[i]);
        report_unbound(resolver, first, pattern->members.items[i]);
        Locals these = unbind_since(resolver, start);
        FOR_EACH (local, first)
            mark_bound(resolver, *local);
        report_unbound(resolver, these, pattern->members.items[0]);
        if (i + 1 < pattern->members.count)
            unbind_since(resolver, start);
    }
}

static void bind_pattern(const Binder *binder, AstPattern *pattern) {
    if (pattern->kind == AST_PATTERN_BINDING) {
        bind_binding(binder, pattern);
        return;
    }
    if (pattern->kind == AST_PATTERN_OR) {
        bind_alternatives(binder, pattern);
        return;
    }
    resolve_path(binder->resolver, pattern->path);
    resolve_expr(binder->resolver, pattern->value);
    resolve_expr(binder->resolver, pattern->end);
    FOR_EACH (member, pattern->members)
        bind_pattern(binder, *member);
    FOR_EACH (field, pattern->fields)
        bind_pattern(binder, field->pattern);
}

void resolve_pattern(Resolver *resolver, AstPattern *pattern, BindMode mode) {
    uint32_t start = resolver->bound.count;
    bind_pattern(&(Binder){resolver, mode, ++resolver->pattern_count}, pattern);
    resolver->bound.count = start;
}

// The parameters are one pattern: no name may be in two of them.
void resolve_params(Resolver *resolver, AstParams params, BindMode mode) {
    uint32_t start = resolver->bound.count;
    Binder binder = {resolver, mode, ++resolver->pattern_count};
    FOR_EACH (param, params) {
        bind_pattern(&binder, param->pattern);
        index_declaration(resolver->package->index, param->pattern, (Declaration){param->type, NULL, resolver->item});
    }
    resolver->bound.count = start;
}
