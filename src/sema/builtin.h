// The built-in operations.
//
// The stdlib declares each with `#[builtin("name")]`, beside its signature and documentation, and may do so under
// several names. A row here says what sema and the interpreter must know; only its lowering knows more.
// A reference argument that is a BORROW of a faulted place makes the operation give zero and store nothing.
#pragma once

#include <stdbool.h>

typedef enum {
    // Lane by lane, on scalars and vectors alike.
    BUILTIN_ABS,
    BUILTIN_MIN, // for floats, IEEE minimumNumber: a NaN loses, and -0 is below +0
    BUILTIN_MAX,
    BUILTIN_MINIMUM, // for floats, IEEE minimum: a NaN wins
    BUILTIN_MAXIMUM,
    BUILTIN_SELECT,     // (condition, a, b): any type under a bool; vectors under a vector of bool
    BUILTIN_COUNT_ONES, // the three counts give u32
    BUILTIN_LEADING_ZEROS,
    BUILTIN_TRAILING_ZEROS,
    BUILTIN_REVERSE_BITS,
    BUILTIN_MUL_HI,
    BUILTIN_SATURATING_ADD,
    BUILTIN_SATURATING_SUB,
    BUILTIN_FMA,
    BUILTIN_SQRT,
    BUILTIN_FLOOR,
    BUILTIN_CEIL,
    BUILTIN_TRUNC,
    BUILTIN_ROUND, // ties to even
    BUILTIN_COPYSIGN,

    // Lane by lane, from the maths library. Halves are computed in f32 and rounded.
    BUILTIN_EXP,
    BUILTIN_EXP2,
    BUILTIN_EXPM1,
    BUILTIN_LN,
    BUILTIN_LOG2,
    BUILTIN_LOG1P,
    BUILTIN_LOG10,
    BUILTIN_CBRT,
    BUILTIN_ERF,
    BUILTIN_ERFC,
    BUILTIN_LGAMMA,
    BUILTIN_SIN,
    BUILTIN_COS,
    BUILTIN_TAN,
    BUILTIN_ASIN,
    BUILTIN_ACOS,
    BUILTIN_ATAN,
    BUILTIN_SINH,
    BUILTIN_COSH,
    BUILTIN_TANH,
    BUILTIN_ASINH,
    BUILTIN_ACOSH,
    BUILTIN_ATANH,
    BUILTIN_POWF,
    BUILTIN_POWI, // the exponent is one i32, for vectors too
    BUILTIN_ATAN2,
    BUILTIN_HYPOT,
    BUILTIN_FMOD, // what `%` on floats computes

    // Memory. None of these reads an element, but the last two.
    BUILTIN_REINTERPRET, // (value): its bytes as the result type, cut or padded with zeros; neither holds a reference
    BUILTIN_ARRAY_AS_SLICE, // (&array)
    BUILTIN_SLICE_LEN,      // (slice)
    BUILTIN_SLICE_RANGE, // (slice, start, end), both usize; if is_checked, a bad range is a fault and gives no elements
    BUILTIN_SLICE_CAST,  // (slice): as the result's element type, less any ragged tail; sizes are not 0
    BUILTIN_SLICE_ADDRESS, // (slice); with option 1, as a u32 within shared memory
    BUILTIN_TENSOR_RANK,   // (tensor)
    BUILTIN_TENSOR_SHAPE,  // (tensor, axis); if is_checked, an axis past the rank is a fault and gives 0
    BUILTIN_TENSOR_STRIDE, // the same
    // (tensor, coordinates: [usize; N]). If is_checked, another number of them than the rank, or one past its axis, is
    // a fault and gives an offset that no tensor has.
    BUILTIN_TENSOR_OFFSET,
    BUILTIN_TENSOR_STORAGE, // (tensor): the slice from its lowest element to its highest
    BUILTIN_TENSOR_ORIGIN,  // (tensor): the index of coordinate zero in that slice
    BUILTIN_TENSOR_NEW,     // (storage, origin, rank, shape: [usize; 8], strides: [isize; 8])
    BUILTIN_LOAD_CACHED,    // (&place); option: CacheHint
    BUILTIN_STORE_CACHED,   // (&mut place, value); option: CacheHint

    // (&atomic, operands...); options: MemoryOrder, MemoryScope. All but the store give the previous value.
    BUILTIN_ATOMIC_LOAD,
    BUILTIN_ATOMIC_STORE,
    BUILTIN_ATOMIC_SWAP,
    BUILTIN_ATOMIC_ADD,
    BUILTIN_ATOMIC_SUB,
    BUILTIN_ATOMIC_MIN,
    BUILTIN_ATOMIC_MAX,
    BUILTIN_ATOMIC_AND,
    BUILTIN_ATOMIC_OR,
    BUILTIN_ATOMIC_XOR,
    BUILTIN_ATOMIC_COMPARE_EXCHANGE, // (&atomic, expected, new)
    BUILTIN_FENCE,                   // options as for atomics
    BUILTIN_SPIN_PAUSE,              // in a waiting loop: lets other units and rudas run

    // Topology. Option: the axis, 0 to 2, or TOPOLOGY_FLAT.
    BUILTIN_UNIT_POS,
    BUILTIN_RUDA_POS,
    BUILTIN_RUDA_DIM,
    BUILTIN_RUDA_COUNT,
    BUILTIN_ABSOLUTE_POS, // usize on every axis
    BUILTIN_CLUSTER_DIM,
    BUILTIN_RUDA_POS_CLUSTER,
    BUILTIN_UNIT_POS_PLANE,
    BUILTIN_PLANE_POS,
    BUILTIN_PLANE_COUNT,

    BUILTIN_SYNC_CLUSTER,
    BUILTIN_SYNC_RUDA,
    BUILTIN_SYNC_PLANE, // for every unit of the plane that has not returned
    // Option: 0 for the units that reach it, where a source that is absent gives the unit's own value; 1 when the
    // program promises that the whole plane, all PLANE_DIM units, is there. A source past the edge gives the unit's
    // own.
    BUILTIN_PLANE_SHUFFLE, // (value, u32); the value is of any type without references
    BUILTIN_PLANE_SHUFFLE_XOR,
    BUILTIN_PLANE_SHUFFLE_UP,
    BUILTIN_PLANE_SHUFFLE_DOWN,
    BUILTIN_PLANE_BALLOT,   // (bool), gives u64
    BUILTIN_CLUSTER_SHARED, // (slice, rank): that ruda's own; empty if there is none, or the slice is not shared
    BUILTIN_DYNAMIC_SHARED, // the launch's `shared_bytes` as a slice, aligned to 128 bytes
    BUILTIN_TERMINATE,
    BUILTIN_ASM,       // (scalars or vectors...), text, constraint; a tuple result stands for several outputs
    BUILTIN_INTRINSIC, // the same, with the intrinsic's name in text

    BUILTIN_PRINT,  // (words...), text. Each word is an i64, u64, f64, bool or str. A newline is added already
    BUILTIN_ASSERT, // (condition), text: a fault if false, whether checked or not

    // In host fns only.
    BUILTIN_FAIL,    // as PRINT
    BUILTIN_SCRATCH, // (count), gives a slice
    BUILTIN_SCRATCH_ZEROED,
    BUILTIN_SCRATCH_KEPT, // one buffer for each stream and each use in an instance
    BUILTIN_TUNE_STEP,    // (name: str, key, candidates, is_first), with two slices of usize in the host's memory
    BUILTIN_DEVICE,       // a struct whose field i is the runtime's device fact i

    // Sema replaces these with constants or plainer nodes, so the tree never holds them.
    BUILTIN_STATIC_ASSERT,
    BUILTIN_SIZE_OF,
    BUILTIN_ALIGN_OF,
    BUILTIN_SAME_TYPE,
    BUILTIN_ARRAY_LEN,
    BUILTIN_SPLAT,
    BUILTIN_TARGET_FACT,
    BUILTIN_TARGET_NAME,
    BUILTIN_TARGET_HAS,

    BUILTIN_COUNT,
} Builtin;

