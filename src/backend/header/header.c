// Writes the header: a prototype for each export, after the types that they need.
//
// One header serves every target. An export is the same on two targets if a header for it alone would be.
#include "backend/header/header.h"
#include "backend/header/writer.h"
#include "backend/object/c_abi.h"

#include <inttypes.h>
#include <string.h>

enum { LINE_WIDTH = 100 };

typedef LIST(const char *) Parameters;

static void add_parameter(HeaderWriter *writer, Parameters *list, CScope *scope, const Type *type, const char *name) {
    Arena *arena = writer->arena;
    const Fields *optional = c_abi_nullable(type);
    type = optional ? optional->items[0].type : type;
    const char *declaration = ctype_declare(writer, type, name);
    if (type_is_tensor(type))
        declaration =
            arena_format(arena, "const ruda_tensor *%s /* of %s */", name, type_text(arena, type->element->element));
    list_push(arena, list, optional ? arena_format(arena, "%s /* or NULL */", declaration) : declaration);
    if (type_is_slice(type))
        list_push(arena, list,
                  arena_format(arena, "size_t %s", cname_take(arena, scope, arena_format(arena, "%s_len", name))));
}

// The user's names are taken first, so that it is ours that give way.
static Parameters parameters_of(HeaderWriter *writer, const Function *function) {
    Arena *arena = writer->arena;
    CScope scope = {.outer = &writer->globals};
    const char **names = NEW_ARRAY(arena, const char *, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) {
        Name name = function->locals.items[i]->name;
        names[i] = cname_take(arena, &scope, name ? name : arena_format(arena, "arg%u", i));
    }
    Parameters list = {0};
    list_push(arena, &list, arena_format(arena, "ruda_stream *%s", cname_take(arena, &scope, "stream")));
    if (function->kind == FUNCTION_KERNEL)
        list_push(arena, &list, arena_format(arena, "ruda_grid %s", cname_take(arena, &scope, "grid")));
    for (uint32_t i = 0; i < function->param_count; i++)
        if (function->locals.items[i]->type->size)
            add_parameter(writer, &list, &scope, function->locals.items[i]->type, names[i]);
    return list;
}

static const char *stub_name(const HeaderWriter *writer, const Export *export) {
    return arena_format(writer->arena, "%s_%s", writer->prefix, export->name);
}

static void add_prototype(HeaderWriter *writer, CText *text, const Export *export) {
    Arena *arena = writer->arena;
    parameters_of(writer, export->function); // names its types, which no parameter may then hide
    Parameters parameters = parameters_of(writer, export->function);
    ctext_add_comment(arena, text, "", export->doc);
    size_t line_start = text->count;
    ctext_add(arena, text, "ruda_status %s(%s", stub_name(writer, export), parameters.items[0]);
    for (uint32_t i = 1; i < parameters.count; i++) {
        bool fits = text->count - line_start + strlen(parameters.items[i]) < LINE_WIDTH;
        line_start = fits ? line_start : text->count;
        ctext_add(arena, text, ",%s%s", fits ? " " : "\n    ", parameters.items[i]);
    }
    ctext_add(arena, text, ");\n\n");
}

// `blank` is a writer that has written nothing.
static const char *declarations(const HeaderWriter *blank, const Export *exports, uint32_t count) {
    HeaderWriter writer = *blank;
    for (uint32_t i = 0; i < count; i++)
        cname_take(writer.arena, &writer.globals, stub_name(&writer, &exports[i]));
    CText prototypes = {0};
    for (uint32_t i = 0; i < count; i++)
        add_prototype(&writer, &prototypes, &exports[i]);
    ctype_define_all(&writer);
    return arena_format(writer.arena, "%s%s", ctext_string(&writer.definitions), ctext_string(&prototypes));
}

static const char *describe(Arena *arena, const TargetFacts *target) {
    return arena_format(arena, "`%s` (planes of %u)", target->name, target->plane_dim);
}

static void check_export(const HeaderWriter *blank, const Program *const *programs, size_t count, uint32_t index,
                         Diags *diags) {
    const Export *export = &programs[0]->exports.items[index];
    if (cname_is_reserved(stub_name(blank, export))) {
        diag_error(diags, export->span, "the stub of `%s` would be called `%s`, which C or C++ reserves", export->name,
                   stub_name(blank, export));
        diag_note(diags, export->span, "rename the export or its file, or use --prefix");
    }
    const char *first = count > 1 ? declarations(blank, export, 1) : NULL;
    for (size_t i = 1; i < count; i++) {
        if (strcmp(first, declarations(blank, &programs[i]->exports.items[index], 1)) == 0)
            continue;
        diag_error(diags, export->span, "the parameters of the export `%s` differ between the targets %s and %s",
                   export->name, describe(diags->arena, programs[0]->target),
                   describe(diags->arena, programs[i]->target));
        diag_note(diags, export->span,
                  "one C header serves every target, so no type in an exported signature may "
                  "depend on `TARGET` or `PLANE_DIM`");
        return;
    }
}

void header_check(const Package *package, const Program *const *programs, size_t count, const char *prefix,
                  Diags *diags) {
    const HeaderWriter blank = {.arena = diags->arena, .root = package->root, .prefix = prefix};
    for (uint32_t i = 0; i < programs[0]->exports.count; i++)
        check_export(&blank, programs, count, i, diags);
}

const char *header_text(Arena *arena, const Package *package, const Program *program, const char *prefix) {
    const HeaderWriter blank = {.arena = arena, .root = package->root, .prefix = prefix};
    const char *body = declarations(&blank, program->exports.items, program->exports.count);
    const char *guard = arena_format(arena, "RUDA_HEADER_%016" PRIX64, text_id(body));
    CText text = {0};
    ctext_add(arena, &text, HEADER_BANNER);
    ctext_add_comment(arena, &text, "", package->root->doc);
    ctext_add(arena, &text, "#ifndef %s\n#define %s\n\n", guard, guard);
    ctext_add(arena, &text, "#include <ruda/runtime.h>\n#include <stdbool.h>\n\n");
    ctext_add(arena, &text, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s", body);
    ctext_add(arena, &text, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return text.items;
}
