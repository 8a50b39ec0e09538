// Keeps a word of all ones out of an `or`.
//
// If an operand proves to be all ones only after instruction selection, SIFoldOperands folds `x | -1` to `x`:
// llvm-project#189655. The optimiser has found every whole value that is, so this is a word of a wider number, or a
// lane of a vector. Operands that may hold one are hidden.
#include "backend/amdgpu/amdgpu.h"

enum { WIDE_DEPTH = 6, NARROW_DEPTH = 3 }; // as far as LLVM looks for known bits; and a lane, shifted and cut

static bool has_negative_word(LLVMValueRef constant) {
    if (!LLVMIsAConstantInt(constant) || amdgpu_lane_bits(constant) > 64)
        return true;
    long long value = LLVMConstIntGetSExtValue(constant);
    return value < 0 || (value & 0x80000000);
}

static unsigned searched_operands(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
        return 1;
    if (opcode == LLVMICmp || opcode == LLVMFCmp)
        return 0;
    return opcode == LLVMCall ? LLVMGetNumArgOperands(instruction) : (unsigned)LLVMGetNumOperands(instruction);
}

// A lane may be folded through any number of steps. In a number, known ones come from a constant or a negation.
static bool may_have_ones(LLVMValueRef value, int depth, bool is_wide) {
    if (LLVMIsALoadInst(value) || LLVMIsAArgument(value))
        return false;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        return !LLVMIsConstant(value) || (is_wide && !LLVMIsNull(value));
    if (LLVMIsConstant(value))
        return is_wide && has_negative_word(value);
    if (!LLVMIsAInstruction(value) || depth == 0)
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (is_wide && opcode == LLVMSub && LLVMIsConstant(LLVMGetOperand(value, 0)))
        return true;
    unsigned count = searched_operands(value), found = 0;
    for (unsigned i = 0; i < count && (!found || opcode == LLVMAnd); i++)
        found += may_have_ones(LLVMGetOperand(value, i), opcode == LLVMPHI ? depth / 2 : depth - 1, is_wide);
    return found > (opcode == LLVMAnd);
}

// A funnel shift ends in an `or`. Selection sees an integer constant's words in time.
void amdgpu_fence_or(Lowering *l, LLVMValueRef instruction) {
    bool is_or = LLVMGetInstructionOpcode(instruction) == LLVMOr;
    if (!(is_or || amdgpu_calls(instruction, "llvm.fsh")) || amdgpu_lane_bits(instruction) % 8)
        return;
    bool is_wide = ir_size(l, LLVMTypeOf(instruction)) > sizeof(uint32_t);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!(is_or && LLVMIsAConstantInt(operand)) &&
            may_have_ones(operand, is_wide ? WIDE_DEPTH : NARROW_DEPTH, is_wide))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW | HIDE_HIGH);
    }
}
