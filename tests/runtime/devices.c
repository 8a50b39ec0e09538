// Finding and opening devices, choosing a target for one, and living beside other users of its driver.
#include "support/fixture.h"

#include <stdlib.h>

static const char *best_device(void) {
    OK(ruda_device_open(NULL, &device));
    return ruda_device_describe(device)->name;
}

TEST_LOOP(the_best_device_is_a_gpu_if_there_is_one, KINDS) {
    setenv("RUDA_DEVICE", "", 1);
    const char *name = install_kind(_i);
    ck_assert_str_eq(best_device(), name);
    ck_assert_str_eq(ruda_last_error(), "");
    close_device();
}

TEST(the_environment_names_the_default_device) {
    install_kind(KIND_CUDA);
    setenv("RUDA_DEVICE", "cpu:64", 1);
    ck_assert_str_eq(best_device(), "cpu:64");
    close_device();
    setenv("RUDA_DEVICE", "gpu", 1);
    FAILS(ruda_device_open(NULL, &device), RUDA_ERROR_INVALID_ARGUMENT, "`gpu`, from RUDA_DEVICE, is not the name");
    ck_assert_ptr_null(device);
}

TEST(bad_names_are_refused) {
    const char *names[] = {"", "cuda:", "cuda:-1", "cuda:0x", "cuda: 0", "cudas", "CPU", "hip:99999999999999999999"};
    for (size_t i = 0; i < LENGTH(names); i++)
        FAILS(ruda_device_open(names[i], &device), RUDA_ERROR_INVALID_ARGUMENT, "is not the name of a device");
    FAILS(ruda_device_open("cpu:16", &device), RUDA_ERROR_NO_DEVICE, "32 or 64 wide");
}

TEST(an_absent_device_says_what_is_missing) {
    FAILS(ruda_device_open("cuda:0", &device), RUDA_ERROR_NO_DEVICE, "libcuda.so.1");
    FAILS(ruda_device_open("hip:0", &device), RUDA_ERROR_NO_DEVICE, "libamdhip64.so");
    install_kind(KIND_CUDA);
    FAILS(ruda_device_open("cuda:2", &device), RUDA_ERROR_NO_DEVICE, "this machine has 2 CUDA devices.");
}

TEST_LOOP(a_driver_with_no_card_gives_the_cpu, GPU_KINDS) {
    unsetenv("RUDA_DEVICE");
    fake.device_count = 0;
    FAILS(ruda_device_open(install_kind(_i), &device), RUDA_ERROR_NO_DEVICE, "no device is detected");
    ck_assert_str_eq(best_device(), "cpu");
    close_device();
}

TEST(listing_counts_all_and_describes_what_fits) {
    install_kind(KIND_HIP);
    size_t count;
    OK(ruda_device_list(NULL, 0, &count));
    ck_assert_uint_eq(count, 3);
    ruda_device_info infos[3] = {[2].plane_dim = 7};
    OK(ruda_device_list(infos, 2, &count));
    ck_assert_uint_eq(infos[2].plane_dim, 7);
    ck_assert_str_eq(infos[1].name, "hip:1");
    ck_assert_str_eq(infos[1].model, "Fake 1");
    ck_assert_str_eq(infos[1].target, "gfx942");
    ck_assert_uint_eq(infos[1].plane_dim, 64);
    OK(ruda_device_list(infos, 3, &count));
    ck_assert_str_eq(infos[2].name, "cpu");
    ck_assert_uint_gt(infos[2].memory_bytes, 0);
    ck_assert_int_eq(fake.live, 0);
}

TEST_LOOP(host_fns_see_the_facts_of_the_device, 4) {
    static const struct {
        int kind;
        const char *name;
        uint64_t target, facts[RUDA_FACT_COUNT];
    } cases[] = {
        {KIND_CUDA, "cuda:1", 2, {132, 1024, 2048, 227 << 10, 228 << 10, 50 << 20, INT32_MAX, 65535, 65535, 0}},
        {KIND_HIP, "hip:1", 3, {304, 1024, 2048, 64 << 10, 64 << 10, 4 << 20, UINT32_MAX / 1024, 65535, 65535, 0}},
        {KIND_CPU, "cpu:32", 0, {8, 1024, 2048, 227 << 10, 228 << 10, 1 << 20, INT32_MAX, 65535, 65535, 0}},
        {KIND_CPU, "cpu:64", 1, {8, 1024, 2048, 227 << 10, 228 << 10, 1 << 20, INT32_MAX, 65535, 65535, 0}},
    };
    install_kind(cases[_i].kind);
    OK(ruda_device_open(cases[_i].name, &device));
    ruda_call call;
    OK(ruda_call_begin(ruda_device_stream(device), &module, &call));
    ck_assert_uint_eq(call.target, cases[_i].target);
    ck_assert_mem_eq(call.facts, cases[_i].facts, sizeof cases[_i].facts);
    OK(ruda_call_end(&call, RUDA_OK));
    close_device();
}

TEST(the_plain_cpu_is_native_with_planes_of_32) {
    open_kind(KIND_CPU);
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    ck_assert_uint_eq(module.targets[call.target].plane_dim, 32);
    ck_assert_uint_eq(call.facts[RUDA_FACT_NATIVE_CPU], 1);
    OK(ruda_call_end(&call, RUDA_OK));
    close_device();
}

