// The order of name resolution. Resolving one module may load others, which then wait their turn.
#include "sema/resolve/resolver.h"

static void resolve_modules(Resolver *resolver) {
    Package *package = resolver->package;
    for (uint32_t i = 0; i < package->modules.count; i++) {
        resolver->module = package->modules.items[i];
        imports_finish(resolver, resolver->module->scope);
        resolve_module_items(resolver, resolver->module);
        definitions_resolve(resolver);
    }
    FOR_EACH (module, package->modules)
        imports_record(resolver, (*module)->scope);
}

static Resolver resolver_new(const ResolveOptions *options, SourceMap *sources, Diags *diags, Package *package) {
    Resolver resolver = {
        .options = options,
        .arena = sources->arena,
        .sources = sources,
        .diags = diags,
        .package = package,
        .syntax = {.arena = sources->arena, .diags = diags},
    };
    resolver.self_name = parse_name(&resolver.syntax, "self");
    resolver.self_type_name = parse_name(&resolver.syntax, "Self");
    resolver.std_name = parse_name(&resolver.syntax, "std");
    resolver.primitives = scope_of_primitives(&resolver);
    return resolver;
}

static Index *index_new(Resolver *resolver, const SourceFile *file) {
    uint32_t probe = resolver->options->probe;
    Index index = {resolver->arena, file, .probe = probe ? file->base + probe - 1 : 0};
    return arena_copy(resolver->arena, &index, sizeof index);
}

ResolveStatus resolve_package(const ResolveOptions *options, SourceMap *sources, Diags *diags, Package *package) {
    *package = (Package){0};
    uint32_t earlier_errors = diags->error_count;
    Resolver resolver = resolver_new(options, sources, diags, package);
    if (!definitions_parse(&resolver))
        return RESOLVE_BAD_DEFINITION;
    find_packages(&resolver);
    package->root = load_root(&resolver);
    if (!package->root)
        return RESOLVE_UNREADABLE_ROOT;
    if (!package->modules.count)
        return RESOLVE_SYNTAX_ERRORS;
    if (!load_prelude(&resolver))
        return RESOLVE_NO_STDLIB;
    if (options->wants_index)
        package->index = index_new(&resolver, package->root->file);
    resolve_modules(&resolver);
    if (diags->error_count > earlier_errors)
        return resolver.has_lost_much ? RESOLVE_SYNTAX_ERRORS : RESOLVE_ERRORS;
    warn_of_unused(&resolver); // after a misspelling, these would only repeat it
    return RESOLVE_OK;
}
