// The sharded sum and scan with a thread for each rank: every card through NCCL or RCCL, or four ranks on the CPU.
#include "sharded_cases.h"
#include "support/device.h"

#include <pthread.h>

enum { CPU_RANKS = 4 };

static ruda_device *cards[MAX_CARDS];
static ruda_comm *comms[MAX_CARDS];
static pthread_barrier_t barrier;
static void *offered[CPU_RANKS];

#define ADD_UP(type)                                                                                                   \
    for (int i = 0; i < count; i++)                                                                                    \
        for (int other = 1; other < CPU_RANKS; other++)                                                                \
    ((type *)data)[i] += ((type *)offered[other])[i]

static void add_up(void *data, int count, ruda_dtype dtype) {
    if (dtype == RUDA_F32)
        ADD_UP(float);
    else if (dtype == RUDA_F64)
        ADD_UP(double);
    else if (ruda_dtype_size(dtype) == sizeof(uint32_t))
        ADD_UP(uint32_t);
    else
        ADD_UP(uint64_t);
}

static int sum_among_threads(intptr_t rank, void *data, int count, ruda_dtype dtype, ruda_op op) {
    offered[rank] = data;
    pthread_barrier_wait(&barrier);
    if (rank == 0)
        add_up(data, count, dtype);
    pthread_barrier_wait(&barrier);
    if (rank != 0)
        memcpy(data, offered[0], count * ruda_dtype_size(dtype));
    pthread_barrier_wait(&barrier);
    return op != RUDA_SUM;
}

static int open_cpu_ranks(void) {
    pthread_barrier_init(&barrier, NULL, CPU_RANKS);
    for (int i = 0; i < CPU_RANKS; i++) {
        OK(ruda_device_open(device_name, &cards[i]));
        OK(ruda_comm_create(cards[i], &(ruda_transport){i, CPU_RANKS, i, NULL, sum_among_threads}, &comms[i]));
    }
    return CPU_RANKS;
}

// Returns how many there are, or 0 if the vendor's library is missing.
static int open_ranks(void) {
    if (device_is_cpu())
        return open_cpu_ranks();
    int count = open_cards(cards);
    ruda_status status = ruda_comm_create_all(cards, count, comms);
    if (status == RUDA_ERROR_UNSUPPORTED)
        return 0;
    OK(status);
    return count;
}

static void close_ranks(int count) {
    for (int i = 0; i < count; i++) {
        ruda_comm_destroy(comms[i]);
        ruda_device_close(cards[i]);
    }
}

static void *run_rank(void *rank) {
    check_rank(rank);
    return NULL;
}

TEST(each_rank_gets_its_share_of_the_whole_result) {
    int count = open_ranks();
    if (!count)
        SKIP(ruda_last_error());
    Rank ranks[MAX_CARDS];
    pthread_t threads[MAX_CARDS];
    for (int i = 0; i < count; i++) {
        ranks[i] = (Rank){.stream = ruda_device_stream(cards[i]), .comm = comms[i]};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_rank, &ranks[i]), 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_msg(!ranks[i].problem[0], "%s", ranks[i].problem);
    }
    close_ranks(count);
}

TEST(wrong_calls_are_refused_before_any_rank_is_waited_for) {
    int count = open_ranks();
    if (!count)
        SKIP(ruda_last_error());
    ruda_stream *on = ruda_device_stream(cards[0]);
    ruda_tensor in = {device_alloc(16), RUDA_F32, 1, {4}, {1}}, out = in;
    FAILS(ruda_sharded_sum(on, NULL, &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "is NULL");
    FAILS(ruda_sharded_sum(on, comms[0], &in, &out, 0, 1), RUDA_ERROR_INVALID_ARGUMENT, "flags 0x1");
    FAILS(ruda_sharded_sum(on, comms[0], &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "out");
    FAILS(ruda_sharded_scan(on, comms[0], &in, &out, 1, 0), RUDA_ERROR_INVALID_ARGUMENT, "Axis 1");
    FAILS(ruda_sharded_sum(on, comms[0], &in, &out, 0, RUDA_SAME_BITS), RUDA_ERROR_INVALID_ARGUMENT, "out");
    ruda_tensor square = {in.data, RUDA_F32, 2, {2, 2}, {2, 1}};
    FAILS(ruda_sharded_sum(on, comms[0], &square, &square, RUDA_ALL_AXES, RUDA_SAME_BITS), RUDA_ERROR_INVALID_ARGUMENT,
          "only the axis that was cut");
    OK(ruda_comm_group_begin(comms[0]));
    FAILS(ruda_sharded_scan(on, comms[0], &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "within a group");
    OK(ruda_comm_group_end(comms[0]));
    out.shape[0] = -1;
    FAILS(ruda_sharded_sum(on, comms[0], &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "negative");
    out.dtype = RUDA_F16;
    FAILS(ruda_sharded_scan(on, comms[0], &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "f32 cannot go into f16");
    out.dtype = RUDA_BOOL;
    FAILS(ruda_sharded_scan(on, comms[0], &in, &out, 0, 0), RUDA_ERROR_UNSUPPORTED, "dtype bool");
    close_ranks(count);
}
