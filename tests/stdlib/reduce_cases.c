// ruda_reduce on inputs where reductions are known to go wrong, and on calls that it must refuse.
#include "elements.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <ruda/std.h>
#include <stdlib.h>
#include <string.h>

// Reduces into a dense output of `outputs` elements, which keeps the axis unless it is RUDA_ALL_AXES.
static void reduce_into(void *result, ruda_dtype dtype, size_t outputs, ruda_op op, ruda_tensor in, int axis) {
    size_t bytes = outputs * ruda_dtype_size(dtype);
    ruda_tensor out = {.data = device_alloc(bytes), .dtype = dtype, .rank = axis == RUDA_ALL_AXES ? 0 : in.rank};
    int64_t stride = 1;
    for (int i = out.rank - 1; i >= 0; i--) {
        out.shape[i] = i == axis ? 1 : in.shape[i];
        out.strides[i] = stride;
        stride *= out.shape[i];
    }
    OK(ruda_reduce(stream, op, &in, &out, axis, 0));
    download(result, out.data, bytes);
    device_free(out.data);
}

static float float_of(ruda_op op, ruda_tensor in) {
    float result = 0;
    reduce_into(&result, RUDA_F32, 1, op, in, RUDA_ALL_AXES);
    return result;
}

static int64_t integer_of(ruda_op op, ruda_tensor in) {
    int64_t result = 0;
    reduce_into(&result, RUDA_I64, 1, op, in, RUDA_ALL_AXES);
    return result;
}

TEST(nan_is_never_lost) {
    float x[] = {2, NAN, 7, NAN};
    ruda_tensor in = vector_of(upload(x, sizeof x), RUDA_F32, 4, 1);
    ck_assert_float_nan(float_of(RUDA_MAX, in));
    ck_assert_float_nan(float_of(RUDA_MIN, in));
    ck_assert_float_nan(float_of(RUDA_MAX_ABS, in));
    ck_assert_int_eq(integer_of(RUDA_ARGMAX, in), 1);
    ck_assert_int_eq(integer_of(RUDA_ARGMIN, in), 1);
}

TEST(the_first_of_equals_wins) {
    enum { COUNT = 300000 };
    float x[] = {3, 8, 1, 8};
    ck_assert_int_eq(integer_of(RUDA_ARGMAX, vector_of(upload(x, sizeof x), RUDA_F32, 4, 1)), 1);
    float *far = floats(-INFINITY, COUNT);
    ck_assert_int_eq(integer_of(RUDA_ARGMAX, vector_of(far, RUDA_F32, COUNT, 1)), 0);
    OK(ruda_upload(stream, far + 70001, &x[1], sizeof(float)));
    OK(ruda_upload(stream, far + 225000, &x[1], sizeof(float)));
    ck_assert_int_eq(integer_of(RUDA_ARGMAX, vector_of(far, RUDA_F32, COUNT, 1)), 70001);
}

// Each row is all one special value, but for another at two places. The lengths reach each way to share a row.
static void check_pairs_of_specials(ruda_dtype dtype, int64_t length) {
    static const double specials[] = {-INFINITY, -2, -0x1p-24, -0.0, 0.0, 0x1p-24, 2, INFINITY, NAN, -NAN};
    enum { SPECIALS = LENGTH(specials), ROWS = SPECIALS * SPECIALS };
    int64_t place = length / 3, greatest[ROWS], least[ROWS];
    void *data = malloc(ROWS * length * sizeof(double));
    for (int64_t at = 0; at < ROWS * length; at++) {
        bool is_other = at % length == place || at % length == length - 2;
        store_float(dtype, data, at, specials[is_other ? at / length % SPECIALS : at / length / SPECIALS]);
    }
    ruda_tensor in = matrix_of(upload(data, ROWS * length * ruda_dtype_size(dtype)), dtype, ROWS, length);
    reduce_into(greatest, RUDA_I64, ROWS, RUDA_ARGMAX, in, 1);
    reduce_into(least, RUDA_I64, ROWS, RUDA_ARGMIN, in, 1);
    for (int row = 0; row < ROWS; row++) {
        double usual = specials[row / SPECIALS], other = specials[row % SPECIALS];
        bool is_first_nan = isnan(other) && !isnan(usual);
        ck_assert_int_eq(greatest[row], is_first_nan || other > usual ? place : 0);
        ck_assert_int_eq(least[row], is_first_nan || other < usual ? place : 0);
    }
    device_free(in.data);
    free(data);
}

