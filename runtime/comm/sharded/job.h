// One rank's call of a sharded sum or scan, and its table of totals, which an all-reduce fills in.
#pragma once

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
    ruda_tensor totals;  // contiguous, and the first of the rows
    size_t count;        // of its elements
    const int64_t *ends; // of each rank's part, with RUDA_SAME_BITS
} Job;

// The rest is checked by the calls that do the work.
ruda_status job_check(const Job *job, const char *function, unsigned known_flags);
ruda_status job_resolve_axis(Job *job);

// Runs `work` with room for `rows` tensors of the shape that `totals` has.
ruda_status job_with_rows(Job *job, size_t rows, ruda_status (*work)(const Job *job));
size_t job_row_bytes(const Job *job);
ruda_tensor job_row(const Job *job, int index);
ruda_status job_all_reduce_rows(const Job *job, size_t rows);

// Adds `carry` to `out`, or else stores it there.
ruda_status job_bring(const Job *job, ruda_tensor carry, ruda_tensor out, bool adds);

// same_bits.c
ruda_status sum_with_same_bits(Job *job);
