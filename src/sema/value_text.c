// Constants as users write them.
#include "sema/comptime/comptime.h"

enum { MAX_SHOWN_MEMBERS = 8, MAX_SHOWN_BYTES = 100 };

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
