// Each maths function in each float type against MPFR: error within the bound that docs/maths.md states, and NaNs,
// infinities and the signs of zeros as IEEE 754 has them.
//
// MATHS_SAMPLES=N draws N inputs for each in place of the usual few thousand, and prints the largest errors.
#include "maths.h"
#include "support/device.h"

#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { F16, BF16, F32, F64, FORMAT_COUNT } FormatId;

typedef struct {
    const char *name;
    size_t size;
    int digits, min_exponent; // the least normal number is 2^min_exponent, and all are below 2^(2 - min_exponent)
} Format;

static const Format formats[] = {
    {"f16", 2, 11, -14}, {"bf16", 2, 8, -126}, {"f32", 4, 24, -126}, {"f64", 8, 53, -1022}};

typedef struct {
    mpfr_t x, y, n;
} Inputs;

typedef struct {
    const char *name;
    double ulps[FORMAT_COUNT];
    double reach; // where results are still finite and varied: see `draw`
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    void (*other)(mpfr_ptr, const Inputs *);
} Maths;

static void exact_powi(mpfr_ptr result, const Inputs *in) {
    mpfr_pow_si(result, in->x, mpfr_get_si(in->n, MPFR_RNDN), MPFR_RNDN);
}

static void exact_fma(mpfr_ptr result, const Inputs *in) {
    mpfr_fma(result, in->x, in->y, in->n, MPFR_RNDN);
}

static void exact_recip(mpfr_ptr result, const Inputs *in) {
    mpfr_ui_div(result, 1, in->x, MPFR_RNDN);
}

static void exact_inverse_sqrt(mpfr_ptr result, const Inputs *in) {
    mpfr_sqrt(result, in->x, MPFR_RNDN);
    mpfr_ui_div(result, 1, result, MPFR_RNDN);
}

static void exact_rhypot(mpfr_ptr result, const Inputs *in) {
    mpfr_hypot(result, in->x, in->y, MPFR_RNDN);
    mpfr_ui_div(result, 1, result, MPFR_RNDN);
}

static void exact_to_degrees(mpfr_ptr result, const Inputs *in) {
    mpfr_const_pi(result, MPFR_RNDN);
    mpfr_div(result, in->x, result, MPFR_RNDN);
    mpfr_mul_ui(result, result, 180, MPFR_RNDN);
}

static void exact_to_radians(mpfr_ptr result, const Inputs *in) {
    mpfr_const_pi(result, MPFR_RNDN);
    mpfr_mul(result, in->x, result, MPFR_RNDN);
    mpfr_div_ui(result, result, 180, MPFR_RNDN);
}

// Below 0 it has zeros, near which only the absolute error is small.
static void exact_lgamma(mpfr_ptr result, const Inputs *in) {
    mpfr_abs(result, in->x, MPFR_RNDN);
    mpfr_lngamma(result, result, MPFR_RNDN);
}

#define LIBRARY(f32, f64) {0.501, 0.501, f32, f64}
#define ALL(ulps) {ulps, ulps, ulps, ulps}

