// Vector instructions on integers and bits.
#include "values.h"

// ---- Moves and choices

VECTOR1("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", U32, U32, a)
VECTOR1("v_mov_b64", U64, U64, a)
VECTOR1("v_mov_b16", U16, U16, a)
VECTOR3("v_cndmask_b32", U32, U32, U32, MASK, c ? b : a)
VECTOR3("v_cndmask_b16", U16, U16, U16, MASK, c ? b : a)

// ---- Logic

static inline uint32_t truth_table(uint32_t a, uint32_t b, uint32_t c, unsigned table) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 8; i++)
        result |= table >> i & 1 ? (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) : 0;
    return result;
}

#define LOGIC(suffix, T)                                                                                               \
    VECTOR2("v_and_" suffix, T, T, T, a &b)                                                                            \
    VECTOR2("v_or_" suffix, T, T, T, a | b)                                                                            \
    VECTOR2("v_xor_" suffix, T, T, T, a ^ b)                                                                           \
    VECTOR1("v_not_" suffix, T, T, ~a)                                                                                 \
    VECTOR3("v_bitop3_" suffix, T, T, T, T, truth_table(a, b, c, table))

LOGIC("b16", U16)
LOGIC("b32", U32)
VECTOR2("v_xnor_b32", U32, U32, U32, ~(a ^ b))
VECTOR3("v_or3_b32", U32, U32, U32, U32, a | b | c)
VECTOR3("v_xor3_b32", U32, U32, U32, U32, a ^ b ^ c)
VECTOR3("v_and_or_b32", U32, U32, U32, U32, (a & b) | c)
VECTOR3("v_bfi_b32", U32, U32, U32, U32, (a & b) | (~a & c))

// ---- Shifts and fields

static inline uint32_t permute_bytes(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        uint32_t selector = selectors >> i & 0xff;
        uint32_t byte = selector < 8    ? bytes >> 8 * selector & 0xff
                        : selector < 12 ? (bytes >> ((16 * (selector - 8)) + 15) & 1) * 0xff
                                        : (selector > 12) * 0xff;
        result |= byte << i;
    }
    return result;
}

VECTOR2("v_lshlrev_b16", U16, U16, U16, b << (a & 15))
VECTOR2("v_lshrrev_b16", U16, U16, U16, b >> (a & 15))
VECTOR2("v_ashrrev_i16", I16, U16, I16, b >> (a & 15))
VECTOR2("v_lshlrev_b32", U32, U32, U32, b << (a & 31))
VECTOR2("v_lshrrev_b32", U32, U32, U32, b >> (a & 31))
VECTOR2("v_ashrrev_i32", I32, U32, I32, b >> (a & 31))
VECTOR2("v_lshlrev_b64", U64, U32, U64, b << (a & 63))
VECTOR2("v_lshrrev_b64", U64, U32, U64, b >> (a & 63))
VECTOR2("v_ashrrev_i64", I64, U32, I64, b >> (a & 63))
VECTOR3("v_lshl_or_b32", U32, U32, U32, U32, a << (b & 31) | c)
VECTOR3("v_lshl_add_u32", U32, U32, U32, U32, (a << (b & 31)) + c)
VECTOR3("v_lshl_add_u64", U64, U64, U32, U64, (a << (b & 7)) + c)
VECTOR3("v_add_lshl_u32", U32, U32, U32, U32, (a + b) << (c & 31))
VECTOR3("v_alignbit_b32", U32, U32, U32, U32, ((uint64_t)a << 32 | b) >> (c & 31))
VECTOR3("v_alignbyte_b32", U32, U32, U32, U32, ((uint64_t)a << 32 | b) >> 8 * (c & 3))
VECTOR3("v_perm_b32", U32, U32, U32, U32, permute_bytes((uint64_t)a << 32 | b, c))
VECTOR3("v_bfe_u32", U32, U32, U32, U32, a >> (b & 31) & ((1U << (c & 31)) - 1))
VECTOR3("v_bfe_i32", I32, I32, U32, U32, sign_extend(a >> (b & 31), c & 31))
VECTOR2("v_bfm_b32", U32, U32, U32, ((1U << (a & 31)) - 1) << (b & 31))
VECTOR1("v_bfrev_b32", U32, U32, reverse_bits(a) >> 32)

// ---- Counting bits

