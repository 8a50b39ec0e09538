// What the generator of kernels with stray indices shares with the suite that runs them.
#pragma once

#include <stdint.h>

// Of both slices, `x` and `y`.
enum { STRAY_LENGTH = 64 };

typedef enum { STRAY_NONE, STRAY_INDEX, STRAY_SIGNED_INDEX, STRAY_SLICE } StrayFault;

// `x[index]`. One of them is past the end as an index.
static inline uint32_t stray_input(uint64_t index) {
    return (uint32_t)(index * 7 % (STRAY_LENGTH + 1));
}
