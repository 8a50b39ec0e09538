// x86's instruction scheduler takes time that grows with the square of a block's length, so long blocks are cut.
#include "backend/checks/internal.h"
#include "backend/cpu/unit.h"

enum { MAX_BLOCK_LENGTH = 300 };

// The instructions that are to start a piece. Phis and allocas must stay in the first.
static Values find_cuts(Lowering *l, LLVMBasicBlockRef block) {
    Values cuts = {0};
    unsigned length = 0;
    FOR_EACH_INSTRUCTION (each, block) {
        if (LLVMIsAPHINode(each) || LLVMIsAAllocaInst(each))
            length = cuts.count = 0;
        else if (++length % MAX_BLOCK_LENGTH == 0)
            list_push(l->arena, &cuts, each);
    }
    return cuts;
}

// The code generator would join the pieces again, but for those whose address is taken.
static bool cut_block(Lowering *l, LLVMBasicBlockRef block) {
    Values cuts = find_cuts(l, block);
    FOR_EACH (cut, cuts) {
        move_up_to(l, *cut, block_before(l, block));
        LLVMBuildBr(l->builder, block);
    }
    FOR_EACH (cut, cuts)
        LLVMBlockAddress(l->function, LLVMGetInstructionParent(*cut));
    return cuts.count > 0;
}

void cpu_cut_long_blocks(Lowering *l) {
    if (l->options.opt_level > 0 && !l->options.debug_info)
        for_each_block(l, cut_block);
}
