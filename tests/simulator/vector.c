// Runs a vector row: every lane is computed, and those that are active are written.
#include "values.h"

// Once prepared, an instruction has its operands in this order.
enum { RESULT, FLAG, FIRST_SOURCE };
enum { UNUSED_PAD, UNUSED_SEXT, UNUSED_PRESERVE };

static const Operand vcc = {SCALAR_REGISTER, .index = VCC, .count = 2};

// ---- Preparing

// A source that is not written is VCC if it is a mask, and otherwise the destination, as in v_fmac.
static void arrange(Instruction *instruction) {
    const Row *row = instruction->row;
    Operand written[MAX_OPERANDS], *operands = instruction->operands;
    memcpy(written, operands, sizeof written);
    unsigned next = 0, count = instruction->operand_count;
    operands[RESULT] = row->result != NONE ? written[next++] : (Operand){0};
    bool has_flag = (row->detail & WRITES_FLAGS) && (row->result != NONE || count > 2);
    operands[FLAG] = has_flag ? written[next++] : (Operand){0};
    for (unsigned i = 0; i < 3; i++)
        operands[FIRST_SOURCE + i] = row->sources[i] == NONE   ? (Operand){0}
                                     : next < count            ? written[next++]
                                     : row->sources[i] == MASK ? vcc
                                                               : written[RESULT];
    if (next < count)
        stop("`%s` has more operands than its row", instruction->text);
}

static void settle(Instruction *instruction) {
    instruction->operands[RESULT].type = instruction->row->result;
    instruction->operands[FLAG].type = MASK;
    for (unsigned i = 0; i < 3; i++)
        operand_settle(&instruction->operands[FIRST_SOURCE + i], instruction->row->sources[i]);
}

static void choose_half(Operand *operand, bool is_high) {
    operand->bits = 16;
    operand->shift = is_high ? 16 : 0;
}

static void choose_part(Operand *operand, int32_t selection) {
    if (selection) {
        operand->bits = (uint8_t)selection;
        operand->shift = (uint8_t)(selection >> 8);
    }
}

// op_sel has a bit for each source that is written, and then one for the destination.
static void choose_halves(Instruction *instruction) {
    const Row *row = instruction->row;
    Operand *operands = instruction->operands;
    unsigned selected = (unsigned)instruction->modifiers[OP_SEL], count = instruction->operand_count - 1;
    for (unsigned i = 0; i < 3 && i < count; i++)
        if (selected >> i & 1 && !operands[FIRST_SOURCE + i].bits)
            choose_half(&operands[FIRST_SOURCE + i], true);
    bool keeps = chip.version >= GFX10 || (row->detail & KEEPS_HALF) || selected;
    if (bits_of(row->result) == 16 && keeps && !(instruction->given & 1U << DST_SEL)) {
        if (!operands[RESULT].bits)
            choose_half(&operands[RESULT], selected >> count & 1);
        instruction->modifiers[DST_UNUSED] = UNUSED_PRESERVE;
    }
}

void prepare_vector(Instruction *instruction) {
    arrange(instruction);
    choose_halves(instruction);
    choose_part(&instruction->operands[RESULT], instruction->modifiers[DST_SEL]);
    choose_part(&instruction->operands[FIRST_SOURCE], instruction->modifiers[SRC0_SEL]);
    choose_part(&instruction->operands[FIRST_SOURCE + 1], instruction->modifiers[SRC1_SEL]);
    if (instruction->given & 1U << NEG_LO) // which sources of a dot product are signed
        instruction->modifiers[BITOP3] = instruction->modifiers[NEG_LO];
    settle(instruction);
}

static void choose_packed_part(Operand *operand, Type type, bool is_high) {
    if (bits_of(type) == 16)
        choose_half(operand, is_high);
    else if (operand->kind == SCALAR_REGISTER || operand->kind == VECTOR_REGISTER)
        operand->index += is_high;
    else if (is_high && operand->value)
        stop("the high half of a packed constant is not simulated");
}

