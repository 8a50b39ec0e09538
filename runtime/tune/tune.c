// A device's tuned choices, and the answer to a host fn that asks for one.
//
// Choices lie in a table that calls search with no lock, stamped with the settings that they were read or measured
// under. A device that was given no file and measures nothing has no settings, and answers at once.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tune/tune.h"

typedef struct Choice {
    Entry entry;
    uint64_t value;
} Choice;

uint64_t ruda_question_hash(const Question *question) {
    uint64_t hash = question->name;
    for (uint64_t i = 0; i < question->key_count; i++)
        hash = ruda_tune_hash(hash, question->key[i]);
    return hash;
}

// A choice that is no longer a candidate counts as none.
bool ruda_tune_recall(ruda_device *device, const Tuning *tuning, const Question *question, uint64_t *index) {
    const Choice *choice = (Choice *)ruda_table_find(&device->choices, ruda_question_hash(question), (uintptr_t)tuning);
    for (uint64_t i = 0; choice && i < question->candidate_count; i++) {
        if (question->candidates[i] == choice->value) {
            *index = i;
            return true;
        }
    }
    return false;
}

// The table finds the latest entry for a key.
ruda_status ruda_tune_remember(ruda_device *device, const Tuning *tuning, uint64_t key, uint64_t choice) {
    Choice *added = malloc(sizeof *added);
    if (!added)
        return ruda_no_host_memory();
    *added = (Choice){{.key = key, .stamp = (uintptr_t)tuning}, choice};
    pthread_mutex_lock(&device->lock);
    ruda_table_add(&device->choices, &added->entry);
    pthread_mutex_unlock(&device->lock);
    return RUDA_OK;
}

static ruda_status read_choices(ruda_device *device, const Tuning *tuning, const char *path) {
    char *data;
    Bytes text;
    Record record;
    ruda_status status = ruda_tune_load(path, &data, &text);
    while (status == RUDA_OK && ruda_tune_read_record(&text, tuning->label, &record))
        status = ruda_tune_remember(device, tuning, record.key, record.choice);
    free(data);
    return status;
}

// Settings that fail are listed too, so that no later ones get their address, and with it their choices.
static Tuning *new_tuning(ruda_device *device, bool measures) {
    Tuning *tuning = calloc(1, sizeof *tuning);
    if (!tuning)
        return NULL;
    const ruda_device_info *info = &device->info;
    tuning->measures = measures;
    snprintf(tuning->label, sizeof tuning->label, "%s %" PRIu64 "x%" PRIu64,
             info->model[0] ? info->model : info->target, info->multiprocessors, info->plane_dim);
    pthread_mutex_lock(&device->lock);
    tuning->earlier = device->tunings;
    device->tunings = tuning;
    pthread_mutex_unlock(&device->lock);
    return tuning;
}

ruda_status ruda_device_tune(ruda_device *device, const char *path, unsigned flags) {
    REQUIRE(device);
    if (flags & ~(unsigned)RUDA_TUNE_MEASURE)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                         "ruda_device_tune takes the flag RUDA_TUNE_MEASURE, but was given %#x.", flags);
    Tuning *tuning = NULL;
    if (path || flags) {
        tuning = new_tuning(device, flags & RUDA_TUNE_MEASURE);
        if (!tuning)
            return ruda_no_host_memory();
    }
    if (path)
        TRY(read_choices(device, tuning, path));
    if (path && tuning->measures)
        TRY(ruda_tune_prepare(path, tuning->path));
    device->tuning = tuning;
    return RUDA_OK;
}

ruda_status ruda_tune_from_environment(ruda_device *device) {
    const char *path = getenv("RUDA_TUNE_FILE");
    bool measures = false;
    TRY(ruda_switch_from_environment("RUDA_TUNE", &measures));
    return ruda_device_tune(device, path && path[0] ? path : NULL, measures ? RUDA_TUNE_MEASURE : 0);
}

void ruda_tune_free(ruda_device *device) {
    ruda_table_free(&device->choices, NULL);
    while (device->tunings) {
        Tuning *tuning = device->tunings;
        device->tunings = tuning->earlier;
        free(tuning);
    }
}

// A loop within one that is being timed is not timed itself.
static ruda_status begin(ruda_stream *stream, const Tuning *tuning, const Question *question, uint64_t *step) {
    uint64_t index;
    if (ruda_tune_recall(stream->device, tuning, question, &index)) {
        *step = RUDA_TUNE_LAST + index;
        return RUDA_OK;
    }
    if (!tuning->measures || stream->trial || question->candidate_count == 1)
        return RUDA_OK;
    bool capturing;
    TRY(ruda_stream_capture(stream, &capturing, NULL));
    return capturing ? RUDA_OK : ruda_trial_begin(stream, tuning, question, step);
}

ruda_status ruda_call_tune(ruda_call *call, uint64_t name, const uint64_t *key, uint64_t key_count,
                           const uint64_t *candidates, uint64_t candidate_count, uint64_t is_first, uint64_t *step) {
    ruda_stream *stream = call->stream;
    Question question = {name, key, candidates, key_count, candidate_count};
    const Tuning *tuning = stream->device->tuning;
    *step = RUDA_TUNE_LAST;
    if (!is_first)
        return ruda_trial_continue(stream, &question, step);
    return tuning ? begin(stream, tuning, &question, step) : RUDA_OK;
}
