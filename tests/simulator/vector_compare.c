// Vector comparisons. Each has a second form, v_cmpx, that leaves active only the lanes in which it holds.
#include "values.h"

#define COMPARE_ROWS(function, name, A, B, test)                                                                       \
    VECTOR_ROW(function, "v_cmp_" name, prepare_vector, WRITES_FLAGS, NONE, A, B, NONE, 0, test)                       \
    ROW("v_cmpx_" name, prepare_vector, execute_vector, NONE, {A, B}, {.lanes = function}, WRITES_FLAGS | WRITES_EXEC)

#define COMPARE(name, T, test) COMPARE_ROWS(UNIQUE, name, T, T, test)

#define ORDERED(suffix, T)                                                                                             \
    COMPARE("lt_" suffix, T, a < b)                                                                                    \
    COMPARE("le_" suffix, T, a <= b)                                                                                   \
    COMPARE("eq_" suffix, T, a == b)                                                                                   \
    COMPARE("ge_" suffix, T, a >= b)                                                                                   \
    COMPARE("gt_" suffix, T, a > b)

#define INTEGERS(suffix, T)                                                                                            \
    ORDERED(suffix, T)                                                                                                 \
    COMPARE("ne_" suffix, T, a != b)

INTEGERS("u16", U16)
INTEGERS("i16", I16)
INTEGERS("u32", U32)
INTEGERS("i32", I32)
INTEGERS("u64", U64)
INTEGERS("i64", I64)

// 0 and 1 are signalling and quiet NaNs. Then come the infinities, normals, subnormals and zeros, from -inf to +inf.
static inline unsigned class_of(uint64_t bits, unsigned width, unsigned fraction_bits) {
    uint64_t top = low_bits(width - 1 - fraction_bits), exponent = bits >> fraction_bits & top;
    uint64_t fraction = bits & low_bits(fraction_bits);
    if (exponent == top && fraction)
        return (unsigned)(fraction >> (fraction_bits - 1));
    unsigned size = exponent == top ? 3 : exponent ? 2 : fraction != 0;
    return bits >> (width - 1) ? 5 - size : 6 + size;
}

#define FLOATS(suffix, T, fraction_bits)                                                                               \
    ORDERED(suffix, T)                                                                                                 \
    COMPARE("lg_" suffix, T, a<b || a> b)                                                                              \
    COMPARE("nlt_" suffix, T, !(a < b))                                                                                \
    COMPARE("nle_" suffix, T, !(a <= b))                                                                               \
    COMPARE("neq_" suffix, T, a != b)                                                                                  \
    COMPARE("nge_" suffix, T, !(a >= b))                                                                               \
    COMPARE("ngt_" suffix, T, !(a > b))                                                                                \
    COMPARE("nlg_" suffix, T, !(a < b || a > b))                                                                       \
    COMPARE("o_" suffix, T, !__builtin_isunordered(a, b))                                                              \
    COMPARE("u_" suffix, T, __builtin_isunordered(a, b))                                                               \
    COMPARE_ROWS(UNIQUE, "class_" suffix, T, U32, b >> class_of(bits_##T(a), 8 * sizeof a, fraction_bits) & 1)

FLOATS("f16", F16, 10)
FLOATS("f32", F32, 23)
FLOATS("f64", F64, 52)
