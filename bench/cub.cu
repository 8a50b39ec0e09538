// CUB as a contestant: its device-wide routines on flat arrays, and its segmented ones on contiguous rows.
#include "job.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

struct AddAsFloat {
    template <class A, class B> __host__ __device__ float operator()(A a, B b) const {
        return float(a) + float(b);
    }
};

struct RowStart {
    int length;
    __host__ __device__ int operator()(int row) const {
        return row * length;
    }
};

struct Scratch {
    size_t bytes = 64 * MiB;
    void *memory;
    Scratch() {
        CHECK(cudaMalloc(&memory, bytes));
    }
};

Scratch &scratch() {
    static Scratch the_scratch;
    return the_scratch;
}

template <class T, class Total> cudaError_t flat(Op op, const T *in, char *out, int n, cudaStream_t stream) {
    auto [bytes, memory] = scratch();
    if (op == Op::Max)
        return cub::DeviceReduce::Max(memory, bytes, in, (T *)out, n, stream);
    if (op == Op::Argmax)
        return cub::DeviceReduce::ArgMax(memory, bytes, in, (T *)(out + 8), (int64_t *)out, n, stream);
    if constexpr (sizeof(T) == 2)
        return op == Op::Sum
                   ? cub::DeviceReduce::Reduce(memory, bytes, in, (Total *)out, n, AddAsFloat{}, 0.f, stream)
                   : cub::DeviceScan::InclusiveScanInit(memory, bytes, in, (T *)out, AddAsFloat{}, 0.f, n, stream);
    else if (op == Op::Cumsum)
        return cub::DeviceScan::InclusiveSum(memory, bytes, in, (T *)out, n, stream);
    else // The accumulator has the type of the initial value. For i8, 32 bits are quicker than the output's 64.
        return cub::DeviceReduce::Reduce(memory, bytes, in, (Total *)out, n, cuda::std::plus<>{}, T{} + T{}, stream);
}

template <class T, class Total> Call flat_call(const Job &job, cudaStream_t stream) {
    return [=](char *in, char *out) {
        CHECK((flat<T, Total>(job.op, (const T *)in + job.shape.offset, out, int(job.elements()), stream)));
    };
}

template <class T> Call row_sum_call(const Job &job, cudaStream_t stream) {
    auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{int(job.length())});
    return [=](char *in, char *out) {
        auto [bytes, memory] = scratch();
        CHECK(cub::DeviceSegmentedReduce::Reduce(memory, bytes, (const T *)in, (T *)out, int(job.outputs()), starts,
                                                 starts + 1, AddAsFloat{}, 0.f, stream));
    };
}

Call flat_call(const Job &job, cudaStream_t stream) {
    switch (job.dtype) {
    case RUDA_I8:
        return flat_call<int8_t, int64_t>(job, stream);
    case RUDA_I32:
        return flat_call<int32_t, int32_t>(job, stream);
    case RUDA_F16:
        return flat_call<__half, float>(job, stream);
    case RUDA_BF16:
        return flat_call<__nv_bfloat16, __nv_bfloat16>(job, stream);
    case RUDA_F32:
        return flat_call<float, float>(job, stream);
    default:
        return flat_call<double, double>(job, stream);
    }
}

} // namespace

Call cub_call(const Job &job, cudaStream_t stream) {
    bool is_plain = job.shape.strides.empty() && job.shape.other_axis < 0 && job.elements() <= INT32_MAX;
    if (job.op == Op::Topk || job.op == Op::Cummax || job.op == Op::Var || !is_plain)
        return nullptr;
    if (job.elements() == size_t(job.length()))
        return flat_call(job, stream);
    if (job.op != Op::Sum || job.shape.axis + 1 != int(job.shape.extents.size()) ||
        (job.dtype != RUDA_F32 && job.dtype != RUDA_BF16))
        return nullptr;
    return job.dtype == RUDA_F32 ? row_sum_call<float>(job, stream) : row_sum_call<__nv_bfloat16>(job, stream);
}

// CUB has that only for flat sums, and only since CCCL 3.1. The call allocates its own scratch, in stream order.
Call cub_same_bits_call(const Job &job, cudaStream_t stream) {
#if CCCL_VERSION >= 3001000
    bool is_flat = job.shape.strides.empty() && job.elements() == size_t(job.length()) && job.shape.other_axis < 0;
    if (job.op == Op::Sum && job.dtype == RUDA_F32 && is_flat)
        return [=](char *in, char *out) {
            auto everywhere = cuda::execution::require(cuda::execution::determinism::gpu_to_gpu);
            CHECK(cub::DeviceReduce::Sum((const float *)in + job.shape.offset, (float *)out, int(job.elements()),
                                         cuda::std::execution::env{cuda::stream_ref{stream}, everywhere}));
        };
#endif
    return nullptr;
}
