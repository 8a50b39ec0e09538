/* Text to tokens.
 *
 * The lexer reports nothing. What it cannot read becomes an invalid token, so errors come out in the file's order.
 * `>` is always a token by itself, since it may close generics; its kind says which operator it could begin.
 */
%top{
#include "parser.h"
}

%{
#define YY_DECL static Token scan(yyscan_t yyscanner, Parser *parser)
#define YY_FATAL_ERROR(message) ((void)yy_fatal_error, out_of_memory()) // with `nodefault`, nothing else can fail
#define YY_USER_ACTION parser->lexeme = (Span){parser->lexeme.end, parser->lexeme.end + (uint32_t)yyleng};

#define PLAIN(k) return (Token){.kind = (k), .span = parser->lexeme}
#define OPERATOR(k, o) return (Token){.kind = (k), .span = parser->lexeme, .op = (o)}
#define INVALID(text) return (Token){.kind = TOKEN_INVALID, .span = parser->lexeme, .fault = (text)}
#define NAMED(k, skipped) return named(parser, k, yytext + (skipped), (size_t)yyleng - (skipped))

static Token named(Parser *parser, int kind, const char *text, size_t size) {
    Name name = intern(parser->arena, &parser->context->names, text, size);
    return (Token){.kind = kind, .span = parser->lexeme, .name = name};
}

static void add_doc(Parser *parser, bool is_inner) {
    list_push(&parser->scratch, &parser->docs, (DocLine){{parser->lexeme.begin + 3, parser->lexeme.end}, is_inner});
}
%}

%option reentrant 8bit full nodefault noyywrap noinput nounput never-interactive warn
%x COMMENT

name      [A-Za-z_][A-Za-z0-9_]*
digits    [0-9][0-9_]*
tail      [A-Za-z0-9_]*
exponent  [eE][+-][0-9]
utf8      [\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}

%%

[ \t\n\f\v]+            {}
"////".*                {}
"///".*                 { add_doc(parser, false); }
"//!".*                 { add_doc(parser, true); }
"//".*                  {}
"/*"                    { parser->comment_open = parser->lexeme.begin; parser->comment_depth = 1; BEGIN(COMMENT); }
<COMMENT>{
"/*"                    { parser->comment_depth++; }
"*/"                    { if (--parser->comment_depth == 0) BEGIN(INITIAL); }
[^*/]+|[*/]             {}
<<EOF>>                 {
                            BEGIN(INITIAL);
                            Span opening = {parser->comment_open, parser->comment_open + 2};
                            return (Token){TOKEN_INVALID, opening, .fault = "this comment is never closed"};
                        }
}

"_"                     { PLAIN('_'); }
"as"                    { PLAIN(TOKEN_AS); }
"break"                 { PLAIN(TOKEN_BREAK); }
"comptime"              { PLAIN(TOKEN_COMPTIME); }
"const"                 { PLAIN(TOKEN_CONST); }
"continue"              { PLAIN(TOKEN_CONTINUE); }
"else"                  { PLAIN(TOKEN_ELSE); }
"enum"                  { PLAIN(TOKEN_ENUM); }
"fn"                    { PLAIN(TOKEN_FN); }
"for"                   { PLAIN(TOKEN_FOR); }
"if"                    { PLAIN(TOKEN_IF); }
"impl"                  { PLAIN(TOKEN_IMPL); }
"in"                    { PLAIN(TOKEN_IN); }
"let"                   { PLAIN(TOKEN_LET); }
"loop"                  { PLAIN(TOKEN_LOOP); }
"match"                 { PLAIN(TOKEN_MATCH); }
"mut"                   { PLAIN(TOKEN_MUT); }
"pub"                   { PLAIN(TOKEN_PUB); }
"return"                { PLAIN(TOKEN_RETURN); }
"struct"                { PLAIN(TOKEN_STRUCT); }
"trait"                 { PLAIN(TOKEN_TRAIT); }
"type"                  { PLAIN(TOKEN_TYPE); }
"use"                   { PLAIN(TOKEN_USE); }
"while"                 { PLAIN(TOKEN_WHILE); }
"self"                  { NAMED(TOKEN_SELF, 0); }
"Self"                  { NAMED(TOKEN_SELF_TYPE, 0); }
"true"                  { return lex_bool(parser, true); }
"false"                 { return lex_bool(parser, false); }
{name}                  { NAMED(TOKEN_NAME, 0); }
'{name}                 { NAMED(TOKEN_LABEL, 1); }
"."[0-9]+               { NAMED(TOKEN_POSITION, 1); }

