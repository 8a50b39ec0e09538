// Plain and compound assignment to a local, an element, a whole vector and a lane.
#include "assign.h"
#include "support/log.h"

static double updated(int start, bool is_float) {
    if (is_float)
        return fmod((start + 9 - 5) * 3 / 4.0, 15);
    int rest = (start + 9 - 5) * 3 / 4 % 15;
    return ((rest << 3 | 3) >> 1 & 25) ^ 4;
}

TEST_LOOP(every_form_reaches_its_place, TYPE_COUNT) {
    double from_20 = updated(20, _i >= FIRST_FLOAT), from_24 = updated(24, _i >= FIRST_FLOAT);
    OK(assign_run(stream, ONE_UNIT, _i, LOG));
    LOGGED(from_20, 20, from_20, from_20, from_24, 5, 8);
}

TEST(a_lane_in_memory_changes_alone) {
    int32_t *data = counting(12), got[12];
    const int32_t wanted[] = {9, 6, 16, 1, 32, 45, 60, 77, 8, -1, 10, 10};
    OK(assign_in_memory(stream, ONE_UNIT, data, 4, (void *)(data + 4), 2, 1));
    download(got, data, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
}
