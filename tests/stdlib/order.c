// Operators that do not commute get the earlier operand on the left.
#include "order.h"
#include "elements.h"

TEST(a_decay_runs_forwards_and_backwards) {
    const float x[] = {8, 0, 0, 4}, wanted[][4] = {{8, 4, 2, 5}, {8.5F, 1, 2, 4}};
    const order_Decay half = {.rate = 0.5F};
    float got[4] = {0};
    ruda_tensor in = vector_of(upload(x, sizeof x), RUDA_F32, 4, 1), out = vector_of(floats(9, 4), RUDA_F32, 4, 1);
    for (int reverse = 0; reverse < 2; reverse++) {
        OK(order_scan_decay(stream, half, &in, &out, 0, false, reverse));
        download(got, out.data, sizeof got);
        for (int i = 0; i < 4; i++)
            ck_assert_float_eq(got[i], wanted[reverse][i]);
    }
    out.shape[0] = 1;
    OK(order_reduce_decay(stream, half, &in, &out, 0));
    download(got, out.data, sizeof *got);
    ck_assert_float_eq(got[0], 5);
}

TEST(the_latest_wins_across_tiles) {
    enum { COUNT = 1000000 };
    static int32_t x[COUNT], got[COUNT];
    for (int32_t i = 0; i < COUNT; i++)
        x[i] = i + 1;
    ruda_tensor in = vector_of(upload(x, sizeof x), RUDA_I32, COUNT, 1);
    ruda_tensor out = vector_of(device_alloc(sizeof got), RUDA_I32, COUNT, 1);
    OK(order_scan_latest(stream, &in, &out, 0));
    download(got, out.data, sizeof got);
    ck_assert(memcmp(got, x, sizeof x) == 0);
    out.shape[0] = 1;
    OK(order_reduce_latest(stream, &in, &out, 0));
    download(got, out.data, sizeof *got);
    ck_assert_int_eq(got[0], COUNT);
}
