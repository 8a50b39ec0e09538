// What checks claim, in a form where those on neighbouring elements become one.
#include "backend/checks/internal.h"

// The offsets of a claim then span less than any index can wrap by.
enum { MAX_OFFSET = 1 << 30, MIN_INDEX_BITS = 32, MAX_INDEX_BITS = 64 };

static bool is_bit(LLVMValueRef value, bool bit) {
    return LLVMIsAConstantInt(value) && LLVMIsNull(value) != bit;
}

// The other operand of a conjunction or disjunction whose first is operand 0; or NULL.
static LLVMValueRef second_part(LLVMValueRef value, bool is_negated) {
    if (LLVMIsASelectInst(value))
        return is_bit(LLVMGetOperand(value, is_negated ? 1 : 2), is_negated) ? LLVMGetOperand(value, is_negated ? 2 : 1)
                                                                             : NULL;
    bool is_junction = LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == (is_negated ? LLVMOr : LLVMAnd);
    return is_junction ? LLVMGetOperand(value, 1) : NULL;
}

void split_condition(Arena *arena, LLVMValueRef condition, bool is_negated, Values *parts) {
    enum { MAX_PARTS = 32 }; // parts may be shared, and so be reached on exponentially many paths
    uint32_t next = parts->count;
    list_push(arena, parts, condition);
    while (next < parts->count && parts->count < MAX_PARTS) {
        LLVMValueRef second = second_part(parts->items[next], is_negated);
        if (!second) {
            next++;
            continue;
        }
        parts->items[next] = LLVMGetOperand(parts->items[next], 0);
        list_push(arena, parts, second);
    }
}

bool is_sum(LLVMValueRef value) {
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
    return opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(value));
}

static bool is_index(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) >= MIN_INDEX_BITS &&
           LLVMGetIntTypeWidth(type) <= MAX_INDEX_BITS;
}

static bool is_offset(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) > -MAX_OFFSET &&
           LLVMConstIntGetSExtValue(value) < MAX_OFFSET;
}

static Claim claim_of_index(LLVMValueRef index, LLVMValueRef limit, bool may_equal) {
    Claim claim = {.limit = limit, .may_equal = may_equal};
    if ((LLVMIsAZExtInst(index) || LLVMIsASExtInst(index)) && is_index(LLVMGetOperand(index, 0))) {
        claim.is_signed = LLVMIsASExtInst(index);
        index = LLVMGetOperand(index, 0);
    }
    LLVMValueRef offset = is_sum(index) ? LLVMGetOperand(index, 1) : index;
    claim.base = index;
    if (is_offset(offset)) {
        claim.base = offset == index ? LLVMConstNull(LLVMTypeOf(index)) : LLVMGetOperand(index, 0);
        claim.least = claim.most = LLVMConstIntGetSExtValue(offset);
    }
    return claim;
}

LLVMIntPredicate negated_predicate(LLVMIntPredicate predicate) {
    static const LLVMIntPredicate negated[] = {
        [LLVMIntEQ] = LLVMIntNE,   [LLVMIntNE] = LLVMIntEQ,   [LLVMIntUGT] = LLVMIntULE, [LLVMIntUGE] = LLVMIntULT,
        [LLVMIntULT] = LLVMIntUGE, [LLVMIntULE] = LLVMIntUGT, [LLVMIntSGT] = LLVMIntSLE, [LLVMIntSGE] = LLVMIntSLT,
        [LLVMIntSLT] = LLVMIntSGE, [LLVMIntSLE] = LLVMIntSGT};
    return negated[predicate];
}

