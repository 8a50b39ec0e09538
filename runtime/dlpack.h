// The structs of DLPack 1.x. They repeat the layout of its own header, which is fixed within a major version and which
// the build does not need.
#ifndef RUDA_DLPACK_H
#define RUDA_DLPACK_H

#include <stdint.h>

enum { DL_MAJOR = 1, DL_MINOR = 1 };
enum { DL_READ_ONLY = 1, DL_SUBBYTE_PADDED = 4 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_ROCM = 10, DL_ROCM_HOST = 11, DL_CUDA_MANAGED = 13 };
enum {
    DL_INT = 0,
    DL_UINT = 1,
    DL_FLOAT = 2,
    DL_BFLOAT = 4,
    DL_BOOL = 6,
    DL_FLOAT8_E4M3FN = 10,
    DL_FLOAT8_E5M2 = 12,
    DL_FLOAT8_E8M0FNU = 14,
    DL_FLOAT6_E2M3FN = 15,
    DL_FLOAT6_E3M2FN = 16,
    DL_FLOAT4_E2M1FN = 17,
};

typedef struct DlType {
    uint8_t code, bits;
    uint16_t lanes;
} DlType;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    DlType type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} DlTensor;

#endif
