// One unit of a kernel, lowered for a gang: its position is in parameters, and what it does with others is a call.
#include "backend/cpu/lanes/internal.h"
#include "backend/cpu/lanes/lanes.h"
#include "backend/cpu/unit.h"
#include "backend/target.h"

#include <ruda/module.h>

enum { MAX_UNITS = 1024 };

typedef struct {
    LLVMBasicBlockRef head;
    uint32_t meetings, reads; // how many came before it
} OpenLoop;

// It is the lowering's `user`.
typedef struct {
    CpuUnit unit; // first, for the hooks that one unit alone has too
    bool is_ragged;
    int second_axis_uses; // beyond those that a flat position makes
    LIST(OpenLoop) loops;
    ValueList meetings; // the switch after each plane operation
} Source;

static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis);

static LLVMValueRef unit_on_axis(Lowering *l, unsigned axis) {
    Source *source = l->user;
    source->second_axis_uses += (axis == 1) - (axis == 2);
    if (!source->is_ragged)
        return LLVMGetParam(l->function, UNIT_X + axis);
    LLVMValueRef rest = LLVMGetParam(l->function, UNIT_FLAT);
    for (unsigned below = 0; below < axis; below++)
        rest = ir_binary(l, LLVMUDiv, rest, position(l, BUILTIN_RUDA_DIM, below));
    return ir_binary(l, LLVMURem, rest, position(l, BUILTIN_RUDA_DIM, axis));
}

static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis) {
    if (which == BUILTIN_UNIT_POS)
        return unit_on_axis(l, axis);
    if (which != BUILTIN_RUDA_COUNT && axis == 0)
        return LLVMGetParam(l->function, which == BUILTIN_RUDA_DIM ? UNIT_DIM_X : UNIT_RUDA_X);
    return cpu_ops.position(l, which, axis);
}

static LLVMValueRef flat_unit(Lowering *l) {
    return LLVMGetParam(l->function, l->kernel->units ? UNIT_X : UNIT_FLAT);
}

static LLVMValueRef call_together(Lowering *l, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                                  unsigned count) {
    LLVMValueRef call = ir_call(l, name, result, args, count), callee = LLVMGetCalledValue(call);
    ir_attribute(l, callee, IR_FUNCTION, "convergent", 0);
    ir_attribute(l, callee, IR_FUNCTION, "nounwind", 0);
    ir_attribute(l, callee, IR_FUNCTION, "willreturn", 0);
    if (result != l->void_type)
        ir_attribute(l, callee, IR_FUNCTION, "memory", MEMORY_INACCESSIBLE_ONLY);
    return call;
}

static void sync_ruda(Lowering *l) {
    call_together(l, CALL_BARRIER, l->void_type, NULL, 0);
}

static void sync_plane(Lowering *l) {
    call_together(l, CALL_SYNC_PLANE, l->void_type, NULL, 0);
}

static void spin_pause(Lowering *l) {
    call_together(l, CALL_PAUSE, l->i1, NULL, 0);
}

// Leaves room for `keep_in_loop`.
static void end_meeting(Lowering *l) {
    LLVMBasicBlockRef next = ir_block(l, "met");
    list_push(l->arena, &((Source *)l->user)->meetings, LLVMBuildSwitch(l->builder, ir_i32(l, 0), next, 0));
    ir_enter(l, next);
}

static LLVMValueRef exchange(Lowering *l, const Shuffle *request, LLVMValueRef value) {
    const char *name = LLVMTypeOf(value) == l->i64 ? CALL_SHUFFLE ".i64" : CALL_SHUFFLE ".i32";
    return call_together(l, name, LLVMTypeOf(value),
                         VALUES(value, request->operand, ir_i32(l, request->kind), ir_int(l->i1, request->is_whole)));
}

static void shuffle(Lowering *l, const Shuffle *request) {
    cpu_shuffle_words(l, request, exchange);
    end_meeting(l);
}

static LLVMValueRef ballot(Lowering *l, LLVMValueRef vote, bool is_whole) {
    (void)is_whole;
    LLVMValueRef votes = call_together(l, CALL_BALLOT, l->i64, VALUES(vote));
    end_meeting(l);
    return votes;
}

// ---- Loops

static uint32_t loop_head(Lowering *l) {
    Source *source = l->user;
    list_push(l->arena, &source->loops,
              (OpenLoop){LLVMGetInsertBlock(l->builder), source->meetings.count, source->unit.site});
    return source->loops.count - 1;
}

