// NVIDIA GPUs, through PTX.
#include "lower/ir.h"

#include <llvm-c/Target.h>
#include <string.h>

enum { SPACE_GLOBAL = 1, SPACE_SHARED = 3, WARP = 32, SPIN_NANOSECONDS = 20 };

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
    return ir_resize(l, ir_intrinsic(l, "llvm.nvvm.vote.ballot.sync", NULL, VALUES(mask, vote)), l->i64);
}

// ---- Shared memory ----

static LLVMValueRef shared(Lowering *l, const Local *local, uint64_t offset) {
    if (!lower_extra_shared_bytes(l))
        return lower_shared_global(l, local, SPACE_SHARED);
    LLVMValueRef start = lower_shared_global(l, NULL, SPACE_SHARED);
    if (local->align > LLVMGetAlignment(start))
        LLVMSetAlignment(start, local->align);
    return ir_offset(l, start, offset);
}

static LLVMValueRef dynamic_shared(Lowering *l, LLVMValueRef *bytes) {
    uint64_t extra = lower_extra_shared_bytes(l);
    *bytes = ir_binary(l, LLVMSub, special_register(l, "dynamic_smem_size"), ir_i32(l, (uint32_t)extra));
    return ir_offset(l, lower_shared_global(l, NULL, SPACE_SHARED), extra);
}

// ---- Cache hints ----

static LLVMValueRef is_global(Lowering *l, LLVMValueRef pointer) {
    return ir_intrinsic(l, "llvm.nvvm.isspacep.global", NULL, VALUES(pointer));
}

static const char *cache_operator(CacheHint hint) {
    return hint == CACHE_STREAMING ? "cs" : "cg";
}

// The narrowest register has 16 bits.
static LLVMTypeRef register_for(Lowering *l, uint64_t bytes) {
    return ir_int_type(l, bytes < 2 ? 2 : bytes);
}

static char constraint_for(uint64_t bytes) {
    if (bytes <= 2)
        return 'h';
    return bytes == 4 ? 'r' : 'l';
}

// It touches only what its pointer points to. `access` is LLVM's code: 1 for reading, 2 for writing.
static LLVMValueRef confine(Lowering *l, LLVMValueRef call, unsigned access) {
    enum { INACCESSIBLE_MEMORY = 3 << 2 };
    ir_attribute(l, call, IR_FUNCTION, "memory", access | INACCESSIBLE_MEMORY);
    return call;
}

static LLVMValueRef load_cached(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, CacheHint hint) {
    uint64_t bytes = ir_size(l, type);
    if (bytes < 16) {
        const char *text =
            arena_format(l->arena, "ld.global.%s.b%u $0, [$1];", cache_operator(hint), (unsigned)bytes * 8);
        const char *constraints = arena_format(l->arena, "=%c,l,~{memory}", constraint_for(bytes));
        return ir_resize(l, confine(l, ir_asm(l, text, constraints, register_for(l, bytes), &pointer, 1), 1), type);
    }
    const char *text = arena_format(l->arena, "ld.global.%s.v4.b32 {$0, $1, $2, $3}, [$4];", cache_operator(hint));
    LLVMTypeRef four = LLVMStructTypeInContext(l->context, (LLVMTypeRef[]){l->i32, l->i32, l->i32, l->i32}, 4, false);
    LLVMValueRef words = confine(l, ir_asm(l, text, "=r,=r,=r,=r,l,~{memory}", four, &pointer, 1), 1);
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < 4; i++)
        vector = LLVMBuildInsertElement(l->builder, vector, LLVMBuildExtractValue(l->builder, words, i, ""),
                                        ir_i32(l, i), "");
    return vector;
}

