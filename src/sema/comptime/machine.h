// The interpreter's machine: its memory, its frames and its budgets.
//
// Memory is one block. Locals grow up from its start, and are all that a reference can reach: a reference is an offset,
// checked at each use, so a dangling one can spoil only the program's own values. Operands grow down from the end.
// An evaluation that starts during another one stacks its frames and its operands on top.
#pragma once

#include "sema/comptime/comptime.h"

enum { COMPTIME_DEFAULT_STEPS = 20 * 1000 * 1000, COMPTIME_MAX_CALLS = 1024, COMPTIME_MEMORY_MIB = 64 };

typedef uint64_t Address;

// A BLOCK that is running, and that an EXIT may leave.
typedef struct Landing {
    const Expr *block;
    uint8_t *result;
    const struct Landing *outer;
} Landing;

// A running call, or with no `function`, the expression that sema asked for.
typedef struct Frame {
    const Function *function;
    Span call;
    const struct Frame *caller;
    Address base;
    const uint64_t *offsets; // of the function's locals from `base`, by index
    uint32_t first_slot;
    const Landing *landing;
} Frame;

// The storage of a borrowed temporary, or of a local outside a call. It lasts as long as its frame.
typedef struct {
    const void *owner;
    Address address;
} Slot;

struct Comptime {
    ComptimeHost host;
    Arena arena;
    uint8_t *memory;
    Address locals_end, operands_start;
    LIST(Slot) slots;
    LIST(const uint64_t *) layouts; // by function id: each local's offset, then the frame's size
    Frame *frame;
    uint32_t call_depth;
    uintptr_t stack_floor; // of the C stack
    int64_t steps_left;
    bool ran_out_of_steps;
    const Expr *leaving; // while `false` unwinds: the BLOCK that stops it, or NULL after an error
};

// ---- machine.c. Each function that gives false or NULL has reported why.

// Reports an error, with the calls that led to it. Gives false.
bool machine_fail(Comptime *machine, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
bool machine_out_of_steps(Comptime *machine, Span span);
bool machine_out_of_memory(Comptime *machine, Span span);

static inline void machine_charge(Comptime *machine, uint64_t steps) {
    machine->steps_left -= (int64_t)steps;
}

// Room for an operand, until the expression that asked for it ends.
static inline uint8_t *machine_push(Comptime *machine, uint64_t size, Span span) {
    if (size > machine->operands_start - machine->locals_end) {
        machine_out_of_memory(machine, span);
        return NULL;
    }
    machine->operands_start -= size;
    return machine->memory + machine->operands_start;
}

// Room that references can reach, until the running frame ends.
uint8_t *machine_allocate(Comptime *machine, uint64_t size, Span span);
uint8_t *machine_find_slot(Comptime *machine, const void *owner); // NULL, silently, if it has none
uint8_t *machine_slot(Comptime *machine, const void *owner, uint64_t size, Span span);
uint8_t *machine_reach(Comptime *machine, Address address, const Type *type, Span span);

// ---- evaluate.c

// Writes `expr->type->size` bytes.
bool evaluate(Comptime *machine, const Expr *expr, uint8_t *result);
uint8_t *evaluate_operand(Comptime *machine, const Expr *expr);

// ---- place.c

typedef struct {
    Address data;
    uint64_t length;
} SliceRef;

typedef struct {
    Address data; // of coordinate zero
    int32_t dtype, rank;
    int64_t shape[TENSOR_MAX_RANK], strides[TENSOR_MAX_RANK];
    int64_t first; // the lowest offset
    uint64_t span;
} TensorRef;

_Static_assert(sizeof(TensorRef) == TENSOR_REF_BYTES, "a tensor reference has one size everywhere");

typedef enum { PLACE_READ, PLACE_WRITE } PlaceUse; // to borrow is to write: either needs memory of the machine's own

uint8_t *locate(Comptime *machine, const Expr *place, PlaceUse use);
uint8_t *local_storage(Comptime *machine, const Local *local, Span span);
bool evaluate_integer(Comptime *machine, const Expr *expr, __int128 *result);

// ---- call.c, builtins.c

bool evaluate_call(Comptime *machine, const Expr *call, uint8_t *result);
bool evaluate_builtin(Comptime *machine, const Expr *expr, uint8_t *result);
