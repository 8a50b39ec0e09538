// Places: finding them, checking them, and reading and writing them.
//
// A failed check is reported where the index is, and the place keeps the outcome in `valid`, which guards each access.
// A reference that was never set is null, and so is one to a faulted place that has to become a pointer.
#include "lower/internal.h"
#include "lower/sanitize.h"

#include <ruda/module.h>

// A lane of a longer vector is found through memory instead of by comparisons.
enum { MAX_SELECTED_LANES = 16 };
// A struct of these sizes that nothing can change is read where it lies. Smaller ones are a load or two in any case.
enum { MIN_UNCOPIED_BYTES = 17, MAX_UNCOPIED_BYTES = 4096 };

Place place_holding(Lowering *l, Val value) {
    if (value.kind == VAL_MEMORY)
        return (Place){.type = value.type, .address = value.value, .facts = value.facts};
    return (Place){.type = value.type, .held = arena_copy(l->arena, &value, sizeof value)};
}

Place place_behind(Lowering *l, Val reference) {
    if (reference.kind == VAL_BORROW)
        return *reference.place;
    Place place = {.type = reference.type->element, .address = reference.value, .facts = reference.facts};
    if (place.type->size && !(reference.facts & FACT_ALIGNED)) {
        LLVMValueRef is_set = LLVMBuildIsNotNull(l->builder, reference.value, "");
        Fault fault = fault_at(l, RUDA_FAULT_UNSET, l->span);
        place.valid = lower_check_now(l, ir_select(l, l->nulls_possible, is_set, ir_int(l->i1, 1)), &fault);
    }
    return place;
}

// The place itself, or a copy if it is a temporary that others may still read.
Place place_writable(Lowering *l, Place place) {
    if (place.address && !(place.facts & FACT_FROZEN))
        return place;
    LLVMValueRef slot = lower_slot(l, place.type);
    val_store(l, place_load(l, place), slot);
    return (Place){.type = place.type, .address = slot, .valid = place.valid};
}

LLVMValueRef place_address(Lowering *l, Place place) {
    return place.address ? place.address : val_address(l, *place.held);
}

static bool holds_array(const Type *type) {
    FOR_EACH (fields, type->variants)
        FOR_EACH (field, *fields)
            if (field->type->kind == TYPE_ARRAY || holds_array(field->type))
                return true;
    return false;
}

// Fields that are not used are dropped from any copy, but an array that is indexed at run time is copied whole.
static bool needs_no_copy(const Lowering *l, Place place) {
    const Type *type = place.type;
    return (place.facts & FACT_INVARIANT) && !l->watched.unit && !type->has_reference && holds_array(type) &&
           type->size >= MIN_UNCOPIED_BYTES && type->size <= MAX_UNCOPIED_BYTES;
}

static Val load_lazily(Lowering *l, Place place) {
    if (!place.valid)
        return val_memory(place.type, place.address, place.facts);
    LLVMValueRef zeros = ir_to_space(l, spare_memory(l, place.type->size, true), ir_space(place.address));
    return val_memory(place.type, ir_select(l, place.valid, place.address, zeros), place.facts);
}

Val place_load(Lowering *l, Place place) {
    if (place.type->size == 0)
        return val_nothing(place.type);
    if (needs_no_copy(l, place))
        return load_lazily(l, place);
    if (is_guarded_by_call(l, place))
        return guarded_load(l, place);
    Guard guard = guard_begin(l, place.valid);
    sanitize_access(l, place, RUDA_ACCESS_READ);
    return guard_end(l, guard, place.held ? *place.held : val_load_known(l, place.type, place.address, place.facts));
}

void place_store(Lowering *l, Place place, Val value) {
    if (place.type->size == 0)
        return;
    if (is_guarded_by_call(l, place)) {
        guarded_store(l, place, value);
        return;
    }
    Guard guard = guard_begin(l, place.valid);
    sanitize_access(l, place, RUDA_ACCESS_WRITE);
    val_store(l, value, place.address);
    guard_end(l, guard, val_nothing(NULL));
}

static Place part_holding(Lowering *l, Place whole, Val part) {
    Place place = place_holding(l, part);
    place.valid = whole.valid;
    return place;
}

static Place field_place(Lowering *l, const Expr *expr) {
    Place base = lower_place(l, expr->operands.items[0]);
    if (l->is_dead)
        return base;
    if (base.held)
        return part_holding(l, base, val_field(l, *base.held, expr->variant, expr->field));
    const Field *field = &base.type->variants.items[expr->variant].items[expr->field];
    base.type = field->type;
    base.address = ir_offset(l, base.address, field->offset);
    return base;
}

static Fault index_fault(Lowering *l, const Expr *expr, LLVMValueRef index, LLVMValueRef length) {
    Fault fault = fault_at(l, RUDA_FAULT_INDEX, expr->span);
    fault.index = index;
    fault.length = length;
    fault.is_signed = expr->operands.items[1]->type->is_signed;
    return fault;
}

// Where the access has a branch of its own, so has the check, and LLVM makes the two into one.
static LLVMValueRef check_place(Lowering *l, Place place, LLVMValueRef ok, const Fault *fault) {
    return place.address && is_device_memory(l, place.address) ? lower_check(l, ok, fault)
                                                               : lower_check_now(l, ok, fault);
}

