// A user's program: scales 1, 2 and 3 with its own kernel, and prints their sum, which librudastd finds.
#include "scale.h"

#include <ruda/std.h>
#include <stdio.h>

int main(void) {
    int32_t x[] = {1, 2, 3}, sum = 0;
    ruda_tensor in = {x, RUDA_I32, 1, {3}, {1}}, out = {&sum, RUDA_I32, 1, {1}, {1}};
    ruda_device *device;
    if (ruda_device_open("cpu", &device))
        return 1;
    ruda_stream *stream = ruda_device_stream(device);
    if (scale_run(stream, ruda_grid_for(stream, 3), x, 3) || ruda_reduce(stream, RUDA_SUM, &in, &out, 0, 0) ||
        ruda_sync(stream))
        puts(ruda_last_error());
    printf("%d\n", sum);
    ruda_device_close(device);
    return 0;
}
