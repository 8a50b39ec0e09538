// Atomic updates. As for loads, one row serves every space, and its names lack that prefix.
#include "values.h"

#include <math.h>

// A compare-and-swap has its new value first, except for the ds_cmpst of older chips.
enum { ONE_VALUE, NEW_FIRST, NEW_SECOND };

static void prepare_atomic(Instruction *instruction) {
    int values = instruction->row->detail;
    Space space = instruction->space;
    if (space == BUFFER)
        stop("the instruction `%s` is not simulated", instruction->text);
    unsigned without_result = space == GLOBAL || (space == SHARED && values != ONE_VALUE) ? 3 : 2;
    prepare_access(instruction, instruction->operand_count > without_result, true);
    Operand *data = &instruction->operands[ACCESS_DATA], *second = &instruction->operands[ACCESS_SECOND];
    if (values != ONE_VALUE && space != SHARED) {
        *second = *data;
        second->index += data->count / 2;
    }
    data->type = second->type = instruction->row->result;
}

static void update(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands, *result = &operands[ACCESS_RESULT];
    unsigned bytes = bits_of(instruction->row->result) / 8;
    FOR_ACTIVE (lane, wave) {
        uint8_t *at = memory_at(wave, instruction, lane, instruction->modifiers[OFFSET], bytes);
        if ((uintptr_t)at % bytes)
            stop("an atomic of %u bytes is not aligned", bytes);
        if ((uintptr_t)(at - wave->scratch) < (size_t)wave->scratch_bytes * chip.lanes)
            stop("an atomic cannot work on scratch");
        uint64_t old = 0;
        memcpy(&old, at, bytes);
        uint64_t updated = instruction->row->update(old, operand_read(wave, &operands[ACCESS_DATA], lane),
                                                    operand_read(wave, &operands[ACCESS_SECOND], lane));
        memcpy(at, &updated, bytes);
        for (unsigned i = 0; i < result->count; i++)
            wave->v[result->index + i][lane] = (uint32_t)(old >> 32 * i);
    }
}

// `value` is an expression in what the memory held, `old`, and the operands `a` and `b`.
#define ATOMIC_ROW(function, names, values, T, value)                                                                  \
    static uint64_t function(uint64_t old_bits, uint64_t a_bits, uint64_t b_bits) {                                    \
        UNUSED c_##T old = from_##T(old_bits), a = from_##T(a_bits), b = from_##T(b_bits);                             \
        return bits_##T(value);                                                                                        \
    }                                                                                                                  \
    ROW(names, prepare_atomic, update, T, .update = function, .detail = (values))

#define ATOMIC(names, T, value) ATOMIC_ROW(UNIQUE, names, ONE_VALUE, T, value)

// `old_suffix` is gfx9's mark of the width.
#define INTEGERS(bits, old_suffix, U, I)                                                                               \
    ATOMIC("swap_b" bits " storexchg_b" bits " wrxchg_b" bits " swap" old_suffix, U, a)                                \
    ATOMIC("add_u" bits " add" old_suffix, U, old + a)                                                                 \
    ATOMIC("sub_u" bits " sub" old_suffix, U, old - a)                                                                 \
    ATOMIC("and_b" bits " and" old_suffix, U, old &a)                                                                  \
    ATOMIC("or_b" bits " or" old_suffix, U, old | a)                                                                   \
    ATOMIC("xor_b" bits " xor" old_suffix, U, old ^ a)                                                                 \
    ATOMIC("min_u" bits " umin" old_suffix, U, LESSER(old, a))                                                         \
    ATOMIC("max_u" bits " umax" old_suffix, U, GREATER(old, a))                                                        \
    ATOMIC("min_i" bits " smin" old_suffix, I, LESSER(old, a))                                                         \
    ATOMIC("max_i" bits " smax" old_suffix, I, GREATER(old, a))                                                        \
    ATOMIC("inc_u" bits " inc" old_suffix, U, old >= a ? 0 : old + 1)                                                  \
    ATOMIC("dec_u" bits " dec" old_suffix, U, old == 0 || old > a ? a : old - 1)                                       \
    ATOMIC_ROW(UNIQUE, "cmpswap_b" bits " cmpstore_b" bits " cmpswap" old_suffix, NEW_FIRST, U, old == b ? a : old)    \
    ATOMIC_ROW(UNIQUE, "cmpst_b" bits, NEW_SECOND, U, old == a ? b : old)

INTEGERS("32", "", U32, I32)
INTEGERS("64", "_x2", U64, I64)

// A NaN loses, and -0 is below 0.
static bool is_below(double a, double b) {
    return a < b || (a == b && signbit(a));
}

#define FLOATS(bits, old_suffix, T)                                                                                    \
    ATOMIC("add_f" bits, T, old + a)                                                                                   \
    ATOMIC("min_num_f" bits " min_f" bits " fmin" old_suffix, T, isnan(old) || is_below(a, old) ? a : old)             \
    ATOMIC("max_num_f" bits " max_f" bits " fmax" old_suffix, T, isnan(old) || is_below(old, a) ? a : old)

FLOATS("32", "", F32)
FLOATS("64", "_x2", F64)

static uint32_t add_f16(uint32_t a, uint32_t b) {
    return bits_F16(from_F16(a) + from_F16(b));
}

static uint32_t add_bf16(uint32_t a, uint32_t b) {
    return nearest_bf16(from_F32(a << 16) + from_F32(b << 16));
}

ATOMIC("pk_add_f16", U32, add_f16(old, a) | add_f16(old >> 16, a >> 16) << 16)
ATOMIC("pk_add_bf16", U32, add_bf16(old, a) | add_bf16(old >> 16, a >> 16) << 16)
