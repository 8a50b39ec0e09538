// The kernels of examples/kernels, against plain loops.
#include "histogram.h"
#include "matmul.h"
#include "quantised.h"
#include "rms_norm.h"
#include "softmax.h"
#include "support/device.h"
#include "transpose.h"

#include <math.h>

enum { ROOM = 1 << 17 };

static const size_t widths[] = {1, 8, 256, 333, 1000, 4104, 16384, 20000, 32768};
static float singles[ROOM], results[ROOM];
static uint16_t brains[ROOM], brain_results[ROOM];
static uint8_t bytes[ROOM];

// Values that both types hold exactly.
static void fill(void) {
    Random random = {5};
    for (int i = 0; i < ROOM; i++) {
        brains[i] = bf16_from_double(random_real(&random, -4, 4));
        singles[i] = (float)bf16_to_double(brains[i]);
        bytes[i] = (uint8_t)random_bits(&random);
    }
}

// Short rows come several to a ruda.
static size_t rows_of(size_t width) {
    return width < 1000 ? 7 : 3;
}

static void expect_near(double got, double wanted, double tolerance, size_t index) {
    if (!(fabs(got - wanted) <= tolerance))
        ck_abort_msg("element %zu is %g, not %g", index, got, wanted);
}

static void expect_both(size_t index, double wanted) {
    expect_near(results[index], wanted, fabs(wanted) * 1e-5, index);
    expect_near(bf16_to_double(brain_results[index]), wanted, fabs(wanted) / 250, index);
}

TEST_LOOP(softmax, LENGTH(widths)) {
    fill();
    size_t width = widths[_i], count = rows_of(width) * width;
    void *out = device_alloc(sizeof results), *brain_out = device_alloc(sizeof brains);
    OK(softmax_singles(stream, upload(singles, sizeof singles), count, out, count, width));
    OK(softmax_brains(stream, upload(brains, sizeof brains), count, brain_out, count, width));
    download(results, out, sizeof results);
    download(brain_results, brain_out, sizeof brains);
    for (size_t start = 0; start < count; start += width) {
        double sum = 0;
        for (size_t i = start; i < start + width; i++)
            sum += exp((double)singles[i]);
        for (size_t i = start; i < start + width; i++)
            expect_both(i, exp((double)singles[i]) / sum);
    }
}

TEST_LOOP(rms_norm, LENGTH(widths)) {
    fill();
    size_t width = widths[_i], count = rows_of(width) * width;
    void *x = upload(singles, sizeof singles), *brain_x = upload(brains, sizeof brains);
    OK(rms_norm_singles(stream, x, count, upload(singles + 1, width * sizeof *singles), width, 0.25F));
    OK(rms_norm_brains(stream, brain_x, count, upload(brains + 1, width * sizeof *brains), width, 0.25F));
    download(results, x, sizeof results);
    download(brain_results, brain_x, sizeof brains);
    for (size_t start = 0; start < count; start += width) {
        double squares = 0;
        for (size_t i = start; i < start + width; i++)
            squares += singles[i] * singles[i];
        for (size_t i = start; i < start + width; i++)
            expect_both(i, singles[i] * singles[1 + i - start] / sqrt((squares / (double)width) + 0.25));
    }
}

TEST_LOOP(histogram, LENGTH(widths)) {
    fill();
    uint32_t bins[256] = {0}, wanted[256] = {0};
    void *data = upload(bins, sizeof bins);
    OK(histogram_run(stream, (uint8_t *)upload(bytes, sizeof bytes) + _i, widths[_i], data, LENGTH(bins)));
    download(bins, data, sizeof bins);
    for (size_t i = 0; i < widths[_i]; i++)
        wanted[bytes[_i + i]]++;
    ck_assert_mem_eq(bins, wanted, sizeof bins);
}

TEST(transpose) {
    enum { ROWS = 70, COLUMNS = 133, COUNT = ROWS * COLUMNS };
    fill();
    void *out = device_alloc(sizeof results);
    OK(transpose_run(stream, upload(singles, sizeof singles), COUNT, out, COUNT, ROWS, COLUMNS));
    download(results, out, sizeof results);
    for (size_t i = 0; i < COUNT; i++)
        expect_near(results[i], singles[(i % ROWS * COLUMNS) + (i / ROWS)], 0, i);
}

TEST(quantised_product) {
    enum { ROWS = 7, BLOCKS = 75, WEIGHT_BYTES = ROWS * BLOCKS * 16, SCALES = ROWS * BLOCKS, WIDTH = BLOCKS * 32 };
    fill();
    uint16_t scales[SCALES];
    for (int i = 0; i < SCALES; i++)
        scales[i] = f16_from_double(singles[BLOCKS + i]);
    const int8_t *x = (const int8_t *)bytes + WEIGHT_BYTES;
    void *out = device_alloc(sizeof results);
    OK(quantised_run(stream, upload(bytes, WEIGHT_BYTES), WEIGHT_BYTES, upload(scales, sizeof scales), SCALES,
                     upload(x, WIDTH), WIDTH, upload(singles, sizeof singles), BLOCKS, out, ROWS));
    download(results, out, sizeof results);
    for (size_t row = 0; row < ROWS; row++) {
        double sum = 0;
        for (size_t i = 0; i < WIDTH; i++) {
            size_t block = (row * BLOCKS) + (i / 32);
            int weight = (bytes[(block * 16) + (i % 16)] >> (i % 32 / 16 * 4) & 15) - 8;
            sum += f16_to_double(scales[block]) * singles[i / 32] * weight * x[i];
        }
        expect_near(results[row], sum, 0.25, row);
    }
}

TEST(matmul_with_ragged_edges) {
    enum { M = 144, N = 48, K = 328, A = M * K, B = N * K, C = M * N };
    fill();
    uint16_t *operands = upload(brains, sizeof brains), *out = device_alloc(C * sizeof *out);
    OK(matmul_run(stream, operands, A, operands + A, B, out, C, K));
    download(brain_results, out, C * sizeof *out);
    for (size_t i = 0; i < C; i++) {
        double sum = 0;
        for (size_t k = 0; k < K; k++)
            sum += singles[(i / N * K) + k] * singles[A + (i % N * K) + k];
        expect_near(bf16_to_double(brain_results[i]), sum, 0.01 + (fabs(sum) / 250), i);
    }
}
