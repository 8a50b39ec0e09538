// Which launches may overlap the kernel before them. The driver is given the PTX as it is.
#include "support/fixture.h"

#include <stdlib.h>

static const char PTX[] = "//\n.version 7.8\n.target sm_90\n.visible .entry run(\n\t.param .align 8 .b8 args[48]\n)\n"
                          "{\n\tgriddepcontrol.wait;\n\tret;\n}\n";

static void expect_launch(uint32_t flags, bool overlaps) {
    static ruda_image image = {.data = PTX, .size = sizeof PTX};
    gpu_kernel = (ruda_kernel){.name = "run", .image = &image, .flags = flags};
    open_kind(KIND_CUDA);
    OK(launch(stream, rudas(1), (Args){.body = nothing}));
    ck_assert_str_eq(fake.last_image, PTX);
    ck_assert_int_eq(fake.overlapping_launches, overlaps);
    close_device();
}

TEST(a_kernel_that_waits_overlaps) {
    expect_launch(RUDA_KERNEL_WAITS, true);
}

TEST(any_other_kernel_does_not) {
    expect_launch(0, false);
}

TEST(an_older_driver_does_not_overlap) {
    fake.driver_version = 12020;
    expect_launch(RUDA_KERNEL_WAITS, false);
}

TEST(the_environment_turns_it_off) {
    setenv("RUDA_OVERLAP", "no", 1);
    install_kind(KIND_CUDA);
    FAILS(ruda_device_open("cuda:0", &device), RUDA_ERROR_INVALID_ARGUMENT,
          "RUDA_OVERLAP is `no`, but must be 0 or 1.");
    setenv("RUDA_OVERLAP", "0", 1);
    expect_launch(RUDA_KERNEL_WAITS, false);
}

TEST(a_loose_image_does_not_overlap) {
    open_kind(KIND_CUDA);
    ruda_program *program;
    ruda_function *function;
    OK(ruda_program_load(device, PTX, sizeof PTX, &program));
    OK(ruda_program_function(program, "run", &function));
    OK(ruda_launch(stream, function, ruda_grid_for(stream, 1), &(Args){0}, sizeof(Args)));
    ck_assert_int_eq(fake.overlapping_launches, 0);
    ruda_program_unload(program);
    close_device();
}
