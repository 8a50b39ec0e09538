// ruda_reduce and ruda_segmented_reduce: from an operation and two dtypes to an instance of std::reduce.
//
// Instances are few because dtypes share them: signed integers and bool go as the unsigned integer of their size.
#include "call.h"
#include "reduce_extreme.h"
#include "reduce_float.h"
#include "reduce_index.h"
#include "reduce_integer.h"
#include "same_reduce.h"
#include "settling.h"

#define TENSORS ruda_stream *, const ruda_tensor *, const ruda_tensor *, route_Along
typedef ruda_status (*Plain)(TENSORS);
typedef ruda_status (*WithMean)(TENSORS, bool is_mean);
typedef ruda_status (*WithSign)(TENSORS, uint64_t sign);
typedef ruda_status (*WithOrder)(TENSORS, uint64_t keep, uint64_t flip);
typedef ruda_status (*WithMask)(TENSORS, uint64_t mask, bool is_all);

#define OPERANDS(call) (call)->stream, &(call)->in, &(call)->out, (call)->along

static ruda_status add_floats(const Call *call) {
    static const WithMean totals[] = {FLOATS(reduce_float_total)};
    static const WithMean wide_totals[] = {HALVES(reduce_float_wide_total)};
    bool is_mean = call->op == RUDA_MEAN;
    if (call->same_bits)
        return CALL_FOR_FLOATS(same_reduce_total, call->stream, &call->in, &call->out, call->along, is_mean);
    return (call->out.dtype != call->in.dtype ? wide_totals : totals)[call->in.dtype](OPERANDS(call), is_mean);
}

static ruda_status multiply_floats(const Call *call) {
    if (call->same_bits)
        return CALL_FOR_FLOATS(same_reduce_product, call->stream, &call->in, &call->out, call->along);
    return CALL_FOR_FLOATS(reduce_float_product, call->stream, &call->in, &call->out, call->along);
}

static ruda_status accumulate_integers(const Call *call) {
    static const Plain sums[] = {INTEGERS(reduce_integer_sum)};
    static const Plain products[] = {INTEGERS(reduce_integer_product)};
    static const WithSign wide_sums[] = {NARROW(reduce_integer_wide_sum)};
    static const WithSign wide_products[] = {NARROW(reduce_integer_wide_product)};
    static const WithSign means[] = {INTEGERS(reduce_integer_mean)};
    static const WithSign same_means[] = {[RUDA_U32] = reduce_integer_same_mean_32,
                                          [RUDA_U64] = reduce_integer_same_mean_64};
    bool may_round = call->same_bits && same_means[call->in.dtype];
    if (call->op == RUDA_MEAN)
        return (may_round ? same_means : means)[call->in.dtype](OPERANDS(call), dtype_sign_bit(call->dtype));
    if (call->out.dtype == call->in.dtype)
        return (call->op == RUDA_SUM ? sums : products)[call->in.dtype](OPERANDS(call));
    return (call->op == RUDA_SUM ? wide_sums : wide_products)[call->in.dtype](OPERANDS(call),
                                                                              dtype_sign_bit(call->dtype));
}

static ruda_status find_extreme(const Call *call) {
    static const WithOrder extremes[] = {INTEGERS(reduce_extreme_of), FLOATS(reduce_extreme_of)};
    OrderMasks order = order_masks(call->op, call->dtype);
    return extremes[call->in.dtype](OPERANDS(call), order.keep, order.flip);
}

static ruda_status find_signed_magnitude(Call call) {
    static const Plain magnitudes[] = {INTEGERS(reduce_extreme_magnitude)};
    call.in.dtype = call.out.dtype = call.dtype;
    return magnitudes[dtype_bits(call.dtype)](OPERANDS(&call));
}

static ruda_status find_index(Call call) {
    static const WithOrder indices[] = {INTEGERS(reduce_index_of), FLOATS(reduce_index_of)};
    OrderMasks order = order_masks(call.op, call.dtype);
    call.out.dtype = RUDA_I64;
    return indices[call.in.dtype](OPERANDS(&call), order.keep, order.flip);
}

static ruda_status find_truth(Call call, bool is_all) {
    static const WithMask truths[] = {INTEGERS(reduce_extreme_truth)};
    uint64_t mask = dtype_is_float(call.dtype) ? ~dtype_top_bit(call.dtype) : UINT64_MAX; // -0.0 is false
    call.in.dtype = dtype_bits(call.dtype);
    call.out.dtype = RUDA_BOOL;
    return truths[call.in.dtype](OPERANDS(&call), mask, is_all);
}

static ruda_status reduce(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out,
                          route_Along along, unsigned flags) {
    Call call = call_of(stream, op, in, out, along, flags);
    switch (op) {
    case RUDA_SUM:
    case RUDA_PROD:
    case RUDA_MEAN:
        if (out->dtype == RUDA_BOOL) // as in NumPy, bools add as `or` and multiply as `and`
            return find_truth(call, op == RUDA_PROD);
        if (!dtype_is_float(in->dtype))
            return accumulate_integers(&call);
        return op == RUDA_PROD ? multiply_floats(&call) : add_floats(&call);
    case RUDA_ARGMIN:
    case RUDA_ARGMAX:
        return find_index(call);
    case RUDA_ANY:
    case RUDA_ALL:
        return find_truth(call, op == RUDA_ALL);
    default:
        if (op == RUDA_MAX_ABS && dtype_is_signed_integer(in->dtype))
            return find_signed_magnitude(call);
        TRY(find_extreme(&call));
        return settle_extremes(stream, out, flags);
    }
}

ruda_status ruda_reduce(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out, int axis,
                        unsigned flags) {
    TRY(check_operands(stream, "ruda_reduce", op, in, out));
    TRY(check_flags(stream, "ruda_reduce", flags, RUDA_SAME_BITS));
    return reduce(stream, op, in, out, (route_Along){.axis = axis}, flags);
}

ruda_status ruda_segmented_reduce(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *offsets,
                                  const ruda_tensor *out, unsigned flags) {
    TRY(check_operands(stream, "ruda_segmented_reduce", op, in, out));
    TRY(check_segments(stream, "ruda_segmented_reduce", in, offsets, out));
    TRY(check_flags(stream, "ruda_segmented_reduce", flags, RUDA_SAME_BITS));
    return reduce(stream, op, in, out, along_segments(offsets), flags);
}
