// Where paths meet.
//
// A path that arrives leaves its block open. Once all have, their values are merged part by part, so that what they
// agree on stays known, and only then are the blocks ended.
#include "lower/internal.h"

typedef struct {
    Lowering *l;
    LLVMBasicBlockRef *from, into;
    uint32_t count;
} Merge;

void join_add(Lowering *l, Join *join, Val value) {
    if (!l->is_dead)
        list_push(l->arena, &join->arrivals, (Arrival){LLVMGetInsertBlock(l->builder), value});
    l->is_dead = true;
}

static void on_path(const Merge *merge, uint32_t path) {
    LLVMPositionBuilderAtEnd(merge->l->builder, merge->from[path]);
}

// Pointers into different spaces become generic.
static LLVMValueRef merge_registers(const Merge *merge, LLVMValueRef *values) {
    bool are_same = true;
    bool have_one_type = true;
    for (uint32_t i = 1; i < merge->count; i++) {
        are_same &= values[i] == values[0];
        have_one_type &= LLVMTypeOf(values[i]) == LLVMTypeOf(values[0]);
    }
    if (are_same)
        return values[0];
    for (uint32_t i = 0; i < merge->count && !have_one_type; i++) {
        on_path(merge, i);
        values[i] = ir_to_space(merge->l, values[i], 0);
    }
    LLVMPositionBuilderAtEnd(merge->l->builder, merge->into);
    LLVMValueRef phi = LLVMBuildPhi(merge->l->builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(phi, values, merge->from, merge->count);
    return phi;
}

static Val merge_plain(const Merge *merge, const Type *type, const Val *values) {
    LLVMValueRef *registers = NEW_ARRAY(merge->l->arena, LLVMValueRef, merge->count);
    for (uint32_t i = 0; i < merge->count; i++) {
        on_path(merge, i);
        registers[i] = type->kind == TYPE_REF ? val_pointer(merge->l, values[i]) : values[i].value;
    }
    return val_register(type, merge_registers(merge, registers));
}

static Val merge_slices(const Merge *merge, const Type *type, const Val *values) {
    LLVMValueRef *data = NEW_ARRAY(merge->l->arena, LLVMValueRef, merge->count);
    LLVMValueRef *lengths = NEW_ARRAY(merge->l->arena, LLVMValueRef, merge->count);
    unsigned facts = ~0U;
    for (uint32_t i = 0; i < merge->count; i++) {
        data[i] = values[i].value;
        lengths[i] = values[i].length;
        facts &= values[i].facts;
    }
    LLVMValueRef merged = merge_registers(merge, data);
    return val_slice(type, merged, merge_registers(merge, lengths), facts);
}

static Val merge_values(const Merge *merge, const Type *type, const Val *values);

static Val merge_fields(const Merge *merge, const Type *type, uint32_t variant, const Val *values) {
    Fields fields = type->variants.items[variant];
    Val *parts = NEW_ARRAY(merge->l->arena, Val, fields.count);
    Val *column = NEW_ARRAY(merge->l->arena, Val, merge->count);
    for (uint32_t field = 0; field < fields.count; field++) {
        for (uint32_t i = 0; i < merge->count; i++) {
            on_path(merge, i);
            column[i] = val_field(merge->l, values[i], variant, field);
        }
        parts[field] = merge_values(merge, fields.items[field].type, column);
    }
    return val_parts(type, variant, parts);
}

static Val merge_in_memory(const Merge *merge, const Type *type, const Val *values) {
    LLVMValueRef slot = lower_slot(merge->l, type);
    for (uint32_t i = 0; i < merge->count; i++) {
        on_path(merge, i);
        val_store(merge->l, values[i], slot);
    }
    return val_memory(type, slot, 0);
}

static bool are_identical(const Val *a, const Val *b) {
    return a->kind == b->kind && a->facts == b->facts && a->value == b->value && a->parts == b->parts &&
           a->variant == b->variant;
}

static Val merge_values(const Merge *merge, const Type *type, const Val *values) {
    if (!type || type->size == 0)
        return val_nothing(type);
    bool are_same = true;
    bool have_one_variant = true;
    bool have_parts = false;
    for (uint32_t i = 0; i < merge->count; i++) {
        are_same &= are_identical(&values[i], &values[0]);
        have_one_variant &= values[i].kind == VAL_PARTS && values[i].variant == values[0].variant;
        have_parts |= values[i].kind == VAL_PARTS;
    }
    if (are_same)
        return values[0];
    if (type_in_register(type))
        return merge_plain(merge, type, values);
    if (type_is_slice(type))
        return merge_slices(merge, type, values);
    if (type->kind == TYPE_ENUM ? have_one_variant : have_parts)
        return merge_fields(merge, type, values[0].variant, values);
    return merge_in_memory(merge, type, values);
}

// Every path must have been added, the current one too.
Val join_end(Lowering *l, Join *join) {
    uint32_t count = join->arrivals.count;
    const Arrival *arrivals = join->arrivals.items;
    if (count == 0)
        return val_nothing(join->type);
    if (count == 1 && arrivals[0].block == LLVMGetLastBasicBlock(l->function)) {
        ir_enter(l, arrivals[0].block);
        return join->type && join->type->size ? arrivals[0].value : val_nothing(join->type);
    }

    Merge merge = {l, NEW_ARRAY(l->arena, LLVMBasicBlockRef, count), ir_block(l, "join"), count};
    Val *values = NEW_ARRAY(l->arena, Val, count);
    for (uint32_t i = 0; i < count; i++) {
        merge.from[i] = arrivals[i].block;
        values[i] = arrivals[i].value;
    }
    on_path(&merge, 0);
    Val merged = merge_values(&merge, join->type, values);
    for (uint32_t i = 0; i < count; i++) {
        on_path(&merge, i);
        LLVMBuildBr(l->builder, merge.into);
    }
    ir_enter(l, merge.into);
    return merged;
}

Guard guard_begin(Lowering *l, LLVMValueRef valid) {
    if (!valid)
        return (Guard){NULL};
    LLVMBasicBlockRef guarded = ir_block(l, "valid");
    LLVMBasicBlockRef skipped = ir_block(l, "skip");
    ir_branch_likely(l, valid, guarded, skipped);
    ir_enter(l, guarded);
    return (Guard){skipped};
}

Val guard_end(Lowering *l, Guard guard, Val value) {
    if (!guard.skipped)
        return value;
    Join join = {.type = value.type};
    join_add(l, &join, value);
    ir_enter(l, guard.skipped);
    join_add(l, &join, value.type ? val_zero(l, value.type) : value);
    return join_end(l, &join);
}
