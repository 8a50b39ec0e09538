// The C form of each type in an exported signature.
//
// Whatever is not a scalar or a pointer is a struct, and its size and offsets are asserted. A definition is guarded by
// a hash of itself: two headers may both hold it, and two that disagree about it do not compile together.
#include "backend/header/writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// ---- Names

static const char *const scalar_names[PRIMITIVE_COUNT] = {
    [PRIMITIVE_BOOL] = "bool",     [PRIMITIVE_I8] = "int8_t",     [PRIMITIVE_I16] = "int16_t",
    [PRIMITIVE_I32] = "int32_t",   [PRIMITIVE_I64] = "int64_t",   [PRIMITIVE_ISIZE] = "ptrdiff_t",
    [PRIMITIVE_U8] = "uint8_t",    [PRIMITIVE_U16] = "uint16_t",  [PRIMITIVE_U32] = "uint32_t",
    [PRIMITIVE_U64] = "uint64_t",  [PRIMITIVE_USIZE] = "size_t",  [PRIMITIVE_F16] = "uint16_t",
    [PRIMITIVE_F32] = "float",     [PRIMITIVE_BF16] = "uint16_t", [PRIMITIVE_F64] = "double",
    [PRIMITIVE_E4M3] = "uint8_t",  [PRIMITIVE_E5M2] = "uint8_t",  [PRIMITIVE_E2M3] = "uint8_t",
    [PRIMITIVE_E3M2] = "uint8_t",  [PRIMITIVE_E2M1] = "uint8_t",  [PRIMITIVE_E2M1X2] = "uint8_t",
    [PRIMITIVE_UE8M0] = "uint8_t",
};

// The name of a type that needs no definition, or NULL.
static const char *basic_name(const Type *type) {
    if (type->size == 0)
        return "void";
    if (type->kind == TYPE_BOOL)
        return "bool";
    if (type->kind == TYPE_ATOMIC)
        return basic_name(type->element);
    if (type_is_tensor(type))
        return "ruda_tensor_arg";
    return type_is_scalar(type) ? scalar_names[type->primitive] : NULL;
}

static bool is_pointer(const Type *type) {
    return type->kind == TYPE_REF && !type_is_slice(type) && !type_is_tensor(type);
}

// `-1.5` is `m1_5`, and `Mode::Scale(2)` is `Mode_Scale_2`.
static const char *mangle_text(Arena *arena, const char *text) {
    CText mangled = {0};
    bool is_parted = false;
    for (const char *c = text; *c; c++) {
        bool is_kept = isalnum((unsigned char)*c) || *c == '-';
        if (is_kept)
            ctext_add(arena, &mangled, "%s%c", is_parted && mangled.count ? "_" : "", *c == '-' ? 'm' : *c);
        is_parted = !is_kept;
    }
    return ctext_string(&mangled);
}

static const char *mangle(HeaderWriter *writer, const Type *type);

static const char *mangle_args(HeaderWriter *writer, const char *head, Types args) {
    FOR_EACH (arg, args)
        head = arena_format(writer->arena, "%s_%s", head, mangle(writer, *arg));
    return head;
}

static const char *mangle_item(HeaderWriter *writer, const Type *type) {
    const Module *module = type->item->module;
    const char *prefix = module == writer->root ? writer->prefix : header_prefix(writer->arena, module->stem);
    return mangle_args(writer, arena_format(writer->arena, "%s_%s", prefix, type->item->name), type->args);
}

static const char *mangle(HeaderWriter *writer, const Type *type) {
    Arena *arena = writer->arena;
    switch (type->kind) {
    case TYPE_STRUCT:
    case TYPE_ENUM:
        return mangle_item(writer, type);
    case TYPE_TUPLE:
        return mangle_args(writer, arena_format(arena, "tuple%u", type->args.count), type->args);
    case TYPE_VECTOR:
        return arena_format(arena, "%sx%" PRIu64, mangle(writer, type->element), type->length);
    case TYPE_ARRAY:
        return arena_format(arena, "array%" PRIu64 "_%s", type->length, mangle(writer, type->element));
    case TYPE_REF:
        return arena_format(arena, "%s_%s", type->is_mutable ? "mut" : "ref", mangle(writer, type->element));
    case TYPE_SLICE:
        return arena_format(arena, "slice_%s", mangle(writer, type->element));
    case TYPE_TENSOR:
        return arena_format(arena, "tensor_%s", mangle(writer, type->element));
    default:
        return mangle_text(arena, type_text(arena, type));
    }
}

