// Timing a host fn's candidates, one turn of its loop at a time.
//
// In each round every candidate gives a sample, so that a drift in the clock speed touches all alike. A sample is one
// run after the L2 cache has been overwritten, then a few runs in a row: a program may have either case, so a winner
// has to be better at both. Overwriting also keeps a GPU busy while the host queues the runs.
//
// A device times one loop at a time. Its `trial_lock` is held for as long as a stream has a trial.
#include <stdlib.h>

#include "tune/tune.h"

enum { COLD, WARM, KINDS };
enum { WARM_RUNS = 3, RUNS = 1 + WARM_RUNS, MIN_SAMPLES = 3, MAX_SAMPLES = 9 };

// Past this, the least number of samples will do.
#define PATIENCE_NANOSECONDS UINT64_C(1000000000)

// The most that a candidate may take, as a share of the first one's time, to replace it.
#define MARGIN 0.97F

// Round 0 loads the kernels, and does not count.
typedef struct Samples {
    float milliseconds[KINDS][1 + MAX_SAMPLES];
} Samples;

struct Trial {
    const Tuning *tuning;
    const char *name;
    uint64_t key, candidate_count;
    uint64_t started, scratch_mark;
    void *events[KINDS + 1]; // before each kind of run, and after the last
    void *filler;
    uint64_t round, candidate, run; // of the turn that is under way
    Samples samples[];
};

static size_t filler_bytes(const ruda_device *device) {
    return 2 * max_u64(device->info.l2_bytes, ALIGNMENT);
}

void ruda_trial_end(ruda_stream *stream) {
    ruda_device *device = stream->device;
    Trial *trial = stream->trial;
    Scope scope;
    bool has_entered = ruda_device_enter(device, &scope) == RUDA_OK;
    for (size_t i = 0; i < COUNT_OF(trial->events); i++)
        if (trial->events[i])
            device->api.event_destroy(trial->events[i]);
    if (trial->filler)
        ruda_native_free(device, stream->native, trial->filler);
    if (has_entered)
        ruda_device_leave(device, &scope, RUDA_OK);
    free(trial);
    stream->trial = NULL;
    pthread_mutex_unlock(&device->trial_lock);
}

// ---- Samples

static ruda_status mark(ruda_stream *stream, int event) {
    ruda_device *device = stream->device;
    return ruda_check(device, device->api.event_record(stream->trial->events[event], stream->native), "time a launch");
}

static ruda_status begin_sample(ruda_stream *stream) {
    TRY(ruda_native_zero(stream->device, stream->native, stream->trial->filler, filler_bytes(stream->device)));
    return mark(stream, COLD);
}

static ruda_status end_sample(ruda_stream *stream) {
    ruda_device *device = stream->device;
    Trial *trial = stream->trial;
    TRY(mark(stream, KINDS));
    int result = device->api.event_sync(trial->events[KINDS]);
    for (int kind = 0; kind < KINDS && result == RESULT_OK; kind++)
        result = device->api.event_elapsed(&trial->samples[trial->candidate].milliseconds[kind][trial->round],
                                           trial->events[kind], trial->events[kind + 1]);
    return ruda_check(device, result, "time a launch");
}

// ---- The verdict

static int compare_floats(const void *a, const void *b) {
    float left = *(const float *)a, right = *(const float *)b;
    return (left > right) - (left < right);
}

static float median(Trial *trial, uint64_t candidate, int kind) {
    float *samples = trial->samples[candidate].milliseconds[kind] + 1;
    size_t count = trial->round - 1;
    qsort(samples, count, sizeof *samples, compare_floats);
    return samples[count / 2];
}

// A candidate is as good as its worse kind of run. Times too short to measure give NaN, which wins nothing.
static uint64_t winner(Trial *trial) {
    uint64_t best = 0;
    float best_share = MARGIN;
    for (uint64_t i = 1; i < trial->candidate_count; i++) {
        float cold = median(trial, i, COLD) / median(trial, 0, COLD);
        float warm = median(trial, i, WARM) / median(trial, 0, WARM);
        if (cold < best_share && warm < best_share) {
            best = i;
            best_share = cold > warm ? cold : warm;
        }
    }
    return best;
}

