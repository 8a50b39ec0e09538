// What the passes over checks share.
#pragma once

#include "backend/checks/checks.h"
#include "lower/guarded.h"
#include "lower/ir.h"

typedef LIST(LLVMValueRef) Values;

// ---- claims.c

// `base + offset < limit`, unsigned, for each offset from `least` to `most`. The base may be narrower than the limit:
// the sum wraps in its own width, and is then extended. Any other condition is a claim with no `limit`, whose `base`
// must hold.
typedef struct {
    LLVMValueRef base, limit;
    int64_t least, most;
    bool may_equal;     // `<=`
    bool is_signed;     // the sum is extended with its sign
    LLVMValueRef guard; // it is claimed only where this holds; NULL for everywhere
} Claim;

typedef LIST(Claim) Claims;

// The integers that are passed in counting up from `low` to `high`, which may wrap on the way.
typedef struct {
    LLVMValueRef low, high;
} Interval;

// A conjunction whose parts are being built at the builder's position.
typedef struct {
    Lowering *l;
    Values parts;
} Test;

// Adds the parts of a conjunction, or with `is_negated` those of a disjunction, to `parts`.
void split_condition(Arena *arena, LLVMValueRef condition, bool is_negated, Values *parts);
// An `add`, or an `or` that LLVM knows to be one.
bool is_sum(LLVMValueRef value);
LLVMIntPredicate negated_predicate(LLVMIntPredicate predicate);
Claims claims_of(Lowering *l, LLVMValueRef condition, LLVMValueRef guard);
// Widens a claim that differs only in its offsets, if there is one.
void claims_add(Arena *arena, Claims *claims, Claim claim);
bool claims_imply(Lowering *l, Claims known, LLVMValueRef condition, LLVMValueRef guard);
bool claims_refute(Claims known, LLVMValueRef comparison);
void test_that(Test *test, LLVMValueRef condition);
void test_order(Test *test, LLVMValueRef low, LLVMValueRef high);
// Adds what implies `claim`, given where its base lies and the least that its limit can be.
void test_claim(Test *test, const Claim *claim, Interval base, LLVMValueRef limit);
// The limit in the width of a narrower base, which then takes half the instructions to compare.
LLVMValueRef narrow_limit(Lowering *l, const Claim *claim, LLVMValueRef limit);
LLVMValueRef test_result(const Test *test);

// ---- group.c

// A check or guarded access that may still get a fast path; and what keeps one from that.
bool is_open(LLVMValueRef instruction);
void close_check(Lowering *l, LLVMValueRef call);

// ---- nest.c

typedef struct Block Block;
typedef struct Loop Loop;
typedef LIST(Block *) Blocks;
typedef LIST(Loop *) Loops;

struct Block {
    LLVMBasicBlockRef code;
    uint32_t order; // in reverse postorder
    Blocks predecessors;
    Block *dominator;
    Loop *loop; // the innermost that holds it
};

// A natural loop with one way in and one way back.
struct Loop {
    const Map *all_blocks; // of its function: LLVMBasicBlockRef -> Block
    Block *preheader, *header, *latch;
    Blocks blocks; // in order, with those of inner loops
    Loop *outer;
    uint32_t depth;
    uint64_t growth; // the instructions that flattening its inner loops adds
};

// The loops of `l->function`, each before those inside it.
Loops find_loops(Lowering *l);
bool dominates(const Block *a, const Block *b);
// NULL for one that was added since, or is never reached.
Block *block_of(const Loop *loop, LLVMBasicBlockRef code);
bool loop_holds(const Loop *loop, LLVMBasicBlockRef code);
bool varies(const Loop *loop, LLVMValueRef value);
LLVMValueRef back_edge(const Loop *loop);
// What a phi of the header gets from the turn before, or else on entry.
LLVMValueRef incoming(const Loop *loop, LLVMValueRef phi, bool is_carried);

// ---- copies.c

// Calls `pass` on each block, and gives whether any call was true. Blocks that it adds must go before its own.
bool for_each_block(Lowering *l, bool (*pass)(Lowering *l, LLVMBasicBlockRef block));
// The same for each function that has checks, or that nobody has tuned.
bool for_each_checked_function(Lowering *l, bool (*pass)(Lowering *l));
Values instructions_where(Lowering *l, bool (*is_wanted)(LLVMValueRef instruction)); // of `l->function`
// Whether it can stand on both sides of a branch on which units may differ.
bool can_be_copied(LLVMValueRef instruction);
// Whether it can be computed earlier in its block.
bool is_pure(LLVMValueRef instruction);
bool is_used_outside(LLVMValueRef instruction);                              // of its block
void append(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block); // one that is in no block
void move_to_end(Lowering *l, LLVMValueRef instruction, LLVMBasicBlockRef block);
void move_up_to(Lowering *l, LLVMValueRef end, LLVMBasicBlockRef to); // all that is before `end` in its block
// A new, empty block that takes over the branches to `block`.
LLVMBasicBlockRef block_before(Lowering *l, LLVMBasicBlockRef block);
// Fills `slow` with a copy of `fast`. Both lead to `after`, where phis are made for what is used later.
void copy_block(Lowering *l, LLVMBasicBlockRef fast, LLVMBasicBlockRef slow, LLVMBasicBlockRef after);
// For other operands, of which what LLVM knew of the original may not hold.
LLVMValueRef copy_without_flags(LLVMValueRef instruction);
// Copies a loop whose values are used outside it only by the phis at its exits. Nothing leads to the copy yet.
Map copy_loop(Lowering *l, const Loop *loop);
LLVMBasicBlockRef copied_block(const Map *copies, const Block *block);

// ---- survey.c

typedef struct {
    uint32_t size, loads;
    uint32_t checks; // open ones, with their accesses
    bool has_side_exit, indexes_local;
    bool needs_plane; // its units must all take the same copy
    bool is_unique;   // it cannot be copied
} Survey;

Survey survey_loop(const Lowering *l, const Loop *loop);

// ---- unroll.c

bool wants_unrolling(const Lowering *l, const Loop *loop, const Survey *survey);

// ---- counter.c

// A phi that moves by a constant to a bound, or NULL.
LLVMValueRef find_counter(Lowering *l, const Loop *loop);
bool counts_down(const Loop *loop, LLVMValueRef counter);
// To within one; 0 if it is not known.
uint64_t constant_turns(Lowering *l, const Loop *loop, LLVMValueRef counter);
// Where a phi of `loop` lies in all the turns of `outer`, which is or holds it, if `test` passes. `low` is NULL if that
// is not known. Clears `is_exact` if the phi may stop short of the end.
Interval counter_interval(Test *test, const Loop *outer, const Loop *loop, LLVMValueRef phi, bool *is_exact);
// Adds to the test that the counter never wraps, and gives the loop's condition for that case; NULL if it is the same.
LLVMValueRef test_plain_bound(Test *test, const Loop *loop, LLVMValueRef counter);
void use_plain_bound(const Loop *loop, LLVMValueRef counter, LLVMValueRef comparison);

// ---- interval.c

// The test that is being built before a loop.
typedef struct {
    const Loop *loop;
    Test test;
    Claims tested;
    Map ranges;    // of the values met so far
    bool is_exact; // it fails only if a check would
} LoopTest;

// Adds to the test what implies the claim in every turn, if anything does.
void test_all_turns(LoopTest *all, const Claim *claim);
