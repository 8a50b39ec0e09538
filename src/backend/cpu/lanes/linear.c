// Uniform, affine and likely values, as the scalars that describe them.
//
// A base is what lane 0 would have, on or not, so it is computed with no flag that could make it poison. The lanes of
// an affine value lie between those of the first and last lanes that are on, if it does not wrap: tests need only
// those.
#include "backend/cpu/lanes/internal.h"

// With a smaller stride, a gang spans less than a quarter of the type's range.
enum { STRIDE_HEADROOM = 9 };

static bool is_pointer(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

// A constant stride is always the shape's.
static Linear with_known_stride(Gang *g, Shape shape, Linear linear) {
    LLVMTypeRef type = is_pointer(linear.base) ? g->l->i64 : LLVMTypeOf(linear.base);
    if (shape.has_stride && LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        linear.stride = ir_int(type, (uint64_t)shape.stride);
    return linear;
}

Linear linear_of(Gang *g, LLVMValueRef value) {
    Lanes *lanes = lanes_of(g, value);
    if (lanes->shape.form == FORM_LIKELY && !is_assumed(g, lanes)) {
        lanes->linear = derive_linear(g, value);
        lanes->version = g->version->number;
    }
    return with_known_stride(g, lanes->shape, lanes->linear);
}

static LLVMValueRef steps(Gang *g, Linear linear, LLVMValueRef lane) {
    return ir_binary(g->l, LLVMMul, ir_resize(g->l, lane, LLVMTypeOf(linear.stride)), linear.stride);
}

LLVMValueRef linear_at(Gang *g, Linear linear, LLVMValueRef lane) {
    if (LLVMIsNull(lane) || LLVMIsNull(linear.stride))
        return linear.base;
    LLVMValueRef offset = steps(g, linear, lane);
    return is_pointer(linear.base) ? LLVMBuildGEP2(g->l->builder, g->l->i8, linear.base, &offset, 1, "")
                                   : ir_binary(g->l, LLVMAdd, linear.base, offset);
}

LLVMValueRef copy_instruction(Gang *g, LLVMValueRef instruction, const LLVMValueRef *operands) {
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, operands[i]);
    LLVMInsertIntoBuilder(g->l->builder, copy);
    return copy;
}

LLVMValueRef copy_on_bases(Gang *g, LLVMValueRef instruction) {
    LLVMValueRef *bases = NEW_ARRAY(g->l->arena, LLVMValueRef, operand_count(instruction));
    for (unsigned i = 0; i < operand_count(instruction); i++)
        bases[i] = linear_of(g, LLVMGetOperand(instruction, i)).base;
    return copy_instruction(g, instruction, bases);
}

// ---- Assumptions

typedef struct {
    LLVMValueRef first, last;
} Ends;

// Gives whether the values fall.
static LLVMValueRef assume_short_stride(Gang *g, LLVMValueRef stride) {
    Lowering *l = g->l;
    LLVMTypeRef type = LLVMTypeOf(stride);
    uint64_t limit = UINT64_C(1) << (LLVMGetIntTypeWidth(type) - STRIDE_HEADROOM);
    assume_uniform(g, ir_compare(l, LLVMIntULT, ir_with_constant(l, LLVMAdd, stride, limit), ir_int(type, 2 * limit)));
    return ir_compare(l, LLVMIntSLT, stride, LLVMConstNull(type));
}

static Ends assume_unwrapped(Gang *g, Linear linear, bool is_signed) {
    Lowering *l = g->l;
    Ends ends = {linear_at(g, linear, first_lane(g)), linear_at(g, linear, last_lane(g))};
    if (LLVMIsNull(linear.stride))
        return ends;
    LLVMValueRef falls = assume_short_stride(g, linear.stride);
    assume(g, ir_compare(l, is_signed ? LLVMIntSLE : LLVMIntULE, ir_select(l, falls, ends.last, ends.first),
                         ir_select(l, falls, ends.first, ends.last)));
    return ends;
}

LLVMValueRef has_room(Lowering *l, LLVMValueRef low, LLVMValueRef span, LLVMValueRef bound) {
    if (!LLVMIsNull(span))
        bound = ir_intrinsic(l, "llvm.usub.sat", LLVMTypeOf(bound), VALUES(bound, span));
    return ir_compare(l, LLVMIntULT, low, bound);
}

// The test of an index. All but one comparison is the same for every gang, or for every index into one slice.
static void assume_below(Gang *g, Linear index, LLVMValueRef bound) {
    Lowering *l = g->l;
    index = assume_dense(g, index, 1);
    LLVMValueRef falls = assume_short_stride(g, index.stride), first = first_lane(g), last = last_lane(g);
    LLVMValueRef span = steps(g, index, ir_binary(l, LLVMSub, last, first));
    assume(g, has_room(l, linear_at(g, index, ir_select(l, falls, last, first)),
                       ir_select(l, falls, LLVMBuildNeg(l->builder, span, ""), span), bound));
}

void assume_compared(Gang *g, LLVMIntPredicate predicate, Linear left, LLVMValueRef right) {
    if (!left.stride || LLVMIsNull(left.stride)) {
        assume(g, ir_compare(g->l, predicate, left.base, right));
    } else if (predicate == LLVMIntULT) {
        assume_below(g, left, right);
    } else {
        Ends ends = assume_unwrapped(g, left, is_signed_predicate(predicate));
        assume(g, ir_compare(g->l, predicate, ends.first, right));
        assume(g, ir_compare(g->l, predicate, ends.last, right));
    }
}

// From what the first lane that is on has.
static Linear starting_at(Gang *g, LLVMValueRef first, LLVMValueRef stride) {
    return (Linear){ir_binary(g->l, LLVMSub, first, steps(g, (Linear){.stride = stride}, first_lane(g))), stride};
}

static Linear assume_extended(Gang *g, Linear narrow, LLVMTypeRef type, bool is_signed) {
    LLVMBuilderRef builder = g->l->builder;
    LLVMValueRef first = assume_unwrapped(g, narrow, is_signed).first;
    return starting_at(g, LLVMBuildIntCast2(builder, first, type, is_signed, ""),
                       LLVMBuildSExt(builder, narrow.stride, type, ""));
}

// A quotient, or a remainder that rises. All the lanes must be in one block of `length`, even those that are off, so
// that the same division serves under every mask.
static Linear assume_in_one_block(Gang *g, LLVMValueRef instruction, Linear linear, LLVMValueRef length) {
    Lowering *l = g->l;
    LLVMValueRef span = ir_int(LLVMTypeOf(length), g->width - 1);
    assume(g, ir_compare(l, LLVMIntULE, linear.base, LLVMConstNot(span)));
    assume(g, has_room(l, ir_binary(l, LLVMURem, linear.base, length), span, length));
    LLVMValueRef right = linear_of(g, LLVMGetOperand(instruction, 1)).base;
    return (Linear){ir_binary(l, LLVMGetInstructionOpcode(instruction), linear.base, right), linear.stride};
}

static LLVMValueRef block_length(Gang *g, LLVMValueRef instruction) {
    LLVMValueRef right = linear_of(g, LLVMGetOperand(instruction, 1)).base;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMUDiv || opcode == LLVMURem)
        return right;
    uint64_t number = LLVMConstIntGetZExtValue(right);
    if (opcode != LLVMAnd)
        return ir_int(LLVMTypeOf(right), UINT64_C(1) << number);
    return ir_int(LLVMTypeOf(right), number & 1 ? number + 1 : number & -number);
}

