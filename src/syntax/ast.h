// The syntax tree.
//
// The parser builds it, and name resolution fills in the fields marked "resolved". From then on it is read-only, and
// every target's sema shares it. A tree with errors reaches the checker too, which stays silent about an AST_ERROR,
// and about a path whose `symbol` is NULL.
#pragma once

#include "support/source.h"
#include "syntax/operator.h"

// Interned: equal names are the same pointer.
typedef const char *Name;
typedef LIST(Name) Names;

typedef struct AstExpr AstExpr;
typedef struct AstItem AstItem;
typedef struct AstPath AstPath;
typedef struct AstPattern AstPattern;
typedef struct AstType AstType;
typedef struct Module Module;

typedef LIST(AstExpr *) AstExprs;
typedef LIST(AstItem *) AstItems;
typedef LIST(AstPath *) AstPaths;
typedef LIST(AstPattern *) AstPatterns;
typedef LIST(AstType *) AstTypes;

// ---- Names

// The types that the compiler itself names. The scalars come first, in the order of the checker's table.
typedef enum {
    PRIMITIVE_BOOL,
    PRIMITIVE_I8,
    PRIMITIVE_I16,
    PRIMITIVE_I32,
    PRIMITIVE_I64,
    PRIMITIVE_ISIZE,
    PRIMITIVE_U8,
    PRIMITIVE_U16,
    PRIMITIVE_U32,
    PRIMITIVE_U64,
    PRIMITIVE_USIZE,
    PRIMITIVE_F16,
    PRIMITIVE_BF16,
    PRIMITIVE_F32,
    PRIMITIVE_F64,
    PRIMITIVE_E4M3,
    PRIMITIVE_E5M2,
    PRIMITIVE_E2M3,
    PRIMITIVE_E3M2,
    PRIMITIVE_E2M1,
    PRIMITIVE_E2M1X2,
    PRIMITIVE_UE8M0,
    PRIMITIVE_STR,
    PRIMITIVE_VECTOR,
    PRIMITIVE_TENSOR,
    PRIMITIVE_ATOMIC,
    PRIMITIVE_COUNT,
} Primitive;

extern const char *const primitive_names[PRIMITIVE_COUNT];

typedef enum {
    SYMBOL_MODULE,    // module
    SYMBOL_ITEM,      // item: a top-level one, or a trait's function that `use Trait::name` imported
    SYMBOL_VARIANT,   // item (the enum), index: a variant that `use` imported
    SYMBOL_PRIMITIVE, // index: a Primitive
    SYMBOL_GENERIC,   // index: counts the enclosing impl's or trait's generics first, then the item's own
    SYMBOL_SELF_TYPE, // `Self`
    SYMBOL_LOCAL,     // index: a slot of the enclosing item, below its `slot_count`
} SymbolKind;

typedef struct {
    SymbolKind kind;
    Name name;
    Span span;
    uint32_t index;
    const AstItem *item;
    Module *module;
} Symbol;

typedef struct {
    Name name;
    Span span;
    AstTypes args; // `<...>` or `::<...>`
} AstSegment;

typedef LIST(AstSegment) AstSegments;

struct AstPath {
    Span span;
    AstType *self_type; // `<T>::name` or `<T as Trait>::name`; `symbol` then stays NULL
    AstPath *trait;
    AstSegments segments;
    AstType *signature; // of the bound `Fn(members) -> element`, as a tuple; `symbol` then stays NULL
    // Resolved: what segment `head` names. The segments before it are modules. Those after it (variants, associated
    // items) depend on types and are left to the checker. Never a module: that is reported.
    const Symbol *symbol;
    uint32_t head;
};

// ---- Attributes

typedef enum {
    ATTRIBUTE_UNROLL,    // on `for`
    ATTRIBUTE_NO_UNROLL, // on any loop
    ATTRIBUTE_ALIGN,     // (bytes) on `shared`
    ATTRIBUTE_UNCHECKED, // the rest stand on functions
    ATTRIBUTE_FAST_MATH,
    ATTRIBUTE_INHERIT_FAST_MATH,
    ATTRIBUTE_IN_PLACE,  // (parameter, parameter): paths resolved to locals; may repeat
    ATTRIBUTE_UNITS,     // (count) on a kernel: every launch has exactly these units, along x
    ATTRIBUTE_CLUSTER,   // (x, y, z) on a kernel
    ATTRIBUTE_MIN_RUDAS, // (count) on a kernel: this many rudas should fit on one multiprocessor
    ATTRIBUTE_NO_LANES,  // on a kernel: the CPU runs it one unit at a time
    ATTRIBUTE_KEEPS_MUT, // the returned reference is `&mut` if the first argument could be
    ATTRIBUTE_OPERATOR,  // ("+") on a trait's function; also "neg", "!", "[]" and "for"
    ATTRIBUTE_NEEDS,     // ("capability"); may repeat
    ATTRIBUTE_ASM,       // ("text", "constraints", values...) on a function with no body
    ATTRIBUTE_INTRINSIC, // ("llvm.name") on a function with no body
    ATTRIBUTE_BUILTIN,   // ("name") on a function with no body or a const with no value, in the stdlib only
} AttributeKind;

