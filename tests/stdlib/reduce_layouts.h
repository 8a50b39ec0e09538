// Random shapes, axes and strides for the reduction suites, and a plain walk over them.
#pragma once

#include "elements.h"

#include <ruda/std.h>
#include <stdio.h>
#include <stdlib.h>

// A tensor within a buffer of `span` elements, with coordinate zero at `origin`.
typedef struct {
    ruda_tensor tensor;
    int64_t origin, span;
} View;

typedef struct {
    View in, out;
    int axis;
    bool is_reduced[RUDA_MAX_RANK];
    int64_t outputs, count;
} Layout;

// The lengths are short, ragged, whole vectors, and long enough to be split among rudas.
static inline int64_t random_length(Random *random, int64_t most) {
    static const int64_t lengths[] = {1,  2,  3,  4,  4,   5,   6,   8,    12,   16,   16,    24,    32,
                                      33, 64, 67, 96, 128, 256, 260, 1024, 1025, 4096, 20000, 65536, 100003};
    if (one_in(random, 6))
        return random_between(random, 1, most < 3000 ? most : 3000);
    for (;;) {
        int64_t length = lengths[random_between(random, 0, LENGTH(lengths) - 1)];
        if (length <= most)
            return length;
    }
}

static inline void shuffle_axes(Random *random, int *axes, int rank) {
    for (int i = 1; i < rank; i++) {
        int other = (int)random_between(random, 0, i);
        int axis = axes[i];
        axes[i] = axes[other];
        axes[other] = axis;
    }
}

static inline void random_shape(Random *random, ruda_tensor *tensor, int64_t most) {
    int order[RUDA_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    tensor->rank = (int32_t)(one_in(random, 5) ? random_between(random, 0, 8) : random_between(random, 1, 3));
    shuffle_axes(random, order, tensor->rank);
    for (int i = 0; i < tensor->rank; i++) {
        int64_t length = random_length(random, tensor->rank > 4 && most > 6 ? 6 : most);
        tensor->shape[order[i]] = length;
        most /= length;
    }
}

// Half of the views are dense; the others are permuted, stepped, padded, reversed or broadcast.
static inline void random_strides(Random *random, View *view, bool may_broadcast) {
    ruda_tensor *tensor = &view->tensor;
    int order[RUDA_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    bool is_plain = one_in(random, 2);
    if (!is_plain && one_in(random, 2))
        shuffle_axes(random, order, tensor->rank);
    view->origin = one_in(random, 4) ? random_between(random, 1, 17) : 0;
    int64_t pitch = 1;
    int64_t skipped = view->origin;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        int axis = order[i];
        int64_t change = is_plain ? -1 : random_between(random, 0, 4 + (2 * tensor->rank));
        if (change == 0)
            pitch *= 2;
        if (change == 1 && pitch > 1)
            pitch += one_in(random, 2) ? 1 : 16 - (pitch % 16);
        tensor->strides[axis] = change == 2 ? -pitch : pitch;
        if (change == 2)
            view->origin += (tensor->shape[axis] - 1) * pitch;
        if (change == 3 && may_broadcast)
            tensor->strides[axis] = 0;
        else
            pitch *= tensor->shape[axis];
    }
    view->span = skipped + pitch;
}

static inline void random_axes(Random *random, Layout *layout) {
    int rank = layout->in.tensor.rank;
    int64_t kind = random_between(random, 0, rank == 0 ? 1 : 5);
    int axis = kind < 2 ? 0 : (int)random_between(random, 0, rank - 1);
    for (int i = 0; i < rank; i++)
        layout->is_reduced[i] = kind == 0 || (kind == 1 ? one_in(random, 2) : i == axis);
    const int forms[] = {RUDA_ALL_AXES, RUDA_AXES_OF_OUT, axis - rank, axis, axis, axis};
    layout->axis = forms[kind];
}

// The input has at most `most` elements. Neither view has its data or dtype yet.
static inline Layout random_layout(Random *random, int64_t most) {
    Layout layout = {.outputs = 1, .count = 1};
    random_shape(random, &layout.in.tensor, most);
    random_axes(random, &layout);
    layout.out.tensor = layout.in.tensor;
    for (int i = 0; i < layout.in.tensor.rank; i++) {
        *(layout.is_reduced[i] ? &layout.count : &layout.outputs) *= layout.in.tensor.shape[i];
        if (layout.is_reduced[i])
            layout.out.tensor.shape[i] = 1;
    }
    random_strides(random, &layout.in, true);
    random_strides(random, &layout.out, false);
    return layout;
}

// The offset of a row-major position among the reduced axes, or among the others.
static inline int64_t offset_among(const Layout *layout, const View *view, bool reduced, int64_t position) {
    int64_t offset = 0;
    for (int i = view->tensor.rank - 1; i >= 0; i--) {
        if (layout->is_reduced[i] == reduced) {
            offset += position % view->tensor.shape[i] * view->tensor.strides[i];
            position /= view->tensor.shape[i];
        }
    }
    return offset;
}

static inline int64_t input_position(const Layout *layout, int64_t output, int64_t index) {
    const View *in = &layout->in;
    return in->origin + offset_among(layout, in, false, output) + offset_among(layout, in, true, index);
}

static inline int64_t output_position(const Layout *layout, int64_t output) {
    return layout->out.origin + offset_among(layout, &layout->out, false, output);
}

// Puts a view on the device, over a copy of `host` or else over DEVICE_FILL. Gives its buffer.
static inline void *place_view(View *view, ruda_dtype dtype, const void *host) {
    size_t size = ruda_dtype_size(dtype);
    char *buffer = host ? upload(host, view->span * size) : device_alloc(view->span * size);
    view->tensor.dtype = dtype;
    view->tensor.data = buffer + (view->origin * size);
    return buffer;
}

// Downloads and frees a buffer from place_view. The caller frees the copy.
static inline void *fetch_view(const View *view, void *buffer) {
    size_t bytes = view->span * ruda_dtype_size(view->tensor.dtype);
    void *host = malloc(bytes);
    download(host, buffer, bytes);
    device_free(buffer);
    return host;
}

// For failure messages. The text lasts until the next call.
static inline const char *describe_layout(const Layout *layout) {
    static char text[600];
    const ruda_tensor *in = &layout->in.tensor;
    int used = snprintf(text, sizeof text, "origin %ld, axes", (long)layout->in.origin);
    for (int i = 0; i < in->rank; i++)
        used += snprintf(text + used, sizeof text - used, " %ld by %ld%s,", (long)in->shape[i], (long)in->strides[i],
                         layout->is_reduced[i] ? " reduced" : "");
    return text;
}
