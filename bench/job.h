// A job is one operation on one tensor. This file lists them, and says how a contestant is called.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <functional>
#include <ruda/std.h>
#include <string>
#include <vector>

#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        if (cudaError_t error = (call)) {                                                                              \
            fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, cudaGetErrorString(error));                  \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

inline void require(ruda_status status) {
    if (status != RUDA_OK) {
        fprintf(stderr, "%s\n", ruda_last_error());
        exit(1);
    }
}

constexpr size_t MiB = size_t(1) << 20, GiB = size_t(1) << 30;

__host__ __device__ inline size_t ceil_div(size_t a, size_t b) {
    return (a + b - 1) / b;
}

struct Shape {
    std::string name;
    std::vector<int64_t> extents;
    int axis = 0;
    std::vector<int64_t> strides = {}; // empty: contiguous
    int64_t offset = 0;                // of the first element, from an aligned address
    int other_axis = -1;               // an earlier one that a sum reduces too
};

enum class Op { Sum, Max, Argmax, Cumsum, Cummax, Var, Topk };

struct Job {
    std::string group; // "flat", "sizes" (flat too, for the plot only), "shapes", "models" or "random"
    Shape shape;
    Op op;
    ruda_dtype dtype, out_dtype;
    int64_t k = 0;

    std::string op_name() const;
    bool is_scan() const;
    int64_t length() const;
    size_t elements() const;
    size_t outputs() const;
    size_t in_bytes() const; // from the first element to the last
    size_t out_bytes() const;
    size_t indices_offset() const; // top-k's indices follow its values

    ruda_tensor input(char *memory) const;
    ruda_tensor output(char *memory) const;
    ruda_tensor indices(char *memory) const;
};

// Enqueues one call of a job, on the given input and output memory.
using Call = std::function<void(char *in, char *out)>;

std::vector<Job> standard_jobs();
std::vector<Job> jobs_on(const Shape &shape);

// unseen.cu: shapes that no plan was set on.
std::vector<Job> random_jobs(unsigned seed, int shapes);
std::vector<Job> model_jobs();

// cub.cu. The result is empty if CUB has nothing for the job.
Call cub_call(const Job &job, cudaStream_t stream);
Call cub_same_bits_call(const Job &job, cudaStream_t stream);

// verify.cu
void fill_random(char *memory, size_t bytes, ruda_dtype dtype, cudaStream_t stream);
bool is_correct(const Job &job, char *in, char *out, cudaStream_t stream);
bool same_bits(const char *a, const char *b, size_t bytes, cudaStream_t stream);