static void become_half(Instruction *half, bool is_high) {
    const int32_t *modifiers = half->modifiers;
    unsigned selected = !is_high ? modifiers[OP_SEL] : half->given & 1U << OP_SEL_HI ? modifiers[OP_SEL_HI] : ~0;
    for (unsigned i = 0; i < 3 && half->row->sources[i] != NONE; i++) {
        choose_packed_part(&half->operands[FIRST_SOURCE + i], half->row->sources[i], selected >> i & 1);
        half->operands[FIRST_SOURCE + i].is_negated = modifiers[is_high ? NEG_HI : NEG_LO] >> i & 1;
    }
    choose_packed_part(&half->operands[RESULT], half->row->result, is_high);
    half->modifiers[DST_UNUSED] = UNUSED_PRESERVE;
    settle(half);
}

// v_pk_mov_b32 takes one word from each of its sources.
static void become_moves(Instruction *low) {
    Operand *operands = low->operands, second = operands[2];
    low->operand_count--;
    arrange(low);
    Instruction *high = low->partner = instruction_copy(low);
    high->operands[FIRST_SOURCE] = second;
    high->modifiers[OP_SEL_HI] = low->modifiers[OP_SEL] >> 1;
    high->given |= 1U << OP_SEL_HI;
}

void prepare_packed(Instruction *instruction) {
    if (instruction->row->sources[1] == NONE) {
        become_moves(instruction);
    } else {
        arrange(instruction);
        instruction->partner = instruction_copy(instruction);
    }
    become_half(instruction, false);
    become_half(instruction->partner, true);
}

// v_fma_mix: op_sel_hi tells which sources are f16. The row's name tells which half of the destination is written.
void prepare_mixed(Instruction *instruction) {
    arrange(instruction);
    for (unsigned i = 0; i < 3; i++) {
        Operand *source = &instruction->operands[FIRST_SOURCE + i];
        source->is_widened = instruction->modifiers[OP_SEL_HI] >> i & 1;
        if (source->is_widened)
            choose_half(source, source->shift || instruction->modifiers[OP_SEL] >> i & 1);
    }
    if (instruction->row->result == F16) {
        choose_half(&instruction->operands[RESULT], strstr(instruction->row->names, "mixhi"));
        instruction->modifiers[DST_UNUSED] = UNUSED_PRESERVE;
    }
    settle(instruction);
}

// ---- Running

static double real_at(const uint32_t *out, Type type, unsigned lane) {
    return type == F16 ? (double)get_F16(out, lane) : type == F32 ? get_F32(out, lane) : get_F64(out, lane);
}

static void scale_and_clamp(const Instruction *instruction, uint32_t *out) {
    const int32_t *modifiers = instruction->modifiers;
    Type type = instruction->row->result;
    for (unsigned lane = 0; lane < chip.lanes && (type == F16 || type == F32 || type == F64); lane++) {
        double value = real_at(out, type, lane) * (modifiers[MUL] ? modifiers[MUL] : modifiers[DIV] ? 0.5 : 1);
        if (modifiers[CLAMP])
            value = value > 0 ? LESSER(value, 1) : 0;
        if (type == F16)
            put_F16(out, lane, (c_F16)value);
        else if (type == F32)
            put_F32(out, lane, (float)value);
        else
            put_F64(out, lane, value);
    }
}

// Gives the lanes that are to be written.
static uint64_t compute(const Wave *wave, const Instruction *instruction, uint64_t active, uint32_t *out) {
    _Alignas(64) uint32_t buffers[4][2 * MAX_LANES];
    const Operand *sources = &instruction->operands[FIRST_SOURCE];
    Lanes in = {operand_lanes(wave, &sources[0], buffers[0]), operand_lanes(wave, &sources[1], buffers[1]),
                operand_lanes(wave, &sources[2], buffers[2]), .table = (unsigned)instruction->modifiers[BITOP3],
                .clamp = instruction->modifiers[CLAMP]};
    if (wave->indexed & 1)
        in.a = wave->v[(sources[0].index + (wave->s[M0] & 0xff)) % VECTOR_REGISTERS];
    if (instruction->source_lanes) {
        active = dpp_gather(instruction, active, in.a, buffers[3]);
        in.a = buffers[3];
    }
    for (in.first = 0; in.first < chip.lanes; in.first += 32)
        if ((uint32_t)(active >> in.first))
            instruction->row->lanes(out, &in);
    if (instruction->given & (1U << CLAMP | 1U << MUL | 1U << DIV))
        scale_and_clamp(instruction, out);
    return active;
}

