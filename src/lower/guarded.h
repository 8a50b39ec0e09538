// Checks, and the accesses that they guard, as the optimiser meets them.
//
// A branch for each check would cut a kernel into thousands of blocks, which LLVM is slow on and cannot move loads
// between. So a check is a call that reports a fault unless its first argument holds, and a guarded load or store is a
// call that does nothing unless it does. backend/checks puts a fast copy, with plain accesses, beside that code,
// and at last expands the calls that are left.
#pragma once

#include "lower/lower.h"

// An attribute of a kernel from outside the stdlib that is not marked `#[unchecked]`.
#define UNTUNED_KERNEL "ruda-untuned"
bool is_untuned(LLVMValueRef function);

bool is_check(LLVMValueRef instruction);
// A check, or a guarded access.
bool is_guarded(LLVMValueRef instruction);
bool is_access(LLVMValueRef instruction);

// Replaces such a call with what it does when its condition holds.
void guarded_assume(Lowering *l, LLVMValueRef call);

// Replaces a guarded access with code that does the same.
void guarded_expand(Lowering *l, LLVMValueRef call);

// Replaces a guarded access to a vector with one for each lane.
void guarded_split(Lowering *l, LLVMValueRef call);

// Makes the later of two checks report for both, and drops the earlier.
void check_absorb(Lowering *l, LLVMValueRef earlier, LLVMValueRef later);

CheckSite check_site(LLVMValueRef check);
