// Times kernels.rk on the CPU device beside its twins, and checks each result against gcc's.
// Usage: kernels [NAME], for the kernels whose names hold NAME.
#include "kernels.h"
#include "twins.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { N = 1 << 18, SIDE = 512, CUBE = 64, ROWS = 1 << 14, PER_ROW = 27, BODIES = 1024, PIXELS = 256 };
enum { STRIDE_RUDAS = 32 };
typedef enum { OURS, OURS_ON_TWO, GCC, ISPC, RUNNERS } Runner;

static const double SECONDS_EACH = 0.5, TOLERANCE = 2e-3;

static _Alignas(256) float x[N];
static _Alignas(256) double a[ROWS * PER_ROW], dx[N];
static int rows[ROWS + 1], cols[ROWS * PER_ROW];
static uint8_t keys[N];
static _Alignas(256) union {
    float f32[2 * N];
    double f64[N];
    uint32_t u32[2 * N];
} out, wanted;

static ruda_grid grid3(uint32_t width, uint32_t height, uint32_t depth, ruda_dim3 dim) {
    return (ruda_grid){{width / dim.x, height / dim.y, depth / dim.z}, dim, 0};
}

static ruda_tensor cube_at(void *data) {
    return (ruda_tensor){data, RUDA_F32, 3, {CUBE, CUBE, CUBE}, {CUBE * CUBE, CUBE, 1}};
}

#define OVER(units) s, ruda_grid_for(s, units)
#define CSR rows, ROWS + 1, cols, ROWS *PER_ROW, a, ROWS *PER_ROW, dx, ROWS, out.f64, ROWS
#define BODY_ARGS (void *)x, BODIES, (void *)out.f32, BODIES

// Name, type of the results, our call's arguments, the twin, ISPC's or NULL, and the twins' arguments.
#define KERNELS(X)                                                                                                     \
    X(saxpy, RUDA_F32, (OVER(N), 2, x, N, out.f32, N), saxpy, ispc_saxpy, (2, x, out.f32, N))                          \
    X(saxpy_stride, RUDA_F32, (OVER(STRIDE_RUDAS * 256), 2, x, N, out.f32, N), saxpy, ispc_saxpy, (2, x, out.f32, N))  \
    X(stencil2, RUDA_F32, (s, grid3(SIDE, SIDE, 1, (ruda_dim3){32, 8, 1}), SIDE, SIDE, x, N, out.f32, N), stencil2,    \
      ispc_stencil2, (SIDE, SIDE, x, out.f32))                                                                         \
    X(stencil3, RUDA_F32, (s, grid3(CUBE, CUBE, CUBE, (ruda_dim3){32, 4, 2}), &cubes[0], &cubes[1]), stencil3, NULL,   \
      (CUBE, cubes[0].strides, x, out.f32))                                                                            \
    X(spmv, RUDA_F64, (OVER(ROWS), CSR), spmv, NULL, (ROWS, rows, cols, a, dx, out.f64))                               \
    X(spmv_plane, RUDA_F64, (OVER(32 * ROWS), CSR), spmv, NULL, (ROWS, rows, cols, a, dx, out.f64))                    \
    X(dot_block, RUDA_F64, (OVER(N), dx, N, a, N, out.f64, 1), dot, NULL, (N, dx, a, out.f64))                         \
    X(dot_std, RUDA_F64, (s, dx, N, a, N, out.f64, 1), dot, NULL, (N, dx, a, out.f64))                                 \
    X(montecarlo, RUDA_F32, (OVER(N), out.f32, N), montecarlo, ispc_montecarlo, (N, out.f32))                          \
    X(exp_map, RUDA_F32, (OVER(N), x, N, out.f32, N), exp_map, ispc_exp_map, (N, x, out.f32))                          \
    X(fma_poly, RUDA_F32, (OVER(N), x, N, out.f32, N), fma_poly, NULL, (N, x, out.f32))                                \
    X(nbody, RUDA_F32, (OVER(BODIES), BODY_ARGS), nbody, ispc_nbody, (BODIES, (Body *)x, out.f32))                     \
    X(nbody_tiled, RUDA_F32, (OVER(BODIES), BODY_ARGS), nbody, ispc_nbody, (BODIES, (Body *)x, out.f32))               \
    X(mandelbrot, RUDA_U32, (s, grid3(PIXELS, PIXELS, 1, (ruda_dim3){16, 16, 1}), PIXELS, PIXELS, out.u32, N),         \
      mandelbrot, ispc_mandelbrot, (PIXELS, PIXELS, out.u32))                                                          \
    X(histogram, RUDA_U32, (OVER(STRIDE_RUDAS * 256), keys, N, out.u32, 256), histogram, NULL, (N, keys, out.u32))     \
    X(filter, RUDA_F32, (s, x, N, 0.5f, out.f32, N), filter, NULL, (N, x, 0.5f, out.f32))

static ruda_tensor cubes[2];

static void require(ruda_status status) {
    if (status != RUDA_OK) {
        fprintf(stderr, "%s\n", ruda_last_error());
        exit(1);
    }
}