static Linear assume_unclamped(Gang *g, LLVMValueRef call) {
    bool is_swapped = has_stride(shape_of(g, LLVMGetOperand(call, 0)), 0);
    Linear index = linear_of(g, LLVMGetOperand(call, is_swapped));
    LLVMValueRef bound = linear_of(g, LLVMGetOperand(call, !is_swapped)).base;
    bool is_signed = ir_calls(call, "llvm.s"), is_min = ir_calls(call, is_signed ? "llvm.smin" : "llvm.umin");
    static const LLVMIntPredicate predicates[2][2] = {{LLVMIntUGE, LLVMIntULE}, {LLVMIntSGE, LLVMIntSLE}};
    assume_compared(g, predicates[is_signed][is_min], index, bound);
    if (ir_calls(call, "llvm.usub"))
        index.base = ir_binary(g->l, LLVMSub, index.base, bound);
    return index;
}

static Linear speculate(Gang *g, LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction))
        return assume_unclamped(g, instruction);
    if (LLVMIsASelectInst(instruction)) {
        assume_everywhere(g, LLVMGetOperand(instruction, 0));
        return linear_of(g, LLVMGetOperand(instruction, 1));
    }
    Linear left = linear_of(g, LLVMGetOperand(instruction, 0));
    if (LLVMIsACastInst(instruction))
        return assume_extended(g, left, LLVMTypeOf(instruction), LLVMIsASExtInst(instruction));
    return assume_in_one_block(g, instruction, left, block_length(g, instruction));
}

