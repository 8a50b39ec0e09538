// Scans with users' operators, at each layer and over segments.
#include "scan_custom.h"
#include "elements.h"
#include "scan_layouts.h"

#include <math.h>

// What `Hash` of scan_custom.rk works on, here and on the device.
typedef struct {
    uint32_t *input, *keys, *device_keys;
} Data;

static Data random_data(Random *random, size_t elements, size_t keys) {
    Data data = {.input = random_words(random, elements), .keys = random_words(random, keys)};
    data.device_keys = upload(data.keys, keys * sizeof *data.keys);
    return data;
}

static void free_data(Data data) {
    free(data.input);
    free(data.keys);
    device_free(data.device_keys);
}

static uint32_t hash_step(uint32_t hash, const Data *data, int64_t at, int64_t index) {
    return (hash * (data->input[at] | 1)) + data->keys[index];
}

static uint32_t hash_range(const Data *data, int64_t first, int64_t end) {
    uint32_t hash = 0;
    for (int64_t i = first; i < end; i++)
        hash = hash_step(hash, data, i, i);
    return hash;
}

// Gives the position of the first wrong result, or -1.
static int64_t first_wrong(const Data *data, const uint32_t *got, Line line, int64_t count, unsigned flags) {
    uint32_t hash = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t before = hash + i;
        hash = hash_step(hash, data, line.at + (i * line.step), line.index + (i * line.index_step));
        if (got[line.out_at + (i * line.out_step)] != (flags & RUDA_SCAN_EXCLUSIVE ? before : (uint32_t)(hash + i + 1)))
            return i;
    }
    return -1;
}

static void check_hashes(Random *random, Layout layout, unsigned flags) {
    Data data = random_data(random, layout.in.span, layout.count);
    void *input = place_view(&layout.in, RUDA_U32, data.input);
    void *out = place_view(&layout.out, RUDA_U32, NULL);
    OK(scan_custom_hash(stream, data.device_keys, layout.count, &layout.in.tensor, &layout.out.tensor, layout.axis,
                        flags & RUDA_SCAN_EXCLUSIVE, flags & RUDA_SCAN_REVERSE));
    uint32_t *got = fetch_view(&layout.out, out);
    for (int64_t line = 0; line < layout.outputs; line++) {
        int64_t wrong = first_wrong(&data, got, line_of(&layout, line, flags), layout.count, flags);
        if (wrong >= 0)
            ck_abort_msg("flags %u, %s: line %ld is wrong at %ld", flags, describe_layout(&layout), (long)line,
                         (long)wrong);
    }
    free(got);
    device_free(input);
    free_data(data);
}

TEST_LOOP(order_index_and_count_in_each_routine, LENGTH(listed_shapes)) {
    if (listed_shapes[_i].for_gpu && !device_is_gpu())
        SKIP("too large to emulate");
    Random random = {_i};
    for (unsigned flags = 0; flags < 4; flags++)
        check_hashes(&random, listed_layout(listed_shapes[_i]), flags);
}

TEST(order_index_and_count_in_random_layouts) {
    Random random = {77};
    for (unsigned round = 0; round < 160; round++)
        check_hashes(&random, random_scan_layout(&random, 1 << 15, false), round % 4);
}

