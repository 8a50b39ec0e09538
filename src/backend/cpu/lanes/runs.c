// Runs of accesses to memory, each in a few versions:
//
//     full:     every lane is on, so neighbouring accesses are plain vector loads and stores
//     masked:   the same under the mask
//     strided:  only where some stride is unknown, such as a tensor's, which those two take to be 1
//     slow:     the source's own instructions, for one lane after another
//
// All but the last assume that every check passes and that every likely value is affine, and give up when a test shows
// otherwise. That starts the run again, so a run ends where it would have to assume something after a store.
#include "backend/cpu/lanes/internal.h"

// Instructions between two accesses, which every version repeats.
enum { MAX_GAP = 24, MAX_VERSIONS = 4 };
// How many gangs are full for each that is not, at a guess.
enum { FULL_WEIGHT = 8 };

typedef struct {
    LLVMValueRef first, last;
    bool has_neighbours; // some access has a stride
    bool needs_full;     // and cannot be masked
    Results results;
    bool has_unknown_stride;
    LLVMBasicBlockRef otherwise, done;
    uint32_t arrivals;
    LLVMBasicBlockRef from[MAX_VERSIONS];
    LLVMValueRef *values[MAX_VERSIONS];
} Run;

void assume_uniform(Gang *g, LLVMValueRef holds) {
    Lowering *l = g->l;
    if (holds == ir_int(l->i1, true))
        return;
    holds = LLVMBuildFreeze(l->builder, holds, ""); // it may be poison where another fails
    g->version->uniform = g->version->uniform ? ir_binary(l, LLVMAnd, g->version->uniform, holds) : holds;
}

void assume(Gang *g, LLVMValueRef holds) {
    if (holds != ir_int(g->l->i1, true))
        list_push(g->l->arena, &g->version->others, holds);
}

Linear assume_dense(Gang *g, Linear linear, uint64_t stride) {
    if (!g->version || !g->version->is_dense || !linear.stride || LLVMIsConstant(linear.stride))
        return linear;
    LLVMValueRef dense = ir_int(LLVMTypeOf(linear.stride), stride);
    assume_uniform(g, ir_compare(g->l, LLVMIntEQ, linear.stride, dense));
    return (Linear){linear.base, dense};
}

static void test(Gang *g, LLVMValueRef holds) {
    Version *version = g->version;
    LLVMBasicBlockRef next = ir_block(g->l, "assumed");
    version->otherwise = version->otherwise ? version->otherwise : ir_block(g->l, "otherwise");
    ir_branch_likely(g->l, holds, next, version->otherwise);
    ir_enter(g->l, next);
}

void test_assumptions(Gang *g) {
    Version *version = g->version;
    if (!version)
        return;
    if (version->uniform)
        test(g, version->uniform);
    FOR_EACH (holds, version->others)
        test(g, *holds);
    version->uniform = NULL;
    version->others.count = 0;
}

bool is_assumed(const Gang *g, const Lanes *lanes) {
    return g->version && lanes->version == g->version->number;
}

// ---- Finding a run

static bool needs_run(Gang *g, LLVMValueRef instruction, MemoryAccess *access) {
    return read_access(instruction, access) && (access->valid || !is_uniform(g, access->address));
}

// Marks what is met, in the version that the search stands in for.
static bool brings_assumption(Gang *g, LLVMValueRef value, bool is_condition) {
    Lanes *lanes = value ? lanes_of(g, value) : NULL;
    if (!lanes || is_assumed(g, lanes) || (!is_condition && lanes->shape.form != FORM_LIKELY))
        return false;
    lanes->version = g->version->number;
    bool brings = is_condition || is_speculative(g, value);
    for (unsigned i = 0; !is_condition && i < operand_count(value); i++)
        brings |= brings_assumption(g, LLVMGetOperand(value, i), false);
    return brings;
}