TEST_LOOP(indices_rank_zeros_infinities_and_nans, 4) {
    static const int64_t lengths[] = {64, 1001, 8192, 40000};
    for (size_t i = 0; i < LENGTH(lengths) - !device_is_gpu(); i++)
        check_pairs_of_specials(RUDA_F16 + _i, lengths[i]);
}

TEST(an_empty_axis_gives_the_identity) {
    ruda_tensor in = matrix_of(NULL, RUDA_F32, 3, 0);
    float result[3];
    bool truths[3];
    reduce_into(result, RUDA_F32, 3, RUDA_SUM, in, 1);
    ck_assert(result[0] == 0 && result[1] == 0 && result[2] == 0);
    reduce_into(result, RUDA_F32, 3, RUDA_PROD, in, 1);
    ck_assert(result[0] == 1 && result[1] == 1 && result[2] == 1);
    reduce_into(result, RUDA_F32, 3, RUDA_MEAN, in, 1);
    ck_assert(isnan(result[0]) && isnan(result[1]) && isnan(result[2]));
    reduce_into(truths, RUDA_BOOL, 3, RUDA_ANY, in, 1);
    ck_assert(!truths[0] && !truths[1] && !truths[2]);
    reduce_into(truths, RUDA_BOOL, 3, RUDA_ALL, in, 1);
    ck_assert(truths[0] && truths[1] && truths[2]);
    ruda_tensor no_outputs = matrix_of(NULL, RUDA_F32, 1, 0);
    OK(ruda_reduce(stream, RUDA_MAX, &in, &no_outputs, 0, 0));
}

TEST(narrow_types_accumulate_widely) {
    uint16_t half = f16_from_double(1);
    reduce_into(&half, RUDA_F16, 1, RUDA_SUM, vector_of(copies_of(&half, 2, 4096), RUDA_F16, 4096, 1), 0);
    ck_assert_double_eq(f16_to_double(half), 4096);
    int8_t x[] = {90, 90, 90};
    ck_assert_int_eq(integer_of(RUDA_SUM, vector_of(upload(x, sizeof x), RUDA_I8, 3, 1)), 270);
}

TEST(a_long_column_does_not_stall) {
    enum { ROWS = 1 << 25 };
    ruda_tensor in = matrix_of(floats(1, (size_t)2 * ROWS), RUDA_F32, ROWS, 2);
    float result[2];
    reduce_into(result, RUDA_F32, 2, RUDA_SUM, in, 0);
    ck_assert(result[0] == ROWS && result[1] == ROWS);
    reduce_into(result, RUDA_F32, 2, RUDA_MEAN, in, 0);
    ck_assert(result[0] == 1 && result[1] == 1);
}

// Equal terms round the same way at each step, which is the worst case for a long chain of additions.
TEST(sums_stay_within_their_error_bound) {
    int bits = device_is_gpu() ? 28 : 22;
    int64_t count = INT64_C(1) << bits;
    float *tenths = floats(0.1F, count);
    float *sums = malloc(count / 4 * sizeof *sums);
    for (int length_bits = 2; length_bits <= bits; length_bits += length_bits < 14 ? 4 : 2) {
        int64_t length = INT64_C(1) << length_bits;
        double exact = (double)0.1F * (double)length;
        double bound = 4 * length_bits * FLT_EPSILON * exact;
        reduce_into(sums, RUDA_F32, count / length, RUDA_SUM, matrix_of(tenths, RUDA_F32, count / length, length), 1);
        ck_assert_double_eq_tol(sums[0], exact, bound);
        reduce_into(sums, RUDA_F32, count / length, RUDA_SUM, matrix_of(tenths, RUDA_F32, length, count / length), 0);
        ck_assert_double_eq_tol(sums[0], exact, bound);
    }
    free(sums);
}

