// Scalar instructions on integers and bits.
#include "values.h"

#include <stdlib.h>

// Once prepared, an instruction has its operands in this order.
enum { RESULT, FIRST_SOURCE, SECOND_SOURCE };

static void prepare_scalar(Instruction *instruction) {
    const Row *row = instruction->row;
    Operand *operands = instruction->operands;
    if (row->result == NONE) {
        memmove(&operands[FIRST_SOURCE], operands, 2 * sizeof *operands);
        operands[RESULT] = (Operand){SCALAR_REGISTER, .index = DISCARDED};
    }
    operand_settle(&operands[RESULT], row->result);
    operand_settle(&operands[FIRST_SOURCE], row->sources[0]);
    operand_settle(&operands[SECOND_SOURCE], row->sources[1]);
}

// No scalar instruction has a modifier, and each row cuts its sources to size.
static inline uint64_t value_of(const Wave *wave, const Operand *operand) {
    if (operand->kind != SCALAR_REGISTER)
        return operand->value;
    return wave->s[operand->index] | (uint64_t)wave->s[operand->index + 1] << 32;
}

static void execute_scalar(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    uint64_t a = value_of(wave, &operands[FIRST_SOURCE]), b = value_of(wave, &operands[SECOND_SOURCE]);
    scalar_write(wave, &operands[RESULT], instruction->row->scalar(a, b, value_of(wave, operands), &wave->s[SCC]));
}

// The second source is EXEC, which gets the result. The destination gets what EXEC held.
static void execute_saving(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands, exec = {SCALAR_REGISTER, operands[RESULT].type, .index = EXEC};
    uint64_t before = value_of(wave, &exec);
    scalar_write(wave, &exec, instruction->row->scalar(value_of(wave, &operands[1]), before, 0, &wave->s[SCC]));
    scalar_write(wave, &operands[RESULT], before);
}

// `value` is an expression in the sources `a` and `b`, the destination's `old` value and `scc`. `flag` is the new SCC,
// and may use the result `r` too.
#define SCALAR_ROW(function, names, R, A, B, value, flag)                                                              \
    static uint64_t function(uint64_t a_bits, uint64_t b_bits, uint64_t old_bits, uint32_t *flag_bit) {                \
        UNUSED c_##A a = from_##A(a_bits);                                                                             \
        UNUSED c_##B b = from_##B(b_bits);                                                                             \
        UNUSED c_##R old = from_##R(old_bits);                                                                         \
        UNUSED uint32_t scc = *flag_bit;                                                                               \
        c_##R r = (c_##R)(value);                                                                                      \
        *flag_bit = flag;                                                                                              \
        return bits_##R(r);                                                                                            \
    }                                                                                                                  \
    ROW(names, prepare_scalar, execute_scalar, R, {A, B}, {.scalar = function})

#define SCALAR(...) SCALAR_ROW(UNIQUE, __VA_ARGS__)
#define TEST(names, A, B, flag) SCALAR(names, NONE, A, B, 0, flag)

// ---- Moves and logic

#define SAVING_ROW(function, name, suffix, T, value)                                                                   \
    SCALAR_ROW(function, name "_" suffix, T, T, T, value, r != 0)                                                      \
    ROW(name "_saveexec_" suffix, prepare_scalar, execute_saving, T, {T, T}, {.scalar = function})

#define LOGIC(...) SAVING_ROW(UNIQUE, __VA_ARGS__)

