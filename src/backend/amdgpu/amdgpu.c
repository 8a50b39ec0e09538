// AMD GPUs, through code objects of version 5, or 6 for a generic target.
#include "backend/amdgpu/amdgpu.h"
#include "lower/guarded.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum {
    SPACE_GLOBAL = 1,
    SPACE_SHARED = 3,
    SPACE_CONSTANT = 4,
    CODE_OBJECT_VERSION = 500,
    GENERIC_CODE_OBJECT_VERSION = 600,
    MAX_UNITS = 1024,
    SIMDS_PER_COMPUTE_UNIT = 4,
    MAX_WAVES_PER_SIMD = 8,
    // In the hidden arguments: three i32 counts of rudas, then three i16 sizes.
    HIDDEN_RUDA_COUNT = 0,
    HIDDEN_RUDA_DIM = 12,
    PACKET_SHARED_BYTES = 28, // `group_segment_size` in hsa_kernel_dispatch_packet_t
};

static void initialize(void) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    // The pass that makes operands of a register's bytes spreads a sign too far: llvm-project#198491 and #218512.
    static const char *const options[] = {"rudac", "-amdgpu-sdwa-peephole=false"};
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

static LLVMValueRef read_launch_value(Lowering *l, const char *base, LLVMTypeRef type, uint64_t offset) {
    LLVMValueRef address = ir_offset(l, ir_intrinsic(l, base, NULL, NULL, 0), offset);
    return ir_resize(l, ir_load_invariant(l, type, address, ir_size(l, type)), l->i32);
}

static LLVMValueRef position(Lowering *l, Builtin which, unsigned axis) {
    static const char hidden[] = "llvm.amdgcn.implicitarg.ptr";
    if (which == BUILTIN_RUDA_COUNT)
        return read_launch_value(l, hidden, l->i32, HIDDEN_RUDA_COUNT + (axis * sizeof(uint32_t)));
    if (which == BUILTIN_RUDA_DIM)
        return read_launch_value(l, hidden, l->i16, HIDDEN_RUDA_DIM + (axis * sizeof(uint16_t)));
    const char *level = which == BUILTIN_UNIT_POS ? "workitem" : "workgroup";
    return ir_intrinsic(l, arena_format(l->arena, "llvm.amdgcn.%s.id.%c", level, "xyz"[axis]), NULL, NULL, 0);
}

static LLVMValueRef lane(Lowering *l) {
    LLVMValueRef low = ir_intrinsic(l, "llvm.amdgcn.mbcnt.lo", NULL, VALUES(ir_i32(l, ~0U), ir_i32(l, 0)));
    uint32_t width = l->target->facts.plane_dim;
    LLVMValueRef all = width == 32 ? low : ir_intrinsic(l, "llvm.amdgcn.mbcnt.hi", NULL, VALUES(ir_i32(l, ~0U), low));
    ir_metadata(l, all, "range", VALUES(ir_i32(l, 0), ir_i32(l, width)));
    return all;
}

// The barrier instruction alone orders no memory.
static void sync_ruda(Lowering *l) {
    lower_fence(l, ORDER_RELEASE, SCOPE_RUDA);
    ir_intrinsic(l, "llvm.amdgcn.s.barrier", NULL, NULL, 0);
    lower_fence(l, ORDER_ACQUIRE, SCOPE_RUDA);
}

static void sync_plane(Lowering *l) {
    static const char name[] = "wavefront";
    unsigned scope = LLVMGetSyncScopeID(l->context, name, sizeof name - 1);
    LLVMBuildFenceSyncScope(l->builder, LLVMAtomicOrderingRelease, scope, "");
    ir_intrinsic(l, "llvm.amdgcn.wave.barrier", NULL, NULL, 0);
    LLVMBuildFenceSyncScope(l->builder, LLVMAtomicOrderingAcquire, scope, "");
}

static void spin_pause(Lowering *l) {
    ir_intrinsic(l, "llvm.amdgcn.s.sleep", NULL, VALUES(ir_i32(l, 1)));
}

static LLVMValueRef ballot(Lowering *l, LLVMValueRef vote, bool is_whole) {
    (void)is_whole;
    LLVMTypeRef mask = LLVMIntTypeInContext(l->context, l->target->facts.plane_dim);
    return ir_resize(l, ir_intrinsic(l, "llvm.amdgcn.ballot", mask, VALUES(vote)), l->i64);
}

