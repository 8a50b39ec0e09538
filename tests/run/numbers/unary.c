// Operations of one operand, on scalars and lane by lane. vector.c has those across lanes.
#include "unary.h"
#include "support/lanes.h"

enum { LOOSE_ULPS = 16 };

static void expect_integers(Pair *p) {
    int bits = p->type->bits;
    uint64_t word = p->a_bits, reversed = 0;
    for (int i = 0; i < bits; i++)
        reversed |= (word >> i & 1) << (bits - 1 - i);
    EXPECT_INT(p, p->a < 0 ? -p->a : p->a);
    EXPECT_INT(p, -p->a);
    EXPECT_INT(p, ~p->a);
    EXPECT_INT(p, reversed);
    EXPECT_COUNT(p, __builtin_popcountll(word));
    EXPECT_COUNT(p, word ? __builtin_clzll(word) - (64 - bits) : bits);
    EXPECT_COUNT(p, word ? __builtin_ctzll(word) : bits);
    EXPECT_COUNT(p, word ? __builtin_ctzll(word) + 1 : 0);
}

static void expect_maths(Pair *p) {
    double (*const functions[])(double) = {exp,  log,  log1p, erf,  sin,  cos,   tan,   asin,
                                           acos, atan, sinh,  cosh, tanh, asinh, acosh, atanh};
    for (size_t i = 0; i < LENGTH(functions); i++)
        EXPECT_NEAR(p, functions[i](p->x), LOOSE_ULPS);
}

static void expect_floats(Pair *p) {
    EXPECT_FLOAT(p, fabs(p->x));
    EXPECT_FLOAT(p, -p->x);
    EXPECT_FLOAT(p, floor(p->x));
    EXPECT_FLOAT(p, ceil(p->x));
    EXPECT_FLOAT(p, trunc(p->x));
    EXPECT_FLOAT(p, nearbyint(p->x));
    EXPECT_FLOAT(p, sqrt(p->x));
    EXPECT_FLOAT(p, 1 / p->x);
    EXPECT_NEAR(p, 1 / sqrt(p->x), 1);
    EXPECT_NEAR(p, p->x * 180 / M_PI, 1);
    EXPECT_NEAR(p, p->x * M_PI / 180, 1);
    EXPECT_COUNT(p, isnan(p->x) != 0);
    EXPECT_COUNT(p, isinf(p->x) != 0);
    if (p->type->bits == 32 && p->width == 2)
        expect_maths(p);
}

TEST_LOOP(agrees_with_c, TYPE_COUNT) {
    check_family(unary_run, _i, _i < FIRST_FLOAT ? expect_integers : expect_floats);
}