static const Maths functions[] = {
    {"exp", LIBRARY(1, 1), 750, .unary = mpfr_exp},
    {"exp2", LIBRARY(1, 1), 1080, .unary = mpfr_exp2},
    {"expm1", LIBRARY(2, 2), 750, .unary = mpfr_expm1},
    {"ln", LIBRARY(2, 2), 4, .unary = mpfr_log},
    {"log2", LIBRARY(1, 1), 4, .unary = mpfr_log2},
    {"log1p", LIBRARY(1, 1), 4, .unary = mpfr_log1p},
    {"erf", LIBRARY(1, 1), 7, .unary = mpfr_erf},
    {"sin", LIBRARY(3, 2), 100, .unary = mpfr_sin},
    {"cos", LIBRARY(3, 2), 100, .unary = mpfr_cos},
    {"tan", LIBRARY(4, 2), 100, .unary = mpfr_tan},
    {"asin", LIBRARY(1, 1), 1, .unary = mpfr_asin},
    {"acos", LIBRARY(2, 1), 1, .unary = mpfr_acos},
    {"atan", LIBRARY(2, 1), 10, .unary = mpfr_atan},
    {"sinh", LIBRARY(3, 2), 750, .unary = mpfr_sinh},
    {"cosh", LIBRARY(3, 2), 750, .unary = mpfr_cosh},
    {"tanh", LIBRARY(3, 2), 20, .unary = mpfr_tanh},
    {"asinh", LIBRARY(3, 1), 10, .unary = mpfr_asinh},
    {"acosh", LIBRARY(3, 2), 10, .unary = mpfr_acosh},
    {"atanh", LIBRARY(1, 1), 1, .unary = mpfr_atanh},
    {"powf", LIBRARY(3, 1), 200, .binary = mpfr_pow},
    {"powi", LIBRARY(3, 1), 200, .other = exact_powi},
    {"atan2", LIBRARY(3, 2), 10, .binary = mpfr_atan2},
    {"hypot", LIBRARY(2, 2), 10, .binary = mpfr_hypot},
    {"%", ALL(0), 100, .binary = mpfr_fmod},
    {"sqrt", ALL(0.5), 10, .unary = mpfr_sqrt},
    {"floor", ALL(0), 100, .unary = mpfr_rint_floor},
    {"ceil", ALL(0), 100, .unary = mpfr_rint_ceil},
    {"trunc", ALL(0), 100, .unary = mpfr_rint_trunc},
    {"round", ALL(0), 100, .unary = mpfr_rint_roundeven},
    {"+", ALL(0.5), 100, .binary = mpfr_add},
    {"*", ALL(0.5), 100, .binary = mpfr_mul},
    {"/", ALL(0.5), 100, .binary = mpfr_div},
    {"fma", ALL(0.5), 100, .other = exact_fma},
    {"recip", ALL(0.5), 10, .other = exact_recip},
    {"inverse_sqrt", ALL(1.5), 10, .other = exact_inverse_sqrt},
    {"rhypot", ALL(3), 10, .other = exact_rhypot},
    {"to_degrees", ALL(1.5), 10, .other = exact_to_degrees},
    {"to_radians", ALL(1.5), 10, .other = exact_to_radians},
    {"log10", LIBRARY(1, 1), 4, .unary = mpfr_log10},
    {"cbrt", LIBRARY(1, 1), 100, .unary = mpfr_cbrt},
    {"erfc", LIBRARY(5, 5), 30, .unary = mpfr_erfc},
    {"lgamma", LIBRARY(5, 5), 30, .other = exact_lgamma},
    {"round_ties_away", ALL(0), 100, .unary = mpfr_rint_round},
};

static uint64_t encode(FormatId format, double value) {
    if (format == F16 || format == BF16)
        return format == F16 ? f16_from_double(value) : bf16_from_double(value);
    uint64_t bits = 0;
    float single = (float)value;
    memcpy(&bits, format == F32 ? (void *)&single : (void *)&value, formats[format].size);
    return bits;
}

static double decode(FormatId format, const void *array, size_t i) {
    if (format == F16 || format == BF16)
        return (format == F16 ? f16_to_double : bf16_to_double)(((const uint16_t *)array)[i]);
    return format == F32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

enum { SPECIAL_COUNT = 28, SPECIAL_PAIRS = SPECIAL_COUNT * SPECIAL_COUNT };

static uint64_t special(FormatId id, size_t index) {
    const Format *format = &formats[id];
    double normal = ldexp(1, format->min_exponent);
    double step = ldexp(1, 1 - format->digits);
    double magnitudes[SPECIAL_COUNT / 2] = {
        0,        normal * step, normal * (1 - step),    normal, 0.5, 1 - (step / 2), 1, 1 + step, 2, 2.5, 3,
        INFINITY, NAN,           (2 - step) * 2 / normal};
    return encode(id, index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2]);
}

// Any bits, a tiny number, one near 1, or one within the function's reach or a small part of it.
static uint64_t draw(Random *random, FormatId format, double reach) {
    double unit = random_real(random, -1, 1);
    switch (random_between(random, 0, 5)) {
    case 0:
        return random_bits(random);
    case 1:
        return encode(format, ldexp(unit, formats[format].min_exponent + (int)random_between(random, -20, 60)));
    case 2:
        return encode(format, 1 + ldexp(unit, -(int)random_between(random, 0, formats[format].digits)));
    case 3:
        return encode(format, unit * reach);
    case 4:
        return encode(format, unit * reach / 7);
    default:
        return encode(format, ldexp(unit * reach, -(int)random_between(random, 0, 30)));
    }
}

typedef struct {
    FormatId format;
    uint32_t function;
    size_t count;
    uint8_t *x, *y, *out;
    int32_t *n;
} Batch;

static void fill(const Batch *batch) {
    Random random = {batch->function};
    size_t size = formats[batch->format].size;
    double reach = functions[batch->function].reach;
    for (size_t i = 0; i < batch->count; i++) {
        bool is_special = i < SPECIAL_PAIRS;
        uint64_t x = is_special ? special(batch->format, i / SPECIAL_COUNT) : draw(&random, batch->format, reach);
        uint64_t y = is_special ? special(batch->format, i % SPECIAL_COUNT) : draw(&random, batch->format, reach);
        memcpy(batch->x + (i * size), &x, size);
        memcpy(batch->y + (i * size), &y, size);
        batch->n[i] = (int32_t)(is_special ? (int64_t)(i % 7) - 3 : random_between(&random, -150, 150));
    }
}

