/* The interface between the code that rudac generates and libruda. Programs do not need it.
 *
 * A stub has this shape, and hands `&call` to every host fn that it reaches:
 *
 *     ruda_call call;
 *     ruda_status status = ruda_call_begin(stream, &module, &call);
 *     if (status != RUDA_OK)
 *         return status;
 *     ... ruda_call_slice, ruda_call_tensor, ruda_call_disjoint; on a failure, skip to the end ...
 *     switch (call.target) { case 0: status = ruda_call_launch(&call, &kernel_for_target_0, ...); ... }
 *     return ruda_call_end(&call, status);
 *
 * Pointers are 8 bytes and no struct here has hidden padding. A descriptor with a `slot` lives in writable memory and
 * starts with that field 0: the runtime stamps it there on first use. The runtime keeps no pointer into an object
 * after a call, so a shared library that holds one can be unloaded. */
#ifndef RUDA_MODULE_H
#define RUDA_MODULE_H

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Raised by any change here that an object compiled earlier would notice. */
enum { RUDA_MODULE_VERSION = 2 };

/* ---- Text ----
 *
 * File names, formats and `str` values travel as ids: the 64-bit FNV-1a hash of their bytes.
 * A format takes one 64-bit word for each directive:
 *
 *     %d i64    %u u64    %f an f32, widened to f64 bits    %g f64 bits    %b bool    %s a text id    %% no word
 *     %.Ng f64 bits, to N decimal places */
#define RUDA_TEXT_BASIS UINT64_C(0xcbf29ce484222325)
#define RUDA_TEXT_PRIME UINT64_C(0x100000001b3)

typedef struct ruda_text {
    uint64_t id;
    const char *text; /* ends with a NUL */
} ruda_text;

/* ---- Descriptors ---- */

enum { RUDA_TARGET_CPU = 0, RUDA_TARGET_CUDA = 1, RUDA_TARGET_HIP = 2 };

/* A CUDA device takes the highest `arch` that is not above its own; a name that ends in `a` (sm_90a) needs the same
 * `arch`, and wins a tie. A HIP device takes its own `name`, and the CPU its `plane_dim`: 32 for plain "cpu". */
typedef struct ruda_target {
    const char *name;   /* as --target spells it: "sm_80", "gfx942", "cpu" */
    uint32_t kind;      /* RUDA_TARGET_* */
    uint32_t arch;      /* 80 for sm_80; not read for the other kinds */
    uint32_t plane_dim; /* 32 or 64; `cpu` is listed once for each */
    uint32_t reserved;  /* 0 */
} ruda_target;

/* One for each object. */
typedef struct ruda_module {
    uint32_t version; /* RUDA_MODULE_VERSION; first in every version */
    uint32_t target_count;
    const ruda_target *targets;
    uint64_t text_count;
    const ruda_text *texts; /* in any order, for all targets; an id may repeat */
    const char *name;       /* the source file, for messages */
    uint64_t slot;
} ruda_module;

/* PTX, a cubin or an HSACO. It may hold several kernels, and loads on a device when one is first launched. */
typedef struct ruda_image {
    const void *data; /* a zstd frame, which images may share; or if `length` is 0, the image as it is */
    uint64_t size;
    uint64_t slot;
    uint64_t offset, length;        /* where the image lies in the frame's contents */
    const struct ruda_image *cubin; /* the same PTX, assembled; or NULL */
    uint64_t arch;                  /* of a cubin: 80 for sm_80 */
} ruda_image;

/* Any x86-64; and x86-64-v3, which has AVX2, FMA and F16C. */
enum { RUDA_LEVEL_BASELINE = 0, RUDA_LEVEL_AVX2 = 1 };

/* What generated CPU code knows about the ruda that it runs. */
typedef struct ruda_cpu_context {
    uint32_t pos[3], count[3], dim[3]; /* x, y, z */
    uint32_t dynamic_shared_bytes;     /* the launch's shared_bytes */
    void *shared;                      /* the kernel's static_shared_bytes, aligned to 1024, not cleared */
    void *dynamic_shared;              /* dynamic_shared_bytes more, likewise */
    uint64_t shared_stride;            /* in a cluster, the bytes from one ruda's `shared` to the next's; else 0 */
    void *worker;                      /* the runtime's own */
    uint64_t level;                    /* RUDA_LEVEL_*: the instructions that may be used */
    uint32_t *following;               /* so many rudas after this one along x may be run too: then set it to 0 */
} ruda_cpu_context;

