// How a C caller passes a stub's arguments: the System V ABI for x86-64, which is the only host.
#pragma once

#include "sema/type.h"

enum { C_ABI_WORD_BYTES = 8, C_ABI_MAX_WORDS = 2 };

// In rising order of strength: a word that holds several things has the strongest class among them.
typedef enum { WORD_PADDING, WORD_SSE, WORD_INTEGER } WordClass;

// One argument: either on the stack, or a register for each 8-byte word that is not padding.
typedef struct {
    uint64_t size, align;
    bool on_stack;
    WordClass words[C_ABI_MAX_WORDS];
} CArgument;

// The registers that earlier arguments took. Start with it zeroed.
typedef struct {
    unsigned integer, sse;
} CRegisters;

// The next argument is a C value with the layout of `type`, whose size is not 0.
CArgument c_abi_value(CRegisters *taken, const Type *type);

// The next argument is a pointer or a size_t.
CArgument c_abi_word(CRegisters *taken);

// The next argument is a struct too large for registers.
CArgument c_abi_large(uint64_t size, uint64_t align);

// A parameter such as `Option<&T>` is the reference itself, with NULL for the empty variant. Returns the other variant,
// or NULL for any other type.
const Fields *c_abi_nullable(const Type *type);
