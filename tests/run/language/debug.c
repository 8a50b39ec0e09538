// Printing from a unit, and the line that a fault in nested generic calls names. lit/ checks the debug information.
#include "debug.h"
#include "support/log.h"

#include <stdio.h>
#include <unistd.h>

// What goes to stdout while the kernel runs.
static ruda_status speak(size_t at, char *printed, size_t capacity) {
    FILE *capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    OK(debug_speak(stream, grid_of(1, 4), counting(4), 4, at));
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    ck_assert_int_ge(saved, 0);
    dup2(fileno(capture), STDOUT_FILENO);
    ruda_status status = ruda_sync(stream);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    ck_assert_int_ge(pread(fileno(capture), printed, capacity - 1, 0), 0);
    fclose(capture);
    return status;
}

TEST(one_unit_prints_its_lines_in_order) {
    char printed[256] = {0};
    OK(speak(3, printed, sizeof printed));
    ck_assert_str_eq(printed, "unit 2 has -6, 1.5 and true\nlanes [6, 255]: 100%s\n");
}

TEST(a_fault_names_the_innermost_line_and_loses_no_print) {
    char printed[256] = {0};
    FAILS(speak(4, printed, sizeof printed), RUDA_ERROR_KERNEL_FAULT, "debug.rk:2");
    ck_assert_str_eq(printed, "unit 2 has 0, 0 and false\nlanes [0, 255]: 100%s\n");
}
