// From a kernel to its gangs: chooses their width, and takes the steps in turn.
#include "backend/cpu/lanes/lanes.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/lanes/internal.h"
#include "backend/machine.h"

// Sizes count the instructions of a gang. The limits bound the time to compile.
enum {
    MAX_WIDE_SIZE = 400, // of the varying part; beyond it, registers run out
    MAX_SIZE = 20000,
    MAX_BLOCKS = 1000, // each has a mask, which may be alive across all the others
    MAX_RAGGED_SIZE = 2500,
    MAX_EMULATED_SIZE = 1600, // planes of 64 only stand in for a GPU's, in tests
    EMULATED_PLANE = 64,
    MAX_STEPS = 100000,               // expressions lowered
    SPILL_BYTES = 4 * REGISTER_BYTES, // of stack for each instruction, at the very most
    LINKAGE_BYTES = 1024,
};

static const char TOO_LARGE[] = "its vector code would be too large";

// How much quicker lanes must seem, since they lose some of that where units diverge.
static const double MIN_GAIN = 2.2;

// A unit that takes so many times the instructions without its `Vector`s lives by them.
static const double MUCH_SPLITTING = 1.5;

static const char VALUE_PASSES[] = "function(mem2reg,adce)";
// The scalar code has had instcombine and simplifycfg, which would undo the forms that were chosen for masks and tests.
static const char GANG_PASSES[] = "function(mem2reg,early-cse,jump-threading),always-inline,"
                                  "function(early-cse,jump-threading,loop-mssa(licm),adce),"
                                  "cgscc(inline),globaldce,function(early-cse)";

static Gang *survey_kernel(const Gang *like, const Function *kernel, Formation formation) {
    uint8_t zeros = (uint8_t)__builtin_ctz(like->width);
    Shape shapes[UNIT_PARAMS];
    for (unsigned i = 0; i < UNIT_PARAMS; i++)
        shapes[i] = (Shape){.form = FORM_UNIFORM, .has_stride = true};
    shapes[UNIT_X] = (Shape){FORM_AFFINE, .has_stride = true, .never_wraps = true, .zeros = zeros, .stride = 1};
    shapes[UNIT_FLAT] = shapes[UNIT_X];
    shapes[UNIT_FLAT].zeros = formation.is_plane ? zeros : 0;
    shapes[UNIT_DIM_X].zeros = formation.has_whole_rows ? zeros : 0;
    bool starts_full = formation.has_whole_rows || (kernel->units && kernel->units % like->width == 0);
    return gang_survey(like, like->source, shapes, starts_full);
}

static unsigned choose_width(Lowering *l, const Function *kernel, LLVMValueRef source) {
    if (kernel->effects & EFFECT_PLANE)
        return l->target->facts.plane_dim;
    Gang like = {l, source, WIDE, .callees = &(Gangs){0}, .strides = &(Map){0}};
    return kernel->units % WIDE || survey_kernel(&like, kernel, (Formation){0})->vector_size > MAX_WIDE_SIZE ? NARROW
                                                                                                             : WIDE;
}

// Whether knowing that makes more of a kernel uniform, as it does `ABSOLUTE_POS / PLANE_DIM`.
static bool gains_from_whole_rows(Gang *any, Gang *whole) {
    if (any->refusal || whole->refusal)
        return !whole->refusal;
    FOR_EACH (node, any->order)
        FOR_EACH_INSTRUCTION (each, (*node)->block)
            if (shape_of(whole, each).form < shape_of(any, each).form)
                return true;
    return false;
}

static uint32_t stack_bytes(const Gang *g) {
    uint64_t bytes = LINKAGE_BYTES + (g->size * SPILL_BYTES);
    FOR_EACH_INSTRUCTION (each, LLVMGetEntryBasicBlock(g->function))
        bytes += LLVMIsAAllocaInst(each) ? ir_size(g->l, LLVMGetAllocatedType(each)) + REGISTER_BYTES : 0;
    return bytes < UINT32_MAX / 2 ? (uint32_t)bytes : UINT32_MAX / 2;
}

