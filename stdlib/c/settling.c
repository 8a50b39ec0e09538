#include "settling.h"
#include "operands.h"
#include "same_extreme.h"

ruda_status settle_extremes(ruda_stream *stream, const ruda_tensor *out, unsigned flags) {
    static __typeof__(same_extreme_settle_f32) *const instances[] = {FLOATS(same_extreme_settle)};
    return flags & RUDA_SAME_BITS && dtype_is_float(out->dtype) ? instances[out->dtype](stream, out) : RUDA_OK;
}
