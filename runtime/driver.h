// The one interface behind which CUDA, HIP and the CPU lie.
//
// HIP copies most of CUDA's driver API, signatures and result codes included. That common part is `Api`, which a GPU
// fills straight from its library and the CPU with functions of its own. `Driver` holds what differs.
#ifndef RUDA_DRIVER_H
#define RUDA_DRIVER_H

#include <semaphore.h>
#include <stdbool.h>

#include "ruda/module.h"

// Values that CUDA and HIP agree on.
enum {
    RESULT_OK = 0,
    RESULT_OUT_OF_MEMORY = 2,
    RESULT_NO_DEVICE = 100,
    RESULT_NOT_FOUND = 500,
    RESULT_NOT_READY = 600
};
enum { STREAM_BLOCKING = 0, STREAM_NON_BLOCKING = 1 };
enum { CAPTURE_STATUS_NONE = 0, CAPTURE_MODE_RELAXED = 2 };
enum { HOST_PORTABLE = 1, HOST_MAPPED = 2 };
enum { FUNCTION_MAX_UNITS = 0, FUNCTION_SHARED_BYTES = 1 };

typedef struct Api {
    int (*alloc)(void **out, size_t bytes);
    int (*free)(void *memory);
    int (*alloc_async)(void **out, size_t bytes, void *stream);
    int (*free_async)(void *memory, void *stream);
    int (*host_alloc)(void **out, size_t bytes, unsigned flags);
    int (*host_free)(void *memory);
    int (*fill)(void *dst, unsigned char byte, size_t bytes, void *stream);
    int (*upload)(void *dst, const void *src, size_t bytes, void *stream);
    int (*download)(void *dst, const void *src, size_t bytes, void *stream);

    int (*device_sync)(void);
    int (*stream_create)(void **out, unsigned flags);
    int (*stream_destroy)(void *stream);
    int (*stream_sync)(void *stream);
    int (*stream_wait)(void *stream, void *event, unsigned flags);
    int (*capture_info)(void *stream, int *status, uint64_t *id, void *graph, void *nodes, size_t *node_count);
    int (*exchange_capture_mode)(int *mode);

    int (*event_create)(void **out, unsigned flags);
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    int (*event_sync)(void *event);
    int (*event_elapsed)(float *milliseconds, void *start, void *end);

    // The CPU, which loads nothing, leaves the rest NULL.
    int (*init)(unsigned flags);
    int (*device_count)(int *count);
    int (*device_get)(int *handle, int ordinal);
    int (*device_model)(char *name, int size, int handle);
    int (*device_memory)(size_t *bytes, int handle);
    int (*device_attribute)(int *value, int attribute, int handle);
    int (*module_unload)(void *module);
    int (*module_function)(void **out, void *module, const char *name);
    int (*function_attribute)(int *value, int attribute, void *function);
    int (*launch)(void *function, unsigned count_x, unsigned count_y, unsigned count_z, unsigned dim_x, unsigned dim_y,
                  unsigned dim_z, unsigned shared_bytes, void *stream, void **params, void **extra);
} Api;

// What a thread was doing before it entered a device, to be put back when it leaves.
typedef struct Scope {
    bool switched, relaxed;
    int previous_device, capture_mode;
} Scope;

// A launch whose shape is known to be within the device's limits.
typedef struct Launch {
    ruda_dim3 count, dim;
    uint32_t shared_bytes;
    const void *args;
    size_t size;
    ruda_cpu_entry cpu_entry; // NULL on a GPU
} Launch;

// A tensor map as `std::tensor_map` reads it. Axes run from the innermost, as in CUDA, and strides count bytes.
enum { MAP_MAX_RANK = 5 };

typedef struct TensorMap {
    _Alignas(64) uint64_t descriptor[16];
    void *data;
    uint64_t bytes;
    uint64_t shape[MAP_MAX_RANK], strides[MAP_MAX_RANK];
    uint32_t box[MAP_MAX_RANK], steps[MAP_MAX_RANK];
    uint32_t rank, element_bytes, box_len, swizzle, prefetch, fills_nan, interleave, pixels;
    int32_t lower[MAP_MAX_RANK], upper[MAP_MAX_RANK];
    ruda_dtype dtype;
} TensorMap;

