// Memory, copies, events and threads.
#include "support/fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

TEST_LOOP(running_out_of_memory_leaves_the_device_usable, KINDS) {
    open_kind(_i);
    void *memory = &memory;
    FAILS(ruda_alloc(stream, 1ULL << 55, &memory), RUDA_ERROR_OUT_OF_MEMORY, "allocate 36028797018963968 bytes");
    ck_assert_ptr_null(memory);
    FAILS(ruda_alloc(stream, SIZE_MAX, &memory), RUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    FAILS(ruda_pinned_alloc(device, SIZE_MAX, &memory), RUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    OK(ruda_alloc(stream, 1, &memory));
    ck_assert_uint_eq((uintptr_t)memory % 256, 0);
    OK(ruda_free(stream, memory));
    close_device();
}

TEST_LOOP(zero_bytes_need_no_memory, KINDS) {
    open_kind(_i);
    void *memory = &memory;
    OK(ruda_alloc(stream, 0, &memory));
    ck_assert_ptr_null(memory);
    OK(ruda_upload(stream, memory, NULL, 0));
    OK(ruda_download(stream, NULL, memory, 0));
    OK(ruda_copy(stream, memory, memory, 0));
    OK(ruda_fill(stream, memory, 1, 0));
    OK(ruda_free(stream, memory));
    close_device();
}

TEST_LOOP(pinned_memory_is_reusable_after_an_upload_and_copied_in_order, KINDS) {
    open_kind(_i);
    uint64_t *pinned, *data = zeros(stream, 2);
    OK(ruda_pinned_alloc(device, sizeof *pinned, (void **)&pinned));
    *pinned = 4;
    OK(ruda_upload(stream, data, pinned, sizeof *pinned));
    *pinned = 0;
    OK(launch(stream, rudas(1), (Args){add_value, data, .value = 1}));
    OK(ruda_copy(stream, data + 1, data, sizeof *data));
    OK(ruda_copy(stream, pinned, data + 1, sizeof *data));
    ck_assert_uint_eq(*pinned, _i == KIND_CPU ? 5 : 0);
    OK(ruda_free(stream, data)); // on HIP, which has no pool, this waits
    ck_assert_uint_eq(*pinned, _i == KIND_CUDA ? 0 : 5);
    OK(ruda_sync(stream));
    ck_assert_uint_eq(*pinned, 5);
    OK(ruda_pinned_free(device, pinned));
    close_device();
}

TEST_LOOP(an_event_orders_two_streams, KINDS) {
    open_kind(_i);
    ruda_stream *other;
    ruda_event *done;
    OK(ruda_stream_create(device, &other));
    OK(ruda_event_create(device, &done));
    uint64_t *data = zeros(stream, 1);
    for (int i = 0; i < 300; i++)
        OK(launch(stream, rudas(1), (Args){add_value, data, .value = 1}));
    OK(ruda_event_record(stream, done));
    ck_assert_int_eq(ruda_event_query(done), _i == KIND_CPU ? RUDA_OK : RUDA_NOT_READY);
    OK(ruda_stream_wait(other, done));
    ck_assert_uint_eq(word_at(other, data), 300);
    OK(ruda_event_query(done));
    OK(ruda_free(other, data));
    ruda_event_destroy(done);
    close_device();
}

static void pause_briefly(const Args *args, const ruda_cpu_context *context) {
    (void)args, (void)context;
    usleep(2000);
}

TEST_LOOP(events_time_the_work_between_them, KINDS) {
    open_kind(_i);
    ruda_event *start, *end;
    double seconds;
    OK(ruda_event_create(device, &start));
    OK(ruda_event_create(device, &end));
    OK(ruda_event_record(stream, start));
    OK(launch(stream, rudas(1), (Args){.body = pause_briefly}));
    FAILS(ruda_event_elapsed(start, end, &seconds), RUDA_ERROR_INVALID_ARGUMENT, "The end event has not been recorded");
    OK(ruda_event_record(stream, end));
    OK(ruda_event_elapsed(start, end, &seconds));
    ck_assert_double_ge(seconds, 0.00199);
    if (_i != KIND_CPU)
        ck_assert_double_eq_tol(seconds, 0.002, 1e-9);
    ruda_event_destroy(start);
    ruda_event_destroy(end);
    close_device();
}

TEST_LOOP(a_buffer_goes_between_every_pair_of_devices, GPU_KINDS) {
    enum { DEVICES = 3, WORDS = (1 << 20) + 3 };
    install_kind(_i);
    ruda_device_info infos[DEVICES];
    ruda_device *devices[DEVICES];
    size_t count;
    OK(ruda_device_list(infos, DEVICES, &count));
    for (size_t i = 0; i < DEVICES; i++)
        OK(ruda_device_open(infos[i].name, &devices[i]));
    for (int pair = 0; pair < DEVICES * DEVICES; pair++) {
        ruda_stream *from = ruda_device_stream(devices[pair / DEVICES]),
                    *to = ruda_device_stream(devices[pair % DEVICES]);
        uint64_t *src = zeros(from, WORDS), *dst = zeros(to, WORDS);
        OK(launch(from, rudas(1), (Args){add_value, src + WORDS - 1, .value = 10 + pair}));
        OK(ruda_copy_between(to, dst, from, src, WORDS * sizeof *dst));
        OK(ruda_free(from, src));
        OK(ruda_sync(from));
        ck_assert_uint_eq(word_at(to, dst + WORDS - 1), 10 + pair);
        OK(ruda_free(to, dst));
    }
    for (size_t i = 0; i < DEVICES; i++)
        ruda_device_close(devices[i]);
    ck_assert_int_eq(fake.live, 0);
}

TEST_LOOP(a_range_of_a_file_goes_to_the_device, KINDS) {
    enum { BYTES = 9 << 20 };
    char path[] = "/tmp/ruda range XXXXXX", got[5] = "";
    int file = mkstemp(path);
    ck_assert_int_eq(pwrite(file, "ab", 2, 3), 2);
    ck_assert_int_eq(pwrite(file, "yz", 2, BYTES + 1), 2);
    close(file);
    open_kind(_i);
    char *data = (char *)zeros(stream, BYTES / 8);
    OK(ruda_upload_file(stream, data, path, 3, BYTES));
    FAILS(ruda_upload_file(stream, data, path, 4, BYTES), RUDA_ERROR_IO, "which has 9437187.");
    FAILS(ruda_upload_file(stream, data, path, UINT64_MAX, 2), RUDA_ERROR_IO, "which has");
    unlink(path);
    FAILS(ruda_upload_file(stream, data, path, 0, 1), RUDA_ERROR_IO, "No such file");
    FAILS(ruda_upload_file(stream, data, "/", 0, 1), RUDA_ERROR_IO, "Is a directory");
    OK(ruda_download(stream, got, data, 2));
    OK(ruda_download(stream, got + 2, data + BYTES - 2, 2));
    ck_assert_str_eq(got, "abyz");
    OK(ruda_free(stream, data));
    close_device();
}

TEST_LOOP(the_default_stream_can_be_wrapped, KINDS) {
    open_kind(_i);
    ruda_stream *wrap;
    OK(ruda_stream_wrap(device, NULL, &wrap));
    ck_assert_ptr_eq(ruda_stream_device(wrap), device);
    uint64_t *data = zeros(wrap, 1);
    OK(launch(wrap, rudas(1), (Args){add_value, data, .value = 2}));
    ck_assert_uint_eq(word_at(wrap, data), 2);
    OK(ruda_free(wrap, data));
    ruda_stream_release(wrap);
    int allocations = fake.allocations;
    OK(ruda_stream_wrap(device, NULL, &wrap));
    ck_assert_int_eq(fake.allocations, allocations);
    close_device();
}

enum { THREADS = 8, ROUNDS = 100, WIDTH = 16 };

typedef struct Caller {
    pthread_t thread;
    pthread_barrier_t *start;
    bool shares_stream;
    uint64_t number;
} Caller;

// Two launches that pass a value through scratch, which any call in between would clear.
static void call_with_scratch(ruda_stream *on, uint64_t *data, uint64_t value) {
    ruda_call call;
    uint64_t *scratch;
    OK(ruda_call_begin(on, &module, &call));
    OK(ruda_call_scratch_zeroed(&call, WIDTH, sizeof *scratch, (void **)&scratch));
    OK(launch_in(&call, rudas(WIDTH), (Args){add_value, scratch, .value = value}));
    OK(ruda_call_end(&call, launch_in(&call, rudas(WIDTH), (Args){count_up, data, scratch, .value = 1})));
}

static void *call_many_times(void *argument) {
    const Caller *caller = argument;
    ruda_stream *on = stream;
    if (!caller->shares_stream)
        OK(ruda_stream_create(device, &on));
    uint64_t *data = zeros(on, WIDTH);
    pthread_barrier_wait(caller->start);
    for (uint64_t value = caller->number; value < (uint64_t)THREADS * ROUNDS; value += THREADS) {
        call_with_scratch(on, data, value);
        OK(ruda_stream_status(on));
        OK(ruda_sync(on));
        if (word_at(on, data + WIDTH - 1) != value + 1)
            ck_abort_msg("another thread's call came between two launches");
    }
    OK(ruda_free(on, data));
    ruda_stream_release(on);
    return NULL;
}

TEST_LOOP(eight_threads_make_a_first_call_before_and_after_reopening, 2 * KINDS) {
    for (int opening = 1; opening <= 2; opening++) {
        open_kind(_i / 2);
        pthread_barrier_t start;
        pthread_barrier_init(&start, NULL, THREADS);
        Caller callers[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            callers[i] = (Caller){.start = &start, .shares_stream = _i % 2, .number = i};
            ck_assert_int_eq(pthread_create(&callers[i].thread, NULL, call_many_times, &callers[i]), 0);
        }
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(callers[i].thread, NULL);
        pthread_barrier_destroy(&start);
        ck_assert_int_eq(fake.loads, _i / 2 == KIND_CPU ? 0 : opening);
        close_device();
    }
}

static void *fail_a_launch(void *unused) {
    FAILS(launch(stream, rudas(1ULL << 40), (Args){0}), RUDA_ERROR_TOO_MANY_RUDAS, "rudas");
    return unused;
}

TEST(an_error_belongs_to_its_thread_and_its_stream) {
    open_kind(KIND_CPU);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_a_launch, NULL), 0);
    pthread_join(thread, NULL);
    ck_assert_str_eq(ruda_last_error(), "");
    ck_assert_ptr_nonnull(strstr(ruda_stream_error(stream), "rudas along x"));
    FAILS(ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "No %d.", 3), RUDA_ERROR_UNSUPPORTED, "No 3.");
    ck_assert_str_eq(ruda_stream_error(stream), "No 3.");
    close_device();
}
