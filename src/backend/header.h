// The C header that declares an object's stubs.
#pragma once

#include "sema/module.h"
#include "sema/tree.h"

// What C names start with, for a file called `stem`.rk. A name that will do as it is comes back unchanged.
const char *header_prefix(Arena *arena, const char *stem);

// `programs` are free of errors, one for each target. Reports each export that differs between them, or whose stub
// cannot have its name.
void header_check(const Package *package, const Program *const *programs, size_t count, const char *prefix,
                  Diags *diags);

// For any of the programs that passed that check.
const char *header_text(Arena *arena, const Package *package, const Program *program, const char *prefix);
