// Checks in straight-line code. A run of them gets one test, so that its loads can issue together.
//
//     head:  what came before; the claims of the whole run
//     fast:  the run, with plain accesses        slow:  the run as it was
//     block: what comes after
//
// A run ends at a check whose condition is not known at its start, such as that of `x[columns[j]]`.
#include "backend/checks/internal.h"

enum {
    MAX_CLAIMS = 24,  // their operands are all in registers at once
    MAX_GAP = 96,     // instructions between two checks, which are all copied
    MAX_HOISTED = 12, // the depth of what is computed early for a claim
};

typedef struct {
    Lowering *l;
    LLVMBasicBlockRef block, head, fast;
    Claims claims;
} Group;

static bool has_condition(LLVMValueRef instruction, bool bit) {
    LLVMValueRef condition = LLVMGetOperand(instruction, 0);
    return LLVMIsAConstantInt(condition) && LLVMIsNull(condition) != bit;
}

static bool prune_block(Lowering *l, LLVMBasicBlockRef block) {
    bool has_changed = false;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (is_guarded(each) && has_condition(each, true)) {
            guarded_assume(l, each);
            has_changed = true;
        }
    }
    return has_changed;
}

bool checks_prune(Lowering *l) {
    return for_each_block(l, prune_block);
}

static bool is_late(const Group *group, LLVMValueRef value) {
    LLVMBasicBlockRef block = value && LLVMIsAInstruction(value) ? LLVMGetInstructionParent(value) : NULL;
    return block == group->block || block == group->fast;
}

// Moves what computes `value` to the head. On failure, some of its operands may have moved, which does no harm.
static bool hoist(const Group *group, LLVMValueRef value, int depth) {
    if (!is_late(group, value))
        return true;
    if (depth == 0 || !is_pure(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!hoist(group, LLVMGetOperand(value, i), depth - 1))
            return false;
    move_to_end(group->l, value, group->head);
    return true;
}

static bool join_group(Group *group, LLVMValueRef call) {
    Claims claims = claims_of(group->l, LLVMGetOperand(call, 0));
    FOR_EACH (claim, claims)
        if (!hoist(group, claim->base, MAX_HOISTED) || !hoist(group, claim->limit, MAX_HOISTED))
            return false;
    FOR_EACH (claim, claims)
        claims_add(group->l->arena, &group->claims, *claim);
    return true;
}

// A check that has its branch already is known to fail.
static bool is_open(LLVMValueRef instruction) {
    return is_guarded(instruction) && !has_condition(instruction, false);
}

static LLVMValueRef next_open(LLVMBasicBlockRef block) {
    LLVMValueRef each = LLVMGetFirstInstruction(block);
    for (int gap = 0; gap < MAX_GAP && can_be_copied(each); gap++, each = LLVMGetNextInstruction(each))
        if (is_open(each))
            return each;
    return NULL;
}

static void move_up_to(Lowering *l, LLVMValueRef end, LLVMBasicBlockRef to) {
    LLVMBasicBlockRef from = LLVMGetInstructionParent(end);
    while (LLVMGetFirstInstruction(from) != end)
        move_to_end(l, LLVMGetFirstInstruction(from), to);
}

static void gather(Group *group) {
    for (LLVMValueRef call = next_open(group->block);
         call && group->claims.count < MAX_CLAIMS && join_group(group, call); call = next_open(group->block))
        move_up_to(group->l, LLVMGetNextInstruction(call), group->fast);
    // Later code would otherwise see a phi of two copies, and learn nothing about an index or an address from it.
    for (LLVMValueRef each = LLVMGetFirstInstruction(group->fast), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (is_used_outside(each))
            hoist(group, each, MAX_HOISTED);
    }
}

// Only the first fault is reported, so a check that repeats an earlier one has nothing to add.
static void drop_repeats(Lowering *l, LLVMBasicBlockRef slow) {
    Map seen = {0};
    for (LLVMValueRef each = LLVMGetFirstInstruction(slow), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        void **earlier = is_check(each) ? map_slot_at(l->arena, &seen, LLVMGetOperand(each, 0)) : NULL;
        if (earlier && *earlier)
            LLVMInstructionEraseFromParent(each);
        else if (earlier)
            *earlier = each;
    }
}

static void assume_all(Lowering *l, LLVMBasicBlockRef fast) {
    for (LLVMValueRef each = LLVMGetFirstInstruction(fast), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (is_open(each))
            guarded_assume(l, each);
    }
}

// A load that needs no check should issue with those that do.
static LLVMValueRef earliest_load(LLVMValueRef first) {
    LLVMValueRef found = first, each = LLVMGetPreviousInstruction(first);
    for (int gap = 1; gap < MAX_GAP && each && can_be_copied(each) && !is_guarded(each) && !LLVMIsAPHINode(each);
         gap++, each = LLVMGetPreviousInstruction(each))
        found = LLVMIsALoadInst(each) ? each : found;
    return found;
}

static void make_group(Lowering *l, LLVMValueRef first) {
    Group group = {.l = l, .block = LLVMGetInstructionParent(first)};
    group.head = block_before(l, group.block);
    group.fast = LLVMInsertBasicBlockInContext(l->context, group.block, "");
    LLVMBasicBlockRef slow = LLVMInsertBasicBlockInContext(l->context, group.block, "");
    move_up_to(l, earliest_load(first), group.head);
    if (!join_group(&group, first))
        move_up_to(l, first, group.head);
    gather(&group);
    LLVMPositionBuilderAtEnd(l->builder, group.fast);
    LLVMBuildBr(l->builder, group.block);
    copy_block(l, group.fast, slow, group.block);
    drop_repeats(l, slow);
    assume_all(l, group.fast);

    LLVMPositionBuilderAtEnd(l->builder, group.head);
    Test test = {l, NULL};
    FOR_EACH (claim, group.claims)
        test_claim(&test, claim, (Interval){claim->base, claim->base}, claim->limit);
    ir_branch_likely(l, test.holds, group.fast, slow);
}

static bool group_block(Lowering *l, LLVMBasicBlockRef block) {
    bool has_changed = false;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;) {
        bool starts = is_open(each);
        if (starts)
            make_group(l, each);
        has_changed |= starts;
        each = starts ? LLVMGetFirstInstruction(block) : LLVMGetNextInstruction(each);
    }
    return has_changed;
}

bool checks_group(Lowering *l) {
    bool has_pruned = checks_prune(l);
    return for_each_block(l, group_block) || has_pruned;
}

static bool finish_block(Lowering *l, LLVMBasicBlockRef block) {
    LLVMValueRef unreported = NULL;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block), next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (is_check(each)) {
            list_push(l->arena, &l->checks, check_site(each));
            if (unreported)
                check_absorb(l, unreported, each);
            unreported = each;
        } else if (is_guarded(each)) {
            guarded_expand(l, each);
        } else if (!can_be_copied(each)) {
            unreported = NULL;
        }
    }
    return true;
}

void checks_finish(Lowering *l) {
    checks_prune(l);
    for_each_block(l, finish_block);
}
