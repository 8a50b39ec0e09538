// What the CUDA and HIP drivers share: finding their functions, and the calls that they spell alike.
//
// A driver's library is never closed, since it keeps threads and exit handlers.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct CommonSymbol {
    size_t offset;
    const char *cuda, *hip;
} CommonSymbol;

// CUDA keeps old forms under the bare names, some with 32-bit pointers, so the suffixes matter.
// HIP's stream-ordered pool is left out: it can zero buffers that are in use (ROCm/rocm-systems#10943 and #11642).
static const CommonSymbol common_symbols[] = {
    {offsetof(Api, alloc), "cuMemAlloc_v2", "hipMalloc"},
    {offsetof(Api, free), "cuMemFree_v2", "hipFree"},
    {offsetof(Api, alloc_async), "cuMemAllocAsync", NULL},
    {offsetof(Api, free_async), "cuMemFreeAsync", NULL},
    {offsetof(Api, host_alloc), "cuMemHostAlloc", "hipHostMalloc"},
    {offsetof(Api, host_free), "cuMemFreeHost", "hipHostFree"},
    {offsetof(Api, fill), "cuMemsetD8Async", "hipMemsetD8Async"},
    {offsetof(Api, upload), "cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"},
    {offsetof(Api, download), "cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"},
    {offsetof(Api, device_sync), "cuCtxSynchronize", "hipDeviceSynchronize"},
    {offsetof(Api, stream_create), "cuStreamCreate", "hipStreamCreateWithFlags"},
    {offsetof(Api, stream_destroy), "cuStreamDestroy_v2", "hipStreamDestroy"},
    {offsetof(Api, stream_sync), "cuStreamSynchronize", "hipStreamSynchronize"},
    {offsetof(Api, stream_wait), "cuStreamWaitEvent", "hipStreamWaitEvent"},
    {offsetof(Api, capture_info), "cuStreamGetCaptureInfo_v2", "hipStreamGetCaptureInfo_v2"},
    {offsetof(Api, exchange_capture_mode), "cuThreadExchangeStreamCaptureMode", "hipThreadExchangeStreamCaptureMode"},
    {offsetof(Api, event_create), "cuEventCreate", "hipEventCreateWithFlags"},
    {offsetof(Api, event_destroy), "cuEventDestroy_v2", "hipEventDestroy"},
    {offsetof(Api, event_record), "cuEventRecord", "hipEventRecord"},
    {offsetof(Api, event_query), "cuEventQuery", "hipEventQuery"},
    {offsetof(Api, event_sync), "cuEventSynchronize", "hipEventSynchronize"},
    {offsetof(Api, event_elapsed), "cuEventElapsedTime", "hipEventElapsedTime"},
    {offsetof(Api, init), "cuInit", "hipInit"},
    {offsetof(Api, device_count), "cuDeviceGetCount", "hipGetDeviceCount"},
    {offsetof(Api, device_get), "cuDeviceGet", "hipDeviceGet"},
    {offsetof(Api, device_model), "cuDeviceGetName", "hipDeviceGetName"},
    {offsetof(Api, device_memory), "cuDeviceTotalMem_v2", "hipDeviceTotalMem"},
    {offsetof(Api, device_attribute), "cuDeviceGetAttribute", "hipDeviceGetAttribute"},
    {offsetof(Api, module_unload), "cuModuleUnload", "hipModuleUnload"},
    {offsetof(Api, module_function), "cuModuleGetFunction", "hipModuleGetFunction"},
    {offsetof(Api, function_attribute), "cuFuncGetAttribute", "hipFuncGetAttribute"},
    {offsetof(Api, launch), "cuLaunchKernel", "hipModuleLaunchKernel"},
};

// The loader's message starts with the file at fault, which is the name asked for only if nothing was found.
ruda_status ruda_gpu_not_loaded(const Driver *driver, const char *name, const char *problem) {
    size_t length = strlen(name);
    if (strncmp(problem, name, length) == 0 && problem[length] == ':')
        return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no %s device: its driver is not installed (%s).",
                         driver->title, problem);
    return ruda_fail(RUDA_ERROR_DRIVER, "The %s driver could not be loaded (%s). " DO_WITHOUT, driver->title, problem);
}

static void bind(void *library, void *table, Symbol symbol, const char **missing) {
    void *address = dlsym(library, symbol.name);
    if (!address && !*missing)
        *missing = symbol.name;
    memcpy((char *)table + symbol.offset, (const void *)&address, sizeof address);
}

static ruda_status start(ruda_device *device, int *count) {
    const Driver *driver = device->driver;
    int result = device->api.init(0);
    if (result == RESULT_OK)
        result = device->api.device_count(count);
    if (result == RESULT_OK && *count == 0)
        result = RESULT_NO_DEVICE;
    if (result == RESULT_OK)
        return RUDA_OK;
    const char *reason = driver->explain(device, result);
    if (result == RESULT_NO_DEVICE || driver->means_no_card(result))
        return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no %s device: the driver says \"%s\" (error %d).",
                         driver->title, reason, result);
    return ruda_fail(result == RESULT_OUT_OF_MEMORY ? RUDA_ERROR_OUT_OF_MEMORY : RUDA_ERROR_DRIVER,
                     "The %s driver could not start: it says \"%s\" (error %d). " DO_WITHOUT, driver->title, reason,
                     result);
}

// A driver's age matters only if it has a card, so that is asked first.
ruda_status ruda_gpu_load(ruda_device *device, void *library, size_t vendor_size, const Symbol *symbols, int *count) {
    device->vendor = calloc(1, vendor_size);
    if (!device->vendor)
        return ruda_no_host_memory();
    const char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(common_symbols); i++) {
        const CommonSymbol *common = &common_symbols[i];
        const char *name = device->driver->kind == RUDA_TARGET_CUDA ? common->cuda : common->hip;
        if (name)
            bind(library, &device->api, (Symbol){name, common->offset}, &missing);
    }
    for (; symbols->name; symbols++)
        bind(library, device->vendor, *symbols, &missing);
    if (device->api.init && device->api.device_count)
        TRY(start(device, count));
    if (missing)
        return ruda_fail(RUDA_ERROR_DRIVER, "The %s driver is too old: it has no %s. " DO_WITHOUT,
                         device->driver->title, missing);
    return RUDA_OK;
}

ruda_status ruda_gpu_describe(ruda_device *device, const Attribute *attributes) {
    const Api *api = &device->api;
    ruda_device_info *info = &device->info;
    size_t memory = 0;
    TRY(ruda_check(device, api->device_get(&device->handle, device->ordinal), "find the device"));
    TRY(ruda_check(device, api->device_model(info->model, sizeof info->model, device->handle), "read the model"));
    TRY(ruda_check(device, api->device_memory(&memory, device->handle), "read the size of memory"));
    info->memory_bytes = memory;
    for (; attributes->value; attributes++) {
        int value = 0;
        int result = api->device_attribute(&value, attributes->id, device->handle);
        TRY(ruda_check(device, result, "read attribute %d", attributes->id));
        *attributes->value = (uint32_t)value;
    }
    return RUDA_OK;
}

int ruda_gpu_launch(ruda_device *device, void *function, const Launch *launch, void *stream, void *end_marker) {
    size_t size = launch->size;
    void **extra = ARGUMENT_BUFFER(launch->args, &size, end_marker);
    return device->api.launch(function, launch->count.x, launch->count.y, launch->count.z, launch->dim.x, launch->dim.y,
                              launch->dim.z, launch->shared_bytes, stream, NULL, size ? extra : NULL);
}