static ruda_status conclude(ruda_stream *stream, const Question *question, uint64_t *step) {
    Trial *trial = stream->trial;
    uint64_t index = winner(trial), choice = question->candidates[index];
    *step = RUDA_TUNE_LAST + index;
    TRY(ruda_tune_remember(stream->device, trial->tuning, trial->key, choice));
    if (trial->tuning->path[0])
        TRY(ruda_tune_save(trial->tuning, trial->name, question, choice));
    ruda_trial_end(stream);
    return RUDA_OK;
}

// ---- Turns

static bool has_enough(const Trial *trial) {
    bool is_late = ruda_nanoseconds() - trial->started > PATIENCE_NANOSECONDS;
    return trial->round > (is_late ? MIN_SAMPLES : MAX_SAMPLES);
}

static ruda_status next_turn(ruda_stream *stream, const Question *question, uint64_t *step) {
    Trial *trial = stream->trial;
    ruda_scratch_rewind(stream, trial->scratch_mark);
    *step = trial->candidate;
    if (++trial->run < RUNS)
        return trial->run == 1 ? mark(stream, WARM) : RUDA_OK;
    TRY(end_sample(stream));
    trial->run = 0;
    if (++trial->candidate == trial->candidate_count) {
        trial->candidate = 0;
        trial->round++;
        if (has_enough(trial))
            return conclude(stream, question, step);
    }
    *step = trial->candidate;
    return begin_sample(stream);
}

// A copy of a loop's `Trials` may ask again after the loop has ended, and then gets the first candidate.
ruda_status ruda_trial_continue(ruda_stream *stream, const Question *question, uint64_t *step) {
    const Trial *trial = stream->trial;
    if (!trial || trial->key != ruda_question_hash(question) || trial->candidate_count != question->candidate_count)
        return RUDA_OK;
    Scope scope;
    TRY(ruda_device_enter(stream->device, &scope));
    return ruda_device_leave(stream->device, &scope, next_turn(stream, question, step));
}

static ruda_status first_turn(ruda_stream *stream) {
    ruda_device *device = stream->device;
    Trial *trial = stream->trial;
    for (size_t i = 0; i < COUNT_OF(trial->events); i++) {
        void *event = NULL;
        TRY(ruda_check(device, device->api.event_create(&event, 0), "create an event"));
        trial->events[i] = event;
    }
    void *filler = NULL;
    TRY(ruda_native_alloc(device, stream->native, filler_bytes(device), &filler));
    trial->filler = filler;
    return begin_sample(stream);
}

// A trial that fails stays with the stream until the call ends.
ruda_status ruda_trial_begin(ruda_stream *stream, const Tuning *tuning, const Question *question, uint64_t *step) {
    ruda_device *device = stream->device;
    const char *name = ruda_text_find(device, question->name);
    if (!ruda_tune_is_name(name))
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                         "`%s` cannot name a tuned choice: use ASCII letters, digits, `_`, `.` and `-`.",
                         name ? name : "");
    Trial *trial = calloc(1, sizeof *trial + (question->candidate_count * sizeof *trial->samples));
    if (!trial)
        return ruda_no_host_memory();
    pthread_mutex_lock(&device->trial_lock);
    *trial = (Trial){.tuning = tuning,
                     .name = name,
                     .key = ruda_question_hash(question),
                     .candidate_count = question->candidate_count,
                     .started = ruda_nanoseconds(),
                     .scratch_mark = ruda_scratch_mark(stream)};
    stream->trial = trial;
    if (ruda_tune_recall(device, tuning, question, step)) { // another thread was timing this very key
        *step += RUDA_TUNE_LAST;
        ruda_trial_end(stream);
        return RUDA_OK;
    }
    *step = 0;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    return ruda_device_leave(device, &scope, first_turn(stream));
}
