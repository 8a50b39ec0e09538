// The PTX accesses that LLVM cannot write from plain IR: long copies, cache hints and ordered atomics.
#include "backend/nvptx.h"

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

// ---- Atomics ----
//
// LLVM drops the ordering and the scope of an `atomicrmw`, leaving it relaxed at device scope.

// The operation and type of an `atom` instruction, or NULL if there is none.
static const char *atom_operation(Lowering *l, const AtomicUpdate *update) {
    static const char *const names[] = {
        [BUILTIN_ATOMIC_SWAP] = "exch", [BUILTIN_ATOMIC_ADD] = "add", [BUILTIN_ATOMIC_SUB] = "add",
        [BUILTIN_ATOMIC_MIN] = "min",   [BUILTIN_ATOMIC_MAX] = "max", [BUILTIN_ATOMIC_AND] = "and",
        [BUILTIN_ATOMIC_OR] = "or",     [BUILTIN_ATOMIC_XOR] = "xor",
    };
    const Type *type = update->type;
    bool is_extreme = update->kind == BUILTIN_ATOMIC_MIN || update->kind == BUILTIN_ATOMIC_MAX;
    if (type->size < 4 || (is_extreme && type->kind == TYPE_FLOAT))
        return NULL;
    char letter = 'b';
    if (update->kind == BUILTIN_ATOMIC_ADD || update->kind == BUILTIN_ATOMIC_SUB)
        letter = type->kind == TYPE_FLOAT ? 'f' : 'u';
    else if (is_extreme)
        letter = type->is_signed ? 's' : 'u';
    return arena_format(l->arena, "%s.%c%u", names[update->kind], letter, (unsigned)type->size * 8);
}

// The instruction's name up to its operation. The fence that it may need is emitted here.
static const char *begin_atom(Lowering *l, const AtomicUpdate *update) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel", "acq_rel"};
    static const char *const scopes[] = {"cta", "gpu", "sys"};
    static const char *const spaces[] = {[0] = "", [SPACE_GLOBAL] = ".global", [SPACE_SHARED] = ".shared"};
    if (update->order == ORDER_SEQ_CST)
        lower_fence(l, ORDER_SEQ_CST, update->scope);
    return arena_format(l->arena, "atom.%s.%s%s", orders[update->order], scopes[update->scope],
                        spaces[ir_space(update->pointer)]);
}

// There is no instruction that subtracts.
static LLVMValueRef atom_operand(Lowering *l, const AtomicUpdate *update) {
    if (update->kind != BUILTIN_ATOMIC_SUB)
        return update->operand;
    return (type_lane(update->type)->kind == TYPE_FLOAT ? LLVMBuildFNeg : LLVMBuildNeg)(l->builder, update->operand,
                                                                                        "");
}

static LLVMValueRef ordered_atom(Lowering *l, const AtomicUpdate *update, const char *operation) {
    LLVMValueRef operand = atom_operand(l, update);
    const char *text = arena_format(l->arena, "%s.%s $0, [$1], $2;", begin_atom(l, update), operation);
    const char *constraints = update->type->size == 4 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
    LLVMTypeRef bits = ir_int_type(l, update->type->size);
    LLVMValueRef old = ir_asm(l, text, constraints, bits, VALUES(update->pointer, ir_bitcast(l, operand, bits)));
    return ir_bitcast(l, old, LLVMTypeOf(operand));
}

static bool is_private(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) != NULL;
}

// A compare-exchange keeps its ordering and scope, so it serves a float; a narrow integer gets fences.
static LLVMValueRef update_in_hardware(Lowering *l, const AtomicUpdate *update) {
    if (update->order == ORDER_RELAXED && update->scope != SCOPE_SYSTEM)
        return lower_atomic_update(l, update, false);
    const char *operation = atom_operation(l, update);
    if (operation)
        return ordered_atom(l, update, operation);
    if (update->order != ORDER_ACQUIRE)
        lower_fence(l, update->order, update->scope);
    AtomicUpdate relaxed = *update;
    relaxed.order = ORDER_RELAXED;
    LLVMValueRef old = lower_atomic_update(l, &relaxed, true);
    if (update->order != ORDER_RELEASE)
        lower_fence(l, update->order, update->scope);
    return old;
}

