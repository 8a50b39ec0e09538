// Slices and tensors: the built-ins that make and describe them, none of which reads an element.
#include "lower/internal.h"
#include "lower/sanitize.h"

#include <ruda/module.h>

enum { WORD = 8 };

// Out of every tensor's range, also after the steps that a program may add to it.
#define FAULTED_OFFSET (UINT64_C(1) << 62)

#define TENSOR_OFFSET(member) offsetof(ruda_tensor_arg, member)
_Static_assert(sizeof(ruda_tensor_arg) == TENSOR_REF_BYTES, "a tensor reference is a ruda_tensor_arg");

static const Type *item_type(const Type *view) {
    return view->element->element;
}

// Not `inbounds`: an empty view may start anywhere.
static LLVMValueRef advance(Lowering *l, LLVMValueRef data, LLVMValueRef count, const Type *view) {
    return LLVMBuildGEP2(l->builder, LLVMArrayType2(l->i8, item_type(view)->size), data, &count, 1, "");
}

static Val array_as_slice(Lowering *l, const Type *type, Val reference) {
    Place array = place_behind(l, reference);
    LLVMValueRef length = ir_i64(l, array.type->length);
    if (array.valid)
        length = ir_select(l, array.valid, length, ir_i64(l, 0));
    LLVMValueRef data = place_address(l, array);
    if (array.valid) // a frozen pointer hides its address space, so the freeze must go once the check is proved
        data = ir_select(l, array.valid, data, LLVMBuildFreeze(l->builder, data, ""));
    return val_slice(type, data, length, array.facts | FACT_ALIGNED);
}

static Val slice_range(Lowering *l, const Expr *expr, const Val *args) {
    Val slice = args[0];
    LLVMValueRef start = args[1].value;
    LLVMValueRef end = args[2].value;
    LLVMValueRef length = ir_binary(l, LLVMSub, end, start);
    // Items of no size reach no memory, so the sanitizer has nothing to guard.
    if (item_type(slice.type)->size ? sanitize_is_checked(l, expr) : expr->is_checked) {
        Fault fault = fault_at(l, RUDA_FAULT_SLICE, expr->span);
        fault.index = start;
        fault.end = end;
        fault.length = slice.length;
        LLVMValueRef is_ordered = ir_compare(l, LLVMIntULE, start, end);
        LLVMValueRef ok = ir_binary(l, LLVMAnd, is_ordered, ir_compare(l, LLVMIntULE, end, slice.length));
        if (lower_check(l, ok, &fault))
            length = ir_select(l, ok, length, ir_i64(l, 0));
    }
    return val_slice(expr->type, advance(l, slice.value, start, slice.type), length, slice.facts);
}

static Val slice_cast(Lowering *l, const Type *type, Val slice) {
    const Type *from = item_type(slice.type);
    const Type *to = item_type(type);
    LLVMValueRef length = slice.length;
    if (to->size % from->size == 0)
        length = ir_binary(l, LLVMUDiv, length, ir_i64(l, to->size / from->size));
    else
        length = ir_binary(l, LLVMUDiv, ir_binary(l, LLVMMul, length, ir_i64(l, from->size)), ir_i64(l, to->size));
    unsigned lost = (to->align > from->align ? FACT_ALIGNED : 0) | (to->has_atomic ? FACT_INVARIANT : 0);
    return val_slice(type, slice.value, length, slice.facts & ~lost);
}

// A global address is its generic one. LLVM loses an alignment between spaces, so that of wide vectors is restated.
static LLVMValueRef slice_address(Lowering *l, Val slice) {
    bool is_global = ir_space(slice.value) == l->target->ops->global_space;
    LLVMValueRef address =
        LLVMBuildPtrToInt(l->builder, is_global ? slice.value : ir_to_space(l, slice.value, 0), l->i64, "");
    uint64_t align = item_type(slice.type)->align;
    return is_global && !l->host && (slice.facts & FACT_ALIGNED) && align > WORD
               ? ir_with_constant(l, LLVMAnd, address, ~(align - 1))
               : address;
}

static LLVMValueRef address_in_shared(Lowering *l, Val slice) {
    LLVMValueRef pointer = ir_to_space(l, ir_to_space(l, slice.value, 0), l->target->ops->shared_space);
    return LLVMBuildPtrToInt(l->builder, pointer, l->i32, "");
}

