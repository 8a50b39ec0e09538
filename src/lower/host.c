// What is particular to host code: calls, launches, scratch memory and failure.
//
// Anything that can fail gives a status, and a function returns the first bad one at once; the stub cleans up. A plain
// fn that host code calls is compiled in the same way, so a failed check in it ends the call too.
//
// A target's own globals, such as its kernels, are reached through a table that is passed along. Most functions are
// then the same for every target, and are merged.
#include "lower/host.h"
#include "lower/arguments.h"
#include "lower/internal.h"
#include "lower/ir.h"

#include <assert.h>
#include <inttypes.h>
#include <ruda/module.h>

enum { PARAM_CALL, PARAM_ARGS, PARAM_RESULT, PARAM_TABLE, PARAM_COUNT };

// A plain fn of up to so many nodes, its callees' included, is expanded in place. Others are compiled once and called.
enum { EXPANDED_NODES = 48 };

// Small slots are not counted against the limit: most end up in registers, or share their space.
enum { MAX_STACK_BYTES = 1 << 20, SMALL_SLOT_BYTES = 4096 };

// A frame's allowance for spilled values, for each expression in the function; and for saved registers.
enum { SPILL_BYTES = 8, LINKAGE_BYTES = 256 };

static_assert(sizeof(ruda_launch_shape) == LAUNCH_SHAPE_WORDS * sizeof(uint64_t), "a shape is a row of words");

// A function that is compiled once and called.
typedef struct {
    LLVMValueRef code;
    LIST(const Function *) callees; // but for calls that check the depth of a recursion
    uint64_t frame_bytes;
    uint64_t stack_bytes; // with the deepest chain of those callees; 0 until it is known
} Routine;

// It is the lowering's `user`.
typedef struct {
    Routine *routines; // by function id
    LIST(const Function *) wanted;
    const Function *current;
    LIST(LLVMValueRef) globals; // the table
    Map places;                 // a global -> its index there, as an i64
} HostCode;

// ---- Symbols

const char *host_symbol(Arena *arena, const Program *program, const Function *function) {
    const TargetFacts *target = program->target;
    return arena_format(arena, "%s.%s.%u.%u", function->item->name, target->name, target->plane_dim, function->id);
}

LLVMTypeRef host_fn_type(Lowering *l) {
    return LLVMFunctionType(l->i32, (LLVMTypeRef[]){l->ptr, l->ptr, l->ptr}, PARAM_TABLE, false);
}

static LLVMTypeRef routine_type(Lowering *l) {
    return LLVMFunctionType(l->i32, (LLVMTypeRef[]){l->ptr, l->ptr, l->ptr, l->ptr}, PARAM_COUNT, false);
}

static LLVMValueRef add_internal(Lowering *l, const Function *function, const char *suffix, LLVMTypeRef type) {
    const char *name = arena_format(l->arena, "%s.%s", host_symbol(l->arena, l->program, function), suffix);
    LLVMValueRef code = LLVMAddFunction(l->module, name, type);
    LLVMSetLinkage(code, LLVMInternalLinkage);
    LLVMSetUnnamedAddress(code, LLVMGlobalUnnamedAddr);
    return code;
}

LLVMValueRef host_declare(Lowering *l, const Program *program, const Function *function) {
    const char *name = host_symbol(l->arena, program, function);
    bool is_kernel = function->kind == FUNCTION_KERNEL;
    LLVMValueRef symbol = is_kernel ? LLVMGetNamedGlobal(l->module, name) : LLVMGetNamedFunction(l->module, name);
    if (symbol)
        return symbol;
    if (is_kernel)
        return LLVMAddGlobal(l->module, LLVMArrayType2(l->i8, sizeof(ruda_kernel)), name);
    return LLVMAddFunction(l->module, name, host_fn_type(l));
}

// The function's code, which will be built later if it has not been.
static LLVMValueRef want(Lowering *l, const Function *function) {
    HostCode *host = l->user;
    Routine *routine = &host->routines[function->id];
    if (!routine->code) {
        routine->code = add_internal(l, function, "body", routine_type(l));
        list_push(l->arena, &host->wanted, function);
    }
    return routine->code;
}

// ---- Talking to the runtime

static LLVMValueRef this_call(Lowering *l) {
    return LLVMGetParam(l->function, PARAM_CALL);
}

static void return_status(Lowering *l, LLVMValueRef status) {
    LLVMBuildRet(l->builder, status);
    l->is_dead = true;
}

