/* libruda: devices, streams and memory for programs that call kernels compiled by rudac. See ruda(3).
 *
 * Any thread may call any function. A function that fails returns a status other than RUDA_OK and leaves a sentence
 * for ruda_last_error and ruda_stream_error. Device pointers are the vendor's own; on the CPU any pointer will do. */
#ifndef RUDA_RUNTIME_H
#define RUDA_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define RUDA_API __attribute__((visibility("default")))
#else
#define RUDA_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses and dtypes keep their values in every release. */
typedef int32_t ruda_status;
enum {
    RUDA_OK = 0,
    RUDA_ERROR_INVALID_ARGUMENT = 1,
    RUDA_ERROR_KERNEL_FAULT = 2, /* a check failed in .rk code; the device stays usable */
    RUDA_ERROR_UNSUPPORTED = 3,
    RUDA_ERROR_OUT_OF_MEMORY = 4,
    RUDA_ERROR_NO_DEVICE = 5,
    RUDA_ERROR_NO_TARGET = 6,  /* the object holds no code that this device can run */
    RUDA_ERROR_BAD_MODULE = 7, /* a damaged image, or one too new for this runtime or driver */
    RUDA_ERROR_TOO_MANY_RUDAS = 8,
    RUDA_ERROR_TOO_MANY_UNITS = 9,
    RUDA_ERROR_TOO_MUCH_SHARED_MEMORY = 10,
    RUDA_ERROR_DRIVER = 11,
    RUDA_ERROR_IO = 12,
    RUDA_NOT_READY = 13 /* ruda_event_query: not an error, and leaves no sentence */
};

typedef int32_t ruda_dtype;
enum {
    RUDA_BOOL = 1,
    RUDA_I8 = 2,
    RUDA_I16 = 3,
    RUDA_I32 = 4,
    RUDA_I64 = 5,
    RUDA_U8 = 6,
    RUDA_U16 = 7,
    RUDA_U32 = 8,
    RUDA_U64 = 9,
    RUDA_F16 = 10,
    RUDA_BF16 = 11,
    RUDA_F32 = 12,
    RUDA_F64 = 13,
    RUDA_E4M3 = 14,
    RUDA_E5M2 = 15,
    RUDA_E2M3 = 16, /* the 6-bit and 4-bit floats lie low in a byte */
    RUDA_E3M2 = 17,
    RUDA_E2M1 = 18,
    RUDA_E2M1X2 = 19, /* two to a byte, the first in the low half */
    RUDA_UE8M0 = 20,
    RUDA_OPAQUE = 21 /* structs: the kernel knows their size */
};

enum { RUDA_MAX_RANK = 8 };

typedef struct ruda_device ruda_device;
typedef struct ruda_stream ruda_stream;
typedef struct ruda_event ruda_event;
typedef struct ruda_program ruda_program;
typedef struct ruda_function ruda_function;

typedef struct ruda_dim3 {
    uint32_t x, y, z;
} ruda_dim3;

/* `count` rudas (thread blocks) of `dim` units (threads), each ruda with `shared_bytes` of dynamic shared memory. */
typedef struct ruda_grid {
    ruda_dim3 count, dim;
    size_t shared_bytes;
} ruda_grid;

/* `data` addresses coordinate zero. Strides count elements, and may be zero or negative. */
typedef struct ruda_tensor {
    void *data;
    ruda_dtype dtype;
    int32_t rank;
    int64_t shape[RUDA_MAX_RANK], strides[RUDA_MAX_RANK];
} ruda_tensor;

/* A tensor as a kernel receives it. In a struct passed to a stub, set `tensor`: the stub works out the rest. */
typedef struct ruda_tensor_arg {
    ruda_tensor tensor;
    int64_t first; /* the lowest element offset, at most 0 */
    uint64_t span; /* the number of elements from there to the highest; 0 if the tensor is empty */
} ruda_tensor_arg;

typedef struct ruda_device_info {
    char name[16];   /* for ruda_device_open */
    char target[32]; /* for rudac --target */
    char model[256];
    uint64_t memory_bytes, l2_bytes;
    uint64_t plane_dim, multiprocessors;
    uint64_t max_units_per_ruda, max_units_per_multiprocessor;
    uint64_t max_shared_bytes, shared_bytes_per_multiprocessor;
    uint64_t max_ruda_count[3];
    uint64_t reserved[8];
} ruda_device_info;

