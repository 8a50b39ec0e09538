// Loads and stores with a cache hint, which never changes their result.
#include "lower/internal.h"

enum { WIDEST_ACCESS = 16, MAX_HINTED_PIECES = 16 };

// A value moves in pieces as wide as its alignment allows.
static LLVMTypeRef piece_type(Lowering *l, const Type *type) {
    uint64_t bytes = type->align < WIDEST_ACCESS ? type->align : WIDEST_ACCESS;
    return bytes == WIDEST_ACCESS ? LLVMVectorType(l->i32, WIDEST_ACCESS / 4) : ir_int_type(l, bytes);
}

static Val load_hinted(Lowering *l, const Type *type, LLVMValueRef address, CacheHint hint) {
    if (hint == CACHE_READ_ONLY && (type_in_register(type) || type->kind == TYPE_TUPLE || type->kind == TYPE_STRUCT))
        return val_load_known(l, type, address, FACT_INVARIANT);
    LLVMTypeRef piece = piece_type(l, type);
    uint64_t step = ir_size(l, piece);
    LLVMValueRef slot = type_in_register(type) && step == type->size ? NULL : lower_slot(l, type);
    for (uint64_t at = 0; at < type->size; at += step) {
        LLVMValueRef from = ir_offset(l, address, at);
        LLVMValueRef bits = hint == CACHE_READ_ONLY ? ir_load_invariant(l, piece, from, step)
                                                    : l->target->ops->load_cached(l, piece, from, hint);
        if (!slot)
            return from_memory_form(l, type, ir_bitcast(l, bits, memory_type(l, type)));
        ir_store(l, bits, ir_offset(l, slot, at), step);
    }
    return val_load_known(l, type, slot, FACT_FROZEN);
}

static void store_hinted(Lowering *l, Val value, LLVMValueRef address, CacheHint hint) {
    LLVMTypeRef piece = piece_type(l, value.type);
    uint64_t step = ir_size(l, piece);
    if (type_in_register(value.type) && step == value.type->size) {
        l->target->ops->store_cached(l, ir_bitcast(l, to_memory_form(l, value), piece), address, hint);
        return;
    }
    LLVMValueRef slot = val_address(l, value);
    for (uint64_t at = 0; at < value.type->size; at += step) {
        LLVMValueRef bits = ir_load(l, piece, ir_offset(l, slot, at), step);
        l->target->ops->store_cached(l, bits, ir_offset(l, address, at), hint);
    }
}

// Stores `stored`, or loads if that is NULL.
static Val transfer(Lowering *l, Place place, const Val *stored, CacheHint hint) {
    if (!stored)
        return hint == CACHE_DEFAULT ? place_load(l, place) : load_hinted(l, place.type, place.address, hint);
    if (hint == CACHE_DEFAULT)
        place_store(l, place_writable(l, place), *stored);
    else
        store_hinted(l, *stored, place.address, hint);
    return val_nothing(NULL);
}

// A hint is for global memory alone. LLVM folds the test wherever it can trace the pointer.
static Val transfer_if_global(Lowering *l, Place place, const Val *stored, CacheHint hint) {
    LLVMBasicBlockRef global = ir_block(l, "global");
    LLVMBasicBlockRef other = ir_block(l, "other");
    ir_branch_likely(l, l->target->ops->is_global(l, place.address), global, other);
    Join join = {.type = stored ? NULL : place.type};
    ir_enter(l, other);
    join_add(l, &join, transfer(l, place, stored, CACHE_DEFAULT));
    ir_enter(l, global);
    place.address = ir_to_space(l, place.address, l->target->ops->global_space);
    join_add(l, &join, transfer(l, place, stored, hint));
    return join_end(l, &join);
}

static bool can_hint(const Lowering *l, Place place) {
    const TargetOps *ops = l->target->ops;
    const Type *type = place.type;
    if (!ops->load_cached || !place.address || (place.facts & FACT_FROZEN) || type->has_reference)
        return false;
    bool may_be_global = ir_space(place.address) == ops->global_space || ir_space(place.address) == 0;
    return may_be_global && type->size > 0 && type->size <= type->align * MAX_HINTED_PIECES;
}

Val lower_cached_access(Lowering *l, const Expr *expr, const Val *args) {
    Place place = place_behind(l, args[0]);
    const Val *stored = expr->builtin->id == BUILTIN_STORE_CACHED ? &args[1] : NULL;
    CacheHint hint = (CacheHint)expr->builtin->options[0];
    if (hint == CACHE_DEFAULT || (stored && hint == CACHE_READ_ONLY) || !can_hint(l, place))
        return transfer(l, place, stored, CACHE_DEFAULT);
    Guard guard = guard_begin(l, place.valid);
    place.valid = NULL;
    bool is_global = ir_space(place.address) != 0;
    return guard_end(l, guard,
                     is_global ? transfer(l, place, stored, hint) : transfer_if_global(l, place, stored, hint));
}
