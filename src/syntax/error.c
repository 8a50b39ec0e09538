// What a syntax error says, and where parsing goes on after one.
#include "parser.h"

#include <string.h>

enum { MAX_ERRORS = 30, MAX_LISTED = 6, MAX_QUOTED = 40 };

typedef struct {
    Parser *parser;
    const Token *found; // never the first token, so `found[-1]` exists
    const char *const *expected;
    int expected_count;
} Mistake;

static bool expects(const Mistake *mistake, const char *name) {
    for (int i = 0; i < mistake->expected_count; i++)
        if (strcmp(mistake->expected[i], name) == 0)
            return true;
    return false;
}

static bool starts_line(const Parser *parser, const Token *token) {
    return memchr(parser_text(parser, (Span){token[-1].span.end, 0}), '\n', token->span.begin - token[-1].span.end);
}

static bool starts_item(int kind) {
    return kind == TOKEN_FN || kind == TOKEN_KERNEL || kind == TOKEN_HOST || kind == TOKEN_EXPORT ||
           kind == TOKEN_PUB || kind == TOKEN_PUB_IN || kind == TOKEN_STRUCT || kind == TOKEN_ENUM ||
           kind == TOKEN_TRAIT || kind == TOKEN_IMPL || kind == TOKEN_USE || kind == TOKEN_TYPE;
}

// ---- Habits from Rust and C

static const char *advice_on_word(const Token *token) {
    static const struct {
        const char *word, *advice;
    } words[] = {
        {"where", "there are no `where` clauses; write the bounds with the parameter, as in `<T: Numeric>`"},
        {"mod", "there is no `mod`; every file is a module, and `use name;` imports `name.rk`"},
        {"unsafe", "there is no `unsafe`; `#[unchecked]` removes a function's bounds checks"},
        {"static", "there are no statics; use a `const`, or pass a buffer"},
        {"extern", "there is no `extern`; `export` gives a kernel or host fn a C entry point"},
        {"dyn", "there are no trait objects; use a generic parameter or an enum"},
        {"ref", "there are no `ref` patterns; a pattern copies what it binds"},
    };
    for (size_t i = 0; token->kind == TOKEN_NAME && i < COUNT_OF(words); i++)
        if (strcmp(token->name, words[i].word) == 0)
            return words[i].advice;
    return NULL;
}

static bool compares(int kind) {
    return kind == '<' || kind == '>' || kind == TOKEN_LE || kind == TOKEN_GT_OF_GE || kind == TOKEN_EQ ||
           kind == TOKEN_NE;
}

// Whether the token follows `name<argument`, written as generics are.
static bool follows_bare_generics(const Token *token) {
    return (token[-1].kind == TOKEN_NAME || token[-1].kind == TOKEN_NUMBER) && token[-2].kind == '<' &&
           token[-3].kind == TOKEN_NAME && token[-3].span.end == token[-2].span.begin;
}

static const char *advice_on_operator(const Mistake *mistake) {
    const Token *found = mistake->found;
    int before = found[-1].kind;
    if (found->kind == '!' && before == TOKEN_NAME && found[-1].span.end == found->span.begin)
        return arena_format(mistake->parser->arena, "there are no macros; call `%s(...)` without the `!`",
                            strcmp(found[-1].name, "println") == 0 ? "print" : found[-1].name);
    if (found->kind == '!' && before == '#')
        return "the only `#![...]` attribute is `#![internal]`; put any other on each function";
    if (found->kind == TOKEN_INTERNAL)
        return "`#![internal]` must come before all of the file's items";
    if ((found->kind == ',' || found->kind == '>') && follows_bare_generics(found))
        return "in an expression, generic arguments start with `::<`, as in `size_of::<T>()`";
    if (compares(found->kind) && expects(mistake, "'+'") && expects(mistake, "as"))
        return "comparisons cannot be chained; join them with `&&`";
    if (found->kind == '+' && before == '+')
        return "there is no `++`; write `+= 1`";
    if ((found->kind == '|' || found->kind == TOKEN_OR) && expects(mistake, "launch"))
        return "a closure needs parentheses here";
    if (found->kind == TOKEN_POSITION && expects(mistake, "a number"))
        return "a float needs a digit before its point, as in `0.5`";
    return NULL;
}

