// Module loading and name resolution: from the path of a root file to a Package.
#pragma once

#include "sema/module.h"
#include "support/diag.h"

typedef LIST(const char *) Strings;

typedef struct {
    const char *root_path;
    const char *stdlib_dir;
    Strings include_dirs; // -I, in order
    Strings definitions;  // -D, each `NAME` or `NAME=value`
    bool allows_internal; // the root's package may use what any other keeps to itself
} ResolveOptions;

// Each outcome but the first has been reported to the Diags.
typedef enum {
    RESOLVE_OK,
    RESOLVE_NAME_ERRORS,     // the package is whole, and may be checked for further errors
    RESOLVE_SYNTAX_ERRORS,   // the package must not be checked
    RESOLVE_UNREADABLE_ROOT, // misuse, like those below
    RESOLVE_BAD_DEFINITION,
    RESOLVE_NO_STDLIB,
} ResolveStatus;

// Everything is allocated in the arena of `sources`, which gains every file that was read. `diags` must be set up
// with the same `sources`. The text of a -D definition is a file too, marked `is_virtual`.
ResolveStatus resolve_package(const ResolveOptions *options, SourceMap *sources, Diags *diags, Package *package);
