// A function's dominators and loops, which LLVM's C API has no calls for. Dominators are found as in Cooper, Harvey and
// Kennedy, "A Simple, Fast Dominance Algorithm" (2001).
#include "backend/checks/internal.h"

typedef struct {
    Block *block;
    unsigned next; // of its successors
} Visit;

static Block *new_block(Arena *arena, Map *all, LLVMBasicBlockRef code) {
    Block *block = *map_slot_at(arena, all, code) = NEW(arena, Block);
    block->code = code;
    return block;
}

static Blocks in_reverse_postorder(Lowering *l, Map *all) {
    uint32_t most = LLVMCountBasicBlocks(l->function), first = most, depth = 0;
    Block **order = NEW_ARRAY(l->arena, Block *, most);
    Visit *path = NEW_ARRAY(l->arena, Visit, most);
    path[depth++] = (Visit){new_block(l->arena, all, LLVMGetEntryBasicBlock(l->function)), 0};
    while (depth > 0) {
        Visit *visit = &path[depth - 1];
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(visit->block->code);
        if (visit->next == LLVMGetNumSuccessors(branch)) {
            visit->block->order = --first;
            order[first] = path[--depth].block;
            continue;
        }
        LLVMBasicBlockRef code = LLVMGetSuccessor(branch, visit->next++);
        Block *successor = map_get_at(all, code);
        if (!successor)
            path[depth++] = (Visit){successor = new_block(l->arena, all, code), 0};
        list_push(l->arena, &successor->predecessors, visit->block);
    }
    return (Blocks){.items = order + first, .count = most - first};
}

static Block *common_dominator(Block *a, Block *b) {
    while (a && a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return b;
}

// The entry is its own.
static void find_dominators(Blocks blocks) {
    blocks.items[0]->dominator = blocks.items[0];
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 1; i < blocks.count; i++) {
            Block *block = blocks.items[i], *common = NULL;
            FOR_EACH (each, block->predecessors)
                common = (*each)->dominator ? common_dominator(common, *each) : common;
            has_changed |= common != block->dominator;
            block->dominator = common;
        }
    }
}

bool dominates(const Block *a, const Block *b) {
    while (b->order > a->order)
        b = b->dominator;
    return a == b;
}

// Outer loops must claim their blocks first.
static void claim_blocks(Arena *arena, Loop *loop) {
    Blocks open = {0};
    loop->header->loop = loop;
    list_push(arena, &open, loop->latch);
    while (open.count > 0) {
        Block *block = open.items[--open.count];
        if (block->loop == loop)
            continue;
        block->loop = loop;
        FOR_EACH (each, block->predecessors)
            list_push(arena, &open, *each);
    }
}

static Loop *loop_at(Arena *arena, const Map *all, Block *header) {
    if (header->predecessors.count != 2)
        return NULL;
    bool is_second = dominates(header, header->predecessors.items[1]);
    Block *latch = header->predecessors.items[is_second], *preheader = header->predecessors.items[!is_second];
    if (!dominates(header, latch) || LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(preheader->code)) != 1)
        return NULL;
    Loop *loop = NEW(arena, Loop), *outer = header->loop;
    *loop = (Loop){all, preheader, header, latch, .outer = outer, .depth = outer ? outer->depth + 1 : 0};
    claim_blocks(arena, loop);
    return loop;
}

static bool is_jumped_back_to(const Block *block) {
    FOR_EACH (each, block->predecessors)
        if ((*each)->order >= block->order)
            return true;
    return false;
}

Loops find_loops(Lowering *l) {
    Map *all = NEW(l->arena, Map);
    Blocks blocks = in_reverse_postorder(l, all);
    find_dominators(blocks);
    Loops loops = {0};
    FOR_EACH (block, blocks) {
        Loop *loop = is_jumped_back_to(*block) ? loop_at(l->arena, all, *block) : NULL;
        if (loop)
            list_push(l->arena, &loops, loop);
    }
    FOR_EACH (block, blocks)
        for (Loop *loop = (*block)->loop; loop; loop = loop->outer)
            list_push(l->arena, &loop->blocks, *block);
    return loops;
}

Block *block_of(const Loop *loop, LLVMBasicBlockRef code) {
    return map_get_at(loop->all_blocks, code);
}

bool loop_holds(const Loop *loop, LLVMBasicBlockRef code) {
    const Block *block = block_of(loop, code);
    const Loop *own = block ? block->loop : NULL;
    while (own && own != loop)
        own = own->outer;
    return own;
}

bool varies(const Loop *loop, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && loop_holds(loop, LLVMGetInstructionParent(value));
}

LLVMValueRef back_edge(const Loop *loop) {
    return LLVMGetBasicBlockTerminator(loop->latch->code);
}

LLVMValueRef incoming(const Loop *loop, LLVMValueRef phi, bool is_carried) {
    LLVMBasicBlockRef from = (is_carried ? loop->latch : loop->preheader)->code;
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from)
        i++;
    return LLVMGetIncomingValue(phi, i);
}