static void store_cached(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, CacheHint hint) {
    uint64_t bytes = ir_size(l, LLVMTypeOf(value));
    if (bytes < 16) {
        const char *text =
            arena_format(l->arena, "st.global.%s.b%u [$0], $1;", cache_operator(hint), (unsigned)bytes * 8);
        const char *constraints = arena_format(l->arena, "l,%c,~{memory}", constraint_for(bytes));
        LLVMValueRef wide = ir_resize(l, value, register_for(l, bytes));
        confine(l, ir_asm(l, text, constraints, l->void_type, VALUES(pointer, wide)), 2);
        return;
    }
    LLVMValueRef args[5] = {pointer};
    for (unsigned i = 0; i < 4; i++)
        args[1 + i] = LLVMBuildExtractElement(l->builder, value, ir_i32(l, i), "");
    const char *text = arena_format(l->arena, "st.global.%s.v4.b32 [$0], {$1, $2, $3, $4};", cache_operator(hint));
    confine(l, ir_asm(l, text, "l,r,r,r,r,~{memory}", l->void_type, args, COUNT_OF(args)), 2);
}

// ---- Atomics ----
//
// LLVM drops the ordering and the scope of an `atomicrmw`, leaving it relaxed at device scope.

// The operation and type of an `atom` instruction, or NULL if there is none.
static const char *atom_operation(Lowering *l, const AtomicUpdate *update) {
    static const char *const names[] = {
        [BUILTIN_ATOMIC_SWAP] = "exch", [BUILTIN_ATOMIC_ADD] = "add", [BUILTIN_ATOMIC_SUB] = "add",
        [BUILTIN_ATOMIC_MIN] = "min",   [BUILTIN_ATOMIC_MAX] = "max", [BUILTIN_ATOMIC_AND] = "and",
        [BUILTIN_ATOMIC_OR] = "or",     [BUILTIN_ATOMIC_XOR] = "xor",
    };
    const Type *type = update->type;
    bool is_extreme = update->kind == BUILTIN_ATOMIC_MIN || update->kind == BUILTIN_ATOMIC_MAX;
    if (type->size < 4 || (is_extreme && type->kind == TYPE_FLOAT))
        return NULL;
    char letter = 'b';
    if (update->kind == BUILTIN_ATOMIC_ADD || update->kind == BUILTIN_ATOMIC_SUB)
        letter = type->kind == TYPE_FLOAT ? 'f' : 'u';
    else if (is_extreme)
        letter = type->is_signed ? 's' : 'u';
    return arena_format(l->arena, "%s.%c%u", names[update->kind], letter, (unsigned)type->size * 8);
}

static LLVMValueRef ordered_atom(Lowering *l, const AtomicUpdate *update, const char *operation) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel", "acq_rel"};
    static const char *const scopes[] = {"cta", "gpu", "sys"};
    static const char *const spaces[] = {[0] = "", [SPACE_GLOBAL] = ".global", [SPACE_SHARED] = ".shared"};
    LLVMValueRef operand = update->operand;
    if (update->kind == BUILTIN_ATOMIC_SUB)
        operand = (update->type->kind == TYPE_FLOAT ? LLVMBuildFNeg : LLVMBuildNeg)(l->builder, operand, "");
    if (update->order == ORDER_SEQ_CST)
        lower_fence(l, ORDER_SEQ_CST, update->scope);
    const char *text = arena_format(l->arena, "atom.%s.%s%s.%s $0, [$1], $2;", orders[update->order],
                                    scopes[update->scope], spaces[ir_space(update->pointer)], operation);
    const char *constraints = update->type->size == 4 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
    LLVMTypeRef bits = ir_int_type(l, update->type->size);
    LLVMValueRef old = ir_asm(l, text, constraints, bits, VALUES(update->pointer, ir_bitcast(l, operand, bits)));
    return ir_bitcast(l, old, LLVMTypeOf(operand));
}

static bool is_private(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) != NULL;
}

// A compare-exchange keeps its ordering and scope, so it serves a float; a narrow integer gets fences.
static LLVMValueRef update_in_hardware(Lowering *l, const AtomicUpdate *update) {
    if (update->order == ORDER_RELAXED && update->scope != SCOPE_SYSTEM)
        return lower_atomic_update(l, update, false);
    const char *operation = atom_operation(l, update);
    if (operation)
        return ordered_atom(l, update, operation);
    if (update->order != ORDER_ACQUIRE)
        lower_fence(l, update->order, update->scope);
    AtomicUpdate relaxed = *update;
    relaxed.order = ORDER_RELAXED;
    LLVMValueRef old = lower_atomic_update(l, &relaxed, true);
    if (update->order != ORDER_RELEASE)
        lower_fence(l, update->order, update->scope);
    return old;
}

