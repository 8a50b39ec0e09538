// Attributes: one row each, saying where it may stand and what it takes.
#include "sema/builtin.h"
#include "sema/resolve/resolver.h"
#include "sema/target.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned places;
    const char *place_text;
    // One letter an argument: a `s`tring, a `c`onstant, a `p`arameter; a last `i` is an optional integer literal,
    // a last `?` an optional constant, and a last `*` any number of constants.
    const char *args;
    const char *form;
    bool may_repeat;
} AttributeInfo;

static const AttributeInfo table[] = {
    [ATTRIBUTE_UNROLL] = {"unroll", ON_FOR, "a `for` loop", "?", "(condition)", false},
    [ATTRIBUTE_NO_UNROLL] = {"no_unroll", ON_LOOP, "a loop", "", "", false},
    [ATTRIBUTE_ALIGN] = {"align", ON_SHARED, "a `shared` declaration", "c", "(bytes)", false},
    [ATTRIBUTE_UNCHECKED] = {"unchecked", ON_FUNCTION, "a function", "", "", false},
    [ATTRIBUTE_FAST_MATH] = {"fast_math", ON_FUNCTION, "a function", "", "", false},
    [ATTRIBUTE_INHERIT_FAST_MATH] = {"inherit_fast_math", ON_FUNCTION, "a function", "", "", false},
    [ATTRIBUTE_IN_PLACE] = {"in_place", ON_FUNCTION, "a function", "pp", "(parameter, parameter)", true},
    [ATTRIBUTE_UNITS] = {"units", ON_KERNEL, "a kernel", "c", "(count)", false},
    [ATTRIBUTE_CLUSTER] = {"cluster", ON_KERNEL, "a kernel", "ccc", "(x, y, z)", false},
    [ATTRIBUTE_MIN_RUDAS] = {"min_rudas", ON_KERNEL, "a kernel", "c", "(count)", false},
    [ATTRIBUTE_NO_LANES] = {"no_lanes", ON_KERNEL, "a kernel", "", "", false},
    [ATTRIBUTE_KEEPS_MUT] = {"keeps_mut", ON_FUNCTION, "a function", "", "", false},
    [ATTRIBUTE_OPERATOR] = {"operator", ON_TRAIT_FUNCTION, "a function of a trait", "s", "(\"+\")", false},
    [ATTRIBUTE_NEEDS] = {"needs", ON_FUNCTION, "a function", "s", "(\"capability\")", true},
    [ATTRIBUTE_ASM] = {"asm", ON_BODYLESS_FUNCTION, "a function with no body", "cc*",
                       "(\"text\", \"constraints\", ...)", false},
    [ATTRIBUTE_INTRINSIC] = {"intrinsic", ON_BODYLESS_FUNCTION, "a function with no body", "s", "(\"llvm.name\")",
                             false},
    [ATTRIBUTE_BUILTIN] = {"builtin", ON_BODYLESS_FUNCTION | ON_VALUELESS_CONST,
                           "a function with no body or a constant with no value", "si", "(\"name\")", false},
};

static bool find_kind(const char *name, AttributeKind *kind) {
    for (unsigned i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(table[i].name, name) == 0) {
            *kind = (AttributeKind)i;
            return true;
        }
    }
    return false;
}

static void report_unknown(Resolver *resolver, const AstAttribute *attribute) {
    Suggestion suggestion = {.wanted = attribute->name};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        suggestion_offer(&suggestion, table[i].name);
    const char *advice = suggestion_text(resolver->arena, &suggestion);
    if (strcmp(attribute->name, "derive") == 0)
        advice = "; every value copies, and operators such as `==` come from an `impl`";
    else if (strcmp(attribute->name, "cfg") == 0)
        advice = "; an `if` on `TARGET` or on a -D constant keeps only one arm";
    else if (strcmp(attribute->name, "inline") == 0)
        advice = "; the compiler decides what to inline";
    diag_error(resolver->diags, attribute->span, "unknown attribute `%s`%s", attribute->name, advice);
}