#define BITS(suffix, T, width)                                                                                         \
    LOGIC("s_and", suffix, T, a &b)                                                                                    \
    LOGIC("s_or", suffix, T, a | b)                                                                                    \
    LOGIC("s_xor", suffix, T, a ^ b)                                                                                   \
    LOGIC("s_nand", suffix, T, ~(a & b))                                                                               \
    LOGIC("s_nor", suffix, T, ~(a | b))                                                                                \
    LOGIC("s_xnor", suffix, T, ~(a ^ b))                                                                               \
    LOGIC("s_and_not0", suffix, T, ~a &b)                                                                              \
    LOGIC("s_and_not1", suffix, T, a & ~b)                                                                             \
    LOGIC("s_or_not0", suffix, T, ~a | b)                                                                              \
    LOGIC("s_or_not1", suffix, T, a | ~b)                                                                              \
    LOGIC("s_andn1", suffix, T, ~a &b)                                                                                 \
    LOGIC("s_andn2", suffix, T, a & ~b)                                                                                \
    LOGIC("s_orn1", suffix, T, ~a | b)                                                                                 \
    LOGIC("s_orn2", suffix, T, a | ~b)                                                                                 \
    SCALAR("s_not_" suffix, T, T, NONE, ~a, r != 0)                                                                    \
    SCALAR("s_mov_" suffix, T, T, NONE, a, scc)                                                                        \
    SCALAR("s_cmov_" suffix, T, T, NONE, scc ? a : old, scc)                                                           \
    SCALAR("s_cselect_" suffix, T, T, T, scc ? a : b, scc)                                                             \
    SCALAR("s_lshl_" suffix, T, T, U32, a << b % width, r != 0)                                                        \
    SCALAR("s_lshr_" suffix, T, T, U32, a >> b % width, r != 0)                                                        \
    SCALAR("s_bfm_" suffix, T, U32, U32, low_bits(a % width) << b % width, scc)                                        \
    SCALAR("s_brev_" suffix, T, T, NONE, reverse_bits(a) >> (64 - width), scc)                                         \
    SCALAR("s_bitset0_" suffix, T, U32, NONE, old & ~(UINT64_C(1) << a % width), scc)                                  \
    SCALAR("s_bitset1_" suffix, T, U32, NONE, old | UINT64_C(1) << a % width, scc)                                     \
    SCALAR("s_bcnt0_i32_" suffix, I32, T, NONE, width - __builtin_popcountll(a), r != 0)                               \
    SCALAR("s_bcnt1_i32_" suffix, I32, T, NONE, __builtin_popcountll(a), r != 0)                                       \
    SCALAR("s_ctz_i32_" suffix " s_ff1_i32_" suffix, I32, T, NONE, trailing_zeros(a), scc)                             \
    SCALAR("s_ff0_i32_" suffix, I32, T, NONE, trailing_zeros(~a), scc)                                                 \
    TEST("s_bitcmp0_" suffix, T, U32, !(a >> b % width & 1))                                                           \
    TEST("s_bitcmp1_" suffix, T, U32, a >> b % width & 1)

BITS("b32", U32, 32)
BITS("b64", U64, 64)
SCALAR("s_movk_i32", I32, I16, NONE, a, scc)
SCALAR("s_cmovk_i32", I32, I16, NONE, scc ? a : old, scc)
SCALAR("s_sext_i32_i8", I32, U32, NONE, sign_extend(a, 8), scc)
SCALAR("s_sext_i32_i16", I32, U32, NONE, sign_extend(a, 16), scc)
SCALAR("s_ashr_i32", I32, I32, U32, a >> b % 32, r != 0)
SCALAR("s_ashr_i64", I64, I64, U32, a >> b % 64, r != 0)
SCALAR("s_bfe_u32", U32, U32, U32, a >> b % 32 & low_bits(b >> 16 & 0x7f), r != 0)
SCALAR("s_bfe_u64", U64, U64, U32, a >> b % 64 & low_bits(b >> 16 & 0x7f), r != 0)
SCALAR("s_bfe_i32", I32, I32, U32, sign_extend(a >> b % 32, b >> 16 & 0x7f), r != 0)
SCALAR("s_bfe_i64", I64, I64, U32, sign_extend(a >> b % 64, b >> 16 & 0x7f), r != 0)
SCALAR("s_clz_i32_u32 s_flbit_i32_b32", I32, U32, NONE, leading_zeros(a, 32), scc)
SCALAR("s_clz_i32_u64 s_flbit_i32_b64", I32, U64, NONE, leading_zeros(a, 64), scc)
SCALAR("s_cls_i32 s_flbit_i32", I32, I32, NONE, leading_signs(a, 32), scc)
SCALAR("s_cls_i32_i64 s_flbit_i32_i64", I32, I64, NONE, leading_signs(a, 64), scc)
SCALAR("s_pack_ll_b32_b16", U32, U32, U32, (a & 0xffff) | b << 16, scc)
SCALAR("s_pack_lh_b32_b16", U32, U32, U32, (a & 0xffff) | (b & 0xffff0000), scc)
SCALAR("s_pack_hl_b32_b16", U32, U32, U32, a >> 16 | b << 16, scc)
SCALAR("s_pack_hh_b32_b16", U32, U32, U32, a >> 16 | (b & 0xffff0000), scc)

// ---- Arithmetic

