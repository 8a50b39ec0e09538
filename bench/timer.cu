#include "timer.h"

#include <algorithm>

constexpr size_t EVICT_BYTES = 256 * MiB;
constexpr double SLOW_US = 5000; // a call that takes this long is timed once

// Reads or copies `count` 16-byte words. A read still has a store, never taken, to keep its loads alive.
template <int LOADS, bool COPIES> __global__ void stream_words(const uint4 *in, uint4 *out, size_t count) {
    size_t first = size_t(blockIdx.x) * blockDim.x * LOADS + threadIdx.x;
    uint4 words[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; k++)
        words[k] = first + k * blockDim.x < count ? __ldg(in + first + k * blockDim.x) : uint4{};
#pragma unroll
    for (int k = 0; k < LOADS; k++) {
        uint4 word = words[k];
        if (COPIES ? first + k * blockDim.x < count : word.x == 0x1234567 && word.y == ~word.x && word.z == word.w)
            out[COPIES ? first + k * blockDim.x : 0] = word;
    }
}

Timer::Timer() {
    CHECK(cudaMalloc(&in, POOL));
    CHECK(cudaMalloc(&out, POOL));
    CHECK(cudaMalloc(&evict, EVICT_BYTES));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    fill_random(evict, EVICT_BYTES, RUDA_I32, stream);
}

double Timer::sample(const std::function<void()> &run) {
    size_t words = EVICT_BYTES / 16;
    stream_words<4, false><<<words / 1024, 256, 0, stream>>>((uint4 *)evict, (uint4 *)evict, words);
    if (!use_graphs) // no head start for the host
        CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaEventRecord(start, stream));
    run();
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaGetLastError());
    float ms;
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    return ms * 1e3;
}

double Timer::median(const std::function<void()> &run) {
    std::vector<double> us(samples);
    sample(run);
    for (double &each : us)
        each = sample(run);
    std::sort(us.begin(), us.end());
    return us[us.size() / 2];
}

double Timer::time(size_t in_bytes, size_t out_bytes, const Call &call) {
    call(in, out); // loads its kernels
    CHECK(cudaMemsetAsync(out, 0xA5, out_bytes, stream));
    if (double us = sample([&] { call(in, out); }); us > SLOW_US)
        return us;

    size_t step = ceil_div(std::max(in_bytes, out_bytes), 4096) * 4096;
    size_t calls = std::clamp<size_t>(GiB / step, 4, 200), slots = POOL / step;
    auto batch = [&] {
        for (size_t i = 0; i < calls; i++)
            call(in + i % slots * step, out + i % slots * step);
    };
    CHECK(cudaMemsetAsync(out, 0xA5, out_bytes, stream));
    if (!use_graphs)
        return median(batch) / calls;

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    batch();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    double us = median([&] { CHECK(cudaGraphLaunch(replay, stream)); });
    CHECK(cudaGraphExecDestroy(replay));
    CHECK(cudaGraphDestroy(graph));
    return us / calls;
}

template <int THREADS, int LOADS> double Timer::time_floor(bool copies, size_t bytes) {
    auto *kernel = copies ? stream_words<LOADS, true> : stream_words<LOADS, false>;
    size_t words = ceil_div(bytes, 16);
    return time(bytes, copies ? bytes : 16, [&](char *from, char *to) {
        kernel<<<ceil_div(words, THREADS * LOADS), THREADS, 0, stream>>>((uint4 *)from, (uint4 *)to, words);
    });
}

double Timer::floor(const Job &job) {
    bool copies = job.is_scan();
    size_t bytes = (job.in_bytes() + job.out_bytes()) / (copies ? 2 : 1);
    double &us = floors[{copies, bytes}];
    if (us == 0)
        us = std::min(time_floor<512, 1>(copies, bytes), time_floor<256, 4>(copies, bytes));
    return us;
}
