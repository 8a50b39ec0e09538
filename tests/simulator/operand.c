// The values of operands.
#include "values.h"

// A literal has 32 bits: the high ones of an f64. An integer instruction takes a float constant as an f32.
void operand_settle(Operand *operand, Type type) {
    operand->type = type;
    Type stored = operand->is_widened ? F16 : type;
    if (operand->kind == REAL && bits_of(stored) < 64) {
        double real = from_F64(operand->value);
        operand->value = stored == F16 ? bits_F16((c_F16)real) : bits_F32((float)real);
    } else if (operand->kind == LITERAL && operand->value >> 32 == 0) {
        operand->value = stored == F64   ? operand->value << 32
                         : stored == I64 ? (uint64_t)sign_extend(operand->value, 32)
                                         : operand->value;
    }
    if (operand->kind == REAL || operand->kind == LITERAL)
        operand->kind = INTEGER;
}

static inline uint32_t select_part(const Operand *operand, uint32_t word) {
    unsigned above = 32 - operand->bits;
    word = word >> operand->shift << above;
    return operand->is_sign_extended ? (uint32_t)((int32_t)word >> above) : word >> above;
}

// Of the word that holds the sign.
static inline uint32_t sign_bit(const Operand *operand) {
    return bits_of(operand->type) == 16 ? 1U << 15 : 1U << 31;
}

static inline uint32_t apply_signs(const Operand *operand, uint32_t word) {
    uint32_t sign = sign_bit(operand);
    return (word & ~(operand->is_absolute ? sign : 0)) ^ (operand->is_negated ? sign : 0);
}

uint64_t operand_read(const Wave *wave, const Operand *operand, unsigned lane) {
    bool is_wide = bits_of(operand->type) == 64;
    uint32_t low = (uint32_t)operand->value, high = (uint32_t)(operand->value >> 32);
    if (operand->kind == SCALAR_REGISTER) {
        low = wave->s[operand->index];
        high = wave->s[operand->index + is_wide];
    } else if (operand->kind == VECTOR_REGISTER) {
        low = wave->v[operand->index][lane];
        high = wave->v[operand->index + is_wide][lane];
    }
    if (is_wide)
        return low | (uint64_t)apply_signs(operand, high) << 32;
    if (operand->bits)
        low = select_part(operand, low);
    return apply_signs(operand, operand->is_widened ? bits_F32(from_F16(low)) : low);
}

static const uint32_t *spread(uint64_t value, bool is_wide, uint32_t *buffer) {
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        buffer[lane] = (uint32_t)value;
    for (unsigned lane = 0; is_wide && lane < MAX_LANES; lane++)
        buffer[MAX_LANES + lane] = (uint32_t)(value >> 32);
    return buffer;
}

static const uint32_t *modified(Operand operand, const uint32_t *words, uint32_t *restrict buffer) {
    bool is_wide = bits_of(operand.type) == 64;
    memcpy(buffer, words, sizeof *words * MAX_LANES * (1 + is_wide));
    for (unsigned lane = 0; operand.bits && lane < MAX_LANES; lane++)
        buffer[lane] = select_part(&operand, buffer[lane]);
    for (unsigned lane = 0; operand.is_widened && lane < chip.lanes; lane++)
        buffer[lane] = bits_F32(from_F16(buffer[lane]));
    uint32_t *signs = buffer + (is_wide ? MAX_LANES : 0);
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        signs[lane] = apply_signs(&operand, signs[lane]);
    return buffer;
}

// The register itself if that will do, and otherwise `buffer`, which has room for two.
const uint32_t *operand_lanes(const Wave *wave, const Operand *operand, uint32_t *buffer) {
    if (operand->type == NONE)
        return NULL;
    if (operand->type == MASK)
        return memcpy(buffer, &(uint64_t){operand_read(wave, operand, 0)}, sizeof(uint64_t));
    if (operand->kind != VECTOR_REGISTER)
        return spread(operand_read(wave, operand, 0), bits_of(operand->type) == 64, buffer);
    bool is_whole = !operand->bits || (operand->bits == 16 && !operand->shift && bits_of(operand->type) == 16);
    if (is_whole && !operand->is_negated && !operand->is_absolute && !operand->is_widened)
        return wave->v[operand->index];
    return modified(*operand, wave->v[operand->index], buffer);
}

void scalar_write(Wave *wave, const Operand *operand, uint64_t value) {
    unsigned index = operand->index == ZERO ? DISCARDED : operand->index;
    wave->s[index] = (uint32_t)value;
    if (bits_of(operand->type) == 64)
        wave->s[index + 1] = (uint32_t)(value >> 32);
}
