// Units that depend on each other. On the CPU this is the scheduler's and the coroutines' test.
#include "cooperation.h"
#include "support/device.h"

enum { MOST = 1024, UNTOUCHED = 0 };

static uint32_t words[MOST];

static void *zeros(size_t bytes) {
    static const uint64_t nothing[4 * MOST];
    ck_assert_uint_le(bytes, sizeof nothing);
    return upload(nothing, bytes);
}

static uint32_t *new_words(void) {
    return zeros(sizeof words);
}

static void fetch(const uint32_t *data) {
    download(words, data, sizeof words);
}

static uint32_t plane_dim(void) {
    uint32_t *out = new_words();
    OK(cooperation_plane_dim(stream, grid_of(1, 1), out, 1));
    fetch(out);
    return words[0];
}

TEST_LOOP(every_unit_of_a_3d_grid_runs_once, 2) {
    uint32_t *out = new_words();
    ruda_grid grid = {{2, 3, 2}, {5, 3, 4}, 0};
    OK((_i ? cooperation_positions_after_barrier : cooperation_positions)(stream, grid, out, MOST, 7));
    fetch(out);
    for (uint32_t i = 0; i < 10 * 9 * 8; i++) {
        uint32_t x = i % 10, y = i / 10 % 9, z = i / 90;
        uint32_t unit = (x % 5) + (5 * ((y % 3) + (3 * (z % 4))));
        uint32_t ruda = (x / 5) + (2 * ((y / 3) + (3 * (z / 4))));
        ck_assert_uint_eq(words[i], 7 + unit + (1000 * ruda));
    }
}

TEST(a_barrier_stays_between_two_branches) {
    uint32_t *out = new_words();
    OK(cooperation_broadcast(stream, grid_of(1, 64), out, 64));
    fetch(out);
    for (int i = 0; i < 64; i++)
        ck_assert_uint_eq(words[i], 7);
}

TEST(memory_is_read_again_after_a_barrier) {
    uint32_t *out = new_words();
    OK(cooperation_reread(stream, grid_of(1, 200), new_words(), 1, out, 200));
    fetch(out);
    for (int i = 0; i < 200; i++)
        ck_assert_uint_eq(words[i], 1);
}

TEST(barriers_in_a_loop) {
    uint32_t *out = new_words();
    OK(cooperation_rotate(stream, grid_of(8, 100), 37, out, 800));
    fetch(out);
    for (uint32_t i = 0; i < 800; i++)
        ck_assert_uint_eq(words[i], (i + 37) % 100);
}

TEST(a_last_plane_may_be_short) {
    uint32_t width = plane_dim();
    uint32_t *out = new_words();
    OK(cooperation_count_plane(stream, grid_of(1, 45), out, 45));
    fetch(out);
    for (uint32_t i = 0; i < 45; i++)
        ck_assert_uint_eq(words[i], width == 64 ? 45 : (i < 32 ? 32 : 13));
}

TEST(each_arm_of_a_branch_votes_alone) {
    uint32_t width = plane_dim();
    uint64_t votes[64], after[64], wanted[2] = {0};
    uint64_t *device_votes = zeros(sizeof votes), *device_after = zeros(sizeof after);
    OK(cooperation_count_arms(stream, grid_of(1, width), device_votes, 64, device_after, 64));
    download(votes, device_votes, sizeof votes);
    download(after, device_after, sizeof after);
    for (uint32_t i = 0; i < width; i++)
        if (i % 3 < 2)
            wanted[i % 3] |= UINT64_C(1) << i;
    for (uint32_t i = 0; i < width; i++) {
        ck_assert_uint_eq(votes[i], wanted[i % 3 != 0]);
        ck_assert_uint_eq(after[i], UINT64_MAX >> (64 - width));
    }
}

