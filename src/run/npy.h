// NumPy's .npy files, versions 1.0 to 3.0.
#pragma once

#include "run/array.h"

// Both return NULL, or what is wrong, worded to follow the file's name.
// The array lies within `bytes`, which are put into the host's byte order.
const char *npy_decode(Arena *arena, uint8_t *bytes, size_t size, Array *array);
const char *npy_read(Arena *arena, const char *path, Array *array);

// The array's items must be scalars.
Bytes npy_encode(Arena *arena, const Array *array);
