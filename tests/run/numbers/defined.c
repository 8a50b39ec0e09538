// Results that are defined everywhere: each test runs on the device, and then on what comptime computed.
#include "defined.h"
#include "support/words.h"

#include <math.h>
#include <string.h>

static defined_Results results(bool at_comptime) {
    defined_Results got;
    defined_Results *out = device_alloc(sizeof got);
    OK(defined_run(stream, grid_of(1, 1), (int32_t *)zeroed_words(1), 1, at_comptime, out, 1));
    download(&got, out, sizeof got);
    return got;
}

static void expect_bits(const void *got, const void *wanted, size_t bytes) {
    uint32_t words[2][MAX_WORDS];
    memcpy(words[0], got, bytes);
    memcpy(words[1], wanted, bytes);
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
        ck_assert_msg(words[0][i] == words[1][i], "result %zu is %#x, not %#x", i, words[0][i], words[1][i]);
}

#define EXPECT(field, T, ...)                                                                                          \
    do {                                                                                                               \
        defined_Results got = results(_i);                                                                             \
        T wanted[sizeof got.field / sizeof(T)] = {__VA_ARGS__};                                                        \
        expect_bits(&got.field, wanted, sizeof wanted);                                                                \
    } while (0)

TEST_LOOP(integers_wrap_truncate_and_mask, 2) {
    EXPECT(integers, int32_t, -3, -1, INT32_MIN, 0, INT32_MAX, INT32_MIN, 2, -4, 2, -128, INT32_MIN, INT32_MIN);
}

TEST_LOOP(floats_are_exact_and_not_fused, 2) {
    EXPECT(floats, float, -1, 1, 0, 0x1p-24F, 2, 1, -0.0F, 0, 2);
}

TEST_LOOP(casts_to_integers_saturate, 2) {
    EXPECT(casts, int32_t, INT32_MAX, INT32_MIN, 0, 0, 255, INT16_MAX);
}

TEST_LOOP(halves_are_rounded_once, 2) {
    EXPECT(halves, uint32_t, 0x3f81, 0x3c01, 0x4d81, 0x5d81, 0xdd81, 0x3fc5);
}

TEST_LOOP(a_large_integer_is_infinite_as_a_half, 2) {
    EXPECT(overflows, float, INFINITY, -INFINITY, INFINITY, INFINITY);
}

TEST_LOOP(short_negations_wrap, 2) {
    EXPECT(negations, int32_t, INT16_MIN, INT16_MIN, 1, INT16_MIN, INT16_MAX, 32766, 3);
}

TEST_LOOP(a_truncated_power_of_two_is_zero, 2) {
    EXPECT(lost_powers, float, -INFINITY, 0, 0, INFINITY);
}

TEST_LOOP(a_reused_name_is_a_new_variable, 2) {
    EXPECT(names, int32_t, 203, 203);
}
