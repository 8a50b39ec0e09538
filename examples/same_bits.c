/* Prints: 16 of 16 rows have the same bits alone, in a batch and on the CPU */
#include <stdio.h>

#include "same_bits.h"
#include "try.h"

enum { ROWS = 16, LENGTH = 20011 };

/* Sums the rows on one device, `batch` of them to a call. The results come back as their bits. */
static void sum_rows(const char *device_name, const float *x, int batch, uint32_t *sums) {
    ruda_device *device;
    TRY(ruda_device_open(device_name, &device));
    ruda_stream *stream = ruda_device_stream(device);
    float *d_x = upload(stream, x, sizeof(float[ROWS][LENGTH])), *d_sums = upload(stream, sums, ROWS * sizeof *sums);
    for (size_t first = 0; first < ROWS; first += batch) {
        ruda_tensor rows = {d_x + (first * LENGTH), RUDA_F32, 2, {batch, LENGTH}, {LENGTH, 1}};
        ruda_tensor out = {d_sums + first, RUDA_F32, 2, {batch, 1}, {1, 1}};
        TRY(same_bits_row_sums(stream, &rows, &out));
    }
    TRY(ruda_download(stream, sums, d_sums, ROWS * sizeof *sums));
    TRY(ruda_free(stream, d_x));
    TRY(ruda_free(stream, d_sums));
    ruda_device_close(device);
}

int main(void) {
    static float x[ROWS * LENGTH];
    for (uint32_t i = 0; i < ROWS * LENGTH; i++)
        x[i] = (float)(i * 2654435761U) / 3e8F;

    uint32_t alone[ROWS] = {0}, together[ROWS] = {0}, on_cpu[ROWS] = {0};
    sum_rows(NULL, x, 1, alone); /* NULL is the best device */
    sum_rows(NULL, x, ROWS, together);
    sum_rows("cpu", x, ROWS, on_cpu);

    int same = 0;
    for (int row = 0; row < ROWS; row++)
        same += alone[row] != 0 && alone[row] == together[row] && alone[row] == on_cpu[row];
    printf("%d of %d rows have the same bits alone, in a batch and on the CPU\n", same, ROWS);
    return 0;
}
