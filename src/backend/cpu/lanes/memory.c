// Loads and stores for a gang, by the shape of their address: one scalar, a vector, a wide load and a shuffle, a
// gather, or else lane by lane. No byte is touched that lies outside the lanes' own, or is stored to between them.
#include "backend/cpu/lanes/internal.h"

#include <stdlib.h>

enum {
    MAX_SPACING = 4, // in items: beyond it, a gather is quicker than loading all that lies between
    GATHER_COST = 3, // for each lane, as are the next two
    SCATTER_COST = 5,
    UNKNOWN_STRIDE_COST = 1, // it is most often a tensor's, and then 1
};

bool read_access(LLVMValueRef instruction, MemoryAccess *access) {
    bool is_plain = (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
                    LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
    if (!is_plain && !is_guarded(instruction))
        return false;
    *access = (MemoryAccess){.valid = is_plain ? NULL : LLVMGetOperand(instruction, 0)};
    if (is_check(instruction))
        return true;
    bool stores = operand_count(instruction) == (is_plain ? 2 : 3);
    access->address = LLVMGetOperand(instruction, is_plain ? stores : 1);
    access->value = stores ? LLVMGetOperand(instruction, is_plain ? 0 : 2) : NULL;
    access->type = LLVMTypeOf(stores ? access->value : instruction);
    return true;
}

// The bytes that lanes of the type take in a vector; 0 if they would be packed unlike an array's.
static int64_t lane_bytes(Gang *g, LLVMTypeRef type) {
    uint64_t bytes = ir_size(g->l, type);
    bool is_odd = LLVMGetTypeKind(type) == LLVMStructTypeKind || (bytes & (bytes - 1)) || bytes > 8 ||
                  (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) != 8 * bytes);
    return is_odd ? 0 : (int64_t)bytes;
}

bool can_be_masked(Gang *g, LLVMTypeRef type) {
    return lane_bytes(g, type) >= 4;
}

// The stride in items, if it is a few of them either way; else 0.
static int64_t spacing_of(Gang *g, LLVMTypeRef type, int64_t stride) {
    int64_t bytes = lane_bytes(g, type);
    return bytes && stride % bytes == 0 && stride / bytes >= -MAX_SPACING && stride / bytes <= MAX_SPACING
               ? stride / bytes
               : 0;
}

double access_cost(Gang *g, const MemoryAccess *access) {
    Shape shape = access->address ? shape_of(g, access->address) : (Shape){0};
    if (!access->address || has_stride(shape, 0))
        return 2;
    if (shape.form != FORM_VARYING && !shape.has_stride)
        return UNKNOWN_STRIDE_COST * g->width;
    int64_t spacing = llabs(spacing_of(g, access->type, shape.stride));
    if (spacing == 1 || (spacing && !access->value))
        return 1 + ((double)(spacing * spacing * lane_bytes(g, access->type)) * g->width / REGISTER_BYTES);
    return (access->value || !can_be_masked(g, access->type) ? SCATTER_COST : GATHER_COST) * g->width;
}

// ---- Each gives what was loaded, or NULL for a store

static LLVMValueRef access_once(Gang *g, LLVMValueRef instruction, const MemoryAccess *access, LLVMValueRef address) {
    Lowering *l = g->l;
    if (!access->value) {
        LLVMValueRef loaded =
            access->valid ? ir_load(l, access->type, address, 1) : copy_instruction(g, instruction, &address);
        return is_uniform(g, instruction) ? loaded : spread(g, loaded);
    }
    LLVMValueRef value = is_uniform(g, access->value)
                             ? linear_of(g, access->value).base
                             : LLVMBuildExtractElement(l->builder, vector_of(g, access->value), last_lane(g), "");
    ir_store(l, value, address, 1);
    return NULL;
}

