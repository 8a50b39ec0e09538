// Units as SIMD lanes: whole-function vectorisation, as in ISPC and in Moll and Hack's "Partial Control-Flow
// Linearization" (2018).
//
// A *gang* is `width` units with consecutive positions, which run in step under a mask. From one unit's optimised
// function, the *source*, the survey finds the shape of each value and the order of the blocks, and the emitter then
// writes a function for a whole gang. A mask is an integer with a bit for each lane, and no code runs under an empty
// one.
#pragma once

#include "lower/guarded.h"
#include "lower/ir.h"

// The calls that stand for what units do together. They are declared and never defined.
#define CALL_BARRIER "lanes.barrier"
#define CALL_YIELD "lanes.yield" // in a gang's function: the others may run, but need not come here
#define CALL_SYNC_PLANE "lanes.sync_plane"
#define CALL_BALLOT "lanes.ballot"
#define CALL_SHUFFLE "lanes.shuffle"
#define CALL_PAUSE "lanes.pause" // its loop may be waiting for another unit
#define CALL_ZERO "lanes.zero"   // gives 0, which the optimiser must not know
enum { SHUFFLE_VALUE, SHUFFLE_OPERAND, SHUFFLE_KIND, SHUFFLE_IS_WHOLE };

// The parameters of a kernel's source.
enum { UNIT_ARGS, UNIT_CONTEXT, UNIT_X, UNIT_Y, UNIT_Z, UNIT_FLAT, UNIT_DIM_X, UNIT_RUDA_X, UNIT_PARAMS };

// A gang with no plane operations is one register of f32 wide, or two: that shares its scalar work among more units.
enum { NARROW = 8, WIDE = 16, MAX_WIDTH = 64, REGISTER_BYTES = 32 };

typedef LIST(LLVMValueRef) ValueList;

// How a value differs between the lanes that are on.
typedef enum {
    FORM_UNKNOWN, // the survey has not reached it
    FORM_UNIFORM,
    FORM_AFFINE, // base + stride * lane, wrapping
    FORM_LIKELY, // the same, unless something rare happens within the gang, such as a 32-bit index wrapping
    FORM_VARYING,
} Form;

typedef struct {
    Form form;
    bool has_stride; // it is a constant
    bool never_wraps;
    uint8_t zeros; // low bits of the base that are known to be
    int64_t stride;
} Shape;

// A pointer's stride is an i64 of bytes.
typedef struct {
    LLVMValueRef base, stride;
} Linear;

// What is known of one value of the source, and what stands for it in the gang's function.
typedef struct {
    Shape shape;
    uint32_t lazy_size; // if not 0, it is computed wherever it is used, from so many instructions
    Linear linear;
    LLVMValueRef vector, home, bits; // a varying value has one: `home` is a buffer, and `bits` for a condition
    LLVMValueRef slots[2];           // a phi's variables
    uint32_t version;                // the latest in which this condition, or this likely value's `linear`, was assumed
} Lanes;

// A block of the source.
typedef struct Node Node;
typedef LIST(Node *) Nodes;
struct Node {
    LLVMBasicBlockRef block;
    uint32_t rank; // in the order of emission
    Nodes predecessors, successors;
    Node *dominator;    // the nearest that is in no loop which this block is outside of
    Nodes children;     // those whose `dominator` it is
    Node *loop, *outer; // the header of its innermost loop; a header's own `outer` is that of the next
    uint64_t *waiting;  // a bit, by rank, for each later block at which other lanes may wait while this one runs
    bool leads_to_barrier, leads_to_effect;
    bool is_reunion;   // all the lanes of its dominator come here
    bool is_divergent; // lanes may come by different edges, or in different turns of a loop
    bool may_be_empty; // control may come with no lanes
    bool gives_way;    // it heads a loop that lets the other gangs run now and then

    LLVMBasicBlockRef start, again; // a back edge goes to the second
    LLVMValueRef mask, mask_slot;
};

// The fast code for a run of accesses, while it is being emitted.
typedef struct {
    uint32_t number;
    bool is_dense; // it takes every unknown stride to be one item
    // What has been assumed since the last test. The first is of uniform values, so often the same for all gangs.
    LLVMValueRef uniform;
    ValueList others;
    LLVMBasicBlockRef otherwise; // where to go if an assumption fails; made on first use
} Version;

