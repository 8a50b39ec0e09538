// RUDA_SAME_BITS and `same_bits`, bit for bit against the reference order.
#include "same_bits.h"
#include "mirrors.h"
#include "tree_order.h"

// Stands for the struct operator of same_bits.rk, which has its size.
#define PAIR RUDA_U64
enum { KINDS = 5 };
static const ruda_dtype kinds[KINDS] = {RUDA_F16, RUDA_BF16, RUDA_F32, RUDA_F64, PAIR};
#define NO_PAIRS ((Item){.bits = UINT64_C(0x700000007)})

static Item pair_of(uint32_t low, uint32_t high) {
    return (Item){.bits = (uint64_t)high << 32 | low};
}

static Item stir(Item a, Item b) {
    return pair_of(((uint32_t)a.bits * 3) + (b.bits >> 32), (((a.bits >> 32) ^ b.bits) * 5) + 1);
}

static Combine combine_of(ruda_dtype dtype) {
    return dtype == PAIR ? stir : dtype == RUDA_F64 ? add_wide : add_narrow;
}

static Item lift(ruda_dtype dtype, const char *element, int64_t index) {
    Item item = {.bits = 0};
    if (dtype == RUDA_F16 || dtype == RUDA_BF16)
        item.narrow = (float)load(dtype, element, 0);
    else
        memcpy(&item, element, ruda_dtype_size(dtype));
    return dtype == PAIR ? pair_of(item.bits + index, item.bits >> 32) : item;
}

// `item` is unused if `count` is 0.
static void finish(ruda_dtype dtype, Item item, int64_t count, bool starts_at_zero, char *result) {
    if (dtype == PAIR) {
        item = count > 0 ? pair_of(item.bits, (item.bits >> 32) + count) : NO_PAIRS;
        memcpy(result, &item, sizeof item);
        return;
    }
    double sum = count == 0 ? 0 : dtype == RUDA_F64 ? item.wide : item.narrow;
    uint64_t nan = UINT64_MAX >> (65 - (8 * ruda_dtype_size(dtype)));
    if (isnan(sum))
        memcpy(result, &nan, ruda_dtype_size(dtype));
    else
        store_float(dtype, result, 0, starts_at_zero ? 0.0 + sum : sum);
}

// Large terms that cancel make even a half's sum depend on the order.
static Mirror rough_input(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides) {
    static const double odd[] = {-0.0, INFINITY, -INFINITY, NAN, -NAN};
    Mirror mirror = mirror_of(random, shape, dtype, strides);
    bool has_odd = one_in(random, 8), is_zero = one_in(random, 40);
    for (int64_t at = 0; at < mirror.view.span; at++) {
        uint64_t bits = random_bits(random);
        double value = at / 2 % 8 == 3 ? (at % 2 ? 30000 : -30000) : random_real(random, -0.01, 0.01);
        if (dtype == PAIR)
            memcpy(mirror.host + (at * sizeof bits), &bits, sizeof bits);
        else
            store_float(dtype, mirror.host, at, is_zero ? -0.0 : has_odd && bits % 999 < 5 ? odd[bits % 999] : value);
    }
    send(&mirror);
    return mirror;
}

// Releases it too.
static void expect_bits(Mirror *mirror, const Layout *layout) {
    size_t size = ruda_dtype_size(mirror->view.tensor.dtype);
    char *found = fetch_view(&mirror->view, mirror->buffer);
    for (int64_t at = 0; at < mirror->view.span; at++)
        if (memcmp(found + (at * size), mirror->host + (at * size), size) != 0)
            ck_abort_msg("%s, %s: other bits at %ld", ruda_dtype_name(mirror->view.tensor.dtype),
                         describe_layout(layout), (long)at);
    free(found);
    free(mirror->host);
}

// Structs go as the tensor's own elements.
static ruda_tensor *as_pairs(ruda_tensor *copy, const Mirror *mirror) {
    *copy = mirror->view.tensor;
    copy->dtype = RUDA_OPAQUE;
    return copy;
}

#define PAIRS(mirror) as_pairs(&(ruda_tensor){0}, &(mirror))

static Layout layout_of(const Mirror *in, const Mirror *out, unsigned axes) {
    Layout layout = {.in = in->view, .out = out->view, .outputs = 1, .count = 1};
    for (int i = 0; i < in->view.tensor.rank; i++) {
        layout.is_reduced[i] = axes >> i & 1;
        *(layout.is_reduced[i] ? &layout.count : &layout.outputs) *= in->view.tensor.shape[i];
    }
    return layout;
}