// Checks an element of a slice or tensor: its index, and its address unless that is known to be aligned.
static LLVMValueRef check_element(Lowering *l, Place element, LLVMValueRef data, LLVMValueRef in_range, Fault fault) {
    uint64_t align = element.type->align;
    if (align <= 1 || (element.facts & FACT_ALIGNED))
        return check_place(l, element, in_range, &fault);
    LLVMValueRef start = LLVMBuildPtrToInt(l->builder, data, l->i64, "");
    LLVMValueRef is_aligned = LLVMBuildIsNull(l->builder, ir_binary(l, LLVMAnd, start, ir_i64(l, align - 1)), "");
    LLVMValueRef offset = ir_binary(l, LLVMMul, fault.index, ir_i64(l, element.type->size));
    fault.kind = ir_select(l, in_range, ir_i32(l, RUDA_FAULT_MISALIGNED), fault.kind);
    fault.index = ir_select(l, in_range, ir_binary(l, LLVMAdd, start, offset), fault.index);
    fault.length = ir_select(l, in_range, ir_i64(l, align), fault.length);
    return check_place(l, element, ir_binary(l, LLVMAnd, in_range, is_aligned), &fault);
}

static Place view_element(Lowering *l, const Expr *expr) {
    Val view = lower_expr(l, expr->operands.items[0]);
    Val position = lower_expr(l, expr->operands.items[1]);
    if (l->is_dead)
        return (Place){.type = expr->type};
    TensorSpan span =
        view.kind == VAL_SLICE ? (TensorSpan){view.value, NULL, view.length, view.facts} : tensor_span(l, view);
    LLVMValueRef index = val_index(l, position);
    Place element = {expr->type, ir_item(l, span.data, index, expr->type->size), NULL, NULL, span.facts};
    debug_locate(l, expr->span);
    sanitize_alignment(l, element);
    if (sanitize_is_checked(l, expr)) {
        LLVMValueRef from_first = span.first ? ir_binary(l, LLVMSub, index, span.first) : index;
        LLVMValueRef in_range = ir_compare(l, LLVMIntULT, from_first, span.span);
        element.valid = check_element(l, element, span.data, in_range, index_fault(l, expr, index, span.span));
    }
    return element;
}

// GPUs have no instruction that picks a register by a run-time index.
static LLVMValueRef pick_lane(Lowering *l, Val vector, LLVMValueRef index) {
    if (LLVMIsAConstantInt(index) || vector.type->length > MAX_SELECTED_LANES)
        return LLVMBuildExtractElement(l->builder, vector.value, index, "");
    LLVMValueRef lane = LLVMBuildExtractElement(l->builder, vector.value, ir_i32(l, 0), "");
    for (uint32_t i = 1; i < vector.type->length; i++) {
        LLVMValueRef other = LLVMBuildExtractElement(l->builder, vector.value, ir_i32(l, i), "");
        lane = ir_select(l, ir_compare(l, LLVMIntEQ, index, ir_i64(l, i)), other, lane);
    }
    return lane;
}

static Place array_element(Lowering *l, const Expr *expr) {
    Place base = lower_place(l, expr->operands.items[0]);
    Val position = lower_expr(l, expr->operands.items[1]);
    if (l->is_dead)
        return base;
    LLVMValueRef index = val_index(l, position);
    Place element = {expr->type, NULL, NULL, base.valid, base.facts};
    if (base.held && base.type->kind == TYPE_VECTOR)
        element = part_holding(l, base, val_register(expr->type, pick_lane(l, *base.held, index)));
    else
        element.address = ir_item(l, place_address(l, base), index, expr->type->size);
    if (sanitize_is_checked(l, expr)) {
        Fault fault = index_fault(l, expr, index, ir_i64(l, base.type->length));
        LLVMValueRef in_range = ir_compare(l, LLVMIntULT, index, fault.length);
        element.valid = ir_both(l, base.valid, check_place(l, element, in_range, &fault));
    }
    return element;
}

static Place local_place(Lowering *l, const Local *local) {
    if (local->is_shared) {
        const SharedSlot *slot = shared_slot(l, local);
        sanitize_shared(l, slot, false);
        return (Place){.type = local->type, .address = shared_address(l, slot)};
    }
    Place place = l->frame->locals[local->index];
    // Its LET was in an arm that a constant condition dropped.
    return place.type ? place : place_holding(l, val_zero(l, local->type));
}

// Any other expression gives a temporary.
Place lower_place(Lowering *l, const Expr *expr) {
    if (l->is_dead)
        return (Place){.type = expr->type};
    switch (expr->kind) {
    case EXPR_LOCAL:
        return local_place(l, expr->local);
    case EXPR_FIELD:
        return field_place(l, expr);
    case EXPR_INDEX:
        return expr->operands.items[0]->type->kind == TYPE_REF ? view_element(l, expr) : array_element(l, expr);
    case EXPR_DEREF: {
        Val reference = lower_expr(l, expr->operands.items[0]);
        if (l->is_dead)
            return (Place){.type = expr->type};
        debug_locate(l, expr->span);
        return place_behind(l, reference);
    }
    default:
        return place_holding(l, lower_expr(l, expr));
    }
}