typedef struct Gang Gang;
typedef LIST(Gang *) Gangs;

// One source for one shape of its arguments.
struct Gang {
    Lowering *l;
    LLVMValueRef source;
    unsigned width;
    bool starts_full;   // every lane is on at its entry
    Gangs *callees;     // of the whole kernel, each after those that it calls
    const Map *strides; // a local array whose lanes are interleaved -> the type of its items
    Nodes order;
    Map nodes, values; // block -> Node; value -> Lanes
    const char *refusal;
    bool is_kernel, has_barrier, has_shared_memory, is_resumable;
    double unit_cost, gang_cost; // of running it once, in instructions
    uint64_t size, vector_size;  // of the gang's code, likewise; and of its varying part

    LLVMValueRef function;
    LLVMTypeRef mask_type; // no narrower than an i32, since x86 is slow on parts of registers
    LLVMValueRef mask, all_lanes;
    Version *version;
    uint32_t versions;
    ValueList buffers; // scratch for moving lanes through memory
    uint32_t buffers_used;
    Gang *whole;             // if this is one part of a plane at a time
    LLVMValueRef first_lane; // and then where it starts in that
};

// ---- source.c

// Lowers one unit of the kernel, with the calls above. Its function is external, so that it survives the optimiser.
// If `is_ragged`, a gang may lie across rows, so the unit works out its axes from its flat position.
LLVMValueRef source_lower(Lowering *l, const Function *kernel, bool is_ragged);
// Whether that unit asked for its place on the second axis.
bool source_has_rows(const Lowering *l);

// ---- prepare.c

// In instructions, before and after a unit's `Vector`s are taken apart.
typedef struct {
    uint64_t with_vectors, as_scalars;
} SourceSize;

// Optimises the module's functions and leaves them with scalars alone, simple loops and one return.
SourceSize source_optimize(Lowering *l, LLVMValueRef source);
// What a pointer was made from, by adding offsets.
LLVMValueRef pointer_origin(LLVMValueRef pointer);
// Whether it loads one of the arguments or a field of the context, in a kernel's source or its gang's function.
bool reads_launch(LLVMValueRef function, LLVMValueRef instruction);
bool is_in_shared_memory(LLVMValueRef pointer);

// ---- arrays.c

// Makes each copy or fill of a local array into accesses of its items.
void expand_array_copies(Lowering *l, LLVMValueRef function);
// Lays local arrays out so that the same item of all lanes is one vector, wherever their uses allow.
void interleave_arrays(Lowering *l, LLVMValueRef function, unsigned width, Map *strides);

// ---- flow.c

// Makes the nodes and their order, or refuses.
void flow_order(Gang *g);
Node *node_of(const Gang *g, LLVMBasicBlockRef block);
bool is_back_edge(const Node *from, const Node *to);
bool loop_contains(const Node *header, const Node *node);

// ---- routes.c

// Records where lanes wait after the node, given the shapes so far. True if that is news.
bool route_from(Gang *g, Node *node);
// Where control goes when lanes leave `from` for `to` and `other`, either of which may be NULL.
Node *route_next(const Gang *g, const Node *from, Node *to, Node *other);
bool is_waiting(const Node *node, const Node *at);
bool has_all_lanes(const Gang *g, const Node *node);
// The condition of the node's branch, or NULL.
LLVMValueRef branch_condition(const Node *node);

// ---- shapes.c

Lanes *lanes_of(Gang *g, LLVMValueRef value);
Shape shape_of(Gang *g, LLVMValueRef value);
bool is_uniform(Gang *g, LLVMValueRef value);
// Uniform, affine or likely.
bool is_linear(Gang *g, LLVMValueRef value);
bool has_stride(Shape shape, int64_t stride);
// Finds the shapes and the routes, which depend on each other.
void find_shapes(Gang *g);
// Not counting a call's callee.
unsigned operand_count(LLVMValueRef instruction);
// Whether each operand is the same in all lanes, or likely to be.
bool has_no_strides(Gang *g, LLVMValueRef instruction);
// Whether a likely instruction adds an assumption to those of its operands.
bool is_speculative(Gang *g, LLVMValueRef instruction);

// ---- survey.c

// `like` gives the module and the width. `shapes` has one for each parameter.
Gang *gang_survey(const Gang *like, LLVMValueRef source, const Shape *shapes, bool starts_full);
// The gang's version of the function that a call is to; NULL if it is called lane by lane.
Gang *gang_callee(Gang *g, LLVMValueRef call);

