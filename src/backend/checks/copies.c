// Splitting and copying blocks, which LLVM's C API has no calls for.
#include "backend/checks/internal.h"

bool for_each_block(Lowering *l, bool (*pass)(Lowering *l, LLVMBasicBlockRef block)) {
    bool has_changed = false;
    for (l->function = LLVMGetFirstFunction(l->module); l->function; l->function = LLVMGetNextFunction(l->function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(l->function); block; block = LLVMGetNextBasicBlock(block))
            has_changed |= pass(l, block);
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    return has_changed;
}

static LLVMAttributeRef callee_attribute(LLVMValueRef call, const char *name) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    return LLVMIsAFunction(callee) ? LLVMGetEnumAttributeAtIndex(callee, IR_FUNCTION, ir_attribute_kind(name)) : NULL;
}

static bool is_pure_call(LLVMValueRef call) {
    return callee_attribute(call, "speculatable") && !callee_attribute(call, "convergent");
}

bool can_be_copied(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction))
        return !LLVMIsAAllocaInst(instruction) && !LLVMIsATerminatorInst(instruction);
    bool is_intrinsic = ir_calls(instruction, "llvm.") && !ir_calls(instruction, "llvm.coro.");
    return is_guarded(instruction) || ir_calls(instruction, "maths.") ||
           (is_intrinsic && !callee_attribute(instruction, "convergent") &&
            !callee_attribute(instruction, "noduplicate"));
}

static bool is_invariant(LLVMValueRef load) {
    static const char kind[] = "invariant.load";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(load));
    return LLVMGetMetadata(load, LLVMGetMDKindIDInContext(context, kind, sizeof kind - 1));
}

bool is_pure(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem)
        return LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
    if (opcode == LLVMLoad)
        return is_invariant(instruction);
    if (opcode == LLVMCall)
        return is_pure_call(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           opcode == LLVMSelect || opcode == LLVMGetElementPtr || opcode == LLVMFreeze;
}

static void append(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(l->builder, block);
    LLVMSetCurrentDebugLocation2(l->builder, NULL); // so that it keeps its own
    LLVMInsertIntoBuilder(l->builder, instruction);
}

void move_to_end(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block) {
    LLVMInstructionRemoveFromParent(instruction);
    append(l, instruction, block);
}

// Unlike LLVM's own, this leaves alone the uses within block `spared`, and the phis that name a block.
static void replace_uses(Lowering *l, LLVMValueRef old, LLVMValueRef with, LLVMBasicBlockRef spared) {
    Values users = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(old); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) != spared)
            list_push(l->arena, &users, LLVMGetUser(use));
    FOR_EACH (user, users)
        for (int i = 0; i < LLVMGetNumOperands(*user); i++)
            if (LLVMGetOperand(*user, i) == old)
                LLVMSetOperand(*user, i, with);
}

LLVMBasicBlockRef block_before(Lowering *l, LLVMBasicBlockRef block) {
    LLVMBasicBlockRef before = LLVMInsertBasicBlockInContext(l->context, block, "");
    replace_uses(l, LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(before), NULL);
    return before;
}

bool is_used_outside(LLVMValueRef instruction) {
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
            return true;
    return false;
}

static LLVMValueRef copy_of(const Map *copies, LLVMValueRef value) {
    LLVMValueRef copy = map_get_at(copies, value);
    return copy ? copy : value;
}

static void fill_copy(const Map *copies, LLVMValueRef original) {
    LLVMValueRef copy = copy_of(copies, original);
    for (int i = 0; i < LLVMGetNumOperands(original); i++) {
        LLVMValueRef operand = copy_of(copies, LLVMGetOperand(original, i));
        if (!LLVMIsAPHINode(original)) {
            LLVMSetOperand(copy, i, operand);
            continue;
        }
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(original, i);
        from = LLVMValueAsBasicBlock(copy_of(copies, LLVMBasicBlockAsValue(from)));
        LLVMAddIncoming(copy, &operand, &from, 1);
    }
}

void copy_block(Lowering *l, LLVMBasicBlockRef fast, LLVMBasicBlockRef slow, LLVMBasicBlockRef after) {
    Map copies = {0};
    *map_slot_at(l->arena, &copies, LLVMBasicBlockAsValue(fast)) = LLVMBasicBlockAsValue(slow);
    for (LLVMValueRef each = LLVMGetFirstInstruction(fast); each; each = LLVMGetNextInstruction(each)) {
        LLVMPositionBuilderAtEnd(l->builder, slow);
        LLVMValueRef copy =
            LLVMIsAPHINode(each) ? LLVMBuildPhi(l->builder, LLVMTypeOf(each), "") : LLVMInstructionClone(each);
        if (!LLVMIsAPHINode(each))
            append(l, copy, slow);
        *map_slot_at(l->arena, &copies, each) = copy;
    }
    for (LLVMValueRef each = LLVMGetFirstInstruction(fast); each; each = LLVMGetNextInstruction(each))
        fill_copy(&copies, each);
    for (LLVMValueRef each = LLVMGetFirstInstruction(fast); each; each = LLVMGetNextInstruction(each)) {
        if (!is_used_outside(each))
            continue;
        LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(after));
        LLVMValueRef phi = LLVMBuildPhi(l->builder, LLVMTypeOf(each), "");
        replace_uses(l, each, phi, fast);
        LLVMAddIncoming(phi, (LLVMValueRef[]){each, copy_of(&copies, each)}, (LLVMBasicBlockRef[]){fast, slow}, 2);
    }
}