typedef struct Driver {
    const char *name;  // "cuda"
    const char *title; // "CUDA"
    uint32_t kind;     // RUDA_TARGET_*

    // Fills the device's `api` and counts the driver's devices. RUDA_ERROR_NO_DEVICE says why there is none.
    ruda_status (*load)(ruda_device *device, int *count);
    // Fills in what device number `ordinal` is, without starting it.
    ruda_status (*describe)(ruda_device *device);
    ruda_status (*attach)(ruda_device *device);
    void (*detach)(ruda_device *device);

    // These return the driver's results.
    int (*enter)(ruda_device *device, Scope *scope);
    void (*leave)(ruda_device *device, const Scope *scope); // only if `switched`
    int (*copy)(ruda_device *device, void *dst, const void *src, size_t bytes, void *stream);
    int (*encode_map)(ruda_device *device, TensorMap *map); // fills in the descriptor; NULL if none is needed
    int (*launch)(ruda_device *device, ruda_function *function, const Launch *launch, void *stream);
    const char *(*explain)(ruda_device *device, int result);
    bool (*means_no_card)(int result); // of a GPU driver that does not start, beside RESULT_NO_DEVICE

    // May be NULL. If it returns true, `ended` is posted when the graph that the stream is capturing can run no more.
    bool (*watch_capture)(ruda_device *device, void *stream, sem_t *ended);

    // NULL on the CPU. The image ends with a NUL and outlives the module.
    ruda_status (*load_image)(ruda_device *device, const char *image, const char *what, void **module);
} Driver;

extern const Driver ruda_cuda_driver, ruda_hip_driver, ruda_cpu_driver;

// gpu.c: what CUDA and HIP share.

typedef struct Symbol {
    const char *name;
    size_t offset; // of a function pointer in a table
} Symbol;

typedef struct Attribute {
    int id;
    uint64_t *value;
} Attribute;

// A launch's `extra`, which passes all the arguments as one buffer.
#define ARGUMENT_BUFFER(args, size, end_marker) ((void *[]){(void *)1, (void *)(args), (void *)2, size, end_marker})

// How the message about a broken driver ends.
#define DO_WITHOUT "Repair or update it, or set RUDA_DEVICE=cpu to do without."

// The status for a library that dlopen refused with `problem`: only one that is absent means that there is no
// device.
ruda_status ruda_gpu_not_loaded(const Driver *driver, const char *name, const char *problem);
// Fills the device's `api`, and a new `vendor` of `vendor_size` bytes with `symbols`, then starts the driver.
ruda_status ruda_gpu_load(ruda_device *device, void *library, size_t vendor_size, const Symbol *symbols, int *count);
// Finds the device's handle, model and memory, and reads `attributes`. Both lists end with a row of zeros.
ruda_status ruda_gpu_describe(ruda_device *device, const Attribute *attributes);
int ruda_gpu_launch(ruda_device *device, void *function, const Launch *launch, void *stream, void *end_marker);

// target.c: which of a module's targets a device takes.

// Fails, with advice, if it can run none.
ruda_status ruda_target_choose(const ruda_device *device, const ruda_module *module, uint32_t *index);

// order.c: the order in which the CPU starts rudas.

typedef enum { ORDER_RISING, ORDER_REVERSE, ORDER_RANDOM } StartOrder;

// The ruda that starts at `turn`. Each `seed` gives another random order.
uint64_t ruda_order_at(StartOrder order, uint64_t turn, uint64_t rudas, uint64_t seed);

// settings.c

typedef struct {
    unsigned threads, level; // RUDA_LEVEL_*
    StartOrder order;
} CpuSettings;

ruda_status ruda_cpu_settings(CpuSettings *settings);

// workers.c: the CPU's threads.

typedef struct Pool Pool;

enum { SHARED_ALIGNMENT = 1024 };
Pool *ruda_pool_create(CpuSettings settings, size_t shared_bytes);
void ruda_pool_destroy(Pool *pool);
// Returns when every ruda has run, or false when memory ran out.
bool ruda_pool_run(Pool *pool, ruda_function *function, const Launch *launch);

#endif
