// Checks in a loop of one block, which most innermost loops are while their checks have no branches.
//
// The counter's first and last values are known before the loop starts, and so by interval arithmetic are those of an
// index that rises or falls with it. Each step of that adds a test that nothing wraps. If all hold, a copy of the loop
// runs without those checks.
#include "backend/checks/internal.h"

#include <string.h>

enum { MAX_DEPTH = 10 };

static const char EXACT[] = "ruda.exact"; // on the back edge of a loop that has been copied

typedef struct {
    Lowering *l;
    LLVMBasicBlockRef block;
    LLVMValueRef branch;
    bool exits_if_true;
    Test test;
} Loop;

// That the loop goes round again only if `left predicate right`.
typedef struct {
    LLVMIntPredicate predicate;
    LLVMValueRef left, right;
} Bound;

static bool varies(const Loop *loop, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == loop->block;
}

// What a phi gets from the turn before, or else on entry.
static LLVMValueRef incoming(const Loop *loop, LLVMValueRef phi, bool is_carried) {
    return LLVMGetIncomingValue(phi, (LLVMGetIncomingBlock(phi, 0) == loop->block) != is_carried);
}

// ---- The counter

static Bound bound_of(const Loop *loop, LLVMValueRef comparison) {
    static const LLVMIntPredicate negated[] = {
        [LLVMIntEQ] = LLVMIntNE,   [LLVMIntNE] = LLVMIntEQ,   [LLVMIntUGT] = LLVMIntULE, [LLVMIntUGE] = LLVMIntULT,
        [LLVMIntULT] = LLVMIntUGE, [LLVMIntULE] = LLVMIntUGT, [LLVMIntSGT] = LLVMIntSLE, [LLVMIntSGE] = LLVMIntSLT,
        [LLVMIntSLT] = LLVMIntSGE, [LLVMIntSLE] = LLVMIntSGT};
    static const LLVMIntPredicate swapped[] = {
        [LLVMIntEQ] = LLVMIntEQ,   [LLVMIntNE] = LLVMIntNE,   [LLVMIntUGT] = LLVMIntULT, [LLVMIntUGE] = LLVMIntULE,
        [LLVMIntULT] = LLVMIntUGT, [LLVMIntULE] = LLVMIntUGE, [LLVMIntSGT] = LLVMIntSLT, [LLVMIntSGE] = LLVMIntSLE,
        [LLVMIntSLT] = LLVMIntSGT, [LLVMIntSLE] = LLVMIntSGE};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    predicate = loop->exits_if_true ? negated[predicate] : predicate;
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    return varies(loop, left) ? (Bound){predicate, left, right} : (Bound){swapped[predicate], right, left};
}

static bool is_upper_bound(const Loop *loop, Bound bound, LLVMValueRef counter) {
    LLVMIntPredicate is = bound.predicate;
    return (bound.left == counter || bound.left == incoming(loop, counter, true)) && !varies(loop, bound.right) &&
           (is == LLVMIntULT || is == LLVMIntULE || is == LLVMIntSLT || is == LLVMIntSLE || is == LLVMIntNE);
}

// Its `left` is NULL if there is none. A comparison with a constant may be only a guard against wrapping.
static Bound find_bound(const Loop *loop, LLVMValueRef counter) {
    Values parts = {0};
    split_condition(loop->l->arena, LLVMGetCondition(loop->branch), loop->exits_if_true, &parts);
    Bound found = {0};
    FOR_EACH (part, parts) {
        Bound bound = LLVMIsAICmpInst(*part) ? bound_of(loop, *part) : (Bound){0};
        if (bound.left && is_upper_bound(loop, bound, counter) && (!found.left || bound.left != counter))
            found = bound;
    }
    return found;
}

static LLVMValueRef sum_without_wrap(Loop *loop, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef sum = ir_binary(loop->l, LLVMAdd, a, b);
    test_order(&loop->test, a, sum);
    return sum;
}

static void test_sign(Loop *loop, LLVMValueRef value) {
    test_that(&loop->test, ir_compare(loop->l, LLVMIntSGE, value, LLVMConstNull(LLVMTypeOf(value))));
}

static bool is_power_of_two(LLVMValueRef step) {
    return LLVMIsAConstantInt(step) && __builtin_popcountll(LLVMConstIntGetZExtValue(step)) == 1;
}

