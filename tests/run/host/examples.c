// Each program in examples/ prints what its first line promises.
#include "support/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name, *prints;
} examples[] = {
    {"saxpy", "12 24 36 48 fault\n"},
    {"total", "49995000 49994999 2500\n"},
    {"peak", "6 0 5 refused\n"},
    {"shapes", "0 3 8 18 32 20\n"},
    {"custom", "3 7 | 2 3 2.5 2 4 8\n"},
    {"compact", "14286 kept: 0 7 14 ... 99995\n"},
    {"query", "1000 customers, all right\n"},
    {"solver", "solved to within 1e-9\n"},
    {"same_bits", "16 of 16 rows have the same bits alone, in a batch and on the CPU\n"},
};

// This program is tests/run/host/examples, in the build directory or in a bundle.
static void find_example(char *path, size_t capacity, const char *name) {
    char *self = realpath("/proc/self/exe", NULL);
    ck_assert_ptr_nonnull(self);
    snprintf(path, capacity, "%.*s/../../../examples/%s", (int)(strrchr(self, '/') - self), self, name);
    free(self);
}

TEST_LOOP(prints_its_line, LENGTH(examples)) {
    char path[4096], printed[256] = {0};
    find_example(path, sizeof path, examples[_i].name);
    setenv("RUDA_DEVICE", device_name, 1);
    FILE *output = tmpfile();
    ck_assert_ptr_nonnull(output);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        execl(path, path, NULL);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_ge(pread(fileno(output), printed, sizeof printed - 1, 0), 0);
    fclose(output);
    ck_assert_str_eq(printed, examples[_i].prints);
    ck_assert_int_eq(status, 0);
}
