// What the parts of the language server share.
//
// The server keeps nothing but the text of the open documents. Each message compiles what it needs and then releases
// it, so no answer is stale and memory cannot grow. Offsets count bytes of a document's text.
#pragma once

#include "driver/compile.h"
#include "sema/index.h"

#include <jansson.h>

typedef struct Document {
    Arena arena; // holds all of it
    const char *uri, *path;
    const SourceFile *file; // its text, with every line ending as `\n`
    json_int_t version;
    bool is_stale; // its diagnostics are yet to be sent
    struct Document *next;
} Document;

typedef struct {
    const Options *options;
    Document *documents;
    Arena arena; // for one message
    bool is_initialized, is_shut_down;
} Server;

// A request about a document, and about an offset in it if it has a position.
typedef struct {
    Server *server;
    Arena *arena;
    const Document *document;
    uint32_t offset;
    json_t *params;
} Query;

// ---- transport.c

// False at the end of the input, or if its framing is lost. `*message` is NULL if it was not JSON.
bool receive_message(json_t **message);
bool is_input_waiting(void);
// Takes over `message`.
void send_message(json_t *message);

// ---- position.c. The protocol counts lines from 0, and columns in UTF-16 units.

uint32_t offset_of(const SourceFile *file, json_t *position);
json_t *range_of(const SourceFile *file, Span span);
// NULL if the span is in no file.
json_t *location_of(Server *server, const SourceMap *sources, Span span);
// The real path, as far as it exists. A buffer that has no file gets a name in no folder.
const char *path_of_uri(Arena *arena, const char *uri);
// Bytes that are not UTF-8 become `?`.
json_t *json_text(Arena *arena, const char *text);

// ---- documents.c

Document *document_find(const Server *server, json_t *params);
void document_open(Server *server, json_t *params);
void document_change(Server *server, json_t *params);
void document_close(Server *server, json_t *params);
void documents_mark_stale(Server *server, json_t *params);
void documents_release(Server *server);

// ---- analysis.c

typedef struct {
    Compilation compilation;
    const SourceFile *file; // NULL if it could not be read
    LIST(Index *) indexes;  // the surest first
} Analysis;

// Checks the file at `path`, or `text` in its place if that has data. `probe` is as in ResolveOptions.
void analyse(Server *server, const char *path, Bytes text, uint32_t probe, Analysis *analysis);
void analysis_release(Analysis *analysis);
// The name at or just before an offset, and what it means. NULL if that is not known.
const Mention *mention_at(const Analysis *analysis, uint32_t offset);

// ---- written.c

// Finds fields and methods from the types that the source spells out. That serves generic code with no instance.
void index_by_written_types(Index *index, const Package *package);

// ---- repair.c

// The document with `name` in place of bytes `begin` to `end`, and whatever else lets that statement parse.
Bytes repaired(const Query *query, uint32_t begin, uint32_t end, const char *name);

// The call whose arguments hold the query's offset: where its callee's name starts, and the argument's number.
bool find_call(const Query *query, uint32_t *callee, uint32_t *argument);

// ---- describe.c

const char *text_at(Arena *arena, const SourceMap *sources, Span span); // on one line
const char *entity_signature(Arena *arena, const SourceMap *sources, const Entity *entity);
const char *entity_doc(const Entity *entity); // or NULL
Span entity_span(const Entity *entity);       // of its declaration; empty if it has none

// ---- diagnostics.c

void publish_diagnostics(Server *server, Document *document);

// ---- navigation.c, completion.c, outline.c. Each gives the request's result, or NULL for none.

json_t *answer_hover(const Query *query);
json_t *answer_definition(const Query *query);
json_t *answer_references(const Query *query);
json_t *answer_completion(const Query *query);
json_t *answer_signature(const Query *query);
json_t *answer_symbols(const Query *query);
json_t *answer_formatting(const Query *query);
