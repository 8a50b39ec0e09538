// Each process is a rank, and says how it fared.
#include "../../../stdlib/sharded_cases.h"

#include <ruda/comm_mpi.h>

int main(void) {
    MPI_Init(NULL, NULL);
    ruda_device *device;
    Rank rank = {0};
    if (ruda_device_open("cpu", &device) != RUDA_OK ||
        ruda_comm_from_mpi(device, MPI_COMM_WORLD, &rank.comm) != RUDA_OK)
        MPI_Abort(MPI_COMM_WORLD, 1);
    rank.stream = ruda_device_stream(device);
    check_rank(&rank);
    printf("rank %d: %d results, %s\n", ruda_comm_rank(rank.comm), rank.checked,
           rank.problem[0] ? rank.problem : "right");
    ruda_comm_destroy(rank.comm);
    ruda_device_close(device);
    return MPI_Finalize();
}