TEST(units_meet_again_at_each_turn_of_a_loop) {
    uint32_t width = plane_dim();
    uint32_t *out = new_words();
    OK(cooperation_skip_in_loop(stream, grid_of(1, 128), 3, out, 128));
    fetch(out);
    for (uint32_t i = 0; i < 128; i++)
        ck_assert_uint_eq(words[i], 3 * (width + (i % 2 ? 0 : 500 * width)));
}

TEST(units_that_left_a_loop_are_absent_from_it) {
    uint32_t width = plane_dim(), wanted = 0;
    uint32_t *out = new_words();
    OK(cooperation_leave_in_turn(stream, grid_of(1, width), out, width));
    fetch(out);
    for (uint32_t i = 0; i < width; i++) {
        wanted += width - i;
        ck_assert_uint_eq(words[i], wanted);
    }
}

TEST(units_that_ended_no_longer_count) {
    uint32_t width = plane_dim();
    uint32_t *out = new_words();
    OK(cooperation_some_return(stream, grid_of(1, 128), out, 128));
    fetch(out);
    for (uint32_t i = 0; i < 128; i++)
        ck_assert_uint_eq(words[i], i % 4 == 1 || i % 4 == 2 ? UNTOUCHED : width / 2);
}

TEST(terminate_ends_only_its_own_unit) {
    uint32_t *out = new_words();
    OK(cooperation_some_terminate(stream, grid_of(1, 9), out, 9));
    fetch(out);
    for (uint32_t i = 0; i < 9; i++)
        ck_assert_uint_eq(words[i], i % 2 ? UNTOUCHED : 1);
}

TEST(a_shuffle_moves_a_whole_struct) {
    uint32_t width = plane_dim();
    cooperation_Wide got[70];
    cooperation_Wide *out = zeros(sizeof got);
    OK(cooperation_shift_struct(stream, grid_of(1, 70), out, 70));
    download(got, out, sizeof got);
    for (uint32_t i = 0; i < 70; i++) {
        uint32_t source = (i % width) + 3 < width && i + 3 < 70 ? i + 3 : i;
        ck_assert_uint_eq(got[i].a, source);
        ck_assert_double_eq(got[i].b, source + 0.5);
        ck_assert_uint_eq(got[i].c, ~source);
    }
}

TEST(a_shuffle_from_an_absent_unit_gives_its_own_value) {
    uint32_t *out = new_words();
    OK(cooperation_from_absent(stream, grid_of(1, 4), out, 4));
    fetch(out);
    const uint32_t wanted[] = {100, UNTOUCHED, 103, 102};
    ck_assert_mem_eq(words, wanted, sizeof wanted);
}

TEST(a_plane_stays_whole_while_one_unit_waits_for_a_later_one) {
    uint32_t width = plane_dim();
    uint32_t *out = new_words();
    OK(cooperation_wait_in_ruda(stream, grid_of(1, 128), new_words(), 1, out, 128));
    fetch(out);
    for (uint32_t i = 0; i < 128; i++)
        ck_assert_uint_eq(words[i], i < width ? 42 : 0);
}

TEST(any_atomic_can_be_waited_on) {
    uint32_t *out = new_words();
    OK(cooperation_wait_by_adding(stream, grid_of(1, 128), new_words(), 1, out, 1));
    fetch(out);
    ck_assert_uint_eq(words[0], 1);
}

TEST_LOOP(each_ruda_waits_for_the_one_before, 2) {
    uint32_t *totals = new_words();
    OK((_i ? cooperation_chain_alone : cooperation_chain)(stream, grid_of(MOST, _i ? 1 : 64), totals, MOST, new_words(),
                                                          1));
    fetch(totals);
    for (uint32_t i = 0; i < MOST; i++)
        ck_assert_uint_eq(words[i], i + 1);
}

TEST(a_lone_unit_is_its_own_plane) {
    uint64_t got[2];
    uint64_t *out = zeros(sizeof got);
    OK(cooperation_alone(stream, grid_of(1, 1), out, 2));
    download(got, out, sizeof got);
    ck_assert_uint_eq(got[0], 1);
    ck_assert_uint_eq(got[1], UINT64_MAX - 1);
}