/* Runs every unit of one ruda to its end. `args` is the buffer given to ruda_call_launch, which all workers read.
 * Rudas start in rising order (x fastest), so one may wait for an earlier one, but not for a later one outside
 * its cluster. */
typedef void (*ruda_cpu_entry)(const void *args, const ruda_cpu_context *context);

/* Memory for coroutine frames, aligned to 64, which lasts until the entry returns. Call it any number of times. It
 * never gives NULL: when memory runs out it abandons the ruda, and the launch fails. */
RUDA_API void *ruda_cpu_alloc(const ruda_cpu_context *context, uint64_t bytes);

/* Call it in a spin, so that the ruda waited for gets a core. */
RUDA_API void ruda_cpu_yield(void);

/* Why a unit that runs as a coroutine has stopped. */
enum {
    RUDA_WAIT_NOTHING = 0, /* it has returned */
    RUDA_WAIT_RUDA = 1,    /* for every unit of the ruda that has not returned */
    RUDA_WAIT_PLANE = 2,   /* likewise, of its plane */
    RUDA_WAIT_SPIN = 3,    /* only to let others run */
    RUDA_WAIT_MEET = 4,    /* for the units of its plane that are on their way to the same site, as do the next two */
    RUDA_WAIT_SHUFFLE = 5, /* `result` becomes the `value` of lane `source`, or its own if that lane is not there */
    RUDA_WAIT_BALLOT = 6,  /* `result` gets a bit for each lane there whose `value` is 1 */
    RUDA_WAIT_CLUSTER = 7  /* for every unit of the cluster that has not returned */
};

typedef struct ruda_cpu_unit {
    uint32_t wait; /* RUDA_WAIT_* */
    uint32_t site; /* where it stopped. Sites are numbered in source order, and the end of a loop's body is one */
    uint64_t value, result;
    uint32_t source;
    uint32_t pos[3]; /* x, y, z */
    void *frame;     /* starts with a `void (*)(void *frame)` that runs the unit to its next stop */
} ruda_cpu_unit;

/* Gives a unit its frame, and runs it to its first stop. */
typedef void (*ruda_cpu_start)(const void *args, const ruda_cpu_context *context, ruda_cpu_unit *unit);

/* What the entry of a kernel with barriers, plane operations or spins calls: runs every unit of the ruda to its end. */
RUDA_API void ruda_cpu_run_units(const void *args, const ruda_cpu_context *context, ruda_cpu_start start,
                                 uint32_t plane_dim);

/* The same for clusters of `x` by `y` by `z`: the call for a cluster's first ruda runs them all, and others nothing. */
RUDA_API void ruda_cpu_run_cluster(const void *args, const ruda_cpu_context *context, ruda_cpu_start start,
                                   uint32_t plane_dim, uint32_t x, uint32_t y, uint32_t z);

/* It starts by waiting for the writes of the kernel before it, so it may be launched before that one has ended. */
enum { RUDA_KERNEL_WAITS = 1 };

/* One for each kernel instance and target. */
typedef struct ruda_kernel {
    const char *name;             /* its symbol in the image; on the CPU, only for messages */
    ruda_image *image;            /* NULL on the CPU */
    ruda_cpu_entry entry;         /* NULL on a GPU */
    uint32_t static_shared_bytes; /* what the image itself declares */
    uint32_t extra_shared_bytes;  /* `shared` arrays placed first in dynamic shared memory, which the runtime adds to
                                     the launch's shared_bytes (NVIDIA, above 48 KiB); 0 on the CPU */
    uint32_t required_units;      /* a ruda must have exactly so many units, all along x; 0 for any shape */
    uint32_t flags;               /* RUDA_KERNEL_* */
    uint64_t slot;
    uint32_t cluster[3];  /* the count of rudas must be a multiple of it on each axis; zeros for any count */
    uint32_t stack_bytes; /* on the CPU, no less than its entry takes; else 0 */
} ruda_kernel;

/* ---- Signatures ----
 *
 * For callers that have no header: `rudac run`, and other languages. */

enum {
    RUDA_TYPE_SCALAR,  /* dtype */
    RUDA_TYPE_ARRAY,   /* `count` of `element`; a vector too */
    RUDA_TYPE_STRUCT,  /* `count` members; a tuple too, whose members are named by their digits */
    RUDA_TYPE_ENUM,    /* a uint32_t that picks one of `count` members, each a struct over the whole value */
    RUDA_TYPE_POINTER, /* to one `element` */
    RUDA_TYPE_SLICE,   /* a pointer to `element`, then a uint64_t length */
    RUDA_TYPE_TENSOR   /* a ruda_tensor_arg of `element`: set its `tensor` */
};

