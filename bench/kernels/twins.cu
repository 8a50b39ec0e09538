// Four of the examples as CUDA C++, with the same algorithms and launches but no bounds checks.
#include <cuda_fp16.h>
#include <stdint.h>

__global__ void saxpy(float a, const float *__restrict__ x, float *__restrict__ y, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}

__global__ __launch_bounds__(256) void histogram(const uint4 *__restrict__ body, size_t count, unsigned *bins) {
    __shared__ unsigned local[256];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = (size_t)blockIdx.x * 256 + threadIdx.x; i < count; i += (size_t)gridDim.x * 256) {
        uint4 four = body[i];
        unsigned words[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int byte = 0; byte < 16; byte++)
            atomicAdd(&local[words[byte / 4] >> (byte % 4 * 8) & 0xff], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ __launch_bounds__(256) void transpose(const float *__restrict__ x, float *__restrict__ out, unsigned rows,
                                                 unsigned columns) {
    __shared__ float tile[32][33];
    unsigned across = threadIdx.x % 32, down = threadIdx.x / 32, top = blockIdx.y * 32, left = blockIdx.x * 32;
    float items[4] = {};
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        if (top + down + 8 * i < rows && left + across < columns)
            items[i] = x[(size_t)(top + down + 8 * i) * columns + left + across];
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        tile[down + 8 * i][across] = items[i];
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        if (left + down + 8 * i < columns && top + across < rows)
            out[(size_t)(left + down + 8 * i) * rows + top + across] = tile[across][down + 8 * i];
}

__global__ __launch_bounds__(128) void quantised(const int4 *__restrict__ weights, const half *__restrict__ scales,
                                                 const int4 *__restrict__ x, const float *__restrict__ x_scales,
                                                 float *__restrict__ out, size_t rows, size_t width) {
    size_t row = ((size_t)blockIdx.x * 128 + threadIdx.x) / 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (size_t i = threadIdx.x % 32; i < width; i += 32) {
        int4 block = weights[row * width + i], low = x[2 * i], high = x[2 * i + 1];
        int packed[] = {block.x, block.y, block.z, block.w};
        int values[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}, total = 0;
#pragma unroll
        for (int word = 0; word < 8; word++) {
            total = __dp4a(packed[word % 4] >> (word / 4 * 4) & 0x0f0f0f0f, values[word], total);
            total = __dp4a((int)0xf8f8f8f8, values[word], total);
        }
        sum += total * (__half2float(scales[row * width + i]) * x_scales[i]);
    }
    for (int mask = 1; mask < 32; mask *= 2)
        sum += __shfl_xor_sync(~0U, sum, mask);
    if (threadIdx.x % 32 == 0)
        out[row] = sum;
}

extern "C" {
void twin_saxpy(cudaStream_t stream, float a, const float *x, float *y, size_t count) {
    saxpy<<<(count + 255) / 256, 256, 0, stream>>>(a, x, y, count);
}

void twin_histogram(cudaStream_t stream, const uint4 *bytes, size_t count, unsigned *bins, size_t multiprocessors) {
    histogram<<<multiprocessors * 8, 256, 0, stream>>>(bytes, count / 16, bins);
}

void twin_transpose(cudaStream_t stream, const float *x, float *out, size_t rows, size_t columns) {
    transpose<<<dim3((columns + 31) / 32, (rows + 31) / 32), 256, 0, stream>>>(x, out, rows, columns);
}

void twin_quantised(cudaStream_t stream, const int4 *weights, const half *scales, const int4 *x, const float *x_scales,
                    float *out, size_t rows, size_t width) {
    quantised<<<(rows + 3) / 4, 128, 0, stream>>>(weights, scales, x, x_scales, out, rows, width);
}
}
