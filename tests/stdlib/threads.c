// Eight threads, each on a stream of its own, mix reductions and scans. $RUDA_STRESS_SECONDS makes it last.
#include "support/device.h"

#include <pthread.h>
#include <ruda/std.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 8, LEAST_ROUNDS = 12, MOST_ELEMENTS = 1 << 16, BYTES = MOST_ELEMENTS * sizeof(int32_t) };

typedef struct Caller {
    pthread_t thread;
    Random random;
    time_t end;
    ruda_stream *stream;
    void *device_in, *device_out;
    int32_t in[MOST_ELEMENTS], out[MOST_ELEMENTS];
} Caller;

typedef struct Job {
    ruda_op op;
    bool scans;
    int64_t rows, columns;
} Job;

static Job draw(Caller *caller) {
    Random *random = &caller->random;
    Job job = {.op = random_bits(random) & 1 ? RUDA_SUM : RUDA_MAX};
    job.scans = random_bits(random) & 1;
    job.rows = 1 << (2 * random_between(random, 0, 3));
    job.columns = random_between(random, 1, MOST_ELEMENTS / job.rows);
    for (int64_t i = 0; i < job.rows * job.columns; i++)
        caller->in[i] = (int32_t)random_between(random, -1000, 1000);
    return job;
}

static void run(Caller *caller, const Job *job) {
    int64_t width = job->scans ? job->columns : 1;
    ruda_tensor in = {caller->device_in, RUDA_I32, 2, {job->rows, job->columns}, {job->columns, 1}};
    ruda_tensor out = {caller->device_out, RUDA_I32, 2, {job->rows, width}, {width, 1}};
    OK(ruda_upload(caller->stream, in.data, caller->in, job->rows * job->columns * sizeof(int32_t)));
    OK((job->scans ? ruda_scan : ruda_reduce)(caller->stream, job->op, &in, &out, 1, 0));
    OK(ruda_download(caller->stream, caller->out, out.data, job->rows * width * sizeof(int32_t)));
}

static int64_t count_wrong(const Caller *caller, const Job *job) {
    int64_t wrong = 0, at = 0;
    for (int64_t row = 0; row < job->rows; row++) {
        int32_t total = job->op == RUDA_SUM ? 0 : INT32_MIN;
        for (int64_t column = 0; column < job->columns; column++, at++) {
            int32_t value = caller->in[at];
            total = job->op == RUDA_SUM ? total + value : value > total ? value : total;
            wrong += job->scans && caller->out[at] != total;
        }
        wrong += !job->scans && caller->out[row] != total;
    }
    return wrong;
}

static void *call_until_the_end(void *argument) {
    Caller *caller = argument;
    OK(ruda_stream_create(device, &caller->stream));
    OK(ruda_alloc(caller->stream, BYTES, &caller->device_in));
    OK(ruda_alloc(caller->stream, BYTES, &caller->device_out));
    for (int round = 0; round < LEAST_ROUNDS || time(NULL) < caller->end; round++) {
        Job job = draw(caller);
        run(caller, &job);
        ck_assert_msg(count_wrong(caller, &job) == 0, "op %d, scan %d, shape [%ld, %ld]", job.op, job.scans, job.rows,
                      job.columns);
    }
    OK(ruda_free(caller->stream, caller->device_in));
    OK(ruda_free(caller->stream, caller->device_out));
    ruda_stream_release(caller->stream);
    return NULL;
}

TEST(eight_streams_at_once) {
    static Caller callers[THREADS];
    const char *seconds = getenv("RUDA_STRESS_SECONDS");
    for (int i = 0; i < THREADS; i++) {
        callers[i].random = (Random){i + 1};
        callers[i].end = time(NULL) + (seconds ? strtol(seconds, NULL, 10) : 0);
        ck_assert_int_eq(pthread_create(&callers[i].thread, NULL, call_until_the_end, &callers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(callers[i].thread, NULL);
}
