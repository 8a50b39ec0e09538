// `if`, `match`, loops, and the ways out of them.
#include "branch.h"
#include "support/log.h"

TEST(integer_patterns) {
    const int32_t x[] = {0, 1, 2, 3, 7, -6, -5, -1, 10, 19, 20},
                  wanted[] = {10, 11, 4, 11, 12, -12, 13, 13, 14, 15, 40};
    int32_t got[LENGTH(x)], *out = device_alloc(sizeof got);
    OK(branch_patterns(stream, grid_of(1, LENGTH(x)), upload(x, sizeof x), LENGTH(x), out, LENGTH(x)));
    download(got, out, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
}

TEST_LOOP(branches_as_statements_and_values, TYPE_COUNT) {
    OK(branch_values(stream, ONE_UNIT, _i, LOG));
    LOGGED(51, 22, 58);
}

TEST(ranges_never_wrap_round) {
    OK(branch_ranges(stream, ONE_UNIT, LOG));
    LOGGED(-2, -1, 0, 254, 255, 1, 5, 9, 100, 200, 1, 0, 8, 5, 2);
}

TEST(break_continue_and_return) {
    OK(branch_jumps(stream, ONE_UNIT, LOG));
    LOGGED(8, 81, 0, 10, 20, 22, 35);
}

TEST(terminate_ends_one_unit_from_a_callee) {
    const int32_t wanted[] = {0, 1, 2, -1};
    int32_t got[4], *out = device_alloc(sizeof got);
    OK(branch_leave(stream, grid_of(1, 4), out, 4));
    download(got, out, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
}
