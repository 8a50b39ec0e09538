// Stubs: arguments of every C form arrive, and bad ones are refused before anything runs.
#include "stubs.h"
#include "support/device.h"

#define REFUSED(call, words) FAILS(call, RUDA_ERROR_INVALID_ARGUMENT, words)

enum { SLOTS = 4 };

static double *new_slots(void) {
    return upload((double[SLOTS]){10, 20, 30, 40}, SLOTS * sizeof(double));
}

static double slot(const double *slots, int index) {
    double value;
    download(&value, slots + index, sizeof value);
    return value;
}

static ruda_grid one_unit(void) {
    return grid_of(1, 1);
}

static ruda_tensor vector_of(void *data, ruda_dtype dtype, int64_t length, int64_t stride) {
    return (ruda_tensor){data, dtype, 1, {length}, {stride}};
}

TEST(a_padded_struct_arrives_by_value_and_in_a_slice) {
    stubs_Padded pair[2] = {{0}, {1, 0.25, 60000}};
    double *out = new_slots();
    OK(stubs_padded(stream, one_unit(), 200, (stubs_Padded){3, 0.5, 40}, upload(pair, sizeof pair), 2, out, SLOTS));
    ck_assert_double_eq(slot(out, 0), 200);
    ck_assert_double_eq(slot(out, 1), 43.5);
    ck_assert_double_eq(slot(out, 2), 60001.25);
}

TEST(halves_vectors_and_narrow_integers_arrive) {
    double *out = new_slots();
    OK(stubs_narrow(stream, one_unit(), f16_from_double(1.5), bf16_from_double(-3), (ruda_f32x4){{1, 2, 4, 8}}, true,
                    -7, out, SLOTS));
    ck_assert_double_eq(slot(out, 0), 1.5);
    ck_assert_double_eq(slot(out, 1), -3);
    ck_assert_double_eq(slot(out, 2), 9);
    ck_assert_double_eq(slot(out, 3), -7);
}

TEST(null_is_none) {
    double *in = new_slots(), *out = new_slots();
    ruda_tensor tensor = vector_of(in, RUDA_F64, 2, 2);
    OK(stubs_optional(stream, one_unit(), in, SLOTS, &tensor, in + 3, out, SLOTS));
    for (int i = 0; i < 3; i++)
        ck_assert_double_eq(slot(out, i), 20 + (10 * i));
    REFUSED(stubs_optional(stream, one_unit(), NULL, 0, &tensor, NULL, in, SLOTS), "`t`");
    OK(stubs_optional(stream, one_unit(), NULL, 0, NULL, NULL, out, SLOTS));
    for (int i = 0; i < 3; i++)
        ck_assert_double_eq(slot(out, i), -1);
}

TEST(a_plain_reference_is_a_checked_device_pointer) {
    double *slots = new_slots();
    OK(stubs_by_pointer(stream, one_unit(), slots, slots + 1));
    ck_assert_double_eq(slot(slots, 1), 11);
    REFUSED(stubs_by_pointer(stream, one_unit(), NULL, slots), "NULL");
    REFUSED(stubs_by_pointer(stream, one_unit(), slots, slots), "overlap");
}

TEST(references_inside_values_are_completed_and_checked) {
    double *in = new_slots(), *out = new_slots();
    stubs_Sum sum = {{{.tag = stubs_Source_Slice, .as.Slice = {in, 1}}, {.tag = stubs_Source_Strided}}};
    ruda_tensor *tensor = &sum.sources[1].as.Strided._0.tensor;
    *tensor = vector_of(in + 3, RUDA_F64, 2, -2);
    OK(stubs_nested(stream, one_unit(), sum, out, SLOTS));
    ck_assert_double_eq(slot(out, 0), 10 + 20 + 3);

    REFUSED(stubs_nested(stream, one_unit(), sum, in, 1), "`sum.sources[0]`");
    REFUSED(stubs_nested(stream, one_unit(), sum, in + 1, 1), "`sum.sources[1]`");
    tensor->dtype = RUDA_F32;
    REFUSED(stubs_nested(stream, one_unit(), sum, out, SLOTS), "f32");
}

TEST(an_absent_variant_is_not_checked) {
    double *out = new_slots();
    stubs_Sum sum = {{{.as.Slice = {NULL, 5}}, {.as.Slice = {out, 1}}}};
    sum.sources[1].as.Constant._0 = 2;
    OK(stubs_nested(stream, one_unit(), sum, out, SLOTS));
    ck_assert_double_eq(slot(out, 0), 2);
}

TEST(a_tag_out_of_range_is_refused) {
    stubs_Sum sum = {{{0}, {.tag = 3}}};
    REFUSED(stubs_nested(stream, one_unit(), sum, new_slots(), SLOTS),
            "`sum` holds an enum whose tag is 3, but that enum has only 3 variants");
    ruda_array100_stubs_Sign signs = {0};
    OK(stubs_signs(stream, signs));
    signs.lanes[99].tag = 2;
    REFUSED(stubs_signs(stream, signs), "only 2 variants");
}

TEST(each_element_type_has_one_dtype) {
    double *data = new_slots();
    ruda_tensor sizes = vector_of(data, RUDA_U64, 1, 1), counters = vector_of(data, RUDA_I32, 1, 1);
    ruda_tensor structs = vector_of(data, RUDA_OPAQUE, 1, 1);
    OK(stubs_dtypes(stream, &sizes, &counters, &structs));
    REFUSED(stubs_dtypes(stream, &counters, &counters, &structs), "`_sizes` must be u64");
    REFUSED(stubs_dtypes(stream, &sizes, &sizes, &structs), "`_counters` must be i32");
    REFUSED(stubs_dtypes(stream, &sizes, &counters, &sizes), "`_structs`");
    REFUSED(stubs_dtypes(stream, &sizes, &counters, NULL), "`_structs` is NULL");
}

TEST(in_place_admits_only_the_identical_view_of_its_partner) {
    double *data = new_slots();
    ruda_tensor front = vector_of(data, RUDA_F64, 2, 1), middle = vector_of(data + 1, RUDA_F64, 2, 1);
    OK(stubs_in_place(stream, &front, data + 2, 2, &front));
    REFUSED(stubs_in_place(stream, &middle, NULL, 0, &front), "identical view");
    REFUSED(stubs_in_place(stream, &front, data, 2, &front), "`_y`");
}

TEST(atomics_may_overlap) {
    uint32_t *data = device_alloc(sizeof *data);
    OK(stubs_atomics(stream, data, 1, data, 1));
}

TEST(a_null_stream_is_refused) {
    ck_assert_int_eq(stubs_atomics(NULL, NULL, 0, NULL, 0), RUDA_ERROR_INVALID_ARGUMENT);
}
