// The twin of gemm.rk.
__global__ __launch_bounds__(256) void run(const float *a, const float *b, float *c, size_t k) {
    __shared__ float left[2048], right[2048];
    float sums[16][16] = {};
    size_t x = threadIdx.x % 16 * 16, y = threadIdx.x / 16 * 16;
    for (size_t tile = 0; tile < k; tile++) {
        for (size_t i = threadIdx.x; i < 2048; i += 256)
            left[i] = a[tile * 2048 + i], right[i] = b[tile * 2048 + i];
        __syncthreads();
#pragma unroll
        for (int step = 0; step < 8; step++)
#pragma unroll
            for (int i = 0; i < 16; i++)
#pragma unroll
                for (int j = 0; j < 16; j++)
                    sums[i][j] = fmaf(left[step * 256 + y + i], right[step * 256 + x + j], sums[i][j]);
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
#pragma unroll
        for (int j = 0; j < 16; j++)
            c[(y + i) * k + x + j] = sums[i][j];
}
