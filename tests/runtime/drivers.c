// Drivers that are absent, broken, old or out of the way, and cards that a module has no code for.
#include "support/fixture.h"

#include <stdlib.h>

static void best_is(const char *name) {
    unsetenv("RUDA_DEVICE");
    OK(ruda_device_open(NULL, &device));
    ck_assert_str_eq(ruda_device_describe(device)->name, name);
    close_device();
}

static void best_fails(const char *words) {
    unsetenv("RUDA_DEVICE");
    size_t count;
    FAILS(ruda_device_list(NULL, 0, &count), RUDA_ERROR_DRIVER, words);
    FAILS(ruda_device_open(NULL, &device), RUDA_ERROR_DRIVER, words);
    ck_assert_ptr_nonnull(strstr(ruda_last_error(), "RUDA_DEVICE=cpu"));
    setenv("RUDA_DEVICE", "cpu", 1);
    OK(ruda_device_open(NULL, &device));
    close_device();
}

static const struct {
    int kind, result;
    bool has_kfd;
    const char *error; // NULL if the CPU is taken
} starts[] = {
    {KIND_CUDA, 100, false, NULL},          // no card
    {KIND_CUDA, 34, false, NULL},           // the toolkit's stub
    {KIND_CUDA, 802, false, "(error 802)"}, // the system is not ready
    {KIND_CUDA, 803, false, "(error 803)"}, // the library does not match the kernel's module
    {KIND_CUDA, 101, false, "(error 101)"}, // an invalid device
    {KIND_CUDA, 999, false, "(error 999)"}, // unknown
    {KIND_HIP, 100, true, NULL},            // every card is hidden
    {KIND_HIP, 101, false, NULL},           // no card
    {KIND_HIP, 101, true, "(error 101)"},   // a card that could not be opened
    {KIND_HIP, 34, false, "(error 34)"},
};

TEST_LOOP(only_a_stub_or_no_card_falls_back_to_the_cpu, LENGTH(starts)) {
    install_kind(starts[_i].kind);
    fake.init_result = starts[_i].result;
    fake.has_kfd = starts[_i].has_kfd;
    if (starts[_i].error)
        best_fails(starts[_i].error);
    else
        best_is("cpu");
}

TEST_LOOP(a_library_that_is_there_and_does_not_load_is_an_error, GPU_KINDS) {
    install_kind(_i);
    fake.load_problem = "libneeded.so.1: cannot open shared object file";
    best_fails("could not be loaded (libneeded.so.1");
}

TEST_LOOP(an_old_driver_is_an_error_only_if_it_has_a_card, GPU_KINDS) {
    install_kind(_i);
    fake.missing_symbol = _i == KIND_CUDA ? "cuMemAllocAsync" : "hipStreamGetCaptureInfo_v2";
    best_fails(fake.missing_symbol);
    fake.device_count = 0;
    best_is("cpu");
}

TEST(rocm_is_of_6_1_or_later) {
    install_kind(KIND_HIP);
    fake.hip_version = 60032831;
    best_fails("it is of ROCm 6.0, and 6.1 is needed");
    fake.library = "libamdhip64.so.5";
    fake.hip_version = 50221153;
    best_fails("it is of ROCm 5.2");
    fake.library = "libamdhip64.so.7";
    fake.hip_version = 70051831;
    best_is("hip:0");
}

TEST(rocm_is_found_where_it_installs_itself) {
    static const char *const paths[] = {"/opt/rocm/lib/libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so.7",
                                        "/opt/rocm-6.1.2/lib/libamdhip64.so.6", "/elsewhere/lib/libamdhip64.so.6"};
    install_kind(KIND_HIP);
    setenv("ROCM_PATH", "/elsewhere", 1);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        fake.library = paths[i];
        best_is("hip:0");
    }
    unsetenv("ROCM_PATH");
    best_is("cpu");
}

// The double has no hipMallocAsync. Without a pool, memory must outlive the work that is queued on it.
TEST(hip_frees_memory_after_its_last_use) {
    open_kind(KIND_HIP);
    uint64_t *data = zeros(stream, 1), *other = zeros(stream, 1);
    OK(launch(stream, rudas(1), (Args){count_up, data, other, .value = 3}));
    OK(ruda_free(stream, other));
    ck_assert_uint_eq(word_at(stream, data), 3);
    OK(ruda_free(stream, data));
    close_device();
}

static const ruda_target targets[] = {
    {"sm_100f", RUDA_TARGET_CUDA, 100, 32, 0},
    {"sm_100", RUDA_TARGET_CUDA, 100, 32, 0},
    {"gfx11-generic", RUDA_TARGET_HIP, 0, 32, 0},
    {"gfx1100", RUDA_TARGET_HIP, 0, 32, 0},
};

static const struct {
    int sm;
    const char *gfx, *outcome;
} choices[] =
    {
        {100, NULL, "sm_100f"}, {103, NULL, "sm_100f"},    {101, NULL, "sm_100"},
        {120, NULL, "sm_100"},  {0, "gfx1100", "gfx1100"}, {0, "gfx1151", "gfx11-generic"},
},
  advice[] = {
      {75, NULL, "--target sm_75,sm_100f,sm_100,gfx11-generic,gfx1100"},   {91, NULL, "--target sm_90,"},
      {61, NULL, "rudac has no target for this card, which is sm_61"},     {0, "gfx1036", "--target gfx1036,"},
      {0, "gfx803", "rudac has no target for this card, which is gfx803"},
};

static void open_card(int sm, const char *gfx) {
    module.targets = targets;
    module.target_count = LENGTH(targets);
    fake.compute_capability = sm;
    fake.gfx = gfx;
    open_kind(gfx ? KIND_HIP : KIND_CUDA);
}

TEST_LOOP(a_card_takes_its_own_code_or_else_its_familys, LENGTH(choices)) {
    open_card(choices[_i].sm, choices[_i].gfx);
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    ck_assert_str_eq(targets[call.target].name, choices[_i].outcome);
    OK(ruda_call_end(&call, RUDA_OK));
    close_device();
}

TEST_LOOP(the_advice_names_a_target_that_rudac_has, LENGTH(advice)) {
    open_card(advice[_i].sm, advice[_i].gfx);
    FAILS(launch(stream, rudas(1), (Args){.body = nothing}), RUDA_ERROR_NO_TARGET, advice[_i].outcome);
    close_device();
}

TEST(the_advice_for_the_library_is_to_build_it_again) {
    module.name = "std/reduce_float.rk";
    open_card(75, NULL);
    FAILS(launch(stream, rudas(1), (Args){.body = nothing}), RUDA_ERROR_NO_TARGET, "make RK_TARGETS=sm_75,sm_100f,");
    ck_assert_ptr_nonnull(strstr(ruda_last_error(), "librudastd has no code"));
    close_device();
}
