// Making vectors, their lanes and masks, and the operations across lanes.
#include "vector.h"
#include "support/log.h"

TEST_LOOP(constructors_lanes_and_masks, TYPE_COUNT) {
    const NumberType *type = &types[_i];
    double most = type->digits ? greatest_float(type) : (double)greatest_integer(type);
    double least = type->digits ? -most : (double)least_integer(type);
    OK(vector_basics(stream, ONE_UNIT, _i, LOG));
    LOGGED(2, 5, 0, 9, least, most, // constructors
           3, 10, 50, 2, 6,         // a lane, sums and dot products
           2, 13, 1, 3,             // masks
           12, 14, 1, 7,            //
           1, 0, 1, 0,              // any and all
           10, 20, 3, 4, 4);        // choices
}

// The squares overflow f16.
TEST_LOOP(magnitude_and_normalize, TYPE_COUNT - FIRST_FLOAT) {
    const NumberType *type = &types[FIRST_FLOAT + _i];
    OK(vector_lengths(stream, ONE_UNIT, FIRST_FLOAT + _i, LOG));
    LOGGED(320, 256, rounded(type, 0.6), rounded(type, -0.8), -1, NAN, NAN);
}

TEST(casts_go_by_lane_and_reinterpret_by_byte) {
    OK(vector_conversions(stream, ONE_UNIT, LOG));
    LOGGED(-128, -100, 0, 100, 0, 0, 0, 100, 0x04030201, 0x08070605, 1, 2, 136, 7);
}

TEST(vectors_sit_in_shared_memory) {
    int32_t got[4][8];
    void *out = device_alloc(sizeof got);
    OK(vector_through_shared(stream, grid_of(1, 4), out, 4));
    download(got, out, sizeof got);
    for (int writer = 0; writer < 4; writer++)
        for (int lane = 0; lane < 8; lane++)
            ck_assert_int_eq(got[3 - writer][lane], lane == writer ? -1 : (8 * writer) + lane);
}
