// The last rank prints what it gets.
#include <ruda/comm_mpi.h>
#include <stdio.h>

#define say(...) (rank == 3 ? printf(__VA_ARGS__) : 0)

static void must(ruda_status status) {
    if (status != RUDA_OK) {
        fprintf(stderr, "%s\n", ruda_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void reduce_integers(ruda_stream *stream, ruda_comm *comm, ruda_op op, const char *name) {
    int rank = ruda_comm_rank(comm);
    int32_t mine[] = {rank + 1, -10 * (rank + 1)}, all[2];
    must(ruda_all_reduce(stream, comm, op, all, mine, 2, RUDA_I32));
    must(ruda_sync(stream));
    say("%s %d %d\n", name, all[0], all[1]);
}

static void reduce_in_halves(ruda_device *device, int rank) {
    MPI_Comm half;
    ruda_comm *comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    must(ruda_comm_from_mpi(device, half, &comm));
    uint8_t value = (uint8_t)(rank + 1);
    must(ruda_all_reduce(ruda_device_stream(device), comm, RUDA_SUM, &value, &value, 1, RUDA_U8));
    say("even and odd ranks apart %d\n", value);
    ruda_comm_destroy(comm);
    MPI_Comm_free(&half);
}

int main(void) {
    MPI_Init(NULL, NULL);
    ruda_device *device;
    ruda_comm *comm;
    must(ruda_device_open("cpu", &device));
    must(ruda_comm_from_mpi(device, MPI_COMM_WORLD, &comm));
    ruda_stream *stream = ruda_device_stream(device);
    int rank = ruda_comm_rank(comm);
    say("rank %d of %d\n", rank, ruda_comm_ranks(comm));

    reduce_integers(stream, comm, RUDA_SUM, "sum");
    reduce_integers(stream, comm, RUDA_PROD, "prod");
    reduce_integers(stream, comm, RUDA_MIN, "min");
    reduce_integers(stream, comm, RUDA_MAX, "max");

    float narrow = (float)rank + 1;
    double wide = rank / 2.0;
    must(ruda_comm_group_begin(comm));
    must(ruda_all_reduce(stream, comm, RUDA_MEAN, &narrow, &narrow, 1, RUDA_F32));
    must(ruda_all_reduce(stream, comm, RUDA_MEAN, &wide, &wide, 1, RUDA_F64));
    must(ruda_comm_group_end(comm));
    must(ruda_sync(stream));
    say("mean in place %g %g\n", narrow, wide);

    reduce_in_halves(device, rank);
    if (ruda_all_reduce(stream, comm, RUDA_SUM, &narrow, &narrow, 1, RUDA_F16) == RUDA_ERROR_UNSUPPORTED)
        say("%s\n", ruda_last_error());
    ruda_comm_destroy(comm);
    ruda_device_close(device);
    return MPI_Finalize();
}
