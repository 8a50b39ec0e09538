// Where a value lies in all the turns of a loop, and of those inside it.
//
// A counter's first and last values are known before the loop starts, and so by interval arithmetic are those of an
// index that rises or falls with it. An interval may wrap, as -2 to 2 does. Each step adds to the loop's test what it
// relies on: that an interval does not grow to overlap itself, or that it does not wrap where order matters.
#include "backend/checks/internal.h"

enum { MAX_DEPTH = 12, MAX_NESTING = 32 };

typedef struct {
    LLVMValueRef low, high; // `low` is NULL if there is none to be had
    uint32_t rises, falls;  // with the counters of these loops, a bit for each depth
} Range;

typedef struct {
    Range range;
    Test needs;
} Known;

static Range range_of(LoopTest *all, Test *test, LLVMValueRef value, int depth);

static Range with_ends(Range x, LLVMValueRef low, LLVMValueRef high) {
    return (Range){low, high, x.rises, x.falls};
}

static LLVMValueRef span_of(Lowering *l, Range x) {
    return ir_binary(l, LLVMSub, x.high, x.low);
}

static void test_rising(Test *test, Range x, bool is_signed) {
    if (x.low != x.high)
        test_that(test, ir_compare(test->l, is_signed ? LLVMIntSLE : LLVMIntULE, x.low, x.high));
}

// The ends of a sum whose terms pull both ways are never reached, so its test might always fail.
static Range sum(Test *test, Range a, Range b) {
    Lowering *l = test->l;
    if ((a.rises & b.falls) || (a.falls & b.rises))
        return (Range){0};
    Range x = {ir_binary(l, LLVMAdd, a.low, b.low), ir_binary(l, LLVMAdd, a.high, b.high), a.rises | b.rises,
               a.falls | b.falls};
    if (a.low != a.high && b.low != b.high)
        test_order(test, span_of(l, a), span_of(l, x));
    return x;
}

static Range negated(Lowering *l, Range x) {
    LLVMValueRef low = LLVMBuildNeg(l->builder, x.high, "");
    return (Range){low, x.low == x.high ? low : LLVMBuildNeg(l->builder, x.low, ""), x.falls, x.rises};
}

static Range each_end(Lowering *l, LLVMOpcode opcode, Range x, LLVMValueRef other) {
    return with_ends(x, ir_binary(l, opcode, x.low, other), ir_binary(l, opcode, x.high, other));
}

static Range scaled(Test *test, Range x, LLVMValueRef factor) {
    Lowering *l = test->l;
    if (LLVMIsAConstantInt(factor) && LLVMConstIntGetSExtValue(factor) < 0) {
        x = negated(l, x);
        factor = LLVMConstNeg(factor);
    }
    LLVMValueRef span = ir_intrinsic(l, "llvm.umul.with.overflow", LLVMTypeOf(factor), VALUES(span_of(l, x), factor));
    test_that(test, LLVMBuildNot(l->builder, LLVMBuildExtractValue(l->builder, span, 1, ""), ""));
    return each_end(l, LLVMMul, x, factor);
}

static Range by_constant(Test *test, LLVMOpcode opcode, Range x, LLVMValueRef constant) {
    Lowering *l = test->l;
    if (opcode == LLVMShl)
        return scaled(test, x, ir_binary(l, LLVMShl, ir_int(LLVMTypeOf(constant), 1), constant));
    if (opcode == LLVMXor && LLVMConstIntGetSExtValue(constant) == -1)
        return each_end(l, LLVMAdd, negated(l, x), constant);
    if (opcode != LLVMLShr && opcode != LLVMUDiv && opcode != LLVMAShr)
        return (Range){0};
    test_rising(test, x, opcode == LLVMAShr);
    return each_end(l, opcode, x, constant);
}

static Range binary_range(Test *test, LLVMValueRef value, Range a, Range b) {
    LLVMOpcode opcode = is_sum(value) ? LLVMAdd : LLVMGetInstructionOpcode(value);
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return sum(test, a, opcode == LLVMSub ? negated(test->l, b) : b);
    if (opcode == LLVMMul && (a.low == a.high || b.low == b.high))
        return a.low == a.high ? scaled(test, b, a.low) : scaled(test, a, b.low);
    return b.low == b.high && LLVMIsAConstantInt(b.low) ? by_constant(test, opcode, a, b.low) : (Range){0};
}

// Each rises with its first operand. A saturating difference, which is what is left of a slice, falls with its second.
static const struct {
    const char *name;
    bool is_signed, falls;
} monotonic[] = {{"llvm.umin", false, false},
                 {"llvm.umax", false, false},
                 {"llvm.smin", true, false},
                 {"llvm.smax", true, false},
                 {"llvm.usub.sat", false, true}};

