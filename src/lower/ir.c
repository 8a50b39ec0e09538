// Small tools over LLVM's builder.
#include "lower/ir.h"

#include <assert.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { LIKELY_WEIGHT = 1 << 20, MAX_CALL_ARGS = 16 };

static bool is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static LLVMValueRef constant_splat(LLVMValueRef lane, unsigned count) {
    LLVMValueRef lanes[count];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = lane;
    return LLVMConstVector(lanes, count);
}

LLVMValueRef ir_int(LLVMTypeRef type, uint64_t value) {
    if (is_vector(type))
        return constant_splat(ir_int(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value, false);
}

LLVMValueRef ir_float(LLVMTypeRef type, double value) {
    if (is_vector(type))
        return constant_splat(LLVMConstReal(LLVMGetElementType(type), value), LLVMGetVectorSize(type));
    return LLVMConstReal(type, value);
}

LLVMValueRef ir_i32(Lowering *l, uint32_t value) {
    return LLVMConstInt(l->i32, value, false);
}

LLVMValueRef ir_i64(Lowering *l, uint64_t value) {
    return LLVMConstInt(l->i64, value, false);
}

LLVMTypeRef ir_shaped(LLVMTypeRef shape, LLVMTypeRef lane) {
    return is_vector(shape) ? LLVMVectorType(lane, LLVMGetVectorSize(shape)) : lane;
}

LLVMTypeRef ir_int_type(Lowering *l, uint64_t bytes) {
    return LLVMIntTypeInContext(l->context, (unsigned)bytes * 8);
}

LLVMValueRef ir_splat(Lowering *l, LLVMValueRef lane, unsigned count) {
    LLVMValueRef unset = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(lane), count));
    LLVMValueRef first = LLVMBuildInsertElement(l->builder, unset, lane, ir_i32(l, 0), "");
    return LLVMBuildShuffleVector(l->builder, first, unset, LLVMConstNull(LLVMVectorType(l->i32, count)), "");
}

LLVMValueRef ir_binary(Lowering *l, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildBinOp(l->builder, opcode, a, b, "");
}

LLVMValueRef ir_with_constant(Lowering *l, LLVMOpcode opcode, LLVMValueRef value, uint64_t constant) {
    return ir_binary(l, opcode, value, ir_int(LLVMTypeOf(value), constant));
}

LLVMValueRef ir_lane(Lowering *l, LLVMValueRef vector, unsigned lane) {
    return LLVMBuildExtractElement(l->builder, vector, ir_i32(l, lane), "");
}

LLVMValueRef ir_compare(Lowering *l, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildICmp(l->builder, predicate, a, b, "");
}

static bool is_known_bit(LLVMValueRef condition) {
    return LLVMIsAConstantInt(condition) && !is_vector(LLVMTypeOf(condition));
}

LLVMValueRef ir_select(Lowering *l, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
    if (is_known_bit(condition))
        return LLVMIsNull(condition) ? b : a;
    return a == b ? a : LLVMBuildSelect(l->builder, condition, a, b, "");
}

LLVMValueRef ir_bitcast(Lowering *l, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildBitCast(l->builder, value, type, "");
}

LLVMValueRef ir_resize(Lowering *l, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildIntCast2(l->builder, value, type, false, "");
}

LLVMValueRef ir_both(Lowering *l, LLVMValueRef a, LLVMValueRef b) {
    if (!a || !b)
        return a ? a : b;
    // Not an `and`: `b` may be poison where `a` is false.
    return ir_select(l, a, b, ir_int(l->i1, 0));
}

LLVMValueRef ir_alloca(Lowering *l, uint64_t size, uint64_t align) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(l->builder);
    LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(l->builder);
    LLVMPositionBuilderBefore(l->builder, l->nulls_possible);
    LLVMValueRef slot = LLVMBuildAlloca(l->builder, LLVMArrayType2(l->i8, size ? size : 1), "");
    LLVMSetAlignment(slot, align ? (unsigned)align : 1);
    LLVMPositionBuilderAtEnd(l->builder, block);
    LLVMSetCurrentDebugLocation2(l->builder, location);
    return slot;
}

LLVMValueRef ir_offset(Lowering *l, LLVMValueRef pointer, uint64_t bytes) {
    return bytes ? LLVMBuildInBoundsGEP2(l->builder, l->i8, pointer, VALUES(ir_i64(l, bytes)), "") : pointer;
}

LLVMValueRef ir_item(Lowering *l, LLVMValueRef pointer, LLVMValueRef index, uint64_t size) {
    return LLVMBuildInBoundsGEP2(l->builder, LLVMArrayType2(l->i8, size), pointer, &index, 1, "");
}

LLVMValueRef ir_load(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, uint64_t align) {
    LLVMValueRef load = LLVMBuildLoad2(l->builder, type, pointer, "");
    LLVMSetAlignment(load, (unsigned)align);
    return load;
}

