// One `rudac run`: the device, the arrays that were put on it, and what becomes of the results.
#pragma once

#include "driver/options.h"
#include "run/array.h"

// An array that a call refers to, and its copy on the device.
typedef struct {
    const char *name;
    Array array;
    bool is_output;
    void *on_device;
    const char *path; // where to save it, or NULL
    // For a vector whose length the work decides: the device's count of its items, or of those that it lacks.
    const int64_t *count;
    bool counts_lacking;
} Buffer;

typedef struct {
    Arena *arena;
    const Options *options;
    const SourceMap *sources;
    ruda_device *device;
    ruda_stream *stream;
    LIST(Buffer) buffers;
} Session;

// Queues the work, which may be done again and again.
typedef struct {
    ruda_status (*start)(ruda_stream *stream, const void *context);
    const void *context;
} Work;

// Those that return a bool have said why when it is false; those that return an int give the exit status.

// Needs `arena`, `options` and `sources` set. Close it in either case.
bool session_open(Session *session);
void session_close(Session *session);

// The targets whose code the device takes.
TargetList session_targets(const Session *session);

// Copies the array to the device, and gives its view there.
bool session_add(Session *session, const char *name, Array array, bool is_output, ruda_tensor *view);

// Does the work, then prints or saves the outputs.
int session_run(Session *session, Work work);

// export.c: runs the export that the command line names.
int run_export(Session *session, const Program *program, BackendOutput object);

// library.c: runs the operation of librudastd that the command line names.
int run_library(Session *session);

// bench.c: times the work, each time on the inputs as they were given. The median is in seconds.
typedef struct {
    double median;
    uint32_t runs;
} Timing;

ruda_status bench_time(Session *session, Work work, Timing *timing);
const char *bench_summary(const Session *session, Timing timing);
