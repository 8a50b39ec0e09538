// The sorts of ruda/std.h against a stable sort in C.
#include "ranks.h"

#include <ruda/std.h>

typedef enum { KEYS, WITH_INDICES, ONLY_INDICES, PAIRS, FORM_COUNT } Form;

// An input or an output: its view, its buffer on the device, and its contents on the host.
typedef struct {
    View view;
    void *buffer;
    char *host;
} Operand;

typedef struct {
    Layout layout;
    int axis;
    Form form;
    bool is_plain; // `form` is given, every bit counts, and the outputs lie as the input does
    bool descending, is_in_place;
    unsigned low, high; // a range of bits, unless `high` is 0
    const int64_t *offsets;
    int64_t offset_count;
    Operand keys, keys_out, values, values_out;
} Case;

static Operand operand_like(Random *random, const Case *c, ruda_dtype dtype, bool is_input) {
    Operand operand = {.view = c->layout.in};
    if (!c->is_plain)
        random_strides(random, &operand.view, false);
    if (is_input)
        operand.host = random_elements(random, dtype, operand.view.span, ANY_BITS);
    operand.buffer = place_view(&operand.view, dtype, operand.host);
    return operand;
}

static char *element(const Case *c, const Operand *operand, int64_t row, int64_t position) {
    const View *view = &operand->view;
    int64_t at =
        view->origin + offset_among(&c->layout, view, false, row) + offset_among(&c->layout, view, true, position);
    return operand->host + (at * ruda_dtype_size(view->tensor.dtype));
}

static void call(Random *random, const Case *c) {
    const ruda_tensor *keys = &c->keys.view.tensor, *values = &c->values.view.tensor;
    const ruda_tensor *keys_out = c->form == ONLY_INDICES ? NULL : &c->keys_out.view.tensor;
    const ruda_tensor *carried = c->form == KEYS ? NULL : &c->values_out.view.tensor;
    unsigned flags = c->descending ? RUDA_SORT_DESCENDING : 0;
    if (c->offsets) {
        bool is_wide = one_in(random, 2);
        int32_t *narrow = malloc((c->offset_count + 1) * sizeof *narrow);
        for (int64_t i = 0; i < c->offset_count; i++)
            narrow[i] = (int32_t)c->offsets[i];
        void *data = is_wide ? upload(c->offsets, c->offset_count * 8) : upload(narrow, c->offset_count * 4);
        ruda_tensor offsets = vector_of(data, is_wide ? RUDA_I64 : RUDA_I32, c->offset_count, 1);
        free(narrow);
        OK(c->form == PAIRS ? ruda_segmented_sort_pairs(stream, keys, values, &offsets, keys_out, carried, flags)
                            : ruda_segmented_sort(stream, keys, &offsets, keys_out, carried, flags));
    } else if (c->high) {
        OK(ruda_sort_bits(stream, keys, carried ? values : NULL, keys_out, carried, c->axis, c->low, c->high, flags));
    } else if (c->form == PAIRS) {
        OK(ruda_sort_pairs(stream, keys, values, keys_out, carried, c->axis, flags));
    } else {
        OK(ruda_sort(stream, keys, keys_out, carried, c->axis, flags));
    }
}

static void expect_and_wipe(const Case *c, const Operand *out, int64_t row, int64_t place, const void *wanted) {
    size_t size = ruda_dtype_size(out->view.tensor.dtype);
    char *found = element(c, out, row, place);
    if (memcmp(found, wanted, size) != 0)
        ck_abort_msg("%s, %s form %d, in place %d: the %s at %ld of row %ld is wrong",
                     ruda_dtype_name(c->keys.view.tensor.dtype), describe_layout(&c->layout), c->form, c->is_in_place,
                     out == &c->keys_out ? "key" : "payload", (long)place, (long)row);
    memset(found, DEVICE_FILL, size);
}

static void check_span(const Case *c, int64_t row, int64_t first, int64_t end) {
    ruda_dtype dtype = c->keys.view.tensor.dtype;
    Entry *entries = malloc((end - first + 1) * sizeof *entries);
    for (int64_t i = first; i < end; i++) {
        Entry *entry = &entries[i - first];
        *entry = entry_of(dtype, element(c, &c->keys, row, i), 0, i);
        uint64_t sign = is_signed(dtype) ? UINT64_C(1) << ((8 * ruda_dtype_size(dtype)) - 1) : 0;
        if (c->high)
            entry->value = (Number)((entry->bits ^ sign) << (64 - c->high) >> (64 - c->high) >> c->low);
    }
    sort_entries(entries, end - first, c->descending);
    for (int64_t i = first; i < end; i++) {
        const Entry *entry = &entries[i - first];
        if (c->form != ONLY_INDICES)
            expect_and_wipe(c, &c->keys_out, row, i, &entry->bits);
        if (c->form != KEYS)
            expect_and_wipe(c, &c->values_out, row, i,
                            c->form == PAIRS ? element(c, &c->values, row, entry->index) : (const char *)&entry->index);
    }
    free(entries);
}

