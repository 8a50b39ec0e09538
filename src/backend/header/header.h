// The C header that declares an object's stubs.
#pragma once

#include "sema/module.h"
#include "sema/tree.h"

// A header's first line, by which rudac knows one that it may replace.
#define HEADER_BANNER "/* Written by rudac. Do not edit. */\n"

// What C names start with, for a file called `stem`.rk. A name that will do as it is comes back unchanged.
const char *header_prefix(Arena *arena, const char *stem);

// `programs` are free of errors, one for each target. Reports each export that differs between them, or whose stub
// cannot have its name.
void header_check(const Package *package, const Program *const *programs, size_t count, const char *prefix,
                  Diags *diags);

// Reports each export whose stub would, in a program, take the place of something in the C library or in ours.
void header_check_symbols(const Program *program, const char *prefix, Diags *diags);

// For any of the programs that passed that check.
const char *header_text(Arena *arena, const Package *package, const Program *program, const char *prefix);
