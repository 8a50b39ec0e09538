// The built-ins that work lane by lane, and `select`.
#include "lower/internal.h"

// The back end links in the definition. The function takes one `real`, or two for POWF, ATAN2, HYPOT and FMOD, or a
// `real` and an i32 for POWI.
static LLVMValueRef declare_maths(Lowering *l, Builtin builtin, LLVMTypeRef real) {
    const char *symbol = arena_format(l->arena, "maths.%s.f%d", builtin_table[builtin].library,
                                      LLVMGetTypeKind(real) == LLVMDoubleTypeKind ? 64 : 32);
    LLVMValueRef function = LLVMGetNamedFunction(l->module, symbol);
    if (function)
        return function;
    LLVMTypeRef params[] = {real, builtin == BUILTIN_POWI ? LLVMInt32TypeInContext(l->context) : real};
    unsigned count = builtin >= BUILTIN_POWF ? 2 : 1;
    return LLVMAddFunction(l->module, symbol, LLVMFunctionType(real, params, count, false));
}

enum { MAX_ARITY = 3, MAX_INLINED_LANES = 16, MAX_INLINED_CALLS = 32 };

// LLVM's intrinsic for each kind of lane, which takes and gives the operands' own type.
typedef struct {
    const char *if_signed, *if_unsigned, *if_float;
    unsigned arity;
    bool widens; // halves are computed in f32, which gives the same result and which every target has
} Intrinsics;

static const Intrinsics intrinsics[] = {
    [BUILTIN_ABS] = {NULL, NULL, "llvm.fabs", 1, false},
    [BUILTIN_MIN] = {"llvm.smin", "llvm.umin", "llvm.minimumnum", 2, false},
    [BUILTIN_MAX] = {"llvm.smax", "llvm.umax", "llvm.maximumnum", 2, false},
    [BUILTIN_MINIMUM] = {"llvm.smin", "llvm.umin", "llvm.minimum", 2, false},
    [BUILTIN_MAXIMUM] = {"llvm.smax", "llvm.umax", "llvm.maximum", 2, false},
    [BUILTIN_COUNT_ONES] = {"llvm.ctpop", "llvm.ctpop", NULL, 1, false},
    [BUILTIN_REVERSE_BITS] = {"llvm.bitreverse", "llvm.bitreverse", NULL, 1, false},
    [BUILTIN_SATURATING_ADD] = {"llvm.sadd.sat", "llvm.uadd.sat", NULL, 2, false},
    [BUILTIN_SATURATING_SUB] = {"llvm.ssub.sat", "llvm.usub.sat", NULL, 2, false},
    [BUILTIN_FMA] = {NULL, NULL, "llvm.fma", 3, false},
    [BUILTIN_SQRT] = {NULL, NULL, "llvm.sqrt", 1, true},
    [BUILTIN_FLOOR] = {NULL, NULL, "llvm.floor", 1, true},
    [BUILTIN_CEIL] = {NULL, NULL, "llvm.ceil", 1, true},
    [BUILTIN_TRUNC] = {NULL, NULL, "llvm.trunc", 1, true},
    // `rint` is `roundeven` in the default rounding mode, and every C library has it.
    [BUILTIN_ROUND] = {NULL, NULL, "llvm.rint", 1, true},
    [BUILTIN_COPYSIGN] = {NULL, NULL, "llvm.copysign", 2, false},
};

static LLVMValueRef multiply_high(Lowering *l, const Val *args) {
    const Type *lane = type_lane(args[0].type);
    LLVMTypeRef type = LLVMTypeOf(args[0].value);
    LLVMTypeRef wide = ir_shaped(type, ir_int_type(l, lane->size * 2));
    LLVMValueRef a = LLVMBuildIntCast2(l->builder, args[0].value, wide, lane->is_signed, "");
    LLVMValueRef b = LLVMBuildIntCast2(l->builder, args[1].value, wide, lane->is_signed, "");
    return ir_resize(l, ir_binary(l, LLVMLShr, ir_binary(l, LLVMMul, a, b), ir_int(wide, lane->size * 8)), type);
}

