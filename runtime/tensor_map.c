// Tensor maps. Every device is held to the rules of NVIDIA's hardware, so that what runs on the CPU runs there too.
#include "internal.h"

enum { GRAIN = 16, MAX_BOX = 256, MAX_STEP = 8, MAX_PIXELS = 1024, MAX_BOX_BYTES = (1 << 20) - 1, WINDOW_BITS = 16 };

typedef ruda_tensor_map_options Options;
typedef ruda_image_map_options Images;

static ruda_status need(bool holds, const char *rule) {
    return holds ? RUDA_OK : ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "A tensor map needs %s.", rule);
}

// What the innermost axis counts: elements, or interleaved groups of them.
static uint32_t cell_bytes(const TensorMap *map) {
    return map->interleave ? map->interleave : map->element_bytes;
}

static uint32_t grain(const TensorMap *map) {
    return map->interleave ? map->interleave : GRAIN;
}

static uint32_t channel_axis(const TensorMap *map) {
    return map->interleave ? map->rank - 2 : 0;
}

static ruda_status add_axis(TensorMap *map, uint32_t axis, int64_t length, int64_t stride) {
    TRY(need(length >= 1 && length <= INT64_C(1) << 32, "axes of 1 to 2^32 elements"));
    TRY(need(stride >= 0 && stride < (INT64_C(1) << 40) / map->element_bytes, "strides of 0 to 2^40 bytes"));
    map->shape[axis] = (uint64_t)length;
    map->strides[axis] = (uint64_t)stride * map->element_bytes;
    if (axis == 0)
        TRY(need(map->strides[0] == cell_bytes(map), "an innermost axis with no gaps"));
    else
        TRY(need(map->strides[axis] % grain(map) == 0, "strides that are multiples of 16 bytes and the interleave"));
    uint64_t reach;
    return need(!__builtin_mul_overflow(map->shape[axis] - 1, map->strides[axis], &reach) &&
                    !__builtin_add_overflow(map->bytes, reach, &map->bytes),
                "a tensor that fits in memory");
}

static ruda_status add_box(TensorMap *map, uint32_t axis, uint32_t box) {
    TRY(need(box >= 1 && box <= MAX_BOX, "a box of 1 to 256"));
    if (axis == 0)
        TRY(need(box * map->element_bytes % GRAIN == 0,
                 "a box whose last axis, times the element's size, is a multiple of 16 bytes"));
    else if (axis == channel_axis(map))
        TRY(need(box == 1, "a box of 1 along the interleaved groups of channels"));
    map->box[axis] = box;
    map->box_len *= (uint32_t)divide_up(box, map->steps[axis]);
    return need(map->box_len <= MAX_BOX_BYTES / map->element_bytes, "a box of under 1 MiB");
}

// An image's axes share the bits in which the hardware holds a corner of the window.
static ruda_status add_window(TensorMap *map, uint32_t axis, int32_t lower, int32_t upper) {
    int32_t limit = 1 << ((WINDOW_BITS / (map->rank - 2)) - 1);
    TRY(need(lower >= -limit && lower < limit && upper >= -limit && upper < limit,
             "`lower` and `upper` that fit 16, 8 or 5 bits with their sign, at rank 3, 4 or 5"));
    map->lower[axis] = lower;
    map->upper[axis] = upper;
    return need(lower < (int64_t)map->shape[axis] + upper, "a window that is not empty");
}

static ruda_status add_transfer(TensorMap *map, uint32_t axis, const Options *options, const Images *images) {
    uint32_t from = map->rank - 1 - axis;
    map->steps[axis] = options->steps[from] ? options->steps[from] : 1;
    TRY(need(map->steps[axis] <= (axis == channel_axis(map) ? 1 : MAX_STEP),
             "steps of at most 8, and of 1 along the last axis or the interleaved groups"));
    if (!map->pixels || axis == channel_axis(map))
        return add_box(map, axis, options->box[from]);
    return from == 0 ? RUDA_OK : add_window(map, axis, images->lower[from], images->upper[from]);
}

static ruda_status check_kind(const ruda_tensor *tensor, const Images *images) {
    uint32_t size = (uint32_t)ruda_dtype_size(tensor->dtype), interleave = images->interleave;
    int64_t rank = (int64_t)tensor->rank - (interleave ? 1 : 0);
    TRY(need(size && rank >= 1 && rank <= MAP_MAX_RANK, "a tensor of numbers, of rank 1 to 5 besides any interleave"));
    TRY(need(rank >= 3 || (!interleave && !images->pixels), "a rank of 3 or more for im2col or an interleave"));
    TRY(need(images->pixels <= MAX_PIXELS, "at most 1024 pixels"));
    TRY(need(!interleave || interleave == 16 || interleave == 32, "an interleave of 0, 16 or 32"));
    return need(!interleave || (tensor->shape[rank] == interleave / size && tensor->strides[rank] == 1),
                "a last axis of stride 1 that is as wide as the interleave");
}