// Marks the blocks that lead to `latch` without passing the loop's head.
static void mark_leading(Lowering *l, Map *marked, LLVMBasicBlockRef head, LLVMBasicBlockRef latch) {
    LIST(LLVMBasicBlockRef) open = {0};
    list_push(l->arena, &open, latch);
    while (open.count > 0) {
        LLVMBasicBlockRef block = open.items[--open.count];
        void **slot = map_slot_at(l->arena, marked, block);
        LLVMUseRef use = *slot || block == head ? NULL : LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
        *slot = block;
        for (; use; use = LLVMGetNextUse(use))
            list_push(l->arena, &open, LLVMGetInstructionParent(LLVMGetUser(use)));
    }
}

// In `if c { plane_sum(x); break; }` the sum covers the units that leave in this turn. To LLVM it stands after the
// loop, where all would meet, unless it seems to have a way back.
static void keep_in_loop(Lowering *l, LLVMValueRef meeting, LLVMBasicBlockRef head) {
    LLVMPositionBuilderBefore(l->builder, meeting);
    if (LLVMIsConstant(LLVMGetOperand(meeting, 0)))
        LLVMSetOperand(meeting, 0, call_together(l, CALL_ZERO, l->i32, NULL, 0));
    LLVMAddCase(meeting, ir_i32(l, LLVMGetNumSuccessors(meeting)), head);
}

static void loop_latch(Lowering *l, uint32_t index) {
    const Source *source = l->user;
    OpenLoop loop = source->loops.items[index];
    if (cpu_uses_atomic_since(&source->unit, loop.reads))
        spin_pause(l);
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(l->builder);
    Map goes_round = {0};
    if (loop.meetings < source->meetings.count)
        mark_leading(l, &goes_round, loop.head, latch);
    for (uint32_t i = loop.meetings; i < source->meetings.count; i++)
        if (!map_get_at(&goes_round, LLVMGetInstructionParent(source->meetings.items[i])))
            keep_in_loop(l, source->meetings.items[i], loop.head);
    LLVMPositionBuilderAtEnd(l->builder, latch);
}

// ---- The function

const TargetOps *lanes_target_ops(Arena *arena) {
    TargetOps *ops = arena_copy(arena, &cpu_ops, sizeof cpu_ops);
    ops->vectorizes_loops = false;
    ops->position = position;
    ops->flat_unit = flat_unit;
    ops->sync_ruda = sync_ruda;
    ops->sync_plane = sync_plane;
    ops->spin_pause = spin_pause;
    ops->shuffle = shuffle;
    ops->ballot = ballot;
    ops->loop_head = loop_head;
    ops->loop_latch = loop_latch;
    return ops;
}

static void limit_param(Lowering *l, unsigned param, uint64_t least, uint64_t end) {
    LLVMAddAttributeAtIndex(l->function, param + 1,
                            LLVMCreateConstantRangeAttribute(l->context, ir_attribute_kind("range"), 32, &least, &end));
    ir_attribute(l, l->function, param + 1, "noundef", 0);
}

bool source_has_rows(const Lowering *l) {
    return ((const Source *)l->user)->second_axis_uses > 0;
}

LLVMValueRef source_lower(Lowering *l, const Function *kernel, bool is_ragged) {
    LLVMTypeRef params[UNIT_PARAMS] = {l->ptr, l->ptr, l->i32, l->i32, l->i32, l->i32, l->i32, l->i32};
    LLVMValueRef function = LLVMAddFunction(l->module, "unit", LLVMFunctionType(l->void_type, params, UNIT_PARAMS, 0));
    Source *source = NEW(l->arena, Source);
    source->unit.context = LLVMGetParam(function, UNIT_CONTEXT);
    source->is_ragged = is_ragged;
    l->user = source;
    lower_begin(l, function, kernel);
    ir_attribute(l, function, IR_FUNCTION, "convergent", 0);
    cpu_mark_launch_params(l, kernel);
    for (unsigned param = UNIT_X; param <= UNIT_FLAT; param++)
        limit_param(l, param, 0, kernel->units ? kernel->units : MAX_UNITS);
    limit_param(l, UNIT_DIM_X, 1, MAX_UNITS + 1);
    limit_param(l, UNIT_RUDA_X, 0, INT32_MAX);
    lower_kernel_body(l, kernel, LLVMGetParam(function, UNIT_ARGS));
    if (!l->is_dead)
        LLVMBuildRetVoid(l->builder);
    lower_end(l);
    return function;
}
