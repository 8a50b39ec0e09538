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
