// Tensor maps of each rank, with boxes that cross the edges.
#include "tensor_map.h"
#include "support/device.h"

#include <math.h>

enum { WIDTH = 20, SIDE = 3, ROOM = WIDTH * SIDE * SIDE * SIDE * SIDE, TILE = 1024 };

static const struct Case {
    int rank, outer, inner;
    ruda_tensor_map_options options;
} cases[] = {
    {1, 0, -4, {.box = {32}}},
    {2, -1, 4, {.box = {8, 32}, .swizzle = 128, .prefetch = 128}},
    {2, 0, 8, {.box = {16, 16}, .swizzle = 64, .fills_nan = 1}},
    {3, 0, 16, {.box = {4, 3, 8}, .steps = {1, 2, 1}, .swizzle = 32}},
    {4, 1, 0, {.box = {3, 2, 3, 4}}},
    {5, 1, 12, {.box = {2, 2, 2, 3, 12}}},
};

static float values[ROOM], out[TILE + 1];

static ruda_tensor counting_tensor(int rank) {
    for (int i = 0; i < ROOM; i++)
        values[i] = (float)i + 1;
    ruda_tensor tensor = {upload(values, sizeof values), RUDA_F32, rank, {0}, {0}};
    for (int axis = rank - 1, stride = 1; axis >= 0; stride *= (int)tensor.shape[axis--]) {
        tensor.shape[axis] = axis == rank - 1 ? WIDTH : SIDE;
        tensor.strides[axis] = stride;
    }
    return tensor;
}

// The offset in the tensor of the tile's element `index`: -1 outside the tensor, and -2 past the box.
static int source_of(const struct Case *c, const ruda_tensor *tensor, int index) {
    int offset = 0, inside = 1;
    if (c->options.swizzle)
        index ^= index / 32 % ((int)c->options.swizzle / 16) * 4;
    for (int axis = c->rank - 1; axis >= 0; axis--) {
        int step = c->options.steps[axis] ? (int)c->options.steps[axis] : 1;
        int count = ((int)c->options.box[axis] + step - 1) / step;
        int at = (axis == c->rank - 1 ? c->inner : c->outer) + (index % count * step);
        inside &= at >= 0 && at < tensor->shape[axis];
        offset += at * (int)tensor->strides[axis];
        index /= count;
    }
    if (index)
        return -2;
    return inside ? offset : -1;
}

TEST_LOOP(loads_and_stores_a_box, LENGTH(cases)) {
    SKIP_WITHOUT("tensor_map");
    const struct Case *c = &cases[_i];
    ruda_tensor tensor = counting_tensor(c->rank);
    void *map, *data = device_alloc(sizeof out);
    OK(ruda_tensor_map_create(stream, &tensor, &c->options, &map));
    OK(tensor_map_run(stream, map, c->rank, c->outer, c->inner, false, data, LENGTH(out)));
    download(out, data, sizeof out);
    ck_assert_float_eq(out[TILE], (float)(tensor.shape[0] * tensor.strides[0]));
    for (int i = 0; i < TILE; i++) {
        int source = source_of(c, &tensor, i);
        float wanted = (float)(source == -2 ? -i : source + 1);
        ck_assert_msg(source == -1 && c->options.fills_nan ? isnan(out[i]) : out[i] == wanted, "%d is %g", i, out[i]);
        if (source >= 0)
            values[source] = (float)-i;
    }
    OK(tensor_map_run(stream, map, c->rank, c->outer, c->inner, true, data, LENGTH(out)));
    if (c->outer < 0 || c->inner < 0) {
        FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "negative coordinate");
    } else {
        float stored[ROOM];
        download(stored, tensor.data, sizeof stored);
        for (int i = 0; i < ROOM; i++)
            ck_assert_float_eq(stored[i], values[i]);
    }
    OK(ruda_free(stream, map));
}

TEST(misuse_is_named_and_hangs_nothing) {
    SKIP_WITHOUT("tensor_map");
    ruda_tensor tensor = counting_tensor(2);
    void *map, *data = device_alloc(sizeof out);
    ruda_tensor_map_options options = {.box = {4, 3}};
    FAILS(ruda_tensor_map_create(stream, &tensor, &options, &map), RUDA_ERROR_INVALID_ARGUMENT, "multiple of 16 bytes");
    options.box[1] = 4;
    OK(ruda_tensor_map_create(stream, &tensor, &options, &map));
    OK(tensor_map_run(stream, map, 3, 0, 0, false, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "another rank");
    OK(tensor_map_run(stream, map, 2, 0, 1, false, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "multiple of 16 bytes");
    OK(ruda_free(stream, map));
}