static ruda_status check_swizzle(const TensorMap *map) {
    uint32_t swizzle = map->swizzle;
    TRY(need(!swizzle || swizzle == 32 || swizzle == 64 || swizzle == 128, "a swizzle of 0, 32, 64 or 128 bytes"));
    TRY(need(map->interleave != 32 || swizzle == 32, "a swizzle of 32 with an interleave of 32"));
    if (map->interleave)
        return need(!swizzle || map->box_len * map->element_bytes % swizzle == 0, "a box of whole swizzles");
    return need(!swizzle || swizzle == map->box[0] * map->element_bytes, "a swizzle as wide as the box's last axis");
}

static ruda_status describe(TensorMap *map, const ruda_tensor *tensor, const Options *options, const Images *images) {
    TRY(check_kind(tensor, images));
    *map = (TensorMap){.data = tensor->data,
                       .rank = (uint32_t)tensor->rank - (images->interleave ? 1 : 0),
                       .element_bytes = (uint32_t)ruda_dtype_size(tensor->dtype),
                       .swizzle = options->swizzle,
                       .prefetch = options->prefetch,
                       .fills_nan = options->fills_nan != 0,
                       .interleave = images->interleave,
                       .pixels = images->pixels,
                       .dtype = tensor->dtype};
    map->bytes = cell_bytes(map);
    map->box_len = cell_bytes(map) / map->element_bytes * (map->pixels ? map->pixels : 1);
    TRY(need(map->data && (uintptr_t)map->data % grain(map) == 0, "data aligned to 16 bytes and to the interleave"));
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        TRY(add_axis(map, axis, tensor->shape[map->rank - 1 - axis], tensor->strides[map->rank - 1 - axis]));
        TRY(add_transfer(map, axis, options, images));
    }
    TRY(check_swizzle(map));
    uint32_t prefetch = map->prefetch;
    TRY(need(!prefetch || prefetch == 64 || prefetch == 128 || prefetch == 256, "a prefetch of 0, 64, 128 or 256"));
    return need(!map->fills_nan || (map->dtype >= RUDA_F16 && map->dtype <= RUDA_F64), "floats to fill with NaN");
}

static ruda_status encode(ruda_stream *stream, const ruda_tensor *tensor, const Options *options, const Images *images,
                          TensorMap *map) {
    ruda_device *device = stream->device;
    REQUIRE(tensor);
    REQUIRE(options);
    REQUIRE(images);
    if (!ruda_device_has(device, "tensor_map"))
        return ruda_fail(RUDA_ERROR_UNSUPPORTED, "%s is a %s, which has no tensor maps.", device->info.name,
                         device->info.target);
    TRY(describe(map, tensor, options, images));
    TRY(ruda_stream_refuse_capture(stream, "make a tensor map"));
    if (!device->driver->encode_map)
        return RUDA_OK;
    return ruda_check(device, device->driver->encode_map(device, map), "encode a tensor map");
}

static ruda_status create(ruda_stream *stream, const ruda_tensor *tensor, const Options *options, const Images *images,
                          void **out) {
    REQUIRE(out);
    *out = NULL;
    Scope scope;
    TensorMap map = {0};
    void *memory;
    TRY(ruda_stream_enter(stream, &scope));
    TRY(ruda_stream_leave(stream, &scope, encode(stream, tensor, options, images, &map)));
    TRY(ruda_alloc(stream, sizeof map, &memory));
    ruda_status status = ruda_upload(stream, memory, &map, sizeof map);
    if (status == RUDA_OK)
        *out = memory;
    else
        ruda_free(stream, memory);
    return status;
}

ruda_status ruda_image_map_create(ruda_stream *stream, const ruda_tensor *tensor, const Options *options,
                                  const Images *images, void **out) {
    return ruda_stream_note(stream, create(stream, tensor, options, images, out));
}

ruda_status ruda_tensor_map_create(ruda_stream *stream, const ruda_tensor *tensor, const Options *options, void **out) {
    return ruda_image_map_create(stream, tensor, options, &(Images){0}, out);
}
