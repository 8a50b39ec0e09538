// What messages about the typed tree need, to speak of the code as its user wrote it.
#pragma once

#include "sema/tree.h"

bool span_is_in_stdlib(const SourceMap *sources, Span span);

// The source at `span` if it is just a name, else NULL.
const char *span_name(Arena *arena, const SourceMap *sources, Span span);

// `UNIT_POS_X` where the source is just that name; otherwise the built-in's own.
const char *builtin_use_name(Arena *arena, const SourceMap *sources, const Expr *use);
