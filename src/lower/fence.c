// Fences around two conversions that LLVM 22 gets wrong. A fence changes no value: it only hides its origin.
//
// - The optimiser takes an integer with few significant bits to be exact as an f16, even one past 65504.
// - The code generator scales a constant by `1 << n` through its exponent, even if a cast has cut the 1 off.
#include "lower/internal.h"

#include <string.h>

static const char fence_name[] = "llvm.arithmetic.fence";

enum { SEARCH_DEPTH = 8 };

LLVMValueRef fence_before_half(Lowering *l, LLVMValueRef value) {
    return LLVMIsConstant(value) ? value : ir_intrinsic(l, fence_name, LLVMTypeOf(value), VALUES(value));
}

static void remove_calls(LLVMValueRef callee) {
    while (LLVMGetFirstUse(callee)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(callee));
        LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
        LLVMInstructionEraseFromParent(call);
    }
}

// Through what LLVM's own search passes: casts, choices, minima and maxima, and the making of vectors.
static bool may_seem_power_of_two(LLVMValueRef value, int depth) {
    LLVMOpcode opcode = LLVMIsAInstruction(value) && depth > 0 ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
    if (opcode == LLVMShl || opcode == LLVMSelect)
        return true;
    if (opcode != LLVMTrunc && opcode != LLVMZExt && opcode != LLVMAnd && opcode != LLVMFreeze && opcode != LLVMCall &&
        opcode != LLVMInsertElement && opcode != LLVMExtractElement && opcode != LLVMShuffleVector)
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (may_seem_power_of_two(LLVMGetOperand(value, i), depth - 1))
            return true;
    return false;
}

// AMD's code generator fails on LLVM's own fence, so this one is a maximum with a number below every integer.
static LLVMValueRef fence_integer(Lowering *l, LLVMValueRef real) {
    return ir_intrinsic(l, "llvm.maxnum", LLVMTypeOf(real), VALUES(real, LLVMConstReal(LLVMTypeOf(real), -0x1p64)));
}

static void fence_scaling(Lowering *l, LLVMValueRef scaling) {
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef factor = LLVMGetOperand(scaling, i);
        bool is_integer = LLVMIsAUIToFPInst(factor) || LLVMIsASIToFPInst(factor);
        if (is_integer && LLVMIsConstant(LLVMGetOperand(scaling, 1 - i)) &&
            may_seem_power_of_two(LLVMGetOperand(factor, 0), SEARCH_DEPTH)) {
            LLVMPositionBuilderBefore(l->builder, scaling);
            LLVMSetCurrentDebugLocation2(l->builder, NULL);
            LLVMSetOperand(scaling, i, fence_integer(l, factor));
        }
    }
}

static void fence_scalings(Lowering *l, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
            if (LLVMGetInstructionOpcode(each) == LLVMFMul || LLVMGetInstructionOpcode(each) == LLVMFDiv)
                fence_scaling(l, each);
}

void lower_move_fences(Lowering *l) {
    for (LLVMValueRef each = LLVMGetFirstFunction(l->module); each; each = LLVMGetNextFunction(each))
        if (strncmp(LLVMGetValueName2(each, &(size_t){0}), fence_name, strlen(fence_name)) == 0)
            remove_calls(each);
    for (LLVMValueRef each = LLVMGetFirstFunction(l->module); each; each = LLVMGetNextFunction(each))
        fence_scalings(l, each);
}
