// AMD devices, through HIP.
//
// The numbers and signatures are those of hip_runtime_api.h, which the build does not need.
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 10002,
};
enum { MEMCPY_DEFAULT = 4, ERROR_INVALID_DEVICE = 101 };

// HIP_VERSION. Before 6.1, HIP has no relaxed graph capture, nor tells a kernel the size of its dynamic shared memory.
enum { VERSION_MAJOR = 10000000, VERSION_MINOR = 100000, FIRST_VERSION = (6 * VERSION_MAJOR) + VERSION_MINOR };

// hipDeviceProp_t as of HIP 5. HIP 6 gave its new layout a new symbol, and keeps this one under the bare name.
typedef struct Properties {
    _Alignas(8) char before[396];
    char arch[256];   // "gfx90a:sramecc+:xnack-"
    char after[1396]; // 140 bytes, and room to spare
} Properties;

typedef struct Hip {
    const char *(*error_string)(int result);
    int (*take_last_error)(void);
    int (*version)(int *version);
    int (*properties)(Properties *properties, int device);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*copy)(void *dst, const void *src, size_t bytes, int kind, void *stream);
    int (*module_load)(void **module, const void *image);
} Hip;

static const Symbol symbols[] = {
    {"hipGetErrorString", offsetof(Hip, error_string)},
    {"hipGetLastError", offsetof(Hip, take_last_error)},
    {"hipGetDeviceProperties", offsetof(Hip, properties)},
    {"hipGetDevice", offsetof(Hip, get_device)},
    {"hipSetDevice", offsetof(Hip, set_device)},
    {"hipMemcpyAsync", offsetof(Hip, copy)},
    {"hipModuleLoadData", offsetof(Hip, module_load)},
    {"hipRuntimeGetVersion", offsetof(Hip, version)},
    {0},
};

// The last two are too old, unless the bare name leads to a later one, but are opened in order to say so.
static const char *const library_names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                                            "libamdhip64.so.5"};

typedef struct Search {
    void *library;
    char problem[ERROR_BYTES / 2]; // with the first file that was there and did not load, or else the last name
    bool is_broken;
} Search;

static void try_file(Search *search, const char *file) {
    if (!search->library)
        search->library = dlopen(file, RTLD_LAZY);
    if (search->library || search->is_broken)
        return;
    snprintf(search->problem, sizeof search->problem, "%s", dlerror());
    search->is_broken = file[0] == '/' || strncmp(search->problem, file, strlen(file)) != 0;
}

static void try_prefix(Search *search, const char *prefix, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib/%s", prefix, name);
    if (access(path, F_OK) == 0)
        try_file(search, path);
}

// ROCm's packages do not put it on the loader's path. Several releases lie side by side as /opt/rocm-VERSION.
static void try_name(Search *search, const char *name) {
    try_file(search, name);
    const char *chosen = secure_getenv("ROCM_PATH");
    if (chosen && chosen[0])
        try_prefix(search, chosen, name);
    try_prefix(search, "/opt/rocm", name);
    glob_t releases;
    if (search->library || glob("/opt/rocm-*", 0, NULL, &releases) != 0)
        return;
    for (size_t i = releases.gl_pathc; i-- > 0;)
        try_prefix(search, releases.gl_pathv[i], name);
    globfree(&releases);
}

// The copy that the program has loaded comes first: its streams and memory mean nothing to another.
static ruda_status open_library(const Driver *driver, void **library) {
    Search search = {0};
    for (size_t i = 0; i < COUNT_OF(library_names) && !search.library; i++)
        search.library = dlopen(library_names[i], RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; i < COUNT_OF(library_names) && !search.library; i++)
        try_name(&search, library_names[i]);
    *library = search.library;
    if (search.library)
        return RUDA_OK;
    if (search.is_broken)
        return ruda_gpu_not_loaded(driver, library_names[0], search.problem);
    return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no HIP device: libamdhip64.so is not on the loader's path, nor "
                                           "under $ROCM_PATH or /opt/rocm.");
}

static ruda_status load(ruda_device *device, int *count) {
    void *library;
    TRY(open_library(device->driver, &library));
    TRY(ruda_gpu_load(device, library, sizeof(Hip), symbols, count));
    const Hip *hip = device->vendor;
    int version = 0;
    TRY(ruda_check(device, hip->version(&version), "read the driver's version"));
    if (version >= FIRST_VERSION)
        return RUDA_OK;
    return ruda_fail(RUDA_ERROR_DRIVER,
                     "The HIP driver is too old: it is of ROCm %d.%d, and 6.1 is needed. " DO_WITHOUT,
                     version / VERSION_MAJOR, version % VERSION_MAJOR / VERSION_MINOR);
}

// HIP gives this one code whenever it cannot start. The kernel makes /dev/kfd only for a card.
static bool means_no_card(int result) {
    return result == ERROR_INVALID_DEVICE && access("/dev/kfd", F_OK) != 0;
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
    const Attribute attributes[] = {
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
    if (!hip->take_last_error || !hip->error_string)
        return "unknown error";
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
    .means_no_card = means_no_card,
    .load_image = load_image,
};
