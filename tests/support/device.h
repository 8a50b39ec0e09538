// What suites that run on a device include.
//
// Buffers made here have guard bytes on both sides. After each test the stream must be free of faults and every guard
// intact; the buffers are then freed.
#pragma once

#include "test.h"

#include <ruda/runtime.h>

extern const char *device_name; // "cpu", "cpu:32", "cpu:64", "cuda:0" or "hip:0"
extern ruda_device *device;
extern ruda_stream *stream;

bool device_is_cpu(void);
// A real card. A simulated one is as slow as the CPU, and takes the same sizes.
bool device_is_gpu(void);

enum { MAX_CARDS = 16 };

// Opens every card of the device's vendor, and returns how many there are.
int open_cards(ruda_device *cards[MAX_CARDS]);

#define SKIP_WITHOUT(feature)                                                                                          \
    do {                                                                                                               \
        if (!ruda_device_has(device, feature))                                                                         \
            SKIP("the device has no " feature);                                                                        \
    } while (0)

enum { DEVICE_FILL = 0xA5 };

// Both are aligned to 256 bytes. A new buffer is filled with DEVICE_FILL.
void *device_alloc(size_t bytes);
void *upload(const void *host, size_t bytes);
void download(void *host, const void *data, size_t bytes);

// Checks a buffer's guards and frees it before the test ends.
void device_free(void *data);

// A grid of `rudas` rudas of `units` units, both along x.
ruda_grid grid_of(uint32_t rudas, uint32_t units);

#define OK(call) expect_status(__FILE__, __LINE__, #call, call, RUDA_OK, NULL)

// The call fails with `status`, and `words` stand in ruda_last_error.
#define FAILS(call, status, words) expect_status(__FILE__, __LINE__, #call, call, status, words)

void expect_status(const char *file, int line, const char *call, ruda_status got, ruda_status wanted,
                   const char *words);