// Each gives false if that runner has no twin.
#define DEFINE(name, dtype, ours, twin, ispc, theirs)                                                                  \
    static bool run_##name(Runner runner, ruda_stream *s) {                                                            \
        __typeof__(&c_##twin) peer = runner == GCC ? c_##twin : ispc;                                                  \
        if (runner < GCC)                                                                                              \
            require(kernels_##name ours);                                                                              \
        else if (peer)                                                                                                 \
            peer theirs;                                                                                               \
        return runner < GCC || peer;                                                                                   \
    }
KERNELS(DEFINE)

typedef struct {
    const char *name;
    ruda_dtype dtype;
    bool (*run)(Runner runner, ruda_stream *s);
} Kernel;

#define ROW(name, dtype, ...) {#name, dtype, run_##name},
static const Kernel kernels[] = {KERNELS(ROW)};

static void make_inputs(void) {
    for (int i = 0; i < N; i++)
        x[i] = (float)drand48(), dx[i] = drand48(), keys[i] = (uint8_t)lrand48();
    for (int row = 0; row <= ROWS; row++)
        rows[row] = row * PER_ROW;
    for (int j = 0; j < ROWS * PER_ROW; j++)
        a[j] = drand48(), cols[j] = (j / PER_ROW + j % PER_ROW * 37) % ROWS;
    cubes[0] = cube_at(x);
    cubes[1] = cube_at(out.f32);
}

static ruda_stream *open_with_threads(const char *count) {
    ruda_device *device;
    setenv("RUDA_CPU_THREADS", count, 1);
    require(ruda_device_open("cpu", &device));
    return ruda_device_stream(device);
}

static double item(const __typeof__(out) *items, ruda_dtype dtype, size_t i) {
    return dtype == RUDA_F32 ? items->f32[i] : dtype == RUDA_F64 ? items->f64[i] : items->u32[i];
}

// To within a part of the 1-norm: gcc fuses products, which moves some points across the edge of Mandelbrot's set.
static bool agrees_with_gcc(const Kernel *kernel, ruda_stream *s) {
    memset(&out, 0, sizeof out);
    kernel->run(GCC, NULL);
    wanted = out;
    memset(&out, 0, sizeof out);
    kernel->run(OURS, s);
    require(ruda_sync(s));
    double error = 0, size = 0;
    for (size_t i = 0; i < N; i++) {
        error += fabs(item(&out, kernel->dtype, i) - item(&wanted, kernel->dtype, i));
        size += fabs(item(&wanted, kernel->dtype, i));
    }
    return error < TOLERANCE * size;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

// Lowers each of those runners' least times, which stays infinite if it has no twin. They take turns.
static void time_in_turn(const Kernel *kernel, ruda_stream *s, unsigned runners, double *least) {
    for (double start = now(); now() - start < SECONDS_EACH;) {
        for (Runner runner = 0; runner < RUNNERS; runner++) {
            double before = now();
            if (runners >> runner & 1 && kernel->run(runner, s))
                least[runner] = fmin(least[runner], now() - before);
        }
    }
}

typedef struct {
    double log_sum, worst;
    int count;
} Summary;

static void print_ratio(Summary *summary, double ratio) {
    if (ratio > 0)
        *summary = (Summary){summary->log_sum + log(ratio), fmax(summary->worst, ratio), summary->count + 1};
    printf(ratio > 0 ? " %.2f |" : " |", ratio);
}

static void print_table(double least[][RUNNERS], size_t count) {
    Summary gcc = {0}, ispc = {0};
    printf(
        "| Kernel | One thread, µs | Time over gcc's | Over ISPC's | Speed on two threads |\n|---|---|---|---|---|\n");
    for (size_t i = 0; i < count; i++) {
        if (isinf(least[i][OURS]))
            continue;
        printf("| `%s` | %.0f |", kernels[i].name, 1e6 * least[i][OURS]);
        print_ratio(&gcc, least[i][OURS] / least[i][GCC]);
        print_ratio(&ispc, least[i][OURS] / least[i][ISPC]);
        printf(" %.2fx |\n", least[i][OURS] / least[i][OURS_ON_TWO]);
    }
    printf("| Geometric mean; worst | | %.2f; %.2f |", exp(gcc.log_sum / gcc.count), gcc.worst);
    printf(ispc.count ? " %.2f; %.2f | |\n" : " | |\n", exp(ispc.log_sum / ispc.count), ispc.worst);
}

int main(int argc, char **argv) {
    enum { COUNT = sizeof kernels / sizeof *kernels };
    double least[COUNT][RUNNERS];
    make_inputs();
    for (size_t i = 0; i < COUNT; i++)
        for (Runner runner = 0; runner < RUNNERS; runner++)
            least[i][runner] = INFINITY;
    for (int threads = 1; threads <= 2; threads++) {
        ruda_stream *s = open_with_threads(threads == 1 ? "1" : "2");
        for (size_t i = 0; i < COUNT; i++) {
            if (argc > 1 && !strstr(kernels[i].name, argv[1]))
                continue;
            if (!agrees_with_gcc(&kernels[i], s)) {
                fprintf(stderr, "%s is wrong\n", kernels[i].name);
                return 1;
            }
            time_in_turn(&kernels[i], s, threads == 1 ? ~(1U << OURS_ON_TWO) : 1U << OURS_ON_TWO, least[i]);
        }
        ruda_device_close(ruda_stream_device(s));
    }
    print_table(least, COUNT);
    return 0;
}
