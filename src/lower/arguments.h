// Checks on the arguments of a kernel or a host fn, once they lie in its argument buffer.
#pragma once

#include "lower/lower.h"

// One of an export's parameters.
typedef struct {
    LLVMValueRef address;
    LLVMValueRef tensor; // for a tensor or an optional one: the C argument, from which the check fills `address`
} StubArgument;

// Refuses bad slices, tensors, pointers and tags from C, at any depth, and then overlaps. Gives the status.
LLVMValueRef arguments_check_from_c(Lowering *l, LLVMValueRef call, const Function *function,
                                    const StubArgument *arguments);

// The same for a host fn's launch or call, whose tags and tensors are sound. NULL if nothing can be wrong.
LLVMValueRef arguments_check_passed(Lowering *l, LLVMValueRef call, const Expr *use, LLVMValueRef buffer);

// The format of a refusal that the check words itself. The module's texts must hold it.
extern const char STUB_BAD_TAG[];

// What refusals call a parameter. The module's texts must hold those of the exports too.
const char *stub_param_name(Arena *arena, const Function *function, uint32_t index);
