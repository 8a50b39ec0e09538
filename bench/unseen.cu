// Shapes that no plan was set on: seeded random ones, and some from real models.
#include "job.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

// The standard's distributions differ between libraries, and a seed must not.
static double uniform(std::mt19937_64 &random) {
    return double(random() >> 11) * 0x1p-53;
}

static std::vector<int64_t> draw_extents(std::mt19937_64 &random) {
    std::vector<double> shares(2 + random() % 3);
    for (double &share : shares)
        share = std::pow(-std::log(1 - uniform(random)), 1.5);
    double bits = 16 + 9.5 * uniform(random), total = std::accumulate(shares.begin(), shares.end(), 0.0);
    bool is_rounded = uniform(random) < 0.4;
    std::vector<int64_t> extents;
    for (double share : shares) {
        int64_t extent = std::llround(std::exp2(1 + (bits - double(shares.size())) * share / total));
        extents.push_back(is_rounded && extent >= 6 ? (extent + 4) / 8 * 8 : extent);
    }
    return extents;
}

// `order` lists the axes from the outermost in memory.
static std::vector<int64_t> strides_for(const std::vector<int64_t> &extents, const std::vector<int> &order) {
    std::vector<int64_t> strides(extents.size());
    int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); stride *= extents[*axis++])
        strides[*axis] = stride;
    return strides;
}

// As in 30x7x500/201:1, where the digits after the slash are a permuted shape's order in memory.
static Shape draw_shape(std::mt19937_64 &random) {
    Shape shape = {"", draw_extents(random)};
    std::vector<int> order(shape.extents.size());
    std::iota(order.begin(), order.end(), 0);
    for (int64_t extent : shape.extents)
        shape.name += (shape.name.empty() ? "" : "x") + std::to_string(extent);
    if (uniform(random) < 0.3) {
        while (std::is_sorted(order.begin(), order.end()))
            for (size_t i = order.size(); i > 1; i--)
                std::swap(order[i - 1], order[random() % i]);
        shape.strides = strides_for(shape.extents, order);
        shape.name += "/";
        for (int axis : order)
            shape.name += std::to_string(axis);
    }
    shape.axis = int(random() % order.size());
    shape.name += ":" + std::to_string(shape.axis);
    return shape;
}

static Shape with_other_axis(Shape shape, int axis) {
    shape.name += "+" + std::to_string(axis);
    shape.other_axis = std::min(axis, shape.axis);
    shape.axis = std::max(axis, shape.axis);
    return shape;
}

static void add_jobs(std::vector<Job> &jobs, const char *group, const Shape &shape, const Shape &summed,
                     ruda_dtype dtype) {
    ruda_dtype total = dtype == RUDA_I32 ? RUDA_I64 : dtype; // as PyTorch has it
    jobs.push_back({group, summed, Op::Sum, dtype, total});
    jobs.push_back({group, shape, Op::Max, dtype, dtype});
    jobs.push_back({group, shape, Op::Argmax, dtype, RUDA_I64});
    jobs.push_back({group, shape, Op::Cumsum, dtype, total});
}

std::vector<Job> random_jobs(unsigned seed, int shapes) {
    const ruda_dtype dtypes[] = {RUDA_F32, RUDA_BF16, RUDA_F16, RUDA_I32, RUDA_F64};
    std::mt19937_64 random(seed);
    std::vector<Job> jobs;
    for (int i = 0; i < shapes; i++) {
        Shape shape = draw_shape(random);
        int rank = int(shape.extents.size()), other = (shape.axis + 1 + int(random() % (rank - 1))) % rank;
        bool sums_two = rank > 2 && uniform(random) < 0.35;
        add_jobs(jobs, "random", shape, sums_two ? with_other_axis(shape, other) : shape, dtypes[random() % 5]);
    }
    return jobs;
}

std::vector<Job> model_jobs() {
    const Shape shapes[] = {
        {"batch-norm", {64, 128, 28 * 28}, 2},
        {"batch-norm-7", {256, 512, 7 * 7}, 2},
        {"pooling", {256, 2048, 7 * 7}, 2},
        {"channels-last", {32, 56 * 56, 96}, 1},
        {"crop-rows", {96, 224, 224}, 2, {256 * 256, 256, 1}, 16 * 256 + 15},
        {"crop-columns", {96, 224, 224}, 1, {256 * 256, 256, 1}, 16 * 256 + 15},
        {"rgb-rows", {1080, 1920, 3}, 1},
        {"rgb-columns", {1080, 1920, 3}, 0},
        {"rgb-channels", {1080, 1920, 3}, 2},
        {"series", {500, 1461, 13}, 1},
        {"long-series", {1000003, 7}, 0},
    };
    std::vector<Job> jobs;
    for (ruda_dtype dtype : {RUDA_F32, RUDA_BF16})
        for (const Shape &shape : shapes)
            add_jobs(jobs, "models", shape, shape.name.find("batch-norm") ? shape : with_other_axis(shape, 0), dtype);
    return jobs;
}
