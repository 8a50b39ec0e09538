// Compaction, and reductions and scans by key, against plain loops.
#include "mirrors.h"

static const int64_t rarities[] = {1, 2, 2, 5, 100, 5000, INT32_MAX};

static int random_rarity(Random *random) {
    return (int)rarities[random_between(random, 0, LENGTH(rarities) - 1)];
}

static Mirror random_mask(Random *random, ruda_tensor shape, Strides strides) {
    Mirror mask = mirror_of(random, shape, RUDA_BOOL, strides);
    int rarity = random_rarity(random);
    bool is_inverted = one_in(random, 4);
    for (int64_t i = 0; i < count_of(&shape); i++)
        set(&mask, i, one_in(random, rarity) != is_inverted);
    send(&mask);
    return mask;
}

// Runs of any length, of values among which are both zeros and NaN.
static Mirror random_runs(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides) {
    Mirror keys = mirror_of(random, shape, dtype, strides);
    int rarity = random_rarity(random);
    char *values = random_elements(random, dtype, 64, one_in(random, 2) ? FEW_VALUES : ANY_BITS);
    for (int64_t i = 0, chosen = 0; i < count_of(&shape); i++) {
        chosen = one_in(random, rarity) ? random_between(random, 0, 63) : chosen;
        memcpy(place_of(&keys, i), values + (chosen * ruda_dtype_size(dtype)), ruda_dtype_size(dtype));
    }
    free(values);
    send(&keys);
    return keys;
}

TEST_LOOP(select_and_partition, 40) {
    Random random = {100 + _i};
    bool partitions = _i % 2, is_in_place = _i % 5 == 0;
    ruda_tensor shape = is_in_place ? shape_of(random_between(&random, 0, budget())) : any_shape(&random, 0, budget());
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    int64_t len = count_of(&shape), kept = 0, *count = device_alloc(sizeof *count);
    Mirror in = input_of(&random, shape, dtype, is_in_place ? DENSE : BROADCAST, ANY_BITS);
    Mirror mask = random_mask(&random, shape, BROADCAST), rest = output_of(&random, shape_of(len), dtype, DENSE);
    Mirror out = is_in_place ? in : output_of(&random, shape_of(len), dtype, DENSE);
    const int64_t *length = random_device_length(&random, &len);
    OK(partitions
           ? ruda_partition(stream, ON_DEVICE(in), ON_DEVICE(mask), ON_DEVICE(out), ON_DEVICE(rest), length, count, 0)
           : ruda_select(stream, ON_DEVICE(in), ON_DEVICE(mask), ON_DEVICE(out), length, count, 0));
    for (int64_t i = 0; i < len; i++) {
        if (get(&mask, i) != 0)
            assign(&out, kept++, &in, i);
        else if (partitions)
            assign(&rest, i - kept, &in, i);
    }
    expect_count(count, kept);
    expect_mirrored(&out, "kept");
    expect_mirrored(&rest, "rest");
    release(&mask);
    if (!is_in_place)
        release(&in);
}

TEST_LOOP(nonzero_and_find, 24) {
    Random random = {200 + _i};
    ruda_tensor shape = any_shape(&random, 0, budget());
    int64_t len = count_of(&shape), found = 0, *results = device_alloc(2 * sizeof *results);
    Mirror in = _i % 2 ? random_mask(&random, shape, STRIDED)
                       : random_runs(&random, shape, random_dtype(&random, RUDA_I8, RUDA_F64), STRIDED);
    Mirror indices = output_of(&random, shape_of(len), RUDA_I64, DENSE);
    const int64_t *length = random_device_length(&random, &len);
    OK(ruda_nonzero(stream, ON_DEVICE(in), ON_DEVICE(indices), length, results, 0));
    OK(ruda_find(stream, ON_DEVICE(in), length, results + 1, 0));
    for (int64_t i = 0; i < len; i++)
        if (get(&in, i) != 0)
            set(&indices, found++, i);
    expect_count(results, found);
    expect_count(results + 1, found ? (int64_t)get(&indices, 0) : -1);
    expect_mirrored(&indices, "indices");
    release(&in);
}

