// CUB's side of the benchmark, as C functions for beside_peers.py.
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>

struct Context {
    cudaStream_t stream;
    void *scratch;
    size_t bytes;
};

struct Below {
    float limit;
    __device__ bool operator()(float x) const { return x < limit; }
};

extern "C" {

int cub_select_flagged(Context c, const float *in, const uint8_t *flags, float *out, int *count, int n) {
    return cub::DeviceSelect::Flagged(c.scratch, c.bytes, in, flags, out, count, n, c.stream);
}

int cub_select_if(Context c, const float *in, float limit, float *out, int *count, int n) {
    return cub::DeviceSelect::If(c.scratch, c.bytes, in, out, count, n, Below{limit}, c.stream);
}

int cub_partition_if(Context c, const float *in, float limit, float *out, int *count, int n) {
    return cub::DevicePartition::If(c.scratch, c.bytes, in, out, count, n, Below{limit}, c.stream);
}

int cub_unique(Context c, const uint32_t *in, uint32_t *out, int *count, int n) {
    return cub::DeviceSelect::Unique(c.scratch, c.bytes, in, out, count, n, c.stream);
}

int cub_run_lengths(Context c, const uint32_t *in, uint32_t *out, int *lengths, int *count, int n) {
    return cub::DeviceRunLengthEncode::Encode(c.scratch, c.bytes, in, out, lengths, count, n, c.stream);
}

int cub_sum_by_key(Context c, const uint32_t *keys, const float *in, uint32_t *keys_out, float *out, int *count,
                   int n) {
    return cub::DeviceReduce::ReduceByKey(c.scratch, c.bytes, keys, keys_out, in, out, count, cuda::std::plus<>{}, n,
                                          c.stream);
}

int cub_histogram_bytes(Context c, const uint8_t *in, int *counts, int bins, int n) {
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.bytes, in, counts, bins + 1, 0, 256, n, c.stream);
}

int cub_histogram_floats(Context c, const float *in, int *counts, int bins, int n) {
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.bytes, in, counts, bins + 1, -1.0F, 1.0F, n, c.stream);
}
}
