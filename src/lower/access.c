// Loads and stores that are not plain ones: those with a cache hint, and atomics.
#include "lower/internal.h"

#include <string.h>

enum { WIDEST_ACCESS = 16, MAX_HINTED_PIECES = 16 };

// ---- Cache hints ----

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

// ---- Atomics ----

static const LLVMAtomicOrdering orderings[] = {
    [ORDER_RELAXED] = LLVMAtomicOrderingMonotonic,
    [ORDER_ACQUIRE] = LLVMAtomicOrderingAcquire,
    [ORDER_RELEASE] = LLVMAtomicOrderingRelease,
    [ORDER_ACQ_REL] = LLVMAtomicOrderingAcquireRelease,
    [ORDER_SEQ_CST] = LLVMAtomicOrderingSequentiallyConsistent,
};

// The part of an order that applies to a load, or with `half` ORDER_RELEASE to a store.
static LLVMAtomicOrdering ordering_half(MemoryOrder order, MemoryOrder half) {
    if (order == ORDER_SEQ_CST)
        return orderings[order];
    return orderings[order == half || order == ORDER_ACQ_REL ? half : ORDER_RELAXED];
}

static unsigned scope_id(Lowering *l, MemoryScope scope) {
    const char *name = l->target->ops->scope_names[scope];
    return LLVMGetSyncScopeID(l->context, name ? name : "", name ? strlen(name) : 0);
}

LLVMValueRef make_atomic(Lowering *l, LLVMValueRef access, MemoryOrder order, MemoryScope scope) {
    LLVMSetOrdering(access, ordering_half(order, LLVMIsALoadInst(access) ? ORDER_ACQUIRE : ORDER_RELEASE));
    LLVMSetAtomicSyncScopeID(access, scope_id(l, scope));
    return access;
}

void lower_fence(Lowering *l, MemoryOrder order, MemoryScope scope) {
    if (order != ORDER_RELAXED)
        LLVMBuildFenceSyncScope(l->builder, orderings[order], scope_id(l, scope), "");
}

// Gives the integer that was there.
static LLVMValueRef compare_exchange(Lowering *l, const AtomicUpdate *at, LLVMValueRef expected, LLVMValueRef next) {
    LLVMValueRef pair =
        LLVMBuildAtomicCmpXchgSyncScope(l->builder, at->pointer, expected, next, orderings[at->order],
                                        ordering_half(at->order, ORDER_ACQUIRE), scope_id(l, at->scope));
    return LLVMBuildExtractValue(l->builder, pair, 0, "");
}

static LLVMValueRef updated_float(Lowering *l, const AtomicUpdate *update, LLVMValueRef old) {
    Val operands[] = {val_register(update->type, old), val_register(update->type, update->operand)};
    if (update->kind == BUILTIN_ATOMIC_MIN || update->kind == BUILTIN_ATOMIC_MAX) {
        Builtin extreme = update->kind == BUILTIN_ATOMIC_MIN ? BUILTIN_MIN : BUILTIN_MAX;
        return lower_lanewise(l, extreme, update->type, operands).value;
    }
    Expr site = {.op = update->kind == BUILTIN_ATOMIC_ADD ? OP_ADD : OP_SUB};
    return lower_binary(l, &site, update->type, operands[0], operands[1]).value;
}

static LLVMValueRef update_by_exchange(Lowering *l, const AtomicUpdate *update) {
    LLVMTypeRef bits = ir_int_type(l, update->type->size);
    LLVMValueRef first = ir_load(l, bits, update->pointer, update->type->size);
    make_atomic(l, first, ORDER_RELAXED, update->scope);
    LLVMBasicBlockRef from[2] = {LLVMGetInsertBlock(l->builder)};
    LLVMBasicBlockRef again = ir_block(l, "exchange");
    LLVMBasicBlockRef done = ir_block(l, "exchanged");
    ir_jump(l, again);

    ir_enter(l, again);
    LLVMValueRef seen = LLVMBuildPhi(l->builder, bits, "");
    LLVMValueRef old = ir_bitcast(l, seen, LLVMTypeOf(update->operand));
    LLVMValueRef next = ir_bitcast(l, updated_float(l, update, old), bits);
    if (update->order == ORDER_RELAXED) { // then an update that changes nothing need not contend
        LLVMBasicBlockRef changes = ir_block(l, "changes");
        LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntEQ, next, seen), done, changes);
        ir_enter(l, changes);
    }
    LLVMValueRef found = compare_exchange(l, update, seen, next);
    from[1] = LLVMGetInsertBlock(l->builder);
    LLVMAddIncoming(seen, (LLVMValueRef[]){first, found}, from, 2);
    LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntEQ, found, seen), done, again);
    ir_enter(l, done);
    return old;
}

