// The C side of log.rk. Pass `LOG` as a kernel's `out`, then say what it holds:
//
//     OK(branch_loops(stream, ONE_UNIT, LOG));
//     LOGGED(1, 2, 3);
#pragma once

#include "types.h"

enum { LOG_CAPACITY = 1024 };

#define ONE_UNIT grid_of(1, 1)
#define LOG new_log(), LOG_CAPACITY
#define LOGGED(...) expect_log(__LINE__, (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__})))

static double *last_log;

static inline double *new_log(void) {
    static const double zeros[LOG_CAPACITY];
    return last_log = upload(zeros, sizeof zeros);
}

static inline void expect_log(int line, const double *wanted, size_t count) {
    double log[LOG_CAPACITY];
    download(log, last_log, sizeof log);
    for (size_t i = 0; i < count && (double)i < log[0]; i++)
        if (log[i + 1] != wanted[i] && !(isnan(log[i + 1]) && isnan(wanted[i])))
            ck_abort_msg("line %d: value %zu is %.17g, not %.17g", line, i, log[i + 1], wanted[i]);
    ck_assert_msg(log[0] == (double)count, "line %d: %g values were logged, not %zu", line, log[0], count);
}

// A buffer in which each element is its own index.
static inline int32_t *counting(size_t count) {
    int32_t items[LOG_CAPACITY];
    ck_assert_uint_le(count, LOG_CAPACITY);
    for (size_t i = 0; i < count; i++)
        items[i] = (int32_t)i;
    return upload(items, count * sizeof *items);
}
