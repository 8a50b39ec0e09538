// The comptime interpreter and the device give the same bits. agreement.rk lists the operations and the edge values.
#include "agreement.h"
#include "support/device.h"

#include <inttypes.h>

enum { EDGES = 20, PAIRS = EDGES * EDGES, RESULTS = 64, WORDS = PAIRS * RESULTS };

typedef ruda_status Compare(ruda_stream *, ruda_grid, uint64_t, uint64_t *, size_t, uint64_t *, size_t);

#define TYPE(name) {#name, agreement_in_##name}

static const struct {
    const char *name;
    Compare *compare;
} types[] = {TYPE(i8),  TYPE(i16), TYPE(i32), TYPE(i64),  TYPE(u8),  TYPE(u16),
             TYPE(u32), TYPE(u64), TYPE(f16), TYPE(bf16), TYPE(f32), TYPE(f64)};

TEST_LOOP(comptime_and_device_agree, LENGTH(types)) {
    static uint64_t expected[WORDS];
    static uint64_t got[WORDS];
    uint64_t *at_comptime = device_alloc(sizeof expected);
    uint64_t *on_device = device_alloc(sizeof got);
    OK(types[_i].compare(stream, grid_of(EDGES, EDGES), 0, at_comptime, WORDS, on_device, WORDS));
    download(expected, at_comptime, sizeof expected);
    download(got, on_device, sizeof got);
    ck_assert_uint_eq(expected[0], 0); // 0 + 0, and not the buffer's filling
    for (size_t i = 0; i < WORDS; i++)
        if (got[i] != expected[i])
            ck_abort_msg("%s, edges %zu and %zu, result %zu: %#" PRIx64 " at comptime, but %#" PRIx64 " on the device",
                         types[_i].name, i / RESULTS / EDGES, i / RESULTS % EDGES, i % RESULTS, expected[i], got[i]);
}
