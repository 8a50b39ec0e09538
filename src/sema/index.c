// Records what names mean.
#include "sema/index.h"

Entity entity_of_item(const AstItem *item) {
    return (Entity){.symbol = {SYMBOL_ITEM, item->name, item->span, .item = item}};
}

Entity entity_of_field(const AstItem *item, const AstField *field) {
    return (Entity){{SYMBOL_ITEM, field->name, field->span, .item = item}, field};
}

Entity entity_of_variant(const AstItem *item, uint32_t variant) {
    const AstVariant *declared = &item->variants.items[variant];
    return (Entity){.symbol = {SYMBOL_VARIANT, declared->name, declared->span, variant, .item = item}};
}

static bool covers(const Index *index, Span span) {
    return index && index->file && span.begin - index->file->base <= index->file->size;
}

void index_mention(Index *index, Span span, Entity entity) {
    if (covers(index, span))
        list_push(index->arena, &index->mentions, (Mention){span, .entity = entity});
}

void index_type(Index *index, Span span, const Type *type) {
    if (covers(index, span))
        list_push(index->arena, &index->mentions, (Mention){span, .type = type});
}

void index_declaration(Index *index, const AstPattern *pattern, Declaration declaration) {
    if (covers(index, pattern->span) && pattern->kind == AST_PATTERN_BINDING)
        *map_slot(index->arena, &index->declarations, &pattern->span, sizeof(Span)) =
            arena_copy(index->arena, &declaration, sizeof declaration);
}

void index_member_use(Index *index, const AstExpr *expr, const AstItem *item) {
    if (covers(index, expr->span))
        list_push(index->arena, &index->member_uses, (MemberUse){expr, item});
}

bool index_is_probe(const Index *index, Span span) {
    return index && index->probe && span.begin == index->probe;
}

void index_offer_fields(Index *index, const Module *viewer, const AstItem *item, uint32_t variant) {
    FOR_EACH (field, item->variants.items[variant].fields)
        if (item->kind == ITEM_ENUM || module_can_use(viewer, item->module, field->visibility))
            list_push(index->arena, &index->candidates, entity_of_field(item, field));
}

void index_offer_members(Index *index, const Module *viewer, const AstItem *container, bool is_after_dot) {
    FOR_EACH (slot, container->members) {
        const AstItem *member = *slot;
        bool is_visible =
            container->kind == ITEM_TRAIT || module_can_use(viewer, container->module, member->visibility);
        if (is_visible && (member->has_self || !is_after_dot))
            list_push(index->arena, &index->candidates, entity_of_item(member));
    }
}
