// ruda_topk against a stable sort in C.
#include "topk.h"
#include "elements.h"
#include "reduce_layouts.h"

#include <math.h>

typedef struct {
    Number value; // negated, to put the smallest first
    int nan_rank;
    int64_t index;
} Entry;

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->nan_rank != b->nan_rank)
        return a->nan_rank > b->nan_rank ? -1 : 1;
    if (!a->nan_rank && a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

typedef enum { ANY_BITS, FEW_VALUES, RISING, FALLING, EQUAL, FILL_COUNT } Fill;

static void *random_elements(Random *random, ruda_dtype dtype, int64_t count, Fill fill) {
    static const double few[] = {0.0, -0.0, 1, -1, 2.5, INFINITY, -INFINITY, NAN, -NAN};
    size_t size = ruda_dtype_size(dtype);
    char *data = malloc(count * size);
    for (int64_t i = 0; i < count; i++) {
        int64_t choice = random_between(random, 0, LENGTH(few) - 1);
        const uint64_t patterns[] = {random_bits(random), choice - 4, i, count - i, 7};
        uint64_t bits = dtype == RUDA_BOOL ? patterns[fill] & 1 : patterns[fill];
        memcpy(data + (i * size), &bits, size);
        if (fill == FEW_VALUES && is_float(dtype))
            store_float(dtype, data, i, few[choice]);
    }
    return data;
}

typedef struct {
    Layout layout;
    View values, indices;
    ruda_dtype dtype;
    int64_t k;
    unsigned flags;
} Case;

static int64_t place_in(const Case *c, const View *view, int64_t row, int64_t rank) {
    return view->origin + offset_among(&c->layout, view, false, row) + offset_among(&c->layout, view, true, rank);
}

// Checks a row, and wipes it so that only what should not have been written is left.
static void check_row(const Case *c, int64_t row, const char *input, char *values, int64_t *indices) {
    int sign = c->flags ? -1 : 1;
    size_t size = ruda_dtype_size(c->dtype);
    Entry *entries = malloc(c->layout.count * sizeof *entries);
    for (int64_t i = 0; i < c->layout.count; i++) {
        Number value = load(c->dtype, input, input_position(&c->layout, row, i));
        entries[i] = (Entry){sign * value, isnan(value) ? sign : 0, i};
    }
    qsort(entries, c->layout.count, sizeof *entries, compare_entries);
    for (int64_t rank = 0; rank < c->k && rank < c->layout.count; rank++) {
        int64_t *index = &indices[place_in(c, &c->indices, row, rank)];
        char *value = values + (place_in(c, &c->values, row, rank) * size);
        const char *wanted = input + (input_position(&c->layout, row, entries[rank].index) * size);
        if (*index != entries[rank].index || memcmp(value, wanted, size) != 0)
            ck_abort_msg("%s, %s k %ld, flags %u: row %ld has index %ld at %ld, not %ld", ruda_dtype_name(c->dtype),
                         describe_layout(&c->layout), (long)c->k, c->flags, (long)row, (long)*index, (long)rank,
                         (long)entries[rank].index);
        memset(index, DEVICE_FILL, sizeof *index);
        memset(value, DEVICE_FILL, size);
    }
    free(entries);
}

static void expect_untouched(void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((unsigned char *)data)[i] != DEVICE_FILL)
            ck_abort_msg("byte %zu lies between the outputs, but was written", i);
    free(data);
}

