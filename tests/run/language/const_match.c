// A `match` on a comptime enum keeps one arm, whose bindings are both comptime and run-time values.
#include "const_match.h"
#include "support/log.h"

TEST_LOOP(one_arm_is_kept, TYPE_COUNT) {
    OK(const_match_steps(stream, ONE_UNIT, _i, LOG));
    if (_i < FIRST_FLOAT)
        LOGGED(6, 8, 19, 24, 9);
    else
        LOGGED(6, 8, 19, 24);
}

TEST(instances_differ_by_payload) {
    OK(const_match_add_half(stream, ONE_UNIT, 1, LOG));
    LOGGED(1.5);
    OK(const_match_add_two(stream, ONE_UNIT, 1, LOG));
    LOGGED(3);
}