typedef struct {
    Name name;
    Span span;
    AstExprs args;
    AttributeKind kind; // resolved, with the count and kinds of its arguments checked; a bad attribute is dropped
    uint32_t builtin;   // resolved: the Builtin that an ATTRIBUTE_BUILTIN names
} AstAttribute;

typedef LIST(AstAttribute) AstAttributes;

// The first attribute of that kind, or NULL.
const AstAttribute *ast_attribute(AstAttributes attributes, AttributeKind kind);

// ---- Types

typedef enum {
    AST_TYPE_PATH,  // path; as a generic argument it may turn out to name a value
    AST_TYPE_REF,   // `&element`, `&mut element`
    AST_TYPE_SLICE, // `[element]`
    AST_TYPE_ARRAY, // `[element; value]`
    AST_TYPE_TUPLE, // members; none for `()`
    AST_TYPE_NEVER, // `!`
    AST_TYPE_INFER, // `_`
    AST_TYPE_VALUE, // a generic argument that is a literal, a negated literal or `{ block }`
} AstTypeKind;

struct AstType {
    AstTypeKind kind;
    Span span;
    uint16_t depth;
    bool is_mutable;
    AstPath *path;
    AstType *element;
    AstExpr *value;
    AstTypes members;
};

// ---- Patterns

typedef enum {
    AST_PATTERN_WILDCARD, // `_`
    AST_PATTERN_REST,     // `..` among a tuple's members
    AST_PATTERN_BINDING,  // `name`, `mut name`; resolution makes it a VALUE if it names a const, generic or variant
    AST_PATTERN_VALUE,    // value: a literal, a negated literal, or a path to a constant or unit variant
    AST_PATTERN_RANGE,    // `value..end`, `value..=end`; either may be NULL
    AST_PATTERN_TUPLE,    // `(members)`, or `path(members)`
    AST_PATTERN_STRUCT,   // `path { fields }`; the shorthand `x` arrives as `x: x`
    AST_PATTERN_OR,       // members; a name has the same symbol in each
} AstPatternKind;

typedef struct {
    Name name;
    Span span;
    AstPattern *pattern;
} AstFieldPattern;

struct AstPattern {
    AstPatternKind kind;
    Span span;
    uint16_t depth;
    bool is_mutable, is_inclusive, has_rest; // has_rest: a struct pattern ends in `..`
    Name name;
    const Symbol *symbol; // resolved: a binding's local
    AstExpr *value, *end;
    AstPath *path;
    AstPatterns members;
    LIST(AstFieldPattern) fields;
};

// ---- Expressions and statements

typedef enum {
    AST_INT,      // literal
    AST_FLOAT,    // literal
    AST_BOOL,     // literal: integer is 0 or 1
    AST_STRING,   // literal
    AST_PATH,     // path
    AST_UNARY,    // op, left
    AST_DEREF,    // `*left`
    AST_BORROW,   // `&left`, `&mut left`
    AST_BINARY,   // op, left, right
    AST_ASSIGN,   // left, right; op is OP_NONE for a plain `=`
    AST_CAST,     // `left as type`
    AST_RANGE,    // `left..right`, `left..=right`; either may be NULL
    AST_INDEX,    // `left[right]`
    AST_FIELD,    // `left.member`; a tuple's member is named by its digits
    AST_CALL,     // call: callee(args)
    AST_METHOD,   // call: callee.member(args), where callee is the receiver
    AST_LAUNCH,   // call: `launch(shape) callee(args)`, with 2 or 3 in shape
    AST_TUPLE,    // items; none for `()`. Plain parentheses leave no node
    AST_ARRAY,    // items
    AST_REPEAT,   // `[left; right]`
    AST_STRUCT,   // record
    AST_CLOSURE,  // closure
    AST_BLOCK,    // block
    AST_COMPTIME, // `comptime left`, where left is a block
    AST_IF,       // branch; `if let` arrives as a match
    AST_MATCH,    // match
    AST_WHILE,    // loop: head is the condition; `while let` arrives as a loop around a match
    AST_LOOP,     // loop
    AST_FOR,      // loop: `for pattern in head`
    AST_BREAK,    // jump
    AST_CONTINUE, // jump
    AST_RETURN,   // jump
    AST_LET,      // let: a statement; type and value may be NULL
    AST_CONST,    // let: a statement; pattern is a binding
    AST_SHARED,   // let: a statement; pattern is a binding, and there is no value
    AST_ERROR,    // names: those that a statement with a syntax error may have declared
} AstExprKind;

typedef struct {
    Name name;
    Span span;
    AstExpr *value; // the shorthand `x` arrives as `x: x`
} AstFieldValue;

typedef struct {
    AstPattern *pattern;
    AstExpr *guard, *body;
} AstArm;

typedef struct {
    Span span;
    AstPattern *pattern; // `self`, `&self` and `&mut self` arrive as a binding named `self` of type `Self`, `&Self`...
    AstType *type;       // NULL if a closure leaves it out
} AstParam;

