// How a CPU device runs, from the machine and the environment.
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum { MAX_THREADS = 1024 };

// Leaves `choice` alone if the variable is unset or empty. `names` ends with NULL.
static ruda_status read_choice(const char *variable, const char *const *names, const char *allowed, unsigned *choice) {
    const char *setting = getenv(variable);
    if (!setting || !setting[0])
        return RUDA_OK;
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcmp(setting, names[*choice]) == 0)
            return RUDA_OK;
    return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "%s is `%s`, but must be %s.", variable, setting, allowed);
}

static unsigned usable_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (unsigned)CPU_COUNT(&cores);
    return (unsigned)sysconf(_SC_NPROCESSORS_ONLN); // more than a cpu_set_t holds
}

static ruda_status read_threads(unsigned *threads) {
    const char *setting = getenv("RUDA_CPU_THREADS");
    *threads = usable_cores();
    if (!setting || !setting[0])
        return RUDA_OK;
    char *end;
    long count = strtol(setting, &end, 10);
    if (*end || count < 1 || count > MAX_THREADS)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "RUDA_CPU_THREADS is `%s`, but must be a number from 1 to %d.",
                         setting, MAX_THREADS);
    *threads = (unsigned)count;
    return RUDA_OK;
}

static ruda_status read_level(unsigned *level) {
    static const char *const NAMES[] = {[RUDA_LEVEL_BASELINE] = "baseline", [RUDA_LEVEL_AVX2] = "avx2", NULL};
    unsigned best = __builtin_cpu_supports("x86-64-v3") ? RUDA_LEVEL_AVX2 : RUDA_LEVEL_BASELINE;
    *level = best;
    TRY(read_choice("RUDA_CPU_LEVEL", NAMES, "baseline or avx2", level));
    if (*level > best)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                         "RUDA_CPU_LEVEL is `avx2`, but this processor lacks AVX2, or another part of x86-64-v3.");
    return RUDA_OK;
}

ruda_status ruda_cpu_settings(CpuSettings *settings) {
    static const char *const ORDERS[] = {
        [ORDER_RISING] = "rising", [ORDER_REVERSE] = "reverse", [ORDER_RANDOM] = "random", NULL};
    unsigned order = ORDER_RISING;
    TRY(read_choice("RUDA_CPU_ORDER", ORDERS, "rising, reverse or random", &order));
    settings->order = (StartOrder)order;
    TRY(read_threads(&settings->threads));
    return read_level(&settings->level);
}
