// Lists with a comptime length and run-time items.
#include "sequence.h"
#include "support/log.h"

TEST_LOOP(grows_turns_and_is_indexed, TYPE_COUNT) {
    OK(sequence_building(stream, ONE_UNIT, _i, LOG));
    LOGGED(0, 4, 9, 1, 7, 2, 6, 7, 1, 10, 7, 6);
}

TEST(is_a_kernel_argument) {
    OK(sequence_as_argument(stream, counting(8), 8, LOG));
    LOGGED(6, 1, 4, 1, 10, -3);
}