static LLVMValueRef integer_builtin(Lowering *l, Builtin builtin, const Val *args) {
    LLVMValueRef x = args[0].value;
    bool is_signed = type_lane(args[0].type)->is_signed;
    LLVMValueRef never_poison = ir_int(l->i1, 0);
    switch (builtin) {
    case BUILTIN_ABS:
        return is_signed ? ir_intrinsic(l, "llvm.abs", LLVMTypeOf(x), VALUES(x, never_poison)) : x;
    case BUILTIN_LEADING_ZEROS:
        return ir_intrinsic(l, "llvm.ctlz", LLVMTypeOf(x), VALUES(x, never_poison));
    case BUILTIN_TRAILING_ZEROS:
        return ir_intrinsic(l, "llvm.cttz", LLVMTypeOf(x), VALUES(x, never_poison));
    case BUILTIN_MUL_HI:
        return multiply_high(l, args);
    default: {
        const Intrinsics *row = &intrinsics[builtin];
        LLVMValueRef values[] = {x, row->arity > 1 ? args[1].value : NULL};
        return ir_intrinsic(l, is_signed ? row->if_signed : row->if_unsigned, LLVMTypeOf(x), values, row->arity);
    }
    }
}

// The product of two halves is exact in an f64. The sum's own error, by Knuth's TwoSum, says how it was rounded.
static Val fuse_halves(Lowering *l, const Type *type, const Val *args) {
    LLVMTypeRef wide = ir_shaped(LLVMTypeOf(args[0].value), l->f64);
    LLVMValueRef x[MAX_ARITY];
    for (unsigned i = 0; i < MAX_ARITY; i++)
        x[i] = LLVMBuildFPExt(l->builder, float_widen(l, args[i]), wide, "");
    LLVMValueRef product = ir_binary(l, LLVMFMul, x[0], x[1]);
    LLVMValueRef sum = ir_binary(l, LLVMFAdd, product, x[2]);
    LLVMValueRef added = ir_binary(l, LLVMFSub, sum, product);
    LLVMValueRef product_error = ir_binary(l, LLVMFSub, product, ir_binary(l, LLVMFSub, sum, added));
    LLVMValueRef error = ir_binary(l, LLVMFAdd, product_error, ir_binary(l, LLVMFSub, x[2], added));

    LLVMValueRef zero = LLVMConstNull(wide);
    LLVMValueRef is_inexact = LLVMBuildFCmp(l->builder, LLVMRealONE, error, zero, "");
    LLVMValueRef is_short = LLVMBuildFCmp(l->builder, LLVMRealOGT, ir_binary(l, LLVMFMul, error, sum), zero, "");
    return float_round(l, float_make_odd(l, sum, is_inexact, is_short), type);
}

static Val float_builtin(Lowering *l, Builtin builtin, const Type *type, const Val *args) {
    const Intrinsics *row = &intrinsics[builtin];
    bool is_native = type_lane(type)->size > 2 || (l->target->ops->fuses_halves && !float_is_emulated(l, type));
    if (builtin == BUILTIN_FMA && !is_native)
        return fuse_halves(l, type, args);
    bool widens = row->widens || !is_native;
    LLVMValueRef values[MAX_ARITY] = {0};
    for (unsigned i = 0; i < row->arity; i++)
        values[i] = widens ? float_widen(l, args[i]) : args[i].value;
    LLVMValueRef result = ir_intrinsic(l, row->if_float, LLVMTypeOf(values[0]), values, row->arity);
    if (builtin == BUILTIN_SQRT)
        allow_fast_math(l, result);
    return widens ? float_round(l, result, type) : val_register(type, result);
}

LLVMValueRef lane_of(Lowering *l, LLVMValueRef value, uint32_t lane) {
    for (; LLVMIsAInsertElementInst(value) && LLVMIsAConstantInt(LLVMGetOperand(value, 2));
         value = LLVMGetOperand(value, 0))
        if (LLVMConstIntGetZExtValue(LLVMGetOperand(value, 2)) == lane)
            return LLVMGetOperand(value, 1);
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
    return is_vector ? LLVMBuildExtractElement(l->builder, value, ir_i32(l, lane), "") : value;
}

