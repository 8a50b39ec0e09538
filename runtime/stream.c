// Streams: their lifetime, their lock, and waiting for them.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

ruda_status ruda_stream_unlock(ruda_stream *stream, ruda_status status) {
    if (status != RUDA_OK)
        memcpy(stream->error, ruda_last_error(), sizeof stream->error);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

ruda_status ruda_stream_note(ruda_stream *stream, ruda_status status) {
    if (!stream || status == RUDA_OK)
        return status;
    pthread_mutex_lock(&stream->lock);
    return ruda_stream_unlock(stream, status);
}

ruda_status ruda_stream_enter(ruda_stream *stream, Scope *scope) {
    REQUIRE(stream);
    pthread_mutex_lock(&stream->lock);
    ruda_status status = ruda_device_enter(stream->device, scope);
    return status == RUDA_OK ? RUDA_OK : ruda_stream_unlock(stream, status);
}

ruda_status ruda_stream_leave(ruda_stream *stream, const Scope *scope, ruda_status status) {
    return ruda_stream_unlock(stream, ruda_device_leave(stream->device, scope, status));
}

ruda_status ruda_stream_capture(ruda_stream *stream, bool *capturing, uint64_t *id) {
    int state = CAPTURE_STATUS_NONE;
    uint64_t capture = 0;
    int result = stream->device->api.capture_info(stream->native, &state, &capture, NULL, NULL, NULL);
    *capturing = state != CAPTURE_STATUS_NONE;
    if (id)
        *id = *capturing ? capture : 0;
    return ruda_check(stream->device, result, "ask whether the stream is being captured");
}

// The driver would refuse too, but would spoil the capture.
ruda_status ruda_stream_refuse_capture(ruda_stream *stream, const char *action) {
    bool capturing;
    TRY(ruda_stream_capture(stream, &capturing, NULL));
    if (capturing)
        return ruda_fail(RUDA_ERROR_UNSUPPORTED, "A stream cannot %s while it is being captured into a graph.", action);
    return RUDA_OK;
}

ruda_status ruda_native_sync(ruda_device *device, void *native) {
    return ruda_check(device, device->api.stream_sync(native), "finish the stream's work");
}

static void unlink_stream(ruda_stream *stream) {
    ruda_device *device = stream->device;
    pthread_mutex_lock(&device->lock);
    ruda_stream **link = &device->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    pthread_mutex_unlock(&device->lock);
}

ruda_stream *ruda_stream_hold(ruda_stream *stream) {
    if (stream)
        stream->holders++;
    return stream;
}

void ruda_stream_drop(ruda_stream *stream) {
    if (!stream || --stream->holders)
        return;
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

// Releasing has no status, so a fault that nobody has seen becomes the thread's error, and waits for an event.
static void retire(ruda_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    ruda_status status = stream->report ? ruda_report_peek_fault(stream) : RUDA_OK;
    stream->has_left_fault = status != RUDA_OK;
    stream->is_released = true;
    ruda_stream_unlock(stream, status);
}

void ruda_stream_destroy(ruda_stream *stream) {
    unlink_stream(stream);
    retire(stream);
    ruda_report_release(stream);
    ruda_scratch_free(stream);
    ruda_stack_free(&stream->stack);
    if (stream->owns_native)
        stream->device->api.stream_destroy(stream->native);
    ruda_stream_drop(stream);
}

// A new native stream is ordered with the default stream, so that a plain cudaMemcpy or cudaMemset is safe beside it.
static ruda_status equip(ruda_stream *stream, bool create_native) {
    ruda_device *device = stream->device;
    if (create_native) {
        TRY(ruda_check(device, device->api.stream_create(&stream->native, STREAM_BLOCKING), "create a stream"));
        stream->owns_native = true;
    }
    return ruda_report_acquire(stream);
}

static ruda_status add_stream(ruda_device *device, void *native, bool create_native, ruda_stream **out) {
    ruda_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return ruda_no_host_memory();
    stream->device = device;
    stream->native = native;
    stream->holders = 1;
    pthread_mutex_init(&stream->lock, NULL);
    pthread_mutex_lock(&device->lock);
    stream->next = device->streams;
    device->streams = stream;
    pthread_mutex_unlock(&device->lock);

    ruda_status status = equip(stream, create_native);
    if (status == RUDA_OK)
        *out = stream;
    else
        ruda_stream_destroy(stream);
    return status;
}

static ruda_status open_stream(ruda_device *device, void *native, bool create_native, ruda_stream **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    return ruda_device_leave(device, &scope, add_stream(device, native, create_native, out));
}

ruda_status ruda_stream_create(ruda_device *device, ruda_stream **out) {
    return open_stream(device, NULL, true, out);
}

// Each wrap has its own scratch and report, so two wraps of one native stream share nothing.
ruda_status ruda_stream_wrap(ruda_device *device, void *native, ruda_stream **out) {
    return open_stream(device, native, false, out);
}

// A stream that cannot be waited for, as during a capture, stays on the device's list until the device closes.
void ruda_stream_release(ruda_stream *stream) {
    if (!stream || stream == stream->device->stream)
        return;
    ruda_device *device = stream->device;
    Scope scope;
    if (ruda_device_enter(device, &scope) != RUDA_OK)
        return;
    bool capturing;
    if (ruda_stream_capture(stream, &capturing, NULL) == RUDA_OK && !capturing &&
        ruda_native_sync(device, stream->native) == RUDA_OK)
        ruda_stream_destroy(stream);
    ruda_device_leave(device, &scope, RUDA_OK);
}

void *ruda_stream_native(ruda_stream *stream) {
    return stream ? stream->native : NULL;
}

ruda_device *ruda_stream_device(ruda_stream *stream) {
    return stream ? stream->device : NULL;
}

const char *ruda_stream_error(ruda_stream *stream) {
    return stream ? stream->error : ruda_last_error();
}

// Waits without the lock, so that other threads can go on queueing work.
ruda_status ruda_sync(ruda_stream *stream) {
    REQUIRE(stream);
    Scope scope;
    TRY(ruda_stream_note(stream, ruda_device_enter(stream->device, &scope)));
    ruda_status status = ruda_stream_refuse_capture(stream, "be waited for");
    if (status == RUDA_OK)
        status = ruda_native_sync(stream->device, stream->native);
    pthread_mutex_lock(&stream->lock);
    if (status == RUDA_OK) {
        ruda_scratch_sweep(stream);
        status = ruda_report_collect(stream);
    }
    return ruda_stream_leave(stream, &scope, status);
}

// The stream is locked.
static ruda_status take_fault(ruda_stream *stream) {
    if (stream->is_released) {
        bool has_fault = stream->has_left_fault;
        stream->has_left_fault = false;
        return has_fault ? ruda_fail(RUDA_ERROR_KERNEL_FAULT, "%s", stream->error) : RUDA_OK;
    }
    Scope scope;
    TRY(ruda_device_enter(stream->device, &scope));
    return ruda_device_leave(stream->device, &scope, ruda_report_take_fault(stream));
}

// With nothing to report, it does not wait for another thread's call to give up the lock.
ruda_status ruda_stream_held_status(ruda_stream *stream) {
    if (!stream || (!stream->is_released && !ruda_report_has_fault(stream->report)))
        return RUDA_OK;
    pthread_mutex_lock(&stream->lock);
    return ruda_stream_unlock(stream, take_fault(stream));
}

ruda_status ruda_stream_status(ruda_stream *stream) {
    REQUIRE(stream);
    return ruda_stream_held_status(stream);
}

ruda_status ruda_stream_peek(ruda_stream *stream) {
    REQUIRE(stream);
    return ruda_report_peek_fault(stream);
}
