// The checks on each slice and tensor that C gives a stub, or a host fn gives a kernel.
#include <inttypes.h>

#include "internal.h"

#define refuse(...) ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static ruda_status too_large(const ruda_param *param) {
    return refuse("`%s` is too large: its size overflows 63 bits.", param->name);
}

// `data` is `below` elements above the lowest of `span`, which is not 0.
static ruda_status check_data(const ruda_param *param, const void *data, uint64_t below, uint64_t span) {
    uintptr_t address = (uintptr_t)data;
    if (!data)
        return refuse("`%s` has elements, but its data is NULL.", param->name);
    if (param->element_align && (address & (param->element_align - 1)))
        return refuse("The data of `%s` is misaligned: %p is not a multiple of %u bytes.", param->name, data,
                      param->element_align);
    int64_t bytes;
    if (__builtin_mul_overflow(span, param->element_size, &bytes))
        return too_large(param);
    uint64_t bytes_below = below * param->element_size;
    if (bytes_below > address || (uint64_t)bytes - bytes_below > UINTPTR_MAX - address)
        return refuse("`%s` reaches outside the address space.", param->name);
    return RUDA_OK;
}

ruda_status ruda_call_slice(ruda_call *call, const ruda_param *param, const void *data, uint64_t length) {
    (void)call;
    return length ? check_data(param, data, 0, length) : RUDA_OK;
}

// The axes that are not empty must multiply without overflow even beside one that is: host fns multiply them.
static ruda_status check_shape(const ruda_param *param, const ruda_tensor *tensor, bool *is_empty) {
    if (tensor->rank < 0 || tensor->rank > RUDA_MAX_RANK)
        return refuse("`%s` has rank %d, but a rank must be from 0 to %d.", param->name, tensor->rank, RUDA_MAX_RANK);
    int64_t elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t length = tensor->shape[axis];
        if (length < 0)
            return refuse("Axis %d of `%s` has the negative length %" PRId64 ".", axis, param->name, length);
        if (length == 0)
            *is_empty = true;
        else if (__builtin_mul_overflow(elements, length, &elements))
            return too_large(param);
    }
    return RUDA_OK;
}

static ruda_status measure(const ruda_param *param, ruda_tensor_arg *arg) {
    const ruda_tensor *tensor = &arg->tensor;
    int64_t span = 1, below = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(tensor->shape[axis] - 1, magnitude(tensor->strides[axis]), &reach) ||
            __builtin_add_overflow(span, reach, &span))
            return too_large(param);
        if (tensor->strides[axis] < 0)
            below += reach;
    }
    arg->first = -below;
    arg->span = (uint64_t)span;
    return check_data(param, tensor->data, (uint64_t)below, arg->span);
}

static void start_arg(const ruda_tensor *tensor, ruda_tensor_arg *out) {
    if (tensor != &out->tensor)
        out->tensor = *tensor;
    for (int axis = out->tensor.rank; axis < RUDA_MAX_RANK; axis++) {
        out->tensor.shape[axis] = 1;
        out->tensor.strides[axis] = 0;
    }
    out->first = 0;
    out->span = 0;
}

ruda_status ruda_call_tensor(ruda_call *call, const ruda_param *param, const ruda_tensor *tensor,
                             ruda_tensor_arg *out) {
    (void)call;
    if (!tensor)
        return refuse("The tensor `%s` is NULL.", param->name);
    if (tensor->dtype != param->dtype)
        return refuse("The dtype of `%s` must be %s, but it is %s.", param->name, ruda_dtype_name(param->dtype),
                      ruda_dtype_name(tensor->dtype));
    bool is_empty = false;
    TRY(check_shape(param, tensor, &is_empty));
    start_arg(tensor, out);
    return is_empty ? RUDA_OK : measure(param, out);
}

static ruda_status check_launched(const ruda_buffer *buffer) {
    const ruda_tensor_arg *arg = buffer->tensor;
    if (!arg)
        return buffer->length ? check_data(buffer->param, buffer->data, 0, buffer->length) : RUDA_OK;
    return arg->span ? check_data(buffer->param, arg->tensor.data, 0, 1) : RUDA_OK;
}

ruda_status ruda_call_pass(ruda_call *call, const char *site, int is_launch, const ruda_buffer *buffers,
                           uint64_t count) {
    ruda_status status = RUDA_OK;
    for (uint64_t i = 0; is_launch && status == RUDA_OK && i < count; i++)
        status = check_launched(&buffers[i]);
    if (status == RUDA_OK)
        status = ruda_call_disjoint(call, buffers, count);
    return status == RUDA_OK ? status : ruda_fail(status, "%s: %s", site, ruda_last_error());
}