static Range call_range(Test *test, LLVMValueRef call, Range a, Range b) {
    for (size_t i = 0; i < COUNT_OF(monotonic); i++) {
        if (!ir_calls(call, monotonic[i].name) || (a.low != a.high && b.low != b.high))
            continue;
        test_rising(test, a, monotonic[i].is_signed);
        test_rising(test, b, monotonic[i].is_signed);
        b = monotonic[i].falls ? (Range){b.high, b.low, b.falls, b.rises} : b;
        return (Range){ir_intrinsic(test->l, monotonic[i].name, LLVMTypeOf(call), VALUES(a.low, b.low)),
                       ir_intrinsic(test->l, monotonic[i].name, LLVMTypeOf(call), VALUES(a.high, b.high)),
                       a.rises | b.rises, a.falls | b.falls};
    }
    return (Range){0};
}

static Range cast_range(Test *test, LLVMValueRef cast, Range x) {
    Lowering *l = test->l;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(cast);
    Range result = with_ends(x, LLVMBuildCast(l->builder, opcode, x.low, LLVMTypeOf(cast), ""),
                             LLVMBuildCast(l->builder, opcode, x.high, LLVMTypeOf(cast), ""));
    if (opcode == LLVMTrunc)
        test_order(test, span_of(l, x), ir_resize(l, span_of(l, result), LLVMTypeOf(x.low)));
    else
        test_rising(test, x, opcode == LLVMSExt);
    return result;
}

static Range phi_range(LoopTest *all, Test *test, LLVMValueRef phi) {
    const Block *block = block_of(all->loop, LLVMGetInstructionParent(phi));
    if (block != block->loop->header || block->loop->depth >= MAX_NESTING)
        return (Range){0};
    Interval turns = counter_interval(test, all->loop, block->loop, phi, &all->is_exact);
    uint32_t own = UINT32_C(1) << block->loop->depth;
    return counts_down(block->loop, phi) ? (Range){turns.low, turns.high, 0, own}
                                         : (Range){turns.low, turns.high, own, 0};
}

static Range find_range(LoopTest *all, Test *test, LLVMValueRef value, int depth) {
    if (LLVMIsAPHINode(value))
        return phi_range(all, test, value);
    // Such as the length of a sub-slice, which is 0 if its own check fails.
    if (LLVMIsASelectInst(value) && claims_imply(test->l, all->tested, LLVMGetOperand(value, 0), NULL))
        return range_of(all, test, LLVMGetOperand(value, 1), depth);
    bool is_cast = LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) || LLVMIsATruncInst(value);
    bool is_call = LLVMIsACallInst(value) && LLVMGetNumArgOperands(value) == 2;
    Range a = is_cast || is_call || LLVMIsABinaryOperator(value) ? range_of(all, test, LLVMGetOperand(value, 0), depth)
                                                                 : (Range){0};
    if (!a.low || is_cast)
        return a.low ? cast_range(test, value, a) : a;
    Range b = range_of(all, test, LLVMGetOperand(value, 1), depth);
    return b.low ? (is_call ? call_range : binary_range)(test, value, a, b) : b;
}

static Range range_of(LoopTest *all, Test *test, LLVMValueRef value, int depth) {
    Lowering *l = test->l;
    if (!value || !varies(all->loop, value))
        return (Range){value, value, 0, 0};
    LLVMTypeRef type = LLVMTypeOf(value);
    if (depth == 0 || LLVMGetTypeKind(type) != LLVMIntegerTypeKind || type == l->i1 ||
        LLVMGetIntTypeWidth(type) > LLVMGetIntTypeWidth(l->i64))
        return (Range){0};
    Known **known = (Known **)map_slot_at(l->arena, &all->ranges, value);
    if (!*known) {
        *known = NEW(l->arena, Known);
        (*known)->needs.l = l;
        (*known)->range = find_range(all, &(*known)->needs, value, depth - 1);
    }
    FOR_EACH (part, (*known)->needs.parts)
        test_that(test, *part);
    return (*known)->range;
}

void test_all_turns(LoopTest *all, const Claim *claim) {
    Lowering *l = all->test.l;
    Test own = {.l = l};
    Range base = range_of(all, &own, claim->base, MAX_DEPTH), limit = range_of(all, &own, claim->limit, MAX_DEPTH);
    // An index that keeps pace with its limit is below it in each turn, but not below the least.
    if (!base.low || (claim->limit && !limit.low) || (base.rises & limit.rises) || (base.falls & limit.falls))
        return;
    test_rising(&own, limit, false);
    test_claim(&own, claim, (Interval){base.low, base.high}, limit.low);
    list_push(l->arena, &all->tested, *claim);
    if (claim->guard) {
        test_that(&all->test, ir_select(l, claim->guard, test_result(&own), ir_int(l->i1, true)));
        return;
    }
    FOR_EACH (part, own.parts)
        test_that(&all->test, *part);
}
