// The front end as the fuzzers run it: from the lexer through the checker and analysis to the diagnostics.
#include "front_end.h"

#include "sema/sema.h"
#include "support/diag_print.h"

#include <stdlib.h>

// A fuzzer writes many endless loops, so they get few steps.
static const SemaOptions sema_options = {.comptime_steps = 20000};
static const TargetFacts target = {"sm_80", VENDOR_NVIDIA, 80, 32, 163 << 10};

// A function that is given up on with no message would reach lowering.
static void check(const Package *package, Diags *diags) {
    const Program *program = sema_check(package, &target, &sema_options, diags);
    FOR_EACH (function, program->functions)
        if ((*function)->has_errors && diags->error_count == 0)
            abort();
}

static void print_and_discard(const Diags *diags) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diag_print(out, &diags, 1, true);
    fclose(out);
    free(text);
}

void run_front_end(const ResolveOptions *options) {
    Arena arena = {0};
    SourceMap sources = {.arena = &arena};
    Diags diags = {.arena = &arena, .sources = &sources};
    Package package;
    ResolveStatus status = resolve_package(options, &sources, &diags, &package);
    if (status > RESOLVE_SYNTAX_ERRORS || (status == RESOLVE_OK) != (diags.error_count == 0))
        abort();
    if (status != RESOLVE_SYNTAX_ERRORS)
        check(&package, &diags);
    print_and_discard(&diags);
    arena_release(&arena);
}
