// Products by a large constant of 32 bits, as hashes and random generators have.
//
// LLVM multiplies those in 64 bits, for which ptxas adds a high word of zeros, and turns a shift of one into a second
// product. As asm each is one instruction. No address has such a factor, so the code generator loses nothing by that.
#include "backend/nvptx/nvptx.h"

enum { WORD_BITS = 32, SEARCH_DEPTH = 4 };

static bool fits_word(LLVMValueRef value, int depth) {
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetZExtValue(value) <= UINT32_MAX;
    LLVMOpcode opcode = LLVMIsAInstruction(value) && depth > 0 ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
    if (opcode == LLVMZExt)
        return LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(value, 0))) <= WORD_BITS;
    if (opcode != LLVMLShr && opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor)
        return false;
    LLVMValueRef a = LLVMGetOperand(value, 0), b = LLVMGetOperand(value, 1);
    if (opcode == LLVMLShr)
        return LLVMIsAConstantInt(b) && LLVMConstIntGetZExtValue(b) >= WORD_BITS;
    return opcode == LLVMAnd ? fits_word(a, depth - 1) || fits_word(b, depth - 1)
                             : fits_word(a, depth - 1) && fits_word(b, depth - 1);
}

static LLVMValueRef wide_product(Lowering *l, LLVMValueRef x, uint64_t factor) {
    static const char text[] = "mul.wide.u32 $0, $1, $2;", constraints[] = "=l,r,n";
    LLVMTypeRef type = LLVMFunctionType(l->i64, (LLVMTypeRef[]){l->i32, l->i32}, 2, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, sizeof text - 1, constraints, sizeof constraints - 1, false, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(l->builder, type, code, VALUES(ir_resize(l, x, l->i32), ir_i32(l, factor)), "");
    ir_attribute(l, call, IR_FUNCTION, "memory", 0);
    return call;
}

static void narrow(Lowering *l, LLVMValueRef product) {
    LLVMValueRef x = LLVMGetOperand(product, 0);
    uint64_t factor = LLVMConstIntGetZExtValue(LLVMGetOperand(product, 1));
    bool is_shifted = (uint32_t)factor == 0; // then only the low word of `x` matters
    factor = is_shifted ? factor >> WORD_BITS : factor;
    if (factor <= INT32_MAX || factor > UINT32_MAX || (!is_shifted && !fits_word(x, SEARCH_DEPTH)))
        return;
    LLVMPositionBuilderBefore(l->builder, product);
    LLVMValueRef wide = wide_product(l, x, factor);
    LLVMReplaceAllUsesWith(product, is_shifted ? ir_with_constant(l, LLVMShl, wide, WORD_BITS) : wide);
    LLVMInstructionEraseFromParent(product);
}

void nvptx_narrow_products(Lowering *l, LLVMBasicBlockRef block) {
    for (LLVMValueRef each = LLVMGetFirstInstruction(block), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (LLVMGetInstructionOpcode(each) == LLVMMul && LLVMTypeOf(each) == l->i64 &&
            LLVMIsAConstantInt(LLVMGetOperand(each, 1)))
            narrow(l, each);
    }
}
