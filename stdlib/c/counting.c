// The histograms: from a dtype to its instance.
#include "counting.h"
#include "operands.h"

static ruda_status count(ruda_stream *stream, const char *function, counting_Request request, const ruda_tensor *in,
                         const ruda_tensor *counts, unsigned flags) {
    static __typeof__(counting_count_u8) *const instances[] = {
        [RUDA_BOOL] = counting_count_u8, [RUDA_I8] = counting_count_i8,   [RUDA_I16] = counting_count_i16,
        [RUDA_I32] = counting_count_i32, [RUDA_I64] = counting_count_i64, [RUDA_U8] = counting_count_u8,
        [RUDA_U16] = counting_count_u16, [RUDA_U32] = counting_count_u32, [RUDA_U64] = counting_count_u64,
        FLOATS(counting_count)};
    TRY(check_dtype(stream, function, "in", in, request.way.tag == counting_Way_Numbered ? ANY_INTEGER : ANY_NUMBER));
    if (!counts || counts->dtype != RUDA_I64 || counts->rank < 1 || counts->rank > 2)
        return REFUSE("%s needs counts to be a vector or a matrix of i64", function);
    TRY(check_contiguous(stream, function, "counts", counts));
    TRY(check_no_flags(stream, function, flags));
    if (counts->rank == 2 && (in->rank < 1 || in->rank > RUDA_MAX_RANK || in->shape[in->rank - 1] != counts->shape[0]))
        return REFUSE("counts has rows for %lld channels, so the last axis of in must be as long",
                      (long long)counts->shape[0]);
    request.channels = counts->rank == 2 ? (size_t)counts->shape[0] : 1;
    request.length_len = request.length != NULL;
    ruda_tensor from = tensor_bits(in);
    size_t slots = request.channels * (size_t)counts->shape[counts->rank - 1];
    return instances[in->dtype](stream, request, &from, counts->data, slots);
}

ruda_status ruda_histogram(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *counts, double low,
                           double high, const int64_t *length, unsigned flags) {
    counting_Request request = {.way = {counting_Way_Even}, .low = low, .high = high, .length = length};
    return count(stream, __func__, request, in, counts, flags);
}

ruda_status ruda_histogram_between(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *edges,
                                   const ruda_tensor *counts, const int64_t *length, unsigned flags) {
    TRY(check_dense(stream, __func__, "edges", edges, RUDA_F64));
    counting_Request request = {
        .way = {counting_Way_Edges}, .edges = edges->data, .edges_len = (size_t)edges->shape[0], .length = length};
    return count(stream, __func__, request, in, counts, flags);
}

ruda_status ruda_bincount(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *counts, const int64_t *length,
                          unsigned flags) {
    return count(stream, __func__, (counting_Request){.way = {counting_Way_Numbered}, .length = length}, in, counts,
                 flags);
}
