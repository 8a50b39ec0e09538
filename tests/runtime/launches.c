// Launch limits, grids, and how the CPU runs rudas.
#include "support/fixture.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static ruda_status try_shape(ruda_launch_shape shape) {
    return launch(stream, shape, (Args){.body = nothing});
}

static ruda_status try_shared(uint64_t bytes) {
    return try_shape((ruda_launch_shape){{1, 1, 1}, {1, 1, 1}, bytes});
}

static ruda_status try_dim(uint64_t x, uint64_t y, uint64_t z) {
    return try_shape((ruda_launch_shape){{1, 1, 1}, {x, y, z}, 0});
}

TEST_LOOP(every_ruda_runs_once, KINDS) {
    enum { COUNT = 101 * 37 * 11 };
    static uint64_t got[COUNT];
    open_kind(_i);
    uint64_t *data = zeros(stream, COUNT);
    OK(launch(stream, (ruda_launch_shape){{101, 37, 11}, {8, 4, 2}, 0}, (Args){add_value, data, .value = 5}));
    OK(ruda_download(stream, got, data, sizeof got));
    size_t right = 0;
    for (size_t i = 0; i < COUNT; i++)
        right += got[i] == 5;
    ck_assert_uint_eq(right, COUNT);
    OK(ruda_free(stream, data));
    close_device();
}

TEST_LOOP(a_count_of_zero_launches_nothing, KINDS) {
    open_kind(_i);
    OK(launch(stream, (ruda_launch_shape){{5, 0, 1}, {0, 1, 1}, 0}, (Args){0}));
    OK(ruda_sync(stream));
    ck_assert_int_eq(fake.launches, 0);
    close_device();
}

TEST_LOOP(too_many_rudas, KINDS) {
    open_kind(_i);
    FAILS(try_shape((ruda_launch_shape){{1, 65536, 1}, {1, 1, 1}, 0}), RUDA_ERROR_TOO_MANY_RUDAS,
          "65536 rudas along y");
    ck_assert_ptr_nonnull(strstr(ruda_last_error(), "is 65535."));
    FAILS(try_shape(rudas((1ULL << 32) + 1)), RUDA_ERROR_TOO_MANY_RUDAS, "4294967297 rudas along x");
    FAILS(try_shape(rudas((uint64_t)-3)), RUDA_ERROR_TOO_MANY_RUDAS, "-3 rudas");
    if (_i == KIND_HIP)
        FAILS(try_shape(rudas(1 << 27)), RUDA_ERROR_TOO_MANY_RUDAS, "is 134217727.");
    OK(try_shape((ruda_launch_shape){{1, 1, 65535}, {1, 1, 1}, 0}));
    close_device();
}

TEST_LOOP(too_many_units, KINDS) {
    open_kind(_i);
    OK(try_dim(4, 4, 64));
    FAILS(try_dim(32, 33, 1), RUDA_ERROR_TOO_MANY_UNITS, "1056 units a ruda");
    ck_assert_ptr_nonnull(strstr(ruda_last_error(), "is 1024."));
    FAILS(try_dim(1ULL << 32, 1ULL << 32, 1), RUDA_ERROR_TOO_MANY_UNITS, "units a ruda");
    FAILS(try_dim(1, 1, 65), RUDA_ERROR_TOO_MANY_UNITS, "65 units along z");
    FAILS(try_dim(4, 0, 1), RUDA_ERROR_INVALID_ARGUMENT, "0 units along y");
    close_device();
}

TEST_LOOP(required_units_lie_along_x, KINDS) {
    cpu_kernel.required_units = gpu_kernel.required_units = 256;
    open_kind(_i);
    OK(try_dim(256, 1, 1));
    FAILS(try_dim(16, 16, 1), RUDA_ERROR_INVALID_ARGUMENT,
          "16 x 16 x 1 units a ruda, but the kernel needs 256 x 1 x 1");
    FAILS(try_dim(256, 2, 1), RUDA_ERROR_INVALID_ARGUMENT, "needs 256");
    close_device();
}

