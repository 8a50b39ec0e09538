// What sorts and selections share: the instances, one for each size of element, and how a dtype ranks its bits.
#pragma once

#include "operands.h"
#include "order_16.h"
#include "order_32.h"
#include "order_64.h"
#include "order_8.h"

// A table that is indexed by `dtype_bits`.
#define BY_SIZE(item)                                                                                                  \
    {[RUDA_U8] = order_8_##item,                                                                                       \
     [RUDA_U16] = order_16_##item,                                                                                     \
     [RUDA_U32] = order_32_##item,                                                                                     \
     [RUDA_U64] = order_64_##item}

key_Ranking ranking_of(ruda_dtype dtype, bool smallest_first);

// Offsets or lengths: such a vector of i32 or i64.
ruda_status read_integers(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                          partition_Offsets_i32 *integers);
