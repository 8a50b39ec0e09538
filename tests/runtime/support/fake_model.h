// The machine behind the double's entry points. All but `fake_lock` need the lock.
#pragma once

#include "fake_gpu.h"

typedef enum { OP_FILL, OP_COPY, OP_FREE, OP_LAUNCH, OP_RECORD, OP_WAIT } OpKind;

typedef struct Op {
    struct Op *next;
    OpKind kind;
    void *dst;
    const void *src;
    size_t bytes;
    unsigned char byte;
    ruda_cpu_context context;
    struct FakeStream *other; // OP_WAIT: runs until it has done `bytes` operations
    _Alignas(16) char args[128];
} Op;

typedef struct UserObject {
    struct UserObject *next;
    void *argument;
    void (*destroy)(void *argument);
} UserObject;

struct FakeGraph {
    Op *first, **last;
    UserObject *objects;
};

typedef struct FakeStream {
    struct FakeStream *next;
    int device;
    bool destroyed;
    FakeGraph queue;
    size_t queued, done;
    double kernel_milliseconds; // what simulated kernels have taken
    FakeGraph *capture;
    uint64_t capture_id;
} FakeStream;

void fake_lock(void);
int fake_unlock(int result);

// Every entry point calls one of these first. The first gives the error to inject, if its turn has come; giving
// something back cannot fail.
int fake_begin(void);
void fake_begin_release(void);

void fake_need_context(void);
void fake_need_no_capture(const char *call);
int *fake_capture_mode(void);

void *fake_allocate(size_t bytes, bool on_host);
void fake_free(void *memory, bool on_host);
void fake_need_memory(const void *memory, size_t bytes);
uintptr_t fake_extent(uintptr_t address, size_t *bytes); // of the live allocation there; 0 bytes if there is none
bool fake_is_pageable(const void *memory);

FakeStream *fake_stream(void *native);
void fake_queue(void *native, Op op);
void fake_run_until(FakeStream *stream, size_t operations);
void fake_run_all(void);
