// ruda_topk, ruda_ragged_topk and ruda_kth against a stable sort in C.
#include "topk.h"
#include "ranks.h"

typedef struct {
    Layout layout;
    View values, indices;
    ruda_dtype dtype;
    int64_t first, k;
    unsigned flags;
} Case;

static int64_t place_in(const Case *c, const View *view, int64_t row, int64_t rank) {
    return view->origin + offset_among(&c->layout, view, false, row) + offset_among(&c->layout, view, true, rank);
}

// The indices of a row's unsorted result, each with its value, are put in the order of rank.
static void sort_result(const Case *c, int64_t row, char *values, int64_t *indices) {
    size_t size = ruda_dtype_size(c->dtype);
    Entry *entries = malloc(c->k * sizeof *entries);
    for (int64_t i = 0; i < c->k; i++) {
        int64_t index = indices[place_in(c, &c->indices, row, i)];
        entries[i] = entry_of(c->dtype, values, place_in(c, &c->values, row, i), index < 0 ? INT64_MAX : index);
    }
    sort_entries(entries, c->k, !(c->flags & RUDA_TOPK_SMALLEST));
    for (int64_t i = 0; i < c->k; i++) {
        indices[place_in(c, &c->indices, row, i)] = entries[i].index == INT64_MAX ? -1 : entries[i].index;
        memcpy(values + (place_in(c, &c->values, row, i) * size), &entries[i].bits, size);
    }
    free(entries);
}

// Checks a row, and wipes it so that only what should not have been written is left.
static void check_row(const Case *c, int64_t row, int64_t length, const char *input, char *values, int64_t *indices) {
    size_t size = ruda_dtype_size(c->dtype);
    Entry *entries = malloc(c->layout.count * sizeof *entries);
    for (int64_t i = 0; i < length; i++)
        entries[i] = entry_of(c->dtype, input, input_position(&c->layout, row, i), i);
    sort_entries(entries, length, !(c->flags & RUDA_TOPK_SMALLEST));
    if (c->flags & RUDA_TOPK_UNSORTED)
        sort_result(c, row, values, indices);
    for (int64_t place = 0; place < c->k; place++) {
        int64_t rank = c->first + place, *index = &indices[place_in(c, &c->indices, row, place)];
        int64_t wanted = rank < length ? entries[rank].index : -1;
        char *value = values + (place_in(c, &c->values, row, place) * size);
        if (*index != wanted || (rank < length && memcmp(value, &entries[rank].bits, size) != 0))
            ck_abort_msg("%s, %s k %ld, flags %u: row %ld has index %ld at %ld, not %ld", ruda_dtype_name(c->dtype),
                         describe_layout(&c->layout), (long)c->k, c->flags, (long)row, (long)*index, (long)rank,
                         (long)wanted);
        memset(index, DEVICE_FILL, sizeof *index);
        memset(value, DEVICE_FILL, size);
    }
    free(entries);
}

typedef enum { TOP, RAGGED, KTH, FORM_COUNT } Form;

static void call(const Case *c, const View *in, int axis, Form form, const int64_t *lengths) {
    const ruda_tensor *values = &c->values.tensor, *indices = &c->indices.tensor;
    if (form == RAGGED) {
        int64_t rows = c->layout.outputs;
        ruda_tensor ends = vector_of(upload(lengths, rows * sizeof *lengths), RUDA_I64, rows, 1);
        OK(ruda_ragged_topk(stream, &in->tensor, &ends, values, indices, axis, c->flags));
        device_free(ends.data);
    } else if (form == KTH) {
        OK(ruda_kth(stream, &in->tensor, values, indices, c->first, axis, 0));
    } else {
        OK(ruda_topk(stream, &in->tensor, values, indices, axis, c->flags));
    }
}

// `in` has its shape and strides.
static void check_form(Random *random, View in, int axis, ruda_dtype dtype, int64_t k, Fill fill, Form form) {
    Case c = {{.in = in, .outputs = 1, .count = in.tensor.shape[axis]}, in, in, dtype, 0, k, 0};
    c.flags = (one_in(random, 2) ? RUDA_TOPK_SMALLEST : 0) | (one_in(random, 2) ? RUDA_TOPK_UNSORTED : 0);
    if (form == KTH)
        c.first = k - 1, c.k = 1, c.flags = RUDA_TOPK_SMALLEST;
    c.layout.is_reduced[axis] = true;
    for (int i = 0; i < in.tensor.rank; i++)
        c.layout.outputs *= i == axis ? 1 : in.tensor.shape[i];
    c.values.tensor.shape[axis] = c.indices.tensor.shape[axis] = c.k;
    random_strides(random, &c.values, false);
    random_strides(random, &c.indices, false);
    char *input = random_elements(random, dtype, in.span, fill);
    void *on_device[] = {place_view(&in, dtype, input), place_view(&c.values, dtype, NULL),
                         place_view(&c.indices, RUDA_I64, NULL)};
    int64_t *lengths = malloc(c.layout.outputs * sizeof *lengths);
    for (int64_t row = 0; row < c.layout.outputs; row++)
        lengths[row] =
            form == RAGGED ? random_between(random, 0, one_in(random, 3) ? k : c.layout.count) : c.layout.count;
    call(&c, &in, axis, form, lengths);
    device_free(on_device[0]);
    char *values = fetch_view(&c.values, on_device[1]);
    int64_t *indices = fetch_view(&c.indices, on_device[2]);
    for (int64_t row = 0; row < c.layout.outputs; row++)
        check_row(&c, row, lengths[row], input, values, indices);
    expect_untouched(values, c.values.span * ruda_dtype_size(dtype));
    expect_untouched(indices, c.indices.span * sizeof *indices);
    free(input);
    free(lengths);
}

