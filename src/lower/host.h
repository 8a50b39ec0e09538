// Host fns as native code.
//
// Each becomes `i32 f(ruda_call *call, const void *args, void *result)`, which returns a status. `args` has the layout
// of a kernel's argument buffer, and `result` is written only if the status is RUDA_OK.
#pragma once

#include "lower/lower.h"

enum { HOST_BUFFER_ALIGN = 16 }; // of an argument buffer

// Adds to the module the exported host fns of `l->program`, and all that they call.
void lower_host_fns(Lowering *l);

// The name, within an object, of a kernel's `ruda_kernel`, or of the code by which a stub enters a host fn.
const char *host_symbol(Arena *arena, const Program *program, const Function *function);

LLVMTypeRef host_fn_type(Lowering *l);

// What host_symbol names, declared in this module if it is not there yet.
LLVMValueRef host_declare(Lowering *l, const Program *program, const Function *function);

// Launches `kernel`, a `ruda_kernel *`, and gives the status. `shape` holds the i64 words of a `ruda_launch_shape`.
enum { LAUNCH_SHAPE_WORDS = 7 };
LLVMValueRef host_launch(Lowering *l, LLVMValueRef call, LLVMValueRef kernel, const LLVMValueRef *shape,
                         LLVMValueRef args, uint64_t size);

// Ends the call as `fail` does, and gives the status. `words` are i64s.
LLVMValueRef host_fail(Lowering *l, LLVMValueRef call, const char *format, const LLVMValueRef *words, unsigned count);

// An upper estimate of the stack frame of `function`, which was the last to be lowered. Reports `source` if its
// variables are past the limit.
uint32_t host_measure_frame(Lowering *l, LLVMValueRef function, const Function *source);
