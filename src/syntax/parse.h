// Text to syntax tree.
#pragma once

#include "support/diag.h"
#include "support/map.h"
#include "syntax/ast.h"

// How deep expressions, types and patterns may nest. Every later stage recurses over them.
enum { AST_MAX_DEPTH = 512 };

typedef struct {
    Arena *arena; // holds the trees and the names
    Diags *diags;
    Map names;
} ParseContext;

typedef struct {
    const char *doc;
    AstItems items;
    bool is_internal; // it starts with `#![internal]`

    // What was skipped after syntax errors.
    Names lost_names;   // every name in such items; NULL stands for a glob import
    bool has_lost_impl; // then types may seem to lack members
} AstFile;

Name parse_name(ParseContext *context, const char *text);

// Reports syntax errors, and skips the statements and items that hold them. NULL if it cannot tell where those end.
AstFile *parse_file(ParseContext *context, const SourceFile *file);
// NULL after any syntax error.
AstExpr *parse_expression(ParseContext *context, const SourceFile *file);
