// A kernel on the CPU, one unit at a time: a function for one unit, and the entry that runs a whole ruda.
//
// If the unit never stops, the entry is a nest of loops around it. Otherwise the unit is an
// LLVM coroutine, and the entry hands it to the runtime's scheduler.
#include "backend/cpu/cpu.h"
#include "backend/cpu/unit.h"
#include "backend/machine.h"
#include "backend/pipeline.h"
#include "lower/host.h"
#include "lower/ir.h"
#include "lower/sanitize.h"

#include <ruda/module.h>

enum { PARAM_ARGS, PARAM_CONTEXT, PARAM_RECORD, AXES = 3, FRAME_ALIGN = 64, NARROWEST_PLANE = 32 };

static const char QUICK_PASSES[] = "function(sroa,early-cse,simplifycfg,adce)\n" GROUP_CHECKS "globaldce";
// No instcombine: it moves a choice between vectors of floats across their casts, where x86 no longer sees a maximum.
static const char VECTOR_PASSES[] = "function(loop-vectorize,early-cse,slp-vectorizer,"
                                    "vector-combine,loop-unroll<O3>,early-cse,simplifycfg)";
// Splitting makes three copies of the unit, and only jump threading cuts each down to the part that it runs.
static const char SPLIT_PASSES[] = "cgscc(coro-split),coro-cleanup,function(jump-threading,simplifycfg),globaldce";

static LLVMValueRef add_function(Lowering *l, const char *name, unsigned param_count) {
    LLVMTypeRef params[] = {l->ptr, l->ptr, l->ptr};
    return LLVMAddFunction(l->module, name, LLVMFunctionType(l->void_type, params, param_count, false));
}

// A debugger shows this name for the parts of a coroutine.
static const char *unit_name(Lowering *l, const Function *kernel) {
    return l->options.debug_info ? arena_format(l->arena, "%s.unit", kernel->name) : "unit";
}

// The frame lasts as long as the ruda, so nothing ever destroys the coroutine.
static LLVMValueRef begin_coroutine(Lowering *l, const CpuUnit *unit) {
    ir_attribute(l, l->function, IR_FUNCTION, "presplitcoroutine", 0);
    LLVMValueRef null = LLVMConstNull(l->ptr);
    LLVMValueRef id = ir_intrinsic(l, "llvm.coro.id", NULL, VALUES(ir_i32(l, FRAME_ALIGN), null, null, null));
    LLVMValueRef size = ir_intrinsic(l, "llvm.coro.size", l->i64, NULL, 0);
    LLVMValueRef memory = l->options.sanitize
                              ? ir_call(l, "ruda_sanitize_frame", l->ptr, VALUES(unit->context, unit->record, size))
                              : ir_call(l, "ruda_cpu_alloc", l->ptr, VALUES(unit->context, size));
    LLVMValueRef frame = ir_intrinsic(l, "llvm.coro.begin", NULL, VALUES(id, memory));
    ir_store(l, frame, ir_offset(l, unit->record, offsetof(ruda_cpu_unit, frame)), sizeof(void *));
    return frame;
}

// Only when the body is complete is it known whether the two ends must be those of a coroutine.
static void build_ends(Lowering *l, const CpuUnit *unit, LLVMBasicBlockRef prologue, LLVMBasicBlockRef body) {
    ir_enter(l, prologue);
    LLVMSetCurrentDebugLocation2(l->builder, NULL); // or splitting would move every variable into this place's scope
    LLVMValueRef frame = unit->stops ? begin_coroutine(l, unit) : NULL;
    ir_store(l, ir_i32(l, 0), unit->polls, sizeof(uint32_t));
    ir_jump(l, body);

    ir_enter(l, unit->leave);
    LLVMValueRef no_token = LLVMConstNull(LLVMTokenTypeInContext(l->context));
    if (frame)
        ir_intrinsic(l, "llvm.coro.end", NULL, VALUES(frame, ir_int(l->i1, false), no_token));
    else
        ir_attribute(l, l->function, IR_FUNCTION, "alwaysinline", 0);
    LLVMBuildRetVoid(l->builder);
}

static bool is_debugged(const Lowering *l) {
    return l->options.debug_info && l->options.opt_level == 0;
}

// LLVM tells a debugger where a coroutine's variables are only once it has been resumed.
static void stop_for_debugger(Lowering *l, const Function *kernel, const CpuUnit *unit) {
    bool may_stop = !unit->is_alone && (kernel->effects & (EFFECT_BARRIER | EFFECT_PLANE | EFFECT_ORDERS));
    if (is_debugged(l) && (may_stop || unit->stops))
        cpu_suspend(l, RUDA_WAIT_MEET);
}