LLVMValueRef ir_load_invariant(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, uint64_t align) {
    LLVMValueRef load = ir_load(l, type, pointer, align);
    ir_metadata(l, load, "invariant.load", NULL, 0);
    return load;
}

bool ir_is_invariant(LLVMValueRef load) {
    static const char kind[] = "invariant.load";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(load));
    return LLVMGetMetadata(load, LLVMGetMDKindIDInContext(context, kind, sizeof kind - 1));
}

LLVMValueRef ir_store(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, uint64_t align) {
    LLVMValueRef store = LLVMBuildStore(l->builder, value, pointer);
    LLVMSetAlignment(store, (unsigned)align);
    return store;
}

void ir_clear(Lowering *l, LLVMValueRef pointer, uint64_t size, uint64_t align) {
    LLVMBuildMemSet(l->builder, pointer, ir_int(l->i8, 0), ir_i64(l, size), (unsigned)align);
}

unsigned ir_space(LLVMValueRef pointer) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

LLVMValueRef ir_to_space(Lowering *l, LLVMValueRef pointer, unsigned space) {
    if (ir_space(pointer) == space)
        return pointer;
    if (ir_space(pointer) != 0 && space != 0)
        pointer = ir_to_space(l, pointer, 0);
    return LLVMBuildAddrSpaceCast(l->builder, pointer, LLVMPointerTypeInContext(l->context, space), "");
}

uint64_t ir_size(Lowering *l, LLVMTypeRef type) {
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(l->module), type);
}

LLVMBasicBlockRef ir_block(Lowering *l, const char *name) {
    return LLVMAppendBasicBlockInContext(l->context, l->function, name);
}

void ir_enter(Lowering *l, LLVMBasicBlockRef block) {
    LLVMBasicBlockRef last = LLVMGetLastBasicBlock(l->function);
    if (block != last)
        LLVMMoveBasicBlockAfter(block, last);
    LLVMPositionBuilderAtEnd(l->builder, block);
    l->is_dead = false;
}

void ir_jump(Lowering *l, LLVMBasicBlockRef block) {
    if (!l->is_dead)
        LLVMBuildBr(l->builder, block);
    l->is_dead = true;
}

void ir_branch_weights(Lowering *l, LLVMValueRef branch, uint32_t odds) {
    static const char kind[] = "branch_weights";
    LLVMValueRef name = LLVMMetadataAsValue(l->context, LLVMMDStringInContext2(l->context, kind, sizeof kind - 1));
    ir_metadata(l, branch, "prof", VALUES(name, ir_i32(l, odds), ir_i32(l, 1)));
}

void ir_branch_likely(Lowering *l, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef rare) {
    ir_branch_weights(l, LLVMBuildCondBr(l->builder, condition, likely, rare), LIKELY_WEIGHT);
}

LLVMValueRef ir_count_begin(Lowering *l) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(l->builder);
    LLVMBasicBlockRef head = ir_block(l, "count");
    ir_jump(l, head);
    ir_enter(l, head);
    LLVMValueRef counter = LLVMBuildPhi(l->builder, l->i64, "");
    LLVMAddIncoming(counter, (LLVMValueRef[]){ir_i64(l, 0)}, &before, 1);
    return counter;
}

void ir_count_end(Lowering *l, LLVMValueRef counter, uint64_t count) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(l->builder);
    LLVMBasicBlockRef after = ir_block(l, "counted");
    LLVMValueRef next = ir_binary(l, LLVMAdd, counter, ir_i64(l, 1));
    LLVMAddIncoming(counter, &next, &latch, 1);
    LLVMValueRef has_more = ir_compare(l, LLVMIntULT, next, ir_i64(l, count));
    LLVMBuildCondBr(l->builder, has_more, LLVMGetInstructionParent(counter), after);
    ir_enter(l, after);
}

