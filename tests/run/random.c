// Generated programs give what their generator says they must, at compile time, on the host and on the device.
// tests/random holds the generator.
#include "random.h"
#include "support/device.h"

#include <inttypes.h>

enum { MAX_PROGRAMS = 1000 };

static void check_outcome(const harness_Outcome *outcome) {
    const harness_Claims *claims = &outcome->claims;
    uint64_t total = 0;
    for (size_t unit = 0; unit < LENGTH(outcome->results); unit++)
        total += outcome->results[unit];
    ck_assert_msg(claims->at_comptime == claims->first, "program %" PRIu64 " is wrong at comptime", claims->number);
    ck_assert_msg(total == claims->total, "program %" PRIu64 " is wrong on the device", claims->number);
    if (claims->on_host.tag == option_Option_u64_Some)
        ck_assert_msg(claims->on_host.as.Some._0 == claims->first, "program %" PRIu64 " is wrong on the host",
                      claims->number);
}

TEST(generated_programs_agree) {
    static harness_Outcome outcomes[MAX_PROGRAMS];
    harness_Outcome *data = device_alloc(sizeof outcomes);
    OK(random_run(stream, 0, data, MAX_PROGRAMS));
    download(outcomes, data, sizeof outcomes);
    uint64_t count = outcomes[0].claims.count;
    ck_assert(count > 0 && count <= MAX_PROGRAMS);
    for (uint64_t i = 0; i < count; i++)
        check_outcome(&outcomes[i]);
}
