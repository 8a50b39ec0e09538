// Values, and how they move between registers and memory.
#include "lower/internal.h"

// A larger struct is copied as bytes instead of field by field.
enum { MAX_SPLIT_BYTES = 512, POINTER_BYTES = 8 };

bool type_in_register(const Type *type) {
    if (type->kind == TYPE_REF)
        return !type_is_slice(type) && !type_is_tensor(type);
    return type_is_scalar(type) || type->kind == TYPE_STR || type->kind == TYPE_VECTOR || type->kind == TYPE_ATOMIC;
}

bool holds_plain_reference(const Type *type) {
    if (type->kind == TYPE_REF || !type->has_reference)
        return type->kind == TYPE_REF && type_in_register(type);
    if (type->kind == TYPE_ARRAY)
        return holds_plain_reference(type->element);
    FOR_EACH (fields, type->variants)
        FOR_EACH (field, *fields)
            if (holds_plain_reference(field->type))
                return true;
    return false;
}

static LLVMTypeRef float_type(Lowering *l, const Type *type) {
    if (type->primitive == PRIMITIVE_F16)
        return LLVMHalfTypeInContext(l->context);
    if (type->primitive == PRIMITIVE_BF16)
        return l->target->has_bf16 ? LLVMBFloatTypeInContext(l->context) : l->i16;
    return type->size == 4 ? l->f32 : l->f64;
}

LLVMTypeRef register_type(Lowering *l, const Type *type) {
    switch (type->kind) {
    case TYPE_BOOL:
        return l->i1;
    case TYPE_FLOAT:
        return float_type(l, type);
    case TYPE_VECTOR:
        return LLVMVectorType(register_type(l, type->element), (unsigned)type->length);
    case TYPE_ATOMIC:
        return register_type(l, type->element);
    case TYPE_REF:
        return l->ptr;
    default:
        return ir_int_type(l, type->size);
    }
}

LLVMTypeRef memory_type(Lowering *l, const Type *type) {
    LLVMTypeRef held = register_type(l, type);
    return type_lane(type)->kind == TYPE_BOOL ? ir_shaped(held, l->i8) : held;
}

LLVMValueRef to_memory_form(Lowering *l, Val value) {
    if (value.type->kind == TYPE_REF)
        return val_pointer(l, value);
    return type_lane(value.type)->kind == TYPE_BOOL ? ir_resize(l, value.value, memory_type(l, value.type))
                                                    : value.value;
}

Val from_memory_form(Lowering *l, const Type *type, LLVMValueRef stored) {
    if (type_lane(type)->kind == TYPE_BOOL)
        stored = ir_compare(l, LLVMIntNE, stored, LLVMConstNull(LLVMTypeOf(stored)));
    return val_register(type, stored);
}

Val val_parts(const Type *type, uint32_t variant, const Val *parts) {
    return (Val){.kind = VAL_PARTS, .type = type, .variant = variant, .parts = parts};
}

Val val_memory(const Type *type, LLVMValueRef address, unsigned facts) {
    return (Val){.kind = VAL_MEMORY, .facts = facts | FACT_FROZEN, .type = type, .value = address};
}

LLVMValueRef val_pointer(Lowering *l, Val reference) {
    if (reference.kind == VAL_REGISTER)
        return ir_to_space(l, reference.value, 0);
    LLVMValueRef pointer = ir_to_space(l, place_address(l, *reference.place), 0);
    if (!reference.place->valid)
        return pointer;
    l->has_null = true;
    return ir_select(l, reference.place->valid, pointer, LLVMConstNull(l->ptr));
}

LLVMValueRef val_index(Lowering *l, Val integer) {
    return LLVMBuildIntCast2(l->builder, integer.value, l->i64, integer.type->is_signed, "");
}

LLVMValueRef lower_slot(Lowering *l, const Type *type) {
    return ir_alloca(l, type->size, type->align);
}

// `align` is that of what it points to.
LLVMValueRef load_pointer(Lowering *l, LLVMValueRef address, unsigned facts, uint64_t align) {
    if (!(facts & FACT_PARAM))
        return ir_load(l, l->ptr, address, POINTER_BYTES);
    LLVMTypeRef global = LLVMPointerTypeInContext(l->context, l->target->ops->global_space);
    LLVMValueRef pointer = ir_load(l, global, address, POINTER_BYTES);
    if (align > 1)
        ir_metadata(l, pointer, "align", VALUES(ir_i64(l, align)));
    return pointer;
}

// What is known about the target of a reference that lies in memory with these facts.
unsigned pointee_facts(const Type *reference, unsigned facts) {
    bool is_input = (facts & FACT_INPUTS) && !reference->is_mutable;
    return ((facts & FACT_PARAM) ? FACT_ALIGNED : 0) | (is_input ? FACT_INVARIANT : 0);
}

