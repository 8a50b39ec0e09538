// The tuning file: a version, then a line for each device and key.
//
//     ruda-tuning 1
//     NVIDIA H100 80GB HBM3 132x32: scale 4 1048576 = 128
//
// A line that is no record is passed over, and kept. A writer locks the file, reads it again and renames a new one over
// it, so writers lose nothing of each other's, and a reader needs no lock.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tune/tune.h"

#define MAGIC "ruda-tuning"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

enum { VERSION = 1, MAX_FILE_BYTES = 64 << 20, NEW_FILE_MODE = 0666 };

uint64_t ruda_tune_hash(uint64_t hash, uint64_t number) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ number) * golden_ratio;
    return hash ^ (hash >> 32);
}

bool ruda_tune_is_name(const char *name) {
    return name && name[0] && !name[strspn(name, NAME_CHARACTERS)];
}

// ---- Text

static size_t length_of(Bytes bytes) {
    return (size_t)(bytes.end - bytes.at);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static Bytes trimmed(Bytes bytes) {
    while (bytes.at < bytes.end && is_blank(*bytes.at))
        bytes.at++;
    while (bytes.at < bytes.end && is_blank(bytes.end[-1]))
        bytes.end--;
    return bytes;
}

static Bytes take_line(Bytes *text) {
    const char *newline = memchr(text->at, '\n', length_of(*text));
    Bytes line = {text->at, newline ? newline : text->end};
    text->at = newline ? newline + 1 : text->end;
    return trimmed(line);
}

static bool take_text(Bytes *from, const char *text) {
    size_t length = strlen(text);
    if (length_of(*from) < length || memcmp(from->at, text, length) != 0)
        return false;
    *from = trimmed((Bytes){from->at + length, from->end});
    return true;
}

static bool take_number(Bytes *from, uint64_t *out) {
    const char *at = from->at;
    for (*out = 0; at < from->end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, *at - '0', out))
            return false;
    bool has_digits = at > from->at;
    *from = trimmed((Bytes){at, from->end});
    return has_digits;
}

// Gives its text id.
static uint64_t take_name(Bytes *from) {
    uint64_t id = RUDA_TEXT_BASIS;
    for (; from->at < from->end && *from->at && strchr(NAME_CHARACTERS, *from->at); from->at++)
        id = (id ^ (unsigned char)*from->at) * RUDA_TEXT_PRIME;
    *from = trimmed(*from);
    return id;
}

static bool parse_record(Bytes line, const char *label, Record *out) {
    if (!take_text(&line, label) || !take_text(&line, ":"))
        return false;
    out->key = take_name(&line);
    while (!take_text(&line, "=")) {
        uint64_t number;
        if (!take_number(&line, &number))
            return false;
        out->key = ruda_tune_hash(out->key, number);
    }
    return take_number(&line, &out->choice) && line.at == line.end;
}

ruda_status ruda_tune_read_header(Bytes *text, const char *path) {
    take_text(text, BYTE_ORDER_MARK);
    Bytes line = {0};
    while (line.at == line.end && text->at < text->end)
        line = take_line(text);
    if (line.at == line.end)
        return RUDA_OK;
    uint64_t version;
    if (!take_text(&line, MAGIC) || !take_number(&line, &version) || version == 0 ||
        (version == VERSION && line.at != line.end))
        return ruda_fail(RUDA_ERROR_IO, "`%s` is not a tuning file: its first line must be `" MAGIC " %d`, in UTF-8.",
                         path, VERSION);
    if (version > VERSION)
        return ruda_fail(RUDA_ERROR_UNSUPPORTED,
                         "The tuning file `%s` has version %" PRIu64 ", but this library reads only version %d.", path,
                         version, VERSION);
    return RUDA_OK;
}

bool ruda_tune_read_record(Bytes *text, const char *label, Record *out) {
    while (text->at < text->end)
        if (parse_record(take_line(text), label, out))
            return true;
    return false;
}

// ---- Reading

static ruda_status inspect(int file, const char *path, struct stat *facts) {
    if (fstat(file, facts) != 0)
        return ruda_fail_io("read the tuning file", path);
    if (!S_ISREG(facts->st_mode))
        return ruda_fail(RUDA_ERROR_IO, "The tuning file `%s` is not a regular file.", path);
    if (facts->st_size > MAX_FILE_BYTES)
        return ruda_fail(RUDA_ERROR_IO, "The tuning file `%s` is larger than %d MiB.", path, MAX_FILE_BYTES >> 20);
    return RUDA_OK;
}