static LLVMValueRef add_floats(Lowering *l, const AtomicUpdate *update) {
    enum { VECTOR_ATOM_VERSION = 81 };
    unsigned count = (unsigned)update->type->length;
    LLVMValueRef operand = atom_operand(l, update), args[5] = {update->pointer};
    for (unsigned i = 0; i < count; i++)
        args[1 + i] = ir_lane(l, operand, i);
    const char *rest =
        count == 2 ? "v2.f32.add {$0, $1}, [$2], {$3, $4}" : "v4.f32.add {$0, $1, $2, $3}, [$4], {$5, $6, $7, $8}";
    const char *constraints = count == 2 ? "=f,=f,l,f,f,~{memory}" : "=f,=f,=f,=f,l,f,f,f,f,~{memory}";
    LLVMTypeRef all =
        LLVMStructTypeInContext(l->context, (LLVMTypeRef[]){l->f32, l->f32, l->f32, l->f32}, count, false);
    const char *text = arena_format(l->arena, "%s.%s;", begin_atom(l, update), rest);
    LLVMValueRef olds = ir_asm(l, text, constraints, all, args, 1 + count);
    for (unsigned i = 0; i < count; i++)
        operand = LLVMBuildInsertElement(l->builder, operand, LLVMBuildExtractValue(l->builder, olds, i, ""),
                                         ir_i32(l, i), "");
    l->isa_version = VECTOR_ATOM_VERSION;
    return operand;
}

static LLVMValueRef update_by_exchange(Lowering *l, const AtomicUpdate *update) {
    return lower_atomic_update(l, update, true);
}

// An f32 addition in global memory flushes subnormals. With an operand this large, none can matter or result.
static LLVMValueRef add_keeping_subnormals(Lowering *l, const AtomicUpdate *update, AtomicWay *large, AtomicWay *tiny) {
    if (lower_is_fast_math(l))
        return large(l, update);
    LLVMTypeRef type = LLVMTypeOf(update->operand);
    LLVMValueRef magnitude = ir_intrinsic(l, "llvm.fabs", type, VALUES(update->operand));
    LLVMValueRef is_large = LLVMBuildFCmp(l->builder, LLVMRealUGE, magnitude, ir_float(type, 0x1p-100), "");
    if (type != l->f32)
        is_large = ir_intrinsic(l, "llvm.vector.reduce.and", LLVMTypeOf(is_large), VALUES(is_large));
    LLVMBasicBlockRef arms[] = {ir_block(l, "large"), ir_block(l, "tiny")};
    LLVMBasicBlockRef added = ir_block(l, "added");
    ir_branch_likely(l, is_large, arms[0], arms[1]);
    LLVMValueRef olds[2];
    for (unsigned i = 0; i < 2; i++) {
        ir_enter(l, arms[i]);
        olds[i] = (i == 0 ? large : tiny)(l, update);
        arms[i] = LLVMGetInsertBlock(l->builder);
        ir_jump(l, added);
    }
    ir_enter(l, added);
    LLVMValueRef old = LLVMBuildPhi(l->builder, type, "");
    LLVMAddIncoming(old, olds, arms, 2);
    return old;
}

LLVMValueRef nvptx_atomic_update(Lowering *l, const AtomicUpdate *update) {
    if (is_private(update->pointer)) // `atom` cannot reach it, and LLVM uses plain accesses
        return lower_atomic_update(l, update, false);
    bool adds = update->kind == BUILTIN_ATOMIC_ADD || update->kind == BUILTIN_ATOMIC_SUB;
    bool flushes = adds && LLVMTypeOf(update->operand) == l->f32 && ir_space(update->pointer) != SPACE_SHARED;
    return flushes ? add_keeping_subnormals(l, update, update_in_hardware, update_by_exchange)
                   : update_in_hardware(l, update);
}

LLVMValueRef nvptx_atomic_update_vector(Lowering *l, const AtomicUpdate *update) {
    enum { SM_90 = 90 };
    if ((update->kind != BUILTIN_ATOMIC_ADD && update->kind != BUILTIN_ATOMIC_SUB) || is_private(update->pointer))
        return NULL;
    Primitive lane = update->type->element->primitive;
    uint64_t count = update->type->length;
    bool is_recent = l->target->facts.arch >= SM_90;
    if (count == 2 && (lane == PRIMITIVE_F16 || (lane == PRIMITIVE_BF16 && is_recent)))
        return ordered_atom(l, update, lane == PRIMITIVE_F16 ? "add.noftz.f16x2" : "add.noftz.bf16x2");
    if (lane == PRIMITIVE_F32 && (count == 2 || count == 4) && is_recent && ir_space(update->pointer) == SPACE_GLOBAL)
        return add_keeping_subnormals(l, update, add_floats, lower_atomic_lanes);
    return NULL;
}
