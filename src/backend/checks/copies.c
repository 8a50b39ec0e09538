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

Values instructions_where(Lowering *l, bool (*is_wanted)(LLVMValueRef instruction)) {
    Values found = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(l->function); block; block = LLVMGetNextBasicBlock(block))
        FOR_EACH_INSTRUCTION (each, block)
            if (is_wanted(each))
                list_push(l->arena, &found, each);
    return found;
}

bool for_each_checked_function(Lowering *l, bool (*pass)(Lowering *l)) {
    bool has_changed = false;
    for (l->function = LLVMGetFirstFunction(l->module); l->function; l->function = LLVMGetNextFunction(l->function))
        if (is_untuned(l->function) || instructions_where(l, is_open).count)
            has_changed |= pass(l);
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    return has_changed;
}

bool can_be_copied(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction))
        return !LLVMIsAAllocaInst(instruction) && !LLVMIsATerminatorInst(instruction);
    bool is_intrinsic = ir_calls(instruction, "llvm.") && !ir_calls(instruction, "llvm.coro.");
    return is_guarded(instruction) || ir_calls(instruction, "maths.") ||
           (is_intrinsic && !ir_callee_has(instruction, "convergent") && !ir_callee_has(instruction, "noduplicate"));
}

// Such as a tensor's shape. A kernel never writes to its parameters.
static bool is_in_param(LLVMValueRef address) {
    while (LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 2 &&
           LLVMIsAConstantInt(LLVMGetOperand(address, 1)))
        address = LLVMGetOperand(address, 0);
    LLVMValueRef function = LLVMIsAArgument(address) ? LLVMGetParamParent(address) : NULL;
    for (unsigned i = 0; function && i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == address)
            return LLVMGetEnumAttributeAtIndex(function, i + 1, ir_attribute_kind("byval")) ||
                   LLVMGetEnumAttributeAtIndex(function, i + 1, ir_attribute_kind("byref"));
    return false;
}

bool is_pure(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem)
        return LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
    if (opcode == LLVMLoad)
        return ir_is_invariant(instruction) || is_in_param(LLVMGetOperand(instruction, 0));
    if (opcode == LLVMCall)
        return ir_is_pure_call(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           opcode == LLVMSelect || opcode == LLVMGetElementPtr || opcode == LLVMFreeze;
}

void append(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(l->builder, block);
    LLVMSetCurrentDebugLocation2(l->builder, NULL); // so that it keeps its own
    LLVMInsertIntoBuilder(l->builder, instruction);
}

void move_to_end(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block) {
    LLVMInstructionRemoveFromParent(instruction);
    append(l, instruction, block);
}

void move_up_to(Lowering *l, LLVMValueRef end, LLVMBasicBlockRef to) {
    LLVMBasicBlockRef from = LLVMGetInstructionParent(end);
    while (LLVMGetFirstInstruction(from) != end)
        move_to_end(l, LLVMGetFirstInstruction(from), to);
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

// The copies' operands are left to `fill_copy`.
static void copy_instructions(Lowering *l, Map *copies, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    *map_slot_at(l->arena, copies, LLVMBasicBlockAsValue(from)) = LLVMBasicBlockAsValue(to);
    FOR_EACH_INSTRUCTION (each, from) {
        LLVMPositionBuilderAtEnd(l->builder, to);
        LLVMValueRef copy =
            LLVMIsAPHINode(each) ? LLVMBuildPhi(l->builder, LLVMTypeOf(each), "") : LLVMInstructionClone(each);
        if (!LLVMIsAPHINode(each))
            append(l, copy, to);
        *map_slot_at(l->arena, copies, each) = copy;
    }
}

void copy_block(Lowering *l, LLVMBasicBlockRef fast, LLVMBasicBlockRef slow, LLVMBasicBlockRef after) {
    Map copies = {0};
    copy_instructions(l, &copies, fast, slow);
    FOR_EACH_INSTRUCTION (each, fast)
        fill_copy(&copies, each);
    FOR_EACH_INSTRUCTION (each, fast) {
        if (!is_used_outside(each))
            continue;
        LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(after));
        LLVMValueRef phi = LLVMBuildPhi(l->builder, LLVMTypeOf(each), "");
        replace_uses(l, each, phi, fast);
        LLVMAddIncoming(phi, (LLVMValueRef[]){each, copy_of(&copies, each)}, (LLVMBasicBlockRef[]){fast, slow}, 2);
    }
}

LLVMValueRef copy_without_flags(LLVMValueRef instruction) {
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(copy);
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMTrunc) {
        LLVMSetNUW(copy, false);
        LLVMSetNSW(copy, false);
    } else if (opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMUDiv || opcode == LLVMSDiv) {
        LLVMSetExact(copy, false);
    } else if (opcode == LLVMOr) {
        LLVMSetIsDisjoint(copy, false);
    } else if (opcode == LLVMZExt) {
        LLVMSetNNeg(copy, false);
    } else if (opcode == LLVMICmp) {
        LLVMSetICmpSameSign(copy, false);
    }
    return copy;
}

LLVMBasicBlockRef copied_block(const Map *copies, const Block *block) {
    return LLVMValueAsBasicBlock(copy_of(copies, LLVMBasicBlockAsValue(block->code)));
}

static void add_exit_edge(const Map *copies, const Block *from, LLVMBasicBlockRef exit) {
    LLVMBasicBlockRef copy = copied_block(copies, from);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(exit); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
        unsigned i = 0;
        while (LLVMGetIncomingBlock(phi, i) != from->code)
            i++;
        LLVMAddIncoming(phi, (LLVMValueRef[]){copy_of(copies, LLVMGetIncomingValue(phi, i))}, &copy, 1);
    }
}

Map copy_loop(Lowering *l, const Loop *loop) {
    Map copies = {0};
    FOR_EACH (block, loop->blocks)
        copy_instructions(l, &copies, (*block)->code, LLVMAppendBasicBlockInContext(l->context, l->function, ""));
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTRUCTION (each, (*block)->code)
            fill_copy(&copies, each);
        LLVMValueRef branch = LLVMGetBasicBlockTerminator((*block)->code);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (!loop_holds(loop, LLVMGetSuccessor(branch, i)))
                add_exit_edge(&copies, *block, LLVMGetSuccessor(branch, i));
    }
    return copies;
}