TEST_LOOP(a_kernel_may_use_all_shared_memory_and_no_more, KINDS) {
    cpu_kernel.static_shared_bytes = fake.stand_in_shared_bytes = 4;
    open_kind(_i);
    uint64_t limit = ruda_device_describe(device)->max_shared_bytes;
    OK(try_shared(49152));
    OK(try_shared(limit - 4));
    char sizes[64];
    snprintf(sizes, sizeof sizes, "asks for %lu bytes", limit + 1);
    FAILS(try_shared(limit - 3), RUDA_ERROR_TOO_MUCH_SHARED_MEMORY, sizes);
    snprintf(sizes, sizeof sizes, "is %lu.", limit);
    FAILS(try_shared(UINT64_MAX), RUDA_ERROR_TOO_MUCH_SHARED_MEMORY, sizes);
    close_device();
}

TEST(large_shared_arrays_are_added_to_the_launch) {
    gpu_kernel.extra_shared_bytes = 65536;
    open_kind(KIND_CUDA);
    OK(try_shared(16));
    ck_assert_uint_eq(fake.last_shared_bytes, 65552);
    FAILS(try_shared(200000), RUDA_ERROR_TOO_MUCH_SHARED_MEMORY, "265536 bytes");
    close_device();
}

TEST_LOOP(a_steady_launch_makes_two_driver_calls, GPU_KINDS) {
    fake_make_current(0);
    open_kind(_i);
    OK(try_shape(rudas(1)));
    int before = fake.calls;
    OK(try_shape(rudas(1)));
    ck_assert_int_eq(fake.calls - before, 2);
    close_device();
}

TEST_LOOP(a_grid_covers_its_elements_with_little_to_spare, KINDS) {
    open_kind(_i);
    const uint64_t *limit = ruda_device_describe(device)->max_ruda_count;
    ck_assert_uint_eq(ruda_grid_for(stream, 0).count.x, 0);
    Random random = {1};
    for (int bits = 1; bits < 60; bits++) {
        uint64_t elements = 1 + (random_bits(&random) >> (64 - bits));
        ruda_grid grid = ruda_grid_for(stream, elements);
        uint64_t row = (uint64_t)grid.dim.x * grid.dim.y * grid.dim.z * grid.count.y * grid.count.z;
        ck_assert_uint_ge(row * grid.count.x, elements);
        ck_assert_uint_lt(row * (grid.count.x - 1), elements);
        ck_assert(grid.count.x <= limit[0] && grid.count.y <= limit[1] && grid.count.z <= limit[2]);
    }
    close_device();
}

static void wait_for_the_ruda_before(const Args *args, const ruda_cpu_context *context) {
    uint64_t at = ruda_number(context), before = 0;
    while (at > 0 && !(before = __atomic_load_n(&args->data[at - 1], __ATOMIC_ACQUIRE)))
        ruda_cpu_yield();
    if (args->value && at == args->value)
        ruda_cpu_alloc(context, UINT64_MAX);
    __atomic_store_n(&args->data[at], before + 1, __ATOMIC_RELEASE);
}

static void keep_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

// On all cores; on one; and with more workers than cores.
TEST_LOOP(a_ruda_may_wait_for_an_earlier_one, 3) {
    enum { COUNT = 2000 };
    if (_i == 1)
        keep_one_core();
    open_kind(KIND_CPU);
    if (_i == 2)
        keep_one_core();
    uint64_t *data = zeros(stream, COUNT);
    OK(launch(stream, rudas(COUNT), (Args){wait_for_the_ruda_before, data, .value = 0}));
    ck_assert_uint_eq(data[COUNT - 1], COUNT);
    OK(ruda_free(stream, data));
    close_device();
}

static void take_a_turn(const Args *args, const ruda_cpu_context *context) {
    args->data[ruda_number(context)] += ++*args->other;
}

enum { TURNS = 7 * 11 * 13 };

