// NVIDIA GPUs, through PTX.
#include "backend/nvptx/nvptx.h"
#include "lower/guarded.h"

#include <llvm-c/Target.h>
#include <string.h>

enum {
    WARP = 32,
    SPIN_NANOSECONDS = 20,
    OLD_MAX_PARAM_BYTES = 4096,
    MAX_PARAM_BYTES = 32764,
    CVTA_PARAM_VERSION = 77,
    LARGE_PARAMS_VERSION = 81
};

static void initialize(void) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

static LLVMValueRef special_register(Lowering *l, const char *name) {
    return ir_intrinsic(l, arena_format(l->arena, "llvm.nvvm.read.ptx.sreg.%s", name), NULL, NULL, 0);
}

static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis) {
    static const char *const names[] = {
        [BUILTIN_UNIT_POS] = "tid",
        [BUILTIN_RUDA_POS] = "ctaid",
        [BUILTIN_RUDA_DIM] = "ntid",
        [BUILTIN_RUDA_COUNT] = "nctaid",
    };
    return special_register(l, arena_format(l->arena, "%s.%c", names[which], "xyz"[axis]));
}

static LLVMValueRef lane(Lowering *l) {
    return special_register(l, "laneid");
}

static LLVMValueRef approximate(Lowering *l, Approximation which, LLVMValueRef x) {
    static const char *const names[] = {
        [APPROXIMATE_EXP2] = "llvm.nvvm.ex2.approx.ftz",
        [APPROXIMATE_LOG2] = "llvm.nvvm.lg2.approx.ftz.f",
        [APPROXIMATE_SIN] = "llvm.nvvm.sin.approx.ftz.f",
        [APPROXIMATE_COS] = "llvm.nvvm.cos.approx.ftz.f",
        [APPROXIMATE_SQRT] = "llvm.nvvm.sqrt.approx.ftz.f",
        [APPROXIMATE_INVERSE_SQRT] = "llvm.nvvm.rsqrt.approx.ftz.f",
        [APPROXIMATE_RECIPROCAL] = "llvm.nvvm.rcp.approx.ftz.f",
    };
    if (which != APPROXIMATE_TANH)
        return ir_intrinsic(l, names[which], which == APPROXIMATE_EXP2 ? l->f32 : NULL, VALUES(x));
    if (!target_has(&l->target->facts, "sm_75"))
        return NULL;
    LLVMValueRef result = ir_intrinsic(l, "llvm.tanh", l->f32, VALUES(x));
    LLVMSetFastMathFlags(result, LLVMFastMathApproxFunc);
    return result;
}

// ---- Barriers and planes ----

static void sync_ruda(Lowering *l) {
    ir_intrinsic(l, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, VALUES(ir_i32(l, 0)));
}

static void sync_plane(Lowering *l) {
    ir_intrinsic(l, "llvm.nvvm.bar.warp.sync", NULL, VALUES(ir_i32(l, ~0U)));
}

static void spin_pause(Lowering *l) {
    ir_intrinsic(l, "llvm.nvvm.nanosleep", NULL, VALUES(ir_i32(l, SPIN_NANOSECONDS)));
}

static LLVMValueRef members(Lowering *l, bool is_whole) {
    return is_whole ? ir_i32(l, ~0U) : ir_intrinsic(l, "llvm.nvvm.activemask", NULL, NULL, 0);
}

// The instruction itself gives a lane its own value past the edge, but reads only five bits of its operand.
static void shuffle(Lowering *l, const Shuffle *shuffle) {
    static const char *const names[] = {
        [BUILTIN_PLANE_SHUFFLE] = "llvm.nvvm.shfl.sync.idx.i32",
        [BUILTIN_PLANE_SHUFFLE_XOR] = "llvm.nvvm.shfl.sync.bfly.i32",
        [BUILTIN_PLANE_SHUFFLE_UP] = "llvm.nvvm.shfl.sync.up.i32",
        [BUILTIN_PLANE_SHUFFLE_DOWN] = "llvm.nvvm.shfl.sync.down.i32",
    };
    LLVMValueRef mask = members(l, shuffle->is_whole);
    Builtin kind = shuffle->kind;
    LLVMValueRef operand = NULL;
    if (shuffle->is_whole) {
        LLVMValueRef stay = kind == BUILTIN_PLANE_SHUFFLE ? lower_lane(l) : ir_i32(l, 0);
        operand = ir_select(l, ir_compare(l, LLVMIntULT, shuffle->operand, ir_i32(l, WARP)), shuffle->operand, stay);
    } else {
        LLVMValueRef source = lower_shuffle_source(l, shuffle);
        LLVMValueRef is_present = ir_resize(l, ir_binary(l, LLVMLShr, mask, source), l->i1);
        operand = ir_select(l, is_present, source, lower_lane(l));
        kind = BUILTIN_PLANE_SHUFFLE;
    }
    LLVMValueRef edge = ir_i32(l, kind == BUILTIN_PLANE_SHUFFLE_UP ? 0 : WARP - 1);
    for (uint32_t i = 0; i < shuffle->word_count; i++)
        shuffle->words[i] = ir_intrinsic(l, names[kind], NULL, VALUES(mask, shuffle->words[i], operand, edge));
}

