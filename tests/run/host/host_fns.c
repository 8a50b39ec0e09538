// Host fns: what they compute reaches their kernels, and each way to fail ends the whole call.
#include "host_fns.h"
#include "support/device.h"

#include <string.h>

enum { SLOTS = 4 };

static int64_t *new_slots(void) {
    return upload((int64_t[SLOTS]){0}, SLOTS * sizeof(int64_t));
}

static int64_t slot(const int64_t *slots, int index) {
    int64_t value;
    download(&value, slots + index, sizeof value);
    return value;
}

TEST(a_launch_takes_three_axes) {
    int64_t *out = new_slots();
    OK(host_fns_in_three_axes(stream, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 234);
    ck_assert_int_eq(slot(out, 1), 567);
}

TEST(an_empty_launch_is_skipped) {
    int64_t *out = new_slots();
    OK(host_fns_with_shape(stream, 0, 32, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 0);
    ck_assert_int_eq(slot(out, 2), 9);
}

TEST(a_failed_launch_ends_the_call_with_its_status) {
    int64_t *out = new_slots();
    FAILS(host_fns_with_shape(stream, 1, 5000, out, SLOTS), RUDA_ERROR_TOO_MANY_UNITS, "5000");
    FAILS(host_fns_with_shape(stream, INT64_C(1) << 32, 1, out, SLOTS), RUDA_ERROR_TOO_MANY_RUDAS, "4294967296");
    ck_assert_int_ne(host_fns_with_shape(stream, -1, 1, out, SLOTS), RUDA_OK);
    ck_assert_int_eq(slot(out, 2), 0);
}

TEST(host_fns_recurse_and_pass_failure_up) {
    int64_t *out = new_slots();
    OK(host_fns_recurse(stream, 20, out, SLOTS));
    FAILS(host_fns_recurse(stream, -3, out, SLOTS), RUDA_ERROR_INVALID_ARGUMENT, "-3 has no Fibonacci number");
    ck_assert_int_eq(slot(out, 0), 6765);
}

TEST(recursion_ends_before_the_stack_does) {
    int64_t *out = new_slots();
    const char *cause = "recursion has filled 1 MiB of the stack, which is the limit";
    FAILS(host_fns_recurse(stream, INT64_MAX, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, cause);
    FAILS(host_fns_parity(stream, UINT64_MAX, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, cause);
    FAILS(host_fns_for_ever(stream), RUDA_ERROR_KERNEL_FAULT, cause);
    OK(host_fns_parity(stream, 1000, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 1);
}

TEST(structs_slices_and_references_cross_calls) {
    int64_t *out = new_slots();
    OK(host_fns_through_results(stream, 3, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 4);
    ck_assert_int_eq(slot(out, 3), 5);
    FAILS(host_fns_through_results(stream, 5, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, "host_fns.rk:42");
}

TEST(fail_formats_its_arguments) {
    FAILS(host_fns_refuse(stream, -5, UINT64_MAX, 0.25F, true), RUDA_ERROR_INVALID_ARGUMENT,
          "-5 18446744073709551615 0.25 true 100%");
}

TEST(a_failed_check_ends_the_call_and_names_its_line) {
    int64_t *out = new_slots();
    FAILS(host_fns_checks(stream, 3, 1, true, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, "host_fns.rk:64");
    FAILS(host_fns_checks(stream, 0, 0, true, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, "host_fns.rk:73");
    FAILS(host_fns_checks(stream, 0, 1, false, out, SLOTS), RUDA_ERROR_KERNEL_FAULT, "it should hold");
    ck_assert_int_eq(slot(out, 0), 0);

    int64_t scrambled = 1;
    for (int round = 0; round < 20; round++)
        scrambled = (scrambled * 3) + round;
    OK(host_fns_checks(stream, 2, 2, true, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 30 + (scrambled % 1000 / 2));
}

TEST(zeroed_scratch_starts_afresh_in_each_call) {
    int64_t *out = new_slots();
    for (int call = 0; call < 3; call++) {
        OK(host_fns_count_in_zeroed(stream, 1000, out, SLOTS));
        ck_assert_int_eq(slot(out, 0), 2);
    }
}

TEST(each_use_of_kept_scratch_has_its_own_buffer) {
    int64_t *out = new_slots();
    OK(host_fns_count_in_kept(stream, out, SLOTS));
    int64_t first = slot(out, 0);
    OK(host_fns_count_in_kept(stream, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), first + 1);
    ck_assert_int_eq(slot(out, 1), 2 * (first + 1));
}

TEST(too_much_scratch_is_an_error) {
    int64_t *out = new_slots();
    ck_assert_int_eq(host_fns_via_scratch(stream, SIZE_MAX / 4, out, SLOTS), RUDA_ERROR_OUT_OF_MEMORY);
    OK(host_fns_via_scratch(stream, 100, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 5);
}

TEST(a_host_fn_knows_its_device) {
    int64_t *out = new_slots();
    OK(host_fns_facts(stream, out, SLOTS));
    ck_assert_int_eq(slot(out, 0), 1024);
    ck_assert_int_eq(slot(out, 1), strcmp(device_name, "cpu") == 0);
    if (strncmp(device_name, "hip", 3) != 0)
        ck_assert_int_eq(slot(out, 2), strcmp(device_name, "cpu:64") == 0 ? 64 : 32);
}
