// The maths library for generated code: the functions that builtin_table's `library` column names, taken from libclc.
//
// Every target links the same bitcode, and the interpreter calls a host build of it, so all agree bit for bit.
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

// Gives each `maths.NAME.TYPE` that lowering declared an internal definition. Call it once before optimising, when the
// module has its triple and data layout. It reads nothing if there is none. False if LLVM refused to link.
bool maths_link(LLVMModuleRef module);
