// ruda_scan and ruda_segmented_scan: from an operation and two dtypes to an instance of std::scan.
#include "call.h"
#include "same_scan.h"
#include "scan_extreme.h"
#include "scan_float.h"
#include "scan_integer.h"
#include "settling.h"

#define PARAMETERS ruda_stream *, const ruda_tensor *, const ruda_tensor *, route_Along, bool, bool
typedef ruda_status (*Plain)(PARAMETERS);
typedef ruda_status (*WithSign)(PARAMETERS, uint64_t sign);
typedef ruda_status (*WithOrder)(PARAMETERS, uint64_t flip);

#define OPERANDS(call) (call)->stream, &(call)->in, &(call)->out, (call)->along, (call)->exclusive, (call)->reverse

#define SCAN_FLOATS(stem, call)                                                                                        \
    CALL_FOR_FLOATS(stem, (call)->stream, &(call)->in, &(call)->out, (call)->along, (call)->exclusive, (call)->reverse)

static ruda_status add_floats(const Call *call) {
    static const Plain sums[] = {FLOATS(scan_float_sum)};
    if (call->same_bits)
        return SCAN_FLOATS(same_scan_sum, call);
    if (call->out.dtype == call->in.dtype)
        return sums[call->in.dtype](OPERANDS(call));
    return scan_float_sum_widened(call->stream, AS_BITS(&call->in), &call->out, call->along, call->exclusive,
                                  call->reverse, call->dtype == RUDA_BF16);
}

static ruda_status multiply_floats(const Call *call) {
    return call->same_bits ? SCAN_FLOATS(same_scan_product, call) : SCAN_FLOATS(scan_float_product, call);
}

static ruda_status accumulate_integers(const Call *call) {
    static const Plain sums[] = {INTEGERS(scan_integer_sum)};
    static const Plain products[] = {INTEGERS(scan_integer_product)};
    return (call->op == RUDA_SUM ? sums : products)[call->in.dtype](OPERANDS(call));
}

static ruda_status widen_integers(const Call *call) {
    static const WithSign sums[] = {NARROW(scan_integer_wide_sum)};
    static const WithSign products[] = {NARROW(scan_integer_wide_product)};
    return (call->op == RUDA_SUM ? sums : products)[call->in.dtype](OPERANDS(call), dtype_sign_bit(call->dtype));
}

static ruda_status run_extreme(const Call *call, uint64_t flip) {
    static const WithOrder extremes[] = {INTEGERS(scan_extreme_of), FLOATS(scan_extreme_of)};
    return extremes[call->in.dtype](OPERANDS(call), flip);
}

static ruda_status dispatch(const Call *call, ruda_dtype out_dtype) {
    if (out_dtype == RUDA_BOOL) // as in NumPy, bools add as `or` and multiply as `and`
        return run_extreme(call, call->op == RUDA_MIN || call->op == RUDA_PROD);
    if (call->op == RUDA_MIN || call->op == RUDA_MAX)
        return run_extreme(call, order_masks(call->op, call->dtype).flip);
    if (dtype_is_float(call->dtype))
        return call->op == RUDA_SUM ? add_floats(call) : multiply_floats(call);
    return call->out.dtype == call->in.dtype ? accumulate_integers(call) : widen_integers(call);
}

static ruda_status check(ruda_stream *stream, const char *function, ruda_op op, const ruda_tensor *in,
                         const ruda_tensor *out, unsigned flags) {
    if (op_name(op) && op != RUDA_SUM && op != RUDA_PROD && op != RUDA_MIN && op != RUDA_MAX)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED,
                                "%s takes RUDA_SUM, RUDA_PROD, RUDA_MIN and RUDA_MAX, but was given %s", function,
                                op_name(op));
    TRY(check_operands(stream, function, op, in, out));
    return check_flags(stream, function, flags, RUDA_SCAN_EXCLUSIVE | RUDA_SCAN_REVERSE | RUDA_SAME_BITS);
}

static ruda_status scan(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out,
                        route_Along along, unsigned flags) {
    Call call = call_of(stream, op, in, out, along, flags);
    TRY(dispatch(&call, out->dtype));
    return op == RUDA_MIN || op == RUDA_MAX ? settle_extremes(stream, out, flags) : RUDA_OK;
}

ruda_status ruda_scan(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out, int axis,
                      unsigned flags) {
    TRY(check(stream, "ruda_scan", op, in, out, flags));
    return scan(stream, op, in, out, (route_Along){.axis = axis}, flags);
}

ruda_status ruda_segmented_scan(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *offsets,
                                const ruda_tensor *out, unsigned flags) {
    TRY(check(stream, "ruda_segmented_scan", op, in, out, flags));
    TRY(check_segments(stream, "ruda_segmented_scan", in, offsets, out));
    return scan(stream, op, in, out, along_segments(offsets), flags);
}
