/* MPI as the transport of librudacomm. It is all in this header, so that it works with whichever MPI the program uses.
 */
#ifndef RUDA_COMM_MPI_H
#define RUDA_COMM_MPI_H

#include <mpi.h>
#include <ruda/comm.h>

static inline MPI_Datatype ruda_mpi_datatype(ruda_dtype dtype) {
    switch (dtype) {
    case RUDA_I8:
        return MPI_INT8_T;
    case RUDA_I16:
        return MPI_INT16_T;
    case RUDA_I32:
        return MPI_INT32_T;
    case RUDA_I64:
        return MPI_INT64_T;
    case RUDA_U8:
        return MPI_UINT8_T;
    case RUDA_U16:
        return MPI_UINT16_T;
    case RUDA_U32:
        return MPI_UINT32_T;
    case RUDA_U64:
        return MPI_UINT64_T;
    case RUDA_F32:
        return MPI_FLOAT;
    default:
        return MPI_DOUBLE;
    }
}

static inline MPI_Op ruda_mpi_op(ruda_op op) {
    if (op == RUDA_MIN || op == RUDA_MAX)
        return op == RUDA_MIN ? MPI_MIN : MPI_MAX;
    return op == RUDA_PROD ? MPI_PROD : MPI_SUM;
}

static inline int ruda_mpi_broadcast(intptr_t context, void *data, int bytes) {
    return MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_Comm_f2c((MPI_Fint)context));
}

static inline int ruda_mpi_all_reduce(intptr_t context, void *data, int count, ruda_dtype dtype, ruda_op op) {
    return MPI_Allreduce(MPI_IN_PLACE, data, count, ruda_mpi_datatype(dtype), ruda_mpi_op(op),
                         MPI_Comm_f2c((MPI_Fint)context));
}

/* Every process of `group` calls this. `group` stays the caller's, and must outlive the result. */
static inline ruda_status ruda_comm_from_mpi(ruda_device *device, MPI_Comm group, ruda_comm **out) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &ranks);
    ruda_transport transport = {rank, ranks, MPI_Comm_c2f(group), ruda_mpi_broadcast, ruda_mpi_all_reduce};
    return ruda_comm_create(device, &transport, out);
}

#endif
