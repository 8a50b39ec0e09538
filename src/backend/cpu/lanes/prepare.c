// Makes a unit's function ready for the survey. Whatever LLVM proves here, on scalars, need not be done in lanes.
#include "backend/cpu/lanes/internal.h"
#include "backend/machine.h"

#include <llvm-c/Target.h>

#define COMBINE "instcombine<no-verify-fixpoint>"

// Unlike the usual pipeline, it leaves counters as narrow as they are, and makes no second copy of checked code.
// clang-format off
static const char SCALAR_PASSES[] =
    "always-inline,cgscc(inline),globaldce,"
    "function(sroa,early-cse,simplifycfg," COMBINE ",jump-threading,correlated-propagation,simplifycfg,"
    "constraint-elimination)\n"
    "@prune function(early-cse)\n"
    "function(loop-mssa(loop-simplifycfg,loop-rotate,licm<no-allowspeculation>),simplifycfg,"
    "loop(loop-deletion,loop-unroll-full),sroa,early-cse<memssa>," COMBINE ",correlated-propagation,simplifycfg)\n"
    "@checked function(loop-simplify)\n"
    "@flatten function(loop(loop-unroll-full),sroa,early-cse<memssa>," COMBINE ",simplifycfg)\n"
    "@prune function(early-cse)";
// clang-format on

static const char SPLIT_VECTORS[] =
    "function(scalarizer<load-store>,early-cse,adce,simplifycfg,lower-switch,mergereturn)";

LLVMValueRef pointer_origin(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

// Only a fixed offset is surely in range.
bool reads_launch(LLVMValueRef function, LLVMValueRef instruction) {
    LLVMValueRef from = LLVMIsALoadInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    while (from && LLVMIsAGetElementPtrInst(from) && LLVMGetNumOperands(from) == 2 &&
           LLVMIsConstant(LLVMGetOperand(from, 1)))
        from = LLVMGetOperand(from, 0);
    return from && (from == LLVMGetParam(function, UNIT_ARGS) || from == LLVMGetParam(function, UNIT_CONTEXT));
}

// It is all that the context points to.
bool is_in_shared_memory(LLVMValueRef pointer) {
    LLVMValueRef start = pointer_origin(pointer);
    LLVMValueRef holder = LLVMIsALoadInst(start) ? pointer_origin(LLVMGetOperand(start, 0)) : NULL;
    if (!holder || !LLVMIsAArgument(holder))
        return false;
    LLVMValueRef function = LLVMGetParamParent(holder);
    return LLVMGetLinkage(function) == LLVMExternalLinkage && holder == LLVMGetParam(function, UNIT_CONTEXT);
}

static bool is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static unsigned bits_in(Lowering *l, LLVMTypeRef type) {
    return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(l->module), type);
}

// A lane of padding may be poison, which must not spread to its neighbours.
static LLVMValueRef join_lanes(Lowering *l, LLVMValueRef vector) {
    LLVMTypeRef whole = LLVMIntTypeInContext(l->context, bits_in(l, LLVMTypeOf(vector)));
    unsigned bits = bits_in(l, LLVMGetElementType(LLVMTypeOf(vector)));
    LLVMValueRef joined = LLVMConstNull(whole);
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = LLVMBuildFreeze(l->builder, ir_lane(l, vector, i), "");
        lane = ir_bitcast(l, lane, LLVMIntTypeInContext(l->context, bits));
        joined =
            ir_binary(l, LLVMOr, joined, ir_with_constant(l, LLVMShl, ir_resize(l, lane, whole), (uint64_t)i * bits));
    }
    return joined;
}

static LLVMValueRef cut_into_lanes(Lowering *l, LLVMValueRef whole, LLVMTypeRef type) {
    unsigned bits = bits_in(l, LLVMGetElementType(type));
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef lane = ir_resize(l, ir_with_constant(l, LLVMLShr, whole, (uint64_t)i * bits),
                                      LLVMIntTypeInContext(l->context, bits));
        vector =
            LLVMBuildInsertElement(l->builder, vector, ir_bitcast(l, lane, LLVMGetElementType(type)), ir_i32(l, i), "");
    }
    return vector;
}

