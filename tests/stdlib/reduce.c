// ruda_reduce against a plain reference, for every operation and dtype over seeded random layouts.
#include "elements.h"
#include "reduce_layouts.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { DTYPES = RUDA_F64, OPS = RUDA_ALL, MOST_ELEMENTS = 1 << 17, FILLING_ELEMENTS = 3 << 13 };

// About one element of each output is `rare`: the one that settles any and all, or that scales a product.
static double random_float(Random *random, ruda_op op, bool rare, bool with_oddities) {
    static const double oddities[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0};
    if (rare && with_oddities)
        return oddities[random_between(random, 0, LENGTH(oddities) - 1)];
    double sign = one_in(random, 2) ? 1 : -1;
    if (op == RUDA_PROD)
        return rare ? ldexp(sign, one_in(random, 2) ? 1 : -1) : sign;
    if (op == RUDA_ANY || op == RUDA_ALL)
        return rare == (op == RUDA_ANY) ? sign : sign * 0;
    return with_oddities ? sign * (double)random_between(random, 0, 2) : random_real(random, -1, 1);
}

static uint64_t random_integer(Random *random, ruda_op op, ruda_dtype dtype, bool rare, bool with_oddities) {
    uint64_t top = UINT64_C(1) << ((8 * ruda_dtype_size(dtype)) - 1);
    if (dtype == RUDA_BOOL)
        return rare != (op == RUDA_ALL || op == RUDA_PROD || op == RUDA_MIN || op == RUDA_ARGMIN);
    if (op == RUDA_ANY || op == RUDA_ALL)
        return rare == (op == RUDA_ANY) ? top >> random_between(random, 0, 7) : 0;
    if (op == RUDA_PROD)
        return random_bits(random) | !rare; // a few even factors, or the product would soon be 0
    const uint64_t limits[] = {top, top - 1, 0, UINT64_MAX};
    return with_oddities ? limits[random_between(random, 0, 3)] : random_bits(random);
}

static void *random_input(Random *random, ruda_op op, ruda_dtype dtype, const Layout *layout) {
    size_t size = ruda_dtype_size(dtype);
    char *data = malloc(layout->in.span * size);
    bool with_oddities = one_in(random, 3);
    for (int64_t at = 0; at < layout->in.span; at++) {
        bool rare = random_between(random, 0, layout->count) == 0;
        if (is_float(dtype)) {
            store_float(dtype, data, at, random_float(random, op, rare, with_oddities));
        } else {
            uint64_t bits = random_integer(random, op, dtype, rare, with_oddities);
            memcpy(data + (at * size), &bits, size);
        }
    }
    return data;
}

static ruda_dtype random_result_dtype(Random *random, ruda_op op, ruda_dtype dtype) {
    if (op == RUDA_ARGMIN || op == RUDA_ARGMAX)
        return RUDA_I64;
    if (op == RUDA_ANY || op == RUDA_ALL)
        return RUDA_BOOL;
    if (op == RUDA_MEAN && !is_float(dtype))
        return RUDA_F64;
    if (op > RUDA_MEAN || dtype == RUDA_F64 || one_in(random, 2))
        return dtype;
    if (is_float(dtype))
        return RUDA_F32;
    return is_signed(dtype) || dtype == RUDA_BOOL ? RUDA_I64 : RUDA_U64;
}

typedef struct {
    ruda_op op;
    ruda_dtype in, out;
    const Number *x;
    int64_t count;
} Row;

static Number magnitude(const Row *row, Number x) {
    return is_float(row->in) ? fabsl(x) : wrap(row->in, bits_of(fabsl(x)));
}

static Number rank_of(const Row *row, int64_t i) {
    if (row->op == RUDA_MAX_ABS)
        return magnitude(row, row->x[i]);
    return row->op == RUDA_MIN || row->op == RUDA_ARGMIN ? -row->x[i] : row->x[i];
}

static Number expected_extreme(const Row *row) {
    int64_t best = 0;
    for (int64_t i = 1; i < row->count && !isnan(row->x[best]); i++)
        if (isnan(row->x[i]) || rank_of(row, i) > rank_of(row, best))
            best = i;
    if (row->op == RUDA_ARGMIN || row->op == RUDA_ARGMAX)
        return (Number)best;
    return row->op == RUDA_MAX_ABS ? magnitude(row, row->x[best]) : row->x[best];
}

static Number expected_truth(const Row *row) {
    int64_t trues = 0;
    for (int64_t i = 0; i < row->count; i++)
        trues += row->x[i] != 0;
    return row->op == RUDA_ALL || row->op == RUDA_PROD ? trues == row->count : trues > 0;
}

static Number expected_integer(const Row *row) {
    uint64_t total = row->op == RUDA_PROD;
    for (int64_t i = 0; i < row->count; i++)
        total = row->op == RUDA_PROD ? total * bits_of(row->x[i]) : total + bits_of(row->x[i]);
    return wrap(row->out, total);
}

