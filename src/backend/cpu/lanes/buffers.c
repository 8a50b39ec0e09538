// Varying values in memory, where single lanes or some of them can be reached by number.
// A struct has an array for each field, and an integer of an odd size is widened, since a vector would pack its bits.
#include "backend/cpu/lanes/internal.h"

enum { MAX_LANE_BYTES = 16 };

static bool is_struct(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

static LLVMTypeRef item_type(Lowering *l, LLVMTypeRef type) {
    uint64_t bytes = 1;
    while (bytes < ir_size(l, type))
        bytes *= 2;
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? ir_int_type(l, bytes) : type;
}

static uint64_t bytes_before(const Gang *g, LLVMTypeRef type, unsigned field) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < field; i++)
        bytes += ir_size(g->l, item_type(g->l, LLVMStructGetTypeAtIndex(type, i)));
    return bytes * (g->whole ? g->whole : g)->width;
}

uint64_t buffer_bytes(const Gang *g, LLVMTypeRef type) {
    if (is_struct(type))
        return bytes_before(g, type, LLVMCountStructElementTypes(type));
    return ir_size(g->l, item_type(g->l, type)) * (g->whole ? g->whole : g)->width;
}

LLVMValueRef scratch_buffer(Gang *g, LLVMTypeRef type) {
    if (is_struct(type))
        return ir_alloca(g->l, buffer_bytes(g, type), REGISTER_BYTES);
    Gang *owner = g->whole ? g->whole : g;
    if (g->buffers_used == owner->buffers.count)
        list_push(g->l->arena, &owner->buffers,
                  ir_alloca(g->l, (uint64_t)MAX_LANE_BYTES * owner->width, REGISTER_BYTES));
    return owner->buffers.items[g->buffers_used++];
}

static LLVMValueRef as_type(Lowering *l, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMTypeOf(value) == type ? value : ir_resize(l, value, type);
}

void buffer_store(Gang *g, LLVMValueRef buffer, LLVMTypeRef type, LLVMValueRef lane, LLVMValueRef value) {
    Lowering *l = g->l;
    for (unsigned i = 0; is_struct(type) && i < LLVMCountStructElementTypes(type); i++)
        buffer_store(g, ir_offset(l, buffer, bytes_before(g, type, i)), LLVMStructGetTypeAtIndex(type, i), lane,
                     LLVMBuildExtractValue(l->builder, value, i, ""));
    if (is_struct(type))
        return;
    LLVMTypeRef item = item_type(l, type);
    ir_store(l, as_type(l, value, ir_shaped(LLVMTypeOf(value), item)), ir_item(l, buffer, lane, ir_size(l, item)), 1);
}

LLVMValueRef buffer_load(Gang *g, LLVMValueRef buffer, LLVMTypeRef type, LLVMValueRef lane, bool is_vector) {
    Lowering *l = g->l;
    LLVMTypeRef result = is_vector ? wide_type(g, type) : type;
    if (!is_struct(type)) {
        LLVMTypeRef item = item_type(l, type);
        return as_type(l, ir_load(l, ir_shaped(result, item), ir_item(l, buffer, lane, ir_size(l, item)), 1), result);
    }
    LLVMValueRef all = LLVMGetPoison(result);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMValueRef field = buffer_load(g, ir_offset(l, buffer, bytes_before(g, type, i)),
                                         LLVMStructGetTypeAtIndex(type, i), lane, is_vector);
        all = LLVMBuildInsertValue(l->builder, all, field, i, "");
    }
    return all;
}

LLVMValueRef lasting_buffer(Gang *g, uint64_t bytes, uint64_t align) {
    LLVMValueRef buffer = ir_alloca(g->l, bytes, align > REGISTER_BYTES ? align : REGISTER_BYTES);
    ir_metadata(g->l, buffer, "lanes.lasting", NULL, 0);
    return buffer;
}
