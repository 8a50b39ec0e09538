// Softmax and its logarithm, against the definition in long double.
#include "mirrors.h"

#include <float.h>

// Rounding the result; and for the rest, what the docs promise.
static Number tolerance(ruda_dtype dtype, Number wanted, Number distance, bool takes_log) {
    Number own = dtype == RUDA_F16 ? 0x1p-11 : dtype == RUDA_BF16 ? 0x1p-8 : 0;
    Number wide = (dtype == RUDA_F64 ? DBL_EPSILON : FLT_EPSILON) * (16 + (2 * distance));
    Number least = dtype == RUDA_F16 ? 0x1p-24 : dtype == RUDA_F64 ? DBL_MIN : 2 * FLT_MIN;
    return (own * fabsl(wanted)) + (wide * (takes_log ? 1 : wanted)) + least;
}

// Takes what was found into the mirror, if it is near enough.
static void check_line(const Mirror *in, const Mirror *out, const Mirror *found, int64_t first, int64_t step,
                       int64_t len, bool takes_log) {
    double peak = -INFINITY;
    Number sum = 0;
    for (int64_t k = 0; k < len; k++)
        peak = fmax(peak, (double)get(in, first + (k * step)));
    for (int64_t k = 0; k < len; k++)
        sum += expl(get(in, first + (k * step)) - peak);
    for (int64_t i = first; i < first + (len * step); i += step) {
        Number distance = peak - get(in, i), got = get(found, i);
        Number wanted = takes_log ? -distance - logl(sum) : expl(-distance) / sum;
        bool is_near =
            isfinite(distance) && fabsl(got - wanted) <= tolerance(out->view.tensor.dtype, wanted, distance, takes_log);
        if (isnan(wanted) ? !isnan(got) : got != wanted && !is_near)
            ck_abort_msg("%s: %.12Lg should be %.12Lg", describe_layout(&(Layout){.in = in->view}), got, wanted);
        assign(out, i, found, i);
    }
}

static void check(Random *random, ruda_tensor shape, int axis, ruda_dtype dtype, Strides strides, bool takes_log) {
    static const double odd[] = {NAN, INFINITY};
    bool is_in_place = one_in(random, 4), is_masked = one_in(random, 3);
    Mirror in = mirror_of(random, shape, dtype, strides);
    double centre = one_in(random, 3) ? random_real(random, -5000, 5000) : 0, spread = one_in(random, 3) ? 80 : 4;
    for (int64_t i = 0; i < count_of(&shape); i++)
        set(&in, i, is_masked && !one_in(random, 4) ? -INFINITY : centre + random_real(random, -spread, spread));
    if (count_of(&shape) > 0 && count_of(&shape) > shape.shape[axis])
        set(&in, random_between(random, 0, count_of(&shape) - 1), odd[one_in(random, 2)]);
    send(&in);
    Mirror out = is_in_place ? in : output_of(random, shape, dtype, strides), found = out;
    OK((takes_log ? ruda_log_softmax : ruda_softmax)(stream, ON_DEVICE(in), ON_DEVICE(out), axis, 0));
    found.host = malloc(out.view.span * ruda_dtype_size(dtype));
    download(found.host, out.buffer, out.view.span * ruda_dtype_size(dtype));
    int64_t inner = 1, len = shape.shape[axis];
    for (int later = axis + 1; later < shape.rank; later++)
        inner *= shape.shape[later];
    for (int64_t line = 0; line * len < count_of(&shape); line++)
        check_line(&in, &out, &found, (line / inner * inner * len) + (line % inner), inner, len, takes_log);
    expect_mirrored(&out, "out");
    free(found.host);
    if (!is_in_place)
        release(&in);
}

TEST_LOOP(any_layout, 64) {
    Random random = {1500 + _i};
    ruda_tensor shape = any_shape(&random, 1, budget() / 4);
    check(&random, shape, (int)random_between(&random, 0, shape.rank - 1), RUDA_F16 + (_i % 4), STRIDED, _i % 3 == 0);
}

TEST_LOOP(rows_of_every_size, 36) {
    Random random = {1600 + _i};
    int64_t len = (INT64_C(2) << (_i / 2)) - (_i % 2 ? 0 : one_in(&random, 2));
    len = len < budget() ? len : budget();
    ruda_tensor shape = matrix_of(NULL, RUDA_F32, 1 + (budget() / 8 / len), len);
    check(&random, shape, 1, RUDA_F16 + (_i % 3), DENSE, _i % 5 == 0);
}

TEST(bad_calls_are_refused) {
    ruda_tensor in = matrix_of(floats(1, 12), RUDA_F32, 3, 4), out = matrix_of(floats(0, 12), RUDA_F32, 4, 3);
    FAILS(ruda_softmax(stream, &in, &out, 0, 0), RUDA_ERROR_INVALID_ARGUMENT, "axis 0 of out must have length 3");
    FAILS(ruda_softmax(stream, &in, &in, -3, 0), RUDA_ERROR_INVALID_ARGUMENT, "axis -3 is out of range");
    in.dtype = RUDA_I32;
    FAILS(ruda_softmax(stream, &in, &in, 0, 0), RUDA_ERROR_UNSUPPORTED, "takes f16, bf16, f32 or f64");
}
