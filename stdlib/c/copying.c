// ruda_copy_tensor and ruda_fill_tensor: from dtypes to an instance.
#include "copying.h"
#include "operands.h"

#include <string.h>

// These common pairs have kernels of their own.
static const struct {
    ruda_dtype from, to;
    __typeof__(copying_copy_8) *instance;
} pairs[] = {
    {RUDA_F32, RUDA_BF16, copying_f32_to_bf16}, {RUDA_BF16, RUDA_F32, copying_bf16_to_f32},
    {RUDA_F32, RUDA_F16, copying_f32_to_f16},   {RUDA_F16, RUDA_F32, copying_f16_to_f32},
    {RUDA_F32, RUDA_F64, copying_f32_to_f64},   {RUDA_F64, RUDA_F32, copying_f64_to_f32},
    {RUDA_I32, RUDA_I64, copying_i32_to_i64},   {RUDA_I64, RUDA_I32, copying_i64_to_i32},
    {RUDA_U8, RUDA_F32, copying_u8_to_f32},
};

static bool keeps_bits(ruda_dtype from, ruda_dtype to) {
    return from == to || (from <= RUDA_U64 && to <= RUDA_U64 && to != RUDA_BOOL && dtype_bits(from) == dtype_bits(to));
}

ruda_status ruda_copy_tensor(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, unsigned flags) {
    static __typeof__(copying_copy_8) *const copies[] = {INTEGERS(copying_copy)};
    static __typeof__(copying_from_8_to_8) *const conversions[][RUDA_U64 + 1] = {
        [RUDA_U8] = {INTEGERS(copying_from_8_to)},
        [RUDA_U16] = {INTEGERS(copying_from_16_to)},
        [RUDA_U32] = {INTEGERS(copying_from_32_to)},
        [RUDA_U64] = {INTEGERS(copying_from_64_to)}};
    TRY(check_dtype(stream, __func__, "in", in, ANY_SIZED));
    TRY(check_dtype(stream, __func__, "out", out, ANY_SIZED));
    TRY(check_no_flags(stream, __func__, flags));
    ruda_tensor from = tensor_bits(in), to = tensor_bits(out);
    if (keeps_bits(in->dtype, out->dtype))
        return copies[from.dtype](stream, &from, &to);
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i].from == in->dtype && pairs[i].to == out->dtype)
            return pairs[i].instance(stream, in, out);
    if (in->dtype == RUDA_E2M1X2 || out->dtype == RUDA_E2M1X2)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "e2m1x2 holds two numbers, and cannot be converted");
    copying_Dtype source = {(uint32_t)(in->dtype - RUDA_BOOL)}, target = {(uint32_t)(out->dtype - RUDA_BOOL)};
    return conversions[from.dtype][to.dtype](stream, &from, &to, source, target);
}

ruda_status ruda_fill_tensor(ruda_stream *stream, const ruda_tensor *out, const void *value, unsigned flags) {
    static __typeof__(copying_fill_8) *const instances[] = {INTEGERS(copying_fill)};
    TRY(check_dtype(stream, __func__, "out", out, ANY_SIZED));
    TRY(check_no_flags(stream, __func__, flags));
    if (!value)
        return REFUSE("%s was given NULL for value", __func__);
    uint64_t bits = 0;
    memcpy(&bits, value, ruda_dtype_size(out->dtype));
    ruda_tensor to = tensor_bits(out);
    return instances[to.dtype](stream, &to, bits);
}
