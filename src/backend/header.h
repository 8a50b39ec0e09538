// The C header that declares an object's stubs.
#pragma once

#include "sema/module.h"
#include "sema/tree.h"

// What C names start with, for a file called `stem`.rk. A name that will do as it is comes back unchanged.
const char *header_prefix(Arena *arena, const char *stem);

// `programs` are free of errors, one for each target. Reports each export that differs between them, or whose stub
// cannot have its name. The text lives in `diags->arena`.
const char *header_text(const Package *package, const Program *const *programs, size_t count, const char *prefix,
                        Diags *diags);
