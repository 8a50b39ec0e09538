// Hints to LLVM's unroller. The loops of a kernel that nobody has tuned are unrolled much as CUDA's are, for their
// loads to issue together.
#include "backend/checks/internal.h"

// Sizes count instructions.
enum {
    MAX_FLATTENED_TURNS = 32,
    MAX_UNVECTORIZED_TURNS = 7, // a longer loop is worth more to the loop vectoriser as it is
    MAX_FLATTENED_SIZE = 1024,
    MAX_UNROLLED_SIZE = 48,
    MOST_TURNS = 8,
    FEW_LOADS = 3,
};

static bool has_hint(const Lowering *l, const Loop *loop) {
    static const char kind[] = "llvm.loop";
    return LLVMGetMetadata(back_edge(loop), LLVMGetMDKindIDInContext(l->context, kind, sizeof kind - 1));
}

static bool tunes(const Lowering *l) {
    return target_is_gpu(l->target) && l->options.opt_level == 3 && is_untuned(l->function);
}

bool wants_unrolling(const Lowering *l, const Loop *loop, const Survey *survey) {
    return tunes(l) && loop->blocks.count == 1 && survey->loads && !survey->needs_plane &&
           survey->size <= MAX_UNROLLED_SIZE && !has_hint(l, loop);
}

// Tells the loop around it how much that adds, so inner loops must come first.
static bool flatten(Lowering *l, const Loop *loop, const Survey *survey, bool is_wanted) {
    LLVMValueRef counter = is_wanted && !survey->is_unique && !has_hint(l, loop) ? find_counter(l, loop) : NULL;
    uint64_t turns = counter ? constant_turns(l, loop, counter) : 0, size = turns * (survey->size + loop->growth);
    uint64_t most_turns = l->target->ops->vectorizes_loops ? MAX_UNVECTORIZED_TURNS : MAX_FLATTENED_TURNS;
    bool is_short = turns > 0 && turns <= most_turns && size <= MAX_FLATTENED_SIZE;
    if (is_short)
        ir_loop_hint(l, back_edge(loop), "llvm.loop.unroll.full", NULL);
    if (loop->outer)
        loop->outer->growth += is_short ? size - survey->size : MAX_FLATTENED_SIZE;
    return is_short;
}

// Other loops are better tested whole, and flattened after that.
static bool flatten_for_locals(Lowering *l) {
    bool has_changed = false;
    for (Loops loops = find_loops(l); loops.count > 0;) {
        const Loop *loop = loops.items[--loops.count];
        Survey survey = survey_loop(l, loop);
        has_changed |= flatten(l, loop, &survey, survey.checks && (survey.indexes_local || !target_is_gpu(l->target)));
    }
    return has_changed;
}

bool checks_flatten(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_checked_function(l, flatten_for_locals) || has_pruned;
}

// More turns have more loads in flight, but take registers, as checks do.
static uint32_t unrolled_turns(const Survey *survey) {
    return survey->loads <= FEW_LOADS && !survey->checks ? MOST_TURNS : MOST_TURNS / 2;
}

static bool add_hints(Lowering *l) {
    for (Loops loops = find_loops(l); loops.count > 0;) {
        const Loop *loop = loops.items[--loops.count];
        Survey survey = survey_loop(l, loop);
        if (!flatten(l, loop, &survey, survey.checks || (tunes(l) && survey.loads)) &&
            wants_unrolling(l, loop, &survey) && find_counter(l, loop) &&
            LLVMIsAICmpInst(LLVMGetCondition(back_edge(loop))))
            ir_loop_hint(l, back_edge(loop), "llvm.loop.unroll.count", ir_i32(l, unrolled_turns(&survey)));
    }
    return true;
}

bool checks_unroll(Lowering *l) {
    return for_each_checked_function(l, add_hints);
}
