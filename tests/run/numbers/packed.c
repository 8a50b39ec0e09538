// Packed dot products, unaligned accesses, atomics on vectors, and the queries for features.
#include "packed.h"
#include "support/device.h"

#include <string.h>

enum { UNITS = 64 };

TEST(dot4_takes_either_sign_on_each_side) {
    uint8_t a[UNITS][4], b[UNITS][4];
    int32_t out[UNITS][4];
    Random random = {2};
    for (int i = 0; i < UNITS * 4; i++) {
        a[i / 4][i % 4] = (uint8_t)random_bits(&random);
        b[i / 4][i % 4] = (uint8_t)random_bits(&random);
    }
    void *data = device_alloc(sizeof out);
    OK(packed_dots(stream, grid_of(1, UNITS), upload(a, sizeof a), UNITS, upload(b, sizeof b), UNITS, data, UNITS));
    download(out, data, sizeof out);
    for (int i = 0; i < UNITS; i++)
        for (int signs = 0; signs < 4; signs++) {
            int sum = signs + 1;
            for (int lane = 0; lane < 4; lane++)
                sum += (signs & 2 ? a[i][lane] : (int8_t)a[i][lane]) * (signs & 1 ? b[i][lane] : (int8_t)b[i][lane]);
            ck_assert_int_eq(out[i][signs], sum);
        }
}

TEST(unaligned_accesses_move_just_their_bytes_and_are_checked) {
    uint8_t from[] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, to[12] = {0};
    uint8_t *source = upload(from, sizeof from), *target = upload(to, sizeof to);
    OK(packed_unaligned(stream, grid_of(1, 1), source, sizeof from, 1, target, sizeof to, 3));
    download(to, target, sizeof to);
    ck_assert_mem_eq(to, ((uint8_t[]){0, 0, 0, 2, 2, 3, 4, 6, 6, 7, 8, 0}), sizeof to);
    OK(packed_unaligned(stream, grid_of(1, 1), source, sizeof from, 2, target, sizeof to, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "2..10");
}

static double lane_at(const void *sums, int kind, int index) {
    if (kind < 2)
        return ((const float *)sums)[index];
    return (kind == 2 ? f16_to_double : bf16_to_double)(((const uint16_t *)sums)[index]);
}

// The last two kinds are subnormal sums of f32.
TEST_LOOP(atomics_on_vectors_update_each_lane, 6) {
    int kind = _i % 4, lanes = kind == 1 ? 4 : 2;
    float step = _i < 4 ? 1 : 0x1p-145F, sums[16] = {0}, olds[UNITS];
    void *data = upload(sums, sizeof sums);
    float *old_data = device_alloc(sizeof olds);
    ruda_grid grid = grid_of(1, UNITS);
    if (kind == 0)
        OK(packed_add_f32x2(stream, grid, step, data, 4, old_data, UNITS));
    else if (kind == 1)
        OK(packed_add_f32x4(stream, grid, step, data, 4, old_data, UNITS));
    else if (kind == 2)
        OK(packed_add_f16x2(stream, grid, step, data, 4, old_data, UNITS));
    else
        OK(packed_add_bf16x2(stream, grid, step, data, 4, old_data, UNITS));
    download(sums, data, sizeof sums);
    download(olds, old_data, sizeof olds);
    const int steps[] = {UNITS, -UNITS, UNITS - 1, UNITS};
    for (int row = 0; row < 4; row++)
        for (int lane = 0; lane < lanes; lane++)
            ck_assert(lane_at(sums, kind, (row * lanes) + lane) == (double)step * (lane + 1) * steps[row]);
    uint64_t seen = 0;
    for (int i = 0; i < UNITS; i++)
        seen |= UINT64_C(1) << ((unsigned)(olds[i] / step / (float)lanes) % UNITS);
    ck_assert_uint_eq(seen, UINT64_MAX);
}

TEST(lanes_compare_and_exchange_apart) {
    uint32_t x[] = {1, 2, 0, 0};
    void *data = upload(x, sizeof x);
    OK(packed_exchange(stream, grid_of(1, 1), data, 2));
    download(x, data, sizeof x);
    ck_assert_mem_eq(x, ((uint32_t[]){7, 2, 1, 2}), sizeof x);
}

TEST(the_device_and_its_target_agree_on_features) {
    static const char *const names[] = {"cmma", "cmma_hardware", "tensor_map", "packed_dot_hardware"};
    bool has[LENGTH(names)];
    bool *data = device_alloc(sizeof has);
    OK(packed_features(stream, grid_of(1, 1), data, LENGTH(has)));
    download(has, data, sizeof has);
    for (size_t i = 0; i < LENGTH(names); i++)
        ck_assert_int_eq(has[i], ruda_device_has(device, names[i]));
    ck_assert(has[0] && !ruda_device_has(device, "no such thing"));
    ck_assert(!device_is_cpu() || (!has[1] && has[2]));
}