/* Devices. A name is "cuda:N", "hip:N", "cpu", "cpu:32" or "cpu:64"; NULL means $RUDA_DEVICE, else the best.
 * ruda_device_list counts them all, and describes the first `capacity`, best first. */
RUDA_API ruda_status ruda_device_list(ruda_device_info *infos, size_t capacity, size_t *count);
RUDA_API ruda_status ruda_device_open(const char *name, ruda_device **out);
RUDA_API void ruda_device_close(ruda_device *device);
RUDA_API const ruda_device_info *ruda_device_describe(ruda_device *device);
RUDA_API int ruda_device_has(ruda_device *device, const char *feature); /* one of those in ruda/features.h */
RUDA_API ruda_stream *ruda_device_stream(ruda_device *device);

/* Returns `run(argument)`, called while the device is this thread's current one: for calling CUDA or HIP libraries. */
RUDA_API ruda_status ruda_device_with(ruda_device *device, ruda_status (*run)(void *argument), void *argument);

/* Tuning. Host fns then take their choices from the file at `path`, which may be NULL or not yet exist. With
 * RUDA_TUNE_MEASURE they time those that it lacks, and add them. A device starts with $RUDA_TUNE_FILE and $RUDA_TUNE.
 */
enum { RUDA_TUNE_MEASURE = 1 };
RUDA_API ruda_status ruda_device_tune(ruda_device *device, const char *path, unsigned flags);

/* Streams. `native` is a CUstream or a hipStream_t, NULL being their default stream. It stays the caller's, who
 * destroys it only after ruda_stream_release. */
RUDA_API ruda_status ruda_stream_create(ruda_device *device, ruda_stream **out);
RUDA_API ruda_status ruda_stream_wrap(ruda_device *device, void *native, ruda_stream **out);
RUDA_API void ruda_stream_release(ruda_stream *stream);
RUDA_API void *ruda_stream_native(ruda_stream *stream);
RUDA_API ruda_device *ruda_stream_device(ruda_stream *stream);
RUDA_API ruda_status ruda_stream_trim(ruda_stream *stream); /* gives back the scratch memory kept for host fns */
RUDA_API ruda_status ruda_sync(ruda_stream *stream);
RUDA_API ruda_status ruda_stream_status(ruda_stream *stream); /* any fault so far, without waiting */
/* The same, but leaves the fault to be reported again. It does not even wait for a call on another thread. */
RUDA_API ruda_status ruda_stream_peek(ruda_stream *stream);

/* Events mark a point in a stream. ruda_stream_wait holds the stream's later work until then, but not the host.
 * ruda_event_sync and ruda_event_elapsed report a fault of the stream on which the event was recorded. */
RUDA_API ruda_status ruda_event_create(ruda_device *device, ruda_event **out);
RUDA_API void ruda_event_destroy(ruda_event *event);
RUDA_API ruda_status ruda_event_record(ruda_stream *stream, ruda_event *event);
RUDA_API ruda_status ruda_stream_wait(ruda_stream *stream, ruda_event *event);
RUDA_API ruda_status ruda_event_query(ruda_event *event);
RUDA_API ruda_status ruda_event_sync(ruda_event *event);
RUDA_API ruda_status ruda_event_elapsed(ruda_event *start, ruda_event *end, double *seconds); /* waits for both */

/* Memory, in stream order. On return ruda_upload's `src` can be reused and ruda_download's `dst` is filled. */
RUDA_API ruda_status ruda_alloc(ruda_stream *stream, size_t bytes, void **out);
RUDA_API ruda_status ruda_free(ruda_stream *stream, void *memory);
RUDA_API ruda_status ruda_upload(ruda_stream *stream, void *dst, const void *src, size_t bytes);
RUDA_API ruda_status ruda_download(ruda_stream *stream, void *dst, const void *src, size_t bytes);
RUDA_API ruda_status ruda_upload_file(ruda_stream *stream, void *dst, const char *path, uint64_t offset, size_t bytes);

/* These do not wait. Either side of ruda_copy may be the host's memory, best pinned, or the device's.
 * ruda_copy_between takes any two devices, and is ordered on both streams. */
RUDA_API ruda_status ruda_fill(ruda_stream *stream, void *dst, uint8_t byte, size_t bytes);
RUDA_API ruda_status ruda_copy(ruda_stream *stream, void *dst, const void *src, size_t bytes);
RUDA_API ruda_status ruda_copy_between(ruda_stream *to, void *dst, ruda_stream *from, const void *src, size_t bytes);

