// Casts of a half to two bytes.
//
// To widen those bytes, LLVM would make a vector from the one half, which it has no instruction for. Behind a move in
// asm, which ptxas removes, it sees only an integer.
#include "backend/nvptx/nvptx.h"

static bool is_half(LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    if (kind == LLVMBFloatTypeKind || kind == LLVMHalfTypeKind)
        return true;
    return (LLVMIsABitCastInst(value) || LLVMIsAFreezeInst(value)) && is_half(LLVMGetOperand(value, 0));
}

static LLVMValueRef hide_origin(Lowering *l, LLVMValueRef bits) {
    static const char text[] = "mov.b16 $0, $1;", constraints[] = "=h,h";
    LLVMTypeRef type = LLVMFunctionType(l->i16, &l->i16, 1, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, sizeof text - 1, constraints, sizeof constraints - 1, false, false,
                                         LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(l->builder, type, code, &bits, 1, "");
}

void nvptx_cast_through_integers(Lowering *l, LLVMBasicBlockRef block) {
    LLVMTypeRef two_bytes = LLVMVectorType(l->i8, 2);
    for (LLVMValueRef step = LLVMGetFirstInstruction(block); step; step = LLVMGetNextInstruction(step)) {
        if (!LLVMIsABitCastInst(step) || LLVMTypeOf(step) != two_bytes || !is_half(step))
            continue;
        LLVMPositionBuilderBefore(l->builder, step);
        LLVMSetOperand(step, 0, hide_origin(l, LLVMBuildBitCast(l->builder, LLVMGetOperand(step, 0), l->i16, "")));
    }
}
