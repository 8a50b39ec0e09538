// What the runtime's files share.
//
// A function that returns a failed status has already set the thread's error. A stream's lock may be held while its
// device's is taken, never the other way round.
#ifndef RUDA_INTERNAL_H
#define RUDA_INTERNAL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "driver.h"
#include "try.h"

#define REQUIRE(pointer)                                                                                               \
    do {                                                                                                               \
        if (!(pointer)) {                                                                                              \
            ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "The argument `%s` is NULL.", #pointer);                            \
            return RUDA_ERROR_INVALID_ARGUMENT;                                                                        \
        }                                                                                                              \
    } while (0)

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { ERROR_BYTES = 1024, ALIGNMENT = 256, TABLE_BUCKETS = 1024 };

static inline uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t a, uint64_t b) {
    return a / b + (a % b != 0);
}

static inline uint64_t round_up(uint64_t a, uint64_t multiple) {
    return divide_up(a, multiple) * multiple;
}

// The head of whatever a table holds, which is one allocation.
typedef struct Entry {
    struct Entry *next;
    uint64_t key, stamp;
} Entry;

// Only grows, so that it can be read with no lock.
typedef struct Table {
    _Atomic(Entry *) buckets[TABLE_BUCKETS];
} Table;

typedef struct Report Report;
typedef struct Trial Trial;
typedef struct Tuning Tuning;
typedef struct Workspace Workspace;

struct ruda_device {
    const Driver *driver;
    Api api;
    void *vendor; // the driver's own
    int ordinal, handle;
    ruda_device_info info;
    uint64_t facts[RUDA_FACT_COUNT];
    uint32_t arch;               // 90 for sm_90
    uint64_t max_ruda_count[3];  // may exceed `info`'s, which holds for rudas of any size
    uint64_t max_units_per_axis; // count times dim; 0 for no limit
    bool has_pools, native_cpu;
    bool overlaps; // a kernel may start before the one ahead of it has ended

    ruda_stream *stream;
    void *side_stream; // for set-up, which must neither wait for the program's work nor end up in its graphs

    pthread_mutex_t lock; // for the lists, and for adding to the tables
    ruda_stream *streams;
    Report *spare_reports;
    Table modules, images, kernels, texts, choices;
    Tuning *tunings;

    _Atomic(const Tuning *) tuning; // the one in force, or NULL
    pthread_mutex_t trial_lock;     // taken after a stream's lock, and before the device's
};

// Memory for ruda_stack_run, once it has needed any.
typedef struct Stack {
    char *memory;
    size_t bytes;
} Stack;

struct ruda_stream {
    ruda_device *device;
    ruda_stream *next;
    void *native;
    bool owns_native;
    Report *report;
    ruda_report *report_block; // the device's side of `report`
    atomic_uint holders;       // its device, until it is released, and each event that was last recorded on it
    atomic_bool is_released;   // then only `lock`, `error` and `has_left_fault` may be used

    pthread_mutex_t lock; // for the rest, and held throughout a call
    Workspace *workspaces;
    Workspace *call_workspace; // NULL until the call asks for scratch
    Scope call_scope;
    Stack stack;
    Trial *trial; // while the call times candidates
    char error[ERROR_BYTES];
    bool has_left_fault; // it was released with the fault in `error`, which no event has reported yet
};

// A kernel that is ready to launch on one device.
struct ruda_function {
    Entry entry;
    ruda_device *device;
    void *handle;
    uint32_t static_shared_bytes, extra_shared_bytes, required_units, max_units, cluster[3], stack_bytes;
    bool overlaps;                      // it waits for the kernel ahead of it by itself
    atomic_bool has_large_shared;       // CUDA has been asked for more than its default
    _Atomic(uint64_t) ruda_nanoseconds; // on the CPU, the most that one has lately taken; 0 at first
    char name[];
};

// error.c
char *ruda_error_buffer(void); // this thread's ERROR_BYTES
ruda_status ruda_fail(ruda_status status, const char *format, ...) PRINTF(2);
ruda_status ruda_no_host_memory(void);
ruda_status ruda_fail_io(const char *action, const char *path); // from errno
// Turns a driver's result into a status. The format completes "Could not ...".
ruda_status ruda_check(ruda_device *device, int result, const char *format, ...) PRINTF(3);

// table.c
Entry *ruda_table_find(Table *table, uint64_t key, uint64_t stamp);
void ruda_table_add(Table *table, Entry *entry);
void ruda_table_free(Table *table, void (*finish)(Entry *entry)); // `finish` may be NULL

// text.c
typedef struct Sink {
    FILE *file; // or else a buffer, whose text is cut to fit
    char *text;
    size_t size, used;
} Sink;