// These are a hundred instructions and a branch each. LLVM lists a function's latest uses first.
static bool is_copied_enough(const Lowering *l, Builtin builtin, LLVMValueRef function) {
    uint32_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use && count <= MAX_INLINED_CALLS; use = LLVMGetNextUse(use)) {
        if (LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))) != l->function)
            break;
        count++;
    }
    return count > MAX_INLINED_CALLS && (builtin == BUILTIN_SIN || builtin == BUILTIN_COS || builtin == BUILTIN_POWF);
}

static LLVMValueRef one_lane(Lowering *l, Builtin builtin, const Type *type, LLVMValueRef *values, unsigned arity) {
    LLVMValueRef fast = has_fast_functions(l, type) ? fast_function(l, builtin, values) : NULL;
    if (fast)
        return fast;
    LLVMValueRef function = declare_maths(l, builtin, LLVMTypeOf(values[0]));
    LLVMValueRef call = LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(function), function, values, arity, "");
    if ((type->kind == TYPE_VECTOR && type->length > MAX_INLINED_LANES) || is_copied_enough(l, builtin, function))
        ir_attribute(l, call, IR_FUNCTION, "noinline", 0);
    return call;
}

static Val library_call(Lowering *l, Builtin builtin, const Type *type, const Val *args) {
    unsigned arity = builtin >= BUILTIN_POWF ? 2 : 1;
    LLVMValueRef wide[2] = {float_widen(l, args[0])};
    if (arity > 1)
        wide[1] = builtin == BUILTIN_POWI ? args[1].value : float_widen(l, args[1]);

    bool is_vector = type->kind == TYPE_VECTOR;
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(wide[0]));
    for (uint32_t lane = 0; lane < (is_vector ? type->length : 1); lane++) {
        LLVMValueRef values[2] = {lane_of(l, wide[0], lane)};
        if (arity > 1)
            values[1] = lane_of(l, wide[1], lane);
        LLVMValueRef one = one_lane(l, builtin, type, values, arity);
        result = is_vector ? LLVMBuildInsertElement(l->builder, result, one, ir_i32(l, lane), "") : one;
    }
    return float_round(l, result, type);
}

Val lower_lanewise(Lowering *l, Builtin builtin, const Type *result, const Val *args) {
    if (builtin_table[builtin].library || (builtin == BUILTIN_SQRT && has_fast_functions(l, result)))
        return library_call(l, builtin, result, args);
    if (type_lane(args[0].type)->kind == TYPE_FLOAT)
        return float_builtin(l, builtin, result, args);
    return val_register(result, ir_resize(l, integer_builtin(l, builtin, args), register_type(l, result)));
}

static Val select_fields(Lowering *l, LLVMValueRef condition, Val a, Val b) {
    uint32_t count = a.type->variants.items[a.variant].count;
    Val *parts = NEW_ARRAY(l->arena, Val, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = lower_select(l, condition, a.parts[i], b.parts[i]);
    return val_parts(a.type, a.variant, parts);
}

Val lower_select(Lowering *l, LLVMValueRef condition, Val a, Val b) {
    if (a.kind == VAL_NOTHING)
        return a;
    if (a.kind == VAL_REGISTER && a.type->kind != TYPE_REF)
        return val_register(a.type, ir_select(l, condition, a.value, b.value));
    if (a.kind == VAL_PARTS && b.kind == VAL_PARTS && a.variant == b.variant)
        return select_fields(l, condition, a, b);
    LLVMBasicBlockRef arms[] = {ir_block(l, "first"), ir_block(l, "second")};
    LLVMBuildCondBr(l->builder, condition, arms[0], arms[1]);
    Join join = {.type = a.type};
    for (unsigned i = 0; i < COUNT_OF(arms); i++) {
        ir_enter(l, arms[i]);
        join_add(l, &join, i == 0 ? a : b);
    }
    return join_end(l, &join);
}
