// Runs the lexer and the parser over one file, and decides in between which words are keywords.
#include "parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

Name parse_name(ParseContext *context, const char *text) {
    return intern(context->arena, &context->names, text, strlen(text));
}

Name parser_name(Parser *parser, const char *text) {
    return parse_name(parser->context, text);
}

const char *parser_text(const Parser *parser, Span span) {
    return parser->file->text + (span.begin - parser->file->base);
}

void parser_error(Parser *parser, Span span, const char *message) {
    if (!parser->has_given_up)
        diag_error(parser->context->diags, span, "%s", message);
    parser->error_count++;
}

void parser_too_deep(Parser *parser, Span span) {
    parser_error(parser, span,
                 arena_format(parser->arena, "this is nested deeper than the limit of %d", AST_MAX_DEPTH));
    parser->has_given_up = true;
}

// ---- Documentation

static uint32_t first_doc_from(const Parser *parser, uint32_t offset) {
    uint32_t low = 0;
    uint32_t high = parser->docs.count;
    while (low < high) {
        uint32_t middle = low + ((high - low) / 2);
        if (parser->docs.items[middle].span.begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *join_docs(Parser *parser, uint32_t begin, uint32_t end, bool is_inner) {
    LIST(char) joined = {0};
    for (uint32_t i = first_doc_from(parser, begin); i < parser->docs.count; i++) {
        const DocLine *line = &parser->docs.items[i];
        if (line->span.begin > end)
            break;
        if (line->is_inner != is_inner)
            continue;
        const char *text = parser_text(parser, line->span);
        for (text += *text == ' '; *text && *text != '\n'; text++)
            list_push(&parser->scratch, &joined, *text);
        list_push(&parser->scratch, &joined, '\n');
    }
    return joined.count ? arena_format(parser->arena, "%.*s", (int)joined.count - 1, joined.items) : NULL;
}

const char *parser_doc(Parser *parser, uint32_t begin, uint32_t end) {
    return join_docs(parser, begin, end, false);
}

// ---- Words that are keywords only in context

static bool is_word(const Token *token, const char *word) {
    return token->kind == TOKEN_NAME && token->name[0] == word[0] && strcmp(token->name, word) == 0;
}

// Whether `(shape) name` starts here.
static bool starts_launch(const Token *token) {
    if (token->kind != '(')
        return false;
    for (uint32_t depth = 0; token->kind != TOKEN_END && !(is_word(token, "launch") && token[1].kind == '('); token++) {
        depth += token->kind == '(';
        if (token->kind == ')' && --depth == 0)
            return token[1].kind == TOKEN_NAME || token[1].kind == TOKEN_SELF || token[1].kind == TOKEN_SELF_TYPE;
    }
    return false;
}

// Two names never stand side by side, so a keyword is told by what follows it.
static int kind_of_name(const Token *token) {
    int next = token[1].kind;
    if (token[-1].kind == '.' || token[-1].kind == TOKEN_SCOPE)
        return TOKEN_NAME;
    if (next == '(')
        return is_word(token, "launch") && starts_launch(token + 1) ? TOKEN_LAUNCH : TOKEN_NAME;
    if (next != TOKEN_NAME && next != TOKEN_FN && next != TOKEN_MUT)
        return TOKEN_NAME;
    if (is_word(token, "export"))
        return TOKEN_EXPORT;
    if (is_word(token, "host"))
        return TOKEN_HOST;
    if (is_word(token, "kernel"))
        return TOKEN_KERNEL;
    return is_word(token, "shared") ? TOKEN_SHARED : TOKEN_NAME;
}

// In `x as Vector<f32, 4>` the `<` opens generics, although in `x as usize < n` and `x as T < n` it compares.
static bool opens_generics_of_cast(const Token *token) {
    const Token *name = token - 1;
    return name->kind == TOKEN_NAME && name[-1].kind == TOKEN_AS && name->span.end == token->span.begin &&
           isupper((unsigned char)name->name[0]);
}

static void mark_keyword(Token *token) {
    if (token->kind == TOKEN_NAME)
        token->kind = kind_of_name(token);
    else if (token->kind == '<' && opens_generics_of_cast(token))
        token->kind = TOKEN_TURBOFISH;
    else if (token->kind == TOKEN_PUB && token[1].kind == '(' && is_word(token + 2, "crate") && token[3].kind == ')')
        token->kind = TOKEN_PUB_IN;
    else if (token->kind == '#' && token[1].kind == '!' && token[2].kind == '[' && is_word(token + 3, "internal"))
        token->kind = TOKEN_INTERNAL;
}

// ---- The tokens

static const Token *last_token(const Parser *parser) {
    return &parser->tokens.items[parser->tokens.count - 1];
}

// Reads up to a `}` or `;` that is outside all brackets, past which no keyword has to look.
static void read_ahead(Parser *parser) {
    uint32_t first = parser->tokens.count;
    for (int braces = 0, parentheses = 0;;) {
        int kind = lex_token(parser);
        braces += (kind == '{') - (kind == '}');
        parentheses += (kind == '(') - (kind == ')' && parentheses > 0);
        if (kind == TOKEN_END || ((kind == '}' || kind == ';') && !braces && !parentheses))
            break;
    }
    for (uint32_t i = first; i < parser->tokens.count; i++)
        mark_keyword(&parser->tokens.items[i]);
}

void parser_read_to_end(Parser *parser) {
    while (last_token(parser)->kind != TOKEN_END)
        read_ahead(parser);
}

const Token *parser_advance(Parser *parser) {
    if (parser->has_given_up)
        parser_read_to_end(parser);
    if (parser->next == parser->tokens.count && last_token(parser)->kind != TOKEN_END)
        read_ahead(parser);
    if (parser->has_given_up || parser->next == parser->tokens.count)
        parser->next = parser->tokens.count - 1;
    return &parser->tokens.items[parser->next++];
}

void parser_drop_tokens(Parser *parser) {
    if (parser->keeps_tokens || parser->next < parser->tokens.count || last_token(parser)->kind == TOKEN_END)
        return;
    parser->tokens.items[0].span = last_token(parser)->span;
    parser->next = parser->tokens.count = 1;
}

static int by_offset(const void *offset, const void *token) {
    uint32_t wanted = *(const uint32_t *)offset, begin = ((const Token *)token)->span.begin;
    return (wanted > begin) - (wanted < begin);
}

void parser_mark(Parser *parser, Span span, Role role) {
    if (!parser->keeps_tokens)
        return;
    Token *token = bsearch(&span.begin, parser->tokens.items + 1, parser->tokens.count - 1, sizeof *token, by_offset);
    token->role = role;
}

// ---- Entry points

static Parser run(ParseContext *context, const SourceFile *file, int start, bool keeps_tokens) {
    Parser parser = {.context = context, .arena = context->arena, .file = file, .keeps_tokens = keeps_tokens};
    list_push(&parser.scratch, &parser.tokens, (Token){.kind = start, .span = {file->base, file->base}});
    lex_begin(&parser);
    parser.is_whole = yyparse(&parser) == 0 && parser.skip_count == parser.error_count;
    lex_end(&parser);
    return parser;
}

AstFile *parse_file(ParseContext *context, const SourceFile *file) {
    Parser parser = run(context, file, TOKEN_START_FILE, false);
    AstFile *parsed = NEW(context->arena, AstFile);
    *parsed = (AstFile){join_docs(&parser, 0, UINT32_MAX, true), parser.items, parser.is_internal, parser.lost_names,
                        parser.has_lost_impl};
    arena_release(&parser.scratch);
    return parser.is_whole ? parsed : NULL;
}

Parser parse_tokens(ParseContext *context, const SourceFile *file) {
    return run(context, file, TOKEN_START_FILE, true);
}

AstExpr *parse_expression(ParseContext *context, const SourceFile *file) {
    Parser parser = run(context, file, TOKEN_START_EXPRESSION, false);
    arena_release(&parser.scratch);
    return parser.error_count ? NULL : parser.expression;
}
