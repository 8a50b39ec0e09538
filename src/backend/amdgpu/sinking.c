// Keeps an instruction that needs the whole plane out of a later branch.
//
// Some are not marked convergent, so MachineSink moves them to where their result is used, which only some lanes may
// reach: llvm-project#178314 for WMMA, #178627 for scaled MFMA, #182162 and #183334 for permutations. A use beside the
// instruction holds it there, and this one becomes no code.
#include "backend/amdgpu/amdgpu.h"

void amdgpu_fence_sinking(Lowering *l, LLVMValueRef instruction) {
    static const char *const prefixes[] = {"llvm.amdgcn.wmma.",    "llvm.amdgcn.swmmac.", "llvm.amdgcn.mfma.scale.",
                                           "llvm.amdgcn.permlane", "llvm.amdgcn.mov.dpp", "llvm.amdgcn.update.dpp"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (amdgpu_calls(instruction, prefixes[i])) {
            LLVMPositionBuilderBefore(l->builder, LLVMGetNextInstruction(instruction));
            ir_intrinsic(l, "llvm.fake.use", NULL, VALUES(instruction));
        }
    }
}
