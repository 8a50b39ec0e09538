// The double's entry points for devices, memory, streams and events.
#include "fake_api.h"

#include "failing.h"

#include <stdio.h>
#include <string.h>

// Devices

static int init(unsigned flags) {
    BEGIN();
    EXPECT(flags == 0);
    return fake_unlock(fake.device_count ? fake.init_result : NO_DEVICE);
}

static int device_count(int *count) {
    return answer(count, fake.device_count);
}

static int device_get(int *handle, int ordinal) {
    EXPECT(ordinal < fake.device_count);
    return answer(handle, ordinal);
}

static int driver_version(int *version) {
    return answer(version, is_cuda() ? fake.driver_version : fake.hip_version);
}

static int device_model(char *name, int size, int handle) {
    BEGIN();
    snprintf(name, (size_t)size, "%s %d", fake.model, handle);
    return fake_unlock(0);
}

static int device_memory(size_t *bytes, int handle) {
    BEGIN();
    EXPECT(handle < fake.device_count);
    *bytes = fake.memory_bytes;
    return fake_unlock(0);
}

static int device_attribute(int *value, int attribute, int handle) {
    const struct {
        int cuda_id, cuda, hip_id, hip;
    } rows[] = {
        {1, 1024, 56, 1024},
        {5, INT32_MAX, 29, INT32_MAX},
        {6, 65535, 30, 65535},
        {7, 65535, 31, 65535},
        {10, 32, 87, fake.hip_plane_dim},
        {16, 132, 63, fake.hip_multiprocessors},
        {38, 50 << 20, 19, 4 << 20},
        {39, 2048, 57, 2048},
        {75, fake.compute_capability / 10, -1, 0},
        {76, fake.compute_capability % 10, -1, 0},
        {81, 228 << 10, 10002, fake.hip_shared_bytes},
        {97, 227 << 10, 74, fake.hip_shared_bytes},
        {115, fake.has_pools, -1, 0},
    };
    EXPECT(handle < fake.device_count);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (attribute == (is_cuda() ? rows[i].cuda_id : rows[i].hip_id))
            return answer(value, is_cuda() ? rows[i].cuda : rows[i].hip);
    return INVALID_VALUE;
}

static int hip_properties(char *properties, int ordinal) {
    enum { SIZE = 792, GCN_ARCH_NAME = 396 };
    BEGIN();
    EXPECT(ordinal < fake.device_count);
    memset(properties, 'x', SIZE);
    snprintf(properties + GCN_ARCH_NAME, 256, "%s:sramecc+:xnack-", fake.gfx);
    return fake_unlock(0);
}

static const char *hip_error_string(int result) {
    return result == NO_DEVICE ? "no device is detected" : "a fake failure";
}

static int cuda_error_string(int result, const char **text) {
    *text = hip_error_string(result);
    return 0;
}

static int hip_last_error(void) {
    return 0;
}

// Contexts

static char contexts[FAKE_DEVICES];
static _Thread_local int pushed[8], depth;

static int context_retain(void **context, int handle) {
    BEGIN();
    *context = &contexts[handle];
    fake.live++;
    return fake_unlock(0);
}

static int context_release(int handle) {
    fake_begin_release();
    EXPECT(handle < fake.device_count);
    fake.live--;
    return fake_unlock(0);
}

static int context_current(void **context) {
    BEGIN();
    *context = fake_current() < 0 ? NULL : &contexts[fake_current()];
    return fake_unlock(0);
}

static int context_push(const char *context) {
    BEGIN();
    pushed[depth++] = fake_current();
    fake_make_current((int)(context - contexts));
    return fake_unlock(0);
}

static int context_pop(void **context) {
    fake_begin_release();
    EXPECT(depth > 0);
    *context = &contexts[fake_current()];
    fake_make_current(pushed[--depth]);
    return fake_unlock(0);
}

static int hip_get_device(int *ordinal) {
    return answer(ordinal, fake_current());
}

static int hip_set_device(int ordinal) {
    fake_begin_release();
    fake_make_current(ordinal);
    return fake_unlock(0);
}

static int exchange_capture_mode(int *mode) {
    int before = *fake_capture_mode();
    if (before == 0)
        BEGIN();
    else
        fake_begin_release();
    *fake_capture_mode() = *mode;
    *mode = before;
    return fake_unlock(0);
}

// Memory

static int allocate(void **out, size_t bytes, bool on_host) {
    BEGIN();
    fake_need_no_capture("allocating");
    EXPECT(bytes > 0);
    *out = fake_allocate(bytes, on_host);
    return fake_unlock(*out ? 0 : OUT_OF_MEMORY);
}

static int release(void *memory, bool on_host) {
    fake_begin_release();
    fake_need_context();
    fake_need_no_capture("freeing");
    fake_free(memory, on_host);
    return fake_unlock(0);
}

