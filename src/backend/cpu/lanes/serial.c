// One lane after another: a loop over the mask's bits, round a copy of the source's instructions.
//
// It serves for all that has no vector form, such as atomics, scattered stores and faults. Varying operands and results
// pass through buffers, which each loop uses again.
#include "backend/cpu/lanes/internal.h"

typedef struct {
    Gang *g;
    LLVMBasicBlockRef before, body;
    LLVMValueRef lane; // an i64
    Map copies;        // a value of the source -> that lane's
} Serial;

static LLVMValueRef copy_for_lane(Serial *s, LLVMValueRef instruction);

static LLVMValueRef fetch(Serial *s, LLVMValueRef value) {
    Gang *g = s->g;
    Lowering *l = g->l;
    const Lanes *lanes = lanes_of(g, value);
    if (is_assumed(g, lanes) && LLVMTypeOf(value) == l->i1)
        return ir_int(l->i1, true);
    if (lanes->shape.form == FORM_UNIFORM)
        return lanes->linear.base;
    if (lanes->shape.form == FORM_AFFINE || is_assumed(g, lanes))
        return linear_at(g, linear_of(g, value), s->lane);
    if (lanes->lazy_size)
        return copy_for_lane(s, value);
    if (lanes->bits)
        return ir_resize(l, ir_binary(l, LLVMLShr, ir_resize(l, lanes->bits, l->i64), s->lane), l->i1);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (lanes->home)
        return buffer_load(g, lanes->home, type, g->whole ? ir_binary(l, LLVMAdd, g->first_lane, s->lane) : s->lane,
                           false);
    LLVMPositionBuilderAtEnd(l->builder, s->before);
    LLVMValueRef buffer = scratch_buffer(g, type);
    buffer_store(g, buffer, type, ir_i64(l, 0), lanes->vector);
    LLVMPositionBuilderAtEnd(l->builder, s->body);
    return buffer_load(g, buffer, type, s->lane, false);
}

static LLVMValueRef lane_value(Serial *s, LLVMValueRef value) {
    void **slot = map_slot_at(s->g->l->arena, &s->copies, value);
    if (!*slot)
        *slot = fetch(s, value);
    return *slot;
}

static LLVMValueRef copy_for_lane(Serial *s, LLVMValueRef instruction) {
    LLVMValueRef *operands = NEW_ARRAY(s->g->l->arena, LLVMValueRef, operand_count(instruction));
    for (unsigned i = 0; i < operand_count(instruction); i++)
        operands[i] = lane_value(s, LLVMGetOperand(instruction, i));
    return (LLVMIsAAtomicRMWInst(instruction) ? copy_update : copy_instruction)(s->g, instruction, operands);
}

static void pass_out(Serial *s, LLVMValueRef result, LLVMBasicBlockRef after) {
    Gang *g = s->g;
    Lanes *lanes = lanes_of(g, result);
    if (lanes->shape.form == FORM_UNIFORM) {
        lanes->linear.base = lane_value(s, result);
        return;
    }
    LLVMValueRef buffer = scratch_buffer(g, LLVMTypeOf(result));
    buffer_store(g, buffer, LLVMTypeOf(result), s->lane, lane_value(s, result));
    LLVMPositionBuilderAtEnd(g->l->builder, after);
    lanes->vector = buffer_load(g, buffer, LLVMTypeOf(result), ir_i64(g->l, 0), true);
    LLVMPositionBuilderAtEnd(g->l->builder, s->body);
}

void emit_serially(Gang *g, LLVMValueRef first, LLVMValueRef last, ValueList results) {
    Lowering *l = g->l;
    Serial s = {g, LLVMGetInsertBlock(l->builder), ir_block(l, "lane"), NULL, {0}};
    LLVMBasicBlockRef after = ir_block(l, "lanes");
    LLVMValueRef mask = ir_resize(l, g->mask, l->i64);
    bool counts = is_full(g, g->mask);
    g->buffers_used = 0;
    ir_enter(l, s.body);
    LLVMValueRef left = LLVMBuildPhi(l->builder, l->i64, "");
    s.lane = counts ? left : ir_intrinsic(l, "llvm.cttz", l->i64, VALUES(left, ir_int(l->i1, true)));
    for (LLVMValueRef each = first; each != LLVMGetNextInstruction(last); each = LLVMGetNextInstruction(each)) {
        LLVMValueRef copy = copy_for_lane(&s, each);
        *map_slot_at(l->arena, &s.copies, each) = copy;
    }
    FOR_EACH (result, results)
        pass_out(&s, *result, after);
    LLVMValueRef rest = counts ? ir_with_constant(l, LLVMAdd, left, 1)
                               : ir_binary(l, LLVMAnd, left, ir_with_constant(l, LLVMSub, left, 1));
    LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntEQ, rest, ir_i64(l, counts ? g->width : 0)), after, s.body);
    LLVMAddIncoming(left, (LLVMValueRef[]){counts ? ir_i64(l, 0) : mask, rest}, (LLVMBasicBlockRef[]){s.before, s.body},
                    2);
    LLVMPositionBuilderAtEnd(l->builder, s.before);
    LLVMBuildBr(l->builder, s.body);
    ir_enter(l, after);
}

void emit_one_serially(Gang *g, LLVMValueRef instruction) {
    emit_serially(g, instruction, instruction, (ValueList){&instruction, LLVMGetFirstUse(instruction) != NULL, 1});
}
