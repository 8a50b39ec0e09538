// The sorts: from dtypes to an instance of std::sort for their sizes.
#include "ranking.h"

typedef struct {
    const char *function;
    plan_Request request;
    ruda_tensor keys, out; // as bits; `out` is empty if the sorted keys are not wanted
} Sort;

static ruda_status prepare(ruda_stream *stream, Sort *sort, const ruda_tensor *keys, const ruda_tensor *out,
                           bool has_pairs, unsigned flags) {
    TRY(check_input(stream, sort->function, keys));
    if (out)
        TRY(check_like(stream, sort->function, has_pairs ? "keys_out" : "values", out, has_pairs ? "keys" : "in",
                       keys));
    if (flags & ~(unsigned)RUDA_SORT_DESCENDING)
        return REFUSE("%s takes only the flag RUDA_SORT_DESCENDING, but was given %#x", sort->function, flags);
    sort->request.ranking = ranking_of(keys->dtype, !flags);
    sort->request.bits.high = (uint32_t)(8 * ruda_dtype_size(keys->dtype));
    sort->request.keeps_keys = out;
    sort->keys = tensor_bits(keys);
    sort->out = out ? tensor_bits(out) : (ruda_tensor){.dtype = sort->keys.dtype, .rank = 1};
    return RUDA_OK;
}

static ruda_status cut_into_segments(ruda_stream *stream, Sort *sort, const ruda_tensor *offsets) {
    if (sort->keys.rank != 1)
        return REFUSE("%s needs its input to have rank 1, but it has rank %d", sort->function, sort->keys.rank);
    sort->request.has_segments = true;
    return read_integers(stream, sort->function, "offsets", offsets, &sort->request.offsets);
}

static ruda_status run(ruda_stream *stream, const Sort *sort, const ruda_tensor *indices) {
    static __typeof__(order_8_keys) *const alone[] = BY_SIZE(keys);
    static __typeof__(order_8_with_indices) *const with_indices[] = BY_SIZE(with_indices);
    if (indices)
        return with_indices[sort->keys.dtype](stream, sort->request, &sort->keys, &sort->out, indices);
    if (!sort->request.keeps_keys)
        return REFUSE("%s was given NULL for every output", sort->function);
    return alone[sort->keys.dtype](stream, sort->request, &sort->keys, &sort->out);
}

static ruda_status run_pairs(ruda_stream *stream, const Sort *sort, const ruda_tensor *values, const ruda_tensor *out) {
    static __typeof__(order_8_pairs_8) *const instances[][RUDA_U64 + 1] = {[RUDA_U8] = BY_SIZE(pairs_8),
                                                                           [RUDA_U16] = BY_SIZE(pairs_16),
                                                                           [RUDA_U32] = BY_SIZE(pairs_32),
                                                                           [RUDA_U64] = BY_SIZE(pairs_64)};
    if (!values)
        return REFUSE("%s was given NULL for values", sort->function);
    if (values->dtype < RUDA_BOOL || values->dtype >= RUDA_OPAQUE)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "values must have a dtype whose size is known");
    TRY(check_like(stream, sort->function, "values_out", out, "values", values));
    ruda_tensor from = tensor_bits(values), to = tensor_bits(out);
    return instances[from.dtype][sort->keys.dtype](stream, sort->request, &sort->keys, &from, &sort->out, &to);
}

ruda_status ruda_sort(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values, const ruda_tensor *indices,
                      int axis, unsigned flags) {
    Sort sort = {.function = "ruda_sort", .request.axis = axis};
    TRY(prepare(stream, &sort, in, values, false, flags));
    return run(stream, &sort, indices);
}

ruda_status ruda_sort_pairs(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                            const ruda_tensor *keys_out, const ruda_tensor *values_out, int axis, unsigned flags) {
    Sort sort = {.function = "ruda_sort_pairs", .request.axis = axis};
    TRY(prepare(stream, &sort, keys, keys_out, true, flags));
    return run_pairs(stream, &sort, values, values_out);
}

ruda_status ruda_sort_bits(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                           const ruda_tensor *keys_out, const ruda_tensor *values_out, int axis, unsigned low,
                           unsigned high, unsigned flags) {
    Sort sort = {.function = "ruda_sort_bits", .request.axis = axis};
    TRY(prepare(stream, &sort, keys, keys_out, true, flags));
    if (dtype_is_float(keys->dtype))
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "ruda_sort_bits takes integers, but keys has dtype %s",
                                ruda_dtype_name(keys->dtype));
    sort.request.bits = (problem_BitRange){low, high};
    return values || values_out ? run_pairs(stream, &sort, values, values_out) : run(stream, &sort, NULL);
}

ruda_status ruda_segmented_sort(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *offsets,
                                const ruda_tensor *values, const ruda_tensor *indices, unsigned flags) {
    Sort sort = {.function = "ruda_segmented_sort"};
    TRY(prepare(stream, &sort, in, values, false, flags));
    TRY(cut_into_segments(stream, &sort, offsets));
    return run(stream, &sort, indices);
}

ruda_status ruda_segmented_sort_pairs(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                                      const ruda_tensor *offsets, const ruda_tensor *keys_out,
                                      const ruda_tensor *values_out, unsigned flags) {
    Sort sort = {.function = "ruda_segmented_sort_pairs"};
    TRY(prepare(stream, &sort, keys, keys_out, true, flags));
    TRY(cut_into_segments(stream, &sort, offsets));
    return run_pairs(stream, &sort, values, values_out);
}
