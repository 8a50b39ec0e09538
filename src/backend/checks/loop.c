// Checks in a loop of one block, which most innermost loops are while their checks have no branches. If one test before
// the loop implies them in every turn, a copy of it runs without them.
#include "backend/checks/internal.h"

// Sizes count instructions.
enum {
    MAX_FLATTENED_TURNS = 32,
    MAX_FLATTENED_SIZE = 1024,
    MAX_UNROLLED_SIZE = 40,
    UNROLLED_TURNS = 4, // more have more loads in flight, but take registers
};

static bool covers(Claims tested, Claims wanted) {
    uint32_t found = 0;
    FOR_EACH (claim, wanted)
        FOR_EACH (each, tested)
            found += each->base == claim->base && each->limit == claim->limit && each->may_equal == claim->may_equal;
    return found == wanted.count;
}

// Builds the test, and gives the calls whose conditions it implies.
static Values build_test(Loop *loop) {
    Lowering *l = loop->l;
    Claims all = {0}, tested = {0};
    Values calls = {0}, covered = {0};
    for (LLVMValueRef each = LLVMGetFirstInstruction(loop->block); each; each = LLVMGetNextInstruction(each))
        if (is_guarded(each) && !LLVMIsAConstantInt(LLVMGetOperand(each, 0)))
            list_push(l->arena, &calls, each);
    FOR_EACH (call, calls) {
        Claims claims = claims_of(l, LLVMGetOperand(*call, 0));
        FOR_EACH (claim, claims)
            claims_add(l->arena, &all, *claim);
    }
    FOR_EACH (claim, all)
        if (test_all_turns(loop, claim))
            list_push(l->arena, &tested, *claim);
    FOR_EACH (call, calls)
        if (covers(tested, claims_of(l, LLVMGetOperand(*call, 0))))
            list_push(l->arena, &covered, *call);
    return covered;
}

// ---- The two loops

static bool has_hint(const Loop *loop) {
    static const char kind[] = "llvm.loop";
    return LLVMGetMetadata(loop->branch, LLVMGetMDKindIDInContext(loop->l->context, kind, sizeof kind - 1));
}

// It must have one way in.
static bool find_loop(Lowering *l, LLVMBasicBlockRef block, Loop *loop) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block), first = LLVMGetFirstInstruction(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || !LLVMIsAPHINode(first) ||
        LLVMCountIncoming(first) != 2 ||
        (LLVMGetSuccessor(branch, 0) == block) == (LLVMGetSuccessor(branch, 1) == block))
        return false;
    *loop = (Loop){l, block, branch, .exits_if_true = LLVMGetSuccessor(branch, 1) == block, .test = {l, NULL}};
    for (LLVMValueRef each = first; each != branch; each = LLVMGetNextInstruction(each)) {
        if (!can_be_copied(each))
            return false;
        loop->size += !is_check(each);
        loop->has_checks |= is_guarded(each);
        loop->has_loads |= LLVMIsALoadInst(each) || (is_guarded(each) && !is_check(each));
    }
    return true;
}

// Nobody has tuned a checked kernel, so its short loops are unrolled, as CUDA's are, for their loads to issue together.
static bool wants_unrolling(const Loop *loop) {
    return loop->has_loads && loop->size <= MAX_UNROLLED_SIZE && !has_hint(loop) && target_is_gpu(loop->l->target) &&
           loop->l->options.opt_level == 3 &&
           LLVMGetStringAttributeAtIndex(loop->l->function, IR_FUNCTION, UNTUNED_KERNEL, sizeof UNTUNED_KERNEL - 1);
}

