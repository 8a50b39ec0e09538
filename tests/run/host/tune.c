// std::tune from a host fn to the file and back, with real timing.
#include "tune.h"
#include "support/device.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { THREADS = 4, KEYS_EACH = 3 };

static char folder[32], path[64], label[320];

static void begin(void) {
    const ruda_device_info *info = ruda_device_describe(device);
    snprintf(label, sizeof label, "%s %" PRIu64 "x%" PRIu64, info->model, info->multiprocessors, info->plane_dim);
    snprintf(folder, sizeof folder, "/tmp/ruda tuning XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/choices", folder);
}

// The folder is then empty only if no draft was left in it.
static void end(void) {
    OK(ruda_device_tune(device, NULL, 0));
    unlink(path);
    ck_assert_int_eq(rmdir(folder), 0);
}

// `@` stands for the device's label.
static void write_file(const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++)
        fputs(*text == '@' ? label : (char[]){*text, '\0'}, file);
    fclose(file);
}

static const char *read_file(void) {
    static char text[1 << 14];
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    for (char *at = strstr(text, label); at; at = strstr(at + 1, label)) {
        *at = '@';
        memmove(at + 1, at + strlen(label), strlen(at + strlen(label)) + 1);
    }
    return text;
}

typedef struct {
    uint64_t candidate, runs;
} Outcome;

static Outcome pick(size_t key, size_t quick) {
    Outcome outcome = {0};
    uint64_t *out = upload(&outcome, sizeof outcome);
    OK(tune_pick(stream, key, quick, out, 2));
    download(&outcome, out, sizeof outcome);
    return outcome;
}

static void expect_one_run(size_t key, uint64_t candidate) {
    Outcome outcome = pick(key, 10);
    ck_assert_uint_eq(outcome.candidate, candidate);
    ck_assert_uint_eq(outcome.runs, 1);
}

TEST(without_tuning_the_first_candidate_runs_once) {
    begin();
    expect_one_run(1, 30);
    OK(ruda_device_tune(device, path, 0));
    expect_one_run(1, 30);
    ck_assert_int_ne(access(path, F_OK), 0);
    end();
}

TEST(the_winner_runs_last_and_is_saved_for_its_key) {
    begin();
    OK(ruda_device_tune(device, path, RUDA_TUNE_MEASURE));
    ck_assert_uint_eq(pick(1, 20).candidate, 20);
    ck_assert_uint_eq(pick(2, 30).candidate, 30);
    expect_one_run(1, 20);
    ck_assert_str_eq(read_file(), "ruda-tuning 1\n@: pick 7 1 = 20\n@: pick 7 2 = 30\n");
    OK(ruda_device_tune(device, NULL, 0));
    expect_one_run(1, 30);
    OK(ruda_device_tune(device, path, 0));
    expect_one_run(1, 20);
    expect_one_run(3, 30);
    end();
}

TEST(measuring_needs_no_file) {
    OK(ruda_device_tune(device, NULL, RUDA_TUNE_MEASURE));
    ck_assert_uint_eq(pick(1, 20).candidate, 20);
    expect_one_run(1, 20);
    OK(tune_check_scratch(stream));
    OK(ruda_device_tune(device, NULL, 0));
}

static const struct {
    const char *text;
    uint64_t candidate;
} files[] = {
    {"ruda-tuning 1\n@: pick 7 1 = 20\n", 20},
    {"\xEF\xBB\xBFruda-tuning 1\r\n\r\n@: pick 7 1 = 20\r\n", 20},
    {"\n ruda-tuning\t1 \n\t@ :pick\t7  1=20", 20},
    {"ruda-tuning 1\n@: pick 7 1 = 10\n@: pick 7 1 = 20\n", 20},
    {"ruda-tuning 1\n\x01\xFF\n@: pick 7\n@: pick 7 1 = 20\n@: pick 7 1 =", 20},
    {"", 30},
    {"ruda-tuning 1\n@: pick 7 1 = 21\n", 30},
    {"ruda-tuning 1\n@: pick 7 1 = 20 or so\n", 30},
    {"ruda-tuning 1\n@: pick 7 1 = 18446744073709551636\n", 30}, // 2^64 + 20
    {"ruda-tuning 1\n# @: pick 7 1 = 20\n@0: pick 7 1 = 20\n@: pick 1 7 = 20\n@: pick 7 1 0 = 20\n", 30},
};

TEST_LOOP(a_file_gives_its_sound_lines_for_this_device, LENGTH(files)) {
    begin();
    write_file(files[_i].text);
    OK(ruda_device_tune(device, path, 0));
    expect_one_run(1, files[_i].candidate);
    end();
}

