// DLPack tensors, declared here as dlpack.h declares them.
#include "support/fixture.h"

typedef struct {
    void *data;
    struct {
        int32_t device_type, device_id;
    } device;
    int32_t ndim;
    struct {
        uint8_t code, bits;
        uint16_t lanes;
    } dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} DLTensor;

typedef struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
} Managed;

static float memory[32];
static int64_t shape[] = {2, 3, 4};

static Managed floats_on_the_cpu(void) {
    return (Managed){.version = {1, 0}, .dl_tensor = {memory, {1, 0}, 3, {2, 32, 1}, shape, NULL, 8}};
}

TEST(an_import_adds_the_offset_and_fills_in_strides) {
    open_kind(KIND_CPU);
    Managed from = floats_on_the_cpu();
    ruda_tensor tensor, wanted = {memory + 2, RUDA_F32, 3, {2, 3, 4}, {12, 4, 1}};
    OK(ruda_tensor_from_dlpack(device, &from, true, &tensor));
    ck_assert_mem_eq(&tensor, &wanted, sizeof tensor);
    close_device();
}

TEST(what_cannot_be_viewed_is_refused) {
    open_kind(KIND_CPU);
    Managed cases[7];
    for (size_t i = 0; i < LENGTH(cases); i++)
        cases[i] = floats_on_the_cpu();
    cases[0].version.major = 2;
    cases[1].flags = 1;
    cases[2].dl_tensor.device.device_type = 2;
    cases[3].dl_tensor.ndim = 9;
    cases[4].dl_tensor.dtype.code = 5;
    cases[5].dl_tensor.dtype.lanes = 4;
    cases[6].dl_tensor.dtype.code = 17;
    cases[6].dl_tensor.dtype.bits = 4;
    ruda_tensor tensor;
    OK(ruda_tensor_from_dlpack(device, &cases[1], false, &tensor));
    FAILS(ruda_tensor_from_dlpack(device, &cases[0], true, &tensor), RUDA_ERROR_UNSUPPORTED, "version 2.0");
    FAILS(ruda_tensor_from_dlpack(device, &cases[1], true, &tensor), RUDA_ERROR_INVALID_ARGUMENT, "read-only");
    FAILS(ruda_tensor_from_dlpack(device, &cases[2], true, &tensor), RUDA_ERROR_INVALID_ARGUMENT, "cpu cannot reach");
    FAILS(ruda_tensor_from_dlpack(device, &cases[3], true, &tensor), RUDA_ERROR_INVALID_ARGUMENT, "rank 9");
    FAILS(ruda_tensor_from_dlpack(device, &cases[4], true, &tensor), RUDA_ERROR_UNSUPPORTED, "code 5");
    FAILS(ruda_tensor_from_dlpack(device, &cases[5], true, &tensor), RUDA_ERROR_UNSUPPORTED, "4 lanes");
    FAILS(ruda_tensor_from_dlpack(device, &cases[6], true, &tensor), RUDA_ERROR_UNSUPPORTED, "packed");
    close_device();
}

static void count_release(void *owner) {
    ++*(int *)owner;
}

TEST_LOOP(every_dtype_makes_the_round_trip, KINDS) {
    static const int32_t device_types[] = {[KIND_CUDA] = 2, [KIND_HIP] = 10, [KIND_CPU] = 1};
    open_kind(_i);
    int released = 0;
    Managed *exported;
    for (ruda_dtype dtype = RUDA_BOOL; dtype < RUDA_OPAQUE; dtype++) {
        ruda_tensor tensor = {memory + 9, dtype, 2, {2, 3}, {-3, 1}}, back;
        OK(ruda_tensor_to_dlpack(device, &tensor, count_release, &released, &exported));
        const DLTensor *dl = &exported->dl_tensor;
        ck_assert_int_eq(dl->device.device_type, device_types[_i]);
        ck_assert_uint_eq((dl->dtype.bits * dl->dtype.lanes + 7) / 8, ruda_dtype_size(dtype));
        OK(ruda_tensor_from_dlpack(device, exported, true, &back));
        ck_assert_mem_eq(&back, &tensor, sizeof tensor);
        exported->deleter(exported);
    }
    ck_assert_int_eq(released, RUDA_OPAQUE - RUDA_BOOL);
    ruda_tensor structs = {.dtype = RUDA_OPAQUE};
    FAILS(ruda_tensor_to_dlpack(device, &structs, NULL, NULL, &exported), RUDA_ERROR_UNSUPPORTED, "opaque");
    close_device();
}