static inline void merge(uint32_t *restrict to, const uint32_t *restrict from, uint64_t active) {
    for (; active; active >>= 32, to += 32, from += 32) {
        uint32_t half = (uint32_t)active;
        for (unsigned lane = 0; lane < 32; lane++) {
            uint32_t chosen = -(half >> lane & 1);
            to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
        }
    }
}

static void place_part(const Instruction *instruction, const uint32_t *old, uint32_t *restrict out) {
    unsigned bits = instruction->operands[RESULT].bits, shift = instruction->operands[RESULT].shift;
    int32_t unused = instruction->modifiers[DST_UNUSED];
    uint32_t part = (uint32_t)low_bits(bits) << shift, kept = unused == UNUSED_PRESERVE ? ~part : 0;
    uint32_t written = unused == UNUSED_SEXT ? ~0U : part;
    for (unsigned lane = 0; lane < MAX_LANES; lane++) {
        uint32_t extended = (uint32_t)((int32_t)(out[lane] << (32 - bits)) >> (32 - bits));
        out[lane] = (extended << shift & written) | (old[lane] & kept);
    }
}

static uint64_t gather_flags(const uint32_t *flags, uint64_t active) {
    uint64_t mask = 0;
    for (unsigned first = 0; first < chip.lanes; first += 32, flags += 32) {
        uint32_t half = 0;
        for (unsigned lane = 0; lane < 32; lane++)
            half |= (flags[lane] & 1) << lane;
        mask |= (uint64_t)half << first;
    }
    return mask & active;
}

static void commit(Wave *wave, const Instruction *instruction, uint64_t active, uint32_t *out) {
    const Operand *result = &instruction->operands[RESULT];
    if (result->type != NONE) {
        unsigned index = (result->index + (wave->indexed & 8 ? wave->s[M0] & 0xff : 0)) % VECTOR_REGISTERS;
        if (result->bits)
            place_part(instruction, wave->v[index], out);
        merge(wave->v[index], out, active);
        if (result->type >= U64)
            merge(wave->v[index + 1], out + MAX_LANES, active);
    }
    if (!(instruction->row->detail & WRITES_FLAGS))
        return;
    uint64_t flags = gather_flags(out + FLAGS, active);
    if (instruction->operands[FLAG].kind != ABSENT)
        scalar_write(wave, &instruction->operands[FLAG], flags);
    if (instruction->row->detail & WRITES_EXEC)
        write_mask(wave, EXEC, flags);
}

void execute_vector(Wave *wave, const Instruction *instruction) {
    static _Alignas(64) uint32_t out[2][RESULT_WORDS];
    uint64_t active = compute(wave, instruction, read_mask(wave, EXEC), out[0]);
    if (instruction->partner)
        compute(wave, instruction->partner, active, out[1]);
    commit(wave, instruction, active, out[0]);
    if (instruction->partner)
        commit(wave, instruction->partner, active, out[1]);
}

// ---- Scalar floats, which compute what the vector instruction of the same name does

static void execute_as_scalar(Wave *wave, const Instruction *instruction) {
    static uint32_t out[RESULT_WORDS];
    compute(wave, instruction, 1, out);
    if (instruction->row->result == NONE)
        wave->s[SCC] = out[FLAGS];
    else
        scalar_write(wave, &instruction->operands[RESULT], out[0]);
}

void prepare_as_scalar(Instruction *instruction) {
    if (!strstr(instruction->text, "_f32") && !strstr(instruction->text, "_f16"))
        stop("the instruction `%s` is not simulated", instruction->text);
    arrange(instruction);
    settle(instruction);
    instruction->execute = execute_as_scalar;
}
