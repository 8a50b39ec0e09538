// Every suite's entry point: `SUITE [DEVICE [TEST]]`, or `SUITE [TEST]` for one that needs no device.
//
// The last line printed is "N passed, N failed, N skipped", which run-suites adds up.
#include "test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_TESTS = 1024, TIMEOUT_SECONDS = 300 };

static struct {
    const TTest *test;
    int count;
} added[MAX_TESTS];
static int added_count;
static int *skipped; // shared with the processes that Check forks

void test_add(const TTest *test, int count) {
    if (added_count == MAX_TESTS)
        abort();
    added[added_count].test = test;
    added[added_count++].count = count;
}

void test_skip(const char *reason) {
    printf("%s: skipped: %s\n", tcase_name(), reason);
    fflush(stdout);
    ++*skipped;
}

static int add_tests(TCase *tests, const char *only) {
    int total = 0;
    for (int i = 0; i < added_count; i++) {
        if (only && strcmp(only, added[i].test->name) != 0)
            continue;
        tcase_add_loop_test(tests, added[i].test, 0, added[i].count);
        total += added[i].count;
    }
    return total;
}

int main(int argc, char **argv) {
    skipped = mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int next = 1;
    const char *device = test_device_prepare && next < argc ? argv[next++] : "cpu";
    TCase *tests = tcase_create(test_device_prepare ? device : "host");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    int total = add_tests(tests, next < argc ? argv[next] : NULL);
    if (skipped == MAP_FAILED || total == 0) {
        puts("There is no test to run.");
        return EXIT_FAILURE;
    }

    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    if (!test_device_prepare || test_device_prepare(device, tests, runner))
        srunner_run_all(runner, CK_ENV);
    else
        *skipped = total;
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    printf("%d passed, %d failed, %d skipped\n", total - failed - *skipped, failed, *skipped);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
