// Reports errors whose cause may lie many calls away, at a line that the user can change.
#include "sema/analysis/facts.h"
#include "sema/wording.h"

enum { MAX_CHAIN_NOTES = 8 };

const Cause *cause_new(Analysis *analysis, const Function *function, Span span, const Cause *next) {
    return arena_copy(&analysis->scratch, &(Cause){function, span, next}, sizeof(Cause));
}

void report_error(Analysis *analysis, const Function *function, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = arena_vformat(&analysis->scratch, format, args);
    va_end(args);

    const SourceMap *sources = analysis->program->sources;
    Span own = span;
    for (const Function *user = function; user && span_is_in_stdlib(sources, own); user = user->first_user)
        own = user->first_use;
    if (own.begin == 0 || span_is_in_stdlib(sources, own))
        own = span;
    diag_error(analysis->diags, own, "%s", message);
    if (own.begin != span.begin)
        diag_note(analysis->diags, span, "it happens here, in `%s`", function->name);
}

static const Cause *first_own_link(const Analysis *analysis, const Cause *cause) {
    for (const Cause *link = cause; link; link = link->next)
        if (!span_is_in_stdlib(analysis->program->sources, link->span))
            return link;
    return cause;
}

void report_cause(Analysis *analysis, const Cause *cause, const char *message, const char *last) {
    const Cause *first = first_own_link(analysis, cause);
    report_error(analysis, first->function, first->span, "%s", message);
    uint32_t notes = 0;
    for (const Cause *link = first->next; link; link = link->next) {
        if (!link->next)
            diag_note(analysis->diags, link->span, "`%s` %s here", link->function->name, last);
        else if (notes++ < MAX_CHAIN_NOTES)
            diag_note(analysis->diags, link->span, "`%s` calls `%s` here", link->function->name,
                      link->next->function->name);
    }
    if (first != cause)
        diag_note(analysis->diags, cause->span, "`%s` leads there from this call", cause->function->name);
    diag_trail(analysis->diags, cause->function);
}
