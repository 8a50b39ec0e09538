// Moving a value between the units of a plane, a word at a time.
#include "lower/internal.h"

enum { WORD_BYTES = 4 };

LLVMValueRef lower_source_lane(Lowering *l, Builtin kind, LLVMValueRef operand, LLVMValueRef lane) {
    static const LLVMOpcode opcodes[] = {
        [BUILTIN_PLANE_SHUFFLE_XOR] = LLVMXor,
        [BUILTIN_PLANE_SHUFFLE_UP] = LLVMSub,
        [BUILTIN_PLANE_SHUFFLE_DOWN] = LLVMAdd,
    };
    LLVMValueRef source = kind == BUILTIN_PLANE_SHUFFLE ? operand : ir_binary(l, opcodes[kind], lane, operand);
    // The operand is tested too, since a huge one could wrap the sum back into range.
    LLVMValueRef either = ir_binary(l, LLVMOr, source, operand);
    LLVMValueRef width = ir_int(LLVMTypeOf(lane), l->target->facts.plane_dim);
    return ir_select(l, ir_compare(l, LLVMIntULT, either, width), source, lane);
}

LLVMValueRef lower_shuffle_source(Lowering *l, const Shuffle *shuffle) {
    return lower_source_lane(l, shuffle->kind, shuffle->operand, lower_lane(l));
}

// Whether any byte of the word at `offset` belongs to the value, and not to its padding.
static bool holds_data(const Type *type, int64_t offset) {
    if (offset <= -WORD_BYTES || offset >= (int64_t)type->size)
        return false;
    if (type->kind == TYPE_ARRAY && type->element->size % WORD_BYTES == 0 && offset >= 0 && offset % WORD_BYTES == 0)
        return holds_data(type->element, offset % (int64_t)type->element->size);
    if (type->kind != TYPE_TUPLE && type->kind != TYPE_STRUCT)
        return true;
    FOR_EACH (field, type->variants.items[0]) {
        if (holds_data(field->type, offset - (int64_t)field->offset))
            return true;
    }
    return false;
}

static Val shuffle_in_memory(Lowering *l, Shuffle shuffle, Val value) {
    const Type *type = value.type;
    uint64_t size = (type->size + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    LLVMValueRef slot = ir_alloca(l, size, type->align > WORD_BYTES ? type->align : WORD_BYTES);
    ir_clear(l, slot, size, WORD_BYTES);
    val_store(l, value, slot);
    LLVMValueRef *addresses = NEW_ARRAY(l->arena, LLVMValueRef, size / WORD_BYTES);
    shuffle.words = NEW_ARRAY(l->arena, LLVMValueRef, size / WORD_BYTES);
    for (uint64_t at = 0; at < size; at += WORD_BYTES) {
        if (holds_data(type, (int64_t)at)) {
            addresses[shuffle.word_count] = ir_offset(l, slot, at);
            shuffle.words[shuffle.word_count] = ir_load(l, l->i32, addresses[shuffle.word_count], WORD_BYTES);
            shuffle.word_count++;
        }
    }
    l->target->ops->shuffle(l, &shuffle);
    for (uint32_t i = 0; i < shuffle.word_count; i++)
        ir_store(l, shuffle.words[i], addresses[i], WORD_BYTES);
    return val_load_known(l, type, slot, FACT_FROZEN);
}

static Val shuffle_one_word(Lowering *l, Shuffle shuffle, Val value) {
    LLVMTypeRef bits = ir_int_type(l, value.type->size);
    LLVMValueRef word = ir_resize(l, ir_bitcast(l, to_memory_form(l, value), bits), l->i32);
    shuffle.words = &word;
    shuffle.word_count = 1;
    l->target->ops->shuffle(l, &shuffle);
    return from_memory_form(l, value.type, ir_bitcast(l, ir_resize(l, word, bits), memory_type(l, value.type)));
}

Val lower_shuffle(Lowering *l, const Expr *expr, const Val *args) {
    Val value = args[0];
    Shuffle shuffle = {expr->builtin->id, ir_resize(l, args[1].value, l->i32), expr->builtin->options[0] != 0, NULL, 0};
    if (value.kind == VAL_NOTHING)
        return value;
    if (value.kind == VAL_REGISTER && value.type->size <= WORD_BYTES)
        return shuffle_one_word(l, shuffle, value);
    return shuffle_in_memory(l, shuffle, value);
}
