// Checks in a loop. If one test before it implies them in every turn, a copy of it runs without them.
//
// Outer loops come first, so that a nest is tested once. On the CPU only loops of one block are copied, which most
// innermost loops are while their checks have no branches.
#include "backend/checks/internal.h"

// Sizes count instructions.
enum {
    MAX_COPIED_SIZE = 4000,   // of a loop with branches
    MAX_SIZE_PER_CHECK = 100, // past which such a loop gains too little from a copy
    MAX_TESTED_CLAIMS = 64,
    MAX_GUARDS = 16,
};

// A check or an access, and what must hold for it to run in every turn.
typedef struct {
    LLVMValueRef call, guard;
} Use;

typedef LIST(Use) Uses;

// ---- The test

// Gives the nearest block above this one that runs whenever it does, adding the condition between them to `guard`.
// NULL if that changes from turn to turn.
static const Block *block_above(Lowering *l, const Loop *loop, const Block *block, LLVMValueRef *guard) {
    if (dominates(block, block->loop->latch))
        return block->loop->preheader;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block->dominator->code);
    if (block->predecessors.count != 1 || !LLVMIsABranchInst(branch))
        return NULL;
    if (!LLVMIsConditional(branch))
        return block->dominator;
    LLVMValueRef condition = LLVMGetCondition(branch);
    if (varies(loop, condition))
        return NULL;
    if (LLVMGetSuccessor(branch, 0) != block->code)
        condition = LLVMBuildNot(l->builder, condition, "");
    *guard = *guard ? ir_select(l, condition, *guard, ir_int(l->i1, false)) : condition;
    return block->dominator;
}

// A check under a condition that varies is left where it is: the condition is often what keeps it from failing.
static void add_uses(Lowering *l, const Loop *loop, const Block *block, Uses *uses) {
    LLVMValueRef guard = NULL;
    const Block *above = block;
    for (int i = 0; above != loop->preheader; i++) {
        above = i < MAX_GUARDS ? block_above(l, loop, above, &guard) : NULL;
        if (!above)
            return;
    }
    FOR_EACH_INSTRUCTION (each, block->code)
        if (is_open(each) && !LLVMIsAConstantInt(LLVMGetOperand(each, 0)))
            list_push(l->arena, uses, (Use){each, guard});
}

// Builds the test, and gives the calls whose conditions it implies.
static Values build_test(Lowering *l, LoopTest *all) {
    Uses uses = {0};
    FOR_EACH (block, all->loop->blocks)
        add_uses(l, all->loop, *block, &uses);
    Claims wanted = {0};
    for (uint32_t i = 0; i < uses.count && wanted.count < MAX_TESTED_CLAIMS; i++) {
        Claims claims = claims_of(l, LLVMGetOperand(uses.items[i].call, 0), uses.items[i].guard);
        FOR_EACH (claim, claims)
            claims_add(l->arena, &wanted, *claim);
    }
    FOR_EACH (claim, wanted)
        test_all_turns(all, claim);
    Values covered = {0};
    FOR_EACH (use, uses)
        if (claims_imply(l, all->tested, LLVMGetOperand(use->call, 0), use->guard))
            list_push(l->arena, &covered, use->call);
    return covered;
}

// ---- The two loops

// Where only a fault leads to the slow copy, it gets no fast paths of its own.
static void restrain(Lowering *l, const Loop *loop, const Map *copies, const Survey *survey, bool is_exact) {
    FOR_EACH (block, loop->blocks) {
        LLVMBasicBlockRef copy = copied_block(copies, *block);
        if (*block == (*block)->loop->latch && !survey->indexes_local && (is_exact || (*block)->loop == loop))
            ir_loop_hint(l, LLVMGetBasicBlockTerminator(copy), "llvm.loop.unroll.disable", NULL);
        FOR_EACH_INSTRUCTION (each, copy)
            if (is_exact && is_guarded(each))
                close_check(l, each);
    }
}

static void add_slow_copy(Lowering *l, const LoopTest *all, const Survey *survey) {
    const Loop *loop = all->loop;
    LLVMValueRef passes = test_result(&all->test);
    if (survey->needs_plane)
        passes =
            LLVMBuildIsNull(l->builder, l->target->ops->ballot(l, LLVMBuildNot(l->builder, passes, ""), false), "");
    Map copies = copy_loop(l, loop);
    restrain(l, loop, &copies, survey, all->is_exact && !survey->has_side_exit && target_is_gpu(l->target));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->preheader->code));
    LLVMPositionBuilderAtEnd(l->builder, loop->preheader->code);
    ir_branch_likely(l, passes, loop->header->code, copied_block(&copies, loop->header));
}

// A check's condition also decides what a failed access gives, and so what later checks see.
static void settle_conditions(Lowering *l, const LoopTest *all, LLVMValueRef user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!LLVMIsAICmpInst(operand) || LLVMTypeOf(operand) != l->i1)
            continue;
        bool holds = claims_imply(l, all->tested, operand, NULL);
        if (holds || claims_refute(all->tested, operand))
            LLVMSetOperand(user, i, ir_int(l->i1, holds));
    }
}

static void make_fast(Lowering *l, const LoopTest *all, Values covered) {
    FOR_EACH (block, all->loop->blocks)
        FOR_EACH_INSTRUCTION (each, (*block)->code)
            if (!LLVMIsAPHINode(each))
                settle_conditions(l, all, each);
    FOR_EACH (call, covered)
        guarded_assume(l, *call);
}

static bool is_worth_copying(const Loop *loop, const Survey *survey, uint32_t checks) {
    return checks > 0 && (loop->blocks.count == 1 ||
                          (survey->size <= MAX_COPIED_SIZE && survey->size <= checks * MAX_SIZE_PER_CHECK));
}

// What is built for a test that is not used is left for LLVM to drop.
static bool hoist_from(Lowering *l, const Loop *loop) {
    Survey survey = survey_loop(l, loop);
    bool unrolls = wants_unrolling(l, loop, &survey); // which needs a plain bound
    if (survey.is_unique || (!is_worth_copying(loop, &survey, survey.checks) && !unrolls))
        return false;
    LLVMPositionBuilderBefore(l->builder, LLVMGetBasicBlockTerminator(loop->preheader->code));
    LoopTest all = {.loop = loop, .test.l = l, .is_exact = true};
    Values covered = build_test(l, &all);
    LLVMValueRef counter = find_counter(l, loop), bound = counter ? test_plain_bound(&all.test, loop, counter) : NULL;
    if (is_worth_copying(loop, &survey, covered.count) || (bound && loop->blocks.count == 1)) {
        add_slow_copy(l, &all, &survey);
        if (bound)
            use_plain_bound(loop, counter, bound);
        make_fast(l, &all, covered);
    }
    return true;
}

static bool hoist_all(Lowering *l) {
    Loops loops = find_loops(l);
    bool has_changed = false;
    FOR_EACH (loop, loops)
        has_changed |= hoist_from(l, *loop);
    return has_changed;
}

static bool is_any(Lowering *l) {
    (void)l;
    return true;
}

bool checks_are_present(Lowering *l) {
    return for_each_checked_function(l, is_any);
}

bool checks_hoist(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_checked_function(l, hoist_all) || has_pruned;
}
