// Where a unit is, and how it reaches the other rudas of its cluster.
#include "lower/internal.h"

enum { AXES = 3 };

static uint32_t plane_dim(const Lowering *l) {
    return l->target->facts.plane_dim;
}

// With #[units(N)] a ruda is N by 1 by 1.
static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis) {
    uint32_t units = l->kernel->units, cluster = l->kernel->cluster[axis] ? l->kernel->cluster[axis] : 1;
    if (which == BUILTIN_CLUSTER_DIM)
        return ir_i32(l, cluster);
    if (which == BUILTIN_RUDA_POS_CLUSTER)
        return ir_with_constant(l, LLVMURem, position(l, BUILTIN_RUDA_POS, axis), cluster);
    if (units && which == BUILTIN_RUDA_DIM)
        return ir_i32(l, axis == 0 ? units : 1);
    if (units && which == BUILTIN_UNIT_POS && (axis > 0 || units == 1))
        return ir_i32(l, 0);
    LLVMValueRef value = l->target->ops->position(l, which, axis);
    if (units && which == BUILTIN_UNIT_POS && (LLVMIsACallInst(value) || LLVMIsALoadInst(value)))
        ir_metadata(l, value, "range", VALUES(ir_i32(l, 0), ir_i32(l, units)));
    return value;
}

static LLVMValueRef wide_position(Lowering *l, Builtin which, unsigned axis) {
    return ir_resize(l, position(l, which, axis), l->i64);
}

static LLVMValueRef multiply_add(Lowering *l, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
    return LLVMIsNull(a) ? c : ir_binary(l, LLVMAdd, ir_binary(l, LLVMMul, a, b), c);
}

static LLVMValueRef flat_position(Lowering *l, Builtin which, Builtin extent) {
    LLVMValueRef flat = position(l, which, AXES - 1);
    for (unsigned axis = AXES - 1; axis-- > 0;) {
        LLVMValueRef size = position(l, extent, axis);
        flat = multiply_add(l, flat, size, position(l, which, axis));
    }
    return flat;
}

static LLVMValueRef flat_size(Lowering *l, Builtin which) {
    LLVMValueRef size = position(l, which, 0);
    for (unsigned axis = 1; axis < AXES; axis++)
        size = ir_binary(l, LLVMMul, size, position(l, which, axis));
    return size;
}

static LLVMValueRef absolute_on_axis(Lowering *l, unsigned axis) {
    LLVMValueRef ruda = wide_position(l, BUILTIN_RUDA_POS, axis);
    LLVMValueRef dim = wide_position(l, BUILTIN_RUDA_DIM, axis);
    return multiply_add(l, ruda, dim, wide_position(l, BUILTIN_UNIT_POS, axis));
}

static LLVMValueRef absolute_flat(Lowering *l) {
    LLVMValueRef flat = absolute_on_axis(l, AXES - 1);
    for (unsigned axis = AXES - 1; axis-- > 0;) {
        LLVMValueRef count = wide_position(l, BUILTIN_RUDA_COUNT, axis);
        LLVMValueRef size = ir_binary(l, LLVMMul, count, wide_position(l, BUILTIN_RUDA_DIM, axis));
        flat = multiply_add(l, flat, size, absolute_on_axis(l, axis));
    }
    return flat;
}

// Most launches are along x alone, and a short kernel would spend a tenth of its time on the other axes.
void lower_prepare_positions(Lowering *l) {
    if (!target_is_gpu(l->target) || l->options.opt_level < 2 || l->kernel->units)
        return;
    LLVMValueRef sizes = ir_i32(l, 0), along_x = absolute_on_axis(l, 0);
    for (unsigned axis = 1; axis < AXES; axis++)
        sizes =
            ir_binary(l, LLVMOr, sizes,
                      ir_binary(l, LLVMOr, position(l, BUILTIN_RUDA_DIM, axis), position(l, BUILTIN_RUDA_COUNT, axis)));
    LLVMBasicBlockRef ways[] = {LLVMGetInsertBlock(l->builder), ir_block(l, "axes")}, after = ir_block(l, "placed");
    ir_branch_likely(l, ir_compare(l, LLVMIntEQ, sizes, ir_i32(l, 1)), after, ways[1]);
    ir_enter(l, ways[1]);
    LLVMValueRef positions[] = {along_x, absolute_flat(l)};
    ir_jump(l, after);
    ir_enter(l, after);
    l->absolute_pos = LLVMBuildPhi(l->builder, l->i64, "");
    LLVMAddIncoming(l->absolute_pos, positions, ways, 2);
}

