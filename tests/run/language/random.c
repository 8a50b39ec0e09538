// Generated programs give what their generator says they must, at compile time, on the host and on the device.
// tests/random holds the generator.
#include "random.h"
#include "random/stray.h"
#include "support/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

static bool is_its_fault(const harness_Stray *stray, ruda_status status) {
    char wanted[64] = "";
    if (stray->fault == STRAY_NONE || status != RUDA_ERROR_KERNEL_FAULT)
        return stray->fault == STRAY_NONE && status == RUDA_OK;
    if (stray->fault == STRAY_SIGNED_INDEX)
        (void)snprintf(wanted, sizeof wanted, "index %" PRId64 " ", (int64_t)stray->index);
    else if (stray->fault == STRAY_INDEX)
        (void)snprintf(wanted, sizeof wanted, "index %" PRIu64 " ", stray->index);
    else // of `x[i..][..4]`, the first slice may still be in range
        (void)snprintf(wanted, sizeof wanted, " %" PRIu64 "..", stray->index > STRAY_LENGTH ? stray->index : 0);
    return strstr(ruda_last_error(), wanted);
}

// Gives how many went wrong.
static int run_strays(uint64_t first, uint64_t count) {
    uint32_t inputs[STRAY_LENGTH], stored[STRAY_LENGTH];
    for (int i = 0; i < STRAY_LENGTH; i++)
        inputs[i] = stray_input(i);
    uint32_t *x = upload(inputs, sizeof inputs);
    int wrong = 0;
    for (uint64_t i = 0; i < count; i++) {
        harness_Stray stray = {0}, *out = upload(&stray, sizeof stray);
        uint32_t *y = upload((uint32_t[STRAY_LENGTH]){0}, sizeof stored);
        OK(random_stray(stream, i, x, STRAY_LENGTH, y, STRAY_LENGTH, out));
        ruda_status status = ruda_sync(stream);
        download(&stray, out, sizeof stray);
        download(stored, y, sizeof stored);
        uint64_t hash = 0;
        for (int j = 0; j < STRAY_LENGTH; j++)
            hash = (hash * 31) + stored[j];
        if (is_its_fault(&stray, status) && stray.hash == stray.wanted && hash == stray.stored)
            continue;
        fprintf(stderr, "stray%" PRIu64 " is wrong: %s\n", first + i, status ? ruda_last_error() : "no fault");
        wrong++;
    }
    return wrong;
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
    ck_assert_int_eq(wrong + run_strays(outcomes[0].claims.number, count), 0);
}
