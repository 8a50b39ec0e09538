// A loop's counter: a phi that moves by the same step in each turn, and that the branch back compares with a bound.
// One that counts down is reasoned about with all bits inverted, which makes it count up and reverses every order.
#include "backend/checks/internal.h"

enum { MAX_COUNTER_BITS = 64 };

// That the loop goes round again only if `left predicate right`, once both are inverted if it counts down.
typedef struct {
    LLVMIntPredicate predicate;
    LLVMValueRef left, right;
} Bound;

static bool exits_if_true(const Loop *loop) {
    return LLVMGetSuccessor(back_edge(loop), 1) == loop->header->code;
}

static Values conditions_of(Lowering *l, const Loop *loop) {
    Values parts = {0};
    LLVMValueRef branch = back_edge(loop);
    if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch))
        split_condition(l->arena, LLVMGetCondition(branch), exits_if_true(loop), &parts);
    return parts;
}

static LLVMValueRef step_of(const Loop *loop, LLVMValueRef counter) {
    LLVMValueRef next = incoming(loop, counter, true);
    if (!is_sum(next) || (LLVMGetOperand(next, 0) != counter && LLVMGetOperand(next, 1) != counter))
        return NULL;
    return LLVMGetOperand(next, LLVMGetOperand(next, 0) == counter);
}

static bool is_constant(LLVMValueRef step) {
    return LLVMIsAConstantInt(step) && LLVMGetIntTypeWidth(LLVMTypeOf(step)) <= MAX_COUNTER_BITS && !LLVMIsNull(step);
}

bool counts_down(const Loop *loop, LLVMValueRef counter) {
    LLVMValueRef step = step_of(loop, counter);
    return is_constant(step) && LLVMConstIntGetSExtValue(step) < 0;
}

static Bound bound_of(const Loop *loop, LLVMValueRef counter, LLVMValueRef comparison) {
    static const LLVMIntPredicate swapped[] = {
        [LLVMIntEQ] = LLVMIntEQ,   [LLVMIntNE] = LLVMIntNE,   [LLVMIntUGT] = LLVMIntULT, [LLVMIntUGE] = LLVMIntULE,
        [LLVMIntULT] = LLVMIntUGT, [LLVMIntULE] = LLVMIntUGE, [LLVMIntSGT] = LLVMIntSLT, [LLVMIntSGE] = LLVMIntSLE,
        [LLVMIntSLT] = LLVMIntSGT, [LLVMIntSLE] = LLVMIntSGE};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    predicate = exits_if_true(loop) ? negated_predicate(predicate) : predicate;
    bool is_second = !varies(loop, LLVMGetOperand(comparison, 0));
    return (Bound){is_second != counts_down(loop, counter) ? swapped[predicate] : predicate,
                   LLVMGetOperand(comparison, is_second), LLVMGetOperand(comparison, !is_second)};
}

static bool is_signed(Bound bound) {
    return bound.predicate == LLVMIntSLT || bound.predicate == LLVMIntSLE;
}

static bool is_upper_bound(const Loop *loop, Bound bound, LLVMValueRef counter) {
    LLVMIntPredicate is = bound.predicate;
    return (bound.left == counter || bound.left == incoming(loop, counter, true)) && !varies(loop, bound.right) &&
           (is == LLVMIntULT || is == LLVMIntULE || is_signed(bound) || is == LLVMIntNE);
}

// Its `left` is NULL if there is none. A comparison with a constant may be only a guard against wrapping.
static Bound find_bound(Lowering *l, const Loop *loop, LLVMValueRef counter) {
    Values parts = conditions_of(l, loop);
    Bound found = {0};
    FOR_EACH (part, parts) {
        Bound bound = LLVMIsAICmpInst(*part) ? bound_of(loop, counter, *part) : (Bound){0};
        if (bound.left && is_upper_bound(loop, bound, counter) && (!found.left || bound.left != counter))
            found = bound;
    }
    return found;
}

LLVMValueRef find_counter(Lowering *l, const Loop *loop) {
    for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->code); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        if (is_constant(step_of(loop, phi)) && find_bound(l, loop, phi).left)
            return phi;
    return NULL;
}

uint64_t constant_turns(Lowering *l, const Loop *loop, LLVMValueRef counter) {
    LLVMValueRef start = incoming(loop, counter, false);
    Bound bound = find_bound(l, loop, counter);
    if (!LLVMIsAConstantInt(start) || !LLVMIsAConstantInt(bound.right))
        return 0;
    LLVMValueRef span = LLVMConstSub(bound.right, start), step = step_of(loop, counter);
    if (counts_down(loop, counter)) {
        span = LLVMConstNeg(span);
        step = LLVMConstNeg(step);
    }
    return (LLVMConstIntGetZExtValue(span) / LLVMConstIntGetZExtValue(step)) + (bound.left == counter);
}

// ---- Its interval

static LLVMValueRef step_without_wrap(Test *test, Bound bound, LLVMValueRef from, LLVMValueRef step) {
    LLVMValueRef sum = ir_binary(test->l, LLVMAdd, from, step);
    test_that(test, ir_compare(test->l, is_signed(bound) ? LLVMIntSLE : LLVMIntULE, from, sum));
    return sum;
}

