// Comparisons go by the operands' signedness, lane by lane, and a bool casts to 0 or 1.
#include "comparison.h"
#include "support/lanes.h"

static void expect_comparisons(Pair *p) {
    bool is_float = p->type->digits;
    bool less = is_float ? p->x < p->y : p->a < p->b;
    bool equal = is_float ? p->x == p->y : p->a == p->b;
    bool greater = is_float ? p->x > p->y : p->a > p->b;
    EXPECT_COUNT(p, equal);
    EXPECT_COUNT(p, !equal);
    EXPECT_COUNT(p, less);
    EXPECT_COUNT(p, less || equal);
    EXPECT_COUNT(p, greater);
    EXPECT_COUNT(p, greater || equal);
    if (is_float)
        EXPECT_FLOAT(p, p->x < 2);
    else
        EXPECT_INT(p, p->a < 2);
}

TEST_LOOP(agrees_with_c, TYPE_COUNT) {
    check_family(comparison_run, _i, expect_comparisons);
}