static Claim claim_of(LLVMValueRef condition, bool is_negated) {
    if (!LLVMIsAICmpInst(condition) || !is_index(LLVMGetOperand(condition, 0)))
        return (Claim){.base = condition};
    LLVMValueRef left = LLVMGetOperand(condition, 0), right = LLVMGetOperand(condition, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(condition);
    predicate = is_negated ? negated_predicate(predicate) : predicate;
    if (predicate == LLVMIntULT || predicate == LLVMIntULE)
        return claim_of_index(left, right, predicate == LLVMIntULE);
    if (predicate == LLVMIntUGT || predicate == LLVMIntUGE || (predicate == LLVMIntNE && LLVMIsNull(right)))
        return claim_of_index(right, left, predicate == LLVMIntUGE);
    return (Claim){.base = condition};
}

static bool differs_only_in_offsets(const Claim *a, const Claim *b) {
    return a->base == b->base && a->limit == b->limit && a->may_equal == b->may_equal && a->is_signed == b->is_signed;
}

void claims_add(Arena *arena, Claims *claims, Claim claim) {
    FOR_EACH (each, *claims) {
        if (differs_only_in_offsets(each, &claim) && each->guard == claim.guard) {
            each->least = claim.least < each->least ? claim.least : each->least;
            each->most = claim.most > each->most ? claim.most : each->most;
            return;
        }
    }
    list_push(arena, claims, claim);
}

Claims claims_of(Lowering *l, LLVMValueRef condition, LLVMValueRef guard) {
    Values parts = {0};
    Claims claims = {0};
    split_condition(l->arena, condition, false, &parts);
    FOR_EACH (part, parts) {
        Claim claim = claim_of(*part, false);
        claim.guard = guard;
        claims_add(l->arena, &claims, claim);
    }
    return claims;
}

static bool is_among(Claims known, const Claim *claim) {
    FOR_EACH (each, known)
        if (differs_only_in_offsets(each, claim) && (!each->guard || each->guard == claim->guard) &&
            each->least <= claim->least && each->most >= claim->most)
            return true;
    return false;
}

bool claims_imply(Lowering *l, Claims known, LLVMValueRef condition, LLVMValueRef guard) {
    Claims wanted = claims_of(l, condition, guard);
    FOR_EACH (claim, wanted)
        if (!is_among(known, claim))
            return false;
    return true;
}

bool claims_refute(Claims known, LLVMValueRef comparison) {
    Claim opposite = claim_of(comparison, true);
    return opposite.limit && is_among(known, &opposite);
}

// ---- Tests

void test_that(Test *test, LLVMValueRef condition) {
    FOR_EACH (part, test->parts)
        if (*part == condition)
            return;
    list_push(test->l->arena, &test->parts, condition);
}

void test_order(Test *test, LLVMValueRef low, LLVMValueRef high) {
    if (low != high)
        test_that(test, ir_compare(test->l, LLVMIntULE, low, high));
}

LLVMValueRef test_result(const Test *test) {
    LLVMValueRef all = NULL;
    FOR_EACH (part, test->parts)
        all = ir_both(test->l, all, *part);
    return all ? all : ir_int(test->l->i1, true);
}

static LLVMValueRef moved(Lowering *l, LLVMValueRef base, int64_t offset) {
    return offset ? ir_with_constant(l, LLVMAdd, base, (uint64_t)offset) : base;
}

LLVMValueRef narrow_limit(Lowering *l, const Claim *claim, LLVMValueRef limit) {
    LLVMTypeRef narrow = LLVMTypeOf(claim->base), wide = LLVMTypeOf(limit);
    if (narrow == wide)
        return limit;
    uint64_t greatest = (UINT64_C(1) << (LLVMGetIntTypeWidth(narrow) - claim->is_signed)) - 1;
    return ir_resize(l, ir_intrinsic(l, "llvm.umin", wide, VALUES(limit, ir_int(wide, greatest))), narrow);
}

// If the sums rise from the first to the last, none between them has wrapped.
void test_claim(Test *test, const Claim *claim, Interval base, LLVMValueRef limit) {
    Lowering *l = test->l;
    if (!claim->limit) {
        test_that(test, claim->base);
        return;
    }
    LLVMValueRef first = moved(l, base.low, claim->least);
    LLVMValueRef middle = base.low == base.high ? first : moved(l, base.high, claim->least);
    LLVMValueRef last = claim->least == claim->most ? middle : moved(l, base.high, claim->most);
    test_order(test, first, middle);
    test_order(test, middle, last);
    limit = claim->is_signed ? narrow_limit(l, claim, limit) : limit;
    last = ir_resize(l, last, LLVMTypeOf(limit));
    test_that(test, ir_compare(l, claim->may_equal ? LLVMIntULE : LLVMIntULT, last, limit));
}
