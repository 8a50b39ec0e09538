// What sema knows of a target. The back ends' table holds one for each.
#pragma once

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
    const char *const *capabilities; // what `#[needs]` may name here, ended by NULL: "ptx", "sm_80", "amdgcn"...
} TargetFacts;

bool target_has(const TargetFacts *target, const char *capability);
