// The table of targets, from the rows that the compiler shares with the runtime.
#include "backend/target.h"

#include <ruda/features.h>
#include <string.h>

enum { KIB = 1024, FIRST_RDNA = 0x1000 };

#define NVIDIA(name, arch, ptx, shared_kib)                                                                            \
    {{name, VENDOR_NVIDIA, arch, 32, (shared_kib) * KIB}, &nvptx_ops, name, ptx, (arch) >= 80},

#define AMD(name, arch, shared_kib, flags, generic)                                                                    \
    {{name, VENDOR_AMD, arch, (arch) >= FIRST_RDNA ? 32 : 64, (shared_kib) * KIB}, &amdgpu_ops, name, 0, false},

// As much shared memory as an H100, so that the CPU can run its kernels.
#define CPU(plane_dim) {{"cpu", VENDOR_CPU, 0, plane_dim, 227 * KIB}, &cpu_ops, "", 0, false},

const Target target_table[] = {RUDA_NVIDIA_TARGETS(NVIDIA) RUDA_AMD_TARGETS(AMD) CPU(32) CPU(64)};

const uint32_t target_count = COUNT_OF(target_table);

const Target *target_find(const char *name) {
    for (uint32_t i = 0; i < target_count; i++) {
        if (strcmp(target_table[i].facts.name, name) == 0)
            return &target_table[i];
    }
    return NULL;
}
