// Keeps the carry out of a 64-bit sum or difference right.
//
// If one term's high word is 0 and the other's is itself a sum, as that of a product is, LLVM folds that sum into the
// addition with carry, whose carry out then counts it too: llvm-project#204362. A carry out is used by saturating
// arithmetic, and by a comparison that LLVM can read as a test for overflow. Their terms' high words are hidden.
#include "backend/amdgpu/amdgpu.h"

static bool has_operand(LLVMValueRef instruction, LLVMValueRef value) {
    return LLVMGetOperand(instruction, 0) == value || LLVMGetOperand(instruction, 1) == value;
}

// Whether `value` is compared with a term of `sum`, or, if a term is constant, with any constant.
static bool is_compared(LLVMValueRef value, LLVMValueRef sum) {
    bool has_constant = LLVMIsConstant(LLVMGetOperand(sum, 0)) || LLVMIsConstant(LLVMGetOperand(sum, 1));
    for (LLVMUseRef use = LLVMIsConstant(value) ? NULL : LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAICmpInst(user) || LLVMGetICmpPredicate(user) >= LLVMIntSGT)
            continue;
        LLVMValueRef other = LLVMGetOperand(user, LLVMGetOperand(user, 0) == value);
        if (has_operand(sum, other) || (has_constant && LLVMIsConstant(other)))
            return true;
    }
    return false;
}

static bool may_use_carry(LLVMValueRef sum) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return is_compared(sum, sum) || is_compared(LLVMGetOperand(sum, 0), sum);
    return amdgpu_calls(sum, "llvm.uadd.") || amdgpu_calls(sum, "llvm.usub.");
}

// A loop's counter, for one, is a phi, and so keeps its form.
static bool may_end_in_sum(LLVMValueRef term) {
    return amdgpu_lane_bits(term) == 64 && LLVMIsAInstruction(term) && !LLVMIsAPHINode(term) && !LLVMIsALoadInst(term) &&
           !LLVMIsAZExtInst(term);
}

void amdgpu_fence_carry(Lowering *l, LLVMValueRef instruction) {
    if (!may_use_carry(instruction))
        return;
    for (unsigned i = 0; i < 2; i++)
        if (may_end_in_sum(LLVMGetOperand(instruction, i)))
            amdgpu_hide_operand(l, instruction, i, HIDE_HIGH);
}
