// Lowering: from the typed tree to LLVM IR, naming no vendor.
//
// Calls are expanded where they stand, so a kernel is one LLVM function, and what is known about a value (its parts,
// the memory that it points into, the check that guards it) reaches the callee. `called.c` has the one exception. Only
// `let mut` locals, arrays and enums whose variant is unknown live in memory.
//
// This header is what the targets and the lowering of host fns build on; `ir.h` has the small tools.
#pragma once

#include "lower/target.h"

typedef struct {
    unsigned opt_level; // 0 to 3
    bool debug_info, sanitize;
} CodeOptions;

// What a launch must know about a compiled kernel, as in the runtime's `ruda_kernel`.
typedef struct {
    const char *symbol;
    uint32_t static_shared_bytes, extra_shared_bytes, stack_bytes;
} KernelInfo;

typedef struct Val Val;
typedef struct Place Place;

// What is known about the memory at an address.
typedef enum {
    FACT_FROZEN = 1 << 0,    // nothing writes to it while this value is in use, so it need not be copied
    FACT_PARAM = 1 << 1,     // a kernel's parameter: pointers in it are global and aligned
    FACT_INPUTS = 1 << 2,    // such a parameter, whose read-only references are FACT_INVARIANT
    FACT_INVARIANT = 1 << 3, // nothing writes to it while the kernel runs
    FACT_ALIGNED = 1 << 4,   // a slice's data suits its element type
} Fact;

typedef enum {
    VAL_NOTHING,  // has no bytes, or is never reached
    VAL_REGISTER, // value: a scalar, text, vector or pointer. A bool is an i1
    VAL_SLICE,    // value, length, facts
    VAL_PARTS,    // variant, parts: a tuple, a struct, or an enum whose variant is known
    VAL_MEMORY,   // value, facts: the address of a frozen array, tensor reference, tuple, struct or enum
    VAL_BORROW,   // place: a plain reference that has not had to become a pointer yet
} ValKind;

// A value of the program. Pointers may be in any address space.
struct Val {
    ValKind kind;
    unsigned facts;
    const Type *type;
    LLVMValueRef value;
    union {
        LLVMValueRef length;
        const Val *parts;
        const Place *place;
    };
    uint32_t variant;
};

struct Place {
    const Type *type;
    LLVMValueRef address; // NULL if the place is an immutable value, `held`
    const Val *held;
    LLVMValueRef valid; // an i1 that is false if a check on the way here failed; NULL if none can have
    unsigned facts;
};

// A failed check, as the runtime's `ruda_fault` has it. `kind` is an i32, the others are i64, and none is NULL.
typedef struct {
    LLVMValueRef kind, index, end, length, message;
    bool is_signed;
    Span span;
} Fault;

// Either is 0 if the optimiser has made one check serve for several.
typedef struct {
    uint64_t file; // the text id of its `stable_path`
    uint32_t line;
} CheckSite;

// What differs in a host fn. Operands are evaluated already.
typedef struct {
    Val (*call)(Lowering *l, const Expr *expr, const Val *args);    // CALL and LAUNCH; it may use lower_call
    Val (*builtin)(Lowering *l, const Expr *expr, const Val *args); // PRINT and the host-only ones
    void (*fault)(Lowering *l, const Fault *fault);                 // leaves the function, and sets `is_dead`
    LLVMValueRef (*mark_scratch)(Lowering *l);
    void (*free_scratch)(Lowering *l, LLVMValueRef mark); // all that was taken since
} HostHooks;

typedef struct Frame Frame;
typedef struct Access Access;
typedef struct Called Called;
typedef struct Join Join;
typedef struct Constant Constant;
typedef struct DebugInfo DebugInfo;

struct Lowering {
    Arena *arena;
    Diags *diags;
    const Target *target;    // what the code runs on: the CPU for every host fn
    const Target *generator; // what LLVM compiles it for: see TargetOps
    const Program *program;  // may change between functions
    CodeOptions options;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    struct LLVMOpaqueTargetMachine *machine;
    LLVMTypeRef void_type, i1, i8, i16, i32, i64, f32, f64, ptr;
    LIST(const Expr *) foreign; // every use of asm or of an intrinsic
    uint64_t most_param_bytes;  // of any kernel in the module
    uint32_t isa_version;       // the least that the target's own asm needs
    LIST(Access *) accesses;    // each kind of guarded load and store
    LIST(CheckSite) checks;     // those that are left, once the module is optimised
    LIST(Called *) called;      // the functions that have code of their own
    Map callees;                // those that the latest kernel reaches: Function -> Called
    Constant *constants;
    DebugInfo *debug;
    bool has_failed;   // an error was reported
    bool is_abandoned; // LLVM gave up half way, so its objects cannot be used or freed

    const HostHooks *host; // NULL in device code
    void *user;            // for the hooks

