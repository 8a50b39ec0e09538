// Making types and constant values. Equal ones are one object.
#include <string.h>

#include "sema/check/checker.h"

enum { KEY_HEAD = 2, SMALL_KEY = 16 };

static const struct {
    TypeKind kind;
    uint8_t size;
    bool is_signed;
} scalar_table[PRIMITIVE_STR + 1] = {
    [PRIMITIVE_BOOL] = {TYPE_BOOL, 1, false},       [PRIMITIVE_I8] = {TYPE_INT, 1, true},
    [PRIMITIVE_I16] = {TYPE_INT, 2, true},          [PRIMITIVE_I32] = {TYPE_INT, 4, true},
    [PRIMITIVE_I64] = {TYPE_INT, 8, true},          [PRIMITIVE_ISIZE] = {TYPE_INT, 8, true},
    [PRIMITIVE_U8] = {TYPE_INT, 1, false},          [PRIMITIVE_U16] = {TYPE_INT, 2, false},
    [PRIMITIVE_U32] = {TYPE_INT, 4, false},         [PRIMITIVE_U64] = {TYPE_INT, 8, false},
    [PRIMITIVE_USIZE] = {TYPE_INT, 8, false},       [PRIMITIVE_F16] = {TYPE_FLOAT, 2, false},
    [PRIMITIVE_BF16] = {TYPE_FLOAT, 2, false},      [PRIMITIVE_F32] = {TYPE_FLOAT, 4, false},
    [PRIMITIVE_F64] = {TYPE_FLOAT, 8, false},       [PRIMITIVE_STR] = {TYPE_STR, 8, false},
    [PRIMITIVE_E4M3] = {TYPE_MINIFLOAT, 1, false},  [PRIMITIVE_E5M2] = {TYPE_MINIFLOAT, 1, false},
    [PRIMITIVE_E2M3] = {TYPE_MINIFLOAT, 1, false},  [PRIMITIVE_E3M2] = {TYPE_MINIFLOAT, 1, false},
    [PRIMITIVE_E2M1] = {TYPE_MINIFLOAT, 1, false},  [PRIMITIVE_E2M1X2] = {TYPE_MINIFLOAT, 1, false},
    [PRIMITIVE_UE8M0] = {TYPE_MINIFLOAT, 1, false},
};

static Type *new_type(Sema *sema, TypeKind kind) {
    Type *type = NEW(sema->arena, Type);
    *type = (Type){.kind = kind, .id = sema->program->type_count++, .weight = 1, .align = 1};
    return type;
}

static Type *new_leaf(Sema *sema, TypeKind kind) {
    Type *type = new_type(sema, kind);
    type->layout = LAYOUT_DONE;
    type->has_error = kind == TYPE_ERROR;
    return type;
}

void types_init(Sema *sema) {
    for (unsigned i = 0; i < COUNT_OF(scalar_table); i++) {
        Type *type = new_leaf(sema, scalar_table[i].kind);
        type->primitive = (Primitive)i;
        type->size = type->align = scalar_table[i].size;
        type->is_signed = scalar_table[i].is_signed;
        type->has_text = type->kind == TYPE_STR;
        sema->scalars[i] = type;
    }
    sema->error = new_leaf(sema, TYPE_ERROR);
    sema->never = new_leaf(sema, TYPE_NEVER);
    Type *unit = (Type *)type_tuple(sema, NULL, 0);
    unit->layout = LAYOUT_DONE;
    list_push(sema->arena, &unit->variants, (Fields){0});
    sema->unit = unit;
    sema->unit_value = value_of_integer(sema, unit, 0);
}

static Type *build_type(Sema *sema, const Type *shape, const Type *const *args, uint32_t count) {
    Type *type = new_type(sema, shape->kind);
    type->is_mutable = shape->is_mutable;
    type->item = shape->item;
    type->value = shape->value;
    type->primitive = shape->kind == TYPE_VECTOR   ? PRIMITIVE_VECTOR
                      : shape->kind == TYPE_TENSOR ? PRIMITIVE_TENSOR
                      : shape->kind == TYPE_ATOMIC ? PRIMITIVE_ATOMIC
                                                   : PRIMITIVE_COUNT;
    type->args =
        (Types){(const Type **)arena_copy(sema->arena, (const void *)args, count * sizeof *args), count, count};
    for (uint32_t i = 0; i < count; i++) {
        type->has_variable |= args[i]->has_variable;
        if (type->weight <= MAX_TYPE_WEIGHT)
            type->weight += args[i]->weight;
    }
    if (count && !type->item && type->kind != TYPE_TUPLE) {
        type->element = args[0];
        if (count == 2 && args[1]->kind == TYPE_VALUE)
            type->length = (uint64_t)value_integer(args[1]->value);
    }
    if (type->value)
        type->text = value_text(sema->arena, sema->program, type->value);
    return type;
}

