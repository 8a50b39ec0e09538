// Keeps the signs of zeros, and the handling of NaNs, where LLVM selects one instruction for several operations.
#include "backend/amdgpu/amdgpu.h"

// The pattern that packs a variable f16 with a constant 0 takes -0 too, and gives 0. No upstream report is known.
// Such a lane may come from any constant, by conversion or rounding, so the constant part of a vector is hidden.
void amdgpu_fence_packing(Lowering *l, LLVMValueRef instruction) {
    if (!LLVMIsAInsertElementInst(instruction) && !LLVMIsAShuffleVectorInst(instruction))
        return;
    LLVMTypeRef lane = LLVMGetElementType(LLVMTypeOf(instruction));
    if (lane != LLVMHalfTypeInContext(l->context) && lane != l->f32 && lane != l->f64 && lane != l->i16)
        return;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef part = LLVMGetOperand(instruction, i);
        if (LLVMIsConstant(part) && !LLVMIsUndef(part))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW);
    }
}

// Division, negation and the maths functions may end in a product too, and so may any lane of a vector.
static bool may_be_product(LLVMValueRef value) {
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMLoad;
    return opcode != LLVMLoad && opcode != LLVMPHI && opcode != LLVMFAdd && opcode != LLVMFSub &&
           opcode != LLVMSIToFP && opcode != LLVMUIToFP;
}

// An f32 product that is rounded to f16 becomes `a * b + 0`, which turns -0 into 0: llvm-project#214544.
void amdgpu_fence_rounding(Lowering *l, LLVMValueRef instruction) {
    LLVMValueRef wide = LLVMIsAFPTruncInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (wide && LLVMTypeOf(wide) == ir_shaped(LLVMTypeOf(wide), l->f32) && may_be_product(wide))
        amdgpu_hide_operand(l, instruction, 0, HIDE_LOW);
}

static bool has_zero(LLVMValueRef value) {
    if (LLVMIsAConstantFP(value))
        return LLVMConstRealGetDouble(value, &(LLVMBool){0}) == 0;
    bool is_vector = LLVMIsConstant(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
    for (unsigned i = 0; is_vector && i < LLVMGetVectorSize(LLVMTypeOf(value)); i++)
        if (has_zero(LLVMGetAggregateElement(value, i)))
            return true;
    return false;
}

// `0 - x` becomes the modifier that negates an operand, which gives -0 for 0. No upstream report is known. `-x + 0` and
// `x * -1 + 0` turn into it first, so every zero that is added is hidden.
void amdgpu_fence_negation(Lowering *l, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_fma = amdgpu_calls(instruction, "llvm.fma.");
    if (opcode != LLVMFAdd && opcode != LLVMFSub && !is_fma)
        return;
    for (unsigned i = is_fma ? 2 : 0; i < (is_fma ? 3 : 2); i++)
        if (has_zero(LLVMGetOperand(instruction, i)))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW);
}

static bool is_extreme(LLVMValueRef value) {
    return amdgpu_calls(value, "llvm.minimumnum.") || amdgpu_calls(value, "llvm.maximumnum.");
}

// A `min` and a `max` with constants become a median. If that is negated a NaN gives the wrong one of them. No upstream
// report is known.
void amdgpu_fence_median(Lowering *l, LLVMValueRef instruction) {
    for (unsigned i = 0; i < 2 && is_extreme(instruction); i++)
        if (LLVMIsConstant(LLVMGetOperand(instruction, i)) && is_extreme(LLVMGetOperand(instruction, 1 - i)))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW);
}

// Two of `min` or `max` become one instruction on three values, without the quieting that each would have had. A
// signalling NaN then takes another value with it. No upstream report is known.
void amdgpu_fence_extreme(Lowering *l, LLVMValueRef instruction) {
    for (unsigned i = 0; i < 2 && is_extreme(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsConstant(operand) || is_extreme(operand))
            continue;
        LLVMPositionBuilderBefore(l->builder, instruction);
        LLVMSetOperand(instruction, i, ir_intrinsic(l, "llvm.canonicalize", LLVMTypeOf(operand), VALUES(operand)));
    }
}
