#include "timer.h"

#include <algorithm>
#include <cmath>

constexpr size_t EVICT_BYTES = 256 * MiB;
constexpr double SLOW_US = 5000; // a call that takes this long is timed once
// Where a graph's scratch memory lies moves a short call by some percent, so those need many pairs of graphs.
constexpr int PAIRS = 4, PAIRS_IF_SHORT = 48, PAIR_SAMPLES = 3;
constexpr double SHORT_US = 10;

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

static double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

// Calls on memory of their own, ready to be run again and again.
struct Timer::Batch {
    size_t calls;
    std::function<void()> run;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;

    Batch(const Timer &timer, size_t in_bytes, size_t out_bytes, const Call &call) {
        size_t step = ceil_div(std::max(in_bytes, out_bytes), 4096) * 4096, slots = POOL / step;
        calls = std::clamp<size_t>(GiB / step, 4, 200);
        run = [=, &timer] {
            for (size_t i = 0; i < calls; i++)
                call(timer.in + i % slots * step, timer.out + i % slots * step);
        };
        if (!timer.use_graphs)
            return;
        CHECK(cudaStreamBeginCapture(timer.stream, cudaStreamCaptureModeGlobal));
        run();
        CHECK(cudaStreamEndCapture(timer.stream, &graph));
        CHECK(cudaGraphInstantiate(&replay, graph));
        run = [=, &timer] { CHECK(cudaGraphLaunch(replay, timer.stream)); };
    }

    Batch(const Batch &) = delete;

    ~Batch() {
        if (graph) {
            CHECK(cudaGraphExecDestroy(replay));
            CHECK(cudaGraphDestroy(graph));
        }
    }
};

// The batches take turns, and the first turn only warms up.
std::vector<double> Timer::medians(const std::vector<const Batch *> &batches, int turns) {
    std::vector<std::vector<double>> us(batches.size());
    for (int turn = 0; turn <= turns; turn++)
        for (size_t i = 0; i < batches.size(); i++)
            if (double each = sample(batches[i]->run) / batches[i]->calls; turn > 0)
                us[i].push_back(each);
    std::vector<double> results;
    std::transform(us.begin(), us.end(), std::back_inserter(results), median);
    return results;
}

double Timer::time(size_t in_bytes, size_t out_bytes, const Call &call) {
    call(in, out); // loads its kernels
    CHECK(cudaMemsetAsync(out, 0xA5, out_bytes, stream));
    if (double us = sample([&] { call(in, out); }); us > SLOW_US)
        return us;
    CHECK(cudaMemsetAsync(out, 0xA5, out_bytes, stream));
    Batch batch(*this, in_bytes, out_bytes, call);
    return medians({&batch}, samples)[0];
}

double Timer::ratio(size_t in_bytes, size_t out_bytes, const std::function<Call(bool is_second)> &choose) {
    auto prepare = [&](bool is_second) {
        Call call = choose(is_second);
        call(in, out);
        return Batch(*this, in_bytes, out_bytes, call);
    };
    double log_sum = 0;
    int pairs = PAIRS;
    for (int pair = 0; pair < pairs; pair++) {
        bool is_swapped = pair % 2;
        Batch earlier = prepare(is_swapped), later = prepare(!is_swapped);
        std::vector<double> us = medians({&earlier, &later}, PAIR_SAMPLES);
        log_sum += std::log(us[!is_swapped] / us[is_swapped]);
        if (us[0] < SHORT_US)
            pairs = PAIRS_IF_SHORT;
    }
    return std::exp(log_sum / pairs);
}

template <int THREADS, int LOADS> double Timer::time_floor(bool copies, size_t bytes) {
    auto *kernel = copies ? stream_words<LOADS, true> : stream_words<LOADS, false>;
    size_t words = ceil_div(bytes, 16);
    return time(bytes, copies ? bytes : 16, [&](char *from, char *to) {
        kernel<<<ceil_div(words, THREADS * LOADS), THREADS, 0, stream>>>((uint4 *)from, (uint4 *)to, words);
    });
}

double Timer::floor(const Job &job) {
    return floor(job.is_scan(), job.in_bytes() + job.out_bytes());
}

double Timer::floor(bool copies, size_t traffic) {
    size_t bytes = traffic / (copies ? 2 : 1);
    double &us = floors[{copies, bytes}];
    if (us == 0)
        us = std::min(time_floor<512, 1>(copies, bytes), time_floor<256, 4>(copies, bytes));
    return us;
}