/* Host memory that the device can reach. */
RUDA_API ruda_status ruda_pinned_alloc(ruda_device *device, size_t bytes, void **out);
RUDA_API ruda_status ruda_pinned_free(ruda_device *device, void *memory);

/* Loose PTX, cubin or HSACO. `args` holds every parameter of the kernel, laid out as a C struct with no tail padding.
 * A function lasts as long as its program. */
RUDA_API ruda_status ruda_program_load(ruda_device *device, const void *image, size_t bytes, ruda_program **out);
RUDA_API ruda_status ruda_program_load_file(ruda_device *device, const char *path, ruda_program **out);
RUDA_API void ruda_program_unload(ruda_program *program);
RUDA_API ruda_status ruda_program_function(ruda_program *program, const char *name, ruda_function **out);
RUDA_API ruda_status ruda_launch(ruda_stream *stream, ruda_function *function, ruda_grid grid, const void *args,
                                 size_t bytes);

/* DLPack 1.x, with no copy. An imported tensor is a view: `from` stays the caller's. The deleter of an exported one
 * calls `release(owner)`, unless that is NULL. */
struct DLManagedTensorVersioned;
RUDA_API ruda_status ruda_tensor_from_dlpack(ruda_device *device, const struct DLManagedTensorVersioned *from,
                                             int for_writing, ruda_tensor *out);
RUDA_API ruda_status ruda_tensor_to_dlpack(ruda_device *device, const ruda_tensor *from, void (*release)(void *owner),
                                           void *owner, struct DLManagedTensorVersioned **out);

/* How a tensor map cuts its tensor. The arrays have the tensor's axes, in its order. */
typedef struct ruda_tensor_map_options {
    uint32_t box[5];   /* the extent of one transfer: 1 to 256 */
    uint32_t steps[5]; /* take every so many elements of the box, up to 8; 0 means 1, as on a tensor's last axis */
    uint32_t swizzle;  /* 0, or the bytes of the box's last axis, which are then 32, 64 or 128 */
    uint32_t prefetch; /* 0, 64, 128 or 256 bytes */
    int32_t fills_nan; /* outside a float tensor, loads give NaN instead of 0 */
} ruda_tensor_map_options;

/* Describes a tensor of rank 1 to 5 for a kernel's `&TensorMap<T>`, in device memory that ruda_free releases. */
RUDA_API ruda_status ruda_tensor_map_create(ruda_stream *stream, const ruda_tensor *tensor,
                                            const ruda_tensor_map_options *options, void **out);

/* What a map of images may have besides. The arrays have the tensor's axes, in its order. */
typedef struct ruda_image_map_options {
    /* 0, or 16 or 32 for a tensor such as [N, C/8, H, W, 8], whose last axis has so many bytes. That axis moves whole,
     * and the map has only the others. The box of axis 1 is 1. With 32, the swizzle is 32 too. */
    uint32_t interleave;
    /* 0, or 1 to 1024 for an im2col map of images such as [N, H, W, C]: a load takes so many pixels, each with the
     * box's last axis of channels. They lie in a window that runs from `lower` to the last element plus `upper` on each
     * of an image's axes. */
    uint32_t pixels;
    int32_t lower[5], upper[5];
} ruda_image_map_options;

/* A tensor map that is im2col, or interleaved, or both. */
RUDA_API ruda_status ruda_image_map_create(ruda_stream *stream, const ruda_tensor *tensor,
                                           const ruda_tensor_map_options *options, const ruda_image_map_options *images,
                                           void **out);

/* A grid with one unit for each element, and perhaps some over. For 0 elements it launches nothing. */
RUDA_API ruda_grid ruda_grid_for(ruda_stream *stream, size_t elements);

/* The latest failure on this thread, or on a stream, as a full sentence; "" if there has been none. */
RUDA_API const char *ruda_last_error(void);
RUDA_API const char *ruda_stream_error(ruda_stream *stream);

RUDA_API const char *ruda_dtype_name(ruda_dtype dtype); /* as .rk spells it */
RUDA_API size_t ruda_dtype_size(ruda_dtype dtype);      /* 0 for RUDA_OPAQUE and for what is not a dtype */

#ifdef __cplusplus
}
#endif

#endif
