// ruda_segmented_reduce and ruda_segmented_scan, against a plain loop.
#include "elements.h"

#include <math.h>
#include <ruda/std.h>

typedef enum { EVEN, POWER_LAW, MOSTLY_EMPTY, ONE_LONG, SPREADS } Spread;

typedef struct {
    int64_t *offsets, segments, count;
    void *values;
    ruda_tensor in, device_offsets;
} Segmented;

static int64_t next_length(Random *random, Spread spread, int64_t even, int64_t count) {
    if (spread == POWER_LAW)
        return random_between(random, 1, (int64_t)1 << random_between(random, 0, 13));
    if (spread == MOSTLY_EMPTY)
        return one_in(random, 10) ? random_between(random, 1, 5) : 0;
    return spread == EVEN ? even : count;
}

static void place_offsets(Segmented *problem, ruda_dtype dtype) {
    int64_t count = problem->segments + 1;
    size_t size = ruda_dtype_size(dtype);
    char *packed = malloc(count * size);
    for (int64_t i = 0; i < count; i++)
        memcpy(packed + (i * size), &problem->offsets[i], size);
    problem->device_offsets = vector_of(upload(packed, count * size), dtype, count, 1);
    free(packed);
}

// Small whole numbers, whose sums are exact in every order. They start anywhere within a vector.
static void place_values(Segmented *problem, Random *random, ruda_dtype dtype) {
    size_t size = ruda_dtype_size(dtype);
    int64_t skipped = random_between(random, 0, 3), count = skipped + problem->count;
    char *values = malloc((count + 1) * size);
    for (int64_t i = 0; i < count; i++) {
        int64_t value = random_between(random, dtype == RUDA_U8 ? 0 : -3, 3);
        if (is_float(dtype))
            store_float(dtype, values, i, (double)value);
        else
            memcpy(values + (i * size), &value, size);
    }
    problem->in = vector_of((char *)upload(values, count * size) + (skipped * size), dtype, problem->count, 1);
    problem->values = memmove(values, values + (skipped * size), problem->count * size);
}

static Segmented random_problem(Random *random, Spread spread, ruda_dtype dtype) {
    int64_t count = random_between(random, 1, device_is_gpu() ? 3000000 : 20000);
    int64_t even = random_between(random, 1, one_in(random, 2) ? 8 : 3000), most = (4 * count) + 1000;
    Segmented problem = {.offsets = calloc(most + 1, sizeof(int64_t))};
    while (problem.count < count && problem.segments < most) {
        problem.count += next_length(random, spread, even, count);
        problem.offsets[++problem.segments] = problem.count;
    }
    place_offsets(&problem, one_in(random, 2) ? RUDA_I32 : RUDA_I64);
    place_values(&problem, random, dtype);
    return problem;
}

static void *fetch(ruda_tensor out) {
    size_t bytes = out.shape[0] * ruda_dtype_size(out.dtype);
    void *got = malloc(bytes + 1);
    download(got, out.data, bytes);
    return got;
}

static void free_problem(Segmented problem, void *got) {
    free(problem.offsets);
    free(problem.values);
    free(got);
}

static const ruda_dtype SUMS[][2] = {
    {RUDA_F32, RUDA_F32}, {RUDA_I32, RUDA_I32}, {RUDA_U8, RUDA_U64}, {RUDA_BF16, RUDA_F32}, {RUDA_F64, RUDA_F64}};

static ruda_tensor new_vector(ruda_dtype dtype, int64_t length) {
    return vector_of(device_alloc(length * ruda_dtype_size(dtype)), dtype, length, 1);
}

TEST_LOOP(sums_of_segments, LENGTH(SUMS) * SPREADS) {
    Random random = {_i};
    const ruda_dtype *dtypes = SUMS[_i / SPREADS];
    Segmented problem = random_problem(&random, _i % SPREADS, dtypes[0]);
    ruda_tensor out = new_vector(dtypes[1], problem.segments);
    OK(ruda_segmented_reduce(stream, RUDA_SUM, &problem.in, &problem.device_offsets, &out, 0));
    void *got = fetch(out);
    for (int64_t i = 0; i < problem.segments; i++) {
        Number sum = 0;
        for (int64_t at = problem.offsets[i]; at < problem.offsets[i + 1]; at++)
            sum += load(dtypes[0], problem.values, at);
        if (load(dtypes[1], got, i) != sum)
            ck_abort_msg("segment %ld has %Lg, not %Lg", (long)i, load(dtypes[1], got, i), sum);
    }
    free_problem(problem, got);
}

