// Applies the workarounds, and gives them their one tool: an `xor` with a zero that LLVM cannot see through.
//
// The zero is in a scalar register, so a value that is the same in every lane stays so.
#include "backend/amdgpu/amdgpu.h"

#include <llvm-c/Target.h>
#include <string.h>

static LLVMTypeRef lane_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned amdgpu_lane_bits(LLVMValueRef value) {
    LLVMTypeRef lane = lane_of(LLVMTypeOf(value));
    return LLVMGetTypeKind(lane) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(lane) : 0;
}

LLVMTypeRef amdgpu_integer_like(Lowering *l, LLVMTypeRef type) {
    return LLVMIntTypeInContext(l->context, (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(l->module), type));
}

bool amdgpu_calls(LLVMValueRef instruction, const char *prefix) {
    return LLVMIsAIntrinsicInst(instruction) &&
           strncmp(LLVMGetValueName2(LLVMGetCalledValue(instruction), &(size_t){0}), prefix, strlen(prefix)) == 0;
}

static LLVMValueRef opaque_zero(Lowering *l) {
    static const char constraints[] = "=s,0";
    LLVMTypeRef type = LLVMFunctionType(l->i32, &l->i32, 1, false);
    LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, constraints, sizeof constraints - 1, false, false,
                                            LLVMInlineAsmDialectATT, false);
    LLVMValueRef zero = LLVMBuildCall2(l->builder, type, nothing, VALUES(ir_i32(l, 0)), "");
    ir_attribute(l, zero, IR_FUNCTION, "memory", 0);
    ir_attribute(l, zero, IR_FUNCTION, "nounwind", 0);
    ir_attribute(l, zero, IR_FUNCTION, "willreturn", 0);
    return zero;
}

void amdgpu_hide_operand(Lowering *l, LLVMValueRef instruction, unsigned operand, unsigned words) {
    LLVMValueRef value = LLVMGetOperand(instruction, operand);
    LLVMTypeRef type = LLVMTypeOf(value), lane = amdgpu_integer_like(l, lane_of(type));
    LLVMPositionBuilderBefore(l->builder, instruction);
    LLVMValueRef zero = ir_resize(l, opaque_zero(l), lane);
    if (words & HIDE_HIGH && lane == l->i64) {
        LLVMValueRef high = ir_with_constant(l, LLVMShl, zero, 32);
        zero = words & HIDE_LOW ? ir_binary(l, LLVMXor, high, zero) : high;
    }
    if (type != lane_of(type))
        zero = ir_splat(l, zero, LLVMGetVectorSize(type));
    LLVMValueRef hidden = ir_binary(l, LLVMXor, ir_bitcast(l, value, LLVMTypeOf(zero)), zero);
    LLVMSetOperand(instruction, operand, ir_bitcast(l, hidden, type));
}

typedef void Fence(Lowering *l, LLVMValueRef instruction);

// Casts come first, since other fences make some. Phis come last, since nothing may follow their fences.
static Fence *const fences[] = {
    amdgpu_fence_cast,    amdgpu_fence_or,       amdgpu_fence_carry,    amdgpu_fence_division,
    amdgpu_fence_packing, amdgpu_fence_rounding, amdgpu_fence_negation, amdgpu_fence_median,
    amdgpu_fence_extreme, amdgpu_fence_sinking,  amdgpu_fence_phi,
};

void amdgpu_add_fences(Lowering *l) {
    for (size_t i = 0; i < COUNT_OF(fences); i++)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(l->function); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
                fences[i](l, each);
}
