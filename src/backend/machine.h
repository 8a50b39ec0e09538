// From IR to bytes: LLVM's optimiser and code generator, for any target.
//
// Nothing here is shared between calls, so threads may compile at once, each with its own Diags.
#pragma once

#include "backend/target.h"
#include "lower/lower.h"

typedef enum {
    CODE_LLVM,   // optimised IR, as text
    CODE_ASM,    // PTX, or the processor's assembly
    CODE_BINARY, // what a loader takes: PTX, a linked HSACO, or a position-independent object file
} CodeFormat;

typedef enum {
    CODE_OK,
    CODE_PROGRAM_ERROR, // reported
    CODE_TOOL_ERROR,    // reported, with no span: the linker is missing or failed
} CodeStatus;

// An empty module for `target`, in a context of its own. It allocates from `diags->arena`.
Lowering *machine_open(const Target *target, const Program *program, const CodeOptions *options, Diags *diags);

// Whether the module has asm or an intrinsic from outside the stdlib, which LLVM may refuse.
bool machine_has_own_foreign(const Lowering *l);

// Completes the module, links the maths library in, and runs `passes`, or if that is NULL those of the level.
// The target's `last_passes` follow either.
CodeStatus machine_optimize(Lowering *l, const char *passes);
// Runs more passes after that.
CodeStatus machine_transform(Lowering *l, const char *passes);
// What `machine_optimize` does before and after its passes, for a caller that has more to do between them.
CodeStatus machine_complete(Lowering *l);
CodeStatus machine_conclude(Lowering *l);
CodeStatus machine_verify(Lowering *l);
// The module as bitcode; and a module that this process wrote so, in the context of `l`.
Bytes machine_bitcode(Lowering *l);
LLVMModuleRef machine_read_bitcode(Lowering *l, Bytes bitcode);
CodeStatus machine_emit(Lowering *l, CodeFormat format, Bytes *out);
// Disposes of the module and its context.
void machine_close(Lowering *l);

// Optimises, emits and closes.
CodeStatus machine_finish(Lowering *l, CodeFormat format, Bytes *out);

// Kernels of one GPU program that share an image.
typedef struct {
    const Program *program;
    const char *prefix;
    Function *const *kernels;
    uint32_t kernel_count;
    KernelInfo *infos; // gets one for each kernel; may be NULL
} ImageRequest;

Lowering *image_lower(const ImageRequest *request, const CodeOptions *options, Diags *diags);
// From what `machine_finish` made of that, for its generator, to the target's own image.
Bytes image_finish(Arena *arena, const Target *target, Bytes code);

// All three in turn.
CodeStatus compile_image(const ImageRequest *request, const CodeOptions *options, CodeFormat format, Diags *diags,
                         Bytes *out);