static void check_reduction(Random *random, Mirror in, unsigned axes, Strides out_strides) {
    ruda_tensor shape = in.view.tensor;
    ruda_dtype dtype = shape.dtype;
    for (int i = 0; i < shape.rank; i++)
        shape.shape[i] = axes >> i & 1 ? 1 : shape.shape[i];
    Mirror out = output_of(random, shape, dtype, out_strides);
    if (dtype == PAIR)
        OK(same_bits_reduce_along(stream, PAIRS(in), PAIRS(out), RUDA_AXES_OF_OUT));
    else
        OK(ruda_reduce(stream, RUDA_SUM, ON_DEVICE(in), ON_DEVICE(out), RUDA_AXES_OF_OUT, RUDA_SAME_BITS));
    Layout layout = layout_of(&in, &out, axes);
    Item *items = calloc(layout.count + 1, sizeof *items);
    int64_t size = (int64_t)ruda_dtype_size(dtype);
    for (int64_t output = 0; output < layout.outputs; output++) {
        for (int64_t i = 0; i < layout.count; i++)
            items[i] = lift(dtype, in.host + (input_position(&layout, output, i) * size), i);
        Item total = layout.count > 0 ? tree_total(combine_of(dtype), items, layout.count) : items[0];
        finish(dtype, total, layout.count, true, out.host + (output_position(&layout, output) * size));
    }
    expect_bits(&out, &layout);
    release(&in);
    free(items);
}

// Scans `count` elements, `step` positions apart, into the mirror. Their indices count from `first_index`.
static void scan_line(const Mirror *in, const Mirror *out, int64_t first, int64_t step, int64_t count,
                      int64_t first_index, unsigned flags) {
    ruda_dtype dtype = in->view.tensor.dtype;
    bool exclusive = flags & RUDA_SCAN_EXCLUSIVE, reverse = flags & RUDA_SCAN_REVERSE;
    Item *items = calloc((2 * count) + 1, sizeof *items), *results = items + count;
    for (int64_t i = 0; i < count; i++)
        items[reverse ? count - 1 - i : i] = lift(dtype, place_of(in, first + (i * step)), first_index + i);
    tree_scan(combine_of(dtype), items, count, exclusive, results);
    for (int64_t i = 0; i < count; i++)
        finish(dtype, results[i], i + !exclusive, exclusive,
               place_of(out, first + ((reverse ? count - 1 - i : i) * step)));
    free(items);
}

static void check_scan(Random *random, ruda_tensor shape, int axis, ruda_dtype dtype, Strides strides) {
    unsigned flags = (one_in(random, 3) ? RUDA_SCAN_EXCLUSIVE : 0) | (one_in(random, 4) ? RUDA_SCAN_REVERSE : 0);
    bool is_in_place = one_in(random, 4);
    Mirror in = rough_input(random, shape, dtype, strides);
    Mirror out = is_in_place ? in : output_of(random, shape, dtype, strides);
    if (dtype == PAIR)
        OK(same_bits_scan_along(stream, PAIRS(in), PAIRS(out), axis, flags & RUDA_SCAN_EXCLUSIVE,
                                flags & RUDA_SCAN_REVERSE));
    else
        OK(ruda_scan(stream, RUDA_SUM, ON_DEVICE(in), ON_DEVICE(out), axis, flags | RUDA_SAME_BITS));
    Layout layout = layout_of(&in, &out, 1U << axis);
    int64_t inner = 1;
    for (int later = axis + 1; later < shape.rank; later++)
        inner *= shape.shape[later];
    for (int64_t line = 0; line < layout.outputs; line++)
        scan_line(&in, &out, (line / inner * inner * layout.count) + (line % inner), inner, layout.count, 0, flags);
    expect_bits(&out, &layout);
    if (!is_in_place)
        release(&in);
}

// The reference is slow, so only the `large` cases get all that a GPU could take.
static int64_t most_elements(void) {
    return device_is_gpu() ? budget() / 8 : budget();
}

TEST_LOOP(reductions_of_any_layout, 150) {
    Random random = {2100 + _i};
    ruda_tensor shape = any_shape(&random, 0, most_elements());
    unsigned axes = one_in(&random, 3) ? random_bits(&random) : 1U << random_between(&random, 0, shape.rank) / 2 * 2;
    check_reduction(&random, rough_input(&random, shape, kinds[_i % KINDS], BROADCAST), axes ? axes : 1, STRIDED);
}

