// Checking a launch against the device's limits, in the same way on every device, and making it.
#include <inttypes.h>
#include <string.h>

#include "internal.h"

enum { DEFAULT_UNITS = 256, MAX_DIM_Z = 64 };

// Counts are shown signed: one of 2^63 or more was a negative number.
static ruda_status check_units(const ruda_function *function, const uint64_t dim[3]) {
    const char *name = function->name;
    uint64_t units = 1;
    for (int axis = 0; axis < 3; axis++) {
        if ((int64_t)dim[axis] <= 0)
            return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                             "The launch of `%s` asks for %" PRId64 " units along %c, but a ruda needs at least 1.",
                             name, (int64_t)dim[axis], 'x' + axis);
        if (__builtin_mul_overflow(units, dim[axis], &units))
            units = UINT64_MAX;
    }
    const ruda_device_info *info = &function->device->info;
    uint32_t required = function->required_units;
    if (required && (units != required || dim[0] != required) && units <= info->max_units_per_ruda)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                         "The launch of `%s` asks for %u x %u x %u units a ruda, but the kernel needs %u x 1 x 1.",
                         name, (unsigned)dim[0], (unsigned)dim[1], (unsigned)dim[2], required);
    if (units > function->max_units)
        return ruda_fail(RUDA_ERROR_TOO_MANY_UNITS,
                         "The launch of `%s` asks for %" PRIu64 " units a ruda, but its limit on %s is %u.", name,
                         units, info->name, function->max_units);
    if (dim[2] > MAX_DIM_Z)
        return ruda_fail(RUDA_ERROR_TOO_MANY_UNITS,
                         "The launch of `%s` asks for %" PRIu64 " units along z, but the limit on %s is %d.", name,
                         dim[2], info->name, MAX_DIM_Z);
    return RUDA_OK;
}

static ruda_status check_rudas(const ruda_function *function, const ruda_launch_shape *shape) {
    const ruda_device *device = function->device;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t limit = device->max_ruda_count[axis];
        if (device->max_units_per_axis)
            limit = min_u64(limit, device->max_units_per_axis / shape->dim[axis]);
        if (shape->count[axis] > limit)
            return ruda_fail(RUDA_ERROR_TOO_MANY_RUDAS,
                             "The launch of `%s` asks for %" PRId64 " rudas along %c, but the limit on %s is %" PRIu64
                             ".",
                             function->name, (int64_t)shape->count[axis], 'x' + axis, device->info.name, limit);
        if (function->cluster[axis] && shape->count[axis] % function->cluster[axis])
            return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                             "The launch of `%s` asks for %" PRIu64 " rudas along %c, but its clusters have %u.",
                             function->name, shape->count[axis], 'x' + axis, function->cluster[axis]);
    }
    return RUDA_OK;
}

static ruda_status check_shared(const ruda_function *function, uint64_t dynamic) {
    const ruda_device_info *info = &function->device->info;
    uint64_t declared = (uint64_t)function->static_shared_bytes + function->extra_shared_bytes, total;
    if (__builtin_add_overflow(declared, dynamic, &total))
        total = UINT64_MAX;
    if (total <= info->max_shared_bytes)
        return RUDA_OK;
    return ruda_fail(RUDA_ERROR_TOO_MUCH_SHARED_MEMORY,
                     "The launch of `%s` asks for %" PRIu64 " bytes of shared memory (%" PRIu64 " declared and %" PRIu64
                     " dynamic), but the limit on %s is %" PRIu64 ".",
                     function->name, total, declared, dynamic, info->name, info->max_shared_bytes);
}

static bool is_empty(const ruda_launch_shape *shape) {
    return !shape->count[0] || !shape->count[1] || !shape->count[2];
}

static ruda_dim3 narrow(const uint64_t axes[3]) {
    return (ruda_dim3){(uint32_t)axes[0], (uint32_t)axes[1], (uint32_t)axes[2]};
}

static ruda_status launch(ruda_stream *stream, ruda_function *function, ruda_cpu_entry cpu_entry,
                          const ruda_launch_shape *shape, const void *args, size_t size) {
    TRY(check_units(function, shape->dim));
    TRY(check_rudas(function, shape));
    TRY(check_shared(function, shape->shared_bytes));
    Launch checked = {
        .count = narrow(shape->count),
        .dim = narrow(shape->dim),
        .shared_bytes = (uint32_t)shape->shared_bytes + function->extra_shared_bytes,
        .args = args,
        .size = size,
        .cpu_entry = cpu_entry,
    };
    ruda_device *device = stream->device;
    int result = device->driver->launch(device, function, &checked, stream->native);
    return result == RESULT_OK ? RUDA_OK : ruda_check(device, result, "launch `%s`", function->name);
}

ruda_status ruda_call_launch(ruda_call *call, ruda_kernel *kernel, const ruda_launch_shape *shape, void *args,
                             uint64_t size) {
    if (is_empty(shape))
        return RUDA_OK;
    ruda_stream *stream = call->stream;
    memcpy((char *)args + size - sizeof(void *), (const void *)&stream->report_block, sizeof(void *));
    ruda_function *function;
    ruda_status status = ruda_module_function(stream->device, kernel, &function);
    if (status == RUDA_OK)
        status = launch(stream, function, kernel->entry, shape, args, size);
    if (status != RUDA_OK)
        ruda_scratch_forget_kept(stream); // this kernel may have been the one to put it back in order
    return status;
}

static ruda_status launch_loose(ruda_stream *stream, ruda_function *function, const ruda_grid *grid, const void *args,
                                size_t bytes) {
    REQUIRE(function);
    if (bytes)
        REQUIRE(args);
    if (function->device != stream->device)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "`%s` was loaded on another device than the stream's.",
                         function->name);
    ruda_launch_shape shape = {
        .count = {grid->count.x, grid->count.y, grid->count.z},
        .dim = {grid->dim.x, grid->dim.y, grid->dim.z},
        .shared_bytes = grid->shared_bytes,
    };
    return is_empty(&shape) ? RUDA_OK : launch(stream, function, NULL, &shape, args, bytes);
}

ruda_status ruda_launch(ruda_stream *stream, ruda_function *function, ruda_grid grid, const void *args, size_t bytes) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, launch_loose(stream, function, &grid, args, bytes));
}

// Each axis is as short as the ones after it allow, so that few rudas are left over.
ruda_grid ruda_grid_for(ruda_stream *stream, size_t elements) {
    ruda_grid grid = {.dim = {DEFAULT_UNITS, 1, 1}};
    if (!stream || !elements)
        return grid;
    const uint64_t *limit = stream->device->info.max_ruda_count;
    uint64_t rudas = divide_up(elements, DEFAULT_UNITS);
    if (rudas <= limit[0]) {
        grid.count = (ruda_dim3){(uint32_t)rudas, 1, 1};
        return grid;
    }
    uint64_t rows = divide_up(rudas, limit[0]);
    uint64_t z = divide_up(rows, limit[1]);
    uint64_t y = divide_up(rows, z);
    grid.count = narrow((uint64_t[]){divide_up(rudas, y * z), y, z});
    return grid;
}
