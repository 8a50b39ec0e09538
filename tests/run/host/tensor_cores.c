// The matmul and attention of examples/kernels, against plain loops in double precision.
#include "attention.h"
#include "matmul.h"
#include "support/device.h"

#include <math.h>

enum { ROOM = 1 << 23 };

// A tensor on the device, and its storage on the host.
typedef struct {
    ruda_tensor tensor;
    uint16_t *values;
    size_t count;
} Operand;

static uint16_t arena[ROOM];
static size_t used;
static Random numbers;

static void start(void) {
    used = 0;
    numbers = (Random){22};
}

// Dense but for `gap` elements after each row, and random between `-range` and `range`.
static Operand operand(int rank, const int64_t *shape, int64_t gap, double range) {
    Operand x = {.tensor = {.dtype = RUDA_BF16, .rank = rank}, .values = arena + used, .count = 1};
    for (int axis = rank - 1; axis >= 0; axis--) {
        x.tensor.shape[axis] = shape[axis];
        x.tensor.strides[axis] = (int64_t)x.count;
        x.count *= (size_t)(shape[axis] + (axis == rank - 1 ? gap : 0));
    }
    used += x.count;
    ck_assert_uint_lt(used, ROOM);
    for (size_t i = 0; i < x.count; i++)
        x.values[i] = bf16_from_double(random_real(&numbers, -range, range));
    x.tensor.data = upload(x.values, (x.count + 1) * sizeof *x.values);
    return x;
}

static Operand swapped(Operand x, int first, int second) {
    ruda_tensor before = x.tensor;
    x.tensor.shape[first] = before.shape[second];
    x.tensor.shape[second] = before.shape[first];
    x.tensor.strides[first] = before.strides[second];
    x.tensor.strides[second] = before.strides[first];
    return x;
}

static double at(const Operand *x, const int64_t *index) {
    int64_t offset = 0;
    for (int axis = 0; axis < x->tensor.rank; axis++)
        offset += index[axis] * x->tensor.strides[axis];
    return bf16_to_double(x->values[offset]);
}

#define AT(x, ...) at(&(x), (int64_t[]){__VA_ARGS__})

// What lies in the gaps must be as it was.
static void fetch(Operand *x, int64_t gap) {
    uint16_t *got = arena + used;
    ck_assert_uint_lt(used + x->count, ROOM);
    download(got, x->tensor.data, x->count * sizeof *got);
    int64_t width = x->tensor.shape[x->tensor.rank - 1];
    for (size_t i = 0; gap && i < x->count; i++)
        if ((int64_t)i % (width + gap) >= width && got[i] != x->values[i])
            ck_abort_msg("element %zu, between two rows, was written", i);
    x->values = got;
}

static void expect_near(double got, double wanted, double tolerance, int64_t row, int64_t column) {
    if (!(fabs(got - wanted) <= tolerance))
        ck_abort_msg("row %d, column %d is %g, not %g", (int)row, (int)column, got, wanted);
}

// ---- Matmul ----

static const struct Product {
    int64_t m, n, k, gap;
    bool is_transposed, is_for_gpu;
} products[] = {
    {144, 48, 328, 0, false, false},  {1, 1, 1, 0, false, false},       {37, 131, 67, 0, false, false},
    {130, 264, 72, 8, false, false},  {33, 20, 50, 0, true, false},     {5, 9, 0, 3, false, false},
    {0, 8, 8, 0, false, false},       {2200, 300, 136, 0, false, true}, {2300, 500, 72, 4, false, true},
    {4400, 504, 200, 0, false, true},
};

static double dot_rows(const Operand *a, const Operand *b, int64_t row, int64_t column) {
    double sum = 0;
    for (int64_t k = 0; k < a->tensor.shape[1]; k++)
        sum += AT(*a, row, k) * AT(*b, column, k);
    return sum;
}

static Operand matrix(const struct Product *p, int64_t rows, int64_t columns) {
    return p->is_transposed ? swapped(operand(2, (int64_t[]){columns, rows}, 0, 4), 0, 1)
                            : operand(2, (int64_t[]){rows, columns}, p->gap, 4);
}

TEST_LOOP(matmul_with_an_epilogue, LENGTH(products)) {
    const struct Product *p = &products[_i];
    if (p->is_for_gpu && !device_is_gpu())
        SKIP("too large for this device");
    start();
    float bias[512];
    for (size_t i = 0; i < LENGTH(bias); i++)
        bias[i] = (float)random_real(&numbers, -20, 20);
    Operand a = matrix(p, p->m, p->k), b = matrix(p, p->n, p->k), out = matrix(p, p->m, p->n);
    OK(matmul_relu(stream, &a.tensor, &b.tensor, upload(bias, sizeof bias), (size_t)p->n, &out.tensor));
    fetch(&out, p->gap);
    for (int64_t i = 0; i < p->m * p->n; i++) {
        int64_t row = i / p->n, column = i % p->n;
        double wanted = fmax(dot_rows(&a, &b, row, column) + bias[column], 0);
        expect_near(AT(out, row, column), wanted, 0.01 + (wanted / 250), row, column);
    }
}

