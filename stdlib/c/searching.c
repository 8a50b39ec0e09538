// ruda_searchsorted.
#include "searching.h"
#include "ranking.h"

ruda_status ruda_searchsorted(ruda_stream *stream, const ruda_tensor *table, const ruda_tensor *in,
                              const ruda_tensor *out, unsigned flags) {
    static __typeof__(searching_sorted_8) *const instances[] = {INTEGERS(searching_sorted)};
    TRY(check_dtype(stream, __func__, "table", table, ANY_NUMBER));
    TRY(check_like(stream, __func__, "in", in, "the table", table));
    TRY(check_flags(stream, __func__, flags, RUDA_SEARCH_RIGHT));
    if (table->rank != 1)
        return REFUSE("the table must have rank 1, but has rank %d", table->rank);
    ruda_tensor items = tensor_bits(table), values = tensor_bits(in);
    return instances[items.dtype](stream, ranking_of(table->dtype, true), &items, &values, out, flags);
}
