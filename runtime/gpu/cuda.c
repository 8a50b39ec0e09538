// NVIDIA devices, through the CUDA driver API and the device's primary context, which the CUDA runtime uses too.
//
// The numbers and signatures are those of cuda.h, which the build does not need.
#include <dlfcn.h>
#include <string.h>

#include "internal.h"

enum {
    MAX_THREADS_PER_BLOCK = 1,
    MAX_GRID_DIM_X = 5,
    MAX_GRID_DIM_Y = 6,
    MAX_GRID_DIM_Z = 7,
    WARP_SIZE = 10,
    MULTIPROCESSOR_COUNT = 16,
    L2_CACHE_SIZE = 38,
    MAX_THREADS_PER_MULTIPROCESSOR = 39,
    COMPUTE_CAPABILITY_MAJOR = 75,
    COMPUTE_CAPABILITY_MINOR = 76,
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    MEMORY_POOLS_SUPPORTED = 115,
};
enum { MAX_DYNAMIC_SHARED_SIZE_BYTES = 8 };
enum { JIT_ERROR_LOG_BUFFER = 5, JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6 };
enum { USER_OBJECT_NO_DESTRUCTOR_SYNC = 1, GRAPH_USER_OBJECT_MOVE = 1 };
enum { ERROR_STUB_LIBRARY = 34, ERROR_UNSUPPORTED_PTX_VERSION = 222 };
enum { DEFAULT_SHARED_BYTES = 48 << 10 };
enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6 };

typedef struct LaunchAttribute {
    int id;
    _Alignas(8) int value[16];
} LaunchAttribute;

