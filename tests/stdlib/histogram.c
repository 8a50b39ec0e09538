// Histograms and searchsorted, against comparisons with each edge.
#include "mirrors.h"

typedef enum { EVEN, BETWEEN, BINCOUNT } Way;

typedef struct {
    Way way;
    ruda_dtype dtype;
    int64_t bins, channels;
    double low, high, *edges;
} Bins;

// As NumPy's linspace does, in the input's type.
static double even_edge(const Bins *b, int64_t i) {
    volatile double product = (double)i * ((b->high - b->low) / (double)b->bins);
    double edge = i == b->bins ? b->high : product + b->low;
    if (b->dtype == RUDA_F16)
        return f16_to_double(f16_from_double(edge));
    return b->dtype == RUDA_F32 || b->dtype == RUDA_BF16 ? (float)edge : edge;
}

static Bins random_bins(Random *random, Way way) {
    static const int64_t counts[] = {1, 2, 3, 7, 10, 100, 256, 1000, 4096, 30000, 70000, 1000000};
    Bins b = {.way = way, .dtype = random_dtype(random, RUDA_I8, way == BINCOUNT ? RUDA_U64 : RUDA_F64)};
    bool is_narrow = b.dtype == RUDA_F16 || (way == BINCOUNT && ruda_dtype_size(b.dtype) <= 2);
    b.bins = counts[random_between(random, 0, is_narrow ? 5 : (int64_t)LENGTH(counts) - 1 - !device_is_gpu())];
    b.channels = one_in(random, 2) || b.bins > 70000 ? 1 : random_between(random, 1, 5);
    b.low = one_in(random, 2) ? (double)random_between(random, -20, 20) : random_real(random, -20, 20);
    b.high = b.low + (one_in(random, 2) ? 100 : random_real(random, 30, 300));
    b.edges = malloc((b.bins + 1) * sizeof *b.edges);
    for (int64_t i = 0; i <= b.bins; i++) {
        double share = (double)i / (double)b.bins;
        b.edges[i] = way == EVEN ? even_edge(&b, i) : b.low + floor(share * share * 4000) / 16;
    }
    return b;
}

// Many lie on an edge or beside it, and some outside. With `skew`, nearly all are the same.
static Number random_element(Random *random, const Bins *b, bool skew) {
    int64_t bin = skew && !one_in(random, 50) ? b->bins / 2 : random_between(random, 0, b->bins - (b->way == BINCOUNT));
    if (b->way == BINCOUNT)
        return bin;
    static const double odd[] = {NAN, INFINITY, -INFINITY, 1e30, -0.0};
    if (is_float(b->dtype) && one_in(random, 100))
        return odd[random_between(random, 0, LENGTH(odd) - 1)];
    double x = skew || one_in(random, 2) ? b->edges[bin] : random_real(random, b->low - 9, b->high + 9);
    if (one_in(random, 4))
        x = b->dtype == RUDA_F64 ? nextafter(x, -1e9) : nextafterf((float)x, -1e9F);
    return is_float(b->dtype) ? x : round(x);
}

// -1 for none.
static int64_t bin_of(const Bins *b, Number element) {
    double x = (double)element;
    if (b->way == BINCOUNT)
        return (int64_t)element;
    if (!(x >= b->edges[0] && x <= b->edges[b->bins]))
        return -1;
    int64_t low = 0, high = b->bins;
    while (high - low > 1)
        *(b->edges[(low + high) / 2] <= x ? &low : &high) = (low + high) / 2;
    return low;
}

static ruda_status count_bins(const Bins *b, const ruda_tensor *in, const ruda_tensor *counts, const int64_t *length) {
    if (b->way != BETWEEN)
        return b->way == EVEN ? ruda_histogram(stream, in, counts, b->low, b->high, length, 0)
                              : ruda_bincount(stream, in, counts, length, 0);
    ruda_tensor edges = vector_of(upload(b->edges, (b->bins + 1) * sizeof *b->edges), RUDA_F64, b->bins + 1, 1);
    return ruda_histogram_between(stream, in, &edges, counts, length, 0);
}

TEST_LOOP(histograms, 80) {
    Random random = {600 + _i};
    Bins b = random_bins(&random, _i % 2 ? EVEN : _i % 4 ? BETWEEN : BINCOUNT);
    ruda_tensor shape = any_shape(&random, 0, budget()), rows = {.rank = 2, .shape = {b.channels, b.bins}};
    if (b.channels > 1)
        shape = (ruda_tensor){.rank = 2, .shape = {count_of(&shape) / b.channels, b.channels}};
    Mirror in = mirror_of(&random, shape, b.dtype, BROADCAST);
    Mirror counts = output_of(&random, b.channels > 1 ? rows : shape_of(b.bins), RUDA_I64, DENSE);
    int64_t len = count_of(&shape);
    for (int64_t i = 0; i < len; i++)
        set(&in, i, random_element(&random, &b, _i % 3 == 0));
    send(&in);
    OK(count_bins(&b, ON_DEVICE(in), ON_DEVICE(counts), random_device_length(&random, &len)));
    int64_t *wanted = memset(place_of(&counts, 0), 0, b.channels * b.bins * sizeof *wanted);
    for (int64_t i = 0; i < len; i++)
        if (bin_of(&b, get(&in, i)) >= 0)
            wanted[(i % b.channels * b.bins) + bin_of(&b, get(&in, i))]++;
    expect_mirrored(&counts, "counts");
    release(&in);
    free(b.edges);
}

