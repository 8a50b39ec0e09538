// Collects diagnostics.
#include "support/diag.h"

static void add(Diags *diags, DiagLevel level, Span span, const char *format, va_list args) {
    list_push(diags->arena, &diags->list, (Diag){level, span, arena_vformat(diags->arena, format, args)});
    diags->error_count += level == DIAG_ERROR;
}

void diag_error(Diags *diags, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add(diags, DIAG_ERROR, span, format, args);
    va_end(args);
}

void diag_warning(Diags *diags, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add(diags, DIAG_WARNING, span, format, args);
    va_end(args);
}

void diag_note(Diags *diags, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add(diags, DIAG_NOTE, span, format, args);
    va_end(args);
}