TEST(strides_are_not_assumed) {
    float x[] = {1, 2, 3, 4};
    float result[] = {9, 9, 9};
    ruda_tensor in = matrix_of(upload(x, sizeof x), RUDA_F32, 2, 2);
    ruda_tensor out = {upload(result, sizeof result), RUDA_F32, 2, {2, 1}, {2, 1}};
    OK(ruda_reduce(stream, RUDA_SUM, &in, &out, 1, 0));
    download(result, out.data, sizeof result);
    ck_assert(result[0] == 3 && result[1] == 9 && result[2] == 7);

    float spaced[] = {1, 50, 2, 50, 3};
    float *data = upload(spaced, sizeof spaced);
    ck_assert_float_eq(float_of(RUDA_SUM, vector_of(data, RUDA_F32, 3, 2)), 6);
    ck_assert_float_eq(float_of(RUDA_SUM, vector_of(data + 4, RUDA_F32, 3, -2)), 6);
    ck_assert_float_eq(float_of(RUDA_SUM, vector_of(data, RUDA_F32, 3, 0)), 3);
}

TEST(vectors_may_be_misaligned) {
    float *ones = floats(1, 4100);
    float result[3];
    ck_assert_float_eq(float_of(RUDA_SUM, vector_of(ones + 1, RUDA_F32, 4099, 1)), 4099);
    reduce_into(result, RUDA_F32, 3, RUDA_SUM, matrix_of(ones, RUDA_F32, 3, 1025), 1);
    ck_assert(result[0] == 1025 && result[1] == 1025 && result[2] == 1025);
}

TEST(many_short_runs_make_one_sum) {
    enum { ROWS = 1 << 24 };
    int32_t sum = 1;
    ruda_tensor in = {copies_of(&sum, sizeof sum, (size_t)4 * ROWS), RUDA_I32, 2, {ROWS, 3}, {4, 1}};
    reduce_into(&sum, RUDA_I32, 1, RUDA_SUM, in, RUDA_ALL_AXES);
    ck_assert_int_eq(sum, 50331648);
}

// So many rudas share each output that their totals meet in two levels of groups. Twice, as the first call must leave
// the mailboxes empty.
TEST(totals_pass_through_several_levels) {
    enum { ROWS = 70001, COLUMNS = 256 };
    uint8_t *x = malloc((size_t)ROWS * COLUMNS);
    int64_t wanted[COLUMNS] = {0};
    Random random = {1};
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        x[i] = (uint8_t)random_bits(&random);
        wanted[i % COLUMNS] += x[i];
    }
    uint8_t *data = upload(x, (size_t)ROWS * COLUMNS);
    for (int skipped = 0; skipped < 2; skipped++) {
        int64_t sums[COLUMNS];
        ruda_tensor in = matrix_of(data + ((ptrdiff_t)skipped * COLUMNS), RUDA_U8, ROWS - skipped, COLUMNS);
        reduce_into(sums, RUDA_U64, COLUMNS, RUDA_SUM, in, 0);
        for (int column = 0; column < COLUMNS; column++)
            ck_assert_int_eq(sums[column], wanted[column] - (skipped ? x[column] : 0));
    }
    free(x);
}

// Zeros that cost no memory on the CPU, where nothing writes them.
static uint8_t *zero_bytes(size_t count) {
    enum { PIECE = 1 << 26 };
    if (!device_is_gpu())
        return calloc(count, 1);
    void *data = NULL;
    void *zeros = calloc(PIECE, 1);
    OK(ruda_alloc(stream, count, &data));
    for (size_t at = 0; at < count; at += PIECE)
        OK(ruda_upload(stream, (char *)data + at, zeros, count - at < PIECE ? count - at : PIECE));
    free(zeros);
    return data;
}

static void free_zero_bytes(uint8_t *zeros) {
    if (device_is_gpu())
        OK(ruda_free(stream, zeros));
    else
        free(zeros);
}

