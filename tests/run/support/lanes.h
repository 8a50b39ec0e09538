// Runs a family of lanes.rk on every pair of edge values. The suite says what each result must be, in order.
#pragma once

#include "types.h"

#include <inttypes.h>

enum { EDGES = 16, PAIRS = EDGES * EDGES, SLOTS = 48 };

typedef struct {
    const NumberType *type;
    uint32_t width;
    uint64_t a_bits, b_bits;
    __int128 a, b; // the operands, if they are integers
    double x, y;   // or floats
    const uint64_t *next;
} Pair;

typedef ruda_status FamilyStub(ruda_stream *, ruda_grid, uint32_t, uint32_t, const uint64_t *, size_t, const uint64_t *,
                               size_t, uint64_t *, size_t);

#define EXPECT_INT(pair, value) expect_bits(pair, #value, low_bits((pair)->type, value))
#define EXPECT_COUNT(pair, value) expect_bits(pair, #value, value)
#define EXPECT_FLOAT(pair, value) expect_float(pair, #value, value, 0)
#define EXPECT_NEAR(pair, value, ulps) expect_float(pair, #value, value, ulps)

static inline void expect_bits(Pair *pair, const char *what, uint64_t wanted) {
    uint64_t got = *pair->next++;
    if (got != wanted)
        ck_abort_msg("%s of %s x %u, for bits %#" PRIx64 " and %#" PRIx64 ": %#" PRIx64 ", not %#" PRIx64, what,
                     pair->type->name, pair->width, pair->a_bits, pair->b_bits, got, wanted);
}

// Floats of one sign are ordered as their bits are.
static inline void expect_float(Pair *pair, const char *what, double value, uint64_t ulps) {
    uint64_t got = *pair->next, wanted = float_bits(pair->type, value);
    bool is_nan = isnan(float_of(pair->type, got));
    bool is_right = isnan(value) ? is_nan : !is_nan && (got > wanted ? got - wanted : wanted - got) <= ulps;
    expect_bits(pair, what, is_right ? got : wanted);
}

static inline uint64_t edge(const NumberType *type, int index) {
    if (type->digits) {
        const double floats[EDGES] = {0, -0.0, 1,  -1,    0.5,      -0.375,    1.5,      2.5,
                                      3, -7,   -2, 100.1, -1.0 / 3, -INFINITY, INFINITY, NAN};
        return float_bits(type, floats[index]);
    }
    __int128 most = greatest_integer(type), least = least_integer(type);
    const __int128 integers[EDGES] = {0,  1,  2,  3,    7,        12,       33,    100,
                                      -1, -2, -7, most, most - 1, most / 3, least, least + 1};
    return low_bits(type, integers[index]);
}

static inline Pair pair_of(const NumberType *type, uint32_t width, uint64_t a, uint64_t b, const uint64_t *results) {
    return (Pair){type,   width, a, b, integer_of(type, a), integer_of(type, b), float_of(type, a), float_of(type, b),
                  results};
}

static inline void check_family(FamilyStub *run, int which, void (*expect)(Pair *)) {
    static uint64_t a[PAIRS], b[PAIRS], out[PAIRS][SLOTS];
    const size_t words = sizeof out / sizeof out[0][0];
    for (int i = 0; i < PAIRS; i++) {
        a[i] = edge(&types[which], i % EDGES);
        b[i] = edge(&types[which], (i + (i / EDGES)) % EDGES); // so that lanes differ in both
    }
    for (uint32_t width = 1; width <= 4; width *= 2) {
        uint64_t *results = device_alloc(sizeof out);
        OK(run(stream, grid_of(1, PAIRS / width), which, width, upload(a, sizeof a), PAIRS, upload(b, sizeof b), PAIRS,
               results, words));
        download(out, results, sizeof out);
        for (int i = 0; i < PAIRS; i++) {
            Pair pair = pair_of(&types[which], width, a[i], b[i], out[i]);
            expect(&pair);
            expect_bits(&pair, "the word after the last result", UINT64_MAX / UINT8_MAX * DEVICE_FILL);
        }
    }
}
