// Times sorts and top-k beside CUB, and checks the results against CUB's. Usage: against_cub [GROUP]
// It prints a line of CSV for each case: group, case, our microseconds, CUB's.
#include "compared.h"
#include "peer.h"

#include <algorithm>
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <functional>
#include <random>
#include <string>
#include <vector>

#define CHECK(call)                                                                                                    \
    if (int status = (call))                                                                                           \
    fprintf(stderr, "line %d: %s gave %d %s\n", __LINE__, #call, status, ruda_last_error()), exit(1)

constexpr size_t POOL = size_t(1) << 28, EVICT_BYTES = size_t(1) << 28; // a pool's elements, of up to 8 bytes
constexpr int SAMPLES = 5, MOST_CALLS = 32;

enum Data { UNIFORM, AND4, DISTINCT16, RISING, EQUAL, MASKED };
static const char *const data_names[] = {"uniform", "and4", "16-distinct", "rising", "equal", "masked"};

static char *keys, *values, *keys_out, *values_out, *kept[2], *evict;
static int *offsets, *differs, wrong;
static Cub cub;
static ruda_stream *stream;

__device__ uint64_t mix(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebull;
    return x ^ (x >> 31);
}

// Integers take the bits, and floats lie in [-1, 1). AND4 sets one bit in 16.
__global__ void generate(void *out, ruda_dtype dtype, Data data, size_t period, int spacing) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    uint64_t bits = data == DISTINCT16 ? mix(mix(i) >> 60) : mix(i);
    if (data == AND4)
        bits &= mix(i + POOL) & mix(i + 2 * POOL) & mix(i + 3 * POOL);
    float real = float(double(bits >> 11) * 0x1p-52 - 1);
    real = data == RISING ? __int_as_float(0x30000000 + i % period) : data == EQUAL ? 1 : real;
    real = data == MASKED && bits % 1000 ? -INFINITY : real;
    if (dtype == RUDA_U32)
        ((uint32_t *)out)[i] = bits;
    else if (dtype == RUDA_U64)
        ((uint64_t *)out)[i] = bits;
    else if (dtype == RUDA_F16)
        ((__half *)out)[i] = real;
    else if (dtype == RUDA_BF16)
        ((__nv_bfloat16 *)out)[i] = real;
    else
        ((float *)out)[i * spacing] = real;
}

static void fill(char *pool, ruda_dtype dtype, Data data, size_t period = 1, int spacing = 1) {
    generate<<<POOL / 256, 256, 0, cub.stream>>>(pool, dtype, data, period, spacing);
}

__global__ void read_all(uint4 *words) {
    uint4 word = words[blockIdx.x * size_t(blockDim.x) + threadIdx.x];
    if (word.x + word.y + word.z + word.w == 1) // never: they are zeros
        words->x = 0;
}

__global__ void compare(const uint16_t *a, const uint16_t *b, size_t count, int b_spacing, int *differs) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count && a[i] != b[i / 2 * 2 * b_spacing + i % 2])
        *differs = 1;
}

// `b` has a word for every `b_spacing` of its own.
static bool same(const void *a, const void *b, size_t bytes, int b_spacing = 1) {
    int found;
    CHECK(cudaMemsetAsync(differs, 0, sizeof found, cub.stream));
    compare<<<(bytes / 2 + 255) / 256, 256, 0, cub.stream>>>((uint16_t *)a, (uint16_t *)b, bytes / 2, b_spacing,
                                                             differs);
    CHECK(cudaMemcpyAsync(&found, differs, sizeof found, cudaMemcpyDeviceToHost, cub.stream));
    CHECK(cudaStreamSynchronize(cub.stream));
    return !found;
}

// Takes the first element of its part of the pools.
using Call = std::function<void(size_t)>;

// The median microseconds a call. A sample empties L2, then replays a graph of calls, each on memory of its own.
static double microseconds(size_t count, const Call &call, bool as_graph = true) {
    static cudaEvent_t start, stop;
    if (!start)
        CHECK(cudaEventCreate(&start) || cudaEventCreate(&stop));
    int calls = std::clamp<size_t>(POOL / 4 / count, 1, as_graph ? MOST_CALLS : 4);
    auto batch = [&] {
        for (int i = 0; i < calls; i++)
            call(i * count);
    };
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    if (as_graph) {
        CHECK(cudaStreamBeginCapture(cub.stream, cudaStreamCaptureModeRelaxed));
        batch();
        CHECK(cudaStreamEndCapture(cub.stream, &graph) || cudaGraphInstantiate(&replay, graph));
    }
    std::vector<float> ms(SAMPLES + 1);
    for (float &each : ms) {
        read_all<<<EVICT_BYTES / 16 / 256, 256, 0, cub.stream>>>((uint4 *)evict);
        CHECK(cudaEventRecord(start, cub.stream));
        if (as_graph) {
            CHECK(cudaGraphLaunch(replay, cub.stream));
        } else {
            batch();
        }
        CHECK(cudaEventRecord(stop, cub.stream) || cudaEventSynchronize(stop) ||
              cudaEventElapsedTime(&each, start, stop));
    }
    if (as_graph)
        CHECK(cudaGraphExecDestroy(replay) || cudaGraphDestroy(graph));
    CHECK(ruda_sync(stream));
    std::sort(ms.begin() + 1, ms.end());
    return ms[1 + SAMPLES / 2] * 1e3 / calls;
}

