// The device that a suite runs on, and its guarded buffers.
//
// On the CPU each test runs in a process of its own, with its own device. A GPU's driver starts slowly and does not
// survive a fork, so there one process runs them all. A simulated card is opened once, and each test gets a copy.
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256 };

typedef struct Buffer {
    struct Buffer *next;
    char *data;
    size_t bytes;
} Buffer;

const char *device_name;
ruda_device *device;
ruda_stream *stream;
static Buffer *buffers;

bool device_is_cpu(void) {
    return strncmp(device_name, "cpu", 3) == 0;
}

bool device_is_gpu(void) {
    return !device_is_cpu() && !getenv("SIMULATOR_CHIP");
}

int open_cards(ruda_device *cards[MAX_CARDS]) {
    ruda_device_info infos[MAX_CARDS];
    size_t listed;
    OK(ruda_device_list(infos, MAX_CARDS, &listed));
    int count = 0;
    for (size_t i = 0; i < listed && i < MAX_CARDS; i++)
        if (strncmp(infos[i].name, device_name, strcspn(device_name, ":")) == 0)
            OK(ruda_device_open(infos[i].name, &cards[count++]));
    return count;
}

void expect_status(const char *file, int line, const char *call, ruda_status got, ruda_status wanted,
                   const char *words) {
    const char *error = got == RUDA_OK ? "" : ruda_last_error();
    if (got != wanted)
        _ck_assert_failed(file, line, call, "%.300s gave status %d, not %d: %.500s", call, got, wanted, error);
    if (words && !strstr(error, words))
        _ck_assert_failed(file, line, call, "the error lacks \"%.300s\": %.500s", words, error);
}

static void fill(char *data, size_t bytes) {
    char *pattern = malloc(bytes);
    ck_assert_ptr_nonnull(pattern);
    memset(pattern, DEVICE_FILL, bytes);
    OK(ruda_upload(stream, data, pattern, bytes));
    free(pattern);
}

static char *add_buffer(size_t bytes) {
    void *base = NULL;
    OK(ruda_alloc(stream, GUARD_BYTES + bytes + GUARD_BYTES, &base));
    Buffer *buffer = malloc(sizeof *buffer);
    ck_assert_ptr_nonnull(buffer);
    *buffer = (Buffer){.next = buffers, .data = (char *)base + GUARD_BYTES, .bytes = bytes};
    buffers = buffer;
    return buffer->data;
}

void *device_alloc(size_t bytes) {
    char *data = add_buffer(bytes);
    fill(data - GUARD_BYTES, GUARD_BYTES + bytes + GUARD_BYTES);
    return data;
}

void *upload(const void *host, size_t bytes) {
    char *data = add_buffer(bytes);
    fill(data - GUARD_BYTES, GUARD_BYTES);
    fill(data + bytes, GUARD_BYTES);
    OK(ruda_upload(stream, data, host, bytes));
    return data;
}

void download(void *host, const void *data, size_t bytes) {
    OK(ruda_download(stream, host, data, bytes));
}

static void check_guard(const Buffer *buffer, ptrdiff_t offset) {
    uint8_t guard[GUARD_BYTES];
    download(guard, buffer->data + offset, sizeof guard);
    for (int i = 0; i < GUARD_BYTES; i++)
        if (guard[i] != DEVICE_FILL)
            ck_abort_msg("byte %td of a buffer of %zu bytes was written", offset + i, buffer->bytes);
}

void device_free(void *data) {
    Buffer **link = &buffers;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    ck_assert_msg(*link, "device_free was given something that is not a buffer");
    Buffer buffer = **link;
    free(*link);
    *link = buffer.next;
    check_guard(&buffer, -GUARD_BYTES);
    check_guard(&buffer, (ptrdiff_t)buffer.bytes);
    OK(ruda_free(stream, buffer.data - GUARD_BYTES));
}

ruda_grid grid_of(uint32_t rudas, uint32_t units) {
    return (ruda_grid){.count = {rudas, 1, 1}, .dim = {units, 1, 1}};
}

static void before_test(void) {
    if (!device)
        OK(ruda_device_open(device_name, &device));
    stream = ruda_device_stream(device);
    // On a GPU, a test that failed may have left buffers and a fault behind.
    buffers = NULL;
    (void)ruda_sync(stream);
}

static void after_test(void) {
    OK(ruda_sync(stream));
    while (buffers)
        device_free(buffers->data);
    if (device_is_cpu()) {
        ruda_device_close(device);
        device = NULL;
    }
}

bool test_device_prepare(const char *name, TCase *tests, SRunner *runner) {
    device_name = name;
    tcase_add_checked_fixture(tests, before_test, after_test);
    if (device_is_cpu())
        return true;
    if (device_is_gpu())
        srunner_set_fork_status(runner, CK_NOFORK);
    // Only a real card may be absent: without the simulator, every test fails.
    if (ruda_device_open(name, &device) != RUDA_ERROR_NO_DEVICE || !device_is_gpu())
        return true;
    puts(ruda_last_error());
    return false;
}