static void place_operands(Random *random, Case *c, ruda_dtype dtype, Fill fill) {
    const View *in = &c->layout.in;
    ruda_dtype carried = c->form == PAIRS ? (ruda_dtype)random_between(random, RUDA_U8, RUDA_F64) : RUDA_I64;
    c->keys = (Operand){*in, NULL, random_elements(random, dtype, in->span, fill)};
    c->keys.buffer = place_view(&c->keys.view, dtype, c->keys.host);
    c->values = operand_like(random, c, carried, true);
    c->keys_out = c->is_in_place ? c->keys : operand_like(random, c, dtype, false);
    c->values_out = c->is_in_place ? c->values : operand_like(random, c, carried, false);
}

// `c` has its input's view, its axis and any offsets.
static void check_case(Random *random, Case c, ruda_dtype dtype, Fill fill) {
    const ruda_tensor *in = &c.layout.in.tensor;
    c.form = c.is_plain ? c.form : (Form)random_between(random, 0, FORM_COUNT - 1);
    c.descending = one_in(random, 2);
    c.is_in_place = one_in(random, 3);
    if (!is_float(dtype) && !c.offsets && !c.is_plain && (c.form == KEYS || c.form == PAIRS) && one_in(random, 2)) {
        c.high = (unsigned)random_between(random, 1, (int64_t)(8 * ruda_dtype_size(dtype)));
        c.low = (unsigned)random_between(random, 0, c.high - 1);
    }
    c.layout.is_reduced[c.axis] = true;
    c.layout.count = in->shape[c.axis];
    c.layout.outputs = 1;
    for (int i = 0; i < in->rank; i++) {
        c.layout.outputs *= i == c.axis ? 1 : in->shape[i];
        c.is_in_place &= in->strides[i] != 0;
    }
    place_operands(random, &c, dtype, fill);
    call(random, &c);
    c.keys_out.host = fetch_view(&c.keys_out.view, c.keys_out.buffer);
    c.values_out.host = fetch_view(&c.values_out.view, c.values_out.buffer);
    for (int64_t row = 0; row < c.layout.outputs; row++)
        for (int64_t i = 0; i <= c.offset_count; i++)
            check_span(&c, row, i ? c.offsets[i - 1] : 0, i < c.offset_count ? c.offsets[i] : c.layout.count);
    size_t counted = !c.is_in_place; // in place, the gaps hold what they held
    expect_untouched(c.keys_out.host, counted * c.keys_out.view.span * ruda_dtype_size(dtype));
    expect_untouched(c.values_out.host, counted * c.values_out.view.span * ruda_dtype_size(c.values.view.tensor.dtype));
    if (!c.is_in_place)
        device_free(c.keys.buffer), device_free(c.values.buffer);
    free(c.keys.host);
    free(c.values.host);
}

static ruda_dtype any_dtype(Random *random) {
    return (ruda_dtype)random_between(random, RUDA_BOOL, RUDA_F64);
}

static Case rows_of(int64_t rows, int64_t length) {
    return (Case){.layout.in = {{.rank = 2, .shape = {rows, length}, .strides = {length, 1}}, 0, rows * length},
                  .axis = 1};
}

TEST_LOOP(random_cases_match_a_stable_sort, 4) {
    Random random = {1700 + _i};
    for (int round = 0; round < (device_is_gpu() ? 100 : 12); round++) {
        Case c = {0};
        while (c.layout.in.tensor.rank == 0)
            random_shape(&random, &c.layout.in.tensor, device_is_gpu() ? 110000 : 5000);
        random_strides(&random, &c.layout.in, true);
        c.axis = (int)random_between(&random, 0, c.layout.in.tensor.rank - 1);
        ruda_dtype dtype = any_dtype(&random);
        check_case(&random, c, dtype, (Fill)random_between(&random, 0, FILL_COUNT - 1));
    }
}

