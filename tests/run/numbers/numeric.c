// Each numeric type's constants, and the casts between any two.
#include "numeric.h"
#include "support/lanes.h"
#include "support/log.h"

TEST_LOOP(constants_follow_from_the_format, TYPE_COUNT) {
    const NumberType *type = &types[_i];
    double most = type->digits ? greatest_float(type) : (double)greatest_integer(type);
    double least = type->digits ? -most : (double)least_integer(type);
    OK(numeric_limits(stream, ONE_UNIT, _i, LOG));
    if (type->digits)
        LOGGED(type->bits, 1, 1, least, most, least, most, 100, type->digits, ldexp(1, 1 - type->digits),
               ldexp(1, 2 - type->max_exponent), INFINITY, -INFINITY, NAN, float_of(type, float_bits(type, M_PI)));
    else
        LOGGED(type->bits, type->is_signed, 0, least, most, least, most, 100);
}

static __int128 saturated(const NumberType *to, double value) {
    if (value >= (double)greatest_integer(to))
        return greatest_integer(to);
    if (value <= (double)least_integer(to))
        return least_integer(to);
    return isnan(value) ? 0 : (__int128)value;
}

// No edge value is near enough to a tie for the way through a double to matter.
static void expect_casts(Pair *p) {
    bool from_float = p->type->digits;
    for (p->type = types; p->type < types + TYPE_COUNT; p->type++) {
        if (p->type->digits)
            EXPECT_FLOAT(p, from_float ? p->x : (double)p->a);
        else
            EXPECT_INT(p, from_float ? saturated(p->type, p->x) : p->a);
    }
}

TEST_LOOP(casts_agree_with_c, TYPE_COUNT) {
    uint64_t x[EDGES], got[EDGES][TYPE_COUNT], *out = device_alloc(sizeof got);
    for (int i = 0; i < EDGES; i++)
        x[i] = edge(&types[_i], i);
    OK(numeric_casts(stream, grid_of(1, EDGES), _i, upload(x, sizeof x), EDGES, out, sizeof got / sizeof *out));
    download(got, out, sizeof got);
    for (int i = 0; i < EDGES; i++) {
        Pair pair = pair_of(&types[_i], 1, x[i], 0, got[i]);
        expect_casts(&pair);
    }
}

static const float tf32_cases[][2] = {
    {0x1.004p0F, 0x1.004p0F},
    {0x1.001fp0F, 1},
    {0x1.002p0F, 0x1.004p0F},
    {-0x1.002p100F, -0x1.004p100F},
    {0x1.fffp127F, INFINITY},
    {INFINITY, INFINITY},
    {NAN, NAN},
};

TEST_LOOP(tf32_keeps_eleven_digits, LENGTH(tf32_cases)) {
    OK(numeric_reduced(stream, ONE_UNIT, tf32_cases[_i][0], LOG));
    LOGGED(tf32_cases[_i][1], tf32_cases[_i][0] * 2);
}
