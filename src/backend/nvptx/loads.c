// Moves loads above the stores that cannot change them, so that those of an unrolled loop issue together.
//
// ptxas does so only for `ld.global.nc`, which overlap.c makes a plain load, and never across the branch that it makes
// for a division.
#include "backend/nvptx/nvptx.h"

enum {
    MAX_MOVED_BYTES = 48, // what is loaded early waits in registers
    MAX_PASSED_STORES = 16,
    MAX_ADDRESS_DEPTH = 6,
    MAX_STEP = 1 << 24, // of a constant index, so that offsets cannot overflow
};

// The bytes that an access touches.
typedef struct {
    LLVMValueRef base;
    int64_t start, end;
} Extent;

// The instructions after a load, which later loads join.
typedef struct {
    Lowering *l;
    LLVMValueRef last_early; // that load, or what was last moved up to it
    Map later;
    LIST(Extent) stores;
    uint64_t moved_bytes;
} Stretch;

static bool is_constant_step(LLVMValueRef address) {
    return LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 2 &&
           LLVMIsAConstantInt(LLVMGetOperand(address, 1)) &&
           (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(address, 1)) + MAX_STEP < 2 * MAX_STEP;
}

static Extent extent_of(Lowering *l, LLVMValueRef address, LLVMTypeRef type) {
    int64_t start = 0;
    for (; is_constant_step(address); address = LLVMGetOperand(address, 0))
        start += LLVMConstIntGetSExtValue(LLVMGetOperand(address, 1)) *
                 (int64_t)ir_size(l, LLVMGetGEPSourceElementType(address));
    return (Extent){address, start, start + (int64_t)ir_size(l, type)};
}

static bool may_pass_stores(const Stretch *stretch, LLVMValueRef load) {
    Extent own = extent_of(stretch->l, LLVMGetOperand(load, 0), LLVMTypeOf(load));
    FOR_EACH (store, stretch->stores)
        if (store->base != own.base || (store->start < own.end && own.start < store->end))
            return ir_is_invariant(load);
    return true;
}

static bool is_arithmetic(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMGetElementPtr || opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul ||
           opcode == LLVMShl || opcode == LLVMOr || LLVMIsACastInst(instruction);
}

// On failure, some of its operands may have moved, which does no harm.
static bool move_up(Stretch *stretch, LLVMValueRef instruction, int depth) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (map_get_at(&stretch->later, operand) &&
            (depth == 0 || !is_arithmetic(operand) || !move_up(stretch, operand, depth - 1)))
            return false;
    }
    Lowering *l = stretch->l;
    *map_slot_at(l->arena, &stretch->later, instruction) = NULL;
    LLVMInstructionRemoveFromParent(instruction);
    LLVMPositionBuilderBefore(l->builder, LLVMGetNextInstruction(stretch->last_early));
    LLVMSetCurrentDebugLocation2(l->builder, NULL); // so that it keeps its own
    LLVMInsertIntoBuilder(l->builder, instruction);
    stretch->last_early = instruction;
    return true;
}

static void visit_load(Stretch *stretch, LLVMValueRef load) {
    if (stretch->stores.count && stretch->moved_bytes < MAX_MOVED_BYTES && may_pass_stores(stretch, load) &&
        move_up(stretch, load, MAX_ADDRESS_DEPTH))
        stretch->moved_bytes += round_up(ir_size(stretch->l, LLVMTypeOf(load)), sizeof(uint32_t));
    else
        *stretch = (Stretch){.l = stretch->l, .last_early = load};
}

static bool is_plain(LLVMValueRef access, unsigned address) {
    return LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic && !LLVMGetVolatile(access) &&
           ir_space(LLVMGetOperand(access, address)) == SPACE_GLOBAL;
}

static bool only_computes(LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction))
        return ir_is_pure_call(instruction);
    return !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction) && !LLVMIsAAtomicRMWInst(instruction) &&
           !LLVMIsAAtomicCmpXchgInst(instruction) && !LLVMIsAFenceInst(instruction);
}

static void visit(Stretch *stretch, LLVMValueRef each) {
    Lowering *l = stretch->l;
    bool is_passed = LLVMIsAStoreInst(each) && is_plain(each, 1) && stretch->stores.count < MAX_PASSED_STORES;
    if (LLVMIsALoadInst(each) && is_plain(each, 0)) {
        visit_load(stretch, each);
    } else if (!stretch->last_early || (!is_passed && !only_computes(each))) {
        *stretch = (Stretch){.l = l};
    } else {
        *map_slot_at(l->arena, &stretch->later, each) = each;
        if (is_passed)
            list_push(l->arena, &stretch->stores,
                      extent_of(l, LLVMGetOperand(each, 1), LLVMTypeOf(LLVMGetOperand(each, 0))));
    }
}

void nvptx_hoist_loads(Lowering *l, LLVMBasicBlockRef block) {
    Stretch stretch = {.l = l};
    for (LLVMValueRef each = LLVMGetFirstInstruction(block), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        visit(&stretch, each);
    }
}
