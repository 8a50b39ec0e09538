// The host object: stubs and descriptors, with the optimised host fns and CPU kernels linked in.
//
// Pieces refer to each other by name, so everything stays external until they are linked. Then all but the stubs
// becomes local.
#include "backend/object/object.h"
#include "backend/cpu/cpu.h"
#include "backend/object/stub.h"
#include "lower/host.h"
#include "lower/ir.h"

#include <llvm-c/Linker.h>
#include <string.h>

// Stubs are straight lines of calls.
static const char STUB_PASSES[] = "constmerge,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";

// Gives a CPU kernel's functions names that are unique, and that tell a debugger or profiler what they are.
static void name_kernel(Arena *arena, LLVMModuleRef module, const Piece *piece) {
    LLVMValueRef entry = LLVMGetNamedFunction(module, CPU_ENTRY_NAME);
    const char *kernel = host_symbol(arena, piece->program, piece->kernels[0]);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        size_t length;
        if (function == entry)
            ir_rename(function, piece_entry_name(arena, piece));
        else if (!LLVMIsDeclaration(function))
            ir_rename(function, arena_format(arena, "%s.%s", kernel, LLVMGetValueName2(function, &length)));
    }
}

static LLVMModuleRef read_piece(Lowering *l, const Piece *piece) {
    LLVMModuleRef module = machine_read_bitcode(l, piece->bytes);
    if (piece->kind == PIECE_CPU_KERNEL)
        name_kernel(l->arena, module, piece);
    return module;
}

// Each link reads the whole destination, so joining by halves avoids quadratic time.
static LLVMModuleRef join_pieces(Lowering *l, const Piece *const *pieces, uint32_t count) {
    if (count == 1)
        return read_piece(l, pieces[0]);
    LLVMModuleRef joined = join_pieces(l, pieces, count / 2);
    l->has_failed |= LLVMLinkModules2(joined, join_pieces(l, pieces + (count / 2), count - (count / 2)));
    return joined;
}

static void link_pieces(Lowering *l, const Pieces *pieces) {
    LIST(const Piece *) with_code = {0};
    FOR_EACH (piece, *pieces)
        if (piece->kind != PIECE_IMAGE && !piece->twin)
            list_push(l->arena, &with_code, piece);
    if (with_code.count)
        l->has_failed |= LLVMLinkModules2(l->module, join_pieces(l, with_code.items, with_code.count));
}

static void make_local(LLVMValueRef global) {
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
        LLVMSetLinkage(global, LLVMInternalLinkage);
}

// A stub's name is a C identifier, and every other has a dot.
static void hide_all_but_stubs(Lowering *l) {
    for (LLVMValueRef global = LLVMGetFirstGlobal(l->module); global; global = LLVMGetNextGlobal(global))
        make_local(global);
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function)) {
        size_t length;
        if (strchr(LLVMGetValueName2(function, &length), '.'))
            make_local(function);
    }
}

// The stdlib's objects are called only from its own C, and a table would keep a linker from dropping any part of them.
static void add_stubs(Lowering *l, const ObjectRequest *request, LLVMValueRef descriptor) {
    uint32_t count = request->programs[0]->exports.count;
    for (uint32_t i = 0; i < count && !request->options->omits_c_stubs; i++)
        stub_build(l, request, i, descriptor, false);
    if (request->options->is_library && !request->options->omits_c_stubs)
        return;
    LLVMValueRef *packed = NEW_ARRAY(l->arena, LLVMValueRef, count);
    for (uint32_t i = 0; i < count; i++)
        packed[i] = stub_build(l, request, i, descriptor, true);
    describe_exports(l, request, packed);
}

CodeStatus object_compile(const ObjectRequest *request, CodeFormat format, Bytes *out) {
    Pieces pieces = {0};
    CodeStatus status = pieces_compile(request, &pieces);
    status = status == CODE_OK ? images_store(request, &pieces) : status;
    if (status != CODE_OK)
        return status;

    const Program *first = request->programs[0];
    Lowering *l = machine_open(target_find("cpu"), first, &request->code, request->diags);
    LLVMValueRef descriptor = describe_module(l, request);
    FOR_EACH (piece, pieces)
        describe_kernels(l, piece);
    add_stubs(l, request, descriptor);
    status = machine_optimize(l, STUB_PASSES);
    if (status == CODE_OK) {
        link_pieces(l, &pieces);
        hide_all_but_stubs(l);
        // Much of a host fn's code is the same for every target.
        if (request->code.opt_level && !request->code.debug_info)
            machine_transform(l, "mergefunc");
        status = machine_emit(l, format, out);
    }
    machine_close(l);
    return status;
}
