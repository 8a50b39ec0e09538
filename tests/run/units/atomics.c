// Atomics and fences.
#include "atomics.h"
#include "support/words.h"

#include <string.h>

TEST(every_type_and_ordering_counts) {
    enum { CELLS = 5, COUNT = 11 * CELLS };
    uint32_t *out = zeroed_words(COUNT);
    OK(atomics_every_type(stream, out, COUNT));
    EXPECT_WORDS(out, COUNT, ((uint32_t[]){127, 73, 1, 100, 9})[i % CELLS]);
}

TEST(bitwise_updates_and_exchanges_lose_nothing) {
    uint32_t start[] = {0, ~0U, 0xff00ff, 1};
    uint32_t *cells = upload(start, sizeof start);
    OK(atomics_bits(stream, grid_of(3, 20), cells, 4));
    EXPECT_WORDS(cells, 4, ((uint32_t[]){0xfffff, 0xfff00000, 0xf0ff00, 121})[i]);
}

TEST(extremes_follow_the_sign_of_the_type) {
    uint32_t *cells = zeroed_words(4);
    OK(atomics_signs(stream, grid_of(1, 1), (int32_t *)cells, 2, cells + 2, 2));
    EXPECT_WORDS(cells, 4, i == 0 || i == 3 ? (uint32_t)-5 : 0);
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static const float sums[][2] = {
    {0, 1e-40F}, {1e-40F, 0}, {1e-40F, 1e-40F}, {0x1.8p-126F, -0x1p-126F}, {0x1p-127F, 0x1p-104F}, {1, 2},
};

TEST_LOOP(a_float_addition_keeps_subnormals, LENGTH(sums)) {
    float *cell = upload(&sums[_i][0], sizeof(float));
    OK(atomics_add(stream, grid_of(1, 1), sums[_i][1], cell, 1));
    EXPECT_WORDS(cell, 1, bits_of(sums[_i][0] + sums[_i][1]));
}

TEST(atomics_work_in_shared_and_local_memory) {
    uint32_t *out = zeroed_words(100);
    OK(atomics_in_shared_and_local(stream, grid_of(1, 100), out, 100));
    EXPECT_WORDS(out, 100, 4950 + i);
}

TEST(acquire_sees_what_release_published) {
    enum { RUDAS = 2000 };
    uint32_t *values = zeroed_words(RUDAS);
    OK(atomics_chain(stream, grid_of(RUDAS, 1), zeroed_words(1), 1, zeroed_words(RUDAS), RUDAS, values, RUDAS));
    EXPECT_WORDS(values, RUDAS, 3 * (i + 1));
}

TEST(a_read_modify_write_keeps_its_ordering) {
    enum { RUDAS = 4000 };
    uint32_t *total = zeroed_words(1);
    OK(atomics_last_one_sums(stream, grid_of(RUDAS, 1), zeroed_words(1), 1, zeroed_words(RUDAS), RUDAS, total, 1));
    EXPECT_WORDS(total, 1, RUDAS * (RUDAS - 1) / 2);
}

TEST(an_input_may_overlap_an_atomic) {
    uint32_t *cells = zeroed_words(1);
    uint32_t *out = zeroed_words(2);
    OK(atomics_overlapping(stream, grid_of(1, 1), cells, 1, cells, 1, out, 2));
    EXPECT_WORDS(out, 2, 4 * i);
}
