// Addresses, loads and stores. One row serves every space: the prefix of an instruction's name chooses that.
#include "runtime/support/fake_model.h"
#include "values.h"

#include <inttypes.h>

// ---- Global memory is the host's own, so an address is checked and then used as it is

typedef struct {
    uintptr_t start;
    size_t bytes;
} Range;

enum { FIXED_RANGES = 2, RANGES = 12 };

static Range ranges[RANGES]; // the module, the dispatch, and the allocations that were used last
static const Range *latest = ranges;

void memory_begin(const Dispatch *dispatch) {
    memset(ranges, 0, sizeof ranges);
    ranges[0] = (Range){(uintptr_t)dispatch->kernel->module->base, dispatch->kernel->module->bytes};
    ranges[1] = (Range){(uintptr_t)dispatch, dispatch_bytes(dispatch->kernel)};
}

static inline bool holds(const Range *range, uint64_t address, unsigned bytes) {
    return address - range->start < range->bytes && address - range->start + bytes <= range->bytes;
}

static const Range *find_range(uint64_t address, unsigned bytes) {
    static unsigned evicted;
    for (unsigned i = 0; i < RANGES; i++)
        if (holds(&ranges[i], address, bytes))
            return &ranges[i];
    Range *range = &ranges[FIXED_RANGES + (evicted++ % (RANGES - FIXED_RANGES))];
    range->start = fake_extent(address, &range->bytes);
    range->bytes = (range->bytes + 3) & ~(size_t)3; // LLVM may load the whole word around a byte
    if (!holds(range, address, bytes))
        stop("%u bytes at %#" PRIx64 " are in no allocation", bytes, address);
    return range;
}

static inline uint8_t *global_at(uint64_t address, unsigned bytes) {
    if (!holds(latest, address, bytes))
        latest = find_range(address, bytes);
    return (uint8_t *)address; // NOLINT(performance-no-int-to-ptr)
}

// ---- Addresses

static inline uint8_t *shared_at(const Wave *wave, uint32_t address, unsigned bytes) {
    if ((uint64_t)address + bytes > wave->ruda->shared_bytes)
        stop("%u bytes at %u are beyond the %u of shared memory", bytes, address, wave->ruda->shared_bytes);
    return wave->ruda->shared + address;
}

static inline uint8_t *scratch_at(const Wave *wave, unsigned lane, uint32_t address, unsigned bytes) {
    if ((uint64_t)address + bytes > wave->scratch_bytes)
        stop("%u bytes at %u are beyond the %u of scratch", bytes, address, wave->scratch_bytes);
    return wave->scratch + ((size_t)lane * wave->scratch_bytes) + address;
}

// Of an address or its base, which are registers or absent.
static inline uint64_t part_of(const Wave *wave, const Operand *operand, unsigned lane) {
    unsigned index = operand->index;
    if (operand->kind == VECTOR_REGISTER)
        return wave->v[index][lane] | (operand->count > 1 ? (uint64_t)wave->v[index + 1][lane] << 32 : 0);
    if (operand->kind == SCALAR_REGISTER)
        return wave->s[index] | (operand->count > 1 ? (uint64_t)wave->s[index + 1] << 32 : 0);
    return operand->value;
}

// Older chips reach scratch through a buffer, whose scalar offset counts the bytes of a whole wave.
static uint8_t *buffer_at(const Wave *wave, const Instruction *instruction, unsigned lane, uint64_t address,
                          unsigned bytes) {
    if ((part_of(wave, &instruction->operands[ACCESS_DESCRIPTOR], 0) & low_bits(48)) != wave->scratch_base)
        stop("the buffer is not this wave's scratch");
    address += part_of(wave, &instruction->operands[ACCESS_BASE], 0) / chip.lanes;
    return scratch_at(wave, lane, (uint32_t)address, bytes);
}

inline uint8_t *memory_at(Wave *wave, const Instruction *instruction, unsigned lane, int64_t offset, unsigned bytes) {
    uint64_t address = part_of(wave, &instruction->operands[ACCESS_ADDRESS], lane);
    Space space = instruction->space;
    if (space == SHARED || (space == FLAT && address >> 32 == SHARED_APERTURE))
        return shared_at(wave, (uint32_t)(address + offset), bytes);
    if (space == BUFFER)
        return buffer_at(wave, instruction, lane, address + offset, bytes);
    address += part_of(wave, &instruction->operands[ACCESS_BASE], lane);
    if (space == SCRATCH || (space == FLAT && address >> 32 == PRIVATE_APERTURE))
        return scratch_at(wave, lane, (uint32_t)(address + offset), bytes);
    return global_at(address + offset, bytes);
}

