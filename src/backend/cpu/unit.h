// One unit's function on the CPU, as it is being built: what the target's hooks and the kernel's frame share.
#pragma once

#include "lower/lower.h"

// An atomic that reads, and the number of sites before it.
typedef struct {
    LLVMValueRef instruction;
    uint32_t site;
} AtomicRead;

// It is the lowering's `user`.
typedef struct {
    LLVMValueRef context, record;    // the `ruda_cpu_context` and the `ruda_cpu_unit`
    LLVMValueRef polls;              // a slot that counts turns of loops that may be waiting
    LLVMBasicBlockRef leave;         // the function's only way out
    bool is_alone;                   // its ruda has no other unit, so it never has to stop
    bool stops;                      // it is a coroutine
    uint32_t site;                   // the latest one's number
    uint32_t plane_site;             // of the latest operation at which lanes meet
    LLVMBasicBlockRef after_meeting; // where they go on from it
    LIST(AtomicRead) reads;
} CpuUnit;

// Tells the scheduler why the unit is about to leave: a RUDA_WAIT_*.
void cpu_set_wait(Lowering *l, uint32_t wait);

// Leaves for that reason, and continues where the scheduler resumes the unit.
void cpu_suspend(Lowering *l, uint32_t wait);

// Whether the value of an atomic that came after that site has been used.
bool cpu_uses_atomic_since(const CpuUnit *unit, uint32_t site);

// Passes a shuffle's words through `exchange`, in pairs as an i64 and the last as an i32.
void cpu_shuffle_words(Lowering *l, const Shuffle *request,
                       LLVMValueRef (*exchange)(Lowering *l, const Shuffle *request, LLVMValueRef value));

// ---- Entries, for any form of a kernel

// Starts a `ruda_cpu_entry`. `kernel` is for line tables, and may be NULL.
void cpu_begin_entry(Lowering *l, const char *name, const Function *kernel);

// Ends this path of an entry by handing over to another.
void cpu_call_entry(Lowering *l, const char *name);

// Says that the function's first two parameters, the arguments and the context, point to constants.
void cpu_mark_launch_params(Lowering *l, const Function *kernel);

// The ruda's size on one axis, in an entry.
LLVMValueRef cpu_units_along(Lowering *l, const Function *kernel, int axis);

// Optimises what `cpu_lower_kernel` made, with an effort that suits the kernel.
void cpu_optimize_units(Lowering *l, const Function *kernel);

// Comes just before code is generated.
void cpu_cut_long_blocks(Lowering *l);
