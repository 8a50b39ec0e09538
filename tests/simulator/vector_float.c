// Vector instructions on floats.
//
// Reciprocals, roots and the like are rounded correctly here, where a card may be off by one in the last place.
// Division is a sequence that ends with v_div_fixup, which here computes the whole quotient by itself.
#include "values.h"

#include <math.h>

// The type in which each is computed. For an f16, rounding twice through an f64 is as good as rounding once.
#define WIDE_F16 double
#define WIDE_F32 float
#define WIDE_F64 double
#define CALL(function, T, ...) _Generic((WIDE_##T)0, float: function##f, double: function)(__VA_ARGS__)

// ---- Extremes

// `minimum` spreads a NaN, `min_num` ignores one, and `min` ignores a quiet one. All put -0 below 0.
#define EXTREMES(T, quiet_bit)                                                                                         \
    static inline bool signals_##T(c_##T a) {                                                                          \
        return a != a && !(bits_##T(a) >> (quiet_bit) & 1);                                                            \
    }                                                                                                                  \
    static inline c_##T min_num_##T(c_##T a, c_##T b) {                                                                \
        return a != a ? (b != b ? a + b : b) : a == b ? from_##T(bits_##T(a) | bits_##T(b)) : b < a ? b : a;           \
    }                                                                                                                  \
    static inline c_##T max_num_##T(c_##T a, c_##T b) {                                                                \
        return a != a ? (b != b ? a + b : b) : a == b ? from_##T(bits_##T(a) & bits_##T(b)) : b > a ? b : a;           \
    }                                                                                                                  \
    static inline c_##T min_##T(c_##T a, c_##T b) {                                                                    \
        return signals_##T(a) || signals_##T(b) ? a + b : min_num_##T(a, b);                                           \
    }                                                                                                                  \
    static inline c_##T max_##T(c_##T a, c_##T b) {                                                                    \
        return signals_##T(a) || signals_##T(b) ? a + b : max_num_##T(a, b);                                           \
    }                                                                                                                  \
    static inline c_##T minimum_##T(c_##T a, c_##T b) {                                                                \
        return a != a || b != b ? a + b : min_num_##T(a, b);                                                           \
    }                                                                                                                  \
    static inline c_##T maximum_##T(c_##T a, c_##T b) {                                                                \
        return a != a || b != b ? a + b : max_num_##T(a, b);                                                           \
    }

// NOLINTBEGIN(misc-redundant-expression): a NaN differs from itself
EXTREMES(F16, 9)
EXTREMES(F32, 22)
EXTREMES(F64, 51)

#define EXTREME_ROWS(low, high, kind, suffix, T, min, max)                                                             \
    VECTOR2("v_" low kind suffix, T, T, T, min(a, b))                                                                  \
    VECTOR2("v_" high kind suffix, T, T, T, max(a, b))                                                                 \
    VECTOR3("v_" low "3" kind suffix, T, T, T, T, min(min(a, b), c))                                                   \
    VECTOR3("v_" high "3" kind suffix, T, T, T, T, max(max(a, b), c))                                                  \
    VECTOR3("v_" low high kind suffix, T, T, T, T, max(min(a, b), c))                                                  \
    VECTOR3("v_" high low kind suffix, T, T, T, T, min(max(a, b), c))

#define MEDIAN(min, max) (a != a || b != b || c != c ? min(min(a, b), c) : max(min(a, b), min(max(a, b), c)))

