// The checks of slices and tensors, and of their overlap.
#include "support/fixture.h"

#define REFUSED(call, words) FAILS(call, RUDA_ERROR_INVALID_ARGUMENT, words)

static const ruda_param input = {"x", 4, 4, RUDA_F32, 0, 0};
static const ruda_param output = {"out", 4, 4, RUDA_F32, RUDA_PARAM_MUTABLE, 0};
static const ruda_param in_place = {"out", 4, 4, RUDA_F32, RUDA_PARAM_MUTABLE, 1};
static const ruda_param atomic = {"bins", 4, 4, RUDA_F32, RUDA_PARAM_MUTABLE | RUDA_PARAM_ATOMIC, 0};

enum { MIDDLE = 256 };
static float memory[2 * MIDDLE];
static ruda_call call;

static ruda_tensor matrix(int at, int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride) {
    return (ruda_tensor){memory + MIDDLE + at, RUDA_F32, 2, {rows, columns}, {row_stride, column_stride}};
}

static ruda_status check(ruda_tensor tensor) {
    ruda_tensor_arg arg;
    return ruda_call_tensor(&call, &input, &tensor, &arg);
}

TEST(bad_slices_are_refused_by_name) {
    OK(ruda_call_slice(&call, &input, NULL, 0));
    REFUSED(ruda_call_slice(&call, &input, NULL, 1), "`x` has elements, but its data is NULL");
    REFUSED(ruda_call_slice(&call, &input, (char *)memory + 2, 1), "`x` is misaligned");
    REFUSED(ruda_call_slice(&call, &input, memory, 1ULL << 62), "`x` is too large");
}

TEST(bad_tensors_are_refused_by_name) {
    ruda_tensor_arg arg;
    REFUSED(ruda_call_tensor(&call, &input, NULL, &arg), "`x` is NULL");
    REFUSED(check((ruda_tensor){.dtype = RUDA_BF16}), "The dtype of `x` must be f32, but it is bf16.");
    REFUSED(check((ruda_tensor){.dtype = -7}), "an unknown dtype");
    REFUSED(check((ruda_tensor){.dtype = RUDA_F32, .rank = 9}), "rank 9");
    REFUSED(check((ruda_tensor){.dtype = RUDA_F32, .rank = -1}), "rank -1");
    REFUSED(check((ruda_tensor){.dtype = RUDA_F32}), "its data is NULL");
    REFUSED(check((ruda_tensor){.data = (char *)memory + 1, .dtype = RUDA_F32}), "misaligned");
    REFUSED(check(matrix(0, 0, -2, 1, 1)), "Axis 1 of `x` has the negative length -2.");
    REFUSED(check(matrix(0, 1LL << 32, 1LL << 31, 0, 0)), "too large");
    REFUSED(check(matrix(0, 2, 1, INT64_MIN, 1)), "too large");
    REFUSED(check(matrix(0, 2, 2, INT64_MAX / 2, INT64_MAX / 2)), "too large");
    REFUSED(check(matrix(0, 2, 1, -(1LL << 60), 1)), "outside the address space");
    OK(check(matrix(0, 1, 1, INT64_MIN, INT64_MAX)));
}

TEST(a_span_runs_from_the_lowest_element_to_the_highest) {
    ruda_tensor_arg arg = {.tensor = matrix(0, 3, 4, -10, 2)};
    OK(ruda_call_tensor(&call, &input, &arg.tensor, &arg));
    ck_assert_int_eq(arg.first, -20);
    ck_assert_uint_eq(arg.span, 27);
    ck_assert(arg.tensor.shape[7] == 1 && arg.tensor.strides[2] == 0);
    OK(ruda_call_tensor(&call, &input, &(ruda_tensor){.data = memory, .dtype = RUDA_F32}, &arg));
    ck_assert(arg.first == 0 && arg.span == 1);
    OK(ruda_call_tensor(&call, &input, &(ruda_tensor){NULL, RUDA_F32, 2, {3, 0}, {-5, 1}}, &arg));
    ck_assert(arg.first == 0 && arg.span == 0);
}

static ruda_status pair(ruda_tensor read, const ruda_param *param, ruda_tensor written) {
    ruda_tensor_arg args[2];
    OK(ruda_call_tensor(&call, &input, &read, &args[0]));
    OK(ruda_call_tensor(&call, param, &written, &args[1]));
    ruda_buffer buffers[] = {{.param = &input, .tensor = &args[0]}, {.param = param, .tensor = &args[1]}};
    return ruda_call_disjoint(&call, buffers, 2);
}

static ruda_status slices(int read_at, uint64_t read_length, const ruda_param *param, int at, uint64_t length) {
    ruda_buffer buffers[] = {{&input, NULL, memory + read_at, read_length}, {param, NULL, memory + at, length}};
    return ruda_call_disjoint(&call, buffers, 2);
}

TEST(a_written_slice_overlaps_no_other) {
    OK(slices(0, 4, &output, 4, 4));
    OK(slices(2, 0, &output, 0, 4));
    OK(slices(0, 4, &input, 0, 4));
    OK(slices(0, 4, &atomic, 0, 4));
    OK(slices(0, 4, &in_place, 0, 4));
    REFUSED(slices(0, 5, &output, 4, 4), "`out` is written, so it may not overlap `x`.");
    REFUSED(slices(3, 1, &output, 0, 9), "overlap");
    REFUSED(slices(0, 4, &output, 0, 4), "overlap");
    REFUSED(slices(0, 4, &in_place, 1, 4), "unless the two are the identical view");
    REFUSED(slices(0, 4, &in_place, 0, 3), "identical view");
}

