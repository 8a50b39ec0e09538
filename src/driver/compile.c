// Resolves the modules once, checks them for each target, and generates code.
#include "driver/compile.h"

#include "backend/header/header.h"
#include "driver/depfile.h"
#include "support/diag_print.h"
#include "support/parallel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What one thread owns while it checks one target.
struct Check {
    Arena arena;
    Diags diags;
};

static void check_target(void *context, size_t index) {
    Compilation *c = context;
    Check *check = &c->checks[index];
    if (c->programs[index])
        return;
    check->diags = (Diags){.arena = &check->arena, .sources = &c->sources};
    const Program *program = sema_check(&c->package, c->options.targets.items[index], &c->options.sema, &check->diags);
    if (program->outgrew_trial) {
        arena_release(&check->arena);
        *check = (Check){0};
    } else {
        c->programs[index] = program;
    }
}

// A runaway would take the whole limit on memory for every target at once. So all are first tried with a little, and of
// those that need more, one must pass alone before the others go on.
static void check_targets(Compilation *c) {
    size_t count = c->options.targets.count, large = 0;
    c->options.sema.is_trial = count > 1;
    parallel_for(count, c->options.backend.jobs, check_target, c);
    c->options.sema.is_trial = false;
    while (large < count && c->programs[large])
        large++;
    if (large == count)
        return;
    parallel_for(large + 1, 1, check_target, c);
    if (c->checks[large].diags.error_count == 0)
        parallel_for(count, c->options.backend.jobs, check_target, c);
}

int compilation_check(Compilation *c) {
    c->sources.arena = &c->arena;
    c->front_diags = c->back_diags = (Diags){.arena = &c->arena, .sources = &c->sources};
    c->checks = NEW_ARRAY(&c->arena, Check, c->options.targets.count);
    c->programs = NEW_ARRAY(&c->arena, const Program *, c->options.targets.count);
    ResolveStatus status = resolve_package(&c->options.resolve, &c->sources, &c->front_diags, &c->package);
    if (status != RESOLVE_OK && status != RESOLVE_ERRORS)
        return status == RESOLVE_SYNTAX_ERRORS ? EXIT_PROGRAM_ERROR : EXIT_MISUSE;
    check_targets(c);
    uint32_t errors = c->front_diags.error_count;
    for (size_t i = 0; i < c->options.targets.count; i++)
        errors += c->checks[i].diags.error_count;
    return errors ? EXIT_PROGRAM_ERROR : EXIT_SUCCESS;
}

static void add_text(Compilation *c, const char *path, const char *text) {
    list_push(&c->arena, &c->outputs, (Output){path, text, .size = strlen(text)});
}

static int generate_code(Compilation *c) {
    BackendOutput code = backend_emit(c->programs, c->options.targets.count, &c->options.backend, &c->back_diags);
    if (code.status == BACKEND_TOOL_ERROR)
        diag_error(&c->back_diags, (Span){0}, "%s", code.message);
    if (code.status != BACKEND_OK)
        return code.status == BACKEND_TOOL_ERROR ? EXIT_MISUSE : EXIT_PROGRAM_ERROR;
    c->code = code;
    if (c->options.action == ACTION_COMPILE)
        list_push(&c->arena, &c->outputs, (Output){c->options.output_path, code.data, .size = code.size});
    return EXIT_SUCCESS;
}

static int report(Compilation *c) {
    const char *table = backend_report(c->programs, c->options.targets.count, &c->options.backend, &c->back_diags);
    if (!table)
        return EXIT_PROGRAM_ERROR;
    if (fputs(table, stdout) != EOF && fflush(stdout) == 0)
        return EXIT_SUCCESS;
    misuse("cannot write the report: %s", strerror(errno));
    return EXIT_MISUSE;
}

static void add_header(Compilation *c, const char *path) {
    add_text(c, path, header_text(&c->arena, &c->package, c->programs[0], c->options.backend.prefix));
}

static int generate(Compilation *c) {
    const Options *options = &c->options;
    header_check(&c->package, c->programs, options->targets.count, options->backend.prefix, &c->back_diags);
    if (options->action != ACTION_RUN && options->backend.emit == EMIT_OBJECT)
        header_check_symbols(c->programs[0], options->backend.prefix, &c->back_diags);
    if (c->back_diags.error_count)
        return EXIT_PROGRAM_ERROR;
    if (options->action == ACTION_HEADER)
        add_header(c, options->output_path);
    int status = options->action == ACTION_COMPILE || options->action == ACTION_RUN ? generate_code(c) : EXIT_SUCCESS;
    if (options->header_path)
        add_header(c, options->header_path);
    return status;
}

bool wants_colour(void) {
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 && !(refusal && *refusal);
}

DiagLists compilation_diagnostics(Compilation *c) {
    DiagLists lists = {0};
    list_push(&c->arena, &lists, &c->front_diags);
    for (size_t i = 0; i < c->options.targets.count; i++)
        if (c->checks[i].diags.sources)
            list_push(&c->arena, &lists, &c->checks[i].diags);
    list_push(&c->arena, &lists, &c->back_diags);
    return lists;
}

void compilation_print_diagnostics(Compilation *c) {
    DiagLists lists = compilation_diagnostics(c);
    diag_print(stderr, lists.items, lists.count, wants_colour());
}

int compilation_write(Compilation *c) {
    if (c->options.depfile_path) {
        const char *rules = depfile_text(&c->arena, c->outputs, &c->sources);
        if (!rules)
            return EXIT_MISUSE;
        add_text(c, c->options.depfile_path, rules);
    }
    return outputs_write(&c->arena, c->outputs, &c->sources) ? EXIT_SUCCESS : EXIT_MISUSE;
}

int compile(Compilation *c) {
    int status = compilation_check(c);
    if (status == EXIT_SUCCESS)
        status = generate(c);
    return status == EXIT_SUCCESS && c->options.wants_report ? report(c) : status;
}

void compilation_release(Compilation *c) {
    for (size_t i = 0; c->checks && i < c->options.targets.count; i++)
        arena_release(&c->checks[i].arena);
    arena_release(&c->arena);
}
