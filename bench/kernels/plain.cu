// Line-by-line twins of plain.rk. A slice is a pointer and a length here too, so both take the same arguments.
#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
#include <mma.h>

// From CUDA 13, nvcc hides a kernel's symbol unless told otherwise.
#define EXPORTED extern "C" __attribute__((visibility("default"))) __global__
#define KERNEL(name) EXPORTED void twin_##name
#define BOUNDED(name, threads) EXPORTED void __launch_bounds__(threads) twin_##name
#define SLICE(T, name) T *__restrict__ name, size_t name##_len

constexpr size_t HEAD = 64;

extern "C" int twin_launch(const void *kernel, const unsigned *sizes, void **args) {
    return cudaLaunchKernel(kernel, dim3(sizes[0], sizes[1], sizes[2]), dim3(sizes[3], sizes[4], sizes[5]), args);
}

static __device__ size_t position_x() {
    return blockIdx.x * (size_t)blockDim.x + threadIdx.x;
}

static __device__ size_t position_y() {
    return blockIdx.y * (size_t)blockDim.y + threadIdx.y;
}

static __device__ float warp_sum(float value) {
    for (int mask = 1; mask < 32; mask *= 2)
        value += __shfl_xor_sync(~0U, value, mask);
    return value;
}

template <class Op> static __device__ float in_block(float value, Op op) {
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ Reduce::TempStorage storage;
    __shared__ float result;
    value = Reduce(storage).Reduce(value, op);
    if (threadIdx.x == 0)
        result = value;
    __syncthreads();
    return result;
}

static __device__ float block_sum(float value) {
    return in_block(value, [](float a, float b) { return a + b; });
}

KERNEL(saxpy)(float a, SLICE(const float, x), SLICE(float, y)) {
    for (size_t i = position_x(); i < y_len; i += blockDim.x * gridDim.x)
        y[i] += a * x[i];
}

KERNEL(stencil)(size_t w, size_t h, SLICE(const float, u), SLICE(float, v)) {
    size_t x = position_x(), y = position_y(), i = y * w + x;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
        v[i] = 0.25F * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
}

KERNEL(spmv)
(SLICE(const int, rows), SLICE(const int, cols), SLICE(const double, a), SLICE(const double, x), SLICE(double, y)) {
    size_t r = position_x();
    if (r < y_len) {
        double sum = 0;
        for (int j = rows[r]; j < rows[r + 1]; j++)
            sum += a[j] * x[cols[j]];
        y[r] = sum;
    }
}

static __device__ uint4 philox(uint4 c, uint2 k) {
    for (int round = 0; round < 10; round++) {
        uint64_t a = 0xD2511F53 * (uint64_t)c.x, b = 0xCD9E8D57 * (uint64_t)c.z;
        c = {(uint32_t)(b >> 32) ^ c.y ^ k.x, (uint32_t)b, (uint32_t)(a >> 32) ^ c.w ^ k.y, (uint32_t)a};
        k = {k.x + 0x9E3779B9, k.y + 0xBB67AE85};
    }
    return c;
}

KERNEL(monte_carlo)(SLICE(float, out)) {
    size_t i = position_x();
    if (i < out_len) {
        uint4 r = philox({(uint32_t)i, 0, 0, 0}, {1, 2});
        float u = ((float)(r.x >> 8) + 1) / 16777216, v = (float)(r.y >> 8) / 16777216;
        float z = sqrtf(-2 * logf(u)) * cosf(6.2831853F * v);
        out[i] = fmaxf(100 * expf(0.03F + 0.2F * z) - 100, 0);
    }
}

struct Body {
    float x, y, z, m;
};

static __device__ void pull(Body me, Body other, float3 &a) {
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    float r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F), s = other.m * r * r * r;
    a = {a.x + dx * s, a.y + dy * s, a.z + dz * s};
}

KERNEL(nbody)(SLICE(const Body, p), SLICE(float3, out)) {
    size_t i = position_x();
    if (i < p_len) {
        float3 a = {};
        for (size_t j = 0; j < p_len; j++)
            pull(p[i], p[j], a);
        out[i] = a;
    }
}

BOUNDED(nbody_tiled, 256)(SLICE(const Body, p), SLICE(float3, out)) {
    __shared__ Body tile[256];
    Body me = p[position_x()];
    float3 a = {};
    for (size_t start = 0; start < p_len; start += 256) {
        tile[threadIdx.x] = p[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 256; j++)
            pull(me, tile[j], a);
        __syncthreads();
    }
    out[position_x()] = a;
}

KERNEL(mandelbrot)(size_t w, size_t h, SLICE(uint32_t, out)) {
    size_t px = position_x(), py = position_y();
    if (px < w && py < h) {
        float cr = -2 + 3 * (float)px / (float)w, ci = -1 + 2 * (float)py / (float)h, x = 0, y = 0;
        uint32_t n = 0;
        for (; n < 256 && x * x + y * y <= 4; n++) {
            float t = x * x - y * y + cr;
            y = 2 * x * y + ci;
            x = t;
        }
        out[py * w + px] = n;
    }
}

