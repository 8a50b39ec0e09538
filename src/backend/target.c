// The table of targets: one row each.
#include "backend/target.h"

#include <string.h>

enum { KIB = 1024 };

// An NVIDIA chip can do what earlier ones can, but for the features of an `a` target.
#define SM_75 "ptx", "sm_70", "sm_75"
#define SM_80 SM_75, "sm_80"
#define SM_86 SM_80, "sm_86"
#define SM_87 SM_86, "sm_87"
#define SM_89 SM_87, "sm_89"
#define SM_90 SM_89, "sm_90"
#define SM_100 SM_90, "sm_100"
#define SM_103 SM_100, "sm_103"
#define SM_110 SM_103, "sm_110"
#define SM_120 SM_110, "sm_120"
#define SM_121 SM_120, "sm_121"

#define CAPABILITIES(...) ((const char *const[]){__VA_ARGS__, NULL})

#define NVIDIA(name, arch, version, shared_kib, ...)                                                                   \
    {{name, VENDOR_NVIDIA, arch, 32, (shared_kib) * KIB, CAPABILITIES(__VA_ARGS__)},                                   \
     &nvptx_ops,                                                                                                       \
     name,                                                                                                             \
     version,                                                                                                          \
     (arch) >= 80}

#define AMD(name, arch, plane_dim, shared_kib, ...)                                                                    \
    {{name, VENDOR_AMD, arch, plane_dim, (shared_kib) * KIB, CAPABILITIES("amdgcn", name, __VA_ARGS__)},               \
     &amdgpu_ops,                                                                                                      \
     name,                                                                                                             \
     0,                                                                                                                \
     false}

// As much shared memory as any GPU, so that the CPU can run every kernel.
#define CPU(plane_dim) {{"cpu", VENDOR_CPU, 0, plane_dim, 227 * KIB, CAPABILITIES("cpu")}, &cpu_ops, "", 0, false}

const Target target_table[] = {
    NVIDIA("sm_75", 75, 63, 64, SM_75),
    NVIDIA("sm_80", 80, 70, 163, SM_80),
    NVIDIA("sm_86", 86, 71, 99, SM_86),
    NVIDIA("sm_87", 87, 74, 163, SM_87),
    NVIDIA("sm_89", 89, 78, 99, SM_89),
    NVIDIA("sm_90", 90, 78, 227, SM_90),
    NVIDIA("sm_90a", 90, 80, 227, SM_90, "sm_90a"),
    NVIDIA("sm_100", 100, 86, 227, SM_100),
    NVIDIA("sm_100a", 100, 86, 227, SM_100, "sm_100a"),
    NVIDIA("sm_103", 103, 88, 227, SM_103),
    NVIDIA("sm_103a", 103, 88, 227, SM_103, "sm_103a"),
    NVIDIA("sm_110", 110, 90, 227, SM_110),
    NVIDIA("sm_110a", 110, 90, 227, SM_110, "sm_110a"),
    NVIDIA("sm_120", 120, 87, 99, SM_120),
    NVIDIA("sm_120a", 120, 87, 99, SM_120, "sm_120a"),
    NVIDIA("sm_121", 121, 88, 99, SM_121),
    NVIDIA("sm_121a", 121, 88, 99, SM_121, "sm_121a"),
    AMD("gfx908", 0x908, 64, 64, "gfx9"),
    AMD("gfx90a", 0x90a, 64, 64, "gfx9"),
    AMD("gfx942", 0x942, 64, 64, "gfx9"),
    AMD("gfx950", 0x950, 64, 160, "gfx9"),
    AMD("gfx1030", 0x1030, 32, 64, "gfx10"),
    AMD("gfx1100", 0x1100, 32, 64, "gfx11"),
    AMD("gfx1101", 0x1101, 32, 64, "gfx11"),
    AMD("gfx1102", 0x1102, 32, 64, "gfx11"),
    AMD("gfx1103", 0x1103, 32, 64, "gfx11"),
    AMD("gfx1150", 0x1150, 32, 64, "gfx11"),
    AMD("gfx1151", 0x1151, 32, 64, "gfx11"),
    AMD("gfx1200", 0x1200, 32, 64, "gfx12"),
    AMD("gfx1201", 0x1201, 32, 64, "gfx12"),
    CPU(32),
    CPU(64),
};

const uint32_t target_count = COUNT_OF(target_table);

const Target *target_find(const char *name) {
    for (uint32_t i = 0; i < target_count; i++) {
        if (strcmp(target_table[i].facts.name, name) == 0)
            return &target_table[i];
    }
    return NULL;
}