// An f32 addition in global memory flushes subnormals. With an operand this large, none can matter or result.
static LLVMValueRef add_keeping_subnormals(Lowering *l, const AtomicUpdate *update) {
    LLVMValueRef magnitude = ir_intrinsic(l, "llvm.fabs", l->f32, VALUES(update->operand));
    LLVMValueRef is_large = LLVMBuildFCmp(l->builder, LLVMRealUGE, magnitude, ir_float(l->f32, 0x1p-100), "");
    LLVMBasicBlockRef arms[] = {ir_block(l, "large"), ir_block(l, "tiny")};
    LLVMBasicBlockRef added = ir_block(l, "added");
    ir_branch_likely(l, is_large, arms[0], arms[1]);
    LLVMValueRef olds[2];
    for (unsigned i = 0; i < 2; i++) {
        ir_enter(l, arms[i]);
        olds[i] = i == 0 ? update_in_hardware(l, update) : lower_atomic_update(l, update, true);
        arms[i] = LLVMGetInsertBlock(l->builder);
        ir_jump(l, added);
    }
    ir_enter(l, added);
    LLVMValueRef old = LLVMBuildPhi(l->builder, l->f32, "");
    LLVMAddIncoming(old, olds, arms, 2);
    return old;
}

static LLVMValueRef atomic_update(Lowering *l, const AtomicUpdate *update) {
    if (is_private(update->pointer)) // `atom` cannot reach it, and LLVM uses plain accesses
        return lower_atomic_update(l, update, false);
    bool adds = update->kind == BUILTIN_ATOMIC_ADD || update->kind == BUILTIN_ATOMIC_SUB;
    bool flushes = adds && LLVMTypeOf(update->operand) == l->f32 && ir_space(update->pointer) != SPACE_SHARED;
    return flushes && !lower_is_fast_math(l) ? add_keeping_subnormals(l, update) : update_in_hardware(l, update);
}

// ---- Kernels ----

static void mark_kernel(Lowering *l, const Function *kernel) {
    LLVMSetFunctionCallConv(l->function, LLVMPTXKernelCallConv);
    if (kernel->units)
        ir_text_attribute(l, IR_FUNCTION, "nvvm.reqntid", arena_format(l->arena, "%u,1,1", kernel->units));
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
    {"mma", "e4m3", 87},
    {"mma", "e5m2", 87},
};

static uint32_t version_for(const char *text) {
    uint32_t version = 0;
    for (size_t i = 0; i < COUNT_OF(instruction_versions); i++) {
        if (instruction_versions[i].version > version && strstr(text, instruction_versions[i].first) &&
            strstr(text, instruction_versions[i].second))
            version = instruction_versions[i].version;
    }
    return version;
}

// The oldest version that works, so that the oldest driver can load it.
static const char *features(Lowering *l) {
    uint32_t version = 0;
    FOR_EACH (use, l->foreign) {
        uint32_t needed = version_for((*use)->builtin->text);
        version = needed > version ? needed : version;
    }
    return version > l->target->ptx ? arena_format(l->arena, "+ptx%u", version) : NULL;
}

const TargetOps nvptx_ops = {
    .triple = "nvptx64-nvidia-cuda",
    .initialize = initialize,
    .global_space = SPACE_GLOBAL,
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
    .shared = shared,
    .dynamic_shared = dynamic_shared,
    .is_global = is_global,
    .load_cached = load_cached,
    .store_cached = store_cached,
    .atomic_update = atomic_update,
    .has_line_directives = true,
    .max_static_shared = UINT64_C(48) * 1024,
    .mark_kernel = mark_kernel,
    .mark_memory_param = mark_memory_param,
    .features = features,
};
