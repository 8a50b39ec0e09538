// Allocating, filling and copying memory.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

enum { STAGING_BYTES = 8 << 20 };

// No machine has this much, and a driver's rounding could wrap a larger size to a small one.
#define MAX_BYTES (UINT64_C(1) << 60)

ruda_status ruda_native_alloc(ruda_device *device, void *native, size_t bytes, void **out) {
    void *memory = NULL;
    int result = RESULT_OUT_OF_MEMORY;
    if (bytes <= MAX_BYTES)
        result =
            device->has_pools ? device->api.alloc_async(&memory, bytes, native) : device->api.alloc(&memory, bytes);
    TRY(ruda_check(device, result, "allocate %zu bytes", bytes));
    *out = memory;
    return RUDA_OK;
}

ruda_status ruda_native_free(ruda_device *device, void *native, void *memory) {
    if (device->has_pools)
        return ruda_check(device, device->api.free_async(memory, native), "free memory");
    TRY(ruda_native_sync(device, native));
    return ruda_check(device, device->api.free(memory), "free memory");
}

ruda_status ruda_native_zero(ruda_device *device, void *native, void *memory, size_t bytes) {
    return ruda_check(device, device->api.fill(memory, 0, bytes, native), "clear %zu bytes", bytes);
}

static ruda_status allocate(ruda_stream *stream, size_t bytes, void **out) {
    REQUIRE(out);
    return bytes ? ruda_native_alloc(stream->device, stream->native, bytes, out) : RUDA_OK;
}

ruda_status ruda_alloc(ruda_stream *stream, size_t bytes, void **out) {
    if (out)
        *out = NULL;
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, allocate(stream, bytes, out));
}

// With no pool, freeing waits for the stream.
static ruda_status release(ruda_stream *stream, void *memory) {
    if (!stream->device->has_pools)
        TRY(ruda_stream_refuse_capture(stream, "free memory"));
    return ruda_native_free(stream->device, stream->native, memory);
}

ruda_status ruda_free(ruda_stream *stream, void *memory) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, memory ? release(stream, memory) : RUDA_OK);
}

ruda_status ruda_pinned_alloc(ruda_device *device, size_t bytes, void **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    if (!bytes)
        return RUDA_OK;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    int result =
        bytes > MAX_BYTES ? RESULT_OUT_OF_MEMORY : device->api.host_alloc(out, bytes, HOST_PORTABLE | HOST_MAPPED);
    return ruda_device_leave(device, &scope, ruda_check(device, result, "allocate %zu bytes of pinned memory", bytes));
}

ruda_status ruda_pinned_free(ruda_device *device, void *memory) {
    REQUIRE(device);
    if (!memory)
        return RUDA_OK;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    return ruda_device_leave(device, &scope, ruda_check(device, device->api.host_free(memory), "free pinned memory"));
}

static ruda_status fill(ruda_stream *stream, void *dst, uint8_t byte, size_t bytes) {
    if (!bytes)
        return RUDA_OK;
    REQUIRE(dst);
    ruda_device *device = stream->device;
    return ruda_check(device, device->api.fill(dst, byte, bytes, stream->native), "fill %zu bytes", bytes);
}

ruda_status ruda_fill(ruda_stream *stream, void *dst, uint8_t byte, size_t bytes) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, fill(stream, dst, byte, bytes));
}

typedef enum Direction { UPLOAD, DOWNLOAD, COPY } Direction;

static ruda_status queue_transfer(ruda_stream *stream, Direction direction, void *dst, const void *src, size_t bytes) {
    if (!bytes)
        return RUDA_OK;
    REQUIRE(dst);
    REQUIRE(src);
    ruda_device *device = stream->device;
    if (direction == UPLOAD)
        return ruda_check(device, device->api.upload(dst, src, bytes, stream->native), "upload %zu bytes", bytes);
    if (direction == DOWNLOAD)
        return ruda_check(device, device->api.download(dst, src, bytes, stream->native), "download %zu bytes", bytes);
    return ruda_check(device, device->driver->copy(device, dst, src, bytes, stream->native), "copy %zu bytes", bytes);
}

// An upload waits too: from pinned memory the driver reads `src` only when the stream gets there.
static ruda_status finish_transfer(ruda_stream *stream, Direction direction, void *dst, const void *src, size_t bytes) {
    TRY(ruda_stream_refuse_capture(stream, direction == UPLOAD ? "upload" : "download"));
    TRY(queue_transfer(stream, direction, dst, src, bytes));
    return ruda_native_sync(stream->device, stream->native);
}

static ruda_status transfer(ruda_stream *stream, Direction direction, void *dst, const void *src, size_t bytes) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    ruda_status status = direction == COPY ? queue_transfer(stream, direction, dst, src, bytes)
                                           : finish_transfer(stream, direction, dst, src, bytes);
    return ruda_stream_leave(stream, &scope, status);
}

