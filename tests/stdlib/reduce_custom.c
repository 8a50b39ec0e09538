// std::reduce with users' own operators, at each of its three levels.
#include "reduce_custom.h"
#include "reduce_layouts.h"

#include <math.h>

enum { BASE = 1000003, SCALE = -3, MOST_ELEMENTS = 1 << 17 };

static void *random_bytes(Random *random, size_t count) {
    uint8_t *bytes = malloc(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(random);
    return bytes;
}

// The dot product with `weights`, or the digest if there are none.
static uint32_t expected(const Layout *layout, const uint16_t *x, const uint32_t *weights, int64_t output) {
    uint32_t total = 0;
    for (int64_t i = 0; i < layout->count; i++) {
        uint32_t element = x[input_position(layout, output, i)];
        total = weights ? total + (element * weights[i]) : (total * BASE) + (element ^ (uint32_t)i);
    }
    return weights ? total * (uint32_t)SCALE : total + (uint32_t)layout->count;
}

static void check_random_case(Random *random, const uint32_t *weights, const int32_t *device_weights) {
    Layout layout = random_layout(random, MOST_ELEMENTS);
    uint16_t *x = random_bytes(random, layout.in.span * sizeof *x);
    void *in = place_view(&layout.in, RUDA_U16, x);
    void *out = place_view(&layout.out, RUDA_U32, NULL);
    reduce_custom_Dot dot = {SCALE, device_weights, layout.count};
    if (weights)
        OK(reduce_custom_dot(stream, dot, &layout.in.tensor, &layout.out.tensor, layout.axis));
    else
        OK(reduce_custom_digest(stream, &layout.in.tensor, &layout.out.tensor, layout.axis));
    uint32_t *result = fetch_view(&layout.out, out);
    for (int64_t output = 0; output < layout.outputs; output++)
        if (result[output_position(&layout, output)] != expected(&layout, x, weights, output))
            ck_abort_msg("%s output %ld is wrong", describe_layout(&layout), (long)output);
    device_free(in);
    free(result);
    free(x);
}

TEST(operands_keep_their_order) {
    Random random = {1};
    for (int round = 0; round < 300; round++)
        check_random_case(&random, NULL, NULL);
}

// The operator's own accesses are checked, so an index past the axis would be a fault.
TEST(an_operator_can_hold_a_value_and_a_slice) {
    Random random = {2};
    uint32_t *weights = random_bytes(&random, MOST_ELEMENTS * sizeof *weights);
    const int32_t *device_weights = upload(weights, MOST_ELEMENTS * sizeof *weights);
    for (int round = 0; round < 300; round++)
        check_random_case(&random, weights, device_weights);
    free(weights);
}

enum { ROWS = 6, COLUMNS = 1000 };

// Of the points (row, column) of a matrix whose rows and columns lie in the given ranges.
static void expect_moment(const int32_t *got, int first_row, int rows, int first_column, int columns) {
    int32_t row_sum = rows * (first_row + first_row + rows - 1) / 2;
    int32_t column_sum = columns * (first_column + first_column + columns - 1) / 2;
    int32_t wanted[] = {row_sum * columns, column_sum * rows, row_sum * column_sum};
    ck_assert_mem_eq(got, wanted, sizeof wanted);
}

// The second time the points lie at an address that suits their fields, but is no multiple of their size.
TEST_LOOP(elements_and_results_can_be_structs, 2) {
    static int32_t words[1 + (2 * ROWS * COLUMNS)];
    static int32_t moments[COLUMNS][3];
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        words[_i + (2 * i)] = i / COLUMNS;
        words[_i + (2 * i) + 1] = i % COLUMNS;
    }
    ruda_tensor in = {(int32_t *)upload(words, sizeof words) + _i, RUDA_OPAQUE, 2, {ROWS, COLUMNS}, {COLUMNS, 1}};
    ruda_tensor out = {device_alloc(sizeof moments), RUDA_OPAQUE, 2, {1, 1}, {1, 1}};
    OK(reduce_custom_moments_of_all(stream, &in, &out));
    download(moments, out.data, sizeof moments);
    expect_moment(moments[0], 0, ROWS, 0, COLUMNS);
    out.shape[1] = COLUMNS;
    OK(reduce_custom_moments_into(stream, &in, &out));
    download(moments, out.data, sizeof moments);
    for (int column = 0; column < COLUMNS; column++)
        expect_moment(moments[column], 0, ROWS, column, 1);
}

