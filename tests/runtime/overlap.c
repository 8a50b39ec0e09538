// Which launches may overlap the kernel before them, and what the driver is given for those.
#include "support/fixture.h"

#include <stdlib.h>

#define KERNEL(name, first) ".visible .entry " name "(\n\t.param .align 8 .b8 args[48]\n)\n{\n" first "\tret;\n}\n"
#define PTX(version, target, first)                                                                                    \
    "//\n.version " version "\n.target " target "\n.func helper()\n{\n}\n" KERNEL("run", first)
#define WAIT "\tgriddepcontrol.wait;\n"

static const char DEFAULT_PTX[] = PTX("7.0", "sm_80", "");

static void launch_image(const char *ptx) {
    static ruda_image image;
    image = (ruda_image){ptx, strlen(ptx) + 1, 0};
    gpu_kernel.image = &image;
    open_kind(KIND_CUDA);
    OK(launch(stream, rudas(1), (Args){.body = nothing}));
}

static const char *const rewritten[][2] = {
    {DEFAULT_PTX, PTX("7.8", "sm_90", WAIT)},
    {PTX("6.3", "sm_75, debug", ""), PTX("7.8", "sm_90, debug", WAIT)},
    {PTX("8.1", "sm_89", ""), PTX("8.1", "sm_90", WAIT)},
    {PTX("8.0", "sm_90a", ""), PTX("8.0", "sm_90a", WAIT)},
    {PTX("10.0", "sm_100", ""), PTX("10.0", "sm_100", WAIT)},
    {PTX("8.0", "sm_90", "ld.global.nc.v4.b32 a; ld.global.b8 b; // x.nc.rk\nld.global.cs.nc.L2::128B.u8\tc;"),
     PTX("8.0", "sm_90", WAIT "ld.global.v4.b32 a; ld.global.b8 b; // x.nc.rk\nld.global.cs.L2::128B.u8\tc;")},
};

TEST_LOOP(a_kernel_that_overlaps_waits_first, LENGTH(rewritten)) {
    launch_image(rewritten[_i][0]);
    ck_assert_str_eq(fake.last_image, rewritten[_i][1]);
    ck_assert_int_eq(fake.overlapping_launches, 1);
    close_device();
}

static void expect_plain_launch(const char *ptx) {
    launch_image(ptx);
    ck_assert_str_eq(fake.last_image, ptx);
    ck_assert_int_eq(fake.overlapping_launches, 0);
    close_device();
}

TEST(an_older_card_does_not_overlap) {
    fake.compute_capability = 89;
    expect_plain_launch(DEFAULT_PTX);
}

TEST(an_older_driver_does_not_overlap) {
    fake.driver_version = 12020;
    expect_plain_launch(DEFAULT_PTX);
}

TEST(an_image_of_two_kernels_does_not_overlap) {
    expect_plain_launch(PTX("7.0", "sm_80", "") KERNEL("other", ""));
}

TEST(the_environment_turns_it_off) {
    setenv("RUDA_OVERLAP", "no", 1);
    install_kind(KIND_CUDA);
    FAILS(ruda_device_open("cuda:0", &device), RUDA_ERROR_INVALID_ARGUMENT,
          "RUDA_OVERLAP is `no`, but must be 0 or 1.");
    setenv("RUDA_OVERLAP", "0", 1);
    expect_plain_launch(DEFAULT_PTX);
}

TEST(a_loose_image_does_not_overlap) {
    open_kind(KIND_CUDA);
    ruda_program *program;
    ruda_function *function;
    OK(ruda_program_load(device, DEFAULT_PTX, sizeof DEFAULT_PTX, &program));
    OK(ruda_program_function(program, "run", &function));
    OK(ruda_launch(stream, function, ruda_grid_for(stream, 1), &(Args){0}, sizeof(Args)));
    ck_assert_str_eq(fake.last_image, DEFAULT_PTX);
    ck_assert_int_eq(fake.overlapping_launches, 0);
    ruda_program_unload(program);
    close_device();
}
