// Data-parallel primitives: a modifier by which each lane takes a vector instruction's first source from another lane.
//
// A row is 16 lanes and a bank 4. The pattern is worked out once, when the instruction is decoded.
#include "values.h"

#include <stdlib.h>

enum { ROW_LANES = 16, BANK_LANES = 4, NO_LANE = -1 };

static int in_row(int lane, int place) {
    return place >= 0 && place < ROW_LANES ? (lane & -ROW_LANES) + place : NO_LANE;
}

// Item `nth` of a list such as `[1,0,3,2]`.
static int item(const char *list, int nth) {
    return list[1 + (2 * nth)] - '0';
}

typedef struct {
    const char *name;
    int (*source)(int lane, int place, int n, const char *text);
} Pattern;

// `source` is an expression in the `lane`, its `place` in its row, and the modifier's value: `n`, or its `text`.
#define PATTERN(name, source)                                                                                          \
    static int name(UNUSED int lane, UNUSED int place, UNUSED int n, UNUSED const char *text) {                        \
        return source;                                                                                                 \
    }

PATTERN(quad_perm, (lane & ~3) + item(text, lane % 4))
PATTERN(dpp8, (lane & ~7) + item(text, lane % 8))
PATTERN(row_shl, in_row(lane, place + n))
PATTERN(row_shr, in_row(lane, place - n))
PATTERN(row_ror, in_row(lane, (place - n) & (ROW_LANES - 1)))
PATTERN(row_mirror, lane ^ 15)
PATTERN(row_half_mirror, lane ^ 7)
PATTERN(row_share, in_row(lane, n))
PATTERN(row_xmask, lane ^ n)
PATTERN(row_bcast, lane <= n ? NO_LANE : n == 15 ? (lane & -ROW_LANES) - 1 : n)
PATTERN(wave_shl, lane + 1 < MAX_LANES ? lane + 1 : NO_LANE)
PATTERN(wave_shr, lane - 1)
PATTERN(wave_rol, (lane + 1) % MAX_LANES)
PATTERN(wave_ror, (lane + MAX_LANES - 1) % MAX_LANES)

static const Pattern patterns[] = {
    {"quad_perm", quad_perm}, {"dpp8", dpp8},
    {"row_shl", row_shl},     {"row_shr", row_shr},
    {"row_ror", row_ror},     {"row_mirror", row_mirror},
    {"row_share", row_share}, {"row_half_mirror", row_half_mirror},
    {"row_xmask", row_xmask}, {"row_newbcast", row_share},
    {"row_bcast", row_bcast}, {"wave_shl", wave_shl},
    {"wave_shr", wave_shr},   {"wave_rol", wave_rol},
    {"wave_ror", wave_ror},
};

bool dpp_parse(Instruction *instruction, const char *name, const char *value) {
    const Pattern *pattern = patterns;
    while (pattern < patterns + COUNT_OF(patterns) && strcmp(pattern->name, name) != 0)
        pattern++;
    if (pattern == patterns + COUNT_OF(patterns))
        return false;
    int n = value ? (int)strtol(value, NULL, 0) : 0;
    instruction->source_lanes = allocate(MAX_LANES);
    for (int lane = 0; lane < MAX_LANES; lane++)
        instruction->source_lanes[lane] = (int8_t)pattern->source(lane, lane % ROW_LANES, n, value);
    // dpp8 has none of these modifiers, and acts as if it had.
    instruction->modifiers[ROW_MASK] = instruction->modifiers[BANK_MASK] = 0xf;
    instruction->modifiers[BOUND_CTRL] = pattern->source == dpp8;
    return true;
}

// A lane whose source is missing or not active gets 0 with bound_ctrl, and otherwise sits the instruction out.
uint64_t dpp_gather(const Instruction *instruction, uint64_t active, const uint32_t *from, uint32_t *to) {
    const int32_t *modifiers = instruction->modifiers;
    bool is_wide = bits_of(instruction->row->sources[0]) == 64;
    uint64_t written = 0;
    for (unsigned lane = 0; lane < chip.lanes; lane++) {
        int source = (int)instruction->source_lanes[lane];
        bool is_there = source != NO_LANE && (modifiers[FETCH_INACTIVE] || active >> source & 1);
        for (unsigned word = 0; word <= is_wide; word++)
            to[(word * MAX_LANES) + lane] = is_there ? from[(word * MAX_LANES) + source] : 0;
        bool is_enabled = modifiers[ROW_MASK] >> lane / ROW_LANES & modifiers[BANK_MASK] >> lane / BANK_LANES % 4 & 1;
        written |= (uint64_t)(is_enabled && (is_there || modifiers[BOUND_CTRL])) << lane;
    }
    return written & active;
}