typedef struct ruda_member {
    const char *name;
    const struct ruda_type *type;
    uint64_t offset;
} ruda_member;

/* An atomic is described as what it holds. */
typedef struct ruda_type {
    const char *name; /* as .rk spells it */
    uint32_t kind;    /* RUDA_TYPE_* */
    ruda_dtype dtype; /* that of a tensor of these */
    uint64_t size, count;
    const struct ruda_type *element;
    const ruda_member *members;
    uint64_t is_written; /* of the last three kinds: it is `&mut`, or leads to atomics */
} ruda_type;

typedef struct ruda_export {
    const char *name, *doc;
    /* As its stub, but `args` is `args_bytes` long and holds each parameter at its offset. A host fn reads no grid. */
    ruda_status (*call)(ruda_stream *stream, const ruda_grid *grid, const void *args);
    const ruda_member *params;
    uint64_t param_count, args_bytes;
    uint32_t is_kernel;
    uint32_t required_units; /* 0 for any */
} ruda_export;

/* One for each object but the stdlib's own. An ELF note of this name, whose type is RUDA_MODULE_VERSION, holds the
 * distance from its own start to the table, as an int32_t. */
#define RUDA_NOTE_NAME "ruda"
typedef struct ruda_exports {
    const char *prefix;
    const ruda_export *items; /* in the order of the source */
    uint64_t count;
} ruda_exports;

/* Counts the objects in `library`, a handle from dlopen, and gives the tables of the first `capacity`. */
RUDA_API ruda_status ruda_exports_list(void *library, const ruda_exports **tables, size_t capacity, size_t *count);

/* ---- Faults and print ---- */

enum {
    RUDA_FAULT_NONE = 0,
    RUDA_FAULT_INDEX = 1,            /* `index` is not below `length` */
    RUDA_FAULT_SLICE = 2,            /* `index`..`end` is not within `length` */
    RUDA_FAULT_MISALIGNED = 3,       /* the address `index` is not a multiple of `length` bytes */
    RUDA_FAULT_DIVISION_BY_ZERO = 4, /* no further fields */
    RUDA_FAULT_ASSERT = 5,           /* `message` is a text id, taken literally, or 0 */
    RUDA_FAULT_SANITIZER = 6,        /* the runtime's own */
    RUDA_FAULT_UNSET = 7,            /* a reference that was never set is used; no further fields */
    RUDA_FAULT_COORDINATE = 8,       /* `index` is not below the `length` of axis `end` */
    RUDA_FAULT_RANK = 9              /* `index` coordinates were given for a tensor of rank `length` */
};

/* Fields that a kind does not use need not be written. */
typedef struct ruda_fault {
    uint32_t kind; /* RUDA_FAULT_* */
    uint32_t line;
    uint64_t file; /* a text id */
    uint64_t index, end, length;
    uint64_t message;
    uint64_t is_signed; /* 1 if `index` and `end` are sign-extended, else 0 */
} ruda_fault;

/* A stream's report block, in device memory. Every kernel's hidden last parameter points to it. Other clients may pass
 * NULL, and then nothing is reported. `fault` and `print_words` point to host memory that the device can write.
 *
 * To report a fault: exchange `claimed` with 1, atomically at device scope. If it was 0, fill `*fault`, storing `kind`
 * last, with release ordering at system scope: the host may be polling it.
 *
 * To print n words: `at` = atomic add of 1 + n to `print_used`. If at + 1 + n <= `print_capacity`, store the format's
 * id at print_words[at] and the words after it; else add 1 to `print_lost`, atomically. Relaxed ordering is enough. The
 * runtime adds no newline: the format holds it. */
typedef struct ruda_report {
    uint32_t claimed;
    uint32_t print_lost;
    uint64_t print_used;
    uint64_t print_capacity; /* in words */
    uint64_t *print_words;
    ruda_fault *fault;
} ruda_report;

/* ---- Code compiled with --sanitize ----
 *
 * Its units are always coroutines. Each passes on the `context` and `unit` that it was started with. */

typedef struct ruda_site {
    const char *file;
    uint32_t line;
} ruda_site;

typedef struct ruda_shared_site {
    uint64_t offset, bytes;
    const ruda_site *site;
} ruda_shared_site;

typedef struct ruda_sanitized {
    ruda_cpu_start start;
    uint32_t plane_dim, shared_count;
    const ruda_shared_site *shared; /* one for each `shared` variable; they may overlap */
} ruda_sanitized;

