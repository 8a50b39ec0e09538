// NCCL and RCCL. Both act on the thread's current device, so each call goes through ruda_device_with.
//
// The numbers and signatures are those of nccl.h, which the build does not need.
#include "comm.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {
    {"ncclGetErrorString", offsetof(Nccl, error_string)}, {"ncclGetUniqueId", offsetof(Nccl, new_id)},
    {"ncclCommInitRank", offsetof(Nccl, init_rank)},      {"ncclCommInitAll", offsetof(Nccl, init_all)},
    {"ncclCommDestroy", offsetof(Nccl, destroy)},         {"ncclAllReduce", offsetof(Nccl, all_reduce)},
    {"ncclGroupStart", offsetof(Nccl, group_start)},      {"ncclGroupEnd", offsetof(Nccl, group_end)},
};

// In the order of ncclDataType_t.
static const ruda_dtype dtypes[] = {RUDA_I8,  RUDA_U8,  RUDA_I32, RUDA_U32, RUDA_I64,
                                    RUDA_U64, RUDA_F16, RUDA_F32, RUDA_F64, RUDA_BF16};

static const int ops[] = {[RUDA_SUM] = 0, [RUDA_PROD] = 1, [RUDA_MAX] = 2, [RUDA_MIN] = 3, [RUDA_MEAN] = 4};

// ROCm need not be on the loader's path, but RCCL lies beside the HIP library that the device has loaded.
static int find_rccl(struct dl_phdr_info *loaded, size_t size, void *path) {
    (void)size;
    const char *name = strstr(loaded->dlpi_name, "/libamdhip64.so");
    return name && snprintf(path, PATH_MAX, "%.*s/librccl.so.1", (int)(name - loaded->dlpi_name), loaded->dlpi_name);
}

static void *open_rccl(void) {
    char path[PATH_MAX];
    void *library = dlopen("librccl.so.1", RTLD_LAZY);
    return library || !dl_iterate_phdr(find_rccl, path) ? library : dlopen(path, RTLD_LAZY);
}

static ruda_status load(ruda_comm *comm) {
    Nccl *nccl = &comm->nccl;
    bool is_cuda = strncmp(ruda_device_describe(comm->device)->name, "cuda", strlen("cuda")) == 0;
    nccl->title = is_cuda ? "NCCL" : "RCCL";
    void *library = is_cuda ? dlopen("libnccl.so.2", RTLD_LAZY) : open_rccl();
    if (!library)
        return ruda_stream_fail(NULL, RUDA_ERROR_UNSUPPORTED, "%s could not be loaded (%s).", nccl->title, dlerror());
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return ruda_stream_fail(NULL, RUDA_ERROR_UNSUPPORTED, "%s has no %s.", nccl->title, symbols[i].name);
        memcpy((char *)nccl + symbols[i].offset, (const void *)&address, sizeof address);
    }
    return RUDA_OK;
}

static ruda_status check(const ruda_comm *comm, ruda_stream *stream, int result, const char *action) {
    if (!result)
        return RUDA_OK;
    return ruda_stream_fail(stream, RUDA_ERROR_DRIVER, "Could not %s on %s: %s (%s error %d).", action,
                            ruda_device_describe(comm->device)->name, comm->nccl.error_string(result), comm->nccl.title,
                            result);
}

// Rank 0 sends its status too, so that the others do not wait for a rank that has given up.
static ruda_status join(void *argument) {
    ruda_comm *comm = argument;
    const ruda_transport *transport = &comm->transport;
    struct {
        ruda_status status;
        NcclId id;
    } invitation = {0};
    ruda_status status = load(comm);
    if (status == RUDA_OK && transport->rank == 0)
        status = check(comm, NULL, comm->nccl.new_id(&invitation.id), "start a communicator");
    invitation.status = status;
    int result = transport->broadcast(transport->context, &invitation, sizeof invitation);
    if (status != RUDA_OK)
        return status;
    if (result)
        return ruda_stream_fail(NULL, RUDA_ERROR_DRIVER, "The transport's broadcast failed with error %d.", result);
    if (invitation.status != RUDA_OK)
        return ruda_stream_fail(NULL, invitation.status, "Rank 0 could not start %s.", comm->nccl.title);
    void *native = NULL;
    result = comm->nccl.init_rank(&native, transport->ranks, invitation.id, transport->rank);
    comm->native = result ? NULL : native;
    return check(comm, NULL, result, "join the communicator");
}

