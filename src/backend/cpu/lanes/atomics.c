// Atomic updates that need fewer locked instructions than there are lanes.
#include "backend/cpu/lanes/internal.h"

typedef struct {
    LLVMOpcode opcode;     // 0 if it is an intrinsic
    const char *name;      // of that, and of the reduction
    bool starts_with_ones; // the identity has all its bits set, or none
    bool is_signed;        // and then the sign flipped
} Update;

static const Update updates[] = {
    [LLVMAtomicRMWBinOpAdd] = {LLVMAdd, "add", false, false},
    [LLVMAtomicRMWBinOpSub] = {LLVMSub, "add", false, false},
    [LLVMAtomicRMWBinOpAnd] = {LLVMAnd, "and", true, false},
    [LLVMAtomicRMWBinOpOr] = {LLVMOr, "or", false, false},
    [LLVMAtomicRMWBinOpXor] = {LLVMXor, "xor", false, false},
    [LLVMAtomicRMWBinOpMax] = {0, "smax", false, true},
    [LLVMAtomicRMWBinOpMin] = {0, "smin", true, true},
    [LLVMAtomicRMWBinOpUMax] = {0, "umax", false, false},
    [LLVMAtomicRMWBinOpUMin] = {0, "umin", true, false},
    [LLVMAtomicRMWBinOpFAdd] = {LLVMFAdd, NULL, false, false},
    [LLVMAtomicRMWBinOpFSub] = {LLVMFSub, NULL, false, false},
};

// NULL for any other instruction, or a swap.
static const Update *update_of(LLVMValueRef instruction) {
    size_t index = LLVMIsAAtomicRMWInst(instruction) ? LLVMGetAtomicRMWBinOp(instruction) : COUNT_OF(updates);
    return index < COUNT_OF(updates) && (updates[index].opcode || updates[index].name) ? &updates[index] : NULL;
}

// A ruda runs on one thread, so its shared memory needs no lock.
LLVMValueRef copy_update(Gang *g, LLVMValueRef instruction, const LLVMValueRef *operands) {
    Lowering *l = g->l;
    const Update *update = update_of(instruction);
    if (!update || !is_in_shared_memory(LLVMGetOperand(instruction, 0)))
        return copy_instruction(g, instruction, operands);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef old = ir_load(l, type, operands[0], 1);
    LLVMValueRef next = update->opcode ? ir_binary(l, update->opcode, old, operands[1])
                                       : ir_intrinsic(l, arena_format(l->arena, "llvm.%s", update->name), type,
                                                      VALUES(old, operands[1]));
    ir_store(l, next, operands[0], 1);
    return old;
}

bool can_pool_update(Gang *g, LLVMValueRef instruction) {
    const Update *update = update_of(instruction);
    return update && update->name && !LLVMGetFirstUse(instruction) && is_uniform(g, LLVMGetOperand(instruction, 0));
}

void emit_pooled_update(Gang *g, LLVMValueRef instruction) {
    Lowering *l = g->l;
    const Update *update = update_of(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    uint64_t sign = (uint64_t)update->is_signed << (LLVMGetIntTypeWidth(type) - 1);
    LLVMValueRef identity = ir_int(type, (update->starts_with_ones ? UINT64_MAX : 0) ^ sign);
    LLVMValueRef lanes = blend(g, g->mask, vector_of(g, LLVMGetOperand(instruction, 1)), spread(g, identity));
    const char *reduction = arena_format(l->arena, "llvm.vector.reduce.%s", update->name);
    LLVMValueRef operands[] = {linear_of(g, LLVMGetOperand(instruction, 0)).base,
                               ir_intrinsic(l, reduction, LLVMTypeOf(lanes), VALUES(lanes))};
    copy_update(g, instruction, operands);
}
