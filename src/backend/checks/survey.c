// What a loop holds, for the passes that copy or unroll it.
#include "backend/checks/internal.h"

static bool spans_planes(const Lowering *l, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    const char *text = LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &(size_t){0})
                                                : LLVMGetValueName2(callee, &(size_t){0});
    return l->target->ops->spans_planes && l->target->ops->spans_planes(text);
}

// A local array stays in registers only if every loop that indexes it is unrolled.
static bool is_in_local(LLVMValueRef address) {
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return LLVMIsAAllocaInst(address);
}

static void survey_instruction(const Lowering *l, const Loop *loop, LLVMValueRef each, Survey *survey) {
    survey->size += !is_check(each) && !LLVMIsATerminatorInst(each);
    survey->checks += is_open(each);
    survey->loads += LLVMIsALoadInst(each) || is_access(each);
    survey->indexes_local |= is_in_local(each);
    if (LLVMIsATerminatorInst(each)) {
        for (unsigned i = 0; i < LLVMGetNumSuccessors(each) && each != back_edge(loop); i++)
            survey->has_side_exit |= !loop_holds(loop, LLVMGetSuccessor(each, i));
    } else if (!can_be_copied(each)) {
        survey->needs_plane = true;
        survey->is_unique |= !target_is_gpu(l->target) || !LLVMIsACallInst(each) || spans_planes(l, each);
    }
}

Survey survey_loop(const Lowering *l, const Loop *loop) {
    Survey survey = {.is_unique = loop->blocks.count > 1 && !target_is_gpu(l->target)};
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTRUCTION (each, (*block)->code)
            survey_instruction(l, loop, each, &survey);
    return survey;
}
