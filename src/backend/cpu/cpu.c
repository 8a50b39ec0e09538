// The CPU's side of the target interface.
//
// Wherever a unit depends on others it *stops*: it notes why in its `ruda_cpu_unit` and suspends, and the runtime's
// scheduler takes over. Lowering expands calls in place, so counting the stops numbers them in source order.
#include "backend/cpu/unit.h"
#include "lower/ir.h"
#include "lower/sanitize.h"

#include <llvm-c/Target.h>
#include <ruda/module.h>

// A loop that reads an atomic may be waiting for another unit. It gives way once in so many turns, a power of two.
enum { POLLS_PER_PAUSE = 128 };

static void initialize(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
}

static LLVMValueRef load_field(Lowering *l, LLVMTypeRef type, LLVMValueRef base, size_t offset) {
    return ir_load(l, type, ir_offset(l, base, offset), ir_size(l, type));
}

static void set_record(Lowering *l, size_t offset, LLVMValueRef value) {
    const CpuUnit *unit = l->user;
    ir_store(l, value, ir_offset(l, unit->record, offset), ir_size(l, LLVMTypeOf(value)));
}

static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis) {
    const CpuUnit *unit = l->user;
    size_t step = axis * sizeof(uint32_t);
    switch (which) {
    case BUILTIN_UNIT_POS:
        return load_field(l, l->i32, unit->record, offsetof(ruda_cpu_unit, pos) + step);
    case BUILTIN_RUDA_POS:
        return load_field(l, l->i32, unit->context, offsetof(ruda_cpu_context, pos) + step);
    case BUILTIN_RUDA_DIM:
        return load_field(l, l->i32, unit->context, offsetof(ruda_cpu_context, dim) + step);
    default:
        return load_field(l, l->i32, unit->context, offsetof(ruda_cpu_context, count) + step);
    }
}

static LLVMValueRef shared(Lowering *l, const SharedBlock *block) {
    const CpuUnit *unit = l->user;
    return ir_offset(l, load_field(l, l->ptr, unit->context, offsetof(ruda_cpu_context, shared)), block->offset);
}

static LLVMValueRef dynamic_shared(Lowering *l, LLVMValueRef *bytes) {
    const CpuUnit *unit = l->user;
    *bytes = load_field(l, l->i32, unit->context, offsetof(ruda_cpu_context, dynamic_shared_bytes));
    return load_field(l, l->ptr, unit->context, offsetof(ruda_cpu_context, dynamic_shared));
}

// The rudas of a cluster have their shared memory side by side.
static LLVMValueRef cluster_shared(Lowering *l, LLVMValueRef pointer, LLVMValueRef from, LLVMValueRef to,
                                   LLVMValueRef *is_shared) {
    const CpuUnit *unit = l->user;
    LLVMValueRef stride = load_field(l, l->i64, unit->context, offsetof(ruda_cpu_context, shared_stride));
    LLVMValueRef start = load_field(l, l->i64, unit->context, offsetof(ruda_cpu_context, shared));
    LLVMValueRef offset = ir_binary(l, LLVMSub, LLVMBuildPtrToInt(l->builder, pointer, l->i64, ""), start);
    *is_shared = ir_compare(l, LLVMIntULT, offset, stride);
    LLVMValueRef ranks = ir_binary(l, LLVMSub, ir_resize(l, to, l->i64), ir_resize(l, from, l->i64));
    return LLVMBuildGEP2(l->builder, l->i8, pointer, VALUES(ir_binary(l, LLVMMul, ranks, stride)), "");
}

// ---- Stops

void cpu_set_wait(Lowering *l, uint32_t wait) {
    set_record(l, offsetof(ruda_cpu_unit, wait), ir_i32(l, wait));
}

void cpu_suspend(Lowering *l, uint32_t wait) {
    CpuUnit *unit = l->user;
    unit->stops = true;
    unit->site++;
    sanitize_wait(l);
    cpu_set_wait(l, wait);
    set_record(l, offsetof(ruda_cpu_unit, site), ir_i32(l, unit->site));

    LLVMValueRef no_token = LLVMConstNull(LLVMTokenTypeInContext(l->context));
    LLVMValueRef how = ir_intrinsic(l, "llvm.coro.suspend", NULL, VALUES(no_token, ir_int(l->i1, false)));
    LLVMBasicBlockRef resumed = ir_block(l, "resumed");
    LLVMAddCase(LLVMBuildSwitch(l->builder, how, unit->leave, 1), ir_int(l->i8, 0), resumed);
    ir_enter(l, resumed);
    if (wait >= RUDA_WAIT_MEET && wait <= RUDA_WAIT_BALLOT) {
        unit->plane_site = unit->site;
        unit->after_meeting = resumed;
    }
}

static void stop(Lowering *l, uint32_t wait) {
    if (!((const CpuUnit *)l->user)->is_alone)
        cpu_suspend(l, wait);
}

static void sync_cluster(Lowering *l) {
    stop(l, RUDA_WAIT_CLUSTER);
}

static void sync_ruda(Lowering *l) {
    stop(l, RUDA_WAIT_RUDA);
}

