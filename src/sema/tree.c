// Questions about the typed tree that several stages ask.
#include "sema/tree.h"

#include <ruda/features.h>
#include <ruda/module.h>
#include <string.h>

#include "sema/comptime/comptime.h"
#include "sema/wording.h"

enum { MAX_SHOWN_MEMBERS = 8, MAX_SHOWN_BYTES = 100, MAX_TRAIL_NOTES = 6 };

bool target_has(const TargetFacts *target, const char *capability) {
    for (const char *const *name = target->capabilities; *name; name++)
        if (strcmp(*name, capability) == 0)
            return true;
    return ruda_target_has(target->name, capability);
}

uint64_t text_id(const char *text) {
    uint64_t id = RUDA_TEXT_BASIS;
    for (; *text; text++)
        id = (id ^ (uint8_t)*text) * RUDA_TEXT_PRIME;
    return id;
}

const char *program_text(const Program *program, uint64_t id) {
    FOR_EACH (text, program->texts)
        if (text_id(*text) == id)
            return *text;
    return "";
}

static const char *members_text(Arena *arena, const Program *program, const Value *value, uint32_t variant) {
    const Type *type = value->type;
    bool has_fields = type->kind != TYPE_ARRAY && type->kind != TYPE_VECTOR;
    uint64_t count = has_fields ? type->variants.items[variant].count : type->length;
    const char *text = "";
    for (uint64_t i = 0; i < count; i++) {
        if (i == MAX_SHOWN_MEMBERS || strlen(text) > MAX_SHOWN_BYTES)
            return arena_format(arena, "%s, ...", text);
        const Field *field = has_fields ? &type->variants.items[variant].items[i] : NULL;
        Value member = field ? (Value){field->type, value->bytes + field->offset}
                             : (Value){type->element, value->bytes + i * type->element->size};
        text = arena_format(arena, "%s%s%s", text, i ? ", " : "", value_text(arena, program, &member));
    }
    return text;
}

static const char *record_text(Arena *arena, const Program *program, const Value *value) {
    uint32_t index = value->type->kind == TYPE_ENUM ? (uint32_t)value_integer(value) : 0;
    const AstVariant *variant = &value->type->item->variants.items[index];
    if (variant->fields.count == 0)
        return variant->name;
    return arena_format(arena, "%s(%s)", variant->name, members_text(arena, program, value, index));
}

const char *value_text(Arena *arena, const Program *program, const Value *value) {
    switch (value->type->kind) {
    case TYPE_BOOL:
        return value_integer(value) ? "true" : "false";
    case TYPE_INT:
        return integer_text(arena, value_integer(value));
    case TYPE_FLOAT:
        return arena_format(arena, "%g", comptime_float_value(value->type, value->bytes));
    case TYPE_MINIFLOAT:
        return arena_format(arena, "0x%02x", value->bytes[0]);
    case TYPE_STR:
        return program_text(program, (uint64_t)value_integer(value));
    case TYPE_STRUCT:
    case TYPE_ENUM:
        return record_text(arena, program, value);
    case TYPE_TUPLE:
        return arena_format(arena, "(%s)", members_text(arena, program, value, 0));
    default:
        return arena_format(arena, "[%s]", members_text(arena, program, value, 0));
    }
}

bool expr_is_place(const Expr *expr) {
    if (expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX)
        return expr->kind == EXPR_LOCAL || expr->kind == EXPR_DEREF;
    const Expr *base = expr->operands.items[0];
    return base->type->kind == TYPE_REF || expr_is_place(base);
}

static bool has_trail(const Function *function) {
    return function && function->is_generic && function->first_use.begin;
}

// The steps inside the stdlib are left out, and so is the middle of a long trail.
void diag_trail(Diags *diags, const Function *function) {
    for (unsigned shown = 0; has_trail(function); function = function->first_user) {
        bool is_last = !has_trail(function->first_user);
        if (!is_last && (shown >= MAX_TRAIL_NOTES || span_is_in_stdlib(diags->sources, function->first_use)))
            continue;
        diag_note(diags, function->first_use, "in `%.*s%s`, instantiated from here", MAX_SHOWN_BYTES, function->name,
                  strlen(function->name) > MAX_SHOWN_BYTES ? "..." : "");
        shown++;
    }
}
