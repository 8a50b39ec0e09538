// Communicators, the checks of an all-reduce, and its course on the CPU.
#include "comm.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define refuse(stream, ...) ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static bool is_cpu(ruda_device *device) {
    return strcmp(ruda_device_describe(device)->target, "cpu") == 0;
}

static ruda_status new_comm(ruda_device *device, const ruda_transport *transport, ruda_comm **out) {
    *out = malloc(sizeof **out);
    if (!*out)
        return ruda_stream_fail(NULL, RUDA_ERROR_OUT_OF_MEMORY, "The host is out of memory.");
    **out = (ruda_comm){.device = device, .transport = *transport};
    return RUDA_OK;
}

void ruda_comm_destroy(ruda_comm *comm) {
    if (comm && comm->native)
        ruda_nccl_leave(comm);
    free(comm);
}

static ruda_status keep_if_ok(ruda_status status, ruda_comm **comms, int count) {
    for (int i = 0; i < count && status != RUDA_OK; i++) {
        ruda_comm_destroy(comms[i]);
        comms[i] = NULL;
    }
    return status;
}

ruda_status ruda_comm_create(ruda_device *device, const ruda_transport *transport, ruda_comm **out) {
    if (!device || !transport || !out)
        return refuse(NULL, "An argument of ruda_comm_create is NULL.");
    *out = NULL;
    if (transport->rank < 0 || transport->rank >= transport->ranks)
        return refuse(NULL, "There is no rank %d among %d.", transport->rank, transport->ranks);
    bool cpu = is_cpu(device);
    if (cpu ? !transport->all_reduce : !transport->broadcast)
        return refuse(NULL, "The transport has no `%s`, which %s needs.", cpu ? "all_reduce" : "broadcast",
                      ruda_device_describe(device)->name);
    ruda_status status = new_comm(device, transport, out);
    if (status == RUDA_OK && !cpu)
        status = ruda_nccl_join(*out);
    return keep_if_ok(status, out, 1);
}

static ruda_status check_member(ruda_device *const *devices, int rank) {
    if (!devices[rank])
        return refuse(NULL, "The device of rank %d is NULL.", rank);
    const char *name = ruda_device_describe(devices[rank])->name;
    if (is_cpu(devices[rank]))
        return ruda_stream_fail(NULL, RUDA_ERROR_UNSUPPORTED,
                                "Ranks on the CPU are processes: use ruda_comm_from_mpi.");
    for (int earlier = 0; earlier < rank; earlier++) {
        const char *other = ruda_device_describe(devices[earlier])->name;
        if (strcmp(name, other) == 0 || strncmp(name, other, strcspn(name, ":")) != 0)
            return refuse(NULL, "Ranks need different devices of one vendor, but two are %s and %s.", other, name);
    }
    return RUDA_OK;
}

ruda_status ruda_comm_create_all(ruda_device *const *devices, int count, ruda_comm **out) {
    if (!devices || !out || count < 1)
        return refuse(NULL, "ruda_comm_create_all needs at least one device, and room for its result.");
    ruda_status status = RUDA_OK;
    for (int rank = 0; rank < count; rank++) {
        out[rank] = NULL;
        if (status == RUDA_OK)
            status = check_member(devices, rank);
        if (status == RUDA_OK)
            status = new_comm(devices[rank], &(ruda_transport){.rank = rank, .ranks = count}, &out[rank]);
    }
    if (status == RUDA_OK)
        status = ruda_nccl_join_all(out, count);
    return keep_if_ok(status, out, count);
}

int ruda_comm_rank(const ruda_comm *comm) {
    return comm ? comm->transport.rank : -1;
}

int ruda_comm_ranks(const ruda_comm *comm) {
    return comm ? comm->transport.ranks : 0;
}

static bool is_integer(ruda_dtype dtype) {
    return dtype >= RUDA_I8 && dtype <= RUDA_U64;
}

static ruda_status check_buffers(const Reduction *reduction) {
    size_t size = ruda_dtype_size(reduction->dtype), bytes;
    uintptr_t dst = (uintptr_t)reduction->dst, src = (uintptr_t)reduction->src;
    if (__builtin_mul_overflow(reduction->count, size, &bytes))
        return refuse(reduction->stream, "An all-reduce of %zu elements is too large.", reduction->count);
    if (bytes && (!dst || !src || (dst | src) % size))
        return refuse(reduction->stream, "A buffer of the all-reduce is NULL or misaligned.");
    if (dst != src && (dst < src ? src - dst : dst - src) < bytes)
        return refuse(reduction->stream,
                      "The buffers of an all-reduce may be the same, but may not overlap otherwise.");
    return RUDA_OK;
}

static ruda_status check(const Reduction *reduction) {
    ruda_stream *stream = reduction->stream;
    if (!stream || !reduction->comm)
        return refuse(stream, "The stream or the communicator of an all-reduce is NULL.");
    if (ruda_stream_device(stream) != reduction->comm->device)
        return refuse(stream, "The stream belongs to another device than the communicator.");
    if (reduction->op < RUDA_SUM || reduction->op > RUDA_MAX)
        return refuse(stream, "An all-reduce takes a sum, product, mean, min or max, not operation %d.", reduction->op);
    if (reduction->op == RUDA_MEAN && is_integer(reduction->dtype))
        return refuse(stream, "An all-reduce takes no mean of integers.");
    return check_buffers(reduction);
}

static void divide(const Reduction *reduction, int ranks) {
    for (size_t i = 0; i < reduction->count; i++) {
        if (reduction->dtype == RUDA_F32)
            ((float *)reduction->dst)[i] /= (float)ranks;
        else
            ((double *)reduction->dst)[i] /= ranks;
    }
}

// MPI counts in `int`, and has no mean.
static ruda_status reduce_on_cpu(const Reduction *reduction) {
    enum { LARGEST_PART = 1 << 27 };
    const ruda_transport *transport = &reduction->comm->transport;
    ruda_dtype dtype = reduction->dtype;
    if (!is_integer(dtype) && dtype != RUDA_F32 && dtype != RUDA_F64)
        return ruda_stream_fail(reduction->stream, RUDA_ERROR_UNSUPPORTED, "MPI cannot reduce elements that are %s.",
                                ruda_dtype_name(dtype));
    size_t size = ruda_dtype_size(dtype), count = reduction->count;
    ruda_status status = ruda_copy(reduction->stream, reduction->dst, reduction->src, count * size);
    ruda_op op = reduction->op == RUDA_MEAN ? RUDA_SUM : reduction->op;
    for (size_t done = 0; done < count && status == RUDA_OK; done += LARGEST_PART) {
        int part = count - done < LARGEST_PART ? (int)(count - done) : LARGEST_PART;
        int result = transport->all_reduce(transport->context, (char *)reduction->dst + done * size, part, dtype, op);
        if (result)
            status = ruda_stream_fail(reduction->stream, RUDA_ERROR_DRIVER,
                                      "The transport's all-reduce failed with error %d.", result);
    }
    if (status == RUDA_OK && reduction->op == RUDA_MEAN)
        divide(reduction, transport->ranks);
    return status;
}

ruda_status ruda_all_reduce(ruda_stream *stream, ruda_comm *comm, ruda_op op, void *dst, const void *src, size_t count,
                            ruda_dtype dtype) {
    Reduction reduction = {stream, comm, op, dst, src, count, dtype};
    ruda_status status = check(&reduction);
    if (status != RUDA_OK)
        return status;
    return comm->native ? ruda_nccl_reduce(&reduction) : reduce_on_cpu(&reduction);
}
