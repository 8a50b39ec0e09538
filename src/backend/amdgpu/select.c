// Keeps a choice between vectors whole.
//
// LLVM folds an operation on a constant into both arms of a select, even through a cast from a vector to a number. The
// select then has a vector for its condition and numbers for its arms, and gives garbage. No upstream report is known.
#include "backend/amdgpu/amdgpu.h"

void amdgpu_fence_select(Lowering *l, LLVMValueRef instruction) {
    LLVMValueRef choice = LLVMIsABitCastInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (!choice || !LLVMIsASelectInst(choice) || LLVMTypeOf(LLVMGetOperand(choice, 0)) == l->i1)
        return;
    if (amdgpu_lane_bits(choice) != 1 && LLVMIsConstant(LLVMGetOperand(choice, 1)) &&
        LLVMIsConstant(LLVMGetOperand(choice, 2)))
        amdgpu_hide_operand(l, choice, 1, HIDE_LOW);
}
