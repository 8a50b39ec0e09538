// The PTX accesses that LLVM cannot write from plain IR: long copies and cache hints.
#include "backend/nvptx/nvptx.h"

#include <string.h>

// ---- Long copies ----
//
// LLVM copies or clears 128 bytes or more by a loop over single bytes, and anything shorter by wide accesses.

enum { LOOPED_BYTES = 128, CHUNK_BYTES = 64, MAX_SPLIT_BYTES = 8192, LENGTH_OPERAND = 2 };

static void advance_operand(Lowering *l, LLVMValueRef call, unsigned operand, uint64_t bytes) {
    LLVMSetOperand(call, operand, ir_offset(l, LLVMGetOperand(call, operand), bytes));
    LLVMRemoveCallSiteEnumAttribute(call, operand + 1, ir_attribute_kind("dereferenceable"));
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, operand + 1, ir_attribute_kind("align"));
    if (align && LLVMGetEnumAttributeValue(align) > CHUNK_BYTES)
        LLVMSetInstrParamAlignment(call, operand + 1, CHUNK_BYTES);
}

static void split_copy(Lowering *l, LLVMValueRef call, unsigned pointer_count) {
    LLVMValueRef length = LLVMGetOperand(call, LENGTH_OPERAND);
    uint64_t size = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : 0;
    if (size < LOOPED_BYTES || size > MAX_SPLIT_BYTES)
        return;
    LLVMPositionBuilderBefore(l->builder, call);
    for (uint64_t at = 0; at < size; at += CHUNK_BYTES) {
        LLVMValueRef chunk = LLVMInstructionClone(call);
        for (unsigned i = 0; i < pointer_count; i++)
            advance_operand(l, chunk, i, at);
        uint64_t left = size - at;
        LLVMSetOperand(chunk, LENGTH_OPERAND, ir_int(LLVMTypeOf(length), left < CHUNK_BYTES ? left : CHUNK_BYTES));
        LLVMInsertIntoBuilder(l->builder, chunk);
    }
    LLVMInstructionEraseFromParent(call);
}

static bool is_named(LLVMValueRef function, const char *prefix) {
    size_t length = 0;
    return strncmp(LLVMGetValueName2(function, &length), prefix, strlen(prefix)) == 0;
}

void nvptx_split_copies(Lowering *l) {
    for (LLVMValueRef callee = LLVMGetFirstFunction(l->module); callee; callee = LLVMGetNextFunction(callee)) {
        bool copies = is_named(callee, "llvm.memcpy.");
        if (!copies && !is_named(callee, "llvm.memset."))
            continue;
        LIST(LLVMValueRef) calls = {0};
        for (LLVMUseRef use = LLVMGetFirstUse(callee); use; use = LLVMGetNextUse(use))
            list_push(l->arena, &calls, LLVMGetUser(use));
        FOR_EACH (call, calls)
            split_copy(l, *call, copies ? 2 : 1);
    }
}

// ---- Cache hints ----

LLVMValueRef nvptx_is_global(Lowering *l, LLVMValueRef pointer) {
    return ir_intrinsic(l, "llvm.nvvm.isspacep.global", NULL, VALUES(pointer));
}

static const char *cache_operator(CacheHint hint) {
    return hint == CACHE_STREAMING ? "cs" : "cg";
}

// The narrowest register has 16 bits.
static LLVMTypeRef register_for(Lowering *l, uint64_t bytes) {
    return ir_int_type(l, bytes < 2 ? 2 : bytes);
}

static char constraint_for(uint64_t bytes) {
    if (bytes <= 2)
        return 'h';
    return bytes == 4 ? 'r' : 'l';
}

// It touches only what its pointer points to. `access` is LLVM's code: 1 for reading, 2 for writing.
static LLVMValueRef confine(Lowering *l, LLVMValueRef call, unsigned access) {
    enum { INACCESSIBLE_MEMORY = 3 << 2 };
    ir_attribute(l, call, IR_FUNCTION, "memory", access | INACCESSIBLE_MEMORY);
    return call;
}

LLVMValueRef nvptx_load_cached(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, CacheHint hint) {
    uint64_t bytes = ir_size(l, type);
    if (bytes < 16) {
        const char *text =
            arena_format(l->arena, "ld.global.%s.b%u $0, [$1];", cache_operator(hint), (unsigned)bytes * 8);
        const char *constraints = arena_format(l->arena, "=%c,l,~{memory}", constraint_for(bytes));
        return ir_resize(l, confine(l, ir_asm(l, text, constraints, register_for(l, bytes), &pointer, 1), 1), type);
    }
    const char *text = arena_format(l->arena, "ld.global.%s.v4.b32 {$0, $1, $2, $3}, [$4];", cache_operator(hint));
    LLVMTypeRef four = LLVMStructTypeInContext(l->context, (LLVMTypeRef[]){l->i32, l->i32, l->i32, l->i32}, 4, false);
    LLVMValueRef words = confine(l, ir_asm(l, text, "=r,=r,=r,=r,l,~{memory}", four, &pointer, 1), 1);
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < 4; i++)
        vector = LLVMBuildInsertElement(l->builder, vector, LLVMBuildExtractValue(l->builder, words, i, ""),
                                        ir_i32(l, i), "");
    return vector;
}

void nvptx_store_cached(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, CacheHint hint) {
    uint64_t bytes = ir_size(l, LLVMTypeOf(value));
    if (bytes < 16) {
        const char *text =
            arena_format(l->arena, "st.global.%s.b%u [$0], $1;", cache_operator(hint), (unsigned)bytes * 8);
        const char *constraints = arena_format(l->arena, "l,%c,~{memory}", constraint_for(bytes));
        LLVMValueRef wide = ir_resize(l, value, register_for(l, bytes));
        confine(l, ir_asm(l, text, constraints, l->void_type, VALUES(pointer, wide)), 2);
        return;
    }
    LLVMValueRef args[5] = {pointer};
    for (unsigned i = 0; i < 4; i++)
        args[1 + i] = LLVMBuildExtractElement(l->builder, value, ir_i32(l, i), "");
    const char *text = arena_format(l->arena, "st.global.%s.v4.b32 [$0], {$1, $2, $3, $4};", cache_operator(hint));
    confine(l, ir_asm(l, text, "l,r,r,r,r,~{memory}", l->void_type, args, COUNT_OF(args)), 2);
}
