/* Which target has which device feature: the one table behind `TARGET.has` in .rk and ruda_device_has in C. */
#ifndef RUDA_FEATURES_H
#define RUDA_FEATURES_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* `target` is as for rudac --target. Gives 0 for a name that is not a feature's. */
static inline int ruda_target_has(const char *target, const char *feature) {
    enum { GFX9 = 1, GFX10 = 2, GFX11_UP = 4, CPU = 8, ALL = 15 };
    static const struct {
        const char *name;
        int least_sm, others;
    } rows[] = {
        {"atomic", 0, ALL},
        {"vector_atomic", 0, ALL},
        {"plane", 0, ALL},
        {"packed_dot", 0, ALL},
        {"minifloat", 0, ALL},
        {"cmma", 0, ALL},
        {"async_copy", 0, ALL},
        {"barrier", 0, ALL},
        {"bulk_copy", 90, CPU},
        {"tensor_map", 90, CPU},
        {"cluster", 90, CPU},
        {"cmma_hardware", 80, GFX9 | GFX11_UP},
        {"async_copy_hardware", 80, 0},
        {"fp8_hardware", 89, 0},
    };
    if (strcmp(feature, "scaled_cmma_hardware") == 0)
        return strcmp(target, "sm_120a") == 0 || strcmp(target, "sm_121a") == 0;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(rows[i].name, feature) != 0)
            continue;
        if (strncmp(target, "sm_", 3) == 0)
            return strtol(target + 3, NULL, 10) >= rows[i].least_sm;
        if (strncmp(target, "gfx", 3) != 0)
            return strcmp(target, "cpu") == 0 && (rows[i].others & CPU) != 0;
        if (target[3] == '9')
            return (rows[i].others & GFX9) != 0;
        return (rows[i].others & (strncmp(target, "gfx10", 5) == 0 ? GFX10 : GFX11_UP)) != 0;
    }
    return 0;
}

#endif