BOUNDED(histogram, 256)(SLICE(const uint8_t, keys), SLICE(uint32_t, out)) {
    __shared__ uint32_t bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = position_x(); i < keys_len; i += blockDim.x * gridDim.x)
        atomicAdd(&bins[keys[i]], 1);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

BOUNDED(rms_norm, 256)(SLICE(const float, x), SLICE(const float, gain), SLICE(float, out), float epsilon) {
    size_t width = gain_len;
    const float *row = x + blockIdx.x * width;
    float squares = 0;
    for (size_t i = threadIdx.x; i < width; i += 256)
        squares += row[i] * row[i];
    float scale = 1 / sqrtf(block_sum(squares) / (float)width + epsilon);
    for (size_t i = threadIdx.x; i < width; i += 256)
        out[blockIdx.x * width + i] = row[i] * scale * gain[i];
}

BOUNDED(softmax, 256)(SLICE(float, x), size_t width, float temperature) {
    float *row = x + blockIdx.x * width, top = -INFINITY, sum = 0;
    for (size_t i = threadIdx.x; i < width; i += 256)
        top = fmaxf(top, row[i]);
    top = in_block(top, [](float a, float b) { return fmaxf(a, b); });
    for (size_t i = threadIdx.x; i < width; i += 256) {
        row[i] = expf((row[i] - top) / temperature);
        sum += row[i];
    }
    sum = block_sum(sum);
    for (size_t i = threadIdx.x; i < width; i += 256)
        row[i] /= sum;
}

KERNEL(swiglu)(SLICE(float, gate), SLICE(const float, up)) {
    size_t i = position_x();
    if (i < gate_len)
        gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
}

KERNEL(rope)(SLICE(float, x), size_t width, float theta) {
    size_t i = position_x() * 2;
    if (i < x_len) {
        float angle = (float)(i / width) * powf(theta, -(float)(i % HEAD) / HEAD), a = x[i], b = x[i + 1];
        x[i] = a * cosf(angle) - b * sinf(angle);
        x[i + 1] = a * sinf(angle) + b * cosf(angle);
    }
}

struct Block {
    half scale;
    uint8_t nibbles[16];
};

static __device__ float block_dot(const Block &block, const float *x) {
    float sum = 0;
    for (int j = 0; j < 16; j++) {
        sum += (float)((block.nibbles[j] & 15) - 8) * x[j];
        sum += (float)((block.nibbles[j] >> 4) - 8) * x[j + 16];
    }
    return sum * (float)block.scale;
}

BOUNDED(matvec, 128)(SLICE(const Block, weights), SLICE(const float, x), SLICE(float, out)) {
    size_t row = blockIdx.x * 4 + threadIdx.x / 32, blocks = x_len / 32;
    if (row < out_len) {
        float sum = 0;
        for (size_t b = threadIdx.x % 32; b < blocks; b += 32)
            sum += block_dot(weights[row * blocks + b], x + b * 32);
        sum = warp_sum(sum);
        if (threadIdx.x % 32 == 0)
            out[row] = sum;
    }
}

BOUNDED(attend, 256)
(SLICE(const float, q), SLICE(const half, k), SLICE(const half, v), SLICE(float, out), size_t heads, size_t kv_heads,
 size_t past) {
    __shared__ float tops[8], totals[8], sums[8][HEAD];
    size_t start = (blockIdx.y * heads + blockIdx.x) * HEAD, kv_head = blockIdx.x / (heads / kv_heads);
    size_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float query[2], sum[2] = {}, top = -INFINITY, total = 0;
    for (int j = 0; j < 2; j++)
        query[j] = q[start + lane * 2 + j] / sqrtf(HEAD);
    for (size_t key = warp; key <= past + blockIdx.y; key += 8) {
        size_t at = (key * kv_heads + kv_head) * HEAD + lane * 2;
        float dot = 0;
        for (int j = 0; j < 2; j++)
            dot += query[j] * (float)k[at + j];
        float score = warp_sum(dot), new_top = fmaxf(top, score);
        float shrink = expf(top - new_top), weight = expf(score - new_top);
        top = new_top, total = total * shrink + weight;
        for (int j = 0; j < 2; j++)
            sum[j] = sum[j] * shrink + weight * (float)v[at + j];
    }
    if (lane == 0)
        tops[warp] = top, totals[warp] = total;
    for (int j = 0; j < 2; j++)
        sums[warp][lane * 2 + j] = sum[j];
    __syncthreads();
    if (threadIdx.x < HEAD) {
        float highest = -INFINITY, above = 0, below = 0;
        for (float each : tops)
            highest = fmaxf(highest, each);
        for (int p = 0; p < 8; p++) {
            float weight = expf(tops[p] - highest);
            above += weight * sums[p][threadIdx.x];
            below += weight * totals[p];
        }
        out[start + threadIdx.x] = above / below;
    }
}

using namespace nvcuda::wmma;
using Sums = fragment<accumulator, 16, 16, 16, float>;

