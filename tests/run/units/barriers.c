// Barriers and shared memory.
#include "barriers.h"
#include "support/words.h"

TEST(a_barrier_stays_between_two_branches) {
    uint32_t *out = zeroed_words(65);
    OK(barriers_between_branches(stream, grid_of(1, 64), out, 65));
    EXPECT_WORDS(out, 65, i < 64 ? 7 : 1);
}

TEST(a_load_after_a_barrier_is_fresh) {
    uint32_t *before = zeroed_words(128);
    uint32_t *after = zeroed_words(128);
    OK(barriers_reread(stream, grid_of(1, 128), zeroed_words(1), 1, before, 128, after, 128));
    EXPECT_WORDS(before, 128, 0);
    EXPECT_WORDS(after, 128, 1);
}

TEST(a_store_before_a_barrier_is_kept) {
    uint32_t *seen = zeroed_words(128);
    OK(barriers_overwrite(stream, grid_of(1, 128), zeroed_words(128), 128, seen, 128));
    EXPECT_WORDS(seen, 128, ((i + 1) % 128) + 100);
}

TEST(a_plane_sum_does_not_sink_into_a_branch) {
    uint32_t *out = zeroed_words(64);
    uint32_t *width = zeroed_words(1);
    OK(barriers_stored_by_even_units(stream, grid_of(1, 128), out, 64, width, 1));
    uint32_t plane_dim = word_at(width, 0);
    ck_assert(plane_dim == 32 || plane_dim == 64);
    EXPECT_WORDS(out, 64, plane_dim);
}

TEST(a_barrier_does_not_wait_for_units_that_ended) {
    uint32_t *out = zeroed_words(128);
    OK(barriers_after_others_left(stream, grid_of(1, 128), out, 128));
    EXPECT_WORDS(out, 128, i >= 40 || i % 3 == 2 ? 0 : i / 3 * 6);
}

TEST(barriers_work_in_a_loop) {
    enum { RUDAS = 5, COUNT = RUDAS * 128 };
    uint32_t *out = zeroed_words(RUDAS);
    OK(barriers_tree_sum(stream, grid_of(RUDAS, 128), counting_words(COUNT), COUNT, out, RUDAS));
    EXPECT_WORDS(out, RUDAS, (i * 128 * 128) + (127 * 64));
}

TEST(a_plane_barrier_makes_stores_visible) {
    uint32_t *out = zeroed_words(90);
    OK(barriers_plane_neighbour(stream, grid_of(1, 90), out, 90));
    EXPECT_WORDS(out, 90, 3 * (i ^ 1));
}

static const struct {
    ruda_status (*run)(ruda_stream *, ruda_grid, uint32_t *, size_t);
    uint32_t static_words, shared_bytes;
} large_cases[] = {
    {barriers_one_static_word, 1, 0},      {barriers_one_static_word, 1, 49152}, {barriers_one_static_word, 1, 65000},
    {barriers_static_52_kib, 13313, 1000}, {barriers_static_64_kib, 16384, 0},
};

TEST_LOOP(static_and_dynamic_shared_memory_pass_48_kib, LENGTH(large_cases)) {
    uint32_t *out = zeroed_words(2);
    ruda_grid grid = grid_of(1, 64);
    grid.shared_bytes = large_cases[_i].shared_bytes;
    OK(large_cases[_i].run(stream, grid, out, 2));
    EXPECT_WORDS(out, 2, i == 0 ? large_cases[_i].static_words : large_cases[_i].shared_bytes / 2);
}
