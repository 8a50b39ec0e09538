// Widening to `usize`, tuple assignment, iterators, coordinates, and the everyday methods of numbers and slices.
#include "everyday.h"
#include "support/log.h"

#define LARGE 4294967295.0

TEST(narrow_unsigned_integers_become_usize) {
    OK(everyday_widening(stream, ONE_UNIT, counting(4), 4, LOG));
    LOGGED(LARGE + 4, LARGE + 4, 2 * LARGE, 0, 400, 5, 1, LARGE + 1, LARGE + 3);
}

TEST(a_tuple_is_evaluated_before_its_places) {
    OK(everyday_tuples(stream, ONE_UNIT, counting(4), 4, LOG));
    LOGGED(2, 2.5, 3, 7, 2, 0);
}

TEST(iterators_and_their_adapters) {
    OK(everyday_iterators(stream, ONE_UNIT, counting(5), 5, LOG));
    LOGGED(4, 3, 34, 22, 10, 22, 3, 1560, 34, 1, 0, 1, 0, 0, 3, 4);
}

TEST(methods_of_slices) {
    OK(everyday_slices(stream, ONE_UNIT, counting(5), 5, LOG));
    LOGGED(1, 2, 2, 9, 9, 77, -1, 77, 100, 2, 104, 4, 105);
}

TEST(methods_of_integers) {
    OK(everyday_integers(stream, ONE_UNIT, LOG));
    LOGGED(2, 40, 5, 64, 1, -3, 4, 1, 2, -2, -1, 0, 1, 0, 289, 249, 255);
}

TEST(methods_of_floats) {
    OK(everyday_floats(stream, ONE_UNIT, LOG));
    LOGGED(-0.5, -1, 1.5, -2, -4, -2, -3, NAN, 1, 0xc020, 0xc100, 2, 1, 0, 1, -562, INFINITY, INFINITY, 4, -5, 4, -1);
}

TEST(each_coordinate_is_checked_against_its_own_axis) {
    ruda_tensor t = {.data = counting(6), .dtype = RUDA_I32, .rank = 2, .shape = {2, 3}, .strides = {3, 1}};
    OK(everyday_coordinates(stream, ONE_UNIT, &t, 0, 2));
    OK(ruda_sync(stream));
    OK(everyday_coordinates(stream, ONE_UNIT, &t, 0, 3));
    ck_assert_int_eq(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT);
    int32_t got[6];
    download(got, t.data, sizeof got);
    ck_assert_mem_eq(got, ((int32_t[]){0, 1, 32, 3, 4, 5}), sizeof got);
}
