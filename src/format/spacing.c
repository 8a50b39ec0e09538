// Whether a space stands between two tokens of a line. One does, unless either clings to the other.
#include "format/layout.h"

#include <string.h>

static bool is_name(const Token *token) {
    return token->kind == TOKEN_NAME || token->kind == TOKEN_SELF || token->kind == TOKEN_SELF_TYPE;
}

static bool ends_operand(const Token *token) {
    return is_name(token) || token->kind == ')' || token->kind == ']' || token->kind == TOKEN_POSITION ||
           token->kind == TOKEN_NUMBER || token->kind == TOKEN_LITERAL;
}

static bool ends_generics(const Token *token) {
    return token->role == ROLE_CLOSES && token->kind != '|' && token->kind != '}';
}

static bool is_range(const Token *token) {
    return token->kind == TOKEN_DOTS || token->kind == TOKEN_DOTS_INCLUSIVE;
}

// `<<`, `>>`, `>=` and `>>=` arrive in parts.
static bool is_start_of_operator(const Token *token) {
    return token->role == ROLE_NONE && (token->kind == TOKEN_LT_OF_SHL || token->kind == TOKEN_GT_OF_GE ||
                                        token->kind == TOKEN_GT_OF_SHR || token->kind == TOKEN_GT_OF_SHR_ASSIGN);
}

static bool clings_to_next(const Token *token) {
    int next = token[1].kind;
    if (is_range(token))
        return next != '{' && next != '}' && token->role != ROLE_SUFFIX;
    switch (token->kind) {
    case '(':
    case '[':
    case '.':
    case '#':
    case TOKEN_INTERNAL:
    case TOKEN_SCOPE:
    case TOKEN_LAUNCH:
    case TOKEN_PUB_IN:
        return true;
    case '{':
        return next == '}' || token->role == ROLE_OPENS;
    default:
        return token->role == ROLE_OPENS || token->role == ROLE_PREFIX || is_start_of_operator(token);
    }
}

static bool clings_to_previous(const Token *token) {
    const Token *previous = token - 1;
    switch (token->kind) {
    case ')':
    case ']':
    case ',':
    case ';':
    case ':':
    case '.':
    case TOKEN_POSITION:
    case TOKEN_SCOPE:
    case TOKEN_TURBOFISH:
        return true;
    case '(':
        return ends_operand(previous) || ends_generics(previous);
    case '[':
        return token->role == ROLE_SUFFIX;
    case TOKEN_DOTS:
    case TOKEN_DOTS_INCLUSIVE:
        return ends_operand(previous) || ends_generics(previous) || previous->kind == '}';
    case '<':
    case TOKEN_LT_OF_SHL:
        return token->role == ROLE_OPENS && (is_name(previous) || previous->kind == TOKEN_IMPL);
    default:
        return token->role == ROLE_CLOSES;
    }
}

// `1. ..2.` would become `1...2.`, and a `<` before another the start of a shift.
static bool would_fuse(const Parser *parser, const Token *token) {
    const Token *previous = token - 1;
    if (previous->span.end == token->span.begin)
        return false;
    const char *text = parser_text(parser, token->span);
    char last = parser_text(parser, (Span){previous->span.end, 0})[-1];
    if (previous->kind != TOKEN_NUMBER || text[0] != '.')
        return last == '<' && text[0] == '<' && previous[-1].kind == TOKEN_NAME && previous[-2].kind == TOKEN_AS;
    if (last == '.' || token->kind == TOKEN_POSITION)
        return true;
    size_t gap = token[1].span.begin - token->span.end;
    return token->kind == '.' && strspn(text + 1, " \t") < gap;
}

bool wants_space_before(const Parser *parser, const Token *token) {
    return !(clings_to_next(token - 1) || clings_to_previous(token)) || would_fuse(parser, token);
}