typedef struct LaunchConfig {
    ruda_dim3 count, dim;
    unsigned shared_bytes;
    void *stream;
    LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

typedef struct Cuda {
    int (*error_string)(int result, const char **text);
    int (*driver_version)(int *version);
    int (*context_retain)(void **context, int device);
    int (*context_release)(int device);
    int (*context_current)(void **context);
    int (*context_push)(void *context);
    int (*context_pop)(void **context);
    int (*copy)(void *dst, const void *src, size_t bytes, void *stream);
    int (*module_load)(void **module, const void *image, unsigned option_count, int *options, void **values);
    int (*function_set_attribute)(void *function, int attribute, int value);
    int (*object_create)(void **object, void *argument, void (*destroy)(void), unsigned references, unsigned flags);
    int (*graph_retain)(void *graph, void *object, unsigned references, unsigned flags);
    int (*encode_tiled)(void *descriptor, int type, uint32_t rank, void *data, const uint64_t *shape,
                        const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,
                        int swizzle, int prefetch, int fill); // this and the next are NULL before CUDA 12
    int (*encode_im2col)(void *descriptor, int type, uint32_t rank, void *data, const uint64_t *shape,
                         const uint64_t *strides, const int *lower, const int *upper, uint32_t channels,
                         uint32_t pixels, const uint32_t *steps, int interleave, int swizzle, int prefetch, int fill);
    int (*launch_with)(const LaunchConfig *config, void *function, void **params, void **extra); // NULL before 11.8
    void *context;
} Cuda;

static const Symbol symbols[] = {
    {"cuGetErrorString", offsetof(Cuda, error_string)},
    {"cuDriverGetVersion", offsetof(Cuda, driver_version)},
    {"cuDevicePrimaryCtxRetain", offsetof(Cuda, context_retain)},
    {"cuDevicePrimaryCtxRelease_v2", offsetof(Cuda, context_release)},
    {"cuCtxGetCurrent", offsetof(Cuda, context_current)},
    {"cuCtxPushCurrent_v2", offsetof(Cuda, context_push)},
    {"cuCtxPopCurrent_v2", offsetof(Cuda, context_pop)},
    {"cuMemcpyAsync", offsetof(Cuda, copy)},
    {"cuModuleLoadDataEx", offsetof(Cuda, module_load)},
    {"cuFuncSetAttribute", offsetof(Cuda, function_set_attribute)},
    {"cuUserObjectCreate", offsetof(Cuda, object_create)},
    {"cuGraphRetainUserObject", offsetof(Cuda, graph_retain)},
    {0},
};

static ruda_status load(ruda_device *device, int *count) {
    static const char name[] = "libcuda.so.1";
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return ruda_gpu_not_loaded(device->driver, name, dlerror());
    TRY(ruda_gpu_load(device, library, sizeof(Cuda), symbols, count));
    *(void **)&((Cuda *)device->vendor)->encode_tiled = dlsym(library, "cuTensorMapEncodeTiled");
    *(void **)&((Cuda *)device->vendor)->encode_im2col = dlsym(library, "cuTensorMapEncodeIm2col");
    *(void **)&((Cuda *)device->vendor)->launch_with = dlsym(library, "cuLaunchKernelEx");
    return RUDA_OK;
}

static ruda_status describe(ruda_device *device) {
    ruda_device_info *info = &device->info;
    uint64_t major = 0, minor = 0, has_pools = 0;
    const Attribute attributes[] = {
        {COMPUTE_CAPABILITY_MAJOR, &major},
        {COMPUTE_CAPABILITY_MINOR, &minor},
        {MEMORY_POOLS_SUPPORTED, &has_pools},
        {WARP_SIZE, &info->plane_dim},
        {MULTIPROCESSOR_COUNT, &info->multiprocessors},
        {L2_CACHE_SIZE, &info->l2_bytes},
        {MAX_THREADS_PER_BLOCK, &info->max_units_per_ruda},
        {MAX_THREADS_PER_MULTIPROCESSOR, &info->max_units_per_multiprocessor},
        {MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &info->max_shared_bytes},
        {MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &info->shared_bytes_per_multiprocessor},
        {MAX_GRID_DIM_X, &device->max_ruda_count[0]},
        {MAX_GRID_DIM_Y, &device->max_ruda_count[1]},
        {MAX_GRID_DIM_Z, &device->max_ruda_count[2]},
        {0},
    };
    TRY(ruda_gpu_describe(device, attributes));
    device->arch = (uint32_t)(10 * major + minor);
    device->has_pools = has_pools;
    snprintf(info->target, sizeof info->target, "sm_%u", device->arch);
    return RUDA_OK;
}

// Programmatic dependent launch. CUDA 12.3 is the first whose graphs can capture it.
static ruda_status decide_overlap(ruda_device *device) {
    enum { FIRST_DRIVER = 12030 };
    const Cuda *cuda = device->vendor;
    int version = 0;
    bool is_wanted = true;
    TRY(ruda_check(device, cuda->driver_version(&version), "read the driver's version"));
    TRY(ruda_switch_from_environment("RUDA_OVERLAP", &is_wanted));
    device->overlaps = is_wanted && cuda->launch_with && version >= FIRST_DRIVER;
    return RUDA_OK;
}

static ruda_status attach(ruda_device *device) {
    Cuda *cuda = device->vendor;
    TRY(decide_overlap(device));
    return ruda_check(device, cuda->context_retain(&cuda->context, device->handle), "start the primary context");
}

static void detach(ruda_device *device) {
    const Cuda *cuda = device->vendor;
    cuda->context_release(device->handle);
}

// The type matters only for its size, and for the NaN that may fill the outside.
static int map_type(const TensorMap *map) {
    static const int floats[RUDA_OPAQUE] = {[RUDA_F16] = 6, [RUDA_F32] = 7, [RUDA_F64] = 8, [RUDA_BF16] = 9};
    static const int integers[] = {[1] = 0, [2] = 1, [4] = 2, [8] = 4};
    return floats[map->dtype] ? floats[map->dtype] : integers[map->element_bytes];
}

static int encode_map(ruda_device *device, TensorMap *map) {
    const Cuda *cuda = device->vendor;
    if (!cuda->encode_tiled || !cuda->encode_im2col)
        return RESULT_NOT_FOUND;
    int swizzle = __builtin_ffs((int)map->swizzle / 32), prefetch = __builtin_ffs((int)map->prefetch / 64);
    int interleave = (int)map->interleave / 16;
    if (!map->pixels)
        return cuda->encode_tiled(map->descriptor, map_type(map), map->rank, map->data, map->shape, map->strides + 1,
                                  map->box, map->steps, interleave, swizzle, prefetch, (int)map->fills_nan);
    int first_image_axis = interleave ? 0 : 1;
    uint32_t channels = interleave ? map->interleave / map->element_bytes : map->box[0];
    return cuda->encode_im2col(map->descriptor, map_type(map), map->rank, map->data, map->shape, map->strides + 1,
                               map->lower + first_image_axis, map->upper + first_image_axis, channels, map->pixels,
                               map->steps, interleave, swizzle, prefetch, (int)map->fills_nan);
}

static int enter(ruda_device *device, Scope *scope) {
    const Cuda *cuda = device->vendor;
    void *current = NULL;
    int result = cuda->context_current(&current);
    if (result != RESULT_OK || current == cuda->context)
        return result;
    result = cuda->context_push(cuda->context);
    scope->switched = result == RESULT_OK;
    return result;
}

static void leave(ruda_device *device, const Scope *scope) {
    (void)scope;
    const Cuda *cuda = device->vendor;
    void *ours;
    cuda->context_pop(&ours);
}

static int copy(ruda_device *device, void *dst, const void *src, size_t bytes, void *stream) {
    const Cuda *cuda = device->vendor;
    return cuda->copy(dst, src, bytes, stream);
}

// Asks for all that the device has, so that it is done once, and threads cannot lower each other's limit.
static int allow_large_shared(ruda_device *device, ruda_function *function) {
    const Cuda *cuda = device->vendor;
    int dynamic = (int)(device->info.max_shared_bytes - function->static_shared_bytes);
    int result = cuda->function_set_attribute(function->handle, MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic);
    if (result == RESULT_OK)
        function->has_large_shared = true;
    return result;
}

static int launch_overlapping(const Cuda *cuda, void *function, const Launch *launch, void *stream) {
    LaunchAttribute overlap = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
    LaunchConfig config = {launch->count, launch->dim, launch->shared_bytes, stream, &overlap, 1};
    size_t size = launch->size;
    return cuda->launch_with(&config, function, NULL, ARGUMENT_BUFFER(launch->args, &size, NULL));
}

static int launch(ruda_device *device, ruda_function *function, const Launch *launch, void *stream) {
    if (function->static_shared_bytes + launch->shared_bytes > DEFAULT_SHARED_BYTES && !function->has_large_shared) {
        int result = allow_large_shared(device, function);
        if (result != RESULT_OK)
            return result;
    }
    if (function->overlaps)
        return launch_overlapping(device->vendor, function->handle, launch, stream);
    return ruda_gpu_launch(device, function->handle, launch, stream, NULL);
}

// A user object dies with the last graph, copy or replay that holds it. Its destructor is libc's own sem_post, since
// this library may have been unloaded by then.
static bool watch_capture(ruda_device *device, void *stream, sem_t *ended) {
    const Cuda *cuda = device->vendor;
    int state;
    void *graph = NULL, *object;
    if (device->api.capture_info(stream, &state, NULL, (void *)&graph, NULL, NULL) != RESULT_OK || !graph ||
        cuda->object_create(&object, ended, (void (*)(void))sem_post, 1, USER_OBJECT_NO_DESTRUCTOR_SYNC) != RESULT_OK)
        return false;
    // If the graph will not take it, the object stays alive: its death would free memory that the graph uses.
    cuda->graph_retain(graph, object, 1, GRAPH_USER_OBJECT_MOVE);
    return true;
}

static const char *explain(ruda_device *device, int result) {
    const Cuda *cuda = device->vendor;
    const char *text = NULL;
    if (cuda->error_string)
        cuda->error_string(result, &text);
    return text ? text : "unknown error";
}

// The toolkit's stub is for linking on machines that have no driver.
static bool means_no_card(int result) {
    return result == ERROR_STUB_LIBRARY;
}

static ruda_status ptx_too_new(ruda_device *device, const char *version, const char *what) {
    const Cuda *cuda = device->vendor;
    int driver = 0;
    cuda->driver_version(&driver);
    version += strspn(version, " \t");
    return ruda_fail(
        RUDA_ERROR_BAD_MODULE,
        "Could not load `%s` on %s: it needs PTX version %.*s, which this driver, for CUDA %d.%d, does not "
        "know. Update the NVIDIA driver.",
        what, device->info.name, (int)strspn(version, "0123456789."), version, driver / 1000, driver % 1000 / 10);
}

static ruda_status load_image(ruda_device *device, const char *image, const char *what, void **module) {
    const Cuda *cuda = device->vendor;
    char log[ERROR_BYTES / 2] = "";
    int options[] = {JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)}; // NOLINT(performance-no-int-to-ptr): as the driver takes it
    int result = cuda->module_load(module, image, COUNT_OF(options), options, values);

    static const char directive[] = ".version";
    const char *version = result == ERROR_UNSUPPORTED_PTX_VERSION ? strstr(image, directive) : NULL;
    if (version)
        return ptx_too_new(device, version + strlen(directive), what);
    ruda_status status = ruda_check(device, result, "load `%s`", what);
    if (status != RUDA_ERROR_DRIVER)
        return status;
    return ruda_fail(RUDA_ERROR_BAD_MODULE, "%s%s%s", ruda_last_error(), log[0] ? " " : "", log);
}

const Driver ruda_cuda_driver = {
    .name = "cuda",
    .title = "CUDA",
    .kind = RUDA_TARGET_CUDA,
    .load = load,
    .describe = describe,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .leave = leave,
    .copy = copy,
    .encode_map = encode_map,
    .launch = launch,
    .explain = explain,
    .means_no_card = means_no_card,
    .watch_capture = watch_capture,
    .load_image = load_image,
};
