// Asynchronous copies and barrier objects.
#include "async_copy.h"
#include "support/device.h"

enum { UNITS = 128, TILES = 7, WORDS = 2 * UNITS * 8 };

static uint32_t words[WORDS], out[WORDS];

static uint32_t *random_words(void) {
    Random random = {4};
    for (int i = 0; i < WORDS; i++)
        words[i] = (uint32_t)random_bits(&random);
    return upload(words, sizeof words);
}

TEST_LOOP(groups_land_in_order_and_short_sources_are_padded, 4) {
    static const size_t sizes[] = {2, 4, 8, 32};
    __typeof__(async_copy_groups_2) *const kernels[] = {async_copy_groups_2, async_copy_groups_4, async_copy_groups_8,
                                                        async_copy_groups_16};
    size_t size = sizes[_i], present = UNITS + 50;
    uint32_t *data = device_alloc(sizeof out);
    OK(kernels[_i](stream, grid_of(1, UNITS), random_words(), present * size / 4, data, WORDS));
    download(out, data, sizeof out);
    static const char zeros[32];
    for (size_t i = 0; i < (size_t)2 * UNITS; i++) {
        size_t source = i ^ (UNITS - 1);
        ck_assert_mem_eq((char *)out + (i * size), source < present ? (char *)words + (source * size) : zeros, size);
    }
}

TEST(a_local_barrier_waits_and_an_overlong_copy_is_a_fault) {
    uint32_t *from = random_words(), *data = device_alloc(sizeof *out);
    OK(async_copy_local(stream, grid_of(1, 1), from, 4, data, 1));
    download(out, data, sizeof *out);
    ck_assert_uint_eq(out[0], words[0] + words[3]);
    OK(async_copy_local(stream, grid_of(1, 1), from, 5, data, 1));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "0..5");
}

// Plain copies, bulk ones, and bulk ones from an address that the hardware cannot take.
TEST_LOOP(barriers_hand_buffers_back_and_forth, 3) {
    if (_i > 0 && !ruda_device_has(device, "bulk_copy"))
        SKIP("the device has no bulk copies");
    uint32_t *data = device_alloc(sizeof out);
    int first = _i == 2;
    OK(async_copy_piped(stream, _i > 0, random_words() + first, (size_t)TILES * 2 * UNITS, data, UNITS));
    download(out, data, sizeof out);
    for (int unit = 0; unit < UNITS; unit++) {
        uint32_t sum = 0;
        for (int end = first + (2 * UNITS); end <= first + (TILES * 2 * UNITS); end += 2 * UNITS)
            sum = (sum * 3) + words[end - 1 - unit] + words[end - 1 - UNITS - unit];
        ck_assert_uint_eq(out[unit], sum);
    }
}

TEST(a_barrier_orders_stores_in_each_phase) {
    enum { ROUNDS = 9 };
    uint32_t *data = device_alloc(sizeof out);
    OK(async_copy_rotate(stream, grid_of(1, UNITS), ROUNDS, data, UNITS));
    download(out, data, sizeof out);
    for (int unit = 0; unit < UNITS; unit++)
        ck_assert_uint_eq(out[unit], (unit + (37 * ROUNDS)) % UNITS);
}
