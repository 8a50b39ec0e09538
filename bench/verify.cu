// Random inputs, and a check of every output against 64-bit arithmetic, on the GPU.
//
// Each line along the axis is cut into pieces, one to a thread. A first kernel summarises the pieces, a second turns
// the summaries into prefixes, and a third walks each piece from its prefix and compares.
#include "job.h"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace {

__device__ uint64_t scramble(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ull;
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ull;
    return x ^ (x >> 32);
}

__device__ size_t thread_index() {
    return blockIdx.x * size_t(blockDim.x) + threadIdx.x;
}

// Integers get random bits. Floats are normal, with a deviation of 1/2 so that an f16 prefix sum stays finite.
template <class T> __global__ void fill(T *memory, size_t count) {
    for (size_t i = thread_index(); i < count; i += size_t(gridDim.x) * blockDim.x) {
        uint64_t bits = scramble(i);
        float radius = sqrtf(-0.5f * logf(float((bits >> 32) + 1) * 0x1p-32f));
        if constexpr (std::is_integral_v<T>)
            memory[i] = T(bits);
        else
            memory[i] = T(radius * cospif(float(uint32_t(bits)) * 0x1p-31f));
    }
}

struct Axes {
    int inner, other;
};

// One line of a tensor along the axis. A double holds each of the benchmark's values exactly.
struct Line {
    const void *data;
    ruda_dtype dtype;
    int64_t first = 0, stride, length, other_stride;

    __device__ Line(const ruda_tensor &tensor, Axes axes, size_t line)
        : data(tensor.data), dtype(tensor.dtype), stride(tensor.strides[axes.inner]), length(tensor.shape[axes.inner]),
          other_stride(axes.other < 0 ? 0 : tensor.strides[axes.other]) {
        for (int a = tensor.rank - 1; a >= 0; a--) {
            if (a != axes.inner && a != axes.other) {
                first += line % tensor.shape[a] * tensor.strides[a];
                line /= tensor.shape[a];
            }
        }
    }

    __device__ double operator[](int64_t index) const {
        int64_t at = first + (index < length ? index * stride : index % length * stride + index / length * other_stride);
        switch (dtype) {
        case RUDA_I8:
            return ((const int8_t *)data)[at];
        case RUDA_I32:
            return ((const int32_t *)data)[at];
        case RUDA_I64:
            return double(((const int64_t *)data)[at]);
        case RUDA_F16:
            return float(((const __half *)data)[at]);
        case RUDA_BF16:
            return float(((const __nv_bfloat16 *)data)[at]);
        case RUDA_F32:
            return ((const float *)data)[at];
        default:
            return ((const double *)data)[at];
        }
    }
};

struct Summary {
    double sum = 0, max = -INFINITY;
    int64_t whole_sum = 0, argmax = 0;
    int64_t chosen = 0; // the elements that rank no lower than the last one that top-k gave
    double squares = 0;

    __device__ void append(const Summary &later) {
        squares += later.squares;
        sum += later.sum;
        whole_sum += later.whole_sum;
        chosen += later.chosen;
        if (later.max > max)
            max = later.max, argmax = later.argmax;
    }
};

struct Problem {
    Op op;
    ruda_tensor in, out, indices;
    Axes axis;
    int64_t length, k, piece_length;
    size_t lines, pieces;
};

__device__ bool sum_agrees(double got, const Summary &want, int64_t count, ruda_dtype dtype) {
    if (dtype == RUDA_I8 || dtype == RUDA_I32 || dtype == RUDA_I64) {
        int unused = dtype == RUDA_I8 ? 56 : dtype == RUDA_I32 ? 32 : 0;
        return got == double(int64_t(uint64_t(want.whole_sum) << unused) >> unused);
    }
    double adding = dtype == RUDA_F64 ? 0x1p-52 : 0x1p-23;
    double storing = dtype == RUDA_F16 ? 0x1p-10 : dtype == RUDA_BF16 ? 0x1p-7 : adding;
    return fabs(got - want.sum) <= 512 * adding * sqrt(double(count)) + storing * fabs(want.sum);
}

__device__ bool is_sorted_selection(const Problem &p, size_t line) {
    Line in(p.in, p.axis, line), values(p.out, p.axis, line), indices(p.indices, p.axis, line);
    for (int64_t j = 0; j < p.k; j++) {
        if (indices[j] < 0 || indices[j] >= p.length || in[int64_t(indices[j])] != values[j])
            return false;
        if (j > 0 && !(values[j - 1] > values[j] || (values[j - 1] == values[j] && indices[j - 1] < indices[j])))
            return false;
    }
    return true;
}

