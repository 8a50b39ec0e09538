// The CPU as a device.
//
// Work is done before the call that queues it returns, under the stream's lock. So a stream needs no state of its own,
// there is never anything to wait for, and an event is a time.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

// The limits of sm_90, which has as much shared memory as any card.
enum {
    MAX_UNITS = 1024,
    MAX_UNITS_PER_MULTIPROCESSOR = 2048,
    MAX_SHARED_BYTES = 227 << 10,
    SHARED_BYTES_PER_MULTIPROCESSOR = 228 << 10,
    MAX_RUDAS_YZ = 65535,
};

// A small GPU, the same on every machine, so that cpu:32 and cpu:64 take the same plans everywhere.
enum { EMULATED_MULTIPROCESSORS = 8, EMULATED_L2_BYTES = 1 << 20 };

static int allocate(void **out, size_t bytes) {
    *out = aligned_alloc(ALIGNMENT, round_up(bytes, ALIGNMENT));
    return *out ? RESULT_OK : RESULT_OUT_OF_MEMORY;
}

static int allocate_host(void **out, size_t bytes, unsigned flags) {
    (void)flags;
    return allocate(out, bytes);
}

static int release(void *memory) {
    free(memory);
    return RESULT_OK;
}

static int fill(void *dst, unsigned char byte, size_t bytes, void *stream) {
    (void)stream;
    memset(dst, byte, bytes);
    return RESULT_OK;
}

static int move(void *dst, const void *src, size_t bytes, void *stream) {
    (void)stream;
    memmove(dst, src, bytes);
    return RESULT_OK;
}

static int device_sync(void) {
    return RESULT_OK;
}

static int nothing_to_do(void *handle) {
    (void)handle;
    return RESULT_OK;
}

static int stream_create(void **out, unsigned flags) {
    (void)flags;
    *out = NULL;
    return RESULT_OK;
}

static int stream_wait(void *stream, void *event, unsigned flags) {
    (void)stream, (void)event, (void)flags;
    return RESULT_OK;
}

// NOLINTBEGIN(readability-non-const-parameter): the signatures are Api's
static int capture_info(void *stream, int *status, uint64_t *id, void *graph, void *nodes, size_t *node_count) {
    (void)stream, (void)id, (void)graph, (void)nodes, (void)node_count;
    *status = CAPTURE_STATUS_NONE;
    return RESULT_OK;
}

static int exchange_capture_mode(int *mode) {
    (void)mode;
    return RESULT_OK;
}
// NOLINTEND(readability-non-const-parameter)

typedef _Atomic(uint64_t) Time;

static int event_create(void **out, unsigned flags) {
    (void)flags;
    *out = calloc(1, sizeof(Time));
    return *out ? RESULT_OK : RESULT_OUT_OF_MEMORY;
}

static int event_record(void *event, void *stream) {
    (void)stream;
    *(Time *)event = ruda_nanoseconds();
    return RESULT_OK;
}

static int event_elapsed(float *milliseconds, void *start, void *end) {
    int64_t nanoseconds = (int64_t)(*(Time *)end - *(Time *)start);
    *milliseconds = (float)((double)nanoseconds / 1e6);
    return RESULT_OK;
}

static const Api api = {
    .alloc = allocate,
    .free = release,
    .host_alloc = allocate_host,
    .host_free = release,
    .fill = fill,
    .upload = move,
    .download = move,
    .device_sync = device_sync,
    .stream_create = stream_create,
    .stream_destroy = nothing_to_do,
    .stream_sync = nothing_to_do,
    .stream_wait = stream_wait,
    .capture_info = capture_info,
    .exchange_capture_mode = exchange_capture_mode,
    .event_create = event_create,
    .event_destroy = release,
    .event_record = event_record,
    .event_query = nothing_to_do,
    .event_sync = nothing_to_do,
    .event_elapsed = event_elapsed,
};

static ruda_status load(ruda_device *device, int *count) {
    device->api = api;
    *count = 1;
    return RUDA_OK;
}

static uint64_t system_value(int name, uint64_t otherwise) {
    long value = sysconf(name);
    return value > 0 ? (uint64_t)value : otherwise;
}

static ruda_status describe(ruda_device *device) {
    int width = device->ordinal;
    if (width != 0 && width != 32 && width != 64)
        return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no cpu:%d: the CPU's planes are 32 or 64 wide.", width);
    CpuSettings settings;
    TRY(ruda_cpu_settings(&settings));
    bool native = width == 0;
    ruda_device_info *info = &device->info;
    if (native)
        snprintf(info->name, sizeof info->name, "cpu");
    snprintf(info->target, sizeof info->target, "cpu");
    snprintf(info->model, sizeof info->model, "%s", native ? "the host's CPU" : "the host's CPU, as a GPU");
    info->memory_bytes = system_value(_SC_PHYS_PAGES, 0) * system_value(_SC_PAGESIZE, 0);
    info->l2_bytes = native ? system_value(_SC_LEVEL2_CACHE_SIZE, EMULATED_L2_BYTES) : EMULATED_L2_BYTES;
    info->plane_dim = native ? 32 : (uint64_t)width;
    info->multiprocessors = native ? settings.threads : EMULATED_MULTIPROCESSORS;
    info->max_units_per_ruda = MAX_UNITS;
    info->max_units_per_multiprocessor = MAX_UNITS_PER_MULTIPROCESSOR;
    info->max_shared_bytes = MAX_SHARED_BYTES;
    info->shared_bytes_per_multiprocessor = SHARED_BYTES_PER_MULTIPROCESSOR;
    device->max_ruda_count[0] = INT32_MAX;
    device->max_ruda_count[1] = device->max_ruda_count[2] = MAX_RUDAS_YZ;
    device->native_cpu = native;
    return RUDA_OK;
}

static ruda_status attach(ruda_device *device) {
    CpuSettings settings;
    TRY(ruda_cpu_settings(&settings));
    device->vendor = ruda_pool_create(settings, MAX_SHARED_BYTES);
    return device->vendor ? RUDA_OK : ruda_no_host_memory();
}

static void detach(ruda_device *device) {
    ruda_pool_destroy(device->vendor);
    device->vendor = NULL;
}

static int enter(ruda_device *device, Scope *scope) {
    (void)device, (void)scope;
    return RESULT_OK;
}

static int copy(ruda_device *device, void *dst, const void *src, size_t bytes, void *stream) {
    (void)device;
    return move(dst, src, bytes, stream);
}

static int launch(ruda_device *device, ruda_function *function, const Launch *launch, void *stream) {
    (void)stream;
    bool ran = ruda_pool_run(device->vendor, function, launch);
    return ran ? RESULT_OK : RESULT_OUT_OF_MEMORY;
}

static const char *explain(ruda_device *device, int result) {
    (void)device, (void)result;
    return "out of memory"; // the only way in which it fails
}

const Driver ruda_cpu_driver = {
    .name = "cpu",
    .title = "CPU",
    .kind = RUDA_TARGET_CPU,
    .load = load,
    .describe = describe,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .copy = copy,
    .launch = launch,
    .explain = explain,
};