TEST_LOOP(structs_of_odd_sizes, LENGTH(listed_shapes)) {
    typedef scan_custom_Triangle Triangle;
    if (listed_shapes[_i].for_gpu && !device_is_gpu())
        SKIP("too large to emulate");
    Random random = {_i};
    Layout layout = listed_layout(listed_shapes[_i]);
    size_t bytes = layout.in.span * sizeof(Triangle);
    Triangle *x = (Triangle *)random_words(&random, bytes / 4);
    Triangle *got = malloc(bytes);
    Triangle *out = device_alloc(bytes);
    layout.in.tensor.data = (Triangle *)upload(x, bytes) + layout.in.origin;
    layout.out.tensor.data = out + layout.out.origin;
    layout.in.tensor.dtype = layout.out.tensor.dtype = RUDA_OPAQUE;
    OK(scan_custom_multiply(stream, &layout.in.tensor, &layout.out.tensor, layout.axis));
    download(got, out, bytes);
    for (int64_t number = 0; number < layout.outputs; number++) {
        Line line = line_of(&layout, number, 0);
        Triangle want = {0};
        for (int64_t i = 0; i < layout.count; i++, line.at += line.step, line.out_at += line.out_step) {
            Triangle next = x[line.at];
            want = (Triangle){want.a + next.a, want.b + next.b, want.c + next.c + (want.a * next.b)};
            if (got[line.out_at].a != want.a || got[line.out_at].b != want.b || got[line.out_at].c != want.c)
                ck_abort_msg("line %ld is wrong at %ld", (long)number, (long)i);
        }
    }
    free(x);
    free(got);
}

TEST(log_sum_exp_does_not_overflow) {
    enum { COUNT = 5000 };
    static float got[COUNT];
    ruda_tensor x = vector_of(floats(1000, COUNT), RUDA_F32, COUNT, 1);
    OK(scan_custom_log_sum_exp(stream, &x, &x, 0, true, false));
    download(got, x.data, sizeof got);
    ck_assert(got[0] == -INFINITY);
    for (int i = 1; i < COUNT; i++)
        ck_assert_double_eq_tol(got[i], 1000 + log(i), 1e-4);
}

TEST_LOOP(plane_and_ruda_layers, 2) {
    int64_t units = _i ? 256 : 77;
    int64_t plane = (int64_t)ruda_device_describe(device)->plane_dim;
    Random random = {_i};
    Data data = random_data(&random, units, units);
    uint32_t got[256][5];
    uint32_t *out = device_alloc(units * sizeof *got);
    OK((_i ? scan_custom_layers_256 : scan_custom_layers_77)(stream, grid_of(1, units), data.device_keys, units,
                                                             upload(data.input, units * 4), units, out, units * 5));
    download(got, out, units * sizeof *got);
    for (int64_t unit = 0; unit < units; unit++) {
        ck_assert_uint_eq(got[unit][0], hash_range(&data, unit - (unit % plane), unit + 1));
        ck_assert_uint_eq(got[unit][1], hash_range(&data, unit - (unit % plane), unit));
        ck_assert_uint_eq(got[unit][2], hash_range(&data, 0, unit + 1));
        ck_assert_uint_eq(got[unit][3], hash_range(&data, 0, unit));
        ck_assert_uint_eq(got[unit][4], hash_range(&data, 0, units));
    }
    free_data(data);
}

enum { CHAIN_WORDS = 6000, CHAIN_TILES = 5000 };

static void run_chain(uint64_t *words, uint32_t launch_number, uint32_t tiles, uint32_t value) {
    static uint32_t got[CHAIN_TILES];
    OK(ruda_upload(stream, words, &(uint64_t){(uint64_t)launch_number << 32}, sizeof *words));
    uint32_t *out = device_alloc(tiles * sizeof *out);
    OK(scan_custom_chain(stream, words, CHAIN_WORDS, value, out, tiles));
    download(got, out, tiles * sizeof *out);
    for (uint32_t tile = 0; tile < tiles; tile++)
        if (got[tile] != tile * value)
            ck_abort_msg("tile %u got %u", tile, got[tile]);
}

// A long launch, only short ones until its tag comes round again, then another long one.
TEST(no_total_outlives_its_tag) {
    static uint64_t left[CHAIN_WORDS];
    uint64_t *words = upload(left, sizeof left);
    run_chain(words, 5, CHAIN_TILES, 1);
    run_chain(words, (1U << 30) - 1, 3, 2);
    download(left, words, sizeof left);
    for (int i = 2; i < CHAIN_WORDS; i++)
        if (left[i] != 0 && (uint32_t)left[i] != 2)
            ck_abort_msg("word %d was left from the first launch", i);
    run_chain(words, (1U << 31) + 5, CHAIN_TILES, 3);
}

