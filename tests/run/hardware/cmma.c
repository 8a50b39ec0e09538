// Cooperative matrices against plain loops, on values whose sums are exact.
#include "cmma.h"
#include "support/device.h"

enum { ROOM = 32 * 48 };

typedef ruda_status FloatProduct(ruda_stream *, ruda_grid, uint32_t, uint32_t, uint32_t, const float *, size_t,
                                 const float *, size_t, float *, size_t);
typedef ruda_status IntProduct(ruda_stream *, ruda_grid, uint32_t, uint32_t, uint32_t, const float *, size_t,
                               const float *, size_t, int32_t *, size_t);

static const struct Product {
    FloatProduct *floats;
    IntProduct *ints;
    int n, k, a_low, a_high, b_low, b_high;
} products[] = {
    {cmma_halves, NULL, 16, 16, -99, 99, -99, 99},
    {cmma_brains, NULL, 16, 16, -99, 99, -99, 99},
    {cmma_singles, NULL, 16, 8, -999, 999, -999, 999},
    {cmma_narrow_halves, NULL, 8, 16, -99, 99, -99, 99},
    {cmma_fp8, NULL, 8, 32, -15, 15, -7, 7},
    {cmma_shallow_fp8, NULL, 16, 16, -7, 7, -15, 15},
    {NULL, cmma_bytes, 16, 16, -128, 127, -127, 127},
    {NULL, cmma_mixed_bytes, 16, 32, 0, 255, -127, 127},
    {NULL, cmma_unsigned_bytes, 8, 16, 0, 255, 0, 255},
};

static ruda_grid one_plane(void) {
    return grid_of(1, (uint32_t)ruda_device_describe(device)->plane_dim);
}

static float *random_integers(float *values, size_t count, Random *random, int low, int high) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(random, low, high);
    return upload(values, count * sizeof *values);
}

static int place(uint32_t by_columns, int stride, int row, int column) {
    return by_columns ? (column * stride) + row : (row * stride) + column;
}

static void check_product(const struct Product *p, uint32_t layouts, int stride, uint32_t offset) {
    Random random = {layouts};
    float a[ROOM], b[ROOM], wanted[ROOM];
    float *left = random_integers(a, ROOM, &random, p->a_low, p->a_high);
    float *right = random_integers(b, ROOM, &random, p->b_low, p->b_high);
    union {
        float real;
        int32_t integer;
    } sums[ROOM];
    for (int i = 0; i < ROOM; i++) {
        sums[i].real = wanted[i] = (float)i;
        if (p->ints)
            sums[i].integer = i;
    }
    void *data = upload(sums, sizeof sums);
    OK(p->ints ? p->ints(stream, one_plane(), layouts, stride, offset, left, ROOM, right, ROOM, data, ROOM)
               : p->floats(stream, one_plane(), layouts, stride, offset, left, ROOM, right, ROOM, data, ROOM));
    download(sums, data, sizeof sums);
    for (int i = 0; i < 16 * p->n; i++)
        for (int k = 0; k < p->k; k++)
            wanted[place(layouts & 4, stride, i % 16, i / 16)] +=
                a[place(layouts & 1, stride, i % 16, k)] * b[place(layouts & 2, stride, k, i / 16)];
    for (int i = 0; i < ROOM; i++)
        ck_assert_msg((p->ints ? (float)sums[i].integer : sums[i].real) == wanted[i],
                      "element %d, layouts %u, stride %d, offset %u", i, layouts, stride, offset);
}

TEST_LOOP(multiplies_in_every_layout_aligned_or_not, LENGTH(products)) {
    for (uint32_t layouts = 0; layouts < 8; layouts++) {
        check_product(&products[_i], layouts, 48, 16);
        check_product(&products[_i], layouts, layouts % 3 ? 33 : 36, 0);
        check_product(&products[_i], layouts, 32, 1);
    }
}

TEST(tf32_rounds_its_operands_to_eleven_bits) {
    float a[ROOM] = {2049}, b[ROOM] = {1, 4097}, sums[ROOM] = {0};
    float *data = upload(sums, sizeof sums);
    OK(cmma_singles(stream, one_plane(), 0, 16, 0, upload(a, sizeof a), ROOM, upload(b, sizeof b), ROOM, data, ROOM));
    download(sums, data, sizeof sums);
    ck_assert_float_eq(sums[0], 2050);
    ck_assert_float_eq(sums[1], 2050 * 4096);
}

TEST(fills_casts_and_faults_on_a_short_slice) {
    uint16_t a[256], out[256];
    for (int i = 0; i < 256; i++)
        a[i] = f16_from_double(i);
    uint16_t *source = upload(a, sizeof a), *data = device_alloc(sizeof out);
    OK(cmma_from_global(stream, one_plane(), source, 256, data, 255));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "0..256");
    download(out, data, sizeof out);
    ck_assert_int_eq(out[0], DEVICE_FILL * 0x101);
    OK(cmma_from_global(stream, one_plane(), source, 255, data, 256));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "0..256");
    OK(cmma_from_global(stream, one_plane(), source, 256, data, 256));
    download(out, data, sizeof out);
    for (int i = 0; i < 256; i++)
        ck_assert_int_eq(out[i], bf16_from_double((16 * (i - (i % 16))) + 120.5));
}

TEST_LOOP(a_panel_multiplies_swizzled_lines, 2) {
    enum { SIDE = 64, WIDEST = 256 };
    static float a[SIDE * SIDE], b[WIDEST * SIDE], out[SIDE * WIDEST];
    Random random = {3};
    float *left = random_integers(a, LENGTH(a), &random, -99, 99), *data = device_alloc(sizeof out);
    float *right = random_integers(b, LENGTH(b), &random, -99, 99);
    OK((_i ? cmma_panel_bf16 : cmma_panel_f16)(stream, grid_of(1, 128), left, LENGTH(a), right, LENGTH(b), data,
                                               LENGTH(out)));
    download(out, data, sizeof out);
    int n = _i ? WIDEST : WIDEST / 2;
    for (int i = 0; i < SIDE * n; i++) {
        float sum = 0;
        for (int k = 0; k < SIDE; k++)
            sum += a[(i / n * SIDE) + k] * b[(i % n * SIDE) + k];
        if (out[i] != sum)
            ck_abort_msg("element %d is %g, not %g", i, out[i], sum);
    }
}
