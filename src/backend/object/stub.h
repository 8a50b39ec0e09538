// Stubs: the functions that C calls. Each gathers its arguments in a buffer, checks them, and runs its export.
#pragma once

#include "backend/object/object.h"
#include "lower/arguments.h"

// Adds the stub of export number `index`. `descriptor` is the object's `ruda_module`. A packed stub is the `call` of a
// `ruda_export`, and has no name that C can spell.
LLVMValueRef stub_build(Lowering *l, const ObjectRequest *request, uint32_t index, LLVMValueRef descriptor,
                        bool is_packed);
