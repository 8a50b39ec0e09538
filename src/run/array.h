// Dense arrays in the host's memory, and the scalar types that they can be stored as.
#pragma once

#include "sema/type.h"

#include <ruda/runtime.h>

// One more than a tensor has, for the lanes of a vector.
enum { ARRAY_MAX_RANK = RUDA_MAX_RANK + 1 };

typedef struct {
    const Type *item;
    int rank;
    uint64_t shape[ARRAY_MAX_RANK];
    bool is_fortran; // the first axis varies fastest
    uint8_t *data;
    const char *origin; // the file that it was read from, or NULL
} Array;

// NULL for a dtype that the language lacks.
const Type *dtype_type(ruda_dtype dtype);

// The one dtype of which `type` is made throughout, with no padding; else RUDA_OPAQUE.
ruda_dtype lane_dtype(const Type *type);

// False if the array would take 2^63 bytes or more, even were its empty axes of length 1.
bool array_size_fits(const Array *array);
uint64_t array_count(const Array *array);
uint64_t array_bytes(const Array *array);
uint64_t array_stride(const Array *array, int axis); // in items

Array array_in_c_order(Arena *arena, Array array);

// The view of a copy of the array at `data`.
ruda_tensor array_tensor(const Array *array, void *data);
