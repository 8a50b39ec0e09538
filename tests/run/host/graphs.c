// The runtime beside a program that uses the CUDA driver itself: its contexts, streams and graphs, and loose PTX.
#include "graphs.h"
#include "support/device.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { CAPTURE_MODE_GLOBAL = 0, STREAM_NON_BLOCKING = 1 };

// Calls a function of cuda.h, all of whose arguments are pointers or small integers.
static void cuda(const char *name, uintptr_t a, uintptr_t b, uintptr_t c) {
    int (*function)(uintptr_t, uintptr_t, uintptr_t) = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    ck_assert_ptr_nonnull(function);
    int result = function(a, b, c);
    ck_assert_msg(result == 0, "%s gave error %d", name, result);
}

#define AT(variable) ((uintptr_t)&(variable))

#define NEED_CUDA()                                                                                                    \
    if (strncmp(device_name, "cuda", strlen("cuda")) != 0)                                                             \
    SKIP("needs a CUDA device")

static uintptr_t current_context(void) {
    uintptr_t context = 1;
    cuda("cuCtxGetCurrent", AT(context), 0, 0);
    return context;
}

static uintptr_t own_stream(void) {
    uintptr_t context, native;
    cuda("cuDevicePrimaryCtxRetain", AT(context), 0, 0);
    cuda("cuCtxSetCurrent", context, 0, 0);
    cuda("cuStreamCreate", AT(native), STREAM_NON_BLOCKING, 0);
    return native;
}

static ruda_stream *wrap(uintptr_t native) {
    ruda_stream *wrapped;
    OK(ruda_stream_wrap(device, (void *)native, &wrapped)); // NOLINT(performance-no-int-to-ptr)
    return wrapped;
}

static uintptr_t end_capture(uintptr_t native, size_t wanted_nodes) {
    uintptr_t graph, executable;
    size_t nodes = 0;
    cuda("cuStreamEndCapture", native, AT(graph), 0);
    cuda("cuGraphGetNodes", graph, 0, AT(nodes));
    ck_assert_uint_eq(nodes, wanted_nodes);
    cuda("cuGraphInstantiateWithFlags", AT(executable), graph, 0);
    cuda("cuGraphDestroy", graph, 0, 0);
    return executable;
}

static void expect_calls(ruda_stream *on, const uint32_t *out, uint32_t calls) {
    uint32_t got[2];
    OK(ruda_download(on, got, out, sizeof got));
    ck_assert_uint_eq(got[0], calls);
    ck_assert_uint_eq(got[1], 1);
}

static uint32_t *two_words(void) {
    uint32_t *out = device_alloc(2 * sizeof *out);
    OK(ruda_stream_trim(stream));
    OK(ruda_sync(stream));
    return out;
}

TEST(a_first_call_is_captured_and_replayed) {
    NEED_CUDA();
    uint32_t *out = two_words();
    uintptr_t native = own_stream();
    cuda("cuStreamBeginCapture_v2", native, CAPTURE_MODE_GLOBAL, 0);
    ruda_stream *wrapped = wrap(native);
    OK(graphs_count_calls(wrapped, out, 2));
    FAILS(ruda_sync(wrapped), RUDA_ERROR_UNSUPPORTED, "being captured");
    uintptr_t graph = end_capture(native, 2);
    for (uint32_t replay = 1; replay <= 3; replay++) {
        cuda("cuGraphLaunch", graph, native, 0);
        expect_calls(wrapped, out, replay);
        OK(graphs_count_calls(wrapped, out, 2));
        expect_calls(wrapped, out, 1);
        OK(ruda_stream_trim(wrapped));
    }
    ruda_stream_release(wrapped);
}

TEST(the_current_context_is_left_alone) {
    NEED_CUDA();
    uint32_t *out = two_words();
    cuda("cuCtxSetCurrent", 0, 0, 0);
    OK(graphs_count_calls(stream, out, 2));
    ck_assert_uint_eq(current_context(), 0);
    uintptr_t other;
    cuda("cuCtxCreate_v2", AT(other), 0, 0);
    OK(graphs_count_calls(stream, out, 2));
    expect_calls(stream, out, 2);
    ck_assert_uint_eq(current_context(), other);
    cuda("cuCtxDestroy_v2", other, 0, 0);
}

TEST(graphs_come_and_go_on_one_stream) {
    NEED_CUDA();
    uint32_t *out = two_words();
    uintptr_t native = own_stream();
    ruda_stream *wrapped = wrap(native);
    for (int i = 0; i < 20; i++) {
        cuda("cuStreamBeginCapture_v2", native, CAPTURE_MODE_GLOBAL, 0);
        OK(graphs_count_calls(wrapped, out, 2));
        OK(graphs_count_calls(wrapped, out, 2));
        uintptr_t graph = end_capture(native, 4);
        OK(ruda_sync(wrapped));
        cuda("cuGraphLaunch", graph, native, 0);
        cuda("cuGraphExecDestroy", graph, 0, 0);
        expect_calls(wrapped, out, 2);
    }
    ruda_stream_release(wrapped);
}