enum {
    RUDA_ACCESS_READ = 1,
    RUDA_ACCESS_WRITE = 2,
    RUDA_ACCESS_ATOMIC = 4,
    RUDA_ACCESS_ACQUIRE = 8,
    RUDA_ACCESS_RELEASE = 16,
    RUDA_ACCESS_IN_RUDA = 32, /* of Scope::Ruda */
    RUDA_ACCESS_PADDED = 64   /* any byte but the first may be padding */
};

/* What the entry calls. The first ruda's call runs the whole launch, and reports its findings as a fault. */
RUDA_API void ruda_sanitize_run(const void *args, const ruda_cpu_context *context, const ruda_sanitized *kernel,
                                ruda_report *report);

/* In place of ruda_cpu_alloc. */
RUDA_API void *ruda_sanitize_frame(const ruda_cpu_context *context, const ruda_cpu_unit *unit, uint64_t bytes);

/* Each comes before what it tells of. `how` holds RUDA_ACCESS_* bits. */
RUDA_API void ruda_sanitize_access(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site,
                                   const void *pointer, uint64_t size, uint32_t how);
RUDA_API void ruda_sanitize_alignment(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site,
                                      const void *address, uint64_t align);
RUDA_API void ruda_sanitize_fence(const ruda_cpu_context *context, const ruda_cpu_unit *unit, uint32_t how);
/* A unit declares the `shared` variable of that index, and names it. */
RUDA_API void ruda_sanitize_declare(const ruda_cpu_context *context, uint32_t variable);
RUDA_API void ruda_sanitize_name(const ruda_cpu_context *context, uint32_t variable);
RUDA_API void ruda_sanitize_wait(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site);
RUDA_API void ruda_sanitize_return(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site);

/* ---- Calls ---- */

/* `DEVICE` in a host fn: indices into ruda_call's `facts`. */
enum {
    RUDA_FACT_MULTIPROCESSORS,
    RUDA_FACT_MAX_UNITS_PER_RUDA,
    RUDA_FACT_MAX_UNITS_PER_MULTIPROCESSOR,
    RUDA_FACT_MAX_SHARED_BYTES, /* for one ruda, static and dynamic together */
    RUDA_FACT_SHARED_BYTES_PER_MULTIPROCESSOR,
    RUDA_FACT_L2_BYTES,
    RUDA_FACT_MAX_RUDA_COUNT_X,
    RUDA_FACT_MAX_RUDA_COUNT_Y,
    RUDA_FACT_MAX_RUDA_COUNT_Z,
    RUDA_FACT_NATIVE_CPU, /* 1 on "cpu"; 0 on "cpu:32", "cpu:64" and GPUs */
    RUDA_FACT_COUNT
};

/* One call of a stub. It lives on the stub's stack, and ruda_call_begin fills it. */
typedef struct ruda_call {
    const uint64_t *facts; /* RUDA_FACT_COUNT words */
    uint64_t target;       /* an index into the module's targets */
    uint64_t stack_top;    /* the address from which a recursion's use of the stack is counted */
    ruda_stream *stream;   /* the rest is the runtime's */
    uint64_t float_mode;
    uint64_t reserved[3];
} ruda_call;

/* Picks the device's best target and takes the stream, so that calls from several threads do not interleave.
 * Until the call ends, the thread has IEEE's default floating-point mode. If it fails there is no call to end. */
RUDA_API ruda_status ruda_call_begin(ruda_stream *stream, ruda_module *module, ruda_call *call);

/* Releases the call's scratch memory and the stream. Returns `status`. */
RUDA_API ruda_status ruda_call_end(ruda_call *call, ruda_status status);

typedef ruda_status (*ruda_host_fn)(ruda_call *call, const void *args, void *result);

/* Runs a host fn that has no result: on the caller's stack if that surely has `stack_bytes` left, else on another. */
RUDA_API ruda_status ruda_call_run(ruda_call *call, ruda_host_fn code, const void *args, uint64_t stack_bytes);

/* Wide, so that the runtime sees what was asked for. Extend signed values by their sign; unused axes are 1. */
typedef struct ruda_launch_shape {
    uint64_t count[3], dim[3]; /* x, y, z */
    uint64_t shared_bytes;
} ruda_launch_shape;

/* `args` holds the kernel's parameters laid out as a C struct, the hidden pointer last. `size` ends just after that
 * pointer, with no tail padding, and the runtime writes those last 8 bytes. A count of 0 launches nothing. */
RUDA_API ruda_status ruda_call_launch(ruda_call *call, ruda_kernel *kernel, const ruda_launch_shape *shape, void *args,
                                      uint64_t size);

