// How far each line is indented.
//
// What is inside brackets stands one level further in than the line that opened them, however many that opened. A line
// that continues an element stands one level further in than the element's first.
#include "format/layout.h"

Indenter indenter_new(Arena *arena) {
    Indenter indenter = {.arena = arena, .is_between_elements = true};
    list_push(arena, &indenter.nests, (Nest){0});
    return indenter;
}

static Nest *innermost(const Indenter *indenter) {
    return &indenter->nests.items[indenter->nests.count - 1];
}

static bool opens(const Token *token) {
    return token->kind == '(' || token->kind == '[' || token->kind == '{' || token->role == ROLE_OPENS;
}

static bool closes(const Token *token) {
    return token->kind == ')' || token->kind == ']' || token->kind == '}' || token->role == ROLE_CLOSES;
}

static bool starts_header(int kind) {
    return kind == TOKEN_IF || kind == TOKEN_WHILE || kind == TOKEN_FOR || kind == TOKEN_MATCH || kind == TOKEN_FN ||
           kind == TOKEN_KERNEL || kind == TOKEN_IMPL || kind == TOKEN_TRAIT || kind == TOKEN_STRUCT ||
           kind == TOKEN_ENUM || kind == TOKEN_LOOP;
}

// A `}` ends a statement, an item or an arm, unless what follows cannot start one.
static bool follows_operand(const Token *token) {
    switch (token->kind) {
    case '-':
    case '*':
    case '&':
    case TOKEN_AND:
    case '<':
    case TOKEN_LT_OF_SHL:
        return token->role == ROLE_NONE;
    case '.':
    case '+':
    case '/':
    case '%':
    case '^':
    case '=':
    case TOKEN_OR:
    case TOKEN_EQ:
    case TOKEN_NE:
    case TOKEN_AS:
    case TOKEN_ELSE:
        return true;
    default:
        return false;
    }
}

static bool starts_element(const Indenter *indenter, const Token *token) {
    return indenter->is_between_elements && !(token[-1].kind == '}' && follows_operand(token));
}

uint32_t indent_of_token(const Indenter *indenter, const Token *token) {
    const Nest *nest = innermost(indenter);
    if (closes(token))
        return nest->outer;
    if ((token->kind == '{' && nest->has_header) || token->kind == TOKEN_ELSE)
        return nest->header;
    return starts_element(indenter, token) ? nest->inner : nest->element + 1;
}

uint32_t indent_of_comment(const Indenter *indenter, const Token *next) {
    return closes(next) || next->kind == TOKEN_END ? innermost(indenter)->inner : indent_of_token(indenter, next);
}

static void open_nest(Indenter *indenter, const Token *token) {
    Nest *around = innermost(indenter);
    bool is_body = token->kind == '{' && (around->has_header || token[-1].kind == TOKEN_ELSE);
    uint32_t outer = is_body ? around->header : around->line;
    around->has_header &= !is_body;
    Nest nest = {outer, outer + 1, outer, .line = outer, .is_attribute = token[-1].kind == '#'};
    nest.is_attribute |= token[-1].kind == '!' && token[-2].kind == TOKEN_INTERNAL;
    list_push(indenter->arena, &indenter->nests, nest);
}

void indenter_pass(Indenter *indenter, const Token *token, bool starts_line) {
    Nest *nest = innermost(indenter);
    if (closes(token)) {
        indenter->is_between_elements = token->kind == '}' || nest->is_attribute;
        indenter->nests.count--;
        if (token->kind == '}')
            innermost(indenter)->line = nest->outer;
        return;
    }
    if (starts_line)
        nest->line = indent_of_token(indenter, token);
    if (starts_element(indenter, token) && token[-1].kind != '}')
        nest->element = nest->line;
    else if (starts_element(indenter, token) && starts_line)
        nest->element = nest->inner;
    if (starts_header(token->kind) && !nest->has_header) {
        nest->has_header = true;
        nest->header = nest->line;
    }
    nest->has_header &= token->kind != ';' && token->kind != TOKEN_FAT_ARROW;
    indenter->is_between_elements = token->kind == ',' || token->kind == ';' || opens(token);
    if (opens(token))
        open_nest(indenter, token);
}
