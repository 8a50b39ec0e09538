// The floats of 8 bits or fewer, which only `as` can read or make. Each lies low in a byte.
//
// Converting to one rounds to nearest even and saturates. The exponent's bias is half its range, less one.
#pragma once

#include "sema/type.h"

typedef struct {
    unsigned exponent_bits, mantissa_bits;
    uint8_t max;      // the greatest finite magnitude; those above it are NaN, or infinity
    uint8_t nan;      // what a NaN becomes
    uint8_t infinity; // or 0
} Minifloat;

// NULL for a type that is not one minifloat.
const Minifloat *minifloat_of(const Type *type);

// `ue8m0` has no sign, no zero and no mantissa. It takes the magnitude, and its ties go up.
static inline bool minifloat_is_scale(const Minifloat *format) {
    return format->mantissa_bits == 0;
}

static inline int minifloat_bias(const Minifloat *format) {
    return (1 << (format->exponent_bits - 1)) - 1;
}

static inline unsigned minifloat_magnitude_bits(const Minifloat *format) {
    return format->exponent_bits + format->mantissa_bits;
}

double minifloat_value(const Minifloat *format, uint8_t bits);
// A long double holds every integer and float of the language.
uint8_t minifloat_nearest(const Minifloat *format, long double value);
