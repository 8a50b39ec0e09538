// Views of tensors, made by host fns and read through linear views. A log has the layout, the shape and the elements.
#include "views.h"
#include "support/log.h"

enum { CONTIGUOUS, PADDED_ROWS, GENERAL };
enum { STORAGE = 1000, MOST_AXES = 4 };

#define REFUSED(call, words) FAILS(call, RUDA_ERROR_INVALID_ARGUMENT, words)
// Each element is its own offset.
#define TENSOR(rank, ...) (&(ruda_tensor){counting(24), RUDA_I32, rank, __VA_ARGS__})
#define MATRIX TENSOR(2, {2, 3}, {3, 1})
#define CUBE TENSOR(3, {2, 2, 2}, {4, 2, 1})

TEST(permute_and_transpose) {
    OK(views_permute(stream, CUBE, -1, 0, 1, LOG));
    LOGGED(GENERAL, 2, 2, 2, 0, 2, 4, 6, 1, 3, 5, 7);
    OK(views_transpose(stream, MATRIX, 0, -1, LOG));
    LOGGED(GENERAL, 3, 2, 0, 3, 1, 4, 2, 5);
    REFUSED(views_permute(stream, CUBE, 2, 0, -1, LOG), "axis 2 stands twice");
    REFUSED(views_permute(stream, MATRIX, 0, 1, 2, LOG), "rank 2 cannot be permuted by 3 axes");
    REFUSED(views_transpose(stream, MATRIX, 0, 2, LOG), "axis 2 is out of range");
}

TEST(narrow_and_select) {
    OK(views_narrow(stream, MATRIX, 1, 1, 2, LOG));
    LOGGED(PADDED_ROWS, 2, 2, 1, 2, 4, 5);
    OK(views_narrow(stream, MATRIX, 0, 2, 0, LOG));
    LOGGED(CONTIGUOUS, 0, 3);
    OK(views_select(stream, MATRIX, 0, 1, LOG));
    LOGGED(CONTIGUOUS, 3, 3, 4, 5);
    OK(views_select(stream, CUBE, -2, 1, LOG));
    LOGGED(PADDED_ROWS, 2, 2, 2, 3, 6, 7);
    REFUSED(views_narrow(stream, MATRIX, 1, 2, 2, LOG), "2 elements from 2 on axis 1, of length 3");
    REFUSED(views_narrow(stream, MATRIX, 1, 2, SIZE_MAX, LOG), "on axis 1, of length 3");
    REFUSED(views_select(stream, MATRIX, 0, 2, LOG), "coordinate 2 is out of range for axis 0");
}

TEST(step_and_flip) {
    OK(views_step(stream, MATRIX, 1, 2, LOG));
    LOGGED(GENERAL, 2, 2, 0, 2, 3, 5);
    OK(views_step(stream, MATRIX, 0, SIZE_MAX, LOG));
    LOGGED(CONTIGUOUS, 1, 3, 0, 1, 2);
    OK(views_flip(stream, MATRIX, 0, LOG));
    LOGGED(PADDED_ROWS, 2, 3, 3, 4, 5, 0, 1, 2);
    OK(views_flip(stream, TENSOR(2, {0, 3}, {3, 1}), 0, LOG));
    LOGGED(CONTIGUOUS, 0, 3);
    REFUSED(views_step(stream, MATRIX, 1, 0, LOG), "must be positive");
}

TEST(reshape_splits_any_axis_and_joins_even_ones) {
    OK(views_reshape(stream, MATRIX, 3, 1, 2, LOG));
    LOGGED(CONTIGUOUS, 3, 1, 2, 0, 1, 2, 3, 4, 5);
    OK(views_reshape(stream, TENSOR(2, {2, 4}, {10, 1}), 2, 2, 2, LOG));
    LOGGED(PADDED_ROWS, 2, 2, 2, 0, 1, 2, 3, 10, 11, 12, 13);
    OK(views_reshape(stream, TENSOR(3, {3, 1, 2}, {4, 9, 2}), 1, 2, 3, LOG));
    LOGGED(GENERAL, 1, 2, 3, 0, 2, 4, 6, 8, 10);
    OK(views_reshape(stream, TENSOR(1, {0}, {1}), 5, 0, 2, LOG));
    LOGGED(CONTIGUOUS, 5, 0, 2);
    REFUSED(views_reshape(stream, TENSOR(2, {2, 4}, {10, 1}), 1, 1, 8, LOG), "without a copy");
    REFUSED(views_reshape(stream, MATRIX, 2, 2, 2, LOG), "of 6 elements into one of 8");
    REFUSED(views_reshape(stream, MATRIX, (SIZE_MAX / 2) + 4, 2, 1, LOG), "more than");
}

