// Atomics and fences. Floats move as integers, and are updated by a loop where no instruction would do.
#include "lower/internal.h"
#include "lower/sanitize.h"

#include <string.h>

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
static LLVMValueRef perform_atomic(Lowering *l, AtomicUpdate update) {
    if (update.type->kind == TYPE_VECTOR) {
        AtomicWay *at_once = l->target->ops->atomic_update_vector;
        LLVMValueRef old = at_once ? at_once(l, &update) : NULL;
        return old ? old : lower_atomic_lanes(l, &update);
    }
    uint64_t size = update.type->size;
    LLVMTypeRef bits = ir_int_type(l, size);
    if (update.kind == BUILTIN_ATOMIC_LOAD) {
        LLVMValueRef load = make_atomic(l, ir_load(l, bits, update.pointer, size), update.order, update.scope);
        return ir_bitcast(l, load, register_type(l, update.type));
    }
    if (update.kind == BUILTIN_ATOMIC_COMPARE_EXCHANGE)
        return compare_exchange(l, &update, update.operand, update.replacement);
    if (update.kind != BUILTIN_ATOMIC_STORE)
        return target_atomic_update(l, &update);
    make_atomic(l, ir_store(l, ir_bitcast(l, update.operand, bits), update.pointer, size), update.order, update.scope);
    return NULL;
}

LLVMValueRef lower_atomic_lanes(Lowering *l, const AtomicUpdate *update) {
    LLVMValueRef olds = LLVMGetPoison(register_type(l, update->type));
    AtomicUpdate lane = *update;
    lane.type = update->type->element;
    for (unsigned i = 0; i < update->type->length; i++) {
        lane.pointer = ir_offset(l, update->pointer, i * lane.type->size);
        lane.operand = update->operand ? ir_lane(l, update->operand, i) : NULL;
        lane.replacement = update->replacement ? ir_lane(l, update->replacement, i) : NULL;
        LLVMValueRef old = perform_atomic(l, lane);
        olds = old ? LLVMBuildInsertElement(l->builder, olds, old, ir_i32(l, i), "") : NULL;
    }
    return olds;
}

Val lower_atomic(Lowering *l, const Expr *expr, const Val *args) {
    const BuiltinUse *use = expr->builtin;
    Place place = place_writable(l, place_behind(l, args[0]));
    const Type *type = place.type->kind == TYPE_ATOMIC ? place.type->element : place.type;
    AtomicUpdate update = {
        .kind = use->id,
        .type = type,
        .pointer = place.address,
        .operand = expr->operands.count > 1 ? args[1].value : NULL,
        .replacement = expr->operands.count > 2 ? args[2].value : NULL,
        .order = (MemoryOrder)use->options[0],
        .scope = (MemoryScope)use->options[1],
    };
    Guard guard = guard_begin(l, place.valid);
    sanitize_atomic(l, &update);
    LLVMValueRef old = perform_atomic(l, update);
    Val result = guard_end(l, guard, old ? val_register(type, old) : val_nothing(NULL));
    if (old && l->target->ops->after_atomic)
        l->target->ops->after_atomic(l, result.value);
    return result;
}