TEST(a_graph_reports_faults) {
    NEED_CUDA();
    uint32_t *out = two_words();
    uintptr_t native = own_stream();
    ruda_stream *wrapped = wrap(native);
    cuda("cuStreamBeginCapture_v2", native, CAPTURE_MODE_GLOBAL, 0);
    OK(graphs_count_calls(wrapped, out, 1));
    uintptr_t graph = end_capture(native, 2);
    for (int replay = 0; replay < 2; replay++) {
        cuda("cuGraphLaunch", graph, native, 0);
        FAILS(ruda_sync(wrapped), RUDA_ERROR_KERNEL_FAULT, "graphs.rk:5: index 1");
    }
    ruda_stream_release(wrapped);
}

TEST(other_streams_work_during_a_capture) {
    NEED_CUDA();
    uint32_t *out = two_words();
    uintptr_t native = own_stream();
    cuda("cuStreamBeginCapture_v2", native, CAPTURE_MODE_GLOBAL, 0);
    OK(graphs_count_calls(stream, out, 2));
    expect_calls(stream, out, 1);
    end_capture(native, 0);
}

#define PTX(version)                                                                                                   \
    ".version " version "\n.target sm_80\n.address_size 64\n"                                                          \
    ".visible .entry store(.param .u64 at, .param .u32 value) {\n"                                                     \
    ".reg .u64 %a; .reg .u32 %v; ld.param.u64 %a, [at]; ld.param.u32 %v, [value]; st.u32 [%a], %v; ret; }\n"

TEST(loose_ptx_is_launched_by_name_or_refused_with_the_reason) {
    NEED_CUDA();
    static const char good[] = PTX("7.0"), too_new[] = PTX("99.0"), broken[] = PTX("7.0") "nonsense;";
    ruda_program *program;
    FAILS(ruda_program_load(device, too_new, sizeof too_new, &program), RUDA_ERROR_BAD_MODULE, "99.0");
    FAILS(ruda_program_load(device, broken, sizeof broken, &program), RUDA_ERROR_BAD_MODULE, "nonsense");
    OK(ruda_program_load(device, good, strlen(good), &program));
    ruda_function *store;
    FAILS(ruda_program_function(program, "load", &store), RUDA_ERROR_INVALID_ARGUMENT, "no kernel named `load`");
    OK(ruda_program_function(program, "store", &store));
    struct {
        uint32_t *at;
        uint32_t value;
    } args = {two_words(), 42};
    OK(ruda_launch(stream, store, grid_of(1, 1), &args, sizeof args.at + sizeof args.value));
    uint32_t got;
    download(&got, args.at, sizeof got);
    ck_assert_uint_eq(got, 42);
    ruda_program_unload(program);
}

// Lets the next kernel start, and stores `value` a millisecond later.
static const char LATE_STORE[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                                 ".visible .entry store(.param .u64 at, .param .u32 value) {\n"
                                 ".reg .u64 %a; .reg .u32 %v; ld.param.u64 %a, [at]; ld.param.u32 %v, [value];\n"
                                 "griddepcontrol.launch_dependents; nanosleep.u32 1000000; st.u32 [%a], %v; ret; }\n";

TEST(a_kernel_that_starts_early_sees_the_last_write_of_the_one_before) {
    enum { RUDAS = 500, ROUNDS = 20 };
    NEED_CUDA();
    if (strtol(ruda_device_describe(device)->target + strlen("sm_"), NULL, 10) < 90)
        SKIP("needs sm_90");
    ruda_program *program;
    ruda_function *store;
    OK(ruda_program_load(device, LATE_STORE, sizeof LATE_STORE, &program));
    OK(ruda_program_function(program, "store", &store));
    uint32_t *copies = device_alloc(sizeof(uint32_t[ROUNDS][RUDAS])), got[ROUNDS][RUDAS];
    struct {
        uint32_t *at;
        uint32_t value;
    } args = {two_words(), 0};
    for (size_t round = 0; round < ROUNDS; round++) {
        args.value = (uint32_t)round + 1;
        OK(ruda_launch(stream, store, grid_of(1, 1), &args, sizeof args.at + sizeof args.value));
        OK(graphs_copy(stream, grid_of(RUDAS, 1), args.at, 1, copies + round * RUDAS, RUDAS));
    }
    download(got, copies, sizeof got);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < RUDAS; i++)
            ck_assert_uint_eq(got[round][i], round + 1);
    ruda_program_unload(program);
}
