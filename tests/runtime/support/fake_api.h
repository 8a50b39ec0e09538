// What the double's entry points share. They have the names and numbers of cuda.h and hip_runtime_api.h.
#pragma once

#include "fake_model.h"

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NO_BINARY = 209, INVALID_PTX = 218, PTX_TOO_NEW = 222 };
enum { NOT_FOUND = 500, NOT_READY = 600, DEFAULT_SHARED_BYTES = 48 << 10 };

#define BEGIN()                                                                                                        \
    do {                                                                                                               \
        int injected = fake_begin();                                                                                   \
        if (injected)                                                                                                  \
            return fake_unlock(injected);                                                                              \
    } while (0)

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            fake_abort("the driver expects %s", #condition);                                                           \
    } while (0)

static inline bool is_cuda(void) {
    return fake.vendor == FAKE_CUDA;
}

static inline int answer(int *out, int value) {
    BEGIN();
    *out = value;
    return fake_unlock(0);
}

// A launch's `extra` is NULL, or holds a buffer of arguments and its size.
static inline size_t fake_argument_bytes(void **extra) {
    if (!extra)
        return 0;
    EXPECT((uintptr_t)extra[0] == 1 && (uintptr_t)extra[2] == 2 && (uintptr_t)extra[4] == (is_cuda() ? 0 : 3));
    return *(size_t *)extra[3];
}

// A table of them ends with a row of zeros.
typedef struct FakeSymbol {
    const char *cuda, *hip;
    void *function;
} FakeSymbol;

extern const FakeSymbol fake_kernel_symbols[];
