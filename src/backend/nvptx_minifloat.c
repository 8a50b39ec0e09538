// NVIDIA's conversions of minifloats, which take two at a time.
#include "backend/nvptx.h"

#include <string.h>

enum { FP8_ARCH = 89, FP6_ARCH = 100 };

static bool is_fp8(Primitive format) {
    return format == PRIMITIVE_E4M3 || format == PRIMITIVE_E5M2;
}

static bool is_native(const Lowering *l, Primitive format) {
    const TargetFacts *facts = &l->target->facts;
    if (is_fp8(format))
        return facts->arch >= FP8_ARCH;
    return (format == PRIMITIVE_E2M3 || format == PRIMITIVE_E3M2) && facts->arch >= FP6_ARCH &&
           strchr(facts->name, 'a');
}

// Both of these take and give a vector of two.
typedef LLVMValueRef PairConversion(Lowering *l, Primitive format, LLVMValueRef pair);

static LLVMValueRef widen_pair(Lowering *l, Primitive format, LLVMValueRef pair) {
    const char *name = arena_format(l->arena, "llvm.nvvm.%sx2.to.f16x2.rn", primitive_names[format]);
    LLVMValueRef bits = ir_with_constant(l, LLVMAnd, ir_bitcast(l, pair, l->i16), is_fp8(format) ? 0xffff : 0x3f3f);
    return LLVMBuildFPExt(l->builder, ir_intrinsic(l, name, NULL, VALUES(bits)), LLVMVectorType(l->f32, 2), "");
}

static LLVMValueRef round_pair(Lowering *l, Primitive format, LLVMValueRef pair) {
    const char *name = arena_format(l->arena, "llvm.nvvm.ff.to.%sx2.rn%s", primitive_names[format],
                                    is_fp8(format) ? "" : ".satfinite");
    LLVMValueRef bits = ir_intrinsic(l, name, NULL, VALUES(ir_lane(l, pair, 1), ir_lane(l, pair, 0)));
    return ir_bitcast(l, bits, LLVMVectorType(l->i8, 2));
}

static LLVMValueRef convert(Lowering *l, Primitive format, LLVMValueRef value, LLVMTypeRef to, PairConversion *how) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!is_native(l, format))
        return NULL;
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return ir_lane(l, how(l, format, ir_splat(l, value, 2)), 0);
    unsigned count = LLVMGetVectorSize(type);
    LLVMValueRef result = LLVMGetPoison(ir_shaped(type, to));
    for (unsigned first = 0; first < count; first += 2) {
        LLVMValueRef mask = LLVMConstVector(VALUES(ir_i32(l, first), ir_i32(l, first + 1)));
        LLVMValueRef pair = how(l, format, LLVMBuildShuffleVector(l->builder, value, value, mask, ""));
        for (unsigned i = first; i < first + 2 && i < count; i++)
            result = LLVMBuildInsertElement(l->builder, result, ir_lane(l, pair, i - first), ir_i32(l, i), "");
    }
    return result;
}

LLVMValueRef nvptx_widen_minifloat(Lowering *l, Primitive format, LLVMValueRef bytes) {
    return convert(l, format, bytes, l->f32, widen_pair);
}

LLVMValueRef nvptx_round_to_minifloat(Lowering *l, Primitive format, LLVMValueRef reals) {
    return convert(l, format, reals, l->i8, round_pair);
}
