// The vector form of an instruction that has no effect.
//
// Lanes that are off compute too, on anything. So nothing here may trap, and no instruction keeps a flag that would
// make such a lane poison.
#include "backend/cpu/lanes/internal.h"

#include <math.h>

enum { MAX_OPERANDS = 8 };

typedef struct {
    const char *name;
    unsigned wide_operands; // those after them are flags
    bool names_result;      // its name is completed by the result's type, and then the operand's
} Intrinsic;

static const Intrinsic intrinsics[] = {
    {"llvm.abs", 1, false},
    {"llvm.bitreverse", 1, false},
    {"llvm.bswap", 1, false},
    {"llvm.ceil", 1, false},
    {"llvm.copysign", 2, false},
    {"llvm.ctlz", 1, false},
    {"llvm.ctpop", 1, false},
    {"llvm.cttz", 1, false},
    {"llvm.fabs", 1, false},
    {"llvm.floor", 1, false},
    {"llvm.fma", 3, false},
    {"llvm.fptosi.sat", 1, true},
    {"llvm.fptoui.sat", 1, true},
    {"llvm.fshl", 3, false},
    {"llvm.fshr", 3, false},
    {"llvm.is.fpclass", 1, false},
    {"llvm.maximum", 2, false},
    {"llvm.maximumnum", 2, false},
    {"llvm.maxnum", 2, false},
    {"llvm.minimum", 2, false},
    {"llvm.minimumnum", 2, false},
    {"llvm.minnum", 2, false},
    {"llvm.rint", 1, false},
    {"llvm.sadd.sat", 2, false},
    {"llvm.sadd.with.overflow", 2, false},
    {"llvm.scmp", 2, true},
    {"llvm.smax", 2, false},
    {"llvm.smin", 2, false},
    {"llvm.smul.with.overflow", 2, false},
    {"llvm.sqrt", 1, false},
    {"llvm.ssub.sat", 2, false},
    {"llvm.ssub.with.overflow", 2, false},
    {"llvm.trunc", 1, false},
    {"llvm.uadd.sat", 2, false},
    {"llvm.uadd.with.overflow", 2, false},
    {"llvm.ucmp", 2, true},
    {"llvm.umax", 2, false},
    {"llvm.umin", 2, false},
    {"llvm.umul.with.overflow", 2, false},
    {"llvm.usub.sat", 2, false},
    {"llvm.usub.with.overflow", 2, false},
};

static const Intrinsic *intrinsic_of(LLVMValueRef call) {
    if (!ir_calls(call, "llvm."))
        return NULL;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(call), &(size_t){0});
    for (const Intrinsic *each = intrinsics; each < intrinsics + COUNT_OF(intrinsics); each++)
        if (strncmp(name, each->name, strlen(each->name)) == 0 && name[strlen(each->name)] == '.')
            return each;
    return NULL;
}

bool can_widen(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMCall)
        return intrinsic_of(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           opcode == LLVMFNeg || opcode == LLVMSelect || opcode == LLVMFreeze || opcode == LLVMExtractValue ||
           opcode == LLVMInsertValue || (opcode == LLVMGetElementPtr && operand_count(instruction) <= MAX_OPERANDS);
}

static LLVMValueRef wide_operand(Gang *g, LLVMValueRef instruction, unsigned index) {
    return vector_of(g, LLVMGetOperand(instruction, index));
}

// For the operands that LLVM lets stay scalar.
static LLVMValueRef narrowest_operand(Gang *g, LLVMValueRef instruction, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(instruction, index);
    return is_uniform(g, operand) ? linear_of(g, operand).base : vector_of(g, operand);
}

static LLVMValueRef compare_with(Lowering *l, LLVMRealPredicate predicate, LLVMValueRef reals, double bound) {
    return LLVMBuildFCmp(l->builder, predicate, reals, ir_float(LLVMTypeOf(reals), bound), "");
}

// LLVM would convert the lanes one by one.
static LLVMValueRef convert_saturating(Gang *g, LLVMValueRef reals, LLVMTypeRef to, bool is_signed) {
    Lowering *l = g->l;
    unsigned bits = LLVMGetIntTypeWidth(to) - is_signed;
    LLVMTypeRef integers = wide_type(g, to);
    bool fits_word = bits < 32;
    LLVMValueRef plain = LLVMBuildCast(l->builder, is_signed || fits_word ? LLVMFPToSI : LLVMFPToUI, reals,
                                       fits_word ? wide_type(g, l->i32) : integers, "");
    LLVMValueRef most = ir_with_constant(l, LLVMLShr, LLVMConstAllOnes(integers), is_signed),
                 zero = LLVMConstNull(integers);
    LLVMValueRef result = LLVMBuildIntCast2(l->builder, plain, integers, true, "");
    result = ir_select(l, compare_with(l, LLVMRealOGE, reals, ldexp(1, (int)bits)), most, result);
    if (!is_signed)
        return ir_select(l, compare_with(l, LLVMRealOGT, reals, 0), result, zero);
    result = ir_select(l, compare_with(l, LLVMRealOLE, reals, -ldexp(1, (int)bits)), LLVMConstNot(most), result);
    return ir_select(l, compare_with(l, LLVMRealORD, reals, 0), result, zero);
}

