// Shared memory that is used again in a later phase, and that each call of a constructor has for itself.
#include "phases.h"
#include "support/device.h"

#include <string.h>

enum { UNITS = 64, RUDAS = 3, WORDS = 10000, TURNS = 2 };

static uint32_t next_unit(uint32_t unit) {
    return (unit + 1) % UNITS;
}

static uint32_t words_of(uint32_t unit, uint32_t words) {
    return (words - unit + UNITS - 1) / UNITS;
}

TEST(phases_in_a_loop_keep_their_values_apart) {
    uint32_t got[RUDAS * UNITS], values[UNITS], *out = device_alloc(sizeof got);
    OK(phases_in_turns(stream, grid_of(RUDAS, UNITS), TURNS, out, RUDAS * UNITS));
    download(got, out, sizeof got);
    for (uint32_t unit = 0; unit < UNITS; unit++)
        values[unit] = unit;
    for (uint32_t phase = 0; phase < 3 * TURNS; phase++) {
        uint32_t before[UNITS];
        memcpy(before, values, sizeof before);
        for (uint32_t unit = 0; unit < UNITS; unit++)
            values[unit] = (before[next_unit(unit)] + 1 + phase % 3) * words_of(next_unit(unit), WORDS);
    }
    for (uint32_t i = 0; i < RUDAS * UNITS; i++)
        ck_assert_uint_eq(got[i], values[i % UNITS] + (7 * (UNITS - 1 - i % UNITS)));
}

TEST(each_call_of_a_constructor_has_its_own) {
    uint32_t got[UNITS], *out = device_alloc(sizeof got);
    OK(phases_constructed(stream, grid_of(1, UNITS), out, UNITS));
    download(got, out, sizeof got);
    for (uint32_t unit = 0; unit < UNITS; unit++)
        ck_assert_uint_eq(got[unit], (2 * next_unit(unit) + 2001) * words_of(next_unit(unit), WORDS / 2));
}
