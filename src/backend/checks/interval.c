// Where a value lies in all the turns of a loop.
//
// The counter's first and last values are known before the loop starts, and so by interval arithmetic are those of an
// index that rises or falls with it. Each step of that adds to the loop's test that nothing wraps.
#include "backend/checks/internal.h"

enum { MAX_DEPTH = 10 };

// That the loop goes round again only if `left predicate right`.
typedef struct {
    LLVMIntPredicate predicate;
    LLVMValueRef left, right;
} Bound;

static bool varies(const Loop *loop, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == loop->block;
}

LLVMValueRef incoming(const Loop *loop, LLVMValueRef phi, bool is_carried) {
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
    if (varies(loop, step) || !bound.left ||
        (bound.predicate == LLVMIntNE && !test_reaches(loop, bound, counter, step)))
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

// What is left of a slice after a start that varies.
static Interval rest_interval(Loop *loop, LLVMValueRef value, int depth) {
    LLVMValueRef length = LLVMGetOperand(value, 0);
    Interval start = varies(loop, length) ? (Interval){0} : interval_of(loop, LLVMGetOperand(value, 1), depth - 1);
    if (!start.low)
        return start;
    return (Interval){ir_intrinsic(loop->l, "llvm.usub.sat", LLVMTypeOf(value), VALUES(length, start.high)),
                      ir_intrinsic(loop->l, "llvm.usub.sat", LLVMTypeOf(value), VALUES(length, start.low))};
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
    if (ir_calls(value, "llvm.usub.sat."))
        return rest_interval(loop, value, depth);
    return LLVMIsABinaryOperator(value) ? binary_interval(loop, value, depth) : (Interval){0};
}

bool test_all_turns(Loop *loop, const Claim *claim) {
    Test before = loop->test;
    Interval base = interval_of(loop, claim->base, MAX_DEPTH), limit = interval_of(loop, claim->limit, MAX_DEPTH);
    bool is_known = base.low && (limit.low || !claim->limit);
    if (is_known)
        test_claim(&loop->test, claim, base, limit.low);
    else
        loop->test = before;
    return is_known;
}

// ---- The loop's own condition

static LLVMValueRef step_of(const Loop *loop, LLVMValueRef counter) {
    LLVMValueRef next = incoming(loop, counter, true);
    bool is_stepped = is_sum(next) && LLVMGetOperand(next, 0) == counter && LLVMIsAConstantInt(LLVMGetOperand(next, 1));
    return is_stepped && LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1)) > 0 ? LLVMGetOperand(next, 1) : NULL;
}

LLVMValueRef find_counter(const Loop *loop) {
    for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        if (step_of(loop, phi) && find_bound(loop, phi).left)
            return phi;
    return NULL;
}

uint64_t constant_turns(const Loop *loop, LLVMValueRef counter) {
    LLVMValueRef start = incoming(loop, counter, false), end = find_bound(loop, counter).right;
    if (!LLVMIsAConstantInt(start) || !LLVMIsAConstantInt(end))
        return 0;
    return (LLVMConstIntGetZExtValue(end) - LLVMConstIntGetZExtValue(start)) /
           LLVMConstIntGetZExtValue(step_of(loop, counter));
}

// A `for` with a step also stops before its counter wraps, which LLVM writes as a comparison with a constant.
LLVMValueRef test_plain_bound(Loop *loop, LLVMValueRef counter) {
    enum { BOUND_AND_GUARD = 2 };
    Values parts = {0};
    split_condition(loop->l->arena, LLVMGetCondition(loop->branch), loop->exits_if_true, &parts);
    if (parts.count != BOUND_AND_GUARD || !LLVMIsAICmpInst(parts.items[0]) || !LLVMIsAICmpInst(parts.items[1]))
        return NULL;
    bool is_first = bound_of(loop, parts.items[0]).left != counter;
    Bound guard = bound_of(loop, parts.items[is_first]), bound = bound_of(loop, parts.items[!is_first]);
    if (guard.left != counter || !LLVMIsAConstantInt(guard.right) || guard.predicate == LLVMIntNE ||
        !is_upper_bound(loop, guard, counter) || bound.left == counter || !is_upper_bound(loop, bound, counter))
        return NULL;
    Interval turns = counter_interval(loop, counter);
    if (!turns.low)
        return NULL;
    if (guard.predicate == LLVMIntSLT || guard.predicate == LLVMIntSLE)
        test_sign(loop, turns.high);
    test_that(&loop->test, ir_compare(loop->l, guard.predicate, turns.high, guard.right));
    return parts.items[!is_first];
}
