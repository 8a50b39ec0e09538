#include "peer.h"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#endif

int cub_version() {
    return CUB_VERSION;
}

template <class K> static cudaError_t sort_as(Cub cub, Arrays a) {
    const K *keys = (K *)a.keys;
    if (!a.values)
        return cub::DeviceRadixSort::SortKeys(cub.scratch, cub.scratch_bytes, keys, (K *)a.keys_out, a.count, 0,
                                              8 * sizeof(K), cub.stream);
    return cub::DeviceRadixSort::SortPairs(cub.scratch, cub.scratch_bytes, keys, (K *)a.keys_out, a.values,
                                           a.values_out, a.count, 0, 8 * sizeof(K), cub.stream);
}

cudaError_t Cub::radix_sort(ruda_dtype dtype, Arrays a) const {
    switch (dtype) {
    case RUDA_U32:
        return sort_as<uint32_t>(*this, a);
    case RUDA_U64:
        return sort_as<uint64_t>(*this, a);
    case RUDA_F16:
        return sort_as<__half>(*this, a);
    case RUDA_BF16:
        return sort_as<__nv_bfloat16>(*this, a);
    default:
        return sort_as<float>(*this, a);
    }
}

struct Less {
    __device__ bool operator()(float a, float b) const {
        return a < b;
    }
};

cudaError_t Cub::merge_sort(Arrays a) const {
    size_t bytes = scratch_bytes;
    float *keys = (float *)a.keys, *out = (float *)a.keys_out;
    if (!a.values)
        return cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, keys, out, a.count, Less{}, stream);
    return cub::DeviceMergeSort::SortPairsCopy(scratch, bytes, keys, a.values, out, a.values_out, a.count, Less{},
                                               stream);
}

cudaError_t Cub::segmented_sort(Arrays a, const int *offsets, int segments) const {
    size_t bytes = scratch_bytes;
    float *keys = (float *)a.keys, *out = (float *)a.keys_out;
    if (!a.values)
        return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, keys, out, a.count, segments, offsets, offsets + 1,
                                                  stream);
    return cub::DeviceSegmentedSort::SortPairs(scratch, bytes, keys, out, a.values, a.values_out, a.count, segments,
                                               offsets, offsets + 1, stream);
}

cudaError_t Cub::top(Arrays a, int k) const {
#if CUB_VERSION >= 300200
    namespace ex = cuda::execution;
    size_t bytes = scratch_bytes;
    auto needs = ex::require(ex::determinism::not_guaranteed, ex::output_ordering::unsorted);
    return cub::DeviceTopK::MaxPairs(scratch, bytes, (float *)a.keys, (float *)a.keys_out,
                                     cuda::make_counting_iterator<int>(0), (int *)a.values_out, a.count, k,
                                     cuda::std::execution::env{cuda::stream_ref{stream}, needs});
#else
    return cudaErrorNotSupported;
#endif
}
