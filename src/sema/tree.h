// The typed tree: what sema hands to the comptime interpreter and to lowering.
//
// It is monomorphic and desugared. There are no patterns, methods, `for`, `while`, `&&` or `return`: only the kinds
// below. Operands are evaluated once each, in the order of `operands`. Nodes with no effect may be shared.
//
// A *place* is a LOCAL, a DEREF, an INDEX into a slice or tensor, or a FIELD or INDEX of a place. Evaluating one as an
// operand copies its value at that moment. FIELD, INDEX and BORROW also accept an operand that is not a place, which
// then lives in a temporary. No expression has an unsized type.
//
// An expression of type `!` may stand where any type is wanted, and whatever would follow it is unreachable.
#pragma once

#include "sema/builtin.h"
#include "sema/target.h"
#include "sema/type.h"
#include "support/diag.h"
#include "support/map.h"

typedef struct Expr Expr;
typedef struct Function Function;
typedef struct Index Index;
typedef LIST(Expr *) Exprs;
typedef LIST(Function *) Functions;

typedef struct {
    Name name; // NULL for a temporary, or a parameter that is a pattern
    Span span;
    const Type *type;
    uint32_t index;  // in its function's `locals`
    bool is_mutable; // if not, it is never written after its LET, and never borrowed as `&mut`
    bool is_shared;  // one for the whole ruda, which its LET leaves unset
    uint32_t align;  // of a shared local
    Expr *known_as;  // an immutable `let`'s value, for a constant that names this local from outside a call
} Local;

typedef enum {
    EXPR_ERROR, // only in a function that `has_errors`
    EXPR_CONST, // value
    EXPR_LOCAL, // local
    EXPR_DEREF, // (reference)
    EXPR_FIELD, // (base), variant, field: of a tuple, a struct, or an enum that holds that variant
    // (base, index). The base is an array or vector, or a slice or tensor reference. The index has any integer type;
    // for a tensor it is a signed offset from coordinate zero. If is_checked, an index out of range or a misaligned
    // element is a fault, and every place derived from this one reads as zero and drops stores.
    EXPR_INDEX,
    EXPR_BORROW,    // (place); gives a plain reference
    EXPR_AGGREGATE, // (members...), variant: a tuple, struct, enum, array or vector
    EXPR_REPEAT,    // (item): an array or vector filled with it
    EXPR_TAG,       // (enum): the index of its variant, a u32
    EXPR_UNARY,     // (operand), op; lane by lane on vectors, as are BINARY and CAST
    // (left, right), op. Both have one type, but a shift's count has any integer type with as many lanes. Bools take
    // bitwise operators and comparisons, texts `==` and `!=`. If is_checked, integer division by zero is a fault.
    EXPR_BINARY,
    // (operand). Between numbers, or from bool to a number. Between references it changes only mutability.
    EXPR_CAST,
    EXPR_CALL,    // (args...), callee
    EXPR_BUILTIN, // (args...), builtin
    EXPR_LAUNCH,  // (count x y z, dim x y z, shared bytes: each an i64; then args...), callee
    EXPR_LET,     // (value), local; with no operand a local that is not shared starts as zero bytes
    // (place, value), op. Finds the place, evaluates the value, then stores it; with an op, it then reads the place and
    // stores `place op value`, typed and checked as for BINARY.
    EXPR_ASSIGN,
    EXPR_BLOCK, // (steps...): gives the last step's value, or `()` if its own type is `()`
    EXPR_IF,    // (condition, then, otherwise); if its type is `()`, the arms' values are dropped
    EXPR_LOOP,  // (body): repeats it until an EXIT leaves
    EXPR_EXIT,  // (value), target: leaves that enclosing BLOCK, which gives the value
} ExprKind;

typedef struct {
    Builtin id;
    uint32_t options[2];    // its comptime arguments, in order, as integers
    const char *text;       // a format in the runtime's directives, a message, an intrinsic's name or asm text
    const char *constraint; // for asm
} BuiltinUse;

typedef struct Pending Pending;

struct Expr {
    ExprKind kind : 8;
    Operator op : 8;
    bool is_checked : 1;
    bool is_exited : 1;                   // a BLOCK that some EXIT targets
    bool stays_rolled : 1;                // a LOOP that the optimiser must not unroll
    bool frees_scratch : 1;               // a LOOP each of whose turns is done with the scratch that it took
    bool is_comptime : 1, is_settled : 1; // the checker's own, as is `pending`
    // A source offset, or 0: of a written BLOCK's `{`; for a use or BORROW of a constant that `let` names, of that
    // name.
    uint32_t declared_at;
    Span span;
    const Type *type;
    Exprs operands;
    union {
        const Value *value;
        Local *local;
        Function *callee;
        const BuiltinUse *builtin;
        Expr *target;
        struct {
            uint32_t variant, field;
        };
    };
    Pending *pending;
};