TEST_LOOP(a_plane_combines_the_units_that_take_part, 4) {
    enum { UNITS = 109 };
    Random random = {_i};
    bool takes_part[UNITS];
    uint32_t result[UNITS];
    uint32_t width = 0;
    for (int unit = 0; unit < UNITS; unit++)
        takes_part[unit] = one_in(&random, 1 + (_i * _i));
    uint32_t *out = device_alloc(sizeof result);
    uint32_t *plane_dim = device_alloc(sizeof width);
    OK(reduce_custom_digest_planes(stream, grid_of(1, UNITS), upload(takes_part, UNITS), UNITS, out, UNITS, plane_dim,
                                   1));
    download(result, out, sizeof result);
    download(&width, plane_dim, sizeof width);
    for (uint32_t unit = 0; unit < UNITS; unit++) {
        uint32_t wanted = 0;
        for (uint32_t other = 0; other < UNITS; other++)
            if (takes_part[other] && other / width == unit / width)
                wanted = (wanted * BASE) + other;
        if (takes_part[unit])
            ck_assert_uint_eq(result[unit], wanted);
    }
}

TEST_LOOP(a_ruda_combines_all_its_units, 4) {
    const uint32_t units = (const uint32_t[]){1, 45, 256, 1024}[_i];
    uint32_t result[1024];
    uint32_t *out = device_alloc(sizeof result);
    OK(reduce_custom_digest_ruda(stream, grid_of(1, units), out, units));
    download(result, out, sizeof result);
    uint32_t wanted = 0;
    for (uint32_t unit = 0; unit < units; unit++)
        wanted = (wanted * BASE) + unit;
    for (uint32_t unit = 0; unit < units; unit++)
        ck_assert_uint_eq(result[unit], wanted);
}

static float reduced(bool is_variance, const float *x, int64_t count) {
    ruda_tensor in = {upload(x, count * sizeof *x), RUDA_F32, 1, {count}, {1}};
    ruda_tensor out = {device_alloc(sizeof *x), RUDA_F32, 1, {1}, {1}};
    if (is_variance)
        OK(reduce_custom_sample_variance(stream, &in, &out, 0));
    else
        OK(reduce_custom_log_sum_exp(stream, &in, &out, 0));
    float result = 0;
    download(&result, out.data, sizeof result);
    return result;
}

// In f32, neither the squares of these values nor their exponentials keep what is needed.
TEST(variance_and_log_sum_exp_survive_a_large_mean) {
    enum { COUNT = 50001, MEAN = 10000 };
    static float x[COUNT];
    double squares = 0;
    double exponentials = 0;
    for (int i = 0; i < COUNT; i++) {
        int distance = (i % 3) - 1;
        x[i] = (float)(MEAN + distance);
        squares += distance * distance;
        exponentials += exp(distance);
    }
    ck_assert_double_eq_tol(reduced(true, x, COUNT), squares / (COUNT - 1), 1e-3);
    ck_assert_double_eq_tol(reduced(false, x, COUNT), MEAN + log(exponentials), 2e-3);
}

TEST(variance_and_log_sum_exp_at_their_edges) {
    ck_assert_float_eq(reduced(true, (float[]){1, 2, 6}, 3), 7);
    ck_assert_float_eq(reduced(true, (float[]){1e30F, 1e30F}, 2), 0);
    ck_assert_float_nan(reduced(true, (float[]){5}, 1));
    ck_assert_float_eq(reduced(false, (float[]){-INFINITY, -INFINITY}, 2), -INFINITY);
    ck_assert_float_eq(reduced(false, (float[]){INFINITY, 1, INFINITY}, 3), INFINITY);
    ck_assert_float_eq(reduced(false, (float[]){-INFINITY, 2}, 2), 2);
    ck_assert_float_nan(reduced(false, (float[]){1, NAN}, 2));
}

TEST(the_plain_operators_work) {
    int8_t x[] = {5, -128, 0, 127, -128, 4};
    float y[] = {-1.5F, 8, 8};
    float wanted[] = {-128, 127, 1, -20, 1, 0, -1.5F, 1};
    float result[LENGTH(wanted)];
    float *out = device_alloc(sizeof result);
    OK(reduce_custom_summarize(stream, grid_of(1, 1), upload(x, sizeof x), LENGTH(x), upload(y, sizeof y), LENGTH(y),
                               out, LENGTH(wanted)));
    download(result, out, sizeof result);
    for (size_t i = 0; i < LENGTH(wanted); i++)
        ck_assert_float_eq(result[i], wanted[i]);
}

TEST(fast_division_is_exact) {
    enum { COUNT = 256 };
    uint64_t numbers[COUNT];
    Random random = {3};
    for (int bit = 0; bit < 64; bit++) {
        numbers[bit] = UINT64_C(1) << bit;
        numbers[64 + bit] = UINT64_MAX >> bit;
        numbers[128 + bit] = numbers[bit] + 1;
        numbers[192 + bit] = random_bits(&random) >> bit;
    }
    uint32_t wrong = 0;
    uint32_t *counter = upload(&wrong, sizeof wrong);
    OK(reduce_custom_count_wrong_divisions(stream, grid_of(1, COUNT), upload(numbers, sizeof numbers), COUNT, counter,
                                           1));
    download(&wrong, counter, sizeof wrong);
    ck_assert_uint_eq(wrong, 0);
}