static Val load_reference(Lowering *l, const Type *type, LLVMValueRef address, unsigned facts) {
    LLVMValueRef pointer = load_pointer(l, address, facts, type_referent(type)->align);
    if (!type_is_slice(type))
        return (Val){.kind = VAL_REGISTER, .facts = pointee_facts(type, facts), .type = type, .value = pointer};
    LLVMValueRef length = ir_load(l, l->i64, ir_offset(l, address, POINTER_BYTES), POINTER_BYTES);
    return val_slice(type, pointer, length, pointee_facts(type, facts));
}

static Val load_fields(Lowering *l, const Type *type, LLVMValueRef address, unsigned facts) {
    Fields fields = type->variants.items[0];
    Val *parts = NEW_ARRAY(l->arena, Val, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        parts[i] = val_load_known(l, fields.items[i].type, ir_offset(l, address, fields.items[i].offset), facts);
    return val_parts(type, 0, parts);
}

static void copy_bytes(Lowering *l, const Type *type, LLVMValueRef to, LLVMValueRef from) {
    LLVMBuildMemCpy(l->builder, to, (unsigned)type->align, from, (unsigned)type->align, ir_i64(l, type->size));
}

Val val_load_known(Lowering *l, const Type *type, LLVMValueRef address, unsigned facts) {
    if (type->size == 0)
        return val_nothing(type);
    if (type->kind == TYPE_REF && !type_is_tensor(type))
        return load_reference(l, type, address, facts);
    if (type_in_register(type)) {
        __typeof__(ir_load) *load = (facts & FACT_INVARIANT) ? ir_load_invariant : ir_load;
        return from_memory_form(l, type, load(l, memory_type(l, type), address, type->align));
    }
    if (facts & FACT_FROZEN)
        return val_memory(type, address, facts);
    if ((type->kind == TYPE_TUPLE || type->kind == TYPE_STRUCT) && type->size <= MAX_SPLIT_BYTES)
        return load_fields(l, type, address, facts);
    LLVMValueRef copy = lower_slot(l, type);
    copy_bytes(l, type, copy, address);
    return val_memory(type, copy, 0);
}

Val val_load(Lowering *l, const Type *type, LLVMValueRef address) {
    return val_load_known(l, type, address, 0);
}

static void store_parts(Lowering *l, Val value, LLVMValueRef address) {
    if (value.type->kind == TYPE_ENUM)
        ir_store(l, ir_i32(l, value.variant), address, TYPE_TAG_BYTES);
    Fields fields = value.type->variants.items[value.variant];
    for (uint32_t i = 0; i < fields.count; i++) {
        if (value.parts[i].kind != VAL_NOTHING)
            val_store(l, value.parts[i], ir_offset(l, address, fields.items[i].offset));
    }
}

void val_store(Lowering *l, Val value, LLVMValueRef address) {
    switch (value.kind) {
    case VAL_NOTHING:
        break;
    case VAL_REGISTER:
    case VAL_BORROW:
        ir_store(l, to_memory_form(l, value), address, value.type->align);
        break;
    case VAL_SLICE:
        ir_store(l, ir_to_space(l, value.value, 0), address, POINTER_BYTES);
        ir_store(l, value.length, ir_offset(l, address, POINTER_BYTES), POINTER_BYTES);
        break;
    case VAL_PARTS:
        store_parts(l, value, address);
        break;
    case VAL_MEMORY:
        copy_bytes(l, value.type, address, value.value);
        break;
    }
}

LLVMValueRef val_address(Lowering *l, Val value) {
    if (value.kind == VAL_MEMORY)
        return value.value;
    LLVMValueRef slot = lower_slot(l, value.type);
    val_store(l, value, slot);
    return slot;
}

Val val_field(Lowering *l, Val value, uint32_t variant, uint32_t field) {
    const Field *wanted = &value.type->variants.items[variant].items[field];
    if (value.kind == VAL_MEMORY)
        return val_load_known(l, wanted->type, ir_offset(l, value.value, wanted->offset), value.facts);
    if (value.kind == VAL_PARTS && value.variant == variant)
        return value.parts[field];
    return val_zero(l, wanted->type);
}

static Val zero_fields(Lowering *l, const Type *type) {
    Fields fields = type->variants.items[0];
    Val *parts = NEW_ARRAY(l->arena, Val, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        parts[i] = val_zero(l, fields.items[i].type);
    return val_parts(type, 0, parts);
}

Val val_zero(Lowering *l, const Type *type) {
    if (type->size == 0)
        return val_nothing(type);
    if (type_is_slice(type))
        return val_slice(type, LLVMConstNull(l->ptr), ir_i64(l, 0), FACT_ALIGNED);
    if (type->variants.count > 0 && type->size <= MAX_SPLIT_BYTES)
        return zero_fields(l, type);
    l->has_null |= holds_plain_reference(type);
    if (type_in_register(type))
        return val_register(type, LLVMConstNull(register_type(l, type)));
    LLVMValueRef slot = lower_slot(l, type);
    ir_clear(l, slot, type->size, type->align);
    return val_memory(type, slot, 0);
}
