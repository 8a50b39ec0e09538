// Closures and functions as values, in kernels, in host fns and at compile time.
#include "closures.h"
#include "support/log.h"

TEST(every_form_is_called) {
    OK(closures_forms(stream, ONE_UNIT, LOG));
    LOGGED(7, 3, 14, 3, -1, 1.5);
}

TEST(a_capture_is_a_copy_and_a_reference_writes_through) {
    OK(closures_captures(stream, ONE_UNIT, LOG));
    LOGGED(1, 3, 200, 0.5625);
}

TEST(bounds_give_parameters_and_take_results) {
    OK(closures_inference(stream, ONE_UNIT, LOG));
    LOGGED(307, 10.25, 7, 7);
}

TEST(functions_and_methods_are_values) {
    OK(closures_functions(stream, ONE_UNIT, LOG));
    LOGGED(64, 128, 4, 256, 832);
}

TEST(closures_nest_and_return_closures) {
    OK(closures_nested(stream, ONE_UNIT, LOG));
    LOGGED(7, 11, 516, 12);
}

TEST(closures_lie_in_structs_and_meet_traits) {
    OK(closures_stored(stream, ONE_UNIT, counting(4), 4, LOG));
    LOGGED(123, 149, 7);
}

TEST(closures_run_at_compile_time_and_see_constants) {
    OK(closures_constants(stream, ONE_UNIT, LOG));
    LOGGED(16, 15, 12, 0, 1, 2, 3);
}

TEST(a_shared_variable_is_used_in_place) {
    int32_t got[8], *out = device_alloc(sizeof got);
    OK(closures_reversed(stream, grid_of(1, 8), out, 8));
    download(got, out, sizeof got);
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(got[i], (7 - i) * 10);
}

enum { COUNT = 100 };

static float *ramp(void) {
    float items[COUNT];
    for (int i = 0; i < COUNT; i++)
        items[i] = (float)i;
    return upload(items, sizeof items);
}

TEST(a_host_fn_gives_a_kernel_a_closure) {
    float got[COUNT], *y = ramp();
    OK(closures_axpy(stream, 6, ramp(), COUNT, y, COUNT));
    download(got, y, sizeof got);
    for (int i = 0; i < COUNT; i++)
        ck_assert_float_eq(got[i], 10.0F * (float)i);
}

TEST(a_closure_keeps_its_checks_under_an_unchecked_caller) {
    OK(closures_axpy(stream, 6, ramp(), COUNT - 1, ramp(), COUNT));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "index 99 is out of");
}

TEST(captures_that_overlap_are_refused) {
    FAILS(closures_shift(stream, ramp(), COUNT), RUDA_ERROR_INVALID_ARGUMENT, "`f.rest`");
}

TEST(a_closure_in_a_host_fn_launches_and_fails) {
    int32_t got[4], *x = counting(4);
    OK(closures_halves(stream, 7, x, 4));
    FAILS(closures_halves(stream, 0, x, 4), RUDA_ERROR_INVALID_ARGUMENT, "half 1 has no scale");
    download(got, x, sizeof got);
    ck_assert_mem_eq(got, ((int32_t[]){7, 7, 14, 14}), sizeof got);
}
