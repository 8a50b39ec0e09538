// Tiles against plain loops, on values whose sums are exact.
#include "tiles.h"
#include "support/device.h"

#include <math.h>

enum { ROWS = 32, COLUMNS = 48, SIZE = ROWS * COLUMNS, LINES = ROWS + COLUMNS, SIDE = 128 };

static uint32_t plane_dim(void) {
    return (uint32_t)ruda_device_describe(device)->plane_dim;
}

static float *random_integers(float *values, size_t count, uint64_t seed, int most) {
    Random random = {seed};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(&random, -most, most);
    return upload(values, count * sizeof *values);
}

static void expect(float got, float wanted, int row, int column) {
    if (got != wanted)
        ck_abort_msg("row %d, column %d is %g, not %g", row, column, got, wanted);
}

static void check_elements(const float *x, const float *out) {
    float sums[ROWS] = {0}, peaks[COLUMNS];
    for (int i = 0; i < SIZE; i++) {
        sums[i / COLUMNS] += x[i];
        peaks[i % COLUMNS] = i < COLUMNS ? x[i] : fmaxf(peaks[i % COLUMNS], x[i]);
    }
    for (int i = 0; i < SIZE; i++) {
        int row = i / COLUMNS, column = i % COLUMNS;
        float placed = x[i] + (float)((1000 * row) + (7 * column));
        expect(out[i], ((placed - sums[row]) * (float)column) + (x[i] / 4) - peaks[column], row, column);
        expect(out[SIZE + (column * ROWS) + row], x[i], row, column);
        expect(out[(2 * SIZE) + i], x[i], row, column);
        expect(out[(3 * SIZE) + row], (sums[row] - 1) * (float)row, row, column);
        expect(out[(3 * SIZE) + ROWS + column], (peaks[column] + (float)column) / 2, row, column);
    }
}

// The second time, the stores are not aligned.
TEST_LOOP(maps_reduces_and_transposes, 2) {
    static float x[SIZE], out[(3 * SIZE) + LINES];
    static uint32_t visits[SIZE + LINES];
    float *data = (float *)device_alloc(sizeof out + sizeof *out) + _i;
    void *counts = upload((uint32_t[LENGTH(visits)]){0}, sizeof visits);
    OK(tiles_elements(stream, grid_of(1, plane_dim()), random_integers(x, SIZE, 1, 999), SIZE, COLUMNS, data,
                      LENGTH(out), counts, LENGTH(visits)));
    download(out, data, sizeof out);
    download(visits, counts, sizeof visits);
    check_elements(x, out);
    for (size_t i = 0; i < LENGTH(visits); i++)
        ck_assert_uint_eq(visits[i], 1);
}

TEST(a_store_past_the_end_is_a_fault) {
    static float x[SIZE];
    enum { OUT = (3 * SIZE) + LINES };
    OK(tiles_elements(stream, grid_of(1, plane_dim()), upload(x, sizeof x), SIZE, SIZE_MAX / (ROWS - 1) + 1,
                      device_alloc(OUT * sizeof *x), OUT, device_alloc(OUT * sizeof *x), OUT));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "tiles.rk:16");
}

TEST(matrices_map_and_sum_in_halves) {
    float out[256], *data = device_alloc(sizeof out);
    OK(tiles_matrices(stream, grid_of(1, plane_dim()), data, LENGTH(out)));
    download(out, data, sizeof out);
    for (int i = 0; i < 256; i++) {
        int row = i / 16, column = i % 16, sum = row + (2 * column);
        for (int k = 0; k < 16; k++)
            sum += (1 + (row % 5 * (k % 3))) * ((k % 4) + (column % 7));
        expect(out[i], (float)sum, row, column);
    }
}

static const struct Product {
    ruda_status (*run)(ruda_stream *, ruda_grid, const float *, size_t, const float *, size_t, float *, size_t);
    int rows, n, k, most;
    bool is_per_plane;
} products[] = {
    {tiles_own_by_transposed, 16, 48, 128, 99, true},        {tiles_registers_by_whole, 32, 128, 32, 99, true},
    {tiles_own_by_whole_in_halves, 16, 64, 64, 4, true},     {tiles_rows_by_registers, 16, 32, 64, 99, true},
    {tiles_transposed_by_transposed, 64, 16, 64, 99, false},
};

TEST_LOOP(multiplies_each_kind_of_factor, LENGTH(products)) {
    const struct Product *p = &products[_i];
    static float a[SIDE * SIDE], b[SIDE * SIDE], out[SIDE * SIDE];
    float *left = random_integers(a, LENGTH(a), 2, p->most), *right = random_integers(b, LENGTH(b), 3, p->most);
    float *data = device_alloc(sizeof out);
    OK(p->run(stream, grid_of(1, 128), left, LENGTH(a), right, LENGTH(b), data, LENGTH(out)));
    download(out, data, sizeof out);
    int m = p->rows * (p->is_per_plane ? 128 / (int)plane_dim() : 1);
    for (int i = 0; i < m * p->n; i++) {
        int row = i / p->n, column = i % p->n;
        float sum = 0;
        for (int k = 0; k < p->k; k++)
            sum += a[(row * SIDE) + k] * b[(k * SIDE) + column];
        expect(out[(row * SIDE) + column], 2 * sum, row, column);
    }
}

TEST(a_place_outside_a_shared_tile_is_a_fault) {
    float out, *data = device_alloc(sizeof out);
    OK(tiles_misplaced(stream, grid_of(1, plane_dim()), 16, 63, data, 1));
    download(&out, data, sizeof out);
    ck_assert_float_eq(out, 5);
    OK(tiles_misplaced(stream, grid_of(1, plane_dim()), 0, 64, data, 1));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "2048");
    for (uint32_t first = 8; first <= 32; first += 24) {
        OK(tiles_misplaced(stream, grid_of(1, plane_dim()), first, 0, data, 1));
        FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "a window starts at a multiple of 16 rows");
    }
}
