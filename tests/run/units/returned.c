// Units that have returned do not count in a collective.
#include "returned.h"
#include "support/words.h"

enum { UNITS = 192, RESULTS = 6 };

TEST(the_usual_bounds_guard_may_come_first) {
    uint32_t *x = zeroed_words(300);
    OK(returned_count(stream, grid_of(1, 256), x, 20));
    EXPECT_WORDS(x, 20, 20);
    OK(returned_count(stream, grid_of(2, 256), x, 300));
    EXPECT_WORDS(x, 300, i < 256 ? 256 : 44);
}

static uint32_t composed(const bool *stays, uint32_t start, uint32_t end) {
    uint32_t total = 0;
    for (uint32_t unit = start; unit < end; unit++)
        total = stays[unit] ? (total * 3) + unit + 1 : total;
    return total;
}

static void check_collectives(const bool *stays) {
    uint32_t *out = zeroed_words((size_t)UNITS * RESULTS), got[UNITS][RESULTS];
    OK(returned_collect(stream, grid_of(1, UNITS), upload(stays, UNITS), UNITS, (void *)out, UNITS));
    download(got, out, sizeof got);
    uint32_t width = (uint32_t)ruda_device_describe(device)->plane_dim, total = composed(stays, 0, UNITS);
    for (uint32_t unit = 0; unit < UNITS; unit++) {
        uint32_t first = unit / width * width;
        const uint32_t wanted[RESULTS] = {total,
                                          total,
                                          composed(stays, 0, unit + 1),
                                          composed(stays, 0, unit),
                                          composed(stays, first, unit + 1),
                                          composed(stays, first, first + width)};
        for (int i = 0; i < RESULTS && stays[unit]; i++)
            ck_assert_msg(got[unit][i] == wanted[i], "result %d of unit %u is %u", i, unit, got[unit][i]);
    }
}

TEST(any_units_may_be_gone_and_whole_planes_too) {
    Random random = {14};
    for (int round = 0; round < 24; round++) {
        bool stays[UNITS];
        int64_t share = 0;
        for (int unit = 0; unit < UNITS; unit++) {
            share = unit % 64 ? share : random_between(&random, 0, 3);
            stays[unit] = random_between(&random, 0, 2) < share;
        }
        check_collectives(stays);
    }
}
