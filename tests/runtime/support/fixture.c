// The hand-written module, whose kernels follow the protocols of module.h.
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

ruda_device *device;
ruda_stream *stream;

static void run_body(const void *args, const ruda_cpu_context *context) {
    ((const Args *)args)->body(args, context);
}

static const ruda_target targets[] = {
    {"cpu", RUDA_TARGET_CPU, 0, 32, 0},
    {"cpu", RUDA_TARGET_CPU, 0, 64, 0},
    {"sm_80", RUDA_TARGET_CUDA, 80, 32, 0},
    {"gfx942", RUDA_TARGET_HIP, 0, 64, 0},
};

static const ruda_text texts[] = {
    {TEXT_FILE, "k.rk"},   {TEXT_MESSAGE, "100% sure"}, {TEXT_EVERY_KIND, "%d %u %f %g %b %s 5%%\n"},
    {TEXT_NUMBER, "%u\n"}, {TEXT_FLOAT, "%f"},          {TEXT_DOUBLE, "%g"},
};

static ruda_image image = {.data = FAKE_STAND_IN_IMAGE, .size = sizeof FAKE_STAND_IN_IMAGE};

ruda_module module = {RUDA_MODULE_VERSION, LENGTH(targets), targets, LENGTH(texts), texts, "k.rk", 0};
ruda_kernel cpu_kernel = {.name = "run", .entry = run_body};
ruda_kernel gpu_kernel = {.name = "run", .image = &image};

const char *install_kind(int kind) {
    static const char *const names[] = {"cuda:0", "hip:0", "cpu"};
    static const FakeVendor vendors[] = {FAKE_CUDA, FAKE_HIP, FAKE_ABSENT};
    fake.vendor = vendors[kind];
    fake.stand_in = run_body;
    return names[kind];
}

void open_kind(int kind) {
    OK(ruda_device_open(install_kind(kind), &device));
    stream = ruda_device_stream(device);
}

void close_device(void) {
    ruda_device_close(device);
    ck_assert_int_eq(fake.live, 0);
}

void expect(const char *file, int line, ruda_status got, ruda_status wanted, const char *words) {
    if (got != wanted || !strstr(ruda_last_error(), words))
        ck_abort_msg("%s:%d: wanted status %d and \"%s\", but got %d and \"%s\"", file, line, wanted, words, got,
                     ruda_last_error());
}

ruda_launch_shape rudas(uint64_t count) {
    return (ruda_launch_shape){{count, 1, 1}, {32, 1, 1}, 0};
}

ruda_status launch_in(ruda_call *call, ruda_launch_shape shape, Args args) {
    ruda_kernel *kernel = targets[call->target].kind == RUDA_TARGET_CPU ? &cpu_kernel : &gpu_kernel;
    return ruda_call_launch(call, kernel, &shape, &args, sizeof args);
}

ruda_status launch(ruda_stream *on, ruda_launch_shape shape, Args args) {
    ruda_call call;
    ruda_status status = ruda_call_begin(on, &module, &call);
    return status == RUDA_OK ? ruda_call_end(&call, launch_in(&call, shape, args)) : status;
}

uint64_t ruda_number(const ruda_cpu_context *context) {
    return ((uint64_t)context->pos[2] * context->count[1] + context->pos[1]) * context->count[0] + context->pos[0];
}

void nothing(const Args *args, const ruda_cpu_context *context) {
    (void)args, (void)context;
}

void add_value(const Args *args, const ruda_cpu_context *context) {
    args->data[ruda_number(context)] += args->value;
}

void count_up(const Args *args, const ruda_cpu_context *context) {
    uint64_t at = ruda_number(context);
    args->data[at] = args->other[at] += args->value;
}

void report_fault(const Args *args, const ruda_cpu_context *context) {
    (void)context;
    const ruda_fault *fault = args->extra;
    if (__atomic_exchange_n(&args->report->claimed, 1, __ATOMIC_RELAXED))
        return;
    ruda_fault *record = args->report->fault;
    memcpy(&record->line, &fault->line, sizeof *fault - offsetof(ruda_fault, line));
    __atomic_store_n(&record->kind, fault->kind, __ATOMIC_RELEASE);
}

void print_line(const Args *args, const ruda_cpu_context *context) {
    (void)context;
    ruda_report *report = args->report;
    uint64_t at = __atomic_fetch_add(&report->print_used, args->value, __ATOMIC_RELAXED);
    if (at + args->value <= report->print_capacity)
        memcpy(report->print_words + at, args->extra, args->value * sizeof(uint64_t));
    else
        __atomic_fetch_add(&report->print_lost, 1, __ATOMIC_RELAXED);
}

uint64_t *zeros(ruda_stream *on, size_t words) {
    void *memory;
    OK(ruda_alloc(on, words * sizeof(uint64_t), &memory));
    OK(ruda_fill(on, memory, 0, words * sizeof(uint64_t)));
    return memory;
}

uint64_t word_at(ruda_stream *on, const uint64_t *data) {
    uint64_t word = 0;
    OK(ruda_download(on, &word, data, sizeof word));
    return word;
}

static FILE *capture;
static int real_stdout;

void capture_stdout(void) {
    fflush(stdout);
    capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    real_stdout = dup(STDOUT_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
}

const char *captured_stdout(void) {
    dup2(real_stdout, STDOUT_FILENO);
    close(real_stdout);
    size_t bytes = (size_t)lseek(fileno(capture), 0, SEEK_END);
    char *text = permanent(bytes + 1);
    ck_assert_int_eq(pread(fileno(capture), text, bytes, 0), bytes);
    fclose(capture);
    return text;
}