TEST(views_of_one_buffer_are_fine_until_they_meet) {
    OK(pair(matrix(0, 5, 1, 3, 1), &output, matrix(1, 5, 1, 3, 1)));
    OK(pair(matrix(0, 4, 2, 4, 1), &output, matrix(2, 4, 2, 4, 1)));
    OK(pair(matrix(0, 3, 1, 1, 7), &in_place, matrix(0, 3, 1, 1, 1)));
    REFUSED(pair(matrix(0, 4, 3, 4, 1), &output, matrix(2, 4, 2, 4, 1)), "overlap `x`");
    REFUSED(pair(matrix(0, 5, 1, 2, 1), &output, matrix(2, 5, 1, 2, 1)), "overlap `x`");
    REFUSED(pair(matrix(0, 3, 3, 3, 1), &in_place, matrix(0, 3, 3, 1, 3)), "identical view");
    REFUSED(pair(matrix(0, 4, 1, 1, 1), &in_place, matrix(3, 4, 1, -1, 1)), "identical view");
}

TEST(an_output_may_not_overlap_itself) {
    ruda_tensor broadcast = matrix(-50, 4, 4, 0, 0);
    OK(pair(broadcast, &output, matrix(0, 1, 4, 0, 1)));
    OK(pair(broadcast, &output, matrix(0, 0, 4, 0, 0)));
    OK(pair(broadcast, &atomic, matrix(0, 2, 4, 0, 1)));
    REFUSED(pair(broadcast, &output, matrix(0, 2, 4, 0, 1)), "its axis 0 has stride 0");
    REFUSED(pair(broadcast, &output, matrix(0, 3, 3, 1, 1)), "its strides lead two elements to one place");
}

enum { ARENA_BYTES = 1 << 14 };
static _Alignas(8) unsigned char arena[ARENA_BYTES];

static ruda_tensor random_view(Random *random, ruda_dtype dtype) {
    int64_t size = (int64_t)ruda_dtype_size(dtype), reach = random_between(random, 1, 40);
    ruda_tensor view = {.data = arena + (ARENA_BYTES / 2) + (size * random_between(random, -30, 30)), .dtype = dtype};
    view.rank = (int)random_between(random, 0, 4);
    for (int axis = 0; axis < view.rank; axis++) {
        view.shape[axis] = random_between(random, axis == 2 ? 0 : 1, 5);
        view.strides[axis] = random_between(random, -reach, reach);
    }
    return view;
}

// Sets the bytes of each element to `stamp`, and says whether any had it already.
static bool mark(const ruda_tensor *view, int axis, int64_t offset, uint32_t *stamps, uint32_t stamp) {
    bool met = false;
    int64_t size = (int64_t)ruda_dtype_size(view->dtype);
    if (axis == view->rank) {
        uint32_t *bytes = stamps + ((unsigned char *)view->data - arena) + (offset * size);
        for (int64_t i = 0; i < size; i++) {
            met |= bytes[i] == stamp;
            bytes[i] = stamp;
        }
    }
    for (int64_t i = 0; axis < view->rank && i < view->shape[axis]; i++)
        met |= mark(view, axis + 1, offset + (i * view->strides[axis]), stamps, stamp);
    return met;
}

static bool is_refused(ruda_tensor read, ruda_tensor written) {
    uint32_t sizes[] = {(uint32_t)ruda_dtype_size(read.dtype), (uint32_t)ruda_dtype_size(written.dtype)};
    const ruda_param params[] = {{"x", sizes[0], sizes[0], read.dtype, 0, 0},
                                 {"out", sizes[1], sizes[1], written.dtype, RUDA_PARAM_MUTABLE, 0}};
    ruda_tensor_arg args[2];
    OK(ruda_call_tensor(&call, &params[0], &read, &args[0]));
    OK(ruda_call_tensor(&call, &params[1], &written, &args[1]));
    ruda_buffer buffers[] = {{.param = &params[0], .tensor = &args[0]}, {.param = &params[1], .tensor = &args[1]}};
    return ruda_call_disjoint(&call, buffers, 2) != RUDA_OK;
}

TEST(exactly_what_overlaps_is_refused) {
    enum { CASES = 60000 };
    static const ruda_dtype dtypes[] = {RUDA_U8, RUDA_F16, RUDA_F32, RUDA_F64};
    static uint32_t stamps[ARENA_BYTES];
    Random random = {3};
    int refused = 0;
    for (uint32_t i = 1; i <= CASES; i++) {
        ruda_tensor read = random_view(&random, dtypes[i % 4]), written = random_view(&random, dtypes[i / 4 % 4]);
        mark(&read, 0, 0, stamps, i);
        bool overlaps = mark(&written, 0, 0, stamps, i);
        if (is_refused(read, written) != overlaps)
            ck_abort_msg("case %u: %s", i, overlaps ? "an overlap was accepted" : ruda_last_error());
        refused += overlaps;
    }
    ck_assert(refused > CASES / 5 && refused < CASES * 4 / 5);
}
