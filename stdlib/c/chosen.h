// The run-time choices of support/chosen.rk, as the arguments of instances. Their headers define the types.
#pragma once

#include "operands.h"

// Gives the fields of the `chosen_Operation` for `op` on `dtype`, or refuses it.
ruda_status choose_operation(ruda_stream *stream, const char *function, ruda_op op, ruda_dtype dtype, bool may_replace,
                             uint32_t *kind, uint64_t *flip);

#define EQUALITY(dtype)                                                                                                \
    ((chosen_Equality){.magnitude = dtype_is_float(dtype) ? dtype_top_bit(dtype) - 1 : UINT64_MAX,                     \
                       .greatest = dtype_is_float(dtype) ? dtype_infinity(dtype) : UINT64_MAX})
