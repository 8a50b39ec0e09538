// What the names in the root file mean, for an editor. Resolution and each target's check fill in an Index of their
// own.
#pragma once

#include "sema/module.h"
#include "sema/type.h"
#include "support/map.h"

// Something that a name can mean. A field has the kind SYMBOL_ITEM, and the item that holds it.
typedef struct {
    Symbol symbol;
    const AstField *field;
} Entity;

typedef LIST(Entity) Entities;

// It may tell only of the entity, or only of the type. Generic code is mentioned again for each instance.
typedef struct {
    Span span;
    Entity entity;
    const Type *type;
} Mention;

// How a local was declared. Either of the first two may be NULL.
typedef struct {
    const AstType *type;
    const AstExpr *value;
    const AstItem *item;
} Declaration;

// A field or a method call, in `item`.
typedef struct {
    const AstExpr *expr;
    const AstItem *item;
} MemberUse;

struct Index {
    Arena *arena;
    const SourceFile *file;
    uint32_t probe; // the offset of a name that is being completed, or 0
    LIST(Mention) mentions;
    Entities candidates; // what could stand at the probe

    // From resolution, for generic code that no instance checks.
    Map declarations; // a local's span -> Declaration
    LIST(MemberUse) member_uses;
};

Entity entity_of_item(const AstItem *item);
Entity entity_of_field(const AstItem *item, const AstField *field);
Entity entity_of_variant(const AstItem *item, uint32_t variant);

// These take a NULL index, and pass over what is outside its file.
void index_mention(Index *index, Span span, Entity entity);
void index_type(Index *index, Span span, const Type *type);
void index_declaration(Index *index, const AstPattern *pattern, Declaration declaration);
void index_member_use(Index *index, const AstExpr *expr, const AstItem *item);
bool index_is_probe(const Index *index, Span span);

// These add candidates that `viewer` may use. Of an impl or a trait, after a dot only the methods.
void index_offer_fields(Index *index, const Module *viewer, const AstItem *item, uint32_t variant);
void index_offer_members(Index *index, const Module *viewer, const AstItem *container, bool is_after_dot);
