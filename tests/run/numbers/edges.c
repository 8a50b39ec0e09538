// Literals keep their digits, lengths their range, and zeros their sign, whatever mode the caller computes in.
#include "edges.h"
#include "support/words.h"

#include <math.h>
#include <string.h>
#include <xmmintrin.h>

static const ruda_grid one = {{1, 1, 1}, {1, 1, 1}, 0};

static float float_at(const float *data, size_t index) {
    float value;
    download(&value, data + index, sizeof value);
    return value;
}

TEST(a_literal_that_is_cast_keeps_every_digit) {
    double *out = device_alloc(10 * sizeof *out), got[10];
    OK(edges_digits(stream, one, out, 10));
    download(got, out, sizeof got);
    const double wanted[] = {0.1, M_SQRT2, M_SQRT2, 0.1 * 3.0, 3};
    for (int i = 0; i < 10; i++)
        ck_assert_msg(got[i] == wanted[i % 5], "value %d is %.17g", i, got[i]);
}

TEST(a_length_survives_squares_that_do_not) {
    float *out = device_alloc(3 * sizeof *out);
    const float scales[] = {1e-30F, 1e-40F, 1, 1e30F};
    for (int i = 0; i < 4; i++) {
        OK(edges_direction(stream, one, 3 * scales[i], 4 * scales[i], out, 3));
        ck_assert_float_eq_tol(float_at(out, 0), 0.6F, 2e-7F);
        ck_assert_float_eq_tol(float_at(out, 1), 0.8F, 2e-7F);
        ck_assert_double_eq_tol((double)float_at(out, 2) / scales[i], 5, 1e-4);
    }
}

TEST(zeros_have_the_sign_that_numpy_gives) {
    float *out = device_alloc(2 * sizeof *out);
    const float pairs[][2] = {{-6, 3}, {6, -3}, {-6, -3}, {6, 3}, {-0.0F, 3}, {0, -3}};
    for (int i = 0; i < 6; i++) {
        OK(edges_floored(stream, one, pairs[i][0], pairs[i][1], out, 2));
        ck_assert_uint_eq(word_at((uint32_t *)out, 0), pairs[i][1] < 0 ? 0x80000000 : 0);
    }
    OK(edges_sums(stream, one, -0.0F, out, 2));
    EXPECT_WORDS((uint32_t *)out, 2, 0);
}

TEST(div_ceil_rounds_up_for_either_sign) {
    uint32_t *out = zeroed_words(1);
    const int pairs[][3] = {{-7, 2, -3}, {7, -2, -3}, {-1, 4, 0}, {-7, -2, 4}, {7, 2, 4}, {-8, 2, -4}};
    for (int i = 0; i < 6; i++) {
        OK(edges_ceiling(stream, one, pairs[i][0], pairs[i][1], (int32_t *)out, 1));
        ck_assert_int_eq((int32_t)word_at(out, 0), pairs[i][2]);
    }
}

// As a program linked with -Ofast has it: subnormal results are flushed, and subnormal operands read as zero.
TEST(subnormals_are_kept_under_a_caller_that_flushes_them) {
    enum { FLUSH = 0x8040, UNITS = 4096, FLAGS = 0x3f };
    uint32_t *out = zeroed_words(UNITS), bits = 64;
    float tiny;
    memcpy(&tiny, &bits, sizeof tiny);
    unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | FLUSH);
    ruda_status status = edges_halve(stream, grid_of(UNITS / 64, 64), tiny, (float *)out, UNITS);
    unsigned after = _mm_getcsr();
    _mm_setcsr(usual);
    OK(status);
    ck_assert_uint_eq(after | FLAGS, usual | FLUSH | FLAGS);
    EXPECT_WORDS(out, UNITS, 32);
}