VECTOR1("v_clz_i32_u32 v_ffbh_u32", I32, U32, leading_zeros(a, 32))
VECTOR1("v_cls_i32 v_ffbh_i32", I32, I32, leading_signs(a, 32))
VECTOR1("v_ctz_i32_b32 v_ffbl_b32", I32, U32, trailing_zeros(a))
VECTOR2("v_bcnt_u32_b32", U32, U32, U32, __builtin_popcount(a) + b)
VECTOR2("v_mbcnt_lo_u32_b32", U32, U32, U32, __builtin_popcount(a &low_bits(lane)) + b)
VECTOR2("v_mbcnt_hi_u32_b32", U32, U32, U32, __builtin_popcount(a &low_bits(lane) >> 32) + b)

// ---- Sums and extremes

// `value` is exact, and wraps unless the instruction clamps.
#define SATURATING(value, low, high) (clamp ? CLAMPED(value, low, high) : (value))

#define ARITHMETIC(suffix, T, detail, low, high)                                                                       \
    VECTOR_ROW(UNIQUE, "v_add_" suffix, prepare_vector, detail, T, T, T, NONE, SATURATING((int64_t)a + b, low, high),  \
               0)                                                                                                      \
    VECTOR_ROW(UNIQUE, "v_sub_" suffix, prepare_vector, detail, T, T, T, NONE, SATURATING((int64_t)a - b, low, high),  \
               0)                                                                                                      \
    VECTOR2("v_subrev_" suffix, T, T, T, SATURATING((int64_t)b - a, low, high))                                        \
    VECTOR2("v_min_" suffix, T, T, T, LESSER(a, b))                                                                    \
    VECTOR2("v_max_" suffix, T, T, T, GREATER(a, b))                                                                   \
    VECTOR3("v_min3_" suffix, T, T, T, T, LESSER(LESSER(a, b), c))                                                     \
    VECTOR3("v_max3_" suffix, T, T, T, T, GREATER(GREATER(a, b), c))                                                   \
    VECTOR3("v_med3_" suffix, T, T, T, T, CLAMPED(c, LESSER(a, b), GREATER(a, b)))                                     \
    VECTOR3("v_minmax_" suffix, T, T, T, T, GREATER(LESSER(a, b), c))                                                  \
    VECTOR3("v_maxmin_" suffix, T, T, T, T, LESSER(GREATER(a, b), c))

ARITHMETIC("u16", U16, 0, 0, UINT16_MAX)
ARITHMETIC("i16", I16, KEEPS_HALF, INT16_MIN, INT16_MAX)
ARITHMETIC("u32", U32, 0, 0, UINT32_MAX)
ARITHMETIC("i32", I32, 0, INT32_MIN, INT32_MAX)
VECTOR3("v_add3_u32", U32, U32, U32, U32, a + b + c)
VECTOR3("v_xad_u32", U32, U32, U32, U32, (a ^ b) + c)

#define CARRYING(names, C, exact) FLAGGED(names, U32, U32, U32, C, SATURATING(exact, 0, UINT32_MAX), (exact) >> 32 & 1)

CARRYING("v_add_co_u32", NONE, (int64_t)a + b)
CARRYING("v_sub_co_u32", NONE, (int64_t)a - b)
CARRYING("v_subrev_co_u32", NONE, (int64_t)b - a)
CARRYING("v_add_co_ci_u32 v_addc_co_u32", MASK, (int64_t)a + b + c)
CARRYING("v_sub_co_ci_u32 v_subb_co_u32", MASK, (int64_t)a - b - c)
CARRYING("v_subrev_co_ci_u32 v_subbrev_co_u32", MASK, (int64_t)b - a - c)

// ---- Products

static inline int64_t u24(uint32_t value) {
    return value & 0xffffff;
}

static inline int64_t i24(uint32_t value) {
    return (int32_t)(value << 8) >> 8;
}

