// Operations of two operands, on scalars and lane by lane. vector.c has `dot`.
#include "binary.h"
#include "support/lanes.h"

enum { LOOSE_ULPS = 16 };

static __int128 lesser(__int128 a, __int128 b) {
    return a < b ? a : b;
}

static __int128 greater(__int128 a, __int128 b) {
    return a > b ? a : b;
}

static void expect_divisions(Pair *p) {
    __int128 divisor = p->b ? p->b : 5;
    EXPECT_INT(p, p->a / divisor);
    EXPECT_INT(p, p->a % divisor);
    EXPECT_INT(p, ((p->a % divisor) + divisor) % divisor);
}

static void expect_methods(Pair *p) {
    uint64_t a = p->a_bits, b = p->b_bits;
    EXPECT_INT(p, ((a + b) * a) - b);
    EXPECT_INT(p, a << 3 | a >> (p->type->bits - 3));
    EXPECT_INT(p, a >> 1 | a << (p->type->bits - 1));
    EXPECT_INT(p, a);
    EXPECT_INT(p, 1);
    EXPECT_INT(p, (__int128)(a * a * a * a * a));
}

static void expect_integers(Pair *p) {
    unsigned __int128 product = (unsigned __int128)p->a * p->b;
    uint64_t count = p->b_bits % p->type->bits;
    EXPECT_INT(p, p->a + p->b);
    EXPECT_INT(p, p->a - p->b);
    EXPECT_INT(p, product);
    EXPECT_INT(p, lesser(p->a, p->b));
    EXPECT_INT(p, greater(p->a, p->b));
    EXPECT_INT(p, lesser(greater(p->a, 2), 7));
    EXPECT_INT(p, p->a & p->b);
    EXPECT_INT(p, p->a | p->b);
    EXPECT_INT(p, p->a ^ p->b);
    EXPECT_INT(p, p->a_bits << count);
    EXPECT_INT(p, p->a >> count);
    EXPECT_INT(p, product >> p->type->bits);
    expect_divisions(p);
    expect_methods(p);
}

// C leaves the order of the two zeros open.
static double float_min(double x, double y) {
    return x == y && signbit(x) ? x : x == y ? y : fmin(x, y);
}

static double floored_remainder(double x, double y) {
    double rest = fmod(x, y);
    return copysign(rest != 0 && signbit(rest) != signbit(y) ? rest + y : rest, y);
}

static void expect_maths(Pair *p) {
    EXPECT_NEAR(p, pow(p->x, p->y), LOOSE_ULPS);
    EXPECT_NEAR(p, pow(p->x, -3), LOOSE_ULPS);
    EXPECT_NEAR(p, atan2(p->x, p->y), LOOSE_ULPS);
    EXPECT_NEAR(p, hypot(p->x, p->y), LOOSE_ULPS);
    EXPECT_NEAR(p, 1 / hypot(p->x, p->y), LOOSE_ULPS);
}

static void expect_floats(Pair *p) {
    bool has_maths = p->type->bits == 32 && p->width == 2;
    EXPECT_FLOAT(p, p->x + p->y);
    EXPECT_FLOAT(p, p->x - p->y);
    EXPECT_FLOAT(p, p->x * p->y);
    EXPECT_FLOAT(p, float_min(p->x, p->y));
    EXPECT_FLOAT(p, -float_min(-p->x, -p->y));
    EXPECT_FLOAT(p, isnan(p->x) ? NAN : fmin(fmax(p->x, 2), 7));
    EXPECT_FLOAT(p, p->x / p->y);
    EXPECT_FLOAT(p, fma(p->x, p->y, p->x));
    if (p->width == 1 || has_maths) {
        EXPECT_FLOAT(p, fmod(p->x, p->y));
        EXPECT_FLOAT(p, floored_remainder(p->x, p->y));
    }
    if (has_maths)
        expect_maths(p);
}

TEST_LOOP(agrees_with_c, TYPE_COUNT) {
    check_family(binary_run, _i, _i < FIRST_FLOAT ? expect_integers : expect_floats);
}
