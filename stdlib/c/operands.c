// The rules for operations and dtypes that ruda/std.h states.
#include "operands.h"

static const char *const op_names[] = {
    [RUDA_SUM] = "RUDA_SUM",       [RUDA_PROD] = "RUDA_PROD",     [RUDA_MEAN] = "RUDA_MEAN",
    [RUDA_MIN] = "RUDA_MIN",       [RUDA_MAX] = "RUDA_MAX",       [RUDA_MAX_ABS] = "RUDA_MAX_ABS",
    [RUDA_ARGMIN] = "RUDA_ARGMIN", [RUDA_ARGMAX] = "RUDA_ARGMAX", [RUDA_ANY] = "RUDA_ANY",
    [RUDA_ALL] = "RUDA_ALL",
};

const char *op_name(ruda_op op) {
    return op >= RUDA_SUM && op <= RUDA_ALL ? op_names[op] : NULL;
}

bool dtype_is_float(ruda_dtype dtype) {
    return dtype >= RUDA_F16 && dtype <= RUDA_F64;
}

bool dtype_is_signed_integer(ruda_dtype dtype) {
    return dtype >= RUDA_I8 && dtype <= RUDA_I64;
}

ruda_dtype dtype_bits(ruda_dtype dtype) {
    static const ruda_dtype by_size[] = {[1] = RUDA_U8, [2] = RUDA_U16, [4] = RUDA_U32, [8] = RUDA_U64};
    return by_size[ruda_dtype_size(dtype)];
}

ruda_dtype dtype_shared(ruda_dtype dtype) {
    return dtype_is_float(dtype) ? dtype : dtype_bits(dtype);
}

uint64_t dtype_top_bit(ruda_dtype dtype) {
    return UINT64_C(1) << ((8 * ruda_dtype_size(dtype)) - 1);
}

uint64_t dtype_sign_bit(ruda_dtype dtype) {
    return dtype_is_signed_integer(dtype) ? dtype_top_bit(dtype) : 0;
}

uint64_t dtype_infinity(ruda_dtype dtype) {
    static const uint64_t infinities[] = {
        [RUDA_F16] = 0x7C00, [RUDA_BF16] = 0x7F80, [RUDA_F32] = 0x7F800000, [RUDA_F64] = 0x7FF0000000000000};
    return infinities[dtype];
}

ruda_tensor tensor_as(const ruda_tensor *tensor, ruda_dtype dtype) {
    ruda_tensor view = *tensor;
    view.dtype = dtype;
    return view;
}

OrderMasks order_masks(ruda_op op, ruda_dtype dtype) {
    bool smallest = op == RUDA_MIN || op == RUDA_ARGMIN;
    if (dtype_is_float(dtype)) {
        uint64_t sign = UINT64_C(1) << (dtype == RUDA_F64 ? 63 : 31); // halves are ranked as f32
        return (OrderMasks){.keep = op == RUDA_MAX_ABS ? ~sign : UINT64_MAX, .flip = smallest ? sign : 0};
    }
    uint64_t ones = UINT64_MAX >> (64 - (8 * ruda_dtype_size(dtype)));
    uint64_t sign = dtype_sign_bit(dtype);
    return (OrderMasks){.keep = UINT64_MAX, .flip = smallest ? ones ^ sign : sign};
}

// The dtype that a sum or a product may widen into.
static ruda_dtype widened(ruda_dtype dtype) {
    if (dtype_is_float(dtype))
        return dtype == RUDA_F64 ? RUDA_F64 : RUDA_F32;
    return dtype == RUDA_BOOL || dtype_is_signed_integer(dtype) ? RUDA_I64 : RUDA_U64;
}

static ruda_dtype usual_result(ruda_op op, ruda_dtype dtype) {
    if (op == RUDA_ARGMIN || op == RUDA_ARGMAX)
        return RUDA_I64;
    if (op == RUDA_ANY || op == RUDA_ALL)
        return RUDA_BOOL;
    return op == RUDA_MEAN && !dtype_is_float(dtype) ? RUDA_F64 : dtype;
}

static ruda_status check_result(ruda_stream *stream, ruda_op op, ruda_dtype in, ruda_dtype out) {
    bool accumulates = op == RUDA_SUM || op == RUDA_PROD;
    ruda_dtype usual = usual_result(op, in);
    ruda_dtype wide = accumulates || (op == RUDA_MEAN && dtype_is_float(in)) ? widened(in) : usual;
    if (out == usual || out == wide || (accumulates && in == RUDA_BOOL && out == RUDA_U64))
        return RUDA_OK;
    return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s of %s gives %s%s%s, but out has dtype %s",
                            op_name(op), ruda_dtype_name(in), ruda_dtype_name(usual), wide == usual ? "" : " or ",
                            wide == usual ? "" : ruda_dtype_name(wide), ruda_dtype_name(out));
}

ruda_status check_input(ruda_stream *stream, const char *function, const ruda_tensor *in) {
    if (!in)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s was given NULL for in", function);
    if (in->dtype < RUDA_BOOL || in->dtype > RUDA_OPAQUE)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "in has the unknown dtype %d", in->dtype);
    if (in->dtype > RUDA_F64)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED,
                                "%s takes bool, integers, f16, bf16, f32 and f64, but in has dtype %s", function,
                                ruda_dtype_name(in->dtype));
    return RUDA_OK;
}

