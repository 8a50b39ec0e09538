// The names and sizes of element types.
#include "internal.h"

typedef struct Dtype {
    const char *name;
    size_t size;
} Dtype;

static const Dtype dtypes[] = {
    [0] = {"an unknown dtype", 0}, [RUDA_BOOL] = {"bool", 1},     [RUDA_I8] = {"i8", 1},
    [RUDA_I16] = {"i16", 2},       [RUDA_I32] = {"i32", 4},       [RUDA_I64] = {"i64", 8},
    [RUDA_U8] = {"u8", 1},         [RUDA_U16] = {"u16", 2},       [RUDA_U32] = {"u32", 4},
    [RUDA_U64] = {"u64", 8},       [RUDA_F16] = {"f16", 2},       [RUDA_BF16] = {"bf16", 2},
    [RUDA_F32] = {"f32", 4},       [RUDA_F64] = {"f64", 8},       [RUDA_E4M3] = {"e4m3", 1},
    [RUDA_E5M2] = {"e5m2", 1},     [RUDA_E2M3] = {"e2m3", 1},     [RUDA_E3M2] = {"e3m2", 1},
    [RUDA_E2M1] = {"e2m1", 1},     [RUDA_E2M1X2] = {"e2m1x2", 1}, [RUDA_UE8M0] = {"ue8m0", 1},
    [RUDA_OPAQUE] = {"opaque", 0},
};

static const Dtype *find(ruda_dtype dtype) {
    return &dtypes[(uint32_t)dtype < COUNT_OF(dtypes) ? dtype : 0];
}

const char *ruda_dtype_name(ruda_dtype dtype) {
    return find(dtype)->name;
}

size_t ruda_dtype_size(ruda_dtype dtype) {
    return find(dtype)->size;
}
