// Types and constant values.
//
// Both are interned, so they compare by pointer. In a finished Program every type is concrete and has its layout,
// which is C's on every target, and none is an ERROR, VARIABLE or VALUE.
#pragma once

#include "syntax/ast.h"

#include <ruda/runtime.h>

typedef struct Type Type;
typedef LIST(const Type *) Types;

typedef enum {
    TYPE_ERROR,     // stands for a mistake that was already reported
    TYPE_NEVER,     // of an expression that does not finish; size 0
    TYPE_BOOL,      // one byte, 0 or 1
    TYPE_INT,       // primitive, is_signed
    TYPE_FLOAT,     // primitive
    TYPE_MINIFLOAT, // primitive: a byte that only `as` can use
    TYPE_STR,       // a text's 64-bit id
    TYPE_VECTOR,    // element (a scalar), length (a power of two); aligned to its size, up to 16
    TYPE_ARRAY,     // element, length
    TYPE_TUPLE,     // one variant; `()` has no fields
    TYPE_STRUCT,    // item, one variant. See type_is_callable
    TYPE_ENUM,      // item, variants; a u32 tag at offset 0, then the variants' fields, overlapping as in a C union
    TYPE_ATOMIC,    // element (an int, a float or a vector of them), whose layout it has
    TYPE_REF,       // element, is_mutable. See type_is_slice and type_is_tensor; any other is one pointer
    TYPE_SLICE,     // element; only ever the element of a REF
    TYPE_TENSOR,    // element; only ever the element of a REF
    TYPE_VALUE,     // value: a comptime generic argument
    TYPE_VARIABLE,
} TypeKind;

enum { TYPE_TAG_BYTES = 4, TENSOR_MAX_RANK = 8, TENSOR_REF_BYTES = 160 };

// The bytes of a constant, in its type's layout, with padding zeroed. A constant holds no reference.
typedef struct {
    const Type *type;
    const uint8_t *bytes;
} Value;

typedef struct {
    Name name; // digits, for a positional field
    const Type *type;
    uint64_t offset; // from the start of the whole value, in an enum too
} Field;

typedef LIST(Field) Fields;

typedef enum { LAYOUT_NONE, LAYOUT_RUNNING, LAYOUT_DONE } LayoutState;

// What a type variable may become. A placeholder stands for a generic in an impl's header, and is never bound.
typedef enum { MAY_BE_ANY, MAY_BE_NUMBER, MAY_BE_INTEGER, MAY_BE_FLOAT, MAY_BE_PLACEHOLDER } VariableKind;

// What is asked of every expression's type comes first, in one cache line.
struct Type {
    TypeKind kind : 8;
    Primitive primitive : 8;
    VariableKind may_be : 8;
    LayoutState layout : 8;
    bool is_signed, is_mutable;
    bool has_variable, has_error;
    bool is_widened;     // a literal's variable that is cast to more digits than `f32` has, and so defaults to `f64`
    uint32_t weight;     // how many types its text names
    uint32_t id;         // dense, in order of creation: an index for side tables
    const Type *binding; // what a variable was found to be
    const AstItem *item;
    Types args; // what it is built from: generic arguments, tuple members, or element and length
    const Type *element;
    uint64_t length;

    const Value *value;
    const char *text;       // of a VALUE
    const Type *wrapped[3]; // `&T`, `&mut T` and `(T,)`, once made
    const Type *fallback;   // what a variable becomes if nothing says otherwise: its generic's default

    // Its layout.
    uint64_t size, align;
    LIST(Fields) variants;
    bool has_reference, has_atomic, has_text, has_payload; // held by value, at any depth; the last, by an enum
};

// `&[T]`: a pointer, then a 64-bit length.
static inline bool type_is_slice(const Type *type) {
    return type->kind == TYPE_REF && type->element->kind == TYPE_SLICE;
}

// `&Tensor<T>`: laid out as the runtime's `ruda_tensor_arg`.
static inline bool type_is_tensor(const Type *type) {
    return type->kind == TYPE_REF && type->element->kind == TYPE_TENSOR;
}

// A closure, whose fields are what it captured, or a function as a value. Its arguments are the checker's business.
static inline bool type_is_callable(const Type *type) {
    return type->kind == TYPE_STRUCT && type->item->kind == ITEM_CALLABLE;
}

// What a reference leads to: for a slice or a tensor, an element.
static inline const Type *type_referent(const Type *reference) {
    return type_is_slice(reference) || type_is_tensor(reference) ? reference->element->element : reference->element;
}

static inline bool type_is_unit(const Type *type) {
    return type->kind == TYPE_TUPLE && type->args.count == 0;
}

static inline bool type_is_scalar(const Type *type) {
    return type->kind == TYPE_BOOL || type->kind == TYPE_INT || type->kind == TYPE_FLOAT ||
           type->kind == TYPE_MINIFLOAT;
}

// The still open type of a literal.
static inline bool type_is_literal(const Type *type) {
    return type->kind == TYPE_VARIABLE && type->may_be != MAY_BE_ANY;
}

// A vector's element; any other type itself.
static inline const Type *type_lane(const Type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

static inline uint64_t round_up(uint64_t size, uint64_t align) {
    return (size + align - 1) / align * align;
}

// The type as a user writes it.
const char *type_text(Arena *arena, const Type *type);

// An integer or bool, extended by its sign; the tag of an enum.
__int128 value_integer(const Value *value);

const char *integer_text(Arena *arena, __int128 integer);

// `name<A, B>`, or `name` alone.
const char *generic_text(Arena *arena, const char *name, Types args);

// The dtype of a tensor with such elements.
ruda_dtype type_dtype(const Type *type);