__device__ bool result_agrees(const Problem &p, size_t line, double got, const Summary &want, int64_t count) {
    if (p.op == Op::Sum || p.op == Op::Cumsum)
        return sum_agrees(got, want, count, p.out.dtype);
    if (p.op == Op::Var) {
        double variance = (want.squares - want.sum * want.sum / count) / count;
        return fabs(got - variance) <= (p.out.dtype == RUDA_F32 ? 1e-5 : 1e-2) * variance;
    }
    if (p.op == Op::Topk)
        return want.chosen == p.k && is_sorted_selection(p, line);
    return got == (p.op == Op::Argmax ? double(want.argmax) : want.max);
}

// With no `wrong` to set, it only summarises.
__global__ void walk(const __grid_constant__ Problem p, Summary *summaries, int *wrong) {
    size_t task = thread_index(), line = task % p.lines, piece = task / p.lines;
    if (piece >= p.pieces)
        return;
    Line in(p.in, p.axis, line), out(p.out, p.axis, line);
    bool is_scan = p.op == Op::Cumsum || p.op == Op::Cummax;
    double last = p.k ? out[p.k - 1] : 0, last_index = p.k ? Line(p.indices, p.axis, line)[p.k - 1] : 0;
    Summary run = wrong && piece > 0 ? summaries[task - p.lines] : Summary{};
    for (int64_t i = piece * p.piece_length; i < min(int64_t(piece + 1) * p.piece_length, p.length); i++) {
        double x = in[i];
        run.append({x, x, int64_t(x), i, x > last || (x == last && i <= last_index), x * x});
        if (wrong && (is_scan || i == p.length - 1) && !result_agrees(p, line, out[is_scan ? i : 0], run, i + 1))
            *wrong = 1;
    }
    if (!wrong)
        summaries[task] = run;
}

__global__ void accumulate(Summary *summaries, size_t lines, size_t pieces) {
    Summary run;
    for (size_t piece = 0; thread_index() < lines && piece < pieces; piece++) {
        run.append(summaries[piece * lines + thread_index()]);
        summaries[piece * lines + thread_index()] = run;
    }
}

__global__ void compare(const uint32_t *a, const uint32_t *b, size_t count, int *wrong) {
    if (thread_index() < count && a[thread_index()] != b[thread_index()])
        *wrong = 1;
}

constexpr int THREADS = 64;
constexpr size_t MOST_SUMMARIES = 1 << 23; // pieces are 1024 long or more, and the input has at most 2^32 elements

template <class T> T *allocate(size_t count) {
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

bool finds_nothing(cudaStream_t stream, const std::function<void(int *wrong)> &search) {
    static int *flag = allocate<int>(1);
    int wrong;
    CHECK(cudaMemsetAsync(flag, 0, sizeof *flag, stream));
    search(flag);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(&wrong, flag, sizeof wrong, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return !wrong;
}

template <class T> void fill_with(char *memory, size_t bytes, cudaStream_t stream) {
    fill<<<4096, 256, 0, stream>>>((T *)memory, bytes / sizeof(T));
}

} // namespace

void fill_random(char *memory, size_t bytes, ruda_dtype dtype, cudaStream_t stream) {
    auto *filler = dtype == RUDA_F16    ? fill_with<__half>
                   : dtype == RUDA_BF16 ? fill_with<__nv_bfloat16>
                   : dtype == RUDA_F32  ? fill_with<float>
                   : dtype == RUDA_F64  ? fill_with<double>
                                        : fill_with<int32_t>;
    filler(memory, bytes, stream);
}

bool is_correct(const Job &job, char *in, char *out, cudaStream_t stream) {
    static Summary *summaries = allocate<Summary>(MOST_SUMMARIES);
    int64_t length = job.length(), piece_length = std::max<int64_t>(1024, std::sqrt(length));
    Problem p = {job.op, job.input(in), job.output(out), job.indices(out),        {job.shape.axis, job.shape.other_axis},
                 length, job.k,         piece_length,    job.elements() / length, ceil_div(length, piece_length)};
    size_t blocks = ceil_div(p.lines * p.pieces, THREADS);
    if (p.pieces > 1) {
        walk<<<blocks, THREADS, 0, stream>>>(p, summaries, nullptr);
        accumulate<<<ceil_div(p.lines, THREADS), THREADS, 0, stream>>>(summaries, p.lines, p.pieces);
    }
    return finds_nothing(stream, [&](int *wrong) { walk<<<blocks, THREADS, 0, stream>>>(p, summaries, wrong); });
}

bool same_bits(const char *a, const char *b, size_t bytes, cudaStream_t stream) {
    return finds_nothing(stream, [&](int *wrong) {
        compare<<<ceil_div(bytes / 4, 256), 256, 0, stream>>>((uint32_t *)a, (uint32_t *)b, bytes / 4, wrong);
    });
}
