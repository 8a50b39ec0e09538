// Fast maths on a GPU: the functions of an f32, built from the hardware's approximations. docs/maths.md has their
// accuracy.
#include "lower/internal.h"

#include <math.h>

static LLVMValueRef hardware(Lowering *l, Approximation which, LLVMValueRef x) {
    return l->target->ops->approximate(l, which, x);
}

static LLVMValueRef product(Lowering *l, LLVMValueRef a, LLVMValueRef b) {
    return allow_fast_math(l, ir_binary(l, LLVMFMul, a, b));
}

static LLVMValueRef scaled(Lowering *l, LLVMValueRef x, double factor) {
    return product(l, x, ir_float(l->f32, factor));
}

// 1 - 2 / (e^2x + 1), which loses every digit near 0, where x itself is the better answer.
static LLVMValueRef tanh_by_exp(Lowering *l, LLVMValueRef x) {
    static const double SMALL = 0x1p-6;
    LLVMValueRef one = ir_float(l->f32, 1), power = hardware(l, APPROXIMATE_EXP2, scaled(l, x, 2 * M_LOG2E));
    LLVMValueRef inverse = hardware(l, APPROXIMATE_RECIPROCAL, ir_binary(l, LLVMFAdd, power, one));
    LLVMValueRef size = ir_intrinsic(l, "llvm.fabs", l->f32, VALUES(x));
    return ir_select(l, LLVMBuildFCmp(l->builder, LLVMRealOLT, size, ir_float(l->f32, SMALL), ""), x,
                     ir_intrinsic(l, "llvm.fma", l->f32, VALUES(inverse, ir_float(l->f32, -2), one)));
}

// A constant whole exponent takes a negative base too, as `x.powf(2.0)` must.
static LLVMValueRef power(Lowering *l, LLVMValueRef x, LLVMValueRef y) {
    double exponent = LLVMIsAConstantFP(y) ? LLVMConstRealGetDouble(y, &(LLVMBool){0}) : NAN;
    if (exponent == 0)
        return ir_float(l->f32, 1);
    bool is_whole = exponent == trunc(exponent);
    LLVMValueRef base = is_whole ? ir_intrinsic(l, "llvm.fabs", l->f32, VALUES(x)) : x;
    LLVMValueRef result = hardware(l, APPROXIMATE_EXP2, product(l, y, hardware(l, APPROXIMATE_LOG2, base)));
    return is_whole && fabs(fmod(exponent, 2)) == 1 ? ir_intrinsic(l, "llvm.copysign", l->f32, VALUES(result, x))
                                                    : result;
}

// A root that was just taken is still in sight here, and has an instruction for its reciprocal.
static LLVMValueRef reciprocal(Lowering *l, LLVMValueRef x) {
    LLVMValueRef square = map_get_at(&l->fast_roots, x);
    return square ? hardware(l, APPROXIMATE_INVERSE_SQRT, square) : hardware(l, APPROXIMATE_RECIPROCAL, x);
}

static LLVMValueRef root(Lowering *l, LLVMValueRef x) {
    LLVMValueRef result = hardware(l, APPROXIMATE_SQRT, x);
    *map_slot_at(l->arena, &l->fast_roots, result) = x;
    return result;
}

bool has_fast_functions(const Lowering *l, const Type *type) {
    return l->target->ops->approximate && lower_is_fast_math(l) && type_lane(type)->size <= sizeof(float);
}

LLVMValueRef fast_function(Lowering *l, Builtin builtin, const LLVMValueRef *args) {
    LLVMValueRef x = args[0];
    switch (builtin) {
    case BUILTIN_SQRT:
        return root(l, x);
    case BUILTIN_EXP:
        return hardware(l, APPROXIMATE_EXP2, scaled(l, x, M_LOG2E));
    case BUILTIN_EXP2:
        return hardware(l, APPROXIMATE_EXP2, x);
    case BUILTIN_LN:
        return scaled(l, hardware(l, APPROXIMATE_LOG2, x), M_LN2);
    case BUILTIN_LOG2:
        return hardware(l, APPROXIMATE_LOG2, x);
    case BUILTIN_LOG10:
        return scaled(l, hardware(l, APPROXIMATE_LOG2, x), M_LN2 / M_LN10);
    case BUILTIN_SIN:
        return hardware(l, APPROXIMATE_SIN, x);
    case BUILTIN_COS:
        return hardware(l, APPROXIMATE_COS, x);
    case BUILTIN_TANH: {
        LLVMValueRef result = hardware(l, APPROXIMATE_TANH, x);
        return result ? result : tanh_by_exp(l, x);
    }
    case BUILTIN_POWF:
        return power(l, x, args[1]);
    default:
        return NULL;
    }
}

LLVMValueRef fast_quotient(Lowering *l, LLVMValueRef a, LLVMValueRef b) {
    if (LLVMGetTypeKind(LLVMTypeOf(a)) != LLVMVectorTypeKind)
        return product(l, a, reciprocal(l, b));
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(a));
    for (uint32_t lane = 0; lane < LLVMGetVectorSize(LLVMTypeOf(a)); lane++) {
        LLVMValueRef quotient = fast_quotient(l, lane_of(l, a, lane), lane_of(l, b, lane));
        result = LLVMBuildInsertElement(l->builder, result, quotient, ir_i32(l, lane), "");
    }
    return result;
}
