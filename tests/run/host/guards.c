// Inside a host fn: overlap is refused as it is at the stub, the stack is never overrun, and scratch is reused.
#include "guards.h"
#include "support/words.h"

#include <pthread.h>

TEST(a_launch_refuses_one_buffer_twice) {
    uint32_t *y = counting_words(8);
    for (size_t start = 0; start < 4; start++) {
        FAILS(guards_launch_on(stream, start, y, 8), RUDA_ERROR_INVALID_ARGUMENT, "may not overlap `x`");
        FAILS(guards_call_on(stream, start, y, 8), RUDA_ERROR_INVALID_ARGUMENT, "may not overlap");
    }
    EXPECT_WORDS(y, 8, i);
    OK(guards_launch_on(stream, 4, y, 8));
    OK(guards_call_on(stream, 4, y, 8));
    EXPECT_WORDS(y, 8, i % 5);
}

typedef struct {
    uint32_t *out;
    ruda_status endless, shallow, large;
} Outcome;

static void *use_much_stack(void *argument) {
    Outcome *outcome = argument;
    outcome->endless = guards_recurse(stream, 100000000, outcome->out, 1);
    outcome->shallow = guards_recurse(stream, 1, outcome->out, 1);
    outcome->large = guards_large_local(stream, 3, outcome->out + 1, 1);
    return NULL;
}

TEST(a_small_stack_is_never_overrun) {
    for (size_t bytes = 256 << 10; bytes <= 1 << 20; bytes *= 4) {
        Outcome outcome = {.out = zeroed_words(2)};
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        ck_assert_int_eq(pthread_attr_setstacksize(&attributes, bytes), 0);
        ck_assert_int_eq(pthread_create(&thread, &attributes, use_much_stack, &outcome), 0);
        pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
        ck_assert_int_eq(outcome.endless, RUDA_ERROR_KERNEL_FAULT);
        ck_assert(outcome.shallow == RUDA_OK && outcome.large == RUDA_OK);
        EXPECT_WORDS(outcome.out, 2, i ? 63 : 2);
    }
}

enum { TURNS = 300 };

static int distinct_places(ruda_status (*call)(ruda_stream *, uint64_t *, size_t), int turns) {
    uint64_t *places = device_alloc(turns * sizeof *places), got[TURNS];
    OK(call(stream, places, turns));
    download(got, places, turns * sizeof *got);
    int distinct = 0;
    for (int turn = 0; turn < turns; turn++) {
        int earlier = 0;
        while (got[earlier] != got[turn])
            earlier++;
        distinct += earlier == turn;
    }
    return distinct;
}

TEST(scratch_that_is_done_with_is_used_again) {
    ck_assert_int_eq(distinct_places(guards_in_calls, TURNS), 1);
    ck_assert_int_eq(distinct_places(guards_in_turns, TURNS), 1);
    ck_assert_int_eq(distinct_places(guards_handed_on, 3), 3);
}
