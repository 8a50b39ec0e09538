// A function that is called, or a struct that is not copied, gives the same results and faults.
#include "called.h"
#include "support/log.h"

#include <string.h>

static uint32_t stir(uint32_t h) {
    for (int i = 0; i < 60; i++)
        h = (h * 33) ^ (h >> 7);
    return h;
}

TEST_LOOP(a_called_function_takes_and_gives_aggregates, 2) {
    uint32_t h = 1, last = 2 + _i;
    for (uint32_t i = 0; i < 12; i++)
        h = stir(stir(h) + (i == 11 && last == 3 ? 0 : 5 + (i % 3))) * 3;
    OK(called_chain(stream, ONE_UNIT, last, LOG));
    ck_assert_int_eq(ruda_sync(stream), last == 3 ? RUDA_ERROR_KERNEL_FAULT : RUDA_OK);
    ck_assert(last != 3 || strstr(ruda_last_error(), "called.rk:20"));
    LOGGED(h, 1, h % 2);
}

TEST(a_struct_past_the_end_is_zeros) {
    OK(called_copy_block(stream, ONE_UNIT, counting(16), 16, 1, LOG));
    LOGGED(8, 10, -1, 15);
    OK(called_copy_block(stream, ONE_UNIT, counting(16), 16, 2, LOG));
    ck_assert_int_eq(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT);
    LOGGED(0, 0, -1, 0);
}