static const char *advice_on_declaration(const Mistake *mistake) {
    int kind = mistake->found->kind;
    int before = mistake->found[-1].kind;
    if (kind == '(' && before == TOKEN_PUB)
        return "visibility is written `pub` or `pub(crate)`";
    if (kind == TOKEN_FN && before == TOKEN_KERNEL)
        return "write `kernel name(...)`, without `fn`";
    if (kind == TOKEN_FN && before == TOKEN_CONST)
        return "there is no `const fn`; any plain `fn` can run at compile time";
    if (kind == TOKEN_CONST && (before == '<' || before == ',') && expects(mistake, "comptime"))
        return "a generic value is declared `comptime N: usize`";
    if (kind == TOKEN_LABEL && (before == '&' || before == '<'))
        return "there are no lifetimes; leave this out";
    if (kind == TOKEN_IMPL && expects(mistake, "'_'"))
        return "there are no `impl Trait` types; use a generic parameter";
    if ((kind == TOKEN_FN && expects(mistake, "'_'")) ||
        (kind == '(' && before == TOKEN_NAME && strcmp(mistake->found[-1].name, "Fn") == 0))
        return "the type of a closure or a function has no name; use a generic parameter, as in `<F: Fn(f32) -> f32>`";
    if (kind == '&' && expects(mistake, "'_'"))
        return "there are no `&` patterns; dereference the value with `*`";
    if (kind == TOKEN_MUT && before == TOKEN_SHARED)
        return "shared memory is always writable; leave out `mut`";
    if (starts_item(kind) && expects(mistake, "let") && expects(mistake, "shared"))
        return "items cannot be declared inside a function; move this to the top level";
    return NULL;
}

// Whether the token is in a statement that starts with `let`.
static bool follows_let(const Parser *parser, const Token *token) {
    for (uint32_t depth = 0; --token != parser->tokens.items;) {
        if (depth == 0 && (token->kind == TOKEN_LET || token->kind == ';' || token->kind == '{'))
            return token->kind == TOKEN_LET;
        depth += (token->kind == '}') - (token->kind == '{');
    }
    return false;
}

static const char *advice_on_control(const Mistake *mistake) {
    const Token *found = mistake->found;
    if (found->kind == TOKEN_ELSE && expects(mistake, "';'") && follows_let(mistake->parser, found))
        return "there is no `let ... else`; use `match` or `if let`";
    if (found->kind == '[' && expects(mistake, "'_'") && expects(mistake, "mut"))
        return "there are no array patterns; bind a name, and index it";
    if (found->kind == '{' && found[-1].kind == ':' && found[-2].kind == TOKEN_LABEL)
        return "only a loop can have a label; use a `loop` that ends with `break`";
    return NULL;
}

static const char *advice(const Mistake *mistake) {
    const char *text = advice_on_operator(mistake);
    text = text ? text : advice_on_declaration(mistake);
    return text ? text : advice_on_control(mistake);
}

// ---- What was expected

// A whole construct is recognised by a token that only it can start with.
static const char *expected_construct(const Mistake *mistake) {
    if (expects(mistake, "shared"))
        return expects(mistake, "'}'") ? "a statement" : "a loop or `shared` after an attribute";
    if (expects(mistake, "launch"))
        return "an expression";
    if (expects(mistake, "impl"))
        return "an item";
    if (expects(mistake, "'_'") && expects(mistake, "'('"))
        return expects(mistake, "mut") ? "a pattern" : "a type";
    if (expects(mistake, "the end of the file"))
        return expects(mistake, "'#'") ? "an item" : "nothing more";
    return expects(mistake, "pub") && expects(mistake, "'#'") ? "an item" : NULL;
}

// Bison calls a character `'x'`, a word or an operator by its text, and the parts of `<<` and `>>` `LT_...`, `GT_...`.
static const char *quoted(Arena *arena, const char *name) {
    if (name[0] == '\'')
        return arena_format(arena, "`%c`", name[1]);
    if (strstr(name, "T_OF_") || strcmp(name, "pub(crate)") == 0)
        return NULL;
    return strchr(name, ' ') ? name : arena_format(arena, "`%s`", name);
}