// SCC tells whether the exact result did not fit.
#define EXACT(names, R, A, B, value) SCALAR(names, R, A, B, value, r != (value))

EXACT("s_add_co_u32 s_add_u32", U32, U32, U32, (int64_t)a + b)
EXACT("s_sub_co_u32 s_sub_u32", U32, U32, U32, (int64_t)a - b)
EXACT("s_add_co_i32 s_add_i32", I32, I32, I32, (int64_t)a + b)
EXACT("s_sub_co_i32 s_sub_i32", I32, I32, I32, (int64_t)a - b)
EXACT("s_add_co_ci_u32 s_addc_u32", U32, U32, U32, (int64_t)a + b + scc)
EXACT("s_sub_co_ci_u32 s_subb_u32", U32, U32, U32, (int64_t)a - b - scc)
EXACT("s_addk_co_i32 s_addk_i32", I32, I16, NONE, (int64_t)old + a)
EXACT("s_lshl1_add_u32", U32, U32, U32, ((int64_t)a << 1) + b)
EXACT("s_lshl2_add_u32", U32, U32, U32, ((int64_t)a << 2) + b)
EXACT("s_lshl3_add_u32", U32, U32, U32, ((int64_t)a << 3) + b)
EXACT("s_lshl4_add_u32", U32, U32, U32, ((int64_t)a << 4) + b)
SCALAR("s_add_u64", U64, U64, U64, a + b, scc)
SCALAR("s_sub_u64", U64, U64, U64, a - b, scc)
SCALAR("s_mul_u64", U64, U64, U64, a *b, scc)
SCALAR("s_mul_i32", U32, U32, U32, a *b, scc)
SCALAR("s_mulk_i32", I32, I16, NONE, (int64_t)old *a, scc)
SCALAR("s_mul_hi_u32", U32, U32, U32, (uint64_t)a *b >> 32, scc)
SCALAR("s_mul_hi_i32", I32, I32, I32, (int64_t)a *b >> 32, scc)
SCALAR("s_abs_i32", I32, I32, NONE, llabs(a), r != 0)
SCALAR("s_absdiff_i32", I32, U32, U32, llabs((int32_t)(a - b)), r != 0)
SCALAR("s_min_u32", U32, U32, U32, LESSER(a, b), a < b)
SCALAR("s_min_i32", I32, I32, I32, LESSER(a, b), a < b)
SCALAR("s_max_u32", U32, U32, U32, GREATER(a, b), a > b)
SCALAR("s_max_i32", I32, I32, I32, GREATER(a, b), a > b)

// ---- Comparisons

#define TESTS(prefix, suffix, A, B)                                                                                    \
    TEST(prefix "_lt_" suffix, A, B, a < b)                                                                            \
    TEST(prefix "_le_" suffix, A, B, a <= b)                                                                           \
    TEST(prefix "_eq_" suffix, A, B, a == b)                                                                           \
    TEST(prefix "_lg_" suffix, A, B, a != b)                                                                           \
    TEST(prefix "_ge_" suffix, A, B, a >= b)                                                                           \
    TEST(prefix "_gt_" suffix, A, B, a > b)

TESTS("s_cmp", "u32", U32, U32)
TESTS("s_cmp", "i32", I32, I32)
TESTS("s_cmp", "u64", U64, U64)
TESTS("s_cmpk", "u32", U32, U16)
TESTS("s_cmpk", "i32", I32, I16)

// ---- Registers that M0 chooses

// The row's `detail` is the operand to which M0 is added.
static void move_relative(Wave *wave, const Instruction *instruction) {
    Operand operands[] = {instruction->operands[RESULT], instruction->operands[FIRST_SOURCE]};
    Operand *moved = &operands[instruction->row->detail];
    moved->index = (uint16_t)((moved->index + wave->s[M0]) % EXEC);
    scalar_write(wave, &operands[RESULT], value_of(wave, &operands[FIRST_SOURCE]));
}

ROW("s_movreld_b32", prepare_scalar, move_relative, U32, {U32}, .detail = RESULT)
ROW("s_movreld_b64", prepare_scalar, move_relative, U64, {U64}, .detail = RESULT)
ROW("s_movrels_b32", prepare_scalar, move_relative, U32, {U32}, .detail = FIRST_SOURCE)
ROW("s_movrels_b64", prepare_scalar, move_relative, U64, {U64}, .detail = FIRST_SOURCE)