static void add_access(Gang *g, Run *run, LLVMValueRef instruction, const MemoryAccess *access) {
    bool has_neighbours =
        access->address && is_linear(g, access->address) && !has_stride(shape_of(g, access->address), 0);
    run->last = instruction;
    run->has_unknown_stride |= has_neighbours && !shape_of(g, access->address).has_stride;
    run->has_neighbours |= has_neighbours;
    run->needs_full |= has_neighbours && !can_be_masked(g, access->type);
}

static void find_end(Gang *g, Run *run) {
    g->version = &(Version){.number = ++g->versions};
    bool has_stored = false;
    unsigned gap = 0;
    for (LLVMValueRef each = run->first; gap < MAX_GAP; each = LLVMGetNextInstruction(each)) {
        MemoryAccess access = {0};
        if (needs_run(g, each, &access)) {
            bool assumes = brings_assumption(g, access.valid, true);
            assumes |= brings_assumption(g, access.address, false);
            assumes |= access.address && is_linear(g, access.address) && !shape_of(g, access.address).has_stride;
            if (assumes && has_stored)
                break;
            add_access(g, run, each, &access);
            gap = 0;
        } else if (access.address || can_widen(each)) {
            gap++;
        } else {
            break;
        }
        has_stored |= access.value != NULL;
    }
    g->version = NULL;
}

#define FOR_EACH_IN_RUN(each, run)                                                                                     \
    for (LLVMValueRef each = (run)->first, end_ = LLVMGetNextInstruction((run)->last); (each) != end_;                 \
         (each) = LLVMGetNextInstruction(each))

// Goes backwards, so that each value's users within the range are known already. What a lazy or affine value is made
// from escapes with it.
Results results_of(Gang *g, LLVMValueRef first, LLVMValueRef last) {
    Results results = {0};
    Map is_private = {0};
    for (LLVMValueRef each = last;; each = LLVMGetPreviousInstruction(each)) {
        bool escapes = false, is_affine = shape_of(g, each).form == FORM_AFFINE;
        for (LLVMUseRef use = LLVMGetFirstUse(each); use && !escapes; use = LLVMGetNextUse(use))
            escapes = !map_get_at(&is_private, LLVMGetUser(use));
        if (!escapes || !(is_affine || lanes_of(g, each)->lazy_size))
            *map_slot_at(g->l->arena, &is_private, each) = each;
        if (escapes && !lanes_of(g, each)->lazy_size)
            list_push(g->l->arena, is_affine ? &results.remade : &results.kept, each);
        if (each == first)
            return results;
    }
}

void remake_results(Gang *g, Results results) {
    for (uint32_t i = results.remade.count; i-- > 0;)
        emit_instruction(g, results.remade.items[i]);
}

// ---- Its versions

static LLVMValueRef *field_for(Gang *g, LLVMValueRef result) {
    Lanes *lanes = lanes_of(g, result);
    return lanes->shape.form == FORM_UNIFORM ? &lanes->linear.base : &lanes->vector;
}

static void arrive(Gang *g, Run *run) {
    LLVMValueRef *values = NEW_ARRAY(g->l->arena, LLVMValueRef, run->results.kept.count);
    for (uint32_t i = 0; i < run->results.kept.count; i++)
        values[i] = *field_for(g, run->results.kept.items[i]);
    run->values[run->arrivals] = values;
    run->from[run->arrivals++] = LLVMGetInsertBlock(g->l->builder);
    ir_jump(g->l, run->done);
}

static bool depends_on(const Map *values, LLVMValueRef instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (map_get_at(values, LLVMGetOperand(instruction, i)))
            return true;
    return false;
}

