// The benchmark's cases.
#include "job.h"

static const Shape SHAPES[] = {
    {"rows-4", {1 << 24, 4}, 1},
    {"rows-32", {1 << 22, 32}, 1},
    {"rows-67", {1000003, 67}, 1},
    {"rows-256", {1 << 18, 256}, 1},
    {"rows-square", {8192, 8192}, 1},
    {"rows-odd", {8191, 8193}, 1},
    {"rows-long", {4, 1 << 24}, 1},
    {"flat", {1 << 26}, 0},
    {"flat-misaligned", {(1 << 26) - 3}, 0, {}, 1},
    {"cols-square", {8192, 8192}, 0},
    {"cols-tall", {1 << 20, 64}, 0},
    {"cols-3", {1 << 21, 3}, 0},
    {"cols-wide", {4, 1 << 24}, 0},
    {"middle", {256, 1024, 256}, 1},
    {"middle-thin", {4096, 4096, 4}, 1},
    {"nchw", {64, 256, 56, 56}, 1},
    {"transposed", {8192, 8192}, 1, {1, 8192}},
    {"stepped", {8192, 4096}, 1, {8192, 2}},
    {"logits", {4096, 50257}, 1},
    {"decode-64", {64, 128256}, 1},
    {"decode-1", {1, 128256}, 1},
    {"small", {128, 1024}, 1},
};

static const char *const TOPK_SHAPES[] = {"rows-256", "rows-long", "logits", "decode-64", "decode-1"};

std::string Job::op_name() const {
    static const char *const names[] = {"sum", "max", "argmax", "cumsum", "cummax", "var", "top"};
    return names[int(op)] + (op == Op::Topk ? std::to_string(k) : "");
}

bool Job::is_scan() const {
    return op == Op::Cumsum || op == Op::Cummax;
}

int64_t Job::length() const {
    return shape.extents[shape.axis] * (shape.other_axis < 0 ? 1 : shape.extents[shape.other_axis]);
}

size_t Job::elements() const {
    size_t count = 1;
    for (int64_t extent : shape.extents)
        count *= extent;
    return count;
}

static int64_t output_length(const Job &job) {
    return job.is_scan() ? job.length() : job.op == Op::Topk ? job.k : 1;
}

size_t Job::outputs() const {
    return elements() / length() * output_length(*this);
}

size_t Job::in_bytes() const {
    ruda_tensor tensor = input(nullptr);
    size_t span = 1;
    for (int axis = 0; axis < tensor.rank; axis++)
        span += (tensor.shape[axis] - 1) * tensor.strides[axis];
    return span * ruda_dtype_size(dtype);
}

size_t Job::indices_offset() const {
    return ceil_div(outputs() * ruda_dtype_size(out_dtype), 16) * 16;
}

size_t Job::out_bytes() const {
    return op == Op::Topk ? indices_offset() + outputs() * sizeof(int64_t) : outputs() * ruda_dtype_size(out_dtype);
}

// A `length` of 0 keeps the shape as it is.
static ruda_tensor dense(const Shape &shape, int64_t length, char *data, ruda_dtype dtype) {
    ruda_tensor tensor = {data, dtype, int32_t(shape.extents.size()), {}, {}};
    int64_t stride = 1;
    for (int axis = tensor.rank - 1; axis >= 0; axis--) {
        bool is_along = length && (axis == shape.axis || axis == shape.other_axis);
        tensor.shape[axis] = is_along ? length : shape.extents[axis];
        tensor.strides[axis] = stride;
        stride *= tensor.shape[axis];
    }
    return tensor;
}

ruda_tensor Job::input(char *memory) const {
    ruda_tensor tensor = dense(shape, 0, memory + shape.offset * ruda_dtype_size(dtype), dtype);
    std::copy(shape.strides.begin(), shape.strides.end(), tensor.strides);
    return tensor;
}

ruda_tensor Job::output(char *memory) const {
    return dense(shape, output_length(*this), memory, out_dtype);
}

ruda_tensor Job::indices(char *memory) const {
    return dense(shape, k, memory + indices_offset(), RUDA_I64);
}

static void add_flat(std::vector<Job> &jobs, ruda_dtype dtype, ruda_dtype sum_dtype, int log) {
    bool listed = log == 10 || (log >= 16 && log % 4 == 0);
    const char *group = listed ? "flat" : "sizes";
    Shape shape = {"2^" + std::to_string(log), {int64_t(1) << log}};
    if (listed || dtype == RUDA_F32) {
        jobs.push_back({group, shape, Op::Sum, dtype, sum_dtype});
        jobs.push_back({group, shape, Op::Cumsum, dtype, dtype});
    }
    if (listed) {
        jobs.push_back({group, shape, Op::Max, dtype, dtype});
        jobs.push_back({group, shape, Op::Argmax, dtype, RUDA_I64});
    }
}

static void add_shape(std::vector<Job> &jobs, const Shape &shape, bool with_topk) {
    for (ruda_dtype dtype : {RUDA_F32, RUDA_BF16}) {
        for (Op op : {Op::Sum, Op::Max, Op::Argmax, Op::Cumsum, Op::Cummax})
            jobs.push_back({"shapes", shape, op, dtype, op == Op::Argmax ? RUDA_I64 : dtype});
        for (int64_t k : {1, 8, 50, 1024})
            if (with_topk && k <= shape.extents[shape.axis])
                jobs.push_back({"shapes", shape, Op::Topk, dtype, dtype, k});
    }
}

std::vector<Job> standard_jobs() {
    const ruda_dtype sums[][2] = {
        {RUDA_I8, RUDA_I64}, {RUDA_F16, RUDA_F32}, {RUDA_F32, RUDA_F32}, {RUDA_I32, RUDA_I32}, {RUDA_F64, RUDA_F64}};
    std::vector<Job> jobs;
    for (auto &[dtype, sum_dtype] : sums)
        for (int log = 10; log <= 28; log += 2)
            add_flat(jobs, dtype, sum_dtype, log);
    for (ruda_dtype dtype : {RUDA_BF16, RUDA_F32})
        for (int log : {20, 25})
            jobs.push_back({"flat", {"2^" + std::to_string(log), {int64_t(1) << log}}, Op::Var, dtype, dtype});
    for (const Shape &shape : SHAPES) {
        bool with_topk = false;
        for (const char *name : TOPK_SHAPES)
            with_topk |= shape.name == name;
        add_shape(jobs, shape, with_topk);
    }
    return jobs;
}

std::vector<Job> jobs_on(const Shape &shape) {
    std::vector<Job> jobs;
    add_shape(jobs, shape, true);
    return jobs;
}
