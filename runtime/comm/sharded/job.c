#include "job.h"
#include "carry.h"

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

ruda_status job_bring(const Job *job, ruda_tensor carry, ruda_tensor out, bool adds) {
    Bring bring = dtypes[out.dtype].bring;
    carry.dtype = dtypes[out.dtype].total_as;
    out.dtype = dtypes[out.dtype].out_as;
    return bring(job->stream, &carry, &out, adds);
}

ruda_status job_check(const Job *job, const char *function, unsigned known_flags) {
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

ruda_status job_with_rows(Job *job, size_t rows, ruda_status (*work)(const Job *job)) {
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

ruda_status job_all_reduce_rows(const Job *job, size_t rows) {
    void *data = job->totals.data;
    return ruda_all_reduce(job->stream, job->comm, RUDA_SUM, data, data, rows * job->count, job->totals.dtype);
}

size_t job_row_bytes(const Job *job) {
    return job->count * ruda_dtype_size(job->totals.dtype);
}

ruda_tensor job_row(const Job *job, int index) {
    ruda_tensor totals = job->totals;
    if (totals.data)
        totals.data = (char *)totals.data + ((size_t)index * job_row_bytes(job));
    return totals;
}

ruda_status job_resolve_axis(Job *job) {
    int rank = job->out->rank;
    if (job->axis < -rank || job->axis >= rank)
        return refuse(job->stream, "Axis %d is out of range for rank %d.", job->axis, rank);
    job->axis += job->axis < 0 ? rank : 0;
    return RUDA_OK;
}
