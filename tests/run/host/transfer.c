// `copy` and `fill` in host fns, and slices where a tensor is wanted.
#include "transfer.h"
#include "support/device.h"

#include <string.h>

enum { BYTES = 5000 };

static const struct {
    size_t from, to, count;
} runs[] = {{0, 0, 0}, {0, 0, 15}, {0, 0, 4096}, {16, 32, 4099}, {1, 0, 700}, {0, 3, 700}};

TEST_LOOP(a_copy_writes_its_range_and_no_more, LENGTH(runs)) {
    uint8_t source[BYTES], wanted[BYTES], got[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        source[i] = (uint8_t)(i % 251);
    uint8_t *from = upload(source, BYTES), *to = device_alloc(BYTES);
    OK(transfer_copy_bytes(stream, from + runs[_i].from, runs[_i].count, to + runs[_i].to, runs[_i].count));
    memset(wanted, DEVICE_FILL, BYTES);
    memcpy(wanted + runs[_i].to, source + runs[_i].from, runs[_i].count);
    download(got, to, BYTES);
    ck_assert_mem_eq(got, wanted, BYTES);
}

TEST_LOOP(a_fill_writes_its_range_and_no_more, LENGTH(runs)) {
    uint16_t got[BYTES], *to = device_alloc(sizeof got);
    OK(transfer_fill_halves(stream, to + runs[_i].to, runs[_i].count, 0x1234));
    download(got, to, sizeof got);
    for (size_t i = 0; i < BYTES; i++)
        ck_assert_uint_eq(got[i], i - runs[_i].to < runs[_i].count ? 0x1234 : DEVICE_FILL * 0x101);
}

static int32_t *six(void) {
    return upload((int32_t[]){0, 1, 2, 3, 4, 5}, 6 * sizeof(int32_t));
}

static void expect_ints(const int32_t *data, const int32_t *wanted, size_t count) {
    int32_t got[12];
    download(got, data, count * sizeof *got);
    ck_assert_mem_eq(got, wanted, count * sizeof *got);
}

TEST(elements_of_any_size_are_filled) {
    int32_t *x = six();
    OK(transfer_fill_triples(stream, x, 6));
    expect_ints(x, (int32_t[]){1, 2, 3, 1, 2, 3}, 6);
}

TEST(strided_tensors_are_copied_and_filled_in_order) {
    int32_t *x = six();
    OK(transfer_transpose(stream, x, 6));
    OK(transfer_fill_every_other(stream, x, 5));
    expect_ints(x, (int32_t[]){-1, 3, -1, 4, -1, 5}, 6);
}

TEST(a_copy_between_other_shapes_is_refused) {
    uint8_t *bytes = device_alloc(BYTES);
    FAILS(transfer_copy_bytes(stream, bytes, 3, bytes + 8, 4), RUDA_ERROR_INVALID_ARGUMENT,
          "cannot copy 3 elements to 4, along axis 0");
    FAILS(transfer_copy_to_rows(stream, six(), 6, six(), 6), RUDA_ERROR_INVALID_ARGUMENT,
          "cannot copy a tensor of rank 1 to one of rank 2");
}

TEST(a_slice_or_an_array_is_a_tensor_of_rank_one) {
    int32_t *out = device_alloc(12 * sizeof *out);
    OK(transfer_as_tensors(stream, six(), 6, out, 12));
    expect_ints(out, (int32_t[]){1, 5, 1, 5, 1, 3, 1, 7, 1, 2, 1, 9}, 12);
}
