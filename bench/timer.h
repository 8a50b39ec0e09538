// Times calls on the GPU, and the plain read and copy that nothing can beat by much.
#pragma once

#include "job.h"

#include <map>

struct Timer {
    static constexpr size_t POOL = 4 * GiB + MiB;

    char *in, *out; // calls rotate through these pools, starting at their first byte
    cudaStream_t stream;
    int samples = 9;
    bool use_graphs = true;

    Timer();

    // The median microseconds a call. A sample empties L2, then replays a graph of calls, each on memory of its own.
    double time(size_t in_bytes, size_t out_bytes, const Call &call);

    // The time of a second call over that of a first, to within much less than two `time`s differ: the geometric mean
    // over several pairs of graphs, each replayed in turn with its partner. `choose` gives either call.
    double ratio(size_t in_bytes, size_t out_bytes, const std::function<Call(bool is_second)> &choose);

    // The time to move as many bytes as the job: a copy for a scan, else a read.
    double floor(const Job &job);
    double floor(bool copies, size_t traffic);

  private:
    struct Batch;

    char *evict;
    cudaEvent_t start, stop;
    std::map<std::pair<bool, size_t>, double> floors;

    double sample(const std::function<void()> &run);
    std::vector<double> medians(const std::vector<const Batch *> &batches, int turns);
    template <int THREADS, int LOADS> double time_floor(bool copies, size_t bytes);
};

// slices.cu. Gives the number of wrong results.
int time_slices(Timer &timer, ruda_stream *stream, FILE *csv, bool with_cub);