TEST_LOOP(reductions_of_rows_that_overlap_or_have_gaps, 80) {
    Random random = {2200 + _i};
    int64_t len = random_between(&random, 1, 4 << (_i / KINDS % 8)), pitch = random_between(&random, 1, 3 * len);
    pitch = one_in(&random, 3) ? random_between(&random, 1, 3) : pitch;
    int64_t rows = 4 * most_elements() / (len + pitch);
    Mirror in = rough_input(&random, shape_of((rows * pitch) + len), kinds[_i % KINDS], DENSE);
    in.view.tensor = (ruda_tensor){.data = in.view.tensor.data,
                                   .dtype = in.view.tensor.dtype,
                                   .rank = 2,
                                   .shape = {rows, len},
                                   .strides = {pitch, 1}};
    check_reduction(&random, in, _i < 40 ? 1 : 2, DENSE);
}

TEST_LOOP(scans_of_any_layout, 150) {
    Random random = {2300 + _i};
    ruda_tensor shape = any_shape(&random, 1, most_elements());
    check_scan(&random, shape, (int)random_between(&random, 0, shape.rank - 1), kinds[_i % KINDS], STRIDED);
}

// Enough work for totals to pass between rudas on several levels. A length of 0 takes what is left.
static const struct {
    int64_t lengths[3];
    unsigned axes;
} large[] = {{{1, 1, 0}, 4},   {{1, 3, 0}, 4},    {{1, 0, 768}, 4}, {{1, 0, 1001}, 4}, {{1, 0, 64}, 4},
             {{1, 0, 37}, 4},  {{1, 0, 3}, 2},    {{1, 0, 8}, 2},   {{1, 0, 64}, 2},   {{1, 0, 77}, 2},
             {{2, 0, 512}, 2}, {{1, 40, 0}, 2},   {{3, 300, 0}, 2}, {{0, 5, 200}, 5},  {{0, 4, 49}, 5},
             {{0, 11, 24}, 3}, {{1, 0, 9000}, 4}, {{1, 72, 0}, 2},  {{1, 0, 2501}, 4}, {{1, 0, 2}, 2},
             {{0, 6, 128}, 2}, {{7, 2, 0}, 5},    {{0, 2, 64}, 1},  {{1, 4, 0}, 2},    {{1, 7, 0}, 2}};

// Each has a case for a half, for a wider float, and for the struct.
static ruda_dtype large_kind(int i) {
    return i % 3 == 2 ? PAIR : kinds[(2 * (i % 3)) + (i / 3 % 2)];
}

static ruda_tensor large_shape(Random *random, int number, ruda_dtype dtype) {
    ruda_tensor shape = {.rank = 3};
    int64_t bytes = random_between(random, 7, 9) * (budget() < 100000 ? 120000 : budget() * 4 / 3);
    int64_t left = bytes / (int64_t)ruda_dtype_size(dtype);
    for (int i = 0; i < 3; i++)
        left /= large[number].lengths[i] ? large[number].lengths[i] : 1;
    for (int i = 0; i < 3; i++)
        shape.shape[i] = large[number].lengths[i] ? large[number].lengths[i] : one_in(random, 3) ? left : left & ~7;
    return shape;
}

TEST_LOOP(large_reductions, 3 * LENGTH(large)) {
    Random random = {2500 + _i};
    ruda_tensor shape = large_shape(&random, _i / 3, large_kind(_i));
    check_reduction(&random, rough_input(&random, shape, large_kind(_i), DENSE), large[_i / 3].axes, DENSE);
}

TEST_LOOP(large_scans, 3 * LENGTH(large)) {
    Random random = {2600 + _i};
    ruda_tensor shape = large_shape(&random, _i / 3, large_kind(_i));
    check_scan(&random, shape, (int)large[_i / 3].axes / 2, large_kind(_i), DENSE);
}

// At most `count + 1` of them. They leave some elements before the first, and some after the last.
static int64_t random_offsets(Random *random, int64_t count, int64_t *offsets) {
    int64_t segments = 0, most_bits = random_between(random, 1, 17);
    offsets[0] = one_in(random, 2) ? 0 : random_between(random, 0, count / 2);
    for (; segments < count; segments++) {
        int64_t len = INT64_C(1) << random_between(random, 0, most_bits);
        len = one_in(random, 4) ? len : random_between(random, 0, len);
        if (offsets[segments] + len > count)
            break;
        offsets[segments + 1] = offsets[segments] + len;
    }
    return segments;
}

