// ruda_diff.
#include "differences.h"
#include "operands.h"

ruda_status ruda_diff(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis, unsigned flags) {
    static __typeof__(differences_diff_8) *const instances[] = {
        [RUDA_BOOL] = differences_changes, INTEGERS(differences_diff), FLOATS(differences_diff)};
    TRY(check_dtype(stream, __func__, "in", in, ANY_NUMBER));
    TRY(check_like(stream, __func__, "out", out, "in", in));
    TRY(check_no_flags(stream, __func__, flags));
    ruda_dtype dtype = in->dtype == RUDA_BOOL ? RUDA_BOOL : dtype_shared(in->dtype);
    ruda_tensor from = tensor_as(in, dtype), to = tensor_as(out, dtype);
    return instances[dtype](stream, &from, &to, axis);
}
