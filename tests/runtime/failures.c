// Fails each allocation, thread and driver call of a program in turn.
//
// The step that meets the failure must give a sentence and then work when it is tried again. The program's result
// must be right, and nothing may be left on the heap or in the driver.
#include "support/fixture.h"

static const char *name;
static ruda_stream *second;
static ruda_event *events[2];
static ruda_program *program;
static uint64_t *data, *pinned, result;
static const char *problem;

static ruda_status list(void) {
    ruda_device_info infos[3];
    size_t count;
    return ruda_device_list(infos, LENGTH(infos), &count);
}

static void use_frames(const Args *args, const ruda_cpu_context *context) {
    if (fake.vendor == FAKE_ABSENT)
        ruda_cpu_alloc(context, 1 << 17);
    count_up(args, context);
}

static ruda_status use_scratch(ruda_call *call) {
    void *small, *large, *kept;
    ruda_status status = ruda_call_scratch(call, 1, 8, &small);
    if (status == RUDA_OK)
        status = ruda_call_scratch_zeroed(call, 1 << 15, 8, &large);
    if (status == RUDA_OK)
        status = ruda_call_scratch_kept(call, 1, 4, 8, &kept);
    ruda_launch_shape shape = {{4, 1, 1}, {32, 1, 1}, 50000};
    return status == RUDA_OK ? launch_in(call, shape, (Args){use_frames, data, large, .value = 7}) : status;
}

static ruda_status host_fn(ruda_stream *on) {
    ruda_call call;
    ruda_status status = ruda_call_begin(on, &module, &call);
    return status == RUDA_OK ? ruda_call_end(&call, use_scratch(&call)) : status;
}

static ruda_status captured_host_fn(void) {
    if (fake.vendor == FAKE_ABSENT)
        return RUDA_OK;
    fake_begin_capture(ruda_stream_native(second));
    ruda_status status = host_fn(second);
    fake_graph_destroy(fake_end_capture(ruda_stream_native(second)));
    return status;
}

static ruda_status load_loose(void) {
    if (fake.vendor == FAKE_ABSENT)
        return RUDA_OK;
    return ruda_program_load(device, FAKE_STAND_IN_IMAGE, sizeof FAKE_STAND_IN_IMAGE, &program);
}

static ruda_status launch_loose(void) {
    if (!program)
        return RUDA_OK;
    ruda_function *function;
    Args args = {.body = nothing};
    ruda_status status = ruda_program_function(program, "run", &function);
    return status == RUDA_OK ? ruda_launch(stream, function, ruda_grid_for(stream, 1), &args, sizeof args) : status;
}

static ruda_status expect_fault(void) {
    ruda_status status = ruda_sync(stream);
    if (status == RUDA_OK)
        problem = "a fault was lost";
    return status == RUDA_ERROR_KERNEL_FAULT ? RUDA_OK : status;
}

// Only its start.
struct DLManagedTensorVersioned {
    void *version, *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
};

static ruda_status export_tensor(void) {
    struct DLManagedTensorVersioned *exported;
    ruda_tensor tensor = {.data = data, .dtype = RUDA_U64};
    ruda_status status = ruda_tensor_to_dlpack(device, &tensor, NULL, NULL, &exported);
    if (status == RUDA_OK)
        exported->deleter(exported);
    return status;
}

#define STEP(call)                                                                                                     \
    do {                                                                                                               \
        ruda_stream_fail(NULL, RUDA_OK, "%s", "");                                                                     \
        if ((call) != RUDA_OK && (!failure_happened() || !ruda_last_error()[0] || (call) != RUDA_OK)) {                \
            problem = #call;                                                                                           \
            return;                                                                                                    \
        }                                                                                                              \
    } while (0)

static void set_up(void) {
    STEP(list());
    STEP(ruda_device_open(name, &device));
    stream = ruda_device_stream(device);
    STEP(ruda_stream_create(device, &second));
    STEP(ruda_event_create(device, &events[0]));
    STEP(ruda_event_create(device, &events[1]));
    STEP(ruda_alloc(stream, 4 * sizeof *data, (void **)&data));
    STEP(ruda_pinned_alloc(device, sizeof *pinned, (void **)&pinned));
    STEP(load_loose());
}

static void work(void) {
    static const ruda_fault fault = {RUDA_FAULT_DIVISION_BY_ZERO, 1, TEXT_FILE, .index = 0};
    static const uint64_t line[] = {TEXT_NUMBER, 1};
    double seconds;
    STEP(ruda_upload_file(stream, data, "/dev/zero", 0, 4 * sizeof *data));
    STEP(ruda_event_record(stream, events[0]));
    STEP(host_fn(stream));
    STEP(captured_host_fn());
    STEP(launch_loose());
    STEP(launch(stream, rudas(1), (Args){print_line, .extra = line, .value = LENGTH(line)}));
    STEP(launch(stream, rudas(1), (Args){report_fault, .extra = &fault}));
    STEP(ruda_event_record(stream, events[1]));
    STEP(expect_fault());
    STEP(ruda_event_elapsed(events[0], events[1], &seconds));
    STEP(ruda_copy_between(second, data, stream, data + 3, sizeof *data));
    STEP(ruda_download(second, &result, data, sizeof result));
    STEP(export_tensor());
}

static void tear_down(void) {
    STEP(ruda_stream_trim(stream));
    STEP(ruda_free(stream, data));
    STEP(ruda_pinned_free(device, pinned));
    ruda_program_unload(program);
    ruda_event_destroy(events[0]);
    ruda_event_destroy(events[1]);
    ruda_stream_release(second);
    ruda_device_close(device);
}

// Returns whether the program got as far as the failure.
static bool run_failing_at(int turn) {
    long blocks = heap_blocks();
    int context = fake_current();
    result = 0;
    fail_at(turn);
    void (*const parts[])(void) = {set_up, work, tear_down};
    for (size_t i = 0; i < LENGTH(parts) && !problem; i++)
        parts[i]();
    bool happened = failure_happened();
    fail_at(-1);
    long leaked = heap_blocks() - blocks;
    ck_assert_msg(!problem, "turn %d: %s: %s", turn, problem, ruda_last_error());
    ck_assert_msg(result == 7, "turn %d: a wrong result", turn);
    ck_assert_msg(!leaked && !fake.live, "turn %d: %ld blocks and %d driver objects leak", turn, leaked, fake.live);
    ck_assert_int_eq(fake_current(), context);
    return happened;
}

TEST_LOOP(each_failure_is_survived, KINDS) {
    name = install_kind(_i);
    capture_stdout();
    int turn = 0;
    while (run_failing_at(turn))
        turn++;
    const char *printed = captured_stdout();
    ck_assert_int_gt(turn, 25);
    ck_assert_uint_eq(strlen(printed), strlen("1\n") * (turn + 1));
}
