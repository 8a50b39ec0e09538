// The order in which the CPU starts a launch's rudas. A GPU promises none, so others than the rising one are for tests.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

ruda_status ruda_order_from_environment(StartOrder *order) {
    static const char *const NAMES[] = {
        [ORDER_RISING] = "rising", [ORDER_REVERSE] = "reverse", [ORDER_RANDOM] = "random"};
    const char *setting = getenv("RUDA_CPU_ORDER");
    *order = ORDER_RISING;
    if (!setting || !setting[0])
        return RUDA_OK;
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcmp(setting, NAMES[i]) == 0) {
            *order = (StartOrder)i;
            return RUDA_OK;
        }
    return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "RUDA_CPU_ORDER is `%s`, but must be rising, reverse or random.",
                     setting);
}

// Each step permutes the numbers below a power of two. Repeating it until one is in range permutes those.
static uint64_t shuffled(uint64_t turn, uint64_t rudas, uint64_t seed) {
    unsigned bits = 64 - (unsigned)__builtin_clzll(rudas);
    uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        for (int round = 0; round < 3; round++) {
            turn = ((turn + seed + 1) * 0x9e3779b97f4a7c15) & mask;
            turn ^= turn >> ((bits + 1) / 2);
        }
    } while (turn >= rudas);
    return turn;
}

uint64_t ruda_order_at(StartOrder order, uint64_t turn, uint64_t rudas, uint64_t seed) {
    if (order == ORDER_RANDOM)
        return shuffled(turn, rudas, seed);
    return order == ORDER_REVERSE ? rudas - 1 - turn : turn;
}
