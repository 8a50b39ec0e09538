// The language's types as a debugger sees them: as the C types that have their layout.
#include "lower/internal.h"

#include <llvm-c/DebugInfo.h>
#include <ruda/runtime.h>
#include <string.h>

enum { BYTE_BITS = 8, WORD_BYTES = 8 };
enum { DW_ATE_BOOLEAN = 2, DW_ATE_FLOAT = 4, DW_ATE_SIGNED = 5, DW_ATE_UNSIGNED = 7 };

typedef LIST(LLVMMetadataRef) Members;

static LLVMMetadataRef number(const DebugTypes *types, const char *name, uint64_t size, unsigned encoding) {
    return LLVMDIBuilderCreateBasicType(types->builder, name, strlen(name), size * BYTE_BITS, encoding, LLVMDIFlagZero);
}

// gdb tells the two 16-bit floats apart by C's name for one.
static LLVMMetadataRef scalar(const DebugTypes *types, const Type *type) {
    const char *name = type_text(types->arena, type);
    if (type->kind == TYPE_FLOAT)
        return number(types, type->primitive == PRIMITIVE_BF16 ? "__bf16" : name, type->size, DW_ATE_FLOAT);
    unsigned integer = type->is_signed ? DW_ATE_SIGNED : DW_ATE_UNSIGNED;
    return number(types, name, type->size, type->kind == TYPE_BOOL ? DW_ATE_BOOLEAN : integer);
}

static LLVMMetadataRef pointer_to(DebugTypes *types, const Type *type) {
    return LLVMDIBuilderCreatePointerType(types->builder, debug_type(types, type), WORD_BYTES * BYTE_BITS, 0, 0, "", 0);
}

static LLVMMetadataRef array_of(const DebugTypes *types, LLVMMetadataRef item, uint64_t length) {
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(types->builder, 0, (int64_t)length);
    return LLVMDIBuilderCreateArrayType(types->builder, length * LLVMDITypeGetSizeInBits(item), 0, item, &range, 1);
}

static void add_member(const DebugTypes *types, Members *members, const char *name, LLVMMetadataRef type,
                       uint64_t offset) {
    list_push(types->arena, members,
              LLVMDIBuilderCreateMemberType(types->builder, NULL, name, strlen(name), NULL, 0,
                                            LLVMDITypeGetSizeInBits(type), 0, offset * BYTE_BITS, LLVMDIFlagZero,
                                            type));
}

static LLVMMetadataRef record(const DebugTypes *types, const char *name, uint64_t size, Members members) {
    return LLVMDIBuilderCreateStructType(types->builder, NULL, name, strlen(name), NULL, 0, size * BYTE_BITS, 0,
                                         LLVMDIFlagZero, NULL, members.items, members.count, 0, NULL, "", 0);
}

static LLVMMetadataRef fields_record(DebugTypes *types, const char *name, uint64_t size, Fields fields) {
    Members members = {0};
    FOR_EACH (field, fields) {
        bool is_positional = field->name[0] >= '0' && field->name[0] <= '9';
        const char *member = is_positional ? arena_format(types->arena, "_%s", field->name) : field->name;
        if (field->type->size)
            add_member(types, &members, member, debug_type(types, field->type), field->offset);
    }
    return record(types, name, size, members);
}

// The tag, then each variant that has fields, all in the same place.
static LLVMMetadataRef enum_record(DebugTypes *types, const Type *type) {
    Members tags = {0}, members = {0};
    for (uint32_t i = 0; i < type->variants.count; i++) {
        const char *name = type->item->variants.items[i].name;
        list_push(types->arena, &tags, LLVMDIBuilderCreateEnumerator(types->builder, name, strlen(name), i, true));
    }
    LLVMMetadataRef tag = LLVMDIBuilderCreateEnumerationType(types->builder, NULL, "", 0, NULL, 0,
                                                             TYPE_TAG_BYTES * BYTE_BITS, 0, tags.items, tags.count,
                                                             number(types, "u32", TYPE_TAG_BYTES, DW_ATE_UNSIGNED));
    add_member(types, &members, "tag", tag, 0);
    for (uint32_t i = 0; i < type->variants.count; i++)
        if (type->variants.items[i].count)
            add_member(types, &members, type->item->variants.items[i].name,
                       fields_record(types, "", type->size, type->variants.items[i]), 0);
    return record(types, type_text(types->arena, type), type->size, members);
}

static LLVMMetadataRef view_record(DebugTypes *types, const Type *type) {
    Members members = {0};
    add_member(types, &members, "data", pointer_to(types, type->element->element), 0);
    if (type_is_slice(type)) {
        add_member(types, &members, "len", number(types, "usize", WORD_BYTES, DW_ATE_UNSIGNED), WORD_BYTES);
    } else {
        LLVMMetadataRef axes = array_of(types, number(types, "isize", WORD_BYTES, DW_ATE_SIGNED), RUDA_MAX_RANK);
        add_member(types, &members, "rank", number(types, "i32", sizeof(int32_t), DW_ATE_SIGNED),
                   offsetof(ruda_tensor, rank));
        add_member(types, &members, "shape", axes, offsetof(ruda_tensor, shape));
        add_member(types, &members, "strides", axes, offsetof(ruda_tensor, strides));
    }
    return record(types, type_text(types->arena, type), type->size, members);
}

static LLVMMetadataRef describe_type(DebugTypes *types, const Type *type) {
    switch (type->kind) {
    case TYPE_ATOMIC:
        return debug_type(types, type->element);
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        return array_of(types, debug_type(types, type->element), type->length);
    case TYPE_TUPLE:
    case TYPE_STRUCT:
        return fields_record(types, type_text(types->arena, type), type->size, type->variants.items[0]);
    case TYPE_ENUM:
        return enum_record(types, type);
    case TYPE_REF:
        return type_in_register(type) ? pointer_to(types, type->element) : view_record(types, type);
    default:
        return scalar(types, type);
    }
}

// A type that refers to itself does so as plain bytes.
LLVMMetadataRef debug_type(DebugTypes *types, const Type *type) {
    void **known = map_slot_at(types->arena, &types->known, type);
    if (!*known) {
        *known = array_of(types, number(types, "u8", 1, DW_ATE_UNSIGNED), type->size);
        *known = describe_type(types, type);
    }
    return *known;
}