static CStruct *struct_of(HeaderWriter *writer, const Type *type) {
    if (type->kind == TYPE_ATOMIC)
        type = type->element;
    void **known = map_slot_at(writer->arena, &writer->struct_of_type, type);
    if (*known)
        return *known;
    bool is_named = type->kind == TYPE_STRUCT || type->kind == TYPE_ENUM;
    const char *wanted = arena_format(writer->arena, "%s%s", is_named ? "" : "ruda_", mangle(writer, type));
    CStruct *made = NEW(writer->arena, CStruct);
    *made = (CStruct){.type = type, .name = cname_take(writer->arena, &writer->globals, wanted)};
    list_push(writer->arena, &writer->structs, made);
    *known = made;
    return made;
}

// ---- Declarations

void ctype_mention(HeaderWriter *writer, const Type *type) {
    if (is_pointer(type) || type_is_tensor(type))
        ctype_mention(writer, type_referent(type));
    else if (!basic_name(type))
        struct_of(writer, type);
}

// `keyword` is "struct " within a definition, where a pointer may come before the struct that it points to.
static const char *declare_pointer(HeaderWriter *writer, const Type *reference, const char *keyword, const char *name);

static const char *declare_value(HeaderWriter *writer, const Type *type, const char *keyword, const char *qualifier,
                                 const char *name) {
    if (is_pointer(type))
        return declare_pointer(writer, type, keyword, arena_format(writer->arena, "%s%s", qualifier, name));
    ctype_mention(writer, type);
    if (basic_name(type))
        return arena_format(writer->arena, "%s%s %s", qualifier, basic_name(type), name);
    return arena_format(writer->arena, "%s%s%s %s", qualifier, keyword, struct_of(writer, type)->name, name);
}

static const char *declare_pointer(HeaderWriter *writer, const Type *reference, const char *keyword, const char *name) {
    const char *qualifier = reference->is_mutable ? "" : "const ";
    return declare_value(writer, type_referent(reference), keyword, qualifier,
                         arena_format(writer->arena, "*%s", name));
}

const char *ctype_declare(HeaderWriter *writer, const Type *type, const char *name) {
    return type_is_slice(type) ? declare_pointer(writer, type, "", name) : declare_value(writer, type, "", "", name);
}

// ---- Definitions

// The members of one struct, or of one variant within it.
typedef struct {
    HeaderWriter *writer;
    const char *struct_name;
    const char *path; // from the struct to these members: "" or "as.Variant."
    const char *indent;
    CText *body, *checks;
} Members;

static void define(HeaderWriter *writer, CStruct *made);

static const char *aligned(Arena *arena, uint64_t align) {
    return align > 1 ? arena_format(arena, " __attribute__((aligned(%" PRIu64 ")))", align) : "";
}

static const char *declare_member(HeaderWriter *writer, const Type *type, const char *name) {
    if (type->kind == TYPE_ARRAY)
        return declare_member(writer, type->element,
                              arena_format(writer->arena, "%s[%" PRIu64 "]", name, type->length));
    if (!is_pointer(type) && !basic_name(type))
        define(writer, struct_of(writer, type));
    return declare_value(writer, type, "struct ", "", name);
}

static void add_member(const Members *members, const char *declaration, const char *name, uint64_t offset) {
    Arena *arena = members->writer->arena;
    ctext_add(arena, members->body, "%s%s;\n", members->indent, declaration);
    ctext_add(arena, members->checks, "\n    && offsetof(%s, %s%s) == %" PRIu64, members->struct_name, members->path,
              name, offset);
}

static void add_slice(const Members *members, const Field *field, const char *name, const char *length) {
    add_member(members, declare_pointer(members->writer, field->type, "struct ", name), name, field->offset);
    add_member(members, arena_format(members->writer->arena, "size_t %s", length), length,
               field->offset + sizeof(void *));
}

