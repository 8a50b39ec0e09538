// Conditions, as masks and as assumptions. Comparing consecutive numbers with a bound takes no vector.
#include "backend/cpu/lanes/internal.h"

typedef struct {
    LLVMIntPredicate predicate;
    LLVMValueRef left, right;
} Comparison;

bool is_signed_predicate(LLVMIntPredicate predicate) {
    return predicate >= LLVMIntSGT;
}

static bool is_less_predicate(LLVMIntPredicate predicate) {
    return predicate == LLVMIntULT || predicate == LLVMIntULE || predicate == LLVMIntSLT || predicate == LLVMIntSLE;
}

static bool is_strict(LLVMIntPredicate predicate) {
    return predicate == LLVMIntULT || predicate == LLVMIntUGT || predicate == LLVMIntSLT || predicate == LLVMIntSGT;
}

static bool is_equality(LLVMIntPredicate predicate) {
    return predicate == LLVMIntEQ || predicate == LLVMIntNE;
}

static Comparison swapped(Comparison c) {
    static const int DISTANCE = LLVMIntULT - LLVMIntUGT;
    int change = is_less_predicate(c.predicate) ? -DISTANCE : DISTANCE;
    return (Comparison){is_equality(c.predicate) ? c.predicate : c.predicate + change, c.right, c.left};
}

// Of two linear integers, with the one that has no stride on the right.
static bool read_comparison(Gang *g, LLVMValueRef condition, Comparison *c) {
    if (!LLVMIsAICmpInst(condition) || !lanes_of(g, condition)->lazy_size)
        return false;
    *c = (Comparison){LLVMGetICmpPredicate(condition), LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1)};
    if (has_stride(shape_of(g, c->left), 0))
        *c = swapped(*c);
    return is_linear(g, c->left) && is_linear(g, c->right) &&
           LLVMGetTypeKind(LLVMTypeOf(c->left)) == LLVMIntegerTypeKind;
}

// ---- Masks

LLVMValueRef lanes_before(Gang *g, LLVMValueRef count) {
    Lowering *l = g->l;
    LLVMValueRef rest = ir_binary(l, LLVMShl, LLVMConstAllOnes(g->mask_type), ir_resize(l, count, g->mask_type));
    LLVMValueRef is_few = ir_compare(l, LLVMIntULT, count, ir_int(LLVMTypeOf(count), g->width));
    return ir_select(l, is_few, LLVMBuildNot(l->builder, rest, ""), g->all_lanes);
}

// Where `base + lane < bound`, unsigned. Those lanes start at the one that has 0, and end at the one that has `bound`.
static LLVMValueRef lanes_below(Gang *g, LLVMValueRef base, LLVMValueRef bound) {
    Lowering *l = g->l;
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(l->builder), ir_block(l, "edge")}, after = ir_block(l, "below");
    ir_branch_likely(l, has_room(l, base, ir_int(LLVMTypeOf(base), g->width - 1), bound), after, from[1]);
    ir_enter(l, from[1]);
    LLVMValueRef zero = LLVMBuildNeg(l->builder, base, ""), room = ir_binary(l, LLVMSub, bound, base);
    LLVMValueRef between = ir_binary(l, LLVMXor, lanes_before(g, zero), lanes_before(g, room));
    LLVMValueRef is_outside = ir_compare(l, LLVMIntULT, room, zero);
    LLVMValueRef some = ir_binary(l, LLVMXor, between, LLVMBuildSExt(l->builder, is_outside, g->mask_type, ""));
    ir_jump(l, after);
    ir_enter(l, after);
    LLVMValueRef bits = LLVMBuildPhi(l->builder, g->mask_type, "");
    LLVMAddIncoming(bits, (LLVMValueRef[]){LLVMConstAllOnes(g->mask_type), some}, from, 2);
    return bits;
}

static LLVMValueRef base_as_unsigned(Gang *g, LLVMValueRef value, bool is_signed) {
    LLVMValueRef base = linear_of(g, value).base;
    uint64_t sign = UINT64_C(1) << (LLVMGetIntTypeWidth(LLVMTypeOf(base)) - 1);
    return is_signed ? ir_with_constant(g->l, LLVMXor, base, sign) : base;
}

static LLVMValueRef negated_if(Gang *g, bool negates, LLVMValueRef bits) {
    return negates ? LLVMBuildNot(g->l->builder, bits, "") : bits;
}

