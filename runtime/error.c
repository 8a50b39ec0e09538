// Each thread's latest error.
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "internal.h"

static _Thread_local char last_error[ERROR_BYTES];

char *ruda_error_buffer(void) {
    return last_error;
}

const char *ruda_last_error(void) {
    return last_error;
}

// Goes through a copy, since an argument may be the error that it replaces.
__attribute__((format(printf, 1, 0))) static void set_error(const char *format, va_list args) {
    char text[ERROR_BYTES];
    vsnprintf(text, sizeof text, format, args);
    memcpy(last_error, text, strlen(text) + 1);
}

ruda_status ruda_fail(ruda_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    set_error(format, args);
    va_end(args);
    return status;
}

ruda_status ruda_stream_fail(ruda_stream *stream, ruda_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    set_error(format, args);
    va_end(args);
    return ruda_stream_note(stream, status);
}

ruda_status ruda_no_host_memory(void) {
    return ruda_fail(RUDA_ERROR_OUT_OF_MEMORY, "The host is out of memory.");
}

ruda_status ruda_fail_io(const char *action, const char *path) {
    int code = errno;
    return ruda_fail(code == ENOMEM ? RUDA_ERROR_OUT_OF_MEMORY : RUDA_ERROR_IO, "Could not %s `%s`: %s.", action, path,
                     strerror(code));
}

ruda_status ruda_check(ruda_device *device, int result, const char *format, ...) {
    if (result == RESULT_OK)
        return RUDA_OK;
    va_list args;
    va_start(args, format);
    set_error(format, args);
    va_end(args);

    const Driver *driver = device->driver;
    const char *reason = driver->explain(device, result);
    if (result == RESULT_OUT_OF_MEMORY)
        return ruda_fail(RUDA_ERROR_OUT_OF_MEMORY, "Could not %s on %s: out of memory.", last_error, device->info.name);
    return ruda_fail(RUDA_ERROR_DRIVER, "Could not %s on %s: %s (%s error %d).", last_error, device->info.name, reason,
                     driver->title, result);
}