static LLVMValueRef build_unit(Lowering *l, const Function *kernel, CpuUnit *unit) {
    LLVMValueRef function = add_function(l, unit_name(l, kernel), 3);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    lower_begin(l, function, kernel);
    unit->context = LLVMGetParam(function, PARAM_CONTEXT);
    unit->record = LLVMGetParam(function, PARAM_RECORD);
    if (l->options.sanitize) {
        l->watched.context = unit->context;
        l->watched.unit = unit->record;
    }
    unit->polls = ir_alloca(l, sizeof(uint32_t), sizeof(uint32_t));
    unit->leave = ir_block(l, "leave");
    LLVMBasicBlockRef prologue = ir_block(l, "prologue");
    LLVMBasicBlockRef body = ir_block(l, "body");
    ir_jump(l, prologue);

    ir_enter(l, body);
    stop_for_debugger(l, kernel, unit);
    lower_kernel_body(l, kernel, LLVMGetParam(function, PARAM_ARGS));
    if (!l->is_dead && unit->stops)
        cpu_set_wait(l, RUDA_WAIT_NOTHING);
    ir_jump(l, unit->leave);
    build_ends(l, unit, prologue, body);
    lower_end(l);
    l->stack_bytes = host_measure_frame(l, function, kernel);
    return function;
}

LLVMValueRef cpu_units_along(Lowering *l, const Function *kernel, int axis) {
    if (kernel->units)
        return ir_i32(l, axis == 0 ? kernel->units : 1);
    size_t offset = offsetof(ruda_cpu_context, dim) + (axis * sizeof(uint32_t));
    return ir_load(l, l->i32, ir_offset(l, LLVMGetParam(l->function, PARAM_CONTEXT), offset), sizeof(uint32_t));
}

// Loops over `axis` and those below it. No axis of a ruda is empty.
static void loop_over_units(Lowering *l, const Function *kernel, LLVMValueRef unit, LLVMValueRef record, int axis) {
    if (axis < 0) {
        LLVMValueRef args = LLVMGetParam(l->function, PARAM_ARGS);
        LLVMValueRef context = LLVMGetParam(l->function, PARAM_CONTEXT);
        LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(unit), unit, VALUES(args, context, record), "");
        return;
    }
    LLVMValueRef slot = ir_offset(l, record, offsetof(ruda_cpu_unit, pos) + (axis * sizeof(uint32_t)));
    ir_store(l, ir_i32(l, 0), slot, sizeof(uint32_t));
    LLVMBasicBlockRef turn = ir_block(l, "turn");
    ir_jump(l, turn);
    ir_enter(l, turn);
    loop_over_units(l, kernel, unit, record, axis - 1);

    LLVMValueRef next = LLVMBuildNUWAdd(l->builder, ir_load(l, l->i32, slot, sizeof(uint32_t)), ir_i32(l, 1), "");
    ir_store(l, next, slot, sizeof(uint32_t));
    LLVMBasicBlockRef done = ir_block(l, "done");
    LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntULT, next, cpu_units_along(l, kernel, axis)), turn, done);
    ir_enter(l, done);
}

// Lets LLVM read the parameter once, outside the loops.
static void mark_constant(Lowering *l, unsigned param, uint64_t bytes) {
    ir_attribute(l, l->function, param + 1, "noalias", 0);
    ir_attribute(l, l->function, param + 1, "readonly", 0);
    ir_attribute(l, l->function, param + 1, "align", sizeof(void *));
    ir_attribute(l, l->function, param + 1, "dereferenceable", bytes);
}

void cpu_mark_launch_params(Lowering *l, const Function *kernel) {
    mark_constant(l, PARAM_ARGS, kernel_arg_offsets(kernel, NEW_ARRAY(l->arena, uint64_t, kernel->param_count + 1)));
    mark_constant(l, PARAM_CONTEXT, sizeof(ruda_cpu_context));
}

void cpu_begin_entry(Lowering *l, const char *name, const Function *kernel) {
    lower_begin(l, add_function(l, name, 2), kernel);
}

void cpu_call_entry(Lowering *l, const char *name) {
    LLVMValueRef args = LLVMGetParam(l->function, PARAM_ARGS), context = LLVMGetParam(l->function, PARAM_CONTEXT);
    LLVMSetTailCall(ir_call(l, name, l->void_type, VALUES(args, context)), true);
    LLVMBuildRetVoid(l->builder);
}

static void run_in_loops(Lowering *l, const Function *kernel, LLVMValueRef unit) {
    cpu_mark_launch_params(l, kernel);
    loop_over_units(l, kernel, unit, ir_alloca(l, sizeof(ruda_cpu_unit), _Alignof(ruda_cpu_unit)), AXES - 1);
}