typedef LIST(AstParam) AstParams;

typedef struct {
    AstParams params;
    AstType *result; // NULL if it is left out
    AstExpr *body;
    // Resolved: the locals from outside that it names, in order of first use; and the slots of its own.
    LIST(const Symbol *) captures;
    uint32_t first_slot, slot_count;
} AstClosure;

struct AstExpr {
    AstExprKind kind;
    Span span;
    uint16_t depth;
    union {
        struct {
            uint64_t integer;
            const char *text; // a float's digits without `_` or suffix; a string's bytes, unescaped, with no NUL inside
            bool has_suffix;
            Primitive suffix; // a numeric type; `1f32` is an AST_FLOAT
        } literal;
        AstPath *path;
        struct {
            Operator op;
            bool is_mutable, is_inclusive;
            AstExpr *left, *right;
            union {
                AstType *type;
                AstSegment *member;
            };
        };
        struct {
            AstExpr *callee;
            AstSegment *member;
            AstExprs args, shape;
        } call;
        AstExprs items;
        Names names;
        AstClosure *closure;
        struct {
            AstPath *path;
            LIST(AstFieldValue) fields;
            AstExpr *base; // `..base`
        } record;
        struct {
            AstExprs statements;
            AstExpr *result; // the last expression if no `;` follows it, a block-like one too
        } block;
        struct {
            AstExpr *condition, *then, *otherwise;
        } branch;
        struct {
            AstExpr *subject;
            LIST(AstArm) arms;
        } match;
        struct {
            AstAttributes attributes;
            Name label; // `'name:`, or NULL
            AstPattern *pattern;
            AstExpr *head, *body;
        } loop;
        struct {
            Name label;
            AstExpr *value;
            const AstExpr *loop; // resolved; NULL after an error
        } jump;
        struct {
            AstAttributes attributes;
            AstPattern *pattern;
            AstType *type;
            AstExpr *value;
        } let;
    };
};

// ---- Items

// By default, with `pub(crate)`, and with `pub`.
typedef enum { VISIBLE_IN_FILE, VISIBLE_IN_PACKAGE, VISIBLE_ANYWHERE } Visibility;

typedef struct {
    Name name;
    Span span;
    AstType *value_type; // `comptime N: value_type`; NULL for a type parameter
    AstPaths bounds;     // `T: A + B`
    AstType *fallback;   // `= default`, written as a generic argument
} AstGeneric;

typedef LIST(AstGeneric) AstGenerics;

typedef struct {
    Name name; // a positional field is named by its digits
    Span span;
    const char *doc;
    Visibility visibility;
    AstType *type;
} AstField;

typedef enum { SHAPE_UNIT, SHAPE_TUPLE, SHAPE_NAMED } VariantShape;

typedef struct {
    Name name;
    Span span;
    const char *doc;
    VariantShape shape;
    LIST(AstField) fields;
} AstVariant;

// `path`, `path as alias`, `path::*` or `path::{children}`. The path of a `*` inside braces has no segments.
typedef struct AstUse {
    Span span;
    AstSegments segments;
    Name alias;
    bool is_glob, is_group;
    LIST(struct AstUse *) children;
} AstUse;

typedef enum {
    ITEM_FUNCTION, // params, type (NULL for none), value (the body; NULL if declared only)
    ITEM_STRUCT,   // variants: exactly one, named as the struct
    ITEM_ENUM,     // variants
    ITEM_TRAIT,    // bounds (its supertraits), members
    ITEM_IMPL,     // `impl trait for type`, or with trait NULL `impl type`; members
    ITEM_CONST,    // type, value. A -D constant has no type, and is checked anew at each use, like a literal
    ITEM_ALIAS,    // `type name: bounds = type`; in a trait, type may be NULL
    ITEM_USE,      // use
    ITEM_EXPORT,   // `export name = value;`, where value is an AST_PATH
    ITEM_COMPTIME, // value: `comptime { ... }`, or a call such as `static_assert(...);`, run for its errors
    ITEM_CALLABLE, // made by the checker: the struct that a closure is, or a function that is used as a value
} AstItemKind;

typedef enum { FUNCTION_PLAIN, FUNCTION_KERNEL, FUNCTION_HOST } FunctionKind;

struct AstItem {
    AstItemKind kind;
    FunctionKind function_kind;
    Name name;
    Span span;       // of the name; of the header for an impl
    Span extent;     // from its first keyword after any `pub`, to its end
    const char *doc; // the `///` lines, joined by newlines, or NULL
    Visibility visibility;
    bool is_exported, has_self;
    AstAttributes attributes;
    AstGenerics generics;
    AstParams params;
    LIST(AstVariant) variants;
    AstItems members; // functions, consts and aliases
    AstPaths bounds;
    AstPath *trait;
    AstType *type;
    AstExpr *value;
    AstUse *use;

    // Resolved. Paths in `bounds`, a generic's `bounds` and `trait` name a trait, or have no symbol.
    const Module *module;
    const AstItem *parent; // a member's impl or trait
    uint32_t slot_count;   // locals declared anywhere in the item, parameters included
};
