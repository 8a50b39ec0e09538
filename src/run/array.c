// Shapes, strides and dtypes of arrays.
#include "run/array.h"

#include <string.h>

#define SCALAR(kind_, name, bytes, signed_)                                                                            \
    [RUDA_##name] = {.kind = kind_, .primitive = PRIMITIVE_##name, .is_signed = signed_, .size = bytes, .align = bytes}

static const Type scalars[] = {
    SCALAR(TYPE_BOOL, BOOL, 1, false), SCALAR(TYPE_INT, I8, 1, true),      SCALAR(TYPE_INT, I16, 2, true),
    SCALAR(TYPE_INT, I32, 4, true),    SCALAR(TYPE_INT, I64, 8, true),     SCALAR(TYPE_INT, U8, 1, false),
    SCALAR(TYPE_INT, U16, 2, false),   SCALAR(TYPE_INT, U32, 4, false),    SCALAR(TYPE_INT, U64, 8, false),
    SCALAR(TYPE_FLOAT, F16, 2, false), SCALAR(TYPE_FLOAT, BF16, 2, false), SCALAR(TYPE_FLOAT, F32, 4, false),
    SCALAR(TYPE_FLOAT, F64, 8, false),
};

const Type *dtype_type(ruda_dtype dtype) {
    return dtype >= RUDA_BOOL && (size_t)dtype < COUNT_OF(scalars) ? &scalars[dtype] : NULL;
}

static ruda_dtype fields_dtype(const Type *type) {
    Fields fields = type->variants.items[0];
    ruda_dtype dtype = fields.count ? lane_dtype(fields.items[0].type) : RUDA_OPAQUE;
    uint64_t filled = 0;
    FOR_EACH (field, fields)
        filled += lane_dtype(field->type) == dtype ? field->type->size : 0;
    return filled == type->size ? dtype : RUDA_OPAQUE;
}

ruda_dtype lane_dtype(const Type *type) {
    if (type->size == 0)
        return RUDA_OPAQUE;
    if (type->kind == TYPE_MINIFLOAT) // NumPy has none
        return RUDA_U8;
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY || type->kind == TYPE_ATOMIC)
        return lane_dtype(type->element);
    return type->kind == TYPE_STRUCT || type->kind == TYPE_TUPLE ? fields_dtype(type) : type_dtype(type);
}

bool array_size_fits(const Array *array) {
    int64_t bytes = array->item->size ? (int64_t)array->item->size : 1;
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] && __builtin_mul_overflow(bytes, array->shape[axis], &bytes))
            return false;
    return true;
}

uint64_t array_count(const Array *array) {
    uint64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

uint64_t array_bytes(const Array *array) {
    return array_count(array) * array->item->size;
}

uint64_t array_stride(const Array *array, int axis) {
    uint64_t stride = 1;
    for (int other = 0; other < array->rank; other++)
        if (array->is_fortran ? other < axis : other > axis)
            stride *= array->shape[other];
    return stride;
}

// Returns where the next item goes.
static uint8_t *gather(const Array *array, int axis, const uint8_t *from, uint8_t *to) {
    uint64_t size = array->item->size;
    if (axis == array->rank)
        return mempcpy(to, from, size);
    uint64_t step = array_stride(array, axis) * size;
    for (uint64_t i = 0; i < array->shape[axis]; i++)
        to = gather(array, axis + 1, from + (i * step), to);
    return to;
}

Array array_in_c_order(Arena *arena, Array array) {
    if (array.is_fortran && array_bytes(&array)) {
        uint8_t *data = arena_alloc(arena, array_bytes(&array));
        gather(&array, 0, array.data, data);
        array.data = data;
    }
    array.is_fortran = false;
    return array;
}

ruda_tensor array_tensor(const Array *array, void *data) {
    ruda_tensor tensor = {.data = data, .dtype = type_dtype(array->item), .rank = array->rank};
    for (int axis = 0; axis < array->rank && axis < RUDA_MAX_RANK; axis++) {
        tensor.shape[axis] = (int64_t)array->shape[axis];
        tensor.strides[axis] = (int64_t)array_stride(array, axis);
    }
    return tensor;
}
