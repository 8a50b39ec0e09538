/* librudacomm: all-reduce across several devices, and sums and scans of tensors that they share. See ruda(3).
 *
 * NVIDIA devices go through NCCL and AMD devices through RCCL, which are opened when first needed. CPU devices go
 * through MPI: see ruda/comm_mpi.h. */
#ifndef RUDA_COMM_H
#define RUDA_COMM_H

#include <ruda/std.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One device's place in a set of ranks. One thread at a time may use it. Destroy it before closing its device. */
typedef struct ruda_comm ruda_comm;

/* A rank for each of this process's `count` GPUs, into out[0..count). */
RUDA_API ruda_status ruda_comm_create_all(ruda_device *const *devices, int count, ruda_comm **out);

/* How ranks in different processes reach each other. The functions return 0 on success. */
typedef struct ruda_transport {
    int32_t rank, ranks;
    intptr_t context;
    /* From rank 0. GPUs use it once, to meet. */
    int (*broadcast)(intptr_t context, void *data, int bytes);
    /* In place, for CPU devices only. `dtype` is an integer, RUDA_F32 or RUDA_F64, and `op` is never RUDA_MEAN. */
    int (*all_reduce)(intptr_t context, void *data, int count, ruda_dtype dtype, ruda_op op);
} ruda_transport;

/* Every rank calls this, with a device of the same kind. */
RUDA_API ruda_status ruda_comm_create(ruda_device *device, const ruda_transport *transport, ruda_comm **out);
RUDA_API void ruda_comm_destroy(ruda_comm *comm);

RUDA_API int ruda_comm_rank(const ruda_comm *comm);
RUDA_API int ruda_comm_ranks(const ruda_comm *comm);

/* Combines `src` of all ranks, element by element, into `dst` of each, in stream order. `dst` may be `src`.
 * `op` is RUDA_SUM, RUDA_PROD, RUDA_MIN, RUDA_MAX or, for floats, RUDA_MEAN. */
RUDA_API ruda_status ruda_all_reduce(ruda_stream *stream, ruda_comm *comm, ruda_op op, void *dst, const void *src,
                                     size_t count, ruda_dtype dtype);

/* Each rank's `in` is its part of a tensor that was cut along `axis`, in the order of the ranks; a part may be empty.
 * The sum gives every rank the whole result, and the scan gives each its part of the running sums. Axes, dtypes and
 * flags are those of ruda_reduce and ruda_scan with RUDA_SUM, but `out` is not bool. Each rank needs its own thread,
 * outside any group. Only the sum takes RUDA_SAME_BITS: it then waits for the stream, to learn the parts' lengths. */
RUDA_API ruda_status ruda_sharded_sum(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in,
                                      const ruda_tensor *out, int axis, unsigned flags);
RUDA_API ruda_status ruda_sharded_scan(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in,
                                       const ruda_tensor *out, int axis, unsigned flags);

/* A thread that calls for several ranks puts those calls between these two, with any one of the ranks. */
RUDA_API ruda_status ruda_comm_group_begin(ruda_comm *comm);
RUDA_API ruda_status ruda_comm_group_end(ruda_comm *comm);

#ifdef __cplusplus
}
#endif

#endif
