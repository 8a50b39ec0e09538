// Keeps each value that reaches a phi on its own path.
//
// StructurizeCFG hoists a phi's input out of an `else` block if it is a cast or otherwise free, and then takes the
// branches for a plain if-else. Where they are not, another path's value is lost: llvm-project#183792. It leaves an
// instruction whose operand is made in the same block, so each input passes through two annotations. Those cannot be
// moved or merged, and become no code. Any input may be free by then, since the code generator makes casts of its own:
// of a loop's counter, of an argument, and for the lanes of a vector.
#include "backend/amdgpu/amdgpu.h"

static LLVMValueRef annotate(Lowering *l, LLVMValueRef integer) {
    LLVMValueRef none = LLVMConstNull(l->ptr);
    LLVMTypeRef overloads[] = {LLVMTypeOf(integer), l->ptr};
    return ir_overloaded(l, "llvm.annotation", overloads, COUNT_OF(overloads),
                         VALUES(integer, none, none, ir_i32(l, 0)));
}

static LLVMValueRef pin(Lowering *l, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value), integer = amdgpu_integer_like(l, type);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return ir_bitcast(l, annotate(l, annotate(l, ir_bitcast(l, value, integer))), type);
    LLVMValueRef address = annotate(l, annotate(l, LLVMBuildPtrToInt(l->builder, value, integer, "")));
    return LLVMBuildIntToPtr(l->builder, address, type, "");
}

static bool may_be_hoisted(LLVMValueRef input) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(input));
    return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && !LLVMIsConstant(input);
}

void amdgpu_fence_phi(Lowering *l, LLVMValueRef instruction) {
    for (unsigned i = 0; LLVMIsAPHINode(instruction) && i < LLVMCountIncoming(instruction); i++) {
        LLVMValueRef input = LLVMGetIncomingValue(instruction, i);
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(instruction, i));
        if (LLVMGetNumSuccessors(jump) == 1 && may_be_hoisted(input)) {
            LLVMPositionBuilderBefore(l->builder, jump);
            LLVMSetOperand(instruction, i, pin(l, input));
        }
    }
}
