// Real objects on the double: every argument lies where the PTX, or the HSACO's metadata, says that it does.
#include "layout.h"
#include "support/fixture.h"

static const char *const chips[] = {NULL, "gfx90a", "gfx942", "gfx1100"};

static void open_chip(int which) {
    fake.gfx = chips[which];
    open_kind(chips[which] ? KIND_HIP : KIND_CUDA);
}

static unsigned next_param;

// Checks the size of the next parameter, and gives its bytes.
static const void *take(size_t size) {
    const FakeKernel *kernel = &fake.last_kernel;
    ck_assert_uint_lt(next_param, kernel->param_count);
    ck_assert_uint_eq(kernel->params[next_param].size, size);
    return fake.last_args + kernel->params[next_param++].offset;
}

#define NEXT(type) (*(type const *)take(sizeof(type)))

static void expect_report_last(void) {
    const ruda_report *report = NEXT(void *);
    ck_assert_uint_eq(report->print_capacity, 1 << 17);
    ck_assert_uint_eq(next_param, fake.last_kernel.param_count);
}

static float x[3], out[8];

TEST_LOOP(a_stub_packs_scalars_structs_slices_and_tensors, LENGTH(chips)) {
    open_chip(_i);
    ruda_tensor tensor = {out + 6, RUDA_F32, 1, {4}, {-2}};
    OK(layout_mixed(stream, ruda_grid_for(stream, 1), 5, (layout_Padded){1, 2.5, 3}, -4, x, 3, 0.5F, &tensor));
    ck_assert_uint_eq(NEXT(uint8_t), 5);
    layout_Padded padded = NEXT(layout_Padded);
    ck_assert(padded.a == 1 && padded.b == 2.5 && padded.c == 3);
    ck_assert_int_eq(NEXT(int16_t), -4);
    ck_assert_ptr_eq(NEXT(void *), x);
    ck_assert_uint_eq(NEXT(size_t), 3);
    ck_assert_float_eq(NEXT(float), 0.5F);
    ruda_tensor_arg arg = NEXT(ruda_tensor_arg);
    ck_assert(arg.tensor.data == out + 6 && arg.tensor.strides[0] == -2 && arg.first == -6 && arg.span == 7);
    expect_report_last();
    ck_assert_int_eq(fake.overlapping_launches, !chips[_i]); // the double looks for the wait
    close_device();
}

TEST_LOOP(a_host_fn_packs_a_vector_at_its_alignment, LENGTH(chips)) {
    open_chip(_i);
    OK(layout_launch_wide(stream, out, 8));
    ck_assert_uint_eq(NEXT(uint8_t), 9);
    const float *lanes = take(4 * sizeof(float));
    ck_assert(lanes[0] == 1.5F && lanes[3] == 1.5F);
    ck_assert_uint_eq(NEXT(uint32_t), 77);
    ck_assert_ptr_eq(NEXT(void *), out);
    ck_assert_uint_eq(NEXT(size_t), 8);
    expect_report_last();
    close_device();
}