static const char *expected_tokens(const Mistake *mistake) {
    Arena *arena = &mistake->parser->scratch;
    LIST(const char *) names = {0};
    for (int i = 0; i < mistake->expected_count; i++) {
        const char *name = quoted(arena, mistake->expected[i]);
        if (name)
            list_push(arena, &names, name);
    }
    if (names.count == 0 || names.count > MAX_LISTED)
        return NULL;
    const char *text = names.items[0];
    for (uint32_t i = 1; i < names.count; i++)
        text = arena_format(arena, "%s%s %s", text, i + 1 == names.count ? " or" : ",", names.items[i]);
    return text;
}

static const char *describe_found(const Mistake *mistake) {
    Parser *parser = mistake->parser;
    Span span = mistake->found->span;
    const char *text = parser_text(parser, span);
    if (mistake->found->kind == TOKEN_END)
        return parser->file->is_virtual ? "the end of the value" : "the end of the file";
    if (text[0] == '"')
        return "a string";
    uint32_t size = span.end - span.begin;
    return arena_format(&parser->scratch, "`%.*s`", size < MAX_QUOTED ? (int)size : MAX_QUOTED, text);
}

static void report_expected(const Mistake *mistake) {
    Parser *parser = mistake->parser;
    const Token *found = mistake->found;
    const char *wanted = expected_construct(mistake);
    if (!wanted && expects(mistake, "';'") && starts_line(parser, found) && found->kind != TOKEN_END) {
        parser->resumes_here = true;
        uint32_t end = found[-1].span.end;
        parser_error(parser, (Span){end, end}, "expected `;` at the end of this line");
        return;
    }
    wanted = wanted ? wanted : expected_tokens(mistake);
    const char *what = describe_found(mistake);
    parser_error(parser, found->span,
                 wanted ? arena_format(&parser->scratch, "expected %s, found %s", wanted, what)
                        : arena_format(&parser->scratch, "unexpected %s", what));
}

// ---- Braces

// The innermost `{` that is open at `place`, or NULL.
static const Token *open_brace(const Parser *parser, const Token *place) {
    for (uint32_t closed = 0; --place != parser->tokens.items;) {
        closed += place->kind == '}';
        if (place->kind == '{' && closed-- == 0)
            return place;
    }
    return NULL;
}

static bool braces_balance(const Parser *parser) {
    uint32_t depth = 0;
    FOR_EACH (token, parser->tokens) {
        depth += token->kind == '{';
        if (token->kind == '}' && depth-- == 0)
            return false;
    }
    return depth == 0;
}

static bool report_unclosed_brace(const Mistake *mistake) {
    Parser *parser = mistake->parser;
    const Token *found = mistake->found;
    if (found->kind != TOKEN_END && !starts_item(found->kind))
        return false;
    const Token *brace = open_brace(parser, found);
    if (!brace || !open_brace(parser, &parser->tokens.items[parser->tokens.count - 1]))
        return false;
    parser_error(parser, found->span,
                 arena_format(&parser->scratch, "expected `}`, found %s", describe_found(mistake)));
    diag_note(parser->context->diags, brace->span, "this `{` is never closed");
    return true;
}

static void report(const Mistake *mistake) {
    Parser *parser = mistake->parser;
    const Token *found = mistake->found;
    if (found->kind == TOKEN_INVALID)
        parser_error(parser, found->span, found->fault);
    else if (advice_on_word(found))
        parser_error(parser, found->span, advice_on_word(found));
    else if (advice_on_word(found - 1))
        parser_error(parser, found[-1].span, advice_on_word(found - 1));
    else if (!report_unclosed_brace(mistake)) {
        if (advice(mistake))
            parser_error(parser, found->span, advice(mistake));
        else
            report_expected(mistake);
    }
}

void syntax_error(Parser *parser, const char *const *expected, int expected_count) {
    if (parser->has_given_up)
        return;
    parser_read_to_end(parser);
    parser->failed = parser->next - 1;
    parser->resumes_here = false;
    report(&(Mistake){parser, &parser->tokens.items[parser->failed], expected, expected_count});
}

// ---- Recovery

