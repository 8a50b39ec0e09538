// Each tensor of a launch has its own metadata, and none is broadcast to another.
#include "different_rank.h"
#include "support/log.h"

#define LINE 1, 602
#define CUBE 3, 206, 302, 201
#define EIGHT_AXES 8, 101, 102, 103, 104, 105, 106, 207, 301

TEST(in_any_order) {
    int32_t *data = counting(12);
    ruda_tensor line = {data, RUDA_I32, 1, {6}, {2}}, cube = {data, RUDA_I32, 3, {2, 3, 2}, {6, 2, 1}};
    ruda_tensor most = {data, RUDA_I32, 8, {1, 1, 1, 1, 1, 1, 2, 3}, {1, 2, 3, 4, 5, 6, 7, 1}};
    OK(different_rank_three(stream, ONE_UNIT, &line, 9, &cube, LOG, &most));
    LOGGED(LINE, CUBE, EIGHT_AXES, 9);
    OK(different_rank_three(stream, ONE_UNIT, &most, 9, &line, LOG, &cube));
    LOGGED(EIGHT_AXES, LINE, CUBE, 9);
}

TEST(a_smaller_tensor_is_not_broadcast) {
    const int32_t wanted[] = {0, 2, 4, 3, 4, 5};
    int32_t got[6];
    ruda_tensor matrix = {counting(6), RUDA_I32, 2, {2, 3}, {3, 1}}, row = {counting(6), RUDA_I32, 1, {3}, {1}};
    ruda_tensor out = {device_alloc(sizeof got), RUDA_I32, 3, {1, 6, 1}, {6, 1, 1}};
    OK(different_rank_add(stream, grid_of(1, 6), &matrix, &row, &out));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "different_rank.rk:");
    download(got, out.data, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
}
