// The entry of a kernel in lanes: it cuts each row of the ruda into gangs, and runs them in rounds, from barrier to
// barrier. A launch whose shape does not suit goes to another entry.
#include "backend/cpu/lanes/internal.h"
#include "backend/cpu/unit.h"

#include <ruda/module.h>

// Rows shorter than this leave so many lanes off that a plain loop over units is as quick.
enum { AXES = 3, MIN_ROW = 4 };

typedef struct {
    Gang *g;
    LLVMValueRef dim[AXES], extent[AXES], at[AXES];
    LLVMValueRef first_ruda, end_ruda, ruda; // along x
    LLVMValueRef frames;
    uint64_t frame_bytes;
    LLVMValueRef frame, states; // variables; the second has the bits of all that this round has left
    LLVMValueRef earlier;       // those that the last round left; 0 in the first
} Entry;

static LLVMValueRef variable_holding(Gang *g, LLVMValueRef value) {
    LLVMValueRef variable = gang_variable(g, LLVMTypeOf(value));
    write_variable(g, variable, value);
    return variable;
}

static LLVMValueRef call_gang(Entry *e, LLVMValueRef frame, LLVMValueRef state) {
    Gang *g = e->g;
    Lowering *l = g->l;
    LLVMValueRef row = ir_binary(l, LLVMAdd, ir_binary(l, LLVMMul, e->at[2], e->extent[1]), e->at[1]);
    LLVMValueRef flat = ir_binary(l, LLVMAdd, ir_binary(l, LLVMMul, row, e->extent[0]), e->at[0]);
    LLVMValueRef mask = ir_select(l, has_room(l, e->at[0], ir_i32(l, g->width - 1), e->extent[0]), g->all_lanes,
                                  lanes_before(g, ir_with_constant(l, LLVMAnd, e->extent[0], g->width - 1)));
    LLVMValueRef args[] = {LLVMGetParam(l->function, UNIT_ARGS),
                           LLVMGetParam(l->function, UNIT_CONTEXT),
                           e->at[0],
                           e->at[1],
                           e->at[2],
                           flat,
                           e->dim[0],
                           e->ruda,
                           mask,
                           frame,
                           state};
    return LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(g->function), g->function, args,
                          LLVMCountParams(g->function), "");
}

// No gang passes a barrier while another has only given way.
static void resume_gang(Entry *e) {
    Lowering *l = e->g->l;
    LLVMValueRef frame = read_variable(e->g, e->frame);
    LLVMValueRef state = ir_select(l, LLVMBuildIsNull(l->builder, e->earlier, ""), ir_i32(l, STATE_NEW),
                                   ir_load(l, l->i32, frame, FRAME_ALIGN));
    write_variable(e->g, e->frame, ir_offset(l, frame, e->frame_bytes));
    LLVMBasicBlockRef runs = ir_block(l, "runs"), next = ir_block(l, "next");
    LLVMValueRef held_back = ir_with_constant(l, LLVMAnd, e->earlier, STATE_YIELDED);
    ir_branch_likely(l, ir_compare(l, LLVMIntUGT, state, held_back), runs, next);
    ir_enter(l, runs);
    ir_store(l, call_gang(e, frame, state), frame, FRAME_ALIGN);
    ir_jump(l, next);
    ir_enter(l, next);
    state = ir_load(l, l->i32, frame, FRAME_ALIGN);
    write_variable(e->g, e->states, ir_binary(l, LLVMOr, read_variable(e->g, e->states), state));
}

typedef struct {
    LLVMValueRef variable, value;
    LLVMBasicBlockRef turn;
} Counter;

// A loop that runs at least once.
static Counter begin_loop(Gang *g, LLVMValueRef first) {
    Counter counter = {variable_holding(g, first), NULL, ir_block(g->l, "turn")};
    ir_jump(g->l, counter.turn);
    ir_enter(g->l, counter.turn);
    counter.value = read_variable(g, counter.variable);
    return counter;
}

static void end_loop(Gang *g, Counter counter, unsigned step, LLVMValueRef end) {
    Lowering *l = g->l;
    LLVMValueRef next = LLVMBuildNUWAdd(l->builder, counter.value, ir_i32(l, step), "");
    LLVMBasicBlockRef done = ir_block(l, "done");
    write_variable(g, counter.variable, next);
    LLVMBuildCondBr(l->builder,
                    LLVMIsConstant(end) && LLVMConstIntGetZExtValue(end) <= step ? ir_int(l->i1, false)
                                                                                 : ir_compare(l, LLVMIntULT, next, end),
                    counter.turn, done);
    ir_enter(l, done);
}

static void run_row(Entry *e) {
    Counter x = begin_loop(e->g, ir_i32(e->g->l, 0));
    e->at[0] = x.value;
    if (e->g->is_resumable)
        resume_gang(e);
    else
        call_gang(e, NULL, NULL);
    end_loop(e->g, x, e->g->width, e->extent[0]);
}

static void for_each_row(Entry *e, void (*body)(Entry *e)) {
    Counter z = begin_loop(e->g, ir_i32(e->g->l, 0)), y = begin_loop(e->g, ir_i32(e->g->l, 0));
    e->at[2] = z.value;
    e->at[1] = y.value;
    body(e);
    end_loop(e->g, y, 1, e->extent[1]);
    end_loop(e->g, z, 1, e->extent[2]);
}

