// Unrolled loops, whose variables are comptime, and vectors that must be split.
#include "unroll.h"
#include "support/log.h"

TEST(each_iteration_is_its_own_instance) {
    OK(unroll_loops(stream, ONE_UNIT, LOG));
    LOGGED(1, 3, 6, 76, 77, 0, 2, 3, 3, -4);
}

static const struct {
    ruda_status (*run)(ruda_stream *, ruda_grid, const int32_t *, size_t, int32_t *, size_t);
    uint32_t width;
} wide[] = {{unroll_wide_u8, 32}, {unroll_wide_f16, 16}, {unroll_wide_f32, 8}, {unroll_wide_i64, 16}};

TEST_LOOP(wide_vectors_are_split, LENGTH(wide)) {
    enum { COUNT = 64 };
    int32_t got[COUNT], *out = device_alloc(sizeof got);
    OK(wide[_i].run(stream, grid_of(1, COUNT / wide[_i].width), counting(COUNT), COUNT, out, COUNT));
    download(got, out, sizeof got);
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(got[i], (3 * i) + (i > 9 ? i : 9));
}