static void check_segment_totals(Random *random, Mirror *in, const ruda_tensor *cuts, const int64_t *offsets) {
    ruda_dtype dtype = in->view.tensor.dtype;
    int64_t segments = cuts->shape[0] - 1, count = in->view.tensor.shape[0];
    Mirror out = output_of(random, shape_of(segments), dtype, DENSE);
    if (dtype == PAIR)
        OK(same_bits_reduce_segments(stream, in->view.tensor.data, count, cuts->data, segments + 1,
                                     out.view.tensor.data, segments));
    else
        OK(ruda_segmented_reduce(stream, RUDA_SUM, ON_DEVICE(*in), cuts, ON_DEVICE(out), RUDA_SAME_BITS));
    Item *items = calloc(count + 1, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = lift(dtype, place_of(in, i), i);
    for (int64_t i = 0; i < segments; i++) {
        int64_t len = offsets[i + 1] - offsets[i];
        Item total = len > 0 ? tree_total(combine_of(dtype), items + offsets[i], len) : items[0];
        finish(dtype, total, len, true, place_of(&out, i));
    }
    expect_bits(&out, &(Layout){.in = in->view});
    free(items);
}

TEST_LOOP(segments, 40) {
    Random random = {2700 + _i};
    ruda_dtype dtype = kinds[_i % KINDS];
    int64_t count = random_between(&random, 1, _i < 5 ? 9 : 3 * budget()),
            *offsets = calloc(count + 2, sizeof *offsets);
    int64_t segments = random_offsets(&random, count, offsets);
    ruda_tensor cuts = vector_of(upload(offsets, (segments + 1) * sizeof *offsets), RUDA_I64, segments + 1, 1);
    Mirror in = rough_input(&random, shape_of(count), dtype, DENSE);
    check_segment_totals(&random, &in, &cuts, offsets);
    unsigned flags = _i / KINDS % 4;
    void *data = in.view.tensor.data;
    if (dtype == PAIR)
        OK(same_bits_scan_segments(stream, data, count, cuts.data, segments + 1, data, count,
                                   flags & RUDA_SCAN_EXCLUSIVE, flags & RUDA_SCAN_REVERSE));
    else
        OK(ruda_segmented_scan(stream, RUDA_SUM, ON_DEVICE(in), &cuts, ON_DEVICE(in), flags | RUDA_SAME_BITS));
    offsets[segments + 1] = count;
    for (int64_t i = 0, start = 0; i <= segments + 1; start = offsets[i++])
        scan_line(&in, &in, start, 1, offsets[i] - start, start, flags);
    expect_bits(&in, &(Layout){.in = in.view});
    free(offsets);
}

TEST_LOOP(offsets_that_fall_are_a_fault, 6) {
    Random random = {2750 + _i};
    int64_t offsets[40];
    for (int i = 0; i < 40; i++)
        offsets[i] = random_between(&random, 0, 9000);
    ruda_tensor in = vector_of(floats(1, 9000), RUDA_F32, 9000, 1), out = vector_of(floats(0, 39), RUDA_F32, 39, 1);
    ruda_tensor cuts = vector_of(upload(offsets, sizeof offsets), RUDA_I64, 40, 1);
    if (_i % 2)
        ruda_segmented_reduce(stream, RUDA_SUM, &in, &cuts, &out, RUDA_SAME_BITS);
    else
        ruda_segmented_scan(stream, RUDA_SUM, &in, &cuts, &in, RUDA_SAME_BITS);
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "less than the one before");
}

