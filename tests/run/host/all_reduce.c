// All-reduce through the real NCCL or RCCL, over every card of the device's vendor.
#include "support/device.h"

#include <ruda/comm.h>

// Each rank holds its number plus 1, and gets the sum beside it.
static void sum_ranks(ruda_device **cards, ruda_comm **comms, int count) {
    float *data[MAX_CARDS];
    for (int i = 0; i < count; i++) {
        OK(ruda_alloc(ruda_device_stream(cards[i]), 2 * sizeof(float), (void **)&data[i]));
        OK(ruda_upload(ruda_device_stream(cards[i]), data[i], &(float){(float)i + 1}, sizeof(float)));
    }
    OK(ruda_comm_group_begin(comms[0]));
    for (int i = 0; i < count; i++)
        OK(ruda_all_reduce(ruda_device_stream(cards[i]), comms[i], RUDA_SUM, data[i] + 1, data[i], 1, RUDA_F32));
    OK(ruda_comm_group_end(comms[0]));
    for (int i = 0; i < count; i++) {
        float sum;
        OK(ruda_download(ruda_device_stream(cards[i]), &sum, data[i] + 1, sizeof sum));
        ck_assert_float_eq(2 * sum, (float)(count * (count + 1)));
        OK(ruda_free(ruda_device_stream(cards[i]), data[i]));
    }
}

TEST(every_card_gets_the_sum) {
    if (device_is_cpu())
        SKIP("ranks on the CPU are tested under mpirun");
    ruda_device *cards[MAX_CARDS];
    ruda_comm *comms[MAX_CARDS];
    int count = open_cards(cards);
    ruda_status status = ruda_comm_create_all(cards, count, comms);
    if (status == RUDA_ERROR_UNSUPPORTED)
        SKIP(ruda_last_error());
    OK(status);
    sum_ranks(cards, comms, count);
    for (int i = 0; i < count; i++) {
        ruda_comm_destroy(comms[i]);
        ruda_device_close(cards[i]);
    }
}
