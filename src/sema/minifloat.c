// The formats of the minifloats, and their conversions at compile time.
#include "sema/minifloat.h"

#include <math.h>

const Minifloat *minifloat_of(const Type *type) {
    static const Minifloat formats[PRIMITIVE_COUNT] = {
        [PRIMITIVE_E4M3] = {4, 3, 0x7e, 0x7f, 0}, [PRIMITIVE_E5M2] = {5, 2, 0x7b, 0x7f, 0x7c},
        [PRIMITIVE_E2M3] = {2, 3, 0x1f, 0x1f, 0}, [PRIMITIVE_E3M2] = {3, 2, 0x1f, 0x1f, 0},
        [PRIMITIVE_E2M1] = {2, 1, 0x07, 0x07, 0}, [PRIMITIVE_UE8M0] = {8, 0, 0xfe, 0xff, 0},
    };
    return type->kind == TYPE_MINIFLOAT && formats[type->primitive].max ? &formats[type->primitive] : NULL;
}

static double magnitude_value(const Minifloat *format, unsigned magnitude) {
    if (magnitude > format->max)
        return magnitude == format->infinity ? INFINITY : NAN;
    unsigned one = 1U << format->mantissa_bits, exponent = magnitude / one;
    int shift = -minifloat_bias(format) - (int)format->mantissa_bits;
    if (exponent == 0 && !minifloat_is_scale(format))
        return ldexp(magnitude, 1 + shift);
    return ldexp(one + (magnitude % one), (int)exponent + shift);
}

double minifloat_value(const Minifloat *format, uint8_t bits) {
    unsigned sign = 1U << minifloat_magnitude_bits(format);
    double magnitude = magnitude_value(format, bits & (sign - 1));
    return bits & sign ? -magnitude : magnitude;
}

static bool rounds_above(const Minifloat *format, unsigned magnitude, long double value) {
    double middle = (magnitude_value(format, magnitude) + magnitude_value(format, magnitude + 1)) / 2;
    return value > middle || (value == middle && (magnitude % 2 || minifloat_is_scale(format)));
}

uint8_t minifloat_nearest(const Minifloat *format, long double value) {
    if (isnan(value))
        return format->nan;
    unsigned magnitude = 0;
    while (magnitude < format->max && rounds_above(format, magnitude, fabsl(value)))
        magnitude++;
    return (uint8_t)(signbit(value) ? magnitude | 1U << minifloat_magnitude_bits(format) : magnitude);
}
