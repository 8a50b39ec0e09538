// The library over closures, and its tile loads and stores.
#include "layers.h"
#include "elements.h"

static const size_t COUNTS[] = {0, 1, 31, 1000, 4097, 100003};

static size_t count_of(int round) {
    return COUNTS[round] * (device_is_gpu() && COUNTS[round] > 4000 ? 101 : 1);
}

TEST_LOOP(each_index_is_visited_once, LENGTH(COUNTS)) {
    size_t count = count_of(_i), right = 0;
    float *x = malloc((count + 1) * sizeof *x), *y = floats(1, count);
    for (size_t i = 0; i < count; i++)
        x[i] = (float)(i % 1000);
    OK(layers_add_squared_scale(stream, 3, upload(x, count * sizeof *x), count, y, count));
    download(x, y, count * sizeof *x);
    for (size_t i = 0; i < count; i++)
        right += x[i] == (float)(1 + (9 * (i % 1000)));
    ck_assert_uint_eq(right, count);
    free(x);
}

TEST_LOOP(a_closure_is_reduced, LENGTH(COUNTS)) {
    Random random = {_i};
    size_t count = count_of(_i);
    uint32_t *x = random_words(&random, count), *y = random_words(&random, count), got, wanted = 0;
    uint32_t *out = device_alloc(sizeof *out);
    OK(layers_dot(stream, upload(x, count * sizeof *x), count, upload(y, count * sizeof *y), count, out, 1));
    download(&got, out, sizeof got);
    for (size_t i = 0; i < count; i++)
        wanted += x[i] * y[i];
    ck_assert_uint_eq(got, wanted);
    free(x);
    free(y);
}

TEST_LOOP(an_operator_from_a_closure_keeps_the_order, LENGTH(COUNTS)) {
    int64_t count = (int64_t)count_of(_i), got, *out = device_alloc(sizeof *out);
    OK(layers_last_multiple(stream, count, 7, out, 1));
    download(&got, out, sizeof got);
    ck_assert_int_eq(got, count ? (count - 1) / 7 * 7 : -1);
}

TEST_LOOP(a_closure_is_scanned, 2 * LENGTH(COUNTS)) {
    Random random = {_i};
    size_t count = count_of(_i / 2), right = 0;
    uint32_t *x = random_words(&random, count), *got = random_words(&random, count), odd = 0;
    uint32_t *out = device_alloc(count * sizeof *out);
    OK(layers_count_odd(stream, upload(x, count * sizeof *x), count, out, count, _i % 2));
    download(got, out, count * sizeof *got);
    for (size_t i = 0; i < count; i++) {
        odd += x[i] & 1;
        right += got[i] == odd - (_i % 2 ? x[i] & 1 : 0);
    }
    ck_assert_uint_eq(right, count);
    free(x);
    free(got);
}

TEST(a_closure_stays_checked) {
    uint32_t *x = device_alloc(100 * sizeof *x), *out = device_alloc(2 * sizeof *out);
    OK(layers_dot(stream, x, 100, x, 99, out, 1));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "layers.rk");
    FAILS(layers_dot(stream, x, 100, x, 100, out, 2), RUDA_ERROR_INVALID_ARGUMENT, "a reduction gives one");
}

enum { UNITS = 64, MOST_PLACES = 8 * UNITS };

// The input is whole, short or longer than a tile, and aligned or not.
TEST_LOOP(blocked_items_are_neighbours, 12) {
    size_t places = (size_t)(_i % 2 ? 8 : 3) * UNITS, skipped = _i / 2 % 2;
    size_t count = (size_t[]){places, places - 37, places + 5}[_i / 4];
    Random random = {_i};
    uint32_t *x = random_words(&random, count + 1), got[MOST_PLACES];
    uint32_t *input = upload(x, (count + 1) * sizeof *x), *out = device_alloc((places - 1) * sizeof *out);
    OK((_i % 2 ? layers_add_places_8 : layers_add_places_3)(stream, grid_of(1, UNITS), input + skipped, count, out,
                                                            places - 1));
    download(got, out, (places - 1) * sizeof *got);
    for (size_t i = 0; i < places - 1; i++)
        ck_assert_uint_eq(got[i], (uint32_t)((i < count ? x[skipped + i] : 7000) + i));
    free(x);
}

TEST(items_are_scattered_to_their_places) {
    enum { COUNT = 201 };
    uint32_t x[COUNT], places[COUNT], got[COUNT], *out = device_alloc(sizeof got);
    for (uint32_t i = 0; i < COUNT; i++) {
        x[i] = 1000 + i;
        places[i] = i * 10 % COUNT;
    }
    OK(layers_permute(stream, grid_of(1, UNITS), upload(x, sizeof x), COUNT, upload(places, sizeof places), COUNT, out,
                      COUNT));
    download(got, out, sizeof got);
    for (int i = 0; i < COUNT; i++)
        ck_assert_uint_eq(got[places[i]], x[i]);
}
