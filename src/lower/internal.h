// What the files of src/lower share.
#pragma once

#include "lower/ir.h"
#include "support/map.h"

// One expansion of a function's body.
struct Frame {
    const Function *function;
    Place *locals;
    const SharedFrame *shared;   // NULL if it reaches no shared memory
    Join *blocks;                // the innermost that an EXIT may leave
    Frame *caller;               // NULL for the body of the function that is being built
    Span use;                    // the call in `caller`
    LLVMMetadataRef call, scope; // for -g: `use`, and the scope of the latest variable. Either may be NULL
};

typedef struct {
    LLVMBasicBlockRef block; // not ended yet
    Val value;
} Arrival;

// A point where paths meet, each with a value.
struct Join {
    const Type *type; // NULL if they bring none
    LIST(Arrival) arrivals;
    const Expr *block;
    Join *outer;
};

// Code that runs only if `valid` holds, and otherwise gives zero.
typedef struct {
    LLVMBasicBlockRef skipped; // NULL if it always runs
} Guard;

// join.c
void join_add(Lowering *l, Join *join, Val value);
Val join_end(Lowering *l, Join *join);
Guard guard_begin(Lowering *l, LLVMValueRef valid);
Val guard_end(Lowering *l, Guard guard, Val value);

// value.c
bool type_in_register(const Type *type);
bool holds_plain_reference(const Type *type);
LLVMTypeRef register_type(Lowering *l, const Type *type);
LLVMTypeRef memory_type(Lowering *l, const Type *type);
LLVMValueRef to_memory_form(Lowering *l, Val value);
Val from_memory_form(Lowering *l, const Type *type, LLVMValueRef stored);
LLVMValueRef load_pointer(Lowering *l, LLVMValueRef address, unsigned facts, uint64_t align);
unsigned pointee_facts(const Type *reference, unsigned facts);
Val val_parts(const Type *type, uint32_t variant, const Val *parts);
Val val_memory(const Type *type, LLVMValueRef address, unsigned facts);
// A plain reference as a generic pointer, which is null if its place faulted.
LLVMValueRef val_pointer(Lowering *l, Val reference);
// An integer of any type as an i64.
LLVMValueRef val_index(Lowering *l, Val integer);

// aggregate.c
Val lower_constant(Lowering *l, const Value *value);
Val lower_aggregate(Lowering *l, const Expr *expr, const Val *members);
Val lower_repeat(Lowering *l, const Type *type, Val item);

// place.c
Place lower_place(Lowering *l, const Expr *expr);
Place place_holding(Lowering *l, Val value);
Place place_behind(Lowering *l, Val reference);
Place place_writable(Lowering *l, Place place);
LLVMValueRef place_address(Lowering *l, Place place);
Val place_load(Lowering *l, Place place);
void place_store(Lowering *l, Place place, Val value);

// expr.c
Val lower_expr(Lowering *l, const Expr *expr);
// `lower_begin`, for a function that the module's kernels call and that is never inlined.
void lower_begin_helper(Lowering *l, LLVMValueRef function);

// called.c
// Decides which of the functions that `l->kernel` reaches are called instead of expanded.
void choose_called_functions(Lowering *l);
bool is_called(const Lowering *l, const Expr *call, const Val *args);
Val call_function_code(Lowering *l, const Expr *call, const Val *args);
void define_called_functions(Lowering *l);

// guarded.c
// Whether checks may be calls that have no branch yet.
bool defers_branches(const Lowering *l);
// Whether the address is known to be global or shared: no local variable's, and no parameter's.
bool is_device_memory(const Lowering *l, LLVMValueRef address);
bool is_guarded_by_call(const Lowering *l, Place place);
Val guarded_load(Lowering *l, Place place);
void guarded_store(Lowering *l, Place place, Val value);
// Global memory that is aligned for any type: zeros that are never written, or else bytes that are never read.
LLVMValueRef spare_memory(Lowering *l, uint64_t size, bool is_constant);

// arithmetic.c
Val lower_unary(Lowering *l, Operator op, Val operand);
// `site` gives the span and says whether the operation is checked.
Val lower_binary(Lowering *l, const Expr *site, const Type *result, Val left, Val right);
LLVMValueRef allow_fast_math(Lowering *l, LLVMValueRef operation);