static void check_case(Random *random, View in, int axis, ruda_dtype dtype, int64_t k, Fill fill) {
    check_form(random, in, axis, dtype, k, fill, TOP);
    check_form(random, in, axis, dtype, k, fill, one_in(random, 2) ? KTH : RAGGED);
}

TEST_LOOP(random_cases_match_a_stable_sort, 4) {
    Random random = {700 + _i};
    for (int round = 0; round < (device_is_gpu() ? 60 : 10); round++) {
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

// Small k choose groups first, and large ones are sorted by each of the sort's plans.
TEST_LOOP(long_rows_in_every_order, FILL_COUNT) {
    static const int64_t ks[] = {1, 50, 257, 1025, 2048, 4097, 9000};
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_I64, RUDA_BF16, RUDA_U8};
    Random random = {800 + _i};
    int64_t length = device_is_gpu() ? 300007 : 20011;
    View in = {{.rank = 1, .shape = {length}, .strides = {1}}, 0, length};
    for (size_t i = 0; i < LENGTH(ks); i++)
        check_case(&random, in, 0, dtypes[(i + _i) % LENGTH(dtypes)], ks[i], (Fill)_i);
}

TEST_LOOP(rows_that_one_ruda_holds, FILL_COUNT) {
    static const int64_t cases[][2] = {{8, 2}, {64, 33}, {65, 65}, {257, 32}, {1024, 5}, {4097, 1}, {8192, 300}};
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_F64, RUDA_I8};
    Random random = {900 + _i};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        int64_t length = cases[i][0], rows = 5;
        View in = {{.rank = 2, .shape = {rows, length}, .strides = {length, 1}}, 0, rows * length};
        check_case(&random, in, 1, dtypes[(i + _i) % LENGTH(dtypes)], cases[i][1], (Fill)_i);
    }
}

TEST_LOOP(many_rows_along_either_axis, 2) {
    Random random = {950 + _i};
    int64_t rows = device_is_gpu() ? 600 : 20, length = device_is_gpu() ? 4100 : 600;
    View in = {{.rank = 2, .shape = {rows, length}, .strides = {_i ? 1 : length, _i ? rows : 1}}, 0, rows * length};
    check_case(&random, in, 1, RUDA_F32, 8, ANY_BITS);
}

TEST(unsorted_order_repeats) {
    enum { COUNT = 30000, K = 3000 };
    Random random = {960};
    static int64_t found[2][K];
    void *x = random_elements(&random, RUDA_F32, COUNT, FEW_VALUES);
    ruda_tensor in = vector_of(upload(x, COUNT * sizeof(float)), RUDA_F32, COUNT, 1);
    free(x);
    for (int run = 0; run < 2; run++) {
        ruda_tensor values = vector_of(floats(0, K), RUDA_F32, K, 1);
        ruda_tensor indices = vector_of(device_alloc(sizeof *found), RUDA_I64, K, 1);
        OK(ruda_topk(stream, &in, &values, &indices, 0, RUDA_TOPK_UNSORTED));
        download(found[run], indices.data, sizeof *found);
    }
    ck_assert_mem_eq(found[0], found[1], sizeof *found);
}

TEST(a_length_past_the_axis_is_a_fault) {
    ruda_tensor in = vector_of(floats(1, 4), RUDA_F32, 4, 1), values = vector_of(floats(0, 2), RUDA_F32, 2, 1);
    ruda_tensor indices = vector_of(device_alloc(16), RUDA_I64, 2, 1);
    ruda_tensor lengths = vector_of(upload((int32_t[]){5}, 4), RUDA_I32, 1, 1);
    OK(ruda_ragged_topk(stream, &in, &lengths, &values, &indices, 0, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "a row's length");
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
    FAILS(ruda_kth(stream, &in, &values, &indices, 3, 1, 0), invalid, "k is 3, but axis 1 has length 3");
    FAILS(ruda_kth(stream, &in, &values, &indices, 0, 1, 0), invalid, "must have length 1 on axis 1");
    ruda_tensor lengths = vector_of(device_alloc(BYTES), RUDA_I32, 3, 1);
    FAILS(ruda_ragged_topk(stream, &in, &lengths, &values, &indices, 1, 0), invalid, "2 rows need as many lengths");
    FAILS(ruda_ragged_topk(stream, &in, &flat, &values, &indices, 1, 0), invalid, "lengths must have dtype i32 or i64");
    values.shape[1] = indices.shape[1] = 0;
    OK(ruda_topk(stream, &in, &values, &indices, 1, 0));
    const View whole = {{.dtype = RUDA_U8}, 0, BYTES};
    expect_untouched(fetch_view(&whole, values.data), BYTES);
    expect_untouched(fetch_view(&whole, indices.data), BYTES);
}
