// The values of number and string literals. Whether a number fits its type is left to the checker.
#include "parser.h"

#include <ctype.h>
#include <string.h>

static Token invalid(Span span, const char *fault) {
    return (Token){TOKEN_INVALID, span, .fault = fault};
}

static Token literal_token(Parser *parser, int kind, AstExpr literal) {
    literal.span = parser->lexeme;
    return (Token){kind, parser->lexeme, .literal = ast_expr(parser, literal)};
}

Token lex_bool(Parser *parser, bool value) {
    return literal_token(parser, TOKEN_LITERAL, (AstExpr){AST_BOOL, .literal.integer = value});
}

// ---- Numbers

static unsigned digit_value(char digit) {
    return isdigit((unsigned char)digit) ? (unsigned)(digit - '0') : (unsigned)(tolower(digit) - 'a' + 10);
}

static char *without_underscores(Parser *parser) {
    size_t size = parser->lexeme.end - parser->lexeme.begin;
    const char *text = parser_text(parser, parser->lexeme);
    char *plain = arena_alloc(parser->arena, size + 1);
    for (size_t from = 0, to = 0; from < size; from++)
        if (text[from] != '_')
            plain[to++] = text[from];
    return plain;
}

static unsigned radix_of(const char *text) {
    if (text[0] != '0')
        return 10;
    switch (text[1]) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return strcmp(text, "0bf16") == 0 ? 10 : 2;
    default:
        return 10;
    }
}

static char *skip_fraction_and_exponent(char *at) {
    if (*at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    if (tolower(*at) != 'e')
        return at;
    char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return isdigit((unsigned char)*digits) ? digits + strspn(digits, "0123456789") : at;
}

static const char *read_suffix(Parser *parser, const char *suffix, AstExpr *number) {
    if (!*suffix)
        return NULL;
    for (Primitive type = PRIMITIVE_I8; type <= PRIMITIVE_F64; type++) {
        if (strcmp(suffix, primitive_names[type]) != 0)
            continue;
        number->literal.has_suffix = true;
        number->literal.suffix = type;
        if (type >= PRIMITIVE_F16)
            number->kind = AST_FLOAT;
        else if (number->kind == AST_FLOAT)
            return arena_format(parser->arena, "a float cannot have the integer suffix `%s`", suffix);
        return NULL;
    }
    return arena_format(parser->arena, "unknown suffix `%s` on a number; a suffix is a type, such as `u32` or `f32`",
                        suffix);
}

static const char *read_integer(Parser *parser, const char *digits, unsigned radix, uint64_t *value) {
    if (!*digits)
        return "this number has no digits";
    for (; *digits; digits++) {
        if (digit_value(*digits) >= radix)
            return arena_format(parser->arena, "`%c` is not a digit in base %u", *digits, radix);
        if (__builtin_mul_overflow(*value, radix, value) || __builtin_add_overflow(*value, digit_value(*digits), value))
            return "this integer does not fit in 64 bits";
    }
    return NULL;
}

Token lex_number(Parser *parser) {
    char *digits = without_underscores(parser);
    unsigned radix = radix_of(digits);
    digits += radix == 10 ? 0 : 2;
    char *whole_end = digits + strspn(digits, radix == 16 ? "0123456789abcdefABCDEF" : "0123456789");
    char *end = radix == 10 ? skip_fraction_and_exponent(whole_end) : whole_end;
    AstExpr number = {.kind = end == whole_end ? AST_INT : AST_FLOAT};
    const char *fault = read_suffix(parser, end, &number);
    *end = '\0';
    if (!fault && number.kind == AST_INT)
        fault = read_integer(parser, digits, radix, &number.literal.integer);
    else if (!fault && radix != 10)
        fault = "a float must be written in decimal";
    number.literal.text = number.kind == AST_FLOAT ? digits : NULL;
    return fault ? invalid(parser->lexeme, fault) : literal_token(parser, TOKEN_NUMBER, number);
}

// ---- Strings. No escape is shorter than the bytes it stands for.

typedef struct {
    const char *from;
    char *to;
} Unescaper;

static uint32_t read_hex(Unescaper *text, int most_digits) {
    uint32_t value = 0;
    for (; most_digits > 0 && isxdigit((unsigned char)*text->from); most_digits--)
        value = (value * 16) + digit_value(*text->from++);
    return value;
}

static void put_utf8(Unescaper *text, uint32_t point) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *text->to++ = (char)(leads[extra] | point >> (6 * extra));
    while (extra-- > 0)
        *text->to++ = (char)(0x80 | ((point >> (6 * extra)) & 0x3F));
}

static const char *unescape_byte(Unescaper *text) {
    const char *digits = text->from;
    uint32_t byte = read_hex(text, 2);
    if (text->from != digits + 2 || byte == 0 || byte > 0x7F)
        return "`\\x` takes two hexadecimal digits, from 01 to 7F";
    put_utf8(text, byte);
    return NULL;
}

static const char *unescape_character(Unescaper *text) {
    const char *fault = "`\\u` takes a character's hexadecimal code in braces, such as `\\u{3b1}`";
    if (*text->from != '{')
        return fault;
    text->from++;
    uint32_t point = read_hex(text, 6);
    if (*text->from != '}' || point == 0 || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        return fault;
    text->from++;
    put_utf8(text, point);
    return NULL;
}

// Reads what follows a backslash. Gives the fault, if any.
static const char *unescape(Unescaper *text) {
    static const char letters[] = "nrt\\\"'";
    static const char meanings[] = "\n\r\t\\\"'";
    char letter = *text->from++;
    switch (letter) {
    case 'x':
        return unescape_byte(text);
    case 'u':
        return unescape_character(text);
    case '0':
        return "a string cannot hold a NUL character";
    case '\n':
        text->from += strspn(text->from, " \t\n");
        return NULL;
    default:
        break;
    }
    const char *known = strchr(letters, letter);
    if (!known)
        return "unknown escape; write `\\\\` for a backslash";
    *text->to++ = meanings[known - letters];
    return NULL;
}

Token lex_string(Parser *parser) {
    Span span = parser->lexeme;
    const char *quote = parser_text(parser, span);
    char *bytes = arena_alloc(parser->arena, span.end - span.begin);
    for (Unescaper text = {quote + 1, bytes}; *text.from != '"';) {
        uint32_t begin = span.begin + (uint32_t)(text.from - quote);
        char byte = *text.from++;
        const char *fault = byte == '\\' ? unescape(&text) : NULL;
        if (fault)
            return invalid((Span){begin, span.begin + (uint32_t)(text.from - quote)}, fault);
        if (byte != '\\')
            *text.to++ = byte;
    }
    return literal_token(parser, TOKEN_LITERAL, (AstExpr){AST_STRING, .literal.text = bytes});
}
