// Keeps LLVM from reasoning through a cast from a vector to a number. No upstream report is known for either fault.
//
// - It folds an operation on a constant into both arms of a select of vectors. The select then has a vector for its
//   condition and numbers for its arms, and gives garbage.
// - It leaves a lane undefined because a mask clears it, and then drops the mask because the lane was known to be 0.
#include "backend/amdgpu/amdgpu.h"

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

// A number that is only stored, or passed between lanes, is safe.
static bool is_computed_with(LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMIsABinaryOperator(LLVMGetUser(use)) || LLVMIsACastInst(LLVMGetUser(use)))
            return true;
    return false;
}

void amdgpu_fence_cast(Lowering *l, LLVMValueRef instruction) {
    LLVMValueRef from = LLVMIsABitCastInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (!from || !is_vector(from) || is_vector(instruction))
        return;
    if (!LLVMIsALoadInst(from) && amdgpu_lane_bits(from) != 1 && is_computed_with(instruction))
        amdgpu_hide_operand(l, instruction, 0, HIDE_LOW | HIDE_HIGH);
}
