// Tensor maps for images, im2col and interleaved, against a walk from one pixel to the next.
#include "image_map.h"
#include "support/device.h"

#include <string.h>

enum { ROOM = 1 << 14, TILE = 1024, OUTSIDE = -1, UNTOUCHED = -2 };
enum { LOAD, IM2COL, STORE };

// `rank` and `shape` leave out an interleaved axis.
typedef struct {
    int rank, shape[5];
    int32_t first[5];
    uint16_t taps[3];
    ruda_tensor_map_options options;
    ruda_image_map_options images;
} Case;

enum { INTERLEAVED = 6 }; // the first such case

static const Case cases[] = {
    {3, {3, 5, 16}, {0, -1, 8}, {1}, {.box = {[2] = 8}}, {0, 20, {0, -1}, {0, -1}}},
    {3, {2, 300, 24}, {-1, 0, 16}, {297}, {.box = {[2] = 16}, .swizzle = 32}, {0, 9, {0}, {0, -296}}},
    {4, {2, 3, 4, 8}, {0, -1, 0, 0}, {1, 0}, {.box = {[3] = 8}}, {0, 40, {0, -2, -1}, {0, 0, -1}}},
    {4, {5, 5, 5, 8}, {0}, {1, 2}, {.box = {[3] = 8}, .steps = {2, 3, 2}}, {0, 24, {0, -1, -1}, {0}}},
    {4, {2, 3, 3, 64}, {0, 1, 1, 0}, {0, 1}, {.box = {[3] = 64}, .swizzle = 128}, {0, 16, {0, 1, 1}, {0}}},
    {5, {2, 2, 2, 3, 8}, {0}, {1, 0, 1}, {.box = {[4] = 8}}, {0, 30, {0, -1}, {0, 0, 1, -1}}},

    [INTERLEAVED] = {3, {3, 5, 6}, {1, 2, -1}, {0}, {.box = {2, 1, 8}}, {.interleave = 16}},
    {4, {2, 3, 5, 9}, {0, 1, 1, 3}, {0}, {{2, 1, 4, 8}, {1, 1, 2, 2}, .swizzle = 128}, {.interleave = 16}},
    {4, {2, 3, 5, 6}, {1, 2, 3, 1}, {0}, {.box = {1, 1, 3, 8}, .swizzle = 32}, {.interleave = 32}},
    {5, {2, 2, 3, 3, 9}, {0, 1, 1, 2, 0}, {0}, {.box = {2, 1, 2, 2, 8}, .swizzle = 64}, {.interleave = 16}},

    {3, {3, 2, 5}, {0, 1, 2}, {1}, {.box = {[1] = 1}, .steps = {1, 1, 2}}, {16, 10, {0}, {0}}},
    {4, {2, 3, 3, 4}, {0, 1, -1, 0}, {0, 1}, {.box = {[1] = 1}, .swizzle = 32}, {32, 30, {0, 0, -1, -2}, {[3] = -1}}},
    {5, {2, 2, 2, 2, 3}, {0, 1}, {1, 0, 1}, {.box = {[1] = 1}}, {16, 20, {0}, {[4] = -1}}},
};

static uint16_t values[ROOM], out[TILE];
static int sources[TILE];

static int cell_length(const Case *c) {
    return c->images.interleave ? (int)c->images.interleave / 2 : 1;
}

static ruda_tensor counting_tensor(const Case *c) {
    for (int i = 0; i < ROOM; i++)
        values[i] = (uint16_t)(i + 1);
    ruda_tensor tensor = {upload(values, sizeof values), RUDA_U16, c->rank + (c->images.interleave != 0), {0}, {0}};
    for (int axis = tensor.rank - 1, stride = 1; axis >= 0; stride *= (int)tensor.shape[axis--]) {
        tensor.shape[axis] = axis == c->rank ? cell_length(c) : c->shape[axis];
        tensor.strides[axis] = stride;
    }
    return tensor;
}

// Which of the taps moves this axis, or -1.
static int tap_of(const Case *c, int axis) {
    int tap = axis - (c->images.interleave ? 2 : 1);
    return c->images.pixels && tap >= 0 && tap < c->rank - 2 ? tap : -1;
}

static void step(const Case *c, int *at) {
    const ruda_tensor_map_options *o = &c->options;
    for (int axis = c->rank - 1; axis >= 0; axis--) {
        bool has_window = tap_of(c, axis) >= 0;
        at[axis] += o->steps[axis] ? (int)o->steps[axis] : 1;
        if (axis == 0 ||
            at[axis] < (has_window ? c->shape[axis] + c->images.upper[axis] : c->first[axis] + (int)o->box[axis]))
            return;
        at[axis] = has_window ? c->images.lower[axis] : c->first[axis];
    }
}

static int offset_of(const Case *c, const ruda_tensor *tensor, const int *at) {
    int offset = 0;
    for (int axis = 0; axis < c->rank; axis++) {
        int moved = at[axis] + (tap_of(c, axis) >= 0 ? c->taps[tap_of(c, axis)] : 0);
        if (moved < 0 || moved >= c->shape[axis])
            return OUTSIDE;
        offset += moved * (int)tensor->strides[axis];
    }
    return offset;
}

