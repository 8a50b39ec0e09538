// Run-time indices into local arrays, the order of overlapping accesses, and the bound of an argument.
#include "index.h"
#include "support/log.h"

TEST_LOOP(overlapping_accesses_keep_their_order, TYPE_COUNT) {
    OK(index_overlap(stream, ONE_UNIT, _i, LOG));
    LOGGED(20, 20, 12, 4, 0, 0, 5, 0, 6, 5);
}

TEST(the_bound_is_the_length_and_not_the_allocation) {
    int32_t *x = counting(8), after;
    OK(index_past_the_end(stream, ONE_UNIT, x, 4, 4, LOG));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "index.rk:");
    LOGGED(0, 0, 7, 7, 7, 7);
    download(&after, x + 4, sizeof after);
    ck_assert_int_eq(after, 4);
}
