/* Sums a million integers on the best device with the kernel in total.rk, and checks the result. */
#include <stdio.h>

#include "total.h"
#include "try.h"

enum { COUNT = 1000000 };

int main(void) {
    static int32_t x[COUNT];
    int32_t expected = 0, sum = 0;
    for (int i = 0; i < COUNT; i++) {
        x[i] = i % 1000;
        expected += x[i];
    }

    ruda_device *device;
    TRY(ruda_device_open(NULL, &device));
    ruda_stream *stream = ruda_device_stream(device);
    int32_t *d_x = upload(stream, x, sizeof x), *d_sum = upload(stream, &sum, sizeof sum);
    TRY(total_sum_i32(stream, d_x, COUNT, d_sum, 1));
    TRY(ruda_download(stream, &sum, d_sum, sizeof sum));

    const ruda_device_info *info = ruda_device_describe(device);
    printf("total.rk ran on %s (%s).\n", info->name, info->model);
    printf("The sum of %d integers is %d; plain C says %d: %s\n", COUNT, sum, expected,
           sum == expected ? "correct" : "WRONG");
    TRY(ruda_free(stream, d_x));
    TRY(ruda_free(stream, d_sum));
    ruda_device_close(device);
    return sum != expected;
}
