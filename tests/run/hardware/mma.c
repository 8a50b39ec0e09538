// Register-level and block-scaled matrix products against plain loops, on values whose sums are exact.
#include "mma.h"
#include "support/device.h"

#include <math.h>

enum { ROOM = 1024, SCALES_A_LINE = 4 };

typedef ruda_status Product(ruda_stream *, ruda_grid, const float *, size_t, const float *, size_t, const float *,
                            size_t, float *, size_t);
typedef ruda_status Rearrangement(ruda_stream *, ruda_grid, bool, float *, size_t);

static const struct {
    Product *run;
    int n, k, scales;
} products[] = {
    {mma_singles, 8, 8, 0},
    {mma_brains, 8, 16, 0},
    {mma_wide_halves, 16, 16, 0},
    {mma_bytes, 8, 32, 0},
    {mma_fp4, 8, 64, 0},
    {mma_scaled_fp8, 8, 32, 1},
    {mma_scaled_fp8_swapped, 8, 32, 1},
    {mma_fp4_by_two, 8, 64, 2},
    {mma_fp4_by_four, 8, 64, 4},
};

static const struct {
    Rearrangement *run;
    int rows, columns;
} transposes[] = {
    {mma_transpose_a, 16, 16},          {mma_transpose_b, 16, 8},       {mma_transpose_sums, 16, 16},
    {mma_transpose_narrow_sums, 16, 8}, {mma_transpose_byte_a, 16, 32}, {mma_transpose_single_b, 8, 16},
};

static ruda_grid one_plane(void) {
    return grid_of(1, (uint32_t)ruda_device_describe(device)->plane_dim);
}

static float *draw(float *values, Random *random, const float *choices, int count) {
    for (int i = 0; i < ROOM; i++)
        values[i] = choices[random_between(random, 0, count - 1)];
    return upload(values, ROOM * sizeof *values);
}

TEST_LOOP(multiplies_registers, LENGTH(products)) {
    // Every type holds the first eight, and every scale's type the first five factors.
    static const float numbers[] = {0, 1, -1, 2, -3, 4, -6, 6, 0.5F, -1.5F},
                       factors[] = {0.25F, 0.5F, 1, 2, 8, 1.5F, -3};
    int n = products[_i].n, depth = products[_i].k, blocks = products[_i].scales;
    Random random = {_i};
    float a[ROOM], b[ROOM], scales[ROOM], sums[ROOM], *data = device_alloc(sizeof sums);
    float *left = draw(a, &random, numbers, depth == 64 ? 10 : 8), *right = draw(b, &random, numbers, 8);
    OK(products[_i].run(stream, one_plane(), left, ROOM, right, ROOM,
                        draw(scales, &random, factors, blocks == 4 ? 7 : 5), ROOM, data, ROOM));
    download(sums, data, sizeof sums);
    for (int i = 0; i < 16 * n; i++) {
        int row = i / n, column = i % n;
        float wanted = 3;
        for (int k = 0; k < depth; k++) {
            const float *block = &scales[k * blocks / depth];
            int of_row = SCALES_A_LINE * row, of_column = SCALES_A_LINE * (16 + column);
            wanted +=
                a[(row * depth) + k] * b[(column * depth) + k] * (blocks ? fabsf(block[of_row] * block[of_column]) : 1);
        }
        ck_assert_msg(sums[i] == wanted, "row %d, column %d is %g, not %g", row, column, sums[i], wanted);
    }
}

TEST_LOOP(loads_and_stores_shared_memory_in_either_layout, 2 * LENGTH(transposes)) {
    bool from_columns = _i % 2;
    int rows = transposes[_i / 2].rows, columns = transposes[_i / 2].columns;
    Random random = {_i};
    float x[ROOM], out[ROOM];
    for (int i = 0; i < ROOM; i++)
        x[i] = (float)random_between(&random, 0, 127);
    float *data = upload(x, sizeof x);
    OK(transposes[_i / 2].run(stream, one_plane(), from_columns, data, ROOM));
    download(out, data, sizeof out);
    for (int i = 0; i < ROOM; i++) {
        int line = i / 32, along = i % 32;
        bool is_stored = from_columns ? line < rows && along < columns : line < columns && along < rows;
        ck_assert_float_eq(out[i], is_stored ? x[(along * 32) + line] : -1);
    }
}

TEST_LOOP(casts_operands_to_other_sizes, 4) {
    bool by_columns = _i % 2;
    float x[256];
    for (int i = 0; i < 256; i++)
        x[i] = (float)i + 0.25F;
    float *data = upload(x, sizeof x);
    OK((_i / 2 ? mma_cast_b : mma_cast_a)(stream, one_plane(), by_columns, data, 256));
    download(x, data, sizeof x);
    for (int i = 0; i < 256; i++)
        ck_assert_float_eq(x[i], (int8_t)(by_columns ? (i % 16 * 16) + (i / 16) : i));
}
