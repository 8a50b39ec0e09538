// CUB's side of each case, in a file of its own because it is slow to compile.
#pragma once

#include <cstdint>
#include <cuda_runtime.h>
#include <ruda/std.h>

struct Arrays {
    void *keys, *keys_out;
    uint32_t *values, *values_out; // null for keys alone
    int count;
};

struct Cub {
    cudaStream_t stream;
    void *scratch;
    size_t scratch_bytes;

    cudaError_t radix_sort(ruda_dtype dtype, Arrays a) const;
    // The rest take f32 keys.
    cudaError_t merge_sort(Arrays a) const;
    cudaError_t segmented_sort(Arrays a, const int *offsets, int segments) const;
    // The indices go to `values_out`. It is cudaErrorNotSupported before CCCL 3.2.
    cudaError_t top(Arrays a, int k) const;
};

int cub_version();
