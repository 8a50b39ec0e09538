// ruda_scan on inputs where scans are known to go wrong, and on calls that it must refuse.
#include "elements.h"

#include <float.h>
#include <math.h>
#include <ruda/std.h>
#include <sched.h>
#include <string.h>

static bool is_emulated(void) {
    return strchr(device_name, ':') && !device_is_gpu();
}

// Scans into a new dense tensor, and gives a copy of that to free.
static void *scanned(ruda_op op, ruda_tensor in, ruda_dtype dtype, int axis, unsigned flags) {
    ruda_tensor out = in;
    size_t count = 1;
    for (int i = in.rank - 1; i >= 0; i--) {
        out.strides[i] = (int64_t)count;
        count *= in.shape[i];
    }
    size_t bytes = count * ruda_dtype_size(dtype);
    out.data = device_alloc(bytes);
    out.dtype = dtype;
    OK(ruda_scan(stream, op, &in, &out, axis, flags));
    void *result = malloc(bytes);
    download(result, out.data, bytes);
    device_free(out.data);
    return result;
}

static void expect_bytes(void *got, const void *want, size_t bytes) {
    ck_assert_mem_eq(got, want, bytes);
    free(got);
}

TEST(four_kinds) {
    const int32_t x[] = {1, 2, 3, 4};
    const int32_t want[][4] = {{1, 3, 6, 10}, {0, 1, 3, 6}, {10, 9, 7, 4}, {9, 7, 4, 0}};
    for (unsigned flags = 0; flags < 4; flags++)
        expect_bytes(scanned(RUDA_SUM, vector_of(upload(x, sizeof x), RUDA_I32, 4, 1), RUDA_I32, 0, flags), want[flags],
                     sizeof x);
}

TEST(nan_is_kept) {
    const float x[] = {2, NAN, 7, NAN};
    for (ruda_op op = RUDA_MIN; op <= RUDA_MAX; op++) {
        float *got = scanned(op, vector_of(upload(x, sizeof x), RUDA_F32, 4, 1), RUDA_F32, 0, 0);
        ck_assert(got[0] == 2 && isnan(got[1]) && isnan(got[2]) && isnan(got[3]));
        free(got);
    }
}

TEST(halves_add_in_f32) {
    uint16_t one = f16_from_double(1);
    uint16_t *got = scanned(RUDA_SUM, vector_of(copies_of(&one, 2, 4096), RUDA_F16, 4096, 1), RUDA_F16, 0, 0);
    ck_assert_double_eq(f16_to_double(got[4095]), 4096);
    free(got);
    one = bf16_from_double(1);
    got = scanned(RUDA_SUM, matrix_of(copies_of(&one, 2, 8192), RUDA_BF16, 512, 16), RUDA_BF16, 0, 0);
    ck_assert_double_eq(bf16_to_double(got[8191]), 512);
    free(got);
}

TEST(integers_widen_first) {
    const int8_t x[] = {90, 90, 90};
    const int64_t want[] = {90, 180, 270};
    expect_bytes(scanned(RUDA_SUM, vector_of(upload(x, 3), RUDA_I8, 3, 1), RUDA_I64, 0, 0), want, sizeof want);
}

TEST(misaligned_starts) {
    enum { COUNT = 4099 };
    static float got[COUNT];
    ruda_tensor in = vector_of(floats(1, COUNT + 1) + 1, RUDA_F32, COUNT, 1);
    for (int offset = 0; offset < 4; offset++) {
        ruda_tensor out = vector_of(floats(0, COUNT + offset) + offset, RUDA_F32, COUNT, 1);
        OK(ruda_scan(stream, RUDA_SUM, &in, &out, 0, 0));
        download(got, out.data, sizeof got);
        for (int i = 0; i < COUNT; i++)
            if (got[i] != (float)i + 1)
                ck_abort_msg("at offset %d, element %d is %g", offset, i, got[i]);
    }
}

TEST(more_lines_than_a_grid_is_high) {
    enum { COUNT = 140000 };
    float *got = scanned(RUDA_SUM, matrix_of(floats(1, COUNT), RUDA_F32, COUNT / 2, 2), RUDA_F32, 1, 0);
    for (int i = 0; i < COUNT; i++)
        if (got[i] != (float)((i % 2) + 1))
            ck_abort_msg("element %d is %g", i, got[i]);
    free(got);
}

