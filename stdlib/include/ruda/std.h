/* librudastd: reductions, scans, sorts, selections, histograms, indexing, copies and random numbers over tensors.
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
    RUDA_ALL = 10,
    RUDA_REPLACE = 11 /* for updates by index: the last one wins */
};

enum {
    RUDA_ALL_AXES = 1000,   /* reduce every axis */
    RUDA_AXES_OF_OUT = 1001 /* reduce the axes on which `out` has length 1 */
};

/* A flag that a function does not know is an error. */
enum { RUDA_SCAN_EXCLUSIVE = 1, RUDA_SCAN_REVERSE = 2, RUDA_TOPK_SMALLEST = 4 };
enum { RUDA_TOPK_UNSORTED = 0x100, RUDA_SORT_DESCENDING = 0x200 };
enum { RUDA_KEYS_ARE_HEADS = 0x400, RUDA_SEARCH_RIGHT = 0x800 };

/* For reductions, scans and softmax: one order of combination, whatever the device, the batch and the layout. */
enum { RUDA_SAME_BITS = 0x1000 };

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

/* The same, where row i ends after lengths[i] elements. Indices of -1 follow those of a row that has fewer than k. */
RUDA_API ruda_status ruda_ragged_topk(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *lengths,
                                      const ruda_tensor *values, const ruda_tensor *indices, int axis, unsigned flags);

/* Place k, from 0, of the rising sort. The outputs keep `axis`, at length 1. */
RUDA_API ruda_status ruda_kth(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values,
                              const ruda_tensor *indices, uint64_t k, int axis, unsigned flags);

/* A stable sort, ranked as top-k ranks. Either output may be NULL, and `values` may be the same view as `in`. */
RUDA_API ruda_status ruda_sort(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values,
                               const ruda_tensor *indices, int axis, unsigned flags);

/* Each value goes where its key goes. `keys_out` may be NULL, and an output may be the same view as its input. */
RUDA_API ruda_status ruda_sort_pairs(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                                     const ruda_tensor *keys_out, const ruda_tensor *values_out, int axis,
                                     unsigned flags);

/* The same by the bits of integer keys from `low` up to `high`. For keys alone, both tensors of values are NULL. */
RUDA_API ruda_status ruda_sort_bits(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                                    const ruda_tensor *keys_out, const ruda_tensor *values_out, int axis, unsigned low,
                                    unsigned high, unsigned flags);

/* Sort each segment, as ruda_segmented_scan cuts them. Indices are positions in the whole input. */
RUDA_API ruda_status ruda_segmented_sort(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *offsets,
                                         const ruda_tensor *values, const ruda_tensor *indices, unsigned flags);
RUDA_API ruda_status ruda_segmented_sort_pairs(ruda_stream *stream, const ruda_tensor *keys, const ruda_tensor *values,
                                               const ruda_tensor *offsets, const ruda_tensor *keys_out,
                                               const ruda_tensor *values_out, unsigned flags);

/* The filters apply in this order. {1, 0, 1, 0} keeps every token. */
typedef struct {
    float temperature; /* 0 keeps only the likeliest token */
    uint64_t top_k;    /* 0 keeps all */
    float top_p, min_p;
} ruda_sampling;

/* Draws a token from each row of the last axis, by its f32 number in `uniform`, into the RUDA_I64 vector `tokens`. */
RUDA_API ruda_status ruda_sample(ruda_stream *stream, const ruda_tensor *logits, const ruda_tensor *uniform,
                                 const ruda_tensor *tokens, const ruda_sampling *filters, unsigned flags);

/* Compaction is stable. Inputs are read in row-major order, and outputs are vectors of stride 1. `count` is device
 * memory, and gets the number of results. `length` is NULL, or device memory that holds how many of the input's
 * elements to read: an earlier call's count. */

/* The elements whose place in the bool `mask` is true. `out` and `kept` may be the same view as `in`. */
RUDA_API ruda_status ruda_select(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *mask,
                                 const ruda_tensor *out, const int64_t *length, int64_t *count, unsigned flags);
RUDA_API ruda_status ruda_partition(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *mask,
                                    const ruda_tensor *kept, const ruda_tensor *rest, const int64_t *length,
                                    int64_t *count, unsigned flags);

/* The row-major positions of the elements that are not zero; and the first of them, or -1, into device memory. */
RUDA_API ruda_status ruda_nonzero(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices,
                                  const int64_t *length, int64_t *count, unsigned flags);
RUDA_API ruda_status ruda_find(ruda_stream *stream, const ruda_tensor *in, const int64_t *length, int64_t *index,
                               unsigned flags);

