// NVIDIA's atomic updates.
//
// LLVM drops the ordering and the scope of an `atomicrmw`, leaving it relaxed at device scope.
#include "backend/nvptx/nvptx.h"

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