// A serial f32 total of 0.1s is soon far off, and one of 1s stops at 2^24.
TEST_LOOP(long_axes_stay_accurate, 3) {
    const int64_t widths[] = {1, 2, 8};
    int64_t width = widths[_i];
    int64_t length = (is_emulated() ? 1 << 21 : 1 << 26) / width;
    float *got = scanned(RUDA_SUM, matrix_of(floats(0.1F, length * width), RUDA_F32, length, width), RUDA_F32, 0, 0);
    for (int64_t i = 0; i < length; i += 61) {
        double want = (double)0.1F * (double)(i + 1);
        if (fabs(got[i * width] - want) > 4 * ceil(log2((double)i + 1)) * FLT_EPSILON * want)
            ck_abort_msg("row %ld is %.9g, not %.9g", (long)i, got[i * width], want);
    }
    free(got);
}

TEST(reruns_give_the_same_bits) {
    int64_t count = is_emulated() ? 1 << 17 : 1 << (device_is_gpu() ? 24 : 21);
    ruda_tensor in = vector_of(floats(0.1F, count), RUDA_F32, count, 1);
    float *first = scanned(RUDA_SUM, in, RUDA_F32, 0, 0);
    for (int run = 0; run < (is_emulated() ? 10 : 100); run++) {
        float *again = scanned(RUDA_SUM, in, RUDA_F32, 0, 0);
        ck_assert_msg(memcmp((char *)first, (char *)again, count * sizeof *first) == 0, "run %d differs", run);
        free(again);
    }
    free(first);
}

static void expect_counting(const int32_t *data, int64_t count, int32_t step) {
    int32_t *got = malloc(count * sizeof *got);
    download(got, data, count * sizeof *got);
    for (int64_t i = 0; i < count; i++)
        if (got[i] != (i + 1) * step)
            ck_abort_msg("element %ld is %d", (long)i, got[i]);
    free(got);
}

// Inputs and lengths alternate, so that a total left by the call before would be a wrong one.
TEST(two_streams_at_once) {
    int64_t count = device_is_gpu() ? 1 << 24 : 1 << 17;
    ruda_stream *streams[2];
    int32_t *inputs[2];
    int32_t *outputs[2];
    for (int32_t s = 0; s < 2; s++) {
        OK(ruda_stream_create(device, &streams[s]));
        inputs[s] = copies_of(&(int32_t){s + 1}, sizeof s, count);
        outputs[s] = device_alloc(count * sizeof s);
    }
    OK(ruda_sync(stream));
    for (int call = (device_is_gpu() ? 2000 : 16) - 1; call >= 0; call--) {
        int64_t length = count >> (call / 4 % 3 * 2);
        ruda_tensor in = vector_of(inputs[call / 2 % 2], RUDA_I32, length, 1);
        ruda_tensor out = vector_of(outputs[call % 2], RUDA_I32, length, 1);
        OK(ruda_scan(streams[call % 2], RUDA_SUM, &in, &out, 0, 0));
    }
    for (int s = 0; s < 2; s++) {
        OK(ruda_sync(streams[s]));
        ruda_stream_release(streams[s]);
        expect_counting(outputs[s], count, 1);
    }
}

TEST(one_core_is_enough) {
    if (device_is_gpu())
        SKIP("only for the CPU");
    enum { COUNT = 1 << 20 };
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cores, &cores), 0);
    ruda_device *narrow = NULL;
    OK(ruda_device_open(device_name, &narrow));
    ruda_tensor ones = vector_of(copies_of(&(int32_t){1}, sizeof(int32_t), COUNT), RUDA_I32, COUNT, 1);
    OK(ruda_sync(stream));
    OK(ruda_scan(ruda_device_stream(narrow), RUDA_SUM, &ones, &ones, 0, 0));
    OK(ruda_sync(ruda_device_stream(narrow)));
    ruda_device_close(narrow);
    expect_counting(ones.data, COUNT, 1);
}

static uint8_t byte_at(const uint8_t *data, int64_t at) {
    uint8_t byte = 0;
    download(&byte, data + at, 1);
    return byte;
}

