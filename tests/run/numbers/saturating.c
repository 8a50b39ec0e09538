// Saturating sums and differences stop at both ends of every integer type's range.
#include "saturating.h"
#include "support/lanes.h"

static __int128 clamped(const NumberType *type, __int128 exact) {
    if (exact < least_integer(type))
        return least_integer(type);
    return exact > greatest_integer(type) ? greatest_integer(type) : exact;
}

static void expect_clamping(Pair *p) {
    EXPECT_INT(p, clamped(p->type, p->a + p->b));
    EXPECT_INT(p, clamped(p->type, p->a - p->b));
}

TEST_LOOP(agrees_with_exact_arithmetic, FIRST_FLOAT) {
    check_family(saturating_run, _i, expect_clamping);
}
