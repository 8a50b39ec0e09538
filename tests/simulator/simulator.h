// A simulator of AMD's GPUs, which stands in for HIP's library in the tests.
//
// LLVM's disassembler turns each instruction into text when it is first reached. Its name finds a Row, which says what
// it computes. Registers, shared memory and scratch start as garbage, every access is checked, and whatever is not
// understood stops the process with a message. There are no caches, no latencies and no reordering of accesses.
#pragma once

#include "runtime/support/hsaco.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// ---- The chip

enum { GFX90A = 0x90a, GFX940 = 0x940, GFX10 = 0x1000, GFX11 = 0x1100, GFX12 = 0x1200 };

typedef struct {
    const char *name;
    unsigned version, shared_bytes, lanes;
    const char *dropped; // instructions whose names start with this do nothing; may be NULL
} Chip;

extern Chip chip;

// Says what went wrong, and at which instruction.
__attribute__((format(printf, 1, 2))) _Noreturn void stop(const char *format, ...);
// Zeroed, aligned for any use, and to be freed with free.
void *allocate(size_t bytes);

// gfx90a and its successors.
static inline bool is_cdna2_or_later(void) {
    return chip.version == GFX90A || (chip.version >= GFX940 && chip.version < GFX10);
}

// ---- Waves

enum { MAX_LANES = 64, FIRST_AGPR = 256, VECTOR_REGISTERS = 512 };

// Scalar registers beyond the numbered ones. Writes to `null` go to DISCARDED, so that it stays 0.
enum { FLAT_SCRATCH = 102, VCC = 106, TTMP = 108, M0 = 124, EXEC = 126, ZERO = 128, DISCARDED = 130, SCC = 132 };
enum { SCALAR_REGISTERS = 134 };

// The high words of flat addresses that lead to shared memory and to scratch.
enum { SHARED_APERTURE = 0x10000, PRIVATE_APERTURE = 0x20000 };

typedef struct {
    uint32_t position[3];
    uint8_t *shared;
    uint32_t shared_bytes;
    unsigned living, arrived; // waves that have not ended, and those of them at the barrier
    uint64_t phase;           // counts the barrier's openings, from 1
} Ruda;

typedef struct {
    _Alignas(64) uint32_t v[VECTOR_REGISTERS][MAX_LANES];
    uint32_t s[SCALAR_REGISTERS];
    uint64_t pc; // of the next instruction
    Ruda *ruda;
    uint8_t *scratch; // `scratch_bytes` for each lane in turn
    uint32_t scratch_bytes;
    uint64_t scratch_base;  // what a buffer descriptor must hold to reach it
    uint64_t arrival_phase; // the ruda's phase when this wave last signalled the barrier
    unsigned indexed;       // s_set_gpr_idx_on: 1 for the first source, 8 for the destination
    bool has_ended, is_waiting, yields;
} Wave;

static inline uint64_t read_mask(const Wave *wave, unsigned index) {
    return wave->s[index] | (chip.lanes == 64 ? (uint64_t)wave->s[index + 1] << 32 : 0);
}

static inline void write_mask(Wave *wave, unsigned index, uint64_t mask) {
    wave->s[index] = (uint32_t)mask;
    if (chip.lanes == 64)
        wave->s[index + 1] = (uint32_t)(mask >> 32);
}

#define FOR_ACTIVE(lane, wave)                                                                                         \
    for (uint64_t left = read_mask(wave, EXEC), lane; left && (lane = __builtin_ctzll(left), true); left &= left - 1)

// ---- Instructions

// How an operand is read. A MASK is a scalar register, or a pair, with a bit for each lane.
typedef enum { NONE, U16, I16, F16, U32, I32, F32, U64, I64, F64, MASK } Type;

static inline unsigned bits_of(Type type) {
    return type == MASK ? chip.lanes : type >= U64 ? 64 : type >= U32 ? 32 : 16;
}

typedef enum { ABSENT, SCALAR_REGISTER, VECTOR_REGISTER, INTEGER, LITERAL, REAL } OperandKind;

typedef struct {
    OperandKind kind;
    Type type;
    uint16_t index, count; // of registers
    uint8_t shift, bits;   // the part of a register that is meant; `bits` is 0 for all of it
    bool is_negated, is_absolute, is_sign_extended;
    bool is_widened; // an f16 that is used as an f32
    uint64_t value;  // of a constant; a REAL holds an f64 until its type is known
} Operand;

// What follows the operands. A list such as op_sel:[0,1] has a bit for each item.
typedef enum {
    OFFSET,
    OFFSET0,
    OFFSET1,
    CLAMP,
    MUL,
    DIV,
    OP_SEL,
    OP_SEL_HI,
    NEG_LO,
    NEG_HI,
    DST_SEL,
    DST_UNUSED,
    SRC0_SEL,
    SRC1_SEL,
    BITOP3,
    ROW_MASK,
    BANK_MASK,
    BOUND_CTRL,
    FETCH_INACTIVE,
    MODIFIER_COUNT
} Modifier;

typedef enum { GLOBAL, FLAT, SCRATCH, BUFFER, SHARED } Space;

