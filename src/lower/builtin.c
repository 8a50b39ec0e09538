// Sends each built-in to the file or the target hook that lowers it.
#include "lower/internal.h"
#include "lower/sanitize.h"

#include <ruda/module.h>

static void lower_assert(Lowering *l, const Expr *expr, Val condition) {
    Fault fault = fault_at(l, RUDA_FAULT_ASSERT, expr->span);
    if (expr->builtin->text)
        fault.message = ir_i64(l, text_id(expr->builtin->text));
    lower_check(l, condition.value, &fault);
}

static Val dynamic_shared(Lowering *l, const Type *type) {
    LLVMValueRef bytes = NULL;
    LLVMValueRef data = l->target->ops->dynamic_shared(l, &bytes);
    uint64_t size = type->element->element->size;
    LLVMValueRef count = size ? ir_binary(l, LLVMUDiv, ir_resize(l, bytes, l->i64), ir_i64(l, size)) : ir_i64(l, 0);
    return val_slice(type, data, count, FACT_ALIGNED);
}

// Those that give no value.
static void lower_effect(Lowering *l, const Expr *expr, const Val *args) {
    const BuiltinUse *use = expr->builtin;
    switch (use->id) {
    case BUILTIN_FENCE:
        sanitize_fence(l, (MemoryOrder)use->options[0], (MemoryScope)use->options[1]);
        lower_fence(l, (MemoryOrder)use->options[0], (MemoryScope)use->options[1]);
        break;
    case BUILTIN_SPIN_PAUSE:
        l->target->ops->spin_pause(l);
        break;
    case BUILTIN_SYNC_CLUSTER:
        lower_sync_cluster(l, expr);
        break;
    case BUILTIN_SYNC_RUDA:
        l->target->ops->sync_ruda(l);
        break;
    case BUILTIN_SYNC_PLANE:
        l->target->ops->sync_plane(l);
        break;
    case BUILTIN_TERMINATE:
        sanitize_return(l, expr->span);
        join_add(l, l->unit_end, val_nothing(NULL));
        break;
    case BUILTIN_PRINT:
        lower_print(l, expr, args);
        break;
    default:
        lower_assert(l, expr, args[0]);
        break;
    }
}

static bool is_between(Builtin id, Builtin first, Builtin last) {
    return id >= first && id <= last;
}

Val lower_builtin(Lowering *l, const Expr *expr, const Val *args) {
    Builtin id = expr->builtin->id;
    unsigned flags = builtin_table[id].flags;
    if (l->host && (id == BUILTIN_PRINT || (flags & BUILTIN_IS_HOST_ONLY)))
        return l->host->builtin(l, expr, args);
    if (flags & BUILTIN_IS_LANEWISE)
        return lower_lanewise(l, id, expr->type, args);
    if (is_between(id, BUILTIN_ARRAY_AS_SLICE, BUILTIN_TENSOR_NEW))
        return lower_view(l, expr, args);
    if (is_between(id, BUILTIN_ATOMIC_LOAD, BUILTIN_ATOMIC_COMPARE_EXCHANGE))
        return lower_atomic(l, expr, args);
    if (is_between(id, BUILTIN_UNIT_POS, BUILTIN_PLANE_COUNT))
        return lower_topology(l, expr);
    if (is_between(id, BUILTIN_PLANE_SHUFFLE, BUILTIN_PLANE_SHUFFLE_DOWN))
        return lower_shuffle(l, expr, args);
    switch (id) {
    case BUILTIN_SELECT:
        return lower_select(l, args[0].value, args[1], args[2]);
    case BUILTIN_REINTERPRET:
        return lower_reinterpret(l, args[0], expr->type);
    case BUILTIN_LOAD_CACHED:
    case BUILTIN_STORE_CACHED:
        return lower_cached_access(l, expr, args);
    case BUILTIN_PLANE_BALLOT:
        return val_register(expr->type, l->target->ops->ballot(l, args[0].value, expr->builtin->options[0] != 0));
    case BUILTIN_CLUSTER_SHARED:
        return lower_cluster_shared(l, expr, args);
    case BUILTIN_DYNAMIC_SHARED:
        return dynamic_shared(l, expr->type);
    case BUILTIN_ASM:
    case BUILTIN_INTRINSIC:
        return lower_foreign(l, expr, args);
    default:
        lower_effect(l, expr, args);
        return val_nothing(expr->type);
    }
}
