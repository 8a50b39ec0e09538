// The built-ins that take a format: `print`, `fail`, `assert` and `static_assert`.
//
// Each `{}` becomes the runtime's directive for its argument, which is widened to one 64-bit word. An assertion's
// message is complete while compiling.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sema/check/checker.h"

enum { MAX_WORDS = 64, MAX_PRECISION_DIGITS = 2, SHORTEST = -1 };

typedef struct {
    Checker *checker;
    LIST(char) text;
    Expr *block; // evaluates the arguments
    Exprs words;
    bool is_constant;
    int precision; // of the argument at hand: its decimal places, or SHORTEST
} Format;

static void append(Format *format, const char *text) {
    for (; *text; text++)
        list_push(format->checker->sema->arena, &format->text, *text);
}

static bool add_word(Format *format, Expr *value, const char *directive, const Type *word) {
    Checker *c = format->checker;
    if (format->words.count == MAX_WORDS)
        return refuse(c, value->span, "one format can show at most %d numbers", MAX_WORDS);
    append(format, directive);
    list_push(c->sema->arena, &format->words, new_cast(c, value->span, word, value));
    return true;
}

static bool add_value(Format *format, Expr *value);

static bool add_members(Format *format, Expr *value) {
    Checker *c = format->checker;
    const Type *type = value->type;
    bool is_tuple = type->kind == TYPE_TUPLE;
    uint64_t count = is_tuple ? type->args.count : type->length;
    if (count > MAX_WORDS)
        return refuse(c, value->span, "one format can show at most %d numbers", MAX_WORDS);
    append(format, is_tuple ? "(" : "[");
    for (uint32_t i = 0; i < count; i++) {
        append(format, i ? ", " : "");
        Expr *index = integer_constant(c, value->span, PRIMITIVE(c, U32), i);
        if (!add_value(format, is_tuple ? new_field(c, value->span, value, 0, i)
                                        : new_index(c, value->span, type->element, value, index)))
            return false;
    }
    append(format, is_tuple ? ")" : "]");
    return true;
}

static bool add_value(Format *format, Expr *value) {
    Checker *c = format->checker;
    const Type *type = value->type = concrete(c, value->type, value->span);
    if (format->precision != SHORTEST && type->kind == TYPE_FLOAT)
        return add_word(format, value, arena_format(c->sema->arena, "%%.%dg", format->precision), PRIMITIVE(c, F64));
    switch (type->kind) {
    case TYPE_ERROR:
        return false;
    case TYPE_BOOL:
        return add_word(format, value, "%b", type);
    case TYPE_STR:
        return add_word(format, value, "%s", type);
    case TYPE_INT:
        return add_word(format, value, type->is_signed ? "%d" : "%u",
                        type->is_signed ? PRIMITIVE(c, I64) : PRIMITIVE(c, U64));
    case TYPE_FLOAT:
        return add_word(format, value, type == PRIMITIVE(c, F64) ? "%g" : "%f", PRIMITIVE(c, F64));
    case TYPE_MINIFLOAT:
        return refuse(c, value->span, "a format cannot show a `%s`; convert it with `as`", TEXT(c, type));
    case TYPE_TUPLE:
    case TYPE_ARRAY:
    case TYPE_VECTOR:
        return add_members(format, value);
    default:
        return refuse(c, value->span, "a format cannot show a `%s`; pass its fields", TEXT(c, type));
    }
}

static bool add_argument(Format *format, const AstExpr *ast) {
    Checker *c = format->checker;
    Expr *value = look_through(c, check_expr(c, ast, NULL));
    if (!format->is_constant)
        return add_value(format, spill(c, format->block, value));
    if (format->precision != SHORTEST)
        return refuse(c, value->span, "an assertion's message takes no precision");
    const Value *known_value = comptime_value(c, value);
    if (known_value)
        append(format, value_text(c->sema->arena, c->sema->program, known_value));
    return known_value;
}

// The closing brace of the `{}` or `{:.3}` at `text`, whose precision is then set; or NULL.
static const char *read_hole(Format *format, const char *text) {
    bool has_precision = strncmp(text, "{:.", 3) == 0 && isdigit((unsigned char)text[3]);
    char *end = NULL;
    format->precision = has_precision ? (int)strtol(text + 3, &end, 10) : SHORTEST;
    if (has_precision)
        return *end == '}' && end <= text + 3 + MAX_PRECISION_DIGITS ? end : NULL;
    return text[0] == '{' && text[1] == '}' ? text + 1 : NULL;
}

// `args` are the format and what follows it.
static bool read_format(Format *format, AstExpr *const *args, uint32_t count) {
    Checker *c = format->checker;
    const Value *given = comptime_value(c, check_as(c, args[0], PRIMITIVE(c, STR)));
    if (!given)
        return false;
    uint32_t holes = 0;
    for (const char *at = value_text(c->sema->arena, c->sema->program, given); *at; at++) {
        const char *hole_end = read_hole(format, at);
        if (hole_end) {
            at = hole_end;
            holes++;
            if (holes < count && !add_argument(format, args[holes]))
                return false;
            continue;
        }
        bool is_brace = *at == '{' || *at == '}';
        if (is_brace && at[1] != *at)
            return refuse(c, args[0]->span, "a format knows only `{}` and `{:.N}`; double a brace to show it");
        at += is_brace;
        append(format, *at == '%' && !format->is_constant ? "%%" : (char[]){*at, '\0'});
    }
    return holes == count - 1 || refuse(c, args[0]->span, "this format has %u `{}`, but %u argument%s", holes,
                                        count - 1, count == 2 ? " follows" : "s follow");
}

static const char *finish_text(Format *format) {
    list_push(format->checker->sema->arena, &format->text, '\0');
    return format->text.items;
}

static Expr *check_assertion(Checker *c, Builtin id, const AstExpr *ast) {
    AstExprs args = ast->call.args;
    Expr *condition = check_as(c, args.items[0], PRIMITIVE(c, BOOL));
    Format message = {.checker = c, .is_constant = true};
    __int128 holds = true;
    if ((id == BUILTIN_STATIC_ASSERT && !comptime_integer(c, condition, &holds)) ||
        (args.count > 1 && !read_format(&message, args.items + 1, args.count - 1)))
        return poison(c, ast->span);
    const char *text = finish_text(&message);
    if (id == BUILTIN_ASSERT)
        return new_builtin(c, (BuiltinUse){.id = id, .text = text}, ast->span, c->sema->unit, condition);
    return holds ? new_unit(c, ast->span)
                 : report(c, ast->span, "static assertion failed%s%s", *text ? ": " : "", text);
}

Expr *check_formatted(Checker *c, Builtin id, const AstExpr *ast) {
    bool asserts = id == BUILTIN_ASSERT || id == BUILTIN_STATIC_ASSERT;
    if (ast->call.args.count == 0)
        return report(c, ast->span, "`%s` needs a %s", builtin_table[id].name, asserts ? "condition" : "format");
    if (asserts)
        return check_assertion(c, id, ast);
    Format format = {.checker = c, .block = new_block(c, ast->span)};
    if (!read_format(&format, ast->call.args.items, ast->call.args.count))
        return poison(c, ast->span);
    append(&format, id == BUILTIN_PRINT ? "\n" : "");
    const Type *type = id == BUILTIN_FAIL ? c->sema->never : c->sema->unit;
    Expr *call = new_builtin(c, (BuiltinUse){.id = id, .text = finish_text(&format)}, ast->span, type, NULL);
    call->operands = format.words;
    return close_block(c, format.block, call);
}
