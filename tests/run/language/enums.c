// Enums whose variant is chosen at run time, and both kinds of option. const_match.c has comptime enums.
#include "enums.h"
#include "support/log.h"

TEST_LOOP(every_kind_of_variant_and_pattern, TYPE_COUNT) {
    OK(enums_shapes(stream, ONE_UNIT, _i, LOG));
    LOGGED(99, 0, 1, 3, 16, 2, 4, 8, 4, 5, 30, 3);
}

TEST(an_argument_carries_a_slice) {
    OK(enums_read_either(stream, counting(4), 4, LOG));
    LOGGED(2);
    OK(enums_read_either(stream, NULL, 0, LOG));
    LOGGED(-4);
}

TEST(option_methods) {
    OK(enums_options(stream, ONE_UNIT, false, false, LOG));
    LOGGED(0, 1, -1, -1, -1, -1, 0, 8, 0);
    OK(enums_options(stream, ONE_UNIT, false, true, LOG));
    LOGGED(0, 1, 5, -1, 5, -1, 0, 8, 0);
    OK(enums_options(stream, ONE_UNIT, true, false, LOG));
    LOGGED(1, 0, 3, -1, 3, -1, 3, 8, 0);
    OK(enums_options(stream, ONE_UNIT, true, true, LOG));
    LOGGED(1, 0, 3, 5, -1, 15, 3, 8, 0);
}

TEST(unwrapping_none_is_a_fault) {
    OK(enums_unwrap(stream, ONE_UNIT, NULL, 0, LOG));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "`unwrap` was called on `None`");
    LOGGED(0);
}

TEST(a_fault_in_the_stdlib_names_the_callers_line) {
    OK(enums_unwrap(stream, ONE_UNIT, NULL, 0, LOG));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "enums.rk:");
}

TEST(a_comptime_option_is_fixed_for_each_instance) {
    OK(enums_maybe_add_bias(stream, counting(4), 4, LOG));
    LOGGED(11, 8, 6, 4);
    OK(enums_maybe_add_bias(stream, NULL, 0, LOG));
    LOGGED(10, 0, 7, 0);
}