static LLVMValueRef ballot(Lowering *l, LLVMValueRef vote, bool is_whole) {
    LLVMValueRef mask = members(l, is_whole);
    if (!is_whole && vote == ir_int(l->i1, true))
        return ir_resize(l, mask, l->i64);
    return ir_resize(l, ir_intrinsic(l, "llvm.nvvm.vote.ballot.sync", NULL, VALUES(mask, vote)), l->i64);
}

static bool spans_planes(const char *text) {
    return strstr(text, "wgmma") || strstr(text, "setmaxnreg") || strstr(text, "tcgen05");
}

// ---- Shared memory ----

static LLVMValueRef shared(Lowering *l, const SharedBlock *block) {
    if (!lower_extra_shared_bytes(l))
        return lower_shared_global(l, block, SPACE_SHARED);
    LLVMValueRef start = lower_shared_global(l, NULL, SPACE_SHARED);
    if (block->align > LLVMGetAlignment(start))
        LLVMSetAlignment(start, block->align);
    return ir_offset(l, start, block->offset);
}

static LLVMValueRef dynamic_shared(Lowering *l, LLVMValueRef *bytes) {
    uint64_t extra = lower_extra_shared_bytes(l);
    *bytes = ir_binary(l, LLVMSub, special_register(l, "dynamic_smem_size"), ir_i32(l, (uint32_t)extra));
    return ir_offset(l, lower_shared_global(l, NULL, SPACE_SHARED), extra);
}

// ---- Clusters ----

// Arriving releases and waiting acquires, across the cluster.
static void sync_cluster(Lowering *l) {
    ir_intrinsic(l, "llvm.nvvm.barrier.cluster.arrive", NULL, NULL, 0);
    ir_intrinsic(l, "llvm.nvvm.barrier.cluster.wait", NULL, NULL, 0);
}

// As asm, since LLVM takes the intrinsic's result for unrelated to its operand, though a ruda may name itself.
static LLVMValueRef cluster_shared(Lowering *l, LLVMValueRef pointer, LLVMValueRef from, LLVMValueRef to,
                                   LLVMValueRef *is_shared) {
    (void)from;
    *is_shared = ir_intrinsic(l, "llvm.nvvm.isspacep.shared", NULL, VALUES(pointer));
    return ir_asm(l, "mapa.u64 $0, $1, $2;", "=l,l,r", l->ptr, VALUES(pointer, to));
}

// ---- Kernels ----

static void mark_kernel(Lowering *l, const Function *kernel) {
    LLVMSetFunctionCallConv(l->function, LLVMPTXKernelCallConv);
    if (kernel->units)
        ir_text_attribute(l, IR_FUNCTION, "nvvm.reqntid", arena_format(l->arena, "%u,1,1", kernel->units));
    const uint32_t *cluster = kernel->cluster;
    if (cluster[0])
        ir_text_attribute(l, IR_FUNCTION, "nvvm.cluster_dim",
                          arena_format(l->arena, "%u,%u,%u", cluster[0], cluster[1], cluster[2]));
    if (kernel->units && kernel->min_rudas)
        ir_text_attribute(l, IR_FUNCTION, "nvvm.minctasm", arena_format(l->arena, "%u", kernel->min_rudas));
}

static void mark_memory_param(Lowering *l, LLVMAttributeIndex index, LLVMTypeRef bytes) {
    ir_type_attribute(l, index, "byval", bytes);
    ir_attribute(l, l->function, index, "readonly", 0);
    ir_text_attribute(l, index, "nvvm.grid_constant", "");
}