static LLVMAtomicRMWBinOp update_opcode(const AtomicUpdate *update) {
    bool is_float = update->type->kind == TYPE_FLOAT;
    switch (update->kind) {
    case BUILTIN_ATOMIC_ADD:
        return is_float ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd;
    case BUILTIN_ATOMIC_SUB:
        return is_float ? LLVMAtomicRMWBinOpFSub : LLVMAtomicRMWBinOpSub;
    case BUILTIN_ATOMIC_MIN:
        return update->type->is_signed ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
    case BUILTIN_ATOMIC_MAX:
        return update->type->is_signed ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
    case BUILTIN_ATOMIC_AND:
        return LLVMAtomicRMWBinOpAnd;
    case BUILTIN_ATOMIC_OR:
        return LLVMAtomicRMWBinOpOr;
    case BUILTIN_ATOMIC_XOR:
        return LLVMAtomicRMWBinOpXor;
    default:
        return LLVMAtomicRMWBinOpXchg;
    }
}

LLVMValueRef lower_atomic_update(Lowering *l, const AtomicUpdate *update, bool by_exchange) {
    bool is_swap = update->kind == BUILTIN_ATOMIC_SWAP;
    bool is_extreme = update->kind == BUILTIN_ATOMIC_MIN || update->kind == BUILTIN_ATOMIC_MAX;
    if (update->type->kind == TYPE_FLOAT && !is_swap &&
        (by_exchange || is_extreme || float_is_emulated(l, update->type)))
        return update_by_exchange(l, update);
    LLVMValueRef operand =
        is_swap ? ir_bitcast(l, update->operand, ir_int_type(l, update->type->size)) : update->operand;
    LLVMValueRef old = LLVMBuildAtomicRMWSyncScope(l->builder, update_opcode(update), update->pointer, operand,
                                                   orderings[update->order], scope_id(l, update->scope));
    return ir_bitcast(l, old, LLVMTypeOf(update->operand));
}

LLVMValueRef target_atomic_update(Lowering *l, const AtomicUpdate *update) {
    const TargetOps *ops = l->target->ops;
    return ops->atomic_update ? ops->atomic_update(l, update) : lower_atomic_update(l, update, false);
}

// NULL for a store.
static LLVMValueRef perform_atomic(Lowering *l, AtomicUpdate update, const Val *args) {
    uint64_t size = update.type->size;
    LLVMTypeRef bits = ir_int_type(l, size);
    if (update.kind == BUILTIN_ATOMIC_LOAD) {
        LLVMValueRef load = make_atomic(l, ir_load(l, bits, update.pointer, size), update.order, update.scope);
        return ir_bitcast(l, load, register_type(l, update.type));
    }
    update.operand = args[1].value;
    if (update.kind == BUILTIN_ATOMIC_COMPARE_EXCHANGE)
        return compare_exchange(l, &update, update.operand, args[2].value);
    if (update.kind != BUILTIN_ATOMIC_STORE)
        return target_atomic_update(l, &update);
    make_atomic(l, ir_store(l, ir_bitcast(l, update.operand, bits), update.pointer, size), update.order, update.scope);
    return NULL;
}

Val lower_atomic(Lowering *l, const Expr *expr, const Val *args) {
    const BuiltinUse *use = expr->builtin;
    Place place = place_writable(l, place_behind(l, args[0]));
    const Type *type = place.type->kind == TYPE_ATOMIC ? place.type->element : place.type;
    AtomicUpdate update = {
        use->id, type, place.address, NULL, (MemoryOrder)use->options[0], (MemoryScope)use->options[1]};
    Guard guard = guard_begin(l, place.valid);
    LLVMValueRef old = perform_atomic(l, update, args);
    Val result = guard_end(l, guard, old ? val_register(type, old) : val_nothing(NULL));
    if (old && l->target->ops->after_atomic)
        l->target->ops->after_atomic(l, result.value);
    return result;
}