static LLVMValueRef load_masked(Gang *g, const char *name, LLVMTypeRef type, LLVMValueRef from, LLVMValueRef mask) {
    LLVMTypeRef overloads[] = {wide_type(g, type), LLVMTypeOf(from)};
    return ir_overloaded(g->l, name, overloads, COUNT_OF(overloads), VALUES(from, mask, LLVMConstNull(overloads[0])));
}

static LLVMValueRef store_masked(Gang *g, LLVMValueRef vector, LLVMValueRef address, LLVMValueRef mask) {
    LLVMTypeRef overloads[] = {LLVMTypeOf(vector), LLVMTypeOf(address)};
    return ir_overloaded(g->l, "llvm.masked.store", overloads, COUNT_OF(overloads), VALUES(vector, address, mask));
}

static LLVMValueRef half_of(Gang *g, LLVMValueRef vector, unsigned half) {
    LLVMValueRef picks[NARROW];
    for (unsigned i = 0; i < NARROW; i++)
        picks[i] = ir_i32(g->l, (half * NARROW) + i);
    return LLVMBuildShuffleVector(g->l->builder, vector, vector, LLVMConstVector(picks, NARROW), "");
}

// A masked store takes AMD's processors ten times as long as a plain one, and at an edge half the lanes are all on.
static void store_by_halves(Gang *g, LLVMValueRef vector, LLVMValueRef address, LLVMValueRef mask) {
    Lowering *l = g->l;
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef part = half_of(g, vector, half), own = ir_i32(l, UINT8_MAX << (half * NARROW));
        LLVMValueRef at = linear_at(g, (Linear){address, ir_i64(l, ir_size(l, LLVMTypeOf(part)))}, ir_i64(l, half));
        LLVMBasicBlockRef plain = ir_block(l, "plain"), masked = ir_block(l, "masked"), after = ir_block(l, "stored");
        LLVMBuildCondBr(l->builder, ir_compare(l, LLVMIntEQ, ir_binary(l, LLVMAnd, g->mask, own), own), plain, masked);
        ir_enter(l, plain);
        ir_store(l, part, at, 1);
        ir_jump(l, after);
        ir_enter(l, masked);
        store_masked(g, part, at, half_of(g, mask, half));
        ir_jump(l, after);
        ir_enter(l, after);
    }
}

static LLVMValueRef access_vector(Gang *g, const MemoryAccess *access, LLVMValueRef address) {
    Lowering *l = g->l;
    LLVMTypeRef type = access->type, wide = wide_type(g, type);
    LLVMValueRef mask = is_full(g, g->mask) ? NULL : mask_vector(g, g->mask, type);
    if (!access->value)
        return mask ? load_masked(g, "llvm.masked.load", type, address, mask) : ir_load(l, wide, address, 1);
    LLVMValueRef value = vector_of(g, access->value);
    if (!mask)
        ir_store(l, value, address, 1);
    else if (g->width == WIDE)
        store_by_halves(g, value, address, mask);
    else
        store_masked(g, value, address, mask);
    return NULL;
}

// Two loads, which meet in the middle and reach no further than the outer lanes.
static LLVMValueRef load_spaced(Gang *g, LLVMTypeRef type, Linear address, int64_t spacing) {
    Lowering *l = g->l;
    unsigned step = (unsigned)llabs(spacing), half = g->width / 2, items = half * step;
    LLVMValueRef low = linear_at(g, address, ir_i64(l, spacing > 0 ? 0 : g->width - 1));
    LLVMValueRef high = ir_offset(l, low, (items - step + 1) * ir_size(l, type)), picks[MAX_WIDTH];
    for (unsigned i = 0; i < g->width; i++)
        picks[spacing > 0 ? i : g->width - 1 - i] = ir_i32(l, (i * step) + (i < half ? 0 : step - 1));
    LLVMValueRef lower = ir_load(l, LLVMVectorType(type, items), low, 1);
    LLVMValueRef upper = ir_load(l, LLVMVectorType(type, items), high, 1);
    return LLVMBuildShuffleVector(l->builder, lower, upper, LLVMConstVector(picks, g->width), "");
}

