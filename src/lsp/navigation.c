// Hover, definition and references.
#include "lsp/server.h"

#include <dirent.h>
#include <libgen.h>
#include <stdlib.h>

enum { MAX_SHOWN_TYPES = 4 };

typedef json_t *Answer(const Query *query, const Analysis *analysis, const Mention *mention);

static json_t *about_mention(const Query *query, Answer *answer) {
    Analysis analysis;
    analyse(query->server, query->document->path, (Bytes){0}, 0, &analysis);
    const Mention *mention = mention_at(&analysis, query->offset);
    json_t *result = mention ? answer(query, &analysis, mention) : NULL;
    analysis_release(&analysis);
    return result;
}

// ---- Hover

static bool is_listed(Strings texts, const char *text) {
    FOR_EACH (listed, texts)
        if (strcmp(*listed, text) == 0)
            return true;
    return false;
}

// One for each instance or target that differs.
static Strings types_at(Arena *arena, const Analysis *analysis, Span span) {
    Strings types = {0};
    FOR_EACH (index, analysis->indexes) {
        FOR_EACH (mention, (*index)->mentions) {
            if (!mention->type || mention->type->has_error || memcmp(&mention->span, &span, sizeof span) != 0)
                continue;
            const char *text = type_text(arena, mention->type);
            if (types.count < MAX_SHOWN_TYPES && !is_listed(types, text))
                list_push(arena, &types, text);
        }
    }
    return types;
}

static const char *local_signature(Arena *arena, const Analysis *analysis, const Mention *mention) {
    const Symbol *local = &mention->entity.symbol;
    Strings types = types_at(arena, analysis, mention->span);
    if (!types.count)
        types = types_at(arena, analysis, local->span);
    const Declaration *declared = map_get(&analysis->indexes.items[0]->declarations, &local->span, sizeof(Span));
    const AstType *written = declared ? declared->type : NULL;
    if (!types.count && written && written->span.begin != local->span.begin)
        list_push(arena, &types, text_at(arena, &analysis->compilation.sources, written->span));
    const char *text = types.count ? "" : local->name;
    FOR_EACH (type, types)
        text = arena_format(arena, "%s%s%s: %s", text, *text ? "\n" : "", local->name, *type);
    return text;
}

static json_t *hover(const Query *query, const Analysis *analysis, const Mention *mention) {
    Arena *arena = query->arena;
    const Entity *entity = &mention->entity;
    const char *signature = entity->symbol.kind == SYMBOL_LOCAL
                                ? local_signature(arena, analysis, mention)
                                : entity_signature(arena, &analysis->compilation.sources, entity);
    const char *doc = entity_doc(entity);
    const char *text = arena_format(arena, "```rk\n%s\n```%s%s", signature, doc ? "\n\n" : "", doc ? doc : "");
    return json_pack("{s{ss,so},so}", "contents", "kind", "markdown", "value", json_text(arena, text), "range",
                     range_of(analysis->file, mention->span));
}

json_t *answer_hover(const Query *query) {
    return about_mention(query, hover);
}

// ---- Definition

static json_t *definition(const Query *query, const Analysis *analysis, const Mention *mention) {
    return location_of(query->server, &analysis->compilation.sources, entity_span(&mention->entity));
}

json_t *answer_definition(const Query *query) {
    return about_mention(query, definition);
}

// ---- References

typedef struct {
    Server *server;
    json_t *declaration; // its location, by which another analysis knows it
    bool includes_declaration;
    json_t *found;
} Search;

static void add_reference(const Search *search, const SourceMap *sources, Span span) {
    json_t *location = location_of(search->server, sources, span);
    if (search->includes_declaration || !json_equal(location, search->declaration))
        json_array_append(search->found, location);
    json_decref(location);
}

// Mentions of one entity have the same span for it, so each distinct span is compared once.
static void search_in(const Search *search, const Analysis *analysis) {
    Arena *arena = &search->server->arena;
    const SourceMap *sources = &analysis->compilation.sources;
    Map verdicts = {0}, seen = {0};
    FOR_EACH (index, analysis->indexes) {
        FOR_EACH (mention, (*index)->mentions) {
            Span declared = entity_span(&mention->entity);
            void **verdict = map_slot(arena, &verdicts, &declared, sizeof declared);
            if (!*verdict) {
                json_t *location = location_of(search->server, sources, declared);
                *verdict = json_boolean(json_equal(location, search->declaration));
                json_decref(location);
            }
            if (*verdict == json_true() && !map_get(&seen, &mention->span, sizeof(Span))) {
                *map_slot(arena, &seen, &mention->span, sizeof(Span)) = mention;
                add_reference(search, sources, mention->span);
            }
        }
    }
}

static void add_neighbours(Arena *arena, const char *path, Name name, Strings *paths) {
    const char *folder = dirname(arena_format(arena, "%s", path));
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *neighbour = arena_format(arena, "%s/%s", folder, entries[i]->d_name),
                   *dot = strrchr(neighbour, '.');
        bool is_new = dot && strcmp(dot, ".rk") == 0 && !output_is_stream(neighbour) && !is_listed(*paths, neighbour);
        const char *text = is_new ? source_read(arena, neighbour, &(size_t){0}) : NULL;
        if (text && strstr(text, name))
            list_push(arena, paths, neighbour);
        free(entries[i]);
    }
    free((void *)entries);
}

// This file, the other open ones, those in its folder, and the one that declares the name.
static Strings files_to_search(const Query *query, const SourceFile *declaring, Name name) {
    Strings paths = {0};
    list_push(query->arena, &paths, query->document->path);
    for (const Document *open = query->server->documents; open; open = open->next)
        if (!is_listed(paths, open->path))
            list_push(query->arena, &paths, open->path);
    add_neighbours(query->arena, query->document->path, name, &paths);
    if (!is_listed(paths, declaring->path))
        list_push(query->arena, &paths, declaring->path);
    return paths;
}

static json_t *references(const Query *query, const Analysis *analysis, const Mention *mention) {
    const Symbol *symbol = &mention->entity.symbol;
    Search search = {query->server, .declaration = definition(query, analysis, mention)};
    if (!search.declaration)
        return NULL;
    search.includes_declaration =
        json_is_true(json_object_get(json_object_get(query->params, "context"), "includeDeclaration"));
    search.found = json_array();
    search_in(&search, analysis);
    const SourceFile *declaring = source_file_at(&analysis->compilation.sources, entity_span(&mention->entity).begin);
    Strings paths = symbol->item || symbol->module ? files_to_search(query, declaring, symbol->name) : (Strings){0};
    for (uint32_t i = 1; i < paths.count; i++) {
        Analysis other;
        analyse(query->server, paths.items[i], (Bytes){0}, 0, &other);
        search_in(&search, &other);
        analysis_release(&other);
    }
    json_decref(search.declaration);
    return search.found;
}

json_t *answer_references(const Query *query) {
    return about_mention(query, references);
}
