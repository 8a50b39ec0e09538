// What every Check suite includes. A suite only defines its tests: main.c runs them, in the order written.
//
//     TEST(empty_input_gives_zero) {
//         ck_assert_int_eq(sum(NULL, 0), 0);
//     }
#pragma once

#include <check.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Runs its body `count` times, each a test of its own, with `_i` counting from 0.
#define TEST_LOOP(name, count)                                                                                         \
    static void test_##name(int _i);                                                                                   \
    __attribute__((constructor)) static void add_##name(void) {                                                        \
        static const TTest test = {#name, test_##name, __FILE__, __LINE__};                                            \
        test_add(&test, (int)(count));                                                                                 \
    }                                                                                                                  \
    static void test_##name(int _i __attribute__((unused)))

#define TEST(name) TEST_LOOP(name, 1)

// Leaves a test's own body, and counts it as skipped.
#define SKIP(reason)                                                                                                   \
    do {                                                                                                               \
        test_skip(reason);                                                                                             \
        return;                                                                                                        \
    } while (0)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

void test_add(const TTest *test, int count);
void test_skip(const char *reason);

// A generator that gives the same numbers everywhere: `Random random = {seed};`.
typedef struct {
    uint64_t state;
} Random;

uint64_t random_bits(Random *random);
int64_t random_between(Random *random, int64_t low, int64_t high); // both included
double random_real(Random *random, double low, double high);

// Conversions round once, to nearest even.
uint16_t f16_from_double(double value);
uint16_t bf16_from_double(double value);
double f16_to_double(uint16_t bits);
double bf16_to_double(uint16_t bits);

// How main.c hands a suite to device.c, which only suites that run on a device are linked with.
bool test_device_prepare(const char *name, TCase *tests, SRunner *runner) __attribute__((weak));
