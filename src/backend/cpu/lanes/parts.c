// A plane's work between two plane operations, as a loop over parts of a register's width.
//
// A plane is 4 to 16 registers wide, so its code is that many times a unit's, and spills most of what it computes.
// In a large kernel each long stretch is therefore emitted once, for a narrow gang, and its results stay in memory.
#include "backend/cpu/lanes/internal.h"

enum {
    MAX_WHOLE_SIZE = 2000,  // of a kernel that is left as it is, which has less scalar work to do
    MIN_VARYING = 4,        // instructions in a stretch
    MAX_WHOLE_ACCESSES = 3, // in a stretch of any kernel, since each has several versions
};

typedef struct {
    Gang *whole, gang;
    LLVMBasicBlockRef before, body;
    LLVMValueRef first_lane; // an i64
    ValueList borrowed;      // buffers that last only as long as the loop
    Map is_known;
} Part;

bool ends_stretch(LLVMValueRef instruction) {
    return LLVMIsATerminatorInst(instruction) || LLVMIsAAllocaInst(instruction) || ir_calls(instruction, "lanes.");
}

bool suits_parts(Gang *g, LLVMValueRef first) {
    unsigned varying = 0, accesses = 0;
    MemoryAccess access;
    for (LLVMValueRef each = first; g->width > WIDE && !ends_stretch(each); each = LLVMGetNextInstruction(each)) {
        if (!is_uniform(g, each) && gang_callee(g, each))
            return true;
        varying += !is_linear(g, each);
        if (!read_access(each, &access) || !access.address || is_uniform(g, access.address))
            continue;
        accesses++;
        // Often few lanes are on, and each part that has none is a gather saved.
        if (!is_linear(g, access.address) && is_in_shared_memory(access.address) && !is_full(g, g->mask))
            return true;
    }
    return accesses > MAX_WHOLE_ACCESSES || (varying >= MIN_VARYING && g->size > MAX_WHOLE_SIZE);
}

static LLVMValueRef own_bits(Part *part, LLVMValueRef bits) {
    Lowering *l = part->whole->l;
    return ir_resize(l, ir_binary(l, LLVMLShr, bits, ir_resize(l, part->first_lane, LLVMTypeOf(bits))), l->i32);
}

static LLVMValueRef lend_buffer(Part *part, LLVMValueRef value) {
    Gang *whole = part->whole;
    Lowering *l = whole->l;
    LLVMPositionBuilderAtEnd(l->builder, part->before);
    LLVMValueRef buffer = ir_begin_temporary(l, buffer_bytes(whole, LLVMTypeOf(value)), REGISTER_BYTES);
    buffer_store(whole, buffer, LLVMTypeOf(value), ir_i64(l, 0), vector_of(whole, value));
    list_push(l->arena, &part->borrowed, buffer);
    LLVMPositionBuilderAtEnd(l->builder, part->body);
    return buffer;
}

static void take_in_operands(Part *part, LLVMValueRef instruction);

// Gives the part its own lanes of a value from before the stretch.
static void take_in(Part *part, LLVMValueRef value) {
    Gang *whole = part->whole;
    const Lanes *all = lanes_of(whole, value);
    Lanes *own = lanes_of(&part->gang, value);
    if (all->lazy_size) {
        take_in_operands(part, value);
    } else if (all->shape.form == FORM_UNIFORM) {
        own->linear = all->linear;
    } else if (all->shape.form == FORM_AFFINE) {
        own->linear = linear_of(whole, value);
        own->linear.base = linear_at(whole, own->linear, part->first_lane);
    } else if (all->bits) {
        own->bits = own_bits(part, all->bits);
    } else {
        own->home = all->home ? all->home : lend_buffer(part, value);
    }
}

static void take_in_operands(Part *part, LLVMValueRef instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        void **slot = map_slot_at(part->whole->l->arena, &part->is_known, operand);
        if (*slot)
            continue;
        *slot = operand;
        take_in(part, operand);
    }
}

// A uniform result is in a variable, since the last part may have had no lanes.
static void give_out(Part *part, LLVMValueRef result) {
    Gang *whole = part->whole;
    Lanes *all = lanes_of(whole, result);
    if (all->shape.form == FORM_UNIFORM) {
        all->slots[0] = gang_variable(whole, LLVMTypeOf(result));
        write_variable(whole, all->slots[0], linear_of(&part->gang, result).base);
    } else {
        all->home = lasting_buffer(whole, buffer_bytes(whole, LLVMTypeOf(result)), 0);
        buffer_store(&part->gang, all->home, LLVMTypeOf(result), part->first_lane, vector_of(&part->gang, result));
    }
}

// Gives the block in which the next part is chosen.
static LLVMBasicBlockRef begin_part(Part *part) {
    Gang *g = &part->gang, *whole = part->whole;
    Lowering *l = g->l;
    LLVMBasicBlockRef next = ir_block(l, "next");
    g->whole = whole;
    g->values = (Map){0};
    g->first_lane = part->first_lane;
    set_width(g, NARROW);
    g->mask = g->all_lanes;
    if (!is_full(whole, whole->mask)) {
        LLVMBasicBlockRef body = ir_block(l, "part");
        g->mask = ir_binary(l, LLVMAnd, own_bits(part, whole->mask), g->all_lanes);
        LLVMBuildCondBr(l->builder, LLVMBuildIsNotNull(l->builder, g->mask, ""), body, next);
        ir_enter(l, body);
    }
    part->body = LLVMGetInsertBlock(l->builder);
    return next;
}

static void end_loop(Part *part, LLVMBasicBlockRef head) {
    Lowering *l = part->whole->l;
    LLVMValueRef following = ir_with_constant(l, LLVMAdd, part->first_lane, NARROW);
    LLVMAddIncoming(part->first_lane, (LLVMValueRef[]){ir_i64(l, 0), following},
                    (LLVMBasicBlockRef[]){part->before, LLVMGetInsertBlock(l->builder)}, 2);
    LLVMBasicBlockRef after = ir_block(l, "parts");
    LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntULT, following, ir_i64(l, part->whole->width)), head, after);
    LLVMPositionBuilderAtEnd(l->builder, part->before);
    LLVMBuildBr(l->builder, head);
    ir_enter(l, after);
    FOR_EACH (buffer, part->borrowed)
        ir_end_temporary(l, *buffer);
}

LLVMValueRef emit_in_parts(Gang *g, LLVMValueRef first) {
    Lowering *l = g->l;
    Part part = {g, *g, .before = LLVMGetInsertBlock(l->builder)};
    LLVMBasicBlockRef head = ir_block(l, "parts");
    ir_enter(l, head);
    part.first_lane = LLVMBuildPhi(l->builder, l->i64, "");
    LLVMBasicBlockRef next = begin_part(&part);
    LLVMValueRef end = first;
    for (; !ends_stretch(end); end = LLVMGetNextInstruction(end)) {
        take_in_operands(&part, end);
        *map_slot_at(l->arena, &part.is_known, end) = end;
    }
    emit_stretch(&part.gang, first);
    Results results = results_of(g, first, LLVMGetPreviousInstruction(end));
    FOR_EACH (result, results.kept)
        give_out(&part, *result);
    ir_jump(l, next);
    ir_enter(l, next);
    end_loop(&part, head);
    FOR_EACH (result, results.kept)
        if (is_uniform(g, *result))
            lanes_of(g, *result)->linear.base = read_variable(g, lanes_of(g, *result)->slots[0]);
    remake_results(g, results);
    return end;
}
