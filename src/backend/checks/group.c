// Checks in straight-line code. A run of them gets one test, so that its loads can issue together.
//
//     head:  what came before; the claims of the whole run
//     fast:  the run, with plain accesses        slow:  the run as it was
//     block: what comes after
//
// A run ends at a check whose condition is not known at its start, such as that of `x[columns[j]]`.
#include "backend/checks/internal.h"

enum {
    MAX_CLAIMS = 20,  // their operands are all in registers at once
    MAX_GAP = 96,     // instructions between two checks, which are all copied
    MAX_HOISTED = 12, // the depth of what is computed early for a claim
    MIN_NARROWED = 3, // claims on one limit that repay narrowing it
};

typedef struct {
    Lowering *l;
    LLVMBasicBlockRef block, head, fast;
    Claims claims;
    Map assumed; // a value -> what it is if the claims hold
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
    Claims claims = claims_of(group->l, LLVMGetOperand(call, 0), NULL);
    FOR_EACH (claim, claims)
        if (!hoist(group, claim->base, MAX_HOISTED) || !hoist(group, claim->limit, MAX_HOISTED))
            return false;
    FOR_EACH (claim, claims)
        claims_add(group->l->arena, &group->claims, *claim);
    return true;
}

static const char closed[] = "ruda-closed";

// A check that has its branch already is known to fail.
bool is_open(LLVMValueRef instruction) {
    return is_guarded(instruction) && !has_condition(instruction, false) &&
           !LLVMGetCallSiteStringAttribute(instruction, IR_FUNCTION, closed, sizeof closed - 1);
}

void close_check(Lowering *l, LLVMValueRef call) {
    LLVMAddCallSiteAttribute(call, IR_FUNCTION,
                             LLVMCreateStringAttribute(l->context, closed, sizeof closed - 1, "", 0));
}

static LLVMValueRef next_open(LLVMBasicBlockRef block) {
    LLVMValueRef each = LLVMGetFirstInstruction(block);
    for (int gap = 0; gap < MAX_GAP && can_be_copied(each); gap++, each = LLVMGetNextInstruction(each))
        if (is_open(each))
            return each;
    return NULL;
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

static bool is_settled(const Group *group, LLVMValueRef choice) {
    return LLVMIsASelectInst(choice) && claims_imply(group->l, group->claims, LLVMGetOperand(choice, 0), NULL);
}

// A failed check gives a stand-in, such as a tensor's offset that is out of range. If the claims hold, it needs no
// choosing: not in the fast copy, and not in the test, where the check's own claim stands beside those that use it.
static LLVMValueRef assumed(Group *group, LLVMValueRef value, int depth) {
    Lowering *l = group->l;
    if (!value || depth == 0 || !LLVMIsAInstruction(value) || LLVMIsALoadInst(value) || !is_pure(value) ||
        is_late(group, value))
        return value;
    LLVMValueRef *known = (LLVMValueRef *)map_slot_at(l->arena, &group->assumed, value);
    if (*known)
        return *known;
    if (is_settled(group, value))
        return *known = assumed(group, LLVMGetOperand(value, 1), depth - 1);
    *known = value;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = assumed(group, LLVMGetOperand(value, i), depth - 1);
        if (operand == LLVMGetOperand(value, i))
            continue;
        *known = *known == value ? copy_without_flags(value) : *known;
        LLVMSetOperand(*known, i, operand);
    }
    if (*known != value)
        append(l, *known, group->head);
    return *known;
}

static void assume_operands(Group *group) {
    FOR_EACH_INSTRUCTION (each, group->fast) {
        if (is_settled(group, each))
            LLVMSetOperand(each, 0, ir_int(group->l->i1, true));
        for (int i = 0; i < LLVMGetNumOperands(each); i++)
            LLVMSetOperand(each, i, assumed(group, LLVMGetOperand(each, i), MAX_HOISTED));
    }
}

static LLVMValueRef test_claims(Group *group) {
    Lowering *l = group->l;
    Claims claims = {0};
    FOR_EACH (each, group->claims) {
        Claim claim = *each;
        claim.base = assumed(group, claim.base, MAX_HOISTED);
        claim.limit = assumed(group, claim.limit, MAX_HOISTED);
        claims_add(l->arena, &claims, claim);
    }
    LLVMPositionBuilderAtEnd(l->builder, group->head);
    Test test = {.l = l};
    FOR_EACH (claim, claims) {
        uint32_t sharing = 0;
        FOR_EACH (other, claims)
            sharing += claim->limit && other->limit == claim->limit;
        LLVMValueRef limit = sharing >= MIN_NARROWED ? narrow_limit(l, claim, claim->limit) : claim->limit;
        test_claim(&test, claim, (Interval){claim->base, claim->base}, limit);
    }
    return test_result(&test);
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
    assume_operands(&group);
    ir_branch_likely(l, test_claims(&group), group.fast, slow);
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
