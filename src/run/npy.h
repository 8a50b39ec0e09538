// NumPy's .npy files, versions 1.0 to 3.0.
#pragma once

#include "run/array.h"

// Both return NULL, or what is wrong, worded to follow the file's name.
// The array lies within `bytes`, which are put into the host's byte order.
const char *npy_decode(Arena *arena, uint8_t *bytes, size_t size, Array *array);
// Also reads a structured dtype, if `array->item` is a record with the same fields.
const char *npy_read(Arena *arena, const char *path, Array *array);

// The array's items must be scalars or records.
Bytes npy_encode(Arena *arena, const Array *array);
