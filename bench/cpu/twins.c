// For `gcc -O3 -march=native`. Only the dot product may reorder its sum.
#include "twins.h"

#include <math.h>

void c_saxpy(float a, const float *restrict x, float *restrict y, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

void c_stencil2(size_t w, size_t h, const float *restrict u, float *restrict v) {
    for (size_t y = 1; y < h - 1; y++)
        for (size_t i = y * w + 1; i < y * w + w - 1; i++)
            v[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
}

void c_stencil3(long n, const long strides[3], const float *restrict u, float *restrict v) {
    long sz = strides[0], sy = strides[1], sx = strides[2];
    for (long z = 1; z < n - 1; z++)
        for (long y = 1; y < n - 1; y++)
            for (long x = 1; x < n - 1; x++) {
                long i = z * sz + y * sy + x * sx;
                v[i] = u[i - sx] + u[i + sx] + u[i - sy] + u[i + sy] + u[i - sz] + u[i + sz] - 6 * u[i];
            }
}

void c_spmv(size_t n, const int *restrict rows, const int *restrict cols, const double *restrict a,
            const double *restrict x, double *restrict y) {
    for (size_t r = 0; r < n; r++) {
        double sum = 0;
        for (int j = rows[r]; j < rows[r + 1]; j++)
            sum += a[j] * x[cols[j]];
        y[r] = sum;
    }
}

void c_dot(size_t n, const double *restrict x, const double *restrict y, double *out) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    *out = sum;
}

void c_montecarlo(size_t n, float *restrict out) {
    for (size_t i = 0; i < n; i++) {
        uint32_t c0 = i, c1 = 0, c2 = 0, c3 = 0, k0 = 1, k1 = 2;
        for (int round = 0; round < 10; round++) {
            uint64_t a = 0xD2511F53ull * c0, b = 0xCD9E8D57ull * c2;
            c0 = (b >> 32) ^ c1 ^ k0, c1 = b, c2 = (a >> 32) ^ c3 ^ k1, c3 = a;
            k0 += 0x9E3779B9, k1 += 0xBB67AE85;
        }
        float u = ((int)(c0 >> 8) + 1.0f) / 16777216.0f, v = (int)(c1 >> 8) / 16777216.0f;
        float payoff = 100 * expf(0.03f + 0.2f * (sqrtf(-2 * logf(u)) * cosf(6.2831853f * v))) - 100;
        out[i] = payoff > 0 ? payoff : 0;
    }
}

void c_exp_map(size_t n, const float *restrict x, float *restrict y) {
    for (size_t i = 0; i < n; i++)
        y[i] = expf(x[i]);
}

void c_fma_poly(size_t n, const float *restrict x, float *restrict y) {
    for (size_t i = 0; i < n; i++)
        y[i] = fmaf(fmaf(fmaf(fmaf(0.04f, x[i], 0.17f), x[i], 0.5f), x[i], 1), x[i], 1);
}

void c_nbody(size_t n, const Body *restrict p, float *restrict out) {
    for (size_t i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
        for (size_t j = 0; j < n; j++) {
            float dx = p[j].x - p[i].x, dy = p[j].y - p[i].y, dz = p[j].z - p[i].z;
            float r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f), s = p[j].m * r * r * r;
            ax += dx * s, ay += dy * s, az += dz * s;
        }
        out[3 * i] = ax, out[3 * i + 1] = ay, out[3 * i + 2] = az;
    }
}

void c_mandelbrot(size_t w, size_t h, uint32_t *restrict out) {
    for (size_t py = 0; py < h; py++)
        for (size_t px = 0; px < w; px++) {
            float cr = -2 + 3.0f * px / w, ci = -1 + 2.0f * py / h, x = 0, y = 0;
            uint32_t n = 0;
            for (; n < 256 && x * x + y * y <= 4; n++) {
                float t = x * x - y * y + cr;
                y = 2 * x * y + ci, x = t;
            }
            out[py * w + px] = n;
        }
}

void c_histogram(size_t n, const uint8_t *restrict keys, uint32_t *restrict out) {
    for (size_t i = 0; i < n; i++)
        out[keys[i]]++;
}

void c_filter(size_t n, const float *restrict x, float above, float *restrict out) {
    for (size_t i = 0, kept = 0; i < n; i++)
        if (x[i] > above)
            out[kept++] = x[i];
}
