// Takes messages in turn. Diagnostics wait until no message does, so fast typing is checked once.
#include "lsp/server.h"

#include "lsp/lsp.h"

#include <stdlib.h>

enum { PARSE_ERROR = -32700, INVALID_REQUEST = -32600, METHOD_NOT_FOUND = -32601, NOT_INITIALIZED = -32002 };
enum { SYNC_WHOLE_TEXT = 1 };

static const struct {
    const char *method, *capability;
    json_t *(*answer)(const Query *query);
    const char *triggers;
} requests[] = {
    {"textDocument/hover", "hoverProvider", answer_hover, NULL},
    {"textDocument/definition", "definitionProvider", answer_definition, NULL},
    {"textDocument/references", "referencesProvider", answer_references, NULL},
    {"textDocument/completion", "completionProvider", answer_completion, ".:"},
    {"textDocument/signatureHelp", "signatureHelpProvider", answer_signature, "(,"},
    {"textDocument/documentSymbol", "documentSymbolProvider", answer_symbols, NULL},
    {"textDocument/formatting", "documentFormattingProvider", answer_formatting, NULL},
};

static const struct {
    const char *method;
    void (*take)(Server *server, json_t *params);
} notifications[] = {
    {"textDocument/didOpen", document_open},
    {"textDocument/didChange", document_change},
    {"textDocument/didClose", document_close},
    {"textDocument/didSave", documents_mark_stale},
    {"workspace/didChangeWatchedFiles", documents_mark_stale},
};

static void reply(json_t *id, json_t *result) {
    send_message(json_pack("{sO,so?}", "id", id, "result", result));
}

static void refuse(json_t *id, int code, const char *message) {
    send_message(json_pack("{sO?,s{si,ss}}", "id", id, "error", "code", code, "message", message));
}

static json_t *introduction(void) {
    json_t *capabilities =
        json_pack("{s{sb,si,sb}}", "textDocumentSync", "openClose", true, "change", SYNC_WHOLE_TEXT, "save", true);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const char *keys = requests[i].triggers;
        json_object_set_new(capabilities, requests[i].capability,
                            keys ? json_pack("{s[s#s#]}", "triggerCharacters", keys, 1, keys + 1, 1) : json_true());
    }
    return json_pack("{so,s{ss,ss}}", "capabilities", capabilities, "serverInfo", "name", "rudac", "version",
                     RUDAC_VERSION);
}

static void answer_query(Server *server, const char *method, json_t *id, json_t *params) {
    const Document *document = document_find(server, params);
    uint32_t offset = document ? offset_of(document->file, json_object_get(params, "position")) : 0;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        if (strcmp(method, requests[i].method) == 0) {
            reply(id, document ? requests[i].answer(&(Query){server, &server->arena, document, offset, params}) : NULL);
            return;
        }
    }
    refuse(id, METHOD_NOT_FOUND, "rudac does not serve this method");
}

static void take_request(Server *server, const char *method, json_t *id, json_t *params) {
    if (server->is_shut_down) {
        refuse(id, INVALID_REQUEST, "the server has been shut down");
    } else if (strcmp(method, "initialize") == 0) {
        server->is_initialized = true;
        reply(id, introduction());
    } else if (!server->is_initialized) {
        refuse(id, NOT_INITIALIZED, "`initialize` must come first");
    } else if (strcmp(method, "shutdown") == 0) {
        server->is_shut_down = true;
        documents_release(server);
        reply(id, NULL);
    } else {
        answer_query(server, method, id, params);
    }
}

// False after `exit`.
static bool take_message(Server *server, json_t *message) {
    const char *method = json_string_value(json_object_get(message, "method"));
    json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
    if (!message)
        refuse(NULL, PARSE_ERROR, "the message is not JSON");
    else if (method && id)
        take_request(server, method, id, params);
    for (size_t i = 0; method && !id && i < COUNT_OF(notifications); i++)
        if (strcmp(method, notifications[i].method) == 0 && server->is_initialized && !server->is_shut_down)
            notifications[i].take(server, params);
    return !method || strcmp(method, "exit") != 0;
}

static Document *first_stale(const Server *server) {
    Document *document = server->documents;
    while (document && !document->is_stale)
        document = document->next;
    return document;
}

int lsp_serve(const Options *options) {
    setvbuf(stdin, NULL, _IONBF, 0);
    Server server = {.options = options};
    for (bool goes_on = true; goes_on; arena_release(&server.arena)) {
        Document *stale = first_stale(&server);
        json_t *message = NULL;
        if (stale && !is_input_waiting())
            publish_diagnostics(&server, stale);
        else
            goes_on = receive_message(&message) && take_message(&server, message);
        json_decref(message);
    }
    documents_release(&server);
    return server.is_shut_down ? EXIT_SUCCESS : EXIT_FAILURE;
}