// ---- waits.c

// Whether the loop around a CALL_PAUSE may need another unit to run before it can end.
bool may_wait_for_others(Gang *g, const Node *node);

// ---- strides.c

bool should_give_way(Gang *g, const Node *header);

// ---- blocks.c

// The function takes the source's parameters, a base or a vector each, and then the mask.
// If it is resumable it also takes the gang's frame and state, and gives the next state.
void gang_emit(Gang *g);
void emit_instruction(Gang *g, LLVMValueRef instruction);
LLVMValueRef gang_variable(Gang *g, LLVMTypeRef type);
LLVMValueRef read_variable(Gang *g, LLVMValueRef variable);
void write_variable(Gang *g, LLVMValueRef variable, LLVMValueRef value);

// ---- vectors.c

// Sets `mask_type` and `all_lanes` too.
void set_width(Gang *g, unsigned width);
LLVMTypeRef wide_type(const Gang *g, LLVMTypeRef type);
LLVMValueRef spread(Gang *g, LLVMValueRef scalar);
LLVMValueRef lane_numbers(const Gang *g, LLVMTypeRef type);
LLVMValueRef linear_vector(Gang *g, Linear linear);
LLVMValueRef vector_of(Gang *g, LLVMValueRef value);
// A mask as a vector of i1, made in the way that suits lanes of that type.
LLVMValueRef mask_vector(Gang *g, LLVMValueRef mask, LLVMTypeRef lane);
LLVMValueRef blend(Gang *g, LLVMValueRef mask, LLVMValueRef on, LLVMValueRef off);
bool is_full(const Gang *g, LLVMValueRef mask);
// The reverse of `mask_vector`, for conditions of which any may be poison.
LLVMValueRef bits_of_vector(Gang *g, LLVMValueRef conditions);
// The lowest and the highest lane that is on, as an i64.
LLVMValueRef first_lane(Gang *g);
LLVMValueRef last_lane(Gang *g);

// ---- arithmetic.c

// Whether it has a vector form that has no effect and cannot trap.
bool can_widen(LLVMValueRef instruction);
LLVMValueRef widen(Gang *g, LLVMValueRef instruction);

// ---- division.c

