// AMD devices, through HIP.
//
// The numbers and signatures are those of hip_runtime_api.h, which the build does not need.
#include <dlfcn.h>
#include <string.h>

#include "internal.h"

enum {
    L2_CACHE_SIZE = 19,
    MAX_GRID_DIM_X = 29,
    MAX_GRID_DIM_Y = 30,
    MAX_GRID_DIM_Z = 31,
    MAX_THREADS_PER_BLOCK = 56,
    MAX_THREADS_PER_MULTIPROCESSOR = 57,
    MULTIPROCESSOR_COUNT = 63,
    MAX_SHARED_MEMORY_PER_BLOCK = 74,
    WARP_SIZE = 87,
    MEMORY_POOLS_SUPPORTED = 88,
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 10002,
};
enum { MEMCPY_DEFAULT = 4 };

// hipDeviceProp_t as of HIP 5. HIP 6 gave its new layout a new symbol, and keeps this one under the bare name.
typedef struct Properties {
    _Alignas(8) char before[396];
    char arch[256];   // "gfx90a:sramecc+:xnack-"
    char after[1396]; // 140 bytes, and room to spare
} Properties;

typedef struct Hip {
    const char *(*error_string)(int result);
    int (*take_last_error)(void);
    int (*properties)(Properties *properties, int device);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*copy)(void *dst, const void *src, size_t bytes, int kind, void *stream);
    int (*module_load)(void **module, const void *image);
} Hip;

static const Symbol symbols[] = {
    {"hipGetErrorString", offsetof(Hip, error_string)},    {"hipGetLastError", offsetof(Hip, take_last_error)},
    {"hipGetDeviceProperties", offsetof(Hip, properties)}, {"hipGetDevice", offsetof(Hip, get_device)},
    {"hipSetDevice", offsetof(Hip, set_device)},           {"hipMemcpyAsync", offsetof(Hip, copy)},
    {"hipModuleLoadData", offsetof(Hip, module_load)},     {0},
};

static void *open_library(int flags) {
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !library; i++)
        library = dlopen(names[i], flags);
    return library;
}

// The copy that the program has loaded comes first: its streams and memory mean nothing to another.
static ruda_status load(ruda_device *device, int *count) {
    void *library = open_library(RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = open_library(RTLD_LAZY);
    if (!library)
        return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no HIP device: ROCm could not be loaded (%s).", dlerror());
    return ruda_gpu_load(device, library, sizeof(Hip), symbols, count);
}

static ruda_status describe_target(ruda_device *device) {
    const Hip *hip = device->vendor;
    Properties properties = {0};
    TRY(ruda_check(device, hip->properties(&properties, device->ordinal), "read the architecture"));
    snprintf(device->info.target, sizeof device->info.target, "%.*s", (int)strcspn(properties.arch, ":"),
             properties.arch);
    return RUDA_OK;
}

static ruda_status describe(ruda_device *device) {
    ruda_device_info *info = &device->info;
    uint64_t has_pools = 0;
    const Attribute attributes[] = {
        {MEMORY_POOLS_SUPPORTED, &has_pools},
        {WARP_SIZE, &info->plane_dim},
        {MULTIPROCESSOR_COUNT, &info->multiprocessors},
        {L2_CACHE_SIZE, &info->l2_bytes},
        {MAX_THREADS_PER_BLOCK, &info->max_units_per_ruda},
        {MAX_THREADS_PER_MULTIPROCESSOR, &info->max_units_per_multiprocessor},
        {MAX_SHARED_MEMORY_PER_BLOCK, &info->max_shared_bytes},
        {MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &info->shared_bytes_per_multiprocessor},
        {MAX_GRID_DIM_X, &device->max_ruda_count[0]},
        {MAX_GRID_DIM_Y, &device->max_ruda_count[1]},
        {MAX_GRID_DIM_Z, &device->max_ruda_count[2]},
        {0},
    };
    TRY(ruda_gpu_describe(device, attributes));
    device->has_pools = has_pools;
    device->max_units_per_axis = UINT32_MAX; // a dispatch packet counts units, not rudas, in 32 bits
    return describe_target(device);
}

// HIP has no context to hold on to.
static ruda_status attach(ruda_device *device) {
    (void)device;
    return RUDA_OK;
}

static void detach(ruda_device *device) {
    (void)device;
}

static int enter(ruda_device *device, Scope *scope) {
    const Hip *hip = device->vendor;
    int result = hip->get_device(&scope->previous_device);
    if (result != RESULT_OK || scope->previous_device == device->ordinal)
        return result;
    result = hip->set_device(device->ordinal);
    scope->switched = result == RESULT_OK;
    return result;
}

static void leave(ruda_device *device, const Scope *scope) {
    const Hip *hip = device->vendor;
    hip->set_device(scope->previous_device);
}

static int copy(ruda_device *device, void *dst, const void *src, size_t bytes, void *stream) {
    const Hip *hip = device->vendor;
    return hip->copy(dst, src, bytes, MEMCPY_DEFAULT, stream);
}

static int launch(ruda_device *device, ruda_function *function, const Launch *launch, void *stream) {
    void *const end_marker = (void *)3; // CUDA's is 0
    return ruda_gpu_launch(device, function->handle, launch, stream, end_marker);
}

// Also takes the error off HIP's own record, where the program would mistake it for one of its own.
static const char *explain(ruda_device *device, int result) {
    const Hip *hip = device->vendor;
    hip->take_last_error();
    return hip->error_string(result);
}

static ruda_status load_image(ruda_device *device, const char *image, const char *what, void **module) {
    const Hip *hip = device->vendor;
    ruda_status status = ruda_check(device, hip->module_load(module, image), "load `%s`", what);
    return status == RUDA_ERROR_DRIVER ? RUDA_ERROR_BAD_MODULE : status;
}

const Driver ruda_hip_driver = {
    .name = "hip",
    .title = "HIP",
    .kind = RUDA_TARGET_HIP,
    .load = load,
    .describe = describe,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .leave = leave,
    .copy = copy,
    .launch = launch,
    .explain = explain,
    .load_image = load_image,
};