// A counter that stops at `!=` must reach its end exactly, and from below.
static bool test_reaches(Loop *loop, Bound bound, LLVMValueRef counter, LLVMValueRef step) {
    Lowering *l = loop->l;
    LLVMValueRef start = incoming(loop, counter, false);
    if (!LLVMIsAConstantInt(step) || LLVMConstIntGetSExtValue(step) <= 0)
        return false;
    test_that(&loop->test, ir_compare(l, bound.left == counter ? LLVMIntULE : LLVMIntULT, start, bound.right));
    LLVMValueRef rest = ir_binary(l, LLVMURem, ir_binary(l, LLVMSub, bound.right, start), step);
    test_that(&loop->test, LLVMBuildIsNull(l->builder, rest, ""));
    return true;
}

static Interval counter_interval(Loop *loop, LLVMValueRef counter) {
    Lowering *l = loop->l;
    LLVMValueRef start = incoming(loop, counter, false), next = incoming(loop, counter, true);
    if (!is_sum(next) || (LLVMGetOperand(next, 0) != counter && LLVMGetOperand(next, 1) != counter))
        return (Interval){0};
    LLVMValueRef step = LLVMGetOperand(next, LLVMGetOperand(next, 0) == counter);
    Bound bound = find_bound(loop, counter);
    if (varies(loop, step) || !bound.left || (bound.predicate == LLVMIntNE && !test_reaches(loop, bound, counter, step)))
        return (Interval){0};
    bool may_equal = bound.predicate == LLVMIntULE || bound.predicate == LLVMIntSLE;
    LLVMValueRef last = may_equal ? bound.right : ir_with_constant(l, LLVMSub, bound.right, 1);
    last = bound.left == counter ? sum_without_wrap(loop, last, step) : last;
    last = ir_intrinsic(l, "llvm.umax", LLVMTypeOf(last), VALUES(start, last));
    LLVMValueRef past = sum_without_wrap(loop, last, step);
    if (bound.predicate == LLVMIntSLT || bound.predicate == LLVMIntSLE)
        test_sign(loop, past);
    if (is_power_of_two(step))
        last = ir_binary(l, LLVMSub, last, ir_binary(l, LLVMURem, ir_binary(l, LLVMSub, last, start), step));
    return (Interval){start, last};
}

// ---- Indices

static Interval interval_of(Loop *loop, LLVMValueRef value, int depth);

static Interval ordered(Loop *loop, LLVMValueRef low, LLVMValueRef high) {
    test_order(&loop->test, low, high);
    return (Interval){low, high};
}

static Interval each_end(Loop *loop, LLVMOpcode opcode, Interval x, LLVMValueRef other) {
    return (Interval){ir_binary(loop->l, opcode, x.low, other), ir_binary(loop->l, opcode, x.high, other)};
}

// The low end may wrap only if the high one does.
static Interval scaled(Loop *loop, Interval x, LLVMValueRef factor) {
    Lowering *l = loop->l;
    LLVMValueRef product = ir_intrinsic(l, "llvm.umul.with.overflow", LLVMTypeOf(factor), VALUES(x.high, factor));
    test_that(&loop->test, LLVMBuildNot(l->builder, LLVMBuildExtractValue(l->builder, product, 1, ""), ""));
    return each_end(loop, LLVMMul, x, factor);
}

// One operand must be the same in every turn.
static Interval binary_interval(Loop *loop, LLVMValueRef value, int depth) {
    Lowering *l = loop->l;
    bool is_second = varies(loop, LLVMGetOperand(value, 1));
    LLVMValueRef other = LLVMGetOperand(value, !is_second);
    Interval x = varies(loop, other) ? (Interval){0} : interval_of(loop, LLVMGetOperand(value, is_second), depth - 1);
    LLVMOpcode opcode = is_sum(value) ? LLVMAdd : LLVMGetInstructionOpcode(value);
    if (!x.low)
        return x;
    if (opcode == LLVMSub && is_second)
        return ordered(loop, ir_binary(l, LLVMSub, other, x.high), ir_binary(l, LLVMSub, other, x.low));
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return ordered(loop, ir_binary(l, opcode, x.low, other), ir_binary(l, opcode, x.high, other));
    if (opcode == LLVMMul)
        return scaled(loop, x, other);
    if (is_second || !LLVMIsAConstantInt(other))
        return (Interval){0};
    if (opcode == LLVMShl)
        return scaled(loop, x, ir_binary(l, LLVMShl, ir_int(LLVMTypeOf(other), 1), other));
    return opcode == LLVMLShr || opcode == LLVMUDiv ? each_end(loop, opcode, x, other) : (Interval){0};
}

