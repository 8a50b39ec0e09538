// Arrays as slices, tensors and plain references.
//
// An item that is not a number takes up the array's last axis: as its lanes if they have one dtype, or else as bytes.
#include "core.h"

// The one dtype of which the type is made throughout, or RUDA_OPAQUE.
static ruda_dtype lane_dtype(const ruda_type *type) {
    if (type->kind == RUDA_TYPE_ARRAY)
        return lane_dtype(type->element);
    if (type->kind != RUDA_TYPE_STRUCT || !type->count)
        return type->dtype;
    ruda_dtype dtype = lane_dtype(type->members[0].type);
    uint64_t filled = 0;
    for (uint64_t i = 0; i < type->count; i++)
        filled += lane_dtype(type->members[i].type) == dtype ? type->members[i].type->size : 0;
    return filled == type->size ? dtype : RUDA_OPAQUE;
}

static bool drop_lanes(ruda_tensor *view, int64_t lanes, const ruda_type *item, const Path *path) {
    int last = view->rank - 1;
    if (last < 0 || view->shape[last] != lanes || view->strides[last] != 1)
        return refuse(PyExc_ValueError, path, "needs a last axis of length %lld and stride 1, to hold `%s`",
                      (long long)lanes, item->name);
    for (int axis = 0; axis < last; axis++) {
        if (view->strides[axis] % lanes && view->shape[axis] > 1)
            return refuse(PyExc_ValueError, path, "has a stride that is not a whole number of `%s`", item->name);
        view->strides[axis] /= lanes;
    }
    view->rank = last;
    return true;
}

// Few libraries have the floats of one byte, so those may come as u8 too.
static bool view_as(ruda_tensor *view, size_t item_size, const ruda_type *item, const Path *path) {
    ruda_dtype given = view->dtype, lane = lane_dtype(item);
    view->dtype = item->dtype;
    if (given == RUDA_OPAQUE && item->kind != RUDA_TYPE_SCALAR)
        return item_size == item->size || refuse(PyExc_TypeError, path, "has items of %zu bytes, but `%s` has %zu",
                                                 item_size, item->name, (size_t)item->size);
    if (given != lane && !(given == RUDA_U8 && lane > RUDA_F64))
        return refuse(PyExc_TypeError, path, "holds %s, not `%s`", ruda_dtype_name(given), item->name);
    return item->size <= item_size || drop_lanes(view, (int64_t)(item->size / item_size), item, path);
}

static uint64_t count_of(const ruda_tensor *view) {
    uint64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= (uint64_t)view->shape[axis];
    return count;
}

static bool is_row_major(const ruda_tensor *view) {
    int64_t dense = 1;
    for (int axis = view->rank; axis-- > 0; dense *= view->shape[axis])
        if (view->shape[axis] != 1 && view->strides[axis] != dense)
            return false;
    return true;
}

bool reference_store(Call *call, PyObject *array, const ruda_type *type, const Path *path, char *bytes) {
    ruda_tensor view;
    size_t item_size;
    if (!array_borrow(call, array, path, type->is_written, &view, &item_size) ||
        !view_as(&view, item_size, type->element, path))
        return false;
    uint64_t count = count_of(&view);
    call->longest = count > call->longest ? count : call->longest;
    if (type->kind == RUDA_TYPE_TENSOR) {
        memcpy(bytes, &view, sizeof view);
        return true;
    }
    if (type->kind == RUDA_TYPE_POINTER && count != 1)
        return refuse(PyExc_ValueError, path, "has %zu items, and `%s` refers to one", (size_t)count, type->name);
    if (count && !is_row_major(&view))
        return refuse(PyExc_ValueError, path, "is not contiguous in row-major order, as `%s` must be", type->name);
    memcpy(bytes, (uint64_t[]){(uintptr_t)view.data, count}, type->size);
    return true;
}
