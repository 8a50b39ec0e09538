// Compiles the pieces of an object, each in an LLVM context of its own.
//
// Threads decide only when a piece is compiled, never what it becomes: results and diagnostics are taken in the order
// of the list. Kernels that lower to the same bitcode for one generator are compiled once, as many do for the CPU's two
// plane widths, and for `sm_80` and `sm_90`.
#include "backend/cpu/cpu.h"
#include "backend/object/object.h"
#include "backend/pipeline.h"
#include "lower/host.h"
#include "support/map.h"
#include "support/parallel.h"

#include <pthread.h>
#include <string.h>

// NVIDIA's driver compiles a whole image at its first launch. AMD's only loads it, but each costs a run of the linker.
enum { KERNELS_PER_PTX = 1, KERNELS_PER_HSACO = 16 };

// One distinct piece of code, keyed by its generator and its bitcode before optimisation.
typedef struct {
    Bytes compiled;
    uint32_t stack_bytes; // of a CPU kernel
    const Piece *first;
} SharedCode;

typedef struct {
    Diags diags;
    CodeStatus status;
    SharedCode *code;
} Outcome;

typedef struct {
    const ObjectRequest *request;
    Pieces *pieces;
    Outcome *outcomes;
    pthread_mutex_t lock; // guards `codes` and the request's arena
    Map codes;
} Batch;

static void add_piece(Arena *arena, Pieces *pieces, PieceKind kind, const Program *program, uint32_t first,
                      uint32_t count) {
    Piece piece = {.kind = kind, .program = program, .kernel_count = count};
    piece.kernels = count ? program->kernels.items + first : NULL;
    piece.infos = NEW_ARRAY(arena, KernelInfo, count);
    list_push(arena, pieces, piece);
}

static bool exports_host_fn(const Program *program) {
    FOR_EACH (export, program->exports)
        if (export->function->kind == FUNCTION_HOST)
            return true;
    return false;
}

static void cut_program(Arena *arena, Pieces *pieces, const Program *program) {
    static const uint32_t group_sizes[] = {
        [VENDOR_NVIDIA] = KERNELS_PER_PTX, [VENDOR_AMD] = KERNELS_PER_HSACO, [VENDOR_CPU] = 1};
    PieceKind kind = target_is_gpu(target_of(program)) ? PIECE_IMAGE : PIECE_CPU_KERNEL;
    uint32_t group = group_sizes[program->target->vendor];
    for (uint32_t first = 0; first < program->kernels.count; first += group) {
        uint32_t rest = program->kernels.count - first;
        add_piece(arena, pieces, kind, program, first, rest < group ? rest : group);
    }
}

// ---- One piece, which allocates from an arena of its own

