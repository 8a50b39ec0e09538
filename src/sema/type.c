// Types and integers as users write them.
#include "sema/type.h"

#include <string.h>

static const char *list_text(Arena *arena, Types types) {
    const char *text = "";
    for (uint32_t i = 0; i < types.count; i++)
        text = arena_format(arena, "%s%s%s", text, i ? ", " : "", type_text(arena, types.items[i]));
    return text;
}

const char *generic_text(Arena *arena, const char *name, Types args) {
    return args.count ? arena_format(arena, "%s<%s>", name, list_text(arena, args)) : name;
}

static const char *variable_text(Arena *arena, const Type *type) {
    while (type->kind == TYPE_VARIABLE && type->binding)
        type = type->binding;
    if (type->kind != TYPE_VARIABLE)
        return type_text(arena, type);
    if (type->may_be == MAY_BE_FLOAT)
        return "{float}";
    return type->may_be == MAY_BE_NUMBER || type->may_be == MAY_BE_INTEGER ? "{integer}" : "_";
}

const char *type_text(Arena *arena, const Type *type) {
    switch (type->kind) {
    case TYPE_ERROR:
        return "_";
    case TYPE_NEVER:
        return "!";
    case TYPE_ARRAY:
        return arena_format(arena, "[%s; %s]", type_text(arena, type->element), type_text(arena, type->args.items[1]));
    case TYPE_TUPLE:
        return arena_format(arena, "(%s%s)", list_text(arena, type->args), type->args.count == 1 ? "," : "");
    case TYPE_STRUCT:
    case TYPE_ENUM:
        return type_is_callable(type) ? type->item->name : generic_text(arena, type->item->name, type->args);
    case TYPE_REF:
        return arena_format(arena, "&%s%s", type->is_mutable ? "mut " : "", type_text(arena, type->element));
    case TYPE_SLICE:
        return arena_format(arena, "[%s]", type_text(arena, type->element));
    case TYPE_VALUE:
        return type->text;
    case TYPE_VARIABLE:
        return variable_text(arena, type);
    default:
        return generic_text(arena, primitive_names[type->primitive], type->args);
    }
}

__int128 value_integer(const Value *value) {
    uint64_t bits = 0;
    unsigned bytes = value->type->kind == TYPE_ENUM ? TYPE_TAG_BYTES : (unsigned)value->type->size;
    memcpy(&bits, value->bytes, bytes);
    bool is_negative = value->type->is_signed && bits >> (bytes * 8 - 1);
    return is_negative ? (__int128)bits - ((__int128)1 << bytes * 8) : bits;
}

const char *integer_text(Arena *arena, __int128 integer) {
    char digits[48], *first = digits + sizeof digits;
    unsigned __int128 rest = integer < 0 ? -(unsigned __int128)integer : (unsigned __int128)integer;
    *--first = '\0';
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    return arena_format(arena, "%s%s", integer < 0 ? "-" : "", first);
}

ruda_dtype type_dtype(const Type *type) {
    static const ruda_dtype dtypes[PRIMITIVE_COUNT] = {
        [PRIMITIVE_I8] = RUDA_I8,     [PRIMITIVE_I16] = RUDA_I16,       [PRIMITIVE_I32] = RUDA_I32,
        [PRIMITIVE_I64] = RUDA_I64,   [PRIMITIVE_ISIZE] = RUDA_I64,     [PRIMITIVE_U8] = RUDA_U8,
        [PRIMITIVE_U16] = RUDA_U16,   [PRIMITIVE_U32] = RUDA_U32,       [PRIMITIVE_U64] = RUDA_U64,
        [PRIMITIVE_F16] = RUDA_F16,   [PRIMITIVE_USIZE] = RUDA_U64,     [PRIMITIVE_BF16] = RUDA_BF16,
        [PRIMITIVE_F32] = RUDA_F32,   [PRIMITIVE_F64] = RUDA_F64,       [PRIMITIVE_E4M3] = RUDA_E4M3,
        [PRIMITIVE_E5M2] = RUDA_E5M2, [PRIMITIVE_E2M3] = RUDA_E2M3,     [PRIMITIVE_E3M2] = RUDA_E3M2,
        [PRIMITIVE_E2M1] = RUDA_E2M1, [PRIMITIVE_E2M1X2] = RUDA_E2M1X2, [PRIMITIVE_UE8M0] = RUDA_UE8M0,
    };
    if (type->kind == TYPE_ATOMIC)
        return type_dtype(type->element);
    if (type->kind == TYPE_BOOL)
        return RUDA_BOOL;
    return type_is_scalar(type) ? dtypes[type->primitive] : RUDA_OPAQUE;
}
