// The runtime under compiled kernels and a real driver: streams, events, copies, threads and shared memory.
#include "streams.h"
#include "support/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { UNITS = 64, BYTES = UNITS * sizeof(uint32_t), THREADS = 8, ROUNDS = 50 };

static uint32_t *zeros(void) {
    uint32_t *data = device_alloc(BYTES);
    OK(ruda_fill(stream, data, 0, BYTES));
    return data;
}

static uint32_t last_of(ruda_stream *on, const uint32_t *data) {
    uint32_t value = 0;
    OK(ruda_download(on, &value, data + UNITS - 1, sizeof value));
    return value;
}

TEST(waiting_for_an_event_reports_a_fault) {
    ruda_event *event;
    OK(ruda_event_create(device, &event));
    OK(streams_copy(stream, grid_of(1, UNITS), zeros(), UNITS - 1, zeros(), UNITS));
    OK(ruda_event_record(stream, event));
    FAILS(ruda_event_sync(event), RUDA_ERROR_KERNEL_FAULT, "index 63 is out of range for length 63");
    OK(ruda_sync(stream));
    ruda_event_destroy(event);
}

TEST(an_event_orders_and_times_a_long_chain) {
    ruda_stream *other;
    ruda_event *start, *end;
    OK(ruda_stream_create(device, &other));
    OK(ruda_event_create(device, &start));
    OK(ruda_event_create(device, &end));
    uint32_t *data = zeros();
    OK(ruda_event_record(stream, start));
    for (int i = 0; i < 300; i++) {
        void *step;
        OK(ruda_alloc(stream, BYTES, &step));
        OK(ruda_copy(stream, step, data, BYTES));
        OK(streams_add(stream, grid_of(1, UNITS), step, UNITS, 1));
        OK(streams_copy(stream, grid_of(1, UNITS), step, UNITS, data, UNITS));
        OK(ruda_free(stream, step));
    }
    OK(ruda_event_record(stream, end));
    OK(ruda_stream_wait(other, end));
    ck_assert_uint_eq(last_of(other, data), 300);
    double seconds = 0;
    OK(ruda_event_query(end));
    OK(ruda_event_elapsed(start, end, &seconds));
    ck_assert_double_gt(seconds, 0);
    ruda_event_destroy(start);
    ruda_event_destroy(end);
    ruda_stream_release(other);
}

TEST(a_kernel_can_compute_the_next_launch_count) {
    uint32_t *count = zeros(), *data = zeros(), seen[UNITS];
    OK(streams_add(stream, grid_of(1, UNITS), count, 3, 1));
    OK(streams_add(stream, grid_of(1, UNITS), count, 1, 2));
    ruda_grid grid = grid_of(0, 8);
    OK(ruda_download(stream, &grid.count, count, sizeof grid.count));
    OK(streams_add(stream, grid, data, UNITS, 1));
    download(seen, data, BYTES);
    for (int i = 0; i < UNITS; i++)
        ck_assert_uint_eq(seen[i], i < 3 * 8);
}

TEST(a_range_of_a_file_goes_to_the_device) {
    char path[] = "/tmp/ruda range XXXXXX", got[5] = "";
    int file = mkstemp(path);
    ck_assert_int_eq(write(file, "0123456789", 10), 10);
    close(file);
    void *data = device_alloc(4);
    ruda_status status = ruda_upload_file(stream, data, path, 3, 4);
    unlink(path);
    OK(status);
    download(got, data, 4);
    ck_assert_str_eq(got, "3456");
}

TEST(pinned_memory_serves_copies_and_kernels) {
    uint32_t *pinned, *data = zeros();
    OK(ruda_pinned_alloc(device, BYTES, (void **)&pinned));
    memset(pinned, 1, BYTES);
    OK(ruda_upload(stream, data, pinned, BYTES));
    memset(pinned, 0, BYTES);
    OK(ruda_copy(stream, pinned, data, BYTES));
    OK(streams_add(stream, grid_of(1, UNITS), pinned, UNITS, 1));
    OK(ruda_sync(stream));
    ck_assert_uint_eq(pinned[UNITS - 1], 0x01010102);
    OK(ruda_pinned_free(device, pinned));
}

