// What the formatter's parts share. Each function that takes a token may look at those on either side of it.
#pragma once

#include "parser.h"

enum { INDENT_WIDTH = 4 };

// A pair of brackets that is open, or the file. Indents count levels.
typedef struct {
    uint32_t outer;   // the indent of its closing bracket
    uint32_t inner;   // of its elements: items, statements, arguments
    uint32_t element; // of the line on which the current element began
    uint32_t line;    // of the latest line that began inside it, or else of the one on which it opened
    bool has_header;  // an `if`, a `fn` or the like is waiting for its `{`
    uint32_t header;  // the indent at that keyword
    bool is_attribute;
} Nest;

typedef struct {
    Arena *arena;
    LIST(Nest) nests;
    bool is_between_elements;
} Indenter;

// ---- spacing.c

bool wants_space_before(const Parser *parser, const Token *token);

// ---- indent.c

Indenter indenter_new(Arena *arena);
// The indent of a line that starts with the token, and of a comment on a line of its own before it.
uint32_t indent_of_token(const Indenter *indenter, const Token *token);
uint32_t indent_of_comment(const Indenter *indenter, const Token *next);
// Each token must be passed in turn.
void indenter_pass(Indenter *indenter, const Token *token, bool starts_line);
