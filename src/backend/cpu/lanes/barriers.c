// Barriers. A ruda's gangs take turns on one thread, each as far as its next barrier.
//
// There the gang's function stores what is still needed in its frame, and returns the barrier's number as its state.
// Given that state again, it jumps from its entry to just after the barrier, and loads it all back.
#include "backend/cpu/lanes/internal.h"

// What takes no more instructions than this to compute from the parameters is not stored.
enum { MAX_REMADE_DEPTH = 5 };

typedef struct {
    LLVMValueRef call;
    LLVMBasicBlockRef after;
} Barrier;

typedef LIST(const Barrier *) Barriers;

typedef struct {
    Gang *g;
    LLVMValueRef frame;
    uint64_t bytes;
    Map resumes; // a barrier's `after` -> the Barrier
    Map visits;  // a block -> the latest value that was live at its start
} Split;

static LLVMValueRef take_room(Split *s, uint64_t bytes, uint64_t align) {
    Lowering *l = s->g->l;
    uint64_t offset = (s->bytes + align - 1) / align * align;
    s->bytes = offset + bytes;
    LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(s->g->function)));
    return ir_offset(l, s->frame, offset);
}

// ---- Liveness

static void mark_live_in(Split *s, LLVMValueRef value, LLVMBasicBlockRef block, Barriers *crossed) {
    Arena *arena = s->g->l->arena;
    LIST(LLVMBasicBlockRef) open = {0};
    list_push(arena, &open, block);
    while (open.count > 0) {
        block = open.items[--open.count];
        void **visit = map_slot_at(arena, &s->visits, block);
        if (block == LLVMGetInstructionParent(value) || *visit == value)
            continue;
        *visit = value;
        if (map_get_at(&s->resumes, block))
            list_push(arena, crossed, map_get_at(&s->resumes, block));
        for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use; use = LLVMGetNextUse(use))
            list_push(arena, &open, LLVMGetInstructionParent(LLVMGetUser(use)));
    }
}

// A phi uses its operand at the end of the block that it comes from.
static LLVMValueRef place_of_use(LLVMValueRef user, unsigned operand) {
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
}

typedef struct {
    LLVMValueRef user;
    unsigned operand;
} Use;

typedef LIST(Use) Uses;

static Uses uses_in_other_blocks(Arena *arena, LLVMValueRef value) {
    Uses uses = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        Use found = {LLVMGetUser(use), 0};
        while (LLVMGetOperandUse(found.user, found.operand) != use)
            found.operand++;
        if (LLVMGetInstructionParent(place_of_use(found.user, found.operand)) != LLVMGetInstructionParent(value))
            list_push(arena, &uses, found);
    }
    return uses;
}

// ---- Values that cross

static bool is_in_entry(LLVMValueRef value) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
    return block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
}

static bool can_be_remade(const Split *s, LLVMValueRef value, int depth) {
    if (!LLVMIsAInstruction(value) || is_in_entry(value))
        return true;
    if (depth == 0 || LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind ||
        !(can_widen(value) || reads_launch(s->g->function, value)))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (!can_be_remade(s, LLVMGetOperand(value, i), depth - 1))
            return false;
    return true;
}

static LLVMValueRef remake(Split *s, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || is_in_entry(value))
        return value;
    LLVMValueRef *operands = NEW_ARRAY(s->g->l->arena, LLVMValueRef, operand_count(value));
    for (unsigned i = 0; i < operand_count(value); i++)
        operands[i] = remake(s, LLVMGetOperand(value, i));
    return copy_instruction(s->g, value, operands);
}

typedef struct {
    LLVMValueRef value, variable;
    Uses uses;
    Barriers crossed;
} Crossing;

static void carry_across(Split *s, const Crossing *crossing) {
    Lowering *l = s->g->l;
    LLVMTypeRef type = LLVMTypeOf(crossing->value);
    uint64_t size = ir_size(l, type), align = size >= REGISTER_BYTES ? REGISTER_BYTES : sizeof(uint64_t);
    LLVMValueRef room = can_be_remade(s, crossing->value, MAX_REMADE_DEPTH) ? NULL : take_room(s, size, align);
    FOR_EACH (barrier, crossing->crossed) {
        LLVMPositionBuilderBefore(l->builder, (*barrier)->call);
        if (room)
            ir_store(l, LLVMBuildLoad2(l->builder, type, crossing->variable, ""), room, align);
        LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction((*barrier)->after));
        LLVMBuildStore(l->builder, room ? ir_load(l, type, room, align) : remake(s, crossing->value),
                       crossing->variable);
    }
}

