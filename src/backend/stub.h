// Stubs: the functions that C calls. Each gathers its arguments in a buffer, checks them, and runs its export.
#pragma once

#include "backend/object.h"
#include "lower/lower.h"

// Adds the stub of export number `index`. `descriptor` is the object's `ruda_module`.
void stub_build(Lowering *l, const ObjectRequest *request, uint32_t index, LLVMValueRef descriptor);

// One of the export's parameters, once it lies in the argument buffer.
typedef struct {
    LLVMValueRef address;
    LLVMValueRef tensor; // for a tensor or an optional one: the C argument, from which the check fills `address`
} StubArgument;

// Refuses bad slices, tensors, pointers and tags, at any depth, and then overlaps. Gives the status.
LLVMValueRef stub_check(Lowering *l, LLVMValueRef call, const Function *function, const StubArgument *arguments);

// The format of a refusal that stub_check words itself. The module's texts must hold it.
extern const char STUB_BAD_TAG[];

// What refusals call a parameter. The module's texts must hold these too.
const char *stub_param_name(Arena *arena, const Function *function, uint32_t index);
