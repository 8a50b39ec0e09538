// Values and masks as vectors. A struct of scalars becomes a struct of vectors.
#include "backend/cpu/lanes/internal.h"

#include <stdlib.h>

static bool is_struct(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

void set_width(Gang *g, unsigned width) {
    g->width = width;
    g->mask_type = width > 32 ? g->l->i64 : g->l->i32;
    g->all_lanes = ir_int(g->mask_type, UINT64_MAX >> (64 - width));
}

LLVMTypeRef wide_type(const Gang *g, LLVMTypeRef type) {
    if (!is_struct(type))
        return LLVMVectorType(type, g->width);
    unsigned count = LLVMCountStructElementTypes(type);
    LLVMTypeRef *fields = NEW_ARRAY(g->l->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        fields[i] = wide_type(g, LLVMStructGetTypeAtIndex(type, i));
    return LLVMStructTypeInContext(g->l->context, fields, count, false);
}

LLVMValueRef spread(Gang *g, LLVMValueRef scalar) {
    LLVMBuilderRef builder = g->l->builder;
    LLVMTypeRef type = LLVMTypeOf(scalar);
    if (!is_struct(type))
        return ir_splat(g->l, scalar, g->width);
    LLVMValueRef all = LLVMGetPoison(wide_type(g, type));
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        all = LLVMBuildInsertValue(builder, all, spread(g, LLVMBuildExtractValue(builder, scalar, i, "")), i, "");
    return all;
}

LLVMValueRef lane_numbers(const Gang *g, LLVMTypeRef type) {
    LLVMValueRef numbers[MAX_WIDTH];
    for (unsigned lane = 0; lane < g->width; lane++)
        numbers[lane] = ir_int(type, lane);
    return LLVMConstVector(numbers, g->width);
}

// A constant stride is small, and 32-bit offsets make a gather twice as wide.
LLVMValueRef linear_vector(Gang *g, Linear linear) {
    Lowering *l = g->l;
    bool is_pointer = LLVMGetTypeKind(LLVMTypeOf(linear.base)) == LLVMPointerTypeKind;
    LLVMValueRef stride = linear.stride;
    if (is_pointer && LLVMIsAConstantInt(stride) && llabs(LLVMConstIntGetSExtValue(stride)) < INT32_MAX / MAX_WIDTH)
        stride = ir_resize(l, stride, l->i32);
    LLVMValueRef offsets = ir_binary(l, LLVMMul, spread(g, stride), lane_numbers(g, LLVMTypeOf(stride)));
    return is_pointer ? LLVMBuildGEP2(l->builder, l->i8, linear.base, &offsets, 1, "")
                      : ir_binary(l, LLVMAdd, spread(g, linear.base), offsets);
}

LLVMValueRef vector_of(Gang *g, LLVMValueRef value) {
    const Lanes *lanes = lanes_of(g, value);
    if (lanes->shape.form == FORM_UNIFORM)
        return spread(g, lanes->linear.base);
    if (lanes->shape.form == FORM_AFFINE)
        return linear_vector(g, linear_of(g, value));
    if (lanes->lazy_size)
        return widen(g, value);
    if (lanes->home)
        return buffer_load(g, lanes->home, LLVMTypeOf(value), g->whole ? g->first_lane : ir_i64(g->l, 0), true);
    return lanes->bits ? mask_vector(g, lanes->bits, g->l->i32) : lanes->vector;
}

// Testing a bit in lanes of the right size is two instructions a register. LLVM's own way goes through bytes.
LLVMValueRef mask_vector(Gang *g, LLVMValueRef mask, LLVMTypeRef lane) {
    Lowering *l = g->l;
    uint64_t bytes = ir_size(l, lane);
    if ((bytes != 4 && bytes != 8) || 8 * bytes < g->width)
        return ir_bitcast(l, ir_resize(l, mask, LLVMIntTypeInContext(l->context, g->width)), wide_type(g, l->i1));
    LLVMTypeRef word = ir_int_type(l, bytes);
    LLVMValueRef own_bit = ir_binary(l, LLVMShl, spread(g, ir_int(word, 1)), lane_numbers(g, word));
    return ir_compare(l, LLVMIntEQ, ir_binary(l, LLVMAnd, spread(g, ir_resize(l, mask, word)), own_bit), own_bit);
}

LLVMValueRef blend(Gang *g, LLVMValueRef mask, LLVMValueRef on, LLVMValueRef off) {
    LLVMBuilderRef builder = g->l->builder;
    LLVMTypeRef type = LLVMTypeOf(on);
    if (!is_struct(type))
        return ir_select(g->l, mask_vector(g, mask, LLVMGetElementType(type)), on, off);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMValueRef field =
            blend(g, mask, LLVMBuildExtractValue(builder, on, i, ""), LLVMBuildExtractValue(builder, off, i, ""));
        on = LLVMBuildInsertValue(builder, on, field, i, "");
    }
    return on;
}

LLVMValueRef bits_of_vector(Gang *g, LLVMValueRef conditions) {
    Lowering *l = g->l;
    LLVMValueRef frozen = LLVMBuildFreeze(l->builder, conditions, "");
    return ir_resize(l, ir_bitcast(l, frozen, LLVMIntTypeInContext(l->context, g->width)), g->mask_type);
}

bool is_full(const Gang *g, LLVMValueRef mask) {
    return mask == g->all_lanes;
}

static LLVMValueRef count_zeros(Gang *g, const char *intrinsic) {
    Lowering *l = g->l;
    return ir_intrinsic(l, intrinsic, l->i64, VALUES(ir_resize(l, g->mask, l->i64), ir_int(l->i1, true)));
}

LLVMValueRef first_lane(Gang *g) {
    return is_full(g, g->mask) ? ir_i64(g->l, 0) : count_zeros(g, "llvm.cttz");
}

LLVMValueRef last_lane(Gang *g) {
    return is_full(g, g->mask) ? ir_i64(g->l, g->width - 1)
                               : ir_with_constant(g->l, LLVMXor, count_zeros(g, "llvm.ctlz"), 63);
}