LLVMValueRef divide_vectors(Gang *g, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef convert_wide_integers(Gang *g, LLVMOpcode opcode, LLVMValueRef integers, LLVMTypeRef reals);

// ---- linear.c

// Of a likely value, it makes the assumptions that this takes.
Linear linear_of(Gang *g, LLVMValueRef value);
Linear derive_linear(Gang *g, LLVMValueRef instruction);
LLVMValueRef linear_at(Gang *g, Linear linear, LLVMValueRef lane);
// A copy of the instruction, at the builder's position, with these operands.
LLVMValueRef copy_instruction(Gang *g, LLVMValueRef instruction, const LLVMValueRef *operands);
// The same, with the bases of its own.
LLVMValueRef copy_on_bases(Gang *g, LLVMValueRef instruction);
// Whether everything from `low` to `low + span` is below `bound`, unsigned.
LLVMValueRef has_room(Lowering *l, LLVMValueRef low, LLVMValueRef span, LLVMValueRef bound);
// Assumes that the comparison holds in every lane that is on.
void assume_compared(Gang *g, LLVMIntPredicate predicate, Linear left, LLVMValueRef right);

// ---- conditions.c

// A bit for each lane in which the condition holds. Its other bits mean nothing where lanes are off or absent.
LLVMValueRef bits_of(Gang *g, LLVMValueRef condition);
// The mask of the lanes before number `count`, which may be any.
LLVMValueRef lanes_before(Gang *g, LLVMValueRef count);
// Assumes that the condition holds in every lane that is on.
void assume_everywhere(Gang *g, LLVMValueRef condition);
// Of its first two operands.
bool is_conjunction(LLVMValueRef condition);
bool is_signed_predicate(LLVMIntPredicate predicate);

// ---- runs.c

// What the code after a range of instructions needs of them.
typedef struct {
    ValueList kept;   // uniform and varying values
    ValueList remade; // affine ones, last first
} Results;

Results results_of(Gang *g, LLVMValueRef first, LLVMValueRef last);
// Computes the affine ones from those that were kept.
void remake_results(Gang *g, Results results);
// Emits instructions from `first` up to the one that ends the stretch, and gives that.
LLVMValueRef emit_stretch(Gang *g, LLVMValueRef first);
void assume(Gang *g, LLVMValueRef holds);
void assume_uniform(Gang *g, LLVMValueRef holds);
// Gives `linear`, with that stride if the version is dense and its own is unknown.
Linear assume_dense(Gang *g, Linear linear, uint64_t stride);
// Leaves the version if an assumption has failed. It must come before each access.
void test_assumptions(Gang *g);
bool is_assumed(const Gang *g, const Lanes *lanes);

// ---- memory.c

// A load or store that is not atomic, or a check, which has only `valid`.
typedef struct {
    LLVMValueRef valid, address, value; // `valid` is NULL if nothing guards it, and `value` for a load
    LLVMTypeRef type;
} MemoryAccess;

bool read_access(LLVMValueRef instruction, MemoryAccess *access);
// Whether the hardware can load and store lanes of that type under a mask.
bool can_be_masked(Gang *g, LLVMTypeRef type);
double access_cost(Gang *g, const MemoryAccess *access);
void emit_access(Gang *g, LLVMValueRef instruction);
LLVMValueRef gather(Gang *g, LLVMTypeRef type, LLVMValueRef addresses, LLVMValueRef mask);

// ---- serial.c

// Runs the instructions from `first` to `last` as they are, for each lane that is on in turn.
// It sets the `Lanes` of the `results`, which are uniform or varying.
void emit_serially(Gang *g, LLVMValueRef first, LLVMValueRef last, ValueList results);
void emit_one_serially(Gang *g, LLVMValueRef instruction);

// ---- atomics.c

// Like `copy_instruction`, for an `atomicrmw`.
LLVMValueRef copy_update(Gang *g, LLVMValueRef instruction, const LLVMValueRef *operands);
// Whether all lanes update one integer and want nothing back, so that one update will do.
bool can_pool_update(Gang *g, LLVMValueRef instruction);
void emit_pooled_update(Gang *g, LLVMValueRef instruction);

// ---- parts.c

// A stretch is a block's instructions between those that only a whole gang can do.
bool ends_stretch(LLVMValueRef instruction);
bool suits_parts(Gang *g, LLVMValueRef first);
// Like `emit_stretch`.
LLVMValueRef emit_in_parts(Gang *g, LLVMValueRef first);

// ---- buffers.c

// `type` is a unit's.
uint64_t buffer_bytes(const Gang *g, LLVMTypeRef type);
// One that is free again when `buffers_used` is reset; and one that lasts even across a barrier.
LLVMValueRef scratch_buffer(Gang *g, LLVMTypeRef type);
LLVMValueRef lasting_buffer(Gang *g, uint64_t bytes, uint64_t align);
// One lane, or a gang's from that one on.
void buffer_store(Gang *g, LLVMValueRef buffer, LLVMTypeRef type, LLVMValueRef lane, LLVMValueRef value);
LLVMValueRef buffer_load(Gang *g, LLVMValueRef buffer, LLVMTypeRef type, LLVMValueRef lane, bool is_vector);

// ---- planes.c

LLVMValueRef emit_ballot(Gang *g, LLVMValueRef call);
void emit_shuffle(Gang *g, LLVMValueRef call);

// ---- barriers.c

// Those of barriers follow STATE_NEW, and those of yields have one more bit.
enum { STATE_RETURNED = 0, STATE_NEW = 1, STATE_YIELDED = 1 << 30, FRAME_ALIGN = 64 };

// Makes the function return at each barrier or yield, and go on from there when it is given that state again.
// Gives the size of the frame, whose first word is left for the state.
uint64_t split_at_barriers(Gang *g);

// ---- entry.c

// What the gang's function takes for granted about a launch.
typedef struct {
    bool is_plane;               // a gang must be a plane
    bool has_whole_rows;         // a ruda's width is a multiple of the gang's
    const char *name, *fallback; // of the entry, and of the one for launches that do not suit
} Formation;

// Whether the source asks for more than its flat position.
bool uses_axes(const Gang *g);
// Adds the entry, which runs a ruda's gangs.
void build_gang_entry(Gang *g, const Function *kernel, Formation formation, uint64_t frame_bytes);