static bool has_room_for_huge_tensors(void) {
    return !is_emulated() && ruda_device_describe(device)->memory_bytes >= UINT64_C(12) << 30;
}

TEST(a_line_of_more_than_2_to_the_32) {
    if (!has_room_for_huge_tensors())
        SKIP("too large for this device");
    const int64_t count = (INT64_C(1) << 32) + 1;
    uint8_t *data = device_alloc(count);
    OK(ruda_fill(stream, data, 0, count));
    OK(ruda_fill(stream, data + 1, 1, 1));
    OK(ruda_fill(stream, data + count - 1, 1, 1));
    ruda_tensor x = vector_of(data, RUDA_U8, count, 1);
    OK(ruda_scan(stream, RUDA_SUM, &x, &x, 0, 0));
    ck_assert_int_eq(byte_at(data, 0), 0);
    ck_assert_int_eq(byte_at(data, 2), 1);
    ck_assert_int_eq(byte_at(data, count - 2), 1);
    ck_assert_int_eq(byte_at(data, count - 1), 2);
}

TEST(more_than_2_to_the_32_in_short_lines) {
    if (!has_room_for_huge_tensors())
        SKIP("too large for this device");
    const int64_t outer = (1 << 17) + 1;
    const int64_t inner = 1 << 14;
    uint8_t *data = device_alloc(outer * 2 * inner);
    OK(ruda_fill(stream, data, 1, outer * 2 * inner));
    ruda_tensor x = {data, RUDA_U8, 3, {outer, 2, inner}, {2 * inner, inner, 1}};
    OK(ruda_scan(stream, RUDA_SUM, &x, &x, 1, 0));
    for (int64_t i = 0; i < outer; i += 1 << 12) {
        ck_assert_int_eq(byte_at(data, (i * 2 * inner) + inner - 1), 1);
        ck_assert_int_eq(byte_at(data, ((i + 1) * 2 * inner) - 1), 2);
    }
}

TEST(empty_tensors_are_fine) {
    for (int axis = 0; axis < 2; axis++) {
        ruda_tensor in = matrix_of(NULL, RUDA_F32, 3, 0);
        ruda_tensor out = matrix_of(device_alloc(0), RUDA_F32, 3, 0);
        OK(ruda_scan(stream, RUDA_MAX, &in, &out, axis, 0));
    }
}

TEST(refused_calls_write_nothing) {
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    ruda_tensor in = matrix_of(floats(1, 6), RUDA_F32, 2, 3);
    ruda_tensor out = matrix_of(floats(9, 8), RUDA_F32, 2, 3);
    ruda_tensor turned = matrix_of(out.data, RUDA_F32, 3, 2);
    ruda_tensor flat = vector_of(out.data, RUDA_F32, 6, 1);
    ruda_tensor shifted = matrix_of((float *)out.data + 1, RUDA_F32, 2, 3);
    ruda_tensor integers = matrix_of(out.data, RUDA_I32, 2, 3);
    ruda_tensor broadcast = {out.data, RUDA_F32, 2, {2, 3}, {0, 1}};
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &out, 2, 0), invalid, "axis 2 is out of range");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &out, -3, 0), invalid, "axis -3 is out of range");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &turned, 0, 0), invalid, "axis 0 has length 2 in the input and 3 in out");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &flat, 0, 0), invalid, "out has rank 1");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &integers, 0, 0), invalid, "out has dtype i32");
    FAILS(ruda_scan(stream, RUDA_SUM, &shifted, &out, 0, 0), invalid, "overlap");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &broadcast, 1, 0), invalid, "out");
    FAILS(ruda_scan(stream, RUDA_SUM, &in, &out, 0, RUDA_TOPK_SMALLEST), invalid, "flags");
    FAILS(ruda_scan(stream, RUDA_SUM, NULL, &out, 0, 0), invalid, "NULL");
    FAILS(ruda_scan(stream, 99, &in, &out, 0, 0), invalid, "99");
    FAILS(ruda_scan(stream, RUDA_MEAN, &in, &out, 0, 0), RUDA_ERROR_UNSUPPORTED, "RUDA_MEAN");
    float got[8];
    download(got, out.data, sizeof got);
    for (int i = 0; i < 8; i++)
        ck_assert_float_eq(got[i], 9);
}