static __device__ void scale_rows(Sums &matrix, const float *scales) {
    for (int e = 0; e < 8; e++)
        matrix.x[e] *= scales[threadIdx.x / 4 + (e & 2) * 4];
}

BOUNDED(flash, 32)
(SLICE(const half, q), SLICE(const half, k), SLICE(const half, v), SLICE(float, out), unsigned heads,
 unsigned kv_heads) {
    __shared__ __align__(32) float scores[256], scales[16];
    __shared__ __align__(32) half weights[256];
    unsigned tile = blockIdx.x, row = threadIdx.x, stride = heads * 64, kv_stride = kv_heads * 64;
    unsigned start = tile * 16 * stride + blockIdx.y * 64, kv_start = blockIdx.y / (heads / kv_heads) * 64;
    fragment<matrix_a, 16, 16, 16, half, row_major> queries[4], p;
    fragment<matrix_b, 16, 16, 16, half, col_major> keys;
    fragment<matrix_b, 16, 16, 16, half, row_major> values;
    Sums sums[4], score;
    for (int n = 0; n < 4; n++)
        fill_fragment(sums[n], 0), load_matrix_sync(queries[n], q + start + n * 16, stride);
    float top = -INFINITY, total = 0;
    for (unsigned key = 0; key <= tile; key++) {
        unsigned at = key * 16 * kv_stride + kv_start;
        fill_fragment(score, 0);
        for (int n = 0; n < 4; n++)
            load_matrix_sync(keys, k + at + n * 16, kv_stride), mma_sync(score, queries[n], keys, score);
        store_matrix_sync(scores, score, 16, mem_row_major);
        __syncthreads();
        if (row < 16) {
            float new_top = top;
            for (unsigned c = 0; c < 16; c++)
                if (key * 16 + c <= tile * 16 + row)
                    new_top = fmaxf(new_top, scores[row * 16 + c] * 0.125F);
            scales[row] = expf(top - new_top);
            top = new_top, total *= scales[row];
            for (unsigned c = 0; c < 16; c++) {
                float weight = key * 16 + c <= tile * 16 + row ? expf(scores[row * 16 + c] * 0.125F - top) : 0;
                total += weight;
                weights[row * 16 + c] = weight;
            }
        }
        __syncthreads();
        load_matrix_sync(p, weights, 16);
        for (int n = 0; n < 4; n++) {
            scale_rows(sums[n], scales);
            load_matrix_sync(values, v + at + n * 16, kv_stride), mma_sync(sums[n], p, values, sums[n]);
        }
        __syncthreads();
    }
    if (row < 16)
        scales[row] = 1 / total;
    __syncthreads();
    for (int n = 0; n < 4; n++) {
        scale_rows(sums[n], scales);
        store_matrix_sync(out + start + n * 16, sums[n], stride, mem_row_major);
    }
}

KERNEL(matmul)(unsigned n, SLICE(const float, a), SLICE(const float, b), SLICE(float, c)) {
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && column < n) {
        float sum = 0;
        for (unsigned i = 0; i < n; i++)
            sum += a[row * n + i] * b[i * n + column];
        c[row * n + column] = sum;
    }
}

KERNEL(matmul_tiled)(unsigned n, SLICE(const float, a), SLICE(const float, b), SLICE(float, c)) {
    __shared__ float left[16][16], right[16][16];
    unsigned x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (unsigned start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

KERNEL(transpose)(unsigned n, SLICE(const float, x), SLICE(float, out)) {
    __shared__ float tile[32][33];
    unsigned left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (unsigned j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][threadIdx.x] = x[(top + threadIdx.y + j) * n + left + threadIdx.x];
    __syncthreads();
    for (unsigned j = 0; j < 32; j += 8)
        out[(left + threadIdx.y + j) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}

KERNEL(blur)(int w, int h, SLICE(const float, image), SLICE(const float, taps), SLICE(float, out)) {
    int x = (int)position_x(), y = (int)position_y();
    if (x < w && y < h) {
        float sum = 0;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++) {
                int sx = min(max(x + dx, 0), w - 1), sy = min(max(y + dy, 0), h - 1);
                sum += image[sy * w + sx] * taps[(dy + 2) * 5 + dx + 2];
            }
        out[y * w + x] = sum;
    }
}

KERNEL(nearest)
(unsigned axes, unsigned count, SLICE(const float, points), SLICE(const float, centres), SLICE(uint32_t, out)) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, n = (unsigned)out_len;
    if (i < n) {
        float least = INFINITY;
        unsigned best = 0;
        for (unsigned centre = 0; centre < count; centre++) {
            float distance = 0;
            for (unsigned axis = 0; axis < axes; axis++) {
                float gap = points[axis * n + i] - centres[centre * axes + axis];
                distance += gap * gap;
            }
            if (distance < least)
                least = distance, best = centre;
        }
        out[i] = best;
    }
}

BOUNDED(tree_sum, 256)(SLICE(const float, x), SLICE(float, out)) {
    __shared__ float sums[256];
    sums[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
    __syncthreads();
    for (unsigned half = 128; half > 0; half /= 2) {
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}
