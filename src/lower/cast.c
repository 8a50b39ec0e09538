// Conversions between numbers, each of which rounds once, and reinterpretation of bytes.
#include "lower/internal.h"

enum { BF16_SHIFT = 16, BF16_QUIET = 0x40, F64_DIGITS = 53, F64_DROPPED_BITS = 0x7ff };

static bool is_bf16(const Type *type) {
    return type_lane(type)->kind == TYPE_FLOAT && type_lane(type)->primitive == PRIMITIVE_BF16;
}

bool float_is_emulated(const Lowering *l, const Type *type) {
    return is_bf16(type) && !l->target->has_bf16;
}

static LLVMTypeRef like(LLVMValueRef value, LLVMTypeRef lane) {
    return ir_shaped(LLVMTypeOf(value), lane);
}

// An f32 has far more digits than these, so a value rounded to odd on the way still rounds only once.
static bool is_narrow(const Type *type) {
    return is_bf16(type) || type_lane(type)->kind == TYPE_MINIFLOAT;
}

static bool is_real(const Type *type) {
    return type_lane(type)->kind == TYPE_FLOAT || type_lane(type)->kind == TYPE_MINIFLOAT;
}

LLVMValueRef float_widen(Lowering *l, Val value) {
    if (type_lane(value.type)->kind == TYPE_MINIFLOAT)
        return minifloat_widen(l, value);
    if (type_lane(value.type)->size > 2)
        return value.value;
    if (!float_is_emulated(l, value.type))
        return LLVMBuildFPExt(l->builder, value.value, like(value.value, l->f32), "");
    LLVMValueRef bits = ir_with_constant(l, LLVMShl, ir_resize(l, value.value, like(value.value, l->i32)), BF16_SHIFT);
    return ir_bitcast(l, bits, like(bits, l->f32));
}

static LLVMValueRef round_to_bf16_bits(Lowering *l, LLVMValueRef value) {
    LLVMValueRef bits = ir_bitcast(l, value, like(value, l->i32));
    LLVMValueRef upper = ir_with_constant(l, LLVMLShr, bits, BF16_SHIFT);
    LLVMValueRef half_to_even = ir_with_constant(l, LLVMAdd, ir_with_constant(l, LLVMAnd, upper, 1), 0x7fff);
    LLVMValueRef rounded = ir_with_constant(l, LLVMLShr, ir_binary(l, LLVMAdd, bits, half_to_even), BF16_SHIFT);
    LLVMValueRef is_nan = LLVMBuildFCmp(l->builder, LLVMRealUNO, value, value, "");
    return ir_resize(l, ir_select(l, is_nan, ir_with_constant(l, LLVMOr, upper, BF16_QUIET), rounded),
                     like(bits, l->i16));
}

static bool has_lanes_of(LLVMValueRef value, LLVMTypeRef lane) {
    return LLVMTypeOf(value) == like(value, lane);
}

// `is_short` says that the exact value is the larger in magnitude.
LLVMValueRef float_make_odd(Lowering *l, LLVMValueRef rounded, LLVMValueRef is_inexact, LLVMValueRef is_short) {
    LLVMTypeRef integer = like(rounded, has_lanes_of(rounded, l->f32) ? l->i32 : l->i64);
    LLVMValueRef bits = ir_bitcast(l, rounded, integer);
    LLVMValueRef truncated = ir_select(l, is_short, bits, ir_with_constant(l, LLVMSub, bits, 1));
    LLVMValueRef odd = ir_with_constant(l, LLVMOr, truncated, 1);
    return ir_bitcast(l, ir_select(l, is_inexact, odd, bits), LLVMTypeOf(rounded));
}

static LLVMValueRef magnitude(Lowering *l, LLVMValueRef value) {
    return ir_intrinsic(l, "llvm.fabs", LLVMTypeOf(value), VALUES(value));
}

static LLVMValueRef round_to_odd_f32(Lowering *l, LLVMValueRef value) {
    LLVMValueRef rounded = LLVMBuildFPTrunc(l->builder, value, like(value, l->f32), "");
    LLVMValueRef back = LLVMBuildFPExt(l->builder, rounded, LLVMTypeOf(value), "");
    LLVMValueRef is_inexact = LLVMBuildFCmp(l->builder, LLVMRealONE, back, value, "");
    LLVMValueRef kept = magnitude(l, back);
    LLVMValueRef is_short = LLVMBuildFCmp(l->builder, LLVMRealOLT, kept, magnitude(l, value), "");
    return float_make_odd(l, rounded, is_inexact, is_short);
}

