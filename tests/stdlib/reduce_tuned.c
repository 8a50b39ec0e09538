// Every plan that tuning can pick for a reduction gives the right sums.
#include "support/device.h"

#include <ruda/std.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    int64_t rows, columns;
    int axis;
} cases[] = {{1, 40000, 1}, {20, 1000, 1}, {3000, 12, 0}, {150, 131, 0}};

static void expect_sums(int which) {
    int64_t rows = cases[which].rows, columns = cases[which].columns;
    int axis = cases[which].axis;
    static uint32_t values[40000];
    uint32_t wanted[256] = {0}, got[256];
    Random random = {1};
    for (int64_t i = 0; i < rows * columns; i++) {
        values[i] = (uint32_t)random_bits(&random);
        wanted[axis ? i / columns : i % columns] += values[i];
    }
    ruda_tensor in = {upload(values, sizeof values), RUDA_U32, 2, {rows, columns}, {columns, 1}};
    ruda_tensor out = {device_alloc(sizeof got), RUDA_U32, 2, {rows, columns}, {1, 1}};
    out.shape[axis] = 1;
    OK(ruda_reduce(stream, RUDA_SUM, &in, &out, axis, 0));
    download(got, out.data, sizeof got);
    ck_assert_mem_eq(got, wanted, out.shape[!axis] * sizeof *got);
}

// Tuning writes the case's key to the file, and the test then puts each candidate after it.
TEST_LOOP(each_candidate_is_right, LENGTH(cases)) {
    static const int percentages[] = {25, 50, 75, 100, 150, 200, 400};
    if (strcmp(device_name, "cpu") == 0)
        SKIP("plain cpu has a plan of its own");
    char path[] = "/tmp/ruda-tuning-XXXXXX", text[512] = "";
    close(mkstemp(path));
    OK(ruda_device_tune(device, path, RUDA_TUNE_MEASURE));
    expect_sums(_i);
    FILE *file = fopen(path, "r+");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    ck_assert_ptr_nonnull(strstr(text, ": std.reduce 4 4 4 "));
    for (size_t i = 0; i < LENGTH(percentages); i++) {
        ck_assert_int_eq(fseek(file, (long)strcspn(text, "="), SEEK_SET), 0);
        fprintf(file, "= %3d\n", percentages[i]);
        fflush(file);
        OK(ruda_device_tune(device, path, 0));
        expect_sums(_i);
    }
    fclose(file);
    unlink(path);
}
