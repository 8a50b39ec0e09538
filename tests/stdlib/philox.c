// Random numbers, against Philox's published vectors and a plain generator.
#include "philox.h"
#include "mirrors.h"

typedef unsigned __int128 Wide;

static const uint64_t SEED = 0x0123456789ABCDEF, SEQUENCE = 0xFEDCBA9800000007;

static uint32_t word(uint64_t number) {
    uint32_t c[4] = {number / 4, number / 4 >> 32, (uint32_t)SEQUENCE, SEQUENCE >> 32};
    for (uint32_t round = 0, low = (uint32_t)SEED, high = SEED >> 32; round < 10; round++) {
        uint64_t a = c[0] * UINT64_C(0xD2511F53), b = c[2] * UINT64_C(0xCD9E8D57);
        memcpy(c, (uint32_t[]){(b >> 32) ^ c[1] ^ low, b, (a >> 32) ^ c[3] ^ high, a}, sizeof c);
        low += 0x9E3779B9;
        high += 0xBB67AE85;
    }
    return c[number % 4];
}

static uint64_t two_words(uint64_t number) {
    return word(2 * number) | (uint64_t)word((2 * number) + 1) << 32;
}

static double uniform(ruda_dtype dtype, uint64_t i) {
    int digits = dtype == RUDA_F16 ? 11 : dtype == RUDA_BF16 ? 8 : 24;
    return dtype == RUDA_F64 ? ldexp((double)(two_words(i) >> 11), -53) : ldexp(word(i) >> (32 - digits), -digits);
}

// The known-answer tests of Random123.
TEST(published_vectors) {
    uint32_t blocks[3][6] = {
        {0}, {~0U, ~0U, ~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0}};
    const uint32_t wanted[3][6] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                   {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                   {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    void *data = upload(blocks, sizeof blocks);
    OK(philox_blocks(stream, grid_of(1, 3), data, 3));
    download(blocks, data, sizeof blocks);
    ck_assert_mem_eq(blocks, wanted, sizeof blocks);
}

TEST_LOOP(uniform_floats, 12) {
    Random random = {_i};
    int64_t len = _i ? random_between(&random, 1, 40000) : 0;
    Mirror out = output_of(&random, shape_of(len), RUDA_F16 + (_i % 4), DENSE);
    OK(ruda_random_uniform(stream, SEED, SEQUENCE, ON_DEVICE(out), 0));
    for (int64_t i = 0; i < len; i++)
        set(&out, i, uniform(ON_DEVICE(out)->dtype, i));
    expect_mirrored(&out, "out");
}

TEST(ranged_integers) {
    static const struct {
        ruda_dtype dtype;
        int64_t low, high;
    } ranges[] = {
        {RUDA_BOOL, 0, 1},         {RUDA_I8, -128, 127},       {RUDA_U16, 7, 7},   {RUDA_I32, -5, 1000},
        {RUDA_U32, 0, UINT32_MAX}, {RUDA_I64, -1, UINT32_MAX}, {RUDA_I64, -9, 12}, {RUDA_I64, INT64_MIN, INT64_MAX},
        {RUDA_U64, 5, -1000}};
    for (size_t r = 0; r < LENGTH(ranges); r++) {
        Random random = {r};
        Mirror out = output_of(&random, shape_of(1001), ranges[r].dtype, DENSE);
        OK(ruda_random_integers(stream, SEED, SEQUENCE, ranges[r].low, ranges[r].high, ON_DEVICE(out), 0));
        Wide choices = (Wide)((uint64_t)ranges[r].high - (uint64_t)ranges[r].low) + 1;
        for (uint64_t i = 0; i < 1001; i++) {
            Wide scaled = choices <= (Wide)1 << 32
                              ? two_words(i) * choices
                              : (two_words(2 * i) * choices) + (two_words((2 * i) + 1) * choices >> 64);
            set(&out, (int64_t)i, (uint64_t)ranges[r].low + (uint64_t)(scaled >> 64));
        }
        expect_mirrored(&out, "out");
    }
}

// The CPU's bits are the reference for every other device.
TEST_LOOP(normal_floats, 4) {
    enum { LEN = 4001 };
    static double on_cpu[LEN];
    Random random = {_i};
    ruda_dtype dtype = RUDA_F16 + _i, wide = dtype == RUDA_F64 ? RUDA_F64 : RUDA_F32;
    Mirror out = output_of(&random, shape_of(LEN), dtype, DENSE);
    ruda_tensor reference = vector_of(on_cpu, dtype, LEN, 1);
    ruda_device *cpu;
    OK(ruda_device_open("cpu", &cpu));
    OK(ruda_random_normal(ruda_device_stream(cpu), SEED, SEQUENCE, &reference, 0));
    OK(ruda_sync(ruda_device_stream(cpu)));
    ruda_device_close(cpu);
    OK(ruda_random_normal(stream, SEED, SEQUENCE, ON_DEVICE(out), 0));
    const double tolerances[] = {3e-3, 2e-2, 5e-6, 1e-14};
    for (int i = 0; i < LEN; i++) {
        double radius = sqrt(-2 * log(1 - uniform(wide, i & ~1))), angle = 2 * M_PI * uniform(wide, i | 1);
        ck_assert(fabsl(load(dtype, on_cpu, i) - (radius * (i % 2 ? sin(angle) : cos(angle)))) <= tolerances[_i]);
        set(&out, i, load(dtype, on_cpu, i));
    }
    expect_mirrored(&out, "out");
}

TEST(a_generator_draws_in_order) {
    struct {
        float uniform[6], normal[2];
        int64_t integers[4];
    } found, *data = device_alloc(sizeof found);
    OK(philox_draws(stream, grid_of(1, 1), SEED, SEQUENCE, data->uniform, 6, data->integers, 4, data->normal, 1));
    download(&found, data, sizeof found);
    for (int i = 0; i < 6; i++)
        ck_assert(found.uniform[i] == uniform(RUDA_F32, i));
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(found.integers[i], (int64_t)((Wide)two_words(3 + i) * 7 >> 64) - 3);
    double radius = sqrt(-2 * log(1 - uniform(RUDA_F32, 14)));
    ck_assert_double_eq_tol(found.normal[0], radius * cos(2 * M_PI * uniform(RUDA_F32, 15)), 1e-5);
}

TEST(bad_calls_are_refused) {
    ruda_tensor out = vector_of(device_alloc(16), RUDA_I8, 8, 1), stepped = vector_of(out.data, RUDA_I8, 8, 2);
    FAILS(ruda_random_integers(stream, 0, 0, 3, 2, &out, 0), RUDA_ERROR_INVALID_ARGUMENT, "3 to 2 are no range of i8");
    FAILS(ruda_random_integers(stream, 0, 0, 0, 128, &out, 0), RUDA_ERROR_INVALID_ARGUMENT, "no range of i8");
    FAILS(ruda_random_integers(stream, 0, 0, -129, 0, &out, 0), RUDA_ERROR_INVALID_ARGUMENT, "no range of i8");
    FAILS(ruda_random_integers(stream, 0, 0, 0, 1, &stepped, 0), RUDA_ERROR_INVALID_ARGUMENT, "to be contiguous");
    FAILS(ruda_random_normal(stream, 0, 0, &out, 0), RUDA_ERROR_UNSUPPORTED, "takes f16");
}