ruda_status ruda_nccl_join(ruda_comm *comm) {
    return ruda_device_with(comm->device, join, comm);
}

typedef struct Clique {
    ruda_comm **comms;
    int count;
    void **natives;
    int *ordinals;
} Clique;

static ruda_status join_all(void *argument) {
    const Clique *clique = argument;
    for (int i = 0; i < clique->count; i++) {
        ruda_status status = load(clique->comms[i]);
        if (status != RUDA_OK)
            return status;
        const char *name = ruda_device_describe(clique->comms[i]->device)->name;
        clique->ordinals[i] = (int)strtol(name + strcspn(name, ":") + 1, NULL, 10);
    }
    int result = clique->comms[0]->nccl.init_all(clique->natives, clique->count, clique->ordinals);
    for (int i = 0; i < clique->count && !result; i++)
        clique->comms[i]->native = clique->natives[i];
    return check(clique->comms[0], NULL, result, "start a communicator");
}

ruda_status ruda_nccl_join_all(ruda_comm **comms, int count) {
    Clique clique = {comms, count, (void **)calloc((size_t)count, sizeof(void *)), calloc((size_t)count, sizeof(int))};
    ruda_status status = clique.natives && clique.ordinals
                             ? ruda_device_with(comms[0]->device, join_all, &clique)
                             : ruda_stream_fail(NULL, RUDA_ERROR_OUT_OF_MEMORY, "The host is out of memory.");
    free((void *)clique.natives);
    free(clique.ordinals);
    return status;
}

static ruda_status leave(void *argument) {
    const ruda_comm *comm = argument;
    return check(comm, NULL, comm->nccl.destroy(comm->native), "leave the communicator");
}

void ruda_nccl_leave(ruda_comm *comm) {
    ruda_device_with(comm->device, leave, comm);
}

static ruda_status reduce(void *argument) {
    const Reduction *reduction = argument;
    const ruda_comm *comm = reduction->comm;
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        if (dtypes[i] != reduction->dtype)
            continue;
        int result = comm->nccl.all_reduce(reduction->src, reduction->dst, reduction->count, (int)i, ops[reduction->op],
                                           comm->native, ruda_stream_native(reduction->stream));
        return check(comm, reduction->stream, result, "queue an all-reduce");
    }
    return ruda_stream_fail(reduction->stream, RUDA_ERROR_UNSUPPORTED, "%s cannot reduce elements that are %s.",
                            comm->nccl.title, ruda_dtype_name(reduction->dtype));
}

ruda_status ruda_nccl_reduce(Reduction *reduction) {
    return ruda_device_with(reduction->comm->device, reduce, reduction);
}

// As in NCCL, a group belongs to its thread.
static _Thread_local int open_groups;

bool ruda_nccl_is_in_group(void) {
    return open_groups > 0;
}

static ruda_status begin_group(void *argument) {
    const ruda_comm *comm = argument;
    return check(comm, NULL, comm->nccl.group_start(), "begin a group");
}

static ruda_status end_group(void *argument) {
    const ruda_comm *comm = argument;
    return check(comm, NULL, comm->nccl.group_end(), "end a group");
}

// A process has one rank on the CPU, so there a group has nothing to do.
static ruda_status on_gpu(ruda_comm *comm, ruda_status (*run)(void *comm)) {
    if (!comm)
        return ruda_stream_fail(NULL, RUDA_ERROR_INVALID_ARGUMENT, "The argument `comm` is NULL.");
    return comm->native ? ruda_device_with(comm->device, run, comm) : RUDA_OK;
}

ruda_status ruda_comm_group_begin(ruda_comm *comm) {
    ruda_status status = on_gpu(comm, begin_group);
    open_groups += status == RUDA_OK;
    return status;
}

ruda_status ruda_comm_group_end(ruda_comm *comm) {
    open_groups -= comm && open_groups > 0;
    return on_gpu(comm, end_group);
}