VECTOR2("v_mul_lo_u16", U16, U16, U16, (uint32_t)a *b)
VECTOR2("v_mul_lo_u32", U32, U32, U32, a *b)
VECTOR2("v_mul_hi_u32", U32, U32, U32, (uint64_t)a *b >> 32)
VECTOR2("v_mul_hi_i32", I32, I32, I32, (int64_t)a *b >> 32)
VECTOR2("v_mul_u32_u24", U32, U32, U32, SATURATING(u24(a) * u24(b), 0, UINT32_MAX))
VECTOR2("v_mul_i32_i24", I32, U32, U32, SATURATING(i24(a) * i24(b), INT32_MIN, INT32_MAX))
VECTOR2("v_mul_hi_u32_u24", U32, U32, U32, u24(a) * u24(b) >> 32)
VECTOR2("v_mul_hi_i32_i24", I32, U32, U32, i24(a) * i24(b) >> 32)
VECTOR3("v_mad_u32_u24", U32, U32, U32, U32, SATURATING(u24(a) * u24(b) + c, 0, UINT32_MAX))
VECTOR3("v_mad_i32_i24", I32, U32, U32, I32, SATURATING(i24(a) * i24(b) + c, INT32_MIN, INT32_MAX))
VECTOR3("v_mad_u16", U16, U16, U16, U16, SATURATING((int64_t)a *b + c, 0, UINT16_MAX))
VECTOR3("v_mad_i16", I16, I16, I16, I16, SATURATING((int64_t)a *b + c, INT16_MIN, INT16_MAX))
VECTOR3("v_mad_u32_u16", U32, U16, U16, U32, SATURATING((int64_t)a *b + c, 0, UINT32_MAX))
VECTOR3("v_mad_i32_i16", I32, I16, I16, I32, SATURATING((int64_t)a *b + c, INT32_MIN, INT32_MAX))
LEGACY("v_mad_legacy_u16", U16, SATURATING((int64_t)a *b + c, 0, UINT16_MAX))
LEGACY("v_mad_legacy_i16", I16, SATURATING((int64_t)a *b + c, INT16_MIN, INT16_MAX))
FLAGGED("v_mad_co_u64_u32 v_mad_u64_u32", U64, U32, U32, U64, (uint64_t)a *b + c, (uint64_t)a *b + c < c)
FLAGGED("v_mad_co_i64_i32 v_mad_i64_i32", U64, I32, I32, I64, (uint64_t)((int64_t)a * b) + c,
        ((__int128)a * b + c) >> 64 & 1)

// `signs` has a bit for each source whose bytes are signed.
static inline int64_t dot_bytes(uint32_t a, uint32_t b, unsigned signs) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += 8)
        sum += (signs & 1 ? (int8_t)(a >> i) : (uint8_t)(a >> i)) * (signs & 2 ? (int8_t)(b >> i) : (uint8_t)(b >> i));
    return sum;
}

VECTOR3("v_dot4_u32_u8", U32, U32, U32, U32, SATURATING(dot_bytes(a, b, 0) + c, 0, UINT32_MAX))
VECTOR3("v_dot4_i32_i8 v_dot4c_i32_i8", I32, U32, U32, I32, SATURATING(dot_bytes(a, b, 3) + c, INT32_MIN, INT32_MAX))
VECTOR3("v_dot4_i32_iu8", I32, U32, U32, I32, SATURATING(dot_bytes(a, b, table) + c, INT32_MIN, INT32_MAX))

static inline int64_t dot_halves(uint32_t a, uint32_t b, bool is_signed) {
    return is_signed ? ((int64_t)(int16_t)a * (int16_t)b) + ((int64_t)(int16_t)(a >> 16) * (int16_t)(b >> 16))
                     : ((int64_t)(uint16_t)a * (uint16_t)b) + ((int64_t)(a >> 16) * (b >> 16));
}

VECTOR3("v_dot2_u32_u16", U32, U32, U32, U32, SATURATING(dot_halves(a, b, false) + c, 0, UINT32_MAX))
VECTOR3("v_dot2_i32_i16 v_dot2c_i32_i16", I32, U32, U32, I32,
        SATURATING(dot_halves(a, b, true) + c, INT32_MIN, INT32_MAX))

// The sum of the differences between parts of `bits` bits.
static inline uint32_t distance(uint32_t a, uint32_t b, unsigned bits) {
    uint32_t sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        uint32_t x = a >> i & low_bits(bits), y = b >> i & low_bits(bits);
        sum += GREATER(x, y) - LESSER(x, y);
    }
    return sum;
}

VECTOR3("v_sad_u8", U32, U32, U32, U32, distance(a, b, 8) + c)
VECTOR3("v_sad_u16", U32, U32, U32, U32, distance(a, b, 16) + c)
VECTOR3("v_sad_u32", U32, U32, U32, U32, distance(a, b, 32) + c)

// ---- Changes of width

VECTOR1("v_cvt_u32_u16", U32, U16, a)
VECTOR1("v_cvt_i32_i16", I32, I16, a)
VECTOR2("v_cvt_pk_u16_u32", U32, U32, U32, LESSER(a, UINT16_MAX) | LESSER(b, UINT16_MAX) << 16)
VECTOR2("v_cvt_pk_i16_i32", U32, I32, I32,
        (uint16_t)CLAMPED(a, INT16_MIN, INT16_MAX) | (uint32_t)CLAMPED(b, INT16_MIN, INT16_MAX) << 16)
VECTOR1("v_sat_pk_u8_i16", U16, I32, CLAMPED((int16_t)a, 0, UINT8_MAX) | CLAMPED(a >> 16, 0, UINT8_MAX) << 8)
