// Writes the tokens again. Between two of them there is only white space and comments, which are copied from there.
#include "format/format.h"

#include "format/layout.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Parser *parser;
    Indenter indenter;
    LIST(char) text;
} Writer;

static void put(Writer *writer, const char *begin, const char *end) {
    for (const char *at = begin; at < end; at++)
        list_push(writer->arena, &writer->text, *at);
}

static void repeat(Writer *writer, char character, size_t count) {
    while (count--)
        list_push(writer->arena, &writer->text, character);
}

static bool is_at_line_start(const Writer *writer) {
    return !writer->text.count || writer->text.items[writer->text.count - 1] == '\n';
}

static const char *end_of_comment(const char *at) {
    if (at[1] == '/') {
        const char *end = at + strcspn(at, "\n");
        while (isspace((unsigned char)end[-1]))
            end--;
        return end;
    }
    size_t depth = 0;
    do {
        int change = (at[0] == '/' && at[1] == '*') - (at[0] == '*' && at[1] == '/');
        depth += (size_t)change;
        at += change ? 2 : 1;
    } while (depth);
    return at;
}

// Returns whether the last thing written is a comment. One after code keeps its distance, so that columns stay.
static bool put_gap(Writer *writer, const char *at, const char *end, const Token *next) {
    bool is_after_comment = false;
    for (size_t spaces = 0; at < end;) {
        if (*at != '/') {
            repeat(writer, '\n', *at == '\n');
            is_after_comment &= *at++ != '\n';
            spaces++;
            continue;
        }
        size_t indent = (size_t)indent_of_comment(&writer->indenter, next) * INDENT_WIDTH;
        size_t distance = spaces && at[1] == '/' ? spaces : 1;
        repeat(writer, ' ', is_at_line_start(writer) ? indent : distance);
        put(writer, at, end_of_comment(at));
        at = end_of_comment(at);
        spaces = 0;
        is_after_comment = true;
    }
    return is_after_comment;
}

static void put_token(Writer *writer, const Token *token) {
    const char *text = parser_text(writer->parser, token->span);
    const char *gap = text - (token->span.begin - token[-1].span.end);
    bool is_after_comment = put_gap(writer, gap, text, token);
    if (is_at_line_start(writer))
        repeat(writer, ' ', (size_t)indent_of_token(&writer->indenter, token) * INDENT_WIDTH);
    else
        repeat(writer, ' ', is_after_comment ? !strchr(",;)]", *text) : wants_space_before(writer->parser, token));
    indenter_pass(&writer->indenter, token, memchr(gap, '\n', (size_t)(text - gap)));
    put(writer, text, text + (token->span.end - token->span.begin));
}

static void put_ending(Writer *writer, const Token *end) {
    const SourceFile *file = writer->parser->file;
    put_gap(writer, parser_text(writer->parser, end->span), file->text + file->size, end);
    while (writer->text.count && is_at_line_start(writer))
        writer->text.count--;
    repeat(writer, '\n', writer->text.count > 0);
}

Bytes format_file(const SourceFile *file, Diags *diags) {
    ParseContext context = {.arena = diags->arena, .diags = diags};
    Parser parser = parse_tokens(&context, file);
    Writer writer = {diags->arena, &parser, .indenter = indenter_new(diags->arena)};
    Bytes formatted = {0};
    if (!parser.error_count) {
        const Token *token = parser.tokens.items + 1;
        for (; token->kind != TOKEN_END; token++)
            put_token(&writer, token);
        put_ending(&writer, token);
        repeat(&writer, '\0', 1);
        formatted = (Bytes){writer.text.items, writer.text.count - 1};
    }
    arena_release(&parser.scratch);
    return formatted;
}
