// The checks that a stub makes on its slices and tensors.
#include <inttypes.h>

#include "internal.h"

#define refuse(...) ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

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

// A buffer's place in memory. A slice is seen as a tensor of rank 1.
typedef struct View {
    uintptr_t data, low, high; // `high` is one past the last byte
    uint64_t element_size;
    int rank;
    const int64_t *shape, *strides;
} View;

static View view_of(const ruda_buffer *buffer) {
    static const int64_t dense = 1;
    uint64_t size = buffer->param->element_size;
    const ruda_tensor_arg *arg = buffer->tensor;
    if (!arg) {
        uintptr_t data = (uintptr_t)buffer->data;
        uint64_t bytes = data ? buffer->length * size : 0;
        return (View){data, data, data + bytes, size, 1, (const int64_t *)&buffer->length, &dense};
    }
    const ruda_tensor *tensor = &arg->tensor;
    uintptr_t data = (uintptr_t)tensor->data, low = data - magnitude(arg->first) * size;
    return (View){data, low, low + arg->span * size, size, tensor->rank, tensor->shape, tensor->strides};
}

// Looks for coordinates by taking the longest strides first. It can miss some in a view that overlaps itself, but
// what it finds is a proof.
static bool holds(const View *view, uintptr_t address) {
    if (address < view->low || address >= view->high)
        return false;
    uint64_t offset = (address - view->low) / view->element_size;
    for (unsigned taken = 0; offset;) {
        int longest = -1;
        uint64_t stride = 0;
        for (int axis = 0; axis < view->rank; axis++) {
            if (!(taken & (1U << axis)) && magnitude(view->strides[axis]) > stride) {
                longest = axis;
                stride = magnitude(view->strides[axis]);
            }
        }
        if (longest < 0)
            return false;
        taken |= 1U << longest;
        offset -= min_u64(offset / stride, (uint64_t)view->shape[longest] - 1) * stride;
    }
    return true;
}

static bool holds_a_corner(const View *view, const View *other) {
    return holds(view, other->low) || holds(view, other->high - 1) || holds(view, other->data);
}

static bool identical(const View *a, const View *b) {
    if (a->data != b->data || a->element_size != b->element_size || a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != b->shape[axis] || (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]))
            return false;
    return true;
}

static bool admits(const ruda_param *param, uint64_t other) {
    return other < 64 && ((param->in_place >> other) & 1);
}

static ruda_status check_pair(const ruda_buffer *buffers, uint64_t written, const View *a, uint64_t other) {
    View b = view_of(&buffers[other]);
    if (b.low == b.high || a->high <= b.low || b.high <= a->low)
        return RUDA_OK;
    const ruda_param *first = buffers[written].param, *second = buffers[other].param;
    bool in_place = admits(first, other) || admits(second, written);
    if ((in_place && identical(a, &b)) || !(holds_a_corner(a, &b) || holds_a_corner(&b, a)))
        return RUDA_OK;
    return refuse("`%s` is written, so it may not overlap `%s`%s.", first->name, second->name,
                  in_place ? " unless the two are the identical view" : "");
}

static ruda_status check_distinct_elements(const ruda_param *param, const ruda_tensor_arg *arg) {
    const ruda_tensor *tensor = &arg->tensor;
    uint64_t elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] > 1 && tensor->strides[axis] == 0)
            return refuse("`%s` is written, so it may not overlap itself, but its axis %d has stride 0.", param->name,
                          axis);
        elements *= (uint64_t)tensor->shape[axis];
    }
    if (elements > arg->span)
        return refuse("`%s` is written, so it may not overlap itself, but its %" PRIu64 " elements share %" PRIu64
                      " places.",
                      param->name, elements, arg->span);
    return RUDA_OK;
}

ruda_status ruda_call_disjoint(ruda_call *call, const ruda_buffer *buffers, uint64_t count) {
    (void)call;
    for (uint64_t i = 0; i < count; i++) {
        const ruda_param *param = buffers[i].param;
        if ((param->flags & (RUDA_PARAM_MUTABLE | RUDA_PARAM_ATOMIC)) != RUDA_PARAM_MUTABLE)
            continue;
        View written = view_of(&buffers[i]);
        if (written.low == written.high)
            continue;
        if (buffers[i].tensor)
            TRY(check_distinct_elements(param, buffers[i].tensor));
        for (uint64_t j = 0; j < count; j++)
            if (j != i && !(buffers[j].param->flags & RUDA_PARAM_ATOMIC))
                TRY(check_pair(buffers, i, &written, j));
    }
    return RUDA_OK;
}
