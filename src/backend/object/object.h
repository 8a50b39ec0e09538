// What the parts of the object writer share.
#pragma once

#include "backend/backend.h"
#include "backend/machine.h"

// One source file for all its targets. Every program has the same exports, in the same order.
typedef struct {
    const Program *const *programs;
    size_t program_count;
    const BackendOptions *options;
    CodeOptions code;
    Diags *diags;
} ObjectRequest;

typedef enum {
    PIECE_HOST_FNS,   // all of them, for every target
    PIECE_CPU_KERNEL, // one kernel
    PIECE_IMAGE,      // a few kernels of one GPU program
} PieceKind;

// An image, and its place in a compressed frame.
typedef struct ImageFrame ImageFrame;
typedef struct {
    Bytes bytes;
    ImageFrame *frame;
    uint64_t offset;
} StoredImage;

// A part of an object that is compiled on its own.
typedef struct Piece Piece;
struct Piece {
    PieceKind kind;
    const Program *program;
    Function *const *kernels;
    uint32_t kernel_count;
    KernelInfo *infos; // one for each kernel
    Bytes bytes;       // an image, or optimised bitcode
    const Piece *twin; // the first CPU kernel with the same code, if that is another; then there are no bytes

    StoredImage image, cubin; // set by images_store
};

typedef LIST(Piece) Pieces;

// Cuts the request into pieces and compiles them, in parallel.
CodeStatus pieces_compile(const ObjectRequest *request, Pieces *pieces);

// Compresses the pieces' images, with a cubin for each piece of PTX if those are wanted.
CodeStatus images_store(const ObjectRequest *request, const Pieces *pieces);

// Returns NULL, or why ptxas made none.
const char *cubin_assemble(Arena *arena, const TargetFacts *target, const CodeOptions *options, Bytes ptx, Bytes *out);

// A global in writable memory.
LLVMValueRef add_variable(Lowering *l, LLVMValueRef value, const char *name);

// The piece's `ruda_image`.
LLVMValueRef describe_image(Lowering *l, const Piece *piece);

// Defines the object's `ruda_exports`, given a stub for each.
void describe_exports(Lowering *l, const ObjectRequest *request, const LLVMValueRef *packed_stubs);

// The object's `ruda_module`.
LLVMValueRef describe_module(Lowering *l, const ObjectRequest *request);

// Defines the `ruda_kernel` of each of the piece's kernels, and embeds its image.
void describe_kernels(Lowering *l, const Piece *piece);

// The name, within an object, of a CPU kernel's `ruda_cpu_entry`.
const char *piece_entry_name(Arena *arena, const Piece *piece);

// The host object, in that format.
CodeStatus object_compile(const ObjectRequest *request, CodeFormat format, Bytes *out);