enum { SEGMENTS = 600 };

// Most are tiny or empty, and a few span many tiles. Gives the number of elements.
static int64_t random_offsets(Random *random, int64_t *offsets) {
    offsets[0] = 0;
    for (int i = 0; i < SEGMENTS; i++)
        offsets[i + 1] = offsets[i] + random_between(random, 0, one_in(random, 100) ? 20000 : 3);
    return offsets[SEGMENTS];
}

TEST_LOOP(segmented_scans, 4) {
    Random random = {_i};
    int64_t offsets[SEGMENTS + 1];
    int64_t count = random_offsets(&random, offsets);
    Data data = random_data(&random, count, count);
    uint32_t *x = upload(data.input, count * sizeof *x);
    OK(scan_custom_hash_segments(stream, data.device_keys, count, x, count, upload(offsets, sizeof offsets),
                                 SEGMENTS + 1, x, count, _i & RUDA_SCAN_EXCLUSIVE, _i & RUDA_SCAN_REVERSE));
    uint32_t *got = malloc(count * sizeof *got);
    download(got, x, count * sizeof *got);
    for (int i = 0; i < SEGMENTS; i++) {
        int64_t step = _i & RUDA_SCAN_REVERSE ? -1 : 1;
        int64_t first = step < 0 ? offsets[i + 1] - 1 : offsets[i];
        Line line = {first, step, first, step, first, step};
        ck_assert_int_eq(first_wrong(&data, got, line, offsets[i + 1] - offsets[i], _i), -1);
    }
    free(got);
    free_data(data);
}

// The second round's segments leave out both ends of the input.
TEST_LOOP(segmented_reductions, 2) {
    Random random = {40 + _i};
    int64_t offsets[SEGMENTS + 1];
    int64_t count = random_offsets(&random, offsets);
    Data data = random_data(&random, count, count);
    const int64_t *used = _i ? offsets + 100 : offsets;
    size_t segments = _i ? 400 : SEGMENTS;
    uint32_t got[SEGMENTS];
    uint32_t *out = device_alloc(segments * sizeof *out);
    OK(scan_custom_hash_each_segment(stream, data.device_keys, count, upload(data.input, count * 4), count,
                                     upload(used, (segments + 1) * sizeof *used), segments + 1, out, segments));
    download(got, out, segments * sizeof *out);
    for (size_t i = 0; i < segments; i++)
        ck_assert_uint_eq(got[i], (uint32_t)(hash_range(&data, used[i], used[i + 1]) + used[i + 1] - used[i]));
    free_data(data);
}

static ruda_status two_maxima(int32_t middle, int32_t end, float *out) {
    const float x[] = {1, 5, 2, 4};
    const int32_t offsets[] = {1, middle, end};
    OK(scan_custom_segment_maxima(stream, upload(x, sizeof x), 4, upload(offsets, sizeof offsets), 3, out, 2));
    return ruda_sync(stream);
}

TEST(bad_offsets_are_reported) {
    float got[2];
    float *out = device_alloc(sizeof got);
    OK(two_maxima(2, 4, out));
    download(got, out, sizeof got);
    ck_assert(got[0] == 5 && got[1] == 4);
    FAILS(two_maxima(3, 2, out), RUDA_ERROR_KERNEL_FAULT, "less than the one before");
    FAILS(two_maxima(2, 5, out), RUDA_ERROR_KERNEL_FAULT, "outside the input");
    FAILS(two_maxima(4, 4, out), RUDA_ERROR_KERNEL_FAULT, "empty segment");
    FAILS(scan_custom_segment_maxima(stream, NULL, 0, NULL, 0, out, 2), RUDA_ERROR_INVALID_ARGUMENT, "need 3 offsets");
}