// On one core, each ruda's turn from 1. Gives the number of rudas that start just after the one before them.
static int turns_in_order(const char *order, uint64_t turns[TURNS]) {
    uint64_t taken = 0;
    bool is_taken[TURNS + 1] = {true};
    int in_line = 0;
    setenv("RUDA_CPU_ORDER", order, 1);
    open_kind(KIND_CPU);
    memset(turns, 0, TURNS * sizeof *turns);
    OK(launch(stream, (ruda_launch_shape){{7, 11, 13}, {1, 1, 1}, 0}, (Args){take_a_turn, turns, &taken, .value = 0}));
    for (int i = 0; i < TURNS; i++) {
        ck_assert(turns[i] <= TURNS && !is_taken[turns[i]]);
        is_taken[turns[i]] = true;
        in_line += i > 0 && turns[i] == turns[i - 1] + 1;
    }
    close_device();
    return in_line;
}

TEST(the_environment_sets_the_order_of_rudas) {
    uint64_t turns[TURNS];
    keep_one_core();
    ck_assert_int_eq(turns_in_order("rising", turns), TURNS - 1);
    ck_assert_int_eq(turns_in_order("reverse", turns), 0);
    ck_assert(turns[0] == TURNS && turns[TURNS - 1] == 1);
    ck_assert_int_lt(turns_in_order("random", turns), 10);
    int rises = 0;
    for (int i = 1; i < TURNS; i++)
        rises += turns[i] > turns[i - 1];
    ck_assert(rises > TURNS * 2 / 5 && rises < TURNS * 3 / 5);
    setenv("RUDA_CPU_ORDER", "backwards", 1);
    FAILS(ruda_device_open("cpu", &device), RUDA_ERROR_INVALID_ARGUMENT, "RUDA_CPU_ORDER is `backwards`");
}

static uint64_t thread_count(void) {
    struct stat tasks;
    ck_assert_int_eq(stat("/proc/self/task", &tasks), 0);
    return tasks.st_nlink - 2;
}

// Each ruda waits until `value` of them have started, which takes as many threads.
static void meet_others(const Args *args, const ruda_cpu_context *context) {
    (void)context;
    __atomic_fetch_add(args->data, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(args->data, __ATOMIC_RELAXED) < args->value)
        ruda_cpu_yield();
}

TEST(the_environment_sets_the_number_of_threads) {
    uint64_t started = 0;
    setenv("RUDA_CPU_THREADS", "5", 1);
    open_kind(KIND_CPU);
    ck_assert_uint_eq(ruda_device_describe(device)->multiprocessors, 5);
    OK(launch(stream, rudas(5), (Args){meet_others, &started, .value = 5}));
    close_device();
    static const char *const WRONG[] = {"0", "-1", "two", "2x", "1025", "99999999999999999999"};
    for (size_t i = 0; i < sizeof WRONG / sizeof *WRONG; i++) {
        setenv("RUDA_CPU_THREADS", WRONG[i], 1);
        FAILS(ruda_device_open("cpu", &device), RUDA_ERROR_INVALID_ARGUMENT, "must be a number from 1 to 1024");
    }
}

// The machine may hold up any one launch for long enough to seem large.
TEST(a_small_launch_starts_no_thread) {
    bool stayed_alone = false;
    setenv("RUDA_CPU_THREADS", "2", 1);
    for (int attempt = 0; attempt < 50 && !stayed_alone; attempt++) {
        open_kind(KIND_CPU);
        uint64_t before = thread_count();
        OK(launch(stream, rudas(40), (Args){.body = nothing}));
        OK(launch(stream, rudas(4), (Args){.body = nothing}));
        stayed_alone = thread_count() == before;
        close_device();
    }
    ck_assert(stayed_alone);
}

static void note_level(const Args *args, const ruda_cpu_context *context) {
    *args->data = context->level;
}

