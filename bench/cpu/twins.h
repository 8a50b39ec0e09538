// The jobs of kernels.rk, as loops for one thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float x, y, z, m;
} Body;

void c_saxpy(float a, const float *x, float *y, size_t n);
void c_stencil2(size_t w, size_t h, const float *u, float *v);
void c_stencil3(long n, const long strides[3], const float *u, float *v);
void c_spmv(size_t n, const int *rows, const int *cols, const double *a, const double *x, double *y);
void c_dot(size_t n, const double *x, const double *y, double *out);
void c_montecarlo(size_t n, float *out);
void c_exp_map(size_t n, const float *x, float *y);
void c_fma_poly(size_t n, const float *x, float *y);
void c_nbody(size_t n, const Body *p, float *out);
void c_mandelbrot(size_t w, size_t h, uint32_t *out);
void c_histogram(size_t n, const uint8_t *keys, uint32_t *out);
void c_filter(size_t n, const float *x, float above, float *out);

// NULL where ISPC is not installed.
__attribute__((weak)) __typeof__(c_saxpy) ispc_saxpy;
__attribute__((weak)) __typeof__(c_stencil2) ispc_stencil2;
__attribute__((weak)) __typeof__(c_montecarlo) ispc_montecarlo;
__attribute__((weak)) __typeof__(c_exp_map) ispc_exp_map;
__attribute__((weak)) __typeof__(c_nbody) ispc_nbody;
__attribute__((weak)) __typeof__(c_mandelbrot) ispc_mandelbrot;
