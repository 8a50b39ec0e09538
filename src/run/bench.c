// --bench: times the work between two events on the device.
#include "run/session.h"

#include <stdlib.h>
#include <time.h>

enum { FEWEST_RUNS = 5, MOST_RUNS = 1001 };

static const double ENOUGH_SECONDS = 1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

static ruda_status restore_outputs(const Session *session) {
    ruda_status status = RUDA_OK;
    FOR_EACH (buffer, session->buffers)
        if (buffer->is_output && status == RUDA_OK)
            status = ruda_upload(session->stream, buffer->on_device, buffer->array.data, array_bytes(&buffer->array));
    return status;
}

static ruda_status time_once(const Session *session, Work work, ruda_event *start, ruda_event *end, double *seconds) {
    ruda_status status = restore_outputs(session);
    status = status == RUDA_OK ? ruda_event_record(session->stream, start) : status;
    status = status == RUDA_OK ? work.start(session->stream, work.context) : status;
    status = status == RUDA_OK ? ruda_event_record(session->stream, end) : status;
    return status == RUDA_OK ? ruda_event_elapsed(start, end, seconds) : status;
}

static int compare_times(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

ruda_status bench_time(Session *session, Work work, Timing *timing) {
    ruda_event *start = NULL, *end = NULL;
    ruda_status status = ruda_event_create(session->device, &start);
    status = status == RUDA_OK ? ruda_event_create(session->device, &end) : status;
    double times[MOST_RUNS] = {0}, deadline = now() + ENOUGH_SECONDS;
    uint32_t runs = 0;
    for (; status == RUDA_OK && runs < MOST_RUNS && (runs < FEWEST_RUNS || now() < deadline); runs++)
        status = time_once(session, work, start, end, &times[runs]);
    ruda_event_destroy(start);
    ruda_event_destroy(end);
    qsort(times, runs, sizeof *times, compare_times);
    *timing = (Timing){times[runs / 2], runs};
    return status == RUDA_OK ? ruda_sync(session->stream) : status;
}

const char *bench_summary(const Session *session, Timing timing) {
    uint64_t bytes = 0;
    FOR_EACH (buffer, session->buffers)
        bytes += array_bytes(&buffer->array);
    return arena_format(session->arena, "%s on %s: %.1f us, %.2f GB/s (median of %u runs over %ju bytes)\n",
                        session->options->run.item, ruda_device_describe(session->device)->name, timing.median * 1e6,
                        bytes ? (double)bytes / timing.median / 1e9 : 0, timing.runs, (uintmax_t)bytes);
}