static void check_scan(const Segmented *problem, int64_t segment, const void *got, ruda_dtype dtype, unsigned flags) {
    int64_t first = problem->offsets[segment], end = problem->offsets[segment + 1];
    Number sum = 0;
    for (int64_t i = 0; i < end - first; i++) {
        int64_t at = flags & RUDA_SCAN_REVERSE ? end - 1 - i : first + i;
        Number before = sum;
        sum += load(problem->in.dtype, problem->values, at);
        if (load(dtype, got, at) != (flags & RUDA_SCAN_EXCLUSIVE ? before : sum))
            ck_abort_msg("with flags %u, element %ld, of segment %ld, is wrong", flags, (long)at, (long)segment);
    }
}

TEST_LOOP(scans_of_segments, LENGTH(SUMS) * SPREADS) {
    Random random = {100 + _i};
    const ruda_dtype *dtypes = SUMS[_i / SPREADS];
    unsigned flags = (_i + (_i / SPREADS)) % 4;
    Segmented problem = random_problem(&random, _i % SPREADS, dtypes[0]);
    ruda_tensor out = dtypes[0] == dtypes[1] && _i % 2 ? problem.in : new_vector(dtypes[1], problem.count);
    OK(ruda_segmented_scan(stream, RUDA_SUM, &problem.in, &problem.device_offsets, &out, flags));
    void *got = fetch(out);
    for (int64_t i = 0; i < problem.segments; i++)
        check_scan(&problem, i, got, dtypes[1], flags);
    free_problem(problem, got);
}

static const float X[] = {3, -1, 4, 1, -5, 9, 2};

static ruda_tensor some_offsets(const int32_t offsets[4]) {
    return vector_of(upload(offsets, 4 * sizeof *offsets), RUDA_I32, 4, 1);
}

TEST(each_operation_has_its_result) {
    static const struct {
        ruda_op op;
        ruda_dtype dtype;
        Number wanted[3];
    } cases[] = {{RUDA_PROD, RUDA_F32, {-3, -20, 18}}, {RUDA_MEAN, RUDA_F32, {1, 0, 5.5}},
                 {RUDA_MIN, RUDA_F32, {-1, -5, 2}},    {RUDA_MAX, RUDA_F32, {3, 4, 9}},
                 {RUDA_MAX_ABS, RUDA_F32, {3, 5, 9}},  {RUDA_ARGMAX, RUDA_I64, {0, 2, 5}},
                 {RUDA_ARGMIN, RUDA_I64, {1, 4, 6}},   {RUDA_ALL, RUDA_BOOL, {1, 1, 1}}};
    ruda_tensor in = vector_of(upload(X, sizeof X), RUDA_F32, 7, 1), offsets = some_offsets((int32_t[]){0, 2, 5, 7});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ruda_tensor out = new_vector(cases[i].dtype, 3);
        OK(ruda_segmented_reduce(stream, cases[i].op, &in, &offsets, &out, 0));
        void *got = fetch(out);
        for (int k = 0; k < 3; k++)
            ck_assert_msg(load(cases[i].dtype, got, k) == cases[i].wanted[k], "case %zu, segment %d", i, k);
        free(got);
    }
}

TEST(bad_calls_are_refused_and_write_nothing) {
    ruda_tensor in = vector_of(upload(X, sizeof X), RUDA_F32, 7, 1), offsets = some_offsets((int32_t[]){0, 2, 5, 7});
    ruda_tensor out = vector_of(floats(42, 3), RUDA_F32, 3, 1), matrix = matrix_of(in.data, RUDA_F32, 2, 3);
    ruda_tensor strided = vector_of(in.data, RUDA_F32, 3, 2), few = vector_of(offsets.data, RUDA_I32, 3, 1);
    ruda_tensor inside = vector_of(in.data, RUDA_F32, 3, 1);
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &in, NULL, &out, 0), invalid, "offsets");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &in, &in, &out, 0), invalid, "offsets");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &matrix, &offsets, &out, 0), invalid, "rank");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &strided, &offsets, &out, 0), invalid, "stride");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &in, &few, &out, 0), invalid, "need 4 offsets");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &in, &offsets, &inside, 0), invalid, "overlap");
    FAILS(ruda_segmented_reduce(stream, RUDA_SUM, &in, &offsets, &out, 64), invalid, "flags");
    FAILS(ruda_segmented_scan(stream, RUDA_SUM, &in, &offsets, &out, 0), invalid, "keeps its input's length");
    float *got = fetch(out);
    ck_assert(got[0] == 42 && got[1] == 42 && got[2] == 42);
    free(got);
}
