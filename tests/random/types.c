// The types of one file, and how a value of each is mixed into the hash. harness.rk does the same in the program.
#include "generator.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MAX_MEMBER_NAME = 32 };

static const Type scalars[SCALARS_END] = {
    {.kind = BOOL, .name = "bool", .width = 1},
    {.kind = UNSIGNED, .name = "u8", .width = 8},
    {.kind = UNSIGNED, .name = "u32", .width = 32},
    {.kind = UNSIGNED, .name = "u64", .width = 64},
    {.kind = SIGNED, .name = "i16", .width = 16},
    {.kind = UNSIGNED, .name = "u16", .width = 16},
    {.kind = UNSIGNED, .name = "usize", .width = 64},
    {.kind = SIGNED, .name = "i8", .width = 8},
    {.kind = SIGNED, .name = "i32", .width = 32},
    {.kind = SIGNED, .name = "i64", .width = 64},
    {.kind = SIGNED, .name = "isize", .width = 64},
    {.kind = FLOAT, .name = "f16", .width = 16, .digits = 11},
    {.kind = FLOAT, .name = "bf16", .width = 16, .digits = 8},
    {.kind = FLOAT, .name = "f32", .width = 32, .digits = 24},
    {.kind = FLOAT, .name = "f64", .width = 64, .digits = 53},
};

int below(Generator *g, int count) {
    return (int)random_between(&g->random, 0, count - 1);
}

bool one_in(Generator *g, int count) {
    return below(g, count) == 0;
}

void say(Generator *g, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (g->out)
        vfprintf(g->out, format, args);
    va_end(args);
}

const Type *type_between(Generator *g, int first, int end) {
    return &g->types->items[first + below(g, end - first)];
}

const Type *any_type(Generator *g) {
    return type_between(g, 0, one_in(g, 2) ? SCALARS_END : g->types->count);
}

const Type *any_integer(Generator *g) {
    return type_between(g, TYPE_U8, INTEGERS_END);
}

const Type *type_of_kind(Generator *g, Kind kind) {
    const Type *type = type_between(g, 0, g->types->count);
    while (type->kind != kind)
        type = type_between(g, 0, g->types->count);
    return type;
}

bool is_integer(const Type *type) {
    return type->kind == SIGNED || type->kind == UNSIGNED;
}

const Type *lane_of(const Type *type) {
    return type->kind == VECTOR ? type->members[0] : type;
}

int offset_of(const Type *type, int member) {
    int offset = 0;
    for (int i = 0; i < member; i++)
        offset += type->members[i]->cells;
    return offset;
}

bool contains(const Type *type, const Type *part) {
    for (int i = 0; type->kind != ENUM && i < type->count; i++)
        if (contains(type->members[i], part))
            return true;
    return type == part;
}

uint64_t mixed(uint64_t hash, uint64_t bits) {
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

uint64_t mixed_value(uint64_t hash, const Type *type, const Cell *cells) {
    if (type->kind < VECTOR)
        return mixed(hash, type->kind == FLOAT && isnan(cells->real) ? 1 : cells->bits);
    if (type->kind == ENUM)
        return cells->bits ? mixed_value(mixed(hash, cells->bits), type->members[cells->bits], cells + 1)
                           : mixed(hash, 0);
    for (int i = 0; i < type->count; i++)
        hash = mixed_value(hash, type->members[i], cells + offset_of(type, i));
    return hash;
}

static const Type *member_type(Generator *g, int count) {
    const Type *type = any_type(g);
    while (type->cells * count > MAX_CELLS || strlen(type->name) > MAX_MEMBER_NAME)
        type = any_type(g);
    return type;
}

static void declare_struct(Generator *g, const Type *type) {
    say(g, "struct %s {", type->name);
    for (int i = 0; i < type->count; i++)
        say(g, " m%d: %s,", i, type->members[i]->name);
    say(g, " }\nimpl Mix for %s { fn mix_into(self, h: &mut u64) {", type->name);
    for (int i = 0; i < type->count; i++)
        say(g, " mix(h, self.m%d);", i);
    say(g, " } }\n");
}

static void declare_enum(Generator *g, const Type *type) {
    say(g, "enum %s { V0,", type->name);
    for (int i = 1; i < type->count; i++)
        say(g, " V%d(%s),", i, type->members[i]->name);
    say(g, " }\nimpl Mix for %s { fn mix_into(self, h: &mut u64) { match self { Self::V0 => mix(h, 0),", type->name);
    for (int i = 1; i < type->count; i++)
        say(g, " Self::V%d(x) => mix(h, (%d, x)),", i, i);
    say(g, " } } }\n");
}

// Its members are earlier types.
static Type compound(Generator *g, Kind kind) {
    Type type = {.kind = kind, .count = kind == TUPLE ? 2 : kind == VECTOR ? 2 << below(g, 2) : 2 + below(g, 3)};
    const Type *first = kind == VECTOR ? type_between(g, 0, SCALARS_END) : member_type(g, type.count);
    for (int i = 0; i < type.count; i++) {
        type.members[i] = kind <= ARRAY ? first : member_type(g, type.count);
        if (kind != ENUM)
            type.cells += type.members[i]->cells;
        else if (type.cells <= type.members[i]->cells)
            type.cells = type.members[i]->cells + 1;
    }
    if (kind == VECTOR)
        snprintf(type.name, NAME_BYTES, "Vector::<%.32s, %d>", first->name, type.count);
    else if (kind == ARRAY)
        snprintf(type.name, NAME_BYTES, "[%.32s; %d]", first->name, type.count);
    else if (kind == TUPLE)
        snprintf(type.name, NAME_BYTES, "(%.32s, %.32s)", type.members[0]->name, type.members[1]->name);
    else
        snprintf(type.name, NAME_BYTES, "T%d", g->types->count);
    return type;
}

void declare_types(Generator *g, Types *types) {
    static const Kind kinds[] = {VECTOR, ARRAY, VECTOR, TUPLE, STRUCT, VECTOR, ENUM};
    g->types = types;
    for (types->count = 0; types->count < SCALARS_END; types->count++) {
        types->items[types->count] = scalars[types->count];
        types->items[types->count].cells = 1;
    }
    for (; types->count < MAX_TYPES; types->count++) {
        Type *type = &types->items[types->count];
        *type = compound(g, kinds[(types->count - SCALARS_END) % LENGTH(kinds)]);
        if (type->kind == STRUCT)
            declare_struct(g, type);
        else if (type->kind == ENUM)
            declare_enum(g, type);
    }
}
