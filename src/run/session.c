// The life of a run: open the device, do the work, fetch the outputs, and print or save them.
#include "run/session.h"

#include "driver/outputs.h"
#include "run/argument.h"
#include "run/npy.h"
#include "run/record.h"
#include "run/show.h"
#include "run/watchdog.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool succeeds(ruda_status status) {
    return status == RUDA_OK || misuse("%s", ruda_last_error());
}

bool session_open(Session *session) {
    const Options *options = session->options;
    const char *name = options->run.device || !options->backend.sanitize ? options->run.device : "cpu";
    if (options->backend.sanitize && strncmp(name, "cpu", strlen("cpu")) != 0)
        return misuse("--sanitize works on the CPU, not on `%s`", name);
    if (!succeeds(ruda_device_open(name, &session->device)))
        return false;
    session->stream = ruda_device_stream(session->device);
    return true;
}

void session_close(Session *session) {
    FOR_EACH (buffer, session->buffers)
        ruda_free(session->stream, buffer->on_device);
    if (session->device)
        ruda_device_close(session->device);
}

// A card that rudac does not know gets the default targets, of which PTX runs on any later one.
TargetList session_targets(const Session *session) {
    const ruda_device_info *info = ruda_device_describe(session->device);
    TargetList named = {0}, usable = {0};
    if (session->options->run.has_targets || !backend_add_target(session->arena, &named, info->target))
        return session->options->targets;
    FOR_EACH (target, named)
        if (named.count == 1 || (*target)->plane_dim == info->plane_dim)
            list_push(session->arena, &usable, *target);
    return usable;
}

bool session_add(Session *session, const char *name, Array array, bool is_output, ruda_tensor *view) {
    Buffer buffer = {.name = name, .array = array, .is_output = is_output};
    uint64_t bytes = array_bytes(&array);
    if (!succeeds(ruda_alloc(session->stream, bytes ? bytes : 1, &buffer.on_device)))
        return false;
    list_push(session->arena, &session->buffers, buffer);
    *view = array_tensor(&array, buffer.on_device);
    return succeeds(ruda_upload(session->stream, buffer.on_device, array.data, bytes));
}

// ---- Outputs

static bool is_named(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0 && word[strlen(name)] == '=';
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return a && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// A parameter may be saved to the file that it came from, but not to another's.
static bool spares_inputs(const Session *session, const Buffer *output, const char *path) {
    if (is_same_file(output->array.origin, path))
        return true;
    FOR_EACH (buffer, session->buffers)
        if (is_same_file(buffer->array.origin, path))
            return misuse("the output `%s` would take the place of the argument `%s`", path, buffer->name);
    return true;
}

static bool set_path(Session *session, Buffer *output, const char *path) {
    if (output->path)
        return misuse("`%s` is saved twice", output->name);
    if (!spares_inputs(session, output, path))
        return false;
    output->path = path;
    return lane_dtype(output->array.item) != RUDA_OPAQUE || type_is_record(output->array.item) ||
           misuse("`%s` cannot be saved: no dtype of a .npy file holds `%s`", output->name,
                  type_text(session->arena, output->array.item));
}

// `word` is NAME=PATH, or the path of the only output.
static bool choose_path(Session *session, const char *word) {
    Buffer *last = NULL;
    const char *names = NULL;
    unsigned count = 0;
    FOR_EACH (buffer, session->buffers) {
        if (!buffer->is_output)
            continue;
        if (is_named(word, buffer->name))
            return set_path(session, buffer, word + strlen(buffer->name) + 1);
        names = comma_join(session->arena, names, buffer->name);
        last = buffer;
        count++;
    }
    if (!last)
        return misuse("`%s` has no `&mut` parameter, so -o has nothing to save", session->options->run.item);
    if (count == 1 && !argument_name_length(word))
        return set_path(session, last, word);
    return misuse("`-o %s` names no output: write -o NAME=PATH, where NAME is one of %s", word, names);
}

// The lanes of a vector, array or struct become the last axis. A struct of several dtypes stays a record.
static Output saved(Arena *arena, const Buffer *buffer) {
    Array array = buffer->array;
    const Type *lane = dtype_type(lane_dtype(array.item));
    if (lane && lane->size != array.item->size) {
        array = array_in_c_order(arena, array);
        array.shape[array.rank++] = array.item->size / lane->size;
    }
    array.item = lane ? lane : array.item;
    Bytes file = npy_encode(arena, &array);
    return (Output){buffer->path, file.data, file.size, .is_array = true};
}

static ruda_status fetch(const Session *session, Buffer *buffer) {
    Array *array = &buffer->array;
    if (buffer->count) {
        uint64_t count;
        ruda_status status = ruda_download(session->stream, &count, buffer->count, sizeof count);
        if (status != RUDA_OK)
            return status;
        array->shape[0] = buffer->counts_lacking ? array->shape[0] - count : count;
    }
    array->data = arena_alloc(session->arena, array_bytes(array));
    return ruda_download(session->stream, array->data, buffer->on_device, array_bytes(array));
}

// The inputs stay as they were, for --bench.
static ruda_status fetch_outputs(Session *session, Outputs *files, const char **text) {
    Arena *arena = session->arena;
    FOR_EACH (each, session->buffers) {
        Buffer buffer = *each;
        if (!buffer.is_output || (!buffer.path && session->options->run.is_bench))
            continue;
        ruda_status status = fetch(session, &buffer);
        if (status != RUDA_OK)
            return status;
        if (buffer.path)
            list_push(arena, files, saved(arena, &buffer));
        else
            *text = arena_format(arena, "%s%s", *text, show_array(arena, buffer.name, &buffer.array));
    }
    return RUDA_OK;
}

static ruda_status perform(Session *session, Work work, Outputs *files, const char **text) {
    ruda_status status = work.start(session->stream, work.context);
    status = status == RUDA_OK ? ruda_sync(session->stream) : status;
    status = status == RUDA_OK ? fetch_outputs(session, files, text) : status;
    if (status != RUDA_OK || !session->options->run.is_bench)
        return status;
    Timing timing;
    status = bench_time(session, work, &timing);
    if (status == RUDA_OK)
        *text = bench_summary(session, timing);
    return status;
}

int session_run(Session *session, Work work) {
    FOR_EACH (word, session->options->run.saves)
        if (!choose_path(session, *word))
            return EXIT_MISUSE;
    Outputs outputs = {0};
    const char *text = "";
    Watchdog watchdog;
    if (!watchdog_start(&watchdog, session->stream))
        return EXIT_MISUSE;
    ruda_status status = perform(session, work, &outputs, &text);
    watchdog_stop(&watchdog);
    if (!succeeds(status))
        return status == RUDA_ERROR_KERNEL_FAULT ? EXIT_PROGRAM_ERROR : EXIT_MISUSE;
    FOR_EACH (file, outputs) {
        if ((*text || session->options->wants_report) && output_is_stdout(file->path)) {
            misuse("`-o -` would mix a .npy file with printed text");
            return EXIT_MISUSE;
        }
    }
    if (*text)
        list_push(session->arena, &outputs, (Output){"-", text, .size = strlen(text)});
    return outputs_write(session->arena, outputs, session->sources) ? EXIT_SUCCESS : EXIT_MISUSE;
}