LLVMValueRef lower_unit_pos(Lowering *l) {
    const TargetOps *ops = l->target->ops;
    return ops->flat_unit ? ops->flat_unit(l) : flat_position(l, BUILTIN_UNIT_POS, BUILTIN_RUDA_DIM);
}

LLVMValueRef lower_lane(Lowering *l) {
    if (l->target->ops->lane && !l->kernel->units)
        return l->target->ops->lane(l);
    return ir_binary(l, LLVMAnd, lower_unit_pos(l), ir_i32(l, plane_dim(l) - 1));
}

static LLVMValueRef topology(Lowering *l, Builtin which, unsigned axis) {
    LLVMValueRef width = ir_i32(l, plane_dim(l));
    switch (which) {
    case BUILTIN_UNIT_POS_PLANE:
        return lower_lane(l);
    case BUILTIN_PLANE_POS:
        return ir_binary(l, LLVMUDiv, lower_unit_pos(l), width);
    case BUILTIN_PLANE_COUNT:
        return ir_binary(l, LLVMUDiv,
                         ir_binary(l, LLVMAdd, flat_size(l, BUILTIN_RUDA_DIM), ir_i32(l, plane_dim(l) - 1)), width);
    case BUILTIN_ABSOLUTE_POS:
        if (axis != TOPOLOGY_FLAT)
            return absolute_on_axis(l, axis);
        return l->absolute_pos ? l->absolute_pos : absolute_flat(l);
    default:
        break;
    }
    if (axis != TOPOLOGY_FLAT)
        return position(l, which, axis);
    if (which == BUILTIN_UNIT_POS)
        return lower_unit_pos(l);
    if (which == BUILTIN_RUDA_POS_CLUSTER)
        return flat_position(l, which, BUILTIN_CLUSTER_DIM);
    return which == BUILTIN_RUDA_POS ? flat_position(l, which, BUILTIN_RUDA_COUNT) : flat_size(l, which);
}

Val lower_topology(Lowering *l, const Expr *expr) {
    LLVMValueRef value = topology(l, expr->builtin->id, expr->builtin->options[0]);
    return val_register(expr->type, ir_resize(l, value, register_type(l, expr->type)));
}

// ---- Clusters

// The sanitizer runs one ruda at a time.
static void refuse_if_sanitized(Lowering *l, const Expr *expr) {
    if (!l->watched.unit || l->has_failed)
        return;
    diag_error(l->diags, blamed_span(l, expr->span), "--sanitize cannot check rudas that cooperate in a cluster");
    l->has_failed = true;
}

// A kernel that declares no cluster has one for each ruda.
void lower_sync_cluster(Lowering *l, const Expr *expr) {
    if (!l->kernel->cluster[0] || !l->target->ops->sync_cluster) {
        l->target->ops->sync_ruda(l);
        return;
    }
    refuse_if_sanitized(l, expr);
    l->target->ops->sync_cluster(l);
}

Val lower_cluster_shared(Lowering *l, const Expr *expr, const Val *args) {
    Val own = args[0];
    LLVMValueRef data = ir_to_space(l, own.value, 0), rank = ir_resize(l, args[1].value, l->i32);
    LLVMValueRef exists = ir_compare(l, LLVMIntULT, rank, flat_size(l, BUILTIN_CLUSTER_DIM));
    if (l->kernel->cluster[0] && l->target->ops->cluster_shared) {
        refuse_if_sanitized(l, expr);
        LLVMValueRef own_rank = topology(l, BUILTIN_RUDA_POS_CLUSTER, TOPOLOGY_FLAT), is_shared = NULL;
        data = l->target->ops->cluster_shared(l, data, own_rank, ir_select(l, exists, rank, own_rank), &is_shared);
        exists = ir_binary(l, LLVMAnd, exists, is_shared);
    }
    return val_slice(expr->type, data, ir_select(l, exists, own.length, ir_i64(l, 0)), own.facts & FACT_ALIGNED);
}