typedef struct {
    uint32_t first, second; // parameter indices
} InPlace;

// What a function does, itself or through its callees.
typedef enum {
    EFFECT_DEVICE = 1 << 0,  // uses a device-only built-in or shared memory
    EFFECT_BARRIER = 1 << 1, // reaches a ruda-wide barrier
    EFFECT_PLANE = 1 << 2,   // reaches a plane operation
    EFFECT_ORDERS = 1 << 3,  // reaches a barrier, fence, atomic or asm: other units' stores may become visible
    EFFECT_EXITS = 1 << 4,   // may end the unit
    // Keeps references in shared memory. Its kernel starts by clearing them, which takes a barrier.
    EFFECT_SHARES_REFERENCES = 1 << 5,
    EFFECT_EXPOSES = 1 << 6, // reaches a built-in that has BUILTIN_EXPOSES
} Effect;

// A part of a kernel's shared memory that aliases no other: one variable, or several that overlay each other.
typedef struct {
    const char *name;
    uint64_t offset, size;
    uint32_t align;
} SharedBlock;

// The storage of a `shared` local, for one call of its function or for all.
typedef struct {
    const Local *local;
    uint32_t index, block; // in its layout's lists
    uint64_t offset;       // from the start of the kernel's shared memory, not of the block
    bool is_lasting;       // it keeps its contents when it is declared again
} SharedSlot;

// One expansion of a function that reaches shared memory.
typedef struct {
    Map parts; // its shared Locals -> SharedSlot; its CALLs of such functions -> SharedFrame
} SharedFrame;

typedef struct {
    LIST(SharedBlock) blocks;
    LIST(SharedSlot *) slots;
    SharedFrame *frame; // the kernel's own, or NULL
    uint64_t bytes;
} SharedLayout;

// One instance of a function.
struct Function {
    const AstItem *item;
    const char *name; // for people: `reduce::along<Norm>`
    uint32_t id;      // its index in the program's `functions`
    FunctionKind kind;
    const Type *result;
    uint32_t param_count;
    LIST(Local *) locals; // parameters first
    Expr *body;           // a BLOCK; NULL until it has been checked
    bool has_errors, is_fast_math;
    bool inherits_fast_math; // it has fast maths wherever its caller does
    bool has_no_lanes;       // a kernel that the CPU runs one unit at a time
    LIST(InPlace) in_place;
    uint32_t units, min_rudas, cluster[3]; // a kernel's attributes, or 0

    Span first_use; // where it was first needed, in `first_user`, which may be NULL
    const Function *first_user;
    bool is_generic;

    Exprs operations; // the body's calls, launches, built-ins and borrows, each after its operands

    // Set by analysis, for what the exports reach.
    Functions callees;   // called, in order of first call
    Functions launched;  // kernels
    bool is_recursive;   // which only host code may be
    bool frees_scratch;  // it takes scratch, and is done with it when it returns
    unsigned effects;    // Effect bits
    SharedLayout shared; // a kernel's static shared memory, its callees' included
};

typedef struct {
    Name name;
    Span span;
    const char *doc;
    Function *function; // a kernel or a host fn, with no result
} Export;

// One target's whole program. Lists are in order of first use, so that output is reproducible.
typedef struct {
    const TargetFacts *target;
    const SourceMap *sources;
    LIST(Export) exports;
    Functions functions; // every instance, also those that only comptime calls
    Functions kernels;   // set by analysis: those that the exports reach
    uint32_t type_count;
    // Every `str` constant, every built-in's format or message, and each source file's `stable_path`.
    LIST(const char *) texts;
    Index *index;       // if the package has one
    bool outgrew_trial; // then it and its diagnostics mean nothing
} Program;

// How much stack a call from C may fill by recursing, and the text of the fault if it would take more.
enum { RECURSION_STACK_BYTES = 1 << 20 };
extern const char RECURSION_FAULT[];

// The id of a text: what a `str` value holds, and what the runtime looks up.
uint64_t text_id(const char *text);

// The text of a `str` value of this program.
const char *program_text(const Program *program, uint64_t id);

// The value as a user writes it; a long one is cut short.
const char *value_text(Arena *arena, const Program *program, const Value *value);

bool expr_is_place(const Expr *expr);

// Adds a note for each generic instance on the way from `function` back to the user's own code.
void diag_trail(Diags *diags, const Function *function);
