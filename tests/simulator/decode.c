// From an instruction's bytes to its row, by way of LLVM's disassembler.
#include "values.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_TEXT = 256, SLOTS = 8192 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chose the names
extern const Row *const __start_rows[], *const __stop_rows[];

static struct {
    const char *name;
    size_t length;
    const Row *row;
} slots[SLOTS];

static size_t slot_of(const char *name, size_t length) {
    size_t slot = 0;
    for (size_t i = 0; i < length; i++)
        slot = (slot * 31) + (unsigned char)name[i];
    for (slot %= SLOTS; slots[slot].row; slot = (slot + 1) % SLOTS)
        if (slots[slot].length == length && memcmp(slots[slot].name, name, length) == 0)
            break;
    return slot;
}

static void add_row(const Row *row) {
    for (const char *name = row->names; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " "), slot = slot_of(name, length);
        if (slots[slot].row)
            stop("two rows are called %.*s", (int)length, name);
        slots[slot].name = name;
        slots[slot].length = length;
        slots[slot].row = row;
        name += length;
    }
}

static const Row *find(const char *prefix, const char *rest) {
    char name[MAX_TEXT];
    return slots[slot_of(name, (size_t)(stpcpy(stpcpy(name, prefix), rest) - name))].row;
}

static LLVMDisasmContextRef start(void) {
    for (const Row *const *row = __start_rows; row != __stop_rows; row++)
        add_row(*row);
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    return LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", chip.name, NULL, 0, NULL, NULL);
}

// Parts of a name that tell how an instruction is encoded, or what its operands tell too.
static void shorten(char *name) {
    static const char *const parts[] = {"_e32", "_e64", "_sdwa", "_dpp", "_dual", "_nc", "_rtn", "_atomic"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *part = strstr(name, parts[i]);
        if (part)
            memmove(part, part + strlen(parts[i]), strlen(part + strlen(parts[i])) + 1);
    }
}

// Families that take their rows from another: `v_pk_add_f16` is `v_add_f16` twice.
static const struct {
    const char *prefix, *instead;
    void (*prepare)(Instruction *instruction); // in place of the row's own
    Space space;
} families[] = {
    {"global_", "", NULL, GLOBAL},
    {"flat_", "", NULL, FLAT},
    {"scratch_", "", NULL, SCRATCH},
    {"buffer_", "", NULL, BUFFER},
    {"ds_", "", NULL, SHARED},
    {"v_pk_", "v_", prepare_packed, GLOBAL},
    {"v_s_", "v_", prepare_as_scalar, GLOBAL},
    {"s_", "v_", prepare_as_scalar, GLOBAL},
};

typedef void Prepare(Instruction *instruction);

static Prepare *choose_row(Instruction *instruction, const char *name) {
    instruction->row = find("", name);
    if (instruction->row)
        return instruction->row->prepare;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        size_t length = strlen(families[i].prefix);
        bool is_member = strncmp(name, families[i].prefix, length) == 0;
        instruction->row = is_member ? find(families[i].instead, name + length) : NULL;
        if (instruction->row) {
            instruction->space = families[i].space;
            return families[i].prepare ? families[i].prepare : instruction->row->prepare;
        }
    }
    stop("the instruction `%s` is not simulated", instruction->text);
}

static Instruction *create(const char *text) {
    Instruction *instruction = allocate(sizeof *instruction + strlen(text) + 1);
    memcpy(instruction->text, text, strlen(text) + 1);
    return instruction;
}

static Instruction *decode_text(char *text) {
    Instruction *instruction = create(text);
    char *name = strsep(&text, " ");
    bool is_dropped = chip.dropped && strncmp(name, chip.dropped, strlen(chip.dropped)) == 0;
    shorten(name);
    Prepare *prepare = choose_row(instruction, name);
    instruction->execute = is_dropped ? do_nothing : instruction->row->execute;
    if (instruction->execute == do_nothing)
        return instruction;
    parse_operands(instruction, text);
    if (prepare)
        prepare(instruction);
    return instruction;
}

Instruction *decode(const uint8_t *code, size_t bytes_left) {
    static LLVMDisasmContextRef disassembler;
    if (!disassembler)
        disassembler = start();
    char text[MAX_TEXT];
    size_t bytes = LLVMDisasmInstruction(disassembler, (uint8_t *)code, bytes_left, 0, text, sizeof text);
    if (!bytes)
        stop("there is no instruction here");
    char *second = strstr(text, " :: ");
    if (second)
        *second = '\0';
    Instruction *instruction = decode_text(text + strspn(text, "\t "));
    if (second) {
        instruction->partner = decode_text(second + strlen(" :: "));
        instruction->vgprs = GREATER(instruction->vgprs, instruction->partner->vgprs);
    }
    instruction->bytes = (unsigned)bytes;
    memcpy(&instruction->first_word, code, sizeof instruction->first_word);
    return instruction;
}

Instruction *instruction_copy(const Instruction *instruction) {
    Instruction *copy = create(instruction->text);
    memcpy(copy, instruction, offsetof(Instruction, text));
    return copy;
}

void instruction_free(Instruction *instruction) {
    if (!instruction)
        return;
    free(instruction->source_lanes);
    free(instruction->partner);
    free(instruction);
}
