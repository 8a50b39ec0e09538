// Expressions that LLVM 22 compiles wrongly for AMD unless they are fenced, against the same in C.
#include "fenced.h"
#include "support/device.h"

#include <math.h>
#include <string.h>

enum { UNITS = 256 };

typedef struct {
    uint64_t a, b, c;
} Words;

typedef ruda_status Kernel(ruda_stream *, ruda_grid, const uint64_t *, size_t, uint64_t *, size_t);

// The first are divisions whose quotient, through an f32, is 1 too large.
static Words inputs[UNITS] = {{16777214, 3, 0}, {16777212, 16777213, 0}, {0xe3170d, 0xc33, 0}};

static void check(Kernel *kernel, uint64_t (*wanted)(uint64_t a, uint64_t b, uint64_t c)) {
    Random random = {1};
    for (int i = 3; i < UNITS; i++)
        inputs[i] = (Words){random_bits(&random), random_bits(&random), random_bits(&random)};
    uint64_t got[UNITS], *out = device_alloc(4 * sizeof got);
    OK(kernel(stream, grid_of(1, UNITS), upload(inputs, sizeof inputs), 3 * UNITS, out, 4 * UNITS));
    download(got, out, sizeof got);
    for (int i = 0; i < UNITS; i++)
        ck_assert_uint_eq(got[i], wanted(inputs[i].a, inputs[i].b, inputs[i].c));
}

// `value` is an expression in a unit's words `a`, `b` and `c`.
#define AGREES(name, value)                                                                                            \
    static uint64_t name(uint64_t a, uint64_t b, uint64_t c) {                                                         \
        (void)a, (void)b, (void)c;                                                                                     \
        return value;                                                                                                  \
    }                                                                                                                  \
    TEST(name##_is_right) {                                                                                            \
        check(fenced_##name, name);                                                                                    \
    }

static uint64_t single_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t saturating_add(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

static uint64_t with_carry(uint64_t a, uint64_t b) {
    return (a + b) ^ (a + b < a);
}

static uint32_t add_words(uint32_t a, uint32_t b, uint32_t high) {
    uint32_t low = a + b, top = high + (low < a);
    return top ^ low ^ (top < high);
}

static uint32_t truth(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t first = ((~c ^ b) | (~c & a)) & a & b;
    return (~first ^ (b & a)) & (first ^ 16384);
}

static uint64_t count_up(uint32_t count, uint64_t hash, uint64_t c) {
    for (uint32_t i = 0; i < count; i++) {
        bool is_rare = (hash >> 36 & 7) == 2 && hash >> 49 & 1;
        if (!is_rare) {
            hash = ((hash ^ hash >> 14) * 0x9e3779b97f4a7c15) + 1;
            hash ^= hash >> 29;
        }
        hash = ((hash ^ i) * c) + (is_rare && !i ? 1 : i % 3);
    }
    return hash;
}

static uint64_t add_bools(uint64_t count, uint64_t sum, uint32_t fixed) {
    for (uint64_t i = 0; i < count; i++)
        sum = (sum * 3) + (sum & 4 ? fixed : 0x01010101);
    return sum;
}

// volatile, since a C compiler may take a difference from 0 for a negation too.
static float from_zero(float value) {
    volatile float zero = 0;
    return zero - value;
}

AGREES(quotient, (a & 0xffffff) / ((b & 0xffffff) | 1))
AGREES(wide_remainder, (uint64_t)(((int64_t)a >> 40) % ((int64_t)b >> 40 | 1)) ^ (a & 0xffffff) % 3 << 32)
AGREES(saturated, saturating_add(a * 0x9e3779b97f4a7c15, 5))
AGREES(overflowed, with_carry(a *b, c >> 32))
AGREES(carried_twice, add_words(a, b, c + (c >> 32)))
AGREES(word_of_ones, (((~(a >> 52) & 2047) + 2047) | ~(a >> 52)) & ~UINT64_C(2047))
AGREES(lane_of_ones, c & 1 ? (a * b | c) - 1 : 0)
AGREES(true_lane, add_bools(c % 4, b, (~a & 1) | (~a & 2) << 7 | (~a & 4) << 14 | 1 << 24))
AGREES(chosen_lanes, (uint16_t)a < 47153 ? 0x30000000 : 0xf0000000)
AGREES(masked_lane, (8U >> (a >> 43 & 31) >> (b >> 28 & 31) ^ c) * 0x9e3779b97f4a7c15)
AGREES(packed_zero, ((a & 0x3fff) | 0x80000000) ^ (b & 0x80008000))
AGREES(packed_remainder, packed_zero(a, b, c))
AGREES(rounded_zero, f16_from_double((double)(a & 1) * (int8_t)b))
AGREES(negated_zero, single_bits(from_zero(a & 1) * (uint8_t)b))
AGREES(least_of_three, single_bits((int8_t)b < 50 ? (int8_t)b : 50))
AGREES(negated_median, single_bits(a & 0x40000000 ? 2.5F : -fminf(fmaxf(1.5F + (int8_t)b, -2.5F), 7)))
AGREES(signed_byte, a & 0x8000 ? 0 : a & 0xff00 ? __builtin_clz(a >> 8 & 0xff) - 16 : 16)
AGREES(uniform_half, double_bits(5 * (int8_t)inputs[0].a))
AGREES(logic, truth(a, b, c))
AGREES(paths, !(a & 32) ? b : a & 2 || !(c * c & 16) ? (uint32_t)b * 3 : c / 5)
AGREES(counter_on_paths, count_up((a >> 34) % 4, b, c))
AGREES(product_for_some, b & 1 ? 0 : 48 * (uint8_t)inputs[0].a)