static bool starts_statement(int kind) {
    return kind == TOKEN_LET || kind == TOKEN_CONST || kind == TOKEN_SHARED || kind == TOKEN_FOR ||
           kind == TOKEN_WHILE || kind == TOKEN_LOOP || kind == TOKEN_IF || kind == TOKEN_MATCH ||
           kind == TOKEN_RETURN || kind == '#' || starts_item(kind);
}

// For a token at or past the error, and outside any braces that the failed statement opened.
static bool is_fresh_start(const Parser *parser, const Token *token, bool is_bracketed) {
    if (token == &parser->tokens.items[parser->failed])
        return parser->resumes_here || (starts_statement(token->kind) && starts_line(parser, token));
    if (token[-1].kind == ';' && !is_bracketed)
        return true;
    if (!starts_line(parser, token))
        return false;
    bool continues = token->kind == TOKEN_ELSE || token->kind == '.' || is_bracketed;
    return starts_statement(token->kind) || (token[-1].kind == '}' && !continues);
}

static const Token *end_of_statement(const Parser *parser, const Token *first) {
    const Token *failed = &parser->tokens.items[parser->failed];
    int braces = 0;
    int brackets = 0;
    const Token *token = first;
    for (; token->kind != TOKEN_END && (braces > 0 || token->kind != '}'); token++) {
        if (braces == 0 && token > first && token >= failed && is_fresh_start(parser, token, brackets > 0))
            break;
        braces += (token->kind == '{') - (token->kind == '}');
        brackets += (token->kind == '(' || token->kind == '[') - (token->kind == ')' || token->kind == ']');
    }
    return token;
}

// With a brace missing there is no telling where a block ends, and further errors would mislead.
// Gives the first token that is skipped, or NULL.
static const Token *skip(Parser *parser, uint32_t *offset) {
    if (parser->has_given_up || !braces_balance(parser))
        return NULL;
    const Token *first = &parser->tokens.items[parser->failed];
    if (parser->error_count >= MAX_ERRORS) {
        diag_note(parser->context->diags, first->span, "stopping after %d syntax errors in this file", MAX_ERRORS);
        return NULL;
    }
    while (first - 1 != parser->tokens.items && first[-1].span.begin >= *offset)
        first--;
    const Token *resumed = end_of_statement(parser, first);
    parser->next = (uint32_t)(resumed - parser->tokens.items);
    *offset = resumed[-1].span.end;
    parser->skip_count++;
    return first;
}

static bool declares(int kind) {
    return kind == TOKEN_LET || kind == TOKEN_CONST || kind == TOKEN_SHARED;
}

// A missing `;` can hide a second declaration in the statement, and `int x` was meant as one.
bool syntax_skip_statement(Parser *parser, uint32_t *offset, AstExpr *block) {
    const Token *first = skip(parser, offset), *end = &parser->tokens.items[parser->next];
    if (!first)
        return false;
    AstExpr error = {.kind = AST_ERROR, .span = {first->span.begin, *offset}};
    bool is_pattern = false;
    for (const Token *token = first; token < end; token++) {
        is_pattern = declares(token->kind) || (is_pattern && token->kind != '=' && token->kind != ';');
        if ((is_pattern || (token == first + 1 && first->kind == TOKEN_NAME)) && token->kind == TOKEN_NAME)
            list_push(parser->arena, &error.names, token->name);
    }
    ast_block_add(parser, block, ast_expr(parser, error));
    return end->kind != TOKEN_END;
}

bool syntax_skip_item(Parser *parser, uint32_t *offset) {
    const Token *first = skip(parser, offset), *end = &parser->tokens.items[parser->next];
    if (!first)
        return false;
    parser->has_lost_impl |= open_brace(parser, first) != NULL;
    bool is_import = false;
    for (const Token *token = first; token < end; token++) {
        is_import |= token->kind == TOKEN_USE;
        parser->has_lost_impl |= is_import || token->kind == TOKEN_IMPL || token->kind == TOKEN_TRAIT;
        if (token->kind == TOKEN_NAME || (is_import && token->kind == '*'))
            list_push(parser->arena, &parser->lost_names, token->kind == TOKEN_NAME ? token->name : NULL);
    }
    return true;
}
