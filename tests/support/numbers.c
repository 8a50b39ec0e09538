// Seeded random numbers, and reference conversions for the 16-bit floats.
#include "test.h"

#include <math.h>

// SplitMix64.
uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t random_between(Random *random, int64_t low, int64_t high) {
    uint64_t choices = (uint64_t)high - (uint64_t)low + 1;
    uint64_t bits = random_bits(random);
    return (int64_t)((uint64_t)low + (choices ? bits % choices : bits));
}

double random_real(Random *random, double low, double high) {
    return low + (high - low) * ldexp((double)(random_bits(random) >> 11), -53);
}

typedef struct {
    int fraction_bits, bias;
} Format;

static const Format f16 = {10, 15}, bf16 = {7, 127};
enum { SIGN = 0x8000 };

static unsigned infinity_of(Format format) {
    return (2U * format.bias + 1) << format.fraction_bits;
}

static uint16_t encode(Format format, double value) {
    unsigned sign = signbit(value) ? SIGN : 0, infinity = infinity_of(format);
    if (!isfinite(value))
        return sign | infinity | (isnan(value) ? 1U << (format.fraction_bits - 1) : 0);
    int exponent = (int)fmax(logb(value), 1 - format.bias);
    // The significand's leading one, and any carry from rounding, add to the exponent's field.
    double significand = nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
    return sign | (unsigned)fmin(ldexp(exponent + format.bias - 1, format.fraction_bits) + significand, infinity);
}

static double decode(Format format, uint16_t bits) {
    int magnitude = bits & ~SIGN, infinity = (int)infinity_of(format);
    int exponent = magnitude >> format.fraction_bits ? magnitude >> format.fraction_bits : 1;
    int significand = magnitude - ((exponent - 1) << format.fraction_bits);
    double value = ldexp(significand, exponent - format.bias - format.fraction_bits);
    if (magnitude >= infinity)
        value = magnitude == infinity ? INFINITY : NAN;
    return bits & SIGN ? -value : value;
}

uint16_t f16_from_double(double value) {
    return encode(f16, value);
}

uint16_t bf16_from_double(double value) {
    return encode(bf16, value);
}

double f16_to_double(uint16_t bits) {
    return decode(f16, bits);
}

double bf16_to_double(uint16_t bits) {
    return decode(bf16, bits);
}
