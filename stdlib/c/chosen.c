#include "chosen.h"
#include "grouping.h"

ruda_status choose_operation(ruda_stream *stream, const char *function, ruda_op op, ruda_dtype dtype, bool may_replace,
                             uint32_t *kind, uint64_t *flip) {
    if (op != RUDA_SUM && op != RUDA_PROD && op != RUDA_MIN && op != RUDA_MAX && !(may_replace && op == RUDA_REPLACE))
        return REFUSE("%s takes RUDA_SUM, RUDA_PROD, RUDA_MIN%s, but was given operation %d", function,
                      may_replace ? ", RUDA_MAX or RUDA_REPLACE" : " or RUDA_MAX", op);
    // As in NumPy, a sum of bools is whether any is true, and a product whether all are.
    if (dtype == RUDA_BOOL && (op == RUDA_SUM || op == RUDA_PROD))
        op = op == RUDA_SUM ? RUDA_MAX : RUDA_MIN;
    static const uint32_t kinds[] = {[RUDA_SUM] = chosen_Kind_Sum,
                                     [RUDA_PROD] = chosen_Kind_Product,
                                     [RUDA_MIN] = chosen_Kind_Extreme,
                                     [RUDA_MAX] = chosen_Kind_Extreme,
                                     [RUDA_REPLACE] = chosen_Kind_Replace};
    *kind = kinds[op];
    *flip = dtype == RUDA_BOOL ? op == RUDA_MIN : order_masks(op, dtype).flip;
    return RUDA_OK;
}
