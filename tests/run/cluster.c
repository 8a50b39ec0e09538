// Clusters of rudas.
#include "cluster.h"
#include "support/device.h"

TEST(rudas_know_their_place_and_counts_must_divide) {
    if (!ruda_device_has(device, "cluster"))
        SKIP("the device has no clusters");
    uint32_t out[4 * 6 * 2], *data = device_alloc(sizeof out);
    OK(cluster_run(stream, 6, data, LENGTH(out)));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < LENGTH(out); i++) {
        uint32_t x = i % 2, y = i / 4 % 3;
        ck_assert_uint_eq(out[i], 63000 + (((2 * y) + x) * 100) + (10 * y) + x);
    }
    FAILS(cluster_run(stream, 4, data, LENGTH(out)), RUDA_ERROR_INVALID_ARGUMENT, "4 rudas along y");
}