// Other blocks read it from a variable, which its own block and each resumption write.
static void read_from_variable(Split *s, const Crossing *crossing) {
    LLVMBuilderRef builder = s->g->l->builder;
    LLVMValueRef value = crossing->value, next = LLVMGetNextInstruction(value);
    while (LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    LLVMPositionBuilderBefore(builder, next);
    LLVMBuildStore(builder, value, crossing->variable);
    FOR_EACH (use, crossing->uses) {
        LLVMPositionBuilderBefore(builder, place_of_use(use->user, use->operand));
        LLVMSetOperand(use->user, use->operand, LLVMBuildLoad2(builder, LLVMTypeOf(value), crossing->variable, ""));
    }
}

static void carry_values(Split *s) {
    Lowering *l = s->g->l;
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(s->g->function);
    LIST(Crossing) crossings = {0};
    for (LLVMBasicBlockRef block = LLVMGetNextBasicBlock(entry); block; block = LLVMGetNextBasicBlock(block)) {
        FOR_EACH_INSTRUCTION (each, block) {
            Crossing crossing = {.value = each, .uses = uses_in_other_blocks(l->arena, each)};
            FOR_EACH (use, crossing.uses)
                mark_live_in(s, each, LLVMGetInstructionParent(place_of_use(use->user, use->operand)),
                             &crossing.crossed);
            if (crossing.crossed.count)
                list_push(l->arena, &crossings, crossing);
        }
    }
    FOR_EACH (crossing, crossings) {
        LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(entry));
        crossing->variable = LLVMBuildAlloca(l->builder, LLVMTypeOf(crossing->value), "");
        carry_across(s, crossing);
    }
    FOR_EACH (crossing, crossings)
        read_from_variable(s, crossing);
}

// ---- The function

static Barriers find_barriers(Split *s) {
    Arena *arena = s->g->l->arena;
    Barriers barriers = {0};
    FOR_EACH_BLOCK (block, s->g->function) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block), call = LLVMGetPreviousInstruction(end);
        if (!call || !(ir_calls(call, CALL_BARRIER) || ir_calls(call, CALL_YIELD)))
            continue;
        Barrier *barrier = arena_copy(arena, &(Barrier){call, LLVMGetSuccessor(end, 0)}, sizeof *barrier);
        *map_slot_at(arena, &s->resumes, barrier->after) = barrier;
        list_push(arena, &barriers, barrier);
    }
    return barriers;
}

static void move_arrays_to_frame(Split *s) {
    Lowering *l = s->g->l;
    LLVMValueRef next = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(s->g->function));
    for (LLVMValueRef each = next; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (!LLVMIsAAllocaInst(each) || !LLVMHasMetadata(each))
            continue;
        LLVMReplaceAllUsesWith(each, take_room(s, ir_size(l, LLVMGetAllocatedType(each)), FRAME_ALIGN));
        LLVMInstructionEraseFromParent(each);
    }
}

static void dispatch(Split *s, Barriers barriers) {
    Lowering *l = s->g->l;
    LLVMValueRef start = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(s->g->function));
    LLVMPositionBuilderBefore(l->builder, start);
    LLVMValueRef choice =
        LLVMBuildSwitch(l->builder, LLVMGetLastParam(s->g->function), LLVMGetSuccessor(start, 0), barriers.count);
    LLVMInstructionEraseFromParent(start);
    for (uint32_t i = 0; i < barriers.count; i++) {
        LLVMValueRef call = barriers.items[i]->call;
        LLVMValueRef state = ir_i32(l, STATE_NEW + 1 + i + (ir_calls(call, CALL_YIELD) ? STATE_YIELDED : 0));
        LLVMAddCase(choice, state, barriers.items[i]->after);
        LLVMInstructionEraseFromParent(LLVMGetNextInstruction(call));
        LLVMPositionBuilderAtEnd(l->builder, LLVMGetInstructionParent(call));
        LLVMBuildRet(l->builder, state);
        LLVMInstructionEraseFromParent(call);
    }
}

uint64_t split_at_barriers(Gang *g) {
    Split s = {.g = g, .frame = LLVMGetParam(g->function, UNIT_PARAMS + 1), .bytes = sizeof(uint32_t)};
    Barriers barriers = find_barriers(&s);
    move_arrays_to_frame(&s);
    carry_values(&s);
    dispatch(&s, barriers);
    return (s.bytes + FRAME_ALIGN - 1) / FRAME_ALIGN * FRAME_ALIGN;
}
