// Accuracy where the data is awkward: large means, and parts that overflow though the whole does not.
#include "accuracy.h"
#include "elements.h"

#include <math.h>
#include <ruda/std.h>

static Number result_at(ruda_dtype dtype, const void *data, int64_t at) {
    double bits = 0;
    download(&bits, (const char *)data + (at * ruda_dtype_size(dtype)), ruda_dtype_size(dtype));
    return load(dtype, &bits, 0);
}

// Distances from the first element are exact in a Number.
static Number exact_variance(ruda_dtype dtype, const void *x, int64_t count) {
    Number first = load(dtype, x, 0), sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++)
        sum += load(dtype, x, i) - first;
    for (int64_t i = 0; i < count; i++) {
        Number distance = load(dtype, x, i) - first - (sum / (Number)count);
        squares += distance * distance;
    }
    return squares / (Number)count;
}

static void expect_near(Number got, Number wanted, Number tolerance) {
    ck_assert_msg(fabsl(got - wanted) <= tolerance * fabsl(wanted), "%.17Lg is not %.17Lg", got, wanted);
}

static void check_variance(ruda_dtype dtype, const void *host, int64_t count) {
    size_t size = ruda_dtype_size(dtype);
    void *x = upload(host, count * size), *out = device_alloc(count * size);
    ruda_tensor input = vector_of(x, dtype, count, 1), total = vector_of(out, dtype, 1, 1);
    Number wanted = exact_variance(dtype, host, count);
    OK((dtype == RUDA_F32 ? accuracy_variance : accuracy_variance_f64)(stream, &input, &total, 0));
    expect_near(result_at(dtype, out, 0), wanted, dtype == RUDA_F32 ? 1e-5 : 1e-12);
    if (dtype == RUDA_F32) {
        ruda_tensor running = vector_of(out, dtype, count, 1);
        OK(accuracy_running_variance(stream, &input, &running, 0));
        expect_near(result_at(dtype, out, count - 1), wanted, 1e-5);
        expect_near(result_at(dtype, out, count / 2), exact_variance(dtype, host, (count / 2) + 1), 1e-5);
    }
    device_free(x);
    device_free(out);
}

TEST(variance_keeps_its_digits_at_any_mean) {
    check_variance(RUDA_F32, (float[]){1e8F, 1e8F + 8, 1e8F + 16}, 3);
    const int64_t counts[] = {5, 4096, device_is_gpu() && !strstr(device_name, "hip") ? 3000001 : 40001};
    double *host = malloc(counts[2] * sizeof *host);
    Random random = {7};
    for (int form = 0; form < 2 * 2 * 3 * 4; form++) {
        ruda_dtype dtype = form % 2 ? RUDA_F64 : RUDA_F32;
        bool is_sorted = form / 2 % 2;
        int64_t count = counts[form / 4 % 3];
        double mean = (const double[]){0, -1e3, 1e6, 4e7}[form / 12];
        for (int64_t i = 0; i < count; i++) {
            int64_t place = is_sorted ? i : random_between(&random, 0, count - 1);
            store_float(dtype, host, i, mean + (4.0 * (double)place / (double)count));
        }
        check_variance(dtype, host, count);
    }
    free(host);
}

TEST(a_product_with_a_zero_is_zero_though_the_rest_overflows) {
    enum { COUNT = 200 };
    float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)i;
    float *out = floats(1, COUNT);
    ruda_tensor x = vector_of(upload(host, sizeof host), RUDA_F32, COUNT, 1);
    ruda_tensor total = vector_of(out, RUDA_F32, 1, 1), running = vector_of(out, RUDA_F32, COUNT, 1);
    OK(ruda_reduce(stream, RUDA_PROD, &x, &total, 0, 0));
    ck_assert(result_at(RUDA_F32, out, 0) == 0);
    OK(ruda_scan(stream, RUDA_PROD, &x, &running, 0, 0));
    for (int i = 0; i < COUNT; i++)
        ck_assert(result_at(RUDA_F32, out, i) == 0);
}

