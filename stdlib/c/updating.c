// Updates by index: from a dtype to its instance.
#include "updating.h"
#include "chosen.h"

static ruda_status update(ruda_stream *stream, const char *function, updating_Request request, ruda_op op,
                          const ruda_tensor *x, const ruda_tensor *indices, const ruda_tensor *updates,
                          unsigned flags) {
    static __typeof__(updating_update_8) *const instances[] = {INTEGERS(updating_update), FLOATS(updating_update)};
    TRY(check_dtype(stream, function, "x", x, op == RUDA_REPLACE ? ANY_SIZED : ANY_NUMBER));
    TRY(check_dtype(stream, function, "indices", indices, ANY_INDEX));
    TRY(check_like(stream, function, "updates", updates, "x", x));
    TRY(check_no_flags(stream, function, flags));
    ruda_dtype dtype = op == RUDA_REPLACE ? dtype_bits(x->dtype) : x->dtype;
    TRY(choose_operation(stream, function, op, dtype, true, &request.operation.kind.tag, &request.operation.flip));
    request.is_wide = indices->dtype == RUDA_I64;
    ruda_tensor to = tensor_as(x, dtype_shared(dtype)), from = tensor_as(updates, to.dtype);
    ruda_tensor none = {.dtype = request.is_wide ? RUDA_I32 : RUDA_I64, .rank = 1};
    return instances[to.dtype](stream, request, &to, request.is_wide ? &none : indices,
                               request.is_wide ? indices : &none, &from);
}

ruda_status ruda_index_add(ruda_stream *stream, const ruda_tensor *x, const ruda_tensor *indices,
                           const ruda_tensor *updates, int axis, unsigned flags) {
    return update(stream, __func__, (updating_Request){.axis = axis}, RUDA_SUM, x, indices, updates, flags);
}

ruda_status ruda_index_update(ruda_stream *stream, ruda_op op, const ruda_tensor *x, const ruda_tensor *indices,
                              const ruda_tensor *updates, int axis, unsigned flags) {
    return update(stream, __func__, (updating_Request){.axis = axis}, op, x, indices, updates, flags);
}

ruda_status ruda_scatter(ruda_stream *stream, ruda_op op, const ruda_tensor *x, const ruda_tensor *indices,
                         const ruda_tensor *updates, int axis, unsigned flags) {
    return update(stream, __func__, (updating_Request){.axis = axis, .by_element = true}, op, x, indices, updates,
                  flags);
}
