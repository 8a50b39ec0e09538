// Events: ordering between streams, and timing.
#include <stdlib.h>

#include "internal.h"

struct ruda_event {
    ruda_device *device;
    void *native;
    atomic_bool recorded;
    pthread_mutex_t lock; // for `stream`; no other is taken under it
    ruda_stream *stream;  // where it was last recorded, whose faults it reports
};

static ruda_status create(ruda_device *device, ruda_event **out) {
    ruda_event *event = calloc(1, sizeof *event);
    if (!event)
        return ruda_no_host_memory();
    event->device = device;
    ruda_status status = ruda_check(device, device->api.event_create(&event->native, 0), "create an event");
    if (status != RUDA_OK) {
        free(event);
        return status;
    }
    pthread_mutex_init(&event->lock, NULL);
    *out = event;
    return RUDA_OK;
}

ruda_status ruda_event_create(ruda_device *device, ruda_event **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    return ruda_device_leave(device, &scope, create(device, out));
}

void ruda_event_destroy(ruda_event *event) {
    if (!event)
        return;
    Scope scope = {0};
    event->device->driver->enter(event->device, &scope);
    event->device->api.event_destroy(event->native);
    ruda_device_leave(event->device, &scope, RUDA_OK);
    ruda_stream_drop(event->stream);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

static bool same_hardware(const ruda_device *a, const ruda_device *b) {
    return a->driver->kind == b->driver->kind && a->handle == b->handle;
}

static ruda_status wrong_device(const ruda_event *event, const char *action, const ruda_device *other) {
    return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "An event of %s cannot be %s %s.", event->device->info.name, action,
                     other->info.name);
}

static void set_stream(ruda_event *event, ruda_stream *stream) {
    pthread_mutex_lock(&event->lock);
    ruda_stream *earlier = event->stream;
    event->stream = ruda_stream_hold(stream);
    pthread_mutex_unlock(&event->lock);
    ruda_stream_drop(earlier);
}

static ruda_status take_fault(ruda_event *event) {
    pthread_mutex_lock(&event->lock);
    ruda_stream *stream = ruda_stream_hold(event->stream);
    pthread_mutex_unlock(&event->lock);
    ruda_status status = ruda_stream_held_status(stream);
    ruda_stream_drop(stream);
    return status;
}

static ruda_status finish(ruda_event *event) {
    ruda_device *device = event->device;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    ruda_status status = ruda_check(device, device->api.event_sync(event->native), "wait for an event");
    return ruda_device_leave(device, &scope, status);
}

static ruda_status record(ruda_stream *stream, ruda_event *event) {
    REQUIRE(event);
    ruda_device *device = stream->device;
    if (!same_hardware(event->device, device))
        return wrong_device(event, "recorded on a stream of", device);
    TRY(ruda_check(device, device->api.event_record(event->native, stream->native), "record an event"));
    set_stream(event, stream);
    event->recorded = true;
    return RUDA_OK;
}

ruda_status ruda_event_record(ruda_stream *stream, ruda_event *event) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, record(stream, event));
}

// Only the host can wait for another vendor's event. A fault stays with its own stream.
static ruda_status wait_for(ruda_stream *stream, ruda_event *event) {
    REQUIRE(event);
    ruda_device *device = stream->device;
    if (event->device->driver->kind != device->driver->kind)
        return finish(event);
    return ruda_check(device, device->api.stream_wait(stream->native, event->native, 0), "wait for an event");
}

ruda_status ruda_stream_wait(ruda_stream *stream, ruda_event *event) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, wait_for(stream, event));
}

ruda_status ruda_event_query(ruda_event *event) {
    REQUIRE(event);
    ruda_device *device = event->device;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    int result = device->api.event_query(event->native);
    ruda_status status = result == RESULT_NOT_READY ? RUDA_NOT_READY : ruda_check(device, result, "query an event");
    return ruda_device_leave(device, &scope, status);
}

ruda_status ruda_event_sync(ruda_event *event) {
    REQUIRE(event);
    TRY(finish(event));
    return take_fault(event);
}

ruda_status ruda_event_elapsed(ruda_event *start, ruda_event *end, double *seconds) {
    REQUIRE(start);
    REQUIRE(end);
    REQUIRE(seconds);
    ruda_device *device = start->device;
    if (!same_hardware(device, end->device))
        return wrong_device(start, "timed against one of", end->device);
    if (!start->recorded || !end->recorded)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "The %s event has not been recorded.",
                         start->recorded ? "end" : "start");
    TRY(finish(start));
    TRY(finish(end));

    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    float milliseconds = 0;
    int result = device->api.event_elapsed(&milliseconds, start->native, end->native);
    *seconds = milliseconds / 1e3;
    TRY(ruda_device_leave(device, &scope, ruda_check(device, result, "time two events")));
    TRY(take_fault(start));
    return take_fault(end);
}