void prepare_access(Instruction *instruction, bool has_result, bool has_data) {
    Operand written[MAX_OPERANDS], *operands = instruction->operands;
    memcpy(written, operands, sizeof written);
    memset(operands, 0, sizeof written);
    if (instruction->space == BUFFER) {
        operands[has_data ? ACCESS_DATA : ACCESS_RESULT] = written[0];
        operands[ACCESS_ADDRESS] = written[1];
        operands[ACCESS_DESCRIPTOR] = written[2];
        operands[ACCESS_BASE] = written[3];
        return;
    }
    const Operand *next = written;
    if (has_result)
        operands[ACCESS_RESULT] = *next++;
    operands[ACCESS_ADDRESS] = *next++;
    if (has_data)
        operands[ACCESS_DATA] = *next++;
    operands[instruction->space == SHARED ? ACCESS_SECOND : ACCESS_BASE] = *next;
}

// ---- Loads and stores

// A row's `detail` is its size in bytes, and these.
enum { SIZE = 0xff, SIGNED = 0x100, LOW_HALF = 0x200, HIGH_HALF = 0x400, STRIDE_64 = 0x800 };

static inline uint32_t narrow_value(const uint8_t *from, unsigned detail) {
    uint32_t value = (detail & SIZE) == 1 ? from[0] : from[0] | (uint32_t)from[1] << 8;
    return detail & SIGNED ? (uint32_t)sign_extend(value, 8 * (detail & SIZE)) : value;
}

// With error correction, which the CDNA chips have, a load of one half clears the other.
static inline void load_lane(Wave *wave, unsigned index, unsigned lane, const uint8_t *from, unsigned detail) {
    for (unsigned i = 0; i < (detail & SIZE) / 4; i++)
        memcpy(&wave->v[index + i][lane], from + (4 * i), 4);
    if ((detail & SIZE) >= 4)
        return;
    uint32_t value = narrow_value(from, detail), *word = &wave->v[index][lane];
    uint32_t old = is_cdna2_or_later() ? 0 : *word;
    *word = detail & LOW_HALF    ? (old & 0xffff0000) | (uint16_t)value
            : detail & HIGH_HALF ? (uint16_t)old | value << 16
                                 : value;
}

static inline void store_lane(const Wave *wave, unsigned index, unsigned lane, uint8_t *to, unsigned detail) {
    for (unsigned i = 0; i < (detail & SIZE) / 4; i++)
        memcpy(to + (4 * i), &wave->v[index + i][lane], 4);
    for (unsigned i = 0; i < (detail & SIZE) % 4; i++)
        to[i] = (uint8_t)(wave->v[index][lane] >> ((8 * i) + (detail & HIGH_HALF ? 16 : 0)));
}

static void load(Wave *wave, const Instruction *instruction) {
    unsigned detail = (unsigned)instruction->row->detail, index = instruction->operands[ACCESS_RESULT].index;
    FOR_ACTIVE (lane, wave)
        load_lane(wave, index, lane, memory_at(wave, instruction, lane, instruction->modifiers[OFFSET], detail & SIZE),
                  detail);
}

static void store(Wave *wave, const Instruction *instruction) {
    unsigned detail = (unsigned)instruction->row->detail, index = instruction->operands[ACCESS_DATA].index;
    FOR_ACTIVE (lane, wave)
        store_lane(wave, index, lane, memory_at(wave, instruction, lane, instruction->modifiers[OFFSET], detail & SIZE),
                   detail);
}

static uint8_t *one_of_two(Wave *wave, const Instruction *instruction, unsigned lane, Modifier offset) {
    unsigned detail = (unsigned)instruction->row->detail, step = (detail & SIZE) * (detail & STRIDE_64 ? 64 : 1);
    return memory_at(wave, instruction, lane, instruction->modifiers[offset] * step, detail & SIZE);
}

static void load_two(Wave *wave, const Instruction *instruction) {
    unsigned bytes = instruction->row->detail & SIZE, index = instruction->operands[ACCESS_RESULT].index;
    FOR_ACTIVE (lane, wave) {
        const uint8_t *second = one_of_two(wave, instruction, lane, OFFSET1);
        load_lane(wave, index, lane, one_of_two(wave, instruction, lane, OFFSET0), bytes);
        load_lane(wave, index + (bytes / 4), lane, second, bytes);
    }
}

static void store_two(Wave *wave, const Instruction *instruction) {
    unsigned bytes = instruction->row->detail & SIZE;
    const Operand *operands = instruction->operands;
    FOR_ACTIVE (lane, wave) {
        store_lane(wave, operands[ACCESS_DATA].index, lane, one_of_two(wave, instruction, lane, OFFSET0), bytes);
        store_lane(wave, operands[ACCESS_SECOND].index, lane, one_of_two(wave, instruction, lane, OFFSET1), bytes);
    }
}

static void prepare_load(Instruction *instruction) {
    prepare_access(instruction, true, false);
}

