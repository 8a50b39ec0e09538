// MFMA and WMMA, for products with 16 x 16 sums.
//
// Lane `l` holds line `l % 16` of each operand: a row of A, or a column of B. The groups of 16 lanes share out its K
// items, except on gfx11, where each group holds them all. Sums are exact and rounded once; a card's may differ.
#include "values.h"

#include <math.h>

enum { SIDE = 16, MAX_DEPTH = 64 };

typedef enum { HALF, BRAIN, SINGLE, SIGNED_BYTE, CHOSEN_BYTE, E4M3, E5M2 } Format;

// A row's `detail`.
#define SHAPE(depth, a, b) ((depth) << 8 | (b) << 4 | (a))

static double from_e4m3(uint32_t bits) {
    unsigned exponent = bits >> 3 & 15, fraction = bits & 7;
    double size = (bits & 0x7f) == 0x7f ? NAN
                  : exponent            ? ldexp(8 + fraction, (int)exponent - 10)
                                        : ldexp(fraction, -9);
    return bits & 0x80 ? -size : size;
}

static double item_value(uint32_t bits, Format format, bool is_signed) {
    switch (format) {
    case HALF:
        return (float)from_F16(bits);
    case BRAIN:
        return from_F32(bits << 16);
    case SINGLE:
        return from_F32(bits);
    case E4M3:
        return from_e4m3(bits);
    case E5M2:
        return (float)from_F16(bits << 8);
    default:
        return format == SIGNED_BYTE || is_signed ? (int8_t)bits : (uint8_t)bits;
    }
}

static bool is_gfx11(void) {
    return chip.version >= GFX11 && chip.version < GFX12;
}

// `which` is 0 for A and 1 for B.
static void read_lines(const Wave *wave, const Instruction *instruction, unsigned which, double lines[][MAX_DEPTH]) {
    unsigned detail = (unsigned)instruction->row->detail, depth = detail >> 8;
    Format format = detail >> 4 * which & 15;
    unsigned bytes = format == SINGLE ? 4 : format <= BRAIN ? 2 : 1;
    unsigned per_lane = is_gfx11() ? depth : depth * SIDE / chip.lanes;
    for (unsigned line = 0; line < SIDE; line++) {
        for (unsigned k = 0; k < depth; k++) {
            unsigned lane = line + (SIDE * (k / per_lane)), byte = k % per_lane * bytes;
            const uint32_t *words = wave->v[instruction->operands[1 + which].index + (byte / 4)];
            if (is_gfx11() && words[lane] != words[lane + SIDE])
                stop("the halves of the wave hold different operands");
            lines[line][k] =
                item_value(words[lane] >> byte % 4 * 8, format, instruction->modifiers[NEG_LO] >> which & 1);
        }
    }
}

static void multiply(Wave *wave, const Instruction *instruction) {
    if (read_mask(wave, EXEC) != low_bits(chip.lanes))
        stop("a matrix instruction needs the whole wave");
    double a[SIDE][MAX_DEPTH], b[SIDE][MAX_DEPTH];
    read_lines(wave, instruction, 0, a);
    read_lines(wave, instruction, 1, b);
    uint32_t sums[SIDE][MAX_LANES];
    unsigned count = instruction->operands[0].count, depth = (unsigned)instruction->row->detail >> 8;
    bool is_float = instruction->row->result == F32;
    Operand before = instruction->operands[3];
    for (unsigned nth = 0; nth < count; nth++, before.index++) {
        for (unsigned lane = 0; lane < chip.lanes; lane++) {
            unsigned row = is_gfx11() ? (2 * nth) + (lane / SIDE) : (lane / SIDE * count) + nth;
            uint64_t bits = operand_read(wave, &before, lane);
            double sum = is_float ? (double)from_F32(bits) : from_I32(bits);
            for (unsigned k = 0; k < depth; k++)
                sum += a[row][k] * b[lane % SIDE][k];
            sums[nth][lane] = is_float ? bits_F32((float)sum) : (uint32_t)(int64_t)sum;
        }
    }
    for (unsigned nth = 0; nth < count; nth++)
        memcpy(wave->v[instruction->operands[0].index + nth], sums[nth], chip.lanes * sizeof **sums);
}

static void prepare_matrix(Instruction *instruction) {
    unsigned understood = instruction->row->result == I32 ? 1U << NEG_LO : 0;
    bool is_ocp = chip.version >= 0x950 || (instruction->row->detail & 15) < E4M3;
    if (instruction->given & ~understood || !is_ocp)
        stop("the instruction `%s` is not simulated", instruction->text);
    operand_settle(&instruction->operands[3], instruction->row->result);
}

#define MATRIX(names, Sum, depth, a, b) ROW(names, prepare_matrix, multiply, Sum, .detail = SHAPE(depth, a, b))

MATRIX("v_mfma_f32_16x16x4_f32 v_mfma_f32_16x16x4f32", F32, 4, SINGLE, SINGLE)
MATRIX("v_mfma_f32_16x16x16_f16 v_mfma_f32_16x16x16f16 v_wmma_f32_16x16x16_f16", F32, 16, HALF, HALF)
MATRIX("v_mfma_f32_16x16x16_bf16 v_mfma_f32_16x16x16bf16_1k v_wmma_f32_16x16x16_bf16", F32, 16, BRAIN, BRAIN)
MATRIX("v_mfma_f32_16x16x8bf16", F32, 8, BRAIN, BRAIN)
MATRIX("v_mfma_i32_16x16x16i8", I32, 16, SIGNED_BYTE, SIGNED_BYTE)
MATRIX("v_mfma_i32_16x16x32_i8", I32, 32, SIGNED_BYTE, SIGNED_BYTE)
MATRIX("v_wmma_i32_16x16x16_iu8", I32, 16, CHOSEN_BYTE, CHOSEN_BYTE)
MATRIX("v_mfma_f32_16x16x32_fp8_fp8", F32, 32, E4M3, E4M3)
MATRIX("v_mfma_f32_16x16x32_fp8_bf8", F32, 32, E4M3, E5M2)
MATRIX("v_mfma_f32_16x16x32_bf8_fp8", F32, 32, E5M2, E4M3)
MATRIX("v_mfma_f32_16x16x32_bf8_bf8", F32, 32, E5M2, E5M2)
MATRIX("v_wmma_f32_16x16x16_fp8_fp8", F32, 16, E4M3, E4M3)
MATRIX("v_wmma_f32_16x16x16_fp8_bf8", F32, 16, E4M3, E5M2)
MATRIX("v_wmma_f32_16x16x16_bf8_fp8", F32, 16, E5M2, E4M3)
MATRIX("v_wmma_f32_16x16x16_bf8_bf8", F32, 16, E5M2, E5M2)
