// Generated programs give what their generator says they must, at compile time, on the host and on the device.
// tests/random holds the generator.
#include "random.h"
#include "support/device.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_PROGRAMS = 1000 };

// Where the program went wrong, or NULL.
static const char *fault_of(const harness_Outcome *outcome) {
    const harness_Claims *claims = &outcome->claims;
    uint64_t total = 0;
    for (size_t unit = 0; unit < LENGTH(outcome->results); unit++)
        total += outcome->results[unit];
    if (claims->at_comptime != claims->first)
        return "at comptime";
    if (total != claims->total)
        return "on the device";
    bool is_on_host = claims->on_host.tag == option_Option_u64_Some;
    return is_on_host && claims->on_host.as.Some._0 != claims->first ? "on the host" : NULL;
}

TEST(generated_programs_agree) {
    static harness_Outcome outcomes[MAX_PROGRAMS];
    harness_Outcome *data = device_alloc(sizeof outcomes);
    OK(random_run(stream, 0, data, MAX_PROGRAMS));
    download(outcomes, data, sizeof outcomes);
    uint64_t count = outcomes[0].claims.count;
    ck_assert(count > 0 && count <= MAX_PROGRAMS);
    int wrong = 0;
    for (uint64_t i = 0; i < count; i++) {
        const char *fault = fault_of(&outcomes[i]);
        if (fault)
            fprintf(stderr, "program %" PRIu64 " is wrong %s\n", outcomes[i].claims.number, fault);
        wrong += fault != NULL;
    }
    ck_assert_int_eq(wrong, 0);
}