ruda_status ruda_upload(ruda_stream *stream, void *dst, const void *src, size_t bytes) {
    return transfer(stream, UPLOAD, dst, src, bytes);
}

ruda_status ruda_copy(ruda_stream *stream, void *dst, const void *src, size_t bytes) {
    return transfer(stream, COPY, dst, src, bytes);
}

ruda_status ruda_download(ruda_stream *stream, void *dst, const void *src, size_t bytes) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    ruda_status status = finish_transfer(stream, DOWNLOAD, dst, src, bytes);
    return ruda_stream_leave(stream, &scope, status == RUDA_OK ? ruda_report_collect(stream) : status);
}

// Makes what `later` does next wait for what `earlier` has been given so far.
static ruda_status order(ruda_stream *earlier, ruda_stream *later) {
    ruda_event *event;
    TRY(ruda_event_create(earlier->device, &event));
    ruda_status status = ruda_event_record(earlier, event);
    if (status == RUDA_OK)
        status = ruda_stream_wait(later, event);
    ruda_event_destroy(event);
    return status;
}

static ruda_status copy_through_host(ruda_stream *to, char *dst, ruda_stream *from, const char *src, size_t bytes) {
    char *staging = malloc(min_u64(bytes, STAGING_BYTES));
    if (!staging)
        return ruda_no_host_memory();
    ruda_status status = RUDA_OK;
    for (size_t done = 0; done < bytes && status == RUDA_OK; done += STAGING_BYTES) {
        size_t part = min_u64(bytes - done, STAGING_BYTES);
        status = transfer(from, DOWNLOAD, staging, src + done, part);
        if (status == RUDA_OK)
            status = transfer(to, UPLOAD, dst + done, staging, part);
    }
    free(staging);
    return status;
}

static ruda_status copy_between(ruda_stream *to, void *dst, ruda_stream *from, const void *src, size_t bytes) {
    REQUIRE(to);
    REQUIRE(from);
    if (!bytes)
        return RUDA_OK;
    REQUIRE(dst);
    REQUIRE(src);
    if (to->device->driver->kind != from->device->driver->kind)
        return copy_through_host(to, dst, from, src, bytes);
    TRY(order(from, to));
    TRY(ruda_copy(to, dst, src, bytes));
    return order(to, from);
}

ruda_status ruda_copy_between(ruda_stream *to, void *dst, ruda_stream *from, const void *src, size_t bytes) {
    return ruda_stream_note(to, copy_between(to, dst, from, src, bytes));
}

typedef struct FileRange {
    int file;
    const char *path;
    uint64_t offset;
    size_t bytes;
} FileRange;

static ruda_status range_too_long(const FileRange *range, uint64_t size) {
    return ruda_fail(RUDA_ERROR_IO, "Could not read %zu bytes at offset %" PRIu64 " of `%s`, which has %" PRIu64 ".",
                     range->bytes, range->offset, range->path, size);
}

static ruda_status pump(ruda_stream *stream, char *dst, const FileRange *range, char *staging) {
    for (size_t done = 0; done < range->bytes;) {
        uint64_t at = range->offset + done;
        ssize_t got = pread(range->file, staging, min_u64(range->bytes - done, STAGING_BYTES), (off_t)at);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got < 0 ? ruda_fail_io("read", range->path) : range_too_long(range, at);
        TRY(ruda_upload(stream, dst + done, staging, (size_t)got));
        done += (size_t)got;
    }
    return RUDA_OK;
}

// Checks the range first, so that a bad one leaves `dst` as it was.
static ruda_status upload_range(ruda_stream *stream, char *dst, const FileRange *range) {
    struct stat about;
    if (fstat(range->file, &about) != 0)
        return ruda_fail_io("read", range->path);
    uint64_t size = (uint64_t)about.st_size;
    if (S_ISREG(about.st_mode) && (range->offset > size || range->bytes > size - range->offset))
        return range_too_long(range, size);
    if (!range->bytes)
        return RUDA_OK;
    REQUIRE(dst);
    char *staging = malloc(min_u64(range->bytes, STAGING_BYTES));
    if (!staging)
        return ruda_no_host_memory();
    ruda_status status = pump(stream, dst, range, staging);
    free(staging);
    return status;
}

static ruda_status upload_file(ruda_stream *stream, void *dst, const char *path, uint64_t offset, size_t bytes) {
    REQUIRE(stream);
    REQUIRE(path);
    FileRange range = {open(path, O_RDONLY | O_CLOEXEC), path, offset, bytes};
    if (range.file < 0)
        return ruda_fail_io("open", path);
    ruda_status status = upload_range(stream, dst, &range);
    close(range.file);
    return status;
}

ruda_status ruda_upload_file(ruda_stream *stream, void *dst, const char *path, uint64_t offset, size_t bytes) {
    return ruda_stream_note(stream, upload_file(stream, dst, path, offset, bytes));
}
