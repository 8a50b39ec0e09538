// The wrapped functions of libc.
#include "failing.h"

#include "fake_gpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chose the names
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *memory);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);
void *__real_dlopen(const char *name, int flags);
void *__real_dlsym(void *library, const char *name);

static atomic_long countdown = -1, blocks;
static atomic_bool happened;

void fail_at(int turn) {
    countdown = turn;
    happened = false;
}

bool failure_is_due(void) {
    if (countdown < 0 || countdown-- != 0)
        return false;
    happened = true;
    return true;
}

bool failure_happened(void) {
    return happened;
}

long heap_blocks(void) {
    return blocks;
}

void *permanent(size_t bytes) {
    enum { LINK_BYTES = 16 };
    static void *chain; // so that a leak checker finds them in use
    void **block = __real_calloc(1, LINK_BYTES + bytes);
    if (!block)
        abort();
    *block = __atomic_exchange_n(&chain, (void *)block, __ATOMIC_RELAXED);
    return (char *)block + LINK_BYTES;
}

static void *counted(void *memory) {
    blocks += memory != NULL;
    return memory;
}

void *__wrap_malloc(size_t bytes) {
    return failure_is_due() ? NULL : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size) {
    return failure_is_due() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return failure_is_due() ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

void *__wrap_realloc(void *memory, size_t bytes) {
    if (!memory)
        return __wrap_malloc(bytes);
    return failure_is_due() ? NULL : __real_realloc(memory, bytes);
}

void __wrap_free(void *memory) {
    blocks -= memory != NULL;
    __real_free(memory);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    return failure_is_due() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

// Hides any real driver, so that these suites behave the same on every machine.
void *__wrap_dlopen(const char *name, int flags) {
    bool is_cuda = strstr(name, "libcuda"), is_hip = strstr(name, "libamdhip64");
    if (!is_cuda && !is_hip)
        return __real_dlopen(name, flags);
    const char *present = fake.vendor == FAKE_CUDA ? "libcuda.so.1" : "libamdhip64.so.6";
    if (fake.vendor != FAKE_ABSENT && strcmp(name, present) == 0)
        return &fake;
    return __real_dlopen(is_cuda ? "./absent/libcuda.so.1" : "./absent/libamdhip64.so", flags);
}

void *__wrap_dlsym(void *library, const char *name) {
    return library == &fake ? fake_symbol(name) : __real_dlsym(library, name);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
