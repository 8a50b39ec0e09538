// What the runtime's suites share: a device of each kind, and a module written by hand in the way that rudac writes
// one.
#pragma once

#include "failing.h"
#include "fake_gpu.h"
#include "support/test.h"

#include <string.h>

// For TEST_LOOP: the first GPU_KINDS are the double's.
enum { KIND_CUDA, KIND_HIP, GPU_KINDS, KIND_CPU = GPU_KINDS, KINDS };

extern ruda_device *device;
extern ruda_stream *stream;

const char *install_kind(int kind); // returns the device's name
void open_kind(int kind);
void close_device(void); // and checks that the double is left with nothing

#define OK(call) expect(__FILE__, __LINE__, call, RUDA_OK, "")
#define FAILS(call, status, words) expect(__FILE__, __LINE__, call, status, words)
void expect(const char *file, int line, ruda_status got, ruda_status wanted, const char *words);

// The module's one kernel runs `body` once for each ruda.
typedef struct Args {
    void (*body)(const struct Args *args, const ruda_cpu_context *context);
    uint64_t *data, *other;
    uint64_t value;
    const void *extra; // in the host's memory
    ruda_report *report;
} Args;

enum { TEXT_FILE = 1, TEXT_MESSAGE, TEXT_EVERY_KIND, TEXT_NUMBER, TEXT_FLOAT, TEXT_DOUBLE };

extern ruda_module module;
extern ruda_kernel cpu_kernel, gpu_kernel;

ruda_launch_shape rudas(uint64_t count);
ruda_status launch_in(ruda_call *call, ruda_launch_shape shape, Args args);
ruda_status launch(ruda_stream *on, ruda_launch_shape shape, Args args); // a whole stub

// Bodies.
void nothing(const Args *args, const ruda_cpu_context *context);
void add_value(const Args *args, const ruda_cpu_context *context);    // data[ruda] += value
void count_up(const Args *args, const ruda_cpu_context *context);     // data[ruda] = other[ruda] += value
void report_fault(const Args *args, const ruda_cpu_context *context); // `extra` is the ruda_fault
void print_line(const Args *args, const ruda_cpu_context *context);   // `extra` is `value` words, the format's id first
uint64_t ruda_number(const ruda_cpu_context *context);

uint64_t *zeros(ruda_stream *on, size_t words);
uint64_t word_at(ruda_stream *on, const uint64_t *data);

// Between these stdout goes to a buffer, which the second returns.
void capture_stdout(void);
const char *captured_stdout(void);
