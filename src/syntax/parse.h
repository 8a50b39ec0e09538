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
} AstFile;

Name parse_name(ParseContext *context, const char *text);

// These give NULL after reporting the syntax errors.
AstFile *parse_file(ParseContext *context, const SourceFile *file);
AstExpr *parse_expression(ParseContext *context, const SourceFile *file);
