// A kernel gives the same in lanes as one unit at a time. lit/driver/forms.test checks that these have those forms.
#include "lanes.h"
#include "support/words.h"

#include <string.h>

enum { ITEMS = 1000, PLACES = 20, CONDITIONS = 16, MAX_UNITS = 512, TRIALS = 100 };

static const ruda_grid GRIDS[] = {
    {{2, 1, 1}, {256, 1, 1}, 0}, {{5, 1, 1}, {75, 1, 1}, 0}, {{3, 1, 1}, {5, 1, 1}, 0},
    {{2, 2, 1}, {20, 3, 2}, 0},  {{2, 1, 1}, {64, 2, 1}, 0},
};

enum { GRID_COUNT = sizeof GRIDS / sizeof *GRIDS };

typedef struct {
    uint64_t hashes[MAX_UNITS];
    uint32_t counts[CONDITIONS], stored[PLACES * ITEMS];
    ruda_status status;
} Outcome;

static uint32_t *random_items(void) {
    Random random = {1};
    uint32_t items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = (uint32_t)random_bits(&random);
    return upload(items, sizeof items);
}

// Near where some integer wraps, or an index leaves the slice.
static uint64_t random_number(Random *random) {
    static const uint64_t EDGES[] = {0, 0, 0, ITEMS, 1U << 31, 1ULL << 32, 1ULL << 63};
    static const int64_t SPANS[] = {2, 20, 300};
    int64_t span = SPANS[random_between(random, 0, 2)];
    uint64_t edge = EDGES[random_bits(random) % (sizeof EDGES / sizeof *EDGES)];
    return edge + (uint64_t)random_between(random, -span, span);
}

static lanes_Given random_given(Random *random) {
    uint64_t a = random_number(random), b = random_number(random);
    return (lanes_Given){a, b, random_bits(random) % 2 ? 64 : (size_t)random_between(random, 1, 64)};
}

static Outcome *new_outcome(void) {
    static const Outcome zeros;
    return upload(&zeros, sizeof zeros);
}

// The two forms may meet their faults in another order.
static void finish(Outcome *outcome, Outcome *on_device) {
    ruda_status status = ruda_sync(stream);
    download(outcome, on_device, sizeof *outcome);
    outcome->status = status;
    device_free(on_device);
}

static void expect_same(const Outcome *in_lanes, const Outcome *alone, lanes_Given given) {
    ck_assert_int_eq(in_lanes->status, alone->status);
    ck_assert_mem_eq(in_lanes->counts, alone->counts, sizeof alone->counts);
    for (int i = 0; i < MAX_UNITS; i++)
        if (in_lanes->hashes[i] != alone->hashes[i])
            ck_abort_msg("unit %d differs, given %jd, %jd and %zu", i, given.a, given.b, given.length);
    ck_assert(memcmp(in_lanes->stored, alone->stored, sizeof alone->stored) == 0);
}

// Launches both kernels of a pair. Their arguments may use `given` and `out`.
#define COMPARE_FORMS(stem, ...)                                                                                       \
    do {                                                                                                               \
        static Outcome got[2];                                                                                         \
        Random random = {_i};                                                                                          \
        bool has_result = false;                                                                                       \
        for (int trial = 0; trial < (device_is_cpu() ? TRIALS : TRIALS / 25); trial++) {                               \
            lanes_Given given = random_given(&random);                                                                 \
            for (int form = 0; form < 2; form++) {                                                                     \
                Outcome *out = new_outcome();                                                                          \
                OK((form ? stem##_alone : stem##_in_lanes)(stream, GRIDS[_i], __VA_ARGS__, out->hashes, MAX_UNITS));   \
                finish(&got[form], out);                                                                               \
            }                                                                                                          \
            expect_same(&got[0], &got[1], given);                                                                      \
            has_result |= got[0].hashes[1] != 0;                                                                       \
        }                                                                                                              \
        ck_assert(has_result);                                                                                         \
    } while (0)

TEST_LOOP(words_are_found_at_any_index, GRID_COUNT) {
    const uint32_t *x = random_items();
    COMPARE_FORMS(lanes_words, given, x, ITEMS, out->counts, CONDITIONS, out->stored, (size_t)PLACES * ITEMS);
}

TEST_LOOP(bytes_are_found_at_any_index, GRID_COUNT) {
    const uint8_t *x = (uint8_t *)random_items();
    COMPARE_FORMS(lanes_bytes, given, x, ITEMS, out->counts, CONDITIONS, (uint8_t *)out->stored,
                  (size_t)PLACES * ITEMS);
}

TEST_LOOP(divisions_and_conversions_are_exact, GRID_COUNT) {
    COMPARE_FORMS(lanes_compute, given);
}

TEST_LOOP(arrays_and_loops_outlast_a_barrier, GRID_COUNT) {
    const uint32_t *x = random_items();
    COMPARE_FORMS(lanes_keep, given, x, ITEMS);
}

TEST_LOOP(a_sum_before_a_break_covers_one_turn, GRID_COUNT) {
    if (!device_is_cpu())
        SKIP("a GPU may gather the units first");
    const uint32_t *x = random_items();
    COMPARE_FORMS(lanes_leave, x, ITEMS);
}
