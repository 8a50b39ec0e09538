// The two rules that choose a vector's width.
#include "vector_size.h"
#include "support/log.h"

enum { OUT_OF_BOUNDS = -1, MISMATCH = -2, NO_VALID = -3 };
enum { PERPENDICULAR, PARALLEL };

typedef struct {
    int rule, wanted;
    size_t candidates[3], shape[3];
    ptrdiff_t strides[3];
    size_t axis;
} Case;

static const Case cases[] = {
    {PARALLEL, 4, {1, 2, 4}, {1, 9, 4}, {36, 4, 1}, 2},        // contiguous
    {PARALLEL, 1, {1, 2, 4}, {1, 9, 4}, {12, 1, 1}, 2},        // sliding windows, step 1
    {PARALLEL, 2, {1, 2, 4}, {1, 9, 4}, {12, 2, 1}, 2},        // step 2
    {PARALLEL, 4, {1, 2, 4}, {1, 9, 4}, {0, 4, 1}, 2},         // broadcast first axis
    {PARALLEL, MISMATCH, {1, 2, 4}, {1, 9, 4}, {36, 1, 4}, 2}, // the axis is not contiguous
    {PARALLEL, MISMATCH, {1, 2, 4}, {1, 9, 4}, {36, 4, -1}, 2},
    {PARALLEL, OUT_OF_BOUNDS, {1, 2, 4}, {1, 9, 4}, {36, 4, 1}, 3},
    {PARALLEL, NO_VALID, {0, 8, 3}, {1, 9, 4}, {36, 4, 1}, 2},
    {PARALLEL, 1, {1, 2, 4}, {1, 9, 4}, {37, 4, 1}, 2}, // an axis of length 1 is not exempt
    {PARALLEL, 2, {4, 2, 1}, {2, 9, 6}, {72, -8, 1}, 2},
    {PERPENDICULAR, 4, {1, 2, 4}, {5, 2, 6}, {12, 6, 1}, 0},
    {PERPENDICULAR, 4, {1, 2, 4}, {5, 2, 6}, {-12, 1, 2}, 0},
    {PERPENDICULAR, 2, {1, 2, 4}, {5, 2, 4}, {10, 4, 1}, 1}, // a larger stride limits it
    {PERPENDICULAR, 4, {1, 2, 4}, {5, 1, 8}, {8, 3, 1}, 0},  // an axis of length 1 is exempt
    {PERPENDICULAR, 1, {1, 2, 4}, {5, 2, 4}, {8, 4, 1}, 2},
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 2, 4}, {12, 4, 1}, 0}, // a gap
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 2, 4}, {8, 1, 1}, 0},
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 2, 4}, {4, 0, 1}, 0},
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 2, 4}, {8, 4, -1}, 0},
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 2, 4}, {0, 4, 1}, 0},
    {PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, (SIZE_MAX / 4) + 3, 4}, {8, 4, 1}, 0}, // the product wraps round to 8
    {PERPENDICULAR, OUT_OF_BOUNDS, {1, 2, 4}, {5, 2, 4}, {8, 4, 1}, 3},
    {PERPENDICULAR, NO_VALID, {0, 16, 3}, {5, 2, 4}, {8, 4, 1}, 0},
};

static void check(const Case *c, size_t shape_length) {
    OK(vector_size_rule(stream, ONE_UNIT, c->rule == PARALLEL, upload(c->candidates, sizeof c->candidates), 3,
                        upload(c->shape, sizeof c->shape), shape_length, upload(c->strides, sizeof c->strides), 3,
                        c->axis, LOG));
    LOGGED(c->wanted, c->wanted < 0 ? 1 : c->wanted);
}

TEST_LOOP(gives_the_largest_width_or_the_reason, LENGTH(cases)) {
    check(&cases[_i], 3);
}

TEST(shape_and_strides_must_be_as_long) {
    check(&(Case){PERPENDICULAR, MISMATCH, {1, 2, 4}, {5, 4}, {4, 1, 4}, 0}, 2);
}

TEST(a_tensor_is_limited_by_one_load_and_by_its_address) {
    const int widths[] = {8, 1, 2, 1, 4};
    int16_t *data = device_alloc(100 * sizeof *data);
    for (size_t offset = 0; offset < LENGTH(widths); offset++) {
        OK(vector_size_of_matrix(stream, &(ruda_tensor){data + offset, RUDA_I16, 2, {3, 32}, {32, 1}}, LOG));
        LOGGED(widths[offset], widths[offset]);
    }
}
