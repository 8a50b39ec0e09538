// Loads and stores under a condition, as calls. Each kind has a function that is never defined, named by its index in
// `l->accesses`.
#include "lower/guarded.h"

#include "lower/internal.h"

#include <stdlib.h>

enum { MAX_GUARDED_BYTES = 64, GREATEST_ALIGN = 16 };
enum { ARG_VALID, ARG_ADDRESS, ARG_VALUE };

static const char access_name[] = "__ruda_access_";

typedef enum { ACCESS_LOAD, ACCESS_INVARIANT_LOAD, ACCESS_STORE } AccessKind;

struct Access {
    AccessKind kind;
    LLVMTypeRef type;
    unsigned space;
    uint64_t align;
};

// A debugger's variables would not survive the copying of code.
bool defers_branches(const Lowering *l) {
    return !l->host && l->options.opt_level > 0 && !l->options.sanitize &&
           (!l->options.debug_info || target_is_gpu(l->target));
}

static LLVMValueRef base_of(LLVMValueRef address) {
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return address;
}

// On the CPU, such memory is what the launch's arguments and the ruda's context point to.
bool is_device_memory(const Lowering *l, LLVMValueRef address) {
    if (target_is_gpu(l->target))
        return ir_space(address) == l->target->ops->global_space || ir_space(address) == l->target->ops->shared_space;
    LLVMValueRef base = base_of(address);
    return LLVMIsALoadInst(base) && LLVMIsAArgument(base_of(LLVMGetOperand(base, 0)));
}

static bool is_made_of_numbers(const Type *type) {
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_TUPLE)
        return type_in_register(type) && type->kind != TYPE_REF;
    FOR_EACH (field, type->variants.items[0])
        if (field->type->size && !is_made_of_numbers(field->type))
            return false;
    return true;
}

bool is_guarded_by_call(const Lowering *l, Place place) {
    return place.valid && !LLVMIsAConstantInt(place.valid) && place.address && defers_branches(l) &&
           is_device_memory(l, place.address) && place.type->size <= MAX_GUARDED_BYTES &&
           is_made_of_numbers(place.type);
}

static const char *name_of(Lowering *l, uint32_t index) {
    return arena_format(l->arena, "%s%u", access_name, index);
}

static uint32_t index_of(Lowering *l, Access wanted) {
    for (uint32_t i = 0; i < l->accesses.count; i++) {
        const Access *each = l->accesses.items[i];
        if (each->kind == wanted.kind && each->type == wanted.type && each->space == wanted.space &&
            each->align == wanted.align)
            return i;
    }
    list_push(l->arena, &l->accesses, arena_copy(l->arena, &wanted, sizeof wanted));
    return l->accesses.count - 1;
}

// `value` is NULL for a load.
static LLVMValueRef call_for(Lowering *l, Access access, LLVMValueRef valid, LLVMValueRef address, LLVMValueRef value) {
    LLVMValueRef args[] = {valid, address, value};
    LLVMValueRef call =
        ir_call(l, name_of(l, index_of(l, access)), value ? l->void_type : access.type, args, value ? 3 : 2);
    ir_attribute(l, call, IR_FUNCTION, "memory", value ? MEMORY_WRITES_ARGUMENT : MEMORY_READS_ARGUMENT);
    ir_attribute(l, call, IR_FUNCTION, "willreturn", 0);
    ir_attribute(l, call, IR_FUNCTION, "nounwind", 0);
    ir_attribute(l, call, ARG_ADDRESS + 1, "captures", 0);
    return call;
}

static LLVMValueRef call_access(Lowering *l, Place place, LLVMValueRef value) {
    AccessKind load = place.facts & FACT_INVARIANT ? ACCESS_INVARIANT_LOAD : ACCESS_LOAD;
    Access access = {value ? ACCESS_STORE : load, memory_type(l, place.type), ir_space(place.address),
                     place.type->align};
    return call_for(l, access, place.valid, place.address, value);
}

static Place field_of(Lowering *l, Place whole, const Field *field) {
    return (Place){field->type, ir_offset(l, whole.address, field->offset), NULL, whole.valid, whole.facts};
}

