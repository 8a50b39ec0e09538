// Loops whose counter steps over the whole ruda or grid.
//
// A gang that ran one to its end would take a line of memory from each of many pages, which no prefetcher follows, and
// often from one set of the cache. So it gives way every few turns, and the ruda moves through memory as on a GPU.
#include "backend/cpu/lanes/internal.h"

static bool steps_over_others(Gang *g, LLVMValueRef phi) {
    if (!has_stride(shape_of(g, phi), 1))
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        if (!LLVMIsAInstruction(next) || LLVMGetInstructionOpcode(next) != LLVMAdd)
            continue;
        LLVMValueRef step = LLVMGetOperand(next, LLVMGetOperand(next, 0) == phi);
        if (LLVMGetOperand(next, 0) == phi || LLVMGetOperand(next, 1) == phi)
            return !LLVMIsAConstantInt(step) || LLVMConstIntGetSExtValue(step) > g->width;
    }
    return false;
}

static bool walks_memory(Gang *g, LLVMValueRef instruction) {
    MemoryAccess access;
    return read_access(instruction, &access) && access.address && is_linear(g, access.address) &&
           !has_stride(shape_of(g, access.address), 0) && !is_in_shared_memory(access.address) &&
           !LLVMIsAAllocaInst(pointer_origin(access.address));
}

bool should_give_way(Gang *g, const Node *header) {
    bool steps = false, walks = false;
    for (uint32_t rank = header->rank; rank < g->order.count && loop_contains(header, g->order.items[rank]); rank++) {
        FOR_EACH_INSTRUCTION (each, g->order.items[rank]->block) {
            if (ir_calls(each, CALL_BARRIER))
                return false;
            steps |= rank == header->rank && LLVMIsAPHINode(each) && steps_over_others(g, each);
            walks |= walks_memory(g, each);
        }
    }
    return steps && walks;
}