// `in` has its shape and strides.
static void check_case(Random *random, View in, int axis, ruda_dtype dtype, int64_t k, Fill fill) {
    Case c = {{.in = in, .outputs = 1, .count = in.tensor.shape[axis]}, in, in, dtype, k, 0};
    c.flags = one_in(random, 2) ? RUDA_TOPK_SMALLEST : 0;
    c.layout.is_reduced[axis] = true;
    for (int i = 0; i < in.tensor.rank; i++)
        c.layout.outputs *= i == axis ? 1 : in.tensor.shape[i];
    c.values.tensor.shape[axis] = c.indices.tensor.shape[axis] = k;
    random_strides(random, &c.values, false);
    random_strides(random, &c.indices, false);
    char *input = random_elements(random, dtype, in.span, fill);
    void *on_device[] = {place_view(&in, dtype, input), place_view(&c.values, dtype, NULL),
                         place_view(&c.indices, RUDA_I64, NULL)};
    OK(ruda_topk(stream, &in.tensor, &c.values.tensor, &c.indices.tensor, axis, c.flags));
    device_free(on_device[0]);
    char *values = fetch_view(&c.values, on_device[1]);
    int64_t *indices = fetch_view(&c.indices, on_device[2]);
    for (int64_t row = 0; row < c.layout.outputs; row++)
        check_row(&c, row, input, values, indices);
    expect_untouched(values, c.values.span * ruda_dtype_size(dtype));
    expect_untouched(indices, c.indices.span * sizeof *indices);
    free(input);
}

TEST_LOOP(random_cases_match_a_stable_sort, 4) {
    Random random = {700 + _i};
    for (int round = 0; round < (device_is_gpu() ? 100 : 15); round++) {
        View in = {0};
        while (in.tensor.rank == 0)
            random_shape(&random, &in.tensor, device_is_gpu() ? 110000 : 5000);
        random_strides(&random, &in, true);
        int axis = (int)random_between(&random, 0, in.tensor.rank - 1);
        int64_t length = in.tensor.shape[axis];
        int64_t k = random_between(&random, 1, one_in(&random, 2) && length > 10 ? 10 : length);
        ruda_dtype dtype = (ruda_dtype)random_between(&random, RUDA_BOOL, RUDA_F64);
        check_case(&random, in, axis, dtype, k, (Fill)random_between(&random, 0, FILL_COUNT - 1));
    }
}

// Each k is at or next to a change of method, and rising data overflows the pool with every tile.
TEST_LOOP(long_rows_in_every_order, FILL_COUNT) {
    static const int64_t ks[] = {1, 50, 256, 257, 1024, 1025, 2048, 2049, 9000};
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_I64, RUDA_BF16};
    Random random = {800 + _i};
    int64_t length = device_is_gpu() ? 300007 : 20011;
    View in = {{.rank = 1, .shape = {length}, .strides = {1}}, 0, length};
    for (size_t i = 0; i < LENGTH(ks); i++)
        check_case(&random, in, 0, dtypes[(i + _i) % LENGTH(dtypes)], ks[i], (Fill)_i);
}

// A plane takes these in stretches of 256 and then 224 elements, or twice that where it has 64 units.
TEST_LOOP(rows_of_a_few_stretches, FILL_COUNT) {
    static const int64_t cases[][2] = {{257, 32}, {480, 1}, {481, 5}, {513, 8}, {1000, 5}, {1409, 1}, {300, 33}};
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_F64, RUDA_I8};
    Random random = {900 + _i};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        int64_t length = cases[i][0], rows = 5;
        View in = {{.rank = 2, .shape = {rows, length}, .strides = {length, 1}}, 0, rows * length};
        check_case(&random, in, 1, dtypes[(i + _i) % LENGTH(dtypes)], cases[i][1], (Fill)_i);
    }
}

TEST_LOOP(ties_go_to_the_lowest_index, 2) {
    int64_t apart = _i ? 30000 : 1, found[2];
    float *x = calloc(4 * apart, sizeof *x);
    x[0] = 3, x[apart] = 8, x[2 * apart] = 1, x[3 * apart] = 8;
    ruda_tensor in = vector_of(upload(x, 4 * apart * sizeof *x), RUDA_F32, 4 * apart, 1);
    free(x);
    for (int64_t k = 1; k <= 2; k++) {
        ruda_tensor values = vector_of(floats(0, k), RUDA_F32, k, 1);
        ruda_tensor indices = vector_of(device_alloc(sizeof found), RUDA_I64, k, 1);
        OK(ruda_topk(stream, &in, &values, &indices, -1, 0));
        download(found, indices.data, sizeof found);
        ck_assert_int_eq(found[0], apart);
        ck_assert(k == 1 || found[1] == 3 * apart);
    }
}

