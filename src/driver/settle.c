// Settles what the command line left open: targets, output paths, the stubs' prefix, the stdlib.
#include "driver/settle.h"

#include "backend/header/header.h"
#include "backend/tool.h"
#include "driver/native.h"
#include "driver/outputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *known_targets(Arena *arena) {
    const char *list = NULL;
    for (size_t i = 0; backend_target_name(i); i++)
        list = comma_join(arena, list, backend_target_name(i));
    return list;
}

Strings add_names(Arena *arena, Strings names, const char *list) {
    for (char *rest = arena_format(arena, "%s", list); rest;)
        list_push(arena, &names, strsep(&rest, ","));
    return names;
}

static bool is_loose(const Reader *reader) {
    return reader->emit->kind != EMIT_OBJECT;
}

static bool can_emit(Reader *reader, const char *name) {
    TargetList targets = {0};
    return backend_add_target(reader->arena, &targets, name) && backend_can_emit(targets.items[0], reader->emit->kind);
}

static Strings default_targets(Reader *reader) {
    Strings all = add_names(reader->arena, (Strings){0}, DEFAULT_TARGETS), usable = {0};
    FOR_EACH (name, all)
        if (can_emit(reader, *name))
            list_push(reader->arena, &usable, *name);
    if (reader->emit->kind == EMIT_PTX || reader->emit->kind == EMIT_CUBIN)
        usable.count = 1; // the oldest, which runs on the most cards
    return usable;
}

// A loose output takes the first of the native targets that has such an output.
static bool add_native(Reader *reader, Strings *names) {
    Strings native = {0};
    uint32_t before = names->count;
    if (!add_native_targets(reader->arena, &native))
        return false;
    FOR_EACH (name, native)
        if (can_emit(reader, *name) && !(is_loose(reader) && names->count > before))
            list_push(reader->arena, names, *name);
    return names->count > before || misuse("no card of this machine takes %s", reader->emit->name);
}

static bool expand_target_names(Reader *reader) {
    Strings given = reader->target_names, *names = &reader->target_names;
    *names = (Strings){0};
    FOR_EACH (name, given) {
        if (strcmp(*name, "default") == 0)
            *names = add_names(reader->arena, *names, DEFAULT_TARGETS);
        else if (strcmp(*name, "native") != 0)
            list_push(reader->arena, names, *name);
        else if (!add_native(reader, names))
            return false;
    }
    return true;
}

static bool settle_targets(Reader *reader) {
    if (!expand_target_names(reader))
        return false;
    Strings names = reader->target_names.count ? reader->target_names : default_targets(reader);
    FOR_EACH (name, names) {
        if (!backend_add_target(reader->arena, &reader->options->targets, *name))
            return misuse("unknown target `%s`; the targets are %s", *name, known_targets(reader->arena));
        if (is_loose(reader) && strcmp(*name, names.items[0]) != 0)
            return misuse("--emit %s is for one target: choose it with --target", reader->emit->name);
        if (!can_emit(reader, *name))
            return misuse("target `%s` has no %s output", *name, reader->emit->name);
    }
    return true;
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *with_extension(Arena *arena, const char *path, const char *extension) {
    const char *name = file_name(path), *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - path) : strlen(path);
    return arena_format(arena, "%.*s%s", (int)length, path, extension);
}

static bool settle_prefix(Reader *reader) {
    BackendOptions *backend = &reader->options->backend;
    backend->source_name = file_name(reader->options->resolve.root_path);
    if (!backend->prefix)
        backend->prefix = header_prefix(reader->arena, with_extension(reader->arena, backend->source_name, ""));
    const char *usable = header_prefix(reader->arena, backend->prefix);
    if (strcmp(usable, backend->prefix) != 0)
        return misuse("C names cannot start with `%s_`; try --prefix %s", backend->prefix, usable);
    return true;
}

static bool settle_paths(Reader *reader) {
    Options *options = reader->options;
    if (!options->output_path)
        options->output_path = with_extension(reader->arena, options->backend.source_name, reader->emit->extension);
    const char *output = options->output_path;
    if (reader->emit->is_binary && output_is_stdout(output) && isatty(STDOUT_FILENO))
        return misuse("--emit %s is binary, and stdout is a terminal", reader->emit->name);
    const char *depfile = options->depfile_path;
    if (options->wants_report && (output_is_stdout(output) || (depfile && output_is_stdout(depfile))))
        return misuse("--report goes to stdout, so the output cannot");
    if (output_is_stream(output))
        return !(reader->wants_depfile || depfile) ||
               misuse("a depfile needs an output that is a file, not `%s`", output);
    if (options->action == ACTION_COMPILE && !is_loose(reader))
        options->header_path = with_extension(reader->arena, output, ".h");
    if (reader->wants_depfile && !depfile)
        options->depfile_path = with_extension(reader->arena, output, ".d");
    return true;
}

static bool settle_run(Reader *reader) {
    Options *options = reader->options;
    RunOptions *run = &options->run;
    options->backend.omits_c_stubs = true;
    run->has_targets = reader->target_names.count > 0;
    run->is_library = strcmp(options->resolve.root_path, "std") == 0;
    if (run->is_library && (options->wants_report || options->backend.sanitize))
        return misuse("`std` is compiled already, so it takes no --%s", options->wants_report ? "report" : "sanitize");
    if (run->is_library && (run->grid.count.x || run->grid.dim.x || run->grid.shared_bytes))
        return misuse("`std` plans its own launches, so it takes no --rudas, --units or --shared");
    if (run->is_library && options->resolve.definitions.count)
        fputs("rudac: warning: `std` is compiled already, so -D has no effect\n", stderr);
    return true;
}

static bool settle_action(Reader *reader) {
    Options *options = reader->options;
    if (options->action == ACTION_RUN)
        return settle_run(reader);
    if (options->action == ACTION_CHECK)
        return !(options->output_path || options->depfile_path || reader->wants_depfile) ||
               misuse("--check writes nothing, so it takes no -o, -MD or -MF");
    options->action = reader->emit->action;
    options->backend.emit = reader->emit->kind;
    if (options->backend.embeds_cubins && is_loose(reader))
        return misuse("--cubins is for objects; a loose cubin is --emit cubin");
    return settle_paths(reader);
}

// The prefix can be moved, so the stdlib is found from the executable: PREFIX/bin/rudac.
static bool settle_stdlib(Reader *reader) {
    ResolveOptions *resolve = &reader->options->resolve;
    if (resolve->stdlib_dir) {
        const char *folder = arena_format(reader->arena, "%s/", resolve->stdlib_dir);
        reader->options->backend.is_library =
            resolve->root_path && strncmp(resolve->root_path, folder, strlen(folder)) == 0;
        return true;
    }
    resolve->stdlib_dir = tool_prefix_path(reader->arena, "share/ruda/stdlib");
    return resolve->stdlib_dir ||
           misuse("cannot find the stdlib, since /proc/self/exe cannot be read: %s; use --stdlib", strerror(errno));
}

bool settle_options(Reader *reader) {
    if (reader->options->action == ACTION_FORMAT)
        return true;
    if (reader->options->action == ACTION_SERVE)
        return settle_targets(reader) && settle_stdlib(reader);
    return settle_targets(reader) && settle_prefix(reader) && settle_action(reader) && settle_stdlib(reader);
}
