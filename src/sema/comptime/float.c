// Floats of all four types, each result rounded once.
//
// Work is done in double. It has over twice the precision of the narrower types, so rounding its sum, product, quotient
// or root again is harmless. Anything else that is inexact in double is first rounded to odd, which keeps enough for
// the second rounding to give what a single one would.
#include "sema/comptime/comptime.h"
#include "sema/comptime/number.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>

typedef struct {
    int fraction_bits, bias;
} HalfFormat;

static HalfFormat half_format(const Type *type) {
    return type->primitive == PRIMITIVE_F16 ? (HalfFormat){10, 15} : (HalfFormat){7, 127};
}

static uint64_t half_infinity(HalfFormat format) {
    return (uint64_t)((2 * format.bias) + 1) << format.fraction_bits;
}

static double half_magnitude(HalfFormat format, uint64_t bits) {
    if (bits >= half_infinity(format))
        return bits == half_infinity(format) ? INFINITY : NAN;
    int exponent = (int)(bits >> format.fraction_bits);
    if (exponent == 0)
        exponent = 1;
    uint64_t significand = bits - ((uint64_t)(exponent - 1) << format.fraction_bits);
    return ldexp((double)significand, exponent - format.bias - format.fraction_bits);
}

// The significand's leading bit, or a carry out of it, adds itself to the exponent field.
static uint64_t half_nearest(HalfFormat format, double magnitude) {
    if (isnan(magnitude))
        return half_infinity(format) | (UINT64_C(1) << (format.fraction_bits - 1));
    if (magnitude >= ldexp(2, format.bias))
        return half_infinity(format);
    int exponent = ilogb(fmax(magnitude, ldexp(1, 1 - format.bias)));
    uint64_t significand = (uint64_t)rint(ldexp(magnitude, format.fraction_bits - exponent));
    return ((uint64_t)(exponent + format.bias - 1) << format.fraction_bits) + significand;
}

typedef union {
    uint64_t bits;
    double value;
} DoubleBits;

typedef union {
    uint32_t bits;
    float value;
} FloatBits;

double float_value(const Type *type, uint64_t bits) {
    if (type->size == 8)
        return (DoubleBits){.bits = bits}.value;
    if (type->size == 4)
        return (FloatBits){.bits = (uint32_t)bits}.value;
    return copysign(half_magnitude(half_format(type), bits & 0x7FFF), bits & 0x8000 ? -1 : 1);
}

uint64_t float_nearest(const Type *type, double value) {
    if (type->size == 8)
        return (DoubleBits){.value = value}.bits;
    if (type->size == 4)
        return (FloatBits){.value = (float)value}.bits;
    return half_nearest(half_format(type), fabs(value)) | (signbit(value) ? 0x8000 : 0);
}

// `nearest + error` is exact.
static double round_to_odd(double nearest, double error) {
    if (error == 0 || !isfinite(nearest) || (DoubleBits){.value = nearest}.bits & 1)
        return nearest;
    return nextafter(nearest, copysign(INFINITY, error));
}

uint64_t float_from_integer(const Type *type, __int128 value) {
    double nearest = (double)value;
    return float_nearest(type, type->size == 8 ? nearest : round_to_odd(nearest, (double)(value - (__int128)nearest)));
}

static double fused_multiply_add(const Type *type, double a, double b, double c) {
    if (type->size == 8)
        return fma(a, b, c);
    double product = a * b; // exact
    double sum = product + c;
    double part = sum - product;
    return round_to_odd(sum, (product - (sum - part)) + (c - part));
}

static double call_library(Builtin builtin, const Type *type, double x, double y) {
    return type->size == 8 ? library_f64(builtin, x, y) : library_f32(builtin, (float)x, y);
}

uint64_t float_binary(Operator op, const Type *type, uint64_t left, uint64_t right) {
    double a = float_value(type, left);
    double b = float_value(type, right);
    switch (op) {
    case OP_ADD:
        return float_nearest(type, a + b);
    case OP_SUB:
        return float_nearest(type, a - b);
    case OP_MUL:
        return float_nearest(type, a * b);
    case OP_DIV:
        return float_nearest(type, a / b);
    case OP_REM:
        return float_nearest(type, call_library(BUILTIN_FMOD, type, a, b));
    default:
        return operator_holds(op, a < b, a == b, b < a);
    }
}

static double extreme(Builtin builtin, double a, double b) {
    bool nan_wins = builtin == BUILTIN_MINIMUM || builtin == BUILTIN_MAXIMUM;
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) == nan_wins ? a : b;
    bool a_is_lower = a < b || (a == b && signbit(a));
    return a_is_lower == (builtin == BUILTIN_MIN || builtin == BUILTIN_MINIMUM) ? a : b;
}

static double compute(Builtin builtin, const Type *type, const uint64_t args[3]) {
    double a = float_value(type, args[0]);
    double b = float_value(type, args[1]);
    switch (builtin) {
    case BUILTIN_MIN:
    case BUILTIN_MAX:
    case BUILTIN_MINIMUM:
    case BUILTIN_MAXIMUM:
        return extreme(builtin, a, b);
    case BUILTIN_FMA:
        return fused_multiply_add(type, a, b, float_value(type, args[2]));
    case BUILTIN_SQRT:
        return sqrt(a);
    case BUILTIN_FLOOR:
        return floor(a);
    case BUILTIN_CEIL:
        return ceil(a);
    case BUILTIN_TRUNC:
        return trunc(a);
    case BUILTIN_ROUND:
        return rint(a);
    case BUILTIN_POWI:
        return call_library(builtin, type, a, (int32_t)args[1]);
    default:
        return call_library(builtin, type, a, b);
    }
}

uint64_t float_builtin(Builtin builtin, const Type *type, const uint64_t args[3]) {
    if (builtin == BUILTIN_ABS)
        return args[0] & ~sign_bit(type);
    if (builtin == BUILTIN_COPYSIGN)
        return (args[0] & ~sign_bit(type)) | (args[1] & sign_bit(type));
    return float_nearest(type, compute(builtin, type, args));
}

// Rounded to odd, at a precision that leaves the one true rounding to come.
static double parse_decimal(const char *digits, mpfr_prec_t precision) {
    mpfr_t number;
    mpfr_init2(number, precision);
    int direction = mpfr_strtofr(number, digits, NULL, 10, MPFR_RNDZ);
    if (direction != 0 && mpfr_min_prec(number) < precision)
        (direction < 0 ? mpfr_nextabove : mpfr_nextbelow)(number);
    double value = mpfr_get_d(number, MPFR_RNDN);
    mpfr_clear(number);
    return value;
}

bool comptime_float_literal(const char *digits, const Type *type, uint8_t *result) {
    uint64_t bits = float_nearest(type, parse_decimal(digits, type->size == 8 ? DBL_MANT_DIG + 2 : DBL_MANT_DIG));
    number_store(type, result, bits);
    return !isinf(float_value(type, bits));
}

double comptime_float_value(const Type *type, const uint8_t *bytes) {
    return float_value(type, number_load(type, bytes));
}
