// The host's time for a launch through a stub, beside a bare cuLaunchKernel of the same kernel: `launch PTX`.
//
// The two alternate, in bursts that fit the driver's queue, so that neither waits for the GPU.
#include "launch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ELEMENTS = 256, BURST = 200, SAMPLES = 301 };

static ruda_stream *stream;
static float *x, *y;
static void *function;
static int (*launch_kernel)(void *function, unsigned count_x, unsigned count_y, unsigned count_z, unsigned dim_x,
                            unsigned dim_y, unsigned dim_z, unsigned shared, void *stream, void **params, void **extra);

static void must(int result, const char *action) {
    if (result) {
        fprintf(stderr, "Could not %s (error %d). %s\n", action, result, ruda_last_error());
        exit(EXIT_FAILURE);
    }
}

static void through_stub(void) {
    ruda_grid grid = {{1, 1, 1}, {ELEMENTS, 1, 1}, 0};
    for (int i = 0; i < BURST; i++)
        must(launch_saxpy(stream, grid, 1, x, ELEMENTS, y, ELEMENTS), "call the stub");
}

static void bare(void) {
    float a = 1;
    size_t length = ELEMENTS;
    void *native = ruda_stream_native(stream), *report = NULL;
    void *params[] = {&a, (void *)&x, &length, (void *)&y, &length, (void *)&report};
    for (int i = 0; i < BURST; i++)
        must(launch_kernel(function, 1, 1, 1, ELEMENTS, 1, 1, 0, native, params, NULL), "launch");
}

static double microseconds_each(void (*burst)(void)) {
    struct timespec start, end;
    must(ruda_sync(stream), "wait");
    clock_gettime(CLOCK_MONOTONIC, &start);
    burst();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3) / BURST;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples) {
    qsort(samples, SAMPLES, sizeof *samples, compare);
    return samples[SAMPLES / 2];
}

static ruda_status load_bare(void *path) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *module;
    int (*load)(void **module, const char *path) = dlsym(driver, "cuModuleLoad");
    int (*find)(void **function, void *module, const char *name) = dlsym(driver, "cuModuleGetFunction");
    launch_kernel = dlsym(driver, "cuLaunchKernel");
    must(load(&module, path), "load the PTX");
    must(find(&function, module, "launch_saxpy"), "find the kernel");
    return RUDA_OK;
}

static double bare_times[SAMPLES], stub_times[SAMPLES], switching_times[SAMPLES];

static ruda_status sample_with_context(void *index) {
    bare_times[*(int *)index] = microseconds_each(bare);
    stub_times[*(int *)index] = microseconds_each(through_stub);
    return RUDA_OK;
}

static void prepare(ruda_device *device) {
    float ones[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        ones[i] = 1;
    stream = ruda_device_stream(device);
    must(ruda_alloc(stream, sizeof ones, (void **)&x) || ruda_alloc(stream, sizeof ones, (void **)&y), "allocate");
    must(ruda_upload(stream, x, ones, sizeof ones) || ruda_fill(stream, y, 0, sizeof ones), "fill the inputs");
}

int main(int argc, char **argv) {
    ruda_device *device;
    must(argc != 2, "start: name the PTX of launch.rk");
    must(ruda_device_open("cuda:0", &device), "open the device");
    prepare(device);
    must(ruda_device_with(device, load_bare, argv[1]), "enter the context");
    for (int i = 0; i < SAMPLES; i++) {
        must(ruda_device_with(device, sample_with_context, &i), "enter the context");
        switching_times[i] = microseconds_each(through_stub);
    }
    float launches;
    must(ruda_download(stream, &launches, y, sizeof launches), "download");
    must(launches != 3 * SAMPLES * BURST, "account for every launch");

    double base = median(bare_times), stub = median(stub_times), switching = median(switching_times);
    printf("%s, host time a launch, median of %d bursts of %d\n", ruda_device_describe(device)->model, SAMPLES, BURST);
    printf("cuLaunchKernel               %.3f us\n", base);
    printf("stub                         %.3f us  %.3fx\n", stub, stub / base);
    printf("stub, no context is current  %.3f us  %.3fx\n", switching, switching / base);
    ruda_device_close(device);
}