static ruda_status read_records(int file, const char *path, char **data, Bytes *text) {
    struct stat facts;
    TRY(inspect(file, path, &facts));
    *data = malloc((size_t)facts.st_size + 1);
    if (!*data)
        return ruda_no_host_memory();
    size_t done = 0;
    for (ssize_t part = 1; part > 0; done += (size_t)part) {
        part = read(file, *data + done, (size_t)facts.st_size - done);
        if (part < 0)
            return ruda_fail_io("read the tuning file", path);
    }
    *text = (Bytes){*data, *data + done};
    return ruda_tune_read_header(text, path);
}

ruda_status ruda_tune_load(const char *path, char **data, Bytes *text) {
    *data = NULL;
    *text = (Bytes){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT ? RUDA_OK : ruda_fail_io("open the tuning file", path);
    ruda_status status = read_records(file, path, data, text);
    close(file);
    return status;
}

// ---- Writing

static ruda_status open_to_write(const char *path, int *file) {
    *file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, NEW_FILE_MODE);
    return *file < 0 ? ruda_fail_io("write the tuning file", path) : RUDA_OK;
}

ruda_status ruda_tune_prepare(const char *path, char real_path[PATH_MAX]) {
    int file;
    TRY(open_to_write(path, &file));
    close(file);
    return realpath(path, real_path) ? RUDA_OK : ruda_fail_io("find the tuning file", path);
}

// The writer before may have put a new file under the name while this one waited for the old one's lock.
static ruda_status open_locked(const char *path, int *file, struct stat *facts) {
    for (;;) {
        TRY(open_to_write(path, file));
        struct stat named;
        ruda_status status = TEMP_FAILURE_RETRY(flock(*file, LOCK_EX)) == 0
                                 ? inspect(*file, path, facts)
                                 : ruda_fail_io("lock the tuning file", path);
        if (status == RUDA_OK && stat(path, &named) == 0 && named.st_ino == facts->st_ino)
            return RUDA_OK;
        close(*file);
        TRY(status);
    }
}

typedef struct Update {
    const Tuning *tuning;
    const char *name;
    const Question *question;
    uint64_t choice;
    Bytes old;
} Update;

static void write_records(FILE *out, Update update) {
    const Question *question = update.question;
    uint64_t key = ruda_question_hash(question);
    fprintf(out, MAGIC " %d\n", VERSION);
    while (update.old.at < update.old.end) {
        Bytes line = take_line(&update.old);
        Record record;
        if (parse_record(line, update.tuning->label, &record) && record.key == key)
            continue;
        fwrite(line.at, 1, length_of(line), out);
        fputc('\n', out);
    }
    fprintf(out, "%s: %s", update.tuning->label, update.name);
    for (uint64_t i = 0; i < question->key_count; i++)
        fprintf(out, " %" PRIu64, question->key[i]);
    fprintf(out, " = %" PRIu64 "\n", update.choice);
}

// Closes `file`.
static bool write_file(int file, mode_t mode, const Update *update) {
    FILE *out = fdopen(file, "w");
    if (!out) {
        close(file);
        return false;
    }
    write_records(out, *update);
    bool is_whole = fflush(out) == 0 && !ferror(out) && fchmod(file, mode) == 0 && fsync(file) == 0;
    return fclose(out) == 0 && is_whole;
}

static ruda_status replace(const char *path, mode_t mode, const Update *update) {
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return ruda_fail_io("create a file beside", path);
    if (write_file(file, mode, update) && rename(draft, path) == 0)
        return RUDA_OK;
    ruda_status status = ruda_fail_io("write the tuning file", path);
    unlink(draft);
    return status;
}

ruda_status ruda_tune_save(const Tuning *tuning, const char *name, const Question *question, uint64_t choice) {
    int file;
    struct stat facts = {0};
    TRY(open_locked(tuning->path, &file, &facts));
    Update update = {tuning, name, question, choice, {0}};
    char *data = NULL;
    ruda_status status = read_records(file, tuning->path, &data, &update.old);
    if (status == RUDA_OK)
        status = replace(tuning->path, facts.st_mode & ACCESSPERMS, &update);
    free(data);
    flock(file, LOCK_UN); // a child forked meanwhile would keep the lock past the close
    close(file);
    return status;
}
