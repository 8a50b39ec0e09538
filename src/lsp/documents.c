// The open documents. A change brings the whole text, and any of them may import the one that changed.
#include "lsp/server.h"

static const char *uri_in(json_t *params) {
    return json_string_value(json_object_get(json_object_get(params, "textDocument"), "uri"));
}

Document *document_find(const Server *server, json_t *params) {
    const char *uri = uri_in(params);
    for (Document *document = server->documents; uri && document; document = document->next)
        if (strcmp(document->uri, uri) == 0)
            return document;
    return NULL;
}

static void forget(Server *server, Document *document) {
    Document **link = &server->documents;
    while (*link != document)
        link = &(*link)->next;
    *link = document->next;
    Arena arena = document->arena;
    arena_release(&arena);
}

void documents_mark_stale(Server *server, json_t *params) {
    (void)params;
    for (Document *document = server->documents; document; document = document->next)
        document->is_stale = true;
}

// The latest to change comes first, and so gets its diagnostics first.
static void replace(Server *server, json_t *params, json_t *text) {
    Document *old = document_find(server, params);
    if (!uri_in(params) || !json_is_string(text))
        return;
    if (old)
        forget(server, old);
    Arena arena = {0};
    Document *document = NEW(&arena, Document);
    document->uri = arena_format(&arena, "%s", uri_in(params));
    document->path = path_of_uri(&arena, document->uri);
    char *copy = arena_copy(&arena, json_string_value(text), json_string_length(text) + 1);
    document->file = source_add(&(SourceMap){.arena = &arena}, document->path, copy, json_string_length(text));
    document->version = json_integer_value(json_object_get(json_object_get(params, "textDocument"), "version"));
    document->arena = arena;
    document->next = server->documents;
    server->documents = document;
    documents_mark_stale(server, params);
}

void document_open(Server *server, json_t *params) {
    replace(server, params, json_object_get(json_object_get(params, "textDocument"), "text"));
}

void document_change(Server *server, json_t *params) {
    json_t *changes = json_object_get(params, "contentChanges");
    if (document_find(server, params))
        replace(server, params, json_object_get(json_array_get(changes, json_array_size(changes) - 1), "text"));
}

void document_close(Server *server, json_t *params) {
    Document *document = document_find(server, params);
    if (!document)
        return;
    send_message(json_pack("{ss,s{ss,s[]}}", "method", "textDocument/publishDiagnostics", "params", "uri",
                           document->uri, "diagnostics"));
    forget(server, document);
    documents_mark_stale(server, params);
}

void documents_release(Server *server) {
    while (server->documents)
        forget(server, server->documents);
}
