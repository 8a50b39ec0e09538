// A generator of well-typed programs that knows what each of them must compute, with no help from the compiler.
//
// There is no tree. Each function prints a construct, and gives its value or carries out its effect. Its choices come
// from `random` alone, never from a value, so code is run again by restoring `random` and making the same calls with
// printing off. An arm that is not taken is still generated, but stores nothing.
#pragma once

#include "support/test.h"

#include <stdio.h>

enum { MAX_CELLS = 16, MAX_MEMBERS = 4, MAX_TYPES = 48, MAX_VARIABLES = 128, MAX_FUNCTIONS = 4, NAME_BYTES = 160 };
enum { UNITS = 75 }; // the last plane is short at either width

typedef enum { BOOL, SIGNED, UNSIGNED, FLOAT, VECTOR, ARRAY, TUPLE, STRUCT, ENUM } Kind;

// A scalar is one cell. An enum is its variant's index and then its payload; any other type is its members in order.
typedef union {
    uint64_t bits; // extended by its sign
    double real;
} Cell;

typedef struct {
    Cell cells[MAX_CELLS];
} Value;

typedef struct Type {
    Kind kind;
    char name[NAME_BYTES];
    int width, digits; // of a scalar, and of a float's significand, in bits
    int count, cells;
    const struct Type *members[MAX_MEMBERS]; // an enum's are its payloads; the first has none
} Type;

typedef struct {
    Type items[MAX_TYPES];
    int count;
} Types;

// The first types, in order.
enum { TYPE_BOOL, TYPE_U8, TYPE_U32, TYPE_U64, TYPE_I16, INTEGERS_END = 11, SCALARS_END = 15 };

typedef struct {
    const Type *type;
    Cell *cells;
    bool is_mutable, is_reference;
    bool is_open; // its literals have no type yet, so it may stand only where the context gives one
} Variable;

// `fn f<T, comptime N: u32>(h: &mut u64, a: T, b: &mut B) -> R`, where `T` is always `by_value`.
typedef struct {
    Random random;
    const Type *by_value, *by_reference, *result;
} Function;

typedef enum { JUMP_NONE, JUMP_BREAK, JUMP_CONTINUE, JUMP_RETURN } Jump;

// One run of one function.
typedef struct {
    Random random;
    FILE *out; // NULL when replaying
    const Types *types;
    uint64_t program;
    const Function *functions; // those that may be called
    int function_count;
    uint64_t *hash; // `*h`, which every result is mixed into
    Variable variables[MAX_VARIABLES];
    int variable_count;
    int depth, loops; // how much deeper code may nest, and the loops around it
    int untaken;      // arms around this code that are not taken
    Jump jump;        // under way, to the loop `target`
    int target;
    const Type *result;
    Value returned;
} Generator;

// ---- types.c

int below(Generator *g, int count);
bool one_in(Generator *g, int count);
void say(Generator *g, const char *format, ...) __attribute__((format(printf, 2, 3)));
void declare_types(Generator *g, Types *types);
const Type *type_between(Generator *g, int first, int end);
const Type *any_type(Generator *g);
const Type *any_integer(Generator *g);
const Type *type_of_kind(Generator *g, Kind kind);
bool is_integer(const Type *type);
const Type *lane_of(const Type *type);
int offset_of(const Type *type, int member);
bool contains(const Type *type, const Type *part);
uint64_t mixed(uint64_t hash, uint64_t bits);
uint64_t mixed_value(uint64_t hash, const Type *type, const Cell *cells);

// ---- scalars.c

typedef enum { ADD, SUB, MUL, DIV, REM, AND, OR, XOR, SHL, SHR, OPERATOR_COUNT } Operator;
typedef enum { EQ, NE, LT, LE, GT, GE, COMPARISON_COUNT } Comparison;

extern const char *const operator_texts[OPERATOR_COUNT], *const comparison_texts[COMPARISON_COUNT];

Cell integer_cell(const Type *type, uint64_t bits);
Cell float_cell(const Type *type, double real);
Cell greatest(const Type *type);
__int128 integer_of(const Type *type, Cell cell);
Cell apply(Operator op, const Type *type, Cell a, Cell b);
bool compare(Comparison comparison, const Type *type, Cell a, Cell b);
Cell convert(const Type *from, const Type *to, Cell cell);

// ---- expressions.c

// If `is_hinted`, the context fixes the type, and literals may go without a suffix.
Value expression(Generator *g, const Type *type, bool is_hinted);
Cell scalar(Generator *g, const Type *type, bool is_hinted);
bool condition(Generator *g);
// Prints a part of a variable; or prints nothing and gives NULL, if none has one of that type.
Cell *place(Generator *g, const Type *type, bool is_written, bool is_hinted);
bool has_place(const Generator *g, const Type *type, bool is_written, bool is_hinted);
Operator any_operator(Generator *g, const Type *type);
// The right operand of `op`: never a zero divisor, and for a vector sometimes a scalar.
Value right_operand(Generator *g, Operator op, const Type *type);

// ---- control.c

bool is_live(const Generator *g);
// Prints the name.
void declare(Generator *g, Variable variable);
// With a NULL type, these are statements.
Value block(Generator *g, const Type *type, bool is_hinted);
Value choice(Generator *g, const Type *type, bool is_hinted);
// A block that runs if `is_taken`, and then gives `result` its value. It ends the scope that began at `scope`.
void arm(Generator *g, bool is_taken, int scope, const Type *type, bool is_hinted, Value *result);
// Generates the body of `functions[index]`, or with no arguments, of the program's entry.
Value run_function(const Generator *caller, int index, FILE *out, const Variable *arguments);
Value call(Generator *g, int index);

// ---- references.c

void borrow_temporary(Generator *g, const Type *type, Value *storage);
// There must be a place of that type that can be written.
void borrow_place(Generator *g, const Type *type);

// ---- loops.c

void loop(Generator *g);

// ---- cooperation.c

// Prints statements that change each unit's `h`, and carries them out on `hashes`.
void cooperate(Generator *g, int plane_dim, uint64_t hashes[UNITS]);

// ---- indices.c

// Prints the kernel `strayN`, and the host fn `launch_strayN`.
void print_stray(Generator *g);
