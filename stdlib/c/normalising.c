// ruda_softmax and ruda_log_softmax.
#include "normalising.h"
#include "operands.h"

static ruda_status normalise(ruda_stream *stream, const char *function, bool takes_log, const ruda_tensor *in,
                             const ruda_tensor *out, int axis, unsigned flags) {
    static __typeof__(normalising_softmax_f32) *const instances[2][RUDA_F64 + 1] = {
        {FLOATS(normalising_softmax)},
        {FLOATS(normalising_same_softmax)},
    };
    TRY(check_dtype(stream, function, "in", in, ANY_FLOAT));
    TRY(check_like(stream, function, "out", out, "in", in));
    TRY(check_flags(stream, function, flags, RUDA_SAME_BITS));
    return instances[flags != 0][in->dtype](stream, in, out, axis, takes_log);
}

ruda_status ruda_softmax(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis, unsigned flags) {
    return normalise(stream, __func__, false, in, out, axis, flags);
}

ruda_status ruda_log_softmax(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                             unsigned flags) {
    return normalise(stream, __func__, true, in, out, axis, flags);
}
