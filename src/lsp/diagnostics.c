// A document's errors and warnings, as `rudac --check` finds them.
//
// An error in another file is shown where its notes lead into this one, or else on the first line.
#include "lsp/server.h"

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING = 2 };

typedef struct {
    Server *server;
    const SourceMap *sources;
    const SourceFile *file;
    json_t *list;
    Map seen;
    bool has_shown_foreign;
} Report;

static bool is_here(const Report *report, const Diag *diag) {
    return source_file_at(report->sources, diag->span.begin) == report->file;
}

static json_t *related(Report *report, const Diag *first, const Diag *end) {
    json_t *list = json_array();
    for (const Diag *diag = first; diag < end; diag++) {
        json_t *location = location_of(report->server, report->sources, diag->span);
        if (location)
            json_array_append_new(list, json_pack("{so,so}", "location", location, "message",
                                                  json_text(&report->server->arena, diag->message)));
    }
    return list;
}

static bool is_first_sight(Report *report, Span span, const char *message) {
    Arena *arena = &report->server->arena;
    char *key = arena_format(arena, "%u:%s", span.begin, message);
    void **slot = map_slot(arena, &report->seen, key, strlen(key));
    bool is_first = !*slot;
    *slot = key;
    return is_first;
}

// `end` is past its notes.
static void add(Report *report, const Diag *diag, const Diag *end) {
    Arena *arena = &report->server->arena;
    const Diag *anchor = diag;
    while (anchor < end && !is_here(report, anchor))
        anchor++;
    if (anchor == end && (diag->level != DIAG_ERROR || report->has_shown_foreign))
        return;
    report->has_shown_foreign |= anchor == end;
    Span span = anchor < end ? anchor->span : (Span){report->file->base, report->file->base};
    SourcePosition origin = source_position(report->sources, diag->span);
    const char *message = diag->message;
    if (anchor != diag && origin.file)
        message = arena_format(arena, "%s:%u: %s", origin.file->stable_path, origin.line, message);
    if (is_first_sight(report, span, message))
        json_array_append_new(report->list,
                              json_pack("{so,si,ss,so,so}", "range", range_of(report->file, span), "severity",
                                        diag->level == DIAG_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING, "source",
                                        "rudac", "message", json_text(arena, message), "relatedInformation",
                                        related(report, diag + (anchor == diag), end)));
}

static void add_all(Report *report, const Diags *diags) {
    for (uint32_t first = 0, end = 0; first < diags->list.count; first = end) {
        do
            end++;
        while (end < diags->list.count && diags->list.items[end].level == DIAG_NOTE);
        add(report, diags->list.items + first, diags->list.items + end);
    }
}

void publish_diagnostics(Server *server, Document *document) {
    Analysis analysis;
    analyse(server, document->path, (Bytes){0}, 0, &analysis);
    Report report = {server, &analysis.compilation.sources, .list = json_array()};
    report.file = analysis.file ? analysis.file : document->file;
    DiagLists lists = compilation_diagnostics(&analysis.compilation);
    FOR_EACH (diags, lists)
        add_all(&report, *diags);
    send_message(json_pack("{ss,s{ss,sI,so}}", "method", "textDocument/publishDiagnostics", "params", "uri",
                           document->uri, "version", document->version, "diagnostics", report.list));
    document->is_stale = false;
    analysis_release(&analysis);
}
