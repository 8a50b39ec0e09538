// NVIDIA's conversions of minifloats, which take two at a time.
#include "backend/nvptx/nvptx.h"

#include <string.h>

enum { FP8_ARCH = 89, NARROWER_ARCH = 100, NIBBLE = 4 };

static bool is_fp8(Primitive format) {
    return format == PRIMITIVE_E4M3 || format == PRIMITIVE_E5M2;
}

static bool is_native(const Lowering *l, Primitive format) {
    const TargetFacts *facts = &l->target->facts;
    return is_fp8(format) ? facts->arch >= FP8_ARCH : facts->arch >= NARROWER_ARCH && strpbrk(facts->name, "af");
}

// Two bytes as an instruction's operand: unused bits are clear, and two e2m1 share the low byte.
static LLVMValueRef pack(Lowering *l, Primitive format, LLVMValueRef bits) {
    if (format == PRIMITIVE_E2M3 || format == PRIMITIVE_E3M2)
        return ir_with_constant(l, LLVMAnd, bits, 0x3f3f);
    if (format != PRIMITIVE_E2M1)
        return bits;
    LLVMValueRef second = ir_with_constant(l, LLVMAnd, ir_with_constant(l, LLVMLShr, bits, NIBBLE), 0xf0);
    return ir_binary(l, LLVMOr, ir_with_constant(l, LLVMAnd, bits, 0x0f), second);
}

static LLVMValueRef unpack(Lowering *l, Primitive format, LLVMValueRef bits) {
    if (format != PRIMITIVE_E2M1)
        return bits;
    return ir_with_constant(l, LLVMAnd, ir_binary(l, LLVMOr, bits, ir_with_constant(l, LLVMShl, bits, NIBBLE)), 0x0f0f);
}

// Both of these take and give a vector of two.
typedef LLVMValueRef PairConversion(Lowering *l, Primitive format, LLVMValueRef pair);

static LLVMValueRef widen_pair(Lowering *l, Primitive format, LLVMValueRef pair) {
    const char *name = arena_format(l->arena, "llvm.nvvm.%sx2.to.%s", primitive_names[format],
                                    format == PRIMITIVE_UE8M0 ? "bf16x2" : "f16x2.rn");
    LLVMValueRef bits = pack(l, format, ir_bitcast(l, pair, l->i16));
    return LLVMBuildFPExt(l->builder, ir_intrinsic(l, name, NULL, VALUES(bits)), LLVMVectorType(l->f32, 2), "");
}

static LLVMValueRef round_pair(Lowering *l, Primitive format, LLVMValueRef pair) {
    const char *name = arena_format(l->arena, "llvm.nvvm.ff.to.%sx2.rn%s", primitive_names[format],
                                    is_fp8(format) ? "" : ".satfinite");
    LLVMValueRef bits = ir_intrinsic(l, name, NULL, VALUES(ir_lane(l, pair, 1), ir_lane(l, pair, 0)));
    return ir_bitcast(l, unpack(l, format, bits), LLVMVectorType(l->i8, 2));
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

// The instruction for ue8m0 rounds only up or towards zero.
LLVMValueRef nvptx_round_to_minifloat(Lowering *l, Primitive format, LLVMValueRef reals) {
    return format == PRIMITIVE_UE8M0 ? NULL : convert(l, format, reals, l->i8, round_pair);
}
