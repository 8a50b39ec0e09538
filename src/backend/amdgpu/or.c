// Keeps a word of all ones out of an `or`.
//
// A value wider than a word is cut up only after instruction selection. If a word of it then proves to be all ones,
// SIFoldOperands folds `x | -1` to `x`: llvm-project#189655. So operands that may have such a word are hidden.
#include "backend/amdgpu/amdgpu.h"

enum { SEARCH_DEPTH = 6 }; // as far as LLVM looks for known bits

static bool has_negative_word(LLVMValueRef constant) {
    if (LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMVectorTypeKind)
        return !LLVMIsNull(constant) && !LLVMIsUndef(constant);
    if (!LLVMIsAConstantInt(constant) || amdgpu_lane_bits(constant) > 64)
        return true;
    long long value = LLVMConstIntGetSExtValue(constant);
    return value < 0 || (value & 0x80000000);
}

// Ones that are known while compiling come from a constant or a negation. Loads and arguments have none.
static bool may_have_ones(LLVMValueRef value, int depth) {
    if (LLVMIsConstant(value))
        return has_negative_word(value);
    LLVMOpcode opcode = LLVMIsAInstruction(value) && depth > 0 ? LLVMGetInstructionOpcode(value) : LLVMLoad;
    if (opcode == LLVMLoad || opcode == LLVMMul || opcode == LLVMICmp || opcode == LLVMFCmp)
        return false;
    if (opcode == LLVMAnd)
        return may_have_ones(LLVMGetOperand(value, 0), depth - 1) && may_have_ones(LLVMGetOperand(value, 1), depth - 1);
    if (opcode == LLVMSub && LLVMIsConstant(LLVMGetOperand(value, 0)))
        return true;
    bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    int count = shifts ? 1 : opcode == LLVMCall ? (int)LLVMGetNumArgOperands(value) : LLVMGetNumOperands(value);
    for (int i = 0; i < count; i++)
        if (may_have_ones(LLVMGetOperand(value, i), opcode == LLVMPHI ? depth / 2 : depth - 1))
            return true;
    return false;
}

// A funnel shift ends in an `or`. Selection sees an integer constant's words in time.
void amdgpu_fence_or(Lowering *l, LLVMValueRef instruction) {
    bool is_or = LLVMGetInstructionOpcode(instruction) == LLVMOr;
    if (!(is_or || amdgpu_calls(instruction, "llvm.fsh")) || amdgpu_lane_bits(instruction) % 8 ||
        ir_size(l, LLVMTypeOf(instruction)) <= sizeof(uint32_t))
        return;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!(is_or && LLVMIsAConstantInt(operand)) && may_have_ones(operand, SEARCH_DEPTH))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW | HIDE_HIGH);
    }
}