// The PTX version that an instruction needs, by what its asm or its intrinsic's name contains.
static const struct {
    const char *first, *second;
    uint32_t version;
} instruction_versions[] = {
    {"mbarrier", "parity", 71},
    {"mma.sp", "", 71},
    {"xorsign", "", 72},
    {"applypriority", "", 74},
    {"discard", "", 74},
    {"bmsk", "", 76},
    {"szext", "", 76},
    {"movmatrix", "", 78},
    {"L2::", "", 74},
    {"L1::", "", 74},
    {"createpolicy", "", 74},
    {"prefetch", "evict", 74},
    {"::cta", "", 78},
    {"e4m3", "", 81},
    {"e5m2", "", 81},
    {"cp.async.bulk", "", 80},
    {"cp.reduce.async", "", 80},
    {"elect.sync", "", 80},
    {"mbarrier", "tx", 80},
    {"mbarrier", "scope", 80},
    {"mbarrier", "cluster", 80},
    {"barrier.cluster", "", 80},
    {"fence.proxy", "", 80},
    {"st.async", "", 81},
    {"multimem", "", 81},
    {"satfinite", "", 81},
    {"mmio", "", 82},
    {"b128", "", 83},
    {"tensormap", "", 83},
    {"b128", ".sys", 84},
    {"ordered", "metadata", 85},
    {"tensormap.replace", "global_stride", 86}, // earlier assemblers take the stride in units of 16 bytes
    {"mma", "e4m3", 87},
    {"mma", "e5m2", 87},
};

static uint32_t version_for(const char *text, uint32_t version) {
    for (size_t i = 0; i < COUNT_OF(instruction_versions); i++) {
        if (instruction_versions[i].version > version && strstr(text, instruction_versions[i].first) &&
            strstr(text, instruction_versions[i].second))
            version = instruction_versions[i].version;
    }
    return version;
}

// Whether the optimiser has made one load serve for several addresses, of which this is one.
static bool is_merged(LLVMValueRef address) {
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user) || (LLVMIsAGetElementPtrInst(user) && is_merged(user)))
            return true;
    }
    return false;
}

// Such a load from a parameter needs `cvta.param`. Without it, every unit copies the whole parameter to local memory.
static uint32_t version_for_params(const Lowering *l) {
    unsigned by_value = ir_attribute_kind("byval");
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function))
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (LLVMGetEnumAttributeAtIndex(function, i + 1, by_value) && is_merged(LLVMGetParam(function, i)))
                return CVTA_PARAM_VERSION;
    return 0;
}

// The oldest version that works, so that the oldest driver can load it.
static const char *features(Lowering *l) {
    uint32_t version = l->most_param_bytes > OLD_MAX_PARAM_BYTES ? LARGE_PARAMS_VERSION : version_for_params(l);
    if (l->isa_version > version)
        version = l->isa_version;
    FOR_EACH (use, l->foreign)
        version = version_for((*use)->builtin->text, version);
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function))
        if (LLVMGetIntrinsicID(function))
            version = version_for(LLVMGetValueName2(function, &(size_t){0}), version);
    return arena_format(l->arena, "+ptx%u", version > l->generator->ptx ? version : l->generator->ptx);
}

static void before_emission(Lowering *l) {
    nvptx_split_copies(l);
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function)) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
            nvptx_cast_through_integers(l, block);
            if (l->options.opt_level < 2)
                continue;
            if (is_untuned(function)) // a tuned kernel has its loads where it wants them
                nvptx_hoist_loads(l, block);
            nvptx_narrow_products(l, block);
        }
    }
}

const TargetOps nvptx_ops = {
    .triple = "nvptx64-nvidia-cuda",
    .initialize = initialize,
    .global_space = SPACE_GLOBAL,
    .shared_space = SPACE_SHARED,
    .constant_space = SPACE_GLOBAL,
    .scope_names = {[SCOPE_RUDA] = "block", [SCOPE_DEVICE] = "device"},
    .fuses_halves = true,
    .position = position,
    .lane = lane,
    .sync_ruda = sync_ruda,
    .sync_plane = sync_plane,
    .spin_pause = spin_pause,
    .shuffle = shuffle,
    .ballot = ballot,
    .spans_planes = spans_planes,
    .shared = shared,
    .dynamic_shared = dynamic_shared,
    .sync_cluster = sync_cluster,
    .cluster_shared = cluster_shared,
    .is_global = nvptx_is_global,
    .load_cached = nvptx_load_cached,
    .store_cached = nvptx_store_cached,
    .atomic_update = nvptx_atomic_update,
    .atomic_update_vector = nvptx_atomic_update_vector,
    .widen_minifloat = nvptx_widen_minifloat,
    .round_to_minifloat = nvptx_round_to_minifloat,
    .approximate = approximate,
    .has_line_directives = true,
    .max_static_shared = UINT64_C(48) * 1024,
    .max_param_bytes = MAX_PARAM_BYTES,
    .mark_kernel = mark_kernel,
    .mark_memory_param = mark_memory_param,
    .features = features,
    .before_emission = before_emission,
    .edit_text = nvptx_wrap_negations,
    .generator = nvptx_generator,
    .finish_text = nvptx_finish_text,
    .waits_first = nvptx_waits_first,
};