ruda_status check_operands(ruda_stream *stream, const char *function, ruda_op op, const ruda_tensor *in,
                           const ruda_tensor *out) {
    if (!op_name(op))
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s does not know operation %d", function, op);
    ruda_status status = check_input(stream, function, in);
    if (status != RUDA_OK)
        return status;
    if (!out)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s was given NULL for out", function);
    return check_result(stream, op, in->dtype, out->dtype);
}

ruda_status check_no_flags(ruda_stream *stream, const char *function, unsigned flags) {
    if (flags == 0)
        return RUDA_OK;
    return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s takes no flags, but was given %#x", function,
                            flags);
}

static ruda_status check_vector(ruda_stream *stream, const char *function, const char *name,
                                const ruda_tensor *tensor) {
    if (tensor->rank == 1 && tensor->shape[0] >= 0 && (tensor->shape[0] <= 1 || tensor->strides[0] == 1))
        return RUDA_OK;
    return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s needs %s to have rank 1 and stride 1", function,
                            name);
}

ruda_status check_segments(ruda_stream *stream, const char *function, const ruda_tensor *in, const ruda_tensor *offsets,
                           const ruda_tensor *out) {
    if (!offsets)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "%s was given NULL for offsets", function);
    if (offsets->dtype != RUDA_I32 && offsets->dtype != RUDA_I64)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "offsets must have dtype i32 or i64, but has %s",
                                ruda_dtype_name(offsets->dtype));
    if ((uintptr_t)offsets->data % ruda_dtype_size(offsets->dtype) != 0)
        return ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, "offsets is misaligned for its dtype");
    TRY(check_vector(stream, function, "in", in));
    TRY(check_vector(stream, function, "offsets", offsets));
    return check_vector(stream, function, "out", out);
}

ruda_tensor tensor_bits(const ruda_tensor *tensor) {
    return tensor_as(tensor, dtype_bits(tensor->dtype));
}

ruda_status check_like(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *out,
                       const char *input_name, const ruda_tensor *in) {
    if (!out)
        return REFUSE("%s was given NULL for %s", function, name);
    if (out->dtype != in->dtype)
        return REFUSE("%s must have the dtype of %s, %s, but has %s", name, input_name, ruda_dtype_name(in->dtype),
                      ruda_dtype_name(out->dtype));
    return RUDA_OK;
}

ruda_status check_dense(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                        ruda_dtype dtype) {
    if (!tensor)
        return REFUSE("%s was given NULL for %s", function, name);
    if (tensor->dtype != dtype)
        return REFUSE("%s must have dtype %s, but has %s", name, ruda_dtype_name(dtype),
                      ruda_dtype_name(tensor->dtype));
    if (tensor->rank != 1 || tensor->shape[0] < 0 || (tensor->shape[0] > 1 && tensor->strides[0] != 1))
        return REFUSE("%s needs %s to have rank 1 and stride 1", function, name);
    if ((uintptr_t)tensor->data % ruda_dtype_size(dtype) != 0)
        return REFUSE("%s is misaligned for its dtype", name);
    return RUDA_OK;
}

ruda_status check_dtype(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                        Dtypes allowed) {
    static const struct {
        ruda_dtype first, last;
        const char *names;
    } ranges[] = {
        [ANY_SIZED] = {RUDA_BOOL, RUDA_OPAQUE - 1, "a dtype whose size is known"},
        [ANY_NUMBER] = {RUDA_BOOL, RUDA_F64, "bool, integers, f16, bf16, f32 or f64"},
        [ANY_INTEGER] = {RUDA_BOOL, RUDA_U64, "bool or integers"},
        [ANY_FLOAT] = {RUDA_F16, RUDA_F64, "f16, bf16, f32 or f64"},
        [ANY_INDEX] = {RUDA_I32, RUDA_I64, "i32 or i64"},
        [ONLY_BOOL] = {RUDA_BOOL, RUDA_BOOL, "bool"},
    };
    if (!tensor)
        return REFUSE("%s was given NULL for %s", function, name);
    if (tensor->dtype < RUDA_BOOL || tensor->dtype > RUDA_OPAQUE)
        return REFUSE("%s has the unknown dtype %d", name, tensor->dtype);
    if (tensor->dtype >= ranges[allowed].first && tensor->dtype <= ranges[allowed].last)
        return RUDA_OK;
    return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "%s takes %s for %s, but it has dtype %s", function,
                            ranges[allowed].names, name, ruda_dtype_name(tensor->dtype));
}

ruda_status check_contiguous(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor) {
    if (tensor->rank < 0 || tensor->rank > RUDA_MAX_RANK)
        return REFUSE("%s has the impossible rank %d", name, tensor->rank);
    int64_t count = 1;
    bool is_in_order = true;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        is_in_order &= tensor->shape[axis] == 1 || tensor->strides[axis] == count;
        if (tensor->shape[axis] < 0 || __builtin_mul_overflow(count, tensor->shape[axis], &count))
            return REFUSE("%s has an impossible shape", name);
    }
    return is_in_order || count == 0 ? RUDA_OK : REFUSE("%s needs %s to be contiguous", function, name);
}

ruda_status check_flags(ruda_stream *stream, const char *function, unsigned flags, unsigned known) {
    return flags & ~known ? REFUSE("%s does not take the flags %#x", function, flags & ~known) : RUDA_OK;
}
