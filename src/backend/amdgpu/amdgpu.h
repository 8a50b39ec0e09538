// What the files of the AMD back end share.
//
// LLVM 22's code generator for AMD gets some programs wrong. Each fault has a file here, which changes the optimised
// module so that the fault cannot arise, and tests in tests/run/numbers/fenced. None changes a value.
#pragma once

#include "lower/ir.h"

// Each looks at one instruction, and may put others before it.
void amdgpu_fence_division(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_carry(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_or(Lowering *l, LLVMValueRef instruction);
void amdgpu_fence_phi(Lowering *l, LLVMValueRef instruction);

// fences.c
void amdgpu_add_fences(Lowering *l);
// Of an integer or its lanes; 0 for any other type.
unsigned amdgpu_lane_bits(LLVMValueRef value);
bool amdgpu_calls(LLVMValueRef instruction, const char *prefix);
// Hides from LLVM what it knows about the low word of an integer operand's lanes, the high word, or both.
typedef enum { HIDE_LOW = 1, HIDE_HIGH = 2 } HiddenWords;
void amdgpu_hide_operand(Lowering *l, LLVMValueRef instruction, unsigned operand, unsigned words);
