// ruda_var and ruda_logsumexp: from two dtypes to an instance of std::reduce.
#include "statistics.h"
#include "operands.h"

#define TENSORS ruda_stream *, const ruda_tensor *, const ruda_tensor *, int32_t
typedef ruda_status (*Plain)(TENSORS);
typedef ruda_status (*WithCorrection)(TENSORS, size_t correction);

static ruda_status check(ruda_stream *stream, const char *function, const ruda_tensor *in, const ruda_tensor *out,
                         unsigned flags) {
    if (in && in->dtype >= RUDA_BOOL && in->dtype < RUDA_F16)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "%s takes floats, but in has dtype %s", function,
                                ruda_dtype_name(in->dtype));
    TRY(check_operands(stream, function, RUDA_MEAN, in, out));
    return check_flags(stream, function, flags, RUDA_SAME_BITS);
}

ruda_status ruda_var(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis, uint64_t correction,
                     unsigned flags) {
    static const WithCorrection same[] = {FLOATS(statistics_variance)};
    static const WithCorrection wide[] = {HALVES(statistics_wide_variance)};
    TRY(check(stream, "ruda_var", in, out, flags));
    if (flags & RUDA_SAME_BITS)
        return CALL_FOR_FLOATS(statistics_same_variance, stream, in, out, axis, correction);
    return (out->dtype == in->dtype ? same : wide)[in->dtype](stream, in, out, axis, correction);
}

ruda_status ruda_logsumexp(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                           unsigned flags) {
    static const Plain same[] = {FLOATS(statistics_log_sum_exp)};
    static const Plain wide[] = {HALVES(statistics_wide_log_sum_exp)};
    TRY(check(stream, "ruda_logsumexp", in, out, flags));
    if (flags & RUDA_SAME_BITS)
        return CALL_FOR_FLOATS(statistics_same_log_sum_exp, stream, in, out, axis);
    return (out->dtype == in->dtype ? same : wide)[in->dtype](stream, in, out, axis);
}