static LLVMValueRef widen_call(Gang *g, LLVMValueRef call) {
    const Intrinsic *intrinsic = intrinsic_of(call);
    LLVMValueRef args[MAX_OPERANDS] = {wide_operand(g, call, 0)};
    for (unsigned i = 1; i < operand_count(call); i++) {
        LLVMValueRef flag = LLVMGetOperand(call, i);
        if (i < intrinsic->wide_operands)
            args[i] = wide_operand(g, call, i);
        else
            args[i] = LLVMTypeOf(flag) == g->l->i1 ? LLVMConstNull(g->l->i1) : flag;
    }
    if (ir_calls(call, "llvm.fpto") && ir_size(g->l, LLVMTypeOf(LLVMGetOperand(call, 0))) > 2)
        return convert_saturating(g, args[0], LLVMTypeOf(call), ir_calls(call, "llvm.fptosi"));
    LLVMTypeRef types[] = {wide_type(g, LLVMTypeOf(call)), LLVMTypeOf(args[0])};
    return ir_overloaded(g->l, intrinsic->name, types + !intrinsic->names_result, 1 + intrinsic->names_result, args,
                         operand_count(call));
}

static LLVMValueRef widen_offset(Gang *g, LLVMValueRef instruction) {
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    unsigned count = operand_count(instruction);
    for (unsigned i = 0; i < count; i++)
        operands[i] = narrowest_operand(g, instruction, i);
    return LLVMBuildGEP2(g->l->builder, LLVMGetGEPSourceElementType(instruction), operands[0], operands + 1, count - 1,
                         "");
}

static LLVMValueRef widen_select(Gang *g, LLVMValueRef select) {
    LLVMValueRef a = wide_operand(g, select, 1), b = wide_operand(g, select, 2);
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    if (lanes_of(g, condition)->bits || LLVMGetTypeKind(LLVMTypeOf(select)) == LLVMStructTypeKind)
        return blend(g, bits_of(g, condition), a, b);
    return ir_select(g->l, narrowest_operand(g, select, 0), a, b);
}

static LLVMValueRef widen_cast(Gang *g, LLVMValueRef cast) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(cast);
    LLVMValueRef from = wide_operand(g, cast, 0);
    LLVMTypeRef to = wide_type(g, LLVMTypeOf(cast));
    if ((opcode == LLVMUIToFP || opcode == LLVMSIToFP) && LLVMTypeOf(LLVMGetOperand(cast, 0)) == g->l->i64)
        return convert_wide_integers(g, opcode, from, to);
    return LLVMBuildCast(g->l->builder, opcode == LLVMUIToFP && LLVMGetNNeg(cast) ? LLVMSIToFP : opcode, from, to, "");
}

static LLVMValueRef widen_binary(Gang *g, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef a = wide_operand(g, instruction, 0), b = wide_operand(g, instruction, 1);
    if (opcode == LLVMICmp)
        return ir_compare(g->l, LLVMGetICmpPredicate(instruction), a, b);
    if (opcode == LLVMFCmp)
        return LLVMBuildFCmp(g->l->builder, LLVMGetFCmpPredicate(instruction), a, b, "");
    if (opcode == LLVMInsertValue)
        return LLVMBuildInsertValue(g->l->builder, a, b, *LLVMGetIndices(instruction), "");
    if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem)
        return divide_vectors(g, opcode, a, b);
    return ir_binary(g->l, opcode, a, b);
}

static LLVMValueRef widen_plainly(Gang *g, LLVMValueRef instruction) {
    LLVMBuilderRef builder = g->l->builder;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:
        return widen_call(g, instruction);
    case LLVMGetElementPtr:
        return widen_offset(g, instruction);
    case LLVMSelect:
        return widen_select(g, instruction);
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, wide_operand(g, instruction, 0), "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, wide_operand(g, instruction, 0), "");
    case LLVMExtractValue:
        return LLVMBuildExtractValue(builder, wide_operand(g, instruction, 0), *LLVMGetIndices(instruction), "");
    default:
        return LLVMIsACastInst(instruction) ? widen_cast(g, instruction) : widen_binary(g, instruction);
    }
}

LLVMValueRef widen(Gang *g, LLVMValueRef instruction) {
    LLVMValueRef wide = widen_plainly(g, instruction);
    if (LLVMIsABinaryOperator(instruction) && LLVMIsABinaryOperator(wide) && LLVMCanValueUseFastMathFlags(wide))
        LLVMSetFastMathFlags(wide, LLVMGetFastMathFlags(instruction));
    return wide;
}
