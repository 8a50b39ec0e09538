// A unit's local arrays, in a gang.
//
// If every access to one has the same size, item `i` of all lanes can lie side by side, and a uniform index then takes
// one vector. Any other array has a whole copy for each lane.
#include "backend/checks/internal.h"
#include "backend/cpu/lanes/internal.h"

enum { MAX_STRAIGHT_ITEMS = 8 };

typedef struct {
    ValueList offsets, copies;
    LLVMTypeRef item; // NULL until an access is found
    bool is_irregular;
} ArrayUses;

static bool is_copy_or_fill(LLVMValueRef instruction) {
    return (ir_calls(instruction, "llvm.memcpy.") || ir_calls(instruction, "llvm.memset.")) &&
           LLVMIsAConstantInt(LLVMGetOperand(instruction, 2));
}

static void add_uses(Lowering *l, LLVMValueRef pointer, ArrayUses *uses) {
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        MemoryAccess access;
        if (LLVMIsAGetElementPtrInst(user) && LLVMGetNumOperands(user) == 2) {
            list_push(l->arena, &uses->offsets, user);
            add_uses(l, user, uses);
        } else if (is_copy_or_fill(user)) {
            list_push(l->arena, &uses->copies, user);
        } else if (read_access(user, &access) && !access.valid && access.value != pointer) {
            uint64_t size = ir_size(l, access.type);
            uses->is_irregular |=
                (uses->item && ir_size(l, uses->item) != size) || LLVMGetAlignment(user) < size || (size & (size - 1));
            uses->item = ir_int_type(l, size);
        } else {
            uses->is_irregular = true;
        }
    }
}

static ArrayUses uses_of(Lowering *l, LLVMValueRef array) {
    ArrayUses uses = {0};
    add_uses(l, array, &uses);
    return uses;
}

// ---- Copies and fills

static uint64_t alignment_of(LLVMValueRef call, unsigned operand) {
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, operand + 1, ir_attribute_kind("align"));
    return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

static bool is_in_items(LLVMValueRef call, uint64_t size) {
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)) % size == 0 && alignment_of(call, 0) >= size &&
           (ir_calls(call, "llvm.memset.") || alignment_of(call, 1) >= size);
}

static void move_item(Lowering *l, LLVMValueRef call, LLVMTypeRef item, LLVMValueRef index) {
    uint64_t size = ir_size(l, item);
    LLVMValueRef from = LLVMGetOperand(call, 1);
    LLVMValueRef value = ir_calls(call, "llvm.memset.")
                             ? ir_with_constant(l, LLVMMul, ir_resize(l, from, item), UINT64_MAX / UINT8_MAX)
                             : ir_load(l, item, ir_item(l, from, index, size), size);
    ir_store(l, value, ir_item(l, LLVMGetOperand(call, 0), index, size), size);
}

static void expand_copy(Lowering *l, LLVMValueRef call, LLVMTypeRef item) {
    uint64_t count = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)) / ir_size(l, item);
    LLVMPositionBuilderBefore(l->builder, call);
    for (uint64_t i = 0; count <= MAX_STRAIGHT_ITEMS && i < count; i++)
        move_item(l, call, item, ir_i64(l, i));
    if (count > MAX_STRAIGHT_ITEMS) {
        LLVMBasicBlockRef rest = LLVMGetInstructionParent(call), before = block_before(l, rest);
        move_up_to(l, call, before);
        LLVMPositionBuilderAtEnd(l->builder, before);
        l->is_dead = false;
        LLVMValueRef counter = ir_count_begin(l);
        move_item(l, call, item, counter);
        ir_count_end(l, counter, count);
        ir_jump(l, rest);
    }
    LLVMInstructionEraseFromParent(call);
}

static ValueList arrays_of(Lowering *l, LLVMValueRef function) {
    ValueList arrays = {0};
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (each, block)
            if (LLVMIsAAllocaInst(each))
                list_push(l->arena, &arrays, each);
    return arrays;
}

// An array that is only copied whole learns the size of its items from those that it is copied to.
void expand_array_copies(Lowering *l, LLVMValueRef function) {
    ValueList arrays = arrays_of(l, function);
    l->function = function;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH (array, arrays) {
            ArrayUses uses = uses_of(l, *array);
            Map done = {0};
            for (uint32_t i = 0; uses.item && !uses.is_irregular && i < uses.copies.count; i++) {
                void **slot = map_slot_at(l->arena, &done, uses.copies.items[i]);
                if (*slot || ir_size(l, uses.item) > 8 || !is_in_items(uses.copies.items[i], ir_size(l, uses.item)))
                    continue;
                *slot = slot;
                expand_copy(l, uses.copies.items[i], uses.item);
                has_changed = true;
            }
        }
    }
}

// ---- Interleaving

static void scale_offset(Lowering *l, LLVMValueRef offset, unsigned width) {
    LLVMPositionBuilderBefore(l->builder, offset);
    LLVMTypeRef step = LLVMArrayType2(l->i8, ir_size(l, LLVMGetGEPSourceElementType(offset)) * width);
    LLVMReplaceAllUsesWith(
        offset, LLVMBuildGEP2(l->builder, step, LLVMGetOperand(offset, 0), VALUES(LLVMGetOperand(offset, 1)), ""));
    LLVMInstructionEraseFromParent(offset);
}

void interleave_arrays(Lowering *l, LLVMValueRef function, unsigned width, Map *strides) {
    ValueList arrays = arrays_of(l, function);
    FOR_EACH (array, arrays) {
        ArrayUses uses = uses_of(l, *array);
        if (!uses.item || uses.is_irregular || uses.copies.count || LLVMGetAlignment(*array) < ir_size(l, uses.item))
            continue;
        *map_slot_at(l->arena, strides, *array) = uses.item;
        FOR_EACH (offset, uses.offsets)
            scale_offset(l, *offset, width);
    }
}