static void run_scheduled(Lowering *l, const Function *kernel, LLVMValueRef unit) {
    LLVMValueRef args = LLVMGetParam(l->function, PARAM_ARGS);
    LLVMValueRef context = LLVMGetParam(l->function, PARAM_CONTEXT);
    // Without plane operations any width will do, and one piece of code then serves both.
    LLVMValueRef width = ir_i32(l, kernel->effects & EFFECT_PLANE ? l->target->facts.plane_dim : NARROWEST_PLANE);
    const uint32_t *size = kernel->cluster;
    if (size[0])
        ir_call(l, "ruda_cpu_run_cluster", l->void_type,
                VALUES(args, context, unit, width, ir_i32(l, size[0]), ir_i32(l, size[1]), ir_i32(l, size[2])));
    else
        ir_call(l, "ruda_cpu_run_units", l->void_type, VALUES(args, context, unit, width));
}

static void run_sanitized(Lowering *l, const Function *kernel, LLVMValueRef unit) {
    LLVMValueRef args = LLVMGetParam(l->function, PARAM_ARGS);
    LLVMValueRef context = LLVMGetParam(l->function, PARAM_CONTEXT);
    uint64_t size = kernel_arg_offsets(kernel, NEW_ARRAY(l->arena, uint64_t, kernel->param_count + 1));
    LLVMValueRef report = ir_load(l, l->ptr, ir_offset(l, args, size - sizeof(void *)), sizeof(void *));
    ir_call(l, "ruda_sanitize_run", l->void_type, VALUES(args, context, sanitize_describe(l, unit), report));
}

void cpu_lower_kernel(Lowering *l, const Function *kernel) {
    CpuUnit *state = NEW(l->arena, CpuUnit);
    state->is_alone = kernel->units == 1 && !kernel->cluster[0];
    state->stops = l->options.sanitize || kernel->cluster[0]; // these work through the scheduler
    l->user = state;
    LLVMValueRef unit = build_unit(l, kernel, state);

    cpu_begin_entry(l, CPU_ENTRY_NAME, kernel);
    if (l->options.sanitize)
        run_sanitized(l, kernel, unit);
    else if (state->stops)
        run_scheduled(l, kernel, unit);
    else
        run_in_loops(l, kernel, unit);
    LLVMBuildRetVoid(l->builder);
    lower_end(l);
}

// Loops are unrolled only after they are vectorised.
static const char *thorough_passes(Lowering *l) {
    unsigned level = l->options.opt_level;
    if (level < 2)
        return pipeline_for_level(level);
    return arena_format(l->arena, "%s,%s", pipeline_for_level(2), VECTOR_PASSES);
}

static bool leaves_its_block(LLVMValueRef instruction) {
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
            return true;
    return false;
}

// LLVM would rather redo arithmetic after a stop than keep its result, however long the chain, which is quadratic in an
// unrolled sum. It does not look through a `freeze`.
static void keep_results(Lowering *l, LLVMBasicBlockRef block) {
    for (LLVMValueRef value = LLVMGetFirstInstruction(block); value; value = LLVMGetNextInstruction(value)) {
        if (!(LLVMIsABinaryOperator(value) || LLVMIsASelectInst(value)) || !leaves_its_block(value))
            continue;
        LLVMPositionBuilderBefore(l->builder, LLVMGetNextInstruction(value));
        LLVMValueRef kept = LLVMBuildFreeze(l->builder, value, "");
        LLVMReplaceAllUsesWith(value, kept);
        LLVMSetOperand(kept, 0, value);
    }
}

static void split_coroutine(Lowering *l, const Function *kernel) {
    LLVMValueRef unit = LLVMGetNamedFunction(l->module, unit_name(l, kernel));
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(unit); block; block = LLVMGetNextBasicBlock(block))
        keep_results(l, block);
    machine_transform(l, SPLIT_PASSES);
}

// Between one barrier or shuffle and the next there is little to gain, and unrolled kernels have hundreds of them.
void cpu_optimize_units(Lowering *l, const Function *kernel) {
    const CpuUnit *unit = l->user;
    bool is_quick =
        !is_debugged(l) && unit->stops && (l->options.sanitize || (kernel->effects & (EFFECT_BARRIER | EFFECT_PLANE)));
    const char *passes = is_quick ? QUICK_PASSES : thorough_passes(l);
    machine_optimize(l, unit->stops ? arena_format(l->arena, "coro-early,%s", passes) : passes);
    if (unit->stops && !l->has_failed)
        split_coroutine(l, kernel);
}