static void propagate(Lowering *l, LLVMValueRef status) {
    LLVMBasicBlockRef failed = ir_block(l, "failed");
    LLVMBasicBlockRef next = ir_block(l, "next");
    ir_branch_likely(l, ir_compare(l, LLVMIntEQ, status, ir_i32(l, RUDA_OK)), next, failed);
    ir_enter(l, failed);
    return_status(l, status);
    ir_enter(l, next);
}

// An unrolled choice among many instances would otherwise keep stack space for every one.
static LLVMValueRef begin_temporary(Lowering *l, uint64_t size) {
    return ir_begin_temporary(l, size, HOST_BUFFER_ALIGN);
}

static LLVMValueRef begin_words(Lowering *l, const LLVMValueRef *words, unsigned count) {
    LLVMValueRef row = begin_temporary(l, count * sizeof(uint64_t));
    for (unsigned i = 0; i < count; i++)
        ir_store(l, words[i], ir_offset(l, row, i * sizeof(uint64_t)), sizeof(uint64_t));
    return row;
}

LLVMValueRef host_launch(Lowering *l, LLVMValueRef call, LLVMValueRef kernel, const LLVMValueRef *shape,
                         LLVMValueRef args, uint64_t size) {
    LLVMValueRef row = begin_words(l, shape, LAUNCH_SHAPE_WORDS);
    LLVMValueRef status = ir_call(l, "ruda_call_launch", l->i32, VALUES(call, kernel, row, args, ir_i64(l, size)));
    ir_end_temporary(l, row);
    return status;
}

static LLVMValueRef send_format(Lowering *l, const char *to, LLVMTypeRef result, LLVMValueRef call, const char *format,
                                const LLVMValueRef *words, unsigned count) {
    LLVMValueRef row = begin_words(l, words, count);
    LLVMValueRef answer = ir_call(l, to, result, VALUES(call, ir_i64(l, text_id(format)), row, ir_i64(l, count)));
    ir_end_temporary(l, row);
    return answer;
}

LLVMValueRef host_fail(Lowering *l, LLVMValueRef call, const char *format, const LLVMValueRef *words, unsigned count) {
    return send_format(l, "ruda_call_fail", l->i32, call, format, words, count);
}

static void lower_fault(Lowering *l, const Fault *fault) {
    return_status(l, ir_call(l, "ruda_call_fault", l->i32, VALUES(this_call(l), lower_fault_record(l, fault))));
}

// ---- Calls and launches

// A plain fn assumes nothing about its arguments, so they need no check.
static LLVMValueRef begin_arguments(Lowering *l, const Expr *use, const Val *args, uint64_t *size) {
    const Function *callee = use->callee;
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, callee->param_count + 1);
    *size = kernel_arg_offsets(callee, offsets);
    LLVMValueRef buffer = begin_temporary(l, *size);
    for (uint32_t i = 0; i < callee->param_count; i++)
        val_store(l, args[i], ir_offset(l, buffer, offsets[i]));
    bool is_checked = use->is_checked && callee->kind != FUNCTION_PLAIN;
    LLVMValueRef status = is_checked ? arguments_check_passed(l, this_call(l), use, buffer) : NULL;
    if (status)
        propagate(l, status);
    return buffer;
}

static LLVMValueRef through_table(Lowering *l, LLVMValueRef global) {
    HostCode *host = l->user;
    void **place = map_slot_at(l->arena, &host->places, global);
    if (!*place) {
        *place = ir_i64(l, host->globals.count);
        list_push(l->arena, &host->globals, global);
    }
    LLVMValueRef table = LLVMGetParam(l->function, PARAM_TABLE);
    return ir_load(l, l->ptr, ir_item(l, table, *place, sizeof(void *)), sizeof(void *));
}

static Val lower_launch(Lowering *l, const Expr *expr, const Val *args) {
    LLVMValueRef shape[LAUNCH_SHAPE_WORDS];
    for (int i = 0; i < LAUNCH_SHAPE_WORDS; i++)
        shape[i] = args[i].value;
    uint64_t size;
    LLVMValueRef buffer = begin_arguments(l, expr, args + LAUNCH_SHAPE_WORDS, &size);
    LLVMValueRef kernel = through_table(l, host_declare(l, l->program, expr->callee));
    LLVMValueRef status = host_launch(l, this_call(l), kernel, shape, buffer, size);
    ir_end_temporary(l, buffer);
    propagate(l, status);
    return val_nothing(expr->type);
}

