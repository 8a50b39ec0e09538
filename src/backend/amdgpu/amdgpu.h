// What the files of the AMD back end share.
//
// LLVM 22's code generator for AMD gets some programs wrong. For each fault a function here changes the optimised
// module so that the fault cannot arise. None changes a value. tests/run/numbers/fenced has their tests.
#pragma once

#include "lower/ir.h"

// Each looks at one instruction, and may put others beside it.
void amdgpu_fence_division(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_carry(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_or(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_cast(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_negation(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_packing(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_rounding(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_median(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_extreme(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_sinking(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_phi(Lowering *l, LLVMValueRef instruction);

// fences.c
void amdgpu_add_fences(Lowering *l);
// Of an integer or its lanes; 0 for any other type.
unsigned amdgpu_lane_bits(LLVMValueRef value);
LLVMTypeRef amdgpu_integer_like(Lowering *l, LLVMTypeRef type); // of as many bits
bool amdgpu_calls(LLVMValueRef instruction, const char *prefix);
// Hides from LLVM what it knows about the low word of each of an operand's lanes, the high word, or both.
typedef enum { HIDE_LOW = 1, HIDE_HIGH = 2 } HiddenWords;
void amdgpu_hide_operand(Lowering *l, LLVMValueRef instruction, unsigned operand, unsigned words);