static bool has_right_form(const AstAttribute *attribute, const char *letters) {
    FOR_EACH (arg, attribute->args) {
        if (*letters == '*')
            return true;
        char letter = *letters++;
        AstExprKind kind = (*arg)->kind;
        if (letter != 'c' && letter != '?' && !(letter == 's' && kind == AST_STRING) &&
            !(letter == 'p' && kind == AST_PATH) && !(letter == 'i' && kind == AST_INT))
            return false;
    }
    return *letters == '\0' || *letters == 'i' || *letters == '?' || *letters == '*';
}

static bool check_parameters(Resolver *resolver, const AstAttribute *attribute) {
    FOR_EACH (arg, attribute->args) {
        const AstPath *path = (*arg)->path;
        if (path->symbol ? path->symbol->kind != SYMBOL_LOCAL : path->self_type != NULL)
            diag_error(resolver->diags, path->span, "expected a parameter of `%s`", resolver->item->name);
        if (!path->symbol || path->symbol->kind != SYMBOL_LOCAL)
            return false;
    }
    return true;
}

static bool check_operator(Resolver *resolver, const AstExpr *name) {
    static const char *const others[] = {"neg", "!", "[]", "for", "for.len", "for.at"};
    for (Operator op = OP_ADD; op <= OP_GE; op++)
        if (strcmp(name->literal.text, operator_text(op)) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(name->literal.text, others[i]) == 0)
            return true;
    diag_error(resolver->diags, name->span, "`%s` is not an operator that a trait can define", name->literal.text);
    return false;
}

static bool check_builtin(Resolver *resolver, AstAttribute *attribute) {
    const AstExpr *name = attribute->args.items[0];
    Builtin builtin;
    if (!resolver->module->file->is_stdlib) {
        diag_error(resolver->diags, attribute->span, "only the standard library can use `#[builtin]`");
        return false;
    }
    if (builtin_find(name->literal.text, &builtin)) {
        attribute->builtin = builtin;
        return true;
    }
    Suggestion suggestion = {.wanted = name->literal.text};
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        suggestion_offer(&suggestion, builtin_table[i].name);
    diag_error(resolver->diags, name->span, "there is no built-in `%s`%s", name->literal.text,
               suggestion_text(resolver->arena, &suggestion));
    return false;
}

static bool check_args(Resolver *resolver, AstAttribute *attribute) {
    FOR_EACH (arg, attribute->args)
        resolve_constant(resolver, *arg, "an attribute");
    switch (attribute->kind) {
    case ATTRIBUTE_IN_PLACE:
        return check_parameters(resolver, attribute);
    case ATTRIBUTE_OPERATOR:
        return check_operator(resolver, attribute->args.items[0]);
    case ATTRIBUTE_NEEDS:
        return check_capability(resolver->diags, attribute->args.items[0]->span,
                                attribute->args.items[0]->literal.text);
    case ATTRIBUTE_BUILTIN:
        return check_builtin(resolver, attribute);
    default:
        return true;
    }
}

static bool check(Resolver *resolver, AstAttribute *attribute, unsigned places, AstAttributes earlier) {
    if (!find_kind(attribute->name, &attribute->kind)) {
        report_unknown(resolver, attribute);
        return false;
    }
    const AttributeInfo *info = &table[attribute->kind];
    if (!(info->places & places))
        diag_error(resolver->diags, attribute->span, "`#[%s]` belongs on %s", info->name, info->place_text);
    else if (!has_right_form(attribute, info->args))
        diag_error(resolver->diags, attribute->span, "this attribute is written `#[%s%s]`", info->name, info->form);
    else if (!info->may_repeat && ast_attribute(earlier, attribute->kind))
        diag_error(resolver->diags, attribute->span, "`#[%s]` is given twice", info->name);
    else
        return check_args(resolver, attribute);
    return false;
}

void resolve_attributes(Resolver *resolver, AstAttributes *attributes, unsigned places) {
    AstAttributes written = *attributes;
    attributes->count = 0;
    FOR_EACH (attribute, written)
        if (check(resolver, attribute, places, *attributes))
            attributes->items[attributes->count++] = *attribute;
}