TEST_LOOP(runs, 32) {
    Random random = {300 + _i};
    ruda_tensor shape = any_shape(&random, 0, budget());
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    int64_t len = count_of(&shape), runs = 0, *count = device_alloc(sizeof *count);
    Mirror in = random_runs(&random, shape, dtype, BROADCAST), values = output_of(&random, shape_of(len), dtype, DENSE);
    Mirror counts = output_of(&random, shape_of(len), RUDA_I64, DENSE);
    const int64_t *length = random_device_length(&random, &len);
    OK(ruda_runs(stream, ON_DEVICE(in), ON_DEVICE(values), _i % 2 ? ON_DEVICE(counts) : NULL, length, count, 0));
    for (int64_t i = 0, first = 0; i < len; i++) {
        if (i == 0 || get(&in, i - 1) != get(&in, i))
            assign(&values, runs++, &in, first = i);
        if (_i % 2)
            set(&counts, runs - 1, i - first + 1);
    }
    expect_count(count, runs);
    expect_mirrored(&values, "values");
    expect_mirrored(&counts, "counts");
    release(&in);
}

typedef struct {
    ruda_op op;
    ruda_dtype dtype;
    unsigned flags;
    int64_t len;
    const int64_t *length;
    Mirror keys, in, out;
} Keyed;

static Keyed random_keyed(Random *random) {
    static const ruda_op ops[] = {RUDA_SUM, RUDA_SUM, RUDA_PROD, RUDA_MIN, RUDA_MAX};
    Keyed c = {.op = ops[random_between(random, 0, LENGTH(ops) - 1)]};
    c.dtype = random_dtype(random, RUDA_BOOL, RUDA_F64);
    c.flags = one_in(random, 4) ? RUDA_KEYS_ARE_HEADS : 0;
    c.len =
        one_in(random, 2) ? random_between(random, 0, budget()) : random_length(random, budget()) - one_in(random, 9);
    c.keys = c.flags ? random_mask(random, shape_of(c.len), DENSE)
                     : random_runs(random, shape_of(c.len), random_dtype(random, RUDA_BOOL, RUDA_F64), DENSE);
    c.in = exact_input(random, shape_of(c.len), c.dtype, DENSE, c.op);
    c.out = output_of(random, shape_of(c.len), c.dtype, DENSE);
    return c;
}

static bool is_head(const Keyed *c, int64_t i) {
    return i == 0 || get(&c->keys, i) != (c->flags & RUDA_KEYS_ARE_HEADS ? 0 : get(&c->keys, i - 1));
}

TEST_LOOP(reduce_by_key, 40) {
    Random random = {400 + _i};
    Keyed c = random_keyed(&random);
    Mirror keys = output_of(&random, shape_of(c.len), ON_DEVICE(c.keys)->dtype, DENSE);
    int64_t runs = 0, *count = device_alloc(sizeof *count);
    c.length = random_device_length(&random, &c.len);
    OK(ruda_reduce_by_key(stream, c.op, ON_DEVICE(c.keys), ON_DEVICE(c.in), _i % 4 ? ON_DEVICE(keys) : NULL,
                          ON_DEVICE(c.out), c.length, count, c.flags));
    Number total = 0;
    for (int64_t i = 0; i < c.len; i++) {
        if (is_head(&c, i) && _i % 4)
            assign(&keys, runs, &c.keys, i);
        runs += is_head(&c, i);
        total = is_head(&c, i) ? get(&c.in, i) : combined(c.op, c.dtype, total, get(&c.in, i));
        set(&c.out, runs - 1, total);
    }
    expect_count(count, runs);
    expect_mirrored(&keys, "keys");
    expect_mirrored(&c.out, "totals");
    release(&c.keys);
    release(&c.in);
}

static Number of_nothing(ruda_op op, ruda_dtype dtype) {
    if (op == RUDA_SUM || op == RUDA_PROD || dtype == RUDA_BOOL)
        return op == RUDA_PROD || op == RUDA_MIN;
    if (is_float(dtype))
        return op == RUDA_MIN ? INFINITY : -INFINITY;
    uint64_t least = is_signed(dtype) ? UINT64_C(1) << ((8 * ruda_dtype_size(dtype)) - 1) : 0;
    return wrap(dtype, least - (op == RUDA_MIN));
}

