// Reads the operands and modifiers that LLVM's disassembler prints, such as `v0, -|v[2:3]|, 0x10 clamp op_sel:[0,1]`.
#include "values.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *name;
    Operand operand;
} named_operands[] = {
    {"off", {.kind = ABSENT}},
    {"vcc", {SCALAR_REGISTER, .index = VCC, .count = 2}},
    {"vcc_lo", {SCALAR_REGISTER, .index = VCC, .count = 1}},
    {"vcc_hi", {SCALAR_REGISTER, .index = VCC + 1, .count = 1}},
    {"exec", {SCALAR_REGISTER, .index = EXEC, .count = 2}},
    {"exec_lo", {SCALAR_REGISTER, .index = EXEC, .count = 1}},
    {"exec_hi", {SCALAR_REGISTER, .index = EXEC + 1, .count = 1}},
    {"m0", {SCALAR_REGISTER, .index = M0, .count = 1}},
    {"null", {SCALAR_REGISTER, .index = ZERO, .count = 1}},
    {"src_scc", {SCALAR_REGISTER, .index = SCC, .count = 1}},
    {"flat_scratch", {SCALAR_REGISTER, .index = FLAT_SCRATCH, .count = 2}},
    {"flat_scratch_lo", {SCALAR_REGISTER, .index = FLAT_SCRATCH, .count = 1}},
    {"flat_scratch_hi", {SCALAR_REGISTER, .index = FLAT_SCRATCH + 1, .count = 1}},
    {"src_shared_base", {INTEGER, .value = (uint64_t)SHARED_APERTURE << 32}},
    {"src_private_base", {INTEGER, .value = (uint64_t)PRIVATE_APERTURE << 32}},
    {"gpr_idx(SRC0)", {INTEGER, .value = 1}},
    {"gpr_idx(DST)", {INTEGER, .value = 8}},
};

static const struct {
    const char *prefix;
    OperandKind kind;
    unsigned first;
} register_files[] = {{"v", VECTOR_REGISTER, 0},
                      {"s", SCALAR_REGISTER, 0},
                      {"a", VECTOR_REGISTER, FIRST_AGPR},
                      {"ttmp", SCALAR_REGISTER, TTMP}};

static const char *const modifier_names[MODIFIER_COUNT] = {
    [OFFSET] = "offset",
    [OFFSET0] = "offset0",
    [OFFSET1] = "offset1",
    [CLAMP] = "clamp",
    [MUL] = "mul",
    [DIV] = "div",
    [OP_SEL] = "op_sel",
    [OP_SEL_HI] = "op_sel_hi",
    [NEG_LO] = "neg_lo",
    [NEG_HI] = "neg_hi",
    [DST_SEL] = "dst_sel",
    [DST_UNUSED] = "dst_unused",
    [SRC0_SEL] = "src0_sel",
    [SRC1_SEL] = "src1_sel",
    [BITOP3] = "bitop3",
    [ROW_MASK] = "row_mask",
    [BANK_MASK] = "bank_mask",
    [BOUND_CTRL] = "bound_ctrl",
    [FETCH_INACTIVE] = "fi",
};

// These steer caches, or repeat what the operands say.
static const char *const ignored_modifiers[] = {"glc", "slc", "dlc", "sc0", "sc1", "nt", "th", "scope", "offen"};

// SDWA's parts of a register, as `shift << 8 | bits`, and what becomes of a destination's other bits.
static const struct {
    const char *name;
    int value;
} named_values[] = {{"BYTE_0", 8},
                    {"BYTE_1", 8 << 8 | 8},
                    {"BYTE_2", 16 << 8 | 8},
                    {"BYTE_3", 24 << 8 | 8},
                    {"WORD_0", 16},
                    {"WORD_1", 16 << 8 | 16},
                    {"DWORD", 0},
                    {"UNUSED_PAD", 0},
                    {"UNUSED_SEXT", 1},
                    {"UNUSED_PRESERVE", 2}};

static bool skip(char **text, const char *prefix) {
    size_t length = strlen(prefix);
    bool is_there = strncmp(*text, prefix, length) == 0;
    *text += is_there ? length : 0;
    return is_there;
}