static void report(const char *group, const std::string &name, size_t count, double ours, double theirs,
                   bool is_right) {
    printf("%s,%s n=%zu%s,%.2f,%.2f\n", group, name.c_str(), count, is_right ? "" : " WRONG", ours, theirs);
    fflush(stdout);
    wrong += !is_right;
}

static ruda_tensor vector(void *data, ruda_dtype dtype, size_t count) {
    return {data, dtype, 1, {int64_t(count)}, {1}};
}

static Arrays arrays(size_t at, size_t count, size_t size, bool pairs) {
    uint32_t *from = (uint32_t *)values + at, *to = (uint32_t *)values_out + at;
    return {keys + at * size, keys_out + at * size, pairs ? from : nullptr, pairs ? to : nullptr, int(count)};
}

// CUB's result for the first part of the pools, for ours to be compared with.
static void keep_reference(Arrays a, const std::function<cudaError_t(Arrays)> &theirs) {
    a.keys_out = kept[0];
    a.values_out = (uint32_t *)kept[1];
    CHECK(theirs(a));
    CHECK(cudaMemsetAsync(keys_out, 0xA5, size_t(a.count) * 8, cub.stream));
    CHECK(cudaMemsetAsync(values_out, 0xA5, size_t(a.count) * 4, cub.stream));
}

static std::string name_of(ruda_dtype dtype, bool pairs, const std::string &data) {
    return ruda_dtype_name(dtype) + std::string(pairs ? "+u32 " : " ") + data;
}

static void flat_case(ruda_dtype dtype, Data data, size_t n, bool pairs) {
    size_t size = ruda_dtype_size(dtype);
    auto ours = [&](size_t at) {
        Arrays a = arrays(at, n, size, pairs);
        ruda_tensor x = vector(a.keys, dtype, n), out = vector(a.keys_out, dtype, n);
        ruda_tensor v = vector(a.values, RUDA_U32, n), v_out = vector(a.values_out, RUDA_U32, n);
        CHECK(pairs ? ruda_sort_pairs(stream, &x, &v, &out, &v_out, 0, 0) : ruda_sort(stream, &x, &out, nullptr, 0, 0));
    };
    keep_reference(arrays(0, n, size, pairs), [&](Arrays a) { return cub.radix_sort(dtype, a); });
    double us = microseconds(n, ours);
    bool is_right = same(kept[0], keys_out, n * size) && (!pairs || same(kept[1], values_out, n * 4));
    double theirs = microseconds(n, [&](size_t at) { CHECK(cub.radix_sort(dtype, arrays(at, n, size, pairs))); });
    report("flat", name_of(dtype, pairs, data_names[data]), n, us, theirs, is_right);
}

static const size_t SIZES[] = {1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28};

static void flat() {
    for (size_t n : SIZES)
        for (ruda_dtype dtype : {RUDA_U32, RUDA_F32, RUDA_U64, RUDA_F16, RUDA_BF16})
            for (Data data : {UNIFORM, AND4, DISTINCT16}) {
                if (data == AND4 && dtype >= RUDA_F16)
                    continue;
                fill(keys, dtype, data);
                flat_case(dtype, data, n, false);
                flat_case(dtype, data, n, true);
            }
}

// Our pairs are structs, and CUB's are two arrays.
static void compared_case(Data data, size_t n, bool pairs) {
    fill(keys, RUDA_F32, data);
    keep_reference(arrays(0, n, 4, pairs), [&](Arrays a) { return cub.merge_sort(a); });
    double theirs = microseconds(n, [&](size_t at) { CHECK(cub.merge_sort(arrays(at, n, 4, pairs))); });
    fill(keys, RUDA_F32, data, 1, 1 + pairs);
    CHECK(cudaMemsetAsync(keys_out, 0xA5, n * 8, cub.stream));
    double us = microseconds(n, [&](size_t at) {
        CHECK(pairs ? compared_pairs(stream, (compared_Pair *)keys + at, n, (compared_Pair *)keys_out + at, n)
                    : compared_keys(stream, (float *)keys + at, n, (float *)keys_out + at, n));
    });
    report("compared", name_of(RUDA_F32, pairs, data_names[data]), n, us, theirs,
           same(kept[0], keys_out, n * 4, 1 + pairs));
}

static void compared() {
    for (size_t n : SIZES)
        for (Data data : {UNIFORM, DISTINCT16})
            for (bool pairs : {false, true})
                compared_case(data, n, pairs);
}

