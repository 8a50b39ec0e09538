// Reductions and scans by key: from the values' dtype to an instance.
#include "grouping.h"
#include "chosen.h"

typedef struct {
    const char *function;
    grouping_Request request;
    ruda_tensor seed, in, out;
} Call;

static ruda_status read_keys(ruda_stream *stream, Call *call, const ruda_tensor *keys, unsigned flags) {
    bool are_heads = flags & RUDA_KEYS_ARE_HEADS;
    TRY(check_dtype(stream, call->function, "keys", keys, are_heads ? ONLY_BOOL : ANY_NUMBER));
    TRY(check_dense(stream, call->function, "keys", keys, keys->dtype));
    if (keys->shape[0] != call->in.shape[0])
        return REFUSE("there are %lld keys, but in has %lld elements", (long long)keys->shape[0],
                      (long long)call->in.shape[0]);
    size_t size = ruda_dtype_size(keys->dtype);
    call->request.keys =
        (chosen_AnyKeys){keys->data, (size_t)keys->shape[0] * size, size, EQUALITY(keys->dtype), are_heads};
    return RUDA_OK;
}

static ruda_status prepare(ruda_stream *stream, Call *call, ruda_op op, const ruda_tensor *in, const ruda_tensor *out,
                           const int64_t *length) {
    TRY(check_dtype(stream, call->function, "in", in, ANY_NUMBER));
    TRY(check_dense(stream, call->function, "in", in, in->dtype));
    TRY(check_dense(stream, call->function, "out", out, in->dtype));
    call->in = tensor_as(in, dtype_shared(in->dtype));
    call->out = tensor_as(out, call->in.dtype);
    call->seed = (ruda_tensor){.dtype = call->in.dtype, .rank = 1};
    call->request.length = length;
    call->request.length_len = length != NULL;
    chosen_Operation *operation = &call->request.operation;
    return choose_operation(stream, call->function, op, in->dtype, false, &operation->kind.tag, &operation->flip);
}

static ruda_status run(ruda_stream *stream, const Call *call, void *keys_out, size_t bytes, int64_t *count) {
    static __typeof__(grouping_by_key_8) *const instances[] = {INTEGERS(grouping_by_key), FLOATS(grouping_by_key)};
    return instances[call->in.dtype](stream, call->request, &call->seed, &call->in, keys_out, bytes, &call->out,
                                     OPTIONAL(count));
}

ruda_status ruda_reduce_by_key(ruda_stream *stream, ruda_op op, const ruda_tensor *keys, const ruda_tensor *in,
                               const ruda_tensor *keys_out, const ruda_tensor *out, const int64_t *length,
                               int64_t *count, unsigned flags) {
    Call call = {.function = __func__, .request = {.wanted = {plan_Wanted_Totals}, .keeps_keys = keys_out}};
    TRY(prepare(stream, &call, op, in, out, length));
    TRY(read_keys(stream, &call, keys, flags));
    TRY(check_flags(stream, __func__, flags, RUDA_KEYS_ARE_HEADS));
    if (!count)
        return REFUSE("%s was given NULL for count", __func__);
    if (!keys_out)
        return run(stream, &call, NULL, 0, count);
    TRY(check_dense(stream, __func__, "keys_out", keys_out, keys->dtype));
    const chosen_AnyKeys *given = &call.request.keys;
    size_t bytes = (size_t)keys_out->shape[0] * given->size;
    if (op != RUDA_SUM || in->dtype != RUDA_F32 || given->size < 4 || dtype_is_float(keys->dtype) || length)
        return run(stream, &call, keys_out->data, bytes, count);
    return (given->size == 4 ? grouping_sum_32 : grouping_sum_64)(stream, given->bytes, given->bytes_len, SLICE(in),
                                                                  keys_out->data, bytes, SLICE(out), count, 1);
}

ruda_status ruda_scan_by_key(ruda_stream *stream, ruda_op op, const ruda_tensor *keys, const ruda_tensor *seed,
                             const ruda_tensor *in, const ruda_tensor *out, const int64_t *length, unsigned flags) {
    Call call = {.function = __func__};
    call.request.wanted.tag = flags & RUDA_SCAN_EXCLUSIVE ? plan_Wanted_Exclusive : plan_Wanted_Inclusive;
    TRY(prepare(stream, &call, op, in, out, length));
    TRY(check_flags(stream, __func__, flags, RUDA_SCAN_EXCLUSIVE | (keys ? RUDA_KEYS_ARE_HEADS : 0)));
    if (keys)
        TRY(read_keys(stream, &call, keys, flags));
    if (out->shape[0] != in->shape[0])
        return REFUSE("out must have %lld elements, but has %lld", (long long)in->shape[0], (long long)out->shape[0]);
    if (seed) {
        TRY(check_dense(stream, __func__, "seed", seed, in->dtype));
        if (seed->shape[0] != 1)
            return REFUSE("the seed is one element, but %lld were given", (long long)seed->shape[0]);
        call.seed = tensor_as(seed, call.in.dtype);
    }
    return run(stream, &call, NULL, 0, NULL);
}
