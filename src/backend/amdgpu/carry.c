// Keeps the carry out of a sum or a difference right.
//
// LLVM folds `(x + y) + 0 + carry` into one addition with carry, whose carry out then counts that of `x + y` too:
// llvm-project#204362. That is the top word of a 64-bit sum, if one term is small and the other is, say, a product. A
// carry out is used by saturating arithmetic, and by a comparison that LLVM can read as a test for overflow. Hiding one
// term's top word is enough: it is then neither a sum, nor 0, nor a carry.
#include "backend/amdgpu/amdgpu.h"

// What an unsigned comparison or one for equality sets against `value`.
enum { WITH_TERM = 1, WITH_CONSTANT = 2, WITH_OTHER = 4 };

static unsigned comparisons(LLVMValueRef value, LLVMValueRef sum) {
    unsigned found = 0;
    for (LLVMUseRef use = LLVMIsConstant(value) ? NULL : LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAICmpInst(user) || LLVMGetICmpPredicate(user) >= LLVMIntSGT)
            continue;
        LLVMValueRef other = LLVMGetOperand(user, LLVMGetOperand(user, 0) == value);
        bool is_term = other == LLVMGetOperand(sum, 0) || other == LLVMGetOperand(sum, 1);
        found |= LLVMIsConstant(other) ? WITH_CONSTANT : is_term ? WITH_TERM : WITH_OTHER;
    }
    return found;
}

// The tests are `a + b < a`; and with a constant `b`, which cannot be a carry, `a + 1 == 0`, `a == -1` and the like.
static bool is_tested(LLVMValueRef sum, bool is_wide) {
    LLVMValueRef a = LLVMGetOperand(sum, 0), b = LLVMGetOperand(sum, 1);
    if (comparisons(sum, sum) & WITH_TERM)
        return true;
    return is_wide && (LLVMIsConstant(a) || LLVMIsConstant(b)) &&
           (comparisons(sum, sum) | comparisons(a, sum)) & WITH_CONSTANT;
}

// A loop's counter, for one, is a phi, and so keeps its form.
static bool may_end_in_sum(LLVMValueRef term) {
    return LLVMIsAInstruction(term) && !LLVMIsAPHINode(term) && !LLVMIsALoadInst(term) && !LLVMIsAZExtInst(term);
}

static bool may_lose_carry(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_call = amdgpu_calls(instruction, "llvm.uadd.") || amdgpu_calls(instruction, "llvm.usub.");
    if (!is_call && opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMXor)
        return false;
    LLVMValueRef a = LLVMGetOperand(instruction, 0), b = LLVMGetOperand(instruction, 1);
    unsigned bits = amdgpu_lane_bits(a);
    if (opcode == LLVMXor) // `~a < b` tests `a + b`
        return bits == 64 && b == LLVMConstAllOnes(LLVMTypeOf(b)) && comparisons(instruction, instruction) & WITH_OTHER;
    if (bits < 32 || !(may_end_in_sum(a) || may_end_in_sum(b)))
        return false;
    return is_call ? bits == 64 || !amdgpu_lane_bits(instruction) : is_tested(instruction, bits == 64);
}

void amdgpu_fence_carry(Lowering *l, LLVMValueRef instruction) {
    if (may_lose_carry(instruction))
        amdgpu_hide_operand(l, instruction, 0, HIDE_HIGH);
}
