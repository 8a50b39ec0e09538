// The sum and the scan of a tensor whose parts lie on several ranks.
//
// Each rank first sums its own part, into a dtype of at least 32 bits. A sum then all-reduces those totals. For a scan
// they form a table with a row for each rank, which an all-reduce fills in since the other rows are zeros; a rank adds
// the rows before its own to its own scan.
#include "job.h"

static ruda_status sum(const Job *job) {
    TRY(ruda_reduce(job->stream, RUDA_SUM, job->in, &job->totals, job->axis, 0));
    TRY(job_all_reduce_rows(job, 1));
    return job_bring(job, job->totals, *job->out, false);
}

ruda_status ruda_sharded_sum(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in, const ruda_tensor *out,
                             int axis, unsigned flags) {
    Job job = {stream, comm, in, out, axis, flags, .count = 0};
    TRY(job_check(&job, "ruda_sharded_sum", RUDA_SAME_BITS));
    job.totals = *out;
    return flags && out->dtype >= RUDA_F16 ? sum_with_same_bits(&job) : job_with_rows(&job, 1, sum);
}

// The sum of `count` rows of the table goes into the spare row after it, and from there to every place along the axis.
static ruda_status add_rows(const Job *job, int first, int count) {
    ruda_tensor carry = job_row(job, ruda_comm_ranks(job->comm)), rows = job_row(job, first);
    rows.shape[job->axis] = count;
    rows.strides[job->axis] = (int64_t)job->count;
    TRY(ruda_reduce(job->stream, RUDA_SUM, &rows, &carry, job->axis, 0));
    carry.shape[job->axis] = job->out->shape[job->axis];
    carry.strides[job->axis] = 0;
    return job_bring(job, carry, *job->out, true);
}

static ruda_status scan(const Job *job) {
    int rank = ruda_comm_rank(job->comm), ranks = ruda_comm_ranks(job->comm);
    ruda_tensor mine = job_row(job, rank);
    TRY(ruda_fill(job->stream, job->totals.data, 0, (size_t)ranks * job_row_bytes(job)));
    TRY(ruda_reduce(job->stream, RUDA_SUM, job->in, &mine, job->axis, 0));
    TRY(job_all_reduce_rows(job, (size_t)ranks));
    TRY(ruda_scan(job->stream, RUDA_SUM, job->in, job->out, job->axis, job->flags));
    bool is_reverse = job->flags & RUDA_SCAN_REVERSE;
    int before = is_reverse ? ranks - 1 - rank : rank;
    return before ? add_rows(job, is_reverse ? rank + 1 : 0, before) : RUDA_OK;
}

ruda_status ruda_sharded_scan(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in, const ruda_tensor *out,
                              int axis, unsigned flags) {
    Job job = {stream, comm, in, out, axis, flags, .count = 0};
    TRY(job_check(&job, "ruda_sharded_scan", RUDA_SCAN_EXCLUSIVE | RUDA_SCAN_REVERSE));
    TRY(job_resolve_axis(&job));
    job.totals = *out;
    job.totals.shape[job.axis] = 1;
    return job_with_rows(&job, (size_t)ruda_comm_ranks(comm) + 1, scan);
}