// Each length is at or next to a change of plan, on a GPU or on its emulation.
TEST_LOOP(lengths_between_plans, FILL_COUNT) {
    static const int64_t lengths[] = {8, 9, 96, 97, 128, 129, 256, 257, 1024, 1025, 4096, 4097};
    Random random = {1800 + _i};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        int64_t rows = 1 + (random_between(&random, 0, device_is_gpu() ? 200000 : 3000) / lengths[i]);
        check_case(&random, rows_of(rows, lengths[i]), any_dtype(&random), (Fill)_i);
    }
}

TEST_LOOP(long_rows, FILL_COUNT) {
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_I64, RUDA_BF16, RUDA_U8, RUDA_I32, RUDA_F64};
    Random random = {1900 + _i};
    for (int round = 0; round < (device_is_gpu() ? 4 : 1); round++) {
        int64_t length = device_is_gpu() && round == 0 ? 1200007 : 33001, rows = 1 + (round * 3);
        check_case(&random, rows_of(rows, length), dtypes[(round + _i) % LENGTH(dtypes)], (Fill)_i);
    }
}

static Case plain(Case c, Form form) {
    c.is_plain = true;
    c.form = form;
    return c;
}

// Plain `cpu` sorts these by a network and by merges, which must keep zeros and NaNs in their order.
TEST_LOOP(keys_alone, FILL_COUNT) {
    static const ruda_dtype dtypes[] = {RUDA_F32, RUDA_F64, RUDA_I32, RUDA_U64, RUDA_F16, RUDA_I8};
    static const int64_t lengths[] = {20, 64, 65, 500, 4096, 4097, 12300, 66001};
    Random random = {1950 + _i};
    bool is_emulated = !device_is_gpu() && strchr(device_name, ':');
    for (size_t i = 0; i < LENGTH(lengths) * LENGTH(dtypes); i++) {
        int64_t length = lengths[i / LENGTH(dtypes)];
        if (!is_emulated || (length < 5000 && one_in(&random, 12)))
            check_case(&random, plain(rows_of(length < 5000 ? 2 : 1, length), KEYS), dtypes[i % LENGTH(dtypes)],
                       (Fill)_i);
    }
}

// Between passes the keys rest in the indices' memory, whether that has gaps or not.
TEST_LOOP(indices_alone, 6) {
    enum { ROWS = 2, LEN = 4500 };
    Random random = {1975 + _i};
    Case c = plain(rows_of(ROWS, LEN), ONLY_INDICES);
    if (_i / 2 == 1)
        c.layout.in = (View){{.rank = 2, .shape = {ROWS, LEN}, .strides = {1, ROWS}}, 0, (int64_t)ROWS * LEN};
    if (_i / 2 == 2)
        c.layout.in = (View){{.rank = 2, .shape = {ROWS, LEN}, .strides = {LEN + 1, 1}}, 0, (ROWS * LEN) + 1};
    check_case(&random, c, _i % 2 ? RUDA_F64 : RUDA_F32, ANY_BITS);
}

TEST_LOOP(segments_of_every_length, 11) {
    Random random = {2000 + _i};
    int64_t total = device_is_gpu() ? 400000 : 14000, count = 0, *offsets = malloc(total * sizeof *offsets);
    int64_t most_bits = _i == 0 || _i == 4 ? 4 : 13 + (3 * device_is_gpu());
    for (int64_t at = _i % 2 ? 0 : 5; at <= total && count < total; count++) {
        offsets[count] = at;
        at += _i >= 8 && count == 3 ? 5000
                                    : random_between(&random, 0, INT64_C(1) << random_between(&random, 0, most_bits));
    }
    Case c = {.layout.in = {{.rank = 1, .shape = {total}, .strides = {1}}, 0, total}, .offsets = offsets};
    c.offset_count = count;
    if (_i < 8)
        check_case(&random, c, any_dtype(&random), (Fill)(_i % FILL_COUNT));
    else
        check_case(&random, plain(c, _i == 10 ? ONLY_INDICES : KEYS), RUDA_F32, _i == 9 ? FEW_VALUES : ANY_BITS);
    free(offsets);
}