// The loop's own block is left as the way out of both copies, which the phis after it name already.
static void move_loop(const Loop *loop, LLVMBasicBlockRef head, LLVMBasicBlockRef fast) {
    Lowering *l = loop->l;
    LLVMBasicBlockRef exit = LLVMGetSuccessor(loop->branch, !loop->exits_if_true);
    for (LLVMValueRef each = NULL; (each = LLVMGetFirstInstruction(loop->block));) {
        if (!LLVMIsAPHINode(each)) {
            move_to_end(l, each, fast);
            continue;
        }
        LLVMPositionBuilderAtEnd(l->builder, fast);
        LLVMValueRef phi = LLVMBuildPhi(l->builder, LLVMTypeOf(each), "");
        LLVMValueRef values[] = {incoming(loop, each, false), incoming(loop, each, true)};
        LLVMAddIncoming(phi, values, (LLVMBasicBlockRef[]){head, fast}, 2);
        LLVMReplaceAllUsesWith(each, phi);
        LLVMInstructionEraseFromParent(each);
    }
    LLVMSetSuccessor(loop->branch, loop->exits_if_true, fast);
    LLVMSetSuccessor(loop->branch, !loop->exits_if_true, loop->block);
    LLVMPositionBuilderAtEnd(l->builder, loop->block);
    LLVMBuildBr(l->builder, exit);
}

// A local array stays in registers only if every loop that indexes it is unrolled.
static bool indexes_local(LLVMBasicBlockRef block) {
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        LLVMValueRef base = each;
        while (LLVMIsAGetElementPtrInst(base))
            base = LLVMGetOperand(base, 0);
        if (LLVMIsAAllocaInst(base))
            return true;
    }
    return false;
}

// `test` holds the code of the loop's test, and becomes the fast loop.
static void copy_loop(const Loop *loop, LLVMBasicBlockRef test) {
    Lowering *l = loop->l;
    LLVMBasicBlockRef head = block_before(l, loop->block), fast = test;
    while (LLVMGetFirstInstruction(test))
        move_to_end(l, LLVMGetFirstInstruction(test), head);
    LLVMBasicBlockRef slow = LLVMInsertBasicBlockInContext(l->context, loop->block, "");
    LLVMMoveBasicBlockAfter(fast, head);
    move_loop(loop, head, fast);
    copy_block(l, fast, slow, loop->block);
    if (!indexes_local(slow))
        ir_loop_hint(l, LLVMGetBasicBlockTerminator(slow), "llvm.loop.unroll.disable", NULL);
    LLVMPositionBuilderAtEnd(l->builder, head);
    ir_branch_likely(l, loop->test.holds, fast, slow);
}

static bool hoist_from(Lowering *l, LLVMBasicBlockRef block) {
    Loop loop;
    if (!find_loop(l, block, &loop) || (!loop.has_checks && !wants_unrolling(&loop)))
        return false;
    LLVMBasicBlockRef test = LLVMInsertBasicBlockInContext(l->context, block, "");
    LLVMPositionBuilderAtEnd(l->builder, test);
    Values covered = build_test(&loop);
    LLVMValueRef counter = find_counter(&loop), bound = counter ? test_plain_bound(&loop, counter) : NULL;
    LLVMValueRef next = counter ? incoming(&loop, counter, true) : NULL;
    bool unrolls = counter && wants_unrolling(&loop) && (bound || LLVMIsAICmpInst(LLVMGetCondition(loop.branch)));
    if (covered.count || bound)
        copy_loop(&loop, test);
    else
        LLVMDeleteBasicBlock(test);
    if (bound) {
        LLVMSetCondition(loop.branch, bound);
        if (LLVMGetInstructionOpcode(next) == LLVMAdd)
            LLVMSetNUW(next, true);
    }
    FOR_EACH (call, covered)
        guarded_assume(l, *call);
    if (unrolls)
        ir_loop_hint(l, loop.branch, "llvm.loop.unroll.count", ir_i32(l, UNROLLED_TURNS));
    return covered.count || bound || unrolls;
}

bool checks_hoist(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_block(l, hoist_from) || has_pruned;
}

static bool flatten(Lowering *l, LLVMBasicBlockRef block) {
    Loop loop;
    LLVMValueRef counter =
        find_loop(l, block, &loop) && loop.has_checks && !has_hint(&loop) ? find_counter(&loop) : NULL;
    uint64_t turns = counter ? constant_turns(&loop, counter) : 0;
    bool is_short = turns > 0 && turns <= MAX_FLATTENED_TURNS && turns * loop.size <= MAX_FLATTENED_SIZE;
    if (is_short)
        ir_loop_hint(l, loop.branch, "llvm.loop.unroll.full", NULL);
    return is_short;
}

bool checks_flatten(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_block(l, flatten) || has_pruned;
}