TEST(indices_pass_32_bits) {
    if (!device_is_gpu())
        SKIP("too slow without a GPU");
    const int64_t length = (INT64_C(1) << 32) + 5;
    const uint8_t greater = DEVICE_FILL + 1;
    uint8_t *x = device_alloc(length);
    OK(ruda_upload(stream, x + length - 2, &greater, 1));
    int64_t found[3];
    ruda_tensor in = vector_of(x, RUDA_U8, length, 1), values = vector_of(device_alloc(3), RUDA_U8, 3, 1);
    ruda_tensor indices = vector_of(device_alloc(sizeof found), RUDA_I64, 3, 1);
    OK(ruda_topk(stream, &in, &values, &indices, 0, 0));
    download(found, indices.data, sizeof found);
    ck_assert_int_eq(found[0], length - 2);
    ck_assert_int_eq(found[1], 0);
    ck_assert_int_eq(found[2], 1);
}

TEST(typed_instances_rank_their_own_type) {
    uint16_t x[] = {f16_from_double(NAN), f16_from_double(2), f16_from_double(-3), f16_from_double(0.5)};
    int64_t found[4];
    ruda_tensor in = vector_of(upload(x, sizeof x), RUDA_F16, 4, 1);
    ruda_tensor values = vector_of(device_alloc(sizeof x), RUDA_F16, 4, 1);
    ruda_tensor indices = vector_of(device_alloc(sizeof found), RUDA_I64, 4, 1);
    OK(topk_smallest_f16(stream, &in, &values, &indices, 0));
    download(found, indices.data, sizeof found);
    ck_assert_mem_eq(found, ((int64_t[]){2, 3, 1, 0}), sizeof found);
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    enum { BYTES = 6 * sizeof(int64_t) };
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    ruda_tensor in = matrix_of(floats(1, 6), RUDA_F32, 2, 3), values = matrix_of(device_alloc(BYTES), RUDA_F32, 2, 2);
    ruda_tensor indices = matrix_of(device_alloc(BYTES), RUDA_I64, 2, 2);
    ruda_tensor longer = matrix_of(values.data, RUDA_F32, 2, 4), fewer = matrix_of(indices.data, RUDA_I64, 2, 1);
    ruda_tensor flat = vector_of(values.data, RUDA_F32, 2, 1), inside = matrix_of(in.data, RUDA_F32, 2, 2);
    FAILS(ruda_topk(stream, &in, &values, &indices, 2, 0), invalid, "axis 2 is out of range");
    FAILS(ruda_topk(stream, &in, &values, &indices, 0, 0), invalid,
          "values has length 2 on axis 1, but the input has 3");
    FAILS(ruda_topk(stream, &in, &longer, &indices, 1, 0), invalid, "asks for 4 elements of axis 1, which has only 3");
    FAILS(ruda_topk(stream, &in, &values, &fewer, 1, 0), invalid, "but indices has 1");
    FAILS(ruda_topk(stream, &in, &flat, &indices, 1, 0), invalid, "values has rank 1");
    FAILS(ruda_topk(stream, &in, &indices, &indices, 1, 0), invalid, "values must have the dtype of in");
    FAILS(ruda_topk(stream, &in, &values, &values, 1, 0), invalid, "indices");
    FAILS(ruda_topk(stream, &in, &inside, &indices, 1, 0), invalid, "overlap");
    FAILS(ruda_topk(stream, &in, &values, NULL, 1, 0), invalid, "NULL");
    FAILS(ruda_topk(stream, &in, NULL, &indices, 1, 0), invalid, "NULL");
    FAILS(ruda_topk(stream, &in, &values, &indices, 1, RUDA_SCAN_REVERSE), invalid, "RUDA_TOPK_SMALLEST");
    values.shape[1] = indices.shape[1] = 0;
    OK(ruda_topk(stream, &in, &values, &indices, 1, 0));
    const View whole = {{.dtype = RUDA_U8}, 0, BYTES};
    expect_untouched(fetch_view(&whole, values.data), BYTES);
    expect_untouched(fetch_view(&whole, indices.data), BYTES);
}
