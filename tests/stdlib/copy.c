// Copies, conversions, fills and differences, against plain loops.
#include "mirrors.h"

// What `as` gives, but that any number other than zero is true.
static void convert(const Mirror *to, int64_t i, const Mirror *from) {
    ruda_dtype dtype = to->view.tensor.dtype;
    Number x = get(from, i);
    if (dtype == RUDA_F32) {
        *(float *)place_of(to, i) = (float)x;
    } else if (!is_float(from->view.tensor.dtype) || is_float(dtype) || dtype == RUDA_BOOL) {
        set(to, i, x);
    } else {
        uint64_t least = is_signed(dtype) ? UINT64_C(1) << ((8 * ruda_dtype_size(dtype)) - 1) : 0;
        set(to, i, isnan(x) ? 0 : truncl(fminl(fmaxl(x, wrap(dtype, least)), wrap(dtype, least - 1))));
    }
}

static void check_copy(Mirror *in, Mirror *out) {
    OK(ruda_copy_tensor(stream, ON_DEVICE(*in), ON_DEVICE(*out), 0));
    for (int64_t i = 0; i < count_of(ON_DEVICE(*out)); i++)
        convert(out, i, in);
    expect_mirrored(out, "out");
    release(in);
}

TEST_LOOP(any_layouts, 100) {
    Random random = {1000 + _i};
    ruda_tensor shape = any_shape(&random, 0, budget());
    ruda_dtype from = random_dtype(&random, RUDA_BOOL, RUDA_F64), to = _i % 4 ? from : RUDA_F32;
    Mirror in = input_of(&random, shape, from, BROADCAST, ANY_BITS), out = output_of(&random, shape, to, STRIDED);
    check_copy(&in, &out);
}

// Every shape of tile, whole and ragged.
TEST_LOOP(transposes, 48) {
    static const int64_t sides[] = {2, 3, 5, 16, 24, 33, 64, 130, 1030, 4100};
    Random random = {1100 + _i};
    ruda_tensor shape = {.rank = 3, .shape = {random_between(&random, 1, 3)}};
    do
        for (int axis = 1; axis < 3; axis++)
            shape.shape[axis] = sides[random_between(&random, 0, LENGTH(sides) - 1)];
    while (count_of(&shape) > 2 * budget() || count_of(&shape) < 600);
    ruda_dtype dtype = random_dtype(&random, RUDA_I8, RUDA_I64);
    Mirror in = input_of(&random, shape, dtype, DENSE, ANY_BITS), out = output_of(&random, shape, dtype, DENSE);
    ruda_tensor *turned = _i % 2 ? ON_DEVICE(in) : ON_DEVICE(out);
    turned->strides[1] = 1;
    turned->strides[2] = shape.shape[1];
    check_copy(&in, &out);
}

// Short axes, which tiles join to the next.
TEST_LOOP(permutations, 30) {
    Random random = {1150 + _i};
    ruda_tensor shape = {.rank = 4};
    do
        for (int axis = 0; axis < 4; axis++)
            shape.shape[axis] = random_between(&random, 2, one_in(&random, 3) ? 200 : 12);
    while (count_of(&shape) > 2 * budget() || count_of(&shape) < 4000);
    Mirror in = input_of(&random, shape, RUDA_U16, DENSE, ANY_BITS), out = output_of(&random, shape, RUDA_U16, DENSE);
    int order[] = {0, 1, 2, 3};
    shuffle_axes(&random, order, 4);
    for (int64_t i = 0, pitch = 1; i < 4; pitch *= shape.shape[order[i++]])
        in.view.tensor.strides[order[i]] = pitch;
    check_copy(&in, &out);
}

TEST_LOOP(every_pair_of_dtypes, RUDA_F64) {
    Random random = {1200 + _i};
    for (ruda_dtype to = RUDA_BOOL; to <= RUDA_F64; to++) {
        Mirror in = input_of(&random, shape_of(200), RUDA_BOOL + _i, DENSE, to % 2 ? ANY_BITS : FEW_BITS);
        Mirror out = output_of(&random, shape_of(200), to, DENSE);
        check_copy(&in, &out);
    }
}

TEST(minifloats_convert) {
    const float values[] = {1.5F, -3, 1000};
    float found[3];
    ruda_tensor in = vector_of(upload(values, sizeof values), RUDA_F32, 3, 1);
    ruda_tensor bytes = vector_of(device_alloc(3), RUDA_E4M3, 3, 1);
    OK(ruda_copy_tensor(stream, &in, &bytes, 0));
    OK(ruda_copy_tensor(stream, &bytes, &in, 0));
    download(found, in.data, sizeof found);
    ck_assert(found[0] == 1.5F && found[1] == -3 && found[2] == 448);
    bytes.dtype = RUDA_E2M1X2;
    FAILS(ruda_copy_tensor(stream, &in, &bytes, 0), RUDA_ERROR_UNSUPPORTED, "holds two numbers");
}

TEST_LOOP(fills, 24) {
    Random random = {1300 + _i};
    ruda_tensor shape = _i ? any_shape(&random, 0, budget()) : shape_of(budget() + 1);
    Mirror out = output_of(&random, shape, random_dtype(&random, RUDA_I8, RUDA_F64), _i ? STRIDED : DENSE);
    uint64_t value = random_bits(&random);
    OK(ruda_fill_tensor(stream, ON_DEVICE(out), &value, 0));
    for (int64_t i = 0; i < count_of(&shape); i++)
        memcpy(place_of(&out, i), &value, ruda_dtype_size(ON_DEVICE(out)->dtype));
    expect_mirrored(&out, "out");
}

TEST_LOOP(differences, 30) {
    Random random = {1400 + _i};
    ruda_tensor shape = any_shape(&random, 1, budget()), shorter = shape;
    ruda_dtype dtype = random_dtype(&random, RUDA_BOOL, RUDA_F64);
    int axis = (int)random_between(&random, 0, shape.rank - 1);
    shorter.shape[axis] -= shape.shape[axis] > 0;
    Mirror in = exact_input(&random, shape, dtype, BROADCAST, RUDA_SUM),
           out = output_of(&random, shorter, dtype, STRIDED);
    OK(ruda_diff(stream, ON_DEVICE(in), ON_DEVICE(out), axis, 0));
    int64_t inner = 1;
    for (int later = axis + 1; later < shape.rank; later++)
        inner *= shape.shape[later];
    for (int64_t i = 0; i < count_of(&shorter); i++) {
        int64_t at = i + (i / inner / shorter.shape[axis] * inner);
        Number later = get(&in, at + inner), earlier = get(&in, at);
        set(&out, i, is_float(dtype) ? later - earlier : bits_of(later) - bits_of(earlier));
    }
    expect_mirrored(&out, "out");
    release(&in);
}

TEST(bad_calls_are_refused) {
    ruda_tensor in = matrix_of(floats(1, 12), RUDA_F32, 3, 4), out = matrix_of(floats(0, 12), RUDA_F32, 4, 3);
    ruda_tensor turned = {in.data, RUDA_F32, 2, {3, 4}, {1, 3}};
    FAILS(ruda_copy_tensor(stream, &in, &out, 0), RUDA_ERROR_INVALID_ARGUMENT, "cannot broadcast axis 0");
    FAILS(ruda_copy_tensor(stream, &in, &turned, 0), RUDA_ERROR_INVALID_ARGUMENT, "overlap");
    FAILS(ruda_fill_tensor(stream, &out, NULL, 0), RUDA_ERROR_INVALID_ARGUMENT, "NULL for value");
    FAILS(ruda_diff(stream, &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "axis 0 of out must have length 2");
}
