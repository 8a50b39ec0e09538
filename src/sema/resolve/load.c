// Finding the files of modules, and parsing them.
//
// `a::b` is the file a/b.rk. The module `a` is then a.rk, or the bare folder if there is no such file. A file is known
// by its real path, so it is one module however it is reached.
#include "sema/resolve/resolver.h"
#include "support/source_load.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char extension[] = ".rk";

static bool has_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0;
}

static char *without_extension(Resolver *resolver, const char *path) {
    size_t size = strlen(path) - (has_extension(path) ? strlen(extension) : 0);
    return arena_format(resolver->arena, "%.*s", (int)size, path);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// The current folder is "", which keeps `./` out of diagnostics.
static const char *join(Resolver *resolver, const char *folder, const char *name) {
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    return arena_format(resolver->arena, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

// A pipe has no real path, and is known by the one given.
static const char *real_path(Resolver *resolver, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? arena_format(resolver->arena, "%s", real) : path;
}

// The name of the module at this real path if it lies in the stdlib, or NULL.
static const char *name_in_stdlib(Resolver *resolver, const char *real) {
    const char *folder = join(resolver, real_path(resolver, resolver->options->stdlib_dir), "");
    if (strncmp(real, folder, strlen(folder)) != 0)
        return NULL;
    const char *name = "std";
    char *rest = without_extension(resolver, real + strlen(folder));
    for (const char *part = strsep(&rest, "/"); part; part = strsep(&rest, "/"))
        name = arena_format(resolver->arena, "%s::%s", name, part);
    return name;
}

static const char *path_in_stdlib(Resolver *resolver, const char *name) {
    char *path = arena_format(resolver->arena, "%s%s", name, extension);
    for (char *colons = strstr(path, "::"); colons; colons = strstr(colons, "::")) {
        *colons = '/';
        memmove(colons + 1, colons + 2, strlen(colons + 1));
    }
    return path;
}

// ---- Packages

static const char *real_folder(Resolver *resolver, const char *path) {
    return join(resolver, real_path(resolver, *path ? path : "."), "");
}

// The stdlib's folder if that holds the path, and else the innermost that does. NULL if none does.
static const char *package_holding(const Resolver *resolver, const char *real) {
    const char *found = NULL;
    FOR_EACH (folder, resolver->packages) {
        bool is_better = !found || (found != resolver->packages.items[0] && strlen(*folder) > strlen(found));
        if (is_better && strncmp(real, *folder, strlen(*folder)) == 0)
            found = *folder;
    }
    return found;
}

// A symbolic link may lead out of every package. The file then belongs where the link is.
static const char *package_of(Resolver *resolver, const char *path) {
    const char *package = package_holding(resolver, real_path(resolver, path));
    const char *folder = arena_format(resolver->arena, "%.*s", (int)(base_name(path) - path), path);
    package = package ? package : package_holding(resolver, real_folder(resolver, folder));
    return package ? package : real_folder(resolver, folder);
}

void find_packages(Resolver *resolver) {
    const ResolveOptions *options = resolver->options;
    list_push(resolver->arena, &resolver->packages, real_folder(resolver, options->stdlib_dir));
    FOR_EACH (folder, options->include_dirs)
        list_push(resolver->arena, &resolver->packages, real_folder(resolver, *folder));
    list_push(resolver->arena, &resolver->packages, package_of(resolver, options->root_path));
}

bool module_can_use(const Module *viewer, const Module *owner, Visibility visibility) {
    if (visibility == VISIBLE_ANYWHERE || viewer == owner)
        return true;
    return visibility == VISIBLE_IN_PACKAGE && viewer &&
           (viewer->sees_internals || strcmp(viewer->package, owner->package) == 0);
}

// ---- Modules

static Module *module_new(Resolver *resolver, const char *name, const char *subfolder) {
    Module *module = NEW(resolver->arena, Module);
    *module = (Module){.name = name, .stem = base_name(subfolder), .scope = NEW(resolver->arena, Scope)};
    module->scope->module = module;
    module->scope->subfolder = subfolder;
    module->scope->folder = arena_format(resolver->arena, "%.*s", (int)(module->stem - subfolder), subfolder);
    return module;
}

static const Unsaved *unsaved_at(Resolver *resolver, const char *path) {
    const char *real = resolver->options->unsaved.count ? real_path(resolver, path) : NULL;
    FOR_EACH (unsaved, resolver->options->unsaved)
        if (real && strcmp(unsaved->real_path, real) == 0)
            return unsaved;
    return NULL;
}

// What a skipped item may have declared is not missed.
static void declare_lost_names(Resolver *resolver, Scope *scope, Names names) {
    FOR_EACH (name, names) {
        scope->is_incomplete |= !*name;
        if (*name && !map_get_at(&scope->names, *name))
            scope_bind(resolver, scope, (Binding){*name, .visibility = VISIBLE_ANYWHERE, .state = BINDING_DONE});
    }
}

static void fill_module(Resolver *resolver, Module *module, const char *path, Span wanted_at) {
    uint32_t errors = resolver->diags->error_count;
    const Unsaved *unsaved = unsaved_at(resolver, path);
    Bytes bytes = unsaved ? unsaved->text : source_load(path, wanted_at, resolver->diags);
    SourceFile *file = bytes.data ? source_admit(resolver->sources, path, bytes, wanted_at, resolver->diags) : NULL;
    const AstFile *parsed = file && resolver->diags->error_count == errors ? parse_file(&resolver->syntax, file) : NULL;
    module->file = file;
    resolver->has_lost_much |= !parsed || parsed->has_lost_impl;
    if (!parsed) {
        module->scope->is_incomplete = true;
        return;
    }
    file->is_stdlib = strncmp(module->name, "std::", strlen("std::")) == 0;
    if (file->is_stdlib)
        file->stable_path = path_in_stdlib(resolver, module->name);
    module->doc = parsed->doc;
    module->items = parsed->items;
    module->package = package_of(resolver, path);
    module->is_internal = parsed->is_internal;
    module->sees_internals =
        resolver->options->allows_internal && module->package == resolver->packages.items[resolver->packages.count - 1];
    list_push(resolver->arena, &resolver->package->modules, module);
    scope_declare_items(resolver, module);
    declare_lost_names(resolver, module->scope, parsed->lost_names);
}

static Module *load_file(Resolver *resolver, const char *path, const char *name, Span wanted_at) {
    const char *real = real_path(resolver, path);
    void **slot = map_slot(resolver->arena, &resolver->files, real, strlen(real));
    if (!*slot) {
        const char *std_name = name_in_stdlib(resolver, real);
        *slot = module_new(resolver, std_name ? std_name : name, without_extension(resolver, path));
        fill_module(resolver, *slot, path, wanted_at);
    }
    return *slot;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static Module *load_folder(Resolver *resolver, const char *path, const char *name) {
    const char *real = real_path(resolver, path);
    void **slot = map_slot(resolver->arena, &resolver->files, real, strlen(real));
    if (!*slot)
        *slot = module_new(resolver, name, path);
    return *slot;
}

// A file in any of the folders wins over a bare folder, which may be there for some other purpose.
static const Symbol *load_from(Resolver *resolver, Strings folders, const AstSegment *segment, const char *name) {
    Module *module = NULL;
    struct stat status;
    for (uint32_t i = 0; !module && i < folders.count; i++) {
        const char *stem = join(resolver, folders.items[i], segment->name);
        const char *path = arena_format(resolver->arena, "%s%s", stem, extension);
        if (stat(path, &status) == 0 || unsaved_at(resolver, path))
            module = load_file(resolver, path, name, segment->span);
    }
    for (uint32_t i = 0; !module && i < folders.count; i++) {
        const char *path = join(resolver, folders.items[i], segment->name);
        if (is_folder(path))
            module = load_folder(resolver, path, name);
    }
    return module ? symbol_new(resolver, (Symbol){SYMBOL_MODULE, segment->name, .module = module}) : NULL;
}

const Symbol *load_sibling(Resolver *resolver, Scope *scope, const AstSegment *name) {
    if (name->name == resolver->std_name)
        return resolver->std;
    if (scope->module->file->is_stdlib)
        return NULL;
    void **slot = map_slot_at(resolver->arena, &scope->siblings, name->name);
    if (!*slot) {
        Strings folders = {0};
        list_push(resolver->arena, &folders, scope->folder);
        FOR_EACH (folder, resolver->options->include_dirs)
            list_push(resolver->arena, &folders, *folder);
        *slot = (void *)load_from(resolver, folders, name, name->name);
    }
    return *slot;
}

const Symbol *load_submodule(Resolver *resolver, Scope *scope, const AstSegment *name) {
    if (!scope->subfolder)
        return NULL;
    void **slot = map_slot_at(resolver->arena, &scope->submodules, name->name);
    if (!*slot) {
        const char *full_name = arena_format(resolver->arena, "%s::%s", scope->module->name, name->name);
        *slot = (void *)load_from(resolver, (Strings){&scope->subfolder, 1, 1}, name, full_name);
    }
    return *slot;
}

Module *load_root(Resolver *resolver) {
    const char *path = resolver->options->root_path;
    Module *root = load_file(resolver, path, without_extension(resolver, base_name(path)), (Span){0});
    return root->file ? root : NULL;
}

bool load_prelude(Resolver *resolver) {
    const char *folder = resolver->options->stdlib_dir;
    Module *std = load_folder(resolver, folder, "std");
    resolver->std = symbol_new(resolver, (Symbol){SYMBOL_MODULE, resolver->std_name, .module = std});
    resolver->prelude = load_file(resolver, join(resolver, folder, "prelude.rk"), "std::prelude", (Span){0});
    if (!resolver->prelude->file)
        diag_note(resolver->diags, (Span){0}, "the standard library should be in `%s`", folder);
    return resolver->prelude->file;
}

// Sorted, so that a tie between suggestions does not depend on the file system.
Strings modules_in(Resolver *resolver, const char *folder) {
    Strings names = {0};
    struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (has_extension(entries[i]->d_name))
            list_push(resolver->arena, &names, without_extension(resolver, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}