// The tolerance is the promised bound on a sum, and the rounding of the result.
static Number expected_float(const Row *row, Number *tolerance) {
    static const double epsilons[] = {
        [RUDA_F16] = 0x1p-10, [RUDA_BF16] = 0x1p-7, [RUDA_F32] = FLT_EPSILON, [RUDA_F64] = DBL_EPSILON};
    Number total = row->op == RUDA_PROD;
    Number sizes = 0;
    for (int64_t i = 0; i < row->count; i++) {
        total = row->op == RUDA_PROD ? total * row->x[i] : total + row->x[i];
        sizes += fabsl(row->x[i]);
    }
    Number divisor = row->op == RUDA_MEAN ? (Number)row->count : 1;
    Number bound = 4 * ceil(log2((double)row->count)) * epsilons[row->out == RUDA_F64 ? RUDA_F64 : RUDA_F32] * sizes;
    if (row->op != RUDA_PROD && isfinite(total))
        *tolerance = ((bound + (epsilons[row->out] * fabsl(total))) / divisor) + (row->out == RUDA_F16 ? 0x1p-24 : 0);
    return total / divisor;
}

static Number expected(const Row *row, Number *tolerance) {
    *tolerance = 0;
    if (row->op >= RUDA_MIN && row->op <= RUDA_ARGMAX)
        return expected_extreme(row);
    if (row->out == RUDA_BOOL)
        return expected_truth(row);
    return is_float(row->out) ? expected_float(row, tolerance) : expected_integer(row);
}

// Also overwrites each output with DEVICE_FILL.
static void check_outputs(ruda_op op, const Layout *layout, const void *input, char *result) {
    Number *x = malloc(layout->count * sizeof *x);
    Row row = {op, layout->in.tensor.dtype, layout->out.tensor.dtype, x, layout->count};
    size_t size = ruda_dtype_size(row.out);
    for (int64_t output = 0; output < layout->outputs; output++) {
        for (int64_t i = 0; i < layout->count; i++)
            x[i] = load(row.in, input, input_position(layout, output, i));
        Number tolerance = 0;
        Number wanted = expected(&row, &tolerance);
        Number got = load(row.out, result, output_position(layout, output));
        if (got != wanted && !(isnan(got) && isnan(wanted)) && !(fabsl(got - wanted) <= tolerance))
            ck_abort_msg("operation %d, %s to %s, %s output %ld is %.20Lg, not %.20Lg", op, ruda_dtype_name(row.in),
                         ruda_dtype_name(row.out), describe_layout(layout), (long)output, got, wanted);
        memset(result + (output_position(layout, output) * size), DEVICE_FILL, size);
    }
    free(x);
}

static void check_gaps(const Layout *layout, const char *result) {
    for (size_t i = 0; i < layout->out.span * ruda_dtype_size(layout->out.tensor.dtype); i++)
        if ((uint8_t)result[i] != DEVICE_FILL)
            ck_abort_msg("%s byte %zu between the outputs was written", describe_layout(layout), i);
}

static void check_random_case(Random *random, ruda_op op, ruda_dtype dtype, Layout layout) {
    void *input = random_input(random, op, dtype, &layout);
    void *in = place_view(&layout.in, dtype, input);
    void *out = place_view(&layout.out, random_result_dtype(random, op, dtype), NULL);
    OK(ruda_reduce(stream, op, &layout.in.tensor, &layout.out.tensor, layout.axis, 0));
    char *result = fetch_view(&layout.out, out);
    check_outputs(op, &layout, input, result);
    check_gaps(&layout, result);
    device_free(in);
    free(result);
    free(input);
}

TEST_LOOP(matches_the_reference, DTYPES) {
    Random random = {_i + 1};
    for (ruda_op op = RUDA_SUM; op <= OPS; op++) {
        bool is_common = op == RUDA_SUM || op == RUDA_MAX || op == RUDA_ARGMAX;
        for (int round = 0; round < (is_common ? 40 : 10); round++) {
            int64_t most = one_in(&random, 3) ? MOST_ELEMENTS : MOST_ELEMENTS / 16;
            check_random_case(&random, op, RUDA_BOOL + _i, random_layout(&random, most));
        }
    }
}

// Tensors with little work for each multiprocessor have a kernel of their own, and on a large card most of those above
// do.
TEST_LOOP(matches_the_reference_with_the_device_full, DTYPES) {
    static const ruda_op ops[] = {RUDA_SUM, RUDA_MAX, RUDA_ARGMAX};
    int64_t fewest = (int64_t)ruda_device_describe(device)->multiprocessors * FILLING_ELEMENTS;
    Random random = {DTYPES + _i + 1};
    for (size_t round = 0; round < 2 * LENGTH(ops); round++) {
        Layout layout;
        do
            layout = random_layout(&random, 2 * fewest);
        while (layout.outputs * layout.count < fewest);
        check_random_case(&random, ops[round % LENGTH(ops)], RUDA_BOOL + _i, layout);
    }
}