static void shuffle(Lowering *l, const Shuffle *shuffle) {
    LLVMValueRef source = lower_shuffle_source(l, shuffle);
    if (!shuffle->is_whole) {
        LLVMValueRef present = ballot(l, ir_int(l->i1, 1), false);
        LLVMValueRef is_present = ir_resize(l, ir_binary(l, LLVMLShr, present, ir_resize(l, source, l->i64)), l->i1);
        source = ir_select(l, is_present, source, lower_lane(l));
    }
    LLVMValueRef byte = ir_binary(l, LLVMShl, source, ir_i32(l, 2));
    for (uint32_t i = 0; i < shuffle->word_count; i++)
        shuffle->words[i] = ir_intrinsic(l, "llvm.amdgcn.ds.bpermute", NULL, VALUES(byte, shuffle->words[i]));
}

static LLVMValueRef shared(Lowering *l, const SharedBlock *block) {
    return lower_shared_global(l, block, SPACE_SHARED);
}

// The launch's own bytes follow the static ones, whose size is therefore their address.
static LLVMValueRef dynamic_shared(Lowering *l, LLVMValueRef *bytes) {
    LLVMValueRef start = lower_shared_global(l, NULL, SPACE_SHARED);
    LLVMValueRef all = read_launch_value(l, "llvm.amdgcn.dispatch.ptr", l->i32, PACKET_SHARED_BYTES);
    *bytes = ir_intrinsic(l, "llvm.usub.sat", l->i32, VALUES(all, LLVMBuildPtrToInt(l->builder, start, l->i32, "")));
    return start;
}

// A hint is harmless in any memory, but the global space must hold only global pointers.
static LLVMValueRef is_global(Lowering *l, LLVMValueRef pointer) {
    LLVMValueRef is_shared = ir_intrinsic(l, "llvm.amdgcn.is.shared", NULL, VALUES(pointer));
    LLVMValueRef is_private = ir_intrinsic(l, "llvm.amdgcn.is.private", NULL, VALUES(pointer));
    return LLVMBuildNot(l->builder, ir_binary(l, LLVMOr, is_shared, is_private), "");
}

static LLVMValueRef with_hint(Lowering *l, LLVMValueRef access, CacheHint hint) {
    if (hint == CACHE_STREAMING)
        ir_metadata(l, access, "nontemporal", VALUES(ir_i32(l, 1)));
    return access;
}

static LLVMValueRef load_cached(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, CacheHint hint) {
    return with_hint(l, ir_load(l, type, pointer, ir_size(l, type)), hint);
}

static void store_cached(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, CacheHint hint) {
    with_hint(l, ir_store(l, value, pointer, ir_size(l, LLVMTypeOf(value))), hint);
}

// PCIe carries few kinds of atomic. Unless told that the memory is the device's own, LLVM makes the others loops.
static LLVMValueRef atomic_update(Lowering *l, const AtomicUpdate *update) {
    LLVMValueRef old = lower_atomic_update(l, update, false);
    if (update->scope != SCOPE_SYSTEM && LLVMIsAAtomicRMWInst(old)) {
        ir_metadata(l, old, "amdgpu.no.fine.grained.memory", NULL, 0);
        ir_metadata(l, old, "amdgpu.no.remote.memory", NULL, 0);
    }
    return old;
}

// The instructions take an angle in turns, and on some chips only up to 256 of them.
static LLVMValueRef approximate(Lowering *l, Approximation which, LLVMValueRef x) {
    static const char *const names[] = {
        [APPROXIMATE_EXP2] = "llvm.amdgcn.exp2",      [APPROXIMATE_LOG2] = "llvm.amdgcn.log",
        [APPROXIMATE_SIN] = "llvm.amdgcn.sin",        [APPROXIMATE_COS] = "llvm.amdgcn.cos",
        [APPROXIMATE_SQRT] = "llvm.amdgcn.sqrt",      [APPROXIMATE_INVERSE_SQRT] = "llvm.amdgcn.rsq",
        [APPROXIMATE_RECIPROCAL] = "llvm.amdgcn.rcp",
    };
    static const double turns_per_radian = 0.15915494309189535;
    if (which == APPROXIMATE_SIN || which == APPROXIMATE_COS)
        x = ir_intrinsic(l, "llvm.amdgcn.fract", l->f32,
                         VALUES(ir_binary(l, LLVMFMul, x, ir_float(l->f32, turns_per_radian))));
    return names[which] ? ir_intrinsic(l, names[which], l->f32, VALUES(x)) : NULL;
}

static void set_code_object_version(Lowering *l) {
    static const char name[] = "amdhsa_code_object_version";
    if (!LLVMGetModuleFlag(l->module, name, sizeof name - 1)) {
        uint32_t version = strstr(l->target->chip, "generic") ? GENERIC_CODE_OBJECT_VERSION : CODE_OBJECT_VERSION;
        LLVMAddModuleFlag(l->module, LLVMModuleFlagBehaviorError, name, sizeof name - 1,
                          LLVMValueAsMetadata(ir_i32(l, version)));
    }
}

