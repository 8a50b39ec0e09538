// The twin of vector.rk.
__global__ void run(float (*y)[256]) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
#pragma unroll
    for (int lane = 0; lane < 256; lane++)
        y[i][lane] = sinf(y[i][lane]);
}
