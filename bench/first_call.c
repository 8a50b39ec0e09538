// What the first ruda_reduce of a process adds to opening the device. Set CUDA_CACHE_DISABLE=1 to see a fresh machine.
#include <ruda/std.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 1 << 20 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (1e3 * (double)now.tv_sec) + (1e-6 * (double)now.tv_nsec);
}

static int fail(void) {
    fprintf(stderr, "%s\n", ruda_last_error());
    return 1;
}

int main(void) {
    double start = milliseconds();
    ruda_device *device;
    if (ruda_device_open(NULL, &device))
        return fail();
    ruda_stream *stream = ruda_device_stream(device);
    ruda_tensor in = {NULL, RUDA_F32, 1, {COUNT}, {1}}, out = {NULL, RUDA_F32, 1, {1}, {1}};
    if (ruda_alloc(stream, COUNT * sizeof(float), &in.data) || ruda_alloc(stream, sizeof(float), &out.data) ||
        ruda_fill(stream, in.data, 0, COUNT * sizeof(float)) || ruda_sync(stream))
        return fail();
    double opened = milliseconds();
    if (ruda_reduce(stream, RUDA_SUM, &in, &out, 0, 0) || ruda_sync(stream))
        return fail();
    printf("%s: %.1f ms to open and allocate, %.1f ms for the first sum\n", ruda_device_describe(device)->model,
           opened - start, milliseconds() - opened);
    ruda_device_close(device);
    return 0;
}