// `7`, `7.h` or `[6:7]`
static void parse_registers(Operand *operand, char *text, unsigned first) {
    bool is_range = skip(&text, "[");
    unsigned long low = strtoul(text, &text, 10), high = is_range ? strtoul(text + 1, &text, 10) : low;
    operand->index = (uint16_t)(first + low);
    operand->count = (uint16_t)(high - low + 1);
    if (text[0] == '.') {
        operand->bits = 16;
        operand->shift = text[1] == 'h' ? 16 : 0;
    }
}

static Operand parse_number(const char *text) {
    static const double inverse_two_pi = 0.15915494309189532; // printed with fewer digits for narrow types
    if (strstr(text, "0x"))
        return (Operand){LITERAL, .value = strtoull(text, NULL, 16)};
    if (!strchr(text, '.'))
        return (Operand){INTEGER, .value = (uint64_t)strtoll(text, NULL, 10)};
    double size = strncmp(text, "0.159", 5) == 0 ? inverse_two_pi
                  : strstr(text, "0.5")          ? 0.5
                                                 : text[text[0] == '-'] - '0';
    return (Operand){REAL, .value = bits_F64(text[0] == '-' ? -size : size)};
}

static Operand parse_bare(char *text) {
    if (isdigit(text[text[0] == '-']))
        return parse_number(text);
    for (size_t i = 0; i < COUNT_OF(register_files); i++) {
        char *rest = text;
        if (skip(&rest, register_files[i].prefix) && (isdigit(rest[0]) || rest[0] == '[')) {
            Operand operand = {.kind = register_files[i].kind};
            parse_registers(&operand, rest, register_files[i].first);
            return operand;
        }
    }
    for (size_t i = 0; i < COUNT_OF(named_operands); i++)
        if (strcmp(named_operands[i].name, text) == 0)
            return named_operands[i].operand;
    stop("the operand `%s` is not simulated", text);
}

static Operand parse_operand(char *text) {
    bool is_negated = skip(&text, "neg(") || (!isdigit(text[1]) && skip(&text, "-"));
    bool is_absolute = skip(&text, "|") || skip(&text, "abs("), is_sign_extended = skip(&text, "sext(");
    skip(&text, "lit(");
    if (!strchr(text, '('))
        text[strcspn(text, "|)")] = '\0';
    Operand operand = parse_bare(text);
    operand.is_negated = is_negated;
    operand.is_absolute = is_absolute;
    operand.is_sign_extended = is_sign_extended;
    return operand;
}

static int32_t parse_value(const char *text) {
    if (text[0] == '[') {
        int32_t bits = 0;
        for (size_t i = 0; text[2 * i] != ']'; i++)
            bits |= (text[(2 * i) + 1] == '1') << i;
        return bits;
    }
    if (!isalpha(text[0]) || strstr(text, "swizzle(")) // a swizzle is simpler to read from its bits
        return (int32_t)strtol(text, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(named_values); i++)
        if (strcmp(named_values[i].name, text) == 0)
            return named_values[i].value;
    stop("the value `%s` is not simulated", text);
}

static void parse_modifier(Instruction *instruction, char *value) {
    const char *name = strsep(&value, ":");
    for (unsigned i = 0; i < MODIFIER_COUNT; i++) {
        if (strcmp(modifier_names[i], name) == 0) {
            instruction->modifiers[i] = value ? parse_value(value) : 1;
            instruction->given |= 1U << i;
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(ignored_modifiers); i++)
        if (strcmp(ignored_modifiers[i], name) == 0)
            return;
    if (!dpp_parse(instruction, name, value))
        stop("the modifier `%s` is not simulated", name);
}

// The operands end with the first word that has no comma after it.
void parse_operands(Instruction *instruction, char *text) {
    bool is_operand = true;
    for (char *word; (word = strsep(&text, " "));) {
        if (!word[0])
            continue;
        if (!is_operand) {
            parse_modifier(instruction, word);
            continue;
        }
        char *last = word + strlen(word) - 1;
        is_operand = *last == ',';
        if (is_operand)
            *last = '\0';
        if (instruction->operand_count == MAX_OPERANDS)
            stop("there are too many operands");
        Operand operand = instruction->operands[instruction->operand_count++] = parse_operand(word);
        if (operand.kind == VECTOR_REGISTER && operand.index < FIRST_AGPR)
            instruction->vgprs = GREATER(instruction->vgprs, (unsigned)operand.index + operand.count);
    }
}