static LLVMValueRef compare_with_bound(Gang *g, Comparison c) {
    Lowering *l = g->l;
    bool is_signed = is_signed_predicate(c.predicate), is_less = is_less_predicate(c.predicate);
    LLVMValueRef base = base_as_unsigned(g, c.left, is_signed), bound = base_as_unsigned(g, c.right, is_signed);
    if (!is_equality(c.predicate) && is_less == is_strict(c.predicate))
        return negated_if(g, !is_less, lanes_below(g, base, bound));
    // Counted from just past the bound, `x > bound` is `x < -past`, and `x != bound` is `x < -1`.
    LLVMValueRef past = ir_with_constant(l, LLVMAdd, bound, 1);
    LLVMValueRef end =
        is_equality(c.predicate) ? LLVMConstAllOnes(LLVMTypeOf(past)) : LLVMBuildNeg(l->builder, past, "");
    return negated_if(g, is_less || c.predicate == LLVMIntEQ, lanes_below(g, ir_binary(l, LLVMSub, base, past), end));
}

// A loop with a step asks whether its counter has wrapped: `x < x + step` is `x < -step`.
static LLVMValueRef compare_in_step(Gang *g, Comparison c) {
    if (is_less_predicate(c.predicate) != is_strict(c.predicate))
        c = swapped(c);
    bool is_signed = is_signed_predicate(c.predicate);
    LLVMValueRef low = base_as_unsigned(g, c.left, is_signed), high = base_as_unsigned(g, c.right, is_signed);
    return negated_if(g, !is_strict(c.predicate), lanes_below(g, low, ir_binary(g->l, LLVMSub, low, high)));
}

// NULL if it takes vectors. Constant vectors fold away.
static LLVMValueRef compare_by_scalars(Gang *g, Comparison c) {
    Shape left = shape_of(g, c.left), right = shape_of(g, c.right);
    if (has_stride(left, 0) && has_stride(right, 0)) {
        LLVMValueRef base = linear_of(g, c.left).base;
        return LLVMBuildSExt(g->l->builder, ir_compare(g->l, c.predicate, base, linear_of(g, c.right).base),
                             g->mask_type, "");
    }
    if (has_stride(left, 1) && has_stride(right, 1))
        return is_equality(c.predicate) ? NULL : compare_in_step(g, c);
    if (!has_stride(left, 1) || !has_stride(right, 0))
        return NULL;
    return LLVMIsConstant(linear_of(g, c.left).base) && LLVMIsConstant(c.right) ? NULL : compare_with_bound(g, c);
}

static bool takes_division(Gang *g, LLVMValueRef value) {
    if (shape_of(g, value).form != FORM_LIKELY)
        return false;
    bool divides = LLVMGetInstructionOpcode(value) == LLVMUDiv || LLVMGetInstructionOpcode(value) == LLVMURem;
    for (unsigned i = 0; !divides && i < operand_count(value); i++)
        divides = takes_division(g, LLVMGetOperand(value, i));
    return divides;
}

// The rows and columns of a flat position are slow to find as vectors, so that is left for when they are not affine.
static LLVMValueRef compare_if_affine(Gang *g, LLVMValueRef condition, Comparison c) {
    Lowering *l = g->l;
    Version version = {.number = ++g->versions, .otherwise = ir_block(l, "otherwise")};
    g->version = &version;
    linear_of(g, c.left);
    linear_of(g, c.right);
    test_assumptions(g);
    LLVMValueRef bits[] = {compare_by_scalars(g, c), NULL};
    bits[0] = bits[0] ? bits[0] : bits_of_vector(g, vector_of(g, condition));
    g->version = NULL;
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(l->builder), NULL}, after = ir_block(l, "compared");
    ir_jump(l, after);
    ir_enter(l, version.otherwise);
    bits[1] = bits_of_vector(g, vector_of(g, condition));
    from[1] = LLVMGetInsertBlock(l->builder);
    ir_jump(l, after);
    ir_enter(l, after);
    LLVMValueRef phi = LLVMBuildPhi(l->builder, g->mask_type, "");
    LLVMAddIncoming(phi, bits, from, COUNT_OF(from));
    return phi;
}

// NULL if it takes vectors.
static LLVMValueRef compare_linear(Gang *g, LLVMValueRef condition, Comparison c) {
    if (shape_of(g, c.left).form != FORM_LIKELY && shape_of(g, c.right).form != FORM_LIKELY)
        return compare_by_scalars(g, c);
    return !g->version && (takes_division(g, c.left) || takes_division(g, c.right)) ? compare_if_affine(g, condition, c)
                                                                                    : NULL;
}

