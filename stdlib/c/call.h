// A reduction or a scan, on its way to an instance.
#pragma once

#include "operands.h"
#include "same_reduce.h" // for route_Along

typedef struct {
    ruda_stream *stream;
    ruda_op op;
    ruda_dtype dtype;    // the input's, as the caller gave it
    ruda_tensor in, out; // as the instances take them
    route_Along along;
    bool exclusive, reverse, same_bits;
} Call;

static inline Call call_of(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out,
                           route_Along along, unsigned flags) {
    return (Call){.stream = stream,
                  .op = op,
                  .dtype = in->dtype,
                  .in = tensor_as(in, dtype_shared(in->dtype)),
                  .out = tensor_as(out, dtype_shared(out->dtype)),
                  .along = along,
                  .exclusive = flags & RUDA_SCAN_EXCLUSIVE,
                  .reverse = flags & RUDA_SCAN_REVERSE,
                  .same_bits = flags & RUDA_SAME_BITS};
}

// For offsets that have been checked.
static inline route_Along along_segments(const ruda_tensor *offsets) {
    bool is_wide = offsets->dtype == RUDA_I64;
    return (route_Along){.has_segments = true,
                         .is_wide = is_wide,
                         .offsets = offsets->data,
                         .offsets_len = (size_t)offsets->shape[0] << is_wide};
}
