// Layouts for the scan suites: seeded random ones, and a list that reaches each routine. Both are `Layout`s whose one
// reduced axis is the scanned one, so `outputs` counts their lines.
#pragma once

#include "reduce_layouts.h"

static inline Layout layout_along(View in, View out, int axis) {
    Layout layout = {.in = in, .out = out, .axis = axis, .outputs = 1, .count = 1};
    for (int i = 0; i < in.tensor.rank; i++) {
        layout.is_reduced[i] = i == axis;
        *(i == axis ? &layout.count : &layout.outputs) *= in.tensor.shape[i];
    }
    return layout;
}

static inline Layout random_scan_layout(Random *random, int64_t most, bool in_place) {
    View in = {0};
    random_shape(random, &in.tensor, most);
    View out = in;
    random_strides(random, &in, !in_place);
    random_strides(random, &out, false);
    int axis = in.tensor.rank > 0 ? (int)random_between(random, 0, in.tensor.rank - 1) : 0;
    Layout layout = layout_along(in, in_place ? in : out, axis);
    if (one_in(random, 3))
        layout.axis -= in.tensor.rank;
    return layout;
}

typedef struct {
    int64_t outer, length, inner;
    int64_t origin;
    int64_t shift;   // of the input alone
    bool transposed; // the input's last two axes; `inner` is then 1
    bool for_gpu;    // too large to emulate quickly
} ListedShape;

static const ListedShape listed_shapes[] = {
    {.outer = 5, .length = 1000, .inner = 1},                      // small
    {.outer = 3000, .length = 4, .inner = 1},                      // packed
    {.outer = 700, .length = 67, .inner = 1, .origin = 1},         // packed, with vectors that tiles share
    {.outer = 67, .length = 2051, .inner = 1},                     // in turn
    {.outer = 1, .length = 40001, .inner = 1, .origin = 3},        // chained
    {.outer = 3, .length = 70001, .inner = 1},                     // lagged
    {.outer = 2, .length = 70000, .inner = 1, .shift = 1},         // lagged, from vectors that are not aligned
    {.outer = 2, .length = 150, .inner = 256},                     // strips of vectors
    {.outer = 1, .length = 3, .inner = 4096},                      // the same, a whole column to a unit
    {.outer = 1, .length = 5000, .inner = 16},                     // the same, in chunks
    {.outer = 2, .length = 13, .inner = 1001},                     // short lines
    {.outer = 3, .length = 200, .inner = 67},                      // strips of single elements
    {.outer = 1, .length = 1500, .inner = 3},                      // the same, chained
    {.outer = 1, .length = 20000, .inner = 3},                     // the same, in chunks
    {.outer = 130, .length = 300, .inner = 1, .transposed = true}, // bricks
    {.outer = 40, .length = 3000, .inner = 1, .transposed = true}, // bricks, as tiles of a strip
    {.outer = 1100, .length = 16411, .inner = 1, .for_gpu = true}, // in turn
    {.outer = 1, .length = 1300003, .inner = 1, .for_gpu = true},  // chained, in large tiles
    {.outer = 5, .length = 1500007, .inner = 1, .for_gpu = true},  // lagged
};

static inline Layout listed_layout(ListedShape shape) {
    int64_t plane = shape.length * shape.inner;
    View out = {
        .tensor = {.rank = 3, .shape = {shape.outer, shape.length, shape.inner}, .strides = {plane, shape.inner, 1}},
        .origin = shape.origin,
        .span = shape.origin + (shape.outer * plane)};
    View in = out;
    in.origin += shape.shift;
    in.span += shape.shift;
    if (shape.transposed) {
        in.tensor.strides[0] = 1;
        in.tensor.strides[1] = shape.outer;
    }
    return layout_along(in, out, 1);
}

// A line in the order of the scan.
typedef struct {
    int64_t at, step, out_at, out_step, index, index_step;
} Line;

static inline Line line_of(const Layout *layout, int64_t number, unsigned flags) {
    int64_t last = layout->count - 1;
    Line line = {.at = input_position(layout, number, 0),
                 .step = offset_among(layout, &layout->in, true, 1),
                 .out_at = output_position(layout, number),
                 .out_step = offset_among(layout, &layout->out, true, 1),
                 .index_step = 1};
    if (!(flags & RUDA_SCAN_REVERSE))
        return line;
    return (Line){
        line.at + (last * line.step), -line.step, line.out_at + (last * line.out_step), -line.out_step, last, -1};
}