static LLVMValueRef store_spaced(Gang *g, LLVMValueRef value, Linear address) {
    LLVMValueRef vector = vector_of(g, value);
    for (unsigned lane = 0; lane < g->width; lane++)
        ir_store(g->l, ir_lane(g->l, vector, lane), linear_at(g, address, ir_i64(g->l, lane)), 1);
    return NULL;
}

LLVMValueRef gather(Gang *g, LLVMTypeRef type, LLVMValueRef addresses, LLVMValueRef mask) {
    return load_masked(g, "llvm.masked.gather", type, addresses, mask_vector(g, mask, type));
}

// `address` may be NULL.
static LLVMValueRef access_scattered(Gang *g, LLVMValueRef instruction, const MemoryAccess *access,
                                     const Linear *address) {
    if (!access->value && can_be_masked(g, access->type))
        return gather(g, access->type, address ? linear_vector(g, *address) : vector_of(g, access->address), g->mask);
    emit_one_serially(g, instruction);
    return lanes_of(g, instruction)->vector;
}

static LLVMValueRef access_by_stride(Gang *g, LLVMValueRef instruction, const MemoryAccess *access, Linear address) {
    Lowering *l = g->l;
    LLVMBasicBlockRef from[] = {ir_block(l, "dense"), ir_block(l, "strided")}, after = ir_block(l, "accessed");
    LLVMValueRef is_dense = ir_compare(l, LLVMIntEQ, address.stride, ir_i64(l, ir_size(l, access->type))), values[2];
    LLVMBuildCondBr(l->builder, is_dense, from[0], from[1]);
    for (unsigned i = 0; i < COUNT_OF(from); i++) {
        ir_enter(l, from[i]);
        values[i] =
            i == 0 ? access_vector(g, access, address.base) : access_scattered(g, instruction, access, &address);
        from[i] = LLVMGetInsertBlock(l->builder);
        ir_jump(l, after);
    }
    ir_enter(l, after);
    if (access->value)
        return NULL;
    LLVMValueRef loaded = LLVMBuildPhi(l->builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(loaded, values, from, COUNT_OF(from));
    return loaded;
}

static LLVMValueRef access_linear(Gang *g, LLVMValueRef instruction, const MemoryAccess *access, Linear address) {
    if (!LLVMIsAConstantInt(address.stride))
        return lane_bytes(g, access->type) ? access_by_stride(g, instruction, access, address)
                                           : access_scattered(g, instruction, access, &address);
    int64_t spacing = spacing_of(g, access->type, LLVMConstIntGetSExtValue(address.stride));
    if (LLVMIsNull(address.stride))
        return access_once(g, instruction, access, address.base);
    if (spacing == 1)
        return access_vector(g, access, address.base);
    if (spacing && is_full(g, g->mask))
        return access->value ? store_spaced(g, access->value, address) : load_spaced(g, access->type, address, spacing);
    return access_scattered(g, instruction, access, &address);
}

void emit_access(Gang *g, LLVMValueRef instruction) {
    MemoryAccess access = {0};
    read_access(instruction, &access);
    if (access.valid)
        assume_everywhere(g, access.valid);
    if (!access.address)
        return;
    Linear address = {0};
    if (is_linear(g, access.address))
        address = assume_dense(g, linear_of(g, access.address), ir_size(g->l, access.type));
    if (!g->is_kernel || !reads_launch(g->source, instruction))
        test_assumptions(g);
    LLVMValueRef loaded = address.base ? access_linear(g, instruction, &access, address)
                                       : access_scattered(g, instruction, &access, NULL);
    Lanes *lanes = lanes_of(g, instruction);
    *(lanes->shape.form == FORM_UNIFORM ? &lanes->linear.base : &lanes->vector) = loaded;
}
