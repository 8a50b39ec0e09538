// What sema knows of a target. The back ends' table holds one for each.
#pragma once

#include "support/diag.h"

#include <stdbool.h>
#include <stdint.h>

// In the order of the stdlib's `Vendor`.
typedef enum { VENDOR_NVIDIA, VENDOR_AMD, VENDOR_CPU } Vendor;

typedef struct {
    const char *name; // `sm_90`, `gfx942`, `cpu`
    Vendor vendor;
    uint32_t arch; // 90, 0x942, 0
    uint32_t plane_dim;
    uint32_t max_shared_bytes;
} TargetFacts;

bool target_has(const TargetFacts *target, const char *capability);

// Reports a name that no target has, which can only be a slip.
bool check_capability(Diags *diags, Span span, const char *capability);
