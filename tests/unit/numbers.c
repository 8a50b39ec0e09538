// The harness's 16-bit float conversions, which other suites use as their reference.
#include "support/test.h"

#include <math.h>

TEST(known_values) {
    ck_assert_uint_eq(f16_from_double(1), 0x3C00);
    ck_assert_uint_eq(f16_from_double(-65504), 0xFBFF);
    ck_assert_uint_eq(f16_from_double(65520), 0x7C00);
    ck_assert_uint_eq(f16_from_double(0x1p-24), 1);
    ck_assert_uint_eq(bf16_from_double(-2), 0xC000);
    ck_assert(isnan(bf16_to_double(bf16_from_double(NAN))));
}

TEST(ties_go_to_even) {
    for (unsigned bits = 0; bits < 0x7BFF; bits++) {
        double low = f16_to_double(bits), high = f16_to_double(bits + 1);
        if (f16_from_double(low) != bits || f16_from_double((low + high) / 2) != bits + bits % 2)
            ck_abort_msg("f16 %#x", bits);
    }
}
