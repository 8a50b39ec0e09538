// Calls the host build of the maths library that generated code links, which mk/maths.mk makes.
#include "sema/comptime/number.h"

// clang-format off
#define UNARY_FUNCTIONS(X)                                                                                             \
    X(EXP, exp) X(EXP2, exp2) X(EXPM1, expm1) X(LN, log) X(LOG2, log2) X(LOG1P, log1p) X(ERF, erf)                     \
    X(ERFC, erfc) X(LGAMMA, lgamma) X(LOG10, log10) X(CBRT, cbrt)                                                      \
    X(SIN, sin) X(COS, cos) X(TAN, tan) X(ASIN, asin) X(ACOS, acos) X(ATAN, atan)                                      \
    X(SINH, sinh) X(COSH, cosh) X(TANH, tanh) X(ASINH, asinh) X(ACOSH, acosh) X(ATANH, atanh)
#define BINARY_FUNCTIONS(X) X(POWF, pow) X(ATAN2, atan2) X(HYPOT, hypot) X(FMOD, fmod)
// clang-format on

#define DECLARE(name, f32_params, f64_params)                                                                          \
    float maths_##name##_f32 f32_params __asm__("maths." #name ".f32");                                                \
    double maths_##name##_f64 f64_params __asm__("maths." #name ".f64");
#define DECLARE_UNARY(id, name) DECLARE(name, (float), (double))
#define DECLARE_BINARY(id, name) DECLARE(name, (float, float), (double, double))
#define ROW(id, name) [BUILTIN_##id] = {maths_##name##_f32, maths_##name##_f64},

UNARY_FUNCTIONS(DECLARE_UNARY)
BINARY_FUNCTIONS(DECLARE_BINARY)
DECLARE(pown, (float, int32_t), (double, int32_t))

static const struct {
    float (*f32)(float);
    double (*f64)(double);
} unary[BUILTIN_COUNT] = {UNARY_FUNCTIONS(ROW)};

static const struct {
    float (*f32)(float, float);
    double (*f64)(double, double);
} binary[BUILTIN_COUNT] = {BINARY_FUNCTIONS(ROW)};

float library_f32(Builtin builtin, float x, double y) {
    if (builtin == BUILTIN_POWI)
        return maths_pown_f32(x, (int32_t)y);
    return unary[builtin].f32 ? unary[builtin].f32(x) : binary[builtin].f32(x, (float)y);
}

double library_f64(Builtin builtin, double x, double y) {
    if (builtin == BUILTIN_POWI)
        return maths_pown_f64(x, (int32_t)y);
    return unary[builtin].f64 ? unary[builtin].f64(x) : binary[builtin].f64(x, y);
}