// ---- Exact operations

static Linear derive_binary(Gang *g, LLVMValueRef instruction, Linear a) {
    Lowering *l = g->l;
    Linear b = linear_of(g, LLVMGetOperand(instruction, 1));
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    opcode = opcode == LLVMOr ? LLVMAdd : opcode;
    LLVMValueRef base = ir_binary(l, opcode, a.base, b.base);
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
        return (Linear){base, ir_binary(l, opcode, a.stride, b.stride)};
    case LLVMXor:
        return (Linear){base, LLVMBuildNeg(l->builder, a.stride, "")};
    case LLVMAnd: // the lane's own number has a constant base, so that the lanes which it names are constants too
        return (Linear){shape_of(g, instruction).zeros == 64 && !g->whole ? LLVMConstNull(LLVMTypeOf(base)) : base,
                        a.stride};
    default:
        if (opcode == LLVMMul && has_stride(shape_of(g, LLVMGetOperand(instruction, 0)), 0))
            return (Linear){base, ir_binary(l, LLVMMul, a.base, b.stride)};
        return (Linear){base, ir_binary(l, opcode, a.stride, b.base)};
    }
}

static Linear derive_offset(Gang *g, LLVMValueRef instruction, Linear pointer) {
    Lowering *l = g->l;
    LLVMTypeRef item = LLVMGetGEPSourceElementType(instruction);
    Linear index = linear_of(g, LLVMGetOperand(instruction, 1));
    return (Linear){
        LLVMBuildGEP2(l->builder, item, pointer.base, &index.base, 1, ""),
        ir_binary(l, LLVMAdd, pointer.stride, ir_with_constant(l, LLVMMul, index.stride, ir_size(l, item)))};
}

static Linear derive_choice(Gang *g, LLVMValueRef select, LLVMValueRef condition) {
    Linear a = linear_of(g, LLVMGetOperand(select, 1)), b = linear_of(g, LLVMGetOperand(select, 2));
    return (Linear){ir_select(g->l, condition, a.base, b.base), ir_select(g->l, condition, a.stride, b.stride)};
}

Linear derive_linear(Gang *g, LLVMValueRef instruction) {
    LLVMBuilderRef builder = g->l->builder;
    if (shape_of(g, instruction).form == FORM_LIKELY && is_speculative(g, instruction))
        return speculate(g, instruction);
    if (has_no_strides(g, instruction))
        return (Linear){copy_on_bases(g, instruction), NULL};
    Linear first = linear_of(g, LLVMGetOperand(instruction, 0));
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (opcode == LLVMGetElementPtr)
        return derive_offset(g, instruction, first);
    if (opcode == LLVMSelect)
        return derive_choice(g, instruction, first.base);
    if (opcode == LLVMFreeze)
        return (Linear){LLVMBuildFreeze(builder, first.base, ""), LLVMBuildFreeze(builder, first.stride, "")};
    if (LLVMIsABinaryOperator(instruction))
        return derive_binary(g, instruction, first);
    return (Linear){LLVMBuildCast(builder, opcode, first.base, type, ""),
                    LLVMBuildIntCast2(builder, first.stride, is_pointer(instruction) ? g->l->i64 : type, true, "")};
}
