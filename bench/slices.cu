// Times work on plain slices: segments beside CUB, and closures beside a hand-written operator. See README.md.
#include "timer.h"
#include "user_sum.h"

#include <cmath>
#include <cub/device/device_segmented_reduce.cuh>
#include <random>

namespace {

constexpr int ELEMENTS = 1 << 25;

struct Slices {
    Timer &timer;
    ruda_stream *stream;
    FILE *csv;
    int wrong = 0;

    std::vector<float> download(const char *data, size_t count) {
        std::vector<float> values(count);
        require(ruda_sync(stream));
        CHECK(cudaMemcpy(values.data(), data, count * sizeof(float), cudaMemcpyDeviceToHost));
        return values;
    }

    // Prints a line that `enter` goes on with.
    void begin(const std::string &name, const char *op) {
        label = "slices," + name + "," + op + ",f32";
        printf("%-7s f32  %-24s", op, name.c_str());
    }

    void enter(const char *who, double us, size_t bytes, bool is_right = true) {
        wrong += !is_right;
        if (!is_right)
            printf("  %s WRONG", who);
        if (csv)
            fprintf(csv, "%s,%s,%.3f,%zu\n", label.c_str(), who, is_right ? us : NAN, bytes);
    }

    void enter_ours(double us, bool is_right, bool copies, size_t bytes) {
        double floor = timer.floor(copies, bytes);
        enter("ruda", us, bytes, is_right);
        enter("floor", floor, bytes);
        printf(" %8.2f us %5.2f floors", us, us / floor);
    }

    void enter_peer(const char *who, double us, double our_us, size_t bytes, bool is_right) {
        enter(who, us, bytes, is_right);
        printf("  %s %.2f (%.2fx)", who, us, us / our_us);
    }

    std::string label;
};

// Segments of `length` each, or if that is negative of Pareto lengths (exponent 1.1, at most 2^20) from -length up.
std::vector<int> make_offsets(int length) {
    std::mt19937_64 random(1);
    std::vector<int> offsets{0};
    while (offsets.back() < ELEMENTS) {
        double share = double((random() >> 11) + 1) * 0x1p-53;
        int size = length > 0 ? length : int(std::min(-length * std::pow(share, -1 / 1.1), 0x1p20));
        offsets.push_back(std::min(ELEMENTS, offsets.back() + size));
    }
    return offsets;
}

bool is_near(float got, double wanted, double count) {
    return std::fabs(got - wanted) <= 0x1p-14 * std::sqrt(count) + 0x1p-22 * std::fabs(wanted);
}

bool sums_agree(const std::vector<float> &x, const std::vector<int> &offsets, const std::vector<float> &got, bool scans) {
    bool agree = true;
    for (size_t i = 0; i + 1 < offsets.size(); i++) {
        double sum = 0;
        for (int at = offsets[i]; at < offsets[i + 1]; at++) {
            sum += x[at];
            agree &= !scans || is_near(got[at], sum, at - offsets[i] + 1);
        }
        agree &= scans || is_near(got[i], sum, offsets[i + 1] - offsets[i]);
    }
    return agree;
}

ruda_tensor vector_of(void *data, ruda_dtype dtype, size_t length) {
    return {data, dtype, 1, {int64_t(length)}, {1}};
}

void time_segments(Slices &slices, const std::vector<float> &x, int length, bool with_cub) {
    std::vector<int> offsets = make_offsets(length);
    size_t segments = offsets.size() - 1;
    int *on_device;
    CHECK(cudaMalloc(&on_device, offsets.size() * sizeof(int)));
    CHECK(cudaMemcpy(on_device, offsets.data(), offsets.size() * sizeof(int), cudaMemcpyHostToDevice));
    for (bool scans : {false, true}) {
        size_t outputs = scans ? ELEMENTS : segments, bytes = 4 * (ELEMENTS + offsets.size() + outputs);
        auto time = [&](const Call &call) { return slices.timer.time(4 * ELEMENTS, 4 * outputs, call); };
        auto is_right = [&] { return sums_agree(x, offsets, slices.download(slices.timer.out, outputs), scans); };
        slices.begin((length > 0 ? "even-" : "power-law-") + std::to_string(abs(length)), scans ? "segscan" : "segsum");
        double us = time([&](char *from, char *to) {
            ruda_tensor in = vector_of(from, RUDA_F32, ELEMENTS), out = vector_of(to, RUDA_F32, outputs);
            ruda_tensor ends = vector_of(on_device, RUDA_I32, offsets.size());
            require((scans ? ruda_segmented_scan : ruda_segmented_reduce)(slices.stream, RUDA_SUM, &in, &ends, &out, 0));
        });
        slices.enter_ours(us, is_right(), scans, bytes);
        if (with_cub && !scans) {
            double cub_us = time([&](char *from, char *to) {
                size_t unused = 1;
                CHECK(cub::DeviceSegmentedReduce::Sum(on_device, unused, (float *)from, (float *)to, int(segments), on_device,
                                                      on_device + 1, slices.timer.stream));
            });
            slices.enter_peer("cub", cub_us, us, bytes, is_right());
        }
        puts("");
    }
    CHECK(cudaFree(on_device));
}

// The two operands are the halves of the input.
void time_closures(Slices &slices, const std::vector<float> &x, int log) {
    size_t count = size_t(1) << log;
    auto time = [&](auto *function, size_t outputs) {
        return slices.timer.time(8 * count, 4 * outputs, [&](char *from, char *to) {
            require(function(slices.stream, (float *)from, count, (float *)from + count, count, (float *)to, outputs));
        });
    };
    double dot = 0;
    std::vector<float> sums(count);
    for (size_t i = 0; i < count; i++) {
        dot += double(x[i]) * x[count + i];
        sums[i] = x[i] + x[count + i];
    }
    auto is_right = [&] { return is_near(slices.download(slices.timer.out, 1)[0], dot, double(count)); };
    slices.begin("2^" + std::to_string(log), "dot");
    double us = time(user_sum_dot_by_closure, 1);
    slices.enter_ours(us, is_right(), false, 8 * count);
    double monoid_us = time(user_sum_dot_by_monoid, 1);
    slices.enter_peer("monoid", monoid_us, us, 8 * count, is_right());
    puts("");
    slices.begin("2^" + std::to_string(log), "map");
    us = time(user_sum_add, count);
    slices.enter_ours(us, slices.download(slices.timer.out, count) == sums, true, 12 * count);
    puts("");
}

} // namespace

int time_slices(Timer &timer, ruda_stream *stream, FILE *csv, bool with_cub) {
    Slices slices{timer, stream, csv};
    fill_random(timer.in, Timer::POOL, RUDA_F32, timer.stream);
    std::vector<float> x = slices.download(timer.in, ELEMENTS);
    for (int log : {12, 16, 20, 24})
        time_closures(slices, x, log);
    for (int length : {8, 32, 256, 4096, 151936, 1 << 22, -1, -32})
        time_segments(slices, x, length, with_cub);
    return slices.wrong;
}
