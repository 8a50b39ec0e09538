// Instructions that move values between lanes, or between registers that are chosen at run time.
#include "values.h"

static void prepare_words(Instruction *instruction) {
    for (unsigned i = 0; i < instruction->operand_count; i++)
        operand_settle(&instruction->operands[i], U32);
}

static unsigned chosen_lane(const Wave *wave, const Instruction *instruction) {
    return operand_read(wave, &instruction->operands[2], 0) % chip.lanes;
}

static void read_lane(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    scalar_write(wave, &operands[0], operand_read(wave, &operands[1], chosen_lane(wave, instruction)));
}

static void read_first_lane(Wave *wave, const Instruction *instruction) {
    unsigned lane = (unsigned)GREATER(trailing_zeros(read_mask(wave, EXEC)), 0);
    scalar_write(wave, &instruction->operands[0], operand_read(wave, &instruction->operands[1], lane));
}

static void write_lane(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    wave->v[operands[0].index][chosen_lane(wave, instruction)] = (uint32_t)operand_read(wave, &operands[1], 0);
}

// ---- Permutations. A lane that is not active gives 0.

static void offer(const Wave *wave, const Operand *operand, uint32_t offered[MAX_LANES]) {
    memset(offered, 0, MAX_LANES * sizeof *offered);
    FOR_ACTIVE (lane, wave)
        offered[lane] = wave->v[operand->index][lane];
}

static unsigned addressed_lane(const Wave *wave, const Instruction *instruction, unsigned lane) {
    uint32_t byte = wave->v[instruction->operands[1].index][lane] + (uint32_t)instruction->modifiers[OFFSET];
    return byte / 4 & (chip.lanes - 1);
}

static void permute_backwards(Wave *wave, const Instruction *instruction) {
    uint32_t offered[MAX_LANES];
    offer(wave, &instruction->operands[2], offered);
    FOR_ACTIVE (lane, wave)
        wave->v[instruction->operands[0].index][lane] = offered[addressed_lane(wave, instruction, lane)];
}

static void permute_forwards(Wave *wave, const Instruction *instruction) {
    uint32_t sent[MAX_LANES] = {0};
    FOR_ACTIVE (lane, wave)
        sent[addressed_lane(wave, instruction, lane)] = wave->v[instruction->operands[2].index][lane];
    FOR_ACTIVE (lane, wave)
        wave->v[instruction->operands[0].index][lane] = sent[lane];
}

// The pattern is a permutation of each four lanes, or three masks for the number of a lane among 32.
static void swizzle(Wave *wave, const Instruction *instruction) {
    enum { BY_QUADS = 0x8000, OTHER_MODES = 0xc000 };
    uint32_t offered[MAX_LANES], pattern = instruction->first_word & 0xffff;
    if (pattern >= OTHER_MODES)
        stop("this swizzle is not simulated");
    offer(wave, &instruction->operands[1], offered);
    FOR_ACTIVE (lane, wave) {
        uint64_t in_quad = (lane & ~3U) | (pattern >> lane % 4 * 2 & 3);
        uint64_t masked = (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
        wave->v[instruction->operands[0].index][lane] = offered[pattern & BY_QUADS ? in_quad : masked];
    }
}

// Two scalars hold a selector for each of 16 lanes. The row's `detail` is 16 if they select from the other row.
static void permute_rows(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    uint64_t selectors = operand_read(wave, &operands[2], 0) | operand_read(wave, &operands[3], 0) << 32;
    bool fetches_inactive = instruction->modifiers[OP_SEL] & 1, gives_zero = instruction->modifiers[OP_SEL] & 2;
    uint32_t held[MAX_LANES];
    memcpy(held, wave->v[operands[1].index], sizeof held);
    FOR_ACTIVE (lane, wave) {
        uint64_t source = ((lane & ~15U) ^ (unsigned)instruction->row->detail) | (selectors >> lane % 16 * 4 & 15);
        bool is_there = fetches_inactive || read_mask(wave, EXEC) >> source & 1;
        if (is_there || gives_zero)
            wave->v[operands[0].index][lane] = is_there ? held[source] : 0;
    }
}

// ---- Registers

static void write_part(uint32_t *word, const Operand *part, uint64_t value) {
    uint32_t mask = (uint32_t)low_bits(part->bits ? part->bits : 32) << part->shift;
    *word = (*word & ~mask) | ((uint32_t)value << part->shift & mask);
}

static void swap(Wave *wave, const Instruction *instruction) {
    const Operand *a = &instruction->operands[0], *b = &instruction->operands[1];
    FOR_ACTIVE (lane, wave) {
        uint64_t from_a = operand_read(wave, a, lane), from_b = operand_read(wave, b, lane);
        write_part(&wave->v[a->index][lane], a, from_b);
        write_part(&wave->v[b->index][lane], b, from_a);
    }
}

// The row's `detail` is the operand to which M0 is added.
static void move_relative(Wave *wave, const Instruction *instruction) {
    Operand operands[] = {instruction->operands[0], instruction->operands[1]};
    Operand *moved = &operands[instruction->row->detail];
    moved->index = (uint16_t)((moved->index + wave->s[M0]) % VECTOR_REGISTERS);
    FOR_ACTIVE (lane, wave)
        wave->v[operands[0].index][lane] = (uint32_t)operand_read(wave, &operands[1], lane);
}

static void start_indexing(Wave *wave, const Instruction *instruction) {
    wave->s[M0] = operand_read(wave, &instruction->operands[0], 0) & 0xff;
    wave->indexed = (unsigned)instruction->operands[1].value;
}

static void end_indexing(Wave *wave, UNUSED const Instruction *instruction) {
    wave->indexed = 0;
}

ROW("v_readlane_b32", prepare_words, read_lane)
ROW("v_readfirstlane_b32", prepare_words, read_first_lane)
ROW("v_writelane_b32", prepare_words, write_lane)
ROW("ds_bpermute_b32", prepare_words, permute_backwards)
ROW("ds_permute_b32", prepare_words, permute_forwards)
ROW("ds_swizzle_b32", prepare_words, swizzle)
ROW("v_permlane16_b32", prepare_words, permute_rows, .detail = 0)
ROW("v_permlanex16_b32", prepare_words, permute_rows, .detail = 16)
ROW("v_swap_b32 v_swap_b16", prepare_words, swap)
ROW("v_movreld_b32", prepare_words, move_relative, .detail = 0)
ROW("v_movrels_b32", prepare_words, move_relative, .detail = 1)
ROW("s_set_gpr_idx_on", prepare_words, start_indexing)
ROW("s_set_gpr_idx_off", NULL, end_indexing)