// `buffer` lies in this frame.
static void limit_recursion(Lowering *l, LLVMValueRef buffer, Span span) {
    LLVMValueRef top = ir_load(l, l->i64, ir_offset(l, this_call(l), offsetof(ruda_call, stack_top)), sizeof(uint64_t));
    LLVMValueRef used = ir_binary(l, LLVMSub, top, LLVMBuildPtrToInt(l->builder, buffer, l->i64, ""));
    Fault fault = fault_at(l, RUDA_FAULT_ASSERT, span);
    fault.message = ir_i64(l, text_id(RECURSION_FAULT));
    lower_check(l, ir_compare(l, LLVMIntSLT, used, ir_i64(l, RECURSION_STACK_BYTES)), &fault);
}

static LLVMValueRef call_routine(Lowering *l, const Function *function, LLVMValueRef args, LLVMValueRef result,
                                 LLVMValueRef table) {
    LLVMValueRef code = want(l, function);
    return LLVMBuildCall2(l->builder, routine_type(l), code, VALUES(this_call(l), args, result, table), "");
}

static Val lower_real_call(Lowering *l, const Expr *expr, const Val *args) {
    const HostCode *host = l->user;
    const Function *callee = expr->callee;
    uint64_t size;
    LLVMValueRef buffer = begin_arguments(l, expr, args, &size);
    if (callee->is_recursive && host->current->is_recursive)
        limit_recursion(l, buffer, expr->span);
    else
        list_push(l->arena, &host->routines[host->current->id].callees, callee);
    LLVMValueRef result = callee->result->size ? lower_slot(l, callee->result) : LLVMConstNull(l->ptr);
    LLVMValueRef status = call_routine(l, callee, buffer, result, LLVMGetParam(l->function, PARAM_TABLE));
    ir_end_temporary(l, buffer);
    if (callee->result->kind == TYPE_NEVER) {
        return_status(l, status);
        return val_nothing(callee->result);
    }
    propagate(l, status);
    return val_load_known(l, callee->result, result, FACT_FROZEN);
}

// Whether `expr` has no more nodes than the budget, which recursion always exhausts.
static bool fits_budget(const Expr *expr, unsigned *budget) {
    if (*budget == 0)
        return false;
    --*budget;
    FOR_EACH (operand, expr->operands)
        if (!fits_budget(*operand, budget))
            return false;
    return expr->kind != EXPR_CALL || fits_budget(expr->callee->body, budget);
}

static Val lower_host_call(Lowering *l, const Expr *expr, const Val *args) {
    if (expr->kind == EXPR_LAUNCH)
        return lower_launch(l, expr, args);
    unsigned budget = EXPANDED_NODES;
    if (expr->callee->kind == FUNCTION_PLAIN && fits_budget(expr->callee->body, &budget))
        return lower_call(l, expr->callee, args, expr->span);
    return lower_real_call(l, expr, args);
}

// ---- Built-ins