// The test's guards would show a write out of range.
TEST(bad_offsets_are_a_fault) {
    enum { COUNT = 20000 };
    static const int64_t bad[] = {0, COUNT, 0, COUNT, 3, COUNT - 1, 7, 900, -4, COUNT + 1};
    Random random = {2100};
    void *x = random_elements(&random, RUDA_U32, COUNT, ANY_BITS);
    ruda_tensor in = vector_of(upload(x, COUNT * sizeof(uint32_t)), RUDA_U32, COUNT, 1);
    ruda_tensor offsets = vector_of(upload(bad, sizeof bad), RUDA_I64, LENGTH(bad), 1);
    free(x);
    OK(ruda_segmented_sort(stream, &in, &offsets, &in, NULL, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "offsets must not fall");
}

TEST(indices_pass_32_bits) {
    if (!device_is_gpu())
        SKIP("too slow without a GPU");
    const int64_t length = (INT64_C(1) << 32) + 5;
    const uint8_t less = DEVICE_FILL - 1, greater = DEVICE_FILL + 1;
    uint8_t *x = device_alloc(length);
    int64_t *indices, found[3] = {0};
    if (ruda_alloc(stream, length * sizeof *indices, (void **)&indices) != RUDA_OK)
        SKIP("the card has too little memory");
    OK(ruda_upload(stream, x + length - 2, &less, 1));
    OK(ruda_upload(stream, x + 1, &greater, 1));
    ruda_tensor in = vector_of(x, RUDA_U8, length, 1), out = vector_of(indices, RUDA_I64, length, 1);
    OK(ruda_sort(stream, &in, NULL, &out, 0, 0));
    download(found, indices, sizeof found);
    ck_assert(memcmp(found, (int64_t[]){length - 2, 0, 2}, sizeof found) == 0);
    download(found, indices + length - 3, sizeof found);
    ck_assert(memcmp(found, (int64_t[]){length - 3, length - 1, 1}, sizeof found) == 0);
    OK(ruda_free(stream, indices));
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    enum { BYTES = 6 * sizeof(int64_t) };
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    ruda_tensor in = matrix_of(floats(1, 7), RUDA_F32, 2, 3), out = matrix_of(device_alloc(BYTES), RUDA_F32, 2, 3);
    ruda_tensor indices = matrix_of(device_alloc(BYTES), RUDA_I64, 2, 3),
                fewer = matrix_of(indices.data, RUDA_I64, 2, 2);
    ruda_tensor shifted = matrix_of((float *)in.data + 1, RUDA_F32, 2, 3);
    ruda_tensor keys = matrix_of(in.data, RUDA_I32, 2, 3), keys_out = matrix_of(out.data, RUDA_I32, 2, 3);
    FAILS(ruda_sort(stream, &in, &out, &indices, 2, 0), invalid, "axis 2 is out of range");
    FAILS(ruda_sort(stream, &in, &out, &fewer, 1, 0), invalid, "indices has length 2 on axis 1, but the input has 3");
    FAILS(ruda_sort(stream, &in, &indices, NULL, 1, 0), invalid, "values must have the dtype of in");
    FAILS(ruda_sort(stream, &in, &out, &out, 1, 0), invalid, "indices");
    FAILS(ruda_sort(stream, &in, &shifted, &indices, 1, 0), invalid, "overlap");
    FAILS(ruda_sort(stream, &in, NULL, NULL, 1, 0), invalid, "NULL for every output");
    FAILS(ruda_sort(stream, &in, &out, NULL, 1, RUDA_SCAN_REVERSE), invalid, "RUDA_SORT_DESCENDING");
    FAILS(ruda_sort_pairs(stream, &in, NULL, &out, &indices, 1, 0), invalid, "NULL for values");
    FAILS(ruda_sort_pairs(stream, &in, &in, &out, &indices, 1, 0), invalid, "values_out must have the dtype of values");
    FAILS(ruda_sort_pairs(stream, &in, &in, &out, &out, 1, 0), invalid, "overlap");
    FAILS(ruda_sort_bits(stream, &keys, NULL, &keys_out, NULL, 1, 4, 33, 0), invalid, "bits 4 up to 33");
    FAILS(ruda_sort_bits(stream, &in, NULL, &out, NULL, 1, 0, 8, 0), RUDA_ERROR_UNSUPPORTED, "takes integers");
    FAILS(ruda_segmented_sort(stream, &in, &indices, &out, NULL, 0), invalid, "rank 1");
    in.shape[1] = out.shape[1] = indices.shape[1] = 0;
    OK(ruda_sort(stream, &in, &out, &indices, 1, 0));
    const View whole = {{.dtype = RUDA_U8}, 0, BYTES};
    expect_untouched(fetch_view(&whole, out.data), BYTES);
    expect_untouched(fetch_view(&whole, indices.data), BYTES);
}