static Bytes copy_bytes(Arena *arena, const char *data, size_t size) {
    char *copy = arena_alloc(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    return (Bytes){copy, size};
}

// Only here can a bad asm or intrinsic be traced to its use, so a piece that has any also generates code, as a trial.
static CodeStatus close_bitcode(Lowering *l, Bytes *out) {
    if (!l->has_failed && out)
        *out = machine_bitcode(l);
    if (!l->has_failed && out && l->foreign.count)
        machine_emit(l, CODE_BINARY, &(Bytes){0});
    machine_close(l);
    return l->has_failed ? CODE_PROGRAM_ERROR : CODE_OK;
}

// Host code only plans, so it gains nothing from the slower levels. One piece has that of every target, since most of
// it is the same and is compiled once.
static CodeStatus compile_host_fns(const Batch *batch, Piece *piece, Diags *diags) {
    CodeOptions options = batch->request->code;
    options.opt_level = options.opt_level > 0;
    Lowering *l = machine_open(target_find("cpu"), piece->program, &options, diags);
    for (size_t i = 0; i < batch->request->program_count && !l->has_failed; i++) {
        l->program = batch->request->programs[i];
        lower_host_fns(l);
    }
    const char *merge = options.debug_info ? "" : "constmerge,mergefunc,";
    machine_optimize(l, arena_format(l->arena, "%s%s", merge, pipeline_for_level(options.opt_level)));
    return close_bitcode(l, &piece->bytes);
}

// Whether this is the first kernel to have that bitcode, and so the one to compile it.
static bool claim_code(Batch *batch, Lowering *l, SharedCode **found) {
    Arena *arena = batch->request->diags->arena;
    Bytes bitcode = machine_bitcode(l);
    size_t chip_size = strlen(l->generator->chip) + 1;
    char *key = arena_alloc(l->arena, chip_size + bitcode.size);
    memcpy(mempcpy(key, l->generator->chip, chip_size), bitcode.data, bitcode.size);
    pthread_mutex_lock(&batch->lock);
    void **slot = map_slot(arena, &batch->codes, key, chip_size + bitcode.size);
    bool is_first = !*slot;
    if (is_first)
        *slot = NEW(arena, SharedCode);
    *found = *slot;
    pthread_mutex_unlock(&batch->lock);
    return is_first;
}

// Line tables are not ready to be written yet, and a trial must blame the same kernel whatever the threads do.
static bool can_share(const Lowering *l) {
    return !l->has_failed && !l->options.debug_info && !machine_has_own_foreign(l);
}

static CodeStatus compile_cpu_kernel(Batch *batch, Piece *piece, Outcome *outcome) {
    const Function *kernel = piece->kernels[0];
    Lowering *l = machine_open(target_of(piece->program), piece->program, &batch->request->code, &outcome->diags);
    cpu_lower_kernel(l, kernel);
    piece->infos[0] = (KernelInfo){.symbol = kernel->name, .static_shared_bytes = (uint32_t)kernel->shared.bytes};
    if (can_share(l) && !claim_code(batch, l, &outcome->code))
        return close_bitcode(l, NULL);
    cpu_optimize_kernel(l, kernel);
    *(outcome->code ? &outcome->code->stack_bytes : &piece->infos[0].stack_bytes) = l->stack_bytes;
    return close_bitcode(l, &piece->bytes);
}

static CodeStatus compile_gpu_kernels(Batch *batch, Piece *piece, Outcome *outcome) {
    const ObjectRequest *request = batch->request;
    ImageRequest image = {piece->program, request->options->prefix, piece->kernels, piece->kernel_count, piece->infos};
    Lowering *l = image_lower(&image, &request->code, &outcome->diags);
    if (l->target->ops->generator && can_share(l) && !claim_code(batch, l, &outcome->code))
        return close_bitcode(l, NULL);
    return machine_finish(l, CODE_BINARY, &piece->bytes);
}

// Moves what must last into the request's arena.
static void keep_results(Arena *arena, Piece *piece, Outcome *outcome) {
    if (piece->bytes.data)
        piece->bytes = copy_bytes(arena, piece->bytes.data, piece->bytes.size);
    if (piece->bytes.data && outcome->code)
        outcome->code->compiled = piece->bytes;
    for (uint32_t i = 0; i < piece->kernel_count && outcome->status == CODE_OK; i++)
        piece->infos[i].symbol = arena_format(arena, "%s", piece->infos[i].symbol);
    Diags kept = {.error_count = outcome->diags.error_count};
    FOR_EACH (diag, outcome->diags.list)
        list_push(arena, &kept.list, (Diag){diag->level, diag->span, arena_format(arena, "%s", diag->message)});
    outcome->diags = kept;
}

static void compile_piece(void *data, size_t index) {
    Batch *batch = data;
    Piece *piece = &batch->pieces->items[index];
    Outcome *outcome = &batch->outcomes[index];
    Arena arena = {0};
    outcome->diags = (Diags){.arena = &arena, .sources = batch->request->diags->sources};
    if (piece->kind == PIECE_HOST_FNS)
        outcome->status = compile_host_fns(batch, piece, &outcome->diags);
    else if (piece->kind == PIECE_CPU_KERNEL)
        outcome->status = compile_cpu_kernel(batch, piece, outcome);
    else
        outcome->status = compile_gpu_kernels(batch, piece, outcome);

    pthread_mutex_lock(&batch->lock);
    keep_results(batch->request->diags->arena, piece, outcome);
    pthread_mutex_unlock(&batch->lock);
    arena_release(&arena);
}

// ---- All pieces

// Whichever thread optimised the code, it belongs to the first piece that has it.
static void share_code(Piece *piece, SharedCode *code) {
    piece->twin = code->first;
    piece->infos[0].stack_bytes = code->stack_bytes;
    piece->bytes = code->first ? (Bytes){0} : code->compiled;
    if (!code->first)
        code->first = piece;
}

// A missing tool would fail every image alike, so it ends the report.
static CodeStatus collect(const Batch *batch) {
    Diags *diags = batch->request->diags;
    CodeStatus status = CODE_OK;
    for (uint32_t i = 0; i < batch->pieces->count && status != CODE_TOOL_ERROR; i++) {
        const Outcome *outcome = &batch->outcomes[i];
        FOR_EACH (diag, outcome->diags.list)
            list_push(diags->arena, &diags->list, *diag);
        diags->error_count += outcome->diags.error_count;
        status = outcome->status != CODE_OK ? outcome->status : status;
    }
    return status;
}

static void finish_piece(Arena *arena, Piece *piece, SharedCode *code) {
    if (piece->kind == PIECE_IMAGE)
        piece->bytes = image_finish(arena, target_of(piece->program), code ? code->compiled : piece->bytes);
    else if (code)
        share_code(piece, code);
}

CodeStatus pieces_compile(const ObjectRequest *request, Pieces *pieces) {
    Arena *arena = request->diags->arena;
    if (exports_host_fn(request->programs[0]))
        add_piece(arena, pieces, PIECE_HOST_FNS, request->programs[0], 0, 0);
    for (size_t i = 0; i < request->program_count; i++)
        cut_program(arena, pieces, request->programs[i]);
    Batch batch = {.request = request, .pieces = pieces, .lock = PTHREAD_MUTEX_INITIALIZER};
    batch.outcomes = NEW_ARRAY(arena, Outcome, pieces->count);
    parallel_for(pieces->count, request->options->jobs, compile_piece, &batch);
    CodeStatus status = collect(&batch);
    for (uint32_t i = 0; status == CODE_OK && i < pieces->count; i++)
        finish_piece(arena, &pieces->items[i], batch.outcomes[i].code);
    return status;
}
