// Reads and updates by index, against plain loops.
#include "mirrors.h"

// `x` is seen as [outer, len, inner], and what is read from it, or combined into it, as [outer, picks, inner].
typedef struct {
    bool by_element;
    int axis;
    int64_t len, picks, inner;
    ruda_tensor x, other;
    Mirror indices;
} Case;

static void shape_case(Random *random, Case *c, ruda_tensor *indices) {
    c->x = any_shape(random, 1, budget() / 4);
    c->axis = (int)random_between(random, 0, c->x.rank - 1);
    c->x.shape[c->axis] += c->x.shape[c->axis] == 0;
    c->len = c->x.shape[c->axis];
    int64_t lines = count_of(&c->x) / c->len;
    do
        *indices = any_shape(random, c->by_element, budget() / (lines + 1));
    while (c->x.rank + indices->rank > RUDA_MAX_RANK + 1);
    c->picks = count_of(indices);
    c->inner = 1;
    c->other = (ruda_tensor){0};
    for (int axis = 0; axis < c->x.rank; axis++) {
        bool is_spliced = axis == c->axis && !c->by_element;
        for (int i = 0; i < (is_spliced ? indices->rank : 1); i++)
            c->other.shape[c->other.rank++] = is_spliced        ? indices->shape[i]
                                              : axis == c->axis ? c->picks
                                                                : c->x.shape[axis];
        c->inner *= axis > c->axis ? c->x.shape[axis] : 1;
    }
    if (c->by_element)
        *indices = c->other;
}

// Indices are uniform, or crowd on a few, or all but some are the same. With `has_bad` one is out of range.
static Case random_case(Random *random, bool by_element, bool has_bad) {
    Case c = {.by_element = by_element};
    ruda_tensor shape;
    shape_case(random, &c, &shape);
    c.indices = mirror_of(random, shape, one_in(random, 2) ? RUDA_I32 : RUDA_I64, BROADCAST);
    int64_t skew = random_between(random, 0, 2);
    for (int64_t i = 0; i < count_of(&shape); i++) {
        int64_t index = skew == 2 && !one_in(random, 100) ? c.len / 2 : random_between(random, 0, c.len - 1);
        index = skew == 1 ? index >> random_between(random, 0, 16) : index;
        set(&c.indices, i, one_in(random, 5) ? index - c.len : index);
    }
    if (has_bad && count_of(&shape) > 0)
        set(&c.indices, random_between(random, 0, count_of(&shape) - 1), one_in(random, 2) ? c.len : -c.len - 1);
    send(&c.indices);
    return c;
}

// The position in `x` for one in the other tensor; -1 for a bad index.
static int64_t target_of(const Case *c, int64_t position) {
    int64_t index = (int64_t)get(&c->indices, c->by_element ? position : position / c->inner % c->picks);
    index += index < 0 ? c->len : 0;
    int64_t outer = position / c->inner / c->picks;
    return index < 0 || index >= c->len ? -1 : (((outer * c->len) + index) * c->inner) + (position % c->inner);
}

static void expect_fault_of(const Case *c) {
    for (int64_t i = 0; count_of(&c->other) > 0 && i < count_of(ON_DEVICE(c->indices)); i++) {
        long index = (long)get(&c->indices, i);
        char words[100];
        if (index >= c->len || index < -c->len) {
            snprintf(words, sizeof words, "index %ld is out of range for length %ld", index, (long)c->len);
            FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, words);
            return;
        }
    }
}

TEST_LOOP(take_and_gather, 70) {
    Random random = {800 + _i};
    Case c = random_case(&random, _i % 2, _i % 5 == 0);
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    Mirror x = input_of(&random, c.x, dtype, BROADCAST, ANY_BITS), out = output_of(&random, c.other, dtype, STRIDED);
    int axis = _i % 3 ? c.axis : c.axis - c.x.rank;
    OK((c.by_element ? ruda_gather : ruda_take)(stream, ON_DEVICE(x), ON_DEVICE(c.indices), ON_DEVICE(out), axis, 0));
    expect_fault_of(&c);
    for (int64_t i = 0; i < count_of(&c.other); i++)
        if (target_of(&c, i) >= 0)
            assign(&out, i, &x, target_of(&c, i));
    expect_mirrored(&out, "out");
    release(&x);
    release(&c.indices);
}

