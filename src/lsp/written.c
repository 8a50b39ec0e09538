// Follows the types that the source spells out, from a local through fields and calls.
//
// The checker reads generic code only for an instance, and a library's file may have none. Its members are found here
// instead, from declarations and bounds. Generic arguments are not followed.
#include "lsp/server.h"

enum { MAX_STEPS = 32 };

typedef struct {
    Index *index;
    const Package *package;
} Walk;

// A type as `item` spells it. Both are NULL if it is not known.
typedef struct {
    const AstPath *path;
    const AstItem *item;
} Written;

static Written written_as(const AstType *type, const AstItem *item) {
    while (type && type->kind == AST_TYPE_REF)
        type = type->element;
    return type && type->kind == AST_TYPE_PATH ? (Written){type->path, item} : (Written){0};
}

static const Symbol *symbol_of(const AstPath *path) {
    return path && path->head + 1 == path->segments.count ? path->symbol : NULL;
}

static void offer_trait(Index *index, const Module *viewer, const AstItem *trait, int steps) {
    index_offer_members(index, viewer, trait, true);
    FOR_EACH (bound, trait->bounds)
        if ((*bound)->symbol && steps)
            offer_trait(index, viewer, (*bound)->symbol->item, steps / 2);
}

static void offer_impls(const Walk *walk, Index *index, const Module *viewer, const Symbol *type) {
    FOR_EACH (module, walk->package->modules) {
        FOR_EACH (slot, (*module)->items) {
            const AstItem *impl = *slot;
            const Symbol *own = impl->kind == ITEM_IMPL ? symbol_of(written_as(impl->type, impl).path) : NULL;
            if (!own || own->kind != type->kind || own->item != type->item || own->index != type->index)
                continue;
            if (!impl->trait || impl->trait->symbol)
                index_offer_members(index, viewer, impl->trait ? impl->trait->symbol->item : impl, true);
        }
    }
}

static void offer_bounds(Index *index, const Module *viewer, const AstItem *item, const Symbol *symbol) {
    for (; item; item = item->parent)
        FOR_EACH (generic, item->generics)
            FOR_EACH (bound, generic->bounds)
                if (generic->span.begin == symbol->span.begin && (*bound)->symbol)
                    offer_trait(index, viewer, (*bound)->symbol->item, MAX_STEPS);
}

static Entities members_of(const Walk *walk, const Module *viewer, Written type) {
    Index found = {.arena = walk->index->arena};
    const Symbol *symbol = symbol_of(type.path);
    const AstItem *container = symbol && symbol->kind == SYMBOL_SELF_TYPE ? type.item->parent : NULL;
    if (container && container->kind == ITEM_TRAIT)
        offer_trait(&found, viewer, container, MAX_STEPS);
    else if (container)
        symbol = symbol_of(written_as(container->type, container).path);
    if (symbol && symbol->kind == SYMBOL_GENERIC)
        offer_bounds(&found, viewer, type.item, symbol);
    if (symbol && symbol->kind == SYMBOL_ITEM && symbol->item->kind == ITEM_STRUCT)
        index_offer_fields(&found, viewer, symbol->item, 0);
    if (symbol && (symbol->kind == SYMBOL_ITEM || symbol->kind == SYMBOL_PRIMITIVE))
        offer_impls(walk, &found, viewer, symbol);
    return found.candidates;
}

static const AstSegment *member_in(const AstExpr *use) {
    return use->kind == AST_FIELD ? use->member : use->call.member;
}

static Written type_of(const Walk *walk, const AstExpr *expr, const AstItem *item, int steps);

static Entities members_at(const Walk *walk, const AstExpr *use, const AstItem *item, int steps) {
    return members_of(walk, item->module,
                      type_of(walk, use->kind == AST_FIELD ? use->left : use->call.callee, item, steps));
}

static const Entity *named_by(Entities members, const AstExpr *use) {
    FOR_EACH (member, members)
        if (member->symbol.name == member_in(use)->name && !member->field == (use->kind == AST_METHOD))
            return member;
    return NULL;
}

static Written type_of_path(const Walk *walk, const AstPath *path, int steps) {
    const Symbol *symbol = symbol_of(path);
    if (symbol && symbol->kind == SYMBOL_ITEM)
        return written_as(symbol->item->type, symbol->item);
    const Declaration *local = symbol ? map_get(&walk->index->declarations, &symbol->span, sizeof(Span)) : NULL;
    if (!local)
        return (Written){0};
    return local->type ? written_as(local->type, local->item) : type_of(walk, local->value, local->item, steps);
}

static Written type_of(const Walk *walk, const AstExpr *expr, const AstItem *item, int steps) {
    if (!expr || steps-- == 0)
        return (Written){0};
    const Entity *member;
    switch (expr->kind) {
    case AST_PATH:
        return type_of_path(walk, expr->path, steps);
    case AST_STRUCT:
        return (Written){expr->record.path, item};
    case AST_BORROW:
    case AST_DEREF:
        return type_of(walk, expr->left, item, steps);
    case AST_CALL:
        return type_of(walk, expr->call.callee, item, steps);
    case AST_FIELD:
    case AST_METHOD:
        member = named_by(members_at(walk, expr, item, steps), expr);
        if (member)
            return written_as(member->field ? member->field->type : member->symbol.item->type, member->symbol.item);
        return (Written){0};
    default:
        return (Written){0};
    }
}

void index_by_written_types(Index *index, const Package *package) {
    Walk walk = {index, package};
    FOR_EACH (use, index->member_uses) {
        Entities members = members_at(&walk, use->expr, use->item, MAX_STEPS);
        const Entity *member = named_by(members, use->expr);
        if (member)
            index_mention(index, member_in(use->expr)->span, *member);
        if (index_is_probe(index, member_in(use->expr)->span))
            index->candidates = members;
    }
}