TEST(the_environment_sets_the_level_of_instructions) {
    uint64_t level = 7;
    unsetenv("RUDA_CPU_LEVEL");
    for (int is_told = 0; is_told < 2; is_told++) {
        open_kind(KIND_CPU);
        OK(launch(stream, rudas(1), (Args){note_level, &level, .value = 0}));
        ck_assert_uint_eq(level,
                          !is_told && __builtin_cpu_supports("x86-64-v3") ? RUDA_LEVEL_AVX2 : RUDA_LEVEL_BASELINE);
        close_device();
        setenv("RUDA_CPU_LEVEL", "baseline", 1);
    }
    setenv("RUDA_CPU_LEVEL", "sse", 1);
    FAILS(ruda_device_open("cpu", &device), RUDA_ERROR_INVALID_ARGUMENT, "RUDA_CPU_LEVEL is `sse`");
}

TEST(a_ruda_with_no_memory_fails_the_launch_and_frees_its_waiters) {
    open_kind(KIND_CPU);
    uint64_t *data = zeros(stream, 100);
    FAILS(launch(stream, rudas(100), (Args){wait_for_the_ruda_before, data, .value = 50}), RUDA_ERROR_OUT_OF_MEMORY,
          "Could not launch `run` on cpu: out of memory.");
    ck_assert_uint_eq(data[49], 50);
    ck_assert_uint_eq(data[99], 0);
    OK(try_shape(rudas(100)));
    OK(ruda_free(stream, data));
    close_device();
}

static void meet_the_others(const Args *args, const ruda_cpu_context *context) {
    __atomic_fetch_add(args->data, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(args->data, __ATOMIC_RELAXED) < context->count[0])
        ruda_cpu_yield();
}

TEST(every_core_takes_part) {
    open_kind(KIND_CPU);
    uint64_t cores = ruda_device_describe(device)->multiprocessors;
    for (int round = 0; round < 3; round++) {
        uint64_t arrived = 0;
        OK(launch(stream, rudas(cores), (Args){meet_the_others, &arrived, .value = 0}));
        ck_assert_uint_eq(arrived, cores);
    }
    close_device();
}

// Marks all the memory that a ruda is given, and counts the parts that are aligned and keep their mark.
static void mark_memory(const Args *args, const ruda_cpu_context *context) {
    enum { PARTS = 42, FRAME_BYTES = 5001 };
    unsigned char *parts[PARTS] = {context->shared, context->dynamic_shared};
    size_t bytes[PARTS] = {cpu_kernel.static_shared_bytes, context->dynamic_shared_bytes};
    for (int i = 2; i < PARTS; i++)
        parts[i] = ruda_cpu_alloc(context, bytes[i] = FRAME_BYTES);
    unsigned char base = (unsigned char)context->pos[0];
    for (int i = 0; i < PARTS; i++)
        memset(parts[i], base + i, bytes[i]);
    for (int i = 0; i < PARTS; i++)
        args->data[context->pos[0]] += (uintptr_t)parts[i] % (i < 2 ? 128 : 64) == 0 && parts[i][0] == base + i &&
                                       parts[i][bytes[i] - 1] == base + i;
}

TEST(each_ruda_has_its_own_shared_memory_and_frames) {
    cpu_kernel.static_shared_bytes = 3;
    open_kind(KIND_CPU);
    uint64_t good[64] = {0}, dynamic = ruda_device_describe(device)->max_shared_bytes - 3;
    OK(launch(stream, (ruda_launch_shape){{64, 1, 1}, {1, 1, 1}, dynamic}, (Args){mark_memory, good, .value = 0}));
    for (size_t i = 0; i < LENGTH(good); i++)
        ck_assert_uint_eq(good[i], 42);
    close_device();
}

TEST(a_forked_child_can_use_and_close_the_cpu) {
    open_kind(KIND_CPU);
    uint64_t data[64] = {0};
    OK(launch(stream, rudas(64), (Args){add_value, data, .value = 1}));
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 4; i++)
            launch(stream, rudas(64), (Args){add_value, data, .value = 1});
        ruda_device_close(device);
        _exit((int)data[63]);
    }
    int status;
    waitpid(child, &status, 0);
    ck_assert_int_eq(WEXITSTATUS(status), 5);
    close_device();
}
