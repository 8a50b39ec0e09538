// Modules: the parsed files of one compilation, with every name resolved.
#pragma once

#include "syntax/ast.h"

typedef struct Index Index;
typedef struct Scope Scope;

struct Module {
    const char *name; // `saxpy`, `std::reduce`
    const char *stem; // the file's name without folder or `.rk`
    const char *doc;  // the `//!` lines, or NULL
    const SourceFile *file;
    AstItems items;
    const char *package; // the real path of the stdlib's folder, of an -I folder or of the root file's
    bool is_internal;    // only its package can name it
    bool sees_internals; // of every package
    Scope *scope;
};

typedef struct {
    const Module *root;
    LIST(Module *) modules; // in order of loading
    Index *index;           // if one was asked for
} Package;

// Whether `module` defines `trait` or imports it by `use`. What only the prelude brings does not count.
bool module_sees_trait(const Module *module, const AstItem *trait);

// Whether `viewer`, which may be NULL, can use what `owner` declares with that visibility.
bool module_can_use(const Module *viewer, const Module *owner, Visibility visibility);
