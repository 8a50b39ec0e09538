// Tensor maps. Every device is held to the rules of NVIDIA's hardware, so that what runs on the CPU runs there too.
#include "internal.h"

enum { GRAIN = 16, MAX_BOX = 256, MAX_STEP = 8, MAX_BOX_BYTES = (1 << 20) - 1 };

static ruda_status need(bool holds, const char *rule) {
    return holds ? RUDA_OK : ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "A tensor map needs %s.", rule);
}

static ruda_status add_axis(TensorMap *map, const ruda_tensor *tensor, const ruda_tensor_map_options *options,
                            uint32_t axis) {
    uint32_t from = map->rank - 1 - axis, box = options->box[from];
    uint32_t step = options->steps[from] ? options->steps[from] : 1;
    int64_t length = tensor->shape[from], stride = tensor->strides[from];
    TRY(need(length >= 1 && length <= INT64_C(1) << 32, "axes of 1 to 2^32 elements"));
    TRY(need(box >= 1 && box <= MAX_BOX && step <= MAX_STEP, "a box of 1 to 256, and steps of at most 8"));
    TRY(need(stride >= 0 && stride < (INT64_C(1) << 40) / map->element_bytes, "strides of 0 to 2^40 bytes"));
    map->shape[axis] = (uint64_t)length;
    map->strides[axis] = (uint64_t)stride * map->element_bytes;
    map->box[axis] = box;
    map->steps[axis] = step;
    if (axis == 0)
        TRY(need(stride == 1 && step == 1 && box * map->element_bytes % GRAIN == 0,
                 "a last axis of stride 1 and step 1, whose box is a multiple of 16 bytes"));
    else
        TRY(need(map->strides[axis] % GRAIN == 0, "strides that are multiples of 16 bytes"));
    uint64_t reach;
    TRY(need(!__builtin_mul_overflow(map->shape[axis] - 1, map->strides[axis], &reach) &&
                 !__builtin_add_overflow(map->bytes, reach, &map->bytes),
             "a tensor that fits in memory"));
    map->box_len *= (uint32_t)divide_up(box, step);
    return need(map->box_len <= MAX_BOX_BYTES / map->element_bytes, "a box of under 1 MiB");
}

static ruda_status describe(TensorMap *map, const ruda_tensor *tensor, const ruda_tensor_map_options *options) {
    uint32_t size = (uint32_t)ruda_dtype_size(tensor->dtype), swizzle = options->swizzle, prefetch = options->prefetch;
    TRY(need(size && tensor->rank >= 1 && tensor->rank <= MAP_MAX_RANK, "a tensor of numbers, of rank 1 to 5"));
    TRY(need(tensor->data && (uintptr_t)tensor->data % GRAIN == 0, "data that is aligned to 16 bytes"));
    *map = (TensorMap){.data = tensor->data,
                       .bytes = size,
                       .rank = (uint32_t)tensor->rank,
                       .element_bytes = size,
                       .box_len = 1,
                       .swizzle = swizzle,
                       .prefetch = prefetch,
                       .fills_nan = options->fills_nan != 0,
                       .dtype = tensor->dtype};
    for (uint32_t axis = 0; axis < map->rank; axis++)
        TRY(add_axis(map, tensor, options, axis));
    TRY(need(!swizzle || (swizzle == map->box[0] * size && (swizzle == 32 || swizzle == 64 || swizzle == 128)),
             "a swizzle of 32, 64 or 128 bytes, as wide as the box's last axis, or none"));
    TRY(need(!prefetch || prefetch == 64 || prefetch == 128 || prefetch == 256, "a prefetch of 0, 64, 128 or 256"));
    return need(!map->fills_nan || (map->dtype >= RUDA_F16 && map->dtype <= RUDA_F64), "floats to fill with NaN");
}

static ruda_status encode(ruda_device *device, const ruda_tensor *tensor, const ruda_tensor_map_options *options,
                          TensorMap *map, void **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(tensor);
    REQUIRE(options);
    if (!ruda_device_has(device, "tensor_map"))
        return ruda_fail(RUDA_ERROR_UNSUPPORTED, "%s is a %s, which has no tensor maps.", device->info.name,
                         device->info.target);
    TRY(describe(map, tensor, options));
    if (!device->driver->encode_map)
        return RUDA_OK;
    return ruda_check(device, device->driver->encode_map(device, map), "encode a tensor map");
}

ruda_status ruda_tensor_map_create(ruda_stream *stream, const ruda_tensor *tensor,
                                   const ruda_tensor_map_options *options, void **out) {
    Scope scope;
    TensorMap map = {0};
    void *memory;
    TRY(ruda_stream_enter(stream, &scope));
    TRY(ruda_stream_leave(stream, &scope, encode(stream->device, tensor, options, &map, out)));
    TRY(ruda_alloc(stream, sizeof map, &memory));
    ruda_status status = ruda_upload(stream, memory, &map, sizeof map);
    if (status == RUDA_OK)
        *out = memory;
    else
        ruda_free(stream, memory);
    return status;
}