static void prepare_store(Instruction *instruction) {
    prepare_access(instruction, false, true);
}

#define LOAD(names, how) ROW(names, prepare_load, load, .detail = (how))
#define STORE(names, how) ROW(names, prepare_store, store, .detail = (how))
#define LOAD_TWO(names, how) ROW(names, prepare_load, load_two, .detail = (how))
#define STORE_TWO(names, how) ROW(names, prepare_store, store_two, .detail = (how))

LOAD("load_u8 load_ubyte read_u8", 1)
LOAD("load_i8 load_sbyte read_i8", 1 | SIGNED)
LOAD("load_u16 load_ushort read_u16", 2)
LOAD("load_i16 load_sshort read_i16", 2 | SIGNED)
LOAD("load_b32 load_dword read_b32", 4)
LOAD("load_b64 load_dwordx2 read_b64", 8)
LOAD("load_b96 load_dwordx3 read_b96", 12)
LOAD("load_b128 load_dwordx4 read_b128", 16)
LOAD("load_d16_u8 load_u8_d16 load_ubyte_d16 read_u8_d16", 1 | LOW_HALF)
LOAD("load_d16_i8 load_i8_d16 load_sbyte_d16 read_i8_d16", 1 | SIGNED | LOW_HALF)
LOAD("load_d16_b16 load_u16_d16 load_short_d16 read_u16_d16", 2 | LOW_HALF)
LOAD("load_d16_hi_u8 load_u8_d16_hi load_ubyte_d16_hi read_u8_d16_hi", 1 | HIGH_HALF)
LOAD("load_d16_hi_i8 load_i8_d16_hi load_sbyte_d16_hi read_i8_d16_hi", 1 | SIGNED | HIGH_HALF)
LOAD("load_d16_hi_b16 load_u16_d16_hi load_short_d16_hi read_u16_d16_hi", 2 | HIGH_HALF)
LOAD_TWO("load_2addr_b32 read2_b32", 4)
LOAD_TWO("load_2addr_b64 read2_b64", 8)
LOAD_TWO("load_2addr_stride64_b32 read2st64_b32", 4 | STRIDE_64)
LOAD_TWO("load_2addr_stride64_b64 read2st64_b64", 8 | STRIDE_64)

STORE("store_b8 store_byte write_b8", 1)
STORE("store_b16 store_short write_b16", 2)
STORE("store_b32 store_dword write_b32", 4)
STORE("store_b64 store_dwordx2 write_b64", 8)
STORE("store_b96 store_dwordx3 write_b96", 12)
STORE("store_b128 store_dwordx4 write_b128", 16)
STORE("store_d16_hi_b8 store_b8_d16_hi store_byte_d16_hi write_b8_d16_hi", 1 | HIGH_HALF)
STORE("store_d16_hi_b16 store_b16_d16_hi store_short_d16_hi write_b16_d16_hi", 2 | HIGH_HALF)
STORE_TWO("store_2addr_b32 write2_b32", 4)
STORE_TWO("store_2addr_b64 write2_b64", 8)
STORE_TWO("store_2addr_stride64_b32 write2st64_b32", 4 | STRIDE_64)
STORE_TWO("store_2addr_stride64_b64 write2st64_b64", 8 | STRIDE_64)

// ---- Scalar loads, which ignore the low bits of each part of an address

static void load_scalar(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    unsigned detail = (unsigned)instruction->row->detail, bytes = detail & SIZE;
    uint64_t aligned = ~(uint64_t)(LESSER(bytes, 4) - 1), offset = part_of(wave, &operands[2], 0);
    uint64_t address = (part_of(wave, &operands[1], 0) & aligned) + (offset & aligned) +
                       ((uint64_t)instruction->modifiers[OFFSET] & aligned);
    const uint8_t *from = global_at(address, bytes);
    if (bytes < 4)
        wave->s[operands[0].index] = narrow_value(from, detail);
    else
        memcpy(&wave->s[operands[0].index], from, bytes);
}

#define LOAD_SCALAR(names, how) ROW(names, NULL, load_scalar, .detail = (how))

LOAD_SCALAR("s_load_u8", 1)
LOAD_SCALAR("s_load_i8", 1 | SIGNED)
LOAD_SCALAR("s_load_u16", 2)
LOAD_SCALAR("s_load_i16", 2 | SIGNED)
LOAD_SCALAR("s_load_b32 s_load_dword", 4)
LOAD_SCALAR("s_load_b64 s_load_dwordx2", 8)
LOAD_SCALAR("s_load_b96", 12)
LOAD_SCALAR("s_load_b128 s_load_dwordx4", 16)
LOAD_SCALAR("s_load_b256 s_load_dwordx8", 32)
LOAD_SCALAR("s_load_b512 s_load_dwordx16", 64)