TEST_LOOP(computed_elements, 4) {
    Random random = {2800 + _i};
    int64_t count = random_between(&random, 1, (3 * budget()) >> (4 * _i));
    Mirror in = rough_input(&random, shape_of(count), PAIR, DENSE),
           total = output_of(&random, shape_of(1), PAIR, DENSE);
    Mirror running = output_of(&random, shape_of(count), PAIR, DENSE);
    OK(same_bits_over(stream, in.view.tensor.data, count, total.view.tensor.data, 1, running.view.tensor.data, count));
    Item *items = calloc(count, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = lift(PAIR, place_of(&in, i), i);
    finish(PAIR, tree_total(stir, items, count), count, true, place_of(&total, 0));
    scan_line(&in, &running, 0, 1, count, 0, 0);
    expect_bits(&total, &(Layout){.in = in.view});
    expect_bits(&running, &(Layout){.in = in.view});
    release(&in);
    free(items);
}

TEST(a_ruda_follows_the_order) {
    Random random = {2850};
    Item items[192], total;
    for (int i = 0; i < 192; i++)
        items[i].bits = random_bits(&random);
    void *out = device_alloc(sizeof total);
    OK(same_bits_in_ruda(stream, grid_of(1, 192), upload(items, sizeof items), 192, out, 1));
    download(&total, out, sizeof total);
    ck_assert_uint_eq(total.bits, tree_total(stir, items, 192).bits);
}

enum { VAR = 20, LOGSUMEXP, SOFTMAX, LOG_SOFTMAX, CUMPROD, CUMMAX };

static ruda_status run(ruda_stream *on, int op, const ruda_tensor *in, const ruda_tensor *out, int axis) {
    switch (op) {
    case VAR:
        return ruda_var(on, in, out, axis, 1, RUDA_SAME_BITS);
    case LOGSUMEXP:
        return ruda_logsumexp(on, in, out, axis, RUDA_SAME_BITS);
    case SOFTMAX:
    case LOG_SOFTMAX:
        return (op == SOFTMAX ? ruda_softmax : ruda_log_softmax)(on, in, out, axis, RUDA_SAME_BITS);
    case CUMPROD:
    case CUMMAX:
        return ruda_scan(on, op == CUMPROD ? RUDA_PROD : RUDA_MAX, in, out, axis, RUDA_SAME_BITS);
    default:
        return ruda_reduce(on, op, in, out, axis, RUDA_SAME_BITS);
    }
}

// Near 1, so that products stay in range; for extremes, ties between the two zeros and between NaNs.
static double element_for(Random *random, int op) {
    if (op == RUDA_MAX || op == CUMMAX)
        return one_in(random, 3000) ? -NAN : one_in(random, 2) ? -1 : one_in(random, 2) ? 0.0 : -0.0;
    return op == RUDA_PROD || op == CUMPROD ? exp(random_real(random, -0.05, 0.05)) : random_real(random, -9, 9);
}

// Works out one line into the mirror, alone and dense, on plain `cpu`.
static void run_alone(ruda_stream *cpu, int op, const Mirror *in, const Mirror *out, const Layout *layout,
                      int64_t line) {
    int64_t results = op >= SOFTMAX ? layout->count : 1;
    ruda_dtype from = in->view.tensor.dtype, to = out->view.tensor.dtype;
    int64_t in_size = (int64_t)ruda_dtype_size(from), out_size = (int64_t)ruda_dtype_size(to);
    char *elements = malloc(layout->count * in_size), *found = malloc(results * out_size);
    for (int64_t i = 0; i < layout->count; i++)
        memcpy(elements + (i * in_size), in->host + (input_position(layout, line, i) * in_size), in_size);
    ruda_tensor alone = vector_of(elements, from, layout->count, 1), result = vector_of(found, to, results, 1);
    OK(run(cpu, op, &alone, &result, 0));
    OK(ruda_sync(cpu));
    for (int64_t i = 0; i < results; i++) {
        int64_t at = output_position(layout, line) + offset_among(layout, &layout->out, true, i);
        memcpy(out->host + (at * out_size), found + (i * out_size), out_size);
    }
    free(elements);
    free(found);
}

TEST_LOOP(other_operations_agree_with_each_line_alone_on_the_cpu, 108) {
    static const int ops[] = {RUDA_PROD, RUDA_MEAN, RUDA_MAX, VAR, LOGSUMEXP, SOFTMAX, LOG_SOFTMAX, CUMPROD, CUMMAX};
    Random random = {2900 + _i};
    int op = ops[_i % LENGTH(ops)], axis = one_in(&random, 2);
    ruda_dtype from = RUDA_F16 + (_i % 4), to = from;
    if (_i >= 72 && from <= RUDA_BF16 && (op <= RUDA_MEAN || op == VAR || op == LOGSUMEXP || op == CUMPROD))
        to = RUDA_F32;
    if (_i < 36 && op == RUDA_MEAN && from >= RUDA_F32)
        from = RUDA_I64, to = RUDA_F64;
    ruda_tensor shape = {.rank = 2};
    shape.shape[!axis] = random_between(&random, 1, 40);
    shape.shape[axis] = random_length(&random, most_elements() / 2 / shape.shape[!axis]);
    Mirror in = mirror_of(&random, shape, from, STRIDED);
    for (int64_t i = 0; i < count_of(&shape); i++)
        set(&in, i, element_for(&random, op) * (from == RUDA_I64 ? 1e17 : 1));
    send(&in);
    shape.shape[axis] = op >= SOFTMAX ? shape.shape[axis] : 1;
    Mirror out = output_of(&random, shape, to, STRIDED);
    OK(run(stream, op, ON_DEVICE(in), ON_DEVICE(out), axis));
    Layout layout = layout_of(&in, &out, 1U << axis);
    ruda_device *cpu;
    OK(ruda_device_open("cpu", &cpu));
    for (int64_t line = 0; line < layout.outputs; line++)
        run_alone(ruda_device_stream(cpu), op, &in, &out, &layout, line);
    ruda_device_close(cpu);
    expect_bits(&out, &layout);
    release(&in);
}
