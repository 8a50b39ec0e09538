// The pipeline's order, edges and misuses; named barriers; multicasts.
#include "pipeline.h"
#include "support/device.h"

enum { WIDTH = 64, LAYERS = 6, LAYER_ROWS = 13, LAYER_WIDTH = 56, MOST_JOBS = 600, MOST_ROWS = MOST_JOBS * 128 };

static uint16_t start[MOST_ROWS][WIDTH], results[MOST_ROWS][WIDTH], layers[LAYERS][LAYER_ROWS][LAYER_WIDTH];

static int plane_dim(void) {
    return (int)ruda_device_describe(device)->plane_dim;
}

static int job_rows(void) {
    return 16 * 256 / plane_dim();
}

static void *random_halves(uint16_t *values, size_t count) {
    Random random = {count};
    for (size_t i = 0; i < count; i++)
        values[i] = f16_from_double((double)random_between(&random, -9, 9));
    return upload(values, count * sizeof *values);
}

// The last job is ragged. Gives the results' address.
static ruda_status run(int jobs, bool is_paired, int skipped, bool releases, void **out) {
    int64_t rows = ((int64_t)jobs * job_rows()) - 21;
    ruda_tensor first = {random_halves(start[0], rows * WIDTH), RUDA_F16, 2, {rows, WIDTH}, {WIDTH, 1}};
    ruda_tensor x = {random_halves(layers[0][0], sizeof layers / 2),
                     RUDA_F16,
                     3,
                     {LAYERS, LAYER_ROWS, LAYER_WIDTH},
                     {(int64_t)LAYER_ROWS * LAYER_WIDTH, LAYER_WIDTH, 1}};
    ruda_tensor last = first;
    *out = last.data = device_alloc(rows * sizeof *results);
    return (is_paired ? pipeline_in_pairs : pipeline_alone)(stream, &first, &x, &last, jobs, skipped, releases);
}

static void check(bool is_paired, int skipped) {
    int jobs = device_is_gpu() ? MOST_JOBS : 14;
    void *out;
    OK(run(jobs, is_paired, skipped, true, &out));
    int rows = (jobs * job_rows()) - 21;
    download(results, out, rows * sizeof *results);
    for (int i = 0; i < rows * WIDTH; i++) {
        int row = i / WIDTH, column = i % WIDTH, steps = (((row / job_rows() / 2) + 5) % 8) - skipped;
        double wanted = f16_to_double(start[row][column]);
        for (int step = 0; step < steps && step < LAYERS && row % 16 < LAYER_ROWS && column + 8 < LAYER_WIDTH; step++)
            wanted += (step + 1) * f16_to_double(layers[step][row % 16][column + 8]);
        if (f16_to_double(results[row][column]) != wanted)
            ck_abort_msg("row %d, column %d is %g, not %g", row, column, f16_to_double(results[row][column]), wanted);
    }
}

// A second launch finds the schedule as the first did.
TEST_LOOP(steps_come_in_order_with_zeros_past_the_edges, 2) {
    check(_i, 0);
    check(_i, 0);
}

TEST_LOOP(a_job_may_leave_steps_out, 2) {
    check(_i, 4);
}

TEST_LOOP(a_misused_ring_is_a_fault_and_no_hang, 2) {
    void *out;
    OK(run(6, _i, -1, true, &out));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "past a job's last step");
    OK(run(6, _i, 0, false, &out));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "while it holds every stage");
}

TEST(refuses_part_of_a_cluster_and_a_wrong_rank) {
    void *out;
    FAILS(run(3, true, 0, true, &out), RUDA_ERROR_INVALID_ARGUMENT, "whole clusters of 2, not 3");
    ruda_tensor line = {device_alloc(16), RUDA_F16, 1, {8}, {1}}, other = {out, RUDA_F16, 1, {8}, {1}};
    FAILS(pipeline_alone(stream, &line, &line, &other, 2, 0, true), RUDA_ERROR_INVALID_ARGUMENT, "rank 2, not 1");
}

TEST(named_barriers_order_two_planes) {
    uint32_t out[20 * 64], units = plane_dim(), *data = device_alloc(sizeof out);
    OK(pipeline_hand_over(stream, grid_of(1, 4 * units), 15, data, LENGTH(out)));
    download(out, data, sizeof out);
    for (uint32_t i = 0; i < 20 * units; i++)
        ck_assert_uint_eq(out[i], (100 * (i / units)) + units - 1 - (i % units));
    OK(pipeline_hand_over(stream, grid_of(1, 4 * units), 30, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "a number of 1 to 15");
}

TEST(a_multicast_reaches_the_chosen_rudas) {
    SKIP_WITHOUT("cluster");
    float x[100], out[4 * 64], *data = device_alloc(sizeof out);
    for (size_t i = 0; i < LENGTH(x); i++)
        x[i] = (float)i;
    void *map;
    OK(ruda_tensor_map_create(stream, &(ruda_tensor){upload(x, sizeof x), RUDA_F32, 1, {100}, {1}},
                              &(ruda_tensor_map_options){.box = {64}}, &map));
    OK(pipeline_multicast(stream, map, 0xd, data, LENGTH(out)));
    download(out, data, sizeof out);
    for (int i = 0; i < 4 * 64; i++)
        ck_assert_float_eq(out[i], i / 64 == 1 ? -1 : (float)(4 + (i % 64)));
    OK(pipeline_multicast(stream, map, 0x13, data, LENGTH(out)));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "only to rudas of this cluster");
    OK(ruda_free(stream, map));
}