static void run(const Batch *batch) {
    size_t count = batch->count;
    size_t bytes = count * formats[batch->format].size;
    void *x = upload(batch->x, bytes);
    void *y = upload(batch->y, bytes);
    void *n = upload(batch->n, count * sizeof *batch->n);
    void *out = device_alloc(bytes);
    ruda_grid grid = ruda_grid_for(stream, count);
#define APPLY(type) OK(maths_apply_##type(stream, grid, batch->function, x, count, y, count, n, count, out, count))
    if (batch->format == F16)
        APPLY(f16);
    else if (batch->format == BF16)
        APPLY(bf16);
    else if (batch->format == F32)
        APPLY(f32);
    else
        APPLY(f64);
    download(batch->out, out, bytes);
}

// Infinity counts as the power of two past the largest number, and so does all beyond it. Spoils `exact`.
static double error_in_ulps(const Format *format, double got, mpfr_t exact) {
    if (mpfr_nan_p(exact) || isnan(got))
        return mpfr_nan_p(exact) && isnan(got) ? 0 : INFINITY;
    if ((mpfr_signbit(exact) != 0) != (signbit(got) != 0))
        return INFINITY;
    if (mpfr_zero_p(exact))
        return got == 0 ? 0 : INFINITY;
    long top = 2 - format->min_exponent;
    if (mpfr_inf_p(exact) || mpfr_get_exp(exact) > top)
        return isinf(got) ? 0 : INFINITY;
    long exponent = mpfr_get_exp(exact) - 1;
    long ulp = (exponent < format->min_exponent ? format->min_exponent : exponent) - (format->digits - 1);
    mpfr_mul_2si(exact, exact, -ulp, MPFR_RNDN);
    mpfr_sub_d(exact, exact, isinf(got) ? copysign(ldexp(1, (int)(top - ulp)), got) : ldexp(got, (int)-ulp), MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static double sample_error(const Batch *batch, size_t i) {
    const Maths *function = &functions[batch->function];
    Inputs in;
    mpfr_t exact;
    mpfr_inits2(formats[batch->format].digits + 40, exact, in.x, in.y, in.n, (mpfr_ptr)NULL);
    mpfr_set_d(in.x, decode(batch->format, batch->x, i), MPFR_RNDN);
    mpfr_set_d(in.y, decode(batch->format, batch->y, i), MPFR_RNDN);
    mpfr_set_si(in.n, batch->n[i], MPFR_RNDN);
    if (function->unary)
        function->unary(exact, in.x, MPFR_RNDN);
    else if (function->binary)
        function->binary(exact, in.x, in.y, MPFR_RNDN);
    else
        function->other(exact, &in);
    double error = error_in_ulps(&formats[batch->format], decode(batch->format, batch->out, i), exact);
    mpfr_clears(exact, in.x, in.y, in.n, (mpfr_ptr)NULL);
    return error;
}

static double largest_error(const Batch *batch, size_t *worst) {
    double largest = 0;
    for (size_t i = 0; i < batch->count; i++) {
        double error = sample_error(batch, i);
        if (error > largest) {
            largest = error;
            *worst = i;
        }
    }
    mpfr_free_cache();
    return largest;
}

TEST_LOOP(is_within_its_bound, LENGTH(functions) * FORMAT_COUNT) {
    const char *samples = getenv("MATHS_SAMPLES");
    size_t count = SPECIAL_PAIRS + (samples ? strtoul(samples, NULL, 10) : 2000);
    size_t room = count * sizeof(double);
    uint8_t *memory = malloc(4 * room);
    Batch batch = {.format = (FormatId)(_i % FORMAT_COUNT),
                   .function = (uint32_t)_i / FORMAT_COUNT,
                   .count = count,
                   .x = memory,
                   .y = memory + room,
                   .out = memory + (2 * room),
                   .n = (int32_t *)(memory + (3 * room))};
    fill(&batch);
    run(&batch);
    size_t worst = 0;
    double error = largest_error(&batch, &worst);
    char finding[200];
    (void)snprintf(finding, sizeof finding, "%s in %s: %.3f ulp, at x = %a, y = %a, n = %d, which gave %a",
                   functions[batch.function].name, formats[batch.format].name, error,
                   decode(batch.format, batch.x, worst), decode(batch.format, batch.y, worst), batch.n[worst],
                   decode(batch.format, batch.out, worst));
    free(memory);
    if (samples)
        puts(finding);
    ck_assert_msg(error <= functions[batch.function].ulps[batch.format], "%s", finding);
}