TEST(a_sum_of_finite_numbers_is_never_nan) {
    if (!device_is_cpu())
        SKIP("only the CPU guards sums");
    enum { COUNT = 4096 };
    static float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = i < COUNT / 2 ? 0x1p127F : -0x1p127F;
    float *out = floats(1, COUNT);
    ruda_tensor x = vector_of(upload(host, sizeof host), RUDA_F32, COUNT, 1);
    ruda_tensor total = vector_of(out, RUDA_F32, 1, 1), running = vector_of(out, RUDA_F32, COUNT, 1);
    OK(ruda_reduce(stream, RUDA_SUM, &x, &total, 0, 0));
    ck_assert(!isnan(result_at(RUDA_F32, out, 0)));
    OK(ruda_scan(stream, RUDA_SUM, &x, &running, 0, 0));
    download(host, out, sizeof host);
    for (int i = 0; i < COUNT; i++)
        ck_assert(!isnan(host[i]));
}

TEST(zeros_add_up_as_in_numpy) {
    float *out = floats(1, 3);
    ruda_tensor x = vector_of(floats(-0.0F, 3), RUDA_F32, 3, 1);
    ruda_tensor total = vector_of(out, RUDA_F32, 1, 1), running = vector_of(out, RUDA_F32, 3, 1);
    OK(ruda_reduce(stream, RUDA_SUM, &x, &total, 0, 0));
    ck_assert(!signbit(result_at(RUDA_F32, out, 0)));
    OK(ruda_scan(stream, RUDA_SUM, &x, &running, 0, 0));
    ck_assert(signbit(result_at(RUDA_F32, out, 0)) && signbit(result_at(RUDA_F32, out, 2)));
}

TEST(log_sum_exp_keeps_a_small_rest) {
    float *out = floats(1, 1);
    OK(accuracy_log_sum_exp(stream, grid_of(1, 1), 0, -20, out, 1));
    expect_near(result_at(RUDA_F32, out, 0), 2.0611537e-9, 1e-6);
}

TEST(windows_of_one_buffer_are_refused_where_they_meet) {
    float *a = floats(1, 25);
    ruda_tensor upper = {a + 1, RUDA_F32, 2, {4, 4}, {5, 1}}, lower = {a + 5, RUDA_F32, 2, {4, 4}, {5, 1}};
    FAILS(ruda_scan(stream, RUDA_SUM, &upper, &lower, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "overlap");
    ruda_tensor all = vector_of(a, RUDA_F32, 25, 1);
    FAILS(accuracy_scan_into_mirror(stream, &all), RUDA_ERROR_INVALID_ARGUMENT, "overlap");
    ruda_tensor left = {a, RUDA_F32, 2, {5, 2}, {5, 1}}, right = {a + 2, RUDA_F32, 2, {5, 2}, {5, 1}};
    OK(ruda_scan(stream, RUDA_SUM, &left, &right, 0, 0));
    ck_assert(result_at(RUDA_F32, a, 23) == 5);
}

TEST(variance_and_log_sum_exp_reach_c) {
    const float x[] = {1, 2, 6, 1000, 1000, 1000};
    float got[2];
    ruda_tensor in = matrix_of(upload(x, sizeof x), RUDA_F32, 2, 3);
    ruda_tensor out = matrix_of(device_alloc(sizeof got), RUDA_F32, 2, 1);
    OK(ruda_var(stream, &in, &out, 1, 1, 0));
    download(got, out.data, sizeof got);
    ck_assert(fabsf(got[0] - 7) < 1e-5F && got[1] == 0);
    OK(ruda_logsumexp(stream, &in, &out, -1, 0));
    download(got, out.data, sizeof got);
    ck_assert_double_eq_tol(got[0], log(exp(1) + exp(2) + exp(6)), 1e-5);
    ck_assert_double_eq_tol(got[1], 1000 + log(3), 1e-4);
    FAILS(ruda_var(stream, &in, &out, 2, 1, 0), RUDA_ERROR_INVALID_ARGUMENT, "axis");
    in.dtype = RUDA_I32;
    FAILS(ruda_logsumexp(stream, &in, &out, 1, 0), RUDA_ERROR_UNSUPPORTED, "takes floats");
}
