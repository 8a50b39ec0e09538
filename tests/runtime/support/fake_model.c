// The double's memory, streams and graphs.
#include "fake_model.h"

#include "failing.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { NEW_MEMORY = 0xCD, ERROR_OUT_OF_MEMORY = 2, ERROR_UNKNOWN = 999, MODE_RELAXED = 2 };
enum { MOST_FILLED = 64 << 20 }; // the rest of a large allocation costs nothing until it is used

Fake fake = {.device_count = FAKE_DEVICES,
             .compute_capability = 90,
             .driver_version = 12040,
             .hip_version = 60140091,
             .model = "Fake",
             .gfx = "gfx942",
             .memory_bytes = 1 << 30,
             .hip_plane_dim = 64,
             .hip_multiprocessors = 304,
             .hip_shared_bytes = 64 << 10,
             .has_pools = true};

typedef struct Allocation {
    struct Allocation *next;
    char *memory;
    size_t bytes;
    bool on_host, freed;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;
static FakeStream *streams, *default_streams[FAKE_DEVICES];
static int open_captures;
static uint64_t captures;
static _Thread_local int current = -1, capture_mode;

void fake_lock(void) {
    pthread_mutex_lock(&lock);
}

int fake_unlock(int result) {
    pthread_mutex_unlock(&lock);
    return result;
}

int fake_begin(void) {
    fake_begin_release();
    if (!failure_is_due())
        return 0;
    return fake.calls % 2 ? ERROR_UNKNOWN : ERROR_OUT_OF_MEMORY;
}

void fake_begin_release(void) {
    fake_lock();
    fake.calls++;
}

void fake_make_current(int ordinal) {
    current = ordinal;
}

int fake_current(void) {
    return current < 0 && fake.vendor == FAKE_HIP ? 0 : current;
}

// After an injected failure, the runtime may have been unable to set one.
void fake_need_context(void) {
    if (fake_current() < 0 && !failure_happened())
        fake_abort("a driver call with no current context");
}

void fake_need_no_capture(const char *call) {
    if (open_captures && capture_mode != MODE_RELAXED)
        fake_abort("%s spoils a graph capture", call);
}

int *fake_capture_mode(void) {
    return &capture_mode;
}

void *fake_allocate(size_t bytes, bool on_host) {
    fake_need_context();
    if (bytes > fake.memory_bytes)
        return NULL;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        fake_abort("an allocation of %zu bytes", bytes);
    Allocation *allocation = permanent(sizeof *allocation);
    *allocation = (Allocation){allocations, memory, bytes, on_host, false};
    memset(memory, NEW_MEMORY, bytes < MOST_FILLED ? bytes : MOST_FILLED);
    allocations = allocation;
    fake.allocations++;
    fake.live++;
    return memory;
}

static Allocation *find(const void *memory) {
    Allocation *allocation = allocations;
    while (allocation && (uintptr_t)memory - (uintptr_t)allocation->memory >= allocation->bytes)
        allocation = allocation->next;
    return allocation;
}

void fake_free(void *memory, bool on_host) {
    Allocation *allocation = find(memory);
    if (!allocation || allocation->memory != memory || allocation->freed || allocation->on_host != on_host)
        fake_abort("a bad free of %p", memory);
    allocation->freed = true;
    madvise(memory, allocation->bytes, MADV_DONTNEED);
    mprotect(memory, allocation->bytes, PROT_NONE);
    fake.live--;
}

void fake_need_memory(const void *memory, size_t bytes) {
    const Allocation *allocation = find(memory);
    if (!allocation || allocation->freed || (const char *)memory + bytes > allocation->memory + allocation->bytes)
        fake_abort("%zu bytes at %p are not the device's", bytes, memory);
}

uintptr_t fake_extent(uintptr_t address, size_t *bytes) {
    const Allocation *allocation = find((const void *)address);
    *bytes = allocation && !allocation->freed ? allocation->bytes : 0;
    return allocation ? (uintptr_t)allocation->memory : 0;
}

bool fake_is_pageable(const void *memory) {
    return !find(memory);
}

static FakeStream *new_stream(void) {
    FakeStream *stream = permanent(sizeof *stream);
    *stream = (FakeStream){.next = streams, .device = fake_current(), .queue.last = &stream->queue.first};
    streams = stream;
    return stream;
}

void *fake_stream_create(void) {
    fake.live++;
    return new_stream();
}

void fake_stream_destroy(void *native) {
    FakeStream *stream = native;
    fake_run_until(stream, stream->queued);
    stream->destroyed = true;
    fake.live--;
}

FakeStream *fake_stream(void *native) {
    fake_need_context();
    int device = fake_current() < 0 ? 0 : fake_current();
    if (!native && !default_streams[device])
        default_streams[device] = new_stream();
    FakeStream *stream = native ? native : default_streams[device];
    if (stream->destroyed)
        fake_abort("a stream is used after it was destroyed");
    if (stream->device >= 0 && stream->device != device && !failure_happened())
        fake_abort("a stream of device %d is used while device %d is current", stream->device, device);
    return stream;
}

void fake_queue(void *native, Op op) {
    FakeStream *stream = fake_stream(native);
    FakeGraph *list = stream->capture ? stream->capture : &stream->queue;
    Op *copy = permanent(sizeof *copy);
    *copy = op;
    *list->last = copy;
    list->last = &copy->next;
    stream->queued += !stream->capture;
    if (fake.is_eager)
        fake_run_until(stream, stream->queued);
}

static void run_kernel(const Op *op) {
    ruda_cpu_context context = op->context;
    for (context.pos[2] = 0; context.pos[2] < context.count[2]; context.pos[2]++)
        for (context.pos[1] = 0; context.pos[1] < context.count[1]; context.pos[1]++)
            for (context.pos[0] = 0; context.pos[0] < context.count[0]; context.pos[0]++)
                fake.stand_in(op->args, &context);
}

static void run(const Op *op) {
    if (op->kind == OP_FILL)
        memset(op->dst, op->byte, op->bytes);
    else if (op->kind == OP_COPY)
        memcpy(op->dst, op->src, op->bytes);
    else if (op->kind == OP_FREE)
        fake_free(op->dst, false);
    else if (op->kind == OP_LAUNCH)
        run_kernel(op);
    else if (op->kind == OP_WAIT)
        fake_run_until(op->other, op->bytes);
}

void fake_run_until(FakeStream *stream, size_t operations) {
    while (stream->queue.first && stream->done < operations) {
        const Op *op = stream->queue.first;
        stream->queue.first = op->next;
        if (!op->next)
            stream->queue.last = &stream->queue.first;
        stream->done++;
        run(op);
    }
}

void fake_run_all(void) {
    if (open_captures)
        fake_abort("waiting for the whole device spoils a graph capture");
    for (FakeStream *stream = streams; stream; stream = stream->next)
        fake_run_until(stream, stream->queued);
}

void fake_begin_capture(void *native) {
    FakeStream *stream = native;
    stream->capture = permanent(sizeof *stream->capture);
    stream->capture->last = &stream->capture->first;
    stream->capture_id = ++captures;
    open_captures++;
}

FakeGraph *fake_end_capture(void *native) {
    FakeStream *stream = native;
    FakeGraph *graph = stream->capture;
    stream->capture = NULL;
    open_captures--;
    return graph;
}

int fake_graph_nodes(const FakeGraph *graph) {
    int nodes = 0;
    for (const Op *op = graph->first; op; op = op->next)
        nodes++;
    return nodes;
}

void fake_replay(const FakeGraph *graph) {
    for (const Op *op = graph->first; op; op = op->next)
        run(op);
}

void fake_graph_destroy(FakeGraph *graph) {
    for (const UserObject *object = graph->objects; object; object = object->next)
        object->destroy(object->argument);
    *graph = (FakeGraph){0};
}
