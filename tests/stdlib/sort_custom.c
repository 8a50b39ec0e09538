// Sorts with closures, and the collectives, against qsort.
#include "sort_custom.h"
#include "support/device.h"

#include <stdlib.h>
#include <string.h>

typedef sort_custom_Record Record;

static int by_tag(const void *left, const void *right) {
    const Record *a = left, *b = right;
    return (a->tag > b->tag) - (a->tag < b->tag);
}

static int by_rank(const void *left, const void *right) {
    const Record *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : by_tag(left, right);
}

static Record *random_records(Random *random, size_t count, int32_t most) {
    Record *records = malloc((count + 1) * sizeof *records);
    for (size_t i = 0; i < count; i++)
        records[i] = (Record){(int32_t)random_between(random, -most, most), (uint32_t)i, (float)i};
    return records;
}

// With noise, any permutation will do. It frees `input`.
static void expect_sorted(const Record *on_device, Record *input, size_t count, uint32_t noise) {
    Record *found = malloc((count + 1) * sizeof *found);
    download(found, on_device, count * sizeof *found);
    qsort(input, count, sizeof *input, noise ? by_tag : by_rank);
    if (noise)
        qsort(found, count, sizeof *found, by_tag);
    for (size_t i = 0; i < count; i++)
        if (found[i].rank != input[i].rank || found[i].tag != input[i].tag || found[i].weight != input[i].weight)
            ck_abort_msg("place %zu of %zu has tag %u, not %u", i, count, found[i].tag, input[i].tag);
    free(found);
    free(input);
}

static const size_t counts[] = {0, 1, 2, 127, 129, 1280, 1281, 5000, 36000};
static const uint32_t noises[] = {0, 0, 40, 32768, 65536};

static size_t count_for(size_t i) {
    return counts[i] * (device_is_gpu() && counts[i] > 2000 ? 37 : 1);
}

TEST_LOOP(a_comparison_sorts_stably_and_any_other_permutes, LENGTH(noises)) {
    Random random = {2200 + _i};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        size_t count = count_for(i), bytes = count * sizeof(Record);
        Record *records = random_records(&random, count, _i ? 1 << 30 : 5), *x = upload(records, bytes);
        Record *out = (i + _i) % 2 ? x : device_alloc(bytes);
        OK(sort_custom_by(stream, x, count, out, count, noises[_i]));
        expect_sorted(out, records, count, noises[_i]);
    }
}

TEST_LOOP(merges_take_the_first_run_first, LENGTH(noises)) {
    Random random = {2300 + _i};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        size_t count = count_for(i), first = (size_t)random_between(&random, 0, (int64_t)count);
        Record *records = random_records(&random, count, _i ? 1 << 30 : 5);
        qsort(records, first, sizeof *records, by_rank);
        qsort(records + first, count - first, sizeof *records, by_rank);
        Record *x = upload(records, count * sizeof *x), *out = device_alloc(count * sizeof *x);
        OK(sort_custom_merge(stream, x, first, x + first, count - first, out, count, noises[_i]));
        expect_sorted(out, records, count, noises[_i]);
    }
}

TEST(a_key_sorts_stably) {
    Random random = {2400};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        size_t count = count_for(i), bytes = count * sizeof(Record);
        Record *records = random_records(&random, count, 400), *x = upload(records, bytes);
        Record *out = i % 2 ? x : device_alloc(bytes);
        OK(sort_custom_by_key(stream, x, count, out, count));
        expect_sorted(out, records, count, 0);
    }
}

TEST(lengths_must_agree) {
    Record *x = device_alloc(9 * sizeof *x);
    FAILS(sort_custom_by(stream, x, 3, x + 3, 2, 0), RUDA_ERROR_INVALID_ARGUMENT, "keeps its input's length");
    FAILS(sort_custom_merge(stream, x, 2, x + 2, 2, x + 4, 5, 0), RUDA_ERROR_INVALID_ARGUMENT, "cannot fill out");
    FAILS(sort_custom_by_key(stream, x, 3, x + 3, 2), RUDA_ERROR_INVALID_ARGUMENT, "has length 2");
}

static uint32_t rank_among(const Record *records, size_t count, size_t spacing, const Record *mine) {
    uint32_t rank = 0;
    for (size_t i = 0; i < count; i++)
        rank += by_rank(&records[i * spacing], mine) < 0;
    return rank;
}

static uint32_t check_planes(uint32_t noise) {
    enum { UNITS = 128 };
    Random random = {2500};
    Record *records = random_records(&random, (size_t)2 * UNITS, 9), *x = upload(records, sizeof *x * 2 * UNITS);
    uint32_t ranks[UNITS], width, *out = device_alloc(2 * sizeof ranks);
    OK(sort_custom_in_planes(stream, grid_of(1, UNITS), (void *)x, UNITS, out, UNITS, out + UNITS, UNITS, noise));
    download(ranks, out, sizeof ranks);
    download(&width, out + UNITS, sizeof width);
    for (size_t first = 0; first < UNITS; first += width) {
        for (size_t unit = first; unit < first + width; unit++)
            ck_assert_uint_eq(ranks[unit], rank_among(records + (2 * first), width, 2, &records[2 * unit]));
        size_t bytes = sizeof *x * 2 * width;
        expect_sorted(x + (2 * first), memcpy(malloc(bytes), records + (2 * first), bytes), (size_t)2 * width, noise);
    }
    free(records);
    return width;
}

TEST_LOOP(planes_sort_and_rank, 2) {
    check_planes(_i * 32768);
}

TEST(a_ruda_sorts_and_ranks) {
    enum { UNITS = 96, COUNT = 3 * UNITS };
    Random random = {2600};
    Record *records = random_records(&random, COUNT, 30), *x = upload(records, COUNT * sizeof *x);
    uint32_t ranks[COUNT], *out = device_alloc(sizeof ranks);
    OK(sort_custom_in_ruda(stream, grid_of(1, UNITS), (void *)x, UNITS, (void *)out, UNITS));
    download(ranks, out, sizeof ranks);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_uint_eq(ranks[i], rank_among(records, COUNT, 1, &records[i]));
    expect_sorted(x, records, COUNT, 0);
}

TEST(match_any_finds_the_present_peers) {
    enum { UNITS = 100 };
    Random random = {2700};
    uint64_t x[UNITS], found[UNITS], *out = device_alloc(sizeof found);
    for (size_t i = 0; i < UNITS; i++)
        x[i] = (uint64_t)random_between(&random, 0, 4) << 31;
    OK(sort_custom_matches(stream, grid_of(1, UNITS), upload(x, sizeof x), UNITS, out, UNITS));
    download(found, out, sizeof found);
    size_t width = check_planes(0);
    for (size_t i = 0; i < UNITS; i++) {
        uint64_t peers = 0;
        for (size_t j = 0; j < UNITS; j++)
            peers |= (uint64_t)(j / width == i / width && x[j] == x[i]) << (j % width);
        ck_assert(x[i] == 0 || found[i] == peers);
    }
}
