// Operators on numbers, bools and vectors of them. Each is defined for all operands, so none gets a no-wrap flag.
#include "lower/internal.h"

#include <ruda/module.h>

// NaNs and infinities keep their meaning: assuming them away would make their uses undefined.
static const LLVMFastMathFlags fast_math_flags = LLVMFastMathAllowReassoc | LLVMFastMathNoSignedZeros |
                                                 LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract |
                                                 LLVMFastMathApproxFunc;

typedef struct {
    LLVMOpcode integer, real;
    LLVMIntPredicate if_signed, if_unsigned;
    LLVMRealPredicate if_real;
} Instructions;

static const Instructions instructions[] = {
    [OP_ADD] = {.integer = LLVMAdd, .real = LLVMFAdd},
    [OP_SUB] = {.integer = LLVMSub, .real = LLVMFSub},
    [OP_MUL] = {.integer = LLVMMul, .real = LLVMFMul},
    [OP_DIV] = {.real = LLVMFDiv},
    [OP_BIT_AND] = {.integer = LLVMAnd},
    [OP_BIT_OR] = {.integer = LLVMOr},
    [OP_BIT_XOR] = {.integer = LLVMXor},
    [OP_EQ] = {.if_signed = LLVMIntEQ, .if_unsigned = LLVMIntEQ, .if_real = LLVMRealOEQ},
    [OP_NE] = {.if_signed = LLVMIntNE, .if_unsigned = LLVMIntNE, .if_real = LLVMRealUNE},
    [OP_LT] = {.if_signed = LLVMIntSLT, .if_unsigned = LLVMIntULT, .if_real = LLVMRealOLT},
    [OP_LE] = {.if_signed = LLVMIntSLE, .if_unsigned = LLVMIntULE, .if_real = LLVMRealOLE},
    [OP_GT] = {.if_signed = LLVMIntSGT, .if_unsigned = LLVMIntUGT, .if_real = LLVMRealOGT},
    [OP_GE] = {.if_signed = LLVMIntSGE, .if_unsigned = LLVMIntUGE, .if_real = LLVMRealOGE},
};

LLVMValueRef allow_fast_math(Lowering *l, LLVMValueRef operation) {
    if (lower_is_fast_math(l) && LLVMIsAInstruction(operation))
        LLVMSetFastMathFlags(operation, fast_math_flags);
    return operation;
}

Val lower_unary(Lowering *l, Operator op, Val operand) {
    LLVMValueRef value = operand.value;
    if (op == OP_NOT)
        value = LLVMBuildNot(l->builder, value, "");
    else if (float_is_emulated(l, operand.type))
        value = ir_binary(l, LLVMXor, value, ir_int(LLVMTypeOf(value), 0x8000));
    else if (type_lane(operand.type)->kind == TYPE_FLOAT)
        value = LLVMBuildFNeg(l->builder, value, "");
    else
        value = LLVMBuildNeg(l->builder, value, "");
    return val_register(operand.type, value);
}

static Val float_binary(Lowering *l, Operator op, const Type *result, Val left, Val right) {
    if (op == OP_REM) // LLVM's `frem` is inexact on some targets
        return lower_lanewise(l, BUILTIN_FMOD, result, (Val[]){left, right});
    bool is_emulated = float_is_emulated(l, left.type);
    LLVMValueRef a = is_emulated ? float_widen(l, left) : left.value;
    LLVMValueRef b = is_emulated ? float_widen(l, right) : right.value;
    if (operator_compares(op))
        return val_register(result, LLVMBuildFCmp(l->builder, instructions[op].if_real, a, b, ""));
    if (op == OP_DIV && has_fast_functions(l, result) && !LLVMIsConstant(b))
        return float_round(l, fast_quotient(l, float_widen(l, left), float_widen(l, right)), result);
    LLVMValueRef value = allow_fast_math(l, ir_binary(l, instructions[op].real, a, b));
    return is_emulated ? float_round(l, value, result) : val_register(result, value);
}

static LLVMValueRef shift(Lowering *l, Operator op, Val left, Val count) {
    const Type *lane = type_lane(left.type);
    LLVMTypeRef type = LLVMTypeOf(left.value);
    LLVMValueRef masked = ir_binary(l, LLVMAnd, ir_resize(l, count.value, type), ir_int(type, (lane->size * 8) - 1));
    LLVMOpcode right = lane->is_signed ? LLVMAShr : LLVMLShr;
    return ir_binary(l, op == OP_SHL ? LLVMShl : right, left.value, masked);
}

static void check_divisor(Lowering *l, Span span, const Type *type, LLVMValueRef is_zero) {
    if (type->kind == TYPE_VECTOR)
        is_zero = ir_intrinsic(l, "llvm.vector.reduce.or", LLVMTypeOf(is_zero), VALUES(is_zero));
    Fault fault = fault_at(l, RUDA_FAULT_DIVISION_BY_ZERO, span);
    lower_check(l, LLVMBuildNot(l->builder, is_zero, ""), &fault);
}

// Divides by 1 in place of 0 and of -1, where the instruction is undefined or may trap, and then mends the quotient.
static LLVMValueRef divide(Lowering *l, const Expr *site, Val left, Val right) {
    LLVMTypeRef type = LLVMTypeOf(left.value);
    LLVMValueRef is_zero = LLVMBuildIsNull(l->builder, right.value, "");
    if (site->is_checked)
        check_divisor(l, site->span, left.type, is_zero);
    LLVMValueRef divisor = ir_select(l, is_zero, ir_int(type, 1), right.value);
    LLVMValueRef quotient = NULL;
    if (type_lane(left.type)->is_signed) {
        LLVMValueRef negates = ir_compare(l, LLVMIntEQ, right.value, LLVMConstAllOnes(type));
        divisor = ir_select(l, negates, ir_int(type, 1), divisor);
        if (site->op == OP_REM)
            return ir_binary(l, LLVMSRem, left.value, divisor);
        quotient = ir_binary(l, LLVMSDiv, left.value, divisor);
        quotient = ir_select(l, negates, LLVMBuildNeg(l->builder, left.value, ""), quotient);
    } else if (site->op == OP_REM) {
        return ir_binary(l, LLVMURem, left.value, divisor);
    } else {
        quotient = ir_binary(l, LLVMUDiv, left.value, divisor);
    }
    return ir_select(l, is_zero, LLVMConstNull(type), quotient);
}

Val lower_binary(Lowering *l, const Expr *site, const Type *result, Val left, Val right) {
    Operator op = site->op;
    const Type *lane = type_lane(left.type);
    if (lane->kind == TYPE_FLOAT)
        return float_binary(l, op, result, left, right);
    if (operator_compares(op)) {
        LLVMIntPredicate predicate = lane->is_signed ? instructions[op].if_signed : instructions[op].if_unsigned;
        return val_register(result, ir_compare(l, predicate, left.value, right.value));
    }
    if (operator_shifts(op))
        return val_register(result, shift(l, op, left, right));
    if (op == OP_DIV || op == OP_REM)
        return val_register(result, divide(l, site, left, right));
    return val_register(result, ir_binary(l, instructions[op].integer, left.value, right.value));
}