// Fills `sources` with the offset in the tensor of each element of the tile.
static void walk(const Case *c, const ruda_tensor *tensor) {
    const ruda_tensor_map_options *o = &c->options;
    int at[5], length = cell_length(c),
               end = (int)c->images.pixels * (c->images.interleave ? length : (int)o->box[c->rank - 1]);
    memcpy(at, c->first, sizeof at);
    for (int i = 0; i < TILE; i++)
        sources[i] = UNTOUCHED;
    for (int i = 0; c->images.pixels ? i < end : at[0] < c->first[0] + (int)o->box[0]; step(c, at)) {
        int offset = offset_of(c, tensor, at);
        for (int within = 0; within < length; within++, i++)
            sources[o->swizzle ? i ^ (i / 64 % ((int)o->swizzle / 16) * 8) : i] =
                offset < 0 ? OUTSIDE : offset + within;
    }
}

// Gives the device's copy of the tile.
static void *transfer(const Case *c, const ruda_tensor *tensor, uint32_t how) {
    void *map, *tile = device_alloc(sizeof out);
    OK(ruda_image_map_create(stream, tensor, &c->options, &c->images, &map));
    OK(image_map_run(stream, map, how, upload(c->first, sizeof c->first), c->rank, upload(c->taps, sizeof c->taps),
                     LENGTH(c->taps), tile, TILE));
    OK(ruda_free(stream, map));
    return tile;
}

TEST_LOOP(loads_a_tile, LENGTH(cases)) {
    SKIP_WITHOUT("tensor_map");
    const Case *c = &cases[_i];
    ruda_tensor tensor = counting_tensor(c);
    walk(c, &tensor);
    download(out, transfer(c, &tensor, c->images.pixels ? IM2COL : LOAD), sizeof out);
    for (int i = 0; i < TILE; i++) {
        uint16_t wanted = (uint16_t)(sources[i] == UNTOUCHED ? ~i : sources[i] + 1);
        ck_assert_msg(out[i] == wanted, "element %d is %d, not %d", i, out[i], wanted);
    }
}

TEST_LOOP(stores_an_interleaved_tile, 3) {
    SKIP_WITHOUT("tensor_map");
    static uint16_t stored[ROOM];
    const Case *c = &cases[INTERLEAVED + 1 + _i];
    ruda_tensor tensor = counting_tensor(c);
    walk(c, &tensor);
    transfer(c, &tensor, STORE);
    for (int i = 0; i < TILE; i++)
        if (sources[i] >= 0)
            values[sources[i]] = (uint16_t)~i;
    download(stored, tensor.data, sizeof stored);
    for (int i = 0; i < ROOM; i++)
        ck_assert_msg(stored[i] == values[i], "element %d is %d, not %d", i, stored[i], values[i]);
}

static void expect_fault(Case c, uint32_t how, const char *words) {
    ruda_tensor tensor = counting_tensor(&c);
    transfer(&c, &tensor, how);
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, words);
}

TEST(a_load_that_the_hardware_would_not_survive_is_a_fault) {
    SKIP_WITHOUT("tensor_map");
    expect_fault(cases[0], LOAD, "`load_im2col` alone");
    expect_fault(cases[INTERLEAVED], IM2COL, "`load_im2col` alone");
    Case c = cases[0];
    c.first[1] = 4;
    expect_fault(c, IM2COL, "must lie in the im2col map's window");
    c.first[1] = -2;
    expect_fault(c, IM2COL, "must lie in the im2col map's window");
    c = cases[2];
    c.taps[0] = 256;
    expect_fault(c, IM2COL, "offset must fit");
}

#define EXPECT_REFUSAL(index, change, words)                                                                           \
    do {                                                                                                               \
        Case c = cases[index];                                                                                         \
        ruda_tensor tensor = counting_tensor(&c);                                                                      \
        void *map;                                                                                                     \
        (change);                                                                                                      \
        FAILS(ruda_image_map_create(stream, &tensor, &c.options, &c.images, &map), RUDA_ERROR_INVALID_ARGUMENT,        \
              words);                                                                                                  \
    } while (0)

TEST(maps_that_the_hardware_lacks_are_refused) {
    SKIP_WITHOUT("tensor_map");
    EXPECT_REFUSAL(0, tensor.rank = 2, "a rank of 3 or more");
    EXPECT_REFUSAL(0, c.images.pixels = 1025, "at most 1024 pixels");
    EXPECT_REFUSAL(0, c.images.upper[1] = -6, "a window that is not empty");
    EXPECT_REFUSAL(2, c.images.lower[1] = -129, "fit 16, 8 or 5 bits");
    EXPECT_REFUSAL(INTERLEAVED, c.images.interleave = 8, "an interleave of 0, 16 or 32");
    EXPECT_REFUSAL(INTERLEAVED, c.images.interleave = 32, "as wide as the interleave");
    EXPECT_REFUSAL(INTERLEAVED, c.options.box[1] = 2, "a box of 1 along the interleaved");
    EXPECT_REFUSAL(INTERLEAVED + 2, c.options.swizzle = 0, "a swizzle of 32 with");
    EXPECT_REFUSAL(INTERLEAVED + 2, tensor.strides[2] += 8, "multiples of 16 bytes and the interleave");
}
