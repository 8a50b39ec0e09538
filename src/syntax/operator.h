// The operators of the language, shared by the syntax tree and the typed tree.
#pragma once

#include <stdbool.h>

typedef enum {
    OP_NONE,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_REM,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHL,
    OP_SHR,
    OP_EQ,
    OP_NE,
    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_AND, // `&&` and `||` exist in the syntax tree only
    OP_OR,
    OP_NEG,
    OP_NOT,
} Operator;

static inline bool operator_compares(Operator op) {
    return op >= OP_EQ && op <= OP_GE;
}

// The outcome of a comparison, from how its operands stand. For a NaN all three are false.
static inline bool operator_holds(Operator op, bool is_less, bool is_equal, bool is_greater) {
    if (op == OP_EQ || op == OP_NE)
        return is_equal == (op == OP_EQ);
    return (op == OP_LT || op == OP_LE ? is_less : is_greater) || (is_equal && (op == OP_LE || op == OP_GE));
}

static inline bool operator_shifts(Operator op) {
    return op == OP_SHL || op == OP_SHR;
}

static inline const char *operator_text(Operator op) {
    static const char *const texts[] = {"",   "+",  "-", "*",  "/", "%",  "&",  "|",  "^", "<<", ">>",
                                        "==", "!=", "<", "<=", ">", ">=", "&&", "||", "-", "!"};
    return texts[op];
}
