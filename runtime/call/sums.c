// A bounded linear Diophantine equation, solved by splitting it.
//
// The terms are cut into the smaller and the larger steps. The share of the total that falls to the smaller ones is a
// multiple of their common divisor, and leaves a multiple of the others'. Views cut from one array have a cut that
// leaves only a share or two to try. In general the problem is NP-complete, so the search has a budget.
#include "call/sums.h"

#include "internal.h"

enum { MAX_TRIES = 1 << 18 };

// The shares to try: `count` of them, `spacing` apart.
typedef struct Cut {
    int at;
    uint64_t first, spacing, count;
} Cut;

static uint64_t gcd(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Of `a` modulo `modulus`, with which it has no common divisor.
static uint64_t inverse(uint64_t a, uint64_t modulus) {
    __int128 factor = 0, next_factor = 1;
    for (uint64_t rest = modulus, next_rest = a % modulus; next_rest;) {
        __int128 following = factor - ((__int128)(rest / next_rest) * next_factor);
        uint64_t following_rest = rest % next_rest;
        factor = next_factor, next_factor = following;
        rest = next_rest, next_rest = following_rest;
    }
    return (uint64_t)(factor < 0 ? factor + modulus : factor);
}

// One term that covers the values of all these, and perhaps more.
static Term hull(const Term *terms, int count) {
    uint64_t step = terms[0].step, reach = 0;
    for (int i = 0; i < count; i++) {
        step = gcd(terms[i].step, step);
        reach += terms[i].step * terms[i].most;
    }
    return (Term){step, reach / step};
}

static Cut cut_at(const Term *terms, int count, int at, uint64_t total) {
    Term small = hull(terms, at), large = hull(terms + at, count - at);
    uint64_t common = gcd(small.step, large.step), period = large.step / common, reach = large.step * large.most;
    // In steps of the smaller terms:
    uint64_t least = total > reach ? divide_up(total - reach, small.step) : 0;
    uint64_t most = min_u64(small.most, total / small.step);
    uint64_t residue = (uint64_t)((unsigned __int128)(total / common) * inverse(small.step / common, period) % period);
    uint64_t ahead = residue >= least % period ? residue - (least % period) : period - ((least % period) - residue);
    if (total % common || least > most || ahead > most - least)
        return (Cut){0};
    return (Cut){at, (least + ahead) * small.step, period * small.step, ((most - least - ahead) / period) + 1};
}

static Verdict solve(const Term *terms, int count, uint64_t total, uint64_t *tries) {
    if (count == 1)
        return total % terms->step == 0 && total / terms->step <= terms->most ? VERDICT_YES : VERDICT_NO;
    Cut cut = cut_at(terms, count, 1, total);
    for (int at = 2; at < count && cut.count; at++) {
        Cut other = cut_at(terms, count, at, total);
        cut = other.count < cut.count ? other : cut;
    }
    for (uint64_t i = 0; i < cut.count; i++) {
        if (++*tries > MAX_TRIES)
            return VERDICT_TOO_HARD;
        uint64_t share = cut.first + (i * cut.spacing);
        Verdict verdict = solve(terms, cut.at, share, tries);
        if (verdict == VERDICT_YES)
            verdict = solve(terms + cut.at, count - cut.at, total - share, tries);
        if (verdict != VERDICT_NO)
            return verdict;
    }
    return VERDICT_NO;
}

void ruda_sum_add(Sum *sum, uint64_t step, uint64_t most) {
    if (!step || !most)
        return;
    int at = sum->count++;
    for (; at > 0 && sum->terms[at - 1].step > step; at--)
        sum->terms[at] = sum->terms[at - 1];
    sum->terms[at] = (Term){step, most};
}

// A term whose values fill the gaps between those of a larger one makes one term with it.
static bool absorb(Sum *sum, Term larger) {
    for (int i = 0; i < sum->count; i++) {
        Term *term = &sum->terms[i];
        if (larger.step % term->step == 0 && (larger.step / term->step) - 1 <= term->most) {
            term->most += larger.step / term->step * larger.most;
            return true;
        }
    }
    return false;
}

Verdict ruda_sum_reaches(Sum sum, uint64_t low, uint64_t high) {
    if (!sum.count)
        return low == 0 ? VERDICT_YES : VERDICT_NO;
    // One more term makes up the way from any value in the range to the highest.
    uint64_t step = hull(sum.terms, sum.count).step, first = divide_up(low, step), last = high / step, tries = 0;
    if (first > last)
        return VERDICT_NO;
    ruda_sum_add(&sum, step, last - first);
    Sum merged = {0};
    for (int i = 0; i < sum.count; i++)
        if (!absorb(&merged, sum.terms[i]))
            merged.terms[merged.count++] = sum.terms[i];
    return solve(merged.terms, merged.count, last * step, &tries);
}
