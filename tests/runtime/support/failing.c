// The wrapped functions of libc.
#include "failing.h"

#include "fake_gpu.h"

#include <check.h>
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdarg.h>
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
int __real_access(const char *path, int mode);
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

void fake_abort(const char *format, ...) {
    char message[256];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    ck_abort_msg("%s", message);
    abort();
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

// These hide any real driver, so that the suites behave the same on every machine.
static _Thread_local char load_problem[256];

static bool is_driver(const char *name) {
    const char *usual = fake.vendor == FAKE_CUDA ? "libcuda.so.1" : "libamdhip64.so.6";
    return fake.vendor != FAKE_ABSENT && strcmp(name, fake.library ? fake.library : usual) == 0;
}

void *__wrap_dlopen(const char *name, int flags) {
    (void)flags;
    if (is_driver(name) && !fake.load_problem)
        return &fake;
    if (fake.collective_symbol && strcmp(name, fake.vendor == FAKE_CUDA ? "libnccl.so.2" : "librccl.so.1") == 0)
        return (void *)&fake.collective_symbol;
    if (is_driver(name))
        snprintf(load_problem, sizeof load_problem, "%s", fake.load_problem);
    else
        snprintf(load_problem, sizeof load_problem, "%s: cannot open shared object file", name);
    return NULL;
}

char *__wrap_dlerror(void) {
    return load_problem;
}

int __wrap_access(const char *path, int mode) {
    if (strcmp(path, "/dev/kfd") == 0)
        return fake.has_kfd ? 0 : -1;
    if (strstr(path, "libamdhip64"))
        return is_driver(path) ? 0 : -1;
    return __real_access(path, mode);
}

int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    static char *releases[] = {"/opt/rocm-6.1.2", "/opt/rocm-6.4.0"};
    (void)flags;
    (void)on_error;
    *found = (glob_t){.gl_pathc = 2, .gl_pathv = releases};
    return strcmp(pattern, "/opt/rocm-*") == 0 ? 0 : GLOB_NOMATCH;
}

void __wrap_globfree(glob_t *found) {
    (void)found;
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