TEST(bincount_names_a_value_that_has_no_bin) {
    const int32_t values[] = {1, 2, -7, 1};
    int64_t found[3];
    ruda_tensor in = vector_of(upload(values, sizeof values), RUDA_I32, 4, 1);
    ruda_tensor counts = vector_of(device_alloc(sizeof found), RUDA_I64, 3, 1);
    OK(ruda_bincount(stream, &in, &counts, NULL, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "index -7 is out of range for length 3");
    download(found, counts.data, sizeof found);
    ck_assert_mem_eq(found, ((int64_t[]){0, 2, 1}), sizeof found);
}

TEST(bad_bins_are_refused) {
    ruda_tensor in = vector_of(floats(1, 8), RUDA_F32, 8, 1), counts = vector_of(device_alloc(800), RUDA_I64, 100, 1);
    ruda_tensor none = vector_of(counts.data, RUDA_I64, 0, 1), rows = matrix_of(counts.data, RUDA_I64, 3, 4);
    ruda_tensor edges = vector_of(floats(0, 8), RUDA_F64, 4, 1);
    const ruda_status bad = RUDA_ERROR_INVALID_ARGUMENT;
    FAILS(ruda_histogram(stream, &in, &counts, 1, 1, NULL, 0), bad, "low below high");
    FAILS(ruda_histogram(stream, &in, &counts, 0, NAN, NULL, 0), bad, "a finite range");
    FAILS(ruda_histogram(stream, &in, &counts, 1e7, 1e7 + 50, NULL, 0), bad, "cannot tell their edges apart");
    FAILS(ruda_histogram(stream, &in, &none, 0, 1, NULL, 0), bad, "0 counts");
    FAILS(ruda_histogram(stream, &in, &rows, 0, 1, NULL, 0), bad, "rows for 3 channels");
    FAILS(ruda_histogram_between(stream, &in, &edges, &counts, NULL, 0), bad, "100 bins need 101 edges");
    FAILS(ruda_bincount(stream, &in, &counts, NULL, 0), RUDA_ERROR_UNSUPPORTED, "bool or integers");
    FAILS(ruda_searchsorted(stream, &in, &in, &counts, 0), bad, "axis 0 of out must have length 8");
    FAILS(ruda_searchsorted(stream, &in, &edges, &counts, 0), bad, "in must have the dtype of the table");
    void *found = malloc(800);
    download(found, counts.data, 800);
    expect_untouched(found, 800);
}

TEST_LOOP(searchsorted, 40) {
    Random random = {700 + _i};
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    Fill fill = one_in(&random, 3) ? FEW_VALUES : ANY_BITS;
    int64_t len = _i < 2 ? 0 : random_length(&random, budget());
    char *items = random_elements(&random, dtype, len, fill);
    Entry *entries = malloc((len + 1) * sizeof *entries);
    for (int64_t i = 0; i < len; i++)
        entries[i] = entry_of(dtype, items, i, 0);
    sort_entries(entries, len, false);
    Mirror table = mirror_of(&random, shape_of(len), dtype, STRIDED);
    for (int64_t i = 0; i < len; i++)
        memcpy(place_of(&table, i), &entries[i].bits, ruda_dtype_size(dtype));
    send(&table);
    ruda_tensor shape = any_shape(&random, 0, budget() / 2);
    Mirror in = input_of(&random, shape, dtype, BROADCAST, fill), out = output_of(&random, shape, RUDA_I64, DENSE);
    OK(ruda_searchsorted(stream, ON_DEVICE(table), ON_DEVICE(in), ON_DEVICE(out), _i % 2 ? RUDA_SEARCH_RIGHT : 0));
    for (int64_t i = 0; i < count_of(&shape); i++) {
        Entry value = entry_of(dtype, place_of(&in, i), 0, _i % 2 ? 1 : -1);
        int64_t before = -1, after = len;
        while (after - before > 1)
            *(compare_entries(&entries[(before + after) / 2], &value) < 0 ? &before : &after) = (before + after) / 2;
        set(&out, i, after);
    }
    expect_mirrored(&out, "places");
    release(&table);
    release(&in);
    free(items);
    free(entries);
}
