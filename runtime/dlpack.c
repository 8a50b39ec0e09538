// Tensors to and from DLPack 1.x.
#include <stdlib.h>
#include <string.h>

#include "dlpack.h"
#include "internal.h"

typedef struct Export {
    DlTensor dl;
    ruda_tensor tensor; // holds the shape and strides
    void (*release)(void *owner);
} Export;

static const DlType dl_types[] = {
    [RUDA_BOOL] = {DL_BOOL, 8, 1},
    [RUDA_I8] = {DL_INT, 8, 1},
    [RUDA_I16] = {DL_INT, 16, 1},
    [RUDA_I32] = {DL_INT, 32, 1},
    [RUDA_I64] = {DL_INT, 64, 1},
    [RUDA_U8] = {DL_UINT, 8, 1},
    [RUDA_U16] = {DL_UINT, 16, 1},
    [RUDA_U32] = {DL_UINT, 32, 1},
    [RUDA_U64] = {DL_UINT, 64, 1},
    [RUDA_F16] = {DL_FLOAT, 16, 1},
    [RUDA_BF16] = {DL_BFLOAT, 16, 1},
    [RUDA_F32] = {DL_FLOAT, 32, 1},
    [RUDA_F64] = {DL_FLOAT, 64, 1},
    [RUDA_E4M3] = {DL_FLOAT8_E4M3FN, 8, 1},
    [RUDA_E5M2] = {DL_FLOAT8_E5M2, 8, 1},
    [RUDA_E2M3] = {DL_FLOAT6_E2M3FN, 6, 1},
    [RUDA_E3M2] = {DL_FLOAT6_E3M2FN, 6, 1},
    [RUDA_E2M1] = {DL_FLOAT4_E2M1FN, 4, 1},
    [RUDA_E2M1X2] = {DL_FLOAT4_E2M1FN, 4, 2},
    [RUDA_UE8M0] = {DL_FLOAT8_E8M0FNU, 8, 1},
};

// Such elements are packed, unless a flag says that each has a byte, as ours do.
static bool needs_padding(DlType type) {
    return type.bits * type.lanes < 8;
}

static ruda_status check_rank(int32_t rank) {
    if (rank < 0 || rank > RUDA_MAX_RANK)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "The tensor has rank %d, but a rank must be from 0 to %d.", rank,
                         RUDA_MAX_RANK);
    return RUDA_OK;
}

static bool can_reach(const ruda_device *device, const DlTensor *from) {
    uint32_t kind = device->driver->kind;
    switch (from->device_type) {
    case DL_CPU:
        return kind == RUDA_TARGET_CPU;
    case DL_CUDA:
        return kind == RUDA_TARGET_CUDA && from->device_id == device->ordinal;
    case DL_ROCM:
        return kind == RUDA_TARGET_HIP && from->device_id == device->ordinal;
    case DL_CUDA_HOST:
    case DL_CUDA_MANAGED:
        return kind != RUDA_TARGET_HIP;
    case DL_ROCM_HOST:
        return kind != RUDA_TARGET_CUDA;
    default:
        return false;
    }
}

static ruda_status import_dtype(const DlTensor *from, ruda_dtype *out) {
    DlType type = from->type;
    bool padded = from->flags & DL_SUBBYTE_PADDED;
    bool layout_agrees = type.bits >= 8 || padded == needs_padding(type);
    for (size_t dtype = RUDA_BOOL; dtype < COUNT_OF(dl_types) && layout_agrees; dtype++) {
        if (memcmp(&dl_types[dtype], &type, sizeof type) == 0) {
            *out = (ruda_dtype)dtype;
            return RUDA_OK;
        }
    }
    return ruda_fail(RUDA_ERROR_UNSUPPORTED, "No dtype matches the DLPack type with code %u, %u bits and %u lanes%s.",
                     type.code, type.bits, type.lanes, type.bits < 8 && !padded ? ", packed" : "");
}

// Before version 1.2, no strides meant row-major.
static ruda_status import_layout(const DlTensor *from, ruda_tensor *out) {
    TRY(check_rank(from->rank));
    if (from->rank)
        REQUIRE(from->shape);
    out->rank = from->rank;
    uint64_t dense = 1; // may wrap for a shape that every stub refuses
    for (int axis = from->rank - 1; axis >= 0; axis--) {
        out->shape[axis] = from->shape[axis];
        out->strides[axis] = from->strides ? from->strides[axis] : (int64_t)dense;
        dense *= (uint64_t)from->shape[axis];
    }
    return RUDA_OK;
}

ruda_status ruda_tensor_from_dlpack(ruda_device *device, const DlTensor *from, int for_writing, ruda_tensor *out) {
    REQUIRE(device);
    REQUIRE(from);
    REQUIRE(out);
    if (from->major != DL_MAJOR)
        return ruda_fail(RUDA_ERROR_UNSUPPORTED, "The tensor has DLPack version %u.%u, but only %d.x is known.",
                         from->major, from->minor, DL_MAJOR);
    if (for_writing && (from->flags & DL_READ_ONLY))
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "The DLPack tensor is read-only.");
    if (!can_reach(device, from))
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                         "The tensor is on DLPack device %d of type %d, whose memory %s cannot reach.", from->device_id,
                         from->device_type, device->info.name);
    ruda_tensor tensor = {.data = from->data ? (char *)from->data + from->byte_offset : NULL};
    TRY(import_dtype(from, &tensor.dtype));
    TRY(import_layout(from, &tensor));
    *out = tensor;
    return RUDA_OK;
}

static void delete_export(DlTensor *self) {
    Export *export = (Export *)self;
    if (export->release)
        export->release(self->manager);
    free(export);
}

ruda_status ruda_tensor_to_dlpack(ruda_device *device, const ruda_tensor *from, void (*release)(void *owner),
                                  void *owner, DlTensor **out) {
    static const int32_t device_types[] = {
        [RUDA_TARGET_CPU] = DL_CPU, [RUDA_TARGET_CUDA] = DL_CUDA, [RUDA_TARGET_HIP] = DL_ROCM};
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    REQUIRE(from);
    TRY(check_rank(from->rank));
    if (!ruda_dtype_size(from->dtype))
        return ruda_fail(RUDA_ERROR_UNSUPPORTED, "DLPack has no type for elements that are %s.",
                         ruda_dtype_name(from->dtype));
    Export *export = malloc(sizeof *export);
    if (!export)
        return ruda_no_host_memory();
    export->tensor = *from;
    export->release = release;
    uint32_t kind = device->driver->kind;
    export->dl = (DlTensor){
        .major = DL_MAJOR,
        .minor = DL_MINOR,
        .manager = owner,
        .deleter = delete_export,
        .flags = needs_padding(dl_types[from->dtype]) ? DL_SUBBYTE_PADDED : 0,
        .data = from->data,
        .device_type = device_types[kind],
        .device_id = kind == RUDA_TARGET_CPU ? 0 : device->ordinal,
        .rank = from->rank,
        .type = dl_types[from->dtype],
        .shape = export->tensor.shape,
        .strides = export->tensor.strides,
    };
    *out = &export->dl;
    return RUDA_OK;
}