    // The function being built.
    LLVMValueRef function;
    bool is_dead;                // control cannot get here, and the builder has no position to use
    const Function *kernel;      // NULL in a host fn
    LLVMValueRef report;         // a kernel's hidden parameter
    LLVMValueRef absolute_pos;   // the flat one, if it was computed at the kernel's start
    const SharedLayout *shared;  // of the latest kernel
    LLVMValueRef *shared_blocks; // the address of each, once used, if it is a constant
    uint32_t stack_bytes;        // of a CPU kernel, once it is complete
    struct {
        LLVMValueRef context, unit; // NULL unless the sanitizer watches it
    } watched;
    Map fast_roots; // an approximate square root -> its operand
    Span span;      // of the expression at hand
    Frame *frame;
    Join *unit_end;
    LLVMValueRef nulls_possible; // stands for `has_null` until the function is complete; allocas go before it
    bool has_null;               // a plain reference may be null: it was never set, or its place faulted
    uint32_t steps, depth;       // expressions lowered, and how many are open
};

// ---- Functions ----

// Gives `function` an entry block and starts there. One function is built at a time. Before `lower_end`, the caller
// ends the last block unless `is_dead`. `source` is for line tables, and may be NULL.
void lower_begin(Lowering *l, LLVMValueRef function, const Function *source);
void lower_end(Lowering *l);

// Adds what the module's functions need. Call it once, after the last of them.
void lower_finish_module(Lowering *l);

// Once the optimiser has run: takes out the fences that restrained it, and adds those that the code generator needs.
void lower_move_fences(Lowering *l);

// Expands `function`'s body here, with one argument for each parameter. `use` is the call, if there is one.
Val lower_call(Lowering *l, const Function *function, const Val *args, Span use);

// ---- Kernels ----

// Where each parameter lies in a launch's argument buffer: `offsets` gets param_count + 1 entries, the last for the
// report pointer. Returns the buffer's size.
uint64_t kernel_arg_offsets(const Function *kernel, uint64_t *offsets);

// `<prefix>_<export name>`, or for a kernel with no export a name that is unique in its program.
const char *kernel_symbol(Arena *arena, const Program *program, const char *prefix, const Function *kernel);

// Adds a GPU kernel to the module.
KernelInfo lower_gpu_kernel(Lowering *l, const Function *kernel, const char *symbol);

// Expands one unit's work here, given the address of the argument buffer, and sets `l->shared`.
void lower_kernel_body(Lowering *l, const Function *kernel, LLVMValueRef args);

// A new global in a GPU's shared memory for `block`, or if that is NULL the start of dynamic shared memory.
LLVMValueRef lower_shared_global(Lowering *l, const SharedBlock *block, unsigned space);

// How much of dynamic shared memory the kernel's `shared` locals take; 0 if they are static.
uint64_t lower_extra_shared_bytes(const Lowering *l);

// The flat UNIT_POS, and UNIT_POS_PLANE.
LLVMValueRef lower_unit_pos(Lowering *l);
LLVMValueRef lower_lane(Lowering *l);

// The lane that a shuffle reads: the unit's own if the one asked for is past the edge. It may be absent.
LLVMValueRef lower_shuffle_source(Lowering *l, const Shuffle *shuffle);
// The same for the unit at `lane`. That and the operand may be vectors.
LLVMValueRef lower_source_lane(Lowering *l, Builtin kind, LLVMValueRef operand, LLVMValueRef lane);

// An update as one `atomicrmw`, or with `by_exchange` as a loop of compare-exchanges. Gives the previous value.
LLVMValueRef lower_atomic_update(Lowering *l, const AtomicUpdate *update, bool by_exchange);
typedef LLVMValueRef AtomicWay(Lowering *l, const AtomicUpdate *update);
// Any operation on a vector, as one on each lane.
LLVMValueRef lower_atomic_lanes(Lowering *l, const AtomicUpdate *update);
void lower_fence(Lowering *l, MemoryOrder order, MemoryScope scope);

// Whether the function being expanded asked for fast maths.
bool lower_is_fast_math(const Lowering *l);

// ---- Values ----

static inline Val val_nothing(const Type *type) {
    return (Val){.kind = VAL_NOTHING, .type = type};
}

static inline Val val_register(const Type *type, LLVMValueRef value) {
    return (Val){.kind = VAL_REGISTER, .type = type, .value = value};
}

static inline Val val_slice(const Type *type, LLVMValueRef data, LLVMValueRef length, unsigned facts) {
    return (Val){.kind = VAL_SLICE, .facts = facts, .type = type, .value = data, .length = length};
}

// Copies the value at `address`, which has the type's layout and alignment.
Val val_load(Lowering *l, const Type *type, LLVMValueRef address);
// The same for memory that has these facts; with FACT_FROZEN, only scalars are read now.
Val val_load_known(Lowering *l, const Type *type, LLVMValueRef address, unsigned facts);
void val_store(Lowering *l, Val value, LLVMValueRef address);
// An address, in any space, where the value can be read.
LLVMValueRef val_address(Lowering *l, Val value);
Val val_field(Lowering *l, Val value, uint32_t variant, uint32_t field);
Val val_zero(Lowering *l, const Type *type);

// A stack slot for the type, in the entry block.
LLVMValueRef lower_slot(Lowering *l, const Type *type);

// An argument of PRINT or FAIL as an i64.
LLVMValueRef lower_format_word(Lowering *l, Val word);

// A new `ruda_fault` on the stack.
LLVMValueRef lower_fault_record(Lowering *l, const Fault *fault);
