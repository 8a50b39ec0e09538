// Clusters of rudas.
#include "cluster.h"
#include "support/device.h"

TEST(rudas_know_their_place_and_counts_must_divide) {
    SKIP_WITHOUT("cluster");
    uint32_t out[4 * 6 * 2], *data = device_alloc(sizeof out);
    OK(cluster_run(stream, 6, data, LENGTH(out)));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < LENGTH(out); i++) {
        uint32_t x = i % 2, y = i / 4 % 3;
        ck_assert_uint_eq(out[i], 63000 + (((2 * y) + x) * 100) + (10 * y) + x);
    }
    FAILS(cluster_run(stream, 4, data, LENGTH(out)), RUDA_ERROR_INVALID_ARGUMENT, "4 rudas along y");
}

TEST_LOOP(rudas_use_each_others_shared_memory, 4) {
    enum { UNITS = 70 };
    SKIP_WITHOUT("cluster");
    uint32_t out[8 * UNITS], *data = device_alloc(sizeof out);
    OK(cluster_exchange(stream, UNITS, _i, data, LENGTH(out)));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < LENGTH(out); i++) {
        uint32_t ruda = i / UNITS, rank = (ruda / 4 * 2) + (ruda % 2), writer = ((rank ^ _i) + 3) % 4;
        uint32_t writer_pos = (writer / 2 * 4) + (ruda & 2) + (writer % 2);
        ck_assert_uint_eq(out[i], (10000 * 4 * UNITS) + (100 * writer_pos) + UNITS - 1 - (i % UNITS));
    }
    OK(cluster_exchange(stream, UNITS, 4, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "a rank in its cluster");
}

TEST(a_ruda_may_wait_for_a_later_one_of_its_cluster) {
    SKIP_WITHOUT("cluster");
    uint32_t out[6] = {7, 7, 7, 7, 7, 7}, wanted[6] = {2, 7, 0, 5, 7, 0}, *data = upload(out, sizeof out);
    OK(cluster_signal(stream, false, data, LENGTH(out)));
    OK(cluster_signal(stream, true, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "this ruda's shared memory");
    download(out, data, sizeof out);
    for (size_t i = 0; i < LENGTH(out); i++)
        ck_assert_uint_eq(out[i], wanted[i]);
}
