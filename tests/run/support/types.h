// The numeric types, in the order in which the kernels number them, and C's own arithmetic for each.
#pragma once

#include "support/device.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    int bits;
    bool is_signed;
    int digits, max_exponent; // of a float, as in <float.h>
} NumberType;

enum { FIRST_FLOAT = 8, TYPE_COUNT = 12 };

static const NumberType types[TYPE_COUNT] = {
    {"i8", 8, true, 0, 0},     {"i16", 16, true, 0, 0},    {"i32", 32, true, 0, 0},    {"i64", 64, true, 0, 0},
    {"u8", 8, false, 0, 0},    {"u16", 16, false, 0, 0},   {"u32", 32, false, 0, 0},   {"u64", 64, false, 0, 0},
    {"f16", 16, true, 11, 16}, {"bf16", 16, true, 8, 128}, {"f32", 32, true, 24, 128}, {"f64", 64, true, 53, 1024},
};

static inline uint64_t low_bits(const NumberType *type, unsigned __int128 integer) {
    return (uint64_t)integer & (UINT64_MAX >> (64 - type->bits));
}

static inline __int128 greatest_integer(const NumberType *type) {
    return ((__int128)1 << (type->bits - type->is_signed)) - 1;
}

static inline __int128 least_integer(const NumberType *type) {
    return type->is_signed ? -greatest_integer(type) - 1 : 0;
}

static inline __int128 integer_of(const NumberType *type, uint64_t bits) {
    return bits > greatest_integer(type) ? bits - ((__int128)1 << type->bits) : bits;
}

static inline double greatest_float(const NumberType *type) {
    return ldexp(1 - ldexp(1, -type->digits), type->max_exponent);
}

static inline uint64_t float_bits(const NumberType *type, double value) {
    if (type->bits == 16)
        return type->digits == 8 ? bf16_from_double(value) : f16_from_double(value);
    if (type->bits == 32)
        return (union {
                   float value;
                   uint32_t bits;
               }){(float)value}
            .bits;
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

static inline double float_of(const NumberType *type, uint64_t bits) {
    if (type->bits == 16)
        return type->digits == 8 ? bf16_to_double((uint16_t)bits) : f16_to_double((uint16_t)bits);
    if (type->bits == 32)
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits}
            .value;
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

static inline double rounded(const NumberType *type, double value) {
    return float_of(type, float_bits(type, value));
}
