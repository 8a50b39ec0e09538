// What the parts of the header writer share: header.c has the stubs, types.c their types, and text.c
// makes users' names and comments safe for C99 and C++11.
#pragma once

#include "backend/header/header.h"
#include "support/map.h"

// A growing string. `items` is NULL while it is empty.
typedef LIST(char) CText;

void ctext_add(Arena *arena, CText *text, const char *format, ...) __attribute__((format(printf, 3, 4)));
const char *ctext_string(const CText *text);

// Adds `doc` as a comment, unless it is NULL.
void ctext_add_comment(Arena *arena, CText *text, const char *indent, const char *doc);

// The names in use in one C scope.
typedef struct CScope {
    const struct CScope *outer;
    Map names;
} CScope;

// Whether C, C++, or a header that is likely to be included, has a use of its own for `name`.
bool cname_is_reserved(const char *name);

// Takes `wanted` if it is free, and otherwise a name much like it.
const char *cname_take(Arena *arena, CScope *scope, const char *wanted);

// A type that is a struct in C.
typedef struct {
    const Type *type;
    const char *name;
    bool is_defined;
} CStruct;

typedef struct {
    Arena *arena;
    const Module *root;
    const char *prefix;
    CScope globals;
    LIST(CStruct *) structs; // in order of first mention
    Map struct_of_type;
    CText definitions;
} HeaderWriter;

// Declares `name` as a parameter that holds one value. For a slice, it declares only the pointer.
const char *ctype_declare(HeaderWriter *writer, const Type *type, const char *name);

// Names the struct that `type` is in C, if it is one, and has it defined.
void ctype_mention(HeaderWriter *writer, const Type *type);

// Adds every struct mentioned so far to `definitions`.
void ctype_define_all(HeaderWriter *writer);
