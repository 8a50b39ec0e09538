// Constants, and values that are built from others.
#include "lower/internal.h"

#include <string.h>

// A longer array is filled by a loop.
enum { MAX_UNROLLED_ITEMS = 64 };

// A constant array of the module.
struct Constant {
    const uint8_t *bytes;
    LLVMValueRef global;
    Constant *next;
};

static LLVMValueRef constant_scalar(Lowering *l, const Type *type, const uint8_t *bytes) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, type->size);
    if (type->kind == TYPE_BOOL)
        return ir_int(l->i1, bits != 0);
    return LLVMConstBitCast(ir_int(ir_int_type(l, type->size), bits), register_type(l, type));
}

static LLVMValueRef constant_vector(Lowering *l, const Type *type, const uint8_t *bytes) {
    LLVMValueRef *lanes = NEW_ARRAY(l->arena, LLVMValueRef, type->length);
    for (uint64_t i = 0; i < type->length; i++)
        lanes[i] = constant_scalar(l, type->element, bytes + (i * type->element->size));
    return LLVMConstVector(lanes, (unsigned)type->length);
}

static LLVMValueRef constant_global(Lowering *l, const Type *type, const uint8_t *bytes) {
    for (const Constant *known = l->constants; known; known = known->next) {
        if (known->bytes == bytes && ir_size(l, LLVMGlobalGetValueType(known->global)) == type->size &&
            LLVMGetAlignment(known->global) == type->align)
            return known->global;
    }
    LLVMValueRef data = LLVMConstStringInContext2(l->context, (const char *)bytes, type->size, true);
    LLVMValueRef global =
        LLVMAddGlobalInAddressSpace(l->module, LLVMTypeOf(data), "table", l->target->ops->constant_space);
    LLVMSetInitializer(global, data);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(global, (unsigned)type->align);
    l->constants = arena_copy(l->arena, &(Constant){bytes, global, l->constants}, sizeof(Constant));
    return global;
}

static Val constant_at(Lowering *l, const Type *type, const uint8_t *bytes) {
    if (type->size == 0)
        return val_nothing(type);
    if (type->kind == TYPE_VECTOR)
        return val_register(type, constant_vector(l, type, bytes));
    if (type_in_register(type))
        return val_register(type, constant_scalar(l, type, bytes));
    if (type->kind == TYPE_ARRAY)
        return val_memory(type, constant_global(l, type, bytes), 0);

    uint32_t variant = 0;
    if (type->kind == TYPE_ENUM)
        memcpy(&variant, bytes, sizeof variant);
    if (variant >= type->variants.count) // reinterpreted from other bytes
        return val_memory(type, constant_global(l, type, bytes), 0);
    Fields fields = type->variants.items[variant];
    Val *parts = NEW_ARRAY(l->arena, Val, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        parts[i] = constant_at(l, fields.items[i].type, bytes + fields.items[i].offset);
    return val_parts(type, variant, parts);
}

Val lower_constant(Lowering *l, const Value *value) {
    return constant_at(l, value->type, value->bytes);
}

static Val build_vector(Lowering *l, const Type *type, const Val *lanes) {
    LLVMValueRef vector = LLVMGetPoison(register_type(l, type));
    for (uint32_t i = 0; i < type->length; i++)
        vector = LLVMBuildInsertElement(l->builder, vector, lanes[i].value, ir_i32(l, i), "");
    return val_register(type, vector);
}

Val lower_aggregate(Lowering *l, const Expr *expr, const Val *members) {
    const Type *type = expr->type;
    if (type->size == 0)
        return val_nothing(type);
    if (type->kind == TYPE_VECTOR)
        return build_vector(l, type, members);
    if (type->kind != TYPE_ARRAY)
        return val_parts(type, expr->variant, arena_copy(l->arena, members, sizeof(Val) * expr->operands.count));
    LLVMValueRef slot = lower_slot(l, type);
    for (uint64_t i = 0; i < type->length; i++)
        val_store(l, members[i], ir_offset(l, slot, i * type->element->size));
    return val_memory(type, slot, 0);
}

Val lower_repeat(Lowering *l, const Type *type, Val item) {
    if (type->size == 0)
        return val_nothing(type);
    if (type->kind == TYPE_VECTOR)
        return val_register(type, ir_splat(l, item.value, (unsigned)type->length));
    LLVMValueRef slot = lower_slot(l, type);
    if (type->length <= MAX_UNROLLED_ITEMS) {
        for (uint64_t i = 0; i < type->length; i++)
            val_store(l, item, ir_offset(l, slot, i * type->element->size));
    } else {
        LLVMValueRef index = ir_count_begin(l);
        val_store(l, item, ir_item(l, slot, index, type->element->size));
        ir_count_end(l, index, type->length);
    }
    return val_memory(type, slot, 0);
}