static LLVMValueRef frozen_bits_of(Gang *g, LLVMValueRef condition) {
    return LLVMBuildFreeze(g->l->builder, bits_of(g, condition), "");
}

static LLVMValueRef choose_bits(Gang *g, LLVMValueRef select) {
    Lowering *l = g->l;
    LLVMValueRef chooses = bits_of(g, LLVMGetOperand(select, 0));
    LLVMValueRef a = ir_binary(l, LLVMAnd, chooses, frozen_bits_of(g, LLVMGetOperand(select, 1)));
    LLVMValueRef b = ir_binary(l, LLVMAnd, negated_if(g, true, chooses), frozen_bits_of(g, LLVMGetOperand(select, 2)));
    return ir_binary(l, LLVMOr, a, b);
}

LLVMValueRef bits_of(Gang *g, LLVMValueRef condition) {
    Lowering *l = g->l;
    const Lanes *lanes = lanes_of(g, condition);
    if (lanes->shape.form == FORM_UNIFORM)
        return LLVMBuildSExt(l->builder, lanes->linear.base, g->mask_type, "");
    if (lanes->lazy_size && LLVMIsASelectInst(condition))
        return choose_bits(g, condition);
    LLVMOpcode opcode = lanes->lazy_size ? LLVMGetInstructionOpcode(condition) : LLVMRet;
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor) {
        LLVMValueRef left = bits_of(g, LLVMGetOperand(condition, 0));
        return ir_binary(l, opcode, left, bits_of(g, LLVMGetOperand(condition, 1)));
    }
    Comparison comparison;
    LLVMValueRef bits =
        read_comparison(g, condition, &comparison) ? compare_linear(g, condition, comparison) : lanes->bits;
    return bits ? bits : bits_of_vector(g, vector_of(g, condition));
}

// ---- Assumptions

bool is_conjunction(LLVMValueRef condition) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(condition);
    return opcode == LLVMAnd || (opcode == LLVMSelect && LLVMIsNull(LLVMGetOperand(condition, 2)));
}

static void assume_bits(Gang *g, LLVMValueRef bits) {
    LLVMValueRef failing = ir_binary(g->l, LLVMAnd, g->mask, negated_if(g, true, bits));
    assume(g, LLVMBuildIsNull(g->l->builder, failing, ""));
}

// A 32-bit index is compared as it is, with a length that is cut down to 31 bits.
static bool assume_index_in_range(Gang *g, LLVMValueRef condition) {
    Lowering *l = g->l;
    if (!LLVMIsAICmpInst(condition) || !lanes_of(g, condition)->lazy_size)
        return false;
    Comparison c = {LLVMGetICmpPredicate(condition), LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1)};
    c = c.predicate == LLVMIntUGT ? swapped(c) : c;
    if (c.predicate != LLVMIntULT || !is_uniform(g, c.right) || !lanes_of(g, c.left)->lazy_size ||
        !(LLVMIsAZExtInst(c.left) || LLVMIsASExtInst(c.left)) || LLVMTypeOf(LLVMGetOperand(c.left, 0)) != l->i32)
        return false;
    LLVMValueRef length =
        ir_intrinsic(l, "llvm.umin", l->i64, VALUES(linear_of(g, c.right).base, ir_i64(l, INT32_MAX)));
    LLVMValueRef holds =
        ir_compare(l, LLVMIntULT, vector_of(g, LLVMGetOperand(c.left, 0)), spread(g, ir_resize(l, length, l->i32)));
    assume_bits(g, bits_of_vector(g, holds));
    return true;
}

void assume_everywhere(Gang *g, LLVMValueRef condition) {
    Lanes *lanes = lanes_of(g, condition);
    Comparison c;
    if (is_assumed(g, lanes))
        return;
    if (is_uniform(g, condition)) {
        assume_uniform(g, lanes->linear.base);
    } else if (lanes->lazy_size && is_conjunction(condition)) {
        assume_everywhere(g, LLVMGetOperand(condition, 0));
        assume_everywhere(g, LLVMGetOperand(condition, 1));
    } else if (read_comparison(g, condition, &c) && !is_equality(c.predicate) && has_stride(shape_of(g, c.right), 0)) {
        Linear left = linear_of(g, c.left);
        assume_compared(g, c.predicate, left, linear_of(g, c.right).base);
    } else if (!assume_index_in_range(g, condition)) {
        assume_bits(g, bits_of(g, condition));
    }
    lanes->version = g->version->number;
}
