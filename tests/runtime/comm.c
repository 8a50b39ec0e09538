// What librudacomm asks of NCCL and RCCL, seen by a double that keeps the calls, and what it refuses.
#include "support/fixture.h"

#include <ruda/comm.h>

typedef struct {
    char internal[128];
} UniqueId;

typedef struct {
    int ordinal, rank, ranks;
} Member;

typedef struct {
    const void *src;
    void *dst;
    size_t count;
    int dtype, op, group_depth;
    const Member *member;
    void *stream;
} Queued;

static Queued last;
static int group_depth, next_result;

static const char *error_string(int result) {
    return result == 5 ? "invalid usage" : "";
}

static int get_unique_id(UniqueId *id) {
    memset(id, 7, sizeof *id);
    return next_result;
}

static Member *new_member(int ordinal, int rank, int ranks) {
    Member *member = permanent(sizeof *member);
    *member = (Member){ordinal, rank, ranks};
    fake.live++;
    return member;
}

static int init_rank(Member **member, int ranks, UniqueId id, int rank) {
    ck_assert(id.internal[0] == 7 && id.internal[127] == 7);
    *member = new_member(fake_current(), rank, ranks);
    return 0;
}

static int init_all(Member **members, int count, const int *ordinals) {
    for (int i = 0; i < count && !next_result; i++)
        members[i] = new_member(ordinals[i], i, count);
    return next_result;
}

static int destroy(const Member *member) {
    ck_assert_int_eq(fake_current(), member->ordinal);
    fake.live--;
    return 0;
}

static int all_reduce(const void *src, void *dst, size_t count, int dtype, int op, const Member *member, void *native) {
    ck_assert_int_eq(fake_current(), member->ordinal);
    last = (Queued){src, dst, count, dtype, op, group_depth, member, native};
    return next_result;
}

static int group_start(void) {
    group_depth++;
    return 0;
}

static int group_end(void) {
    group_depth--;
    return 0;
}

static void *nccl_symbol(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } symbols[] = {
        {"ncclGetErrorString", error_string}, {"ncclGetUniqueId", get_unique_id}, {"ncclCommInitRank", init_rank},
        {"ncclCommInitAll", init_all},        {"ncclCommDestroy", destroy},       {"ncclAllReduce", all_reduce},
        {"ncclGroupStart", group_start},      {"ncclGroupEnd", group_end},
    };
    for (size_t i = 0; i < LENGTH(symbols); i++)
        if (strcmp(name, symbols[i].name) == 0)
            return symbols[i].function;
    return NULL;
}

static ruda_device *devices[2];
static ruda_comm *comms[2];
static double buffer[8];

// Rank 0 is on the second device.
static void open_both(int kind) {
    open_kind(kind);
    fake.collective_symbol = nccl_symbol;
    devices[1] = device;
    OK(ruda_device_open(kind == KIND_CUDA ? "cuda:1" : "hip:1", &devices[0]));
}

static void close_both(void) {
    ruda_comm_destroy(comms[0]);
    ruda_comm_destroy(comms[1]);
    ruda_device_close(devices[0]);
    close_device();
}

TEST_LOOP(one_thread_serves_all_devices_in_a_group, GPU_KINDS) {
    open_both(_i);
    OK(ruda_comm_create_all(devices, 2, comms));
    OK(ruda_comm_group_begin(comms[0]));
    for (int rank = 0; rank < 2; rank++) {
        ruda_stream *on = ruda_device_stream(devices[rank]);
        OK(ruda_all_reduce(on, comms[rank], RUDA_MEAN, buffer, buffer + 4, 3, RUDA_BF16));
        ck_assert(last.dst == buffer && last.src == buffer + 4 && last.count == 3 && last.group_depth == 1);
        ck_assert(last.dtype == 9 && last.op == 4 && last.stream == ruda_stream_native(on));
        ck_assert(last.member->rank == ruda_comm_rank(comms[rank]) && last.member->ordinal == 1 - rank);
    }
    OK(ruda_comm_group_end(comms[0]));
    OK(ruda_all_reduce(stream, comms[1], RUDA_MIN, buffer, buffer, 3, RUDA_F32));
    ck_assert(last.dtype == 7 && last.op == 3 && last.group_depth == 0);
    close_both();
}

// Rank 0 calls first, and the message waits here for rank 1.
static int broadcast(intptr_t rank, void *data, int bytes) {
    static char message[256];
    memcpy(rank == 0 ? message : data, rank == 0 ? data : message, (size_t)bytes);
    return 0;
}

static ruda_status join(int rank) {
    return ruda_comm_create(devices[rank], &(ruda_transport){rank, 2, rank, broadcast, NULL}, &comms[rank]);
}

TEST_LOOP(ranks_meet_through_the_transport, GPU_KINDS) {
    open_both(_i);
    next_result = 5;
    FAILS(join(0), RUDA_ERROR_DRIVER, "invalid usage");
    FAILS(join(1), RUDA_ERROR_DRIVER, "Rank 0 could not start");
    next_result = 0;
    OK(join(0));
    OK(join(1));
    OK(ruda_all_reduce(stream, comms[1], RUDA_SUM, buffer, buffer, 8, RUDA_F64));
    ck_assert(last.member->rank == 1 && last.member->ranks == ruda_comm_ranks(comms[1]));
    close_both();
}

TEST(bad_sets_of_devices_are_refused) {
    open_both(KIND_CUDA);
    FAILS(ruda_comm_create_all((ruda_device *[]){device, device}, 2, comms), RUDA_ERROR_INVALID_ARGUMENT, "different");
    FAILS(ruda_comm_create_all(devices, 0, comms), RUDA_ERROR_INVALID_ARGUMENT, "at least one");
    FAILS(ruda_comm_create(device, &(ruda_transport){.rank = 2, .ranks = 2}, comms), RUDA_ERROR_INVALID_ARGUMENT,
          "rank 2");
    FAILS(ruda_comm_create(device, &(ruda_transport){.ranks = 2}, comms), RUDA_ERROR_INVALID_ARGUMENT, "`broadcast`");
    next_result = 5;
    FAILS(ruda_comm_create_all(devices, 2, comms), RUDA_ERROR_DRIVER, "(NCCL error 5)");
    fake.collective_symbol = NULL;
    FAILS(ruda_comm_create_all(devices, 2, comms), RUDA_ERROR_UNSUPPORTED, "libnccl.so.2");
    close_both();
}

TEST(bad_reductions_are_refused) {
    open_both(KIND_CUDA);
    OK(ruda_comm_create_all(devices, 2, comms));
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    FAILS(ruda_all_reduce(stream, comms[0], RUDA_SUM, buffer, buffer, 1, RUDA_F32), invalid, "another device");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_ARGMAX, buffer, buffer, 1, RUDA_F32), invalid, "not operation 8");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_MEAN, buffer, buffer, 1, RUDA_I32), invalid, "mean of integers");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_SUM, buffer, buffer + 1, 2, RUDA_F64), invalid, "overlap");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_SUM, NULL, buffer, 1, RUDA_F64), invalid, "NULL");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_SUM, buffer, buffer, SIZE_MAX, RUDA_F64), invalid, "too large");
    FAILS(ruda_all_reduce(stream, comms[1], RUDA_SUM, buffer, buffer, 1, RUDA_I16), RUDA_ERROR_UNSUPPORTED, "i16");
    ck_assert_ptr_null(last.member);
    close_both();
}
