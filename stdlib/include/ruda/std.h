/* librudastd: reductions, scans and top-k over tensors of any layout.
 *
 * Calls are ordered on their stream and do not wait for the device. A refused call writes nothing. The same values,
 * layout, 16-byte alignment and device give the same bits. A negative axis counts from the end.
 *
 * `out` has the input's dtype, and integers then wrap. Sums and products may also go from bool or any integer into the
 * 64-bit integer of its sign, and from f16 or bf16 into f32. Indices are RUDA_I64, any and all give RUDA_BOOL, and the
 * mean of integers is RUDA_F64. */
#ifndef RUDA_STD_H
#define RUDA_STD_H

#include <ruda/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Operations, axes and flags keep their values in every release. */
typedef int32_t ruda_op;
enum {
    RUDA_SUM = 1,
    RUDA_PROD = 2,
    RUDA_MEAN = 3,
    RUDA_MIN = 4, /* NaN propagates through the extremes, and the first of equal ones wins */
    RUDA_MAX = 5,
    RUDA_MAX_ABS = 6,
    RUDA_ARGMIN = 7,
    RUDA_ARGMAX = 8,
    RUDA_ANY = 9,
    RUDA_ALL = 10
};

enum {
    RUDA_ALL_AXES = 1000,   /* reduce every axis */
    RUDA_AXES_OF_OUT = 1001 /* reduce the axes on which `out` has length 1 */
};

/* A flag that a function does not know is an error. */
enum { RUDA_SCAN_EXCLUSIVE = 1, RUDA_SCAN_REVERSE = 2, RUDA_TOPK_SMALLEST = 4 };

/* `out` keeps each reduced axis, at length 1. */
RUDA_API ruda_status ruda_reduce(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out,
                                 int axis, unsigned flags);

/* The sum of squared distances from the mean, over the count less `correction`. Dtypes and shapes are as for a mean. */
RUDA_API ruda_status ruda_var(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                              uint64_t correction, unsigned flags);

/* ln(sum(exp(x))), with no overflow. Dtypes and shapes are as for a mean. */
RUDA_API ruda_status ruda_logsumexp(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                                    unsigned flags);

/* `out` has the shape of `in`, and may be the same view. An exclusive scan starts with the identity. */
RUDA_API ruda_status ruda_scan(ruda_stream *stream, ruda_op op, const ruda_tensor *in, const ruda_tensor *out, int axis,
                               unsigned flags);

/* Segment i is in[offsets[i]] up to in[offsets[i + 1]]. All three tensors have rank 1 and stride 1, and `offsets` is
 * RUDA_I32 or RUDA_I64. A reduction gives one result for each segment, and a scan one for each element. */
RUDA_API ruda_status ruda_segmented_reduce(ruda_stream *stream, ruda_op op, const ruda_tensor *in,
                                           const ruda_tensor *offsets, const ruda_tensor *out, unsigned flags);
RUDA_API ruda_status ruda_segmented_scan(ruda_stream *stream, ruda_op op, const ruda_tensor *in,
                                         const ruda_tensor *offsets, const ruda_tensor *out, unsigned flags);

/* The k largest along `axis`, sorted, where k is the outputs' length there. Ties go to the lowest index, and NaN is
 * the largest value. */
RUDA_API ruda_status ruda_topk(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values,
                               const ruda_tensor *indices, int axis, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