static const Type *find_by_hash(Sema *sema, const Type *shape, const Type *const *args, uint32_t count) {
    uintptr_t small[SMALL_KEY];
    uintptr_t *key = KEY_HEAD + count <= SMALL_KEY ? small : NEW_ARRAY(sema->arena, uintptr_t, KEY_HEAD + count);
    key[0] = shape->kind;
    key[1] = shape->item ? (uintptr_t)shape->item : (uintptr_t)shape->value;
    for (uint32_t i = 0; i < count; i++)
        key[KEY_HEAD + i] = (uintptr_t)args[i];
    void **slot = map_slot(sema->arena, &sema->types, key, (KEY_HEAD + count) * sizeof *key);
    if (!*slot)
        *slot = build_type(sema, shape, args, count);
    return *slot;
}

// The commonest types are found from their one argument, with no hashing.
static const Type *wrap(Sema *sema, const Type *inner, TypeKind kind, bool is_mutable) {
    const Type **wrapped = &((Type *)inner)->wrapped[kind == TYPE_TUPLE ? 2 : is_mutable];
    if (!*wrapped && inner->kind != TYPE_ERROR)
        *wrapped = build_type(sema, &(Type){.kind = kind, .is_mutable = is_mutable}, &inner, 1);
    return *wrapped ? *wrapped : inner;
}

const Type *type_with_args(Sema *sema, const Type *shape, const Type *const *args, uint32_t count) {
    if (count == 1 && (shape->kind == TYPE_REF || shape->kind == TYPE_TUPLE))
        return wrap(sema, args[0], shape->kind, shape->is_mutable);
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->kind == TYPE_ERROR)
            return sema->error;
    return find_by_hash(sema, shape, args, count);
}

const Type *type_tuple(Sema *sema, const Type *const *members, uint32_t count) {
    static const Type shape = {.kind = TYPE_TUPLE};
    return type_with_args(sema, &shape, members, count);
}

const Type *type_around(Sema *sema, TypeKind kind, const Type *element) {
    return type_with_args(sema, &(Type){.kind = kind}, &element, 1);
}

const Type *type_sequence(Sema *sema, TypeKind kind, const Type *element, const Type *length) {
    return type_with_args(sema, &(Type){.kind = kind}, (const Type *[]){element, length}, 2);
}

const Type *type_ref(Sema *sema, const Type *element, bool is_mutable) {
    return wrap(sema, element, TYPE_REF, is_mutable);
}

const Type *type_of_item(Sema *sema, Env env) {
    Type shape = {.kind = env.item->kind == ITEM_STRUCT ? TYPE_STRUCT : TYPE_ENUM, .item = env.item};
    return type_with_args(sema, &shape, env.args, env.item->generics.count);
}

const Type *type_of_value(Sema *sema, const Value *value) {
    return type_with_args(sema, &(Type){.kind = TYPE_VALUE, .value = value}, NULL, 0);
}

const Type *type_of_integer(Sema *sema, __int128 integer) {
    const Type *type = sema->scalars[integer < 0 ? PRIMITIVE_I64 : PRIMITIVE_U64];
    return type_of_value(sema, value_of_integer(sema, type, integer));
}

const Value *value_intern(Sema *sema, const Type *type, const void *bytes) {
    uint8_t small[SMALL_KEY * sizeof(uintptr_t)];
    size_t key_bytes = sizeof type->id + type->size;
    uint8_t *key = key_bytes <= sizeof small ? small : arena_alloc(sema->arena, key_bytes);
    memcpy(key, &type->id, sizeof type->id);
    memcpy(key + sizeof type->id, bytes, type->size);
    void **slot = map_slot(sema->arena, &sema->values, key, key_bytes);
    if (!*slot)
        *slot = arena_copy(sema->arena, &(Value){type, arena_copy(sema->arena, bytes, type->size)}, sizeof(Value));
    return *slot;
}

const Value *value_of_integer(Sema *sema, const Type *type, __int128 integer) {
    return value_intern(sema, type, &integer); // every target is little-endian
}

const Value *value_of_text(Sema *sema, const char *text) {
    uint64_t id = text_id(text);
    void **slot = map_slot(sema->arena, &sema->texts, &id, sizeof id);
    if (!*slot) {
        *slot = (void *)text;
        list_push(sema->arena, &sema->program->texts, text);
    }
    return value_intern(sema, sema->scalars[PRIMITIVE_STR], &id);
}

bool integer_fits(const Type *type, __int128 integer) {
    __int128 count = (__int128)1 << type->size * 8;
    return type->is_signed ? integer >= -count / 2 && integer < count / 2 : integer >= 0 && integer < count;
}
