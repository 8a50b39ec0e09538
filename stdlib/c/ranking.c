#include "ranking.h"

key_Ranking ranking_of(ruda_dtype dtype, bool smallest_first) {
    return (key_Ranking){.sign = dtype_is_float(dtype) ? dtype_top_bit(dtype) : dtype_sign_bit(dtype),
                         .infinity = dtype_infinity(dtype),
                         .smallest_first = smallest_first};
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
