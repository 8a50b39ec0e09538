// Checks that are tested together are exact at both ends of a slice.
#include "edges_of_runs.h"
#include "support/log.h"

enum { BEFORE = 32, ITEMS = 16, MOST_TURNS = 7 };

typedef struct {
    int32_t totals[4];
    bool faults;
} Sums;

static void add(Sums *sums, int which, int index) {
    bool is_in_range = index >= 0 && index < ITEMS;
    sums->totals[which] += is_in_range ? BEFORE + index : 0;
    sums->faults |= !is_in_range;
}

static Sums sums_of(int start, int count) {
    Sums sums = {0};
    for (int offset = -1; offset < 3; offset++)
        add(&sums, 0, start + offset + (offset == 2));
    for (int i = 0; i < count; i++) {
        add(&sums, 1, start + i);
        add(&sums, 1, start + i + 2);
        add(&sums, 3, start - (2 * i));
    }
    for (int i = 0; i <= count; i += 4)
        add(&sums, 2, start + i - 1);
    return sums;
}

TEST_LOOP(from_every_start, 3) {
    const int32_t *x = counting((2 * BEFORE) + ITEMS) + BEFORE;
    Sums got;
    void *out = device_alloc(sizeof got.totals);
    for (int start = 0; start < ITEMS + 2; start++) {
        for (int count = 0; count <= MOST_TURNS; count++) {
            OK(_i == 0   ? edges_of_runs_narrow(stream, ONE_UNIT, x, ITEMS, start, count, out)
               : _i == 1 ? edges_of_runs_with_sign(stream, ONE_UNIT, x, ITEMS, start, count, out)
                         : edges_of_runs_wide(stream, ONE_UNIT, x, ITEMS, start, count, out));
            Sums wanted = sums_of(start, count);
            ck_assert_int_eq(ruda_sync(stream), wanted.faults ? RUDA_ERROR_KERNEL_FAULT : RUDA_OK);
            download(got.totals, out, sizeof got.totals);
            ck_assert_mem_eq(got.totals, wanted.totals, sizeof got.totals);
        }
    }
}
