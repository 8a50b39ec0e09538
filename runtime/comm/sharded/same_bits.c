// The sharded sum with RUDA_SAME_BITS. Each part is cut into the largest subtrees of the whole sum, and the table has a
// row for each.
#include "job.h"

#include <stdlib.h>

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
    ruda_tensor leaves = *job->in, total = job_row(job, index);
    int64_t skipped = subtree.first - (job->ends[subtree.rank] - leaves.shape[job->axis]);
    if (job->count > 0)
        leaves.data =
            (char *)leaves.data + (skipped * leaves.strides[job->axis] * (int64_t)ruda_dtype_size(leaves.dtype));
    leaves.shape[job->axis] = subtree.len;
    return ruda_reduce(job->stream, RUDA_SUM, &leaves, &total, job->axis, RUDA_SAME_BITS);
}

static ruda_status add_row(const Job *job, int from, int to) {
    return job_bring(job, job_row(job, from), job_row(job, to), true);
}

// Adds up the rows as the whole sum's tree does, into the first.
static ruda_status join_subtrees(const Job *job) {
    int open[64] = {0}, depth = 0, index = 0;
    for (Subtree subtree = {0}; next_subtree(job, &subtree); index++) {
        open[depth++] = index;
        for (int64_t len = subtree.len; depth > 1 && subtree.first & len; len *= 2, depth--)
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
    TRY(ruda_fill(job->stream, job->totals.data, 0, rows * job_row_bytes(job)));
    int index = 0;
    for (Subtree subtree = {0}; next_subtree(job, &subtree); index++)
        if (subtree.rank == ruda_comm_rank(job->comm))
            TRY(sum_subtree(job, subtree, index));
    TRY(job_all_reduce_rows(job, rows));
    TRY(join_subtrees(job));
    return job_bring(job, job->totals, *job->out, false);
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

ruda_status sum_with_same_bits(Job *job) {
    if (job->axis >= RUDA_ALL_AXES && job->out->rank != 1)
        return refuse(job->stream, "With RUDA_SAME_BITS, ruda_sharded_sum takes only the axis that was cut.");
    job->axis = job->axis == RUDA_ALL_AXES || job->axis == RUDA_AXES_OF_OUT ? 0 : job->axis;
    TRY(job_resolve_axis(job));
    TRY(job_with_rows(job, 1, check_empty_sum));
    int64_t *ends = calloc((size_t)ruda_comm_ranks(job->comm), sizeof *ends);
    if (!ends)
        return ruda_stream_fail(job->stream, RUDA_ERROR_OUT_OF_MEMORY, "The host is out of memory.");
    job->ends = ends;
    ruda_status status = find_ends(job, ends);
    if (status == RUDA_OK)
        status = job_with_rows(job, count_rows(job), sum_subtrees);
    free(ends);
    return status;
}
