// From a path to a file of the source map, with errors as diagnostics at `wanted_at`.
#pragma once

#include "support/diag.h"

// The file's bytes as they are; no data if they cannot be read.
Bytes source_load(const char *path, Span wanted_at, Diags *diags);

// Adds a copy of the bytes, or gives NULL. What is not text is reported and added empty, so that the error has a place
// but shows none of its bytes.
SourceFile *source_admit(SourceMap *sources, const char *path, Bytes bytes, Span wanted_at, Diags *diags);
