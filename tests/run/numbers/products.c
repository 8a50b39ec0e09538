// A product by a large constant keeps every bit, whether or not the other factor fits in a word.
#include "products.h"
#include "support/device.h"

enum { UNITS = 64, RESULTS = 7 };

TEST(of_random_words) {
    static const uint64_t A = 0xD2511F53, B = 0xCD9E8D57;
    uint64_t x[UNITS + 1], got[UNITS][RESULTS];
    Random random = {0};
    for (int i = 0; i <= UNITS; i++)
        x[i] = random_bits(&random);
    void *out = device_alloc(sizeof got);
    OK(products_run(stream, grid_of(1, UNITS), upload(x, sizeof x), UNITS + 1, out, UNITS));
    download(got, out, sizeof got);
    for (int i = 0; i < UNITS; i++) {
        uint64_t a = x[i], b = x[i + 1];
        uint64_t wanted[RESULTS] = {(uint32_t)a * A, (a >> 32 ^ (uint32_t)b) * B, a * (B << 32),    a * A,
                                    (a >> 31) * A,   (a >> 32 | b >> 31) * B,     (b >> 32) * 2 * A};
        ck_assert_mem_eq(got[i], wanted, sizeof wanted);
    }
}
