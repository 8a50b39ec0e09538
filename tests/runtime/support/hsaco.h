// What a driver reads from an HSACO's metadata.
#pragma once

#include <stdbool.h>

enum { HSACO_MAX_ARGS = 96 };

typedef struct HsacoArg {
    unsigned offset, size;
    bool is_hidden; // the driver gives it, not the launch
    char kind[32];
} HsacoArg;

typedef struct HsacoKernel {
    unsigned static_shared_bytes, max_units, arg_count;
    bool has_dynamic_stack;
    HsacoArg args[HSACO_MAX_ARGS];
} HsacoKernel;

bool hsaco_is_for(const char *image, const char *gfx);
bool hsaco_find_kernel(const char *image, const char *name, HsacoKernel *out);
