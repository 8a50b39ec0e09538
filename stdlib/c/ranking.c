#include "ranking.h"

key_Ranking ranking_of(ruda_dtype dtype, bool smallest_first) {
    static const uint64_t infinities[] = {
        [RUDA_F16] = 0x7C00, [RUDA_BF16] = 0x7F80, [RUDA_F32] = 0x7F800000, [RUDA_F64] = 0x7FF0000000000000};
    return (key_Ranking){.sign = dtype_is_float(dtype) ? dtype_top_bit(dtype) : dtype_sign_bit(dtype),
                         .infinity = infinities[dtype],
                         .smallest_first = smallest_first};
}

ruda_tensor tensor_bits(const ruda_tensor *tensor) {
    return tensor_as(tensor, dtype_bits(tensor->dtype));
}

ruda_status check_like(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *out,
                       const char *input_name, const ruda_tensor *in) {
    if (!out)
        return REFUSE("%s was given NULL for %s", function, name);
    if (out->dtype != in->dtype)
        return REFUSE("%s must have the dtype of %s, %s, but has %s", name, input_name, ruda_dtype_name(in->dtype),
                      ruda_dtype_name(out->dtype));
    return RUDA_OK;
}

ruda_status check_dense(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                        ruda_dtype dtype) {
    if (!tensor)
        return REFUSE("%s was given NULL for %s", function, name);
    if (tensor->dtype != dtype)
        return REFUSE("%s must have dtype %s, but has %s", name, ruda_dtype_name(dtype),
                      ruda_dtype_name(tensor->dtype));
    if (tensor->rank != 1 || tensor->shape[0] < 0 || (tensor->shape[0] > 1 && tensor->strides[0] != 1))
        return REFUSE("%s needs %s to have rank 1 and stride 1", function, name);
    if ((uintptr_t)tensor->data % ruda_dtype_size(dtype) != 0)
        return REFUSE("%s is misaligned for its dtype", name);
    return RUDA_OK;
}

ruda_status read_integers(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                          partition_Offsets_i32 *integers) {
    if (!tensor)
        return REFUSE("%s was given NULL for %s", function, name);
    if (tensor->dtype != RUDA_I32 && tensor->dtype != RUDA_I64)
        return REFUSE("%s must have dtype i32 or i64, but has %s", name, ruda_dtype_name(tensor->dtype));
    TRY(check_dense(stream, function, name, tensor, tensor->dtype));
    bool is_wide = tensor->dtype == RUDA_I64;
    *integers = (partition_Offsets_i32){tensor->data, (size_t)tensor->shape[0] << is_wide, is_wide};
    return RUDA_OK;
}
