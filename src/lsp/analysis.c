// Runs the front end on one file, with the open documents in place of theirs, and gathers what its names mean.
#include "lsp/server.h"

static void mention_items(Index *index, AstItems items);

static void mention_declarations(Index *index, const AstItem *item) {
    if (item->name && item->kind != ITEM_EXPORT)
        index_mention(index, item->span, entity_of_item(item));
    FOR_EACH (generic, item->generics)
        index_mention(index, generic->span, (Entity){.symbol = {SYMBOL_GENERIC, generic->name, .span = generic->span}});
    FOR_EACH (variant, item->variants) {
        if (item->kind == ITEM_ENUM)
            index_mention(index, variant->span, entity_of_variant(item, (uint32_t)(variant - item->variants.items)));
        FOR_EACH (field, variant->fields)
            if (variant->shape == SHAPE_NAMED)
                index_mention(index, field->span, entity_of_field(item, field));
    }
    mention_items(index, item->members);
}

static void mention_items(Index *index, AstItems items) {
    FOR_EACH (item, items)
        mention_declarations(index, *item);
}

static void gather_indexes(Analysis *analysis) {
    Compilation *c = &analysis->compilation;
    Index *resolved = c->package.index;
    if (!resolved)
        return;
    mention_items(resolved, c->package.root->items);
    list_push(&c->arena, &analysis->indexes, resolved);
    for (uint32_t i = 0; i < c->options.targets.count; i++)
        if (c->programs[i])
            list_push(&c->arena, &analysis->indexes, c->programs[i]->index);
    Index *guessed = arena_copy(&c->arena, resolved, sizeof *resolved);
    guessed->mentions.count = guessed->mentions.capacity = 0;
    guessed->candidates = (Entities){0};
    index_by_written_types(guessed, &c->package);
    list_push(&c->arena, &analysis->indexes, guessed);
}

void analyse(Server *server, const char *path, Bytes text, uint32_t probe, Analysis *analysis) {
    *analysis = (Analysis){.compilation.options = *server->options};
    Compilation *c = &analysis->compilation;
    ResolveOptions *options = &c->options.resolve;
    options->root_path = path;
    options->wants_index = true;
    options->probe = probe;
    if (text.data)
        list_push(&c->arena, &options->unsaved, (Unsaved){path, text});
    for (const Document *open = server->documents; open; open = open->next)
        list_push(&c->arena, &options->unsaved, (Unsaved){open->path, {open->file->text, open->file->size}});
    compilation_check(c);
    analysis->file = c->package.root ? c->package.root->file : NULL;
    gather_indexes(analysis);
}

void analysis_release(Analysis *analysis) {
    compilation_release(&analysis->compilation);
}

// The `Self` that a `self` parameter implies has the same span as that, and gives way to it.
const Mention *mention_at(const Analysis *analysis, uint32_t offset) {
    const Mention *best = NULL;
    FOR_EACH (index, analysis->indexes) {
        uint32_t at = analysis->file->base + offset;
        FOR_EACH (mention, (*index)->mentions) {
            if (!mention->entity.symbol.name || at < mention->span.begin || at > mention->span.end)
                continue;
            if (!best || mention->span.begin > best->span.begin || best->entity.symbol.kind == SYMBOL_SELF_TYPE)
                best = mention;
        }
    }
    return best;
}
