/* The targets, and what each can do: the one table behind --target, `TARGET.has`, `#[needs]` and ruda_device_has. */
#ifndef RUDA_FEATURES_H
#define RUDA_FEATURES_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* X(name, compute capability, the oldest PTX version that rudac writes for it, KiB of shared memory) */
#define RUDA_NVIDIA_TARGETS(X)                                                                                         \
    X("sm_70", 70, 70, 96)                                                                                             \
    X("sm_72", 72, 70, 96)                                                                                             \
    X("sm_75", 75, 70, 64)                                                                                             \
    X("sm_80", 80, 70, 163)                                                                                            \
    X("sm_86", 86, 71, 99)                                                                                             \
    X("sm_87", 87, 74, 163)                                                                                            \
    X("sm_88", 88, 90, 99)                                                                                             \
    X("sm_89", 89, 78, 99)                                                                                             \
    X("sm_90", 90, 78, 227)                                                                                            \
    X("sm_90a", 90, 80, 227)                                                                                           \
    X("sm_100", 100, 86, 227)                                                                                          \
    X("sm_100a", 100, 86, 227)                                                                                         \
    X("sm_100f", 100, 88, 227)                                                                                         \
    X("sm_101", 101, 86, 227)                                                                                          \
    X("sm_101a", 101, 86, 227)                                                                                         \
    X("sm_101f", 101, 88, 227)                                                                                         \
    X("sm_103", 103, 88, 227)                                                                                          \
    X("sm_103a", 103, 88, 227)                                                                                         \
    X("sm_103f", 103, 88, 227)                                                                                         \
    X("sm_110", 110, 90, 227)                                                                                          \
    X("sm_110a", 110, 90, 227)                                                                                         \
    X("sm_110f", 110, 90, 227)                                                                                         \
    X("sm_120", 120, 87, 99)                                                                                           \
    X("sm_120a", 120, 87, 99)                                                                                          \
    X("sm_120f", 120, 88, 99)                                                                                          \
    X("sm_121", 121, 88, 99)                                                                                           \
    X("sm_121a", 121, 88, 99)                                                                                          \
    X("sm_121f", 121, 88, 99)

/* What parts the targets that are not NVIDIA's. */
enum { RUDA_IS_CPU = 1, RUDA_IS_AMD = 2, RUDA_HAS_DOT = 4, RUDA_HAS_MATRIX = 8 };

