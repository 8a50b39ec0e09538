// Arithmetic as docs/language.md defines it.
#include "generator.h"

#include <math.h>

const char *const operator_texts[OPERATOR_COUNT] = {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"};
const char *const comparison_texts[COMPARISON_COUNT] = {"==", "!=", "<", "<=", ">", ">="};

Cell integer_cell(const Type *type, uint64_t bits) {
    int unused = 64 - type->width;
    bits <<= unused;
    return (Cell){.bits = type->kind == SIGNED ? (uint64_t)((int64_t)bits >> unused) : bits >> unused};
}

// A double has over twice the digits of the narrower types, so one operation on theirs may be rounded through it.
Cell float_cell(const Type *type, double real) {
    if (type->width == 16)
        real = type->digits == 8 ? bf16_to_double(bf16_from_double(real)) : f16_to_double(f16_from_double(real));
    return (Cell){.real = type->width == 32 ? (float)real : real};
}

Cell greatest(const Type *type) {
    return (Cell){.bits = UINT64_MAX >> (64 - type->width + (type->kind == SIGNED))};
}

__int128 integer_of(const Type *type, Cell cell) {
    return type->kind == SIGNED ? (__int128)(int64_t)cell.bits : (__int128)cell.bits;
}

Cell apply(Operator op, const Type *type, Cell a, Cell b) {
    if (type->kind == FLOAT) {
        const double results[] = {a.real + b.real, a.real - b.real, a.real * b.real, a.real / b.real,
                                  op == REM ? fmod(a.real, b.real) : 0};
        return float_cell(type, results[op]);
    }
    __int128 x = integer_of(type, a), y = b.bits ? integer_of(type, b) : 1;
    uint64_t count = b.bits & (uint64_t)(type->width - 1);
    const uint64_t results[] = {a.bits + b.bits, a.bits - b.bits, a.bits * b.bits, x / y,           x % y,
                                a.bits & b.bits, a.bits | b.bits, a.bits ^ b.bits, a.bits << count, x >> count};
    return integer_cell(type, results[op]);
}

bool compare(Comparison comparison, const Type *type, Cell a, Cell b) {
    bool is_float = type->kind == FLOAT;
    bool is_equal = is_float ? a.real == b.real : a.bits == b.bits;
    bool is_less = is_float ? a.real < b.real : integer_of(type, a) < integer_of(type, b);
    bool is_greater = is_float ? a.real > b.real : !is_equal && !is_less;
    const bool outcomes[] = {is_equal, !is_equal, is_less, is_less || is_equal, is_greater, is_greater || is_equal};
    return outcomes[comparison];
}

static Cell saturated(const Type *type, double real) {
    __int128 high = greatest(type).bits, low = type->kind == SIGNED ? -high - 1 : 0;
    return integer_cell(type, isnan(real)            ? 0
                              : real >= (double)high ? high
                              : real <= (double)low  ? low
                                                     : (__int128)real);
}

// The bits that a double would round away are kept as one sticky bit, so that the value is rounded only once.
static Cell rounded(const Type *type, __int128 integer) {
    enum { LOST = 0xfff };
    uint64_t size = integer < 0 ? -integer : integer;
    if (type->width < 64 && size >> 53 && size & LOST)
        size = (size & ~(uint64_t)LOST) | (LOST + 1);
    return float_cell(type, integer < 0 ? -(double)size : (double)size);
}

Cell convert(const Type *from, const Type *to, Cell cell) {
    if (from->kind == FLOAT)
        return to->kind == FLOAT ? float_cell(to, cell.real) : saturated(to, cell.real);
    return to->kind == FLOAT ? rounded(to, integer_of(from, cell)) : integer_cell(to, cell.bits);
}
