// Operators, casts and lane-wise built-ins on integers and bools. Floats are passed on to float.c.
#include "sema/comptime/number.h"
#include "sema/minifloat.h"

#include <math.h>

static __int128 highest(const Type *type) {
    return type->is_signed ? (__int128)sign_bit(type) - 1 : ((__int128)sign_bit(type) * 2) - 1;
}

static __int128 lowest(const Type *type) {
    return type->is_signed ? -(__int128)sign_bit(type) : 0;
}

static uint64_t saturate(const Type *type, __int128 value) {
    if (value > highest(type))
        return (uint64_t)highest(type);
    return (uint64_t)(value < lowest(type) ? lowest(type) : value);
}

uint64_t number_unary(Operator op, const Type *type, uint64_t operand) {
    if (op == OP_NOT)
        return type->kind == TYPE_BOOL ? operand == 0 : ~operand;
    return type->kind == TYPE_FLOAT ? operand ^ sign_bit(type) : -operand;
}

// In 128 bits nothing overflows, not even MIN / -1, and cutting the result to size wraps it.
uint64_t number_binary(Operator op, const Type *type, uint64_t left, uint64_t right) {
    if (type->kind == TYPE_FLOAT)
        return float_binary(op, type, left, right);
    __int128 a = number_integer(type, left);
    __int128 b = number_integer(type, right);
    uint64_t count = right & ((8 * type->size) - 1);
    switch (op) {
    case OP_ADD:
        return left + right;
    case OP_SUB:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_DIV:
        return b ? (uint64_t)(a / b) : 0;
    case OP_REM:
        return b ? (uint64_t)(a % b) : 0;
    case OP_BIT_AND:
        return left & right;
    case OP_BIT_OR:
        return left | right;
    case OP_BIT_XOR:
        return left ^ right;
    case OP_SHL:
        return left << count;
    case OP_SHR:
        return (uint64_t)(a >> count);
    default:
        return operator_holds(op, a < b, a == b, b < a);
    }
}

static uint64_t truncate_to_integer(const Type *type, double value) {
    if (isnan(value))
        return 0;
    return saturate(type, (__int128)fmax(-0x1p65, fmin(value, 0x1p65)));
}

uint64_t number_cast(const Type *from, const Type *to, uint64_t operand) {
    if (from->kind == TYPE_FLOAT || from->kind == TYPE_MINIFLOAT) {
        double value = from->kind == TYPE_FLOAT ? float_value(from, operand)
                                                : minifloat_value(minifloat_of(from), (uint8_t)operand);
        if (to->kind == TYPE_MINIFLOAT)
            return minifloat_nearest(minifloat_of(to), value);
        return to->kind == TYPE_FLOAT ? float_nearest(to, value) : truncate_to_integer(to, value);
    }
    __int128 value = number_integer(from, operand);
    if (to->kind == TYPE_MINIFLOAT)
        return minifloat_nearest(minifloat_of(to), (long double)value);
    return to->kind == TYPE_FLOAT ? float_from_integer(to, value) : (uint64_t)value;
}

static uint64_t reverse_bits(uint64_t bits, uint64_t width) {
    uint64_t reversed = 0;
    for (uint64_t i = 0; i < width; i++)
        reversed = (reversed << 1) | ((bits >> i) & 1);
    return reversed;
}

uint64_t number_builtin(Builtin builtin, const Type *type, const uint64_t args[3]) {
    if (type->kind == TYPE_FLOAT)
        return float_builtin(builtin, type, args);
    __int128 a = number_integer(type, args[0]);
    __int128 b = number_integer(type, args[1]);
    uint64_t width = 8 * type->size;
    switch (builtin) {
    case BUILTIN_ABS:
        return (uint64_t)(a < 0 ? -a : a);
    case BUILTIN_MIN:
    case BUILTIN_MINIMUM:
        return a < b ? args[0] : args[1];
    case BUILTIN_MAX:
    case BUILTIN_MAXIMUM:
        return a > b ? args[0] : args[1];
    case BUILTIN_COUNT_ONES:
        return (uint64_t)__builtin_popcountll(args[0]);
    case BUILTIN_LEADING_ZEROS:
        return args[0] ? (uint64_t)__builtin_clzll(args[0]) - (64 - width) : width;
    case BUILTIN_TRAILING_ZEROS:
        return args[0] ? (uint64_t)__builtin_ctzll(args[0]) : width;
    case BUILTIN_REVERSE_BITS:
        return reverse_bits(args[0], width);
    case BUILTIN_MUL_HI:
        return (uint64_t)(((unsigned __int128)a * (unsigned __int128)b) >> width);
    case BUILTIN_SATURATING_ADD:
        return saturate(type, a + b);
    default:
        return saturate(type, a - b);
    }
}
