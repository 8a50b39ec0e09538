// What the lexer, the grammar and their helpers share. Other stages use parse.h.
//
// The lexer runs ahead of the parser by one top-level item, and after an error to the end of the file. That lets a word
// be a keyword only where its neighbours make it one, and lets recovery skip a statement by counting its brackets.
#pragma once

#include "syntax/parse.h"

// What the grammar made of a token that has several uses: `-`, `*`, `&`, `|`, `<`, `>`, `[`, `..`, a `use`'s braces.
typedef enum { ROLE_NONE, ROLE_PREFIX, ROLE_SUFFIX, ROLE_OPENS, ROLE_CLOSES } Role;

typedef struct {
    int kind; // from parser.h, or a character
    Span span;
    union {
        Name name;
        AstExpr *literal;
        Operator op;
        const char *fault; // of TOKEN_INVALID
    };
    Role role;
} Token;

typedef struct {
    Span span; // of the text after `///`
    bool is_inner;
} DocLine;

typedef struct {
    ParseContext *context;
    Arena *arena;
    Arena scratch; // holds the two lists
    const SourceFile *file;
    void *scanner;
    LIST(Token) tokens; // the first says what to parse, and stands for those that were dropped
    LIST(DocLine) docs;
    Span lexeme;           // what the lexer matched last
    uint32_t comment_open; // where the outermost `/*` began
    uint32_t comment_depth;

    uint32_t next;     // the token that the parser reads next
    uint32_t failed;   // the token at which the last error was found
    bool resumes_here; // that error was a missing `;`, so its token starts the next statement
    bool has_given_up;
    uint32_t error_count, skip_count;
    bool keeps_tokens;  // all of them, with their roles
    bool is_whole;      // the parser came to the end, and skipped whatever had an error
    bool has_lost_impl; // it skipped an impl, a trait, a member of one, or an import that may bring one
    Names lost_names;   // those in the items that it skipped
    AstItems items;
    bool is_internal;
    AstExpr *expression;
} Parser;

// ---- lexer.l

void lex_begin(Parser *parser);
// Adds one token to the list, and gives its kind.
int lex_token(Parser *parser);
void lex_end(Parser *parser);

// ---- parse.c

const char *parser_text(const Parser *parser, Span span);
Name parser_name(Parser *parser, const char *text);
const Token *parser_advance(Parser *parser);
void parser_read_to_end(Parser *parser);
// Called after each item. Drops the tokens so far if nothing can need them again.
void parser_drop_tokens(Parser *parser);
void parser_mark(Parser *parser, Span span, Role role);
// Keeps the tokens, which the caller releases with `scratch`.
Parser parse_tokens(ParseContext *context, const SourceFile *file);
void parser_error(Parser *parser, Span span, const char *message);
void parser_too_deep(Parser *parser, Span span);
// The `///` lines between two offsets, joined; NULL if there are none.
const char *parser_doc(Parser *parser, uint32_t begin, uint32_t end);

// ---- literal.c. Each gives the token for the lexeme, which is TOKEN_INVALID if that is malformed.

Token lex_number(Parser *parser);
Token lex_string(Parser *parser);
Token lex_bool(Parser *parser, bool value);

// ---- error.c

// Reports the token just read, given the names of those that could have stood there.
void syntax_error(Parser *parser, const char *const *expected, int expected_count);
// These skip the statement or item that starts at `*offset`, and move that past it. False if parsing cannot go on.
// An AST_ERROR takes the statement's place in `block`.
bool syntax_skip_statement(Parser *parser, uint32_t *offset, AstExpr *block);
bool syntax_skip_item(Parser *parser, uint32_t *offset);

// ---- ast.c. The constructors of nodes take a node with its children set, and check its depth.

AstExpr *ast_expr(Parser *parser, AstExpr expr);
AstType *ast_type(Parser *parser, AstType type);
AstPattern *ast_pattern(Parser *parser, AstPattern pattern);
// For an expression that was made with a child missing, once it has them all.
AstExpr *ast_finish(Parser *parser, AstExpr *expr, Span span);

AstPath *ast_path(Parser *parser, AstSegment first);
AstPath *ast_qualified_path(Parser *parser, Span span, AstType *self_type, AstPath *trait, AstSegment first);
AstPath *ast_path_append(Parser *parser, AstPath *path, AstSegment segment);
AstPath *ast_signature_bound(Parser *parser, AstPath *path, AstType *signature);

AstPattern *ast_binding(Parser *parser, Span span, Name name, bool is_mutable);
// A lone name is a binding; any other path is a value.
AstPattern *ast_path_pattern(Parser *parser, AstPath *path);
AstPattern *ast_range_pattern(Parser *parser, Span span, AstExpr *first, bool is_inclusive, AstExpr *end);

AstExpr *ast_path_expr(Parser *parser, AstPath *path);
AstExpr *ast_binary(Parser *parser, Span span, AstExprKind kind, AstExpr *left, Operator op, AstExpr *right);
AstExpr *ast_cast(Parser *parser, Span span, AstExpr *value, AstType *type);
AstExpr *ast_range(Parser *parser, Span span, AstExpr *first, bool is_inclusive, AstExpr *end);
// Gives a prefix or suffix operator, which was made with none, its operand.
AstExpr *ast_apply(Parser *parser, Span span, AstExpr *operation, AstExpr *operand);
AstExpr *ast_member(Parser *parser, AstSegment member, const AstExprs *args);
AstExpr *ast_closure(Parser *parser, Span span, AstParams params, AstType *result, AstExpr *body);
AstExpr *ast_if(Parser *parser, Span span, AstExpr *condition, AstExpr *then, AstExpr *otherwise);
AstExpr *ast_if_let(Parser *parser, Span span, AstPattern *pattern, AstExpr *subject, AstExpr *then,
                    AstExpr *otherwise);
AstExpr *ast_loop(Parser *parser, Span span, AstExprKind kind, AstPattern *pattern, AstExpr *head, AstExpr *body);
AstExpr *ast_while_let(Parser *parser, Span span, AstPattern *pattern, AstExpr *subject, AstExpr *body);
AstExpr *ast_let(Parser *parser, Span span, AstExprKind kind, AstPattern *pattern, AstType *type, AstExpr *value);
// Makes `last` the block's result, and the result so far a statement. A `;` adds NULL.
AstExpr *ast_block_add(Parser *parser, AstExpr *block, AstExpr *last);

AstParam ast_self_param(Parser *parser, Span span, bool is_reference, bool is_mutable);
AstVariant ast_variant_add(Parser *parser, AstVariant variant, AstField field);
AstItem *ast_item(Parser *parser, AstItem item);
AstItem *ast_function(Parser *parser, AstItem *signature, FunctionKind kind, AstSegment name, AstGenerics generics);
AstItem *ast_struct(Parser *parser, AstSegment name, AstGenerics generics, AstVariant body);
AstPath *ast_trait_of_impl(Parser *parser, const AstType *written);
// Adds what stands before an item's keyword. `prefix` starts where the item before it ended.
AstItem *ast_decorate(Parser *parser, AstItem *item, Span prefix, AstAttributes attributes, Visibility visibility);
