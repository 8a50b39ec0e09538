// The maths library for generated code: the functions that builtin_table's `library` column names, taken from libclc.
//
// Every target links the same bitcode, and the interpreter calls a host build of it, so all agree bit for bit.
#pragma once

#include <llvm-c/Core.h>

#include "sema/builtin.h"

// Declares the function for `builtin` in `module`, once. `real` is LLVM's float or double type. The function takes one
// `real`, or two for POWF, ATAN2, HYPOT and FMOD, or a `real` and an i32 for POWI, and gives a `real`.
LLVMValueRef maths_declare(LLVMModuleRef module, Builtin builtin, LLVMTypeRef real);

// Gives each function that maths_declare declared an internal definition. Call it once before optimising, when the
// module has its triple and data layout. It reads nothing if there is none. False if LLVM refused to link.
bool maths_link(LLVMModuleRef module);
