// Sums, products, extremes, prefixes and votes cover exactly the units that reach them.
#include "plane.h"
#include "support/device.h"

#include <math.h>

// The last plane is short at both widths.
enum { UNITS = 109, RESULTS = 9 };

// The units of each plane that take part. The lowest is one that the short plane has too.
static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX - 1, 0xAAAAAAAAAAAAAAAA, 0x8100F00080010610, 1 << 7};

static ruda_status (*const kernels[])(ruda_stream *, ruda_grid, uint64_t, const double *, size_t, double *, size_t) = {
    plane_in_i32, plane_in_f32, plane_in_i64, plane_in_f16x2, plane_in_eights};

static int plane_dim(void) {
    uint32_t width, *out = device_alloc(sizeof width);
    OK(plane_width(stream, grid_of(1, 1), out, 1));
    download(&width, out, sizeof width);
    return (int)width;
}

// Those of `mask` that the plane of `unit` has.
static uint64_t present(uint64_t mask, int unit, int width) {
    int rest = UNITS - (unit - (unit % width));
    return mask & UINT64_MAX >> (64 - (rest < width ? rest : width));
}

static void check_unit(const double *got, const double *plane, uint64_t lanes, int own) {
    double sum = 0, product = 1, least = INFINITY, most = -INFINITY, sum_before = 0, product_before = 1;
    for (int lane = 0; lane < 64; lane++) {
        if (!(lanes >> lane & 1))
            continue;
        if (lane == own) {
            sum_before = sum;
            product_before = product;
        }
        sum += plane[lane];
        product *= plane[lane];
        least = fmin(least, plane[lane]);
        most = fmax(most, plane[lane]);
    }
    const double wanted[RESULTS] = {sum,
                                    product,
                                    least,
                                    most,
                                    sum_before + plane[own],
                                    product_before * plane[own],
                                    sum_before,
                                    product_before,
                                    plane[__builtin_ctzll(lanes)]};
    for (int i = 0; i < RESULTS; i++)
        ck_assert_msg(got[i] == wanted[i], "result %d of lane %d is %g, not %g", i, own, got[i], wanted[i]);
}

// Every product is exact in f16.
TEST_LOOP(reductions_and_prefixes, LENGTH(kernels) * LENGTH(masks)) {
    uint64_t mask = masks[_i % LENGTH(masks)];
    double x[UNITS], got[UNITS][RESULTS], *out = device_alloc(sizeof got);
    Random random = {_i};
    for (int unit = 0; unit < UNITS; unit++)
        x[unit] = (random_bits(&random) % 2 ? 1 : -1) * (unit % 23 == 9 ? 3 : unit % 13 == 5 ? 2 : 1);
    OK(kernels[_i / LENGTH(masks)](stream, grid_of(1, UNITS), mask, upload(x, sizeof x), UNITS, out,
                                   sizeof got / sizeof *out));
    download(got, out, sizeof got);
    for (int unit = 0, width = plane_dim(); unit < UNITS; unit++) {
        int lane = unit % width;
        uint64_t group = kernels[_i / LENGTH(masks)] == plane_in_eights ? UINT64_C(0xFF) << (lane & ~7) : UINT64_MAX;
        if (mask >> lane & 1)
            check_unit(got[unit], x + unit - lane, present(mask, unit, width) & group, lane);
    }
}

static const struct {
    ruda_status (*run)(ruda_stream *, ruda_grid, int64_t *, size_t);
    int64_t least_most_and_sum[3];
} wrapping[] = {{plane_wrapped_i8, {-1, 7, 216 - 256}},
                {plane_wrapped_u8, {7, 255, 216}},
                {plane_wrapped_u32, {7, UINT32_MAX, 216}}};

TEST_LOOP(integers_keep_their_signedness_and_wrap, LENGTH(wrapping)) {
    int64_t got[32][3], *out = device_alloc(sizeof got);
    OK(wrapping[_i].run(stream, grid_of(1, LENGTH(got)), out, sizeof got / sizeof *out));
    download(got, out, sizeof got);
    for (size_t unit = 0; unit < LENGTH(got); unit++)
        ck_assert_mem_eq(got[unit], wrapping[_i].least_most_and_sum, sizeof got[unit]);
}

TEST_LOOP(all_any_and_elect, LENGTH(masks) * LENGTH(masks)) {
    uint64_t mask = masks[_i % LENGTH(masks)], ayes = masks[_i / LENGTH(masks)];
    uint8_t got[UNITS], *out = device_alloc(sizeof got);
    OK(plane_votes(stream, grid_of(1, UNITS), mask, ayes, out, UNITS));
    download(got, out, sizeof got);
    for (int unit = 0, width = plane_dim(); unit < UNITS; unit++) {
        uint64_t lanes = present(mask, unit, width);
        bool all = (lanes & ayes) == lanes, any = lanes & ayes, is_elected = unit % width == __builtin_ctzll(lanes);
        ck_assert_int_eq(got[unit], lanes >> unit % width & 1 ? all + (2 * any) + (4 * is_elected) : DEVICE_FILL);
    }
}
