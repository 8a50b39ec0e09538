// Elements of every dtype as plain numbers, and small tensors of them.
#pragma once

#include "support/device.h"

#include <stdlib.h>
#include <string.h>

// It holds every value of every dtype exactly.
typedef long double Number;

static inline bool one_in(Random *random, int n) {
    return random_between(random, 1, n) == 1;
}

static inline uint32_t *random_words(Random *random, size_t count) {
    uint32_t *words = malloc((count + 1) * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)random_bits(random);
    return words;
}

static inline bool is_float(ruda_dtype dtype) {
    return dtype >= RUDA_F16;
}

static inline bool is_signed(ruda_dtype dtype) {
    return dtype >= RUDA_I8 && dtype <= RUDA_I64;
}

// The integer of `dtype` that has the low bits of `bits`.
static inline Number wrap(ruda_dtype dtype, uint64_t bits) {
    size_t spare = 64 - (8 * ruda_dtype_size(dtype));
    return is_signed(dtype) ? (Number)((int64_t)(bits << spare) >> spare) : (Number)(bits << spare >> spare);
}

static inline uint64_t bits_of(Number integer) {
    return integer < 0 ? (uint64_t)(int64_t)integer : (uint64_t)integer;
}

static inline Number load(ruda_dtype dtype, const void *data, int64_t at) {
    uint64_t bits = 0;
    switch (dtype) {
    case RUDA_F16:
        return f16_to_double(((const uint16_t *)data)[at]);
    case RUDA_BF16:
        return bf16_to_double(((const uint16_t *)data)[at]);
    case RUDA_F32:
        return ((const float *)data)[at];
    case RUDA_F64:
        return ((const double *)data)[at];
    default:
        memcpy(&bits, (const char *)data + (at * ruda_dtype_size(dtype)), ruda_dtype_size(dtype));
        return wrap(dtype, bits);
    }
}

static inline void store_float(ruda_dtype dtype, void *data, int64_t at, double value) {
    if (dtype == RUDA_F32)
        ((float *)data)[at] = (float)value;
    else if (dtype == RUDA_F64)
        ((double *)data)[at] = value;
    else
        ((uint16_t *)data)[at] = dtype == RUDA_F16 ? f16_from_double(value) : bf16_from_double(value);
}

static inline ruda_tensor vector_of(void *data, ruda_dtype dtype, int64_t length, int64_t stride) {
    return (ruda_tensor){data, dtype, 1, {length}, {stride}};
}

static inline ruda_tensor matrix_of(void *data, ruda_dtype dtype, int64_t rows, int64_t columns) {
    return (ruda_tensor){data, dtype, 2, {rows, columns}, {columns, 1}};
}

static inline void *copies_of(const void *value, size_t size, size_t count) {
    char *host = malloc(size * count);
    for (size_t i = 0; i < count; i++)
        memcpy(host + (i * size), value, size);
    void *data = upload(host, size * count);
    free(host);
    return data;
}

static inline float *floats(float value, size_t count) {
    return copies_of(&value, sizeof value, count);
}
