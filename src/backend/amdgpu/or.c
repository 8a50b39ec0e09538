// Keeps a word of all ones out of an `or`.
//
// If an operand proves to be all ones only after instruction selection, SIFoldOperands folds `x | -1` to `x`:
// llvm-project#189655. The optimiser has found every whole value that is, so this is a word of a wider number, or a
// lane of a vector: with planes of 32, a `true` is such a word too. Operands that may hold one are hidden.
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
    is_wide &= opcode != LLVMICmp && opcode != LLVMFCmp;
    unsigned count = searched_operands(value), found = 0;
    for (unsigned i = 0; i < count && (!found || opcode == LLVMAnd); i++)
        found += may_have_ones(LLVMGetOperand(value, i), opcode == LLVMPHI ? depth / 2 : depth - 1, is_wide);
    return found > (opcode == LLVMAnd);
}

// A funnel shift ends in an `or`, and a choice between bools may become one.
static unsigned operands_of_or(LLVMValueRef instruction) {
    if (LLVMIsASelectInst(instruction) && amdgpu_lane_bits(instruction) == 1)
        return 3;
    return LLVMGetInstructionOpcode(instruction) == LLVMOr || amdgpu_calls(instruction, "llvm.fsh") ? 2 : 0;
}

// Selection sees the words of an `or`'s own integer constant in time.
void amdgpu_fence_or(Lowering *l, LLVMValueRef instruction) {
    for (unsigned i = 0; i < operands_of_or(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        bool is_wide = ir_size(l, LLVMTypeOf(operand)) > sizeof(uint32_t);
        bool is_seen = LLVMIsAConstantInt(operand) && !LLVMIsACallInst(instruction);
        if (!is_seen && may_have_ones(operand, is_wide ? WIDE_DEPTH : NARROW_DEPTH, is_wide))
            amdgpu_hide_operand(l, instruction, i, HIDE_LOW | HIDE_HIGH);
    }
}