static LLVMValueRef word_at(Lowering *l, LLVMValueRef address, uint64_t offset) {
    return ir_load(l, l->i64, ir_offset(l, address, offset), WORD);
}

TensorSpan tensor_span(Lowering *l, Val tensor) {
    TensorSpan span = {.facts = pointee_facts(tensor.type, tensor.facts)};
    span.data = load_pointer(l, tensor.value, tensor.facts, item_type(tensor.type)->align);
    span.first = word_at(l, tensor.value, TENSOR_OFFSET(first));
    span.span = word_at(l, tensor.value, TENSOR_OFFSET(span));
    return span;
}

static LLVMValueRef tensor_rank(Lowering *l, Val tensor) {
    return ir_load(l, l->i32, ir_offset(l, tensor.value, TENSOR_OFFSET(tensor.rank)), sizeof(int32_t));
}

// A copy of a tensor stays in a GPU's registers only if nothing indexes it at run time.
static LLVMValueRef axis_word(Lowering *l, Val tensor, uint64_t offset, LLVMValueRef axis) {
    if ((tensor.facts & FACT_PARAM) || LLVMIsAConstantInt(axis) || !target_is_gpu(l->target))
        return ir_load(l, l->i64, ir_item(l, ir_offset(l, tensor.value, offset), axis, WORD), WORD);
    LLVMValueRef word = word_at(l, tensor.value, offset);
    for (uint64_t i = 1; i < TENSOR_MAX_RANK; i++) {
        LLVMValueRef other = word_at(l, tensor.value, offset + (i * WORD));
        word = ir_select(l, ir_compare(l, LLVMIntEQ, axis, ir_i64(l, i)), other, word);
    }
    return word;
}

static Val tensor_axis(Lowering *l, const Expr *expr, const Val *args, uint64_t offset) {
    LLVMValueRef axis = val_index(l, args[1]);
    LLVMValueRef valid = NULL;
    if (sanitize_is_checked(l, expr)) {
        Fault fault = fault_at(l, RUDA_FAULT_INDEX, expr->span);
        fault.index = axis;
        fault.length = ir_resize(l, tensor_rank(l, args[0]), l->i64);
        fault.is_signed = args[1].type->is_signed;
        valid = lower_check(l, ir_compare(l, LLVMIntULT, axis, fault.length), &fault);
    }
    if (valid && LLVMIsAConstantInt(axis) && LLVMConstIntGetZExtValue(axis) < TENSOR_MAX_RANK)
        return val_register(expr->type, ir_select(l, valid, axis_word(l, args[0], offset, axis), ir_i64(l, 0)));
    Guard guard = guard_begin(l, valid);
    return guard_end(l, guard, val_register(expr->type, axis_word(l, args[0], offset, axis)));
}

// Gives what is false if the coordinate is past the end of its axis; NULL if it cannot be.
static LLVMValueRef check_coordinate(Lowering *l, Span span, Val tensor, uint64_t axis, LLVMValueRef coordinate) {
    Fault fault = fault_at(l, RUDA_FAULT_COORDINATE, span);
    fault.index = coordinate;
    fault.end = ir_i64(l, axis);
    fault.length = word_at(l, tensor.value, TENSOR_OFFSET(tensor.shape) + (axis * WORD));
    return lower_check(l, ir_compare(l, LLVMIntULT, coordinate, fault.length), &fault);
}

static LLVMValueRef check_rank(Lowering *l, Span span, Val tensor, uint64_t count) {
    Fault fault = fault_at(l, RUDA_FAULT_RANK, span);
    fault.index = ir_i64(l, count);
    fault.length = ir_resize(l, tensor_rank(l, tensor), l->i64);
    return lower_check(l, ir_compare(l, LLVMIntEQ, fault.index, fault.length), &fault);
}