static void emit_all(Gang *g, const Function *kernel, Formation formation) {
    Lowering *l = g->l;
    l->stack_bytes = 0;
    FOR_EACH (callee, *g->callees) {
        if ((*callee)->refusal)
            continue;
        gang_emit(*callee);
        l->stack_bytes += stack_bytes(*callee);
    }
    gang_emit(g);
    l->stack_bytes += stack_bytes(g);
    ir_attribute(l, g->function, IR_FUNCTION, "alwaysinline", 0);
    if (machine_verify(l) != CODE_OK || machine_transform(l, VALUE_PASSES) != CODE_OK)
        return;
    build_gang_entry(g, kernel, formation, g->is_resumable ? split_at_barriers(g) : 0);
    LLVMDeleteFunction(g->source);
    if (machine_transform(l, GANG_PASSES) == CODE_OK)
        machine_conclude(l);
}

static const char *weigh(const Gang *g, SourceSize size, bool is_optional) {
    double splitting = (double)size.as_scalars / (double)size.with_vectors;
    if (g->refusal)
        return g->refusal;
    if (g->size > (g->width == EMULATED_PLANE ? MAX_EMULATED_SIZE : MAX_SIZE))
        return TOO_LARGE;
    if (is_optional && g->unit_cost / splitting * g->width < MIN_GAIN * g->gang_cost)
        return splitting > MUCH_SPLITTING ? "its own vectors are quicker" : "its accesses are too scattered to gain";
    return NULL;
}

static Gang *choose_formation(const Gang *like, const Function *kernel, Formation *formation) {
    Gang *any = survey_kernel(like, kernel, *formation);
    if (!formation->is_plane || kernel->units || !uses_axes(like))
        return any;
    Gang *whole = survey_kernel(like, kernel, (Formation){.is_plane = true, .has_whole_rows = true});
    formation->has_whole_rows = gains_from_whole_rows(any, whole);
    return formation->has_whole_rows ? whole : any;
}

LanesVerdict lanes_compile(Lowering *l, const Function *kernel, LanesWish wish) {
    LLVMValueRef source = source_lower(l, kernel, wish == LANES_RAGGED);
    if (l->steps > MAX_STEPS)
        return (LanesVerdict){.refusal = TOO_LARGE};
    SourceSize size = machine_complete(l) == CODE_OK ? source_optimize(l, source) : (SourceSize){0};
    if (l->has_failed || size.as_scalars > MAX_SIZE || LLVMCountBasicBlocks(source) > MAX_BLOCKS)
        return (LanesVerdict){.refusal = TOO_LARGE};
    Map strides = {0};
    Gang like = {l, source, choose_width(l, kernel, source), .callees = &(Gangs){0}, .strides = &strides};
    interleave_arrays(l, source, like.width, &strides);
    Formation formation = {.is_plane = kernel->effects & EFFECT_PLANE};
    Gang *g = choose_formation(&like, kernel, &formation);
    LanesVerdict verdict = {.refusal = weigh(g, size, wish == LANES_IF_QUICKER)};
    if (verdict.refusal)
        return verdict;
    verdict.width = g->width;
    verdict.wants_ragged = wish != LANES_RAGGED && formation.is_plane && g->width != EMULATED_PLANE &&
                           source_has_rows(l) && g->size <= MAX_RAGGED_SIZE;
    verdict.needs_whole_rows = formation.has_whole_rows && !verdict.wants_ragged;
    formation.name = wish == LANES_RAGGED ? CPU_RAGGED_NAME : CPU_AVX2_NAME;
    formation.fallback = verdict.wants_ragged ? CPU_RAGGED_NAME : CPU_BASELINE_NAME;
    emit_all(g, kernel, formation);
    return verdict;
}