// Makes every assumption that needs no access, so that one test covers them all. Gives the instructions that are left.
static ValueList emit_early_part(Gang *g, const Run *run) {
    ValueList later = {0};
    Map is_later = {0};
    FOR_EACH_IN_RUN (each, run) {
        MemoryAccess access = {0};
        bool touches_memory = read_access(each, &access);
        if (access.valid && !map_get_at(&is_later, access.valid))
            assume_everywhere(g, access.valid);
        if (access.address && is_linear(g, access.address) && !map_get_at(&is_later, access.address))
            assume_dense(g, linear_of(g, access.address), ir_size(g->l, access.type));
        bool is_early = touches_memory ? g->is_kernel && reads_launch(g->source, each)
                                       : is_linear(g, each) || lanes_of(g, each)->lazy_size;
        if (is_early && !depends_on(&is_later, each)) {
            emit_instruction(g, each);
        } else {
            *map_slot_at(g->l->arena, &is_later, each) = each;
            list_push(g->l->arena, &later, each);
        }
    }
    return later;
}

static void emit_version(Gang *g, Run *run, LLVMValueRef mask, bool is_dense) {
    LLVMValueRef outer_mask = g->mask;
    g->mask = mask;
    g->version = &(Version){.number = ++g->versions, .is_dense = is_dense, .otherwise = run->otherwise};
    ValueList later = emit_early_part(g, run);
    FOR_EACH (each, later)
        emit_instruction(g, *each);
    test_assumptions(g);
    run->otherwise = g->version->otherwise;
    g->version = NULL;
    g->mask = outer_mask;
    arrive(g, run);
}

static void emit_fast_versions(Gang *g, Run *run) {
    Lowering *l = g->l;
    if (!is_full(g, g->mask) && run->has_neighbours) {
        LLVMValueRef all = g->all_lanes;
        LLVMBasicBlockRef full = ir_block(l, "full"), partial = ir_block(l, "partial");
        run->otherwise = run->needs_full ? partial : NULL;
        LLVMValueRef branch = LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntEQ, g->mask, all), full, partial);
        ir_branch_weights(l, branch, FULL_WEIGHT);
        ir_enter(l, full);
        emit_version(g, run, all, run->has_unknown_stride);
        if (run->needs_full)
            return;
        ir_enter(l, partial);
    }
    emit_version(g, run, g->mask, run->has_unknown_stride);
}

// Starts the next version, if any other may give up.
static bool enter_otherwise(Gang *g, Run *run) {
    if (!run->otherwise)
        return false;
    ir_enter(g->l, run->otherwise);
    run->otherwise = NULL;
    return true;
}

static void merge(Gang *g, Run *run) {
    ir_enter(g->l, run->done);
    for (uint32_t i = 0; i < run->results.kept.count; i++) {
        LLVMValueRef phi = LLVMBuildPhi(g->l->builder, LLVMTypeOf(run->values[0][i]), "");
        for (uint32_t version = 0; version < run->arrivals; version++)
            LLVMAddIncoming(phi, &run->values[version][i], &run->from[version], 1);
        *field_for(g, run->results.kept.items[i]) = phi;
    }
    remake_results(g, run->results);
}

// Gives its last instruction.
static LLVMValueRef emit_run(Gang *g, LLVMValueRef first) {
    Run run = {.first = first, .last = first, .done = ir_block(g->l, "done")};
    find_end(g, &run);
    run.results = results_of(g, first, run.last);
    emit_fast_versions(g, &run);
    if (run.has_unknown_stride && !run.needs_full && enter_otherwise(g, &run))
        emit_version(g, &run, g->mask, false);
    if (enter_otherwise(g, &run)) {
        emit_serially(g, run.first, run.last, run.results.kept);
        arrive(g, &run);
    }
    merge(g, &run);
    return run.last;
}

LLVMValueRef emit_stretch(Gang *g, LLVMValueRef first) {
    LLVMValueRef each = first;
    for (; !ends_stretch(each); each = LLVMGetNextInstruction(each)) {
        if (needs_run(g, each, &(MemoryAccess){0}))
            each = emit_run(g, each);
        else
            emit_instruction(g, each);
    }
    return each;
}
