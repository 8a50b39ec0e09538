// A loop that is tested once gives the results and the faults that a test of each access does.
#include "nests.h"
#include "support/log.h"

enum { BEFORE = 64, ITEMS = 40, UNITS = 96, FORMS = 9, DRAWS = 24 };

typedef ruda_status Kernel(ruda_stream *, ruda_grid, uint32_t, const int32_t *, size_t, int64_t, int64_t, int64_t,
                           int64_t, int32_t *, size_t, uint32_t *, size_t);

static Kernel *const kernels[][2] = {
    {nests_narrow, nests_narrow_guarded}, {nests_with_sign, nests_with_sign_guarded}, {nests_wide, nests_wide_guarded}};

static int64_t below(Random *random, int limit) {
    return (int64_t)(random_bits(random) % limit);
}

// Mostly small, but also where a product or a sum wraps round into the slice again.
static int64_t draw(Random *random, int limit) {
    static const int64_t far[] = {-1, -3, 250, INT32_MAX, INT64_C(1) << 30, INT64_C(1) << 31, INT64_MIN};
    return below(random, 5) ? below(random, limit) : far[below(random, LENGTH(far))];
}

TEST_LOOP(as_if_each_access_were_tested, LENGTH(kernels) * FORMS) {
    const int32_t *x = counting((2 * BEFORE) + ITEMS) + BEFORE;
    int32_t results[2][UNITS], *out = device_alloc(sizeof results[0]);
    Random random = {_i};
    int faults = 0;
    for (int i = 0; i < DRAWS; i++) {
        int64_t first = draw(&random, ITEMS), apart = i % 2 ? draw(&random, ITEMS) : 0, stride = draw(&random, 6);
        int64_t count = 1 + below(&random, 5);
        uint32_t strays = 0, *flag = upload(&strays, sizeof strays);
        ruda_status statuses[2];
        for (int k = 0; k < 2; k++) {
            OK(kernels[_i / FORMS][k](stream, grid_of(1, UNITS), _i % FORMS, x, ITEMS, first, apart, stride, count, out,
                                      UNITS, flag, 1));
            statuses[k] = ruda_sync(stream);
            download(results[k], out, sizeof results[k]);
        }
        download(&strays, flag, sizeof strays);
        ck_assert_int_eq(statuses[0], strays ? RUDA_ERROR_KERNEL_FAULT : RUDA_OK);
        ck_assert_int_eq(statuses[1], RUDA_OK);
        ck_assert_mem_eq(results[0], results[1], sizeof results[0]);
        faults += (int)strays;
    }
    ck_assert(faults > 0 && faults < DRAWS);
}
