// What the passes over checks share.
#pragma once

#include "backend/checks/checks.h"
#include "lower/guarded.h"
#include "lower/ir.h"

typedef LIST(LLVMValueRef) Values;

// ---- claims.c

// `base + offset < limit`, unsigned, for each offset from `least` to `most`. Any other condition is a claim with no
// `limit`, whose `base` must hold.
typedef struct {
    LLVMValueRef base, limit;
    int64_t least, most;
    bool may_equal; // `<=`
} Claim;

typedef LIST(Claim) Claims;

// The least and the greatest value of an integer, unsigned.
typedef struct {
    LLVMValueRef low, high;
} Interval;

// A conjunction that is being built at the builder's position.
typedef struct {
    Lowering *l;
    LLVMValueRef holds; // NULL while it is empty
} Test;

// Adds the parts of a conjunction, or with `is_negated` those of a disjunction, to `parts`.
void split_condition(Arena *arena, LLVMValueRef condition, bool is_negated, Values *parts);
// An `add`, or an `or` that LLVM knows to be one.
bool is_sum(LLVMValueRef value);
Claims claims_of(Lowering *l, LLVMValueRef condition);
// Widens a claim that differs only in its offsets, if there is one.
void claims_add(Arena *arena, Claims *claims, Claim claim);
void test_that(Test *test, LLVMValueRef condition);
void test_order(Test *test, LLVMValueRef low, LLVMValueRef high);
// Adds what implies `claim`, given where its base lies and the least that its limit can be.
void test_claim(Test *test, const Claim *claim, Interval base, LLVMValueRef limit);

// ---- copies.c

// Calls `pass` on each block, and gives whether any call was true. Blocks that it adds must go before its own.
bool for_each_block(Lowering *l, bool (*pass)(Lowering *l, LLVMBasicBlockRef block));
// Whether it can stand on both sides of a branch on which units may differ.
bool can_be_copied(LLVMValueRef instruction);
// Whether it can be computed earlier in its block.
bool is_pure(LLVMValueRef instruction);
bool is_used_outside(LLVMValueRef instruction); // of its block
void move_to_end(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block);
// A new, empty block that takes over the branches to `block`.
LLVMBasicBlockRef block_before(Lowering *l, LLVMBasicBlockRef block);
// Fills `slow` with a copy of `fast`. Both lead to `after`, where phis are made for what is used later.
void copy_block(Lowering *l, LLVMBasicBlockRef fast, LLVMBasicBlockRef slow, LLVMBasicBlockRef after);

// ---- interval.c

// A loop of one block, and the test that is being built before it.
typedef struct {
    Lowering *l;
    LLVMBasicBlockRef block;
    LLVMValueRef branch;
    bool exits_if_true, has_checks, has_loads;
    uint32_t size;
    Test test;
} Loop;

// What a phi gets from the turn before, or else on entry.
LLVMValueRef incoming(const Loop *loop, LLVMValueRef phi, bool is_carried);
// Adds to the test what implies the claim in every turn. False, with the test as it was, if nothing does.
bool test_all_turns(Loop *loop, const Claim *claim);
// A phi that rises by a constant to a bound, or NULL.
LLVMValueRef find_counter(const Loop *loop);
// To within one; 0 if it is not known.
uint64_t constant_turns(const Loop *loop, LLVMValueRef counter);
// Adds to the test that the counter never wraps, and gives the loop's condition for that case; NULL if it is the same.
LLVMValueRef test_plain_bound(Loop *loop, LLVMValueRef counter);