Val guarded_load(Lowering *l, Place place) {
    if (type_in_register(place.type))
        return from_memory_form(l, place.type, call_access(l, place, NULL));
    Fields fields = place.type->variants.items[0];
    Val *parts = NEW_ARRAY(l->arena, Val, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        parts[i] = place_load(l, field_of(l, place, &fields.items[i]));
    return val_parts(place.type, 0, parts);
}

void guarded_store(Lowering *l, Place place, Val value) {
    if (type_in_register(place.type)) {
        call_access(l, place, to_memory_form(l, value));
        return;
    }
    Fields fields = place.type->variants.items[0];
    for (uint32_t i = 0; i < fields.count; i++)
        place_store(l, field_of(l, place, &fields.items[i]), val_field(l, value, 0, i));
}

static LLVMValueRef perform(Lowering *l, const Access *access, LLVMValueRef address, LLVMValueRef value) {
    if (access->kind == ACCESS_STORE)
        return ir_store(l, value, address, access->align);
    return (access->kind == ACCESS_LOAD ? ir_load : ir_load_invariant)(l, access->type, address, access->align);
}

bool is_untuned(LLVMValueRef function) {
    return LLVMGetStringAttributeAtIndex(function, IR_FUNCTION, UNTUNED_KERNEL, sizeof UNTUNED_KERNEL - 1);
}

bool is_access(LLVMValueRef instruction) {
    return ir_calls(instruction, access_name);
}

bool is_guarded(LLVMValueRef instruction) {
    return is_check(instruction) || is_access(instruction);
}

static const Access *access_of(const Lowering *l, LLVMValueRef call) {
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(call), &(size_t){0});
    return l->accesses.items[strtoul(name + sizeof access_name - 1, NULL, 10)];
}

// `address` stands in for the call's own.
static void replace_access(Lowering *l, LLVMValueRef call, LLVMValueRef address) {
    const Access *access = access_of(l, call);
    LLVMValueRef plain = perform(l, access, address, LLVMGetOperand(call, ARG_VALUE));
    if (access->kind != ACCESS_STORE)
        LLVMReplaceAllUsesWith(call, plain);
    LLVMInstructionEraseFromParent(call);
}

void guarded_assume(Lowering *l, LLVMValueRef call) {
    LLVMPositionBuilderBefore(l->builder, call);
    if (is_check(call))
        LLVMInstructionEraseFromParent(call);
    else
        replace_access(l, call, LLVMGetOperand(call, ARG_ADDRESS));
}

void guarded_split(Lowering *l, LLVMValueRef call) {
    Access lane = *access_of(l, call);
    LLVMValueRef vector = lane.kind == ACCESS_STORE ? LLVMGetOperand(call, ARG_VALUE) : LLVMGetPoison(lane.type);
    lane.type = LLVMGetElementType(lane.type);
    lane.align = ir_size(l, lane.type);
    LLVMPositionBuilderBefore(l->builder, call);
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef address = ir_offset(l, LLVMGetOperand(call, ARG_ADDRESS), i * lane.align);
        LLVMValueRef value = lane.kind == ACCESS_STORE ? ir_lane(l, vector, i) : NULL;
        LLVMValueRef own = call_for(l, lane, LLVMGetOperand(call, ARG_VALID), address, value);
        vector = value ? vector : LLVMBuildInsertElement(l->builder, vector, own, ir_i32(l, i), "");
    }
    if (lane.kind != ACCESS_STORE)
        LLVMReplaceAllUsesWith(call, vector);
    LLVMInstructionEraseFromParent(call);
}

LLVMValueRef spare_memory(Lowering *l, uint64_t size, bool is_constant) {
    const char *name = arena_format(l->arena, "__ruda_%s_%ju", is_constant ? "zeros" : "sink", size);
    LLVMValueRef global = LLVMGetNamedGlobal(l->module, name);
    if (global)
        return global;
    LLVMTypeRef bytes = LLVMArrayType2(l->i8, size);
    global = LLVMAddGlobalInAddressSpace(l->module, bytes, name, l->target->ops->global_space);
    LLVMSetInitializer(global, LLVMConstNull(bytes));
    LLVMSetGlobalConstant(global, is_constant);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, GREATEST_ALIGN);
    return global;
}

// Hundreds of branches would be slow to compile, so an access that must not happen goes to spare memory instead.
void guarded_expand(Lowering *l, LLVMValueRef call) {
    LLVMPositionBuilderBefore(l->builder, call);
    LLVMValueRef own = LLVMGetOperand(call, ARG_ADDRESS);
    LLVMValueRef spare = spare_memory(l, MAX_GUARDED_BYTES, access_of(l, call)->kind != ACCESS_STORE);
    unsigned space = ir_space(own) == ir_space(spare) ? ir_space(own) : 0;
    LLVMValueRef valid = LLVMGetOperand(call, ARG_VALID);
    replace_access(l, call, ir_select(l, valid, ir_to_space(l, own, space), ir_to_space(l, spare, space)));
}
