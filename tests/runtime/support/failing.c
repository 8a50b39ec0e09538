// The wrapped functions of libc.
#include "failing.h"

#include "fake_gpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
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

// Some tests ask for more memory than there is, which the sanitizers would otherwise treat as an error.
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1";
}

const char *__tsan_default_options(void) {
    return __asan_default_options();
}

static atomic_long countdown = -1, blocks;
static atomic_bool happened;

void fail_at(int turn) {
    countdown = turn;
    happened = false;
}

bool failure_is_due(void) {
    if (countdown < 0 || atomic_fetch_sub(&countdown, 1) != 0)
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
    bool is_cuda = fake.vendor == FAKE_CUDA;
    if (fake.vendor != FAKE_ABSENT && strcmp(name, is_cuda ? "libcuda.so.1" : "libamdhip64.so.6") == 0)
        return &fake;
    if (fake.collective_symbol && strcmp(name, is_cuda ? "libnccl.so.2" : "librccl.so.1") == 0)
        return (void *)&fake.collective_symbol;
    char absent[64];
    snprintf(absent, sizeof absent, "./absent/%s", name);
    return __real_dlopen(absent, flags);
}

// A sanitizer that is linked statically calls this too, before it is ready.
#if __has_attribute(disable_sanitizer_instrumentation)
__attribute__((disable_sanitizer_instrumentation))
#endif
void *__wrap_dlsym(void *library, const char *name) {
    if (library == RTLD_DEFAULT || library == RTLD_NEXT)
        return __real_dlsym(library, name);
    return library == &fake ? fake_symbol(name) : fake.collective_symbol(name);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
