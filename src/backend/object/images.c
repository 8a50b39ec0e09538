// Stores an object's device images: assembled, if cubins are wanted, and compressed.
//
// Kernels resemble each other, and above all their twins for other targets, so several images share one zstd frame.
// That halves the size again. A frame stays small, because loading any of its images decompresses all of it.
#include "backend/object/object.h"
#include "backend/tool.h"
#include "lower/ir.h"
#include "support/parallel.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { FRAME_BYTES = 1 << 20, COMPRESSION_LEVEL = 12 };

struct ImageFrame {
    LIST(StoredImage *) images;
    size_t size, capacity;
    char *compressed;
    size_t compressed_size;
    LLVMValueRef data; // once it is in the module
};

typedef LIST(ImageFrame *) Frames;
typedef LIST(Piece *) PieceList;

// ---- Cubins

typedef struct {
    Piece *piece;
    const CodeOptions *options;
    Arena arena;
    Bytes cubin;
    const char *problem;
} Assembly;

const char *cubin_assemble(Arena *arena, const TargetFacts *target, const CodeOptions *options, Bytes ptx, Bytes *out) {
    const char *level = arena_format(arena, "-O%u", options->opt_level);
    const char *lines = options->debug_info ? "-lineinfo" : NULL;
    const char *const argv[] = {"ptxas", "-arch", target->name, level, "-o", "/dev/stdout", "/dev/stdin", lines, NULL};
    return tool_run(arena, argv, ptx, out);
}

static void assemble(void *assemblies, size_t index) {
    Assembly *a = (Assembly *)assemblies + index;
    a->problem = cubin_assemble(&a->arena, a->piece->program->target, a->options, a->piece->bytes, &a->cubin);
}

static CodeStatus add_cubins(const ObjectRequest *request, PieceList pieces) {
    Arena *arena = request->diags->arena;
    Assembly *all = NEW_ARRAY(arena, Assembly, pieces.count);
    for (uint32_t i = 0; i < pieces.count; i++)
        all[i] = (Assembly){pieces.items[i], .options = &request->code};
    parallel_for(pieces.count, request->options->jobs, assemble, all);
    CodeStatus status = CODE_OK;
    for (Assembly *a = all; a < all + pieces.count; a++) {
        if (a->problem && status == CODE_OK) {
            diag_error(request->diags, (Span){0}, "%s", a->problem);
            status = CODE_TOOL_ERROR;
        }
        a->piece->cubin.bytes = (Bytes){arena_copy(arena, a->cubin.data, a->cubin.size), a->cubin.size};
        arena_release(&a->arena);
    }
    return status;
}

// ---- Frames

static int by_kernel_then_target(const void *left, const void *right) {
    const Piece *a = *(Piece *const *)left, *b = *(Piece *const *)right;
    ptrdiff_t later = (a->kernels - a->program->kernels.items) - (b->kernels - b->program->kernels.items);
    return later ? (later > 0) - (later < 0) : (a > b) - (a < b);
}

static PieceList images_of(Arena *arena, const Pieces *pieces, Vendor vendor) {
    PieceList found = {0};
    FOR_EACH (piece, *pieces)
        if (piece->kind == PIECE_IMAGE && piece->program->target->vendor == vendor)
            list_push(arena, &found, piece);
    if (found.count)
        qsort((void *)found.items, found.count, sizeof(Piece *), by_kernel_then_target);
    return found;
}

static void fill_frames(Arena *arena, Frames *frames, PieceList pieces, bool are_cubins) {
    ImageFrame *frame = NULL;
    FOR_EACH (piece, pieces) {
        StoredImage *image = are_cubins ? &(*piece)->cubin : &(*piece)->image;
        image->bytes = are_cubins ? image->bytes : (*piece)->bytes;
        if (!frame || frame->size + image->bytes.size > FRAME_BYTES) {
            frame = NEW(arena, ImageFrame);
            list_push(arena, frames, frame);
        }
        image->frame = frame;
        image->offset = frame->size;
        frame->size += image->bytes.size;
        list_push(arena, &frame->images, image);
    }
}

// With room for the worst case, only memory can be lacking.
static void compress(void *frames, size_t index) {
    ImageFrame *frame = ((ImageFrame **)frames)[index];
    Arena arena = {0};
    char *joined = arena_alloc(&arena, frame->size);
    FOR_EACH (image, frame->images)
        memcpy(joined + (*image)->offset, (*image)->bytes.data, (*image)->bytes.size);
    frame->compressed_size = ZSTD_compress(frame->compressed, frame->capacity, joined, frame->size, COMPRESSION_LEVEL);
    if (ZSTD_isError(frame->compressed_size))
        out_of_memory();
    arena_release(&arena);
}

CodeStatus images_store(const ObjectRequest *request, const Pieces *pieces) {
    Arena *arena = request->diags->arena;
    PieceList ptx = images_of(arena, pieces, VENDOR_NVIDIA);
    Frames frames = {0};
    if (request->options->embeds_cubins) {
        if (add_cubins(request, ptx) != CODE_OK)
            return CODE_TOOL_ERROR;
        fill_frames(arena, &frames, ptx, true);
    }
    fill_frames(arena, &frames, ptx, false);
    fill_frames(arena, &frames, images_of(arena, pieces, VENDOR_AMD), false);
    FOR_EACH (frame, frames) {
        (*frame)->capacity = ZSTD_compressBound((*frame)->size);
        (*frame)->compressed = arena_alloc(arena, (*frame)->capacity);
    }
    parallel_for(frames.count, request->options->jobs, compress, (void *)frames.items);
    return CODE_OK;
}

// ---- Descriptors

static LLVMValueRef describe(Lowering *l, const StoredImage *image, LLVMValueRef cubin, uint32_t arch) {
    ImageFrame *frame = image->frame;
    if (!frame->data)
        frame->data =
            ir_constant(l, LLVMConstStringInContext2(l->context, frame->compressed, frame->compressed_size, true));
    LLVMValueRef record =
        ir_record(l, VALUES(frame->data, ir_i64(l, frame->compressed_size), ir_i64(l, 0), ir_i64(l, image->offset),
                            ir_i64(l, image->bytes.size), cubin, ir_i64(l, arch)));
    return add_variable(l, record, "ruda.image");
}

LLVMValueRef describe_image(Lowering *l, const Piece *piece) {
    LLVMValueRef none = LLVMConstNull(l->ptr);
    LLVMValueRef cubin = piece->cubin.frame ? describe(l, &piece->cubin, none, piece->program->target->arch) : none;
    return describe(l, &piece->image, cubin, 0);
}