/* The first element and the length of each run of equal neighbours. `counts` may be NULL. */
RUDA_API ruda_status ruda_runs(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *values,
                               const ruda_tensor *counts, const int64_t *length, int64_t *count, unsigned flags);

/* The sum, product, least or greatest of each run of equal keys. All are vectors of stride 1; `keys_out` may be NULL.
 */
RUDA_API ruda_status ruda_reduce_by_key(ruda_stream *stream, ruda_op op, const ruda_tensor *keys, const ruda_tensor *in,
                                        const ruda_tensor *keys_out, const ruda_tensor *out, const int64_t *length,
                                        int64_t *count, unsigned flags);

/* Scans each run, from the one element of `seed` on. Either `keys` or `seed` may be NULL. */
RUDA_API ruda_status ruda_scan_by_key(ruda_stream *stream, ruda_op op, const ruda_tensor *keys, const ruda_tensor *seed,
                                      const ruda_tensor *in, const ruda_tensor *out, const int64_t *length,
                                      unsigned flags);

/* Each element less the one before it. `out` is one shorter on `axis`. */
RUDA_API ruda_status ruda_diff(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                               unsigned flags);

/* `counts` is contiguous RUDA_I64: a vector of bins, or a row of them for each channel of the input's last axis. The
 * bins are even, with NumPy's edges; or lie between rising RUDA_F64 edges; or are the integers from 0 on. */
RUDA_API ruda_status ruda_histogram(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *counts, double low,
                                    double high, const int64_t *length, unsigned flags);
RUDA_API ruda_status ruda_histogram_between(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *edges,
                                            const ruda_tensor *counts, const int64_t *length, unsigned flags);
RUDA_API ruda_status ruda_bincount(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *counts,
                                   const int64_t *length, unsigned flags);

/* Where each element would go in the rising vector `table`, into contiguous RUDA_I64. */
RUDA_API ruda_status ruda_searchsorted(ruda_stream *stream, const ruda_tensor *table, const ruda_tensor *in,
                                       const ruda_tensor *out, unsigned flags);

/* Indices are RUDA_I32 or RUDA_I64. A negative one counts from the end, and one out of range is a kernel fault.
 * These two are NumPy's take and take_along_axis. */
RUDA_API ruda_status ruda_take(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices,
                               const ruda_tensor *out, int axis, unsigned flags);
RUDA_API ruda_status ruda_gather(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *indices,
                                 const ruda_tensor *out, int axis, unsigned flags);

/* Combine `updates` into the elements of `x` that ruda_take would read, or for ruda_scatter that ruda_gather would.
 * `op` is RUDA_SUM, RUDA_PROD, RUDA_MIN, RUDA_MAX or RUDA_REPLACE. Duplicates give the same bits on every run. */
RUDA_API ruda_status ruda_index_add(ruda_stream *stream, const ruda_tensor *x, const ruda_tensor *indices,
                                    const ruda_tensor *updates, int axis, unsigned flags);
RUDA_API ruda_status ruda_index_update(ruda_stream *stream, ruda_op op, const ruda_tensor *x,
                                       const ruda_tensor *indices, const ruda_tensor *updates, int axis,
                                       unsigned flags);
RUDA_API ruda_status ruda_scatter(ruda_stream *stream, ruda_op op, const ruda_tensor *x, const ruda_tensor *indices,
                                  const ruda_tensor *updates, int axis, unsigned flags);

/* Between any layouts and dtypes; `in` is broadcast. `value` is one element of out's dtype, in the host's memory. */
RUDA_API ruda_status ruda_copy_tensor(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out,
                                      unsigned flags);
RUDA_API ruda_status ruda_fill_tensor(ruda_stream *stream, const ruda_tensor *out, const void *value, unsigned flags);

/* Of floats. `out` has the shape and dtype of `in`, and may be the same view. */
RUDA_API ruda_status ruda_softmax(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                                  unsigned flags);
RUDA_API ruda_status ruda_log_softmax(ruda_stream *stream, const ruda_tensor *in, const ruda_tensor *out, int axis,
                                      unsigned flags);

/* Fill contiguous `out` from one of a seed's sequences of Philox 4x32-10, with the same values on every device:
 * floats in [0, 1); floats of mean 0 and deviation 1; integers from `low` to `high`, both included. */
RUDA_API ruda_status ruda_random_uniform(ruda_stream *stream, uint64_t seed, uint64_t sequence, const ruda_tensor *out,
                                         unsigned flags);
RUDA_API ruda_status ruda_random_normal(ruda_stream *stream, uint64_t seed, uint64_t sequence, const ruda_tensor *out,
                                        unsigned flags);
RUDA_API ruda_status ruda_random_integers(ruda_stream *stream, uint64_t seed, uint64_t sequence, int64_t low,
                                          int64_t high, const ruda_tensor *out, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
