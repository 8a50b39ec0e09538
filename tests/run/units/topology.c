// Positions in a launch, and the properties that kernels and the host both see.
#include "topology.h"
#include "support/device.h"

typedef struct {
    uint32_t x, y, z, flat;
} Place;

static Place place_in(Place size, uint32_t x, uint32_t y, uint32_t z) {
    return (Place){x, y, z, (((z * size.y) + y) * size.x) + x};
}

TEST(each_position_has_three_axes_and_a_flat_form) {
    enum { UNITS = 5 * 3 * 2, RUDAS = 2 * 4 * 3 };
    const Place dim = {5, 3, 2, UNITS}, count = {2, 4, 3, RUDAS}, whole = {10, 12, 6, UNITS * RUDAS};
    static Place out[UNITS * RUDAS][5];
    void *data = device_alloc(sizeof out);
    ruda_grid grid = {.count = {count.x, count.y, count.z}, .dim = {dim.x, dim.y, dim.z}};
    OK(topology_positions(stream, grid, data, sizeof out / sizeof(uint32_t)));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < whole.flat; i++) {
        uint32_t x = i % whole.x, y = i / whole.x % whole.y, z = i / whole.x / whole.y;
        Place wanted[] = {place_in(dim, x % dim.x, y % dim.y, z % dim.z),
                          place_in(count, x / dim.x, y / dim.y, z / dim.z),
                          dim,
                          count,
                          {x, y, z, i}};
        ck_assert_mem_eq(out[i], wanted, sizeof wanted);
    }
}

TEST(planes_are_counted_and_a_storage_barrier_orders_global_memory) {
    enum { UNITS = 200 };
    uint32_t out[UNITS], *data = device_alloc(sizeof out), width = (uint32_t)ruda_device_describe(device)->plane_dim;
    OK(topology_planes(stream, grid_of(1, UNITS), device_alloc(sizeof out), UNITS, data, UNITS));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < UNITS; i++)
        ck_assert_uint_eq(out[UNITS - 1 - i],
                          (10000 * ((UNITS + width - 1) / width)) + (100 * (i / width)) + (i % width));
}

TEST(properties_are_those_that_the_host_sees) {
    const ruda_device_info *info = ruda_device_describe(device);
    size_t out[13], *data = device_alloc(sizeof out);
    OK(topology_facts(stream, data, LENGTH(out)));
    download(out, data, sizeof out);
    ck_assert_uint_eq(out[0], info->plane_dim);
    ck_assert_uint_eq(out[1], info->max_units_per_ruda);
    ck_assert_uint_le(out[2], info->max_shared_bytes); // a chip may run the code of an older target
    ck_assert_uint_eq(out[3], 16);
    size_t wanted[] = {info->multiprocessors,
                       info->max_units_per_ruda,
                       info->max_units_per_multiprocessor,
                       info->max_shared_bytes,
                       info->shared_bytes_per_multiprocessor,
                       info->l2_bytes,
                       info->max_ruda_count[0],
                       info->max_ruda_count[1],
                       info->max_ruda_count[2]};
    ck_assert_mem_eq(out + 4, wanted, sizeof wanted);
}

TEST_LOOP(a_ruda_may_be_as_long_as_the_target_says_and_no_longer, 3) {
    OK(topology_longest_ruda(stream, _i, 0));
    FAILS(topology_longest_ruda(stream, _i, 1), RUDA_ERROR_TOO_MANY_UNITS, "limit");
}
