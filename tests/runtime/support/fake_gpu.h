// A test double of libcuda and libamdhip64, with two devices, which the runtime's dlopen and dlsym are linked to.
//
// It is as strict and as lazy as a driver may be. Work waits in its stream until something waits for it, freed memory
// faults, new memory is not zero, and a call without the right context, or one that would spoil a graph capture, ends
// the test. It runs no device code: it checks a launch against the PTX or HSACO, and keeps the arguments.
// tests/simulator is the same double, with kernels that run.
#pragma once

#include <ruda/module.h>

#include <stdbool.h>

typedef enum { FAKE_ABSENT, FAKE_CUDA, FAKE_HIP } FakeVendor;

enum { FAKE_MAX_PARAMS = 32, FAKE_MAX_ARG_BYTES = 4096, FAKE_DEVICES = 2 };

// An image whose kernels all run `fake.stand_in` on the host.
#define FAKE_STAND_IN_IMAGE "stand-in"

// A kernel as its image describes it.
typedef struct FakeKernel {
    unsigned param_count, static_shared_bytes, max_units;
    struct {
        unsigned offset, size;
    } params[FAKE_MAX_PARAMS];
} FakeKernel;

typedef struct Fake {
    // What a test may set, before it opens a device.
    FakeVendor vendor;
    int device_count, compute_capability, driver_version;
    const char *model, *gfx;
    size_t memory_bytes;
    int hip_plane_dim, hip_multiprocessors, hip_shared_bytes;
    const char *missing_symbol;
    const char *library;      // the path of the driver's library, if that is not on the loader's path
    const char *load_problem; // what dlerror says of a library that is there and does not load
    int init_result, hip_version;
    bool has_kfd;
    bool has_pools;
    bool is_eager; // work is done as soon as it is queued
    unsigned stand_in_shared_bytes;
    ruda_cpu_entry stand_in;
    void *(*collective_symbol)(const char *name); // stands for NCCL or RCCL

    // What has happened.
    int calls, allocations, syncs, loads, launches, overlapping_launches;
    int live; // allocations, streams, events, modules and references to contexts
    FakeKernel last_kernel;
    const char *last_image;
    unsigned last_shared_bytes;
    _Alignas(16) char last_args[FAKE_MAX_ARG_BYTES];
} Fake;

extern Fake fake;

// What the program around the runtime might do.
typedef struct FakeGraph FakeGraph;
void *fake_stream_create(void);
void fake_stream_destroy(void *native);
void fake_begin_capture(void *native);
FakeGraph *fake_end_capture(void *native);
int fake_graph_nodes(const FakeGraph *graph);
void fake_replay(const FakeGraph *graph);
void fake_graph_destroy(FakeGraph *graph);
void fake_make_current(int ordinal);
int fake_current(void); // -1 for no context

// For the double's own files.
__attribute__((format(printf, 1, 2))) _Noreturn void fake_abort(const char *format, ...);
void *fake_symbol(const char *name);
bool ptx_find_kernel(const char *ptx, const char *name, FakeKernel *out);
bool amd_find_kernel(const char *image, const char *name, FakeKernel *out);