TEST(a_buffer_goes_to_every_listed_device_and_back) {
    ruda_device_info infos[16];
    size_t count;
    OK(ruda_device_list(infos, LENGTH(infos), &count));
    ck_assert_uint_ge(count, device_is_gpu() ? 2 : 1);
    uint32_t *data = zeros();
    for (size_t i = 0; i < count && i < LENGTH(infos); i++) {
        ruda_device *other;
        OK(ruda_device_open(infos[i].name, &other));
        ruda_stream *there = ruda_device_stream(other);
        void *copy;
        OK(ruda_alloc(there, BYTES, &copy));
        OK(streams_add(stream, grid_of(1, UNITS), data, UNITS, 1));
        OK(ruda_copy_between(there, copy, stream, data, BYTES));
        OK(ruda_fill(stream, data, 0, BYTES));
        OK(ruda_copy_between(stream, data, there, copy, BYTES));
        OK(ruda_free(there, copy));
        ruda_device_close(other);
        ck_assert_uint_eq(last_of(stream, data), i + 1);
    }
}

TEST(errors_leave_the_device_usable) {
    void *memory;
    uint32_t *data = zeros(), *out = zeros();
    FAILS(ruda_alloc(stream, 1ULL << 50, &memory), RUDA_ERROR_OUT_OF_MEMORY, "1125899906842624 bytes");
    FAILS(streams_add(stream, grid_of(1, 1025), data, UNITS, 1), RUDA_ERROR_TOO_MANY_UNITS, "1025");
    FAILS(streams_add(stream, grid_of(UINT32_MAX, 1), data, UNITS, 1), RUDA_ERROR_TOO_MANY_RUDAS, "4294967295");
    for (int i = 0; i < 2; i++) {
        OK(streams_copy(stream, grid_of(1, UNITS), data, UNITS - 1, out, UNITS));
        FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "streams.rk:8: index 63 is out of range for length 63.");
    }
    OK(streams_add(stream, grid_of(1, UNITS), data, UNITS, 5));
    ck_assert_uint_eq(last_of(stream, data), 5);
}

TEST(a_fault_can_be_polled) {
    uint32_t *data = zeros(), *out = zeros();
    ruda_event *done;
    OK(ruda_event_create(device, &done));
    OK(streams_copy(stream, grid_of(1, UNITS), data, UNITS - 1, out, UNITS));
    OK(ruda_event_record(stream, done));
    while (ruda_event_query(done) == RUDA_NOT_READY)
        usleep(100);
    FAILS(ruda_stream_peek(stream), RUDA_ERROR_KERNEL_FAULT, "index 63");
    FAILS(ruda_stream_status(stream), RUDA_ERROR_KERNEL_FAULT, "index 63");
    OK(ruda_stream_status(stream));
    ruda_event_destroy(done);
}

TEST(a_ruda_may_have_over_48_kib_of_shared_memory) {
    uint32_t *out = zeros();
    ruda_grid grid = grid_of(1, UNITS);
    grid.shared_bytes = 65536;
    OK(streams_add(stream, grid, out, UNITS, 1));
    ck_assert_uint_eq(last_of(stream, out), 1);
    grid.shared_bytes = 49152;
    OK(streams_one_shared_word(stream, grid, out, UNITS));
    ck_assert_uint_eq(last_of(stream, out), 7);
    OK(streams_large_shared_array(stream, grid_of(1, UNITS), out, UNITS));
    ck_assert_uint_eq(last_of(stream, out), 0);
    grid.shared_bytes = 1 << 20;
    FAILS(streams_add(stream, grid, out, UNITS, 1), RUDA_ERROR_TOO_MUCH_SHARED_MEMORY, "1048576 bytes");
}

TEST(a_kernel_with_no_shared_arrays_may_ask_for_64_kib) {
    uint32_t *out = zeros();
    ruda_grid grid = ruda_grid_for(stream, UNITS);
    grid.shared_bytes = 65536;
    OK(streams_add(stream, grid, out, UNITS, 1));
    ck_assert_uint_eq(last_of(stream, out), 1);
}

typedef struct Shared {
    pthread_barrier_t start;
    ruda_stream *stream;
    uint32_t *data;
} Shared;

static void *add_many_times(void *argument) {
    Shared *shared = argument;
    pthread_barrier_wait(&shared->start);
    for (int i = 0; i < ROUNDS; i++)
        OK(streams_add_in_two_steps(shared->stream, shared->data, UNITS, 1));
    return NULL;
}

TEST(eight_threads_make_the_first_call_before_and_after_reopening) {
    Shared shared = {.data = zeros()};
    OK(ruda_sync(stream));
    pthread_barrier_init(&shared.start, NULL, THREADS);
    for (unsigned opening = 1; opening <= 2; opening++) {
        ruda_device *fresh;
        OK(ruda_device_open(device_name, &fresh));
        shared.stream = ruda_device_stream(fresh);
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            ck_assert_int_eq(pthread_create(&threads[i], NULL, add_many_times, &shared), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        ck_assert_uint_eq(last_of(shared.stream, shared.data), (uintmax_t)opening * THREADS * ROUNDS);
        ruda_device_close(fresh);
    }
    pthread_barrier_destroy(&shared.start);
}
