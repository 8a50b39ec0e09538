// What the three parts of tuning share: the file (file.c), a device's choices (tune.c), and timing (trial.c).
#ifndef RUDA_TUNE_H
#define RUDA_TUNE_H

#include <limits.h>

#include "internal.h"

enum { LABEL_BYTES = 320 };

typedef struct Bytes {
    const char *at, *end;
} Bytes;

// A host fn's request for a choice.
typedef struct Question {
    uint64_t name; // a text id
    const uint64_t *key, *candidates;
    uint64_t key_count, candidate_count;
} Question;

// One line of the file.
typedef struct Record {
    uint64_t key; // the hash of the name and the numbers
    uint64_t choice;
} Record;

// What one ruda_device_tune asked for. It never changes, and lasts until the device closes, so calls read it freely.
struct Tuning {
    Tuning *earlier;
    bool measures;
    char label[LABEL_BYTES]; // the device, in the file
    char path[PATH_MAX];     // where winners go, or ""
};

// file.c
uint64_t ruda_tune_hash(uint64_t hash, uint64_t number);
bool ruda_tune_is_name(const char *name);
// Checks the version, and leaves `text` at the first record. `path` is for messages.
ruda_status ruda_tune_read_header(Bytes *text, const char *path);
// Takes lines from `text` up to the next that is a record of the device `label`.
bool ruda_tune_read_record(Bytes *text, const char *label, Record *out);
// A file that does not exist is empty. The caller frees `*data`, whatever the status.
ruda_status ruda_tune_load(const char *path, char **data, Bytes *text);
// Makes sure that winners can be saved there, and gives the file's real path.
ruda_status ruda_tune_prepare(const char *path, char real_path[PATH_MAX]);
ruda_status ruda_tune_save(const Tuning *tuning, const char *name, const Question *question, uint64_t choice);

// tune.c
uint64_t ruda_question_hash(const Question *question);
bool ruda_tune_recall(ruda_device *device, const Tuning *tuning, const Question *question, uint64_t *index);
ruda_status ruda_tune_remember(ruda_device *device, const Tuning *tuning, uint64_t key, uint64_t choice);

// trial.c. These give a step, as ruda_call_tune does.
ruda_status ruda_trial_begin(ruda_stream *stream, const Tuning *tuning, const Question *question, uint64_t *step);
ruda_status ruda_trial_continue(ruda_stream *stream, const Question *question, uint64_t *step);

#endif