Val float_round(Lowering *l, LLVMValueRef value, const Type *to) {
    if (is_narrow(to) && has_lanes_of(value, l->f64))
        value = round_to_odd_f32(l, value);
    if (type_lane(to)->kind == TYPE_MINIFLOAT)
        return val_register(to, minifloat_round(l, value, type_lane(to)));
    if (float_is_emulated(l, to))
        return val_register(to, round_to_bf16_bits(l, value));
    if (type_lane(to)->primitive == PRIMITIVE_F16)
        value = fence_before_half(l, value);
    return val_register(to, LLVMBuildFPCast(l->builder, value, like(value, register_type(l, type_lane(to))), ""));
}

// Folds the bits of a 64-bit integer that an f64 would round away into the lowest one that it keeps.
static LLVMValueRef make_exact_in_f64(Lowering *l, LLVMValueRef value, bool is_signed) {
    uint64_t limit = UINT64_C(1) << F64_DIGITS;
    LLVMValueRef dropped = ir_with_constant(l, LLVMAnd, value, F64_DROPPED_BITS);
    LLVMValueRef sticky = ir_binary(l, LLVMOr, value, ir_with_constant(l, LLVMAdd, dropped, F64_DROPPED_BITS));
    LLVMValueRef biased = ir_with_constant(l, LLVMAdd, value, is_signed ? limit : 0);
    LLVMValueRef fits = ir_compare(l, LLVMIntULT, biased, ir_int(LLVMTypeOf(value), is_signed ? 2 * limit : limit));
    return ir_select(l, fits, value, ir_with_constant(l, LLVMAnd, sticky, ~(uint64_t)F64_DROPPED_BITS));
}

// An f32 holds every integer that is finite as an f16, but on the way to a bf16 it would round first.
static Val int_to_float(Lowering *l, Val value, const Type *to) {
    const Type *from = type_lane(value.type);
    bool needs_f64 = type_lane(to)->size == 8 || (is_narrow(to) && from->size > 2);
    LLVMValueRef integer = value.value;
    if (is_narrow(to) && from->size == 8)
        integer = make_exact_in_f64(l, integer, from->is_signed);
    LLVMTypeRef real = like(integer, needs_f64 ? l->f64 : l->f32);
    return float_round(l, LLVMBuildCast(l->builder, from->is_signed ? LLVMSIToFP : LLVMUIToFP, integer, real, ""), to);
}

static Val float_to_int(Lowering *l, Val value, const Type *to) {
    LLVMValueRef real = float_widen(l, value);
    LLVMTypeRef types[] = {register_type(l, to), LLVMTypeOf(real)};
    const char *name = type_lane(to)->is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    return val_register(to, ir_overloaded(l, name, types, COUNT_OF(types), VALUES(real)));
}

Val lower_cast(Lowering *l, Val value, const Type *to) {
    if (to->kind == TYPE_REF || to == value.type)
        return value;
    const Type *from = type_lane(value.type);
    bool to_float = is_real(to);
    if (is_real(from))
        return to_float ? float_round(l, float_widen(l, value), to) : float_to_int(l, value, to);
    if (to_float)
        return int_to_float(l, value, to);
    return val_register(to, LLVMBuildIntCast2(l->builder, value.value, register_type(l, to), from->is_signed, ""));
}

Val lower_reinterpret(Lowering *l, Val value, const Type *to) {
    const Type *from = value.type;
    if (from->size == to->size && type_in_register(from) && type_in_register(to))
        return from_memory_form(l, to, ir_bitcast(l, to_memory_form(l, value), memory_type(l, to)));
    uint64_t size = from->size > to->size ? from->size : to->size;
    uint64_t align = from->align > to->align ? from->align : to->align;
    LLVMValueRef slot = ir_alloca(l, size, align);
    ir_clear(l, slot, size, align);
    val_store(l, value, slot);
    return val_load_known(l, to, slot, FACT_FROZEN);
}