static Val lower_format(Lowering *l, const Expr *expr, const Val *args) {
    unsigned count = expr->operands.count;
    LLVMValueRef *words = NEW_ARRAY(l->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        words[i] = lower_format_word(l, args[i]);
    if (expr->builtin->id == BUILTIN_FAIL)
        return_status(l, host_fail(l, this_call(l), expr->builtin->text, words, count));
    else
        send_format(l, "ruda_call_print", l->void_type, this_call(l), expr->builtin->text, words, count);
    return val_nothing(expr->type);
}

// An address tells this use from all others in the process, and the name from one in a library since unloaded.
static LLVMValueRef kept_key(Lowering *l) {
    const HostCode *code = l->user;
    LLVMValueRef marker = LLVMAddGlobal(l->module, l->i8, "kept");
    LLVMSetInitializer(marker, LLVMConstNull(l->i8));
    LLVMSetLinkage(marker, LLVMInternalLinkage);
    LLVMValueRef address = LLVMBuildPtrToInt(l->builder, through_table(l, marker), l->i64, "");
    return ir_binary(l, LLVMXor, address, ir_i64(l, text_id(code->current->name)));
}

static Val lower_scratch(Lowering *l, const Expr *expr, LLVMValueRef count) {
    LLVMValueRef call = this_call(l);
    LLVMValueRef size = ir_i64(l, expr->type->element->element->size);
    LLVMValueRef out = ir_alloca(l, sizeof(void *), sizeof(void *));
    if (expr->builtin->id == BUILTIN_SCRATCH_KEPT) {
        LLVMValueRef key = kept_key(l);
        propagate(l, ir_call(l, "ruda_call_scratch_kept", l->i32, VALUES(call, key, count, size, out)));
        if (expr->builtin->options[0] && !LLVMIsNull(size))
            count = ir_binary(l, LLVMUDiv, ir_call(l, "ruda_call_kept_bytes", l->i64, VALUES(call, key)), size);
    } else {
        // What an earlier call left there must never be taken for a reference.
        bool is_zeroed = expr->builtin->id == BUILTIN_SCRATCH_ZEROED || type_referent(expr->type)->has_reference;
        const char *name = is_zeroed ? "ruda_call_scratch_zeroed" : "ruda_call_scratch";
        propagate(l, ir_call(l, name, l->i32, VALUES(call, count, size, out)));
    }
    return val_slice(expr->type, ir_load(l, l->ptr, out, sizeof(void *)), count, FACT_ALIGNED);
}

static LLVMValueRef mark_scratch(Lowering *l) {
    return ir_call(l, "ruda_call_scratch_mark", l->i64, VALUES(this_call(l)));
}

static void free_scratch(Lowering *l, LLVMValueRef mark) {
    ir_call(l, "ruda_call_scratch_free", l->void_type, VALUES(this_call(l), mark));
}

static Val lower_tune_step(Lowering *l, const Type *type, const Val *args) {
    Val name = args[0], key = args[1], candidates = args[2], is_first = args[3];
    LLVMValueRef step = ir_alloca(l, sizeof(uint64_t), sizeof(uint64_t));
    propagate(l, ir_call(l, "ruda_call_tune", l->i32,
                         VALUES(this_call(l), name.value, key.value, key.length, candidates.value, candidates.length,
                                LLVMBuildZExt(l->builder, is_first.value, l->i64, ""), step)));
    return val_load(l, type, step);
}

static Val lower_device(Lowering *l, const Type *type) {
    LLVMValueRef facts = ir_load(l, l->ptr, ir_offset(l, this_call(l), offsetof(ruda_call, facts)), sizeof(void *));
    const Fields *fields = &type->variants.items[0];
    assert(fields->count <= RUDA_FACT_COUNT);
    Val *parts = NEW_ARRAY(l->arena, Val, fields->count);
    for (uint32_t i = 0; i < fields->count; i++) // a narrower field is its word's low bytes
        parts[i] = val_load(l, fields->items[i].type, ir_offset(l, facts, i * sizeof(uint64_t)));
    return (Val){.kind = VAL_PARTS, .type = type, .parts = parts};
}

static Val lower_host_builtin(Lowering *l, const Expr *expr, const Val *args) {
    switch (expr->builtin->id) {
    case BUILTIN_PRINT:
    case BUILTIN_FAIL:
        return lower_format(l, expr, args);
    case BUILTIN_TUNE_STEP:
        return lower_tune_step(l, expr->type, args);
    case BUILTIN_DEVICE:
        return lower_device(l, expr->type);
    default:
        return lower_scratch(l, expr, args[0].value);
    }
}

// ---- Functions

uint32_t host_measure_frame(Lowering *l, LLVMValueRef function, const Function *source) {
    uint64_t large = 0, all = LINKAGE_BYTES + ((uint64_t)l->steps * SPILL_BYTES);
    for (LLVMValueRef slot = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); slot;
         slot = LLVMGetNextInstruction(slot)) {
        uint64_t size = LLVMIsAAllocaInst(slot) ? ir_size(l, LLVMGetAllocatedType(slot)) : 0;
        large += size > SMALL_SLOT_BYTES ? size : 0;
        all += round_up(size, HOST_BUFFER_ALIGN);
    }
    if (large > MAX_STACK_BYTES) {
        diag_error(l->diags, source->item->span,
                   "the variables of `%s` take %" PRIu64 " bytes, but on the CPU a function may have at most %d",
                   source->name, large, MAX_STACK_BYTES);
        l->has_failed = true;
    }
    return all < UINT32_MAX ? (uint32_t)all : UINT32_MAX;
}

