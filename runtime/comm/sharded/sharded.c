// The sum and the scan of a tensor whose parts lie on several ranks.
//
// Each rank first sums its own part, into a dtype of at least 32 bits. A sum then all-reduces those totals. For a scan
// they form a table with a row for each rank, which an all-reduce fills in since the other rows are zeros; a rank adds
// the rows before its own to its own scan.
#include "carry.h"
#include "comm/comm.h"
#include "try.h"

#include <stdbool.h>

#define refuse(stream, ...) ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

typedef struct Job {
    ruda_stream *stream;
    ruda_comm *comm;
    const ruda_tensor *in, *out;
    int axis;
    unsigned flags;
    ruda_tensor totals; // contiguous, and the first of the rows
    size_t count;       // of its elements
} Job;

typedef ruda_status (*Bring)(ruda_stream *stream, const ruda_tensor *carry, const ruda_tensor *out, bool adds);

// By the dtype of `out`. The kernels take signed integers as unsigned ones.
static const struct {
    ruda_dtype total, total_as, out_as;
    Bring bring;
} dtypes[] = {
    [RUDA_I8] = {RUDA_I64, RUDA_U64, RUDA_U8, carry_into_8},
    [RUDA_U8] = {RUDA_U64, RUDA_U64, RUDA_U8, carry_into_8},
    [RUDA_I16] = {RUDA_I64, RUDA_U64, RUDA_U16, carry_into_16},
    [RUDA_U16] = {RUDA_U64, RUDA_U64, RUDA_U16, carry_into_16},
    [RUDA_I32] = {RUDA_I32, RUDA_U32, RUDA_U32, carry_into_32},
    [RUDA_U32] = {RUDA_U32, RUDA_U32, RUDA_U32, carry_into_32},
    [RUDA_I64] = {RUDA_I64, RUDA_U64, RUDA_U64, carry_into_64},
    [RUDA_U64] = {RUDA_U64, RUDA_U64, RUDA_U64, carry_into_64},
    [RUDA_F16] = {RUDA_F32, RUDA_F32, RUDA_F16, carry_into_f16},
    [RUDA_BF16] = {RUDA_F32, RUDA_F32, RUDA_BF16, carry_into_bf16},
    [RUDA_F32] = {RUDA_F32, RUDA_F32, RUDA_F32, carry_into_f32},
    [RUDA_F64] = {RUDA_F64, RUDA_F64, RUDA_F64, carry_into_f64},
};

static ruda_status bring(const Job *job, ruda_tensor carry, bool adds) {
    ruda_tensor out = *job->out;
    carry.dtype = dtypes[out.dtype].total_as;
    out.dtype = dtypes[out.dtype].out_as;
    return dtypes[job->out->dtype].bring(job->stream, &carry, &out, adds);
}

// The rest is checked by the calls that do the work.
static ruda_status check(const Job *job, const char *function, unsigned known_flags) {
    ruda_stream *stream = job->stream;
    if (!stream || !job->comm || !job->in || !job->out)
        return refuse(stream, "An argument of %s is NULL.", function);
    if (job->flags & ~known_flags)
        return refuse(stream, "%s does not know the flags %#x.", function, job->flags & ~known_flags);
    if (ruda_nccl_is_in_group())
        return refuse(stream, "%s cannot be called within a group: give each rank a thread.", function);
    ruda_dtype in = job->in->dtype, out = job->out->dtype;
    if (out < RUDA_I8 || out > RUDA_F64)
        return ruda_stream_fail(stream, RUDA_ERROR_UNSUPPORTED, "%s gives integers and floats, but out has dtype %s.",
                                function, ruda_dtype_name(out));
    if (dtypes[out].total != out && in != out)
        return refuse(stream, "A sum of %s cannot go into %s.", ruda_dtype_name(in), ruda_dtype_name(out));
    if (job->out->rank < 0 || job->out->rank > RUDA_MAX_RANK)
        return refuse(stream, "out has rank %d, but the limit is %d.", job->out->rank, RUDA_MAX_RANK);
    return RUDA_OK;
}

