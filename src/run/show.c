// Prints values in full, each float with the fewest digits that read back as it.
#include "run/show.h"

#include "sema/comptime/number.h"
#include "sema/minifloat.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHOWN_IN_FULL = 1000, SHOWN_AT_EACH_END = 3, SMALLEST_PLAIN_EXPONENT = -5, LARGEST_PLAIN_EXPONENT = 15 };

static const char *float_text(Arena *arena, const Type *type, uint64_t bits) {
    double value = float_value(type, bits);
    if (!isfinite(value))
        return isnan(value) ? "nan" : arena_format(arena, "%g", value);
    int decimals = 0;
    const char *text = arena_format(arena, "%.0e", value);
    while (float_nearest(type, strtod(text, NULL)) != bits && decimals < DBL_DECIMAL_DIG)
        text = arena_format(arena, "%.*e", ++decimals, value);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < SMALLEST_PLAIN_EXPONENT || exponent > LARGEST_PLAIN_EXPONENT)
        return text;
    return arena_format(arena, "%.*f", decimals > exponent ? decimals - exponent : 0, value);
}

static const char *item_text(Arena *arena, const Type *type, const uint8_t *bytes);

static const char *fields_text(Arena *arena, Fields fields, const uint8_t *bytes) {
    const char *text = "";
    FOR_EACH (field, fields)
        text = arena_format(arena, "%s%s%s", text, *text ? ", " : "",
                            item_text(arena, field->type, bytes + field->offset));
    return arena_format(arena, "(%s)", text);
}

static const char *enum_text(Arena *arena, const Type *type, const uint8_t *bytes) {
    uint32_t tag = 0;
    memcpy(&tag, bytes, sizeof tag);
    if (tag >= type->variants.count)
        return arena_format(arena, "<tag %u>", tag);
    Fields fields = type->variants.items[tag];
    return arena_format(arena, "%s%s", type->item->variants.items[tag].name,
                        fields.count ? fields_text(arena, fields, bytes) : "");
}

// Rows start at column `indent`.
static const char *axis_text(Arena *arena, const Array *array, int axis, const uint8_t *bytes, int indent) {
    if (axis == array->rank)
        return item_text(arena, array->item, bytes);
    uint64_t length = array_count(array) ? array->shape[axis] : 0, step = array_stride(array, axis) * array->item->size;
    bool has_gap = array_count(array) > MOST_SHOWN_IN_FULL && length > 2 * SHOWN_AT_EACH_END;
    const char *separator = axis + 1 == array->rank ? ", " : arena_format(arena, ",\n%*s", indent + 1, "");
    const char *text = "";
    for (uint64_t i = 0; i < length; i++) {
        if (has_gap && i == SHOWN_AT_EACH_END) {
            text = arena_format(arena, "%s%s...", text, separator);
            i = length - SHOWN_AT_EACH_END;
        }
        const char *item = axis_text(arena, array, axis + 1, bytes + (i * step), indent + 1);
        text = arena_format(arena, "%s%s%s", text, i ? separator : "", item);
    }
    return arena_format(arena, "[%s]", text);
}

static const char *item_text(Arena *arena, const Type *type, const uint8_t *bytes) {
    switch (type->kind) {
    case TYPE_BOOL:
        return *bytes ? "true" : "false";
    case TYPE_INT:
        return integer_text(arena, number_integer(type, number_load(type, bytes)));
    case TYPE_FLOAT:
        return float_text(arena, type, number_load(type, bytes));
    case TYPE_MINIFLOAT:
        return minifloat_of(type) ? arena_format(arena, "%g", minifloat_value(minifloat_of(type), *bytes))
                                  : integer_text(arena, *bytes);
    case TYPE_ATOMIC:
        return item_text(arena, type->element, bytes);
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        return axis_text(arena, &(Array){.item = type->element, .rank = 1, .shape = {type->length}}, 0, bytes, 0);
    case TYPE_TUPLE:
    case TYPE_STRUCT:
        return fields_text(arena, type->variants.items[0], bytes);
    case TYPE_ENUM:
        return enum_text(arena, type, bytes);
    default:
        return "_";
    }
}

const char *show_array(Arena *arena, const char *name, const Array *array) {
    const char *label = arena_format(arena, "%s = ", name);
    return arena_format(arena, "%s%s\n", label, axis_text(arena, array, 0, array->data, (int)strlen(label)));
}
