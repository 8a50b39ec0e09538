// Keeps integer division away from floats.
//
// Where LLVM knows that both operands fit in 24 bits it multiplies by an f32 reciprocal, and from 23 bits on the
// quotient can be 1 too large: llvm-project#201186, #202753 and #209711. At -O0 it also takes an unsigned number with
// many leading ones for a small one: #196418. Hiding the dividend's low word leaves it the division of 32 bits.
#include "backend/amdgpu/amdgpu.h"

// A constant becomes a product or a shift, except that one of 64 bits must be a power of two.
static bool needs_no_division(LLVMValueRef divisor) {
    if (amdgpu_lane_bits(divisor) == 32)
        return LLVMIsConstant(divisor);
    return LLVMIsAConstantInt(divisor) && __builtin_popcountll(LLVMConstIntGetZExtValue(divisor)) == 1;
}

void amdgpu_fence_division(Lowering *l, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool divides = opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
    if (divides && amdgpu_lane_bits(instruction) >= 32 && !needs_no_division(LLVMGetOperand(instruction, 1)))
        amdgpu_hide_operand(l, instruction, 0, HIDE_LOW);
}