static Interval cast_interval(Loop *loop, LLVMValueRef value, int depth) {
    Lowering *l = loop->l;
    Interval x = interval_of(loop, LLVMGetOperand(value, 0), depth - 1);
    if (!x.low)
        return x;
    Interval result = {ir_resize(l, x.low, LLVMTypeOf(value)), ir_resize(l, x.high, LLVMTypeOf(value))};
    if (LLVMIsASExtInst(value))
        test_sign(loop, x.high);
    if (LLVMIsATruncInst(value))
        test_order(&loop->test, x.high, ir_resize(l, result.high, LLVMTypeOf(x.high)));
    return result;
}

// Its `low` is NULL if there is none to be had.
static Interval interval_of(Loop *loop, LLVMValueRef value, int depth) {
    if (!value || !varies(loop, value))
        return (Interval){value, value};
    LLVMTypeRef type = LLVMTypeOf(value);
    if (depth == 0 || LLVMGetTypeKind(type) != LLVMIntegerTypeKind || type == loop->l->i1 ||
        LLVMGetIntTypeWidth(type) > LLVMGetIntTypeWidth(loop->l->i64))
        return (Interval){0};
    if (LLVMIsAPHINode(value))
        return counter_interval(loop, value);
    if (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) || LLVMIsATruncInst(value))
        return cast_interval(loop, value, depth);
    return LLVMIsABinaryOperator(value) ? binary_interval(loop, value, depth) : (Interval){0};
}

// On failure the test is left as it was.
static bool test_all_turns(Loop *loop, const Claim *claim) {
    Test before = loop->test;
    Interval base = interval_of(loop, claim->base, MAX_DEPTH), limit = interval_of(loop, claim->limit, MAX_DEPTH);
    bool is_known = base.low && (limit.low || !claim->limit);
    if (is_known)
        test_claim(&loop->test, claim, base, limit.low);
    else
        loop->test = before;
    return is_known;
}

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

static unsigned exact_kind(const Lowering *l) {
    return LLVMGetMDKindIDInContext(l->context, EXACT, (unsigned)strlen(EXACT));
}

// It must have a counter, and one way in.
static bool find_loop(Lowering *l, LLVMBasicBlockRef block, Loop *loop) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block), first = LLVMGetFirstInstruction(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || !LLVMIsAPHINode(first) ||
        LLVMCountIncoming(first) != 2 || LLVMGetMetadata(branch, exact_kind(l)))
        return false;
    *loop = (Loop){l, block, branch, LLVMGetSuccessor(branch, 1) == block, {l, NULL}};
    bool is_checked = false;
    for (LLVMValueRef each = first; each != branch; each = LLVMGetNextInstruction(each)) {
        if (!can_be_copied(each))
            return false;
        is_checked |= is_guarded(each);
    }
    return is_checked && (LLVMGetSuccessor(branch, 0) == block) != loop->exits_if_true;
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

static bool hoist_from(Lowering *l, LLVMBasicBlockRef block) {
    Loop loop;
    if (!find_loop(l, block, &loop))
        return false;
    LLVMBasicBlockRef scratch = LLVMInsertBasicBlockInContext(l->context, block, "");
    LLVMPositionBuilderAtEnd(l->builder, scratch);
    Values covered = build_test(&loop);
    if (covered.count == 0) {
        LLVMDeleteBasicBlock(scratch);
        return false;
    }
    LLVMBasicBlockRef head = block_before(l, block);
    while (LLVMGetFirstInstruction(scratch))
        move_to_end(l, LLVMGetFirstInstruction(scratch), head);
    LLVMBasicBlockRef fast = scratch, slow = LLVMInsertBasicBlockInContext(l->context, block, "");
    LLVMMoveBasicBlockAfter(fast, head);
    move_loop(&loop, head, fast);
    ir_metadata(l, loop.branch, EXACT, NULL, 0);
    copy_block(l, fast, slow, block);
    if (!indexes_local(slow))
        ir_loop_hint(l, LLVMGetBasicBlockTerminator(slow), "llvm.loop.unroll.disable");
    FOR_EACH (call, covered)
        guarded_assume(l, *call);
    LLVMPositionBuilderAtEnd(l->builder, head);
    ir_branch_likely(l, loop.test.holds, fast, slow);
    return true;
}

bool checks_hoist(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_block(l, hoist_from) || has_pruned;
}