static LLVMTypeRef signature_for(Lowering *l, LLVMTypeRef result, LLVMValueRef *args, unsigned count) {
    LLVMTypeRef few[MAX_CALL_ARGS];
    LLVMTypeRef *types = count <= MAX_CALL_ARGS ? few : NEW_ARRAY(l->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    return LLVMFunctionType(result, types, count, false);
}

LLVMValueRef ir_call(Lowering *l, const char *name, LLVMTypeRef result, LLVMValueRef *args, unsigned count) {
    LLVMTypeRef signature = signature_for(l, result, args, count);
    LLVMValueRef function = LLVMGetNamedFunction(l->module, name);
    if (!function)
        function = LLVMAddFunction(l->module, name, signature);
    return LLVMBuildCall2(l->builder, signature, function, args, count, "");
}

void ir_rename(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

bool ir_is_named(LLVMValueRef value, const char *prefix) {
    return strncmp(LLVMGetValueName2(value, &(size_t){0}), prefix, strlen(prefix)) == 0;
}

bool ir_calls(LLVMValueRef value, const char *prefix) {
    return LLVMIsACallInst(value) && ir_is_named(LLVMGetCalledValue(value), prefix);
}

bool ir_callee_has(LLVMValueRef call, const char *attribute) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    return LLVMIsAFunction(callee) && LLVMGetEnumAttributeAtIndex(callee, IR_FUNCTION, ir_attribute_kind(attribute));
}

bool ir_is_pure_call(LLVMValueRef call) {
    return ir_callee_has(call, "speculatable") && !ir_callee_has(call, "convergent");
}

LLVMValueRef ir_overloaded(Lowering *l, const char *name, LLVMTypeRef *overloads, unsigned overload_count,
                           LLVMValueRef *args, unsigned count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    assert(id != 0 && "a misspelt intrinsic would become an external call");
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(l->module, id, overloads, overload_count);
    return LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef ir_intrinsic(Lowering *l, const char *name, LLVMTypeRef overload, LLVMValueRef *args, unsigned count) {
    return ir_overloaded(l, name, &overload, overload ? 1 : 0, args, count);
}

LLVMValueRef ir_asm(Lowering *l, const char *text, const char *constraints, LLVMTypeRef result, LLVMValueRef *args,
                    unsigned count) {
    LLVMTypeRef signature = signature_for(l, result, args, count);
    LLVMValueRef code = LLVMGetInlineAsm(signature, text, strlen(text), constraints, strlen(constraints), true, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(l->builder, signature, code, args, count, "");
    ir_attribute(l, call, IR_FUNCTION, "convergent", 0);
    ir_attribute(l, call, IR_FUNCTION, "nounwind", 0);
    return call;
}

unsigned ir_attribute_kind(const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    assert(kind != 0 && "LLVM has no such attribute");
    return kind;
}

void ir_attribute(Lowering *l, LLVMValueRef holder, LLVMAttributeIndex index, const char *name, uint64_t value) {
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(l->context, ir_attribute_kind(name), value);
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

void ir_type_attribute(Lowering *l, LLVMAttributeIndex index, const char *name, LLVMTypeRef type) {
    LLVMAddAttributeAtIndex(l->function, index, LLVMCreateTypeAttribute(l->context, ir_attribute_kind(name), type));
}

void ir_text_attribute(Lowering *l, LLVMAttributeIndex index, const char *name, const char *value) {
    LLVMAttributeRef attribute =
        LLVMCreateStringAttribute(l->context, name, (unsigned)strlen(name), value, (unsigned)strlen(value));
    LLVMAddAttributeAtIndex(l->function, index, attribute);
}

void ir_metadata(Lowering *l, LLVMValueRef instruction, const char *name, LLVMValueRef *items, unsigned count) {
    LLVMMetadataRef nodes[count + 1];
    for (unsigned i = 0; i < count; i++)
        nodes[i] = LLVMValueAsMetadata(items[i]);
    LLVMValueRef node = LLVMMetadataAsValue(l->context, LLVMMDNodeInContext2(l->context, nodes, count));
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(l->context, name, (unsigned)strlen(name)), node);
}

// A loop's metadata starts with a reference to itself.
void ir_loop_hint(Lowering *l, LLVMValueRef back_edge, const char *hint, LLVMValueRef number) {
    static const char kind[] = "llvm.loop";
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(l->context, hint, strlen(hint)),
                               number ? LLVMValueAsMetadata(number) : NULL};
    LLVMMetadataRef items[] = {LLVMTemporaryMDNode(l->context, NULL, 0),
                               LLVMMDNodeInContext2(l->context, parts, number ? 2 : 1)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(l->context, items, COUNT_OF(items));
    LLVMMetadataReplaceAllUsesWith(items[0], loop);
    LLVMSetMetadata(back_edge, LLVMGetMDKindIDInContext(l->context, kind, sizeof kind - 1),
                    LLVMMetadataAsValue(l->context, loop));
}

LLVMValueRef ir_constant(Lowering *l, LLVMValueRef value) {
    LLVMValueRef global = LLVMAddGlobal(l->module, LLVMTypeOf(value), "");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

LLVMValueRef ir_text(Lowering *l, const char *text) {
    LLVMValueRef global = ir_constant(l, LLVMConstStringInContext2(l->context, text, strlen(text), false));
    LLVMSetAlignment(global, 1);
    return global;
}

LLVMValueRef ir_record(Lowering *l, LLVMValueRef *fields, unsigned count) {
    return LLVMConstStructInContext(l->context, fields, count, false);
}

LLVMValueRef ir_begin_temporary(Lowering *l, uint64_t size, uint64_t align) {
    LLVMValueRef slot = ir_alloca(l, size, align);
    ir_intrinsic(l, "llvm.lifetime.start", l->ptr, VALUES(slot));
    return slot;
}

void ir_end_temporary(Lowering *l, LLVMValueRef slot) {
    ir_intrinsic(l, "llvm.lifetime.end", l->ptr, VALUES(slot));
}
