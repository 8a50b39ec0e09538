// Refuses an argument that is written while it shares memory with another, or with itself.
//
// Most pairs lie apart, which two comparisons show. Only those that interleave are worked out element by element.
#include "call/sums.h"
#include "internal.h"

#define refuse(...) ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static const char TOO_HARD[] = "the strides are too irregular to tell";

// A buffer's place in memory. A slice is seen as a tensor of rank 1.
typedef struct View {
    uintptr_t data, low, high; // `high` is one past the last byte
    uint64_t element_size;
    int rank;
    const int64_t *shape, *strides;
} View;

static View dense_view(uintptr_t data, const uint64_t *length, uint64_t size) {
    static const int64_t dense = 1;
    return (View){data, data, data + (data ? *length * size : 0), size, 1, (const int64_t *)length, &dense};
}

// The memory that bounds its accesses, which a tensor's elements need not fill.
static View bounds_of(const ruda_buffer *buffer) {
    uint64_t size = buffer->param->element_size;
    const ruda_tensor_arg *arg = buffer->tensor;
    if (!arg)
        return dense_view((uintptr_t)buffer->data, &buffer->length, size);
    return dense_view((uintptr_t)arg->tensor.data + ((uint64_t)arg->first * size), &arg->span, size);
}

// A host fn can make a tensor whose shape reaches past its bounds. Then the bounds are all that is known.
static View elements_of(const ruda_buffer *buffer) {
    View bounds = bounds_of(buffer);
    if (!buffer->tensor)
        return bounds;
    const ruda_tensor *tensor = &buffer->tensor->tensor;
    uint64_t reach[2] = {0, 0}, size = bounds.element_size, step, span = buffer->tensor->span;
    for (int axis = 0; axis < tensor->rank; axis++) {
        uint64_t *side = &reach[tensor->strides[axis] > 0];
        if (tensor->shape[axis] == 0)
            return (View){0};
        if (__builtin_mul_overflow((uint64_t)tensor->shape[axis] - 1, magnitude(tensor->strides[axis]), &step) ||
            __builtin_add_overflow(*side, step, side) || *side >= span)
            return bounds;
    }
    uintptr_t data = (uintptr_t)tensor->data, low = data - (reach[0] * size), high = data + ((reach[1] + 1) * size);
    if (low < bounds.low || high > bounds.high)
        return bounds;
    return (View){data, low, high, size, tensor->rank, tensor->shape, tensor->strides};
}

static bool lie_apart(const View *a, const View *b) {
    return a->high <= b->low || b->high <= a->low || a->low == a->high || b->low == b->high;
}

static void add_axes(Sum *sum, const View *view, uint64_t scale) {
    for (int axis = 0; axis < view->rank; axis++)
        ruda_sum_add(sum, magnitude(view->strides[axis]) * scale, (uint64_t)view->shape[axis] - 1);
}

// Walking up from the bottom of `a` and down from the top of `b`, the steps must add up to the distance between those
// two bytes, less the bytes within an element.
static Verdict share_a_byte(const View *a, const View *b) {
    Sum sum = {0};
    add_axes(&sum, a, a->element_size);
    add_axes(&sum, b, b->element_size);
    uint64_t distance = b->high - 1 - a->low, slack = a->element_size - 1 + b->element_size - 1;
    return ruda_sum_reaches(sum, distance - min_u64(distance, slack), distance);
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

static ruda_status check_pair(const ruda_buffer *buffers, uint64_t written, uint64_t other) {
    View a = elements_of(&buffers[written]), b = elements_of(&buffers[other]);
    const ruda_param *first = buffers[written].param, *second = buffers[other].param;
    bool in_place = admits(first, other) || admits(second, written);
    Verdict verdict = lie_apart(&a, &b) || (in_place && identical(&a, &b)) ? VERDICT_NO : share_a_byte(&a, &b);
    if (verdict == VERDICT_NO)
        return RUDA_OK;
    if (verdict == VERDICT_TOO_HARD)
        return refuse("`%s` is written, so it may not overlap `%s`, and %s.", first->name, second->name, TOO_HARD);
    return refuse("`%s` is written, so it may not overlap `%s`%s.", first->name, second->name,
                  in_place ? " unless the two are the identical view" : "");
}

// Two elements meet if some steps forward on one axis are undone by steps either way on the axes of smaller stride.
static Verdict has_repeats(const Sum *axes) {
    uint64_t reach = 0;
    for (int i = 0; i < axes->count; i++) {
        Term axis = axes->terms[i];
        if (axis.step <= reach) {
            Sum steps = {0};
            for (int smaller = 0; smaller < i; smaller++)
                ruda_sum_add(&steps, axes->terms[smaller].step, 2 * axes->terms[smaller].most);
            ruda_sum_add(&steps, axis.step, axis.most - 1);
            Verdict verdict = ruda_sum_reaches(steps, reach - axis.step, reach - axis.step);
            if (verdict != VERDICT_NO)
                return verdict;
        }
        reach += axis.step * axis.most;
    }
    return VERDICT_NO;
}

static bool is_row_major(const ruda_tensor *tensor) {
    uint64_t count = 1;
    for (int axis = tensor->rank - 1; axis >= 0; count *= (uint64_t)tensor->shape[axis--])
        if (tensor->shape[axis] != 1 && (uint64_t)tensor->strides[axis] != count)
            return false;
    return true;
}

static ruda_status check_distinct_elements(const ruda_buffer *buffer) {
    const char *name = buffer->param->name;
    View view = elements_of(buffer);
    for (int axis = 0; axis < view.rank; axis++)
        if (view.shape[axis] > 1 && view.strides[axis] == 0)
            return refuse("`%s` is written, so it may not overlap itself, but its axis %d has stride 0.", name, axis);
    Sum axes = {0};
    add_axes(&axes, &view, 1);
    Verdict verdict = has_repeats(&axes);
    if (verdict == VERDICT_NO)
        return RUDA_OK;
    return refuse("`%s` is written, so it may not overlap itself, but %s.", name,
                  verdict == VERDICT_YES ? "its strides lead two elements to one place" : TOO_HARD);
}

static ruda_status check_written(const ruda_buffer *buffers, uint64_t count, uint64_t written) {
    View bounds = bounds_of(&buffers[written]);
    if (bounds.low == bounds.high)
        return RUDA_OK;
    if (buffers[written].tensor && !is_row_major(&buffers[written].tensor->tensor))
        TRY(check_distinct_elements(&buffers[written]));
    for (uint64_t i = 0; i < count; i++) {
        View other = bounds_of(&buffers[i]);
        if (i != written && !(buffers[i].param->flags & RUDA_PARAM_ATOMIC) && !lie_apart(&bounds, &other))
            TRY(check_pair(buffers, written, i));
    }
    return RUDA_OK;
}

ruda_status ruda_call_disjoint(ruda_call *call, const ruda_buffer *buffers, uint64_t count) {
    (void)call;
    for (uint64_t i = 0; i < count; i++)
        if ((buffers[i].param->flags & (RUDA_PARAM_MUTABLE | RUDA_PARAM_ATOMIC)) == RUDA_PARAM_MUTABLE)
            TRY(check_written(buffers, count, i));
    return RUDA_OK;
}