TEST(positions_have_64_bits) {
    if (strchr(device_name, ':') && !device_is_gpu())
        SKIP("a GPU's plan is too slow on the CPU at this size");
    const int64_t lengths[] = {(INT64_C(1) << 31) - 1, (INT64_C(1) << 32) - 1, (INT64_C(1) << 32) + 5};
    uint8_t *zeros = zero_bytes(lengths[2]);
    for (uint8_t i = 0; i < 3; i++) {
        uint8_t peak = i + 1;
        OK(ruda_upload(stream, zeros + lengths[i] - 1, &peak, 1));
        ck_assert_int_eq(integer_of(RUDA_ARGMAX, vector_of(zeros, RUDA_U8, lengths[i], 1)), lengths[i] - 1);
    }
    free_zero_bytes(zeros);
}

// The kernels for few elements work out offsets in 32 bits, up to a limit that these distances lie on both sides of.
TEST(few_elements_may_lie_far_apart) {
    const int64_t distances[] = {INT64_C(1) << 28, INT64_C(1) << 31, INT64_C(1) << 32};
    uint8_t *zeros; // only where they are read
    OK(ruda_alloc(stream, distances[2] + 1, (void **)&zeros));
    for (uint8_t i = 0; i < 3; i++) {
        uint8_t peak = i + 1;
        for (int64_t at = 0; at < distances[i]; at += distances[i] / 32)
            OK(ruda_upload(stream, zeros + at, &(uint8_t){0}, 1));
        OK(ruda_upload(stream, zeros + distances[i], &peak, 1));
        for (int64_t steps = 2; steps <= 32; steps *= 16) {
            int64_t stride = distances[i] / steps;
            ck_assert_int_eq(integer_of(RUDA_ARGMAX, vector_of(zeros, RUDA_U8, steps + 1, stride)), steps);
            uint8_t copies[33];
            reduce_into(copies, RUDA_U8, steps + 1, RUDA_MAX,
                        (ruda_tensor){zeros, RUDA_U8, 2, {steps + 1, 1}, {stride, 1}}, 1);
            ck_assert_int_eq(copies[steps], peak);
        }
    }
    OK(ruda_free(stream, zeros));
}

TEST(reruns_give_the_same_bits) {
    int64_t count = device_is_gpu() ? 1 << 24 : 1 << 20;
    ruda_tensor in = vector_of(floats(0.1F, count), RUDA_F32, count, 1);
    float first = float_of(RUDA_SUM, in);
    for (int run = 0; run < (device_is_gpu() ? 100 : 10); run++)
        ck_assert_float_eq(float_of(RUDA_SUM, in), first);
}

enum { THREADS = 4, CALLS = 20, SHARED_COUNT = 1 << 18 };

typedef struct {
    ruda_stream *stream;
    float *ones, *sums;
    ruda_status status;
} Caller;

static void *call_many_times(void *argument) {
    Caller *caller = argument;
    for (int i = 0; i < CALLS && caller->status == RUDA_OK; i++) {
        ruda_tensor in = vector_of(caller->ones, RUDA_F32, SHARED_COUNT - i, 1);
        ruda_tensor out = vector_of(caller->sums + i, RUDA_F32, 1, 1);
        caller->status = ruda_reduce(caller->stream, RUDA_SUM, &in, &out, 0, 0);
    }
    return NULL;
}

TEST(threads_and_streams_keep_their_scratch_apart) {
    ruda_stream *other = NULL;
    OK(ruda_stream_wrap(device, NULL, &other));
    float *ones = floats(1, SHARED_COUNT);
    Caller callers[THREADS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        callers[t] = (Caller){t % 2 ? other : stream, ones, floats(0, CALLS), RUDA_OK};
    OK(ruda_sync(stream));
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, call_many_times, &callers[t]), 0);
    for (int t = 0; t < THREADS; t++) {
        float sums[CALLS];
        pthread_join(threads[t], NULL);
        OK(callers[t].status);
        OK(ruda_download(callers[t].stream, sums, callers[t].sums, sizeof sums));
        for (int i = 0; i < CALLS; i++)
            ck_assert_float_eq(sums[i], (float)(SHARED_COUNT - i));
    }
    ruda_stream_release(other);
}