TEST(a_choice_that_is_gone_is_measured_again_and_other_lines_stay) {
    begin();
    write_file("\xEF\xBB\xBFruda-tuning 1\r\n# mine\r\n@: pick 7 1 = 21\r\nother 1x32: pick 7 1 = 10");
    ck_assert_int_eq(chmod(path, 0640), 0);
    OK(ruda_device_tune(device, path, RUDA_TUNE_MEASURE));
    ck_assert_uint_eq(pick(1, 20).candidate, 20);
    ck_assert_str_eq(read_file(), "ruda-tuning 1\n# mine\nother 1x32: pick 7 1 = 10\n@: pick 7 1 = 20\n");
    struct stat facts;
    ck_assert(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0640);
    end();
}

TEST(a_refused_file_is_left_alone_and_so_are_the_settings) {
    begin();
    write_file("ruda-tuning 1\n@: pick 7 1 = 20\n");
    OK(ruda_device_tune(device, path, RUDA_TUNE_MEASURE));
    write_file("dear diary\n");
    FAILS(ruda_device_tune(device, path, RUDA_TUNE_MEASURE), RUDA_ERROR_IO, "is not a tuning file");
    write_file("ruda-tuning 2\n");
    FAILS(ruda_device_tune(device, path, 0), RUDA_ERROR_UNSUPPORTED, "has version 2");
    FAILS(ruda_device_tune(device, folder, 0), RUDA_ERROR_IO, "not a regular file");
    FAILS(ruda_device_tune(device, path, 2), RUDA_ERROR_INVALID_ARGUMENT, "0x2");
    expect_one_run(1, 20);
    FAILS(tune_pick(stream, 2, 20, device_alloc(16), 2), RUDA_ERROR_UNSUPPORTED, "has version 2");
    ck_assert_str_eq(read_file(), "ruda-tuning 2\n");
    end();
    FAILS(ruda_device_tune(device, path, RUDA_TUNE_MEASURE), RUDA_ERROR_IO, "Could not write the tuning file");
}

TEST(a_loop_may_hold_another_or_end_early) {
    begin();
    OK(ruda_device_tune(device, path, RUDA_TUNE_MEASURE));
    OK(tune_abandon(stream, false));
    FAILS(tune_abandon(stream, true), RUDA_ERROR_INVALID_ARGUMENT, "no use for 2");
    FAILS(tune_misnamed(stream), RUDA_ERROR_INVALID_ARGUMENT, "`two words` cannot name");
    ck_assert_str_eq(read_file(), "");
    OK(tune_nested(stream, device_alloc(16), 2));
    ck_assert_ptr_nonnull(strstr(read_file(), "@: outer 1 = "));
    expect_one_run(1, 10);
    end();
}

TEST(a_device_starts_with_the_environment) {
    begin();
    setenv("RUDA_TUNE_FILE", path, 1);
    setenv("RUDA_TUNE", "yes", 1);
    ruda_device *other;
    FAILS(ruda_device_open(device_name, &other), RUDA_ERROR_INVALID_ARGUMENT, "RUDA_TUNE is `yes`");
    setenv("RUDA_TUNE", "1", 1);
    OK(ruda_device_open(device_name, &other));
    unsetenv("RUDA_TUNE_FILE");
    unsetenv("RUDA_TUNE");
    uint64_t *out = device_alloc(16);
    OK(ruda_sync(stream));
    OK(tune_pick(ruda_device_stream(other), 1, 20, out, 2));
    ruda_device_close(other);
    ck_assert_str_eq(read_file(), "ruda-tuning 1\n@: pick 7 1 = 20\n");
    end();
}

typedef struct {
    ruda_stream *stream;
    uint64_t *out;
    size_t first_key;
    ruda_status status;
} Writer;

// Key 0 is everyone's.
static void *measure_keys(void *argument) {
    Writer *writer = argument;
    for (size_t i = 0; i <= KEYS_EACH && writer->status == RUDA_OK; i++)
        writer->status = tune_pick(writer->stream, i ? writer->first_key + i : 0, 20, writer->out, 2);
    return NULL;
}

// Two handles of a device share only the file, as two processes do.
TEST(writers_lose_none_of_each_others_lines) {
    begin();
    ruda_device *handles[2];
    Writer writers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < LENGTH(handles); i++) {
        OK(ruda_device_open(device_name, &handles[i]));
        OK(ruda_device_tune(handles[i], path, RUDA_TUNE_MEASURE));
    }
    for (size_t i = 0; i < THREADS; i++) {
        writers[i] = (Writer){.out = device_alloc(16), .first_key = i * KEYS_EACH};
        OK(ruda_stream_create(handles[i % 2], &writers[i].stream));
        OK(ruda_sync(stream));
        ck_assert_int_eq(pthread_create(&threads[i], NULL, measure_keys, &writers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(writers[i].status, RUDA_OK);
    }
    for (int key = 0; key <= THREADS * KEYS_EACH; key++) {
        char line[32];
        snprintf(line, sizeof line, "\n@: pick 7 %d = ", key);
        const char *found = strstr(read_file(), line);
        ck_assert_msg(found && !strstr(found + 1, line), "key %d is not there exactly once", key);
    }
    ruda_device_close(handles[0]);
    ruda_device_close(handles[1]);
    end();
}