// By halves, down to what one integer holds.
static LLVMValueRef recast(Lowering *l, LLVMValueRef from, LLVMTypeRef to) {
    LLVMTypeRef type = LLVMTypeOf(from);
    if (!is_vector(type) || !is_vector(to) || bits_in(l, to) <= 64) {
        LLVMTypeRef integer = LLVMIntTypeInContext(l->context, bits_in(l, to));
        LLVMValueRef whole = is_vector(type) ? join_lanes(l, from) : ir_bitcast(l, from, integer);
        return is_vector(to) ? cut_into_lanes(l, whole, to) : ir_bitcast(l, whole, to);
    }
    unsigned half = LLVMGetVectorSize(type) / 2, own_half = LLVMGetVectorSize(to) / 2;
    LLVMValueRef vector = LLVMGetPoison(to);
    for (unsigned part = 0; part < 2; part++) {
        LLVMValueRef piece = LLVMGetPoison(LLVMVectorType(LLVMGetElementType(type), half));
        for (unsigned i = 0; i < half; i++)
            piece = LLVMBuildInsertElement(l->builder, piece, ir_lane(l, from, (part * half) + i), ir_i32(l, i), "");
        piece = recast(l, piece, LLVMVectorType(LLVMGetElementType(to), own_half));
        for (unsigned i = 0; i < own_half; i++)
            vector =
                LLVMBuildInsertElement(l->builder, vector, ir_lane(l, piece, i), ir_i32(l, (part * own_half) + i), "");
    }
    return vector;
}

static unsigned lane_count(LLVMTypeRef type) {
    return is_vector(type) ? LLVMGetVectorSize(type) : 0;
}

// LLVM's scalariser leaves a cast that changes the number of lanes.
static bool regroups_lanes(Lowering *l, LLVMValueRef instruction) {
    if (!LLVMIsABitCastInst(instruction))
        return false;
    unsigned from = lane_count(LLVMTypeOf(LLVMGetOperand(instruction, 0))), to = lane_count(LLVMTypeOf(instruction));
    bool can_halve = !(from & (from - 1)) && !(to & (to - 1)) && from != 1 && to != 1;
    return from != to && (can_halve || bits_in(l, LLVMTypeOf(instruction)) <= 64);
}

static void replace(LLVMValueRef old, LLVMValueRef with) {
    if (with)
        LLVMReplaceAllUsesWith(old, with);
    LLVMInstructionEraseFromParent(old);
}

static void simplify(Lowering *l, LLVMValueRef each) {
    MemoryAccess access;
    LLVMPositionBuilderBefore(l->builder, each);
    if (ir_calls(each, "llvm.lifetime.") || ir_calls(each, "llvm.assume") ||
        ir_calls(each, "llvm.experimental.noalias"))
        replace(each, NULL);
    else if (ir_calls(each, "llvm.arithmetic.fence")) // the passes that it restrains have run
        replace(each, LLVMGetOperand(each, 0));
    else if (regroups_lanes(l, each))
        replace(each, recast(l, LLVMGetOperand(each, 0), LLVMTypeOf(each)));
    else if (read_access(each, &access) && access.valid && access.address && is_vector(access.type))
        guarded_split(l, each);
}

// Gives how many there were.
static uint64_t visit_instructions(Lowering *l, void (*visit)(Lowering *l, LLVMValueRef each)) {
    uint64_t count = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function)) {
        FOR_EACH_BLOCK (block, function) {
            for (LLVMValueRef each = LLVMGetFirstInstruction(block), next = NULL; each; each = next, count++) {
                next = LLVMGetNextInstruction(each);
                visit(l, each);
            }
        }
    }
    return count;
}

// A ruda runs on one thread.
static void unlock_shared(Lowering *l, LLVMValueRef each) {
    (void)l;
    bool is_store = LLVMIsAStoreInst(each);
    if (!(is_store || LLVMIsALoadInst(each)) || !is_in_shared_memory(LLVMGetOperand(each, is_store)))
        return;
    LLVMSetOrdering(each, LLVMAtomicOrderingNotAtomic);
}

SourceSize source_optimize(Lowering *l, LLVMValueRef source) {
    SourceSize size = {0};
    if (machine_transform(l, SCALAR_PASSES) != CODE_OK)
        return size;
    size.with_vectors = visit_instructions(l, simplify);
    if (machine_transform(l, SPLIT_VECTORS) != CODE_OK)
        return size;
    size.as_scalars = visit_instructions(l, unlock_shared);
    expand_array_copies(l, source);
    machine_transform(l, "function(loop-simplify,lcssa)");
    return size;
}