TEST_LOOP(a_card_takes_the_newest_target_that_it_can_run, 5) {
    static const ruda_target targets[] = {
        {"sm_90", RUDA_TARGET_CUDA, 90, 32, 0},
        {"sm_120", RUDA_TARGET_CUDA, 120, 32, 0},
        {"sm_90a", RUDA_TARGET_CUDA, 90, 32, 0},
        {"sm_80", RUDA_TARGET_CUDA, 80, 32, 0},
    };
    static const int cards[] = {80, 89, 90, 100, 121};
    static const char *const chosen[] = {"sm_80", "sm_80", "sm_90a", "sm_90", "sm_120"};
    module.targets = targets;
    fake.compute_capability = cards[_i];
    open_kind(KIND_CUDA);
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    ck_assert_str_eq(targets[call.target].name, chosen[_i]);
    OK(ruda_call_end(&call, RUDA_OK));
    close_device();
}

TEST_LOOP(a_missing_target_is_named_beside_those_held, GPU_KINDS) {
    fake.compute_capability = 75;
    fake.gfx = "gfx1030";
    open_kind(_i);
    FAILS(launch(stream, rudas(1), (Args){.body = nothing}), RUDA_ERROR_NO_TARGET,
          _i == KIND_CUDA
              ? "it was compiled for cpu, sm_80, gfx942. Compile it with --target sm_75,cpu,sm_80,gfx942"
              : "it was compiled for cpu, sm_80, gfx942. Compile it with --target gfx1030,cpu,sm_80,gfx942");
    ck_assert_str_eq(ruda_stream_error(stream), ruda_last_error());
    close_device();
}

TEST(another_module_version_is_refused) {
    open_kind(KIND_CPU);
    module.version = 99;
    FAILS(launch(stream, rudas(1), (Args){.body = nothing}), RUDA_ERROR_BAD_MODULE, "format version 99");
    close_device();
}

TEST_LOOP(the_callers_context_is_left_as_it_was, 2 * GPU_KINDS) {
    install_kind(_i / 2);
    fake_make_current(_i % 2 ? 1 : -1);
    int before = fake_current();
    open_kind(_i / 2);
    uint64_t *data = zeros(stream, 1);
    OK(launch(stream, rudas(1), (Args){add_value, data, .value = 3}));
    ck_assert_int_eq(fake_current(), before);
    FAILS(launch(stream, rudas(1ULL << 40), (Args){.body = nothing}), RUDA_ERROR_TOO_MANY_RUDAS, "");
    ck_assert_uint_eq(word_at(stream, data), 3);
    OK(ruda_free(stream, data));
    close_device();
    ck_assert_int_eq(fake_current(), before);
}

TEST_LOOP(an_image_loads_once_for_each_device_and_only_when_used, GPU_KINDS) {
    open_kind(_i);
    ruda_device *second;
    OK(ruda_device_open(_i == KIND_CUDA ? "cuda:1" : "hip:1", &second));
    OK(launch(stream, rudas(0), (Args){.body = nothing}));
    ck_assert_int_eq(fake.loads, 0);
    for (int i = 0; i < 3; i++) {
        OK(launch(stream, rudas(1), (Args){.body = nothing}));
        OK(launch(ruda_device_stream(second), rudas(1), (Args){.body = nothing}));
        gpu_kernel.slot = 0; // stands for another kernel of the same image
    }
    ck_assert_int_eq(fake.loads, 2);
    ruda_device_close(second);
    close_device();
}

TEST(null_arguments_are_errors) {
    open_kind(KIND_CPU);
    void *memory;
    FAILS(ruda_device_open("cpu", NULL), RUDA_ERROR_INVALID_ARGUMENT, "`out` is NULL");
    FAILS(ruda_sync(NULL), RUDA_ERROR_INVALID_ARGUMENT, "`stream` is NULL");
    FAILS(ruda_stream_status(NULL), RUDA_ERROR_INVALID_ARGUMENT, "`stream` is NULL");
    FAILS(ruda_alloc(NULL, 1, &memory), RUDA_ERROR_INVALID_ARGUMENT, "`stream` is NULL");
    FAILS(launch(NULL, rudas(1), (Args){0}), RUDA_ERROR_INVALID_ARGUMENT, "`stream` is NULL");
    FAILS(ruda_alloc(stream, 1, NULL), RUDA_ERROR_INVALID_ARGUMENT, "`out` is NULL");
    FAILS(ruda_upload(stream, NULL, "a", 1), RUDA_ERROR_INVALID_ARGUMENT, "`dst` is NULL");
    FAILS(ruda_download(stream, (void *)&memory, NULL, 1), RUDA_ERROR_INVALID_ARGUMENT, "`src` is NULL");
    FAILS(ruda_event_record(stream, NULL), RUDA_ERROR_INVALID_ARGUMENT, "`event` is NULL");
    ruda_device_close(NULL);
    ruda_stream_release(NULL);
    ruda_event_destroy(NULL);
    ruda_program_unload(NULL);
    ruda_stream_release(stream); // the device's own stays
    OK(ruda_sync(stream));
    close_device();
}
