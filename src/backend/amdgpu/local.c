// Keeps the address of a local out of a generic pointer's arithmetic.
//
// SIFoldOperands can simplify that to a copy of a frame index, on which copy propagation crashes. No upstream report is
// known. Such pointers are rare: they come from a choice between references.
#include "backend/amdgpu/amdgpu.h"

enum { SPACE_PRIVATE = 5 };

void amdgpu_fence_local(Lowering *l, LLVMValueRef instruction) {
    LLVMValueRef local = LLVMIsAAddrSpaceCastInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (!local || !LLVMIsAInstruction(local) || ir_space(local) != SPACE_PRIVATE)
        return;
    LLVMPositionBuilderBefore(l->builder, instruction);
    LLVMValueRef address = LLVMBuildPtrToInt(l->builder, local, l->i32, "");
    LLVMValueRef pointer = LLVMBuildIntToPtr(l->builder, address, LLVMTypeOf(local), "");
    LLVMSetOperand(instruction, 0, pointer);
    amdgpu_hide_operand(l, pointer, 0, HIDE_LOW);
}