enum { MAX_OPERANDS = 6 };

typedef struct Instruction Instruction;
typedef struct Row Row;

struct Instruction {
    void (*execute)(Wave *wave, const Instruction *instruction);
    const Row *row;
    unsigned bytes, vgprs;          // its length, and how many vector registers it needs the kernel to have
    Operand operands[MAX_OPERANDS]; // as written, until the row's `prepare` puts them in the order that it wants
    unsigned operand_count;
    int32_t modifiers[MODIFIER_COUNT];
    unsigned given; // a bit for each modifier that was written
    Space space;
    uint32_t first_word;  // as encoded
    int8_t *source_lanes; // for DPP; otherwise NULL
    Instruction *partner; // computed at the same time: the second of a dual issue, or a packed instruction's high half
    char text[];
};

// ---- Rows

// For 32 lanes from `first`. A value of 64 bits has its high word MAX_LANES words on, and flags follow those.
typedef struct {
    const uint32_t *a, *b, *c;
    unsigned first, table;
    bool clamp;
} Lanes;

typedef uint64_t ScalarFunction(uint64_t a, uint64_t b, uint64_t old, uint32_t *scc);

struct Row {
    const char *names;                         // with spaces between: generations spell one instruction differently
    void (*prepare)(Instruction *instruction); // may be NULL
    void (*execute)(Wave *wave, const Instruction *instruction);
    Type result, sources[3];
    union {
        void (*lanes)(uint32_t *restrict out, const Lanes *in);
        ScalarFunction *scalar;
        uint64_t (*update)(uint64_t old, uint64_t a, uint64_t b);
    };
    int detail; // for `execute`
};

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define UNIQUE JOIN(row_, __COUNTER__)

// The linker gathers every file's rows in one section.
#define ROW(...) static const Row *const UNIQUE __attribute__((used, section("rows"))) = &(const Row){__VA_ARGS__};

// decode.c
Instruction *decode(const uint8_t *code, size_t bytes_left);
void instruction_free(Instruction *instruction);
Instruction *instruction_copy(const Instruction *instruction);

// parse.c: fills in the operands and modifiers from what follows the name.
void parse_operands(Instruction *instruction, char *text);

// dpp.c
bool dpp_parse(Instruction *instruction, const char *name, const char *value); // false if it is no pattern of lanes
uint64_t dpp_gather(const Instruction *instruction, uint64_t active, const uint32_t *from, uint32_t *to);

// operand.c
void operand_settle(Operand *operand, Type type); // gives it its type, and a constant its bits
uint64_t operand_read(const Wave *wave, const Operand *operand, unsigned lane);
const uint32_t *operand_lanes(const Wave *wave, const Operand *operand, uint32_t *buffer);
void scalar_write(Wave *wave, const Operand *operand, uint64_t value);

// vector.c
void prepare_vector(Instruction *instruction);
void prepare_packed(Instruction *instruction);
void prepare_mixed(Instruction *instruction);
void prepare_as_scalar(Instruction *instruction);
void execute_vector(Wave *wave, const Instruction *instruction);

// control.c
void do_nothing(Wave *wave, const Instruction *instruction);

// memory.c: an access has its operands in this order.
enum { ACCESS_RESULT, ACCESS_ADDRESS, ACCESS_DATA, ACCESS_SECOND, ACCESS_BASE, ACCESS_DESCRIPTOR };
void prepare_access(Instruction *instruction, bool has_result, bool has_data);
uint8_t *memory_at(Wave *wave, const Instruction *instruction, unsigned lane, int64_t offset, unsigned bytes);

// ---- Modules and launches

typedef struct {
    uint8_t *base; // the image as loaded
    size_t bytes;
    Instruction **instructions; // for each 4 bytes; NULL until it is first reached
    const char *image;
} Module;

typedef struct {
    Module *module;
    const char *name;
    HsacoKernel about;
    const uint8_t *descriptor;
} Kernel;

typedef struct {
    const Kernel *kernel;
    uint32_t count[3], dim[3], shared_bytes;
    _Alignas(64) uint32_t packet[16]; // hsa_kernel_dispatch_packet_t
    _Alignas(64) uint8_t args[];
} Dispatch;

// module.c
Module *module_load(const char *image);
void module_free(Module *module);
const uint8_t *module_symbol(const Module *module, const char *name);

// launch.c
Dispatch *dispatch_create(const Kernel *kernel, const uint32_t *count, const uint32_t *dim, uint32_t dynamic_bytes,
                          const void *args, size_t size);
size_t dispatch_bytes(const Kernel *kernel);
uint32_t dispatch_scratch_bytes(const Dispatch *dispatch);
unsigned dispatch_vgprs(const Dispatch *dispatch);
void wave_start(Wave *wave, const Dispatch *dispatch, uint32_t first_unit);

// schedule.c
enum { MULTIPROCESSORS = 4 };
void schedule_seed(uint64_t seed);
uint64_t dispatch_run(const Dispatch *dispatch); // gives the number of instructions

// memory.c: forgets what was valid, and makes the dispatch's own memory so.
void memory_begin(const Dispatch *dispatch);
