// The frame of a stub's call, and a host fn's `fail` and `print`.
//
// This is every launch's path. Once a kernel is loaded it takes one lock, allocates nothing, and asks the driver only
// which context is current.
#include <xmmintrin.h>

#include "internal.h"

// MXCSR as a program starts with it: round to nearest, keep subnormals, trap nothing. Its low bits are only flags.
enum { DEFAULT_FLOAT_MODE = _MM_MASK_MASK, FLOAT_FLAGS = _MM_EXCEPT_MASK };

typedef struct HostCall {
    ruda_call *call;
    ruda_host_fn code;
    const void *args;
    ruda_status status;
} HostCall;

static bool is_default_mode(uint64_t mode) {
    return (mode & ~(uint64_t)FLOAT_FLAGS) == DEFAULT_FLOAT_MODE;
}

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
    // The CPU's helper threads start within a call, and so inherit the default mode.
    call->float_mode = _mm_getcsr();
    if (!is_default_mode(call->float_mode))
        _mm_setcsr(DEFAULT_FLOAT_MODE);
    return RUDA_OK;
}

ruda_status ruda_call_end(ruda_call *call, ruda_status status) {
    ruda_stream *stream = call->stream;
    if (stream->trial)
        ruda_trial_end(stream);
    if (stream->call_workspace)
        ruda_scratch_end_call(stream);
    if (!is_default_mode(call->float_mode))
        _mm_setcsr((unsigned)call->float_mode);
    return ruda_stream_leave(stream, &stream->call_scope, status);
}

static void run_host_fn(void *argument) {
    HostCall *host = argument;
    host->call->stack_top = (uintptr_t)__builtin_frame_address(0);
    host->status = host->code(host->call, host->args, NULL);
}

ruda_status ruda_call_run(ruda_call *call, ruda_host_fn code, const void *args, uint64_t stack_bytes) {
    HostCall host = {call, code, args, RUDA_OK};
    return ruda_stack_run(&call->stream->stack, stack_bytes, run_host_fn, &host) ? host.status : ruda_no_host_memory();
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