TEST_LOOP(scan_by_key, 48) {
    Random random = {500 + _i};
    Keyed c = random_keyed(&random);
    bool is_exclusive = _i % 2, has_seed = _i % 3 == 0, has_keys = _i % 7 != 0;
    Mirror seed = exact_input(&random, shape_of(1), c.dtype, DENSE, c.op), *out = _i % 5 ? &c.out : &c.in;
    c.length = random_device_length(&random, &c.len);
    OK(ruda_scan_by_key(stream, c.op, has_keys ? ON_DEVICE(c.keys) : NULL, has_seed ? ON_DEVICE(seed) : NULL,
                        ON_DEVICE(c.in), ON_DEVICE(*out), c.length,
                        (has_keys ? c.flags : 0) | (is_exclusive ? RUDA_SCAN_EXCLUSIVE : 0)));
    Number start = has_seed ? get(&seed, 0) : of_nothing(c.op, c.dtype), total = start;
    for (int64_t i = 0; i < c.len; i++) {
        Number before = has_keys && is_head(&c, i) ? start : total;
        total = combined(c.op, c.dtype, before, get(&c.in, i));
        set(out, i, is_exclusive ? before : total);
    }
    expect_mirrored(&c.out, "out");
    expect_mirrored(&c.in, "in");
    release(&c.keys);
    release(&seed);
}

TEST(a_short_output_is_filled_and_is_a_fault) {
    Random random = {1};
    Mirror in = input_of(&random, shape_of(5000), RUDA_U32, DENSE, RISING);
    Mirror mask = input_of(&random, shape_of(5000), RUDA_BOOL, DENSE, EQUAL);
    Mirror out = output_of(&random, shape_of(4999), RUDA_U32, DENSE);
    int64_t *count = device_alloc(sizeof *count);
    OK(ruda_select(stream, ON_DEVICE(in), ON_DEVICE(mask), ON_DEVICE(out), NULL, count, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "an output is too short");
    expect_count(count, 5000);
    OK(ruda_reduce_by_key(stream, RUDA_SUM, ON_DEVICE(in), ON_DEVICE(in), NULL, ON_DEVICE(out), NULL, count, 0));
    FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, "an output is too short");
    for (int i = 0; i < 4999; i++)
        assign(&out, i, &in, i);
    expect_mirrored(&out, "out");
    release(&in);
    release(&mask);
}

TEST(bad_calls_are_refused) {
    int64_t *count = device_alloc(sizeof *count);
    ruda_tensor in = vector_of(floats(1, 16), RUDA_F32, 8, 1), out = vector_of(floats(0, 16), RUDA_F32, 8, 1);
    ruda_tensor mask = vector_of(floats(0, 2), RUDA_BOOL, 8, 1), few = vector_of(mask.data, RUDA_BOOL, 7, 1);
    ruda_tensor stepped = vector_of(out.data, RUDA_F32, 8, 2), later = vector_of((float *)in.data + 1, RUDA_F32, 8, 1);
    const ruda_status bad = RUDA_ERROR_INVALID_ARGUMENT;
    FAILS(ruda_select(stream, &in, &few, &out, NULL, count, 0), bad, "axis 0 of mask must have length 8, but has 7");
    FAILS(ruda_select(stream, &in, &in, &out, NULL, count, 0), RUDA_ERROR_UNSUPPORTED, "takes bool for mask");
    FAILS(ruda_select(stream, &in, &mask, &stepped, NULL, count, 0), bad, "rank 1 and stride 1");
    FAILS(ruda_select(stream, &in, &mask, &later, NULL, count, 0), bad, "overlap");
    FAILS(ruda_select(stream, &in, &mask, &out, count, count, 0), bad, "overlap");
    FAILS(ruda_select(stream, &in, &mask, &out, NULL, NULL, 0), bad, "NULL");
    FAILS(ruda_runs(stream, &in, &mask, NULL, NULL, count, 0), bad, "values must have the dtype of in");
    FAILS(ruda_reduce_by_key(stream, RUDA_MEAN, &mask, &in, NULL, &out, NULL, count, 0), bad, "takes RUDA_SUM");
    FAILS(ruda_reduce_by_key(stream, RUDA_SUM, &few, &in, NULL, &out, NULL, count, 0), bad, "there are 7 keys");
    FAILS(ruda_scan_by_key(stream, RUDA_SUM, &mask, NULL, &in, &out, NULL, RUDA_SCAN_REVERSE), bad, "flags 0x2");
    FAILS(ruda_scan_by_key(stream, RUDA_SUM, &mask, &in, &in, &out, NULL, 0), bad, "the seed is one element");
}