static void for_each_ruda(Entry *e, void (*body)(Entry *e)) {
    Counter ruda = begin_loop(e->g, e->first_ruda);
    e->ruda = ruda.value;
    body(e);
    end_loop(e->g, ruda, 1, e->end_ruda);
}

static void run_row_of_all_rudas(Entry *e) {
    for_each_ruda(e, run_row);
}

static LLVMValueRef allocate_frames(Entry *e) {
    Lowering *l = e->g->l;
    unsigned width = e->g->width;
    LLVMValueRef in_row = ir_with_constant(l, LLVMUDiv, ir_with_constant(l, LLVMAdd, e->extent[0], width - 1), width);
    LLVMValueRef gangs = ir_binary(l, LLVMMul, in_row, ir_binary(l, LLVMMul, e->extent[1], e->extent[2]));
    LLVMValueRef bytes = ir_with_constant(l, LLVMMul, ir_resize(l, gangs, l->i64), e->frame_bytes);
    return ir_call(l, "ruda_cpu_alloc", l->ptr, VALUES(LLVMGetParam(l->function, UNIT_CONTEXT), bytes));
}

static void run_ruda(Entry *e) {
    Gang *g = e->g;
    Lowering *l = g->l;
    if (!g->is_resumable) {
        for_each_row(e, run_row);
        return;
    }
    e->states = variable_holding(g, ir_i32(l, 0));
    LLVMBasicBlockRef round = ir_block(l, "round"), done = ir_block(l, "done");
    ir_jump(l, round);
    ir_enter(l, round);
    e->frame = variable_holding(g, e->frames);
    e->earlier = read_variable(g, e->states);
    write_variable(g, e->states, ir_i32(l, 0));
    for_each_row(e, run_row);
    LLVMBuildCondBr(l->builder, LLVMBuildIsNotNull(l->builder, read_variable(g, e->states), ""), round, done);
    ir_enter(l, done);
}

// It takes the rudas that follow too. If they keep nothing of their own, each row runs through them all, as memory
// does.
static void run_rudas(Entry *e) {
    Lowering *l = e->g->l;
    LLVMValueRef context = LLVMGetParam(l->function, UNIT_CONTEXT);
    e->frames = e->g->is_resumable ? allocate_frames(e) : NULL;
    e->first_ruda = ir_load(l, l->i32, ir_offset(l, context, offsetof(ruda_cpu_context, pos)), sizeof(uint32_t));
    LLVMValueRef offer =
        ir_load(l, l->ptr, ir_offset(l, context, offsetof(ruda_cpu_context, following)), sizeof(void *));
    LLVMValueRef count = ir_with_constant(l, LLVMAdd, ir_load(l, l->i32, offer, sizeof(uint32_t)), 1);
    e->end_ruda = ir_binary(l, LLVMAdd, e->first_ruda, count);
    ir_store(l, ir_i32(l, 0), offer, sizeof(uint32_t));
    if (e->g->is_resumable || e->g->has_shared_memory)
        for_each_ruda(e, run_ruda);
    else
        for_each_row(e, run_row_of_all_rudas);
}

bool uses_axes(const Gang *g) {
    for (unsigned param = UNIT_X; param <= UNIT_Z; param++)
        if (LLVMGetFirstUse(LLVMGetParam(g->source, param)))
            return true;
    return false;
}

// Sets the extents too. A kernel that asks only for flat positions sees the ruda as one row.
static LLVMValueRef shape_suits(Entry *e, Formation formation) {
    Gang *g = e->g;
    Lowering *l = g->l;
    LLVMValueRef rows = ir_binary(l, LLVMMul, e->dim[1], e->dim[2]), one = ir_i32(l, 1);
    bool is_flat = !uses_axes(g);
    for (int axis = 0; axis < AXES; axis++)
        e->extent[axis] = is_flat ? one : e->dim[axis];
    e->extent[0] = is_flat ? ir_binary(l, LLVMMul, e->dim[0], rows) : e->dim[0];
    LLVMValueRef is_even = LLVMBuildIsNull(l->builder, ir_with_constant(l, LLVMAnd, e->dim[0], g->width - 1), "");
    if (formation.has_whole_rows)
        return is_even;
    if (formation.is_plane && !is_flat)
        return ir_binary(l, LLVMOr, is_even, ir_compare(l, LLVMIntEQ, rows, one));
    return ir_compare(l, LLVMIntUGE, e->extent[0], ir_i32(l, formation.is_plane || g->has_barrier ? 1 : MIN_ROW));
}

void build_gang_entry(Gang *g, const Function *kernel, Formation formation, uint64_t frame_bytes) {
    Lowering *l = g->l;
    Entry e = {.g = g, .frame_bytes = frame_bytes};
    cpu_begin_entry(l, formation.name, kernel);
    cpu_mark_launch_params(l, kernel);
    for (int axis = 0; axis < AXES; axis++)
        e.dim[axis] = cpu_units_along(l, kernel, axis);
    LLVMBasicBlockRef in_lanes = ir_block(l, "lanes"), one_by_one = ir_block(l, "units");
    ir_branch_likely(l, shape_suits(&e, formation), in_lanes, one_by_one);
    ir_enter(l, one_by_one);
    cpu_call_entry(l, formation.fallback);
    ir_enter(l, in_lanes);
    run_rudas(&e);
    LLVMBuildRetVoid(l->builder);
    lower_end(l);
}
