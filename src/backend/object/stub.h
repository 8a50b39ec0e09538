// Stubs: the functions that C calls. Each gathers its arguments in a buffer, checks them, and runs its export.
#pragma once

#include "backend/object/object.h"
#include "lower/arguments.h"

// Adds the stub of export number `index`. `descriptor` is the object's `ruda_module`.
void stub_build(Lowering *l, const ObjectRequest *request, uint32_t index, LLVMValueRef descriptor);