/* X(name, version, KiB of shared memory, RUDA_HAS_ flags, the generic target whose code it runs) */
#define RUDA_AMD_TARGETS(X)                                                                                            \
    X("gfx900", 0x900, 64, 0, "gfx9-generic")                                                                          \
    X("gfx902", 0x902, 64, 0, "gfx9-generic")                                                                          \
    X("gfx904", 0x904, 64, 0, "gfx9-generic")                                                                          \
    X("gfx906", 0x906, 64, RUDA_HAS_DOT, "gfx9-generic")                                                               \
    X("gfx908", 0x908, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                         \
    X("gfx909", 0x909, 64, 0, "gfx9-generic")                                                                          \
    X("gfx90a", 0x90a, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                         \
    X("gfx90c", 0x90c, 64, 0, "gfx9-generic")                                                                          \
    X("gfx942", 0x942, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx9-4-generic")                                           \
    X("gfx950", 0x950, 160, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx9-4-generic")                                          \
    X("gfx1010", 0x1010, 64, 0, "gfx10-1-generic")                                                                     \
    X("gfx1011", 0x1011, 64, RUDA_HAS_DOT, "gfx10-1-generic")                                                          \
    X("gfx1012", 0x1012, 64, RUDA_HAS_DOT, "gfx10-1-generic")                                                          \
    X("gfx1013", 0x1013, 64, 0, "gfx10-1-generic")                                                                     \
    X("gfx1030", 0x1030, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1031", 0x1031, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1032", 0x1032, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1033", 0x1033, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1034", 0x1034, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1035", 0x1035, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1036", 0x1036, 64, RUDA_HAS_DOT, "gfx10-3-generic")                                                          \
    X("gfx1100", 0x1100, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1101", 0x1101, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1102", 0x1102, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1103", 0x1103, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1150", 0x1150, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1151", 0x1151, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1152", 0x1152, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1153", 0x1153, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx11-generic")                                          \
    X("gfx1200", 0x1200, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx12-generic")                                          \
    X("gfx1201", 0x1201, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "gfx12-generic")                                          \
    X("gfx1250", 0x1250, 320, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                      \
    X("gfx1251", 0x1251, 320, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                      \
    X("gfx9-generic", 0x900, 64, 0, "")                                                                                \
    X("gfx9-4-generic", 0x940, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                 \
    X("gfx10-1-generic", 0x1010, 64, 0, "")                                                                            \
    X("gfx10-3-generic", 0x1030, 64, RUDA_HAS_DOT, "")                                                                 \
    X("gfx11-generic", 0x1100, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")                                                 \
    X("gfx12-generic", 0x1200, 64, RUDA_HAS_DOT | RUDA_HAS_MATRIX, "")

typedef struct ruda_capability {
    const char *name;
    int least_sm;        /* the first NVIDIA chip that has it; 0 for none */
    int others;          /* any of these flags gives it to another target */
    const char *generic; /* of an AMD target */
    const char *prefix;  /* so does a target's name that starts with this */
} ruda_capability;

#define RUDA_NVIDIA_CAPABILITY(name, arch, ptx, shared_kib) {name, 0, 0, NULL, NULL},
#define RUDA_AMD_CAPABILITY(name, arch, shared_kib, flags, generic) {name, 0, RUDA_IS_AMD | (flags), generic, NULL},

/* Every name that can be asked about, until a NULL: features, families, then GPU targets. */
static inline const ruda_capability *ruda_capabilities(void) {
    enum { ALL = RUDA_IS_CPU | RUDA_IS_AMD };
    static const ruda_capability rows[] = {
        {"atomic", 1, ALL, NULL, NULL},
        {"vector_atomic", 1, ALL, NULL, NULL},
        {"plane", 1, ALL, NULL, NULL},
        {"packed_dot", 1, ALL, NULL, NULL},
        {"minifloat", 1, ALL, NULL, NULL},
        {"cmma", 1, ALL, NULL, NULL},
        {"async_copy", 1, ALL, NULL, NULL},
        {"barrier", 1, ALL, NULL, NULL},
        {"bulk_copy", 90, RUDA_IS_CPU, NULL, NULL},
        {"tensor_map", 90, RUDA_IS_CPU, NULL, NULL},
        {"cluster", 90, RUDA_IS_CPU, NULL, NULL},
        {"packed_dot_hardware", 61, RUDA_HAS_DOT, NULL, NULL},
        {"cmma_hardware", 70, RUDA_HAS_MATRIX, NULL, NULL},
        {"scaled_cmma_hardware", 0, 0, NULL, NULL},
        {"async_copy_hardware", 80, 0, NULL, NULL},
        {"fp8_hardware", 89, 0, NULL, NULL},
        {"ptx", 1, 0, NULL, NULL},
        {"amdgcn", 0, RUDA_IS_AMD, NULL, NULL},
        {"cpu", 0, RUDA_IS_CPU, NULL, NULL},
        {"gfx9", 0, 0, NULL, "gfx9"},
        {"gfx10", 0, 0, NULL, "gfx10"},
        {"gfx11", 0, 0, NULL, "gfx11"},
        {"gfx12", 0, 0, NULL, "gfx12"},
        RUDA_NVIDIA_TARGETS(RUDA_NVIDIA_CAPABILITY) RUDA_AMD_TARGETS(RUDA_AMD_CAPABILITY){NULL, 0, 0, NULL, NULL},
    };
    return rows;
}

static inline const ruda_capability *ruda_capability_find(const char *name) {
    const ruda_capability *row = ruda_capabilities();
    while (row->name && strcmp(row->name, name) != 0)
        row++;
    return row->name ? row : NULL;
}

/* 90 for "sm_90a", and 0 for what is not NVIDIA's. */
static inline long ruda_sm_number(const char *name) {
    return strncmp(name, "sm_", 3) == 0 ? strtol(name + 3, NULL, 10) : 0;
}

/* Whether a card, such as "sm_89" or "gfx1151", runs code compiled for a GPU target. Code for an `a` target runs on
 * that chip alone, and for an `f` target on the later ones of its family too. */
static inline int ruda_card_runs(const char *card, const char *target) {
    long ours = ruda_sm_number(card), theirs = ruda_sm_number(target);
    if (!theirs) {
        const ruda_capability *chip = ruda_capability_find(card);
        return strcmp(card, target) == 0 || (chip && chip->generic && strcmp(chip->generic, target) == 0);
    }
    char suffix = target[strlen(target) - 1];
    if (suffix == 'f' && ours != 101 && theirs != 101) /* sm_101 is an early name of sm_110 */
        return ours >= theirs && ours / 10 == theirs / 10;
    return suffix == 'a' || suffix == 'f' ? ours == theirs : ours >= theirs;
}

/* Whether code for `target` may use what code for the GPU target `other` may. */
static inline int ruda_target_includes(const char *target, const char *other) {
    char ours = target[strlen(target) - 1], theirs = other[strlen(other) - 1];
    if (ruda_sm_number(other) && (theirs == 'a' || theirs == 'f') && ours != 'a' && ours != theirs)
        return 0;
    return ruda_card_runs(target, other);
}

/* `target` is as for rudac --target. Gives 0 for a name that is not in the table. */
static inline int ruda_target_has(const char *target, const char *name) {
    const ruda_capability *row = ruda_capability_find(name), *own = ruda_capability_find(target);
    if (!row || !target[0])
        return 0;
    if (row->generic || ruda_sm_number(name))
        return ruda_target_includes(target, name);
    if (row->prefix)
        return strncmp(target, row->prefix, strlen(row->prefix)) == 0;
    if (strcmp(name, "scaled_cmma_hardware") == 0)
        return ruda_target_includes(target, "sm_120f");
    if (ruda_sm_number(target))
        return row->least_sm && ruda_sm_number(target) >= row->least_sm;
    return (row->others & (own ? own->others : strncmp(target, "gfx", 3) == 0 ? RUDA_IS_AMD : 0)) != 0;
}

/* The newest plain target whose code a card runs, or NULL if rudac has none. */
static inline const char *ruda_target_for(const char *card) {
    const char *best = NULL;
    for (const ruda_capability *row = ruda_capabilities(); row->name; row++)
        if (strcmp(row->name, card) == 0)
            return row->name;
        else if (ruda_sm_number(row->name) && !strpbrk(row->name, "af") && ruda_card_runs(card, row->name))
            best = row->name;
    return best;
}

#endif