Sink ruda_error_sink(void);
void ruda_put(Sink *sink, const char *format, ...) PRINTF(2);
ruda_status ruda_texts_add(ruda_device *device, const ruda_module *module);
const char *ruda_text_find(ruda_device *device, uint64_t id); // NULL if unknown
// Returns how many words the format took.
uint64_t ruda_format(Sink *sink, ruda_device *device, const char *format, const uint64_t *words, uint64_t count);

// device.c. Between these the device is current, and allocating or waiting disturbs no graph capture. They nest.
ruda_status ruda_device_enter(ruda_device *device, Scope *scope);
ruda_status ruda_device_leave(ruda_device *device, const Scope *scope, ruda_status status);
uint64_t ruda_nanoseconds(void);
ruda_status ruda_switch_from_environment(const char *name, bool *is_on); // left as it is, if the variable is not set

// stream.c. Entering a stream locks it and enters its device; unlocking or leaving keeps a failure's sentence.
ruda_status ruda_stream_enter(ruda_stream *stream, Scope *scope);
ruda_status ruda_stream_leave(ruda_stream *stream, const Scope *scope, ruda_status status);
ruda_status ruda_stream_unlock(ruda_stream *stream, ruda_status status);
ruda_status ruda_stream_note(ruda_stream *stream, ruda_status status); // the same for a stream that is not locked
ruda_status ruda_stream_capture(ruda_stream *stream, bool *capturing, uint64_t *id);
ruda_status ruda_stream_refuse_capture(ruda_stream *stream, const char *action);
ruda_status ruda_native_sync(ruda_device *device, void *native);
void ruda_stream_destroy(ruda_stream *stream); // its work has ended
// An event may outlive its stream, and the stream's device. These take NULL too.
ruda_stream *ruda_stream_hold(ruda_stream *stream);
void ruda_stream_drop(ruda_stream *stream);
ruda_status ruda_stream_held_status(ruda_stream *stream); // ruda_stream_status, even after its release

// memory.c
ruda_status ruda_native_alloc(ruda_device *device, void *native, size_t bytes, void **out);
ruda_status ruda_native_free(ruda_device *device, void *native, void *memory);
ruda_status ruda_native_zero(ruda_device *device, void *native, void *memory, size_t bytes);

// report.c
ruda_status ruda_report_acquire(ruda_stream *stream);
void ruda_report_release(ruda_stream *stream);
void ruda_reports_free(ruda_device *device);
void ruda_report_findings(ruda_report *block, const char *text); // the sanitizer's, on the CPU
bool ruda_report_has_fault(const Report *report);
ruda_status ruda_report_peek_fault(const ruda_stream *stream); // needs no lock, and leaves the fault
ruda_status ruda_report_take_fault(ruda_stream *stream);
ruda_status ruda_report_collect(ruda_stream *stream); // after a wait: prints, then gives any fault

// image.c
ruda_status ruda_image_load(ruda_device *device, const ruda_image *image, const char *what, ruda_program **out);

// module.c
ruda_status ruda_module_check_version(uint32_t version);
ruda_status ruda_module_target(ruda_device *device, ruda_module *module, uint64_t *target);
ruda_status ruda_module_function(ruda_device *device, ruda_kernel *kernel, ruda_function **out);
void ruda_modules_free(ruda_device *device);

// program.c
struct ruda_program {
    Entry entry;
    ruda_device *device;
    void *module;
    char *image;
    Entry *functions; // those asked for by name
};

ruda_status ruda_program_create(ruda_device *device, const void *image, size_t bytes, const char *what,
                                ruda_program **out);
void ruda_program_finish(ruda_program *program);
// `program` is NULL on the CPU.
ruda_status ruda_function_create(ruda_device *device, ruda_program *program, const char *name, ruda_function **out);

// stack.c. Calls `run` with `bytes` of stack to spare. False if there is no memory for that.
bool ruda_stack_run(Stack *spare, uint64_t bytes, void (*run)(void *argument), void *argument);
void ruda_stack_free(Stack *stack);

// scratch.c
void ruda_scratch_end_call(ruda_stream *stream);
uint64_t ruda_scratch_mark(const ruda_stream *stream);
void ruda_scratch_rewind(ruda_stream *stream, uint64_t mark); // the call's scratch since then may be reused
void ruda_scratch_forget_kept(ruda_stream *stream);
void ruda_scratch_sweep(ruda_stream *stream); // frees that of graphs that are gone
void ruda_scratch_free(ruda_stream *stream);

// tune/
ruda_status ruda_tune_from_environment(ruda_device *device);
void ruda_tune_free(ruda_device *device);
void ruda_trial_end(ruda_stream *stream);

#endif
