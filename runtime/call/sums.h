// Whether a number is a sum of bounded multiples of some steps: what an overlap of strided views comes down to.
#pragma once

#include <ruda/runtime.h>

#include <stdint.h>

enum { MAX_TERMS = (2 * RUDA_MAX_RANK) + 1 };

// From 0 to `most` times `step`.
typedef struct Term {
    uint64_t step, most;
} Term;

// Its greatest value must fit in 64 bits.
typedef struct Sum {
    int count;
    Term terms[MAX_TERMS]; // by rising step
} Sum;

typedef enum Verdict { VERDICT_NO, VERDICT_YES, VERDICT_TOO_HARD } Verdict;

void ruda_sum_add(Sum *sum, uint64_t step, uint64_t most);

// Whether it can have a value from `low` to `high`. It has room for one more term.
Verdict ruda_sum_reaches(Sum sum, uint64_t low, uint64_t high);
