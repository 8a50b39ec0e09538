// The frame of a stub's call, and a host fn's `fail` and `print`.
//
// This is every launch's path. Once a kernel is loaded it takes one lock, allocates nothing, and asks the driver only
// which context is current.
#include "internal.h"

ruda_status ruda_call_begin(ruda_stream *stream, ruda_module *module, ruda_call *call) {
    REQUIRE(stream);
    ruda_device *device = stream->device;
    pthread_mutex_lock(&stream->lock);
    ruda_status status = ruda_module_target(device, module, &call->target);
    if (status != RUDA_OK)
        return ruda_stream_unlock(stream, status);
    stream->call_scope = (Scope){0};
    int result = device->driver->enter(device, &stream->call_scope);
    if (result != RESULT_OK)
        return ruda_stream_unlock(stream, ruda_check(device, result, "make the context current"));
    call->facts = device->facts;
    call->stream = stream;
    return RUDA_OK;
}

ruda_status ruda_call_end(ruda_call *call, ruda_status status) {
    ruda_stream *stream = call->stream;
    if (stream->trial)
        ruda_trial_end(stream);
    if (stream->call_workspace)
        ruda_scratch_end_call(stream);
    return ruda_stream_leave(stream, &stream->call_scope, status);
}

static void put_format(Sink *sink, ruda_device *device, uint64_t format, const uint64_t *words, uint64_t count) {
    const char *text = ruda_text_find(device, format);
    ruda_format(sink, device, text ? text : "(unknown text)", words, count);
}

ruda_status ruda_call_fail(ruda_call *call, uint64_t format, const uint64_t *words, uint64_t count) {
    Sink sink = ruda_error_sink();
    put_format(&sink, call->stream->device, format, words, count);
    return RUDA_ERROR_INVALID_ARGUMENT;
}

void ruda_call_print(ruda_call *call, uint64_t format, const uint64_t *words, uint64_t count) {
    Sink sink = {.file = stdout};
    flockfile(stdout);
    put_format(&sink, call->stream->device, format, words, count);
    fflush(stdout);
    funlockfile(stdout);
}