// Of `length` each, or if that is negative of Pareto lengths from -length up.
static int make_segments(int n, int length) {
    std::mt19937_64 random(1);
    std::vector<int> ends{0};
    while (ends.back() < n) {
        double u = double((random() >> 11) + 1) * 0x1p-53;
        int size = length > 0 ? length : int(std::min(-length * std::pow(u, -1 / 1.1), 1048576.0));
        ends.push_back(std::min(n, ends.back() + size));
    }
    CHECK(cudaMemcpy(offsets, ends.data(), ends.size() * sizeof(int), cudaMemcpyHostToDevice));
    return int(ends.size()) - 1;
}

// CUB waits for the host, so it cannot be in a graph. It is not stable either, so only the keys are compared.
static void segments_case(size_t n, int length, bool pairs) {
    int count = make_segments(n, length);
    ruda_tensor ends = vector(offsets, RUDA_I32, count + 1);
    auto theirs = [&](Arrays a) { return cub.segmented_sort(a, offsets, count); };
    keep_reference(arrays(0, n, 4, pairs), theirs);
    double us = microseconds(n, [&](size_t at) {
        Arrays a = arrays(at, n, 4, pairs);
        ruda_tensor x = vector(a.keys, RUDA_F32, n), out = vector(a.keys_out, RUDA_F32, n);
        ruda_tensor v = vector(a.values, RUDA_U32, n), v_out = vector(a.values_out, RUDA_U32, n);
        CHECK(pairs ? ruda_segmented_sort_pairs(stream, &x, &v, &ends, &out, &v_out, 0)
                    : ruda_segmented_sort(stream, &x, &ends, &out, nullptr, 0));
    });
    bool is_right = same(kept[0], keys_out, n * 4);
    std::string shape = (length > 0 ? "even-" : "power-law-from-") + std::to_string(abs(length));
    report("segments", name_of(RUDA_F32, pairs, shape), n, us,
           microseconds(n, [&](size_t at) { CHECK(theirs(arrays(at, n, 4, pairs))); }, false), is_right);
}

static void segments() {
    fill(keys, RUDA_F32, UNIFORM);
    for (int n : {1 << 20, 1 << 24})
        for (int length : {8, 32, 256, 4096, 151936, 1 << 22, -1, -32})
            for (bool pairs : {false, true})
                if (length <= n)
                    segments_case(n, length, pairs);
}

static std::vector<float> chosen_values(size_t k, bool sorts) {
    std::vector<float> found(k);
    CHECK(cudaMemcpy(found.data(), keys_out, k * 4, cudaMemcpyDeviceToHost));
    CHECK(cudaMemsetAsync(keys_out, 0xA5, k * 4, cub.stream));
    if (sorts)
        std::sort(found.rbegin(), found.rend());
    return found;
}

static void top_case(Data data, size_t n, size_t k) {
    double theirs = microseconds(n, [&](size_t at) { CHECK(cub.top(arrays(at, n, 4, true), k)); });
    std::vector<float> wanted = chosen_values(k, true);
    for (bool sorted : {false, true}) {
        if (sorted && k > 2048)
            continue;
        double us = microseconds(n, [&](size_t at) {
            ruda_tensor x = vector(keys + at * 4, RUDA_F32, n), out = vector(keys_out + at * 4, RUDA_F32, k);
            ruda_tensor indices = vector(values_out + at * 8, RUDA_I64, k);
            CHECK(ruda_topk(stream, &x, &out, &indices, 0, sorted ? 0 : RUDA_TOPK_UNSORTED));
        });
        report(sorted ? "top-k sorted" : "top-k unsorted", data_names[data] + (" k=" + std::to_string(k)), n, us,
               theirs, chosen_values(k, !sorted) == wanted);
    }
}

static void top() {
    if (cub_version() < 300200)
        return (void)fputs("top-k needs CCCL 3.2\n", stderr);
    for (size_t n : {151552, 1 << 20, 1 << 24, 1 << 27})
        for (Data data : {UNIFORM, RISING, EQUAL, MASKED}) {
            fill(keys, RUDA_F32, data, n);
            for (size_t k : {1, 40, 2048, 100000})
                if (data == UNIFORM || k == 40 || k == 2048)
                    top_case(data, n, k);
        }
}

int main(int argc, char **argv) {
    ruda_device *device;
    for (char **pool : {&keys, &values, &keys_out, &values_out, &kept[0], &kept[1]})
        CHECK(cudaMalloc(pool, POOL * 8));
    cub.scratch_bytes = POOL * 20;
    CHECK(cudaMalloc(&cub.scratch, cub.scratch_bytes) || cudaMalloc(&offsets, POOL / 4) || cudaMalloc(&differs, 4));
    CHECK(cudaMalloc(&evict, EVICT_BYTES) || cudaMemset(evict, 0, EVICT_BYTES) || cudaStreamCreate(&cub.stream));
    CHECK(ruda_device_open("cuda:0", &device) || ruda_stream_wrap(device, cub.stream, &stream));
    fprintf(stderr, "CUB %d\n", cub_version());
    fill(values, RUDA_U32, UNIFORM);
    const std::pair<std::string, void (*)()> groups[] = {
        {"flat", flat}, {"compared", compared}, {"segments", segments}, {"top-k", top}};
    for (auto [name, run] : groups)
        if (argc < 2 || name == argv[1])
            run();
    return wrong > 0;
}
