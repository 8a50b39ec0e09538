// The one interface between lowering and a kind of processor.
//
// A hook emits IR at the lowering's current position. One marked optional may be NULL.
#pragma once

#include "sema/tree.h"

#include <llvm-c/Core.h>

typedef struct Lowering Lowering;
typedef struct Target Target;

// One plane shuffle of a value that was cut into i32 words. The hook replaces each word with the one received.
typedef struct {
    Builtin kind;         // BUILTIN_PLANE_SHUFFLE, _XOR, _UP or _DOWN
    LLVMValueRef operand; // an i32: the lane, mask or distance
    bool is_whole;        // every lane of the plane is there
    LLVMValueRef *words;
    uint32_t word_count;
} Shuffle;

// An atomic read-modify-write.
typedef struct {
    Builtin kind;     // from BUILTIN_ATOMIC_SWAP to BUILTIN_ATOMIC_XOR
    const Type *type; // an int, a float or a vector of them
    LLVMValueRef pointer, operand;
    MemoryOrder order;
    MemoryScope scope;
    LLVMValueRef replacement; // of a compare-exchange, whose operand is the value expected
} AtomicUpdate;

// What a GPU has one instruction for, on an f32. A subnormal number may count as zero.
typedef enum {
    APPROXIMATE_EXP2,
    APPROXIMATE_LOG2,
    APPROXIMATE_SIN,
    APPROXIMATE_COS,
    APPROXIMATE_TANH,
    APPROXIMATE_SQRT,
    APPROXIMATE_INVERSE_SQRT,
    APPROXIMATE_RECIPROCAL,
} Approximation;

typedef struct {
    const char *triple;
    void (*initialize)(void); // registers the back end with LLVM; called once, before any thread starts
    const char *last_passes;  // optional: run after the optimiser, at every level

    // Address spaces. 0 is the generic one, which can hold a pointer into any other.
    unsigned global_space, shared_space, constant_space;
    const char *scope_names[SCOPE_SYSTEM + 1]; // LLVM's, by MemoryScope; NULL is the system
    bool vectorizes_loops;                     // LLVM's loop vectoriser follows the optimiser
    bool fuses_halves;                         // its fma of f16, and of bf16 if it has that, rounds once

    // `which` is BUILTIN_UNIT_POS, _RUDA_POS, _RUDA_DIM or _RUDA_COUNT, and `axis` 0 to 2. Gives an i32.
    LLVMValueRef (*position)(Lowering *l, Builtin which, unsigned axis);
    LLVMValueRef (*lane)(Lowering *l);      // optional: a quicker UNIT_POS_PLANE
    LLVMValueRef (*flat_unit)(Lowering *l); // optional: a quicker UNIT_POS
    void (*sync_ruda)(Lowering *l);
    void (*sync_plane)(Lowering *l);
    void (*spin_pause)(Lowering *l);
    void (*shuffle)(Lowering *l, const Shuffle *shuffle);
    LLVMValueRef (*ballot)(Lowering *l, LLVMValueRef vote, bool is_whole); // from an i1 to an i64
    // Optional: whether several planes must run the same copy of an intrinsic of this name, or of asm with this text.
    bool (*spans_planes)(const char *text);
    // Optional, and called in pairs around a loop's body. `loop_latch` gets what `loop_head` gave, just before the jump
    // back; it is skipped if the body never gets there.
    uint32_t (*loop_head)(Lowering *l);
    void (*loop_latch)(Lowering *l, uint32_t head);

    LLVMValueRef (*shared)(Lowering *l, const SharedBlock *block); // its address
    // The address of the launch's own shared memory. Sets `bytes` to its size, an i32.
    LLVMValueRef (*dynamic_shared)(Lowering *l, LLVMValueRef *bytes);

    // For a target with clusters. The second moves a generic pointer from the shared memory of the ruda at rank `from`
    // to that at `to`, and sets `is_shared` to whether it did point there.
    void (*sync_cluster)(Lowering *l);
    LLVMValueRef (*cluster_shared)(Lowering *l, LLVMValueRef pointer, LLVMValueRef from, LLVMValueRef to,
                                   LLVMValueRef *is_shared);

    // Optional: an access to global memory with a hint, of 1, 2, 4, 8 or 16 bytes that are aligned to their size.
    // `is_global` tests a generic pointer, and the other two get one into `global_space`.
    LLVMValueRef (*is_global)(Lowering *l, LLVMValueRef pointer);
    LLVMValueRef (*load_cached)(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, CacheHint hint);
    void (*store_cached)(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, CacheHint hint);

    LLVMValueRef (*atomic_update)(Lowering *l, const AtomicUpdate *update); // optional: for lower_atomic_update
    // Optional: one instruction for all the lanes of a vector. Gives NULL if there is none.
    LLVMValueRef (*atomic_update_vector)(Lowering *l, const AtomicUpdate *update);
    void (*after_atomic)(Lowering *l, LLVMValueRef read); // optional: a unit may be spinning on what an atomic read

    // Optional: between i8 and f32, scalars or vectors. Either gives NULL for a format that has no instruction.
    LLVMValueRef (*widen_minifloat)(Lowering *l, Primitive format, LLVMValueRef bytes);
    LLVMValueRef (*round_to_minifloat)(Lowering *l, Primitive format, LLVMValueRef reals);

    // Optional, for fast maths. It may give NULL for APPROXIMATE_TANH.
    LLVMValueRef (*approximate)(Lowering *l, Approximation which, LLVMValueRef x);

    // The rest is for GPUs, whose kernels are LLVM functions with one parameter for each of the ABI's.
    bool has_line_directives;   // line tables are directives in its assembly, not DWARF
    bool needs_linking;         // its loader takes a shared object
    unsigned param_space;       // of a parameter that is passed in memory
    uint64_t max_static_shared; // a kernel with more keeps all its `shared` locals in dynamic shared memory
    uint64_t max_param_bytes;   // 0 if the compiler knows no limit
    void (*mark_kernel)(Lowering *l, const Function *kernel);
    void (*mark_memory_param)(Lowering *l, LLVMAttributeIndex index, LLVMTypeRef bytes);
    const char *(*features)(Lowering *l); // optional: LLVM's features for the finished module; NULL for none
    void (*before_emission)(Lowering *l); // optional: last changes to the optimised module
    const char *(*edit_text)(Lowering *l, const char *text); // optional, where all code is text: last changes to it
    // Optional, as a pair. The first names the target whose code serves the lowered module, which may be an older one.
    // The second makes that code into this target's.
    const Target *(*generator)(const Lowering *l);
    Bytes (*finish_text)(Arena *arena, const Target *target, Bytes text);
    bool (*waits_first)(const Target *target); // optional: whether its kernels have RUDA_KERNEL_WAITS
} TargetOps;

struct Target {
    TargetFacts facts; // first, so that a Program's `target` leads here
    const TargetOps *ops;
    const char *chip; // LLVM's name for it
    uint32_t ptx;     // the oldest PTX version to write for an NVIDIA chip, times ten
    bool has_bf16;    // computes in bf16; elsewhere lowering holds one as an i16
};

static inline const Target *target_of(const Program *program) {
    return (const Target *)program->target;
}

static inline bool target_is_gpu(const Target *target) {
    return target->facts.vendor != VENDOR_CPU;
}