// Ruda's test of its whole-tensor sum. Quarters add exactly.
TEST_LOOP(whole_sum_of_a_permuted_tensor, 3) {
    enum { A = 13, B = 32, C = 70 };
    static const int64_t strides[][3] = {{(int64_t)B * C, C, 1}, {1, A, (int64_t)A * B}, {C, (int64_t)A * C, 1}};
    static float x[A * B * C];
    const int64_t *stride = strides[_i];
    float wanted = 0;
    for (int i = 0; i < A * B * C; i++) {
        int c[] = {i / (B * C), i / C % B, i % C};
        int h = ((c[0] * 31) + (c[1] * 32) + (c[2] * 33)) % 16;
        float value = (floorf((float)h / 2) + 1) / (h % 2 ? -4.0F : 4.0F);
        x[(c[0] * stride[0]) + (c[1] * stride[1]) + (c[2] * stride[2])] = value;
        wanted += value;
    }
    ruda_tensor in = {upload(x, sizeof x), RUDA_F32, 3, {A, B, C}, {stride[0], stride[1], stride[2]}};
    ruda_tensor out = vector_of(floats(9, 1), RUDA_F32, 1, 1);
    OK(ruda_reduce(stream, RUDA_SUM, &in, &out, RUDA_ALL_AXES, 0));
    download(x, out.data, sizeof(float));
    ck_assert_float_eq(x[0], wanted);
}

#define REFUSED(op, in, out, axis, flags, words)                                                                       \
    FAILS(ruda_reduce(stream, op, in, out, axis, flags), RUDA_ERROR_INVALID_ARGUMENT, words)

TEST(bad_calls_are_refused_and_write_nothing) {
    float *data = floats(9, 9);
    ruda_tensor in = matrix_of(data, RUDA_F32, 2, 3);
    ruda_tensor out = matrix_of(data + 6, RUDA_F32, 2, 1);
    ruda_tensor longer = matrix_of(data + 6, RUDA_F32, 3, 1);
    ruda_tensor flat = vector_of(data + 6, RUDA_F32, 2, 1);
    ruda_tensor integers = matrix_of(data + 6, RUDA_I32, 2, 1);
    ruda_tensor inside = matrix_of(data, RUDA_F32, 2, 1);
    ruda_tensor empty = matrix_of(data, RUDA_F32, 2, 0);
    ruda_tensor tiny = matrix_of(data, RUDA_E4M3, 2, 3);
    REFUSED(RUDA_SUM, &in, &out, 2, 0, "axis 2 is out of range for a tensor of rank 2");
    REFUSED(RUDA_SUM, &in, &out, -3, 0, "axis -3 is out of range");
    REFUSED(RUDA_SUM, &in, &out, 0, 0, "out has length 2 on axis 0, but a reduced axis must have length 1");
    REFUSED(RUDA_SUM, &in, &out, RUDA_ALL_AXES, 0, "out has length 2 on axis 0");
    REFUSED(RUDA_SUM, &in, &longer, 1, 0, "out has length 3 on axis 0, but the input has length 2");
    REFUSED(RUDA_SUM, &in, &longer, RUDA_AXES_OF_OUT, 0, "out has length 3 on axis 0");
    REFUSED(RUDA_SUM, &in, &flat, 1, 0, "out has rank 1, but the input has rank 2");
    REFUSED(RUDA_SUM, &in, &integers, 1, 0, "RUDA_SUM of f32 gives f32, but out has dtype i32");
    REFUSED(RUDA_ARGMAX, &in, &out, 1, 0, "RUDA_ARGMAX of f32 gives i64");
    REFUSED(RUDA_SUM, &in, &inside, 1, 0, "overlap");
    REFUSED(RUDA_MAX, &empty, &out, 1, 0, "empty");
    REFUSED(RUDA_SUM, &in, &out, 1, RUDA_SCAN_REVERSE, "does not take the flags 0x2");
    REFUSED(99, &in, &out, 1, 0, "does not know operation 99");
    REFUSED(RUDA_SUM, NULL, &out, 1, 0, "NULL for in");
    FAILS(ruda_reduce(stream, RUDA_SUM, &tiny, &out, 1, 0), RUDA_ERROR_UNSUPPORTED, "dtype e4m3");
    float after[9];
    download(after, data, sizeof after);
    for (size_t i = 0; i < LENGTH(after); i++)
        ck_assert_float_eq(after[i], 9);
}
