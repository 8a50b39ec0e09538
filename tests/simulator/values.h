// The C type behind each Type, and the rows of vector instructions that are written in them.
#pragma once

#include "simulator.h"

#include <string.h>

typedef uint32_t c_NONE, c_MASK;
typedef uint16_t c_U16;
typedef int16_t c_I16;
typedef _Float16 c_F16;
typedef uint32_t c_U32;
typedef int32_t c_I32;
typedef float c_F32;
typedef uint64_t c_U64;
typedef int64_t c_I64;
typedef double c_F64;

// from_T and bits_T go between a value and its bits. get_T and put_T move one lane of a register.
#define CONVERSIONS(T, Bits)                                                                                           \
    static inline c_##T from_##T(uint64_t bits) {                                                                      \
        return (union {                                                                                                \
                   Bits bits;                                                                                          \
                   c_##T value;                                                                                        \
               }){.bits = (Bits)bits}                                                                                  \
            .value;                                                                                                    \
    }                                                                                                                  \
    static inline Bits bits_##T(c_##T value) {                                                                         \
        return (union {                                                                                                \
                   Bits bits;                                                                                          \
                   c_##T value;                                                                                        \
               }){.value = value}                                                                                      \
            .bits;                                                                                                     \
    }                                                                                                                  \
    static inline c_##T get_##T(const uint32_t *words, size_t lane) {                                                  \
        return from_##T(words[lane] | (sizeof(Bits) == 8 ? (uint64_t)words[MAX_LANES + lane] << 32 : 0));              \
    }                                                                                                                  \
    static inline void put_##T(uint32_t *words, size_t lane, c_##T value) {                                            \
        words[lane] = (uint32_t)bits_##T(value);                                                                       \
        if (sizeof(Bits) == 8)                                                                                         \
            words[MAX_LANES + lane] = (uint32_t)((uint64_t)bits_##T(value) >> 32);                                     \
    }

CONVERSIONS(U16, uint16_t)
CONVERSIONS(I16, uint16_t)
CONVERSIONS(F16, uint16_t)
CONVERSIONS(U32, uint32_t)
CONVERSIONS(I32, uint32_t)
CONVERSIONS(F32, uint32_t)
CONVERSIONS(U64, uint64_t)
CONVERSIONS(I64, uint64_t)
CONVERSIONS(F64, uint64_t)

#define from_NONE(bits) ((void)(bits), 0U)
#define bits_NONE(value) (value)
#define get_NONE(words, lane) ((void)(words), 0U)
#define put_NONE(words, lane, value) (void)(value)
// A mask's words are those of its scalar registers.
#define get_MASK(words, lane) ((words)[first / 32] >> (unsigned)((lane) - first) & 1)

enum { FLAGS = 2 * MAX_LANES, RESULT_WORDS = 3 * MAX_LANES };

// A vector row's `detail`.
enum {
    WRITES_FLAGS = 1, // a bit for each lane goes to a scalar operand: a carry, or the outcome of a comparison
    WRITES_EXEC = 2,
    KEEPS_HALF = 4, // on gfx9 too, a result of 16 bits leaves the rest of its register alone
};

#define UNUSED __attribute__((unused))

// `value` and `flag` are expressions in the sources `a`, `b` and `c`, and in `lane`, `clamp` and `table`.
#define LANE_FUNCTION(function, R, A, B, C, value, has_flag, flag)                                                     \
    static void function(uint32_t *restrict out, const Lanes *in) {                                                    \
        const uint32_t *as = in->a, *bs = in->b, *cs = in->c;                                                          \
        UNUSED const unsigned clamp = in->clamp, table = in->table;                                                    \
        const size_t first = in->first;                                                                                \
        for (size_t lane = first; lane < first + 32; lane++) {                                                         \
            UNUSED c_##A a = get_##A(as, lane);                                                                        \
            UNUSED c_##B b = get_##B(bs, lane);                                                                        \
            UNUSED c_##C c = get_##C(cs, lane);                                                                        \
            put_##R(out, lane, value);                                                                                 \
            if (has_flag)                                                                                              \
                out[FLAGS + lane] = flag;                                                                              \
        }                                                                                                              \
    }

#define VECTOR_ROW(function, names, prepare, detail, R, A, B, C, value, flag)                                          \
    LANE_FUNCTION(function, R, A, B, C, value, (detail) & WRITES_FLAGS, flag)                                          \
    ROW(names, prepare, execute_vector, R, {A, B, C}, {.lanes = function}, detail)

#define VECTOR1(names, R, A, value) VECTOR_ROW(UNIQUE, names, prepare_vector, 0, R, A, NONE, NONE, value, 0)
#define VECTOR2(names, R, A, B, value) VECTOR_ROW(UNIQUE, names, prepare_vector, 0, R, A, B, NONE, value, 0)
#define VECTOR3(names, R, A, B, C, value) VECTOR_ROW(UNIQUE, names, prepare_vector, KEEPS_HALF, R, A, B, C, value, 0)
// These three-source forms of gfx9 clear the high half of their destination.
#define LEGACY(names, T, value) VECTOR_ROW(UNIQUE, names, prepare_vector, 0, T, T, T, T, value, 0)
#define FLAGGED(names, R, A, B, C, value, flag)                                                                        \
    VECTOR_ROW(UNIQUE, names, prepare_vector, WRITES_FLAGS, R, A, B, C, value, flag)

// ---- What scalar and vector instructions share

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMPED(value, low, high) LESSER(GREATER(value, low), high)

static inline uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    return bits == 0 ? 0 : bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t reverse_bits(uint64_t value) {
    value = (value >> 1 & 0x5555555555555555) | (value & 0x5555555555555555) << 1;
    value = (value >> 2 & 0x3333333333333333) | (value & 0x3333333333333333) << 2;
    return __builtin_bswap64((value >> 4 & 0x0f0f0f0f0f0f0f0f) | (value & 0x0f0f0f0f0f0f0f0f) << 4);
}

// These give -1 where there is no such bit.
static inline int leading_zeros(uint64_t value, int bits) {
    return value ? __builtin_clzll(value) - (64 - bits) : -1;
}

static inline int leading_signs(int64_t value, int bits) {
    return leading_zeros((uint64_t)(value < 0 ? ~value : value), bits);
}

static inline int trailing_zeros(uint64_t value) {
    return value ? __builtin_ctzll(value) : -1;
}

static inline uint32_t nearest_bf16(float value) {
    uint32_t bits = bits_F32(value);
    return __builtin_isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