/* Device memory for `count` elements of `size` bytes, aligned to 256, in stream order.
 * The first two last until freed, or the call ends. The third is zeroed once and kept with the stream under `key`: it
 * holds what earlier calls left there, or all zeros again after it has grown, been trimmed or seen a launch fail. Each
 * graph capture has its own. */
RUDA_API ruda_status ruda_call_scratch(ruda_call *call, uint64_t count, uint64_t size, void **out);
RUDA_API ruda_status ruda_call_scratch_zeroed(ruda_call *call, uint64_t count, uint64_t size, void **out);
RUDA_API ruda_status ruda_call_scratch_kept(ruda_call *call, uint64_t key, uint64_t count, uint64_t size, void **out);

/* The most that the call's kept scratch under `key` has been asked to hold, all of which is there; 0 if none is. */
RUDA_API uint64_t ruda_call_kept_bytes(ruda_call *call, uint64_t key);

/* Frees the call's scratch since the mark, for work queued later to use again. Kept scratch stays. */
RUDA_API uint64_t ruda_call_scratch_mark(ruda_call *call);
RUDA_API void ruda_call_scratch_free(ruda_call *call, uint64_t mark);

/* One turn of a loop over tuning candidates, of which there is at least one. `name` is a text id. `*step` becomes the
 * index of the candidate to run now, plus RUDA_TUNE_LAST if the loop ends after it; if not, call again. */
#define RUDA_TUNE_LAST (UINT64_C(1) << 32)
RUDA_API ruda_status ruda_call_tune(ruda_call *call, uint64_t name, const uint64_t *key, uint64_t key_count,
                                    const uint64_t *candidates, uint64_t candidate_count, uint64_t is_first,
                                    uint64_t *step);

/* A host fn's `fail`: sets the error and returns RUDA_ERROR_INVALID_ARGUMENT. `format` is a text id. */
RUDA_API ruda_status ruda_call_fail(ruda_call *call, uint64_t format, const uint64_t *words, uint64_t count);

/* A host fn's `print`, which goes to stdout at once. */
RUDA_API void ruda_call_print(ruda_call *call, uint64_t format, const uint64_t *words, uint64_t count);

/* A failed check in a host fn: sets the error and returns RUDA_ERROR_KERNEL_FAULT. */
RUDA_API ruda_status ruda_call_fault(ruda_call *call, const ruda_fault *fault);

/* For C that stands in front of stubs: sets the error, as printf would format it, and returns `status`.
 * Not for use within a call. `stream` may be NULL. */
RUDA_API ruda_status ruda_stream_fail(ruda_stream *stream, ruda_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ---- Checking a stub's arguments ---- */

enum {
    RUDA_PARAM_MUTABLE = 1, /* &mut */
    RUDA_PARAM_ATOMIC = 2   /* its elements are atomics, so it may overlap anything */
};

/* A slice or tensor parameter, or such a field of one. Constant. */
typedef struct ruda_param {
    const char *name; /* as the user knows it: "x", "op.weights" */
    uint32_t element_size, element_align;
    ruda_dtype dtype;  /* what a tensor's must be; not read for a slice */
    uint32_t flags;    /* RUDA_PARAM_* */
    uint64_t in_place; /* bit i: it may be the identical view of buffers[i]. Either side of a pair may say so */
} ruda_param;

/* Refuses NULL with a length, misaligned data and a length that overflows. */
RUDA_API ruda_status ruda_call_slice(ruda_call *call, const ruda_param *param, const void *data, uint64_t length);

/* Checks `tensor` and fills `out`, in which axes past the rank have length 1 and stride 0. `tensor` may be
 * `&out->tensor`. */
RUDA_API ruda_status ruda_call_tensor(ruda_call *call, const ruda_param *param, const ruda_tensor *tensor,
                                      ruda_tensor_arg *out);

/* An argument that has passed its check: a tensor, or else (`tensor` NULL) a slice. */
typedef struct ruda_buffer {
    const ruda_param *param;
    const ruda_tensor_arg *tensor;
    const void *data;
    uint64_t length;
} ruda_buffer;

/* Refuses a mutable buffer that shares a byte with another, or two of whose elements do. */
RUDA_API ruda_status ruda_call_disjoint(ruda_call *call, const ruda_buffer *buffers, uint64_t count);

/* The same for what a host fn passes on; to a kernel, NULL and misaligned data too. A refusal starts with `site`. */
RUDA_API ruda_status ruda_call_pass(ruda_call *call, const char *site, int is_launch, const ruda_buffer *buffers,
                                    uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
