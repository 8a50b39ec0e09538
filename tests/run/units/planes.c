// Topology, shuffles and ballots.
#include "planes.h"
#include "support/words.h"

enum { UNITS = 128, SHORT_RUDA = 45 };
enum { BY_INDEX, BY_XOR, UP, DOWN, KINDS };

static uint32_t plane_dim(void) {
    uint32_t *out = zeroed_words(1);
    OK(planes_width(stream, grid_of(1, 1), out, 1));
    return word_at(out, 0);
}

// The flat position of element `i` of a 10 by 12 by 6 grid, in its ruda of 5 by 4 by 3 or among the rudas.
static uint32_t unit_of(uint32_t i) {
    return (i % 5) + (5 * (i / 10 % 4)) + (20 * (i / 120 % 3));
}

static uint32_t ruda_of(uint32_t i) {
    return (i % 10 / 5) + (2 * (i / 10 % 12 / 4)) + (6 * (i / 360));
}

TEST(flat_positions_run_along_x_fastest) {
    enum { COUNT = 720 };
    uint32_t width = plane_dim();
    uint32_t *ruda = zeroed_words(COUNT);
    uint32_t *unit = zeroed_words(COUNT);
    uint32_t *plane = zeroed_words(COUNT);
    OK(planes_positions(stream, (ruda_grid){{2, 3, 2}, {5, 4, 3}, 0}, ruda, COUNT, unit, COUNT, plane, COUNT));
    EXPECT_WORDS(ruda, COUNT, ruda_of(i) + 12000);
    EXPECT_WORDS(unit, COUNT, unit_of(i) + 60000);
    EXPECT_WORDS(plane, COUNT, (unit_of(i) % width) + (100 * (unit_of(i) / width)) + (1000 * (64 / width)));
}

TEST(a_sum_covers_the_whole_plane) {
    uint32_t width = plane_dim();
    uint32_t *ones = zeroed_words(UNITS);
    uint32_t *lanes = zeroed_words(UNITS);
    OK(planes_sums(stream, grid_of(1, UNITS), ones, UNITS, lanes, UNITS));
    EXPECT_WORDS(ones, UNITS, width);
    EXPECT_WORDS(lanes, UNITS, width == 64 ? 2016 : 496);
}

TEST(a_short_last_plane_counts_its_own_units) {
    uint32_t width = plane_dim();
    uint32_t *ones = zeroed_words(SHORT_RUDA);
    OK(planes_sums(stream, grid_of(1, SHORT_RUDA), ones, SHORT_RUDA, zeroed_words(SHORT_RUDA), SHORT_RUDA));
    EXPECT_WORDS(ones, SHORT_RUDA, width == 64 ? 45 : 32 - (19 * (i / 32)));
}

TEST(a_ballot_has_a_bit_for_each_lane) {
    uint32_t width = plane_dim();
    uint32_t *all = zeroed_words(UNITS);
    uint32_t *odd = zeroed_words(UNITS);
    OK(planes_ballots(stream, grid_of(1, UNITS), all, UNITS, odd, UNITS));
    EXPECT_WORDS(all, UNITS, width);
    EXPECT_WORDS(odd, UNITS, 0xaaaaaaaa);
}

typedef struct {
    uint32_t kind, operand, skip, units, width;
} Shuffle;

static bool takes_part(Shuffle shuffle, int64_t unit) {
    return unit < shuffle.units && (shuffle.skip == 1 || unit % shuffle.skip != 0);
}

static uint32_t received(Shuffle shuffle, uint32_t unit) {
    int64_t lane = unit % shuffle.width;
    int64_t sources[] = {shuffle.operand, lane ^ shuffle.operand, lane - shuffle.operand, lane + shuffle.operand};
    int64_t source = sources[shuffle.kind];
    if (!takes_part(shuffle, unit))
        return 0;
    bool is_there = source >= 0 && source < shuffle.width && takes_part(shuffle, unit - lane + source);
    return is_there ? (uint32_t)(unit - lane + source) : unit;
}

static const uint32_t operands[] = {0, 1, 5, 16, 31, 32, 33, 63, 64, 65, 1000, UINT32_MAX};

TEST_LOOP(a_shuffle_from_an_absent_unit_gives_the_own_value, KINDS * 2) {
    Shuffle shuffle = {(uint32_t)_i % KINDS, 0, _i < KINDS ? 1 : 3, 109, plane_dim()};
    for (size_t k = 0; k < LENGTH(operands); k++) {
        shuffle.operand = operands[k];
        uint32_t *out = zeroed_words(UNITS);
        OK(planes_shuffle(stream, grid_of(1, shuffle.units), shuffle.kind, shuffle.operand, shuffle.skip, out, UNITS));
        EXPECT_WORDS(out, UNITS, received(shuffle, i));
    }
}

TEST_LOOP(a_whole_plane_shuffle_past_the_edge_gives_the_own_value, KINDS) {
    Shuffle shuffle = {(uint32_t)_i, 0, 1, UNITS, plane_dim()};
    for (size_t k = 0; k < LENGTH(operands); k++) {
        shuffle.operand = operands[k];
        uint32_t *out = zeroed_words(UNITS);
        OK(planes_shuffle_whole(stream, grid_of(1, UNITS), shuffle.kind, shuffle.operand, out, UNITS));
        EXPECT_WORDS(out, UNITS, received(shuffle, i));
    }
}

TEST(a_shuffle_moves_any_plain_value) {
    uint32_t *out = zeroed_words(UNITS);
    OK(planes_shuffle_struct(stream, grid_of(1, UNITS), out, UNITS));
    EXPECT_WORDS(out, UNITS, 1 + (2 * (i % 2)));
}

TEST(units_meet_again_after_a_branch_in_a_loop) {
    uint32_t width = plane_dim();
    uint32_t *inside = zeroed_words(UNITS);
    uint32_t *after = zeroed_words(UNITS);
    OK(planes_divergent(stream, grid_of(1, UNITS), inside, UNITS, after, UNITS));
    EXPECT_WORDS(inside, UNITS, i % 4 == 3 ? 0 : width / 4);
    EXPECT_WORDS(after, UNITS, 3 * width);
}

TEST(a_unit_that_returned_does_not_count) {
    uint32_t width = plane_dim();
    uint32_t *out = zeroed_words(UNITS);
    OK(planes_after_return(stream, grid_of(1, UNITS), out, UNITS));
    EXPECT_WORDS(out, UNITS, i % width < 5 ? 0 : width - 5);
}
