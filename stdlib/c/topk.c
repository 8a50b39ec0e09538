// ruda_topk, ruda_kth and ruda_sample: from a dtype to an instance of std::topk or std::sample.
#include "ranking.h"

static ruda_status check_values(ruda_stream *stream, const char *function, const ruda_tensor *in,
                                const ruda_tensor *values) {
    TRY(check_input(stream, function, in));
    return check_like(stream, function, "values", values, "in", in);
}

static ruda_status top(ruda_stream *stream, const char *function, plan_Selection request, const ruda_tensor *in,
                       const ruda_tensor *values, const ruda_tensor *indices, unsigned flags) {
    static __typeof__(order_8_top) *const instances[] = BY_SIZE(top);
    TRY(check_values(stream, function, in, values));
    if (flags & ~(unsigned)(RUDA_TOPK_SMALLEST | RUDA_TOPK_UNSORTED))
        return REFUSE("%s takes only the flags RUDA_TOPK_SMALLEST and RUDA_TOPK_UNSORTED, but was given %#x", function,
                      flags);
    request.ranking = ranking_of(in->dtype, flags & RUDA_TOPK_SMALLEST);
    request.sorts = !(flags & RUDA_TOPK_UNSORTED);
    ruda_tensor in_bits = tensor_bits(in), value_bits = tensor_bits(values);
    return instances[in_bits.dtype](stream, request, &in_bits, &value_bits, indices);
}

ruda_status ruda_topk(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values, const ruda_tensor *indices,
                      int axis, unsigned flags) {
    return top(stream, "ruda_topk", (plan_Selection){.axis = axis}, in, values, indices, flags);
}

ruda_status ruda_ragged_topk(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *lengths,
                             const ruda_tensor *values, const ruda_tensor *indices, int axis, unsigned flags) {
    plan_Selection request = {.axis = axis, .is_ragged = true};
    TRY(read_integers(stream, "ruda_ragged_topk", "lengths", lengths, &request.lengths));
    return top(stream, "ruda_ragged_topk", request, in, values, indices, flags);
}

ruda_status ruda_kth(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values, const ruda_tensor *indices,
                     uint64_t k, int axis, unsigned flags) {
    static __typeof__(order_8_kth) *const instances[] = BY_SIZE(kth);
    TRY(check_values(stream, "ruda_kth", in, values));
    TRY(check_no_flags(stream, "ruda_kth", flags));
    ruda_tensor in_bits = tensor_bits(in), value_bits = tensor_bits(values);
    return instances[in_bits.dtype](stream, ranking_of(in->dtype, true), &in_bits, &value_bits, indices, k, axis);
}

ruda_status ruda_sample(ruda_stream *stream, const ruda_tensor *logits, const ruda_tensor *uniform,
                        const ruda_tensor *tokens, const ruda_sampling *filters, unsigned flags) {
    static __typeof__(order_32_sample_f32) *const instances[] = {
        [RUDA_F16] = order_16_sample_f16, [RUDA_BF16] = order_16_sample_bf16, [RUDA_F32] = order_32_sample_f32};
    if (!logits || !filters)
        return REFUSE("ruda_sample was given NULL for %s", logits ? "filters" : "logits");
    if (!dtype_is_float(logits->dtype) || logits->dtype == RUDA_F64)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED,
                                "ruda_sample takes f16, bf16 and f32, but logits has dtype %s",
                                ruda_dtype_name(logits->dtype));
    TRY(check_dense(stream, "ruda_sample", "uniform", uniform, RUDA_F32));
    TRY(check_dense(stream, "ruda_sample", "tokens", tokens, RUDA_I64));
    TRY(check_no_flags(stream, "ruda_sample", flags));
    sample_Filters chosen = {filters->temperature, filters->top_k, filters->top_p, filters->min_p};
    return instances[logits->dtype](stream, chosen, logits, uniform->data, (size_t)uniform->shape[0], tokens->data,
                                    (size_t)tokens->shape[0]);
}