#define ORDERING(suffix, T)                                                                                            \
    EXTREME_ROWS("min", "max", "_", suffix, T, min_##T, max_##T)                                                       \
    EXTREME_ROWS("min", "max", "_num_", suffix, T, min_num_##T, max_num_##T)                                           \
    EXTREME_ROWS("minimum", "maximum", "_", suffix, T, minimum_##T, maximum_##T)                                       \
    VECTOR3("v_med3_" suffix, T, T, T, T, MEDIAN(min_##T, max_##T))                                                    \
    VECTOR3("v_med3_num_" suffix, T, T, T, T, MEDIAN(min_num_##T, max_num_##T))

ORDERING("f16", F16)
ORDERING("f32", F32)
ORDERING("f64", F64)
// NOLINTEND(misc-redundant-expression)

// ---- Arithmetic

static inline double fraction_of(double value) {
    return isfinite(value) ? frexp(value, &(int){0}) : value;
}

static inline int exponent_of(double value) {
    int exponent = 0;
    if (isfinite(value))
        frexp(value, &exponent);
    return exponent;
}

#define ARITHMETIC(suffix, T, Exponent)                                                                                \
    VECTOR2("v_add_" suffix, T, T, T, a + b)                                                                           \
    VECTOR2("v_sub_" suffix, T, T, T, a - b)                                                                           \
    VECTOR2("v_subrev_" suffix, T, T, T, b - a)                                                                        \
    VECTOR2("v_mul_" suffix, T, T, T, a *b)                                                                            \
    VECTOR3("v_fma_" suffix " v_fmac_" suffix " v_fmaak_" suffix " v_fmamk_" suffix " v_div_fmas_" suffix, T, T, T, T, \
            CALL(fma, T, a, b, c))                                                                                     \
    VECTOR1("v_floor_" suffix, T, T, CALL(floor, T, a))                                                                \
    VECTOR1("v_ceil_" suffix, T, T, CALL(ceil, T, a))                                                                  \
    VECTOR1("v_trunc_" suffix, T, T, CALL(trunc, T, a))                                                                \
    VECTOR1("v_rndne_" suffix, T, T, CALL(nearbyint, T, a))                                                            \
    VECTOR1("v_fract_" suffix, T, T, minimum_##T(a - CALL(floor, T, a), from_##T(bits_##T(1) - 1)))                    \
    VECTOR1("v_frexp_mant_" suffix, T, T, fraction_of(a))                                                              \
    VECTOR2("v_ldexp_" suffix, T, T, Exponent, CALL(ldexp, T, a, b))                                                   \
    FLAGGED("v_div_scale_" suffix, T, T, T, T, a, 0)                                                                   \
    VECTOR3("v_div_fixup_" suffix, T, T, T, T, c / b)

ARITHMETIC("f16", F16, I16)
ARITHMETIC("f32", F32, I32)
ARITHMETIC("f64", F64, I32)
VECTOR1("v_frexp_exp_i16_f16", I16, F16, exponent_of(a))
VECTOR1("v_frexp_exp_i32_f32", I32, F32, exponent_of(a))
VECTOR1("v_frexp_exp_i32_f64", I32, F64, exponent_of(a))
LEGACY("v_fma_legacy_f16", F16, fma(a, b, c))
LEGACY("v_div_fixup_legacy_f16", F16, c / b)

#define MIXED(names, R) VECTOR_ROW(UNIQUE, names, prepare_mixed, 0, R, F32, F32, F32, fmaf(a, b, c), 0)

MIXED("v_fma_mix_f32", F32)
MIXED("v_fma_mixlo_f16", F16)
MIXED("v_fma_mixhi_f16", F16)

// ---- Instructions that take no subnormal f32, and give none

static inline float flush(float value) {
    return fabsf(value) < 0x1p-126F ? copysignf(0, value) : value;
}

VECTOR3("v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32", F32, F32, F32, F32, flush(flush(flush(a) * flush(b)) + flush(c)))
VECTOR1("v_rcp_f32 v_rcp_iflag_f32", F32, F32, flush(1 / flush(a)))
VECTOR1("v_sqrt_f32", F32, F32, sqrtf(flush(a)))
VECTOR1("v_rsq_f32", F32, F32, 1 / sqrt(flush(a)))
VECTOR1("v_exp_f32", F32, F32, flush(exp2f(a)))
VECTOR1("v_log_f32", F32, F32, log2f(flush(a)))

// ---- Other functions. Angles are in turns.

VECTOR1("v_sin_f32", F32, F32, sin(2 * M_PI * a))
VECTOR1("v_cos_f32", F32, F32, cos(2 * M_PI * a))
VECTOR1("v_sin_f16", F16, F16, sin(2 * M_PI * a))
VECTOR1("v_cos_f16", F16, F16, cos(2 * M_PI * a))
VECTOR1("v_rcp_f16", F16, F16, 1 / (double)a)
VECTOR1("v_sqrt_f16", F16, F16, sqrt(a))
VECTOR1("v_rsq_f16", F16, F16, 1 / sqrt(a))
VECTOR1("v_exp_f16", F16, F16, exp2(a))
VECTOR1("v_log_f16", F16, F16, log2(a))
VECTOR1("v_rcp_f64", F64, F64, 1 / a)
VECTOR1("v_sqrt_f64", F64, F64, sqrt(a))
VECTOR1("v_rsq_f64", F64, F64, 1 / sqrt(a))
