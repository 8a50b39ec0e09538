// The functions under `#[fast_math]`, within the bounds that docs/maths.md states. MATHS_SAMPLES prints the errors.
#include "fast_maths.h"
#include "support/device.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIPLES = 4000, COUNT = 3 * TRIPLES };

static double power(double x) {
    return pow(x, 2.5);
}

static double cube(double x) {
    return x * x * x;
}

static double inverse_root(double x) {
    return 1 / sqrt(x);
}

static double reciprocal(double x) {
    return 1 / x;
}

static double quotient(double x) {
    return 3 / x;
}

// The error is relative, but where the result is below `floor` it is relative to that.
static const struct {
    const char *name;
    double (*exact)(double);
    double low, high, floor, bound;
} functions[] = {
    {"exp", exp, -80, 80, 0, 1e-5},
    {"exp2", exp2, -120, 120, 0, 3e-7},
    {"ln", log, 0, 1e6, 1, 4e-7},
    {"log2", log2, 0, 1e6, 1, 4e-7},
    {"log10", log10, 0, 1e6, 1, 4e-7},
    {"sin", sin, -M_PI, M_PI, 1, 1e-6},
    {"cos", cos, -M_PI, M_PI, 1, 1e-6},
    {"tanh", tanh, -50, 50, 0, 5e-4},
    {"powf", power, 0, 1e6, 0, 2e-5},
    {"powf of a whole number", cube, -1e6, 1e6, 0, 2e-5},
    {"sqrt", sqrt, 0, 1e6, 0, 3e-7},
    {"inverse_sqrt", inverse_root, 0, 1e6, 0, 3e-7},
    {"recip", reciprocal, -1e6, 1e6, 0, 3e-7},
    {"/", quotient, -1e6, 1e6, 0, 3e-7},
};

TEST_LOOP(is_within_its_bound, LENGTH(functions)) {
    static float x[COUNT], got[COUNT];
    Random random = {(uint64_t)_i};
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)ldexp(random_real(&random, functions[_i].low, functions[_i].high), i % 2 ? -(i / 2 % 24) : 0);
    void *data = upload(x, sizeof x);
    OK(fast_maths_apply(stream, ruda_grid_for(stream, TRIPLES), _i, data, TRIPLES));
    download(got, data, sizeof got);
    double largest = 0;
    for (int i = 0; i < COUNT; i++) {
        double exact = functions[_i].exact(x[i]), error = fabs(got[i] - exact) / fmax(fabs(exact), functions[_i].floor);
        if (!(error <= functions[_i].bound))
            ck_abort_msg("%s of %a is %a, not %a", functions[_i].name, x[i], got[i], exact);
        largest = fmax(largest, error);
    }
    if (getenv("MATHS_SAMPLES"))
        printf("%s: %.1e\n", functions[_i].name, largest);
}
