// ruda_scan against a plain reference, for every operation and dtype over seeded random layouts.
#include "elements.h"
#include "scan_layouts.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const ruda_op ops[] = {RUDA_SUM, RUDA_PROD, RUDA_MIN, RUDA_MAX};
enum { DTYPES = RUDA_F64, OPS = LENGTH(ops) };

typedef struct {
    ruda_op op;
    ruda_dtype in, out;
    unsigned flags;
    bool in_place;
    Layout layout;
} Case;

// Products are of powers of two, and so exact. Extremes drift, so that they keep changing along a line.
static double random_float(Random *random, ruda_op op, bool rare, double drift) {
    static const double oddities[] = {NAN, INFINITY, -INFINITY};
    double sign = one_in(random, 2) ? 1 : -1;
    if (op == RUDA_PROD)
        return rare ? ldexp(sign, one_in(random, 2) ? 1 : -1) : sign;
    if (rare && one_in(random, 4))
        return oddities[random_between(random, 0, LENGTH(oddities) - 1)];
    return random_real(random, -1, 1) + (op == RUDA_SUM ? 0 : drift);
}

static uint64_t random_integer(Random *random, const Case *c, bool rare) {
    if (c->in == RUDA_BOOL)
        return c->op == RUDA_SUM && c->out != RUDA_BOOL ? one_in(random, 2)
                                                        : rare != (c->op == RUDA_PROD || c->op == RUDA_MIN);
    return random_bits(random) | (c->op == RUDA_PROD && !rare); // few even factors, or the product would soon be 0
}

static void *random_input(Random *random, const Case *c) {
    size_t size = ruda_dtype_size(c->in);
    int64_t span = c->layout.in.span;
    char *data = malloc(span * size);
    double slope = random_real(random, -50, 50) / (double)span;
    for (int64_t at = 0; at < span; at++) {
        bool rare = random_between(random, 0, c->layout.count) == 0;
        if (is_float(c->in)) {
            store_float(c->in, data, at, random_float(random, c->op, rare, slope * (double)at));
        } else {
            uint64_t bits = random_integer(random, c, rare);
            memcpy(data + (at * size), &bits, size);
        }
    }
    return data;
}

static Number greatest(ruda_dtype dtype) {
    if (dtype == RUDA_BOOL)
        return 1;
    return is_float(dtype) ? INFINITY : ldexpl(1, (8 * (int)ruda_dtype_size(dtype)) - is_signed(dtype)) - 1;
}

static Number identity(const Case *c) {
    if (c->op == RUDA_MIN)
        return greatest(c->out);
    if (c->op == RUDA_MAX)
        return is_float(c->out) || is_signed(c->out) ? -greatest(c->out) - 1 : 0;
    return c->op == RUDA_PROD;
}

static Number combine(const Case *c, Number a, Number b) {
    if (c->op == RUDA_MIN || c->op == RUDA_MAX)
        return isnan(a) || (c->op == RUDA_MIN ? a < b : a > b) ? a : b;
    if (is_float(c->out))
        return c->op == RUDA_SUM ? a + b : a * b;
    Number result = wrap(c->out, c->op == RUDA_SUM ? bits_of(a) + bits_of(b) : bits_of(a) * bits_of(b));
    return c->out == RUDA_BOOL ? result != 0 : result;
}

// A tree sum's bound, and the rounding of a narrow output.
static Number tolerance(const Case *c, Number want, Number magnitudes, int64_t count) {
    if (c->op != RUDA_SUM || !is_float(c->in))
        return 0;
    int depth = 64 - __builtin_clzll(count);
    Number adding = 4 * depth * magnitudes * (c->in == RUDA_F64 ? DBL_EPSILON : FLT_EPSILON);
    if (c->out == RUDA_F16)
        return adding + (fabsl(want) * 0x1p-11) + 0x1p-25;
    return c->out == RUDA_BF16 ? adding + (fabsl(want) * 0x1p-8) : adding;
}

