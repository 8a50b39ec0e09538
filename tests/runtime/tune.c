// Tuning on the drivers' double, where each launch takes a millisecond: the margin, graph capture, and failures.
#include "internal.h"
#include "support/fixture.h"

#include <stdlib.h>
#include <unistd.h>

// A candidate is a number of launches.
typedef struct {
    uint64_t candidates[3], count;
    uint64_t turns, last;
} Loop;

static ruda_status run_loop(ruda_call *call, Loop *loop) {
    uint64_t step = 0, key = 1;
    for (loop->turns = 0; step < RUDA_TUNE_LAST; loop->turns++) {
        ruda_status status =
            ruda_call_tune(call, TEXT_FILE, &key, 1, loop->candidates, loop->count, !loop->turns, &step);
        loop->last = loop->candidates[step % RUDA_TUNE_LAST];
        for (uint64_t i = 0; i < loop->last && status == RUDA_OK; i++)
            status = launch_in(call, rudas(1), (Args){.body = nothing});
        if (status != RUDA_OK)
            return status;
    }
    return RUDA_OK;
}

static ruda_status host_fn(Loop *loop) {
    device->info.l2_bytes = 1024; // the double would really overwrite its 50 MiB, for each sample
    ruda_call call;
    ruda_status status = ruda_call_begin(stream, &module, &call);
    return status == RUDA_OK ? ruda_call_end(&call, run_loop(&call, loop)) : status;
}

static const struct {
    uint64_t candidates[3], winner;
} contests[] = {{{50, 49, 51}, 50}, {{50, 49, 47}, 47}, {{4, 2, 3}, 2}};

TEST_LOOP(the_best_wins_if_it_beats_the_first_by_the_margin, LENGTH(contests)) {
    open_kind(_i % GPU_KINDS);
    OK(ruda_device_tune(device, NULL, RUDA_TUNE_MEASURE));
    Loop loop = {.count = 3};
    memcpy(loop.candidates, contests[_i].candidates, sizeof loop.candidates);
    OK(host_fn(&loop));
    ck_assert_uint_eq(loop.last, contests[_i].winner);
    close_device();
}

static void expect_captured(Loop *loop, int launches) {
    fake_begin_capture(ruda_stream_native(stream));
    OK(host_fn(loop));
    FakeGraph *graph = fake_end_capture(ruda_stream_native(stream));
    ck_assert_int_eq(fake_graph_nodes(graph), launches);
    fake_graph_destroy(graph);
}

TEST_LOOP(a_capture_times_nothing_but_takes_what_is_known, GPU_KINDS) {
    open_kind(_i);
    OK(ruda_device_tune(device, NULL, RUDA_TUNE_MEASURE));
    Loop loop = {{3, 2}, .count = 2};
    expect_captured(&loop, 3);
    OK(host_fn(&loop));
    ck_assert_uint_gt(loop.turns, 2);
    expect_captured(&loop, 2);
    close_device();
}

// Each step is tried again if it fails. Returns whether it got as far as the failure.
static bool run_failing_at(int kind, const char *path, int turn) {
    long blocks = heap_blocks();
    if (ruda_device_open(install_kind(kind), &device) != RUDA_OK)
        ck_abort();
    stream = ruda_device_stream(device);
    Loop loop = {{1, 0}, .count = 2};
    fail_at(turn);
    ruda_status status = ruda_device_tune(device, path, RUDA_TUNE_MEASURE);
    if (status != RUDA_OK)
        status = ruda_device_tune(device, path, RUDA_TUNE_MEASURE);
    if (status == RUDA_OK && host_fn(&loop) != RUDA_OK)
        status = host_fn(&loop);
    bool happened = failure_happened();
    fail_at(-1);
    ruda_device_close(device);
    long leaked = heap_blocks() - blocks;
    ck_assert_msg(status == RUDA_OK && loop.last == 0, "turn %d: %s", turn, ruda_last_error());
    ck_assert_msg(!leaked && !fake.live, "turn %d: %ld blocks and %d driver objects leak", turn, leaked, fake.live);
    return happened;
}

TEST(each_failure_is_survived) {
    char path[] = "/tmp/ruda-tuning-XXXXXX";
    close(mkstemp(path));
    int turn = 0;
    while (truncate(path, 0) == 0 && run_failing_at(KIND_CUDA, path, turn))
        turn++;
    unlink(path);
    ck_assert_int_gt(turn, 25);
}