static void sync_plane(Lowering *l) {
    stop(l, RUDA_WAIT_PLANE);
}

static void spin_pause(Lowering *l) {
    const CpuUnit *unit = l->user;
    if (unit->is_alone)
        ir_call(l, "ruda_cpu_yield", l->void_type, NULL, 0);
    stop(l, RUDA_WAIT_SPIN);
}

// From an i64 to an i64. A lone unit's shuffle or ballot gives just what it put in.
static LLVMValueRef exchange(Lowering *l, uint32_t wait, LLVMValueRef value) {
    const CpuUnit *unit = l->user;
    if (unit->is_alone)
        return value;
    set_record(l, offsetof(ruda_cpu_unit, value), value);
    stop(l, wait);
    return load_field(l, l->i64, unit->record, offsetof(ruda_cpu_unit, result));
}

void cpu_shuffle_words(Lowering *l, const Shuffle *request,
                       LLVMValueRef (*exchange)(Lowering *l, const Shuffle *request, LLVMValueRef value)) {
    LLVMValueRef *word = request->words, half = ir_i64(l, 32);
    uint32_t left = request->word_count;
    for (; left >= 2; left -= 2, word += 2) {
        LLVMValueRef high = ir_binary(l, LLVMShl, ir_resize(l, word[1], l->i64), half);
        LLVMValueRef pair = exchange(l, request, ir_binary(l, LLVMOr, ir_resize(l, word[0], l->i64), high));
        word[0] = ir_resize(l, pair, l->i32);
        word[1] = ir_resize(l, ir_binary(l, LLVMLShr, pair, half), l->i32);
    }
    if (left)
        *word = exchange(l, request, *word);
}

static LLVMValueRef exchange_shuffled(Lowering *l, const Shuffle *request, LLVMValueRef value) {
    (void)request;
    return ir_resize(l, exchange(l, RUDA_WAIT_SHUFFLE, ir_resize(l, value, l->i64)), LLVMTypeOf(value));
}

static void shuffle(Lowering *l, const Shuffle *request) {
    set_record(l, offsetof(ruda_cpu_unit, source), lower_shuffle_source(l, request));
    cpu_shuffle_words(l, request, exchange_shuffled);
}

static LLVMValueRef ballot(Lowering *l, LLVMValueRef vote, bool is_whole) {
    (void)is_whole;
    return exchange(l, RUDA_WAIT_BALLOT, ir_resize(l, vote, l->i64));
}

// ---- Loops

static void after_atomic(Lowering *l, LLVMValueRef read) {
    CpuUnit *unit = l->user;
    if (!l->host && LLVMIsAInstruction(read))
        list_push(l->arena, &unit->reads, (AtomicRead){read, ++unit->site});
}

bool cpu_uses_atomic_since(const CpuUnit *unit, uint32_t site) {
    for (uint32_t i = unit->reads.count; i > 0 && unit->reads.items[i - 1].site > site; i--)
        if (LLVMGetFirstUse(unit->reads.items[i - 1].instruction))
            return true;
    return false;
}

static void pause_now_and_then(Lowering *l) {
    const CpuUnit *unit = l->user;
    LLVMValueRef polls = ir_binary(l, LLVMAdd, load_field(l, l->i32, unit->polls, 0), ir_i32(l, 1));
    ir_store(l, polls, unit->polls, sizeof(uint32_t));
    LLVMValueRef phase = ir_binary(l, LLVMAnd, polls, ir_i32(l, POLLS_PER_PAUSE - 1));
    LLVMBasicBlockRef pause = ir_block(l, "pause");
    LLVMBasicBlockRef next = ir_block(l, "next");
    ir_branch_likely(l, ir_compare(l, LLVMIntNE, phase, ir_i32(l, 0)), next, pause);
    ir_enter(l, pause);
    spin_pause(l);
    ir_jump(l, next);
    ir_enter(l, next);
}

static uint32_t loop_head(Lowering *l) {
    return ((const CpuUnit *)l->user)->site;
}

// Lanes meet before going round again, or those that skipped a plane operation would reach its next turn too early.
// If the only way here is straight from the last such operation, they have just met.
static void loop_latch(Lowering *l, uint32_t head) {
    const CpuUnit *unit = l->user;
    if (cpu_uses_atomic_since(unit, head))
        pause_now_and_then(l);
    if (unit->plane_site > head && LLVMGetInsertBlock(l->builder) != unit->after_meeting)
        stop(l, RUDA_WAIT_MEET);
}

const TargetOps cpu_ops = {
    .triple = "x86_64-unknown-linux-gnu",
    .initialize = initialize,
    .vectorizes_loops = true,
    .position = position,
    .sync_ruda = sync_ruda,
    .sync_plane = sync_plane,
    .spin_pause = spin_pause,
    .shuffle = shuffle,
    .ballot = ballot,
    .loop_head = loop_head,
    .loop_latch = loop_latch,
    .shared = shared,
    .dynamic_shared = dynamic_shared,
    .sync_cluster = sync_cluster,
    .cluster_shared = cluster_shared,
    .after_atomic = after_atomic,
    .before_emission = cpu_cut_long_blocks,
};