// Each output that it has checked is overwritten with DEVICE_FILL.
static void check_line(const Case *c, const void *input, char *out, int64_t number) {
    Line line = line_of(&c->layout, number, c->flags);
    size_t size = ruda_dtype_size(c->out);
    Number upto = identity(c);
    Number magnitudes = 0;
    for (int64_t i = 0; i < c->layout.count; i++, line.at += line.step, line.out_at += line.out_step) {
        Number x = load(c->in, input, line.at);
        Number before = upto;
        upto = combine(c, upto, x);
        magnitudes += isfinite(x) ? fabsl(x) : 0;
        Number want = c->flags & RUDA_SCAN_EXCLUSIVE ? before : upto;
        Number got = load(c->out, out, line.out_at);
        if (isfinite(want) ? !(fabsl(got - want) <= tolerance(c, want, magnitudes, i + 1))
            : isnan(want)  ? !isnan(got)
                           : got != want)
            ck_abort_msg("op %d of %s into %s, flags %u%s, %s: line %ld has %Lg at %ld, not %Lg", c->op,
                         ruda_dtype_name(c->in), ruda_dtype_name(c->out), c->flags, c->in_place ? ", in place" : "",
                         describe_layout(&c->layout), (long)number, got, (long)i, want);
        memset(out + (line.out_at * size), DEVICE_FILL, size);
    }
}

static void check_gaps(const Case *c, const unsigned char *input, const unsigned char *out) {
    for (size_t i = 0; i < c->layout.out.span * ruda_dtype_size(c->out); i++)
        if (out[i] != DEVICE_FILL && !(c->in_place && out[i] == input[i]))
            ck_abort_msg("%s: byte %zu is no element of the output, but was written", describe_layout(&c->layout), i);
}

static void check_case(Random *random, Case c) {
    void *input = random_input(random, &c);
    void *in_buffer = place_view(&c.layout.in, c.in, input);
    void *out_buffer = c.in_place ? in_buffer : place_view(&c.layout.out, c.out, NULL);
    if (c.in_place)
        c.layout.out = c.layout.in;
    OK(ruda_scan(stream, c.op, &c.layout.in.tensor, &c.layout.out.tensor, c.layout.axis, c.flags));
    void *out = fetch_view(&c.layout.out, out_buffer);
    for (int64_t line = 0; line < c.layout.outputs; line++)
        check_line(&c, input, out, line);
    check_gaps(&c, input, out);
    if (!c.in_place)
        device_free(in_buffer);
    free(input);
    free(out);
}

static Case random_case(Random *random, ruda_op op, ruda_dtype dtype) {
    Case c = {.op = op, .in = dtype, .out = dtype, .flags = (unsigned)random_between(random, 0, 3)};
    if ((op == RUDA_SUM || op == RUDA_PROD) && dtype != RUDA_F64 && one_in(random, 3)) {
        ruda_dtype integer = is_signed(dtype) || dtype == RUDA_BOOL ? RUDA_I64 : RUDA_U64;
        c.out = is_float(dtype) ? RUDA_F32 : integer;
    }
    c.in_place = c.out == c.in && one_in(random, 4);
    return c;
}

TEST_LOOP(random_layouts, DTYPES) {
    Random random = {500 + _i};
    for (int round = 0; round < (device_is_gpu() ? 40 : 12) * OPS; round++) {
        Case c = random_case(&random, ops[round % OPS], RUDA_BOOL + _i);
        c.layout = random_scan_layout(&random, device_is_gpu() || round % 5 == 0 ? 1 << 17 : 1 << 14, c.in_place);
        check_case(&random, c);
    }
}

TEST_LOOP(each_routine, LENGTH(listed_shapes)) {
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_BF16, RUDA_I8, RUDA_I32, RUDA_F64};
    ListedShape shape = listed_shapes[_i];
    if (shape.for_gpu && !device_is_gpu())
        SKIP("too large to emulate");
    Random random = {900 + _i};
    for (unsigned round = 0; round < (shape.for_gpu ? 2 : 8); round++) {
        Case c = random_case(&random, round < 6 ? RUDA_SUM : RUDA_MAX, dtypes[round % LENGTH(dtypes)]);
        c.flags = round * 3 % 4;
        c.in_place = c.out == c.in && round % 3 == 0 && !shape.transposed && !shape.shift;
        c.layout = listed_layout(shape);
        check_case(&random, c);
    }
}
