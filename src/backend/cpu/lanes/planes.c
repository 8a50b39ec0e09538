// Plane operations, in a gang that is a plane: a ballot is its mask, and a shuffle is one of its vector.
#include "backend/cpu/lanes/internal.h"

LLVMValueRef emit_ballot(Gang *g, LLVMValueRef call) {
    return ir_resize(g->l, ir_binary(g->l, LLVMAnd, g->mask, bits_of(g, LLVMGetOperand(call, 0))), g->l->i64);
}

static LLVMValueRef pick_one(Gang *g, LLVMValueRef values, LLVMValueRef source, LLVMValueRef present) {
    Lowering *l = g->l;
    LLVMValueRef lane = ir_with_constant(l, LLVMAnd, source, g->width - 1);
    LLVMValueRef is_on = ir_resize(l, ir_binary(l, LLVMLShr, present, ir_resize(l, lane, g->mask_type)), l->i1);
    LLVMValueRef is_there = ir_binary(l, LLVMAnd, ir_compare(l, LLVMIntEQ, lane, source), is_on);
    return ir_select(l, is_there, spread(g, LLVMBuildExtractElement(l->builder, values, lane, "")), values);
}

// Which of the lanes that `sources` names are in the mask.
static LLVMValueRef are_present(Gang *g, LLVMValueRef sources, LLVMValueRef present) {
    Lowering *l = g->l;
    LLVMValueRef masks = spread(g, present);
    LLVMValueRef bits = ir_binary(l, LLVMShl, ir_int(LLVMTypeOf(masks), 1), ir_resize(l, sources, LLVMTypeOf(masks)));
    return ir_compare(l, LLVMIntEQ, ir_binary(l, LLVMAnd, masks, bits), bits);
}

static LLVMValueRef permute(Gang *g, LLVMValueRef values, LLVMValueRef sources) {
    Lowering *l = g->l;
    if (LLVMIsAConstantDataVector(sources))
        return LLVMBuildShuffleVector(l->builder, values, LLVMGetPoison(LLVMTypeOf(values)), sources, "");
    LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(values));
    g->buffers_used = 0;
    LLVMValueRef buffer = scratch_buffer(g, type);
    buffer_store(g, buffer, type, ir_i64(l, 0), values);
    LLVMValueRef addresses = LLVMBuildGEP2(l->builder, type, buffer, &sources, 1, "");
    return gather(g, type, addresses, g->all_lanes);
}

// A lane that is off may have any operand, but must still name a lane.
static LLVMValueRef sources_of(Gang *g, Builtin kind, LLVMValueRef operand) {
    LLVMValueRef operands = vector_of(g, operand);
    if (!LLVMIsAConstantDataVector(operands) && !LLVMIsNull(operands))
        operands = LLVMBuildFreeze(g->l->builder, operands, "");
    return lower_source_lane(g->l, kind, operands, lane_numbers(g, g->l->i32));
}

void emit_shuffle(Gang *g, LLVMValueRef call) {
    Lowering *l = g->l;
    Lanes *lanes = lanes_of(g, call);
    LLVMValueRef value = LLVMGetOperand(call, SHUFFLE_VALUE), operand = LLVMGetOperand(call, SHUFFLE_OPERAND);
    if (is_uniform(g, call)) {
        lanes->linear.base = is_uniform(g, value)
                                 ? linear_of(g, value).base
                                 : LLVMBuildExtractElement(l->builder, vector_of(g, value), operand, "");
        return;
    }
    Builtin kind = (Builtin)LLVMConstIntGetZExtValue(LLVMGetOperand(call, SHUFFLE_KIND));
    bool is_whole = !LLVMIsNull(LLVMGetOperand(call, SHUFFLE_IS_WHOLE));
    LLVMValueRef values = vector_of(g, value), present = is_whole ? g->all_lanes : g->mask;
    if (kind == BUILTIN_PLANE_SHUFFLE && is_uniform(g, operand)) {
        lanes->vector = pick_one(g, values, linear_of(g, operand).base, present);
        return;
    }
    LLVMValueRef sources = sources_of(g, kind, operand), moved = permute(g, values, sources);
    lanes->vector = is_full(g, present) ? moved : ir_select(l, are_present(g, sources, present), moved, values);
}