static const Val *load_parameters(Lowering *l, const Function *function) {
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, function->param_count + 1);
    kernel_arg_offsets(function, offsets);
    Val *args = NEW_ARRAY(l->arena, Val, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) {
        LLVMValueRef address = ir_offset(l, LLVMGetParam(l->function, PARAM_ARGS), offsets[i]);
        args[i] = val_load_known(l, function->locals.items[i]->type, address, FACT_FROZEN);
    }
    return args;
}

static void lower_host_fn(Lowering *l, const Function *function, Routine *routine) {
    lower_begin(l, routine->code, function);
    ir_attribute(l, l->function, PARAM_ARGS + 1, "noalias", 0);
    ir_attribute(l, l->function, PARAM_RESULT + 1, "noalias", 0);
    LLVMValueRef scratch = function->frees_scratch ? mark_scratch(l) : NULL;
    Val result = lower_call(l, function, load_parameters(l, function), (Span){0});
    if (!l->is_dead) {
        val_store(l, result, LLVMGetParam(l->function, PARAM_RESULT));
        if (scratch)
            free_scratch(l, scratch);
        return_status(l, ir_i32(l, RUDA_OK));
    }
    lower_end(l);
    routine->frame_bytes = host_measure_frame(l, routine->code, function);
}

// ---- Entries

static uint64_t stack_bytes(HostCode *host, const Function *function) {
    Routine *routine = &host->routines[function->id];
    if (routine->stack_bytes)
        return routine->stack_bytes;
    routine->stack_bytes = routine->frame_bytes;
    FOR_EACH (callee, routine->callees) {
        uint64_t bytes = routine->frame_bytes + stack_bytes(host, *callee);
        routine->stack_bytes = bytes > routine->stack_bytes ? bytes : routine->stack_bytes;
    }
    return routine->stack_bytes;
}

// A recursion may use its whole allowance, and then start the deepest chain of calls that there is.
static uint64_t recursion_bytes(HostCode *host) {
    uint64_t most = 0;
    FOR_EACH (function, host->wanted) {
        uint64_t bytes = (*function)->is_recursive ? RECURSION_STACK_BYTES + stack_bytes(host, *function) : 0;
        most = bytes > most ? bytes : most;
    }
    return most;
}

// What the runtime calls. It adds the table.
static LLVMValueRef lower_start(Lowering *l, const Function *function, LLVMValueRef table) {
    LLVMValueRef start = add_internal(l, function, "start", host_fn_type(l));
    lower_begin(l, start, NULL);
    LLVMValueRef args = LLVMGetParam(start, PARAM_ARGS), result = LLVMGetParam(start, PARAM_RESULT);
    LLVMValueRef status = call_routine(l, function, args, result, table);
    ir_attribute(l, status, IR_FUNCTION, "noinline", 0);
    return_status(l, status);
    lower_end(l);
    return start;
}

// What a stub calls: it has the runtime find a stack with room for the export.
static void lower_entry(Lowering *l, const Function *function, uint64_t recursion, LLVMValueRef table) {
    LLVMValueRef entry = host_declare(l, l->program, function);
    if (!LLVMIsDeclaration(entry))
        return;
    LLVMValueRef start = lower_start(l, function, table);
    lower_begin(l, entry, NULL);
    LLVMValueRef bytes = ir_i64(l, LINKAGE_BYTES + stack_bytes(l->user, function) + recursion);
    LLVMValueRef args = LLVMGetParam(entry, PARAM_ARGS);
    return_status(l, ir_call(l, "ruda_call_run", l->i32, VALUES(this_call(l), start, args, bytes)));
    lower_end(l);
}

void lower_host_fns(Lowering *l) {
    static const HostHooks hooks = {lower_host_call, lower_host_builtin, lower_fault, mark_scratch, free_scratch};
    HostCode *host = NEW(l->arena, HostCode);
    host->routines = NEW_ARRAY(l->arena, Routine, l->program->functions.count);
    l->host = &hooks;
    l->user = host;
    FOR_EACH (export, l->program->exports)
        if (export->function->kind == FUNCTION_HOST)
            want(l, export->function);
    for (uint32_t i = 0; i < host->wanted.count; i++) {
        host->current = host->wanted.items[i];
        lower_host_fn(l, host->current, &host->routines[host->current->id]);
    }
    uint64_t recursion = recursion_bytes(host);
    LLVMValueRef table = ir_constant(l, LLVMConstArray2(l->ptr, host->globals.items, host->globals.count));
    FOR_EACH (export, l->program->exports)
        if (export->function->kind == FUNCTION_HOST)
            lower_entry(l, export->function, recursion, table);
}
