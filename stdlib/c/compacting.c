// Compaction: from a dtype to the instance for its size.
#include "compacting.h"
#include "chosen.h"

static ruda_status check_output(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *out,
                                const ruda_tensor *in) {
    TRY(check_like(stream, function, name, out, "in", in));
    return check_dense(stream, function, name, out, in->dtype);
}

static ruda_status check(ruda_stream *stream, const char *function, const ruda_tensor *in, Dtypes allowed,
                         const int64_t *count, unsigned flags) {
    TRY(check_dtype(stream, function, "in", in, allowed));
    if (!count)
        return REFUSE("%s was given NULL for the place of its result", function);
    return check_no_flags(stream, function, flags);
}

ruda_status ruda_select(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *mask, const ruda_tensor *out,
                        const int64_t *length, int64_t *count, unsigned flags) {
    static __typeof__(compacting_select_8) *const instances[] = {INTEGERS(compacting_select)};
    TRY(check(stream, __func__, in, ANY_SIZED, count, flags));
    TRY(check_dtype(stream, __func__, "mask", mask, ONLY_BOOL));
    TRY(check_output(stream, __func__, "out", out, in));
    ruda_tensor from = tensor_bits(in), marks = tensor_bits(mask), to = tensor_bits(out);
    ruda_tensor none = {.dtype = from.dtype, .rank = 1};
    return instances[from.dtype](stream, &from, &marks, &to, &none, OPTIONAL(length), count, 1);
}

ruda_status ruda_partition(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *mask, const ruda_tensor *kept,
                           const ruda_tensor *rest, const int64_t *length, int64_t *count, unsigned flags) {
    static __typeof__(compacting_partition_8) *const instances[] = {INTEGERS(compacting_partition)};
    TRY(check(stream, __func__, in, ANY_SIZED, count, flags));
    TRY(check_dtype(stream, __func__, "mask", mask, ONLY_BOOL));
    TRY(check_output(stream, __func__, "kept", kept, in));
    TRY(check_output(stream, __func__, "rest", rest, in));
    ruda_tensor from = tensor_bits(in), marks = tensor_bits(mask), to = tensor_bits(kept), others = tensor_bits(rest);
    return instances[from.dtype](stream, &from, &marks, &to, &others, OPTIONAL(length), count, 1);
}

ruda_status ruda_nonzero(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices, const int64_t *length,
                         int64_t *count, unsigned flags) {
    static __typeof__(compacting_nonzero_8) *const instances[] = {INTEGERS(compacting_nonzero)};
    TRY(check(stream, __func__, in, ANY_NUMBER, count, flags));
    TRY(check_dense(stream, __func__, "indices", indices, RUDA_I64));
    ruda_tensor from = tensor_bits(in);
    return instances[from.dtype](stream, &from, EQUALITY(in->dtype), SLICE(indices), OPTIONAL(length), count, 1);
}

ruda_status ruda_find(ruda_stream *stream, const ruda_tensor *in, const int64_t *length, int64_t *index,
                      unsigned flags) {
    static __typeof__(compacting_find_8) *const instances[] = {INTEGERS(compacting_find)};
    TRY(check(stream, __func__, in, ANY_NUMBER, index, flags));
    ruda_tensor from = tensor_bits(in);
    return instances[from.dtype](stream, &from, EQUALITY(in->dtype), OPTIONAL(length), index, 1);
}

ruda_status ruda_runs(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values, const ruda_tensor *counts,
                      const int64_t *length, int64_t *count, unsigned flags) {
    static __typeof__(compacting_unique_8) *const alone[] = {INTEGERS(compacting_unique)};
    static __typeof__(compacting_lengths_8) *const counted[] = {INTEGERS(compacting_lengths)};
    TRY(check(stream, __func__, in, ANY_NUMBER, count, flags));
    TRY(check_output(stream, __func__, "values", values, in));
    ruda_tensor from = tensor_bits(in), to = tensor_bits(values);
    if (!counts)
        return alone[from.dtype](stream, &from, EQUALITY(in->dtype), &to, OPTIONAL(length), count, 1);
    TRY(check_dense(stream, __func__, "counts", counts, RUDA_I64));
    return counted[from.dtype](stream, &from, EQUALITY(in->dtype), &to, SLICE(counts), OPTIONAL(length), count, 1);
}