// A counter that stops at `!=` must meet its end. It may wrap on the way, as one that starts below 0 does.
static LLVMValueRef last_before_equal(Test *test, Bound bound, LLVMValueRef counter, Interval ends, LLVMValueRef step) {
    Lowering *l = test->l;
    LLVMValueRef last = bound.left == counter ? ends.high : ir_binary(l, LLVMSub, ends.high, step);
    LLVMValueRef rest = ir_binary(l, LLVMURem, ir_binary(l, LLVMSub, last, ends.low), step);
    test_that(test, LLVMBuildIsNull(l->builder, rest, ""));
    return last;
}

static LLVMValueRef last_below(Test *test, Bound bound, LLVMValueRef counter, Interval ends, LLVMValueRef step) {
    Lowering *l = test->l;
    bool may_equal = bound.predicate == LLVMIntULE || bound.predicate == LLVMIntSLE;
    if (is_signed(bound))
        test_that(test, ir_compare(l, LLVMIntSGE, step, LLVMConstNull(LLVMTypeOf(step))));
    LLVMValueRef last = may_equal ? ends.high : ir_with_constant(l, LLVMSub, ends.high, 1);
    last = bound.left == counter ? step_without_wrap(test, bound, last, step) : last;
    last = ir_intrinsic(l, is_signed(bound) ? "llvm.smax" : "llvm.umax", LLVMTypeOf(last), VALUES(ends.low, last));
    step_without_wrap(test, bound, last, step);
    if (!is_constant(step))
        return last;
    return ir_binary(l, LLVMSub, last, ir_binary(l, LLVMURem, ir_binary(l, LLVMSub, last, ends.low), step));
}

static LLVMValueRef last_value(Test *test, Bound bound, LLVMValueRef counter, Interval ends, LLVMValueRef step) {
    return (bound.predicate == LLVMIntNE ? last_before_equal : last_below)(test, bound, counter, ends, step);
}

Interval counter_interval(Test *test, const Loop *outer, const Loop *loop, LLVMValueRef phi, bool *is_exact) {
    LLVMValueRef step = step_of(loop, phi), start = incoming(loop, phi, false);
    Bound bound = step ? find_bound(test->l, loop, phi) : (Bound){0};
    if (!bound.left || varies(outer, step) || varies(outer, start) || varies(outer, bound.right) ||
        (bound.predicate == LLVMIntNE && !is_constant(step)))
        return (Interval){0};
    *is_exact &= is_constant(step);
    if (!counts_down(loop, phi))
        return (Interval){start, last_value(test, bound, phi, (Interval){start, bound.right}, step)};
    LLVMBuilderRef builder = test->l->builder;
    Interval inverted = {LLVMBuildNot(builder, start, ""), LLVMBuildNot(builder, bound.right, "")};
    return (Interval){LLVMBuildNot(builder, last_value(test, bound, phi, inverted, LLVMConstNeg(step)), ""), start};
}

// A `for` with a step also stops before its counter wraps, which LLVM writes as a comparison with a constant.
LLVMValueRef test_plain_bound(Test *test, const Loop *loop, LLVMValueRef counter) {
    enum { BOUND_AND_GUARD = 2 };
    Lowering *l = test->l;
    Values parts = conditions_of(l, loop);
    if (parts.count != BOUND_AND_GUARD || counts_down(loop, counter) || !LLVMIsAICmpInst(parts.items[0]) ||
        !LLVMIsAICmpInst(parts.items[1]))
        return NULL;
    bool is_first = bound_of(loop, counter, parts.items[0]).left != counter;
    Bound guard = bound_of(loop, counter, parts.items[is_first]),
          bound = bound_of(loop, counter, parts.items[!is_first]);
    if (guard.left != counter || !LLVMIsAConstantInt(guard.right) || !is_upper_bound(loop, guard, counter) ||
        bound.left == counter || !is_upper_bound(loop, bound, counter) || bound.predicate == LLVMIntNE ||
        (guard.predicate != LLVMIntNE && is_signed(guard) != is_signed(bound)))
        return NULL;
    Interval turns = counter_interval(test, loop, loop, counter, &(bool){true});
    if (!turns.low)
        return NULL;
    LLVMIntPredicate below = is_signed(bound) ? LLVMIntSLT : LLVMIntULT;
    test_that(test, ir_compare(l, guard.predicate == LLVMIntNE ? below : guard.predicate, turns.high, guard.right));
    return parts.items[!is_first];
}

void use_plain_bound(const Loop *loop, LLVMValueRef counter, LLVMValueRef comparison) {
    LLVMSetCondition(back_edge(loop), comparison);
    LLVMValueRef next = incoming(loop, counter, true);
    if (LLVMGetInstructionOpcode(next) == LLVMAdd)
        (is_signed(bound_of(loop, counter, comparison)) ? LLVMSetNSW : LLVMSetNUW)(next, true);
}
