// Faults, `print` and `fail`.
#include "support/fixture.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const struct {
    ruda_fault fault;
    const char *sentence;
} faults[] = {
    {{RUDA_FAULT_INDEX, 5, TEXT_FILE, .index = 3, .length = 3}, "k.rk:5: index 3 is out of range for length 3."},
    {{RUDA_FAULT_INDEX, 6, TEXT_FILE, .index = UINT64_MAX, .length = 2, .is_signed = 1}, "k.rk:6: index -1 is out"},
    {{RUDA_FAULT_INDEX, 6, TEXT_FILE, .index = UINT64_MAX}, "index 18446744073709551615 is out"},
    {{RUDA_FAULT_SLICE, 7, TEXT_FILE, .index = 2, .end = 9, .length = 4}, "slice 2..9 is out of range for length 4."},
    {{RUDA_FAULT_MISALIGNED, 8, TEXT_FILE, .index = 0x14, .length = 16},
     "0x14 is misaligned: it must be a multiple of 16"},
    {{RUDA_FAULT_DIVISION_BY_ZERO, 9, TEXT_FILE, .index = 0}, "k.rk:9: division by zero."},
    {{RUDA_FAULT_ASSERT, 10, TEXT_FILE, .message = TEXT_MESSAGE}, "k.rk:10: assertion failed: 100% sure."},
    {{RUDA_FAULT_ASSERT, 11, TEXT_FILE, .message = 0}, "k.rk:11: assertion failed."},
};

static void cause_fault(ruda_stream *on, size_t which) {
    OK(launch(on, rudas(9), (Args){report_fault, .extra = &faults[which].fault}));
}

TEST_LOOP(the_first_fault_is_reported_once, KINDS) {
    open_kind(_i);
    for (size_t i = 0; i < LENGTH(faults); i++) {
        cause_fault(stream, i);
        cause_fault(stream, (i + 1) % LENGTH(faults));
        FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, faults[i].sentence);
        ck_assert_str_eq(ruda_stream_error(stream), ruda_last_error());
        OK(ruda_sync(stream));
    }
    close_device();
}

