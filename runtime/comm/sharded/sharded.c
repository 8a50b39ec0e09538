// The sum and the scan of a tensor whose parts lie on several ranks.
//
// Each rank first sums its own part, into a dtype of at least 32 bits. A sum then all-reduces those totals. For a scan
// they form a table with a row for each rank, which an all-reduce fills in since the other rows are zeros; a rank adds
// the rows before its own to its own scan.
//
// With RUDA_SAME_BITS a part is cut into the largest subtrees of the whole sum, and the table has a row for each.
#include "carry.h"
#include "comm/comm.h"
#include "try.h"

#include <stdbool.h>
#include <stdlib.h>

#define refuse(stream, ...) ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

typedef struct Job {
    ruda_stream *stream;
    ruda_comm *comm;
    const ruda_tensor *in, *out;
    int axis;
    unsigned flags;
    ruda_tensor totals;  // contiguous, and the first of the rows
    size_t count;        // of its elements
    const int64_t *ends; // of each rank's part, with RUDA_SAME_BITS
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

static size_t row_bytes(const Job *job) {
    return job->count * ruda_dtype_size(job->totals.dtype);
}

static ruda_tensor row(const Job *job, int index) {
    ruda_tensor totals = job->totals;
    if (totals.data)
        totals.data = (char *)totals.data + ((size_t)index * row_bytes(job));
    return totals;
}

static ruda_status resolve_axis(Job *job) {
    int rank = job->out->rank;
    if (job->axis < -rank || job->axis >= rank)
        return refuse(job->stream, "Axis %d is out of range for rank %d.", job->axis, rank);
    job->axis += job->axis < 0 ? rank : 0;
    return RUDA_OK;
}

// ---- The sum with RUDA_SAME_BITS

// The leaves from `first` on, which are a power of two and all on one rank.
typedef struct {
    int64_t first, len;
    int rank;
} Subtree;

// Moves on to the next, from {0}. Says whether there is one.
static bool next_subtree(const Job *job, Subtree *subtree) {
    subtree->first += subtree->len;
    while (subtree->rank < ruda_comm_ranks(job->comm) && job->ends[subtree->rank] == subtree->first)
        subtree->rank++;
    if (subtree->rank == ruda_comm_ranks(job->comm))
        return false;
    subtree->len = 1;
    while (subtree->first % (2 * subtree->len) == 0 && subtree->len <= (job->ends[subtree->rank] - subtree->first) / 2)
        subtree->len *= 2;
    return true;
}

static ruda_status sum_subtree(const Job *job, Subtree subtree, int index) {
    ruda_tensor leaves = *job->in, total = row(job, index);
    int64_t skipped = subtree.first - (job->ends[subtree.rank] - leaves.shape[job->axis]);
    if (job->count > 0)
        leaves.data =
            (char *)leaves.data + (skipped * leaves.strides[job->axis] * (int64_t)ruda_dtype_size(leaves.dtype));
    leaves.shape[job->axis] = subtree.len;
    return ruda_reduce(job->stream, RUDA_SUM, &leaves, &total, job->axis, RUDA_SAME_BITS);
}

static ruda_status add_row(const Job *job, int from, int to) {
    ruda_tensor term = row(job, from), total = row(job, to);
    return dtypes[total.dtype].bring(job->stream, &term, &total, true);
}

// Adds up the rows as the whole sum's tree does, into the first.
static ruda_status join_subtrees(const Job *job) {
    int open[64] = {0}, depth = 0, index = 0;
    for (Subtree subtree = {0}; next_subtree(job, &subtree); index++) {
        open[depth++] = index;
        for (int64_t len = subtree.len; subtree.first & len; len *= 2, depth--)
            TRY(add_row(job, open[depth - 1], open[depth - 2]));
    }
    for (; depth > 1; depth--)
        TRY(add_row(job, open[depth - 1], open[depth - 2]));
    return RUDA_OK;
}

// There is always one, which stays zero if the sum is empty.
static size_t count_rows(const Job *job) {
    size_t rows = 0;
    for (Subtree subtree = {0}; next_subtree(job, &subtree);)
        rows++;
    return rows > 0 ? rows : 1;
}

// A sum starts at +0, so no total is -0, and adding the other ranks' zeros changes none.
static ruda_status sum_subtrees(const Job *job) {
    size_t rows = count_rows(job);
    TRY(ruda_fill(job->stream, job->totals.data, 0, rows * row_bytes(job)));
    int index = 0;
    for (Subtree subtree = {0}; next_subtree(job, &subtree); index++)
        if (subtree.rank == ruda_comm_rank(job->comm))
            TRY(sum_subtree(job, subtree, index));
    TRY(all_reduce_rows(job, rows));
    TRY(join_subtrees(job));
    return bring(job, job->totals, false);
}

static ruda_status share_ends(const Job *job, void *on_device, int64_t *ends) {
    size_t ranks = (size_t)ruda_comm_ranks(job->comm);
    for (size_t rank = (size_t)ruda_comm_rank(job->comm); rank < ranks; rank++)
        ends[rank] = job->in->shape[job->axis];
    TRY(ruda_upload(job->stream, on_device, ends, ranks * sizeof *ends));
    TRY(ruda_all_reduce(job->stream, job->comm, RUDA_SUM, on_device, on_device, ranks, RUDA_I64));
    return ruda_download(job->stream, ends, on_device, ranks * sizeof *ends);
}

static ruda_status find_ends(const Job *job, int64_t *ends) {
    void *on_device;
    TRY(ruda_alloc(job->stream, (size_t)ruda_comm_ranks(job->comm) * sizeof *ends, &on_device));
    ruda_status status = share_ends(job, on_device, ends), freed = ruda_free(job->stream, on_device);
    return status == RUDA_OK ? freed : status;
}

// A rank with no elements makes no call that would check its tensors, so this has one do so.
static ruda_status check_empty_sum(const Job *job) {
    ruda_tensor none = *job->in;
    if (none.rank != job->out->rank || none.shape[job->axis] < 0)
        return refuse(job->stream, "in must have the rank of out, and no negative length.");
    none.shape[job->axis] = 0;
    return ruda_reduce(job->stream, RUDA_SUM, &none, &job->totals, job->axis, 0);
}

static ruda_status sum_with_same_bits(Job *job) {
    if (job->axis >= RUDA_ALL_AXES && job->out->rank != 1)
        return refuse(job->stream, "With RUDA_SAME_BITS, ruda_sharded_sum takes only the axis that was cut.");
    job->axis = job->axis == RUDA_ALL_AXES || job->axis == RUDA_AXES_OF_OUT ? 0 : job->axis;
    TRY(resolve_axis(job));
    TRY(with_rows(job, 1, check_empty_sum));
    int64_t *ends = calloc((size_t)ruda_comm_ranks(job->comm), sizeof *ends);
    if (!ends)
        return ruda_stream_fail(job->stream, RUDA_ERROR_OUT_OF_MEMORY, "The host is out of memory.");
    job->ends = ends;
    ruda_status status = find_ends(job, ends);
    if (status == RUDA_OK)
        status = with_rows(job, count_rows(job), sum_subtrees);
    free(ends);
    return status;
}

ruda_status ruda_sharded_sum(ruda_stream *stream, ruda_comm *comm, const ruda_tensor *in, const ruda_tensor *out,
                             int axis, unsigned flags) {
    Job job = {stream, comm, in, out, axis, flags, .count = 0};
    TRY(check(&job, "ruda_sharded_sum", RUDA_SAME_BITS));
    job.totals = *out;
    return flags && out->dtype >= RUDA_F16 ? sum_with_same_bits(&job) : with_rows(&job, 1, sum);
}

// ---- The scan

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
    TRY(resolve_axis(&job));
    job.totals = *out;
    job.totals.shape[job.axis] = 1;
    return with_rows(&job, (size_t)ruda_comm_ranks(comm) + 1, scan);
}
