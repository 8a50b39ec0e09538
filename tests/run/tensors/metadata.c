// A tensor's rank, len, buffer_len and contiguity, then the shape and stride of each axis. No element is read.
#include "metadata.h"
#include "support/log.h"

static void describe(ruda_tensor t) {
    // The log comes first in the one allocation, so that no span from `data` on can overlap it.
    double *log = new_log();
    t.data = log + LOG_CAPACITY;
    t.dtype = RUDA_U8;
    OK(metadata_of_scalars(stream, ONE_UNIT, &t, log, LOG_CAPACITY));
}

TEST(len_counts_elements_and_buffer_len_gaps_too) {
    describe((ruda_tensor){.rank = 3, {2, 3, 4}, {12, 4, 1}});
    LOGGED(3, 24, 24, 1, 2, 12, 3, 4, 4, 1);
    describe((ruda_tensor){.rank = 2, {3, 4}, {10, 1}});
    LOGGED(2, 12, 24, 0, 3, 10, 4, 1);
    describe((ruda_tensor){.rank = 2, {5, 4}, {0, 1}});
    LOGGED(2, 20, 4, 0, 5, 0, 4, 1);
}

TEST(scalars_empty_tensors_and_axes_of_one) {
    describe((ruda_tensor){.rank = 0});
    LOGGED(0, 1, 1, 1);
    describe((ruda_tensor){.rank = 2, {3, 0}, {7, 2}});
    LOGGED(2, 0, 0, 1, 3, 7, 0, 2);
    describe((ruda_tensor){.rank = 2, {1, 4}, {-9, 1}});
    LOGGED(2, 4, 4, 1, 1, -9, 4, 1);
}

TEST(sizes_have_64_bits) {
    describe((ruda_tensor){.rank = 2, {1 << 20, 1 << 14}, {1 << 14, 1}});
    LOGGED(2, 0x1p34, 0x1p34, 1, 0x1p20, 0x1p14, 0x1p14, 1);
    describe((ruda_tensor){.rank = 2, {2, INT64_C(1) << 33}, {INT64_C(1) << 35, 0}});
    LOGGED(2, 0x1p34, 0x1p35 + 1, 0, 2, 0x1p35, 0x1p33, 0);
}

TEST(a_tensor_of_vectors_counts_vectors) {
    OK(metadata_of_vectors(stream, &(ruda_tensor){device_alloc(32), RUDA_U8, 2, {3, 8}, {12, 1}}, LOG));
    LOGGED(2, 6, 8, 0, 3, 3, 2, 1);
}