// cast.c
Val lower_cast(Lowering *l, Val value, const Type *to);
bool float_is_emulated(const Lowering *l, const Type *type);
// A half as an f32, and any other float as it is.
LLVMValueRef float_widen(Lowering *l, Val value);
// To and from f32, lane by lane.
LLVMValueRef minifloat_widen(Lowering *l, Val value);
LLVMValueRef minifloat_round(Lowering *l, LLVMValueRef real, const Type *type);
// Rounds an f32 or f64 to a float type, once.
Val float_round(Lowering *l, LLVMValueRef value, const Type *to);
// Makes a rounded float's last bit 1 if it is inexact, so that rounding it again is like rounding once.
LLVMValueRef float_make_odd(Lowering *l, LLVMValueRef rounded, LLVMValueRef is_inexact, LLVMValueRef is_short);
Val lower_reinterpret(Lowering *l, Val value, const Type *to);

// lanewise.c
Val lower_lanewise(Lowering *l, Builtin builtin, const Type *result, const Val *args);
Val lower_select(Lowering *l, LLVMValueRef condition, Val a, Val b);
// A scalar is its own lane.
LLVMValueRef lane_of(Lowering *l, LLVMValueRef value, uint32_t lane);

// fast_math.c
// Whether the two below apply here, to a float of this type once it is an f32.
bool has_fast_functions(const Lowering *l, const Type *type);
// Of scalars. NULL if the hardware is no help.
LLVMValueRef fast_function(Lowering *l, Builtin builtin, const LLVMValueRef *args);
LLVMValueRef fast_quotient(Lowering *l, LLVMValueRef a, LLVMValueRef b);

// view.c
typedef struct {
    LLVMValueRef data, first, span;
    unsigned facts;
} TensorSpan;

TensorSpan tensor_span(Lowering *l, Val tensor);
Val lower_view(Lowering *l, const Expr *expr, const Val *args);

// cached.c
Val lower_cached_access(Lowering *l, const Expr *expr, const Val *args);

// atomic.c
Val lower_atomic(Lowering *l, const Expr *expr, const Val *args);
// Gives a load or store the part of `order` that applies to it.
LLVMValueRef make_atomic(Lowering *l, LLVMValueRef access, MemoryOrder order, MemoryScope scope);
LLVMValueRef target_atomic_update(Lowering *l, const AtomicUpdate *update);

// topology.c
void lower_prepare_positions(Lowering *l);
Val lower_topology(Lowering *l, const Expr *expr);
void lower_sync_cluster(Lowering *l, const Expr *expr);
Val lower_cluster_shared(Lowering *l, const Expr *expr, const Val *args);

// shuffle.c
Val lower_shuffle(Lowering *l, const Expr *expr, const Val *args);

// report.c
// A fault in the stdlib is the mistake of whoever called it, so it names that line if there is one.
Span blamed_span(const Lowering *l, Span fault);
Fault fault_at(Lowering *l, uint32_t kind, Span span);
// Reports `fault` unless `ok`. Gives what still has to guard the operation: `ok`, or NULL if nothing does.
LLVMValueRef lower_check(Lowering *l, LLVMValueRef ok, const Fault *fault);
// The same, with its branch here and now.
LLVMValueRef lower_check_now(Lowering *l, LLVMValueRef ok, const Fault *fault);
void lower_print(Lowering *l, const Expr *expr, const Val *args);

// foreign.c
Val lower_foreign(Lowering *l, const Expr *expr, const Val *args);

// builtin.c
Val lower_builtin(Lowering *l, const Expr *expr, const Val *args);

// kernel.c
// Of one of the frame's locals. NULL if it is declared in code that was dropped.
const SharedSlot *shared_slot(const Lowering *l, const Local *local);
LLVMValueRef shared_address(Lowering *l, const SharedSlot *slot);

// debug.c
void debug_begin_function(Lowering *l, const Function *source);
void debug_locate(Lowering *l, Span span);
// Notes where the frame that was just entered is called.
void debug_enter_call(Lowering *l);
// On the CPU, shows a debugger this variable of the frame, whose place is set, until `frame->scope` is put back.
void debug_declare(Lowering *l, const Local *local);
// The same for the frame's `shared` variables, and in a kernel's own frame for the unit's position.
void debug_declare_ambient(Lowering *l);
void debug_finish(Lowering *l);

// debug_types.c
typedef struct {
    Arena *arena;
    LLVMDIBuilderRef builder;
    Map known;
} DebugTypes;

LLVMMetadataRef debug_type(DebugTypes *types, const Type *type);

// ---- fence.c

// An f32 or f64 that is about to be rounded to f16.
LLVMValueRef fence_before_half(Lowering *l, LLVMValueRef value);
