// Classifies arguments as section 3.2.3 of the x86-64 psABI does, for the C types that a generated header declares.
//
// Those are simpler than C's: nothing is packed, a vector is a struct of lanes, and a half is a uint16_t.
#include "backend/object/c_abi.h"

enum { INTEGER_REGISTERS = 6, SSE_REGISTERS = 8 };

static void mark(WordClass *words, uint64_t offset, uint64_t size, WordClass class) {
    for (uint64_t word = offset / C_ABI_WORD_BYTES; word * C_ABI_WORD_BYTES < offset + size; word++)
        if (words[word] < class)
            words[word] = class;
}

static void classify(WordClass *words, const Type *type, uint64_t offset) {
    if (type->size == 0)
        return;
    switch (type->kind) {
    case TYPE_FLOAT:
        mark(words, offset, type->size, type->size >= sizeof(float) ? WORD_SSE : WORD_INTEGER);
        break;
    case TYPE_ATOMIC:
        classify(words, type->element, offset);
        break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        for (uint64_t i = 0; i < type->length; i++)
            classify(words, type->element, offset + (i * type->element->size));
        break;
    case TYPE_ENUM:
    case TYPE_TUPLE:
    case TYPE_STRUCT:
        if (type->kind == TYPE_ENUM)
            mark(words, offset, TYPE_TAG_BYTES, WORD_INTEGER);
        FOR_EACH (variant, type->variants)
            FOR_EACH (field, *variant)
                classify(words, field->type, offset + field->offset);
        break;
    default:
        mark(words, offset, type->size, WORD_INTEGER);
    }
}

// An argument is never split: if its words do not all fit, it goes on the stack and leaves the registers to later ones.
static CArgument take_registers(CRegisters *taken, CArgument argument) {
    CRegisters after = *taken;
    for (int i = 0; i < C_ABI_MAX_WORDS; i++) {
        after.integer += argument.words[i] == WORD_INTEGER;
        after.sse += argument.words[i] == WORD_SSE;
    }
    argument.on_stack = after.integer > INTEGER_REGISTERS || after.sse > SSE_REGISTERS;
    if (!argument.on_stack)
        *taken = after;
    return argument;
}

CArgument c_abi_large(uint64_t size, uint64_t align) {
    return (CArgument){.size = size, .align = align, .on_stack = true};
}

CArgument c_abi_value(CRegisters *taken, const Type *type) {
    if (type->size > (uint64_t)C_ABI_MAX_WORDS * C_ABI_WORD_BYTES)
        return c_abi_large(type->size, type->align);
    CArgument argument = {.size = type->size, .align = type->align};
    classify(argument.words, type, 0);
    return take_registers(taken, argument);
}

CArgument c_abi_word(CRegisters *taken) {
    CArgument argument = {.size = C_ABI_WORD_BYTES, .align = C_ABI_WORD_BYTES, .words = {WORD_INTEGER}};
    return take_registers(taken, argument);
}

const Fields *c_abi_nullable(const Type *type) {
    if (type->kind != TYPE_ENUM || type->variants.count != 2)
        return NULL;
    const Fields *variants = type->variants.items;
    const Fields *full = variants[0].count ? &variants[0] : &variants[1];
    bool has_one_field = variants[0].count + variants[1].count == 1;
    return has_one_field && full->items[0].type->kind == TYPE_REF ? full : NULL;
}
