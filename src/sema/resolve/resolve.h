// Module loading and name resolution: from the path of a root file to a Package.
#pragma once

#include "sema/module.h"
#include "support/diag.h"

typedef LIST(const char *) Strings;

// An editor's text, which is read in place of the file.
typedef struct {
    const char *real_path;
    Bytes text;
} Unsaved;

typedef struct {
    const char *root_path;
    const char *stdlib_dir;
    Strings include_dirs; // -I, in order
    Strings definitions;  // -D, each `NAME` or `NAME=value`
    bool allows_internal; // the root's package may use what any other keeps to itself
    LIST(Unsaved) unsaved;
    bool wants_index;
    uint32_t probe; // for the index: 1 more than an offset into the root file, or 0
} ResolveOptions;

// Each outcome but the first has been reported to the Diags.
typedef enum {
    RESOLVE_OK,
    RESOLVE_ERRORS,          // the package may be checked for further errors
    RESOLVE_SYNTAX_ERRORS,   // so much is lost that checking would mislead
    RESOLVE_UNREADABLE_ROOT, // misuse, like those below
    RESOLVE_BAD_DEFINITION,
    RESOLVE_NO_STDLIB,
} ResolveStatus;

// Everything is allocated in the arena of `sources`, which gains every file that was read. `diags` must be set up
// with the same `sources`. The text of a -D definition is a file too, marked `is_virtual`.
ResolveStatus resolve_package(const ResolveOptions *options, SourceMap *sources, Diags *diags, Package *package);