static void mark_kernel(Lowering *l, const Function *kernel) {
    set_code_object_version(l);
    LLVMSetFunctionCallConv(l->function, LLVMAMDGPUKERNELCallConv);
    LLVMSetVisibility(l->function, LLVMProtectedVisibility);
    uint32_t units = kernel->units;
    const char *sizes = arena_format(l->arena, "%u,%u", units ? units : 1, units ? units : MAX_UNITS);
    ir_text_attribute(l, IR_FUNCTION, "amdgpu-flat-work-group-size", sizes);
    ir_text_attribute(l, IR_FUNCTION, "uniform-work-group-size", "true");
    uint64_t waves = (uint64_t)kernel->min_rudas * units / l->target->facts.plane_dim / SIMDS_PER_COMPUTE_UNIT;
    if (waves > 1) {
        unsigned least = waves < MAX_WAVES_PER_SIMD ? (unsigned)waves : MAX_WAVES_PER_SIMD;
        ir_text_attribute(l, IR_FUNCTION, "amdgpu-waves-per-eu", arena_format(l->arena, "%u", least));
    }
}

static void mark_memory_param(Lowering *l, LLVMAttributeIndex index, LLVMTypeRef bytes) {
    ir_type_attribute(l, index, "byref", bytes);
}

// Parts of a chip that LLVM 22 uses wrongly, with no upstream report that is known:
//
// - registers of 16 bits, on gfx11: a pair of f16 loses a half that is the same in every lane;
// - logic by truth table, on gfx950 and gfx1250: the table is wrong where an expression uses a value twice.
static const char *features(Lowering *l) {
    (void)l;
    return "-real-true16,-bitop3-insts";
}

// The scheduler's time grows with the square of a region's length.
static void cut_long_block(Lowering *l, LLVMBasicBlockRef block) {
    enum { MAX_REGION = 384 };
    uint32_t length = 0;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each)) {
        if (LLVMIsAPHINode(each) || ++length % MAX_REGION != 0)
            continue;
        LLVMPositionBuilderBefore(l->builder, each);
        ir_intrinsic(l, "llvm.amdgcn.sched.barrier", NULL, VALUES(ir_i32(l, 0)));
    }
}

static void finish_function(Lowering *l) {
    // Device code cannot recurse. Unless told so, LLVM gives every kernel that calls a function a dynamic stack.
    ir_attribute(l, l->function, IR_FUNCTION, "norecurse", 0);
    // `last_passes` has put arrays into registers. Doing more of that would make phis that have no fence.
    ir_text_attribute(l, IR_FUNCTION, "amdgpu-promote-alloca-to-vector-max-regs", "0");
    amdgpu_add_fences(l);
    LLVMBasicBlockRef block = is_untuned(l->function) ? LLVMGetFirstBasicBlock(l->function) : NULL;
    for (; block; block = LLVMGetNextBasicBlock(block))
        cut_long_block(l, block);
}

// Fences look for constants, and the optimiser was kept from folding some conversions of them.
static void fold_constants(Lowering *l) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPasses(l->module, "instsimplify", l->machine, options));
    LLVMDisposePassBuilderOptions(options);
}

static void before_emission(Lowering *l) {
    fold_constants(l);
    for (l->function = LLVMGetFirstFunction(l->module); l->function; l->function = LLVMGetNextFunction(l->function))
        if (!LLVMIsDeclaration(l->function))
            finish_function(l);
}

const TargetOps amdgpu_ops = {
    .triple = "amdgcn-amd-amdhsa",
    .initialize = initialize,
    // The first two make phis and blocks that need fences, and so come before the code generator would run them. The
    // last finds which of the runtime's services a kernel does without. Otherwise it asks for all, and for registers.
    .last_passes = "function(amdgpu-promote-alloca-to-vector,loop-simplify),amdgpu-attributor",
    .global_space = SPACE_GLOBAL,
    .shared_space = SPACE_SHARED,
    .constant_space = SPACE_CONSTANT,
    .scope_names = {[SCOPE_RUDA] = "workgroup", [SCOPE_DEVICE] = "agent"},
    .fuses_halves = true,
    .position = position,
    .lane = lane,
    .sync_ruda = sync_ruda,
    .sync_plane = sync_plane,
    .spin_pause = spin_pause,
    .shuffle = shuffle,
    .ballot = ballot,
    .shared = shared,
    .dynamic_shared = dynamic_shared,
    .is_global = is_global,
    .load_cached = load_cached,
    .store_cached = store_cached,
    .atomic_update = atomic_update,
    .approximate = approximate,
    .needs_linking = true,
    .param_space = SPACE_CONSTANT,
    .mark_kernel = mark_kernel,
    .mark_memory_param = mark_memory_param,
    .features = features,
    .before_emission = before_emission,
};