{digits}("."[0-9])?{tail}                   |
{digits}("."{digits})?{exponent}{tail}      { return lex_number(parser); }
{digits}"."/[^.A-Za-z0-9_]                  { return lex_number(parser); }
\"([^"\\]|\\(.|\n))*\"                      { return lex_string(parser); }
\"                                          { INVALID("this string is never closed"); }
'([^'\n]|\\[^\n]|{utf8}|{name})'            { INVALID("there are no character literals; write a string in double quotes, or a number"); }

"::"                    { PLAIN(TOKEN_SCOPE); }
"::<"                   { PLAIN(TOKEN_TURBOFISH); }
"->"                    { PLAIN(TOKEN_ARROW); }
"=>"                    { PLAIN(TOKEN_FAT_ARROW); }
".."                    { PLAIN(TOKEN_DOTS); }
"..="                   { PLAIN(TOKEN_DOTS_INCLUSIVE); }
"&&"                    { PLAIN(TOKEN_AND); }
"||"                    { PLAIN(TOKEN_OR); }
"=="                    { PLAIN(TOKEN_EQ); }
"!="                    { PLAIN(TOKEN_NE); }
"<="                    { PLAIN(TOKEN_LE); }
"<"/"<"                 { PLAIN(TOKEN_LT_OF_SHL); }
">"/"="                 { PLAIN(TOKEN_GT_OF_GE); }
">"/">"                 { PLAIN(TOKEN_GT_OF_SHR); }
">"/">="                { PLAIN(TOKEN_GT_OF_SHR_ASSIGN); }
"+="                    { OPERATOR(TOKEN_ASSIGN, OP_ADD); }
"-="                    { OPERATOR(TOKEN_ASSIGN, OP_SUB); }
"*="                    { OPERATOR(TOKEN_ASSIGN, OP_MUL); }
"/="                    { OPERATOR(TOKEN_ASSIGN, OP_DIV); }
"%="                    { OPERATOR(TOKEN_ASSIGN, OP_REM); }
"&="                    { OPERATOR(TOKEN_ASSIGN, OP_BIT_AND); }
"|="                    { OPERATOR(TOKEN_ASSIGN, OP_BIT_OR); }
"^="                    { OPERATOR(TOKEN_ASSIGN, OP_BIT_XOR); }
"<<="                   { OPERATOR(TOKEN_ASSIGN, OP_SHL); }
[-+*/%&|^!<>=.,;:#()\[\]{}] { PLAIN(yytext[0]); }

"?"                     { INVALID("there is no `?` operator; use `if`, `match` or `if let`"); }
"@"                     { INVALID("there are no `@` patterns; bind a name, and test it with an `if` guard"); }
"~"                     { INVALID("there is no `~` operator; `!` flips the bits of an integer"); }
[!-~]                   { INVALID(arena_format(parser->arena, "unexpected character `%s`", yytext)); }
"\xC2\xA0"              { INVALID("unexpected no-break space (U+00A0); use a plain space"); }
{utf8}                  { INVALID(arena_format(parser->arena, "unexpected character `%s`; outside comments and strings, source is ASCII", yytext)); }
.                       { INVALID(arena_format(parser->arena, "unexpected byte 0x%02X; source is UTF-8 text", (unsigned char)yytext[0])); }
<INITIAL><<EOF>>        { return (Token){.kind = TOKEN_END}; }

%%

void lex_begin(Parser *parser) {
    if (yylex_init(&parser->scanner) != 0)
        out_of_memory();
    yy_scan_bytes(parser->file->text, (int)parser->file->size, parser->scanner);
    parser->lexeme = (Span){parser->file->base, parser->file->base};
}

// The end of the file stands right after the last token, where a message about it is of use.
int lex_token(Parser *parser) {
    list_push(&parser->scratch, &parser->tokens, (Token){0});
    Token *token = &parser->tokens.items[parser->tokens.count - 1];
    *token = scan(parser->scanner, parser);
    if (token->kind == TOKEN_END)
        token->span = (Span){token[-1].span.end, token[-1].span.end};
    return token->kind;
}

void lex_end(Parser *parser) {
    yylex_destroy(parser->scanner);
}
