// ruda_topk: from a dtype to the instance of std::topk for its size, and the ranking of its bits.
#include "operands.h"
#include "topk_bits.h"

typedef ruda_status (*Instance)(ruda_stream *, item_Ranking, const ruda_tensor *, const ruda_tensor *,
                                const ruda_tensor *, int32_t);

static item_Ranking ranking_of(ruda_dtype dtype, unsigned flags) {
    static const uint64_t infinities[] = {
        [RUDA_F16] = 0x7C00, [RUDA_BF16] = 0x7F80, [RUDA_F32] = 0x7F800000, [RUDA_F64] = 0x7FF0000000000000};
    return (item_Ranking){.sign = dtype_is_float(dtype) ? dtype_top_bit(dtype) : dtype_sign_bit(dtype),
                          .infinity = infinities[dtype],
                          .smallest_first = flags & RUDA_TOPK_SMALLEST};
}

ruda_status ruda_topk(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values, const ruda_tensor *indices,
                      int axis, unsigned flags) {
    static const Instance instances[] = {INTEGERS(topk_bits_of)};
    ruda_status status = check_input(stream, "ruda_topk", in);
    if (status != RUDA_OK)
        return status;
    if (!values)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "ruda_topk was given NULL for values");
    if (values->dtype != in->dtype)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "values must have the dtype of in, %s, but has %s",
                                ruda_dtype_name(in->dtype), ruda_dtype_name(values->dtype));
    if (flags & ~(unsigned)RUDA_TOPK_SMALLEST)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT,
                                "ruda_topk takes only the flag RUDA_TOPK_SMALLEST, but was given %#x", flags);
    ruda_dtype bits = dtype_bits(in->dtype);
    ruda_tensor in_bits = tensor_as(in, bits), value_bits = tensor_as(values, bits);
    return instances[bits](stream, ranking_of(in->dtype, flags), &in_bits, &value_bits, indices, axis);
}