TEST_LOOP(a_download_reports_a_fault_and_still_copies, KINDS) {
    open_kind(_i);
    uint64_t *data = zeros(stream, 1), word = 1;
    cause_fault(stream, 0);
    OK(ruda_upload(stream, data, &(uint64_t){7}, sizeof word));
    FAILS(ruda_download(stream, &word, data, sizeof word), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    ck_assert_uint_eq(word, 7);
    OK(ruda_free(stream, data));
    close_device();
}

TEST_LOOP(status_does_not_wait, GPU_KINDS) {
    open_kind(_i);
    ruda_event *event;
    OK(ruda_event_create(device, &event));
    cause_fault(stream, 0);
    OK(ruda_event_record(stream, event));
    cause_fault(stream, 1);
    OK(ruda_stream_status(stream));
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    OK(ruda_stream_wait(other, event));
    OK(ruda_sync(other));
    int syncs = fake.syncs;
    FAILS(ruda_stream_status(stream), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    ck_assert_int_eq(fake.syncs, syncs);
    cause_fault(stream, 3);
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, faults[3].sentence);
    ruda_event_destroy(event);
    close_device();
}

TEST_LOOP(a_fault_stays_with_its_stream, KINDS) {
    open_kind(_i);
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    cause_fault(other, 0);
    OK(ruda_sync(stream));
    ruda_stream_release(other);
    OK(ruda_stream_create(device, &other));
    OK(ruda_sync(other));
    cause_fault(other, 1);
    FAILS(ruda_sync(other), RUDA_ERROR_KERNEL_FAULT, faults[1].sentence);
    ck_assert_str_eq(ruda_stream_error(stream), "");
    close_device();
}

static ruda_event *event_on(ruda_stream *on) {
    ruda_event *event;
    OK(ruda_event_create(device, &event));
    OK(ruda_event_record(on, event));
    return event;
}

TEST_LOOP(waiting_for_an_event_reports_its_streams_fault_once, KINDS) {
    open_kind(_i);
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    ruda_event *start = event_on(stream);
    cause_fault(stream, 0);
    ruda_event *end = event_on(stream);
    FAILS(ruda_event_sync(end), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    ck_assert_str_eq(ruda_stream_error(stream), ruda_last_error());
    OK(ruda_event_sync(end));
    OK(ruda_sync(stream));

    cause_fault(stream, 1);
    OK(ruda_event_record(stream, end));
    double seconds = -1;
    FAILS(ruda_event_elapsed(start, end, &seconds), RUDA_ERROR_KERNEL_FAULT, faults[1].sentence);
    ck_assert_double_ge(seconds, 0);

    cause_fault(stream, 3);
    OK(ruda_event_record(other, end));
    OK(ruda_event_sync(end));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, faults[3].sentence);
    ruda_event_destroy(start);
    ruda_event_destroy(end);
    close_device();
}

TEST_LOOP(an_event_reports_the_fault_of_a_stream_since_released, KINDS) {
    open_kind(_i);
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    cause_fault(other, 0);
    ruda_event *event = event_on(other);
    ruda_stream_release(other);
    OK(ruda_stream_create(device, &other)); // takes over the first one's report
    cause_fault(other, 1);
    FAILS(ruda_sync(NULL), RUDA_ERROR_INVALID_ARGUMENT, "NULL");
    FAILS(ruda_event_sync(event), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    OK(ruda_event_sync(event));
    FAILS(ruda_sync(other), RUDA_ERROR_KERNEL_FAULT, faults[1].sentence);
    ruda_event_destroy(event);
    close_device();
}

TEST_LOOP(a_fault_at_release_or_close_becomes_the_last_error, KINDS) {
    open_kind(_i);
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    cause_fault(other, 0);
    ruda_stream_release(other);
    ck_assert_str_eq(ruda_last_error(), faults[0].sentence);
    cause_fault(stream, 5);
    close_device();
    ck_assert_str_eq(ruda_last_error(), faults[5].sentence);
}

TEST(a_peek_leaves_the_fault_and_waits_for_no_call) {
    open_kind(KIND_CPU);
    OK(ruda_stream_peek(stream));
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    OK(launch_in(&call, rudas(1), (Args){report_fault, .extra = &faults[0].fault}));
    FAILS(ruda_stream_peek(stream), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    OK(ruda_call_end(&call, RUDA_OK));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    OK(ruda_stream_peek(stream));
    FAILS(ruda_stream_peek(NULL), RUDA_ERROR_INVALID_ARGUMENT, "`stream` is NULL");
    close_device();
}

TEST_LOOP(a_fault_outlives_the_texts_of_its_module, KINDS) {
    char file[] = "gone.rk";
    module.texts = &(ruda_text){TEXT_FILE, file};
    module.text_count = 1;
    open_kind(_i);
    cause_fault(stream, 0);
    memset(file, 'x', strlen(file));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "gone.rk:5:");
    close_device();
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TEST_LOOP(lines_are_printed_in_order_at_the_next_sync, KINDS) {
    uint64_t every[] = {TEXT_EVERY_KIND, (uint64_t)-4, UINT64_MAX, bits_of(0.1F), bits_of(0.1F), 1, TEXT_MESSAGE};
    uint64_t number[] = {TEXT_NUMBER, 0};
    open_kind(_i);
    capture_stdout();
    OK(launch(stream, rudas(2), (Args){print_line, .extra = number, .value = LENGTH(number)}));
    OK(launch(stream, rudas(1), (Args){print_line, .extra = every, .value = LENGTH(every)}));
    OK(ruda_sync(stream));
    OK(ruda_sync(stream));
    const char *text = captured_stdout();
    ck_assert_str_eq(text, "0\n0\n-4 18446744073709551615 0.1 0.10000000149011612 true 100% sure 5%\n");

    capture_stdout();
    OK(launch(stream, rudas(1), (Args){print_line, .extra = number, .value = LENGTH(number)}));
    close_device();
    text = captured_stdout();
    ck_assert_str_eq(text, "0\n");
}

TEST_LOOP(lost_lines_are_counted, KINDS) {
    enum { FITTING = 1 << 16 };
    uint64_t number[] = {TEXT_NUMBER, 7};
    open_kind(_i);
    for (int round = 0; round < 2; round++) {
        capture_stdout();
        OK(launch(stream, rudas(FITTING + 5), (Args){print_line, .extra = number, .value = LENGTH(number)}));
        OK(ruda_sync(stream));
        const char *text = captured_stdout();
        ck_assert_uint_eq(strspn(text, "7\n"), 2UL * FITTING);
        ck_assert_str_eq(text + 2UL * FITTING, "(5 more prints were lost: sync more often)\n");
    }
    close_device();
}

static const char *fail_with(uint64_t format, double value) {
    ruda_call call;
    uint64_t word = bits_of(value);
    OK(ruda_call_begin(stream, &module, &call));
    FAILS(ruda_call_end(&call, ruda_call_fail(&call, format, &word, 1)), RUDA_ERROR_INVALID_ARGUMENT, "");
    return ruda_stream_error(stream);
}

TEST(floats_take_their_shortest_form) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {1, "1"},
                 {-2.5, "-2.5"},
                 {1500, "1500"},
                 {1e-5, "0.00001"},
                 {1.5e-6, "1.5e-6"},
                 {1e15, "1000000000000000"},
                 {1e16, "1e16"},
                 {NAN, "NaN"},
                 {-INFINITY, "-inf"},
                 {DBL_TRUE_MIN, "5e-324"}};
    open_kind(KIND_CPU);
    for (size_t i = 0; i < LENGTH(cases); i++)
        ck_assert_str_eq(fail_with(TEXT_DOUBLE, cases[i].value), cases[i].text);
    ck_assert_str_eq(fail_with(TEXT_FLOAT, FLT_MAX), "3.4028235e38");
    close_device();
}

TEST(printed_floats_read_back_exactly) {
    open_kind(KIND_CPU);
    Random random = {2};
    for (int i = 0; i < 1000; i++) {
        double value = ldexp(random_real(&random, -1, 1), (int)random_between(&random, -70, 70));
        ck_assert(strtod(fail_with(TEXT_DOUBLE, value), NULL) == value);
        ck_assert(strtof(fail_with(TEXT_FLOAT, (float)value), NULL) == (float)value);
    }
    close_device();
}

TEST(a_host_fn_prints_and_faults_at_once) {
    open_kind(KIND_CUDA);
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    capture_stdout();
    ruda_call_print(&call, TEXT_NUMBER, &(uint64_t){12}, 1);
    const char *text = captured_stdout();
    ck_assert_str_eq(text, "12\n");
    FAILS(ruda_call_end(&call, ruda_call_fault(&call, &faults[0].fault)), RUDA_ERROR_KERNEL_FAULT, faults[0].sentence);
    OK(ruda_sync(stream));
    close_device();
}

TEST(a_long_message_is_cut) {
    static char text[5000];
    memset(text, 'a', sizeof text - 1);
    module.texts = &(ruda_text){TEXT_MESSAGE, text};
    module.text_count = 1;
    open_kind(KIND_CPU);
    ck_assert_uint_eq(strlen(fail_with(TEXT_MESSAGE, 0)), 1023);
    close_device();
}
