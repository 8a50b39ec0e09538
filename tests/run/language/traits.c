// Generic and default methods, associated types, and operators for users' types.
#include "traits.h"
#include "support/log.h"

TEST_LOOP(families_and_operators, TYPE_COUNT) {
    OK(traits_generic(stream, ONE_UNIT, _i, LOG));
    LOGGED(12, 60, 6, 15, 5, 0, 1, 1);
}

TEST(an_associated_type_is_a_kernels_argument) {
    OK(traits_from_slice(stream, ONE_UNIT, counting(4), 4, LOG));
    LOGGED(1.5, 1);
    OK(traits_from_nothing(stream, ONE_UNIT, LOG));
    LOGGED(12, 12);
}