TEST_LOOP(updates, 90) {
    static const ruda_op ops[] = {RUDA_SUM, RUDA_PROD, RUDA_MIN, RUDA_SUM, RUDA_MAX, RUDA_REPLACE, RUDA_REPLACE};
    Random random = {900 + _i};
    Case c = random_case(&random, _i % 3 == 0, _i % 5 == 0);
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    ruda_op op = ops[_i % LENGTH(ops)];
    Mirror x = exact_input(&random, c.x, dtype, STRIDED, op),
           updates = exact_input(&random, c.other, dtype, BROADCAST, op);
    OK((c.by_element ? ruda_scatter : ruda_index_update)(stream, op, ON_DEVICE(x), ON_DEVICE(c.indices),
                                                         ON_DEVICE(updates), c.axis, 0));
    expect_fault_of(&c);
    Number *totals = calloc(count_of(&c.x) + 1, sizeof *totals);
    for (int64_t i = 0; i < count_of(&c.x); i++)
        totals[i] = get(&x, i);
    for (int64_t i = 0; i < count_of(&c.other); i++)
        if (target_of(&c, i) >= 0)
            totals[target_of(&c, i)] = combined(op, dtype, totals[target_of(&c, i)], get(&updates, i));
    for (int64_t i = 0; i < count_of(&c.x); i++)
        set(&x, i, totals[i]);
    expect_mirrored(&x, "x");
    release(&updates);
    release(&c.indices);
    free(totals);
}

TEST_LOOP(duplicates_give_the_same_bits, 2) {
    Random random = {1};
    int64_t width = _i ? 8 : 1, picks = budget() / width;
    Mirror indices = mirror_of(&random, shape_of(picks), RUDA_I64, DENSE);
    Mirror updates = mirror_of(&random, matrix_of(NULL, RUDA_F32, picks, width), RUDA_F32, DENSE);
    for (int64_t i = 0; i < picks * width; i++) {
        set(&indices, i / width, random_between(&random, 0, 2));
        set(&updates, i, random_real(&random, -1, 1));
    }
    send(&indices);
    send(&updates);
    float sums[3][24] = {0};
    for (int run = 0; run < 3; run++) {
        ruda_tensor x = matrix_of(floats(0, 24), RUDA_F32, 3, width);
        OK(ruda_index_add(stream, &x, ON_DEVICE(indices), ON_DEVICE(updates), 0, 0));
        download(sums[run], x.data, sizeof sums[run]);
        ck_assert_mem_eq(sums[run], sums[0], sizeof sums[run]);
    }
    ck_assert(sums[0][0] != 0);
    release(&indices);
    release(&updates);
}

TEST(an_empty_axis_has_no_index) {
    ruda_tensor x = vector_of(NULL, RUDA_F32, 0, 1), out = vector_of(floats(1, 1), RUDA_F32, 1, 1);
    ruda_tensor indices = vector_of(floats(0, 1), RUDA_I32, 1, 1);
    OK(ruda_take(stream, &x, &indices, &out, 0, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "index 0 is out of range for length 0");
    OK(ruda_index_add(stream, &x, &indices, &out, 0, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "index 0 is out of range for length 0");
}

TEST(bad_calls_are_refused) {
    ruda_tensor x = matrix_of(floats(1, 12), RUDA_F32, 3, 4), out = matrix_of(floats(0, 12), RUDA_F32, 3, 4);
    ruda_tensor indices = vector_of(floats(0, 2), RUDA_I32, 2, 1);
    ruda_tensor many = vector_of(indices.data, RUDA_I32, INT64_C(1) << 32, 0),
                one = vector_of(out.data, RUDA_F32, 1, 1);
    const ruda_status bad = RUDA_ERROR_INVALID_ARGUMENT;
    FAILS(ruda_take(stream, &x, &indices, &out, 0, 0), bad, "axis 0 of out must have length 2, but has 3");
    FAILS(ruda_take(stream, &x, &indices, &out, 2, 0), bad, "axis 2 is out of range");
    FAILS(ruda_take(stream, &x, &x, &out, 0, 0), RUDA_ERROR_UNSUPPORTED, "takes i32 or i64 for indices");
    FAILS(ruda_gather(stream, &x, &indices, &out, 0, 0), bad, "cannot broadcast");
    FAILS(ruda_index_add(stream, &x, &indices, &out, 0, 0), bad, "cannot broadcast axis 0, of length 3, to length 2");
    FAILS(ruda_index_add(stream, &x, &indices, &x, 0, 0), bad, "overlap");
    FAILS(ruda_index_add(stream, &x, &many, &one, 0, 0), bad, "both must be below 2^32 - 1");
    FAILS(ruda_scatter(stream, RUDA_SUM, &x, &indices, &out, 0, 0), bad, "indices must have rank 2");
    FAILS(ruda_scatter(stream, RUDA_ANY, &x, &indices, &out, 0, 0), bad, "or RUDA_REPLACE");
}
