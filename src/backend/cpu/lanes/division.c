// What AVX2 has no instruction for: dividing integers, and making floats of 64-bit ones.
//
// The quotient of two 32-bit integers is exact in an f64. Nearly all 64-bit integers are positions that fit in 32 bits,
// so a function tests for that. Being a call, it is dropped or moved out of a loop as one instruction.
#include "backend/cpu/lanes/internal.h"

static bool is_signed_division(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMSRem;
}

static bool is_conversion(LLVMOpcode opcode) {
    return opcode == LLVMUIToFP || opcode == LLVMSIToFP;
}

// Each quotient that a lane which is on has fits its type. That of any other lane is frozen.
static LLVMValueRef divide_as_reals(Gang *g, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    Lowering *l = g->l;
    LLVMTypeRef type = LLVMTypeOf(a), words = wide_type(g, l->i32);
    bool is_word = type == words, is_signed = is_signed_division(opcode);
    LLVMTypeRef reals = wide_type(g, LLVMGetIntTypeWidth(LLVMGetElementType(type)) > 16 ? l->f64 : l->f32);
    LLVMOpcode to_real = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef ratio = ir_binary(l, LLVMFDiv, LLVMBuildCast(l->builder, to_real, a, reals, ""),
                                   LLVMBuildCast(l->builder, to_real, b, reals, ""));
    LLVMValueRef whole = LLVMBuildCast(l->builder, is_word && !is_signed ? LLVMFPToUI : LLVMFPToSI, ratio, words, "");
    LLVMValueRef quotient = ir_resize(l, LLVMBuildFreeze(l->builder, whole, ""), type);
    if (opcode == LLVMUDiv || opcode == LLVMSDiv)
        return quotient;
    return ir_binary(l, LLVMSub, a, ir_binary(l, LLVMMul, quotient, b));
}

static LLVMValueRef divide_without_traps(Gang *g, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    Lowering *l = g->l;
    LLVMTypeRef type = LLVMTypeOf(a);
    LLVMValueRef traps = LLVMBuildIsNull(l->builder, b, ""), one = ir_int(type, 1);
    if (is_signed_division(opcode)) {
        LLVMValueRef least = ir_with_constant(l, LLVMShl, one, LLVMGetIntTypeWidth(LLVMGetElementType(type)) - 1);
        LLVMValueRef overflows = ir_binary(l, LLVMAnd, ir_compare(l, LLVMIntEQ, a, least),
                                           ir_compare(l, LLVMIntEQ, b, LLVMConstAllOnes(type)));
        traps = ir_binary(l, LLVMOr, traps, overflows);
    }
    return ir_binary(l, opcode, a, ir_select(l, traps, one, b));
}

static void define_by_size(Gang *g, LLVMValueRef function, LLVMOpcode opcode) {
    Lowering *l = g->l;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function)), words = wide_type(g, l->i32);
    LLVMBasicBlockRef blocks[3];
    for (unsigned i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = LLVMAppendBasicBlockInContext(l->context, function, "");
    LLVMPositionBuilderAtEnd(l->builder, blocks[0]);
    LLVMValueRef a = LLVMBuildFreeze(l->builder, LLVMGetFirstParam(function), "");
    LLVMValueRef b = LLVMBuildFreeze(l->builder, LLVMGetLastParam(function), ""), both = ir_binary(l, LLVMOr, a, b);
    LLVMValueRef bits = ir_intrinsic(l, "llvm.vector.reduce.or", LLVMTypeOf(a), VALUES(both));
    ir_branch_likely(l, LLVMBuildIsNull(l->builder, ir_with_constant(l, LLVMLShr, bits, 31), ""), blocks[1], blocks[2]);

    LLVMPositionBuilderAtEnd(l->builder, blocks[1]);
    LLVMValueRef small = ir_resize(l, a, words);
    LLVMOpcode on_words = opcode == LLVMUDiv || opcode == LLVMSDiv ? LLVMSDiv : LLVMSRem;
    LLVMBuildRet(l->builder, is_conversion(opcode)
                                 ? LLVMBuildSIToFP(l->builder, small, result, "")
                                 : ir_resize(l, divide_as_reals(g, on_words, small, ir_resize(l, b, words)), result));
    LLVMPositionBuilderAtEnd(l->builder, blocks[2]);
    LLVMBuildRet(l->builder, is_conversion(opcode) ? LLVMBuildCast(l->builder, opcode, a, result, "")
                                                   : divide_without_traps(g, opcode, a, b));
}

static LLVMValueRef call_by_size(Gang *g, LLVMOpcode opcode, LLVMTypeRef result, LLVMValueRef *args, unsigned count) {
    Lowering *l = g->l;
    const char *name =
        arena_format(l->arena, "by_size.%u.%d.%ju", g->width, opcode, ir_size(l, LLVMGetElementType(result)));
    LLVMValueRef call = ir_call(l, name, result, args, count), function = LLVMGetCalledValue(call);
    if (!LLVMIsDeclaration(function))
        return call;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    static const char *const attributes[] = {"memory", "nounwind", "speculatable", "willreturn"};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        ir_attribute(l, function, IR_FUNCTION, attributes[i], 0);
    define_by_size(g, function, opcode);
    LLVMPositionBuilderAtEnd(l->builder, LLVMGetInstructionParent(call));
    return call;
}

// LLVM multiplies for a constant divisor, though by lanes if they have 64 bits.
LLVMValueRef divide_vectors(Gang *g, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    Lowering *l = g->l;
    unsigned bits = LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(a)));
    if (bits == 64 && !(LLVMIsConstant(a) && LLVMIsConstant(b)))
        return call_by_size(g, opcode, LLVMTypeOf(a), VALUES(a, b));
    if (bits > 32 || LLVMIsConstant(b))
        return divide_without_traps(g, opcode, LLVMIsConstant(a) ? a : LLVMBuildFreeze(l->builder, a, ""),
                                    LLVMIsConstant(b) ? b : LLVMBuildFreeze(l->builder, b, ""));
    return divide_as_reals(g, opcode, a, b);
}

LLVMValueRef convert_wide_integers(Gang *g, LLVMOpcode opcode, LLVMValueRef integers, LLVMTypeRef reals) {
    return call_by_size(g, opcode, reals, VALUES(integers));
}
