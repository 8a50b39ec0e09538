// Applies the workarounds, and gives them their one tool: an `xor` with a zero that LLVM cannot see through.
//
// The zero is in a scalar register, so a value that is the same in every lane stays so.
#include "backend/amdgpu/amdgpu.h"

#include <stdlib.h>
#include <string.h>

unsigned amdgpu_lane_bits(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeRef lane = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    return LLVMGetTypeKind(lane) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(lane) : 0;
}

bool amdgpu_calls(LLVMValueRef instruction, const char *prefix) {
    return LLVMIsAIntrinsicInst(instruction) &&
           strncmp(LLVMGetValueName2(LLVMGetCalledValue(instruction), &(size_t){0}), prefix, strlen(prefix)) == 0;
}

static LLVMValueRef opaque_zero(Lowering *l) {
    static const char constraints[] = "=s,0";
    LLVMTypeRef type = LLVMFunctionType(l->i32, &l->i32, 1, false);
    LLVMValueRef nothing =
        LLVMGetInlineAsm(type, "", 0, constraints, sizeof constraints - 1, false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef zero = LLVMBuildCall2(l->builder, type, nothing, VALUES(ir_i32(l, 0)), "");
    ir_attribute(l, zero, IR_FUNCTION, "memory", 0);
    ir_attribute(l, zero, IR_FUNCTION, "nounwind", 0);
    ir_attribute(l, zero, IR_FUNCTION, "willreturn", 0);
    return zero;
}

void amdgpu_hide_operand(Lowering *l, LLVMValueRef instruction, unsigned operand, unsigned words) {
    LLVMValueRef value = LLVMGetOperand(instruction, operand);
    LLVMTypeRef type = LLVMTypeOf(value), lane = LLVMIntTypeInContext(l->context, amdgpu_lane_bits(value));
    LLVMPositionBuilderBefore(l->builder, instruction);
    LLVMValueRef zero = ir_resize(l, opaque_zero(l), lane);
    if (words & HIDE_HIGH && lane == l->i64) {
        LLVMValueRef high = ir_with_constant(l, LLVMShl, zero, 32);
        zero = words & HIDE_LOW ? ir_binary(l, LLVMXor, high, zero) : high;
    }
    if (type != lane)
        zero = ir_splat(l, zero, LLVMGetVectorSize(type));
    LLVMSetOperand(instruction, operand, ir_binary(l, LLVMXor, value, zero));
}

// Phis come last, since nothing may follow their fences.
void amdgpu_add_fences(Lowering *l) {
    static void (*const fences[])(Lowering *, LLVMValueRef) = {amdgpu_fence_or, amdgpu_fence_carry,
                                                               amdgpu_fence_division, amdgpu_fence_phi};
    for (size_t i = 0; i < COUNT_OF(fences); i++)
        if (!getenv("NOFENCE") || !strchr(getenv("NOFENCE"), '0' + (int)i))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(l->function); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
                fences[i](l, each);
}
