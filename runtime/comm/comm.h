// What the files of librudacomm share. The library uses libruda as any program would.
#ifndef RUDA_COMM_INTERNAL_H
#define RUDA_COMM_INTERNAL_H

#include <ruda/comm.h>
#include <ruda/module.h>
#include <stdbool.h>

typedef struct NcclId {
    char bytes[128];
} NcclId;

// The functions of nccl.h, which RCCL has under the same names.
typedef struct Nccl {
    const char *(*error_string)(int result);
    int (*new_id)(NcclId *id);
    int (*init_rank)(void **comm, int ranks, NcclId id, int rank);
    int (*init_all)(void **comms, int count, const int *ordinals);
    int (*destroy)(void *comm);
    int (*all_reduce)(const void *src, void *dst, size_t count, int dtype, int op, void *comm, void *stream);
    int (*group_start)(void);
    int (*group_end)(void);
    const char *title;
} Nccl;

struct ruda_comm {
    ruda_device *device;
    ruda_transport transport;
    Nccl nccl;
    void *native; // NULL on the CPU
};

typedef struct Reduction {
    ruda_stream *stream;
    ruda_comm *comm;
    ruda_op op;
    void *dst;
    const void *src;
    size_t count;
    ruda_dtype dtype;
} Reduction;

// nccl.c
ruda_status ruda_nccl_join(ruda_comm *comm);
ruda_status ruda_nccl_join_all(ruda_comm **comms, int count);
void ruda_nccl_leave(ruda_comm *comm);
ruda_status ruda_nccl_reduce(Reduction *reduction);
bool ruda_nccl_is_in_group(void); // whose all-reduces are queued only when it ends

#endif
