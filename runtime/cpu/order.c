// The order in which the CPU starts a launch's rudas. A GPU promises none, so others than the rising one are for tests.
#include "internal.h"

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
