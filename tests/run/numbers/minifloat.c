// Minifloats, over every bit pattern and every rounding boundary, against a search for the nearest value.
#include "minifloat.h"
#include "support/device.h"

#include <math.h>

static const struct Format {
    int exponent_bits, mantissa_bits, max, nan;
    double greatest;
} formats[] = {
    {4, 3, 0x7e, 0x7f, 448}, {5, 2, 0x7b, 0x7f, 57344}, {2, 3, 0x1f, 0x1f, 7.5},
    {3, 2, 0x1f, 0x1f, 28},  {2, 1, 7, 7, 6},           {8, 0, 0xfe, 0xff, 0x1p127},
};

static int sign_of(const struct Format *format) {
    return 1 << (format->exponent_bits + format->mantissa_bits);
}

static double value_of(const struct Format *format, int bits) {
    int size = bits % sign_of(format), exponent = size >> format->mantissa_bits;
    int bias = (1 << (format->exponent_bits - 1)) - 1;
    double fraction = ldexp(size % (1 << format->mantissa_bits), -format->mantissa_bits);
    double value =
        exponent || !format->mantissa_bits ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
    if (size > format->max)
        value = format->exponent_bits == 5 && fraction == 0 ? INFINITY : NAN;
    return bits & sign_of(format) ? -value : value;
}

static int nearest(const struct Format *format, long double value) {
    if (isnan(value))
        return format->nan;
    long double size = fminl(fabsl(value), format->greatest);
    int above = 1;
    while (value_of(format, above) < size)
        above++;
    long double up = value_of(format, above) - size, down = size - value_of(format, above - 1);
    bool goes_up = up < down || (up == down && (above % 2 == 0 || !format->mantissa_bits));
    return ((goes_up ? above : above - 1) | (signbit(value) ? sign_of(format) : 0)) & 0xff;
}

enum { PATTERNS = 256, NEAR = 4 * PATTERNS, COUNT = 8 * PATTERNS };

static float singles[COUNT];
static double doubles[COUNT];
static int64_t integers[COUNT];

static double tie_after(const struct Format *format, int bits) {
    return (value_of(format, bits) / 2) + (value_of(format, bits + 1) / 2);
}

static void fill_inputs(const struct Format *format) {
    static const float edges[] = {INFINITY, -INFINITY, NAN, -NAN, 3.4e38F, 1e-45F, 0, -0.0F};
    Random random = {1};
    for (int i = 0; i < COUNT; i++) {
        int side = (i % 4) - 1; // below a tie, on it, above it, or else a pattern's own value
        double x = side == 2 ? value_of(format, i / 4 % PATTERNS) : tie_after(format, i / 4 % PATTERNS);
        if (i >= NEAR)
            x = ldexp(random_real(&random, -1, 1), (int)random_between(&random, -20, 20));
        singles[i] = side % 2 ? nextafterf((float)x, (float)side * INFINITY) : (float)x;
        doubles[i] = side % 2 ? nextafter(x, (double)side * INFINITY) : x;
        integers[i] = fabs(x) < 0x1p63 ? (int64_t)x + (side % 2) : INT64_MIN;
    }
    for (size_t i = 0; i < LENGTH(edges); i++)
        doubles[NEAR + i] = singles[NEAR + i] = edges[i];
}

TEST_LOOP(converts_every_pattern_and_boundary, LENGTH(formats)) {
    const struct Format *format = &formats[_i];
    ck_assert(value_of(format, format->max) == format->greatest);
    fill_inputs(format);
    static uint8_t codes[5][COUNT];
    float values[3][PATTERNS];
    uint8_t *code_data = device_alloc(sizeof codes);
    float *value_data = device_alloc(sizeof values);
    OK(minifloat_all(stream, grid_of(COUNT / PATTERNS, PATTERNS), (uint32_t)_i, upload(singles, sizeof singles), COUNT,
                     upload(doubles, sizeof doubles), COUNT, upload(integers, sizeof integers), COUNT, code_data,
                     sizeof codes, value_data, sizeof values / sizeof(float)));
    download(codes, code_data, sizeof codes);
    download(values, value_data, sizeof values);
    for (int i = 0; i < COUNT; i++) {
        long double inputs[] = {singles[i], singles[i], doubles[i], (long double)integers[i]};
        for (size_t way = 0; way < LENGTH(inputs); way++)
            ck_assert_msg(codes[way][i] == nearest(format, inputs[way]), "%La gave %#x in run %zu", inputs[way],
                          codes[way][i], way);
    }
    for (int bits = 0; bits < PATTERNS; bits++) {
        double wanted = value_of(format, bits);
        for (size_t way = 0; way < LENGTH(values); way++) {
            double got = values[way][bits];
            ck_assert_msg(isnan(wanted) ? isnan(got) : got == wanted && !signbit(got) == !signbit(wanted),
                          "%#x gave %a in run %zu", bits, got, way);
        }
        if (bits + 1 < PATTERNS)
            ck_assert_int_eq(codes[4][bits], nearest(format, tie_after(format, bits)));
    }
}

TEST(pairs_unpack_low_half_first_and_tensors_check_their_dtype) {
    uint8_t bytes[PATTERNS];
    uint16_t halves[PATTERNS][2];
    for (int i = 0; i < PATTERNS; i++)
        bytes[i] = (uint8_t)i;
    ruda_tensor pairs = {upload(bytes, sizeof bytes), RUDA_E2M1X2, 1, {PATTERNS}, {1}};
    void *out = device_alloc(sizeof halves), *swapped = device_alloc(sizeof bytes);
    OK(minifloat_scaled(stream, grid_of(1, PATTERNS), &pairs, 127 + 3, out, PATTERNS, swapped, PATTERNS));
    download(halves, out, sizeof halves);
    download(bytes, swapped, sizeof bytes);
    for (int i = 0; i < PATTERNS; i++) {
        ck_assert(f16_to_double(halves[i][0]) == 8 * value_of(&formats[4], i % 16));
        ck_assert(f16_to_double(halves[i][1]) == 8 * value_of(&formats[4], i / 16));
        ck_assert_int_eq(bytes[i], (i % 16 * 16) + (i / 16));
    }
    pairs.dtype = RUDA_E4M3;
    FAILS(minifloat_scaled(stream, grid_of(1, PATTERNS), &pairs, 0, out, PATTERNS, swapped, PATTERNS),
          RUDA_ERROR_INVALID_ARGUMENT, "e2m1x2");
}
