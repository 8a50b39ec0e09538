// ruda_take and ruda_gather: from dtypes to the instance for their sizes.
#include "taking.h"
#include "operands.h"

static ruda_status read_by_index(ruda_stream *stream, const char *function, bool by_element, const ruda_tensor *in,
                                 const ruda_tensor *indices, const ruda_tensor *out, int axis, unsigned flags) {
    static __typeof__(taking_read_wide_8) *const instances[][RUDA_U64 + 1] = {{INTEGERS(taking_read_narrow)},
                                                                              {INTEGERS(taking_read_wide)}};
    TRY(check_dtype(stream, function, "in", in, ANY_SIZED));
    TRY(check_dtype(stream, function, "indices", indices, ANY_INDEX));
    TRY(check_like(stream, function, "out", out, "in", in));
    TRY(check_no_flags(stream, function, flags));
    ruda_tensor from = tensor_bits(in), to = tensor_bits(out);
    return instances[indices->dtype == RUDA_I64][from.dtype](stream, &from, indices, &to, axis, by_element);
}

ruda_status ruda_take(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices, const ruda_tensor *out,
                      int axis, unsigned flags) {
    return read_by_index(stream, __func__, false, in, indices, out, axis, flags);
}

ruda_status ruda_gather(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices, const ruda_tensor *out,
                        int axis, unsigned flags) {
    return read_by_index(stream, __func__, true, in, indices, out, axis, flags);
}