static int device_alloc(void **out, size_t bytes) {
    return allocate(out, bytes, false);
}

static int device_free(void *memory) {
    return release(memory, false);
}

static int host_alloc(void **out, size_t bytes, unsigned flags) {
    EXPECT(flags == 3);
    return allocate(out, bytes, true);
}

static int host_free(void *memory) {
    return release(memory, true);
}

static int alloc_async(void **out, size_t bytes, void *native) {
    fake_lock();
    EXPECT(fake.has_pools && !fake_stream(native)->capture);
    fake_unlock(0);
    return allocate(out, bytes, false);
}

static int free_async(void *memory, void *native) {
    fake_begin_release();
    fake_queue(native, (Op){.kind = OP_FREE, .dst = memory});
    return fake_unlock(0);
}

static int fill(void *dst, unsigned char byte, size_t bytes, void *native) {
    BEGIN();
    fake_need_memory(dst, bytes);
    fake_queue(native, (Op){.kind = OP_FILL, .dst = dst, .byte = byte, .bytes = bytes});
    return fake_unlock(0);
}

// Only a copy with pageable memory is done with it on return.
static int copy(void *dst, const void *src, size_t bytes, void *native) {
    BEGIN();
    fake_queue(native, (Op){.kind = OP_COPY, .dst = dst, .src = src, .bytes = bytes});
    FakeStream *stream = fake_stream(native);
    if (fake_is_pageable(dst) || fake_is_pageable(src))
        fake_run_until(stream, stream->queued);
    return fake_unlock(0);
}

static int upload(void *dst, const void *src, size_t bytes, void *native) {
    fake_lock();
    fake_need_memory(dst, bytes);
    fake_unlock(0);
    return copy(dst, src, bytes, native);
}

static int download(void *dst, const void *src, size_t bytes, void *native) {
    fake_lock();
    fake_need_memory(src, bytes);
    fake_unlock(0);
    return copy(dst, src, bytes, native);
}

static int hip_copy(void *dst, const void *src, size_t bytes, int kind, void *native) {
    EXPECT(kind == 4);
    return copy(dst, src, bytes, native);
}

// Streams and events

static int device_sync(void) {
    int injected = fake_begin();
    fake_run_all();
    return fake_unlock(injected);
}

static int stream_create(void **out, unsigned flags) {
    BEGIN();
    EXPECT(flags <= 1);
    fake_need_context();
    *out = fake_stream_create();
    return fake_unlock(0);
}

static int stream_destroy(void *native) {
    fake_begin_release();
    fake_stream_destroy(fake_stream(native));
    return fake_unlock(0);
}

static int stream_sync(void *native) {
    int injected = fake_begin();
    FakeStream *stream = fake_stream(native);
    EXPECT(!stream->capture);
    fake_need_no_capture("waiting");
    fake_run_until(stream, stream->queued);
    fake.syncs++;
    return fake_unlock(injected);
}

static int capture_info(void *native, int *status, uint64_t *id, FakeGraph **graph, void *nodes, void *node_count) {
    BEGIN();
    EXPECT(!nodes && !node_count);
    const FakeStream *stream = fake_stream(native);
    *status = stream->capture != NULL;
    if (id)
        *id = stream->capture_id; // only meaningful during a capture
    if (graph)
        *graph = stream->capture;
    return fake_unlock(0);
}

static int object_create(UserObject **out, void *argument, void (*destroy)(void *), unsigned references,
                         unsigned flags) {
    BEGIN();
    EXPECT(references == 1 && flags == 1);
    *out = permanent(sizeof **out);
    **out = (UserObject){.argument = argument, .destroy = destroy};
    return fake_unlock(0);
}

static int graph_retain(FakeGraph *graph, UserObject *object, unsigned references, unsigned flags) {
    fake_begin_release();
    EXPECT(references == 1 && flags == 1);
    object->next = graph->objects;
    graph->objects = object;
    return fake_unlock(0);
}

typedef struct Event {
    FakeStream *stream;
    size_t operations;
    double milliseconds;
} Event;

static int event_create(void **out, unsigned flags) {
    BEGIN();
    EXPECT(flags == 0);
    fake_need_context();
    *out = permanent(sizeof(Event));
    fake.live++;
    return fake_unlock(0);
}

static int destroy(void *object) {
    fake_begin_release();
    EXPECT(object);
    fake_need_context();
    fake.live--;
    return fake_unlock(0);
}

static int event_record(Event *event, void *native) {
    BEGIN();
    fake_queue(native, (Op){.kind = OP_RECORD});
    event->stream = fake_stream(native);
    event->operations = event->stream->queued;
    event->milliseconds = (double)event->operations + event->stream->kernel_milliseconds; // 1 for each operation
    return fake_unlock(0);
}