TEST(matmul_of_slices) {
    start();
    const struct Product p = {.m = 19, .n = 24, .k = 70};
    Operand a = matrix(&p, p.m, p.k), b = matrix(&p, p.n, p.k), out = matrix(&p, p.m, p.n);
    FAILS(matmul_run(stream, a.tensor.data, a.count, b.tensor.data, b.count, out.tensor.data, out.count, 71),
          RUDA_ERROR_INVALID_ARGUMENT, "whole rows of 71");
    const float *bias = device_alloc(p.n * sizeof *bias);
    FAILS(matmul_relu(stream, &a.tensor, &out.tensor, bias, 19, &b.tensor), RUDA_ERROR_INVALID_ARGUMENT, "70 columns");
    FAILS(matmul_relu(stream, &a.tensor, &b.tensor, bias, 19, &out.tensor), RUDA_ERROR_INVALID_ARGUMENT, "24 elements");
    OK(matmul_run(stream, a.tensor.data, a.count, b.tensor.data, b.count, out.tensor.data, out.count, 70));
    fetch(&out, 0);
    for (int64_t i = 0; i < p.m * p.n; i++) {
        double wanted = dot_rows(&a, &b, i / p.n, i % p.n);
        expect_near(AT(out, i / p.n, i % p.n), wanted, 0.01 + (fabs(wanted) / 250), i / p.n, i % p.n);
    }
}

// ---- Attention ----

enum { MOST_KEYS = 1024 };

static const struct Attention {
    int64_t batch, heads, key_heads, queries, keys, width;
    double range; // of the queries: a wide one makes one key outweigh the rest
    bool is_causal, is_token_major, is_for_gpu;
} attentions[] = {
    {1, 1, 1, 1, 1, 64, 2, true, false, false},   {1, 1, 1, 200, 200, 64, 2, true, false, false},
    {2, 2, 1, 17, 70, 64, 2, false, true, false}, {1, 1, 1, 131, 131, 128, 60, true, false, false},
    {1, 4, 2, 3, 140, 128, 2, true, true, false}, {1, 1, 1, 40, 257, 128, 2, false, false, false},
    {3, 48, 6, 70, 70, 64, 2, true, false, true}, {1, 2, 1, 700, 901, 128, 4, true, true, true},
};

static Operand tokens(const struct Attention *p, int64_t heads, int64_t length, double range) {
    return p->is_token_major ? swapped(operand(4, (int64_t[]){p->batch, length, heads, p->width}, 0, range), 1, 2)
                             : operand(4, (int64_t[]){p->batch, heads, length, p->width}, 0, range);
}

// `x` holds the queries, keys, values and results.
static void check_query(const struct Attention *p, const Operand x[4], int64_t batch, int64_t head, int64_t query) {
    int64_t seen = p->is_causal ? query + 1 + p->keys - p->queries : p->keys, own = head / (p->heads / p->key_heads);
    double weights[MOST_KEYS] = {0}, greatest = -INFINITY, total = 0;
    for (int64_t key = 0; key < seen; key++) {
        for (int64_t i = 0; i < p->width; i++)
            weights[key] += AT(x[0], batch, head, query, i) * AT(x[1], batch, own, key, i) / sqrt((double)p->width);
        greatest = fmax(greatest, weights[key]);
    }
    for (int64_t key = 0; key < seen; key++) {
        weights[key] = exp(weights[key] - greatest);
        total += weights[key];
    }
    for (int64_t i = 0; i < p->width; i++) {
        double wanted = 0, size = 0;
        for (int64_t key = 0; key < seen; key++) {
            wanted += weights[key] / total * AT(x[2], batch, own, key, i);
            size += weights[key] / total * fabs(AT(x[2], batch, own, key, i));
        }
        // The weights are rounded to 8 bits, and so is the result.
        expect_near(AT(x[3], batch, head, query, i), wanted, (size + fabs(wanted)) / 250, query, i);
    }
}

TEST_LOOP(attention, LENGTH(attentions)) {
    const struct Attention *p = &attentions[_i];
    if (p->is_for_gpu && !device_is_gpu())
        SKIP("too large for this device");
    start();
    Operand x[4];
    x[0] = tokens(p, p->heads, p->queries, p->range);
    x[1] = tokens(p, p->key_heads, p->keys, 2);
    x[2] = tokens(p, p->key_heads, p->keys, 2);
    x[2].tensor.strides[0] = 0; // one set of values serves the whole batch
    x[3] = tokens(p, p->heads, p->queries, 2);
    OK(attention_run(stream, &x[0].tensor, &x[1].tensor, &x[2].tensor, &x[3].tensor, p->is_causal));
    fetch(&x[3], 0);
    for (int64_t i = 0; i < p->batch * p->heads * p->queries; i++)
        check_query(p, x, i / p->queries / p->heads, i / p->queries % p->heads, i % p->queries);
}

static ruda_status attend(int64_t heads, int64_t queries, int64_t keys, int64_t values, int64_t width) {
    const struct Attention p = {.batch = 1, .width = width};
    Operand q = tokens(&p, heads, queries, 1), k = tokens(&p, 2, keys, 1), v = tokens(&p, 2, values, 1);
    Operand out = tokens(&p, heads, queries, 1);
    return attention_run(stream, &q.tensor, &k.tensor, &v.tensor, &out.tensor, true);
}

TEST(attention_refuses_shapes_that_do_not_fit) {
    start();
    FAILS(attend(2, 4, 4, 4, 32), RUDA_ERROR_INVALID_ARGUMENT, "64 or 128 elements, not 32");
    FAILS(attend(3, 4, 4, 4, 64), RUDA_ERROR_INVALID_ARGUMENT, "3 heads");
    FAILS(attend(2, 5, 4, 4, 64), RUDA_ERROR_INVALID_ARGUMENT, "must see a key");
    FAILS(attend(2, 4, 4, 5, 64), RUDA_ERROR_INVALID_ARGUMENT, "the shape of `k`");
    OK(attend(2, 0, 4, 4, 64));
}