static Val tensor_offset(Lowering *l, const Expr *expr, Val tensor, Val coordinates) {
    uint64_t count = expr->operands.items[1]->type->length;
    bool is_checked = sanitize_is_checked(l, expr);
    LLVMValueRef valid = is_checked ? check_rank(l, expr->span, tensor, count) : NULL;
    LLVMValueRef offset = ir_i64(l, 0);
    for (uint64_t axis = 0; axis < count && axis < TENSOR_MAX_RANK; axis++) {
        LLVMValueRef coordinate = word_at(l, coordinates.value, axis * WORD);
        if (is_checked)
            valid = ir_both(l, valid, check_coordinate(l, expr->span, tensor, axis, coordinate));
        LLVMValueRef stride = word_at(l, tensor.value, TENSOR_OFFSET(tensor.strides) + (axis * WORD));
        offset = ir_binary(l, LLVMAdd, offset, ir_binary(l, LLVMMul, coordinate, stride));
    }
    return val_register(expr->type, valid ? ir_select(l, valid, offset, ir_i64(l, FAULTED_OFFSET)) : offset);
}

static Val tensor_storage(Lowering *l, const Type *type, Val tensor) {
    TensorSpan span = tensor_span(l, tensor);
    return val_slice(type, advance(l, span.data, span.first, type), span.span, span.facts);
}

// Its bounds are those of `storage`, whatever the shape and strides say.
static Val tensor_new(Lowering *l, const Type *type, const Val *args) {
    Val storage = args[0];
    LLVMValueRef origin = val_index(l, args[1]);
    LLVMValueRef rank = val_index(l, args[2]);
    rank = ir_intrinsic(l, "llvm.umin", l->i64, VALUES(rank, ir_i64(l, TENSOR_MAX_RANK)));
    LLVMValueRef slot = lower_slot(l, type);
    ir_store(l, ir_to_space(l, advance(l, storage.value, origin, type), 0), slot, WORD);
    ir_store(l, ir_i32(l, 0), ir_offset(l, slot, TENSOR_OFFSET(tensor.dtype)), sizeof(int32_t));
    ir_store(l, ir_resize(l, rank, l->i32), ir_offset(l, slot, TENSOR_OFFSET(tensor.rank)), sizeof(int32_t));
    val_store(l, args[3], ir_offset(l, slot, TENSOR_OFFSET(tensor.shape)));
    val_store(l, args[4], ir_offset(l, slot, TENSOR_OFFSET(tensor.strides)));
    ir_store(l, LLVMBuildNeg(l->builder, origin, ""), ir_offset(l, slot, TENSOR_OFFSET(first)), WORD);
    ir_store(l, storage.length, ir_offset(l, slot, TENSOR_OFFSET(span)), WORD);
    return val_memory(type, slot, 0);
}

static Val integer(Lowering *l, const Type *type, LLVMValueRef value) {
    return val_register(type, ir_resize(l, value, register_type(l, type)));
}

Val lower_view(Lowering *l, const Expr *expr, const Val *args) {
    const Type *type = expr->type;
    switch (expr->builtin->id) {
    case BUILTIN_ARRAY_AS_SLICE:
        return array_as_slice(l, type, args[0]);
    case BUILTIN_SLICE_LEN:
        return integer(l, type, args[0].length);
    case BUILTIN_SLICE_RANGE:
        return slice_range(l, expr, args);
    case BUILTIN_SLICE_CAST:
        return slice_cast(l, type, args[0]);
    case BUILTIN_SLICE_ADDRESS:
        return expr->builtin->options[0] ? val_register(type, address_in_shared(l, args[0]))
                                         : integer(l, type, slice_address(l, args[0]));
    case BUILTIN_TENSOR_RANK:
        return integer(l, type, tensor_rank(l, args[0]));
    case BUILTIN_TENSOR_SHAPE:
        return tensor_axis(l, expr, args, TENSOR_OFFSET(tensor.shape));
    case BUILTIN_TENSOR_STRIDE:
        return tensor_axis(l, expr, args, TENSOR_OFFSET(tensor.strides));
    case BUILTIN_TENSOR_OFFSET:
        return tensor_offset(l, expr, args[0], args[1]);
    case BUILTIN_TENSOR_STORAGE:
        return tensor_storage(l, type, args[0]);
    case BUILTIN_TENSOR_ORIGIN:
        return integer(l, type, LLVMBuildNeg(l->builder, word_at(l, args[0].value, TENSOR_OFFSET(first)), ""));
    default:
        return tensor_new(l, type, args);
    }
}
