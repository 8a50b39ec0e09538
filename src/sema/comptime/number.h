// Arithmetic on one scalar, as every target does it.
//
// A scalar is its bits in a uint64_t. Operands come extended with zeros; a result may have any bits above its size.
#pragma once

#include "sema/tree.h"

#include <string.h>

// A switch, because a copy of unknown size is a call, and the interpreter does little else.
static inline uint64_t number_load(const Type *type, const uint8_t *bytes) {
    uint64_t bits = 0;
    if (type->size == 4)
        memcpy(&bits, bytes, 4);
    else if (type->size == 8)
        memcpy(&bits, bytes, 8);
    else
        memcpy(&bits, bytes, type->size == 1 ? 1 : 2);
    return bits;
}

static inline void number_store(const Type *type, uint8_t *bytes, uint64_t bits) {
    if (type->size == 4)
        memcpy(bytes, &bits, 4);
    else if (type->size == 8)
        memcpy(bytes, &bits, 8);
    else
        memcpy(bytes, &bits, type->size == 1 ? 1 : 2);
}

// The value of an integer or bool.
static inline __int128 number_integer(const Type *type, uint64_t bits) {
    if (!type->is_signed)
        return bits;
    uint64_t spare = 64 - (8 * type->size);
    return (int64_t)(bits << spare) >> spare;
}

// ---- number.c: any scalar type. Integer division by zero gives 0.

uint64_t number_unary(Operator op, const Type *type, uint64_t operand);
uint64_t number_binary(Operator op, const Type *type, uint64_t left, uint64_t right);
uint64_t number_cast(const Type *from, const Type *to, uint64_t operand);
uint64_t number_builtin(Builtin builtin, const Type *type, const uint64_t args[3]);

// ---- float.c

double float_value(const Type *type, uint64_t bits);
uint64_t float_nearest(const Type *type, double value);
uint64_t float_from_integer(const Type *type, __int128 value);
uint64_t float_binary(Operator op, const Type *type, uint64_t left, uint64_t right);
uint64_t float_builtin(Builtin builtin, const Type *type, const uint64_t args[3]);

static inline uint64_t sign_bit(const Type *type) {
    return UINT64_C(1) << ((8 * type->size) - 1);
}

// ---- library.c: the maths library's host build. POWI takes its exponent as `y`.

float library_f32(Builtin builtin, float x, double y);
double library_f64(Builtin builtin, double x, double y);

// What one operation counts as, in steps: roughly its time. A float remainder may loop once for each exponent.
static inline uint64_t number_cost(const Type *type, bool is_remainder) {
    if (type->kind != TYPE_FLOAT)
        return 1;
    return is_remainder ? 64 : 4;
}
