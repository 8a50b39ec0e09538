// Diagnostics: collected while a stage runs, printed by the driver.
//
// Each thread has its own Diags. A note belongs to the error or warning before it.
#pragma once

#include "support/source.h"

typedef enum { DIAG_ERROR, DIAG_WARNING, DIAG_NOTE } DiagLevel;

typedef struct {
    DiagLevel level;
    Span span;
    const char *message;
} Diag;

typedef struct {
    Arena *arena;
    const SourceMap *sources;
    LIST(Diag) list;
    uint32_t error_count;
} Diags;

void diag_error(Diags *diags, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_warning(Diags *diags, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_note(Diags *diags, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));

// The ending of a noun that follows `count`.
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
