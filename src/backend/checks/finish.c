// The checks that are left, which are mostly in slow copies. Their speed does not matter, but their registers do: a
// GPU gives a kernel as many as its hungriest path needs. So a kernel with few is made *lean*: its accesses get
// branches, and its reports are inlined. Hundreds of those would be slow to compile, and take more registers still.
#include "backend/checks/internal.h"

enum { MAX_LEAN_CALLS = 256, MAX_INLINED_REPORTS = 32 };

// The last of a run reports for all. Where that is inlined, the choices sink into it; going backwards, they then need
// no chain of conditions. Elsewhere they go forwards, so that no index is kept until the end.
static void merge_run(Lowering *l, Values run, bool is_lean) {
    for (uint32_t i = 1; i < run.count; i++) {
        if (is_lean)
            check_absorb(l, run.items[run.count - 1 - i], run.items[run.count - 1]);
        else
            check_absorb(l, run.items[i - 1], run.items[i]);
    }
}

static void merge_reports(Lowering *l, LLVMBasicBlockRef block, bool is_lean) {
    Values run = {0};
    FOR_EACH_INSTRUCTION (each, block) {
        if (is_check(each)) {
            list_push(l->arena, &l->checks, check_site(each));
            list_push(l->arena, &run, each);
        } else if (!can_be_copied(each)) { // as the block's last instruction cannot
            merge_run(l, run, is_lean);
            run.count = 0;
        }
    }
}

static void branch_around(Lowering *l, LLVMValueRef access) {
    LLVMBasicBlockRef after = LLVMGetInstructionParent(access), head = block_before(l, after);
    LLVMBasicBlockRef taken = LLVMInsertBasicBlockInContext(l->context, after, "");
    move_up_to(l, access, head);
    LLVMPositionBuilderAtEnd(l->builder, head);
    LLVMBuildCondBr(l->builder, LLVMGetOperand(access, 0), taken, after);
    move_to_end(l, access, taken);
    LLVMBuildBr(l->builder, after);
    LLVMTypeRef type = LLVMTypeOf(access);
    if (type != l->void_type) {
        LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(after));
        LLVMValueRef phi = LLVMBuildPhi(l->builder, type, "");
        LLVMReplaceAllUsesWith(access, phi);
        LLVMAddIncoming(phi, (LLVMValueRef[]){access, LLVMConstNull(type)}, (LLVMBasicBlockRef[]){taken, head}, 2);
    }
    guarded_assume(l, access);
}

// A call needs registers for its arguments and for the callee's own, on top of all that the kernel has in use.
static bool inline_reports(Lowering *l) {
    Values calls = instructions_where(l, is_check);
    if (calls.count > MAX_INLINED_REPORTS)
        return false;
    FOR_EACH (call, calls)
        ir_attribute(l, *call, IR_FUNCTION, "alwaysinline", 0);
    return calls.count > 0;
}

static bool finish_function(Lowering *l) {
    bool is_lean = target_is_gpu(l->target) && l->options.opt_level >= 2 && is_untuned(l->function) &&
                   instructions_where(l, is_guarded).count <= MAX_LEAN_CALLS;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(l->function); block; block = LLVMGetNextBasicBlock(block))
        merge_reports(l, block, is_lean);
    Values accesses = instructions_where(l, is_access);
    FOR_EACH (access, accesses)
        (is_lean ? branch_around : guarded_expand)(l, *access);
    return is_lean && inline_reports(l);
}

bool checks_finish(Lowering *l) {
    checks_prune(l);
    bool inlines = false;
    for (l->function = LLVMGetFirstFunction(l->module); l->function; l->function = LLVMGetNextFunction(l->function))
        inlines |= finish_function(l);
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    return inlines;
}