static bool is_done(const Event *event) {
    return !event->stream || event->stream->done >= event->operations;
}

static int event_query(const Event *event) {
    BEGIN();
    return fake_unlock(is_done(event) ? 0 : NOT_READY);
}

static int event_sync(const Event *event) {
    BEGIN();
    if (event->stream)
        fake_run_until(event->stream, event->operations);
    return fake_unlock(0);
}

static int event_elapsed(float *milliseconds, const Event *start, const Event *end) {
    BEGIN();
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return fake_unlock(is_done(start) && is_done(end) ? 0 : NOT_READY);
}

static int stream_wait(void *native, const Event *event, unsigned flags) {
    BEGIN();
    EXPECT(flags == 0);
    if (event->stream)
        fake_queue(native, (Op){.kind = OP_WAIT, .other = event->stream, .bytes = event->operations});
    return fake_unlock(0);
}

// Leaves the descriptor as it is.
static int encode_map(void) {
    BEGIN();
    return fake_unlock(0);
}

static const FakeSymbol symbols[] = {
    {"cuInit", "hipInit", init},
    {"cuDeviceGetCount", "hipGetDeviceCount", device_count},
    {"cuDeviceGet", "hipDeviceGet", device_get},
    {"cuDeviceGetName", "hipDeviceGetName", device_model},
    {"cuDeviceTotalMem_v2", "hipDeviceTotalMem", device_memory},
    {"cuDeviceGetAttribute", "hipDeviceGetAttribute", device_attribute},
    {"cuThreadExchangeStreamCaptureMode", "hipThreadExchangeStreamCaptureMode", exchange_capture_mode},
    {"cuMemAlloc_v2", "hipMalloc", device_alloc},
    {"cuMemFree_v2", "hipFree", device_free},
    {"cuMemHostAlloc", "hipHostMalloc", host_alloc},
    {"cuMemFreeHost", "hipHostFree", host_free},
    {"cuMemAllocAsync", "", alloc_async},
    {"cuMemFreeAsync", "", free_async},
    {"cuMemsetD8Async", "hipMemsetD8Async", fill},
    {"cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync", upload},
    {"cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync", download},
    {"cuCtxSynchronize", "hipDeviceSynchronize", device_sync},
    {"cuStreamCreate", "hipStreamCreateWithFlags", stream_create},
    {"cuStreamDestroy_v2", "hipStreamDestroy", stream_destroy},
    {"cuStreamSynchronize", "hipStreamSynchronize", stream_sync},
    {"cuStreamWaitEvent", "hipStreamWaitEvent", stream_wait},
    {"cuStreamGetCaptureInfo_v2", "hipStreamGetCaptureInfo_v2", capture_info},
    {"cuEventCreate", "hipEventCreateWithFlags", event_create},
    {"cuEventDestroy_v2", "hipEventDestroy", destroy},
    {"cuEventRecord", "hipEventRecord", event_record},
    {"cuEventQuery", "hipEventQuery", event_query},
    {"cuEventSynchronize", "hipEventSynchronize", event_sync},
    {"cuEventElapsedTime", "hipEventElapsedTime", event_elapsed},
    {"cuModuleUnload", "hipModuleUnload", destroy},
    {"cuDriverGetVersion", "hipRuntimeGetVersion", driver_version},
    {"cuGetErrorString", "", cuda_error_string},
    {"cuDevicePrimaryCtxRetain", "", context_retain},
    {"cuDevicePrimaryCtxRelease_v2", "", context_release},
    {"cuCtxGetCurrent", "", context_current},
    {"cuCtxPushCurrent_v2", "", context_push},
    {"cuCtxPopCurrent_v2", "", context_pop},
    {"cuMemcpyAsync", "", copy},
    {"cuUserObjectCreate", "", object_create},
    {"cuGraphRetainUserObject", "", graph_retain},
    {"cuTensorMapEncodeTiled", "", encode_map},
    {"cuTensorMapEncodeIm2col", "", encode_map},
    {"", "hipGetErrorString", hip_error_string},
    {"", "hipGetLastError", hip_last_error},
    {"", "hipGetDeviceProperties", hip_properties},
    {"", "hipGetDevice", hip_get_device},
    {"", "hipSetDevice", hip_set_device},
    {"", "hipMemcpyAsync", hip_copy},
    {0},
};

static void *find(const FakeSymbol *symbol, const char *name) {
    while (symbol->function && strcmp(name, is_cuda() ? symbol->cuda : symbol->hip) != 0)
        symbol++;
    return symbol->function;
}

void *fake_symbol(const char *name) {
    if (fake.missing_symbol && strcmp(name, fake.missing_symbol) == 0)
        return NULL;
    void *function = find(symbols, name);
    return function ? function : find(fake_kernel_symbols, name);
}