// Options, each in the order of the stdlib's enum.
typedef enum { ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_ACQ_REL, ORDER_SEQ_CST } MemoryOrder;
typedef enum { SCOPE_RUDA, SCOPE_DEVICE, SCOPE_SYSTEM } MemoryScope;
typedef enum { CACHE_DEFAULT, CACHE_READ_ONLY, CACHE_STREAMING, CACHE_L2_ONLY } CacheHint;
enum { TOPOLOGY_FLAT = 3 };

typedef enum {
    BUILTIN_IS_LANEWISE = 1 << 0,
    BUILTIN_IS_DEVICE_ONLY = 1 << 1,
    BUILTIN_IS_HOST_ONLY = 1 << 2,
    BUILTIN_IS_BARRIER = 1 << 3,
    BUILTIN_IS_PLANE = 1 << 4,
    BUILTIN_ORDERS_MEMORY = 1 << 5,
    BUILTIN_TOUCHES_MEMORY = 1 << 6, // through its first argument
    BUILTIN_VARIES = 1 << 7,         // the result may differ between the units of a ruda, given equal arguments
    BUILTIN_TAKES_FORMAT = 1 << 8,
    BUILTIN_EXPOSES = 1 << 9, // what its first argument refers to can then be reached by asm, or by another ruda
} BuiltinFlag;

// What the lanes of the first argument, or of the atomic that it refers to, must be.
typedef enum { OPERAND_ANY, OPERAND_NUMBER, OPERAND_INT, OPERAND_FLOAT, OPERAND_PLAIN } OperandClass;

typedef struct {
    const char *name;
    unsigned flags;
    OperandClass operand;
    const char *library; // the maths library's name for it, or NULL
} BuiltinInfo;

extern const BuiltinInfo builtin_table[BUILTIN_COUNT];

bool builtin_find(const char *name, Builtin *found);
