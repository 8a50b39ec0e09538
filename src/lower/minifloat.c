// Minifloats to and from f32: by the target's instructions where it has them, else by integer arithmetic.
#include "sema/minifloat.h"
#include "lower/internal.h"

#include <math.h>

enum { F32_MANTISSA = 23, F32_BIAS = 127, F32_SIGN = 31, F32_HALF = 1 << (F32_MANTISSA - 1) };

static LLVMValueRef compare(Lowering *l, LLVMIntPredicate predicate, LLVMValueRef value, uint64_t constant) {
    return ir_compare(l, predicate, value, ir_int(LLVMTypeOf(value), constant));
}

static LLVMValueRef bits_of(Lowering *l, LLVMValueRef real) {
    return ir_bitcast(l, real, ir_shaped(LLVMTypeOf(real), l->i32));
}

static uint32_t rebias(const Minifloat *format) {
    return (uint32_t)(F32_BIAS - minifloat_bias(format)) << F32_MANTISSA;
}

// The bits of the f32 for a finite magnitude.
static LLVMValueRef widen_magnitude(Lowering *l, const Minifloat *format, LLVMValueRef magnitude) {
    LLVMTypeRef words = LLVMTypeOf(magnitude), reals = ir_shaped(words, l->f32);
    LLVMValueRef normal = ir_with_constant(l, LLVMShl, magnitude, F32_MANTISSA - format->mantissa_bits);
    LLVMValueRef is_small = compare(l, LLVMIntULT, magnitude, 1U << format->mantissa_bits);
    if (minifloat_is_scale(format))
        return ir_select(l, is_small, ir_int(words, F32_HALF), normal);
    LLVMValueRef steps = LLVMBuildUIToFP(l->builder, magnitude, reals, "");
    LLVMValueRef small = ir_binary(l, LLVMFMul, steps, ir_float(reals, minifloat_value(format, 1)));
    return ir_select(l, is_small, bits_of(l, small), ir_with_constant(l, LLVMAdd, normal, rebias(format)));
}

LLVMValueRef minifloat_widen(Lowering *l, Val value) {
    const TargetOps *ops = l->target->ops;
    const Type *type = type_lane(value.type);
    LLVMValueRef native = ops->widen_minifloat ? ops->widen_minifloat(l, type->primitive, value.value) : NULL;
    if (native)
        return native;
    const Minifloat *format = minifloat_of(type);
    unsigned width = minifloat_magnitude_bits(format);
    LLVMTypeRef words = ir_shaped(LLVMTypeOf(value.value), l->i32), reals = ir_shaped(words, l->f32);
    LLVMValueRef code = ir_resize(l, value.value, words);
    LLVMValueRef magnitude = ir_with_constant(l, LLVMAnd, code, (1U << width) - 1);
    LLVMValueRef special = ir_float(reals, NAN);
    if (format->infinity)
        special = ir_select(l, compare(l, LLVMIntEQ, magnitude, format->infinity), ir_float(reals, INFINITY), special);
    LLVMValueRef bits = ir_select(l, compare(l, LLVMIntUGT, magnitude, format->max), bits_of(l, special),
                                  widen_magnitude(l, format, magnitude));
    LLVMValueRef sign = ir_with_constant(l, LLVMShl, ir_with_constant(l, LLVMLShr, code, width), F32_SIGN);
    return ir_bitcast(l, ir_binary(l, LLVMOr, bits, sign), reals);
}

// The least scale is a subnormal f32, so the carry into the exponent comes too early for it.
static LLVMValueRef round_scale(Lowering *l, LLVMValueRef bits) {
    LLVMValueRef exponent = ir_with_constant(l, LLVMLShr, ir_with_constant(l, LLVMAdd, bits, F32_HALF), F32_MANTISSA);
    return ir_select(l, compare(l, LLVMIntULT, bits, F32_HALF * 3 / 2), ir_int(LLVMTypeOf(bits), 0), exponent);
}

// A subnormal is rounded by adding a float whose last place is the format's least step.
static LLVMValueRef round_magnitude(Lowering *l, const Minifloat *format, LLVMValueRef bits) {
    unsigned dropped = F32_MANTISSA - format->mantissa_bits;
    LLVMValueRef is_odd = ir_with_constant(l, LLVMAnd, ir_with_constant(l, LLVMLShr, bits, dropped), 1);
    LLVMValueRef nudged = ir_with_constant(l, LLVMAdd, ir_binary(l, LLVMAdd, bits, is_odd), (1U << (dropped - 1)) - 1);
    LLVMValueRef normal = ir_with_constant(l, LLVMLShr, ir_with_constant(l, LLVMSub, nudged, rebias(format)), dropped);

    LLVMTypeRef reals = ir_shaped(LLVMTypeOf(bits), l->f32);
    LLVMValueRef anchor = ir_float(reals, ldexp(minifloat_value(format, 1), F32_MANTISSA));
    LLVMValueRef sum = ir_binary(l, LLVMFAdd, ir_bitcast(l, bits, reals), anchor);
    LLVMValueRef small = ir_binary(l, LLVMSub, bits_of(l, sum), bits_of(l, anchor));
    return ir_select(l, compare(l, LLVMIntULT, bits, rebias(format) + (1U << F32_MANTISSA)), small, normal);
}

LLVMValueRef minifloat_round(Lowering *l, LLVMValueRef real, const Type *type) {
    const TargetOps *ops = l->target->ops;
    LLVMValueRef native = ops->round_to_minifloat ? ops->round_to_minifloat(l, type->primitive, real) : NULL;
    if (native)
        return native;
    const Minifloat *format = minifloat_of(type);
    LLVMValueRef bits = bits_of(l, real);
    LLVMTypeRef words = LLVMTypeOf(bits);
    LLVMValueRef size = ir_with_constant(l, LLVMAnd, bits, INT32_MAX);
    LLVMValueRef code = minifloat_is_scale(format) ? round_scale(l, size) : round_magnitude(l, format, size);
    code = ir_intrinsic(l, "llvm.umin", words, VALUES(code, ir_int(words, format->max)));
    LLVMValueRef sign = ir_with_constant(l, LLVMLShr, bits, F32_SIGN);
    code = ir_binary(l, LLVMOr, code, ir_with_constant(l, LLVMShl, sign, minifloat_magnitude_bits(format)));
    LLVMValueRef is_nan = LLVMBuildFCmp(l->builder, LLVMRealUNO, real, real, "");
    return ir_resize(l, ir_select(l, is_nan, ir_int(words, format->nan), code), ir_shaped(words, l->i8));
}