// Runs `work` with room for `rows` tensors of the shape that `totals` has.
static ruda_status with_rows(Job *job, size_t rows, ruda_status (*work)(const Job *job)) {
    ruda_tensor *totals = &job->totals;
    totals->dtype = dtypes[job->out->dtype].total;
    bool is_wrong = false;
    job->count = 1;
    for (int axis = totals->rank - 1; axis >= 0; axis--) {
        totals->strides[axis] = (int64_t)job->count;
        is_wrong |= __builtin_mul_overflow(job->count, totals->shape[axis], &job->count);
    }
    size_t bytes;
    if (is_wrong || __builtin_mul_overflow(job->count, rows * ruda_dtype_size(totals->dtype), &bytes))
        return refuse(job->stream, "A length of out is negative, or too large.");
    TRY(ruda_alloc(job->stream, bytes, &totals->data));
    ruda_status status = work(job);
    ruda_status freed = ruda_free(job->stream, totals->data);
    return status == RUDA_OK ? freed : status;
}

static ruda_status all_reduce_rows(const Job *job, size_t rows) {
    void *data = job->totals.data;
    return ruda_all_reduce(job->stream, job->comm, RUDA_SUM, data, data, rows * job->count, job->totals.dtype);
}

static ruda_status sum(const Job *job) {
    TRY(ruda_reduce(job->stream, RUDA_SUM, job->in, &job->totals, job->axis, 0));
    TRY(all_reduce_rows(job, 1));
    return bring(job, job->totals, false);
}

ruda_status ruda_sharded_sum(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in, const ruda_tensor *out,
                             int axis, unsigned flags) {
    Job job = {stream, comm, in, out, axis, flags, .count = 0};
    TRY(check(&job, "ruda_sharded_sum", 0));
    job.totals = *out;
    return with_rows(&job, 1, sum);
}

static size_t row_bytes(const Job *job) {
    return job->count * ruda_dtype_size(job->totals.dtype);
}

static ruda_tensor row(const Job *job, int index) {
    ruda_tensor totals = job->totals;
    if (totals.data)
        totals.data = (char *)totals.data + ((size_t)index * row_bytes(job));
    return totals;
}

// The sum of `count` rows of the table goes into the spare row after it, and from there to every place along the axis.
static ruda_status add_rows(const Job *job, int first, int count) {
    ruda_tensor carry = row(job, ruda_comm_ranks(job->comm)), rows = row(job, first);
    rows.shape[job->axis] = count;
    rows.strides[job->axis] = (int64_t)job->count;
    TRY(ruda_reduce(job->stream, RUDA_SUM, &rows, &carry, job->axis, 0));
    carry.shape[job->axis] = job->out->shape[job->axis];
    carry.strides[job->axis] = 0;
    return bring(job, carry, true);
}

static ruda_status scan(const Job *job) {
    int rank = ruda_comm_rank(job->comm), ranks = ruda_comm_ranks(job->comm);
    ruda_tensor mine = row(job, rank);
    TRY(ruda_fill(job->stream, job->totals.data, 0, (size_t)ranks * row_bytes(job)));
    TRY(ruda_reduce(job->stream, RUDA_SUM, job->in, &mine, job->axis, 0));
    TRY(all_reduce_rows(job, (size_t)ranks));
    TRY(ruda_scan(job->stream, RUDA_SUM, job->in, job->out, job->axis, job->flags));
    bool is_reverse = job->flags & RUDA_SCAN_REVERSE;
    int before = is_reverse ? ranks - 1 - rank : rank;
    return before ? add_rows(job, is_reverse ? rank + 1 : 0, before) : RUDA_OK;
}

ruda_status ruda_sharded_scan(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in, const ruda_tensor *out,
                              int axis, unsigned flags) {
    Job job = {stream, comm, in, out, axis, flags, .count = 0};
    TRY(check(&job, "ruda_sharded_scan", RUDA_SCAN_EXCLUSIVE | RUDA_SCAN_REVERSE));
    if (axis < -out->rank || axis >= out->rank)
        return refuse(stream, "Axis %d is out of range for rank %d.", axis, out->rank);
    job.axis = axis < 0 ? axis + out->rank : axis;
    job.totals = *out;
    job.totals.shape[job.axis] = 1;
    return with_rows(&job, (size_t)ruda_comm_ranks(comm) + 1, scan);
}
