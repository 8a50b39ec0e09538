// A comptime list is a read-only table in device code.
#include "constants.h"
#include "support/log.h"

TEST_LOOP(a_computed_table_takes_run_time_indices, TYPE_COUNT) {
    OK(constants_tables(stream, ONE_UNIT, _i, LOG));
    LOGGED(113, 83, 53, 23, 3);
}

TEST(tables_nest_and_copies_are_their_own) {
    OK(constants_nested(stream, ONE_UNIT, LOG));
    LOGGED(2, 1.5, 0, -1, 4, 9, 1, 4, 9);
}