TEST(broadcast_repeats_missing_axes_and_those_of_one) {
    OK(views_broadcast(stream, TENSOR(1, {3}, {1}), 2, 3, LOG));
    LOGGED(PADDED_ROWS, 2, 3, 0, 1, 2, 0, 1, 2);
    OK(views_broadcast(stream, TENSOR(2, {2, 1}, {5, 1}), 2, 3, LOG));
    LOGGED(GENERAL, 2, 3, 0, 0, 0, 5, 5, 5);
    REFUSED(views_broadcast(stream, MATRIX, 2, 6, LOG), "axis 1, of length 3, to length 6");
    REFUSED(views_broadcast(stream, CUBE, 2, 2, LOG), "rank 3 to rank 2");
}

TEST(to_and_from_slices) {
    OK(views_through_slice(stream, MATRIX, 3, 2, LOG));
    LOGGED(CONTIGUOUS, 3, 2, 0, 1, 2, 3, 4, 5);
    REFUSED(views_through_slice(stream, MATRIX, 2, 2, LOG), "slice of 6 elements as a tensor of 4");
    REFUSED(views_through_slice(stream, TENSOR(2, {2, 3}, {1, 2}), 2, 3, LOG), "only a contiguous tensor");
}

TEST(vectors_need_whole_and_aligned_lanes) {
    OK(views_vectors(stream, TENSOR(2, {2, 4}, {4, 1}), LOG));
    LOGGED(CONTIGUOUS, 8, 0, 1, 2, 3, 4, 5, 6, 7);
    REFUSED(views_vectors(stream, TENSOR(2, {2, 4}, {6, 1}), LOG), "vectors of 4 need axis 1");
    REFUSED(views_vectors(stream, &(ruda_tensor){counting(8) + 2, RUDA_I32, 1, {4}, {1}}, LOG), "aligned to 16 bytes");
}

TEST(a_view_of_a_writable_tensor_is_writable) {
    const int32_t wanted[] = {0, 1, 7, 3, 4, 0};
    int32_t got[6];
    ruda_tensor *to = MATRIX;
    OK(views_copy_to_last_column_upwards(stream, TENSOR(1, {2}, {7}), to));
    download(got, to->data, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
}

TEST(a_linear_view_checks_its_layout_and_positions) {
    const int32_t wanted[] = {0, 1, 2, 6, 4};
    int32_t got[5];

    ruda_tensor *rows = TENSOR(2, {2, 2}, {3, 1});
    OK(views_double_in_rows(stream, rows, 2));
    OK(ruda_sync(stream));
    OK(views_double_in_rows(stream, rows, 4));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "past the end of a linear view");
    download(got, rows->data, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
    REFUSED(views_double_in_rows(stream, TENSOR(1, {3}, {2}), 0), "too simple for the tensor's strides");
}

// Lays the axes out from a random one on, with gaps and flips. Gives the offset of coordinate zero.
static int64_t scatter(ruda_tensor *t, Random *random) {
    int64_t stride = 1, origin = 0, turn = random_between(random, 0, 1) * random_between(random, 0, MOST_AXES);
    for (int i = t->rank - 1; i >= 0; i--) {
        int axis = (int)((i + turn) % t->rank);
        bool is_flipped = random_between(random, 0, 5) == 0;
        t->strides[axis] = is_flipped ? -stride : stride;
        origin += is_flipped * stride * (t->shape[axis] - 1);
        stride = (stride * t->shape[axis]) + (random_between(random, 0, 3) == 0);
    }
    return origin;
}

// Of the element of `t` that stands for `position` of `like`; -1 is past the end.
static int64_t offset_of(const ruda_tensor *t, const ruda_tensor *like, int64_t position, int64_t origin) {
    for (int axis = like->rank - 1; axis >= 0; axis--) {
        origin += position % like->shape[axis] % t->shape[axis] * t->strides[axis];
        position /= like->shape[axis];
    }
    return position ? -1 : origin;
}

static void check_random_copy(Random *random) {
    int32_t got[STORAGE], wanted[STORAGE], *source = counting(STORAGE), *target = device_alloc(sizeof got);
    ruda_tensor to = {.dtype = RUDA_I32, .rank = (int32_t)random_between(random, 0, MOST_AXES)}, from = to;
    for (int axis = 0; axis < to.rank; axis++) {
        to.shape[axis] = random_between(random, 1, 5);
        from.shape[axis] = random_between(random, 0, 4) ? to.shape[axis] : 1;
    }
    int64_t from_origin = scatter(&from, random), to_origin = scatter(&to, random);
    from.data = source + from_origin;
    to.data = target + to_origin;
    OK(views_copy(stream, &from, &to));
    memset(wanted, DEVICE_FILL, sizeof wanted);
    for (int64_t i = 0; offset_of(&to, &to, i, to_origin) >= 0; i++)
        wanted[offset_of(&to, &to, i, to_origin)] = (int32_t)offset_of(&from, &to, i, from_origin);
    download(got, target, sizeof got);
    ck_assert_mem_eq(got, wanted, sizeof got);
    device_free(source);
    device_free(target);
}

TEST(a_copy_follows_any_strides_and_broadcasts) {
    Random random = {1};
    for (int trial = 0; trial < 300; trial++)
        check_random_copy(&random);
}
