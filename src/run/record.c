// A structured dtype lists its fields in order, as in [('d', '<f2'), ('qs', '|u1', (16,))]. They are packed, and
// padding is a field with no name.
#include "run/record.h"

#include <inttypes.h>

// NumPy has no bf16, and the packages that add one save it as two raw bytes.
static const char *const codes[] = {
    [RUDA_BOOL] = "b1", [RUDA_I8] = "i1",  [RUDA_I16] = "i2", [RUDA_I32] = "i4", [RUDA_I64] = "i8",
    [RUDA_U8] = "u1",   [RUDA_U16] = "u2", [RUDA_U32] = "u4", [RUDA_U64] = "u8", [RUDA_F16] = "f2",
    [RUDA_BF16] = "V2", [RUDA_F32] = "f4", [RUDA_F64] = "f8",
};

const char *dtype_code(ruda_dtype dtype) {
    return (size_t)dtype < COUNT_OF(codes) ? codes[dtype] : NULL;
}

static bool has_element(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || type->kind == TYPE_ATOMIC;
}

const Type *record_element(const Type *type, uint64_t *count) {
    for (*count = 1; has_element(type); type = type->element)
        *count *= type->kind == TYPE_ATOMIC ? 1 : type->length;
    return type;
}

bool type_is_record(const Type *type) {
    if ((type->kind != TYPE_STRUCT && type->kind != TYPE_TUPLE) || type->size == 0)
        return false;
    FOR_EACH (field, type->variants.items[0])
        if (lane_dtype(field->type) == RUDA_OPAQUE && !type_is_record(record_element(field->type, &(uint64_t){0})))
            return false;
    return true;
}

void record_unpack(const RecordField *record, const uint8_t *from, uint8_t *to) {
    FOR_EACH (field, record->fields)
        for (uint64_t i = 0; i < field->count; i++)
            record_unpack(field, from + field->file_offset + (i * field->file_size),
                          to + field->offset + (i * field->type->size));
    uint64_t size = record->fields.count ? 0 : record->type->size;
    for (uint64_t i = 0; i < size; i++)
        to[i] = from[record->is_big_endian ? size - 1 - i : i];
    if (record->type->kind == TYPE_BOOL)
        *to = *to != 0;
}

static const char *padding(Arena *arena, uint64_t bytes) {
    return bytes ? arena_format(arena, "('', '|V%" PRIu64 "'), ", bytes) : "";
}

static const char *field_descr(Arena *arena, const Field *field) {
    const char *shape = "";
    const Type *type = field->type;
    for (; has_element(type); type = type->element)
        shape = type->kind == TYPE_ATOMIC ? shape : arena_format(arena, "%s%" PRIu64 ",", shape, type->length);
    // NumPy calls positional fields f0, f1 and so on.
    return arena_format(arena, "('%s%s', %s, (%s)), ", *field->name <= '9' ? "f" : "", field->name,
                        record_descr(arena, type), shape);
}

const char *record_descr(Arena *arena, const Type *type) {
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_TUPLE) {
        const char *code = codes[lane_dtype(type)];
        return arena_format(arena, "'%c%s'", type->size == 1 || *code == 'V' ? '|' : '<', code);
    }
    const char *text = "";
    uint64_t end = 0;
    FOR_EACH (field, type->variants.items[0]) {
        text = arena_format(arena, "%s%s%s", text, padding(arena, field->offset - end), field_descr(arena, field));
        end = field->offset + field->type->size;
    }
    return arena_format(arena, "[%s%s]", text, padding(arena, type->size - end));
}