// `written` is the variant as the user wrote it; a tuple has none. A field of no size is left out, but its alignment
// passes to the next.
static void add_fields(const Members *members, Fields fields, const AstVariant *written) {
    Arena *arena = members->writer->arena;
    CScope scope = {0};
    const char **names = NEW_ARRAY(arena, const char *, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        names[i] = cname_take(arena, &scope, fields.items[i].name);
    uint64_t align = 1;
    for (uint32_t i = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        if (field->type->size == 0) {
            align = field->type->align > align ? field->type->align : align;
            continue;
        }
        ctext_add_comment(arena, members->body, members->indent, written ? written->fields.items[i].doc : NULL);
        if (type_is_slice(field->type)) {
            add_slice(members, field, names[i], cname_take(arena, &scope, arena_format(arena, "%s_len", names[i])));
        } else {
            const char *declaration = declare_member(members->writer, field->type, names[i]);
            add_member(members, arena_format(arena, "%s%s", declaration, aligned(arena, align)), names[i],
                       field->offset);
        }
        align = 1;
    }
}

static bool has_payload(Fields fields) {
    FOR_EACH (field, fields)
        if (field->type->size)
            return true;
    return false;
}

static void add_variants(const Members *members, const Type *type) {
    Arena *arena = members->writer->arena;
    CText variants = {0};
    CScope scope = {0};
    for (uint32_t i = 0; i < type->variants.count; i++) {
        if (!has_payload(type->variants.items[i]))
            continue;
        const AstVariant *written = &type->item->variants.items[i];
        const char *name = cname_take(arena, &scope, written->name);
        Members variant = *members;
        variant.path = arena_format(arena, "as.%s.", name);
        variant.indent = "            ";
        variant.body = &variants;
        ctext_add(arena, &variants, "        struct {\n");
        add_fields(&variant, type->variants.items[i], written);
        ctext_add(arena, &variants, "        } %s;\n", name);
    }
    add_member(members, "uint32_t tag", "tag", 0);
    if (variants.count)
        ctext_add(arena, members->body, "    union {\n%s    } as;\n", variants.items);
}

static void add_members(const Members *members, const Type *type) {
    HeaderWriter *writer = members->writer;
    if (type->kind == TYPE_ENUM) {
        add_variants(members, type);
    } else if (type->kind == TYPE_STRUCT || type->kind == TYPE_TUPLE) {
        add_fields(members, type->variants.items[0], type->item ? type->item->variants.items : NULL);
    } else if (type_is_slice(type)) {
        add_slice(members, &(Field){.type = type}, "data", "len");
    } else {
        const char *lanes = arena_format(writer->arena, "lanes[%" PRIu64 "]", type->length);
        add_member(members, declare_member(writer, type->element, lanes), "lanes", 0);
    }
}

// Whether C would align the struct less strictly than rudac does.
static bool needs_alignment(const Type *type) {
    FOR_EACH (variant, type->variants)
        FOR_EACH (field, *variant)
            if (field->type->size == 0 && field->type->align == type->align)
                return true;
    return type->kind == TYPE_VECTOR;
}

static void add_tags(HeaderWriter *writer, CText *text, const CStruct *made) {
    Arena *arena = writer->arena;
    const AstItem *item = made->type->item;
    ctext_add(arena, text, "enum {\n");
    for (uint32_t i = 0; i < item->variants.count; i++) {
        const AstVariant *variant = &item->variants.items[i];
        const char *name = cname_take(arena, &writer->globals, arena_format(arena, "%s_%s", made->name, variant->name));
        ctext_add_comment(arena, text, "    ", variant->doc);
        ctext_add(arena, text, "    %s = %u,\n", name, i);
    }
    ctext_add(arena, text, "};\n");
}

static void define(HeaderWriter *writer, CStruct *made) {
    if (made->is_defined)
        return;
    made->is_defined = true;
    Arena *arena = writer->arena;
    const Type *type = made->type;
    CText body = {0}, checks = {0}, text = {0};
    add_members(&(Members){writer, made->name, "", "    ", &body, &checks}, type);

    ctext_add_comment(arena, &text, "", type->item ? type->item->doc : NULL);
    ctext_add(arena, &text, "typedef struct%s %s {\n%s} %s;\n", aligned(arena, needs_alignment(type) ? type->align : 1),
              made->name, body.items, made->name);
    if (type->kind == TYPE_ENUM && type->variants.count)
        add_tags(writer, &text, made);
    const char *check = cname_take(arena, &writer->globals, arena_format(arena, "%s_layout_check", made->name));
    ctext_add(arena, &text, "typedef char %s[sizeof(%s) == %" PRIu64 "%s ? 1 : -1];\n", check, made->name, type->size,
              checks.items);

    const char *guard = arena_format(arena, "RUDA_TYPE_%016" PRIX64, text_id(text.items));
    ctext_add(arena, &writer->definitions, "#ifndef %s\n#define %s\n%s#endif\n\n", guard, guard, text.items);
}

void ctype_define_all(HeaderWriter *writer) {
    for (uint32_t i = 0; i < writer->structs.count; i++) // the list grows meanwhile
        define(writer, writer->structs.items[i]);
}
